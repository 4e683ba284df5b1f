"""--split NAME=GLOB."""

import json

import pytest

from support.program import cat, complaint, info
from support.shards import write, write_shard


def splits_of(*arguments):
    return [shard["split"] for shard in info(*arguments)["shards"]]


def test_the_first_matching_option_goes_before_every_other_rule(data):
    for number, name in enumerate(["d/d-test.tfrecord-00000-of-00001", "fold0", "fold1", "x-val"]):
        write_shard(data / name, [b"%d" % number])
    described = {"name": "d", "splits": [{"name": "test", "shardLengths": ["1"]}]}
    write(data / "d/dataset_info.json", json.dumps(described).encode())
    assert splits_of(data) == ["test", None, None, "val"]

    options = ["--split=held.out=fold1", "--split=train=fold*", "--split=train=d-*"]
    assert splits_of(data, *options) == ["train", "train", "held.out", "val"]
    assert info(data, *options)["splits"] == {"held.out": 1, "train": 2, "val": 1}
    assert cat(data, "split-held.out/records/0", *options) == b"2"
    assert cat(data, "records/2", *options) == b"2"


@pytest.mark.parametrize("glob", ["a", "a/", "a/*", "*/a/deep/?", "[a]"])
def test_a_glob_can_match_a_folder(data, glob):
    write_shard(data / "a/deep/0", [b"x"])
    write_shard(data / "b/0", [b"y"])
    assert splits_of(data, f"--split=one={glob}") == ["one", None]


def test_a_folder_above_the_source_does_not_match(data):
    write_shard(data / "a/0", [b"x"])
    assert "matches no shard" in complaint("info", data / "a", f"--split=one={data.name}")


def test_a_glob_that_matches_nothing_is_refused(data):
    write_shard(data / "fold0", [b"x"])
    assert "--split a=flod* matches no shard" in complaint("info", data, "--split=a=flod*")
    assert "an earlier --split" in complaint("info", data, "--split=a=*", "--split=b=fold0")


@pytest.mark.parametrize("value", ["train", "=x", "train=", "a/b=x", "a,b=x", ".a=x"])
def test_a_malformed_option_is_refused(data, value):
    assert "expected NAME=GLOB" in complaint("info", data, "--split", value, status=2)
