"""How long a first record takes, where nothing or everything is indexed."""

import contextlib
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import tensorflow as tf

import mounts
import work
from data import Data, test_support

MANY_SHARDS, PUBLISHED_SHARDS = 20_000, 256


@contextlib.contextmanager
def generated(shard_count: int) -> Iterator[bytes]:
    """Serves a TFDS data set with shards of 1 GB as s3://b, and gives its first record."""
    with (
        test_support("cloud").running_cloud() as cloud,
        mock.patch.dict(os.environ, AWS_ENDPOINT_URL_S3=cloud.url),
    ):
        yield test_support("declared").put_huge(cloud, shard_count)[0]


def time_first_record(expected: bytes, *arguments: object) -> float:
    start = time.perf_counter()
    with mounts.mounted("recordfs", "mount", *arguments) as point:
        record = (point / "records/0").read_bytes()
        seconds = time.perf_counter() - start
    work.check(record, expected)
    return seconds


def on_fresh_node(data: Data, expected: bytes, *arguments: object) -> float:
    with (
        tempfile.TemporaryDirectory(dir=data.folder) as cache,
        mock.patch.dict(os.environ, XDG_CACHE_HOME=cache),
    ):
        return time_first_record(expected, *arguments)


def declared(data: Data, shard_count: int) -> float:
    with generated(shard_count) as first:
        return on_fresh_node(data, first, "--anonymous", "s3://b")


def tf_first_record(data: Data) -> float:
    """It cannot be pointed at the server, so it has the easier task of a cached local file."""
    records = work.dataset(data, "photos")
    return work.timed(lambda: next(iter(records)))


def write_shards(folder: Path, count: int, size: int) -> None:
    for number in range(count):
        with tf.io.TFRecordWriter(str(folder / f"{number:05}.tfrecord")) as writer:
            for _ in range(20):
                writer.write(b"%0*d" % (size, number))


def second(data: Data) -> float:
    folder = data.made("many-shards", lambda folder: write_shards(folder, MANY_SHARDS, 100))
    arguments = ["--index-dir", data.folder / "index", folder]
    mounts.quietly("recordfs", "info", *arguments)
    return time_first_record(b"0" * 100, *arguments)


def in_bucket(data: Data, is_published: bool) -> float:
    def make(folder: Path) -> None:
        (folder / "shards").mkdir()
        write_shards(folder / "shards", PUBLISHED_SHARDS, 100_000)
        mounts.quietly("recordfs", "index", "--publish", folder / "index", folder / "shards")

    with mounts.bucket(data.made("published", make)) as url:
        options = [f"--index-dir={url}/index"] if is_published else []
        return on_fresh_node(data, b"0" * 100_000, *options, f"{url}/shards")
