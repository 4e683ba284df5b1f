"""Episodes as TensorFlow Datasets lays them out."""

import random
import struct

from support.shards import example, field, png, varint, write_shard
from support.tensors import tfds_dict, tfds_sequence, tfds_tensor, write_features

IMAGE = {"image": {"shape": {"dimensions": ["-1", "-1", "3"]}, "dtype": "uint8"}}


def frame(episode, step, size=0):
    """A real image. Readers ignore the filler after its end."""
    return png(1000 * episode + step) + random.Random(1000 * episode + step).randbytes(size)


def action(episode, step):
    return [float(episode), float(step), 0.5]


def episode(number, length, frame_size=0):
    steps = range(length)
    return {
        "name": f"episode {number}",
        "steps/action": [x for step in steps for x in action(number, step)] or float,
        "steps/image": [frame(number, step, frame_size) for step in steps] or bytes,
        "steps/phase": [step % 3 * 200 for step in steps] or int,
    }


def write_episodes(path, lengths, frame_size=0, first=0):
    """One shard, and the features.json beside it."""
    numbered = enumerate(lengths, first)
    write_shard(path, [example(episode(number, length, frame_size)) for number, length in numbered])
    steps = tfds_dict(action=tfds_tensor("float32", 3), image=IMAGE, phase=tfds_tensor("int64"))
    write_features(path.parent, steps=tfds_sequence(steps))
    return path


def event(time, *fields):
    """An Event of TensorBoard."""
    return b"\x09" + struct.pack("<d", time) + b"".join(fields)


def scalar(step, tag, number):
    value = field(1, tag.encode()) + b"\x15" + struct.pack("<f", number)
    return event(1.7e9 + step, b"\x10" + varint(step), field(5, field(1, value)))
