"""hash-, which keeps a record on its side of a cut whatever else is in the data."""

import random
from types import SimpleNamespace

import pytest

from support import model
from support.program import cat, complaint
from support.riegeli import array_record
from support.shards import example, flip, frames, noise, unframe, write, write_shard


def numbers_in(source, view, *options):
    rows = cat(source, f"{view}/origin.tsv", *options).splitlines()[1:]
    return [int(row.split(b"\t")[1]) for row in rows]


def within(values, start, end):
    return [i for i, value in enumerate(values) if start <= model.bucket(value) < end]


def test_the_buckets_never_change(data):
    write_shard(data / "a", [example({"id": value}) for value in ("123456789", bytes, "-1")])
    write_shard(data / "b", [example({"n": value}) for value in (123456789, -1)])
    assert [model.bucket(value) for value in (b"123456789", b"", b"-1")] == [2, 35, 8]
    for bucket, texts, integers in [(2, [0], [0]), (35, [1], []), (8, [2], [1])]:
        assert numbers_in(data / "a", f"hash-id-{bucket}pct..{bucket + 1}pct") == texts
        assert numbers_in(data / "b", f"hash-n-{bucket}pct..{bucket + 1}pct") == integers


def random_record(generator, number):
    texts = [b"", generator.randbytes(9), f"é{number % 40}", [b"first", b"%d" % number], bytes]
    integers = [number, -number, 2**63 - 1, -(2**63), [number % 9, number], int]
    features = {"text": generator.choice(texts), "n": generator.choice(integers)}
    features = {key: value for key, value in features.items() if generator.random() < 0.9}
    stored = example(features | {"id": number})
    return SimpleNamespace(
        **{"text": None, "n": None} | features, id=number, stored=stored, damaged=number == 0
    )


@pytest.mark.parametrize("seed", range(3))
def test_random_chains_agree_with_the_model(data, mount, seed):
    generator = random.Random(seed)
    everything = [random_record(generator, number) for number in range(600)]
    flip(write_shard(data / "a", [record.stored for record in everything[:400]]), 14)
    write_shard(data / "b.gz", [record.stored for record in everything[400:]])
    mounted = mount(data)

    def cut():
        start, end = sorted(generator.randint(0, 100) for _ in range(2))
        buckets = generator.choice([f"..{end}pct", f"{start}pct..", f"{start}pct..{end}pct", ".."])
        return f"hash-{generator.choice(['', 'text-', 'n-', 'id-'])}{buckets}"

    for _ in range(40):
        others = [f"shuffle-{seed}", "repeat-2", "step-3", "sort-id-desc", "skip-50", cut()]
        operators, records = [*generator.sample(others, 2), cut()], everything
        generator.shuffle(operators)
        for operator in operators:
            records = model.apply(records, operator, 2)
        rows = mounted.path.joinpath(*operators, "origin.tsv").read_text().splitlines()[1:]
        assert [int(row.split("\t")[1]) for row in rows] == [r.id for r in records], operators


@pytest.mark.parametrize("key", ["", "patient-"])
def test_a_record_keeps_its_side_when_data_is_added(data, key):
    payloads = [example({"patient": f"p{i % 170}", "visit": i}) for i in range(600)]

    def sides():
        views = (f"hash-{key}..90pct", f"hash-{key}90pct..")
        return [set(unframe(cat(data, f"{view}/all.tfrecord"))) for view in views]

    write_shard(data / "m", payloads[:400])
    before = sides()
    write_shard(data / "a", payloads[400:])
    training, held_out = sides()
    assert before[0] < training and before[1] < held_out
    assert sorted([*training, *held_out]) == sorted(payloads)
    assert 30 < len(held_out) < 90
    if key:
        assert all(payloads[i % 170] in held_out for i in range(600) if payloads[i] in held_out)


@pytest.mark.parametrize(
    ("name", "pack", "options"),
    [
        ("a", frames, []),
        ("a", frames, ["--no-verify"]),
        ("a.gz", frames, []),
        ("a", array_record, []),
        ("a.txt", b"\n".join, ["--format=lines"]),
        ("a.txt", lambda lines: b"\n".join(lines) + b"\n", ["--format=lines"]),
    ],
)
def test_with_no_key_the_payload_decides_in_any_container(data, name, pack, options):
    payloads = [payload.hex().encode() for payload in noise(200, 10)]
    path = write(data / name, pack(payloads))
    last = model.bucket(payloads[-1])
    for start, end in [(0, 40), (last, last + 1)]:
        view = f"hash-{start}pct..{end}pct"
        assert numbers_in(path, view, *options) == within(payloads, start, end)


def test_dropping_a_feature_moves_no_record(data):
    payloads = [example({"a": i, "b": i % 2}) for i in range(100)]
    write_shard(data / "a", payloads)
    for view in ("keep-b", "drop-a"):
        assert numbers_in(data, f"{view}/hash-..50pct") == within(payloads, 0, 50)


def test_a_long_value_counts_whole(data):
    values = [bytes(700_000) + bytes([i]) for i in range(8)]
    write_shard(data / "a", [example({"x": value}) for value in values])
    assert numbers_in(data, "hash-x-..50pct", "--memory=1M") == within(values, 0, 50)


def test_a_key_with_dashes_and_slashes(data):
    write_shard(data / "a", [example({"site/patient-id": i}) for i in range(50)])
    assert numbers_in(data, "hash-site.patient-id-..30pct") == within(range(50), 0, 30)


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("hash-x-..90pct", "x holds floats"),
        ("hash-absent-..90pct", "absent"),
        ("hash-n-90pct..10pct", "backwards"),
        *(
            (f"hash-{text}", "expected hash-")
            for text in ["", "n", "n-90pct", "n-..90", "..101pct", "..9.5pct", "..09pct", "..9pctx"]
        ),
    ],
)
def test_what_is_refused(data, name, words):
    write_shard(data / "a", [example({"n": 1, "x": 0.5})])
    assert words in complaint("cat", data, f"{name}/count")
