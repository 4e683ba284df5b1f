"""Shards that are still being written."""

import contextlib
import itertools
import os
import threading
import zlib

import pytest

from support.archives import PACKERS
from support.program import cat, complaint, info, read_or_none, run
from support.riegeli import array_record
from support.shards import flip, frames, noise, pieces, snappy, write, write_shard

FINISHED, PAYLOADS = noise(20, 300, 1), noise(3000, 300)
LINES = [payload.hex().encode() for payload in PAYLOADS]


def deflated(content, window_bits):
    """As a writer that flushes after each piece."""
    packer = zlib.compressobj(1, wbits=window_bits)
    return b"".join(
        packer.compress(piece) + packer.flush(zlib.Z_SYNC_FLUSH) for piece in pieces(content, 999)
    )


@contextlib.contextmanager
def growing(path, content, first, step, pause=0.01):
    """Has `first` bytes of the content, and gains `step` more after each pause."""
    stop = threading.Event()

    def append():
        for start in itertools.count(first, step):
            if stop.wait(pause):
                break
            file.write(content[start : start + step])

    with open(path, "wb", buffering=0) as file:
        file.write(content[:first])
        writer = threading.Thread(target=append)
        writer.start()
        try:
            yield
        finally:
            stop.set()
            writer.join()


@pytest.mark.parametrize("options", [[], ["--no-verify"], ["--strict"]])
@pytest.mark.parametrize(
    "pack",
    [bytes, lambda x: deflated(x, 31), lambda x: deflated(x, 15), lambda x: snappy(x, 999)],
    ids=["plain", "gzip", "zlib", "snappy"],
)
def test_every_command_gives_a_prefix_of_a_growing_shard(data, pack, options):
    write_shard(data / "0.tfrecord", FINISHED)
    whole = frames(FINISHED + PAYLOADS)
    sizes = []
    with growing(data / "1.tfrecord", pack(frames(PAYLOADS)), 20_000, 97):
        for _ in range(5):
            result = run("cat", *options, data, "all.tfrecord")
            assert whole.startswith(result.stdout) and "damage" not in result.stderr
            sizes.append(len(result.stdout))
        assert "1.tfrecord is still being written" in run("verify", data).stdout.decode()
    assert len(frames(FINISHED)) + 15_000 < sizes[0] and sizes == sorted(sizes)


@pytest.mark.parametrize("pack", [bytes, lambda x: deflated(x, 31)], ids=["plain", "gzip"])
def test_half_a_line_is_left_out(data, pack):
    with growing(data / "a", pack(b"\n".join(LINES)), 20_000, 7):
        for _ in range(5):
            lines = cat(data, "all.txt", "--format=lines").splitlines()
            assert len(lines) > 9 and lines == LINES[: len(lines)]


def test_a_slow_writer_is_waited_for(data):
    size = len(frames(PAYLOADS[:50])) + 5
    with growing(data / "a", frames(PAYLOADS), size, 1, pause=0.3):
        assert cat(data, "count", "--strict") == b"50\n"


def test_a_cut_shard_that_does_not_grow_is_damaged(data):
    shard = write(data / "a", frames(PAYLOADS[:50])[:-5])
    assert b"unfinished" not in run("verify", data, status=3).stdout
    os.utime(shard, (shard.stat().st_mtime + 3500,) * 2)
    assert b"cut short; the shard was written in the last" in run("verify", data, status=3).stdout


def test_damage_before_the_end_of_a_growing_shard_still_counts(data):
    with growing(data / "a", frames(PAYLOADS), 20_000, 97):
        flip(data / "a", 10_000)
        assert info(data)["damaged"] == 1


@pytest.mark.parametrize("options", [["--max-open-files=1"], ["--no-verify"]])
def test_a_mount_keeps_its_snapshot_even_without_its_index(data, mount, index_dir, options):
    write_shard(data / "b", FINISHED)
    with growing(data / "a", frames(PAYLOADS), 500_000, 97):
        mounted = mount(data, *options)
        count = mounted.count() - len(FINISHED)
        assert (mounted / f"records/{count}").read_bytes() == FINISHED[0]
        for saved in index_dir.iterdir():
            saved.unlink()
        assert mounted.records() == PAYLOADS[:count] + FINISHED


@pytest.mark.parametrize("options", [["--max-open-files=1"], ["--no-verify"]])
@pytest.mark.parametrize("keeps_ends", [False, True])
def test_a_rewritten_shard_is_not_taken_for_a_growing_one(data, mount, options, keeps_ends):
    """Its lengths and checksums stay, and only payloads change, small and large."""
    payloads = [*PAYLOADS[:50], b"a" * 900, b"b" * 2_000_000, *PAYLOADS[50:99]]
    shard = write_shard(data / "a", payloads)
    mounted = mount(data, "--memory=4M", *options)
    content = shard.read_bytes().replace(b"a" * 9, b"A" * 9).replace(b"b" * 9, b"B" * 9)
    with open(shard, "r+b") as file:
        file.write((content if keeps_ends else content.swapcase()) + frames(FINISHED))
    assert [read_or_none(mounted / f"records/{i}") for i in (50, 51)] == [None, None]


@pytest.mark.parametrize("kind", ["array_record", *PACKERS])
def test_an_unfinished_download_gives_a_prefix(data, kind):
    members = {"0.tfrecord": frames(PAYLOADS[:20]), "1.tfrecord": frames(PAYLOADS[20:])}
    content = PACKERS[kind](members) if kind in PACKERS else array_record(PAYLOADS)
    with growing(data / "download", content, 40_000, 97):
        if kind in PACKERS:
            assert "lacks its last members" in complaint("cat", data, "all.tfrecord")
        for options in ([], ["--no-verify"], ["--strict"]):
            result = run("cat", "--partial", *options, data, "all.tfrecord")
            assert len(result.stdout) > 25_000 and frames(PAYLOADS).startswith(result.stdout)
            assert "still being written" in result.stderr and "damage" not in result.stderr
