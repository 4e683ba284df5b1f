"""What is timed. Each function does its work once, checks the bytes, and returns seconds."""

import contextlib
import glob
import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path

import duckdb
import numpy
import pyarrow
import tensorflow as tf
from pyarrow import parquet

import mounts
from data import RECIPES, Data, crc32c, payloads_in, pixels, text


def check(seen: object, expected: object) -> None:
    if seen != expected:
        raise SystemExit(f"wrong bytes: got {seen!r:.80}, expected {expected!r:.80}")


def timed(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def discard_output(*command: object) -> None:
    subprocess.run(
        [str(word) for word in command],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )


def read_folder(
    folder: Path, checksum: int, order: str = "in-order", readers: int = 1, most: int = 10**9
) -> float:
    seconds, total = mounts.quietly("bench-reader", folder, order, readers, most).split()
    check(int(total), checksum)
    return float(seconds)


def our_files(
    data: Data,
    name: str,
    path: str,
    order: str = "in-order",
    readers: int = 1,
    is_cold: bool = False,
) -> float:
    checksum = data.checksum(name)
    with mounts.recordfs(data, "photos" if name == "jpegs" else name) as point:
        if is_cold:
            mounts.drop_caches()
        return read_folder(point / path, checksum, order, readers)


def their_files(
    data: Data, name: str, kind: str, order: str = "in-order", readers: int = 1
) -> float:
    checksum = data.checksum(name)
    with mounts.peer(data, name, kind) as folder:
        return read_folder(folder, checksum, order, readers)


def cold_files(data: Data, name: str) -> float:
    folder, checksum = data.extracted(name), data.checksum(name)
    mounts.drop_caches()
    return read_folder(folder, checksum)


def read_in_pieces(pattern: Path) -> None:
    buffer = bytearray(1 << 20)
    for path in sorted(glob.glob(str(pattern))):
        with open(path, "rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def stream(folder: Path, pattern: str, checksum: int) -> float:
    """One process reads the files in pieces of 1 MiB, and a second pass checks them."""
    seconds = timed(lambda: read_in_pieces(folder / pattern))
    contents = (Path(path).read_bytes() for path in glob.glob(str(folder / pattern)))
    check(
        sum(crc32c(payload) for content in contents for payload in payloads_in(content)), checksum
    )
    return seconds


def checksum_of(view: Path, name: str) -> int:
    rows = (view / "origin.tsv").read_text().splitlines()[1:]
    return sum(crc32c(RECIPES[name].payload(int(row.split()[1]))) for row in rows)


def our_stream(
    data: Data,
    name: str,
    pattern: str,
    options: str = "",
    storage: mounts.Storage = contextlib.nullcontext,
) -> float:
    step = re.search(r"step-(\d+)", pattern)
    checksum = data.checksum(name, int(step[1]) if step else 1)
    with mounts.recordfs(data, name, *options.split(), storage=storage) as point:
        return stream(point, pattern, checksum)


def with_empty_cache(data: Data, name: str, pattern: str) -> float:
    with tempfile.TemporaryDirectory(dir=data.folder) as folder:
        return our_stream(data, name, pattern, f"--cache-dir={folder}")


def first_listing(data: Data, name: str, path: str) -> float:
    with mounts.recordfs(data, name) as point:
        seconds = timed(lambda: os.listdir(point / path))
        check(int((point / path).parent.joinpath("count").read_text()), RECIPES[name].count // 10)
    return seconds


def dataset(data: Data, name: str) -> tf.data.TFRecordDataset:
    mounts.warm(data.shards(name))
    return tf.data.TFRecordDataset(
        list(map(str, data.shards(name))), "GZIP" if RECIPES[name].gzip_level else ""
    )


def tf_data(data: Data, name: str) -> float:
    batches = dataset(data, name).batch(256)
    seconds = timed(lambda: sum(1 for _ in batches))
    check(
        sum(crc32c(payload) for batch in batches for payload in batch.numpy()), data.checksum(name)
    )
    return seconds


def check_pixels(batches: Iterable[numpy.ndarray]) -> None:
    """The last picture of each batch, and the count."""
    count = 0
    for batch in batches:
        count += len(batch)
        check((batch.shape[1:], batch[-1].tobytes()), ((32, 32, 3), pixels(count - 1)))
    check(count, RECIPES["pixels"].count)


def our_tensors(data: Data) -> float:
    with mounts.recordfs(data, "pixels") as point:
        path = point / "tensors/image_raw/all.npy"
        seconds = timed(lambda: read_in_pieces(path))
        check_pixels(numpy.array_split(numpy.load(path, mmap_mode="r"), 1000))
    return seconds


def tf_tensors(data: Data) -> float:
    def decode(records: tf.Tensor) -> tf.Tensor:
        parsed = tf.io.parse_example(records, {"image_raw": tf.io.FixedLenFeature([], tf.string)})
        return tf.reshape(tf.io.decode_raw(parsed["image_raw"], tf.uint8), (-1, 32, 32, 3))

    batches = dataset(data, "pixels").batch(256).map(decode)
    seconds = timed(lambda: sum(1 for _ in batches))
    check_pixels(batches.as_numpy_iterator())
    return seconds


def one_record(data: Data, name: str, view: str = "") -> float:
    """A random record of the root, or the first of another view."""
    number = 0 if view else random.randrange(RECIPES[name].count)
    with mounts.recordfs(data, name) as point:
        path = point / view / "records" / str(number)
        seconds = timed(path.read_bytes)
        origin = (point / view / f"pick-{number}/origin.tsv").read_text().splitlines()[1]
        check(path.read_bytes(), RECIPES[name].payload(int(origin.split()[1])))
    return seconds


def command_on_shards(data: Data, name: str, program: str) -> float:
    shards = data.shards(name)
    mounts.warm(shards)
    return timed(lambda: discard_output(program, *shards))


def slow_shuffle(data: Data, *options: str) -> float:
    """The first 3,000 files, since without prefetch all would take minutes."""
    with mounts.recordfs(data, "small", *options, storage=mounts.slow) as point:
        checksum = checksum_of(point / "shuffle-7/take-3000", "small")
        return read_folder(point / "shuffle-7/records", checksum, most=3000)


def index(data: Data, name: str) -> float:
    shards = data.shards(name)
    mounts.warm(shards)
    return timed(
        lambda: discard_output(
            "recordfs", "index", "--force", "--index-dir", data.folder / "index", *shards
        )
    )


def mount_indexed(data: Data, name: str) -> float:
    shards = data.shards(name)
    discard_output("recordfs", "index", "--index-dir", data.folder / "index", *shards)
    start = time.perf_counter()
    with mounts.mounted(
        "recordfs", "mount", "--index-dir", data.folder / "index", *shards
    ) as point:
        seconds = time.perf_counter() - start
        check(int((point / "count").read_text()), RECIPES[name].count)
    return seconds


def check_rows(lines: Iterable[str]) -> None:
    check(sum(json.loads(line)["id"] for line in lines), sum(range(RECIPES["rows"].count)))


def our_jsonl(data: Data) -> float:
    """With no index yet, as a first use would be."""
    folder, output = data.folder / "fresh-index", data.folder / "rows.jsonl"
    shutil.rmtree(folder, ignore_errors=True)
    mounts.warm(data.shards("rows"))
    command = [
        "recordfs",
        "cat",
        "--index-dir",
        str(folder),
        str(data.shards("rows")[0].parent),
        "all.jsonl",
    ]
    with open(output, "w+") as file:
        seconds = timed(lambda: subprocess.run(command, stdout=file, check=True))
        file.seek(0)
        check_rows(file)
    return seconds


def python_jsonl(data: Data) -> float:
    records = dataset(data, "rows")
    with open(data.folder / "rows.jsonl", "w+") as file:
        start = time.perf_counter()
        for record in records.as_numpy_iterator():
            line = {}
            for key, feature in tf.train.Example.FromString(record).features.feature.items():
                values = getattr(feature, feature.WhichOneof("kind")).value
                items = [value.decode() if isinstance(value, bytes) else value for value in values]
                line[key] = items[0] if len(items) == 1 else items
            print(json.dumps(line), file=file)
        seconds = time.perf_counter() - start
        file.seek(0)
        check_rows(file)
    return seconds


def group_by(data: Data, name: str) -> float:
    """With its sizes saved, in a fresh mount."""
    query = "select label, count(*), sum(id) from '{}' group by label"
    with mounts.recordfs(data, "rows") as point:
        (point / name).stat()
    with mounts.recordfs(data, "rows") as point:
        start = time.perf_counter()
        groups = duckdb.sql(query.format(point / name)).fetchall()
        seconds = time.perf_counter() - start
    check(sum(total for _, _, total in groups), sum(range(RECIPES["rows"].count)))
    return seconds


def check_parquet(path: Path) -> None:
    table = parquet.read_table(path)
    check(table.column("id").to_pylist(), list(range(RECIPES["rows"].count)))
    check(table.slice(7, 1).to_pylist()[0]["title"], text(7)[:40].decode())


def export_seconds(data: Data, path: str) -> float:
    """The time until the copy is on the disk."""
    source, output = data.shards("photos")[0].parent, data.folder / "exported"
    command = ["recordfs", "export", "--index-dir", data.folder / "index", source, path, output]

    def export() -> None:
        discard_output(*command)
        os.sync()

    output.mkdir()
    discard_output("recordfs", "index", "--index-dir", data.folder / "index", source)
    os.sync()
    seconds = timed(export)
    sizes = [shard.stat().st_size for shard in output.glob("*.tfrecord*")]
    check(sum(sizes), sum(shard.stat().st_size for shard in data.shards("photos")))
    shutil.rmtree(output)
    return seconds


def our_parquet(data: Data) -> float:
    """With the index and the sizes saved."""
    output = data.folder / "rows.parquet"
    command = [
        "recordfs",
        "export",
        "--force",
        "--index-dir",
        data.folder / "index",
        data.shards("rows")[0].parent,
        "all.parquet",
        output,
    ]
    discard_output(*command)
    seconds = timed(lambda: discard_output(*command))
    check_parquet(output)
    return seconds


def tf_parquet(data: Data) -> float:
    output, fixed = data.folder / "rows.parquet", tf.io.FixedLenFeature
    spec = {
        "id": fixed([], tf.int64),
        "label": fixed([], tf.int64),
        "scores": fixed([3], tf.float32),
        "title": fixed([], tf.string),
    }
    batches = (
        dataset(data, "rows").batch(16384).map(lambda records: tf.io.parse_example(records, spec))
    )
    schema = pyarrow.schema(
        {
            "id": pyarrow.int64(),
            "label": pyarrow.int64(),
            "scores": pyarrow.list_(pyarrow.float32(), 3),
            "title": pyarrow.string(),
        }
    )

    def convert() -> None:
        with parquet.ParquetWriter(output, schema, compression="none") as writer:
            for batch in batches.as_numpy_iterator():
                batch["scores"] = pyarrow.FixedSizeListArray.from_arrays(batch["scores"].ravel(), 3)
                writer.write_table(pyarrow.table(batch, schema))

    seconds = timed(convert)
    check_parquet(output)
    return seconds


def epoch(*folders: Path) -> float:
    """In a process of its own, which can fork its workers without TensorFlow's threads."""
    seconds, label_sum = mounts.quietly(
        sys.executable, Path(__file__).with_name("epoch.py"), *folders
    ).split()
    check(int(label_sum), sum(n % 10 for n in range(RECIPES["photos"].count)))
    return float(seconds)


def our_epoch(data: Data) -> float:
    with mounts.recordfs(data, "photos") as point:
        return epoch(point / "classes")


def extracted_epoch(data: Data) -> float:
    mounts.warm(data.extracted("classes").glob("*/*"))
    return epoch(data.extracted("classes"))
