"""Values that stay whole, and in their places, on the way into steps and tables."""

import csv
import io
import json
import struct

import pytest

from support.parquet import STRUCT, take_value
from support.program import cat, complaint, ls, run
from support.shards import example, field, png, unframe, varint, write, write_shard
from support.tensors import pack, parse_npy, tfds_sequence, tfds_tensor, write_features

PROTO = b"""syntax = "proto2";
message Thing { optional int64 id = 1; optional string name = 2; }
message Scene {
    repeated double x = 1 [packed = true]; repeated uint64 n = 2; optional double weight = 3;
    repeated Thing obj = 4; optional Thing main = 5; optional string title = 6;
}"""


@pytest.fixture
def described(tmp_path):
    return ["--proto", write(tmp_path / "scene.proto", PROTO), "--message=Scene"]


def rows(source, path, *options):
    return [json.loads(line) for line in cat(source, path, *options).splitlines()]


@pytest.mark.parametrize("view", ["steps", "window-2"])
def test_wide_numbers_read_back_the_same(data, described, tmp_path, view):
    doubles, naturals = [0.1, 1e300, -5e-324], [2**64 - 1, 0, 2**63]
    payload = field(1, pack("d", doubles)) + b"".join(b"\x10" + varint(n) for n in naturals)
    write_shard(data / "a", [payload + b"\x19" + struct.pack("<d", 1 / 3)])
    options, copy = [*described, "--steps=[xn]"], tmp_path / "copy.tfrecord"
    run("export", *options, data, f"{view}/all.tfrecord", copy)
    expected = zip(doubles, naturals)
    if view != "steps":
        expected = [(doubles[i : i + 2], naturals[i : i + 2]) for i in range(2)]
    assert [(r["x"], r["n"], r["weight"]) for r in rows(copy, "all.jsonl")] == [
        (*pair, 1 / 3) for pair in expected
    ]
    for key, dtype in {"x": "<f8", "n": "<u8"}.items():
        found = parse_npy(cat(copy, f"tensors/{key}/all.npy"))
        assert found[::2] == parse_npy(cat(data, f"{view}/tensors/{key}/all.npy", *options))[::2]
        assert found[0] == dtype


UNKNOWN = [field(9, b"new"), b"\x50\x07", b"\x5d" + bytes(4), b"\x61" + bytes(8)]


@pytest.mark.parametrize("unknown", UNKNOWN, ids=range(4))
def test_unknown_fields_go_only_with_keep(data, described, unknown):
    title, number, name = field(6, b"title"), b"\x08\x05", field(2, b"dog")
    write_shard(data / "a", [field(5, number + name + unknown) + title + unknown])
    for view, payload in {
        "drop-title": field(5, number + name + unknown) + unknown,
        "drop-main.name": field(5, number + unknown) + title + unknown,
        "drop-title/drop-main.id": field(5, name + unknown) + unknown,
        "keep-title": title,
        "keep-main.id": field(5, number),
        "keep-title,main.id/drop-title": field(5, number),
        "drop-title/keep-main.id": field(5, number),
    }.items():
        assert unframe(cat(data, f"{view}/all.tfrecord", *described)) == [payload], view


def test_a_field_that_an_element_lacks_is_null(data, described):
    def thing(number, name):
        return field(4, (b"\x08%c" % number if number else b"") + (field(2, name) if name else b""))

    records = [
        thing(1, None) + thing(2, b"dog"),
        thing(None, b"cat") + thing(None, None) + thing(3, None),
    ]
    write_shard(data / "a", records)
    table = csv.DictReader(io.StringIO(cat(data, "all.csv", *described).decode()))
    assert [(json.loads(row["obj/id"]), json.loads(row["obj/name"])) for row in table] == [
        ([1, 2], [None, "dog"]),
        ([None, None, 3], ["cat", None, None]),
    ]
    content = cat(data, "all.parquet", *described)
    size = int.from_bytes(content[-8:-4], "little")
    (group,) = take_value(io.BytesIO(content[-8 - size : -8]), STRUCT)[4]
    assert [chunk[3][5] for chunk in group[1]] == [5, 5], "each column has a place for each element"


@pytest.mark.parametrize(("shape", "size"), [([2], 2), ([3], 3), ([2, 3], 6), ([], 1)])
def test_steps_of_string_tensors(data, shape, size):
    texts = [f"text {i}" for i in range(6)]
    write_shard(data / "a", [example({"pairs": texts})] * 4)
    write_features(data, pairs=tfds_sequence(tfds_tensor("string", *shape)))
    assert int(cat(data, "steps/count")) == 24 // size
    assert unframe(cat(data, "take-1/steps/all.tfrecord")) == [
        example({"pairs": texts[i : i + size], "episode_index": 0, "step_index": i // size})
        for i in range(0, 6, size)
    ]


@pytest.mark.parametrize("other", [b"", b"some text"])
def test_a_feature_that_is_sometimes_text_and_sometimes_not(data, other):
    records = [{"image": png(0), "mask": mask, "title": "t"} for mask in (other, png(1), b"\xff")]
    write_shard(data / "a", map(example, records))
    found = rows(data, "images/metadata.jsonl")
    assert [row["mask"]["bytes"] for row in found] == [len(other), len(png(1)), 1]
    assert [row["title"] for row in found] == ["t"] * 3


def test_a_window_that_no_record_fills_is_an_empty_view(data):
    write_shard(data / "a", [example({"id": i}, {"t": [1, 2, 3]}) for i in range(2)])
    assert cat(data, "window-4/all.csv") == cat(data, "window-3/skip-2/all.csv")
    assert cat(data, "window-4/all.csv") == b"episode_index,id,step_index,t\r\n"
    assert cat(data, "window-4/all.jsonl") == b""
    assert cat(data, "window-4/where-id-eq-1/count") == b"0\n"
    assert cat(data, "window-4/all.parquet").startswith(b"PAR1")
    assert ls(data, "window-4/records") == []


def test_the_steps_of_a_repeat_are_counted_by_arithmetic(data):
    """A pass over so many records would outlast the time that a command is given."""
    write_shard(data / "a", [example({"id": n}, {"t": list(range(n))}) for n in (2, 3)])
    times = 2**33
    assert int(cat(data, f"repeat-{times}/steps/count")) == 5 * times
    assert int(cat(data, f"repeat-{times}/window-2/count")) == 3 * times
    last = rows(data, f"repeat-{times}/steps/skip-{5 * times - 4}/all.jsonl")
    assert [(row["id"], row["t"]) for row in last] == [(2, 1), (3, 0), (3, 1), (3, 2)]
    assert "limit of 2^36" in complaint("cat", data, f"repeat-{2**34}/steps/count")
