"""PyTorch and TensorFlow."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy
import pytest

import recordfs
from support.network import free_port

TRAIN = Path(__file__).with_name("train.py")


def train(*words):
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    output = subprocess.check_output([sys.executable, *words], env=environment, timeout=200)
    epochs, walked = json.loads(output.splitlines()[-1])
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(1001)) and epochs[0] != epochs[1]
    return walked


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_persistent_workers_share_their_parents_helper(root, data, method):
    assert train(TRAIN, data, method) >= 2 * 1001


def test_torchrun(root, data):
    options = ["--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={free_port()}"]
    train("-m", "torch.distributed.run", *options, TRAIN, data, "fork")


def test_records_equal_tensorflows_parse(data):
    import tensorflow as tf

    generator = numpy.random.default_rng(1)
    with tf.io.TFRecordWriter(str(data / "a"), "GZIP") as writer:
        for number in range(200):
            message = tf.train.Example()
            features = message.features.feature
            tokens = generator.integers(-(2**63), 2**63, number) >> generator.integers(
                0, 64, number
            )
            features["tokens"].int64_list.value.extend(tokens.tolist())
            features["id"].int64_list.value.append(number)
            features["point"].float_list.value.extend(generator.normal(size=3))
            features["words"].bytes_list.value.extend([generator.bytes(4)] * (number % 3))
            features["raw"].bytes_list.value.append(generator.normal(size=6).astype("f2").tobytes())
            proto = tf.io.serialize_tensor(generator.normal(size=(number % 4 + 1, 2)))
            features["proto"].bytes_list.value.append(proto.numpy())
            writer.write(message.SerializeToString())

    def parse(record):
        fixed, varying = tf.io.FixedLenFeature, tf.io.RaggedFeature
        spec = {"id": fixed([], tf.int64), "point": fixed([3], tf.float32)}
        spec |= {"tokens": varying(tf.int64), "words": varying(tf.string)}
        values = tf.io.parse_single_example(
            record, spec | dict.fromkeys(["raw", "proto"], fixed([], tf.string))
        )
        values["raw"] = tf.reshape(tf.io.decode_raw(values["raw"], tf.float16), (2, 3))
        return values | {"proto": tf.io.parse_tensor(values["proto"], tf.float64)}

    expected = list(tf.data.TFRecordDataset(data / "a", "GZIP").map(parse).as_numpy_iterator())
    with recordfs.open(data, type=["raw=float16:2,3"]) as view:
        for record, parsed in zip(view, expected, strict=True):
            assert record.pop("words") == parsed.pop("words").tolist()
            assert record.keys() == parsed.keys()
            for key, value in parsed.items():
                numpy.testing.assert_array_equal(record[key], value, strict=True)
        stacked = numpy.stack([each["raw"] for each in expected])
        numpy.testing.assert_array_equal(view.batch(range(200))["raw"], stacked, strict=True)
