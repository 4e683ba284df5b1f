"""--join: the columns of a table as features."""

import json
import re

import pytest

from support.declared import write_photos
from support.episodes import write_episodes
from support.program import cat, complaint, info, ls, run
from support.shards import example, flip, labelled_images, png, unframe, write, write_shard


def records(source, *options, view="."):
    return [json.loads(line) for line in cat(source, f"{view}/all.jsonl", *options).splitlines()]


def column(source, key, *options, view="."):
    return [record.get(key) for record in records(source, *options, view=view)]


@pytest.fixture
def table(tmp_path):
    """table(TEXT) writes a file, and gives the option that joins it."""

    def option(text, name="t.csv", key="id"):
        return f"--join={write(tmp_path / name, text.encode())}:{key}"

    return option


@pytest.mark.parametrize("packing", ["", ".gz"])
def test_every_file_sees_the_new_values(data, table, packing):
    write_shard(data / f"a{packing}", labelled_images(range(4), 2))
    write_shard(data / f"b{packing}", labelled_images(range(4, 6), 2))
    fixes = table("id,label,score\n1,7,0.5\n4,,0.25\n99,1,1\n")
    assert column(data, "label", fixes) == [0, 7, 0, 1, 0, 1]
    assert column(data, "score", fixes) == [None, 0.5, None, None, 0.25, None]
    assert ls(data, "classes", fixes) == ["0", "1", "7"]
    assert cat(data, "classes/7/00000001.png", fixes) == png(1)
    assert column(data, "id", fixes, view="where-score-ge-0.5") == [1]
    assert unframe(cat(data, "all.tfrecord", fixes))[:2] == [
        labelled_images([0], 2)[0],
        example({"image": png(1), "id": 1, "label": 7, "score": 0.5}),
    ]
    assert "2 of the 6 records; 1 of its 3 rows matched none" in str(run("info", fixes, data))
    assert column(data, "label") == [0, 1, 0, 1, 0, 1]


def test_a_changed_table_gives_new_values(data, table):
    write_shard(data / "a", labelled_images(range(2)))
    for label in (5, 6):
        assert column(data, "label", table(f"id,label\n1,{label}\n")) == [0, label]


def test_joins_apply_in_turn(data, table):
    write_shard(data / "a", labelled_images(range(3)))
    owners = table("id,owner\n0,ann\n2,bo\n")
    terms = table('[{"owner": "bo", "terms": "free"}]', "terms.json", "owner")
    assert column(data, "terms", owners, terms) == [None, None, "free"]


@pytest.mark.parametrize(
    "cells, values",
    [
        (["1", "-2"], [1, -2]),
        (["1", "2.5"], [1.0, 2.5]),
        (["007", "1"], ["007", "1"]),
        (["+41", "1"], ["+41", "1"]),
        (["16777217", "0.5"], ["16777217", "0.5"]),
        (["123456789.0", "1.0"], ["123456789.0", "1.0"]),
        (["1700000060.25", "0.5"], ["1700000060.25", "0.5"]),
        (["1.5e30", "-.5"], [1.5e30, -0.5]),
        ([str(2**63), "1"], [str(2**63), "1"]),
        (["1e99", "1"], ["1e99", "1"]),
        (["0x10", "1"], ["0x10", "1"]),
        (["nan", "inf"], ["nan", "inf"]),
    ],
)
def test_a_new_column_has_the_first_kind_that_holds_it(data, table, cells, values):
    write_shard(data / "a", labelled_images(range(2)))
    found = column(data, "x", table(f"id,x\n0,{cells[0]}\n1,{cells[1]}\n"))
    assert found == values and list(map(type, found)) == list(map(type, values))


@pytest.mark.parametrize(
    "name, text",
    [
        ("t.csv", '\ufeffID,Label\r\n"1", 2\r\n\r\n'),
        ("t.csv", "id;label\n1;2\n"),
        ("t.csv", ",id,label\n0,1.0,2.0\n"),
        ("t.tsv", "id\tlabel\n1\t2\n"),
        ("t.json", '[{"id": 1, "label": 2}]'),
        ("t.json", '{"id": [1, 0], "label": [2, null]}'),
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(data, table, name, text):
    write_shard(data / "a", [example({"id": i, "label": i}) for i in range(2)])
    assert records(data, table(text, name)) == [{"id": 0, "label": 0}, {"id": 1, "label": 2}]


def test_the_table_of_a_view_joins_back_with_no_change(data, tmp_path):
    names = ["=1+1", "a,b", 'say "x"', "two\nlines", "007"]
    write_shard(data / "a", [example({"name": name, "same": name, "x": 0.1}) for name in names])
    path = write(tmp_path / "t.csv", cat(data, "all.csv"))
    assert records(data, f"--join={path}:name") == records(data)
    assert "matches 5 of the 5" in str(run("info", f"--join={path}:name", data))


@pytest.mark.parametrize(
    "text, cause",
    [
        ("id,label\n1,2\n01,3\n", "line 3: '1' comes a second time"),
        ("id,label\n50,2\n", "no record has the id of any row"),
        ("id,label\n1,cat\n", "line 2: 'cat' is no integer for label"),
        ("id,label\n1,2.5\n", "'2.5' is no integer"),
        ("id,image\n1,x\n", "no cell can replace it"),
        ("id,x,x\n1,2,3\n", "two columns are for x"),
        ("1,2\n2,3\n", "must be a header that calls a column id"),
        ("id\n1\n", "two columns or more"),
        ("", "with a header"),
    ],
)
def test_a_table_that_cannot_be_right_is_refused(data, table, text, cause):
    write_shard(data / "a", labelled_images(range(3)))
    assert cause in complaint("info", table(text), data)


def test_bad_options_are_refused(data, table):
    write_shard(data / "a", labelled_images(range(3)))
    assert "expected FILE:KEY" in complaint("info", "--join=t.csv", data, status=2)
    assert "cannot read it" in complaint("info", "--join=none.csv:id", data)
    assert "did you mean id" in complaint("info", table("id,x\n1,2\n", key="idd"), data)


def test_a_table_past_the_memory_is_refused_with_the_size_that_works(data, table):
    write_shard(data / "a", labelled_images(range(3)))
    scores = table("id,score\n" + "".join(f"{i},0.5\n" for i in range(100_000)))
    needed = re.search(r"--memory (\d+M)", complaint("info", "--memory=4M", scores, data))[1]
    assert column(data, "score", scores, f"--memory={needed}") == [0.5] * 3


def test_damage_stays_damage(data, table):
    path = write_shard(data / "a", labelled_images(range(3)))
    flip(path, 30)
    fixes = table("id,label\n0,9\n1,9\n")
    assert run("cat", fixes, data, "records/0", status=None).returncode != 0
    assert column(data, "label", fixes, view="intact") == [9, 2]


def test_steps_have_what_was_joined_to_their_episode(data, table):
    write_episodes(data / "a", [1, 2])
    grades = table("name,grade\nepisode 1,5\n", key="name")
    assert column(data, "grade", grades, view="steps") == [None, 5, 5]


def test_a_joined_data_set_keeps_its_splits_and_types(data, table):
    write_photos(data)
    before, after = info(data), info(table("id,label\n3,11\n"), data)
    assert after["splits"] == before["splits"] and after["skipped"] == []
    assert cat(data, "tensors/grid/3.npy", table("id,label\n3,11\n")) == cat(
        data, "tensors/grid/3.npy"
    )


def test_what_is_saved_is_as_private_as_the_table(data, table, tmp_path, index_dir):
    write_shard(data / "a", labelled_images(range(3)))
    run("index", data)
    before = set(index_dir.iterdir())
    secrets = table("id,secret\n1,hidden\n")
    (tmp_path / "t.csv").chmod(0o600)
    assert column(data, "id", secrets, view="where-secret-eq-hidden") == [1]
    assert {path.stat().st_mode & 0o77 for path in set(index_dir.iterdir()) - before} == {0}
