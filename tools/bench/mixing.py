"""How well each order mixes shards that are sorted by class."""

import io
from pathlib import Path

import numpy
import tensorflow as tf
from numpy.typing import NDArray

import mounts
from data import Data, example

CLASSES, CLASS_SIZE, SHARDS, BATCH = 1000, 1000, 128, 256

# The records that are held at a time, and the blocks to try with that many.
BLOCK_SIZES = {1024: [256, 32], 16_384: [4096, 256, 32]}


def write_shards(folder: Path) -> None:
    labels = numpy.arange(CLASSES).repeat(CLASS_SIZE)
    payloads = [example(label=label) for label in range(CLASSES)]
    for shard, some in enumerate(numpy.array_split(labels, SHARDS)):
        with tf.io.TFRecordWriter(str(folder / f"{shard:03}.tfrecord")) as writer:
            for label in some:
                writer.write(payloads[label])


def classes_per_batch(labels: NDArray[numpy.int64]) -> str:
    batches = numpy.sort(labels.ravel()[: labels.size // BATCH * BATCH].reshape(-1, BATCH))
    return f"{(numpy.diff(batches) != 0).sum(axis=1).mean() + 1:.0f}"


def ours(data: Data, folder: Path, order: str) -> str:
    with mounts.mounted("recordfs", "mount", "--index-dir", data.folder / "index", folder) as point:
        content = (point / order / "arrays/label.npy").read_bytes()
    return classes_per_batch(numpy.load(io.BytesIO(content)))


def theirs(folder: Path, held: int) -> str:
    """As TFDS reads: 16 of the shuffled shards at a time, in turns of 16 records."""
    spec = {"label": tf.io.FixedLenFeature([], tf.int64)}
    batches = (
        tf.data.Dataset.list_files(str(folder / "*"), seed=1)
        .interleave(tf.data.TFRecordDataset, cycle_length=16, block_length=16)
        .shuffle(held, seed=1)
        .batch(8192)
        .map(lambda records: tf.io.parse_example(records, spec)["label"])
    )
    return classes_per_batch(numpy.concatenate(list(batches.as_numpy_iterator())))


def report_mixing(data: Data) -> str:
    folder = data.made("sorted-classes", write_shards)
    rows = [("`shuffle-1`", "all", ours(data, folder, "shuffle-1"))]
    for held, sizes in BLOCK_SIZES.items():
        for size in sizes:
            order = f"group-{held // size}-of-{size}-seed-1"
            rows.append((f"`{order}`", f"{held:,}", ours(data, folder, order)))
        rows.append(("`tf.data`", f"{held:,}", theirs(folder, held)))
    head = [("order", "records held", f"classes in a batch of {BATCH}"), ("---", "--:", "--:")]
    return "\n".join(f"| {' | '.join(row)} |" for row in head + rows)
