"""Reading ahead has no cliffs: each kind of work costs about the passes that it has to."""

import collections
import itertools
import math
import os
import random
import shutil
import tempfile
from pathlib import Path

import pytest

from support import model
from support.archives import PACKERS
from support.episodes import write_episodes
from support.passes import (
    MIB,
    best_of_three,
    check_bound,
    check_groups_loaded,
    give_notice,
    passes_for,
    read_in_ranges,
    side_by_side,
    size_of,
)
from support.program import RECORDFS, cat, lacking, run, unsanitized
from support.riegeli import array_record
from support.shards import example, frames, noise, png, snappy, unframe, write, write_shard
from support.tensors import box_features

MEMORY = 16 * MIB
Record = collections.namedtuple("Record", "shard payload")


@pytest.mark.parametrize("share", [0.1, 0.55, 0.7])
@pytest.mark.parametrize("path", ["all.tfrecord", "batch-300/*"])
@best_of_three
def test_a_group_that_fits_is_read_once(data, mount, share, path):
    for shard in range(3):
        write_shard(data / f"{shard}.gz", noise(int(share * 2 * MEMORY) // 2016, 2000, shard))
    mounted = mount(data, f"--memory={2 * MEMORY}")
    files = sorted((mounted / "group-1-seed-1" / path).parent.glob(Path(path).name))
    passes = passes_for(mounted, size_of(data), lambda: [file.read_bytes() for file in files])
    check_bound(passes, 1.3)
    check_groups_loaded(mounted, 3)
    assert "does not fit" not in mounted.log()


@pytest.fixture(scope="module")
def scenes(tmp_path_factory):
    """Two and a half times what the budget holds."""
    folder = tmp_path_factory.mktemp("scenes")
    boxes = box_features([(1, 0.0, 0.0, 0.5, 0.5)])
    for shard in range(6):
        images = (png(1) + tail for tail in noise(2500, 4000, shard))
        write_shard(folder / f"{shard}.gz", [example({"image": i} | boxes) for i in images])
    return folder


def passes_to_read(mount, source, path, read=Path.read_bytes, *options):
    """In a fresh mount, with its sizes known."""
    mounted = mount(source, f"--memory={2 * MEMORY}", *options)
    (mounted / path).stat()
    return passes_for(mounted, size_of(source), lambda: read(mounted / path))


@pytest.mark.parametrize("view", ["shuffle-1", "group-1-seed-1"])
@pytest.mark.parametrize(("size", "threads"), [(4 * MIB, 8), (MIB, 4)])
@best_of_three
def test_threads_that_share_out_a_file_share_its_sweeps(scenes, mount, view, size, threads):
    path = f"{view}/all.tfrecord"
    whole = cat(scenes, path)

    def check(file):
        assert read_in_ranges(file, size, threads) == whole

    passes = passes_to_read(mount, scenes, path, check)
    check_bound(passes, 2.5 * passes_to_read(mount, scenes, path))


@pytest.mark.parametrize("view", ["shuffle-1", "group-1-seed-1"])
@best_of_three
def test_notice_of_a_whole_file_costs_no_more_sweeps(scenes, mount, view):
    path = f"{view}/all.tfrecord"
    whole = cat(scenes, path)

    def check(file):
        give_notice(file, 4 * MIB)
        assert read_in_ranges(file, 4 * MIB, 2) == whole

    passes = passes_to_read(mount, scenes, path, check, "--no-direct")
    check_bound(passes, 1.6 * passes_to_read(mount, scenes, path))


def test_a_part_that_was_given_notice_of_can_be_read_out_of_turn(scenes, mount):
    path = mount(scenes, f"--memory={2 * MEMORY}", "--no-direct") / "shuffle-1/all.tfrecord"
    give_notice(path, 4 * MIB)
    with open(path, "rb") as file:
        part = os.pread(file.fileno(), MIB, 48 * MIB)
    assert part == cat(scenes, "shuffle-1/all.tfrecord")[48 * MIB : 49 * MIB]


@pytest.mark.parametrize("tail", ["", "take-700", "step-7", "part-1-of-3", "repeat-2/skip-450"])
@pytest.mark.parametrize("head", ["group-1-seed-1", "group-2/groups/00000001"])
def test_a_read_may_cross_the_end_of_a_repeated_group(data, mount, head, tail):
    records = [Record(shard, payload) for shard in range(3) for payload in noise(100, 900, shard)]
    for shard in range(3):
        write_shard(data / str(shard), [r.payload for r in records if r.shard == shard])
    records = records[200:] if "/" in head else model.apply(records, head, 3)
    for operator in ["repeat-9", *filter(None, tail.split("/"))]:
        records = model.apply(records, operator, 3)
    path = mount(data, "--memory=8M") / head / "repeat-9" / tail / "all.tfrecord"
    for _ in range(2):
        assert path.read_bytes() == frames(record.payload for record in records)


@best_of_three
def test_a_small_file_about_many_records_is_swept_too(scenes, mount):
    frames_take = passes_to_read(mount, scenes, "shuffle-1/all.tfrecord")
    check_bound(passes_to_read(mount, scenes, "shuffle-1/coco/annotations.json"), 2 * frames_take)


@pytest.mark.parametrize("size", [3000, 20_000])
@best_of_three
def test_many_readers_waste_little(data, mount, size):
    payloads = noise(12 * MIB // size, size)
    mounted = mount(write_shard(data / "a", payloads), "--memory=32M")
    paths = [mounted / f"shuffle-{i}/take-{3 * MIB // size}/all.tfrecord" for i in range(64)]
    side_by_side(Path.read_bytes, paths)
    stats = mounted.stats()
    assert stats["prefetch_bytes"] > 16 * MIB
    check_bound(64 * MIB, stats["prefetch_bytes"])
    check_bound(stats["prefetch_waste"], stats["prefetch_bytes"] / 20)


PACKINGS = {"plain": ("", bytes), "gzip": (".gz", bytes), "snappy": (".snappy", snappy)}
FILE_PACKINGS = list(PACKINGS)
PACKINGS |= {name: ("", lambda x, pack=pack: pack({"a": x})) for name, pack in PACKERS.items()}
PACKINGS |= {
    f"array_record {count}": ("", lambda x, count=count: array_record(unframe(x), "zstd", count))
    for count in (1, 16)
}
LAYOUTS = ["all.tfrecord", "all.jsonl", "all.tar", "all.parquet", "batch-200", "records"]


def read_all(path):
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    return b"".join(file.read_bytes() for file in files)


def bound_on_passes(order, readers, size, group_size, memory):
    """A sweep is a pass over its region, and fetches a budget's worth for all of its readers. The
    slack is for their first reads, for sweeps that start before all have used up their shares, and
    for spans that two batches need."""
    budget, one_pass = memory * 3 / 4, 1.3 + 0.15 * (readers - 1)
    if order == "ascending":
        return one_pass
    if order == "group" and readers * group_size < 0.9 * budget:
        return one_pass + (readers - 1) * group_size / size
    sweeps = math.ceil((readers * group_size if order == "group" else size) / (0.9 * budget))
    return 2 * (sweeps + readers)


@pytest.mark.parametrize(
    ("seed", "packing"),
    [(seed, None) for seed in range(24)]
    + [(seed, name) for seed, name in enumerate(list(PACKINGS) * 2) if name not in FILE_PACKINGS],
)
@best_of_three
def test_no_mixture_of_shapes_has_a_cliff(data, mount, seed, packing):
    generator = random.Random(seed)
    memory = generator.choice([16, 24, 40]) * MIB
    shard_count, frame = generator.choice([2, 3, 6, 12]), generator.choice([1500, 5000, 60_000])
    size = generator.uniform(0.5, 2) * memory
    packing = packing or generator.choice(FILE_PACKINGS)
    ending, pack = PACKINGS[packing]
    order = generator.choice(["ascending", "shuffle", "shuffle", "group", "group"])
    layout, readers = generator.choice(LAYOUTS), generator.choice([1, 1, 2, 5])
    print(memory // MIB, shard_count, frame, size // MIB, packing, order, layout, readers)

    records = []
    for shard in range(shard_count):
        values = noise(int(size / shard_count / frame), frame, shard)
        own = [example({"image": png(0, 1) + value}) for value in values]
        write(data / f"{shard:02}{ending}", pack(frames(own)))
        records += [Record(shard, payload) for payload in own]
    run("index", data)
    mounted = mount(data, f"--memory={memory}")
    view = {"ascending": "step-1", "shuffle": "shuffle-3", "group": "group-1-seed-3"}[order]
    paths = [mounted / view / f"part-{rank}-of-{readers}" / layout for rank in range(readers)]
    for path in paths:
        path.stat()

    seen = []
    passes = passes_for(mounted, size_of(data), lambda: seen.extend(side_by_side(read_all, paths)))
    print(passes, mounted.stats()["sweeps"])
    if layout in ("all.tfrecord", "batch-200", "records"):
        ordered = model.apply(records, view, shard_count)
        join = b"".join if layout == "records" else frames
        assert b"".join(seen) == join(record.payload for record in ordered)
    check_bound(passes, bound_on_passes(order, readers, size, size / shard_count, memory))


@pytest.mark.parametrize("cut", ["steps", "window-2-shift-2"])
@pytest.mark.parametrize("order", ["ascending", "shuffle", "group"])
@pytest.mark.parametrize(("ending", "length"), [("", 500), (".gz", 20), (".gz", 500)])
@best_of_three
def test_steps_and_windows_have_no_cliff(data, mount, ending, length, order, cut):
    for shard in range(3):
        write_episodes(data / f"{shard}{ending}", [length] * (1000 // length), frame_size=6000)
    mounted = mount(data, f"--memory={MEMORY}")
    view = {"ascending": "step-1", "shuffle": "shuffle-3", "group": "group-1-seed-3"}[order]
    path, size = mounted / cut / view / "all.tfrecord", size_of(data)
    assert path.stat().st_size > size

    passes = passes_for(mounted, size, path.read_bytes)
    check_bound(passes, bound_on_passes(order, 1, size, size / 3, MEMORY))


@pytest.mark.parametrize("name", ["all.jsonl", "all.csv", "all.parquet", "summary.json", "all.tar"])
def test_what_is_rendered_and_saved_does_not_depend_on_the_threads(data, tmp_path, name):
    generator = random.Random(1)
    values = ({"x": generator.random() * 9 ** (i % 9), "t": f"{i % 7}" * 99} for i in range(40_000))
    write_shard(data / "a", map(example, values))
    results = []
    for workers in (1, 16):
        folder = tmp_path / str(workers)
        content = cat(data, name, f"--workers={workers}", f"--index-dir={folder}")
        results.append((content, {path.name: path.read_bytes() for path in folder.iterdir()}))
    assert results[0] == results[1]


@unsanitized
@pytest.mark.parametrize("limit", ["--nproc=1", "--nproc=5", "--nproc=24", "--as=200000000"])
def test_without_threads_the_result_is_the_same(limit):
    """As a user who has no other process, since the limit is on all of a user's threads."""
    if os.geteuid() != 0:
        lacking("root")
    shards = [noise(400, 5000, shard) for shard in range(16)]
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        shutil.copy(RECORDFS, folder)
        for number, payloads in enumerate(shards):
            write_shard(Path(folder, f"data/{number:02}.gz"), payloads)
        user = [f"--reuid={100_000 + os.getpid()}", "--regid=65534", "--clear-groups"]
        command = ["./recordfs", "cat", "--index-dir=index", "data", "shuffle-1/all.tfrecord"]
        result = run(*user, "prlimit", limit, *command, program="setpriv", cwd=folder)
    assert result.stdout == frames(model.shuffled(list(itertools.chain(*shards)), 1))
