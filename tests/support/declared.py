"""Data sets with the metadata of TensorFlow Datasets."""

import json
import random

from support.cloud import Repeated
from support.episodes import IMAGE, episode
from support.riegeli import array_record
from support.shards import example, frames, noise, pieces, png, write, write_shard
from support.tensors import pack, tfds_dict, tfds_sequence, tfds_tensor

TEXT = {"text": {}}


def class_label(count):
    return {"classLabel": {"numClasses": str(count)}}


def shard_name(split, number, total, kind="tfrecord"):
    return f"set-{split}.{kind}-{number:05}-of-{total:05}"


def metadata(features, splits, kind="tfrecord"):
    """Its two files by their names. `splits` has the counts and the payload bytes of each."""
    listed = [
        {"name": name, "shardLengths": list(map(str, counts)), "numBytes": str(size)}
        for name, (counts, size) in splits.items()
    ]
    info = {"name": "set", "version": "1.0.0", "fileFormat": kind, "splits": listed}
    return {
        "dataset_info.json": json.dumps(info).encode(),
        "features.json": json.dumps(tfds_dict(**features)).encode(),
    }


def write_declared(folder, features, packing="", **splits):
    """Each split is a list of shards, and each shard a list of payloads."""
    kind = "array_record" if packing == "array_record" else "tfrecord"
    for split, shards in splits.items():
        for number, payloads in enumerate(shards):
            path = folder / shard_name(split, number, len(shards), kind)
            if packing == "array_record":
                write(path, array_record(payloads))
            else:
                write_shard(path.with_name(path.name + packing), payloads)
    totals = {
        split: (list(map(len, shards)), sum(len(payload) for shard in shards for payload in shard))
        for split, shards in splits.items()
    }
    for name, content in metadata(features, totals, kind).items():
        write(folder / name, content)
    return folder


PHOTO_FEATURES = {
    "image": IMAGE,
    "label": class_label(12),
    "id": tfds_tensor("int64"),
    "name": TEXT,
    "blob": tfds_tensor("string"),
    "tokens": tfds_tensor("int32", -1),
    "grid": tfds_tensor("uint16", 2, 2, encoding="bytes"),
    "objects": tfds_sequence(tfds_dict(bbox={"boundingBox": {}}, label=class_label(3))),
}


def photo(number):
    """The first records alone would suggest other classes, scalars and texts than all do."""
    boxes = number // 30
    return {
        "image": png(number),
        "label": min(number // 7, 10),
        "id": number,
        "name": f"photo {number % 5}",
        "blob": b"text" if number < 50 else b"\xff" + bytes([number]),
        "tokens": list(range(1 + number // 40)),
        "grid": pack("H", [number, 1, 2, 3]),
        "objects/bbox": [0.1, 0.2, 0.5, 0.9] * boxes or float,
        "objects/label": list(range(boxes)) or int,
    }


def write_photos(folder, packing=""):
    payloads = [example(photo(number)) for number in range(100)]
    train = [*pieces(payloads[20:60], 15), [], payloads[60:]]
    return write_declared(folder, PHOTO_FEATURES, packing, test=[payloads[:20]], train=train)


def write_robots(folder, packing=""):
    steps = tfds_dict(action=tfds_tensor("float32", 3), image=IMAGE, phase=tfds_tensor("int64"))
    lengths = random.Random(1).choices(range(6), k=24)
    payloads = [example(episode(number, length)) for number, length in enumerate(lengths)]
    features = {"name": TEXT, "steps": tfds_sequence(steps)}
    return write_declared(
        folder, features, packing, test=[payloads[:4]], train=pieces(payloads[4:], 4)
    )


BLOB_FEATURES = {"blob": tfds_tensor("string"), "label": class_label(10)}


def blobs(count, size):
    return [example({"blob": blob, "label": i % 10}) for i, blob in enumerate(noise(count, size))]


def put_huge(cloud, shard_count, shard_size=10**9, prefix=""):
    """Returns the ten payloads that each shard has over and over."""
    payloads = blobs(10, 100_000)
    times = shard_size // len(frames(payloads))
    for number in range(shard_count):
        name = prefix + shard_name("train", number, shard_count)
        cloud.files[name] = Repeated(frames(payloads), times), f"tag-{number}"
    totals = [10 * times] * shard_count, sum(map(len, payloads)) * times * shard_count
    for name, content in metadata(BLOB_FEATURES, {"train": totals}).items():
        cloud.put(prefix + name, content)
    return payloads
