"""index.html is listed, so it has to be cheap whatever the data."""

import shutil

import pytest

from support.episodes import scalar
from support.pages import parse_page
from support.program import SANITIZED, cat, shell
from support.shards import example, frames, labelled_images, png, write, write_shard

MIB = 2**20


@pytest.fixture
def ten_million(data):
    labels = [0] * 6 + [1] * 3 + [2]
    write(data / "0", frames(example({"label": label}) for label in labels) * 100_000)
    for copy in range(1, 10):
        shutil.copy2(data / "0", data / str(copy))
    yield data
    shutil.rmtree(data)


def cost_of(mounted, action):
    before, result, after = mounted.stats(), action(), mounted.stats()
    return result, {name: after[name] - before[name] for name in after}


@pytest.mark.skipif(SANITIZED, reason="indexes ten million records")
def test_a_page_of_ten_million_records_reads_only_its_own(ten_million, mount):
    mounted = mount(ten_million, "--sieve-gap=0")
    size = len(frames([example({"label": 0})]))
    for path in ("index.html", "page-200000.html", "shuffle-1/index.html"):
        content, cost = cost_of(mounted, (mounted / path).read_bytes)
        assert cost["source_bytes"] == 48 * size and cost["positions_walked"] <= 2048
        page = parse_page(content)
        assert "10,000,000 records" in page.text and "estimated from 2,000" in page.text
        shares = [float(text.rstrip("%")) for text in page.all(".bars")[0].texts("b")]
        assert shares == pytest.approx([60, 30, 10], abs=3)


def test_listing_a_view_makes_no_pass_and_reads_each_shown_record_once(data, mount):
    def record(i):
        return example({"photo": png(i), "label": i % 3, "caption": "x" * 2000, "v": [0.5] * i})

    records = [record(i + 1) for i in range(500)]
    write_shard(data / "a", records)
    mounted = mount(data, "--prefetch=0")
    assert (
        cost_of(mounted, lambda: shell(f"find {mounted.path} -maxdepth 1"))[1]["source_bytes"] == 0
    )
    _, cost = cost_of(mounted, lambda: shell(f"ls -l {mounted.path}; cat {mounted / 'index.html'}"))
    assert cost["source_bytes"] == len(frames(records[:48]))


def test_huge_records_are_not_read_for_a_listing(data, mount):
    frame = png(1) + bytes(MIB)
    episodes = [example({}, {"frames": [frame] * count}) for count in (70, 2)]
    write_shard(data / "a", episodes)
    mounted = mount(data, "--memory=8M")
    assert cost_of(mounted, lambda: shell(f"ls -l {mounted.path}"))[1]["source_bytes"] < 10 * MIB
    alone = parse_page((mounted / "pick-0/index.html").read_bytes())
    assert [image.embedded for image in alone.all("img")] == [frame] * 6
    assert SANITIZED or mounted.peak_memory() < (8 + 64) * MIB


def test_a_page_is_the_same_in_a_mount_and_at_any_offset(data, mount):
    write_shard(data / "a.gz", labelled_images(range(9)))
    write_shard(data / "b", [example({"image": png(i) + bytes(MIB)}) for i in range(3)])
    expected = cat(data, "shuffle-1/index.html")
    path = mount(data, "--memory=1M", "--direct") / "shuffle-1/index.html"
    assert path.stat().st_size == len(expected) > 4 * MIB
    with open(path, "rb", buffering=0) as file:
        for offset in (len(expected) - 5, 3 * MIB - 7, 0, len(expected) + 9):
            file.seek(offset)
            assert file.read(MIB // 8) == expected[offset : offset + MIB // 8]


@pytest.mark.large
def test_the_curves_of_a_million_values_look_at_few(data, mount):
    for run in ("a", "b"):
        events = (scalar(i, f"tag {i % 5}", i) for i in range(500_000))
        write_shard(data / run / "events.out.tfevents.1", events)
    cat(data, "index.html")
    mounted = mount(data)
    content, cost = cost_of(mounted, (mounted / "index.html").read_bytes)
    assert len(parse_page(content).all("polyline")) == 10 and len(content) < 50_000
    assert cost["source_bytes"] < MIB
