"""The mixer files of Earth Engine's exports."""

import json

import pytest

from support.program import cat, info, run
from support.shards import example, write, write_shard
from support.tensors import parse_npy

BAND = [float(i) for i in range(24)]


def patches(path, **bands):
    write_shard(path, [example({"B1": BAND} | bands)] * 2)


def mixer(path, sides=(6, 4)):
    described = {"patchDimensions": sides, "patchesPerRow": 2, "totalPatches": 2}
    write(path, json.dumps(described).encode())


def shapes(*arguments):
    return {feature["key"]: feature["shape"] for feature in info(*arguments)["features"]}


@pytest.mark.parametrize("name", ["f-mixer.json", "fmixer.json", "f.json", "renamed.json"])
def test_bands_get_their_height_and_width(data, name):
    patches(data / "f-00000.tfrecord.gz", classes=list(range(24)), place=[1.0, 2.0])
    mixer(data / name)
    write(data / "broken.json", b"{")
    assert shapes(data) == {"B1": [4, 6], "classes": [4, 6], "place": [2]}
    assert parse_npy(cat(data, "tensors/B1/all.npy")) == ("<f4", (2, 4, 6), BAND * 2)
    assert not info(data)["warnings"]
    assert shapes(data, "--type=B1=float32:2,12")["B1"] == [2, 12]


def test_a_longer_band_gets_a_suggestion_that_works(data):
    patches(data / "f-00000.tfrecord", wide=[0.5] * 80, deep=[1] * 25)
    mixer(data / "f-mixer.json")
    text = run("info", data).stdout.decode()
    assert "kernelSize, give --type wide=float32:8,10" in text and "--type deep=int64:DIM" in text
    assert shapes(data)["wide"] == [80]
    assert shapes(data, "--type=wide=float32:8,10")["wide"] == [8, 10]


def test_each_export_in_a_folder_has_its_own_mixer(data):
    for prefix, sides in {"f": (6, 4), "field": (4, 6)}.items():
        patches(data / f"{prefix}-00000.tfrecord")
        mixer(data / f"{prefix}-mixer.json", sides)
    assert shapes(data / "f-00000.tfrecord") == {"B1": [4, 6]}
    assert shapes(data / "field-00000.tfrecord") == {"B1": [6, 4]}
    assert shapes(data) == {"B1": [24]}
    assert "disagree about the size of a patch" in info(data)["warnings"][-1]


@pytest.mark.parametrize("sides", [[24], [-6, -4], [1.5, 16], "6x4", [2**40, 1]])
def test_a_wrong_mixer_gets_a_warning(data, sides):
    patches(data / "f-00000.tfrecord")
    mixer(data / "f-mixer.json", sides)
    assert shapes(data) == {"B1": [24]}
    assert "must be a width and a height" in info(data)["warnings"][0]


def test_a_published_copy_needs_no_mixer(data, tmp_path):
    patches(data / "f-00000.tfrecord")
    mixer(data / "f-mixer.json")
    run("export", data, "tfds", tmp_path / "new")
    assert shapes(tmp_path / "new") == shapes(data) == {"B1": [4, 6]}
