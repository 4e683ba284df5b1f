"""Parquet and cleaned copies, against TensorFlow and in the tools that read them."""

import io
import json
import math
import random

import datasets
import duckdb
import polars
import pytest
import tensorflow as tf
from PIL import Image
from pyarrow import csv, parquet

from support.program import cat, run
from support.shards import example, field, labelled_images, png, write, write_shard

KINDS = {"bytes_list": "bytes", "float_list": "float", "int64_list": "int64"}


def random_records(generator, count, blob_size):
    def values(kind, most):
        make = {
            int: lambda: generator.choice([0, -1, 2**63 - 1, -(2**63), generator.getrandbits(40)]),
            float: lambda: generator.choice([math.nan, -math.inf, -0.0, generator.random()]),
            str: lambda: generator.choice(["", "é,\n", "x" * generator.randrange(400)]),
            bytes: lambda: b"\0" + generator.randbytes(generator.randrange(blob_size)),
        }[kind]
        empty = generator.choice([None, bytes if kind is str else kind])
        return [make() for _ in range(generator.randint(0, most))] or empty

    def any_values(most):
        return values(generator.choice([int, float, bytes]), most)

    for _ in range(count):
        plain = {
            f"{kind.__name__}/{most}": values(kind, most)
            for kind in (int, float, str, bytes)
            for most in (1, 4)
        }
        plain |= {"mixed/1": any_values(1), "mixed/4": any_values(4), "none": None}
        steps = range(generator.randrange(4))
        lists = {
            f"steps/{kind.__name__}": [values(kind, 2) for _ in steps] for kind in (int, float, str)
        }
        lists["steps/mixed"] = [any_values(2) for _ in steps]
        share = generator.choice([0, 0.5, 1])
        yield example(
            *(
                {k: v for k, v in part.items() if generator.random() < share}
                for part in (plain, lists)
            )
        )


def expected_row(payload, columns):
    """From TensorFlow's message, by the rules in the manual."""
    message = tf.train.SequenceExample.FromString(payload)

    def of_kind(name, feature, kind):
        held = feature.WhichOneof("kind")
        if not held or kind not in (None, KINDS[held]):
            return None
        values = [v.decode() if "str" in name else v for v in getattr(feature, held).value]
        return next(iter(values), None) if name.endswith("/1") else values

    def cell(name, kind=None):
        if name in message.feature_lists.feature_list:
            return [
                of_kind(name, step, kind)
                for step in message.feature_lists.feature_list[name].feature
            ]
        return (
            of_kind(name, message.context.feature[name], kind)
            if name in message.context.feature
            else None
        )

    return {
        name: {kind: cell(name, kind) for kind in KINDS.values()}
        if "mixed" in name and cell(name) is not None
        else cell(name)
        for name in columns
    }


def read_with_duckdb(path):
    relation = duckdb.sql(f"select * from read_parquet('{path}')")
    return [dict(zip(relation.columns, row, strict=True)) for row in relation.fetchall()]


READERS = [
    lambda path: parquet.read_table(path).to_pylist(),
    lambda path: polars.read_parquet(path).to_dicts(),
    read_with_duckdb,
]


@pytest.mark.parametrize(
    ("count", "blob_size", "groups"), [(1500, 9, 1), (900, 40_000, 5), (40, 3_000_000, 9)]
)
def test_random_tables_equal_tensorflows_parse(data, mount, count, blob_size, groups):
    """Small records, those whose short values are saved, and those too large to hold."""
    payloads = list(random_records(random.Random(count), count, blob_size))
    write_shard(data / "a.gz", payloads[:20])
    write_shard(data / "b", payloads[20:])
    mounted = mount(data, "--memory=64M")
    assert parquet.ParquetFile(mounted / "all.parquet").num_row_groups >= groups
    columns = parquet.read_schema(mounted / "all.parquet").names
    assert (
        columns == sorted(columns, key=lambda name: (name.startswith("steps"), name))
        and len(columns) == 15
    )
    for path, numbers in [
        ("all.parquet", range(count)),
        ("pick-30,2,2/all.parquet", [30, 2, 2]),
        ("batch-13-parquet/2.parquet", range(26, 39)),
        (f"skip-{count}/all.parquet", []),
    ]:
        expected = [repr(expected_row(payloads[number], columns)) for number in numbers]
        for read in READERS:
            for seen, wanted in zip(read(mounted / path), expected, strict=True):
                assert repr(seen) == wanted, path


def test_many_rows_and_odd_keys(data, mount):
    write_shard(data / "a", [example({"": i, b"\xff": 1, "k": 2}, {"k": [3]}) for i in range(1000)])
    table = parquet.read_table(mount(data) / "repeat-200/all.parquet")
    assert len(set(table.column_names)) == 4 and table.column("k").num_chunks > 1
    assert table.column(0).to_pylist() == list(range(1000)) * 200


def test_other_protobufs_keep_doubles_and_uint64(data, tmp_path):
    proto = write(
        tmp_path / "m.proto",
        b'syntax = "proto3"; message M { double d = 1; repeated uint64 u = 2; }',
    )
    write_shard(data / "a", [b"\x09\x01\0\0\0\0\0\xf0\x3f\x10" + b"\xff" * 9 + b"\x01", b""])
    table = parquet.read_table(io.BytesIO(cat(data, "all.parquet", "--proto", proto)))
    assert table.to_pylist() == [{"d": 1 + 2**-52, "u": [2**64 - 1]}, {"d": 0, "u": None}]


def test_a_field_that_some_messages_of_a_list_lack_is_null_there(data, mount, tmp_path):
    proto = b"""syntax = "proto2";
        message Scene { repeated Object obj = 1; }
        message Object { optional int32 id = 1; optional string name = 2; }"""
    generator = random.Random(2)
    scenes = [[(1, None), (2, "dog")]] + [
        [(3, "cat")] * (i % 2)
        + [(generator.choice([None, 0, 7]), generator.choice([None, "", "é"])) for _ in range(i)]
        + [(4, "ant"), (None, None)][: 1 + i % 3]
        for i in range(40)
    ]

    def serialize(number, name):
        numbered = b"" if number is None else bytes([8, number])
        return field(1, numbered + (b"" if name is None else field(2, name.encode())))

    write_shard(data / "a", [b"".join(serialize(*obj) for obj in scene) for scene in scenes])
    mounted = mount("--proto", write(tmp_path / "m.proto", proto), "--message=Scene", data)
    for read in READERS:
        rows = read(mounted / "all.parquet")
        assert rows[0] == {"obj/id": [1, 2], "obj/name": [None, "dog"]}
        assert [list(zip(row["obj/id"], row["obj/name"], strict=True)) for row in rows] == scenes
    cells = csv.read_csv(mounted / "all.csv")["obj/name"].to_pylist()
    assert list(map(json.loads, cells)) == [[name for _, name in scene] for scene in scenes]


@pytest.mark.parametrize("streaming", [False, True])
def test_hugging_face_has_images_and_class_names(data, mount, tmp_path, streaming):
    write_shard(data / "a", [*labelled_images([0, 2, 5]), example({"id": 9})])
    write(data / "label.labels.txt", b"ant\nbee\ncat\n")
    dataset = datasets.load_dataset(
        "parquet",
        data_files=str(mount(data) / "all.parquet"),
        split="train",
        streaming=streaming,
        cache_dir=str(tmp_path / "hf"),
    )
    assert dataset.features["label"].names == ["ant", "bee", "cat"]
    *rows, last = dataset
    assert last == {"id": 9, "image": None, "label": None}
    for row, number in zip(rows, [0, 2, 5], strict=True):
        assert row["image"].tobytes() == Image.open(io.BytesIO(png(number))).tobytes()
        assert (row["id"], row["label"]) == (number, number % 3)


@pytest.mark.parametrize("tool", ["duckdb", "pyarrow", "polars"])
@pytest.mark.parametrize("id_key", ["a_number", "number"], ids=["light first", "heavy first"])
def test_a_column_of_labels_reads_no_images(data, mount, tool, id_key):
    generator = random.Random(1)
    blobs = [
        {"image": png(i) + generator.randbytes(60_000), "mask": generator.randbytes(20_000)}
        for i in range(800)
    ]
    size = (
        write_shard(
            data / "a",
            [
                example(b | {id_key: i, "label": i % 7, "name": f"{i}.png"})
                for i, b in enumerate(blobs)
            ],
        )
        .stat()
        .st_size
    )
    select = {
        "duckdb": lambda path, names: len(
            duckdb.sql(f"select {','.join(names or '*')} from '{path}'").fetchall()
        ),
        "pyarrow": lambda path, names: len(parquet.read_table(path, columns=names)),
        "polars": lambda path, names: len(polars.read_parquet(path, columns=names)),
    }[tool]
    (mount(data) / "all.parquet").stat()
    for names, share in [(["label"], 0.02), ([id_key, "name"], 0.02), (None, 2)]:
        mounted = mount(data)
        assert select(mounted / "all.parquet", names) == 800
        assert mounted.stats()["source_bytes"] < share * size


def test_tensorflow_sees_exactly_the_kept_features(photos, mount, tmp_path):
    folder, samples = photos
    run(
        "export",
        "--shards=7",
        folder,
        "keep-id,scores/all.tfrecord",
        tmp_path / "out/train.tfrecord.gz",
    )
    for records in [
        tf.data.TFRecordDataset(
            str(mount(folder) / "drop-image.encoded,label,caption/all.tfrecord")
        ),
        tf.data.TFRecordDataset(sorted(map(str, (tmp_path / "out").iterdir())), "GZIP"),
    ]:
        for record, sample in zip(records, samples, strict=True):
            assert set(tf.train.Example.FromString(record.numpy()).features.feature) == {
                "id",
                "scores",
            }
            parsed = tf.io.parse_single_example(
                record,
                {
                    "id": tf.io.FixedLenFeature([], tf.int64),
                    "scores": tf.io.FixedLenFeature([3], tf.float32),
                },
            )
            assert (parsed["id"], parsed["scores"].numpy().tolist()) == (sample.id, sample.scores)
