"""Ordinary users. They get a mount namespace of their own, with a /dev/fuse that they may open, so
nothing about the machine is changed."""

import contextlib
import os
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.network import put_program
from support.program import RECORDFS, THREAD_SANITIZED, lacking, wait_until
from support.shards import example, noise, write_shard

OWNER, COLLEAGUE, STRANGER, TEAM = 65534, 61001, 61002, 61000
PAYLOADS = noise(2000, 100)

needs_user_namespace = pytest.mark.skipif(
    THREAD_SANITIZED, reason="the sanitizer's own thread keeps a process out of a user namespace"
)


class World:
    def __init__(self, home, holder, cleanup):
        self.home, self.holder, self.cleanup = home, holder, cleanup

    def command(self, user, *words):
        groups = f"--groups={TEAM}" if user in (OWNER, COLLEAGUE) else "--clear-groups"
        enter = ["nsenter", f"--target={self.holder.pid}", "--mount", f"--wdns={self.home}"]
        return [*enter, "setpriv", f"--reuid={user}", f"--regid={user}", groups, *words]

    def run(self, user, *words):
        return subprocess.run(
            self.command(user, *words), capture_output=True, timeout=60, check=False
        )

    def change_mounts(self, *words):
        """Runs mount(8) as root, in this world alone."""
        subprocess.run(self.command(0, "mount", *words), check=True)

    def mount(self, *options):
        words = ["./recordfs", "mount", "-f", "--index-dir=index", *options, "data", "mnt"]
        daemon = self.cleanup.enter_context(
            subprocess.Popen(self.command(OWNER, *words), stderr=subprocess.PIPE)
        )
        self.cleanup.callback(daemon.kill)
        assert b"mounted" in daemon.stderr.readline()
        return daemon

    def can_read(self, user):
        result = self.run(user, "cat", "mnt/records/1")
        assert result.stdout == PAYLOADS[1] or b"Permission denied" in result.stderr
        return result.returncode == 0


@pytest.fixture
def world():
    if os.geteuid() != 0 or not os.path.exists("/dev/fuse"):
        lacking("root and /dev/fuse")
    with tempfile.TemporaryDirectory() as folder, contextlib.ExitStack() as cleanup:
        home = Path(folder)
        shutil.copy(RECORDFS, home)
        (home / "mnt").mkdir()
        (home / "fuse.conf").write_text("user_allow_other\n")
        os.mknod(home / "fuse", stat.S_IFCHR, os.stat("/dev/fuse").st_rdev)
        write_shard(home / "data/a", PAYLOADS[:1000])
        write_shard(home / "data/b.gz", PAYLOADS[1000:])
        for path in [home, *home.rglob("*")]:
            os.chown(path, OWNER, TEAM)
            path.chmod(0o777 if path.name == "fuse" else 0o755)

        script = "mount --bind fuse /dev/fuse && mount --bind fuse.conf /etc/fuse.conf && touch ready && read x"
        holder = cleanup.enter_context(
            subprocess.Popen(
                ["unshare", "--mount", "sh", "-c", script], stdin=subprocess.PIPE, cwd=home
            )
        )
        wait_until((home / "ready").exists)
        yield World(home, holder, cleanup)


def test_all_works_for_an_ordinary_user_and_others_are_kept_out(world):
    daemon = world.mount()
    assert world.run(OWNER, "sh", "-c", "cat mnt/records/*").stdout == b"".join(PAYLOADS)
    assert int(world.run(OWNER, "jq", ".pushed_files", "mnt/stats.json").stdout) > 0
    assert not world.can_read(COLLEAGUE)
    assert world.run(OWNER, "./recordfs", "unmount", "mnt").returncode == 0
    assert daemon.wait(30) == 0

    daemon = world.mount()
    daemon.terminate()
    assert daemon.wait(30) == 0
    assert world.run(OWNER, "ls", "mnt").returncode == 0


@pytest.mark.parametrize(
    ("mode", "group", "readers"),
    [
        (0o644, TEAM, [COLLEAGUE, STRANGER]),
        (0o640, TEAM, [COLLEAGUE]),
        (0o600, TEAM, []),
        (0o604, TEAM, []),
        (0o640, STRANGER + 1, []),
    ],
)
def test_allow_other_gives_no_more_than_the_strictest_shard(world, mode, group, readers):
    os.chown(world.home / "data/b.gz", OWNER, group)
    (world.home / "data/b.gz").chmod(mode)
    world.mount("-o", "allow_other")
    assert [user for user in (COLLEAGUE, STRANGER) if world.can_read(user)] == readers
    assert world.can_read(OWNER)


def test_missing_permissions_say_what_to_do(world):
    def complaint(user):
        result = world.run(user, "./recordfs", "mount", "data", "mnt")
        assert result.returncode == 1
        return result.stderr.decode()

    assert "use a folder that you can write to" in complaint(STRANGER)
    (world.home / "data/b.gz").rename(world.home / "data/b.tfrecord")
    (world.home / "data/b.tfrecord").chmod(0)
    assert "b.tfrecord: Permission denied" in complaint(OWNER)
    (world.home / "fuse").chmod(0)
    assert "chmod 666 /dev/fuse" in complaint(OWNER)


@needs_user_namespace
def test_run_needs_no_fusermount_and_gives_no_privilege(world):
    script = "id -u; grep CapEff /proc/self/status; cat mnt/records/* | wc -c; jq .pushed_files mnt/stats.json"
    words = ["./recordfs", "run", "--index-dir=index", "data", "mnt", "--", "sh", "-c", script]
    world.change_mounts("--bind", "/dev/null", shutil.which("fusermount3"))
    user, _, capabilities, size, pushed = world.run(OWNER, *words).stdout.split()
    assert (int(user), int(capabilities, 16)) == (OWNER, 0)
    assert int(size) == sum(map(len, PAYLOADS)) and int(pushed) > 0
    assert b"recordfs run" in world.run(OWNER, "./recordfs", "mount", "data", "mnt").stderr


def test_advice_when_fusermount_refuses(world):
    def complaint():
        result = world.run(OWNER, "./recordfs", "mount", "--index-dir=index", "data", "mnt")
        assert result.returncode == 1 and b"mount failed: Permission denied" in result.stderr
        assert b"fuse3 package" not in result.stderr
        return result.stderr.decode()

    refusing = put_program(
        world.home, "refusing", "echo mount failed: Permission denied >&2; exit 1"
    )
    world.change_mounts("--bind", refusing, shutil.which("fusermount3"))
    (world.home / "etc").mkdir()
    for name in ("passwd", "group"):
        shutil.copy(f"/etc/{name}", world.home / "etc")
    world.change_mounts("--bind", world.home / "etc", "/etc")
    assert "has to be setuid root" in complaint()

    (world.home / "etc/apparmor.d").mkdir()
    (world.home / "etc/apparmor.d/fusermount3").touch()
    assert "AppArmor may confine fusermount3" in complaint()


@needs_user_namespace
def test_run_without_a_namespace_shows_who_owns_system_files(world):
    """ssh refuses a file of settings that seems to belong to neither the user nor root."""

    def output(*options):
        words = ["--index-dir=index", *options, "data", "mnt", "--", "sh", "-c"]
        return world.run(
            OWNER, "./recordfs", "run", *words, "stat -c %u /etc; cat mnt/count"
        ).stdout

    assert output() == b"65534\n2000\n"
    assert output("--no-namespace") == b"0\n2000\n"
    assert f"{world.home}/mnt" not in world.run(OWNER, "cat", "/proc/self/mounts").stdout.decode()


SECRET = b"a private value"


def share_folders(world):
    for name in ("index", "cache"):
        (world.home / name).mkdir()
        (world.home / name).chmod(0o1777)


def save_values(world, mask="022"):
    """Makes the owner save an index, columns, sizes and unpacked spans."""
    records = [example({"name": SECRET, "n": i}) for i in range(200)]
    for name in ("a", "b.gz"):
        write_shard(world.home / "data" / name, records[len(name) :]).chmod(0o644)
    command = "./recordfs cat --index-dir=index --cache-dir=cache data sort-name/all.jsonl"
    assert SECRET in world.run(OWNER, "sh", "-c", f"umask {mask}; {command}").stdout


def readable_by(world, user):
    return world.run(user, "sh", "-c", "cat index/* cache/*").stdout


@pytest.mark.parametrize(
    ("mode", "mask", "readers"),
    [
        (0o755, "022", [COLLEAGUE, STRANGER]),
        (0o750, "022", [COLLEAGUE]),
        (0o700, "022", []),
        (0o755, "077", []),
    ],
)
def test_shared_folders_tell_nothing_that_the_shards_folder_hides(world, mode, mask, readers):
    share_folders(world)
    (world.home / "data").chmod(mode)
    save_values(world, mask)
    assert SECRET in readable_by(world, OWNER)
    for user in (COLLEAGUE, STRANGER):
        seen = readable_by(world, user)
        assert SECRET in seen if user in readers else not seen


def test_allow_other_respects_the_folders_above_a_shard(world):
    (world.home / "data").chmod(0o750)
    world.mount("-o", "allow_other")
    assert world.can_read(COLLEAGUE) and not world.can_read(STRANGER)


def test_a_folder_that_may_not_be_read_is_a_gap(world):
    write_shard(world.home / "data/locked/c", [b"x"]).parent.chmod(0o700)
    command = ["./recordfs", "cat", "--index-dir=index", "data", "count"]
    refusal = world.run(OWNER, *command)
    assert refusal.returncode == 1 and b"locked" in refusal.stderr
    assert world.run(OWNER, *command, "--partial").stdout == b"2000\n"
