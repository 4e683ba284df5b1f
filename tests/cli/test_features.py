"""Features as files."""

import io
import json
import os
import re
import struct
import tarfile

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import example, field, labelled_images, png, write, write_shard

JPEG = b"\xff\xd8\xff\xe0 not much of one"


def lines(source, path="all.jsonl", *options):
    return [json.loads(line) for line in cat(source, path, *options).splitlines()]


def members(content):
    with tarfile.open(fileobj=io.BytesIO(content)) as archive:
        assert all((m.mode, m.uid, m.gid, m.mtime) == (0o444, 0, 0, 0) for m in archive)
        return [(member.name, archive.extractfile(member).read()) for member in archive]


def test_json_keeps_absent_null_and_empty_apart(data):
    write_shard(
        data / "a",
        [
            example({"one": 2**63 - 1, "many": [-1, -(2**63)], "f": 0.1, "b": "é\n", "none": None}),
            example({"one": int, "many": 7, "f": float("nan"), "b": JPEG}),
            example({"many": int, "f": float("-inf"), "b": b"a\0"}),
            example({"many": None, "f": 3.0, "b": b""}),
            b"",
        ],
    )
    assert cat(data, "all.jsonl").decode().splitlines() == [
        '{"b":"é\\n","f":0.1,"many":[-1,-9223372036854775808],"none":null,"one":9223372036854775807}',
        '{"b":{"bytes":20,"type":"jpg"},"f":"NaN","many":[7],"one":null}',
        '{"b":{"bytes":2,"type":"bin"},"f":"-Infinity","many":[]}',
        '{"b":"","f":3.0,"many":null}',
        "{}",
    ]
    assert [line.get("one") for line in lines(data, "take-2/all.jsonl", "--list", "one")] == [
        [2**63 - 1],
        [],
    ]
    assert cat(data, "json/4.json") == b"{}\n"
    assert "no record has this feature" in complaint("info", "--list", "nope", data)
    assert info(data)["features"][2] == {
        "dtype": "int64",
        "shape": [-1],
        "key": "many",
        "path_name": "many",
        "kinds": ["none", "int64"],
        "lengths": {"min": 0, "max": 2},
        "records": 4,
        "sequence": False,
    }


def test_one_sequence_example_gives_all_records_its_form(data):
    write_shard(data / "a", [example({"x": 1})])
    write_shard(data / "b", [example({"x": 2}, {"x": [[3, 4], 5, None], "frames": [png(1), JPEG]})])
    first, second = lines(data)
    assert first == {"context": {"x": 1}, "feature_lists": {}}
    assert second["feature_lists"]["x"] == [[3, 4], [5], None]
    plain, frames, listed = ls(data, "features")
    assert (plain, frames, listed[:2]) == ("x", "frames", "x~")
    assert cat(data, f"features/{listed}/1.txt") == b"3\n4\n5\n"
    assert ls(data, "features/frames") == ["00000001-000.png", "00000001-001.jpg"]


def test_other_protobufs_get_raw_layouts_only(data):
    events = [b"\x09" + bytes(8) + field(3, b"brain.Event:2")] * 3
    write_shard(data / "events", events)
    assert ls(data) == ["README", "count", "info.json", "index.html", "records", "batches"]
    assert members(cat(data, "take-1/all.tar")) == [("00000000.bin", events[0])]

    write_shard(data / "a", labelled_images([5]))
    assert re.search("events does not hold Examples.*--exclude", info(data)["warnings"][0])
    assert lines(data)[1:] == [{}] * 3
    assert ls(data, "images") == ["00000000.png", "metadata.jsonl"]
    assert members(cat(data, "all.tar"))[-1] == ("00000003.bin", events[0])
    assert "arrays" not in ls(data)


def test_feature_files(data):
    many = [i / 4 for i in range(100)]
    write_shard(
        data / "a",
        [
            example({"a/n": many, "v": ["x", JPEG, b"\xff"]}),
            example({"a/n": float}),
            example({"a/n": 2.5, "v": ""}),
        ],
    )
    assert ls(data, "features") == ["a.n", "v"]
    assert ls(data, "features/a.n") == ["00000000.txt", "00000002.txt"]
    assert cat(data, "features/a.n/0.txt").decode() == "".join(f"{value}\n" for value in many)
    assert ls(data, "features/v") == [
        "00000000-000.txt",
        "00000000-001.jpg",
        "00000000-002.bin",
        "00000002-000.txt",
    ]
    assert cat(data, "pick-2,0/features/v/1-1.jpg") == JPEG
    assert "no such value" in complaint("cat", data, "features/a.n/1.txt")


def test_images_and_their_metadata(data):
    records = [
        {"a": "text", "photo": png(0), "file_name": "mine"},
        {"a": "no image"},
        {"photo": JPEG, "z": 1},
    ]
    write_shard(data / "a", map(example, records))
    assert ls(data, "images") == ["00000000.png", "00000002.jpg", "metadata.jsonl"]
    assert cat(data, "images/metadata.jsonl").decode().splitlines() == [
        '{"a":"text","file_name":"00000000.png","file_name~":"mine"}',
        '{"file_name":"00000002.jpg","z":1}',
    ]
    assert "one encoded image a record" in complaint("ls", "--image", "a", data)
    assert "one encoded image a record" in complaint("ls", "--image", "z", data)


def test_classes_sort_by_label_and_agree_between_views(data):
    write_shard(
        data / "a",
        [
            example({"image": png(i), "label": label, "kind": f"k{i % 2}"})
            for i, label in enumerate([10, 0, -1, 10])
        ],
    )
    assert ls(data, "classes") == ls(data, "take-1/classes") == ["00", "10"]
    assert info(data)["classes"] == [
        {"id": 0, "label": 0, "folder": "00"},
        {"id": 1, "label": 10, "folder": "10"},
    ]
    assert ls(data, "take-1/classes/00") == []
    assert ls(data, "pick-3,2,1,0/classes/10") == ["00000000.png", "00000003.png"]
    assert cat(data, "pick-3,2,1,0/classes/10/3.png") == png(0)
    assert "no record of this folder" in complaint("cat", data, "classes/10/1.png")
    assert ls(data, "classes/k1", "--label", "kind") == ["00000001.png", "00000003.png"]
    assert dict(members(cat(data, "all.tar", "--label", "kind")))["00000001.cls"] == b"1"


@pytest.mark.parametrize("length", [1, 33])
def test_arrays(data, length):
    write_shard(
        data / "a",
        [
            example({"i": [-i] * length, "f": [i / 2] * length, "ragged": [1] * (i + 1)})
            for i in range(3)
        ],
    )
    assert ls(data, "arrays") == ["f.npy", "i.npy"]
    content = cat(data, "pick-2,1/arrays/i.npy")
    assert f"'<i8', 'fortran_order': False, 'shape': (2, {length})".encode() in content[:128]
    assert content[128:] == struct.pack(f"<{2 * length}q", *[-2] * length, *[-1] * length)
    assert cat(data, "skip-2/arrays/f.npy")[128:] == struct.pack("<f", 1) * length


@pytest.mark.parametrize(
    ("condition", "positions"),
    [
        ("n-eq-2", [0, 1]),
        ("n-eq--5,9", [2, 3]),
        ("n-ne-2,9", [2, 4]),
        ("n-lt-2", [0, 2]),
        ("n-ge-9", [3]),
        ("f-eq-0.1", [0]),
        ("f-gt-0.1", [1]),
        ("f-le-1e-1", [0]),
        ("f-eq-nan", [2]),
        ("s-eq-a~2Fb~2Cc", [0]),
        ("s-eq-", [1]),
        ("s-gt-b", [2]),
        ("n-eq-x-eq-1", [4]),
    ],
)
def test_where(data, condition, positions):
    records = [
        {"n": [1, 2], "f": 0.1, "s": "a/b,c"},
        {"n": 2, "f": 0.5, "s": ""},
        {"n": -5, "f": float("nan"), "s": "z" * 1000},
        {"n": [3] * 100 + [9]},
        {"n-eq-x": 1},
    ]
    write_shard(data / "a", map(example, records))
    rows = cat(data, f"where-{condition}/origin.tsv").splitlines()[1:]
    assert [int(row.split(b"\t")[1]) for row in rows] == positions


def test_tar_samples(data):
    large = png(0) + os.urandom(700_000)
    write_shard(
        data / "a",
        [example({"image": large, "label": 7, "a/b": ["x", JPEG]}), *labelled_images([1])],
    )
    sample = members(cat(data, "batch-1-tar/0.tar"))
    assert sample == [
        ("00000000.png", large),
        ("00000000.cls", b"7"),
        ("00000000.json", cat(data, "json/0.json")),
        ("00000000.a.b-000.txt", b"x"),
        ("00000000.a.b-001.jpg", JPEG),
    ]
    assert members(cat(data, "all.tar"))[:5] == sample
    assert len(cat(data, "skip-2/all.tar")) == 1024


HOSTILE = [
    b"",
    b".",
    b"..",
    b"../../up",
    b"/etc/x",
    b"a/b",
    b"a.b",
    b"A.b",
    b"a b",
    b"a\nb",
    b"\0",
    b"\xff",
    b"-rf",
    b'"',
    b"x" * 300,
    b"x" * 301,
]


def test_users_text_stays_data(data, tmp_path):
    shard = write_shard(
        data / 'tab\there\n"\\',
        [
            example({"image": png(i), "label": text} | dict.fromkeys(HOSTILE, text))
            for i, text in enumerate(HOSTILE)
        ],
    )
    out = tmp_path / "deep" / "er" / "out"
    run("export", shard, "", out)
    assert os.listdir(tmp_path / "deep") == ["er"]
    assert os.listdir(out.parent) == ["out"]
    assert len(os.listdir(out / "features")) == len(HOSTILE) + 2
    assert [len(os.listdir(folder)) for folder in (out / "classes").iterdir()] == [1] * len(HOSTILE)
    assert all(re.fullmatch(r"[\w~-][\w.~-]*", path.name, re.ASCII) for path in out.rglob("*"))

    mapping = {entry["key"]: entry["path_name"] for entry in info(shard)["features"]}
    assert mapping["a.b"] == "a.b"
    assert mapping["a/b"].startswith("a.b~")
    assert lines(shard)[9]["a\nb"] == "a\nb"
    assert all(len(line) == len(HOSTILE) + 2 for line in lines(shard))
    names = [name.lower() for name, _ in members(cat(shard, "take-1/all.tar"))]
    assert len(set(names)) == len(HOSTILE) + 4
    assert all(re.fullmatch(r"00000000\.[\w.~-]+", name) for name in names)
    assert cat(shard, "take-1/origin.tsv").decode().splitlines()[1].split("\t") == [
        "0",
        "0",
        f'{data}/tab\\there\\n"\\\\',
        "0",
        "0",
    ]


def test_a_lone_key_that_ends_in_label_is_the_label(data):
    write_shard(data / "a", [example({"image": png(0), "train/label": 3})])
    assert ls(data, "classes") == ["3"]
    write_shard(data / "a", [example({"image": png(0), "train/label": 3, "test/label": 1})])
    assert "--label names one" in complaint("ls", data, "classes")


def test_a_side_file_in_use_is_not_listed_as_skipped(data):
    write_shard(data / "a", [example({"image": png(0), "label": i}) for i in range(2)])
    names, unused = write(data / "names.txt", b"a\nb\n"), write(data / "notes.txt", b"x\n")
    skipped = info(f"--class-names={names}", data)["skipped"]
    assert [file["path"] for file in skipped] == [str(unused)]
