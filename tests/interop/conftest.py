"""Shards that TensorFlow writes, and what TensorFlow parses from them."""

import dataclasses
import io

import numpy
import pytest
import tensorflow as tf
from PIL import Image

CLASS_COUNT = 12
COMPRESSIONS = ["", "GZIP", "ZLIB"]


@dataclasses.dataclass
class Sample:
    png: bytes
    pixels: numpy.ndarray
    label: int
    id: int
    caption: str
    scores: list


def serialize(number, generator):
    png = io.BytesIO()
    Image.fromarray(generator.integers(0, 256, (16, 16, 3), dtype="uint8")).save(png, "PNG")
    message = tf.train.Example()
    features = message.features.feature
    features["image/encoded"].bytes_list.value.append(png.getvalue())
    features["label"].int64_list.value.append(number * 7 % CLASS_COUNT)
    features["id"].int64_list.value.append(2**62 + number)
    features["caption"].bytes_list.value.append(f'n°{number} says "hi"\n\tneedle{number}.'.encode())
    features["scores"].float_list.value.extend([*generator.normal(size=2), float(number)])
    return message.SerializeToString()


def parse(record):
    spec = {
        "image/encoded": tf.io.FixedLenFeature([], tf.string),
        "label": tf.io.FixedLenFeature([], tf.int64),
        "id": tf.io.FixedLenFeature([], tf.int64),
        "caption": tf.io.FixedLenFeature([], tf.string),
        "scores": tf.io.FixedLenFeature([3], tf.float32),
    }
    values = {key: value.numpy() for key, value in tf.io.parse_single_example(record, spec).items()}
    png = values["image/encoded"]
    return Sample(
        png,
        tf.io.decode_png(png).numpy(),
        int(values["label"]),
        int(values["id"]),
        values["caption"].decode(),
        values["scores"].tolist(),
    )


@pytest.fixture(scope="session")
def photos(tmp_path_factory):
    """A folder of three shards, one in each compression, and the Sample of each record."""
    folder, samples = tmp_path_factory.mktemp("photos"), []
    generator = numpy.random.default_rng(1)
    for shard, compression in enumerate(COMPRESSIONS):
        path = str(folder / f"photos-{shard}")
        with tf.io.TFRecordWriter(path, compression) as writer:
            for number in range(shard * 80, (shard + 1) * 80):
                writer.write(serialize(number, generator))
        samples += map(parse, tf.data.TFRecordDataset(path, compression))
    return folder, samples


@pytest.fixture
def view(photos, mount):
    """A shuffled view in a mount, and its samples in order."""
    folder, samples = photos
    path = mount(folder) / "shuffle-3"
    rows = (path / "origin.tsv").read_text().splitlines()[1:]
    return path, [samples[int(row.split("\t")[1])] for row in rows]
