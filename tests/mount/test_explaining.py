"""The log, mounts as sources, and FUSE's own options."""

import errno
import os
import subprocess

import pytest

from support.program import (
    BUILD,
    Mount,
    complaint,
    connection_of,
    guarded,
    info,
    read_or_none,
    run,
    wait_until,
)
from support.shards import example, flip, frames, noise, unframe, write_shard


def test_the_log_says_why_a_path_was_refused_and_a_read_failed(data, mount):
    flip(write_shard(data / "a-00000-of-00002", [example({"a/b": i}) for i in range(3)]), 13)
    mounted = mount(data, "--partial")
    assert "log" not in os.listdir(mounted.path)
    assert not (mounted / "take-2/shufle-1\n").exists()
    assert not (mounted / "where-a/b-eq-1").exists()
    assert read_or_none(mounted / "take-2/records/0") is None
    assert read_or_none(mounted / "all.tfrecord") is None
    with pytest.raises(OSError, match=os.strerror(errno.ENAMETOOLONG)):
        os.stat(mounted / ("where-a.b-eq-" + "1," * 200))
    lines = (mounted / "log").read_text().splitlines()
    expected = [
        "1 of the set's 2 shards missing",
        "/take-2/shufle-1\\n: no such file or operator; did you mean shuffle-1",
        "/where-a: a key's / is written as a dot: a.b",
        f"/take-2/records/00000000: {data}/a-00000-of-00002: record 0 at offset 0",
        "/all.tfrecord: ",
        "--set NAME=FILE",
    ]
    assert [sum(text in line for line in lines) for text in expected] == [1] * len(expected)
    assert "shufle" not in mounted.log()


def test_the_log_keeps_the_latest_and_an_open_one_holds_still(data, mount):
    mounted = mount(write_shard(data / "a", [b"x"]))
    before = (mounted / "log").read_bytes()
    assert not (mounted / "first").exists()
    with open(mounted / "log", "rb") as file:
        assert not (mounted / "second").exists()
        content = file.read()
    assert content.startswith(before)
    assert (b"/first:" in content, b"/second:" in content) == (True, False)
    for i in range(8000):
        assert not (mounted / f"typo{i}").exists()
    lines = (mounted / "log").read_text().splitlines()
    assert [line.split()[1] for line in lines] == [
        f"/typo{i}:" for i in range(8000 - len(lines), 8000)
    ]
    assert 60_000 < (mounted / "log").stat().st_size <= 65_536


def test_a_search_stays_out_of_mounts_and_a_view_is_its_records_once(data):
    payloads = noise(9, 20)
    write_shard(data / "a-train", payloads[:6])
    write_shard(data / "b-test", payloads[6:])
    with guarded(data / "mnt") as path:
        mounted = Mount(path, [data / "a-train", data / "b-test"])
        for source, expected in [
            (data, payloads),
            (data / "*", payloads),
            (path, payloads),
            (path / "skip-2", payloads[2:]),
            (path / "split-*", payloads[6:] + payloads[:6]),
            (path / "group-1/groups", payloads),
            (path / "batch-2", payloads),
        ]:
            assert unframe(run("cat", source, "all.tfrecord").stdout) == expected, source
        mounted.process.kill()
        mounted.process.wait()
        assert {"path": str(path), "reason": "a recordfs mount"} in info(data)["skipped"]


def test_views_that_begin_and_end_alike_do_not_share_an_index(data, mount):
    mounted = mount(
        write_shard(data / "a", [example({"label": i, "pad": "x" * 5000}) for i in range(4)])
    )
    for middle in (1, 2):
        view = mounted / f"pick-0,{middle},3"
        assert [entry["label"] for entry in info(view)["classes"]] == [0, middle, 3]


@pytest.mark.parametrize(
    "option",
    [
        "max_read=131072",
        "max_read=4096",
        "allow_root",
        "auto_unmount",
        "noexec",
        "sync",
        "fsname=x",
        "subtype=y",
    ],
)
def test_fuse_options_that_pass_give_a_mount_that_works(data, mountpoint, option):
    payloads = noise(40, 30_000)
    run("mount", write_shard(data / "a", payloads), mountpoint, "-o", option)
    assert (mountpoint / "all.tfrecord").read_bytes() == frames(payloads)
    run("unmount", mountpoint)


@pytest.mark.parametrize("option", ["max_read=100", "blkdev", "drop_privileges", "fd=3"])
def test_other_fuse_options_are_refused(data, mountpoint, option):
    write_shard(data / "a", [b"x"])
    assert option in complaint("mount", data, mountpoint, "-o", option, status=2)
    assert connection_of(mountpoint) is None


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
def test_a_mount_that_the_helper_hands_over(data, mountpoint, index_dir):
    payloads = noise(300, 100)
    write_shard(data / "a", payloads)
    options = f"drop_privileges,index_dir={index_dir}"
    subprocess.run(
        ["mount.fuse3", data, mountpoint, "-t", "fuse.recordfs", "-o", options],
        env=os.environ | {"PATH": f"{BUILD}:{os.environ['PATH']}"},
        check=True,
        timeout=60,
    )
    assert [(mountpoint / f"records/{i}").read_bytes() for i in range(300)] == payloads
    run("unmount", mountpoint)
    wait_until(lambda: connection_of(mountpoint) is None)
