"""Boxes and sound in a mount, in the tools that want them."""

import io
import itertools
import os
import pickle
import subprocess
import sys

import datasets
import numpy
import pytest
import tensorflow as tf
from PIL import ExifTags, Image, ImageOps
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from torchvision.datasets import CocoDetection

from support.program import run
from support.shards import example, write, write_shard
from support.tensors import box_features

NAMES = {2: "ant", 5: 'bee: "é" #1', 9: "no"}
FORMATS = [
    ("JPEG", {}),
    ("JPEG", {"progressive": True}),
    ("PNG", {}),
    ("BMP", {}),
    ("WEBP", {}),
    ("WEBP", {"lossless": True}),
]


@pytest.fixture
def scenes(data, mount):
    """A mount, and the width, height and boxes of each record."""
    generator, records, truth = numpy.random.default_rng(1), [], []
    for i in range(24):
        size, image = (40 + i, 90 - i), io.BytesIO()
        name, options = FORMATS[i % len(FORMATS)]
        Image.new("RGB", size, (i, 0, 0)).save(image, name, **options)
        boxes = [
            (list(NAMES)[(i + j) % 3], *generator.uniform(0, 0.4, 2), *generator.uniform(0.6, 1, 2))
            for j in range(i % 4)
        ]
        records.append(example(box_features(boxes) | {"image/encoded": image.getvalue()}))
        truth.append((*size, boxes))
    write_shard(data / "train.record", records[:18])
    write_shard(data / "val.record", records[18:])
    items = (f"item {{ id: {label} name: '{name}' }}\n" for label, name in NAMES.items())
    write(data / "label_map.pbtxt", "".join(items).encode())
    return mount(data), truth


def test_torchvision_loads_coco(scenes):
    mounted, truth = scenes
    dataset = CocoDetection(mounted / "coco/images", mounted / "coco/annotations.json")
    for (image, targets), (width, height, boxes) in zip(dataset, truth, strict=True):
        assert image.size == (width, height)
        for target, (label, left, top, right, bottom) in zip(targets, boxes, strict=True):
            pixels = [left * width, top * height, (right - left) * width, (bottom - top) * height]
            assert (target["category_id"], target["bbox"]) == (
                label,
                pytest.approx(pixels, abs=1e-4),
            )


def test_pycocotools_scores_the_truth_as_perfect(scenes):
    truth = COCO(scenes[0] / "shuffle-1/coco/annotations.json")
    assert {label: category["name"] for label, category in truth.cats.items()} == NAMES
    found = truth.loadRes([annotation | {"score": 1} for annotation in truth.anns.values()])
    evaluation = COCOeval(truth, found, "bbox")
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    assert evaluation.stats[0] == pytest.approx(1)


# Finds the splits as the trainer does. The empty fonts keep it from fetching any.
ULTRALYTICS = """
import pickle, sys
from ultralytics import settings
settings.update(sync=False)
from ultralytics.data.dataset import YOLODataset
from ultralytics.data.utils import check_det_dataset
from ultralytics.utils import USER_CONFIG_DIR

def samples(data, split):
    dataset = YOLODataset(img_path=data[split], data=data, imgsz=96, augment=False)
    for i, label in enumerate(dataset.labels):
        assert dataset[i]["img"].shape == (3, 96, 96)
        names = [data["names"][int(rank)] for (rank,) in label["cls"]]
        pixels, shape, _ = dataset.load_image(i)
        assert shape == tuple(label["shape"])
        yield pixels[..., ::-1], list(zip(names, label["bboxes"].tolist()))

def load(folder):
    try:
        data = check_det_dataset(f"{folder}/data.yaml", autodownload=False)
    except SyntaxError as error:
        return str(error)
    return {key: list(samples(data, key)) for key in ("train", "val", "test") if key in data}

for font in ("Arial.ttf", "Arial.Unicode.ttf"):
    (USER_CONFIG_DIR / font).touch()
with open(sys.argv[1], "wb") as file:
    pickle.dump(list(map(load, sys.argv[2:])), file)
"""


def load_with_ultralytics(tmp_path, *folders):
    """For each folder, the pixels and boxes of each image by split, or else the complaint. They come
    from a process with no network at all."""
    result = tmp_path / "loaded"
    subprocess.run(
        [
            "unshare",
            "--net",
            "--map-root-user",
            sys.executable,
            "-c",
            ULTRALYTICS,
            result,
            *folders,
        ],
        env=os.environ
        | {"YOLO_OFFLINE": "true", "YOLO_CONFIG_DIR": str(tmp_path), "YOLO_AUTOINSTALL": "false"},
        cwd=tmp_path,
        check=True,
        timeout=200,
    )
    return pickle.loads(result.read_bytes())


def red_bounds(pixels):
    """The left, top, right and bottom of what is red, as fractions."""
    rows, columns = numpy.nonzero(pixels[..., 0] > 128)
    height, width = pixels.shape[:2]
    edges = [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
    return (numpy.array(edges) / [width, height, width, height]).tolist()


def marked_photo(number, generator, name, orientation, is_upright, trailer):
    """A record of a red object, whose picture's green tells its number. The box is on the stored
    pixels, or on those that a viewer shows. No turn or mirror leaves it in its place."""
    pixels = numpy.full((64, 96, 3), (0, 4 * number, 0), "uint8")
    top, left = generator.integers(2, 8, 2)
    pixels[top : top + 16, left + 8 : left + 36, 0] = 255
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = orientation
    Image.fromarray(pixels).save(file, name, exif=exif, quality=100, subsampling=0, lossless=True)
    if is_upright:
        pixels = numpy.asarray(ImageOps.exif_transpose(Image.open(file)))
    size = {"image/height": pixels.shape[0], "image/width": pixels.shape[1]}
    boxes = box_features([(1, *red_bounds(pixels))])
    return example(boxes | size | {"image/encoded": file.getvalue() + trailer})


def test_ultralytics_finds_every_object_and_keeps_the_splits_apart(data, mount, tmp_path):
    generator = numpy.random.default_rng(3)
    kinds = [("JPEG", b""), ("JPEG", b"\0\xff\xd9 padding"), ("PNG", b""), ("WEBP", b"")]
    records = [
        marked_photo(number, generator, name, orientation, is_upright, trailer)
        for number, ((name, trailer), (orientation, is_upright)) in enumerate(
            itertools.product(
                kinds, [*((i, False) for i in range(1, 9)), *((i, True) for i in range(5, 9))]
            )
        )
    ]
    order = generator.permutation(len(records)).tolist()
    splits = {"train": order[:28], "val": order[28:42], "test": order[42:]}
    for split, numbers in splits.items():
        write_shard(data / f"{split}.tfrecord", [records[number] for number in numbers])
    mounted = mount(data)
    run("export", data, "yolo", tmp_path / "export")
    (tmp_path / "export").rename(tmp_path / "moved")

    *whole, lacking_val = load_with_ultralytics(
        tmp_path,
        mounted / "yolo",
        mounted / "shuffle-1/yolo",
        tmp_path / "moved",
        mounted / "split-train/yolo",
    )
    assert "'val:' key missing" in lacking_val
    for loaded in whole:
        assert loaded.keys() == splits.keys()
        for split, samples in loaded.items():
            numbers = [round(pixels[-1, -1, 1] / 4) for pixels, _ in samples]
            assert sorted(numbers) == sorted(splits[split])
            for number, (pixels, [(_, (x, y, width, height))]) in zip(numbers, samples):
                edges = [x - width / 2, y - height / 2, x + width / 2, y + height / 2]
                assert pixels.shape == (64, 96, 3), number
                assert edges == pytest.approx(red_bounds(pixels), abs=1e-5), number


def test_ultralytics_loads_yolo(scenes, tmp_path):
    mounted, truth = scenes
    (loaded,) = load_with_ultralytics(tmp_path, mounted / "yolo")
    for (_, seen), (_, _, boxes) in zip(loaded["train"] + loaded["val"], truth, strict=True):
        for (name, box), (label, left, top, right, bottom) in zip(seen, boxes, strict=True):
            centred = [(left + right) / 2, (top + bottom) / 2, right - left, bottom - top]
            assert (name, box) == (NAMES[label], pytest.approx(centred, abs=1e-6))


@pytest.mark.parametrize("stored_as", ["floats", "integers", "files"])
def test_hugging_face_audiofolder(data, mount, tmp_path, stored_as):
    generator = numpy.random.default_rng(2)
    clips = [generator.integers(-30_000, 30_000, 500 + i) for i in range(5)]
    store = {
        "floats": lambda clip: (clip / 32768).tolist(),
        "integers": lambda clip: clip.tolist(),
        "files": lambda clip: tf.audio.encode_wav(
            (clip[:, None] / 32768).astype("float32"), 8000
        ).numpy(),
    }[stored_as]
    write_shard(
        data / "a",
        [
            example({"audio": store(clip), "sample_rate": 8000, "id": i})
            for i, clip in enumerate(clips)
        ],
    )
    dataset = datasets.load_dataset(
        "audiofolder",
        data_dir=str(mount(data) / "audio"),
        cache_dir=str(tmp_path / "hf"),
        split="train",
    )
    assert sorted(dataset["id"]) == list(range(5))
    for row in dataset:
        assert row["audio"]["sampling_rate"] == 8000
        assert numpy.array_equal(row["audio"]["array"], clips[row["id"]] / 32768)
