"""The Python package, and a hand-written reader that checks nothing."""

import contextlib
import os
import struct
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy
import tensorflow as tf

import mounts
import recordfs
import work
from data import RECIPES, ROBOT_STEPS, Data, crc32c

BATCH, WINDOW, SAMPLES = 64, 8, 32_000
WINDOWS = ROBOT_STEPS - WINDOW + 1  # of an episode
ROBOT_OPTIONS = {
    "steps": ["frame", "action", "state"],
    "type": {"action": "float32:-1,7", "state": "float32:-1,14"},
}

Sample = dict[str, Any]


class Reader:
    """It knows where each record is. Finding that out is not timed."""

    def __init__(self, files: list[int]) -> None:
        self.places = []
        for file in files:
            offset = 0
            while header := os.pread(file, 8, offset):
                (size,) = struct.unpack("<Q", header)
                self.places.append((file, size, offset + 12))
                offset += size + 16
        self.parse = tf.train.Example.FromString

    def thumbnails(self, index: int) -> Sample:
        features = self.parse(os.pread(*self.places[index])).features.feature
        return {
            "image": features["image"].bytes_list.value[0],
            "label": features["label"].int64_list.value[0],
        }

    def tokens(self, index: int) -> Sample:
        features = self.parse(os.pread(*self.places[index])).features.feature
        return {"input_ids": numpy.array(features["input_ids"].int64_list.value[:], "int64")}

    def robots(self, index: int) -> Sample:
        episode, first = divmod(index, WINDOWS)
        features = self.parse(os.pread(*self.places[episode])).features.feature
        sample = {"frame": features["frame"].bytes_list.value[first : first + WINDOW]}
        for key, width in ("action", 7), ("state", 14):
            values = features[key].float_list.value[first * width : (first + WINDOW) * width]
            sample[key] = numpy.array(values, "float32").reshape(WINDOW, width)
        return sample


@contextlib.contextmanager
def reader_of(data: Data, name: str) -> Iterator[Callable[[int], Sample]]:
    mounts.warm(data.shards(name))
    with contextlib.ExitStack() as files:
        opened = [files.enter_context(open(shard, "rb")).fileno() for shard in data.shards(name)]
        yield getattr(Reader(opened), name)


@contextlib.contextmanager
def view_of(data: Data, name: str) -> Iterator[recordfs.View]:
    mounts.warm(data.shards(name))
    options = ROBOT_OPTIONS if name == "robots" else {}
    with recordfs.open(*data.shards(name), index_dir=data.folder / "index", **options) as root:
        yield root / f"window-{WINDOW}" if name == "robots" else root


def shuffled_batches(name: str) -> list[list[int]]:
    """As a DataLoader with shuffle=True asks for them."""
    count = RECIPES[name].count * (WINDOWS if name == "robots" else 1)
    order = numpy.random.default_rng(1).permutation(count)[:SAMPLES]
    return list(order.reshape(-1, BATCH).tolist())


def time_batches(name: str, fetch: Callable[[list[int]], object]) -> float:
    batches = shuffled_batches(name)
    start = time.perf_counter()
    for batch in batches:
        fetch(batch)
    return time.perf_counter() - start


def plain(samples: Iterable[Sample]) -> list[Sample]:
    return [
        {key: value.tolist() if hasattr(value, "shape") else value for key, value in each.items()}
        for each in samples
    ]


def ours(data: Data, name: str, method: str) -> float:
    with view_of(data, name) as view, reader_of(data, name) as read:
        seconds = time_batches(name, getattr(view, method))
        for batch in shuffled_batches(name)[::50]:
            found = getattr(view, method)(batch)
            if method == "batch":
                found = [{key: found[key][row] for key in found} for row in range(BATCH)]
            keys = read(0).keys()
            found = [{key: sample[key] for key in keys} for sample in found]
            work.check(plain(found), plain(map(read, batch)))
    return seconds


def theirs(data: Data, name: str, method: str) -> float:
    def stacked(batch: list[int]) -> Sample:
        samples = list(map(read, batch))
        return {
            key: (numpy.stack if hasattr(value, "shape") else list)([each[key] for each in samples])
            for key, value in samples[0].items()
        }

    with reader_of(data, name) as read:
        return time_batches(
            name, stacked if method == "batch" else lambda batch: [*map(read, batch)]
        )


def in_order(data: Data) -> float:
    with view_of(data, "photos") as view:
        seconds = work.timed(lambda: sum(1 for _ in view))
        work.check(sum(crc32c(record["image"]) for record in view), data.checksum("jpegs"))
    return seconds


def epoch(data: Data) -> float:
    mounts.warm(data.shards("photos"))
    return work.epoch(data.shards("photos")[0].parent, data.folder / "index")


def passes(data: Data, name: str, view: str, is_remote: bool) -> float:
    """How many times 4 workers read the source. It stands in the place of seconds."""
    storage: mounts.Storage = mounts.bucket if is_remote else contextlib.nullcontext
    with storage(data.shards(name)[0].parent) as source:
        script = Path(__file__).with_name("loader_passes.py")
        read, count = mounts.quietly(
            sys.executable, script, source, data.folder / "index", view
        ).split()
    work.check(int(count), RECIPES[name].count)
    return int(read) / sum(shard.stat().st_size for shard in data.shards(name))
