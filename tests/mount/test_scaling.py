"""Cost follows the work, by the counters: each shape and layout, at one size and at ten times that."""

import json
import os
import random
import shutil
import struct
import tarfile
import zlib

import pytest

from support.episodes import write_episodes
from support.program import SANITIZED, read_or_none, run, shell, unsanitized
from support.shards import example, field, frames, png, varint, write, write_shard
from support.tensors import box_features, parse_npy, parse_png

pytestmark = pytest.mark.large

MIB = 2**20
COUNTERS = ["source_bytes", "positions_walked", "pages_loaded"]


def record(i, classes=3, **more):
    meaning = box_features([(i % classes, 0.0, 0.0, 0.5, 0.5)]) | {
        "audio": [0.5] * (i % 3 + 1),
        "sample_rate": 8000,
        "mask": png(i % 7),
        "caption": f"number {i}" if i % 5 else bytes,
    }
    return example({"image": png(i % 50), "label": i % classes, "id": i} | meaning | more)


def blobs(count, size, seed=0):
    generator = random.Random(seed)
    return [b"\0" + generator.randbytes(size - 1) for _ in range(count)]


# Each gives a list of shards, which is `scale` times as large in one way.
SHAPES = {
    "records": lambda scale: [[record(i) for i in range(300 * scale)]],
    "keys": lambda scale: [
        [record(i, **{f"k{k}": [k, "t"][k % 2] for k in range(30 * scale)}) for i in range(4)]
    ],
    "classes": lambda scale: [[record(i, 10**6) for i in range(100 * scale)]],
    "shards": lambda scale: [[record(2 * i), record(2 * i + 1)] for i in range(20 * scale)],
    "values": lambda scale: [[record(i, steps=blobs(100 * scale, 500, i)) for i in range(3)]],
    "huge": lambda scale: [
        [record(i, clips=blobs(scale, 1_200_000, i), x=[0.5] * 20_000 * scale) for i in range(2)]
    ],
}

LAYOUTS = {
    "find": "find . -type f | wc -l",
    "page": "cat index.html shuffle-1/page-1.html | wc -c",
    "records": "cat records/* | wc -c",
    "batches": "cat batch-7/* | wc -c",
    "shuffle": "cat shuffle-1/all.tfrecord | wc -c",
    "groups": "cat group-2-seed-1/all.tfrecord | wc -c",
    "tfds": "cat shuffle-1/keep-image,label,id/tfds-3/* | wc -c",
    "json": "cat all.jsonl | wc -c",
    "tar": "cat shuffle-2/all.tar | wc -c",
    "features": "tar c features | wc -c",
    "images": "cat images/* | wc -c",
    "masks": "tar c shuffle-8/images-mask | wc -c",
    "captioned": "tar c captioned | wc -c",
    "tokens": "cat shuffle-9/tensors/audio/joined.bin | wc -c",
    "classes": "tar c shuffle-3/classes | wc -c",
    "arrays": "cat arrays/* | wc -c",
    "tensors": "tar c tensors | wc -c",
    "joined": "for key in shuffle-5/tensors/*; do cat $key/{joined,offsets}.npy; done | wc -c",
    "audio": "tar c audio | wc -c",
    "boxes": "tar c coco yolo | wc -c",
    "parquet": "cat shuffle-6/all.parquet | wc -c",
    "csv": "cat all.csv summary.json | wc -c",
    "narrowed": "cat drop-id/all.tfrecord | wc -c",
    "curation": "cat shuffle-7/{sort,unique,stratify,balance}-label/all.idx by-id/*/count | wc -c",
    "filter": "cat shuffle-4/where-id-ge-1/all.idx | wc -c",
}


def cost_of(mounted, command):
    before = mounted.stats()
    assert int(shell(command, cwd=mounted.path)) > 0
    after = mounted.stats()
    return {name: after[name] - before[name] for name in after}


def size_of(folder):
    return sum(path.stat().st_size for path in folder.iterdir())


@pytest.mark.parametrize("ending", ["", ".gz"], ids=["plain", "gzip"])
@pytest.mark.parametrize("shape", SHAPES)
def test_ten_times_the_data_costs_about_ten_times_as_much(data, mount, shape, ending):
    costs = {}
    for scale in (1, 10):
        folder = data / str(scale)
        for number, payloads in enumerate(SHAPES[shape](scale)):
            write_shard(folder / f"{number:03}{ending}", payloads)
        mounted = mount(folder, "--memory=16M")
        costs[scale] = {name: cost_of(mounted, command) for name, command in LAYOUTS.items()}
        assert SANITIZED or mounted.peak_memory() < (16 + 64) * MIB
        mounted.stop()

    # What fits in the cache at one size is read again at the other, which is no cliff.
    allowance = {
        "source_bytes": 10 * size_of(folder),
        "positions_walked": 5000,
        "pages_loaded": 300,
    }
    for layout in LAYOUTS:
        small, large = costs[1][layout], costs[10][layout]
        assert large["source_bytes"] <= allowance["source_bytes"], layout
        for counter in COUNTERS[1:]:
            assert large[counter] <= 20 * small[counter] + allowance[counter], (layout, counter)


# The lengths of the episodes in each shard.
EPISODES = {
    "episodes": lambda scale: [[5] * 40 * scale],
    "steps": lambda scale: [[100 * scale] * 2],
    "shards": lambda scale: [[5, 5]] * 10 * scale,
}

STEP_LAYOUTS = {
    "index": "cat steps/count window-4/count | wc -c",
    "steps": "cat steps/shuffle-1/all.tfrecord | wc -c",
    "episodes": "cat shuffle-2/steps/all.tfrecord shuffle-2/steps/origin.tsv | wc -c",
    "frames": "cat steps/shuffle-3/images/* | wc -c",
    "groups": "cat steps/group-2-seed-1/all.tar | wc -c",
    "windows": "cat window-4/shuffle-4/all.tfrecord | wc -c",
    "tensors": "cat window-4/shuffle-5/tensors/steps.action/all.npy | wc -c",
    "table": "cat steps/where-steps.phase-eq-0/all.parquet | wc -c",
}


@pytest.mark.parametrize("ending", ["", ".gz"], ids=["plain", "gzip"])
@pytest.mark.parametrize("shape", EPISODES)
def test_ten_times_the_steps_cost_about_ten_times_as_much(data, mount, shape, ending):
    costs = {}
    for scale in (1, 10):
        folder = data / str(scale)
        for number, lengths in enumerate(EPISODES[shape](scale)):
            write_episodes(folder / f"{number:03}{ending}", lengths, 5000, first=2 * number)
        mounted = mount(folder, "--memory=16M")
        costs[scale] = {name: cost_of(mounted, command) for name, command in STEP_LAYOUTS.items()}
        assert SANITIZED or mounted.peak_memory() < (16 + 64) * MIB
        mounted.stop()

    for layout in STEP_LAYOUTS:
        small, large = costs[1][layout], costs[10][layout]
        assert large["source_bytes"] <= 12 * size_of(folder), layout
        assert large["positions_walked"] <= 30 * small["positions_walked"] + 5000, layout
        assert large["pages_loaded"] <= 20 * small["pages_loaded"] + 300, layout


@pytest.mark.parametrize(("count", "size"), [(300, 10_000), (5000, 16)])
def test_a_record_is_read_once_for_all_of_its_values(data, mount, count, size):
    episodes = [blobs(count, size, seed) for seed in range(3)]
    write_shard(data / "a", [example({"n": 1}, {"frames": steps}) for steps in episodes])
    mounted = mount(data)
    before = mounted.stats()["source_bytes"]
    folder = mounted / "features/frames"
    assert [(folder / name).read_bytes() for name in os.listdir(folder)] == [
        step for steps in episodes for step in steps
    ]
    assert mounted.stats()["source_bytes"] - before <= 2 * size_of(data)


def test_a_few_passes_build_the_columns_of_any_number_of_keys(data, mount):
    rows = [
        {f"k{k:03}": [i + k, f"{i}/{k}"][k % 2] for k in range(500) if (i + k) % 7}
        for i in range(1100)
    ]
    write_shard(data / "a", [b"", *map(example, rows)])
    run("index", data)
    for passes in (3, 0):
        mounted = mount(data)
        cost = cost_of(mounted, "find take-9/features | wc -l")
        assert cost["source_bytes"] <= passes * size_of(data)
        for key in ("k002", "k251", "k499"):
            folder = mounted / "features" / key
            expected = {
                f"{i + 1:08}.txt": str(row[key]) for i, row in enumerate(rows) if key in row
            }
            assert {
                name: (folder / name).read_text().strip() for name in os.listdir(folder)
            } == expected


@unsanitized
@pytest.mark.parametrize("ending", ["", ".gz"], ids=["plain", "gzip"])
def test_a_huge_record_of_many_frames_stays_inside_the_cap(data, mount, ending):
    steps = [png(i) + bytes(50_000) for i in range(3000)]
    write_shard(data / f"a{ending}", [example({"text": "é\n" * 500_000}, {"frames": steps})])
    mounted = mount(data, "--memory=16M")
    assert len(os.listdir(mounted / "features/frames")) == len(steps)
    assert (mounted / "features/frames/0-2999.png").read_bytes() == steps[2999]
    with tarfile.open(mounted / "all.tar") as archive:
        line = json.load(archive.extractfile("00000000.json"))
        assert archive.extractfile("00000000.frames-1234.png").read() == steps[1234]
    assert line["context"]["text"] == "é\n" * 500_000
    assert line["feature_lists"]["frames"] == [[{"bytes": len(s), "type": "png"}] for s in steps]
    assert mounted.peak_memory() < (16 + 64) * MIB


def test_a_reader_that_skips_does_not_push_a_huge_record_out(data, mount):
    shard = write_shard(data / "a", [example({}, {"frames": [png(0) + bytes(50_000)] * 1000})])
    mounted = mount(shard, "--memory=16M", "--direct")
    with open(mounted / "all.tar", "rb", buffering=0) as file:
        for offset in range(MIB // 16, 45 * MIB, MIB // 4):
            os.pread(file.fileno(), MIB // 8, offset)
    assert mounted.stats()["source_bytes"] < 20 * size_of(data)


@unsanitized
def test_a_huge_list_of_numbers_stays_inside_the_cap(data, mount, index_dir):
    values, times = [i + 0.125 for i in range(10_000, 11_000)], 10_000
    packed = struct.pack("<1000f", *values) * times
    payload = field(1, field(1, field(1, b"x") + field(2, field(2, field(1, packed)))))
    mounted = mount(write_shard(data / "a", [payload]), "--memory=8M")
    texts = [str(value).encode() for value in values]
    assert (mounted / "json/0.json").read_bytes() == b'{"x":[%s]}\n' % b",".join(
        [b",".join(texts)] * times
    )
    assert (mounted / "arrays/x.npy").read_bytes()[128:] == packed
    assert mounted.count("where-x-gt-10999") == 1
    assert packed in (mounted / "all.parquet").read_bytes()
    assert (mounted / "keep-x/all.tfrecord").read_bytes() == frames([payload])
    assert json.loads((mounted / "summary.json").read_text())["features"]["x"]["mean"] == 10_499.625
    assert mounted.peak_memory() < (8 + 64) * MIB
    assert size_of(index_dir) < MIB


def test_sizes_of_tensors_and_pictures_come_from_the_index(data, mount):
    def sized(i):
        varied = {f"v{k}": [1.0] * (i % 50 + k) for k in range(1, 20)}
        return example({"raw": bytes(300), "shape": [10, 10, 3], "target": i % 2} | varied)

    write_shard(data / "a", map(sized, range(1200)))
    mounted = mount(data, "--prefetch=0")
    assert (
        cost_of(mounted, "ls -l images/0* classes/* tensors/raw{,/all.npy} | wc -l")["source_bytes"]
        == 0
    )
    for passes in (3, 0):
        cost = cost_of(
            mount(data, "--prefetch=0"),
            "for key in tensors/v*; do ls -l $key/{7,joined}.npy; done | wc -l",
        )
        assert cost["source_bytes"] <= passes * size_of(data)


@unsanitized
def test_huge_tensors_and_bombs_stay_inside_the_cap(data, mount):
    pixels = bytes(range(250)) * 400_000
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(2**24)) for _ in range(129)) + packer.flush()
    shape = [10_000, 10_000]
    records = [
        {"x": pixels, "z": zlib.compress(pixels, 1), "shape": shape},
        {"z": bomb, "shape": [2, 2], "free": bomb},
    ]
    write_shard(data / "a", map(example, [{"free": zlib.compress(b"ab")}, *records]))
    mounted = mount(data, "--memory=16M", "--type=z=zlib:uint8:shape", "--type=free=zlib:uint8")
    assert parse_png((mounted / "images/1.png").read_bytes()) == (*shape, pixels)
    for key in "xz":
        assert (mounted / f"tensors/{key}/1.npy").read_bytes()[128:] == pixels
    assert parse_npy((mounted / "tensors/free/0.npy").read_bytes())[2] == [97, 98]
    assert (
        read_or_none(mounted / "tensors/z/2.npy")
        is read_or_none(mounted / "tensors/free/2.npy")
        is None
    )
    assert "more than the 4 bytes" in mounted.log() and "past the limit of 2 GiB" in mounted.log()
    assert mounted.peak_memory() < (16 + 64) * MIB


@pytest.fixture(scope="module")
def million(tmp_path_factory):
    folder = tmp_path_factory.mktemp("million")
    write(
        folder / "a",
        frames(example({"image": b"GIF89a\0", "label": i % 5}) for i in range(1000)) * 1000,
    )
    yield folder
    shutil.rmtree(folder)


def test_a_scan_does_not_evict_the_table_of_another_filter(million, mount):
    mounted = mount(million, "--memory=4M")
    for turn in range(3):
        for label in (1, 2):
            assert (
                (mounted / f"where-label-eq-{label}/json/{turn}.json")
                .read_bytes()
                .endswith(b"%d}\n" % label)
            )
        (mounted / f"skip-{turn}/all.tfrecord").stat()
    assert mounted.stats()["tables_built"] == 2


@pytest.mark.skipif(os.geteuid() != 0, reason="remounts")
def test_a_filter_outlasts_the_kernels_memory_of_its_folder(million, mount):
    mounted = mount(million)
    view = mounted / "shuffle-1/where-label-eq-1"
    inodes = set()
    for _ in range(3):
        assert (view / "count").read_text() == "200000\n"
        inodes.add(view.stat().st_ino)
        # This makes the kernel forget what is idle, as a shortage of memory does.
        shell(f"mount -i -o remount {mounted.path}")
        mounted.stats()
    assert len(inodes) > 1 and mounted.stats()["tables_built"] == 1


@pytest.mark.parametrize("path", ["where-label-eq-1/batches", "classes/1"])
@pytest.mark.parametrize("view", ["shuffle-1", "shuffle-1/part-1-of-4", "group-1-seed-1"])
def test_filters_and_classes_are_judged_in_storage_order(million, mount, view, path):
    """The index is several times the memory, so any other order would load its pages again."""
    mounted = mount(million, "--memory=12M")
    pages = [
        cost_of(mounted, f"ls -U {v}/{path} | {{ head -n 9; cat >/dev/null; }} | wc -l")[
            "pages_loaded"
        ]
        for v in (".", view)
    ]
    assert pages[1] <= 2 * pages[0]


@unsanitized
def test_a_lookup_among_two_million_does_not_scan(data, mount):
    template = example({"id": 2**21})
    ids = (2**21 + i * 7919 % 2_000_000 for i in range(2_000_000))
    write_shard(data / "a", (template[:-4] + varint(number) for number in ids))
    first = mount(data)
    assert first.count(f"by-id/{2**21}") == 1
    for mounted in (first, mount(data, "--memory=8M")):
        cost = cost_of(mounted, f"cut -d: -f2 by-id/{2**21 + 7919 * 5}/json/0.json | tr -d }}")
        assert cost["positions_walked"] < 1000 and cost["pages_loaded"] < 50
        assert (mounted / f"by-id/{2**21 + 7919 * 5}/origin.tsv").read_text().split()[6] == "5"


def test_a_second_mount_does_not_measure_tables_again(data, mount):
    write_shard(data / "a", [record(i, pad=bytes(500)) for i in range(3000)])
    command = "stat -c %s shuffle-1/{all.csv,all.parquet,summary.json} keep-id/all.tfrecord | wc -l"
    assert cost_of(mount(data), command)["source_bytes"] >= 4 * size_of(data)
    assert cost_of(mount(data), command)["source_bytes"] == 0
