"""Protobufs other than Examples."""

import json
import struct

import pytest

from support.program import cat, complaint, info, ls, run, shell
from support.shards import field, png, unframe, varint, write, write_shard
from support.tensors import parse_npy

PROTO = b"""syntax = "proto3"; package zoo; import "kinds.proto";
message Pet {
    Kind kind = 1; double weight = 2; uint64 tag = 3; bytes photo = 4;
    repeated Pet young = 5; map<string, sint32> scores = 6;
}"""


def pet(weight):
    score = field(6, field(1, b"a/b") + b"\x10\x05")
    numbers = b"\x08\x01\x11" + struct.pack("<d", weight) + b"\x18" + varint(2**64 - 1)
    return numbers + field(4, png(1)) + field(5, b"\x18\x07") + field(5, b"\x18\x08") + score


@pytest.fixture
def described(tmp_path):
    write(
        tmp_path / "more/kinds.proto",
        b'syntax = "proto3"; package zoo; enum Kind { ANT = 0; BEE = 1; }',
    )
    return [
        "--proto",
        write(tmp_path / "pet.proto", PROTO),
        "--proto-path",
        tmp_path / "more",
        "--message=Pet",
    ]


def test_a_described_message_has_json_features_and_filters(data, described):
    write_shard(data / "a.gz", [pet(0.1), pet(0.1 + 2**-50), b""])
    assert json.loads(cat(data, "json/0.json", *described)) == {
        "kind": "BEE",
        "weight": 0.1,
        "tag": 2**64 - 1,
        "photo": {"bytes": len(png(1)), "type": "png"},
        "young": [{"tag": 7}, {"tag": 8}],
        "scores": {"a/b": -3},
    }
    assert cat(data, "json/2.json", *described) == b"{}\n"
    assert cat(data, "images/1.png", *described) == png(1)
    assert cat(data, "features/scores.a.b/0.txt", *described) == b"-3\n"
    assert parse_npy(cat(data, "tensors/young.tag/joined.npy", *described)) == (
        "<u8",
        (4,),
        [7, 8] * 2,
    )
    assert parse_npy(cat(data, "tensors/weight/all.npy", *described))[2] == [0.1, 0.1 + 2**-50, 0]
    for condition, count in [("weight-gt-0.1", 1), (f"tag-eq-{2**64 - 1}", 2), ("kind-eq-0", 1)]:
        assert int(cat(data, f"where-{condition}/count", *described)) == count


def test_a_descriptor_set_needs_no_protoc(data, described, tmp_path):
    shell("protoc -I. -Imore --include_imports -o set pet.proto", cwd=tmp_path)
    write_shard(data / "a", [pet(1)])
    bare = {"env": {"PATH": "/nonexistent", "XDG_CACHE_HOME": str(tmp_path)}}
    options = ["--proto", tmp_path / "set", "--message=zoo.Pet"]
    assert run("cat", *options, data, "all.jsonl", **bare).stdout == cat(
        data, "all.jsonl", *described
    )
    assert "needs protoc" in complaint("info", *described, data, **bare)


def test_each_decoder_has_an_index_of_its_own(data, described):
    write_shard(data / "a", [pet(1)])
    for _ in range(2):
        assert b"--message raw" in run("info", data).stdout and "json" not in ls(data)
        assert "weight" in ls(data, "features", *described)
        assert ls(data, "features", "--message=raw") == ["1", "2", "3", "4", "5.3", "6.1", "6.2"]


def test_raw_bytes_are_a_message_only_if_they_are_one_in_every_record(data):
    write_shard(data / "a", [field(1, b"\x08\x01") + field(2, b"hi") + b"\x18\x01"])
    assert json.loads(cat(data, "json/0.json", "--message=raw")) == {
        "1": {"1": 1},
        "2": {"13": 105},
        "3": 1,
    }
    write_shard(data / "b", [field(2, b"text") + b"\x18\x01\x18\x02"])
    assert json.loads(cat(data, "json/0.json", "--message=raw")) == {
        "1": {"1": 1},
        "2": "hi",
        "3": [1],
    }


def nested(depth):
    payload = b"\x18\x01"
    for _ in range(depth):
        payload = field(5, payload)
    return payload


def test_raw_features_follow_what_a_new_shard_shows(data):
    write_shard(data / "a", [b"\x08\x07" + nested(200), b"\x08\x07"])
    for count in (b"1\n", b"2\n"):
        assert cat(data, "where-1-eq-7/count", "--message=raw") == count
        assert cat(data, "by-1/7/count", "--message=raw") == count
        write_shard(data / "b", [field(5, b"text")])


@pytest.mark.parametrize("is_raw", [False, True])
@pytest.mark.parametrize(
    ("bad", "cause"),
    [(nested(3000), "100 levels"), (b"\x2a\x7f", "not valid protobuf")],
    ids=["deep", "cut"],
)
def test_a_record_that_does_not_parse_is_an_error_and_no_empty_object(
    data, described, is_raw, bad, cause
):
    options = ["--message=raw"] if is_raw else described
    write_shard(data / "a", [bad])
    assert cause in complaint("info", *options, data)
    write_shard(data / "b", [nested(99), bad[:-1] if is_raw else bad])
    assert cat(data, "json/1.json", *options).count(b"{") == 100
    assert "record 0" in complaint("cat", *options, data, "json/0.json")
    assert "record 1" in complaint("cat", *options, data, "json/2.json")
    assert len(info(*options, data)["warnings"]) == 2


@pytest.mark.parametrize(
    ("groups", "is_valid"),
    [
        (b"\x4b\x53\x54\x4c", True),
        (b"\x4b" * 100 + b"\x4c" * 100, True),
        (b"\x4b" * 101 + b"\x4c" * 101, False),
        (b"\x4b\x54", False),
        (b"\x4b\x53\x4c\x54", False),
        (b"\x4b\x08\x01", False),
        (b"\x4c", False),
    ],
    ids=["nested", "deep", "too deep", "mismatched", "crossed", "open", "unopened"],
)
def test_a_group_ends_with_its_own_number(data, described, groups, is_valid):
    write_shard(data / "a", [b"\x18\x01", groups + b"\x18\x02"])
    if is_valid:
        assert json.loads(cat(data, "json/1.json", *described)) == {"tag": 2}
    else:
        assert "not valid protobuf" in complaint("cat", *described, data, "json/1.json")


def test_fields_that_the_descriptor_lacks_get_a_warning(data, described):
    write_shard(data / "a", [pet(1) + field(99, b"new")])
    assert "has fields that zoo.Pet messages lack" in info(*described, data)["warnings"][0]


def test_bad_descriptions_are_refused(data, described, tmp_path):
    write_shard(data / "a", [pet(1)])
    assert "zoo.Pet" in complaint("info", *described, "--message=Cat", data, status=None)
    assert "--proto-path" in complaint("info", *described[:2], data)
    assert "needs --proto" in complaint("info", "--message=Pet", data, status=2)
    assert "excludes" in complaint("info", "--message=raw", "--format=lines", data, status=2)
    for name, content in [
        ("x.proto", b"message {"),
        ("set", b"\x0a\x7fcut"),
        ("big", bytes(2**24 + 1)),
    ]:
        assert name in complaint("info", "--proto", write(tmp_path / name, content), data)
    assert "16 MiB" in complaint("info", "--proto=/dev/zero", data)


def test_a_raw_message_costs_its_fields_and_not_all_that_are_known(data):
    wide = b"".join(varint(number << 3) + b"\1" for number in range(1, 18_000))
    write_shard(data / "a", [field(1, wide) + field(1, b"") * 1_000_000])
    assert len(json.loads(cat(data, "json/0.json", "--message=raw"))["1"]) == 1_000_001


# From descriptor.proto. Debian's protoc is older than editions, so these sets are put together here.
INT64, STRING, MESSAGE = 3, 9, 11
EXPLICIT, IMPLICIT, LEGACY_REQUIRED = b"\x08\x01", b"\x08\x02", b"\x08\x03"
LENGTH_PREFIXED, DELIMITED = b"\x28\x01", b"\x28\x02"


def number(tag, value):
    return varint(tag << 3) + varint(value)


def declared(name, tag, kind, features=b"", type_name=b"", is_repeated=False):
    label = number(4, 3 if is_repeated else 1)
    head = field(1, name) + number(3, tag) + label + number(5, kind) + field(6, type_name)
    return field(2, head + field(8, field(21, features)))


def edition_file(name, features, *members, edition=1000):
    head = field(1, name + b".proto") + field(12, b"editions") + number(14, edition)
    message = field(4, field(1, name) + b"".join(members))
    return field(1, head + field(8, field(50, features)) + message)


@pytest.mark.parametrize("edition", [1000, 1001], ids=["2023", "2024"])
@pytest.mark.parametrize(
    ("of_file", "of_field", "is_implicit"),
    [
        (b"", b"", False),
        (IMPLICIT, b"", True),
        (b"", IMPLICIT, True),
        (IMPLICIT, EXPLICIT, False),
        (IMPLICIT, LEGACY_REQUIRED, False),
    ],
)
def test_presence_in_editions(data, tmp_path, edition, of_file, of_field, is_implicit):
    members = [declared(b"n", 1, INT64, of_field), declared(b"s", 2, STRING)]
    files = edition_file(b"Other", IMPLICIT) + edition_file(
        b"E", of_file, *members, edition=edition
    )
    options = ["--proto", write(tmp_path / "set", files)]
    write_shard(data / "a", [field(2, b"unset"), number(1, 0), number(1, 5)])
    assert int(cat(data, "where-n-eq-0/count", *options)) == (2 if is_implicit else 1)
    assert json.loads(cat(data, "json/1.json", *options)) == ({} if is_implicit else {"n": 0})


def test_delimited_messages_in_editions(data, tmp_path):
    entry = field(1, b"Entry") + field(7, number(7, 1)) + declared(b"key", 1, STRING)
    members = [
        declared(b"n", 1, INT64),
        declared(b"other", 2, INT64),
        declared(b"group", 3, MESSAGE, type_name=b".E"),
        declared(b"sized", 4, MESSAGE, LENGTH_PREFIXED, b".E"),
        declared(b"map", 5, MESSAGE, type_name=b".E.Entry", is_repeated=True),
        field(3, entry + declared(b"value", 2, MESSAGE, type_name=b".E")),
    ]
    options = ["--proto", write(tmp_path / "set", edition_file(b"E", DELIMITED, *members))]
    inner = number(1, 7)
    kept = b"\x1b" + inner + b"\x1c" + field(4, inner) + field(5, field(1, b"k") + field(2, inner))
    write_shard(data / "a", [number(2, 1) + kept])
    assert unframe(cat(data, "drop-other/all.tfrecord", *options)) == [kept]


def test_a_later_edition_is_refused(data, tmp_path):
    write_shard(data / "a", [number(1, 5)])
    later = write(tmp_path / "set", edition_file(b"E", b"", declared(b"n", 1, INT64), edition=1002))
    assert "E.proto is of an edition after 2024" in complaint("info", "--proto", later, data)
