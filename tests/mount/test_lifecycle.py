"""Mounting, unmounting, and what a mount looks like."""

import contextlib
import errno
import mmap
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.program import RECORDFS, complaint, connection_of, info, run, shell, wait_until
from support.shards import flip, frames, labelled_images, noise, write_shard

PAYLOADS = noise(2500, 100)
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture
def shards(data):
    write_shard(data / "a-train", PAYLOADS[:2000])
    write_shard(data / "b-test.gz", PAYLOADS[2000:2400])
    write_shard(data / "c.zz", PAYLOADS[2400:])
    return data


def test_mount_returns_once_it_answers_and_unmount_ends_it(shards, mountpoint):
    summary = run("mount", shards.name, mountpoint.name, cwd=shards.parent).stderr
    assert "2500 records" in summary
    assert "test 400, train 2000, no split 100" in summary
    assert shell(f"cat {mountpoint}/count") == "2500\n"
    assert (mountpoint / "records/42").read_bytes() == PAYLOADS[42]
    shell(f"dd if={mountpoint}/batches/00000001.tfrecord of={shards}/copy bs=777 status=none")
    assert (shards / "copy").read_bytes() == frames(PAYLOADS[1024:2048])
    assert "already mounted" in complaint("mount", shards, mountpoint)
    with open(mountpoint / "count"):
        assert "busy" in complaint("unmount", mountpoint)
    run("unmount", mountpoint)
    assert not os.listdir(mountpoint)
    assert "not a recordfs mount" in complaint("unmount", mountpoint)


def test_the_form_that_fstab_uses(shards, mountpoint):
    options = "rw,dev,suid,noatime,_netdev,x-systemd.automount,max_open_files=2,no_verify,view=few=pick-3\\,1"
    run(shards, mountpoint, "-o", options, "-omemory=64M")
    assert (mountpoint / "views/few/records/1").read_bytes() == PAYLOADS[1]
    line = next(
        line for line in Path("/proc/mounts").read_text().splitlines() if str(mountpoint) in line
    )
    assert line.startswith(f"{shards} {mountpoint} fuse.recordfs ro,nosuid,nodev,noatime")


def test_failures_name_the_cause_and_mount_nothing(shards, mountpoint):
    assert "create it with mkdir" in complaint("mount", shards, mountpoint / "absent")
    assert "Not a directory" in complaint("mount", shards, shards / "a-train")
    assert "no such file" in complaint("mount", shards / "absent", mountpoint)
    assert "fast" in complaint("mount", "-o", "fast", shards, mountpoint, status=2)
    assert "would hide" in complaint(
        "mount", write_shard(mountpoint / "inside", [b"x"]), mountpoint
    )
    flip(shards / "a-train", 20)
    assert "record 0 at offset 0" in complaint("mount", "--strict", shards, mountpoint, status=3)
    assert connection_of(mountpoint) is None


@as_root
def test_without_the_device_it_says_what_to_do(shards, mountpoint):
    script = f"mount -t tmpfs none /dev && exec {RECORDFS} mount {shards} {mountpoint}"
    result = subprocess.run(
        ["unshare", "--mount", "sh", "-c", script], capture_output=True, text=True, check=False
    )
    assert result.returncode == 1
    assert "--device /dev/fuse" in result.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_unmounts_even_while_in_use(shards, mount, number):
    mounted = mount(shards)
    descriptor = os.open(mounted / "count", os.O_RDONLY)
    mounted.process.send_signal(number)
    assert mounted.process.wait(30) == 0
    with contextlib.suppress(OSError):
        os.close(descriptor)
    assert connection_of(mounted.path) is None


def test_a_dead_mount_is_named_and_can_be_removed(shards, mount):
    mounted = mount(shards)
    mounted.process.kill()
    mounted.process.wait()
    assert f"recordfs unmount {mounted.path}" in complaint("mount", shards, mounted.path)
    run("unmount", mounted.path)
    assert connection_of(mounted.path) is None


def test_endless_work_stalls_nothing_else_and_ends_with_its_caller(shards, mount):
    mounted = mount(shards)
    endless = mounted / "repeat-27000000/shuffle-1"
    for stop in (subprocess.Popen.terminate, lambda _: mounted.stop()):
        walked = mounted.stats()["positions_walked"]
        waiter = subprocess.Popen(["stat", endless / "all.tfrecord"], stderr=subprocess.DEVNULL)
        wait_until(lambda walked=walked: mounted.stats()["positions_walked"] > walked + 10000)
        assert (endless / f"records/{walked}").read_bytes() in PAYLOADS
        stop(waiter)
        assert waiter.wait(30) != 0


def test_files_behave_as_files(shards, mount):
    mounted = mount(shards)
    path = mounted / "all.tfrecord"
    assert mounted.records() == PAYLOADS
    assert (mounted / "info.json").read_bytes() == run("info", "--json", shards).stdout
    assert info(shards)["bytes"] == sum(map(len, PAYLOADS))
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        assert mapped[:] == frames(PAYLOADS)
    assert path.stat().st_blocks * 512 >= path.stat().st_size
    assert (mounted / "records/7").stat().st_ino == (mounted / "records/00000007").stat().st_ino
    for change in (lambda: path.write_bytes(b""), path.unlink, (mounted / "new").mkdir):
        with pytest.raises(OSError, match=os.strerror(errno.EROFS)):
            change()


def test_the_kernel_opens_files_and_remembers_them_by_itself(shards, mount):
    mounted = mount(shards)
    assert (mounted / "records/5").read_bytes() == PAYLOADS[5]
    before = mounted.stats()["requests"]
    for _ in range(100):
        descriptor = os.open(mounted / "records/5", os.O_RDONLY)
        assert os.read(descriptor, 1000) == PAYLOADS[5]
        os.close(descriptor)
    assert before < mounted.stats()["requests"] < before + 10


def test_mtime_is_stable_until_content_changes(data, mount):
    def mtime(*options):
        return (mount(data, *options) / "json/0.json").stat().st_mtime_ns

    shard = write_shard(data / "a", labelled_images(range(3)))
    first, status = mtime(), shard.stat()
    assert mtime("--memory", "8M") == first
    assert mtime("--list", "id") != first
    write_shard(shard, labelled_images([0, 2, 1]))
    os.utime(shard, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert mtime() != first
