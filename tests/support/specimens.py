"""Made-up collections that between them use all that the program can read."""

import gzip
import json
import math
import random
import struct

from support.shards import (
    example,
    flip,
    frames,
    labelled_images,
    noise,
    png,
    write,
    write_shard,
)
from support.tensors import box_features, tensor_proto, tfds_tensor, write_features


def raw(folder):
    write_shard(folder / "a-train", [b"", *noise(150, 100)])
    write_shard(folder / "b-test.gz", noise(60, 100, 1))
    write_shard(folder / "c-train.zz", noise(30, 100, 2))
    write_shard(folder / "d.tfrecord", [])
    write(folder / "notes.txt", b"not a shard\n")


def spans(folder):
    """Several seek points to a shard, some inside a deflate block and some between members."""
    generator = random.Random(1)
    words = [generator.randbytes(3).hex().encode() for _ in range(300)]
    payloads = [b" ".join(generator.choices(words, k=9000)) for _ in range(50)]
    write_shard(folder / "a.gz", [*payloads, bytes(3_000_000)])
    content = frames(reversed(payloads))
    pieces = (content[i : i + 700_000] for i in range(0, len(content), 700_000))
    (folder / "b.gz").write_bytes(b"".join(map(gzip.compress, pieces)))


def pictures(folder):
    write_shard(folder / "train/0", labelled_images(range(70)))
    write_shard(folder / "test/0.gz", labelled_images(range(70, 90)))


def named_pictures(folder):
    splits = [{"name": "extra", "shardLengths": ["12"]}]
    write(folder / "dataset_info.json", json.dumps({"name": "p", "splits": splits}).encode())
    write(folder / "label.labels.txt", b"zebra\nhot dog\nant\n")
    write_shard(folder / "p-extra.tfrecord-00000-of-00001", labelled_images(range(12)))


def mixed_values(folder):
    generator = random.Random(2)

    def record(i):
        features = {
            "photo": png(i),
            "kind": ["cat", "Dog/1", "é"][i % 3],
            "id": i - 5,
            "file_name": f"{i}.png",
            "a/b": [generator.random() * 10.0 ** (i - 20), 2.0],
            "wide": [float(i + j) for j in range(40)],
            "texts": ['q"\\\n\u2028', b"\xff\0" * i][: i % 3] or bytes,
            "either": [None, 2**62 + i, 0.5, "x"][i % 4],
            b"\xff\n": i,
        }
        return example({key: value for key, value in features.items() if i % 11 or key == "id"})

    write_shard(folder / "a", [record(i) for i in range(1, 45)])
    return ["--label", "kind", "--list", "id", "--view", "few=shuffle-3/take-4/json"]


def not_finite(folder):
    values = [math.nan, math.inf, -math.inf, -0.0, 1.5]
    write_shard(folder / "a", [example({"image": png(1), "x": value}) for value in values])


def raw_pixels(folder):
    values = [b"A" * 12, b"\xff\xd8\xff" + bytes(9), bytes(12), b"\x80" * 12]
    write_shard(folder / "a", [example({"pixels": value, "id": 1}) for value in values * 3])


def sequences(folder):
    def record(i):
        lists = {"frames": [png(i + j) for j in range(i % 4)], "steps": [[1.0, 2.0], None, [3.5]]}
        return example({"label": i % 2, "steps": i}, lists)

    write_shard(folder / "a", [*map(record, range(20)), b"stray"])


def large_records(folder):
    generator = random.Random(3)
    features = [
        {"image": png(i) + generator.randbytes(400_000), "text": "é" * 150_000, "label": i % 2}
        | {"numbers": [generator.randrange(2**40) for _ in range(20_000)]}
        for i in range(3)
    ]
    write_shard(folder / "a", map(example, features))
    return ["--memory", "4M"]


def typed(folder):
    """Tensors of several kinds, a raw picture and boxes."""

    def record(i):
        boxes = [(1 + j, 0.1, 0.2, 0.5 + j / 8, 0.9) for j in range(i % 3)]
        features = {"image_raw": bytes(range(i, i + 12)), "height": 2, "width": 2, "depth": 3}
        features |= {"pose": tensor_proto([2, 1], struct.pack("<2f", i, 0.5)), "grid": [0.5] * 6}
        return example(features | box_features(boxes) | {"label": i % 2, "id": i})

    write_shard(folder / "a", map(record, range(20)))
    write_features(folder, grid=tfds_tensor("float32", 3, 2))


def damaged(folder):
    content = frames(labelled_images(range(40)))
    flip(write(folder / "a.tfrecord", content), 500)
    flip(write(folder / "b.tfrecord", content[:-20]), 2)
    packed = gzip.compress(content)
    (folder / "c.tfrecord").write_bytes(packed[: len(packed) // 2] + packed)


def unverified(folder):
    flip(write_shard(folder / "a", noise(30, 100)), 20)
    return ["--no-verify"]


def lines(folder):
    write(folder / "a-train.txt", b"\xef\xbb\xbfone\r\n\n" + b"more\n" * 40 + b"unended")
    write(folder / "b-test.gz", b"".join(b"line %d\n" % i for i in range(50)))
    (folder / "c.gz").write_bytes(
        gzip.compress(b"cut short\n" * 9 + noise(1, 99)[0].hex().encode())[:-30]
    )
    return ["--format", "lines"]


# Each writes into a folder, and may return the options to read it with.
SPECIMENS = [
    raw,
    spans,
    pictures,
    named_pictures,
    mixed_values,
    not_finite,
    raw_pixels,
    sequences,
    large_records,
    damaged,
    unverified,
    lines,
]
