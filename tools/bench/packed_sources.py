"""What is timed on archives and ArrayRecord files."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import mounts
import work
from data import Data, payloads_in, test_support


def write_array_records(shards: list[Path], folder: Path) -> None:
    writer = test_support("riegeli")
    for shard in shards:
        payloads = list(payloads_in(shard.read_bytes()))
        (folder / f"{shard.stem}.array_record").write_bytes(writer.array_record(payloads))


def repacked(data: Data, name: str, kind: str) -> Path:
    """A folder that has the shards in one tar, in one stored zip, or as ArrayRecord files."""
    shards = data.shards(name)

    def make(folder: Path) -> None:
        if kind == "array_record":
            write_array_records(shards, folder)
            return
        command = {"tar": ["tar", "-cf"], "zip": ["zip", "-0"]}[kind]
        names = [shard.name for shard in shards]
        mounts.quietly(*command, folder / f"all.{kind}", *names, cwd=shards[0].parent)

    return data.made(f"{name}-shards-{kind}", make)


@contextlib.contextmanager
def mounted(data: Data, name: str, kind: str, *options: str) -> Iterator[Path]:
    folder = repacked(data, name, kind)
    mounts.warm(folder.iterdir())
    index = f"--index-dir={data.folder / 'index'}"
    with mounts.mounted("recordfs", "mount", index, *options, folder) as point:
        yield point


def stream(data: Data, name: str, kind: str, options: str = "") -> float:
    checksum = data.checksum(name)
    with mounted(data, name, kind, *options.split()) as point:
        return work.stream(point, "all.tfrecord", checksum)


def random_files(data: Data, name: str, kind: str) -> float:
    checksum = data.checksum(name)
    with mounted(data, name, kind) as point:
        return work.read_folder(point / "records", checksum, "random")
