"""Which feature is the image, and what is said where pictures and boxes could mislead."""

import json
import math

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import example, png, write, write_shard
from support.tensors import box_features, pack, parse_png

SIZE = {"height": 2, "width": 5}
RGB, GREY = bytes(range(200, 230)), bytes(10)


def shard(data, *records):
    return write_shard(data / "a", map(example, records))


def described(*arguments):
    return run("info", *arguments).stdout.decode()


@pytest.mark.parametrize("mask", [GREY, png(1)], ids=["raw", "encoded"])
@pytest.mark.parametrize(
    ("key", "size"),
    [
        ("image", SIZE),
        ("x", SIZE | {"channels": 1}),
        ("img_raw", {"img_height": 2, "img_width": 5}),
    ],
)
def test_rgb_pixels_go_before_a_mask(data, key, size, mask):
    shard(data, size | {key: RGB, "a_mask": mask})
    assert parse_png(cat(data, "images/0.png")) == (2, 5, RGB)


def test_text_is_not_rgb(data):
    shard(data, SIZE | {"name": "x" * 30})
    assert "images" not in ls(data)


@pytest.mark.parametrize("mask", [GREY, png(1)], ids=["raw", "encoded"])
@pytest.mark.parametrize(
    ("image", "options", "advice"),
    [
        (bytes(40), [], "needs a --type"),
        ([0.5] * 30, [], "needs a --type"),
        ([0.5] * 30, ["--type=image=float32:2,5,3"], "needs --image"),
        ([png(1), png(2)], [], "holds several"),
    ],
    ids=["bytes", "numbers", "typed floats", "frames"],
)
def test_a_mask_does_not_stand_in_for_the_image(data, mask, image, options, advice):
    shard(data, SIZE | {"image": image, "mask": mask})
    assert info(data, *options)["image"] is None
    assert f"image is named as the image, but {advice}" in described(data, *options)
    assert advice in complaint("ls", data, "images", *options)
    assert cat(data, "images/0.png", "--image=mask", *options).startswith(b"\x89PNG")


def test_an_image_with_a_stray_value_goes_before_a_mask(data):
    shard(data, *({"photo": photo, "mask": png(9)} for photo in (png(1), png(2), b"\0")))
    assert cat(data, "images/1.png") == png(2)


def test_a_mask_is_the_image_if_nothing_else_could_be(data):
    others = {"image/format": "png", "image/shape": [4, 4], "image/object/area": [0.5] * 20}
    shard(data, others | {"mask": png(1)})
    assert info(data)["image"] == "mask"


@pytest.mark.parametrize("is_feature_list", [False, True])
def test_clips_are_sent_to_their_frames(data, is_feature_list):
    frames = {"video": [png(1), png(2)]}
    plain = {"label": 3, "name": "jump"}
    write_shard(
        data / "a", [example(plain, frames) if is_feature_list else example(plain | frames)]
    )
    for name in ("images", "classes"):
        said = complaint("ls", data, name)
        assert "features/video/" in said and "--image" not in said
    assert "by-label/" in complaint("ls", data, "classes")
    assert len(ls(data, "by-label/3/features/video")) >= 1


def test_lines_have_no_features(data):
    write(data / "a.jsonl", b'{"label": 1}\n')
    for name in (
        "all.csv",
        "all.parquet",
        "summary.json",
        "json",
        "images",
        "classes",
        "tensors",
        "coco",
    ):
        said = complaint("ls", "--format=lines", data, name)
        assert "a line has no features" in said and "--" not in said


def test_other_records_are_sent_to_their_descriptor(data):
    write_shard(data / "a", [b"\x08\x01"])
    for name in ("images", "classes", "tensors", "audio"):
        assert "--proto" in complaint("ls", data, name)


@pytest.mark.parametrize(
    ("least", "most", "pixels"),
    [(120, 9000, None), (-1, 1, [0, 255]), (-0.125, 1.25, [0, 255]), (0, 200, [0, 200])],
)
@pytest.mark.parametrize("dtype", ["numbers", "float16", "float64"])
def test_floats_outside_a_pictures_range(data, least, most, pixels, dtype):
    def record(*values):
        letter = {"float16": "e", "float64": "d"}.get(dtype)
        return {"band": pack(letter, values) if letter else list(map(float, values))}

    blank, full = record(*[math.nan] * 4), record(least, most, math.inf, math.nan)
    shard(data, *[blank] * 300, *[full] * 100)
    options = ["--image=band", f"--type=band={dtype.replace('numbers', 'float32')}:2,2"]
    if not pixels:
        assert "--image-range" in complaint("cat", data, "images/399.png", *options)
        options, pixels = [*options, f"--image-range={least}..{most}"], [0, 255]
    assert list(parse_png(cat(data, "images/399.png", *options))[2][:2]) == pixels
    assert not info(data, *options)["warnings"]


@pytest.mark.parametrize("crowd_key", ["image/object/is_crowd", "objects/is_crowd"])
def test_yolo_leaves_out_crowds(data, crowd_key):
    boxes = box_features([(1, 0.0, 0.0, 1.0, 1.0), (2, 0.0, 0.0, 0.5, 0.5)])
    if crowd_key.startswith("objects"):
        boxes = {"objects/bbox": [0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.5, 0.5], "objects/label": [1, 2]}
    shard(data, *(boxes | {"image": png(1), crowd_key: crowds} for crowds in ([1, 0], [1, 1])))
    assert cat(data, "yolo/labels/0.txt") == b"1 0.25 0.25 0.5 0.5\n"
    assert cat(data, "yolo/labels/1.txt") == b""
    assert cat(data, f"drop-{crowd_key.replace('/', '.')}/yolo/labels/1.txt").count(b"\n") == 2
    coco = json.loads(cat(data, "coco/annotations.json"))
    assert [box["iscrowd"] for box in coco["annotations"]] == [1, 0, 1, 1]


@pytest.mark.parametrize(
    "key", ["image/object/mask", "objects/segmentation", "image/object/keypoint/x"]
)
def test_info_says_where_the_masks_are(data, key):
    scene = box_features([(1, 0.0, 0.0, 1.0, 1.0)]) | {"image": png(1)}
    assert "no masks" not in described(shard(data, scene))
    folder = "features/" + key.replace("/", ".")
    assert f"no masks or keypoints; see {folder}/" in described(shard(data, scene | {key: png(2)}))
    assert cat(data, f"{folder}/0.png") == png(2)
