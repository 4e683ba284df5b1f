"""CSV, summary.json and the layout of Parquet. Its values are with the tools that read it."""

import csv
import io
import json
import math
import re

import pytest

from support.parquet import first_column_layouts, row_groups
from support.program import cat, complaint, ls, run
from support.shards import example, flip, png, write, write_shard


def rows_of(content):
    return list(csv.reader(io.StringIO(content.decode(), newline=""), strict=True))


def test_csv_has_each_kind_of_value(data):
    full = {
        "n": -1,
        "x": 0.1,
        "t": 'a,"b"\r\né',
        "l": ['q"', b"\0"],
        "b": png(1),
        "nan": [math.nan, 1.0],
    }
    records = [
        example(full, {"s": [[1, 2], None]}),
        example({"x": -math.inf, "t": "", "l": bytes, "n": int}),
    ]
    write_shard(data / "a", records)
    header, first, _ = rows_of(content := cat(data, "all.csv"))
    assert len(header) == len(first)
    row = dict(zip(header, first))
    assert header == ["b", "l", "n", "nan", "t", "x", "s"]
    assert (row["n"], row["x"], row["t"]) == ("-1", "0.1", full["t"])
    whole = json.loads(cat(data, "json/0.json"))
    for key in ("b", "l", "nan", "s"):
        assert json.loads(row[key]) == (whole["context"] | whole["feature_lists"])[key]
    assert content.endswith(b'\r\n,"[]",,,"",-Infinity,\r\n')
    assert cat(data, "skip-1/keep-x/all.csv", "--nan-as-null") == b'x\r\n""\r\n'
    assert ls(data, "batch-1-csv") == ["00000000.csv", "00000001.csv"]
    assert rows_of(cat(data, "batch-1-drop-csv/0.csv")) == [header, first]


def test_csv_holds_no_formula(data):
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", "\t=1", "\r=1", '=",']
    write_shard(data / "a", [example({"=key": text}) for text in [*texts, "a=1"]])
    assert rows_of(cat(data, "all.csv")) == [*([f"'{text}"] for text in ["=key", *texts]), ["a=1"]]


def test_a_huge_text_is_one_field(data):
    text = 'é"\n' * 1_000_000
    write_shard(data / "a", [example({"one": text, "two": [text, "x"]})])
    csv.field_size_limit(10**8)
    one, two = rows_of(cat(data, "all.csv", "--memory=4M"))[1]
    assert one == text and json.loads(two) == [text, "x"]


def summary(source, view=".", *options):
    return json.loads(cat(source, f"{view}/summary.json", *options))


def test_parquet_gives_each_class_a_name_of_its_own(data):
    write_shard(data / "a", [example({"label": i}) for i in range(3)])
    write(data / "label.labels.txt", b"2\nb\n")
    assert b'"names":["2","b","2 2"]' in cat(data, "all.parquet")


def midpoints(content):
    """parquet-mr gives a row group to the split that holds this offset, if any does."""
    return [
        chunks[0][0] + sum(size for _, size in chunks) // 2 for _, chunks in row_groups(content)
    ]


@pytest.mark.parametrize("first", ["light", "heavy", "heavy but rare"])
def test_the_midpoint_of_each_row_group_is_inside_the_file(data, first):
    write_shard(data / "a", first_column_layouts(100)[first])
    for path in ("all.parquet", "take-1/all.parquet", "shuffle-1/batch-45-parquet/1.parquet"):
        content = cat(data, path)
        assert max(midpoints(content)) < len(content), path


def test_row_groups_are_spread_over_a_large_file(data):
    write_shard(data / "a", first_column_layouts(100)["light"])
    content = cat(data, "repeat-10/all.parquet")
    assert {3 * point // len(content) for point in midpoints(content)} >= {0, 1, 2}

    end = len(b"PAR1")
    for offset, size in sorted(chunk for _, chunks in row_groups(content) for chunk in chunks):
        assert offset >= end and content[end:offset] == bytes(offset - end)
        assert content[offset : offset + 2] == b"\x15\0", "the header of a data page"
        end = offset + size


def test_a_summary(data):
    def record(i):
        reals = {"x": [math.nan, i / 2]} if i % 2 else {"x": float}
        return example(
            {"id": 2**62 + i, "t": f'"{i % 2}', "b": b"\0", "m": [1, 0.5][i % 2]} | reals,
            {"s": [1, [2, 2]]},
        )

    write_shard(data / "a.gz", map(record, range(1001)))
    assert summary(data, "pick-3,0,3,1") == {
        "count": 4,
        "features": {
            "b": {"records": 4, "values": 4},
            "id": {
                "records": 4,
                "values": 4,
                "min": 2**62,
                "max": 2**62 + 3,
                "mean": 2.0**62,
                "nan": 0,
            }
            | {"counts": {str(2**62): 1, str(2**62 + 1): 1, str(2**62 + 3): 2}},
            "m": {"records": 4, "values": 4, "min": 0.5, "max": 1, "mean": 0.625, "nan": 0},
            "t": {"records": 4, "values": 4, "counts": {'"0': 1, '"1': 3}},
            "x": {"records": 4, "values": 6, "min": 0.5, "max": 1.5, "mean": 3.5 / 3, "nan": 3},
            "s": {
                "records": 4,
                "values": 12,
                "min": 1,
                "max": 2,
                "mean": 5 / 3,
                "nan": 0,
                "counts": {"1": 4, "2": 8},
            },
        },
    }
    assert "counts" not in summary(data)["features"]["id"]
    assert set(
        summary(data, "take-1000/repeat-99999/shuffle-1")["features"]["id"]["counts"].values()
    ) == {99999}
    assert summary(data, "skip-1001/keep-x") == {
        "count": 0,
        "features": {
            "x": {"records": 0, "values": 0, "min": None, "max": None, "mean": None, "nan": 0}
        },
    }


def test_a_damaged_record_fails_the_tables_that_have_it(data):
    flip(write_shard(data / "a", [example({"n": i, "pad": bytes(3000)}) for i in range(3)]), 4000)
    for name in ("all.csv", "all.parquet", "keep-n/all.parquet"):
        assert "record 1" in complaint("cat", data, name)
        assert cat(data, f"intact/{name}") == cat(data, f"step-2/{name}")


def assert_advice_is_enough(data, path):
    """Returns it, in MiB."""
    (advised,) = re.findall(r"needs --memory (\d+)M", complaint("cat", "--memory=1M", data, path))
    assert run("ls", "-l", f"--memory={advised}M", data, path).stdout
    return int(advised)


@pytest.mark.parametrize(
    ("value", "view", "most"),
    [
        (lambda key, i: i, ".", 12),
        (lambda key, i: i if key < 15 else i % 2, ".", 3),
        (lambda key, i: f"{i}" + "x" * (i // 8), ".", 32),
        (lambda key, i: i, "repeat-70/step-3", 12),
    ],
    ids=["integers", "flags", "growing texts", "with copies"],
)
def test_a_summary_asks_for_enough_memory(data, value, view, most):
    records = (
        {f"k{k}": value(k, i) for k in range(60)} | {"pad": bytes(5000)} for i in range(1000)
    )
    write_shard(data / "a", map(example, records))
    assert assert_advice_is_enough(data, f"{view}/summary.json") <= most


@pytest.mark.parametrize(("key_size", "views"), [(200, "repeat-40"), (1, "repeat-200/sort-big")])
def test_parquet_asks_for_enough_memory(data, key_size, views):
    """With long keys, or with far more row groups at its end than its start suggests."""
    keys = {f"{k:0{key_size}}": 1 for k in range(500)}
    write_shard(data / "a", [example(keys | {"big": n, "blob": bytes(n << 20)}) for n in (1, 3)])
    assert assert_advice_is_enough(data, f"{views}/all.parquet") < 40


def test_an_endless_parquet_file_is_refused_without_measuring_it_all(data):
    write_shard(data / "a", [example({f"{k}": 1 for k in range(5000)} | {"blob": bytes(3 << 20)})])
    said = complaint("cat", data, f"repeat-{2**30}/all.parquet")
    assert int(re.search(r"needs --memory (\d+)M", said)[1]) > 2**30 * 5000 * 70 >> 20
