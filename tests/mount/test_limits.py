"""Each stated limit gets a quick refusal, and large inputs stay inside the memory cap."""

import errno
import json
import os
import re
import resource
import tarfile
import zlib

import pytest

from support import model
from support.passes import side_by_side
from support.program import complaint, info, ls, run, unsanitized
from support.shards import example, frames, header, png, write, write_shard

MIB = 2**20


def capped():
    """A quarter of a gigabyte of data, and five seconds of processor time."""
    resource.setrlimit(resource.RLIMIT_DATA, (256 * MIB, 256 * MIB))
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))


def refusal(command, *arguments):
    return complaint(command, "--workers=2", *arguments, preexec_fn=capped)


def gzip_of_zeros(path, start, gibibytes):
    """One member. After a full flush, each mebibyte deflates to the same bytes."""
    packer = zlib.compressobj(wbits=31)
    head = packer.compress(start) + packer.flush(zlib.Z_FULL_FLUSH)
    piece = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    path.write_bytes(head + piece * int(gibibytes * 1024))
    return path


@unsanitized
@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("length", [2**31, 2**40, 2**64 - 1])
def test_a_record_of_2_gib(data, name, length):
    shard = write(data / name, frames([b"fine"]) + header(length) + b"little else")
    assert "record 1 at offset 20 is past the limit: a record must be under 2 GiB" in refusal(
        "info", shard
    )


@unsanitized
@pytest.mark.parametrize("name", ["a", "a.gz"])
def test_memory_does_not_follow_a_length_that_is_merely_claimed(data, name):
    shard = write(data / name, frames([b"fine"]) + header(2**31 - 1) + example({"a": b"b" * 99}))
    assert "cut short" in refusal("cat", shard, "records/1")


@unsanitized
def test_a_gzip_that_inflates_a_thousandfold(data):
    assert "a gzip of something else" in refusal(
        "info", gzip_of_zeros(data / "a.tfrecord.gz", b"", 100)
    )
    assert "under 2 GiB" in refusal("info", gzip_of_zeros(data / "b", header(2**36), 100))
    shard = gzip_of_zeros(data / "c", frames([b"fine"]), 0.3)
    assert run("cat", "--workers=2", shard, "records/0", preexec_fn=capped).stdout == b"fine"


@unsanitized
def test_paths_past_a_limit(data):
    shard = write_shard(data / "a", [b"x"] * 4)
    assert run("cat", shard, f"repeat-{2**34}/count").stdout == b"%d\n" % 2**36
    for path in [f"repeat-{2**34 + 1}", f"repeat-{2**63}", f"repeat-{2**34}/pick-..,0"]:
        assert "2^36 records" in refusal("ls", shard, path)
    assert ls(shard, "shuffle-1/group-1-seed-2/" * 32 + "count") == ["count"]
    assert "64 operators" in refusal("ls", shard, "intact/" * 10000)
    assert "255 bytes" in refusal("ls", shard, "pick-" + "0," * 9999 + "0")


@unsanitized
def test_a_million_and_one_shards(data):
    write_shard(data / "a", [b"x"])
    (data / "list").write_text("a\n" * 1_000_001)
    assert "1,000,000 shards" in refusal("info", f"@{data}/list")


def test_too_many_keys_leave_the_raw_layouts(data):
    def write_keys(count):
        write_shard(
            data / "a",
            [example(dict.fromkeys(map(str, range(i, count, 64)), 1)) for i in range(64)],
        )

    write_keys(65536)
    assert len(ls(data, "features")) == 65536
    write_keys(65537)
    assert "65,536 feature keys" in info(data)["warnings"][0]
    assert ls(data) == ["README", "count", "info.json", "index.html", "records", "batches"]


def test_too_many_labels_are_no_classes(data):
    write_shard(
        data / "a",
        [example({"image": png(0), "label": 0})] + [example({"label": i}) for i in range(100_001)],
    )
    assert "100,000 classes" in info(data)["warnings"][0]
    assert "classes" not in ls(data)


def test_limits_in_a_mount_are_errors_and_are_logged(data, mount):
    mounted = mount(write_shard(data / "a", [example({"n": 1})] * 4), "--memory=8M")
    for path, number in [
        (f"repeat-{2**40}", errno.EOVERFLOW),
        ("intact/" * 65, errno.EOVERFLOW),
        (f"repeat-{2**30}/where-n-eq-1/count", errno.ENOMEM),
        (f"repeat-{2**31}/group-1/records/0", errno.ENOMEM),
    ]:
        with pytest.raises(OSError, match=os.strerror(number)):
            os.stat(mounted / path)
    assert "this filter does not fit in memory; it needs --memory 1153M" in mounted.log()
    assert os.listdir(mounted / f"repeat-{2**30}/batch-{2**31}") == [
        "00000000.tfrecord",
        "00000001.tfrecord",
    ]


@unsanitized
def test_a_record_larger_than_memory_is_served(data, mount):
    video, caption = b"\0\0\0\x18ftyp" + os.urandom(MIB) * 100, "é" * 200_000
    payload = example(
        {"image": png(1) + video, "caption": caption, "label": 3}, {"clips": [video, b"x"]}
    )
    mounted = mount(write_shard(data / "a", [b"", payload]), "--memory=8M")
    assert (mounted / "records/1").read_bytes() == payload
    assert (mounted / "classes/3/1.png").read_bytes() == png(1) + video
    assert (mounted / "features/clips/1-0.mp4").read_bytes() == video
    line = json.loads((mounted / "json/1.json").read_bytes())
    assert line["context"]["caption"] == caption
    assert line["feature_lists"] == {"clips": [[{"bytes": len(video), "type": "mp4"}], ["x"]]}
    with tarfile.open(mounted / "all.tar") as archive:
        assert archive.extractfile("00000001.clips-000.mp4").read() == video
    assert mounted.peak_memory() < (8 + 64) * MIB


@pytest.mark.large
@unsanitized
def test_100000_shards_under_256_descriptors(data, mount):
    for i in range(100_000):
        (data / f"{i:06}").write_bytes(frames([b"%d" % i]))
    mounted = mount(data, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256)))
    assert (mounted / "all.tfrecord").read_bytes() == frames(b"%d" % i for i in range(100_000))
    shards = [model.permute(100_000, 1, i) for i in range(504)]
    groups = [model.shuffled(shards[9 * i : 9 * i + 9], model.mix(1) + i + 1) for i in range(56)]
    expected = [b"%d" % shard for group in groups for shard in group]
    assert mounted.records("group-9-seed-1/take-504") == expected
    assert "index folder" not in mounted.log()


@unsanitized
def test_ten_million_records_take_no_memory(data, mount):
    for shard in range(10):
        write(data / str(shard), frames(b"%d.%d" % (shard, i) for i in range(1000)) * 1000)
    run("index", data)
    mounted = mount(data)
    assert mounted.stats()["source_bytes"] < MIB
    number = model.permute(10**7, 7, 3 * 10**7 // 8)
    expected = b"%d.%d" % (number // 10**6, number % 1000)
    assert (mounted / "shuffle-7/part-3-of-8/records/0").read_bytes() == expected
    assert mounted.stats()["positions_walked"] < 10
    assert mounted.peak_memory() < 32 * 10**6


@pytest.mark.large
@unsanitized
def test_100000_views_stay_inside_the_cap(data, mount):
    payloads = [example({"n": -i}) for i in range(300)]
    mounted = mount(write_shard(data / "a", payloads), "--memory=16M")
    first_records = {
        "shuffle-{}": lambda i: model.permute(300, i, 0),
        "group-2-seed-{}": lambda i: model.permute(300, model.mix(i) + 1, 0),
        "where-n-eq--{1},{0}": lambda i: i % 300,
        "pick-{1},{2}..{2},{3}..{3}": lambda i: i % 300,
    }

    def check(start):
        cases = [(i, *list(first_records.items())[i % 4]) for i in range(start, start + 1000)]
        views = [view.format(i, i % 300, i // 300 % 300, i // 90_000) for i, view, _ in cases]
        result = run(*(f"{view}/records/0" for view in views), program="cat", cwd=mounted.path)
        assert result.stdout == b"".join(payloads[first(i)] for i, _, first in cases)

    side_by_side(check, range(1, 100_001, 1000), threads=4)
    assert mounted.peak_memory() < (16 + 64) * MIB


@pytest.mark.large
@unsanitized
def test_a_join_of_a_million_rows_stays_inside_the_cap(data, mount, tmp_path):
    write_shard(data / "a", (example({"id": i}) for i in range(0, 1_000_000, 4)))
    rows = "".join(f"{i},{i % 1000},0.{i}\n" for i in range(1_000_000))
    table = write(tmp_path / "t.csv", f"id,label,score\n{rows}".encode())
    option = f"--join={table}:id"
    needed = int(re.search(r"--memory (\d+)M", complaint("info", "--memory=64M", option, data))[1])
    mounted = mount(f"--memory={needed}M", option, data)
    assert mounted.count("where-label-eq-8") == 1000 and needed < 256
    assert mounted.peak_memory() < needed * 2**20
