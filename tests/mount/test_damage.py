"""Damage in every layout, and shards and indexes that change under a mount."""

import os
import random
import shutil
import signal
import subprocess
import sys

import pytest

from support import model
from support.program import cat, read_or_none
from support.shards import example, flip, frames, labelled_images, noise, png, write_shard


def test_a_damaged_record_keeps_its_place_in_every_layout(data, mount):
    payloads = labelled_images(range(600))
    offset = len(frames(payloads[:300]))
    shard = write_shard(data / "a", payloads)
    flip(shard, offset + 40)
    with open(shard, "ab") as file:
        file.write(b"torn")
    mounted = mount(data)
    assert f"{shard}: record 300 at offset {offset}" in mounted.log()
    assert "intact/ is the view without them" in mounted.log()

    assert mounted.records() == [*payloads[:300], None, *payloads[301:], None]
    for name in [
        "records/{}",
        "json/{}.json",
        "images/{}.png",
        "features/id/{}.txt",
        "batch-1-tar/{}.tar",
    ]:
        for position in (299, 300, 301, 600):
            path = mounted / name.format(position)
            assert path.stat().st_size > 0
            assert (read_or_none(path) is None) == (position % 300 == 0)
    for name in ["all.tfrecord", "all.jsonl", "all.tar", "images/metadata.jsonl", "arrays/id.npy"]:
        size = (mounted / name).stat().st_size
        assert read_or_none(mounted / name) is None
        assert (mounted / name).stat().st_size == size
        assert read_or_none(mounted / "intact" / name) == cat(data, f"pick-0..300,301..600/{name}")
    with open(mounted / "all.tfrecord", "rb", buffering=0) as file:
        for start in (0, offset + 8192):
            assert os.pread(file.fileno(), 9000, start) == frames(payloads)[start : start + 9000]

    assert read_or_none(mounted / "where-id-ge-0/count") is None, "the torn end may hide records"
    assert (
        mounted.count("take-600/where-id-ge-0") == mounted.count("intact/where-id-ne-1000") == 599
    )
    assert len(list((mounted / "intact/classes").glob("*/*"))) == 599
    script = "import mmap, sys; f = open(sys.argv[1]); mmap.mmap(f.fileno(), 0, prot=1)[0]"
    result = subprocess.run([sys.executable, "-c", script, mounted / "records/300"], check=False)
    assert result.returncode == -signal.SIGBUS


def overwrite(shard, other):
    status = shard.stat()
    with open(shard, "r+b") as file:
        file.write(other.read_bytes())
    os.utime(shard, ns=(status.st_atime_ns, status.st_mtime_ns))


def append(shard, other):
    with open(shard, "ab") as file:
        file.write(other.read_bytes())


def replace_with_fifo(shard, other):
    shard.unlink()
    os.mkfifo(shard)


CHANGES = {
    "truncate": lambda shard, other: os.truncate(shard, shard.stat().st_size // 2),
    "overwrite": overwrite,
    "flip": lambda shard, other: flip(shard, shard.stat().st_size // 2),
    "append": append,
    "rename over": lambda shard, other: other.rename(shard),
    "delete": lambda shard, other: shard.unlink(),
    "fifo": replace_with_fifo,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("name", ["a", "a.gz"])
@pytest.mark.parametrize("options", [[], ["--no-verify"], ["--max-open-files=1"]])
def test_a_shard_that_changes_gives_its_old_bytes_or_an_error(data, mount, change, name, options):
    """The other shard has records of the same sizes in the same places, with sound checksums."""

    def payloads(seed):
        generator = random.Random(seed)
        sizes = [1_500_000 if i == 60 else 20_000 for i in range(120)]
        return [example({"image": png(0) + generator.randbytes(size)}) for size in sizes]

    old = payloads(1)
    shard, other = write_shard(data / name, old), write_shard(data / f"other-{name}", payloads(2))
    mounted = mount(
        shard, write_shard(data / "bystander", [b"still here"]), "--memory=4M", *options
    )
    with open(mounted / "records/60", "rb", buffering=0) as file:
        assert file.read(100) == old[60][:100]
    assert (mounted / "records/120").read_bytes() == b"still here"

    CHANGES[change](shard, other)
    for position, payload in enumerate(old):
        assert read_or_none(mounted / f"records/{position}") in (payload, None)
        image = read_or_none(mounted / f"take-120/shuffle-1/images/{position}.png")
        assert image is None or image in old[model.permute(120, 1, position)]
    assert read_or_none(mounted / "take-120/all.tfrecord") in (frames(old), None)
    assert (mounted / "take-120/all.tfrecord").stat().st_size == len(frames(old))
    assert (mounted / "skip-120/records/0").read_bytes() == b"still here"
    if change in ("truncate", "overwrite", "flip"):
        assert str(shard) in mounted.log()


def zero_middles(folder):
    for path in folder.iterdir():
        with open(path, "r+b") as file:
            file.seek(48)
            file.write(bytes(path.stat().st_size // 2))


@pytest.mark.parametrize("harm", [shutil.rmtree, zero_middles])
def test_losing_the_index_folder_costs_only_time(data, mount, index_dir, harm):
    payloads = noise(5000, 500)
    write_shard(data / "a", payloads[:2500])
    write_shard(data / "b.gz", payloads[2500:])
    mounted = mount(data)
    assert (mounted / "records/0").read_bytes() == payloads[0]
    harm(index_dir)
    assert (mounted / "all.tfrecord").read_bytes() == frames(payloads)
    assert mounted.log().count("building the index") == 2


def test_a_lost_index_is_not_rebuilt_from_a_changed_shard(data, mount, index_dir):
    shard = write_shard(data / "a", [b"old", b"one"])
    mounted = mount(data)
    shutil.rmtree(index_dir)
    overwrite(shard, write_shard(data / "b", [b"new", b"two"]))
    assert mounted.records() == [None, None]
