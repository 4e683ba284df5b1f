"""A view as a sequence of records."""

import errno
import io
import json
import math
import pickle
import random
import re
import zlib

import numpy
import pytest

import recordfs
from support import model
from support.declared import write_photos, write_robots
from support.helpers import helper_of, plain, stats_of
from support.passes import side_by_side
from support.shards import (
    example,
    flip,
    frames,
    labelled_images,
    noise,
    pieces,
    png,
    write,
    write_shard,
)
from support.specimens import SPECIMENS
from support.tensors import pack, tensor_proto


def ids(records):
    return [int(record["id"]) for record in records]


@pytest.fixture
def numbered(data, opened):
    for number, payloads in enumerate(pieces(labelled_images(range(3000)), 1000)):
        write_shard(data / f"{number}{'.gz' * number}"[:4], payloads)
    return opened(data)


def test_each_kind_of_value(data, opened):
    def record(i):
        features = {
            "count": i,
            "weight": 0.5,
            "name": b"\xff",
            "tokens": [7, -8, 2**62][: i + 1],
            "words": ["a", ""][: i + 1],
            "grid": pack("h", [1, 2, 3, -4]),
            "packed": zlib.compress(pack("f", [1.0, 2.0] * (i + 1))),
            "proto": tensor_proto([], pack("f", [2.5])),
            "small": 3,
            "shaped": 4,
            "either": "x" if i else 1,
            "rare": 9 if i else int,
            "ü/ß": bytes,
            b"\xfe": 1,
        }
        return example(features, {"steps": [[1.0, 2.0]] * 2, "said": [["a"], ["b", "c"]]})

    write_shard(data / "a", [record(0), record(1)])
    types = {"grid": "int16:2,2", "packed": "zlib:float32", "small": "uint8", "shaped": "int32:1"}
    view = opened(data, type=types)
    [odd] = [each["path_name"] for each in view.info["features"] if "xfe" in each["key"]]
    first = {
        "count": ("int64", 0),
        "weight": ("float32", 0.5),
        "name": b"\xff",
        "tokens": ("int64", (1,), [7]),
        "words": [b"a"],
        "grid": ("int16", (2, 2), [1, 2, 3, -4]),
        "packed": ("float32", (2,), [1, 2]),
        "proto": ("float32", 2.5),
        "small": ("uint8", 3),
        "shaped": ("int32", (1,), [4]),
        "either": ("int64", 1),
        odd: ("int64", 1),
        "steps": ("float32", (2, 2), [1, 2, 1, 2]),
        "said": [b"a", b"b", b"c"],
    }
    second = first | {
        "count": ("int64", 1),
        "tokens": ("int64", (2,), [7, -8]),
        "words": [b"a", b""],
        "packed": ("float32", (4,), [1, 2, 1, 2]),
        "either": b"x",
        "rare": ("int64", 9),
    }
    assert plain(list(view)) == plain([view[0], view[-1]]) == [first, second]

    batch = plain(view.batch([1, 0, 1]))
    assert batch["count"] == ("int64", (3,), [1, 0, 1])
    assert batch["grid"][1] == batch["steps"][1] == (3, 2, 2)
    for key in ("name", "tokens", "words", "packed", "either", "rare"):
        assert batch[key] == [second[key], first.get(key), second[key]]
    assert plain(view.batch([0]))["tokens"] == [first["tokens"]]
    assert view.batch([]) == {}


@pytest.mark.parametrize("dtype", ["int64", "int32", "uint32", "int16", "uint16"])
def test_integers_of_every_length(data, opened, dtype):
    generator, limits = random.Random(dtype), numpy.iinfo(dtype)

    def number(bits):
        value = generator.getrandbits(generator.randint(1, bits))
        return ~value if limits.min and generator.random() < 0.02 else value

    most = limits.max.bit_length()
    lists = [[number(min(most, 1 + i % 70)) for _ in range(i * 7 % 700)] for i in range(300)]
    lists.append([limits.min, limits.max] * 50)
    wrong = [] if dtype == "int64" else [[1] * 99 + [limits.max + 1], [limits.min - 1] + [1] * 99]
    write_shard(data / "a", [example({"ids": each or int}) for each in lists + wrong])
    view = opened(data, type={"ids": dtype})
    assert [record["ids"].tolist() for record in view[: len(lists)]] == lists
    for position in range(len(lists), len(view)):
        with pytest.raises(OSError, match=f"ids: {dtype} cannot hold"):
            view[position]


def from_files(view, position):
    """What the documentation promises, by way of the view's files."""
    values = json.loads(view.read(f"json/{position}.json"))
    by_sequence = [values.get("context", values), values.get("feature_lists", {})]
    record = {}
    for feature in (view / ("../" * 9)).info["features"]:
        key, name = feature["key"], feature["path_name"]
        shown = by_sequence[feature["sequence"]].get(key)
        if shown is None or len(feature["kinds"]) > 1:
            continue
        key = (
            name
            if "\\x" in key or not key or (feature["sequence"] and key in by_sequence[0])
            else key
        )
        if name in (view.listdir("tensors") if "tensors" in view.listdir() else []):
            record[key] = numpy.load(io.BytesIO(view.read(f"tensors/{name}/{position}.npy")))
        else:
            names = [n for n in view.listdir(f"features/{name}") if int(n[:8]) == position]
            strings = [view.read(f"features/{name}/{each}") for each in names]
            record[key] = strings if isinstance(shown, list) else strings[0]
    return record


@pytest.mark.parametrize(
    ("make", "path"),
    [
        *((specimen, "intact") for specimen in SPECIMENS),
        (write_photos, "shuffle-1/drop-id"),
        (write_robots, "window-2-pad/shuffle-1"),
    ],
)
def test_records_have_the_values_of_the_files(data, opened, make, path):
    words = make(data)
    given = (
        re.findall(r"--(\S+?)(?:[ =](?!--)(\S+))?(?!\S)", " ".join(words))
        if isinstance(words, list)
        else []
    )
    options = {name: value or True for name, value in given}
    view = opened(data, **options) / path / "take-12"
    for position, record in enumerate(view):
        if isinstance(record, bytes):
            assert record == view.read(f"records/{position}")
            continue
        expected = from_files(view, position)
        assert expected
        for key, value in expected.items():
            if isinstance(record[key], numpy.generic):
                value = value.reshape(())
            numpy.testing.assert_equal(record[key], value)
            assert getattr(record[key], "dtype", None) == getattr(value, "dtype", None)


def test_indexes_and_slices_are_those_of_a_list(numbered):
    generator, everything = random.Random(1), list(range(3000))
    assert ids(numbered) == everything
    for _ in range(40):
        view, expected = numbered, everything
        for _ in range(2):
            ends = [generator.choice([None, generator.randint(-3500, 3500)]) for _ in range(2)]
            cut = slice(*ends, generator.choice([None, 1, 7, 10**20, -1, -30]))
            view, expected = view[cut], expected[cut]
        assert (len(view), ids(view)) == (len(expected), expected)
    assert numbered[10:20:3].read("count") == b"4\n"

    wanted = [generator.randrange(-3000, 3000) for _ in range(2500)]
    assert ids(numbered.__getitems__(wanted)) == [everything[each] for each in wanted]
    assert numbered.batch(numpy.array(wanted))["id"].tolist() == [each % 3000 for each in wanted]
    for wrong in (3000, -3001, 10**30):
        with pytest.raises(IndexError, match=f"index {wrong} is out of range for 3000 records"):
            numbered[wrong]
    with pytest.raises(TypeError):
        numbered[1.0]
    for mask in ([True, False], numpy.arange(3000) > 5):
        with pytest.raises(TypeError, match="flatnonzero"):
            numbered.batch(mask)


def test_records_of_very_different_sizes(data, opened):
    generator = random.Random(1)
    sizes = [int(10 ** generator.uniform(0, 6)) for _ in range(300)] + [40_000_000, 0, 5]
    payloads = [b"\xff" * bool(size) + generator.randbytes(size) for size in sizes]
    write_shard(data / "a", payloads)
    view = opened(data, memory="4M")
    assert list(view) == payloads
    assert view.batch(range(302, -1, -1)) == {"": payloads[::-1]}
    assert all(connection.memory_size < 2**25 for connection in view._helper._idle)


def test_many_sparse_keys(data, opened):
    records = [{f"k{i * 37 % 9000}": i, f"k{i}x": b"%d" % i} for i in range(9000)]
    write_shard(data / "a", map(example, records))
    assert list(opened(data)) == records


def test_a_record_with_no_features_is_its_payload_unless_some_were_dropped(data, opened):
    write_shard(data / "a", [example({"a": 1, "b": 2}), example({"b": 3}), b"\xffsecret"])
    view = opened(data)
    assert list(view) == [{"a": 1, "b": 2}, {"b": 3}, b"\xffsecret"]
    assert view.batch([2, 1]) == {"": [b"\xffsecret", None], "b": [None, 3]}
    assert list((view / "drop-b")[:2]) == [{"a": 1}, {}]
    with pytest.raises(OSError, match="does not parse"):
        (view / "drop-b")[2]
    assert list(opened(write(data / "b.txt", b"one\ntwo"), format="lines")) == [b"one", b"two"]


def test_damage_fails_its_own_record_and_is_logged(data, opened, caplog):
    payloads = noise(2000, 20)
    flip(write_shard(data / "a", payloads), len(frames(payloads[:1500])) + 13)
    view, seen = opened(data), []
    assert "damage: " in caplog.text
    with pytest.raises(OSError, match="record 1500") as failure:
        for record in view:
            seen.append(record)
    assert (failure.value.errno, seen) == (errno.EIO, payloads[:1500])
    assert view[1501] == payloads[1501]
    assert list(view / "intact") == payloads[:1500] + payloads[1501:]

    flip(data / "a", 13)
    with pytest.raises(OSError, match="has changed"):
        view[0]


def test_what_is_wrong_raises_the_usual_exception(data, numbered):
    for exception, message, action in [
        (FileNotFoundError, "no such file or folder", lambda: recordfs.open(data / "none")),
        (TypeError, "did you mean --memory", lambda: recordfs.open(data, memry="1G")),
        (TypeError, "is not an option", lambda: recordfs.open(data, direct=True)),
        (ValueError, "expected a size", lambda: recordfs.open(data, memory="much")),
        (ValueError, "takes no value", lambda: recordfs.open(data, lazy="yes")),
        (ValueError, "--label takes KEY", lambda: recordfs.open(data, label=True)),
        (ValueError, "lists the options", lambda: recordfs.open(data, help=True)),
        (ValueError, "SOURCE", recordfs.open),
        (ValueError, "NUL", lambda: recordfs.open("a\0")),
        (TypeError, "not list", lambda: recordfs.open([data])),
        (FileNotFoundError, "expected take-N with N at least 1", lambda: numbered / "take-0"),
        (FileNotFoundError, "did you mean", lambda: numbered.read("all.parqet")),
        (NotADirectoryError, "is a file", lambda: numbered / "count"),
        (NotADirectoryError, "is a file", lambda: numbered.listdir("count")),
        (NotADirectoryError, "no view", lambda: len(numbered / "by-label")),
        (IsADirectoryError, "is a folder", lambda: numbered.read("images")),
        (IsADirectoryError, "is a folder", lambda: numbered.open("images")),
        (ValueError, "NUL", lambda: numbered / "take-1\0"),
        (OSError, "past the limit", lambda: numbered / "repeat-99999999999"),
    ]:
        with pytest.raises(exception, match=message):
            action()
    assert ids(numbered / "by-label" / "1" / "take-2") == [1, 4]


def test_threads_share_one_view_and_its_tables(numbered):
    def read(seed):
        view = numbered / "where-label-eq-1"
        wanted = random.Random(seed).sample(range(1000), 200)
        return [int(view[each]["id"]) for each in wanted] == [3 * each + 1 for each in wanted]

    assert all(side_by_side(read, range(16)))
    assert stats_of(numbered)["tables_built"] == 1

    kept = numbered / "where-label-eq-2"
    assert len(kept) == 1000
    side_by_side(lambda seed: numbered / f"shuffle-{seed}", range(5000), 1)
    assert ids(kept[:2]) == [2, 5]


def test_abandoned_iterations_leave_nothing(data, opened):
    write_shard(data / "a", noise(100, 100_000))
    view = opened(data)
    first = view[0]
    for _ in range(300):
        assert next(iter(view)) == first
    assert len(view._helper._idle) < 5 and helper_of(view).poll() is None


def label_of(record):
    return int(record["label"])


def test_a_map_fetches_in_batches(numbered, monkeypatch):
    labels = numbered.map(label_of)
    assert (labels[4], list(labels[:7:2]), list(labels.map(str))[:2]) == (
        1,
        [0, 2, 1, 0],
        ["0", "1"],
    )
    assert pickle.loads(pickle.dumps(labels))[-1] == 2
    assert repr(labels) == f"({numbered!r}).map(label_of)"

    calls, take = [], numbered._take
    monkeypatch.setattr(numbered, "_take", lambda wanted: calls.append(wanted) or take(wanted))
    assert labels.__getitems__([5, 3]) == [2, 0] and calls == [[5, 3]]


@pytest.mark.parametrize("weights", [(7, 3, 5), (1, 1, 1), (4, 2, 6), (1, 97, 12)])
def test_a_mix_has_the_order_of_the_operator(data, opened, weights):
    for number, split in enumerate(["train", "test", "val"]):
        write_shard(data / split, labelled_images(range(500 * number, 500 * number + 500)))
    root = opened(data)
    members = [root / f"split-{split}" for split in ["train", "test", "val"]]
    expected = ids(root / "mix-train.{},test.{},val.{}".format(*weights))
    assert ids(recordfs.mix(members, weights, len(expected))) == expected
    shares = recordfs.mix(members, [weight / sum(weights) for weight in weights], len(expected))
    assert ids(pickle.loads(pickle.dumps(shares))[::-1]) == expected[::-1]


def test_a_mix_of_collections_starts_its_members_again(data, opened):
    numbers = opened(write_shard(data / "a", labelled_images(range(3)))).map(label_of)
    texts = opened(write_shard(data / "b", [b"\xffx", b"\xffy"]))
    mixed = recordfs.mix([numbers, texts], [0.75, 0.25], 10**15)
    endless = [[0, 1, 2] * 20, [b"\xffx", b"\xffy"] * 20]
    assert list(mixed[:40]) == model.mixed(endless, [3, 1])[:40]
    assert mixed[-1] == 2
    for views, weights in [
        ([], []),
        ([texts], [1, 2]),
        ([texts], [0]),
        ([texts], [math.nan]),
        ([texts[:0]], [1]),
    ]:
        with pytest.raises(ValueError):
            recordfs.mix(views, weights, 5)


def test_a_view_describes_itself(data, opened):
    write_shard(data / "a", [example({"image": png(1), "name": '"></iframe><script>'})])
    with opened(data, memory="1G", list=["name"], strict=True, lazy=False) as root:
        view = root / "take-1//shuffle-2/"
        options = "list='name', memory='1G', strict=True"
        assert repr(view) == f"recordfs.open('{data}', {options}) / 'take-1/shuffle-2'"
        assert (root.info["image"], view.info) == ("image", {"count": 1})
        assert view._repr_html_().count("<") == 2 and "data:image/png" in view._repr_html_()
    with pytest.raises(ValueError, match="closed"):
        view[0]
