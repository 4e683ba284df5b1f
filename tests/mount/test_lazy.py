"""Collections whose shards are opened only when they are needed: declared, or published."""

import json
import os
import random
import shutil

import pytest

from support.declared import (
    BLOB_FEATURES,
    PHOTO_FEATURES,
    TEXT,
    blobs,
    class_label,
    photo,
    shard_name,
    write_declared,
    write_photos,
    write_robots,
)
from support.episodes import IMAGE
from support.observing import observe
from support.passes import side_by_side
from support.program import (
    RECORDFS,
    cat,
    complaint,
    info,
    ls,
    read_or_none,
    run,
    shell,
    unsanitized,
)
from support.riegeli import array_record
from support.shards import (
    example,
    flip,
    frames,
    labelled_images,
    pieces,
    png,
    write,
    write_shard,
)
from support.tensors import parse_npy, tfds_dict, tfds_sequence, tfds_tensor

NAMES = [
    *("", "all.tfrecord", "all.idx", "all.jsonl", "all.tar", "all.csv", "all.parquet"),
    *("summary.json", "batch-7", "batch-9-parquet", "tensors/tokens/all.npy"),
    *("tensors/tokens/joined.npy", "keep-label/all.parquet", "keep-label/all.csv"),
]
PHOTO_VIEWS = [
    *("split-test", "shard-4/take-3", "shuffle-1/take-9", "group-2-seed-1/part-1-of-3-pad"),
    *("range-30..70/where-label-eq-5", "sort-name/take-9", "intact/step-11", "take-1/skip-1"),
]
ROBOT_VIEWS = [
    *("split-test", "shard-2/steps", "group-2-seed-1/part-0-of-3/window-2", "pick-9/window-3-pad"),
    *("steps/shuffle-1/take-9", "shard-3..5/window-3/steps/take-9"),
]


def seen_in(mounted, views, seed=None):
    """With a seed, four readers touch the paths in a random order."""
    paths = [f"{view}/{name}" for view in views for name in NAMES]
    paths += ["count", "index.html", "all.tfrecord", "all.parquet", "classes", "coco", "tfds-2"]
    seen = {}
    if seed is not None:
        random.Random(seed).shuffle(paths)
    side_by_side(lambda path: observe(mounted.path, path, seen), paths, 1 if seed is None else 4)
    return seen


def differences(seen, expected):
    """The page of some steps tells the totals of all that were cut."""
    return sorted(
        path
        for path in seen | expected
        if seen.get(path) != expected.get(path)
        and not ("index.html" in path and ("steps" in path or "window" in path))
    )


@pytest.mark.parametrize(
    ("make", "views", "packing"),
    [
        (write_photos, PHOTO_VIEWS, ""),
        (write_photos, PHOTO_VIEWS, "array_record"),
        (write_robots, ROBOT_VIEWS, ""),
        (write_robots, ROBOT_VIEWS, ".gz"),
    ],
)
def test_every_file_is_as_after_a_scan(data, mount, tmp_path, make, views, packing):
    make(data, packing)
    expected = seen_in(mount(data, "--scan", f"--index-dir={tmp_path}/scan"), views)
    assert sum(isinstance(content, bytes) for content in expected.values()) > 200

    lazy = mount(data, "--lazy", f"--index-dir={tmp_path}/lazy")
    assert json.loads((lazy / "info.json").read_text())["damaged"] is None
    assert not differences(seen_in(lazy, views, seed=1), expected)

    run("index", "--publish", tmp_path / "published", shutil.copytree(data, tmp_path / "copy"))
    published = mount(data, f"--index-dir={tmp_path}/published")
    assert seen_in(published, views, seed=2) == expected


def shards_indexed(source, path, index_dir, *options):
    shutil.rmtree(index_dir, ignore_errors=True)
    result = run("ls", "-l", "--lazy", *options, source, path)
    assert result.stdout
    saved = [path.read_bytes() for path in index_dir.glob("*")]
    return sum(map(is_index_of_shard, saved))


def is_index_of_shard(saved):
    """By the sections in its directory."""
    pages, at = int.from_bytes(saved[12:16], "little"), int.from_bytes(saved[16:24], "little")
    sections = {saved[at + 32 * page] for page in range(pages)}
    return {0, 1, 2} <= sections and 15 not in sections


@pytest.mark.parametrize(
    ("path", "count"),
    [
        ("count", 0),
        ("info.json", 0),
        ("all.tfrecord", 0),
        ("group-2-seed-1/all.tfrecord", 0),
        ("records/99", 1),
        ("split-test", 1),
        ("shard-3", 1),
        ("range-20..50/where-label-eq-5/count", 2),
        ("range-30..40/all.parquet", 2),
        ("shard-2/summary.json", 1),
        ("shard-2/intact/count", 1),
        ("shard-2/classes/05", 1),
    ],
)
def test_a_path_indexes_only_the_shards_that_it_needs(data, index_dir, path, count):
    assert shards_indexed(write_photos(data), path, index_dir) == count


def test_steps_index_only_the_shards_of_their_episodes(data, index_dir):
    assert shards_indexed(write_robots(data), "range-7..9/window-2/all.tar", index_dir) == 2


@pytest.mark.parametrize(
    ("view", "count"), [("take-2", 2), ("take-1/skip-1", 0), ("take-1/skip-1/steps", 0)]
)
def test_a_summary_needs_no_shard_beyond_its_view(data, view, count):
    assert json.loads(cat(write_robots(data), f"{view}/summary.json", "--lazy"))["count"] == count


def test_the_meaning_comes_from_the_metadata(data):
    write_photos(data)
    for mode in ["--lazy", "--scan"]:
        assert json.loads(cat(data, "json/0.json", mode))["tokens"] == [0]
        assert ls(data, "split-test/classes", mode) == [f"{label:02}" for label in range(12)]
    lazy, scanned = info("--lazy", data), info("--scan", data)
    assert (lazy["damage"], scanned["damage"]) == (None, [])
    assert (lazy["bytes"], lazy["splits"]) == (scanned["bytes"], {"test": 20, "train": 80})
    assert lazy["features"][-1]["lengths"] == {"min": None, "max": None}
    assert scanned["features"][-1]["lengths"] == {"min": 1, "max": 3}
    assert "int64[0..]" in run("info", "--lazy", data).stdout.decode()


def write_uneven_episodes(data, kind):
    """Each shard by itself suggests other shapes, texts and classes."""
    steps = tfds_dict(image=IMAGE, label=kind, hits=tfds_sequence(tfds_tensor("int64")))
    features = {"tokens": tfds_tensor("int32", -1), "note": TEXT, "steps": tfds_sequence(steps)}

    def episode(width, note, label):
        return example(
            {
                "tokens": [7] * width,
                "note": note,
                "steps/image": [png(1), png(2)],
                "steps/label": [label, label],
                "steps/hits/ragged_flat_values": [5] * 2 * width,
                "steps/hits/ragged_row_lengths_0": [width, width],
            }
        )

    labels = ["cat", "dog"] if kind == TEXT else [0, 2]
    shards = [[episode(1, b"text", labels[0])], [episode(2, b"\xff", labels[1])]]
    return write_declared(data, features, train=shards)


@pytest.mark.parametrize("cut", ["steps", "window-2", "window-2/steps"])
def test_the_steps_of_each_shard_have_the_declared_shapes(data, cut):
    write_uneven_episodes(data, class_label(3))

    def shapes(view, mode):
        described = json.loads(cat(data, f"{view}/{cut}/tfds/features.json", mode))
        return described, ls(data, f"{view}/{cut}/arrays", mode)

    expected = shapes("take-2", "--scan")
    assert shapes("shard-0", "--lazy") == shapes("shard-1", "--lazy") == expected
    assert shapes("shard-0", "--scan") == expected
    assert "tokens.npy" not in expected[1]


def test_the_steps_of_some_shards_number_no_classes_by_themselves(data, tmp_path):
    write_uneven_episodes(data, TEXT)
    label = "--label=steps/label"
    assert ls(data, "shard-1/steps/classes", "--scan", label) == ["cat", "dog"]
    assert "classes" not in ls(data, "shard-1/steps", "--lazy", label)

    declared = write_uneven_episodes(tmp_path / "declared", class_label(3))
    assert ls(declared, "shard-1/steps/classes", "--lazy", label) == ["0", "1", "2"]


@pytest.mark.large
def test_steps_may_take_a_declared_collection_past_the_limit_of_keys(data):
    values = {f"key{number}": number for number in range(65535)}
    features = dict.fromkeys(values, tfds_tensor("int64"))
    features["list"] = tfds_sequence(tfds_tensor("int64"))
    write_declared(data, features, train=[[example(values | {"list": [1, 2]})]])
    assert cat(data, "steps/count", "--lazy") == cat(data, "steps/count", "--scan") == b"2\n"


def test_lists_past_1000_values_sort_by_name(data):
    features = {"words": tfds_tensor("string", -1)}
    write_declared(data, features, train=[[example({"words": ["a"] * n}) for n in (2, 1001)]])
    names = ls(data, "features/words", "--lazy")
    assert names == sorted(names) == ls(data, "features/words", "--scan")
    assert (names[0], names[-1]) == ("00000000-000.txt", "00000001-1000.txt")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extra": 1}, "has the feature extra, which is not declared"),
        ({"id": [1, 2]}, "has a record with 2 values in id, which is declared with 1"),
        ({"id": 0.5}, "has float values in id"),
        ({"name": None}, "has a record with 0 values in name"),
        ({"grid": b"123"}, "has values in grid of another size"),
        ({"label": 12}, "has the label 12, which is no class"),
    ],
)
def test_a_shard_with_other_features_fails_whole_and_alone(data, mount, change, cause):
    payloads = [example(photo(number) | (change if number == 5 else {})) for number in range(12)]
    write_declared(data, PHOTO_FEATURES, train=pieces(payloads, 4))
    mounted = mount(data, "--lazy")
    assert mounted.records() == payloads[:4] + [None] * 4 + payloads[8:]
    assert cause in mounted.log() and "--scan" in mounted.log()
    assert cat(data, "all.tfrecord", "--scan") == frames(payloads)


def edit_split(folder, **fields):
    path = folder / "dataset_info.json"
    content = json.loads(path.read_text())
    content["splits"][0] |= fields
    path.write_text(json.dumps(content))


def test_wrong_counts_fail_their_shards_and_renumber_nothing(data, mount):
    payloads = blobs(12, 50)
    write_declared(data, BLOB_FEATURES, train=pieces(payloads, 4))
    edit_split(data, shardLengths=["3", "5", "4"])
    mounted = mount(data, "--lazy")
    assert mounted.records() == [None] * 8 + payloads[8:]
    assert "has 4 records, and not 3" in mounted.log()
    assert "has 4 records, and not 5" in complaint("cat", "--lazy", data, "shard-1/all.jsonl")


def test_sizes_that_belie_the_metadata_cause_a_scan(data):
    payloads = blobs(12, 50)
    write_declared(data, BLOB_FEATURES, train=pieces(payloads, 4))
    write_shard(data / shard_name("train", 1, 3), payloads[4:7])
    message = complaint("cat", "--lazy", data, "count")
    assert "do not fit" in message and "has 3 records, but dataset_info.json gives 4" in message

    (data / shard_name("train", 1, 3)).unlink()
    assert "incomplete" in complaint("cat", "--lazy", data, "count")


def test_damage_is_said_when_its_shard_is_indexed(data, mount):
    payloads = blobs(12, 50)
    write_declared(data, BLOB_FEATURES, train=pieces(payloads, 4))
    flip(data / shard_name("train", 1, 3), 30)
    mounted = mount(data, "--lazy")
    assert "damage: " not in mounted.log()
    assert mounted.records("intact") == payloads[:4] + payloads[5:]
    assert read_or_none(mounted / "records/4") is None
    assert "damage: " in mounted.log()
    assert "refused because of --strict" in complaint("ls", "--lazy", "--strict", data, status=3)


def test_a_shard_that_is_replaced_before_its_first_use_is_refused(data, mount):
    payloads = blobs(12, 50)
    write_declared(data, BLOB_FEATURES, train=pieces(payloads, 4))
    mounted = mount(data, "--lazy")
    write_shard(data / shard_name("train", 1, 3), payloads[7:3:-1])
    assert mounted.records() == payloads[:4] + [None] * 4 + payloads[8:]
    assert "has changed" in mounted.log()


def test_classes_that_are_not_declared_take_a_scan(data):
    features = {"image": PHOTO_FEATURES["image"], "label": TEXT}
    payloads = [example({"image": photo(0)["image"], "label": name}) for name in "abc"]
    write_declared(data, features, train=pieces(payloads, 1))
    assert ls(data, "classes") == ["a", "b", "c"]
    assert "classes" not in ls(data, "", "--lazy")
    assert "the classes are not declared" in run("info", "--lazy", data).stdout.decode()


def test_array_records_are_counted_by_their_footers(data, mount, index_dir):
    shards = pieces(labelled_images(range(30)), 10)
    for number, payloads in enumerate([*shards, [example({"other": 1})]]):
        write(data / f"{number}.array_record", array_record(payloads))
    assert shards_indexed(data, "count", index_dir) == 1

    mounted = mount(data, "--lazy")
    assert mounted.records() == [*labelled_images(range(30)), None]
    assert parse_npy((mounted / "take-30/arrays/id.npy").read_bytes())[2] == list(range(30))
    assert len(os.listdir(mounted / "take-30/classes/2")) == 10
    assert "from the first shard: it has the feature other" in mounted.log()


def test_lazy_is_refused_where_nothing_tells_the_counts(data):
    write_shard(data / "a", [b"x"])
    assert "recordfs index --publish" in complaint("ls", "--lazy", data)
    assert "exclude each other" in complaint("ls", "--lazy", "--scan", data, status=2)


@pytest.mark.parametrize("count", [40, pytest.param(20_000, marks=pytest.mark.large)])
def test_a_second_start_opens_no_shard_and_no_index(data, mount, count):
    for number in range(count):
        write_shard(data / f"{number:05}", labelled_images([number]))
    first = info(data)
    mounted = mount(data)
    stats = mounted.stats()
    assert (stats["source_reads"], stats["open_files"], stats["pages_loaded"]) == (1, 0, 0)
    assert json.loads((mounted / "info.json").read_text()) == first

    write_shard(data / "00007", labelled_images([7, 7], classes=8))
    (data / "00008").unlink()
    write_shard(data / "new", labelled_images([5]))
    assert info(data) == info(data, f"--index-dir={data.parent}/fresh") != first


def test_a_damaged_manifest_or_a_lost_index_costs_only_time(data, index_dir):
    for number, payloads in enumerate(pieces(labelled_images(range(9)), 3)):
        write_shard(data / str(number), payloads)
    expected = cat(data, "all.tfrecord")
    [manifest] = [path for path in index_dir.iterdir() if not is_index_of_shard(path.read_bytes())]
    for path in set(index_dir.iterdir()) - {manifest}:
        path.unlink()
    assert cat(data, "all.tfrecord") == expected
    sound = manifest.read_bytes()
    flip(manifest, 100)
    assert cat(data, "all.tfrecord") == expected and manifest.read_bytes() == sound


@pytest.mark.parametrize(
    "name", ["all.parquet", "all.csv", "all.jsonl", "batch-70-parquet/1.parquet"]
)
@pytest.mark.parametrize("label", [int, str], ids=["number", "text"])
def test_a_table_of_the_label_reads_no_shard(data, mount, tmp_path, name, label):
    def write_with(folder, key):
        for number in range(2):
            rows = [{"other": b"x" * 300 * number, key: label(i % 7)} for i in range(100)]
            write_shard(folder / str(number), map(example, rows))
        return folder

    mounted = mount(write_with(data, "label"))
    before = mounted.stats()["source_bytes"]
    table = (mounted / "shuffle-1/keep-label" / name).read_bytes()
    assert mounted.stats()["source_bytes"] == before
    assert len(table) > 150
    if not name.endswith("parquet"):  # which names the classes
        ordinary = cat(write_with(tmp_path / "other", "lobel"), f"shuffle-1/keep-lobel/{name}")
        assert table == ordinary.replace(b"lobel", b"label")


@unsanitized
def test_a_start_takes_no_memory_for_records(data, mount, tmp_path):
    """The shards are holes, which nothing reads."""

    def peak(records):
        folder = write_declared(tmp_path / str(records), BLOB_FEATURES, train=[[]] * 64)
        edit_split(folder, shardLengths=[str(records)] * 64, numBytes=str(64 * records * 84))
        shell(f"truncate -s {100 * records} {folder}/set-*")
        mounted = mount(folder, "--lazy")
        assert mounted.count() == 64 * records
        return mounted.peak_memory()

    assert peak(10**8) < peak(10) + 2**20


def test_a_terminal_shows_the_progress_of_a_scan(data, start):
    write_declared(data, BLOB_FEATURES, train=[blobs(300, 10_000)])
    path = data / shard_name("train", 0, 1)
    hold = (
        "import fcntl, sys, time\n"
        "with open(sys.argv[1], 'r+b') as file:\n"
        "    fcntl.lockf(file, fcntl.LOCK_EX, 1, 1_500_000); print(flush=True); time.sleep(1.5)"
    )
    start("python3", "-c", hold, path, stdout=-1).stdout.readline()
    command = f"{RECORDFS} cat --lazy --lock {data} json/0.json"
    assert "indexing [###" in shell(f"script -qec '{command}' /dev/null </dev/null")
