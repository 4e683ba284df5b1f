"""The saved index: when it is used, and that a wrong one never is."""

import os
import random
import re
import resource
import struct
import subprocess
import time

import pytest

from support.program import RECORDFS, cat, complaint, info, run
from support.shards import crc32c, flip, frames, labelled_images, noise, write_shard


def indexed_now(*arguments, **options):
    return int(re.search(r"(\d+) indexed now", run("index", *arguments, **options).stderr)[1])


@pytest.fixture
def shards(data):
    """Fills the data folder, and gives all.tfrecord."""
    payloads = [noise(3000, 300, seed) for seed in range(6)]
    for i, some in enumerate(payloads):
        write_shard(data / f"{i}{'.gz' * (i % 2)}", some)
    return b"".join(map(frames, payloads))


def test_an_index_is_reused_even_after_its_folder_moves(data, shards):
    before = sorted(data.iterdir())
    assert indexed_now(data) == 6
    assert sorted(data.iterdir()) == before
    moved = data.rename(data.with_name("moved"))
    assert indexed_now(moved) == 0
    assert indexed_now("--force", moved) == 6
    assert cat(moved, "all.tfrecord") == shards


def test_a_change_that_keeps_size_and_mtime_is_noticed(data):
    payloads = [bytes([i]) * 5000 for i in range(5)]
    shard = write_shard(data / "a", payloads)
    status = shard.stat()
    run("index", shard)
    payloads[2] = b"x" * 5000
    with open(shard, "r+b") as file:
        file.write(frames(payloads))
    os.utime(shard, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert cat(shard, "records/2") == payloads[2]


def test_near_twins_written_together_have_an_index_each(data):
    for i in range(50):
        write_shard(data / f"{i:02}/same-name", [bytes(5000), b"%02d" % i, bytes(5000)])
    assert indexed_now("--workers=1", data) == 50
    assert cat(data, "skip-1/step-3/all.tfrecord") == frames(b"%02d" % i for i in range(50))


def test_an_unverified_index_never_passes_for_a_verified_one(data):
    flip(write_shard(data / "bad", [b"abc", b"def"]), 12)
    assert cat(data / "bad", "records/0", "--no-verify") == b"`bc"
    assert info(data / "bad")["damaged"] == 1
    assert info("--no-verify", data / "bad")["damaged"] == 0
    assert indexed_now(write_shard(data / "good", [b"abc"])) == 1
    assert indexed_now("--no-verify", data / "good") == 0


def test_the_file_is_as_documented(data, index_dir):
    payloads = noise(1030, 10)
    run("index", write_shard(data / "a", payloads))
    (path,) = index_dir.iterdir()
    content = path.read_bytes()
    magic, version, count, offset, name, crc = struct.unpack_from("<8sIIQ16sI", content)
    assert (magic, version, name.hex() + ".rfs") == (b"RFSINDEX", 3, path.name)
    assert crc32c(content[offset : offset + 32 * count]) == crc

    pages = list(struct.iter_unpack("<IIQI4xQ", content[offset : offset + 32 * count]))
    assert [(stream, first) for stream, _, first, _, _ in pages] == [(0, 0), (0, 1024), (1, 0)]
    assert all(crc32c(content[at : at + size]) == crc for _, size, _, crc, at in pages)
    rows = struct.unpack_from("<7Q" + "4s" * 6, content, pages[1][4])
    assert list(rows[:7]) == [len(frames(payloads[:i])) for i in range(1024, 1031)]
    assert list(rows[7:]) == [frames([payload])[-4:] for payload in payloads[1024:]]


def test_damage_anywhere_in_saved_files_is_mended_unnoticed(data, index_dir):
    write_shard(data / "a.gz", labelled_images(range(1100)))
    paths = ["all.tar", "info.json", "where-id-gt-5/classes/1/7.png", "arrays/id.npy"]
    expected = run("cat", data, *paths).stdout
    generator = random.Random(1)
    for turn in range(60):
        path = generator.choice(sorted(index_dir.iterdir()))
        size = path.stat().st_size
        place = generator.choice(
            [generator.randrange(48), size - generator.randint(1, 64), generator.randrange(size)]
        )
        (flip if turn % 3 else os.truncate)(path, place)
        assert run("cat", data, *paths).stdout == expected


def test_killing_the_indexer_leaves_no_wrong_index(data, shards):
    generator = random.Random(2)
    started = time.monotonic()
    run("index", data)
    duration = time.monotonic() - started
    for turn in range(30):
        folder = data.with_name(f"index{turn}")
        with subprocess.Popen(
            [RECORDFS, "index", "--index-dir", folder, data], stderr=subprocess.DEVNULL
        ) as process:
            time.sleep(generator.random() * duration)
            process.kill()
        assert cat(data, "all.tfrecord", "--index-dir", folder) == shards


def test_leftovers_of_killed_indexers_are_swept_once_old(data, shards, index_dir):
    index_dir.mkdir(parents=True)
    for name in ("old", "new"):
        (index_dir / f".unfinished-{name}").touch()
    os.utime(index_dir / ".unfinished-old", (0, 0))
    run("index", data)
    assert [path.name for path in index_dir.glob(".*")] == [".unfinished-new"]


def test_four_indexers_at_once_beside_a_reader(data, shards, index_dir):
    for _ in range(5):
        others = [
            subprocess.Popen([RECORDFS, "index", "--force", data], stderr=subprocess.DEVNULL)
            for _ in range(4)
        ]
        assert cat(data, "all.tfrecord") == shards
        assert [other.wait() for other in others] == [0] * 4
    assert len(os.listdir(index_dir)) == 6 + 1  # and the manifest


def test_an_index_folder_that_cannot_be_made_is_said_and_done_without(data, shards):
    result = run("cat", "--index-dir", data / "0" / "below-a-file", data, "all.tfrecord")
    assert result.stdout == shards
    assert result.stderr.count("cannot write to the index folder") == 1


@pytest.mark.skipif(os.geteuid() != 0, reason="mounts a tmpfs")
@pytest.mark.parametrize(("option", "cause"), [("size=100k", "No space left"), ("ro", "Read-only")])
def test_a_full_or_read_only_index_disk_is_said_and_done_without(
    data, shards, index_dir, option, cause
):
    index_dir.mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", option, "tmpfs", index_dir], check=True)
    try:
        for _ in range(2):
            result = run("cat", data, "all.tfrecord")
            assert result.stdout == shards
            assert cause in result.stderr
        assert not list(index_dir.glob(".*"))
    finally:
        subprocess.run(["umount", index_dir], check=True)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o604, 0o644])
def test_saved_files_are_no_more_readable_than_their_shard(public_data, index_dir, mode):
    write_shard(public_data / "a", labelled_images(range(3))).chmod(mode)
    cat(public_data, "all.jsonl")
    assert {path.stat().st_mode & 0o777 for path in index_dir.iterdir()} == {
        0o600 if mode == 0o604 else mode
    }
    assert index_dir.stat().st_mode & 0o777 == 0o700


@pytest.mark.parametrize(
    "variables",
    [
        ("RANK", "WORLD_SIZE"),
        ("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
        ("SLURM_PROCID", "SLURM_STEP_NUM_TASKS"),
    ],
)
def test_parts_index_each_shard_once(data, shards, variables):
    assert "found no rank" in complaint("index", "--part", "auto", data, status=2)
    outer = os.environ | {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}
    counts = [
        indexed_now("--part", "auto", data, env=outer | dict(zip(variables, [str(rank), "4"])))
        for rank in range(3)
    ]
    assert [*counts, indexed_now("--part", "3/4", data), indexed_now(data)] == [2, 2, 1, 1, 0]


def test_one_descriptor_is_enough(data, shards):
    def few_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (10, 10))

    result = run(
        "cat",
        "--workers",
        2,
        "--max-open-files",
        1,
        data,
        "all.tfrecord",
        preexec_fn=few_descriptors,
    )
    assert (result.stdout, result.stderr) == (shards, "")


def test_prune_removes_only_saved_files_that_nobody_has_used(data, index_dir):
    for name in "abc":
        write_shard(data / name, noise(10, 10, ord(name)))
    run("index", data)
    others = [index_dir / "notes.rfs", index_dir / ("0" * 32)]
    for path in others:
        path.touch()
    for path in index_dir.iterdir():
        os.utime(path, (time.time() - 10 * 86400,) * 2)

    assert "removed 0 saved files" in run("index", "--prune=11").stderr
    run("info", data / "a")
    said = run("index", "--prune=9", data / "b").stderr
    assert "kept 2" in said and "1 indexed now" in run("index", data / "c").stderr
    assert all(path.exists() for path in others)
    assert "0 indexed now" in run("index", data / "a", data / "b").stderr
    assert "removed 0" in run("index", "--prune=1", f"--index-dir={data}/none").stderr
    assert "Not a directory" in complaint("index", "--prune=1", f"--index-dir={data}/a")
    assert "usage" in complaint("index", status=2)
