"""What the orders of training cost where the data or its index does not fit in memory."""

import contextlib
import gzip
import tempfile
from pathlib import Path

import mounts
import packed_sources
import sorting
import steps
import work
from data import Data, crc32c, payloads_in

FEW, MANY = 5_000_000, 40_000_000


def share(data: Data, order: str) -> float:
    """One rank of four, from a bucket whose shards are 8 times the memory."""
    with mounts.recordfs(data, "photos", "--memory=20M", storage=mounts.bucket) as point:
        view = point / order / "part-1-of-4"
        return work.stream(view, "all.tfrecord", work.checksum_of(view, "photos"))


def few_of(data: Data, count: int, order: str) -> float:
    """The first 5 million records of an order. A sort has been worked out beforehand."""
    shard = sorting.shard_of(data, count)
    mounts.warm([shard])
    with mounts.mounted("recordfs", "mount", "--index-dir", data.folder / "index", shard) as point:
        view = point / order / f"take-{FEW}"
        (view / "records/0").read_bytes()
        seconds = work.timed(lambda: work.read_in_pieces(view / "all.tfrecord"))
        sample = view / "step-5000"
        origins = (sample / "origin.tsv").read_text().splitlines()[1:]
        work.check(
            [payload[-12:] for payload in payloads_in((sample / "all.tfrecord").read_bytes())],
            [sorting.text(int(row.split()[1]) * sorting.SCRAMBLER % count) for row in origins],
        )
    return seconds


def packed_steps(data: Data, kind: str) -> float:
    def make(folder: Path) -> None:
        if kind == "array_record":
            packed_sources.write_array_records(steps.shards(data), folder)
            return
        for shard in steps.shards(data):
            (folder / f"{shard.name}.gz").write_bytes(gzip.compress(shard.read_bytes(), 1))

    folder = data.made(f"episodes-{kind}", make)
    mounts.warm(folder.iterdir())
    return steps.read_shuffled(data, [folder])


def batches(data: Data, every: int) -> float:
    """An eighth of the batches of a shuffle of gzip shards: every 8th, or the first ones."""
    with mounts.recordfs(data, "gzip", "--memory=32M") as point:
        paths = sorted((point / "shuffle-1/batch-256").iterdir())
        paths = paths[::every][: len(paths) // 8]
        contents: list[bytes] = []
        seconds = work.timed(lambda: contents.extend(map(Path.read_bytes, paths)))
        start = 256 * int(paths[-1].stem)
        work.check(
            sum(map(crc32c, payloads_in(contents[-1]))),
            work.checksum_of(point / f"shuffle-1/range-{start}..{start + 256}", "gzip"),
        )
    return seconds


def copy(data: Data, command: str) -> float:
    """`command` copies the folder $1, of a shuffle of gzip shards, into $2."""
    with contextlib.ExitStack() as cleanup:
        point = cleanup.enter_context(mounts.recordfs(data, "gzip", "--memory=32M"))
        target = Path(cleanup.enter_context(tempfile.TemporaryDirectory(dir="/dev/shm")))
        view = point / "shuffle-1/take-50000"
        words = ["bash", "-c", command, "-", view / "records", target]
        seconds = work.timed(lambda: mounts.quietly(*words))
        total = sum(crc32c(path.read_bytes()) for path in target.iterdir())
        work.check(total, work.checksum_of(view, "gzip"))
    return seconds


def resumed_batch(data: Data, repeats: int) -> float:
    """The first batch of the last of 4,096 ranks."""
    order = f"take-65536/repeat-{repeats}/group-64-of-256-seed-3/rest-of-4096-after-8"
    with mounts.recordfs(data, "small") as point:
        view = point / order / "part-4095-of-4096-pad/take-32"
        seconds = work.timed((view / "all.tfrecord").read_bytes)
        work.stream(view, "all.tfrecord", work.checksum_of(view, "small"))
    return seconds
