"""Unmodified tools on a mount, each checked against what TensorFlow parses from the same shards."""

import io
import json
import math

import datasets
import duckdb
import keras
import numpy
import pytest
import webdataset
from PIL import Image
from torch.utils.data import DataLoader
from torchvision.datasets import ImageFolder
from torchvision.transforms import PILToTensor

from support.program import shell
from support.shards import example, png, write_shard

# The whole view, and one that lacks two classes.
SUBVIEWS = [("", ()), ("where-label-ne-0,10", (0, 10))]


def by_class(samples, lacking):
    kept = [sample for sample in samples if sample.label not in lacking]
    return [(s.label, s.pixels.tobytes()) for s in sorted(kept, key=lambda sample: sample.label)]


@pytest.mark.filterwarnings("ignore:.*(fork|worker processes)")
@pytest.mark.parametrize(("subview", "lacking"), SUBVIEWS)
def test_torchvision(view, subview, lacking):
    path, samples = view
    folder = ImageFolder(path / subview / "classes", PILToTensor(), allow_empty=bool(lacking))
    seen = [
        (int(label), image.permute(1, 2, 0).numpy().tobytes())
        for images, labels in DataLoader(folder, batch_size=16, num_workers=3)
        for image, label in zip(images, labels, strict=True)
    ]
    assert seen == by_class(samples, lacking)


@pytest.mark.parametrize(("subview", "lacking"), SUBVIEWS)
def test_keras(view, subview, lacking):
    path, samples = view
    dataset = keras.utils.image_dataset_from_directory(
        path / subview / "classes", batch_size=None, image_size=(16, 16), shuffle=False
    )
    seen = [
        (int(label), image.astype("uint8").tobytes())
        for image, label in dataset.as_numpy_iterator()
    ]
    assert seen == by_class(samples, lacking)


def test_hugging_face_imagefolder(view, tmp_path):
    path, samples = view
    dataset = datasets.load_dataset(
        "imagefolder", data_dir=str(path / "images"), cache_dir=str(tmp_path / "hf"), split="train"
    )
    seen = [
        (numpy.asarray(row["image"]).tobytes(), row["id"], row["label"], row["caption"])
        for row in dataset
    ]
    assert seen == [(s.pixels.tobytes(), s.id, s.label, s.caption) for s in samples]


def test_webdataset(view):
    path, samples = view
    shards = sorted(map(str, (path / "batch-100-tar").iterdir()))
    rows = webdataset.WebDataset(shards, shardshuffle=False).decode("rgb8")
    seen = [
        (row["png"].tobytes(), row["cls"], row["json"]["id"], row["caption.txt"]) for row in rows
    ]
    assert seen == [(s.pixels.tobytes(), s.label, s.id, s.caption) for s in samples]


def test_gnu_tar(view, tmp_path):
    path, samples = view
    assert not shell(
        f"tar -xf {path}/batch-100-tar/1.tar --warning=no-timestamp 2>&1", cwd=tmp_path
    )
    assert [file.read_bytes() for file in sorted(tmp_path.glob("*.png"))] == [
        s.png for s in samples[100:200]
    ]


@pytest.mark.parametrize("files", ["all.jsonl", "batch-50-jsonl/*.jsonl"])
def test_duckdb(view, files):
    path, samples = view
    rows = duckdb.sql(
        f"select id, label, caption, scores::float[] from '{path / files}'"
    ).fetchall()
    assert rows == [(s.id, s.label, s.caption, s.scores) for s in samples]


def test_jq(view):
    path, samples = view
    output = shell(f"""jq -c '[.label, .caption, ."image/encoded".bytes]' {path}/all.jsonl""")
    assert list(map(json.loads, output.splitlines())) == [
        [s.label, s.caption, len(s.png)] for s in samples
    ]


def test_numpy(view):
    path, samples = view
    assert numpy.load(path / "arrays/id.npy", mmap_mode="r").tolist() == [[s.id] for s in samples]
    assert numpy.load(path / "arrays/scores.npy", mmap_mode="r").tolist() == [
        s.scores for s in samples
    ]
    assert numpy.load(path / "range-0..0/arrays/scores.npy").shape == (0, 3)


def test_ffmpeg(view, tmp_path):
    path, samples = view
    shell(
        f"ffmpeg -nostdin -v error -i {path}/images/%08d.png -f rawvideo -pix_fmt rgb24 {tmp_path}/raw"
    )
    assert (tmp_path / "raw").read_bytes() == b"".join(s.pixels.tobytes() for s in samples)


def test_file_and_grep(view):
    path, samples = view
    assert shell("file -b --mime-type images/*.png", cwd=path).split() == ["image/png"] * len(
        samples
    )
    needle = samples[17].caption.split()[-1]
    found = shell(f"grep -rlF {needle} .", cwd=path).split()
    assert sorted(found) == [
        "./batches/00000000.tfrecord",
        "./features/caption/00000017.txt",
        "./images/metadata.jsonl",
        "./index.html",
        "./json/00000017.json",
        "./records/00000017",
    ]


@pytest.mark.parametrize("feature_lists", [None, {"step_file_names": ["s"]}])
def test_hugging_face_with_reserved_columns_and_nan(data, mount, tmp_path, feature_lists):
    def record(i, score):
        names = dict.fromkeys(["image", "file_name", "file_names", "source_file_name"], "text")
        return example(names | {"image/encoded": png(i), "score": score}, feature_lists)

    mounted = mount(write_shard(data / "a", [record(5, 0.5), record(6, math.nan)]))
    dataset = datasets.load_dataset(
        "imagefolder", data_dir=str(mounted / "images"), cache_dir=str(tmp_path / "hf")
    )["train"]
    assert [row["image"].getpixel((0, 0)) for row in dataset] == [(0, 0, 5), (0, 0, 6)]
    rows = [row.get("context", row) for row in dataset]
    assert [(row["score"], row["file_name~"]) for row in rows] == [(0.5, "text"), (None, "text")]


@pytest.mark.parametrize("notes", [["text", b"\xff\0\1"], [b"\xff\0\1", "text"]])
def test_hugging_face_with_a_feature_of_text_and_binary(data, mount, tmp_path, notes):
    records = [
        {"image": png(i), "name": f"n{i}", "note": note, "notes": notes, "either": [7, "x"][i]}
        for i, note in enumerate(notes)
    ]
    mounted = mount(write_shard(data / "a", map(example, records)))
    dataset = datasets.load_dataset(
        "imagefolder", data_dir=str(mounted / "images"), cache_dir=str(tmp_path / "hf")
    )["train"]
    assert [row["image"].getpixel((0, 0)) for row in dataset] == [(0, 0, 0), (0, 0, 1)]
    assert list(dataset["name"]) == ["n0", "n1"]
    sizes = list(map(len, notes))
    assert [note["bytes"] for note in dataset["note"]] == sizes
    assert [[note["bytes"] for note in row] for row in dataset["notes"]] == [sizes] * 2
    assert list(dataset["either"]) == [{"int64": 7, "bytes": None}, {"int64": None, "bytes": "x"}]


def test_duckdb_sees_numbers_with_nan_as_null(data, mount):
    write_shard(data / "a", [example({"x": x}) for x in (5.0, math.nan, 25.0)])
    path = mount("--nan-as-null", data) / "all.jsonl"
    assert duckdb.sql(f"select max(x), count(x) from '{path}'").fetchall() == [(25.0, 2)]


def test_webdataset_with_images_of_two_types(data, mount):
    Image.new("RGB", (4, 4)).save(jpeg := io.BytesIO(), "JPEG")
    write_shard(data / "a", [example({"image": x, "label": 1}) for x in (jpeg.getvalue(), png(1))])
    rows = webdataset.WebDataset([str(mount(data) / "all.tar")], shardshuffle=False)
    assert [image.size for image, _ in rows.decode("pil").to_tuple("jpg;png", "cls")] == [
        (4, 4)
    ] * 2
