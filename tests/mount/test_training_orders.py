"""What the orders of training cost, by the counters."""

import pytest

from support import model
from support.episodes import episode
from support.passes import MIB, best_of_three, check_bound, passes_for, size_of
from support.program import cat, complaint, shell
from support.riegeli import array_record
from support.shards import example, frames, noise, unframe, write, write_shard

PAYLOADS = noise(40_000, 3000)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    """Four gzip shards of 30 MB."""
    folder = tmp_path_factory.mktemp("packed")
    for shard in range(4):
        write_shard(folder / f"{shard}.gz", PAYLOADS[shard * 10_000 :][:10_000])
    return folder


def passes_to_read(mounted, source, names, payloads):
    def read():
        assert b"".join((mounted / name).read_bytes() for name in names) == frames(payloads)

    return passes_for(mounted, size_of(source), read)


@best_of_three
def test_a_block_shuffle_inflates_shards_that_do_not_fit_little_more_than_once(packed, mount):
    mounted = mount(packed, "--memory=28M")
    expected = model.block_shuffled(PAYLOADS, 2, 1400, 1)
    names = ["group-2-of-1400-seed-1/all.tfrecord"]
    check_bound(passes_to_read(mounted, packed, names, expected), 1.35)
    assert not mounted.stats()["sweeps"] and "does not fit" not in mounted.log()


@best_of_three
def test_blocks_of_a_shuffle_are_swept_as_the_shuffle_is(packed, mount):
    expected = model.block_shuffled(model.shuffled(PAYLOADS, 1), 2, 300, 1)
    names = ["shuffle-1/group-2-of-300-seed-1/all.tfrecord"]
    check_bound(passes_to_read(mount(packed, "--memory=64M"), packed, names, expected), 6)


@best_of_three
def test_cp_reads_a_shuffle_in_order(packed, mount, tmp_path):
    """It sorts a folder's files by their inode numbers."""
    folder, size = "shuffle-1/take-20000/records", size_of(packed)
    in_order, copied = (mount(packed, "--memory=32M") for _ in range(2))
    least = passes_for(in_order, size, lambda: shell("cat * | wc -c", cwd=in_order / folder))
    copy = f"cp -rT --no-preserve=mode {copied / folder} {tmp_path}/copy"
    passes = passes_for(copied, size, lambda: shell(copy))

    copies = sorted((tmp_path / "copy").iterdir())
    assert [path.read_bytes() for path in copies] == model.shuffled(PAYLOADS, 1)[:20000]
    check_bound(passes, 1.5 * least)


@pytest.mark.parametrize("size", [10, 32, 100])
@best_of_three
def test_a_reader_of_every_eighth_batch_sweeps_only_for_its_own(packed, mount, size):
    shuffled, count = model.shuffled(PAYLOADS, 1), len(PAYLOADS) // size // 8

    def passes(batches):
        names = [f"shuffle-1/batch-{size}/{batch}.tfrecord" for batch in batches]
        payloads = [payload for batch in batches for payload in shuffled[batch * size :][:size]]
        return passes_to_read(mount(packed, "--memory=8M"), packed, names, payloads)

    check_bound(passes(range(3, 8 * count, 8)), 1.5 * passes(range(count)))


@best_of_three
def test_workers_that_join_a_strided_reader_late_share_its_sweeps(packed, mount):
    shuffled = model.shuffled(PAYLOADS, 1)

    def passes(batches):
        names = [f"shuffle-1/batch-32/{batch}.tfrecord" for batch in batches]
        payloads = [payload for batch in batches for payload in shuffled[batch * 32 :][:32]]
        return passes_to_read(mount(packed, "--memory=32M"), packed, names, payloads)

    late = [0, 4, 8, 12, *(batch for batch in range(500) if batch % 4 or batch > 12)]
    check_bound(passes(late), passes(range(500)) + 3)  # a sweep for each change of the stride


@best_of_three
def test_a_shuffle_of_steps_unpacks_large_chunks_no_more_often_than_gzip(tmp_path, mount):
    episodes = [example(episode(number, 200, 40_000)) for number in range(16)]
    write_shard(tmp_path / "gzip/a.gz", episodes)
    write(tmp_path / "chunks/a.array_record", array_record(episodes))
    options, path = ["--steps=steps/image", "--memory=48M"], "steps/shuffle-1/all.tfrecord"
    expected = unframe(cat(tmp_path / "gzip", path, *options))

    def passes(source):
        mounted = mount(source, *options)
        assert mounted.count("steps") == 3200
        return passes_to_read(mounted, source, [path], expected)

    check_bound(passes(tmp_path / "chunks"), passes(tmp_path / "gzip") + 0.25)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Its index has 800 pages, and takes 10 MB. A record's value is 7,919 times its number."""
    folder = tmp_path_factory.mktemp("many")
    period = frames(example({"value": number * 7919 % 20_000}) for number in range(20_000))
    for shard in range(4):
        write(folder / str(shard), period * 10)
    return folder


@pytest.mark.parametrize("name", ["all.tfrecord", "all.jsonl", "batch-500/*"])
@pytest.mark.parametrize("order", ["shuffle-1", "sort-value"])
@best_of_three
def test_an_index_that_does_not_fit_is_not_loaded_for_each_record(many, mount, order, name):
    view = f"{order}/take-100000"
    roomy = shell(f"cat {name} | cksum", cwd=mount(many) / view)
    mounted = mount(many, "--memory=4M")
    assert (mounted / view / "records/0").read_bytes()

    before = mounted.stats()["pages_loaded"]
    assert shell(f"cat {name} | cksum", cwd=mounted / view) == roomy
    check_bound(mounted.stats()["pages_loaded"] - before, 100_000)  # and not 300,000 or more


def test_a_glance_at_a_shuffle_gathers_nothing(many, mount):
    mounted = mount(many, "--memory=4M")
    before = mounted.stats()["pages_loaded"]
    assert (mounted / "shuffle-1/batch-4/7.tfrecord").read_bytes()
    assert mounted.stats()["pages_loaded"] - before < 100


def test_the_largest_view_on_the_most_ranks_answers_at_once(data, mount):
    payloads = [b"%d" % number for number in range(1024)]
    mounted = mount(write_shard(data / "a", payloads), "--memory=8M")
    count, size, block, ranks, done = 2**36, 64, 256, 4096, 5_000_000
    order = f"repeat-{count // 1024}/group-{size}-of-{block}-seed-3"
    share = f"{order}/rest-of-{ranks}-after-{done}/part-{ranks - 1}-of-{ranks}-pad"
    first = count - count // ranks + done

    def payload_at(position):
        group, inner = divmod(position, size * block)
        place, offset = divmod(model.permute(size * block, model.mix(3) + group + 1, inner), block)
        source = model.permute(count // block, 3, group * size + place) * block + offset
        return payloads[source % 1024]

    assert mounted.count(share) == count - first
    batch = (mounted / share / "batch-32/0.tfrecord").read_bytes()
    assert batch == frames(map(payload_at, range(first, first + 32)))
    assert mounted.count(f"{order}/groups/{count // size // block - 1}") == size * block
    assert mounted.stats()["positions_walked"] < 1_000_000
    assert not mounted.stats()["tables_built"] and mounted.stats()["memory"] < 9 * MIB


def test_resuming_on_any_ranks_gives_each_record_once(data):
    payloads = [b"%d" % number for number in range(203)]
    write_shard(data / "a", payloads)
    view, seen = "group-3-of-7-seed-1", []
    for ranks, done in [(4, 9), (3, 0), (7, 5), (1, 2), (5, 26)]:
        for rank in range(ranks):
            seen += unframe(cat(data, f"{view}/part-{rank}-of-{ranks}-pad/all.tfrecord"))[:done]
        view += f"/rest-of-{ranks}-after-{done}"
    assert sorted(seen) == sorted(payloads)
    assert cat(data, f"{view}/count") == b"0\n"


@pytest.mark.parametrize(
    ("view", "count"),
    [
        (f"rest-of-{2**64 - 1}-after-0", 10),
        (f"rest-of-{2**63}-after-2", 0),
        (f"rest-of-2-after-{2**63}", 0),
        ("rest-of-4-after-2", 2),
        ("rest-of-4-after-3", 0),
        (f"group-{2**64 - 1}-of-{2**64 - 1}-seed-1", 10),
        (f"group-{2**63}-of-2-seed-1", 10),
        ("skip-10/group-2-of-2-seed-1", 0),
    ],
)
def test_numbers_of_any_size(data, view, count):
    write_shard(data / "a", [b"%d" % number for number in range(10)])
    assert len(set(unframe(cat(data, f"{view}/all.tfrecord")))) == count


@pytest.mark.parametrize(
    ("names", "form"),
    [
        ("group-2-of-8 group-2-of-0-seed-1 group-0-of-8-seed-1", "group-K-of-B-seed-S"),
        ("group-2-of--seed-1 group-2-seed-1-of-8 group-2-of-8-seed-", "group-K-of-B-seed-S"),
        ("rest rest-of-4 rest-of-0-after-1 rest-4-after-1", "rest-of-N-after-D"),
        ("rest-of-4-after- rest-of-4-after--1 rest-of-4-after-1-pad", "rest-of-N-after-D"),
    ],
)
def test_a_malformed_operator_is_refused_with_its_form(data, names, form):
    write_shard(data / "a", [b"x"])
    for name in names.split():
        assert form in complaint("ls", data, name).partition("expected")[2]
