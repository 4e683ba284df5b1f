"""The files that --set names."""

import json

import pytest

from support.program import run
from support.shards import example, write, write_shard

NAMES = ["p1", "007", "a,b", 'say "hi"', "crème", "# 5", "x;y"]


@pytest.fixture
def chosen(data):
    """Gives the numbers of the records that a set chooses, and the messages."""
    records = [{"file/name": name, "id": 500 + i, "tags": [i, 9]} for i, name in enumerate(NAMES)]
    shard = write_shard(data / "a", map(example, records))

    def choose(key, name, text, view=".", status=0):
        content = text if isinstance(text, bytes) else text.encode()
        option = f"--set=s={write(data / name, content)}"
        result = run("cat", option, shard, f"{view}/where-{key}-in-s/all.jsonl", status=status)
        return [json.loads(line)["id"] - 500 for line in result.stdout.splitlines()], result.stderr

    return choose


@pytest.mark.parametrize(
    ("key", "name", "text", "numbers"),
    [
        ("file.name", "s.csv", '"007"\n"a,b"\n"say ""hi"""\n# 5\n', [1, 2, 3, 5]),
        ("file.name", "s.CSV", "File Name,\r\np1,\r\n,\r\n", [0]),
        ("file.name", "s.csv", '# bad\nwhy;file/name\n"too\ndark"; 007\nnone;\n', [1]),
        ("file.name", "s.csv", "x;y\n", [6]),
        ("file.name", "s.csv", 'p1\na,b\n"x;y"\n', [0, 2, 6]),
        ("file.name", "s.tsv", 'a,b\nsay "hi"\n', [2, 3]),
        ("file.name", "s.tsv", "id\tfile.name\n500\ta,b\n", [2]),
        ("file.name", "s.json", '["007", null, "cr\\u00e8me"]', [1, 4]),
        ("id", "s.csv", "id\n500\n503\n", [0, 3]),
        ("id", "s.csv", "photo\n500\n503\n", [0, 3]),
        ("id", "s.csv", ",id,why\n0,501.0,dark\n1,,none\n", [1]),
        ("id", "s.json", '[501, 502.0, "503"]', [1, 2, 3]),
        ("id", "s.json", '[{"why": [1], "id": 501}, {"id": 504}]', [1, 4]),
        ("id", "s.json", '{"bad": [{"id": 501}]}', [1]),
        ("id", "s.json", '{"why": ["dark"], "id": [502, 505]}', [2, 5]),
        ("id", "s.txt", "# bad\n501.0\n5.030000000000000000e+02\n501\n", [1, 3]),
    ],
)
def test_sets_as_people_keep_them(chosen, key, name, text, numbers):
    assert chosen(key, name, text) == (numbers, "")


def test_all_csv_is_a_set_of_its_own_values(data, tmp_path):
    names = ["-cB2", "=1+1", "@me", "+", "'-quoted", "'plain", "plain", "a,b"]
    write_shard(data / "a", [example({"name": name}) for name in [*names, "other", "cB2"]])
    table = write(tmp_path / "s.csv", run("cat", data, f"take-{len(names)}/all.csv").stdout)
    result = run("cat", f"--set=s={table}", data, "where-name-in-s/all.jsonl")
    assert [json.loads(line)["name"] for line in result.stdout.splitlines()] == names
    assert not result.stderr


def test_a_plain_set_keeps_its_meaning(chosen):
    assert chosen("file.name", "s.txt", "\n".join(["# all", *NAMES])) == (list(range(7)), "")
    assert chosen("tags", "s.txt", "0\n9\n1\n") == (list(range(7)), "")


@pytest.mark.parametrize(
    ("key", "name", "text", "cause"),
    [
        ("file.name", "s.csv", "photo,why\np1,dark\n", "no header calls one file.name"),
        ("id", "s.csv", "id,why\n500,a,b\n", "line 2 has 3 columns"),
        ("file.name", "s.csv", "Bad\n\nfile/name,why\np1,dark\n", "line 3 looks like a header"),
        ("file.name", "s.json", '["p1",]', "not valid JSON"),
        ("file.name", "s.json", '{"p1": true}', "no list or table"),
        ("file.name", "s.yaml", "- p1\n", "markup or code"),
        ("file.name", "s.jsonl", '"p1"\n', "markup or code"),
        ("id", "s.json", "[500, 501.5]", "item 2: '501.5' is not a value"),
        ("id", "s.csv", "id\n5.01E+04\n", "line 2: '5.01E+04' is not a value"),
        ("id", "s.txt", "9007199254740993.0", "is not a value"),
        ("id", "s.txt", "1.000", "is not a value"),
    ],
)
def test_other_sets_are_refused(chosen, key, name, text, cause):
    assert cause in chosen(key, name, text, status=1)[1]


@pytest.mark.parametrize(
    ("view", "text", "numbers", "words"),
    [
        (".", "p1\np2\n", [0], "1 of 2 values matches no record, such as 'p2'\n"),
        ("repeat-1", "p3\np2\n", [], "2 of 2 values match no record, such as 'p3'\n"),
        ("skip-1", "p1\n007\n", [1], "1 of 2 values matches no record of this view"),
        (".", "cre\u0300me", [], "(NFD)"),
        (".", "crème".encode("cp1252"), [], "not UTF-8"),
        (".", '["p1"]', [], "only a .csv, .tsv or .json file"),
        (".", "\n", [], "has no values"),
    ],
)
def test_values_that_match_nothing_get_a_warning(chosen, view, text, numbers, words):
    found, messages = chosen("file.name", "s.txt", text, view)
    assert found == numbers and words in messages and messages.count("warning") == 1
