"""Load and sudden death. RECORDFS_STRESS_SECONDS and RECORDFS_KILLS make these longer."""

import collections
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import pytest

from support.load import run_readers
from support.program import SANITIZED, Mount, force_unmount, wait_until
from support.shards import example, noise, write_shard

MIB = 2**20
SECONDS = float(os.environ.get("RECORDFS_STRESS_SECONDS", "4"))
KILLS = int(os.environ.get("RECORDFS_KILLS", "15"))

Record = collections.namedtuple("Record", "shard label payload damaged", defaults=[False])


def write_records(folder, shard_count):
    generator, records = random.Random(1), []
    for shard in range(shard_count):
        sizes = generator.choices([10, 1000, 30_000, 900_000], [200, 700, 99, 1], k=1000)
        own = [
            Record(shard, i % 3, example({"label": i % 3, "x": generator.randbytes(size)}))
            for i, size in enumerate(sizes)
        ]
        write_shard(
            folder / f"{shard:02}{'.gz' * (shard % 3 == 1)}", [record.payload for record in own]
        )
        records += own
    return records


@pytest.mark.parametrize("shard_count", [6, 60])
def test_32_readers_get_every_byte_within_the_memory_cap(data, mount, shard_count):
    records = write_records(data, shard_count)
    mounted = mount(data, "--memory=16M", "--max-open-files=8")
    assert mounted.count() == len(records)
    resting = mounted.descriptors() - mounted.stats()["open_files"]

    visits = run_readers(mounted.path, records, SECONDS)
    stats, peak = mounted.stats(), mounted.peak_memory()
    print(f"{visits} visits, peak {peak / MIB:.0f} MiB, {stats}")
    assert stats["checksum_failures"] == 0
    assert stats["prefetch_hits"] > 0
    assert stats["open_files"] <= 8
    assert SANITIZED or peak < (16 + 64) * MIB
    wait_until(lambda: mounted.descriptors() - mounted.stats()["open_files"] == resting)
    wait_until(lambda: mounted.stats()["memory"] <= 16 * MIB)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGTERM])
def test_dying_during_pushed_reads_leaves_nothing_behind(data, mountpoint, number):
    """Readers race through the same files at different strides, and so overtake the pushes."""
    write_shard(data / "a", noise(4000, 6000))
    generator = random.Random(number)
    for _ in range(KILLS):
        mounted = Mount(mountpoint, [data])
        primer = mounted.primer()
        script = "seq -f %08.0f $0 $1 3999999 | xargs cat"
        readers = [
            subprocess.Popen(
                ["sh", "-c", script, str(start), str(stride)],
                cwd=mounted / "repeat-1000/records",
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
            for start, stride in [(0, 1), (0, 1), (40, 1), (0, 3), (1, 7)]
        ]
        try:
            wait_until(lambda mounted=mounted: mounted.stats()["pushed_files"] > 0)
            time.sleep(generator.random() * 0.1)
            mounted.process.send_signal(number)
            assert mounted.process.wait(20) == (0 if number == signal.SIGTERM else -number)
            wait_until(lambda primer=primer: has_ended(primer), 20)
        finally:
            for reader in readers:
                os.killpg(reader.pid, signal.SIGKILL)
        for reader in readers:
            wait_until(
                lambda reader=reader: (
                    reader.poll() is not None and not running_in_group(reader.pid)
                ),
                20,
            )
        force_unmount(mountpoint)


def running_in_group(group):
    members = subprocess.run(["pgrep", "--pgroup", str(group)], capture_output=True, check=False)
    return [pid for pid in map(int, members.stdout.split()) if not has_ended(pid)]
