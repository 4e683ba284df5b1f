"""Our JSON against Python's protobuf."""

import json
import math
import random
import struct

import numpy
import tensorflow as tf
from google.protobuf.message import DecodeError

from support.program import cat, info, ls
from support.shards import field, varint, write_shard


def plain_value(value):
    if isinstance(value, bytes):
        try:
            return value.decode() if b"\0" not in value else {"bytes": len(value)}
        except UnicodeDecodeError:
            return {"bytes": len(value)}
    if isinstance(value, float) and not math.isfinite(value):
        return {"nan": "NaN", "inf": "Infinity", "-inf": "-Infinity"}[str(value)]
    return float(str(numpy.float32(value))) if isinstance(value, float) else value


def plain_list(feature):
    kind = feature.WhichOneof("kind")
    return kind and [plain_value(value) for value in getattr(feature, kind).value]


def expected_lines(payloads):
    messages = [tf.train.SequenceExample.FromString(payload) for payload in payloads]
    contexts = [
        {key: plain_list(value) for key, value in m.context.feature.items()} for m in messages
    ]
    lists = {
        key for context in contexts for key, values in context.items() if len(values or []) > 1
    }
    contexts = [
        {
            key: values if key in lists else values[0] if values else None
            for key, values in context.items()
        }
        for context in contexts
    ]
    if not any(message.feature_lists.feature_list for message in messages):
        return contexts
    return [
        {
            "context": context,
            "feature_lists": {
                key: list(map(plain_list, steps.feature))
                for key, steps in message.feature_lists.feature_list.items()
            },
        }
        for context, message in zip(contexts, messages, strict=True)
    ]


def our_lines(shard):
    def without_type(pairs):
        keys = [key.encode() for key, _ in pairs]
        assert keys == sorted(keys)
        return dict(pairs[:1] if keys == [b"bytes", b"type"] else pairs)

    return [
        json.loads(line, object_pairs_hook=without_type)
        for line in cat(shard, "all.jsonl").splitlines()
    ]


def test_every_example_in_the_corpus(corpus):
    for row in corpus:
        if "Example" not in row["payload"] or "other" in row["payload"]:
            assert row["records"] == "-" or "json" not in ls(row["path"]), row["path"]
            continue
        compression = {"none": "", "gzip": "GZIP", "zlib": "ZLIB"}[row["compression"]]
        payloads = tf.data.TFRecordDataset(str(row["path"]), compression).as_numpy_iterator()
        assert our_lines(row["path"]) == expected_lines(payloads), row["path"]
        assert not [w for w in info(row["path"])["warnings"] if "Examples" in w]


class Writer:
    """Writes messages in every way that the wire format allows."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def message(self, make_field, most):
        fields = [make_field() for _ in range(self.random.randint(0, most))]
        if self.random.random() < 0.08:
            fields.insert(self.random.randint(0, len(fields)), self.unknown())
        return b"".join(fields)

    def unknown(self):
        number = self.random.choice([4, 9, 3000]) << 3
        return self.random.choice(
            [
                varint(number) + varint(2**63),
                varint(number | 1) + bytes(8),
                varint(number | 2) + b"\3abc",
                varint(number | 3) + b"\x08\1" + varint(number | 4),
                varint(number | 5) + bytes(4),
                b"\x09" + bytes(8),  # a known number with another wire type
            ]
        )

    def values(self, kind):
        if kind == 1:
            return field(
                1, self.random.choice([b"", b"text", "é\n\x7f".encode(), b"\0", b"\xfe\xff"])
            )
        count = self.random.randint(0, 3)
        if kind == 2:
            items = [
                self.random.choice([self.random.randbytes(4), struct.pack("<f", 0.3)])
                for _ in range(count)
            ]
        else:
            items = [
                varint(self.random.getrandbits(self.random.choice([1, 14, 64])))
                for _ in range(count)
            ]
        if self.random.random() < 0.5:
            return field(1, b"".join(items))
        return b"".join({2: b"\x0d", 3: b"\x08"}[kind] + item for item in items)

    def feature(self):
        def one_list():
            kind = self.random.choice([1, 2, 3, 3])
            return field(kind, self.message(lambda: self.values(kind), 3))

        return self.message(one_list, 3)

    def entry(self, make_value):
        fields = [
            field(1, self.random.choice([b"a", b"b", b"ab", b"", "é".encode()])),
            field(2, make_value()),
        ]
        fields = self.random.choices(
            [
                fields,
                fields[::-1],
                fields[:1],
                fields[1:],
                [*fields, field(2, make_value())],
                [*fields, self.unknown()],
            ],
            [12, 2, 1, 1, 2, 1],
        )[0]
        return field(1, b"".join(fields))

    def record(self, has_lists):
        def steps():
            return self.message(lambda: field(1, self.feature()), 3)

        def one_map():
            number = self.random.choice([1, 2]) if has_lists else 1
            return field(
                number, self.message(lambda: self.entry(self.feature if number == 1 else steps), 5)
            )

        return self.message(one_map, 3)


def test_every_legal_encoding_reads_as_protobuf_reads_it(data):
    for seed in range(4):
        writer = Writer(seed)
        payloads = [writer.record(has_lists=seed % 2) for _ in range(3000)]
        assert our_lines(write_shard(data / str(seed), payloads)) == expected_lines(payloads)


def test_what_protobuf_rejects_has_no_features(data):
    writer, cut = Writer(9), []
    whole = [writer.record(has_lists=False) for _ in range(1000)]
    for payload in whole[:200]:
        try:
            tf.train.Example.FromString(payload[:-1])
        except DecodeError:
            cut.append(payload[:-1])
    assert len(cut) > 100
    assert our_lines(write_shard(data / "a", cut + whole))[: len(cut)] == [{}] * len(cut)
