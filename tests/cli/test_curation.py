"""Operators that name keys, on awkward values; and export --shards."""

import gzip
import json
import math
import os

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import (
    entry,
    example,
    feature,
    field,
    flip,
    labelled_images,
    png,
    unframe,
    write,
    write_shard,
)


def column(data, values):
    return write_shard(
        data / "a",
        [example({"i": i} | ({} if v is None else {"k": v})) for i, v in enumerate(values)],
    )


def order(source, view, *options):
    return [
        int(row.split()[1]) for row in cat(source, f"{view}/origin.tsv", *options).splitlines()[1:]
    ]


def test_kept_entries_keep_their_bytes_and_order(data):
    unpacked = entry("z", field(3, b"\x08\x01\x08\x02"))
    big, small, unknown = entry("big", feature(bytes(999))), entry("a", feature(1.5)), b"\x18\x07"
    lists = field(2, entry("steps", field(1, feature(1))))
    write_shard(data / "a.gz", [field(1, unpacked + big + small) + lists + unknown, b""])
    assert unframe(cat(data, "keep-big,z/all.tfrecord")) == [field(1, unpacked + big), b""]
    assert cat(data, "drop-big/drop-z/records/0") == field(1, small) + lists + unknown
    assert cat(data, "keep-steps/records/0") == field(1, b"") + lists
    assert cat(data, "drop-steps/keep-a/all.jsonl") == b'{"a":1.5}\n{}\n'
    assert cat(data, "keep-a/all.idx") == b"0 %d\n%d 16\n" % ((len(small) + 18,) * 2)


def test_a_dropped_feature_is_in_no_layout(data, tmp_path):
    secret = {"secret": "swordfish", "number": 424242}
    write_shard(data / "a", [example({"image": png(i), "label": i} | secret) for i in range(2)])
    run("export", data, "drop-secret,number", tmp_path / "out")
    files = [path for path in (tmp_path / "out").rglob("*") if path.is_file()]
    whole = ["all.tfrecord", "all.jsonl", "all.tar", "all.csv", "all.parquet", "summary.json"]
    contents = [path.read_bytes() + bytes(path.relative_to(tmp_path)) for path in files]
    contents += [cat(data, f"drop-secret,number/{name}") for name in whole]
    contents = [c.replace(b"drop-secret,number", b"") for c in contents]  # The page has its path.
    assert len(files) > 15
    assert not [c for c in contents if any(word in c for word in (b"secret", b"sword", b"number"))]
    assert ls(data, "keep-secret") == [
        "count",
        "info.json",
        "index.html",
        "records",
        "batches",
        "json",
        "features",
    ]
    for path in ("images", "features/image", "where-label-eq-1", "sort-label", "keep-label"):
        assert "keep or drop has left out" in complaint("ls", data, f"keep-secret/{path}")
    assert "leave no feature" in complaint("ls", data, "keep-label/drop-label")


def test_a_record_that_does_not_parse_cannot_be_narrowed(data):
    write_shard(data / "a", [*labelled_images(range(2)), b"a secret"])
    for path in ("records/2", "all.tfrecord", "all.tar"):
        assert "record 2" in complaint("cat", data, f"drop-id/{path}")


def test_other_protobufs_are_narrowed_and_tabled(data):
    def item(number):
        return field(2, b"\x08%c" % number + field(2, b"\xff"))

    write_shard(data / "a", [b"\x08\x07" + item(1) + field(2, field(2, b"\xfe")) + item(3)])
    raw = "--message=raw"
    assert cat(data, "keep-2.1/records/0", raw) == field(2, b"\x08\x01") + field(2, b"") + field(
        2, b"\x08\x03"
    )
    assert cat(data, "drop-2.1,2.2/records/0", raw) == b"\x08\x07"
    assert cat(data, "drop-2.2/json/0.json", raw) == b'{"1":7,"2":[{"1":1},{},{"1":3}]}\n'
    assert cat(data, "drop-2.2/all.csv", raw) == b'1,2/1\r\n7,"[1,null,3]"\r\n'


def test_every_value_has_a_name_that_finds_it(data):
    long = "x" * 300
    values = [
        "",
        ".",
        "..",
        "a/b",
        "a,b",
        "é ü",
        "~",
        b"\0\xff\n",
        "/" * 90,
        long + "1",
        long + "2",
        "x" * 255,
    ]
    column(data, [*values, None])
    names = ls(data, "by-k")
    assert names[:3] + names[4:5] == ["~", "~00~FF~0A", "~2E", "~2F" * 48 + "~~4"]
    assert {"a~2Fb", "a,b", "é ü", "~7E", "x" * 255} < set(names)
    assert sorted(order(data, f"by-k/{name}") for name in names) == [
        [i] for i in range(len(values))
    ]
    assert ls(data, "pick-3,3,12/by-k") == ["a~2Fb"]
    assert order(data, "by-k/~61~2fb") == order(data, "where-k-eq-a~2Fb")
    for wrong in ("b", "~~99", "x~~4"):
        assert "no record" in complaint("ls", data, f"by-k/{wrong}")


def test_a_record_is_under_each_of_its_values_once(data):
    column(data, [[5, -2, 5], [-(2**63)], int, [5]])
    assert ls(data, "by-k") == [str(-(2**63)), "-2", "5"]
    assert order(data, "by-k/5") == [0, 3]
    assert order(data, "pick-3,0,3/by-k/5") == [3, 0, 3]
    assert order(data, "has-k") == [0, 1, 3] and order(data, "lacks-k") == [2]
    assert "holds integers" in complaint("ls", data, "by-k/x")


def test_floats_sort_with_nan_and_then_none_last(data):
    column(data, [None, math.nan, 0.0, -math.inf, -0.0, 1e-40, -math.nan, math.inf])
    assert order(data, "sort-k") == [3, 2, 4, 5, 7, 1, 6, 0]
    assert order(data, "sort-k-desc") == [7, 5, 2, 4, 3, 1, 6, 0]
    assert order(data, "unique-k") == [0, 1, 2, 3, 5, 7]
    assert "floats" in complaint("ls", data, "by-k")


def test_unique_compares_whole_lists_and_whole_values(data):
    big = bytes(3_000_000)
    assert order(column(data, [[1, 2], [1, 3], [1, 2], [1], None, None]), "unique-k") == [
        0,
        1,
        3,
        4,
        5,
    ]
    assert order(column(data, [["ab", "c"], ["a", "bc"], ["ab", "c"]]), "unique-k") == [0, 1]
    assert order(column(data, [big + b"a", big + b"b", big + b"a"]), "unique-k", "--memory=4M") == [
        0,
        1,
    ]
    assert "limit for sorting" in complaint("cat", data, "sort-k/origin.tsv")
    assert order(column(data, [b"b" + big, b"ab", b"a" + big]), "sort-k") == [2, 1, 0]
    assert "several kinds" in complaint("ls", column(data, [1, "a"]), "unique-k")


def test_prefix_and_contains_go_by_bytes(data):
    across_a_seam = [bytes(2**20 - shift) + b"needle" + bytes(2**21) for shift in range(18, 50, 3)]
    column(data, ["a/b", "xa/b,c", None, *across_a_seam])
    assert order(data, "where-k-prefix-a~2F") == [0]
    assert order(data, "where-k-contains-b,c") == [1]
    assert len(order(data, "where-k-contains-needle", "--memory=4M")) == len(across_a_seam)
    assert "holds no bytes" in complaint("ls", data, "where-i-prefix-1")


def test_named_views_can_be_combined(data):
    column(data, range(10))
    views = [
        "--view=a.b=take-3",
        "--view=c=sort-k-desc",
        "--view=d=keep-k",
        "--view=e=concat-a.b,a.b",
    ]
    assert order(data, "mix-a.b.1,c.2", *views) == [9, 0, 8, 7, 1, 6, 5, 2, 4, 3]
    assert order(data, "concat-e,a.b", *views) == [0, 1, 2] * 3
    assert cat(data, "concat-d,d/json/11.json", *views) == b'{"k":1}\n'
    for path, cause in [
        ("concat-c,d", "differ in keep or drop"),
        ("mix-c", "needs a weight"),
        ("mix-c.0", "needs a weight"),
        ("mix-c.01", "no leading zero"),
        ("mix-c.1000001", "limit"),
        ("concat-f", "no --view"),
        ("take-5/concat-c", "only at the root"),
    ]:
        assert cause in complaint("ls", *views, data, path)


@pytest.mark.parametrize(
    "name", ["all.tfrecord", "all.jsonl", "all.tar", "all.csv", "all.parquet", "tensors/id/all.npy"]
)
@pytest.mark.parametrize("ending", ["", ".gz"])
def test_shards_are_cut_as_parts_are(data, tmp_path, name, ending):
    write_shard(data / "a", labelled_images(range(11)))
    run("export", "--shards=3", data, f"shuffle-1/{name}", tmp_path / f"new/train.x{ending}")
    names = [f"train.x-0000{i}-of-00003{ending}" for i in range(3)]
    assert sorted(os.listdir(tmp_path / "new")) == names
    for i, shard in enumerate(names):
        content = (tmp_path / "new" / shard).read_bytes()
        assert (gzip.decompress(content) if ending else content) == cat(
            data, f"shuffle-1/part-{i}-of-3/{name}"
        )


def test_a_set_of_shards_is_written_whole_or_not_at_all(data, tmp_path):
    shard, out = write_shard(data / "a", labelled_images(range(3))), tmp_path / "out"
    run("export", "--shards=5", data, "all.tfrecord", out / "t.tfrecord")
    assert info(out)["count"] == 3 and not info(out)["warnings"]
    assert "exists" in complaint("export", "--shards=5", data, "all.tfrecord", out / "t.tfrecord")
    assert "would mix" in complaint(
        "export", "--shards=2", data, "all.tfrecord", out / "t.tfrecord"
    )
    assert "--shards cuts" in complaint("export", "--shards=2", data, "records", out, status=2)

    before = {path: path.read_bytes() for path in out.iterdir()}
    flip(shard, shard.stat().st_size - 9)
    assert "intact/" in complaint(
        "export", "--force", "--shards=5", data, "keep-id/all.tfrecord", out / "t.tfrecord"
    )
    assert {path: path.read_bytes() for path in out.iterdir()} == before
    assert json.loads(cat(data, "summary.json"))["damaged"] == 1


def test_an_unknown_second_field_is_kept_or_dropped_whole(data):
    unknown = field(2, b"hello world")
    write_shard(data / "a", [example({"a": 1, "b": 2}) + unknown])
    assert cat(data, "drop-b/records/0") == example({"a": 1}) + unknown
    assert cat(data, "keep-a/records/0") == example({"a": 1})


def test_label_names_the_label(data):
    key, option = "image.class.label", "--set=s=" + str(write(data / "s.csv", b"x,label\n0,1"))
    shard = write_shard(
        data / "a", [example({"image/class/label": i * i % 3, "id": i}) for i in range(9)]
    )
    views = "where-@-eq-1 where-@-in-s by-@/1 sort-@-desc unique-@ stratify-@ balance-@ has-@"
    paths = [f"{view}/all.jsonl" for view in [*views.split(), "keep-@", "drop-@", "lacks-@"]]
    for path in [*paths, "arrays/@.npy", "features/@/1.txt"]:
        by_role, by_name = (cat(shard, path.replace("@", name), option) for name in ("label", key))
        assert by_role == by_name
    assert cat(shard, "where-label-eq-4/count", "--label=id") == b"1\n"
    assert "left out label" in complaint("ls", shard, "keep-id/sort-label")
    write_shard(shard, [example({"label": 1, "id": 2})])
    assert cat(shard, "where-label-eq-1/count", "--label=id") == b"1\n"
