"""What a fresh node asks of a bucket, with metadata or with a published index."""

import json
import os
import shutil
import signal
import subprocess
import threading

import pytest

from support.cloud import Reply
from support.declared import BLOB_FEATURES, blobs, put_huge, write_declared, write_robots
from support.passes import best_of_three, check_bound, side_by_side
from support.program import RECORDFS, cat, complaint, info, read_or_none, run, wait_until
from support.shards import example, flip, frames, labelled_images, noise, pieces, write_shard


def of_shards(requests):
    return [r for r in requests if not r.is_listing and not r.path.endswith((".json", ".rfs"))]


def of_indexes(requests):
    return [request for request in requests if request.path.endswith(".rfs")]


def test_a_terabyte_mounts_from_its_metadata(cloud, mount):
    payloads = put_huge(cloud, 1024)
    mounted = mount("s3://b")
    times = 1024 * (10**9 // len(frames(payloads)))
    assert mounted.count() == 10 * times
    assert "classes" not in os.listdir(mounted.path) and mounted.count("shuffle-1/part-1-of-4")
    assert (mounted / "all.tfrecord").stat().st_size == times * len(frames(payloads))
    assert len(json.loads((mounted / "info.json").read_text())["classes"]) == 10
    run("info", "s3://b")

    requests = cloud.take_requests()
    assert len(requests) <= 20 and not of_shards(requests)


def test_a_small_data_set_is_indexed_at_once(cloud):
    put_huge(cloud, 2, 2_000_000)
    assert info("s3://b")["damaged"] == 0


@pytest.mark.parametrize(
    ("name", "packing", "option"),
    [
        ("all.tfrecord", "", "--memory=4M"),
        ("records", "", "--memory=4M"),
        ("batch-16", ".gz", "--memory=4M"),
        ("batch-16", "", "--cache-dir={}/cache"),
        ("all.tfrecord", ".gz", "--cache-dir={}/cache"),
    ],
)
@best_of_three
def test_a_fresh_node_downloads_its_share_once(cloud, data, mount, tmp_path, name, packing, option):
    """A group is over half of the memory, or with a cache folder twice the memory."""
    payloads = blobs(64 * 12, 100_000)
    cloud.put_folder(write_declared(data, BLOB_FEATURES, packing, train=pieces(payloads, 12)))
    view = "group-2-seed-1/part-1-of-4"
    expected = cat(data, f"{view}/all.tfrecord")
    shutil.rmtree(tmp_path / "cache", ignore_errors=True)
    shutil.rmtree(tmp_path / ".cache")
    cloud.take_requests()

    path = mount("s3://b", "--memory=1M", option.format(tmp_path)) / view / name
    found = [file.read_bytes() for file in sorted(path.glob("*")) or [path]]
    assert (frames(found) if name == "records" else b"".join(found)) == expected
    check_bound(sum(request.size for request in cloud.take_requests()) / len(expected), 1.3)


def shards_touched(cloud):
    return {request.path for request in of_shards(cloud.requests)}


def test_reading_ahead_indexes_the_next_group_but_not_a_shuffle(cloud, mount):
    put_huge(cloud, 400, 1_100_000)
    mounted = mount("s3://b")
    for number in range(12):
        assert (mounted / f"shuffle-1/records/{number}").read_bytes()
    assert len(shards_touched(cloud)) <= 12

    cloud.take_requests()
    assert (mounted / "group-3-seed-1/batch-10/0.tfrecord").read_bytes()
    assert (mounted / "group-3-seed-1/batch-10/1.tfrecord").read_bytes()
    wait_until(lambda: len(shards_touched(cloud)) >= 6)
    assert len(shards_touched(cloud)) < 30


def hold_shards(cloud):
    """Reads of shards, but for their first bytes, wait for the event that this returns."""
    gate = threading.Event()

    def wait(request):
        if of_shards([request]) and request.size > 4096:
            gate.wait(30)

    cloud.interfere = wait
    return gate


def test_a_scan_outlives_its_reader_and_serves_all_who_wait(cloud, mount, start):
    payloads = put_huge(cloud, 64, 2_100_000)
    mounted, gate = mount("s3://b"), hold_shards(cloud)
    reader = start("cat", mounted / "records/3")
    wait_until(lambda: len(of_shards(cloud.requests)) > 1)
    reader.send_signal(signal.SIGINT)
    assert reader.wait(10) == -signal.SIGINT
    assert mounted.count("shuffle-1") == 64 * 20

    threading.Timer(0.3, gate.set).start()
    names = [f"records/{number}" for number in range(10)]
    assert side_by_side(lambda name: (mounted / name).read_bytes(), names) == payloads
    first = [request for request in cloud.requests if "-00000-" in request.path]
    assert sum(request.size for request in first) == 2 * len(frames(payloads)) + 4096


def test_a_kill_during_a_first_scan_leaves_nothing_wrong(cloud, start):
    payloads = put_huge(cloud, 64, 2_100_000)
    gate = hold_shards(cloud)
    reader = start(RECORDFS, "cat", "s3://b", "records/3")
    wait_until(lambda: len(of_shards(cloud.requests)) > 1)
    reader.kill()
    gate.set()
    assert cat("s3://b", "records/3") == payloads[3]


def test_a_scan_that_fails_is_tried_again(cloud, mount):
    payloads = put_huge(cloud, 64, 2_100_000)
    mounted = mount("s3://b", "--retries=0")
    cloud.interfere = lambda request: Reply(503)
    assert read_or_none(mounted / "records/3") is None and "503" in mounted.log()
    del cloud.interfere
    assert read_or_none(mounted / "records/3") == payloads[3]


SHARDS = pieces([example({"blob": blob, "label": 1}) for blob in noise(300, 5000)], 10)


@pytest.fixture
def published(data, tmp_path):
    """Two machines index half of the shards each, on copies of their own."""
    for number, payloads in enumerate(SHARDS):
        write_shard(data / f"part{number % 2}/{number:02}", payloads)
    for part in range(2):
        copy = shutil.copytree(data, tmp_path / f"copy{part}")
        run("index", "--publish", tmp_path / "index", f"--part={part}/2", copy)
    assert "0 indexed now, 30 already" in run("index", "--publish", tmp_path / "index", data).stderr
    return tmp_path / "index"


def test_a_published_index_serves_a_copy_in_a_bucket(cloud, data, published, mount):
    cloud.put_folder(data, "other/place/")
    cloud.put_folder(published, "other/place/index/")
    mounted = mount("s3://b/other/place", "--index-dir=s3://b/other/place/index")
    assert mounted.count() == 300
    assert [r.path for r in cloud.take_requests() if not r.is_listing] == [
        "/b/other/place/index/manifest.rfs"
    ]

    assert (mounted / "records/23").read_bytes() == SHARDS[4][3]
    requests = cloud.take_requests()
    assert len(of_indexes(requests)) == 1
    assert sum(request.size for request in of_shards(requests)) < 3 * 5000

    options = ["--index-dir=s3://b/other/place/index"]
    assert cat("s3://b/other/place/part1", "count", *options) == b"150\n"
    assert not of_shards(cloud.take_requests())


def test_a_copy_with_the_same_tags_needs_no_comparing(cloud, data, tmp_path):
    for number in range(3):
        cloud.put(f"a/{number}", frames(labelled_images(range(number, 300, 3))))
        cloud.files[f"copy/{number}"] = cloud.files[f"a/{number}"]
    run("index", "--publish", tmp_path / "index", "s3://b/a")
    cloud.take_requests()
    table = cat("s3://b/copy", "keep-label/all.csv", f"--index-dir={tmp_path}/index")
    assert table.split() == [b"label", *(b"%d" % (row // 100) for row in range(300))]
    assert not of_shards(cloud.take_requests())


def test_only_new_shards_are_read(data, published, mount):
    before = {path: path.read_bytes() for path in published.iterdir()}
    write_shard(data / "part0/02", SHARDS[2][:5])
    write_shard(data / "part2/new", SHARDS[0][:3])
    mounted = mount(data, f"--index-dir={published}")
    assert mounted.stats()["source_bytes"] < 20 * 5000
    assert (mounted / "all.tfrecord").read_bytes() == cat(data, "all.tfrecord")
    assert {path: path.read_bytes() for path in published.iterdir()} == before


@pytest.mark.parametrize("is_remote", [False, True], ids=["disk", "bucket"])
def test_a_copy_that_lacks_a_published_shard_is_incomplete(cloud, data, tmp_path, is_remote):
    names = ["a/train-0", "a/train-1", "a/train-2", "a/test-0", "b/train-0"]
    for name, payloads in zip(names, SHARDS):
        write_shard(data / name, payloads)
    run("index", "--publish", tmp_path / "index", data)
    index = f"--index-dir={tmp_path}/index"

    def copy_of(name, *kept):
        for path in kept:
            write_shard(tmp_path / name / path, SHARDS[names.index(path)])
        cloud.put_folder(tmp_path / name, f"{name}/")
        return f"s3://b/{name}" if is_remote else tmp_path / name

    cut = copy_of("cut", "a/train-0", "a/train-2", "a/test-0")
    refusal = complaint("cat", index, cut, "count")
    assert f"1 of the published index's shards missing, such as {cut}/a/train-1" in refusal
    assert "--partial" in refusal and cat(cut, "count", index, "--partial") == b"30\n"
    assert cat(f"{cut}/a/train-*", "count", index) == b"20\n"
    assert not json.loads(run("info", "--json", index, cut).stdout)["complete"]

    one_split = copy_of("one", *names[:3])
    result = run("cat", index, one_split, "count")
    assert (result.stdout, result.stderr) == (b"30\n", "")
    assert cat(one_split, "count", index, "--exclude=train-1") == b"20\n"

    (data / "a/train-1").unlink()
    run("index", "--publish", tmp_path / "index", data)
    assert cat(cut, "count", index) == b"30\n"


@pytest.mark.parametrize("changed", [0, 5], ids=["at its start", "in its middle"])
def test_a_shard_that_only_looks_the_same_fails_whole(data, published, mount, changed):
    payloads = list(SHARDS[0])
    payloads[changed] = payloads[changed].replace(b"0/", b"1/", 1)
    write_shard(data / "part0/00", payloads)
    mounted = mount(data, f"--index-dir={published}")
    assert read_or_none(mounted / f"records/{changed}") is None
    assert mounted.records("take-11") == [None] * 10 + SHARDS[2][:1]
    assert "is not the shard that the published index describes" in mounted.log()

    assert "1 indexed now, 29 already" in run("index", "--publish", published, data).stderr
    assert cat(data, "shard-0/all.tfrecord", f"--index-dir={published}") == frames(payloads)


def test_a_damaged_index_is_built_again_and_a_damaged_manifest_is_refused(data, published):
    for path in published.iterdir():
        if path.name != "manifest.rfs":
            flip(path, 60)
    result = run("cat", f"--index-dir={published}", data, "shard-0/all.tfrecord")
    assert result.stdout == frames(SHARDS[0]) and "building the index of" in result.stderr

    flip(published / "manifest.rfs", 60)
    assert "manifest.rfs is damaged" in complaint("ls", f"--index-dir={published}", data)


def test_an_index_of_something_else_is_refused(cloud, data, published, tmp_path):
    other = write_shard(tmp_path / "other/a", [b"x"]).parent
    assert "is of other data" in complaint("ls", f"--index-dir={published}", other)
    assert "another --format" in complaint("ls", f"--index-dir={published}", "--message=raw", data)
    cloud.put("index/README", b"soon")
    assert "holds no index" in complaint("ls", "--index-dir=s3://b/index", data)
    assert "upload" in complaint("index", "--publish=s3://b/index", data, status=2)
    assert "--for take-0: " in complaint("index", "--publish", published, "--for=take-0", data)
    result = subprocess.run([RECORDFS, "index", "--publish=/proc/none", data], check=False)
    assert result.returncode == 1


@pytest.mark.parametrize(
    ("prepared", "path"),
    [
        ("window-2", "window-2/shuffle-1/records/0"),
        ("tensors/steps.phase/joined.bin", "tensors/steps.phase/offsets.npy"),
        ("batch-4-tar", "batch-4-tar/0.tar"),
    ],
)
def test_what_was_built_for_a_path_needs_no_pass(cloud, data, tmp_path, index_dir, prepared, path):
    cloud.put_folder(write_robots(data), "data/")
    run("index", "--publish", tmp_path / "index", f"--for={prepared}", "s3://b/data")
    cloud.put_folder(tmp_path / "index", "index/")
    cloud.take_requests()

    found = cat("s3://b/data", path, "--index-dir=s3://b/index")
    requests = cloud.take_requests()
    assert len({request.path for request in of_shards(requests)}) <= 1
    assert set(os.listdir(index_dir)) <= set(os.listdir(tmp_path / "index"))
    assert prepared != "window-2" or len(of_indexes(requests)) == 3
    assert found == cat(data, path)
