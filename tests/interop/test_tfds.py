"""TensorFlow Datasets itself loads tfds/, from a mount and from an export."""

import io
import json
import subprocess
from pathlib import Path

import numpy
from PIL import Image

from support.episodes import action, write_episodes
from support.program import ROOT, cat, info, ls, run, shell
from support.shards import example, png, write, write_shard
from support.tensors import box_features, pack

# This is settled before the tests move the cache folder.
PYTHON = Path(shell(f"{ROOT}/tools/conda-env tfds").strip()) / "bin/python"


def tfds(*arguments):
    command = [PYTHON, Path(__file__).with_name("with_tfds.py"), *arguments]
    output = subprocess.check_output(command, text=True, timeout=240)
    return [json.loads(line) for line in output.splitlines() if line.startswith("{")]


def test_a_set_that_tfds_wrote_is_corrected_and_published(data, mount, tmp_path):
    data.mkdir(exist_ok=True)
    tfds("write", data)
    assert info("--lazy", data)["warnings"] == []
    assert cat(data, "all.jsonl", "--lazy") == cat(data, "all.jsonl", "--scan")

    fixes = write(tmp_path / "fixes.csv", b"id,label\n0,2\n")
    run("export", f"--join={fixes}:id", data, "drop-tokens/tfds-5", tmp_path / "copy")
    source, mounted, copy = tfds("load", data, mount(data) / "tfds-2", tmp_path / "copy")
    assert source["classes"] == {
        "label": ["ant", "bee", "çat"],
        "objects": {"label": ["leg", "wing"]},
    }
    assert mounted == source and len(source["train"]) == 8 and source["name"] == "bugs/2.1.0"
    source["train"][0]["label"] = ["int64", 2]
    for record in source["train"] + source["test"]:
        del record["tokens"]
    assert copy == source
    assert ls(tmp_path / "copy", "classes", "--lazy") == ["0-ant", "1-bee", "2-çat"]


def encoded(pixels, kind):
    Image.fromarray(pixels).save(content := io.BytesIO(), kind)
    return content.getvalue()


def test_plain_shards_get_their_types(data, mount, tmp_path):
    records = [
        {
            "image/encoded": encoded(numpy.full((8, 8), 128, "uint8"), "JPEG"),
            "image/depth": encoded(numpy.full((1, 2), 60000 + i, "uint16"), "PNG"),
            "image/class/label": i % 2,
            "tokens": list(range(i)) or int,
            "words": ["é"] * i or bytes,
            "grid": pack("d", [i, 0.1]),
            "sound": [0.25, 0.5] * (i + 1),
        }
        | box_features([(1, 0.25, 0.5, 0.75, 1.0)] * i)
        for i in range(3)
    ]
    write_shard(data / "a.gz", map(example, records))
    names = write(tmp_path / "names.txt", b"no\nyes\n")
    options = [
        f"--class-names={names}",
        "--first-label=0",
        "--type=grid=float64:2",
        "--audio=sound",
        "--sample-rate=8",
    ]
    run("export", *options, data, "tfds", tmp_path / "copy")
    copy, mounted = tfds("load", tmp_path / "copy", mount(*options, data) / "tfds-2")
    assert copy == mounted and copy["classes"]["image/class/label"] == ["no", "yes"]
    for i, record in enumerate(copy["train"]):
        assert record["image/encoded"] == ["uint8", [[[128] * 3] * 8] * 8]
        assert record["image/depth"] == ["uint16", [[[60000 + i]] * 2]]
        assert record["image/class/label"] == ["int64", i % 2]
        assert record["image/object/bbox/xmin"] == ["float32", [0.25] * i]
        assert record["image/object/class/label"] == ["int64", [1] * i]
        assert record["tokens"] == ["int64", list(range(i))]
        assert record["words"] == ["string", ["é"] * i]
        assert record["grid"] == ["float64", [i, 0.1]]
        assert record["sound"] == ["float32", [0.25, 0.5] * (i + 1)]
    assert len(copy["train"]) == 3


def test_steps_and_windows_are_data_sets_too(data, mount):
    write_episodes(data / "a", [3])
    mounted = mount(data)
    steps, windows = tfds("load", mounted / "steps/tfds", mounted / "window-2/tfds")
    assert [step["steps/action"][1] for step in steps["train"]] == [action(0, i) for i in range(3)]
    assert windows["train"][1]["steps/action"][1] == [action(0, 1), action(0, 2)]
    frames = [numpy.asarray(Image.open(io.BytesIO(png(i)))).tolist() for i in (1, 2)]
    assert windows["train"][1]["steps/image"] == ["uint8", frames]
