"""Raw pictures, sound and boxes."""

import io
import json
import math
import tarfile
import wave

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import example, png, write, write_shard
from support.tensors import box_features, pack, parse_png, tfds_dict, tfds_sequence, write_features


def shard(data, *records):
    return write_shard(data / "a", map(example, records))


@pytest.mark.parametrize(
    "shape", [[2, 5], [2, 5, 1], [2, 5, 3], [2, 5, 4], [1, 2, 5], [300, 401, 3]]
)
def test_raw_pixels_are_a_png(data, shape):
    pixels = bytes(i * 7 % 251 for i in range(math.prod(shape)))
    shard(data, {"raw": pixels, "shape": shape, "class": 4})
    sides = shape[1:] if shape[0] == 1 else shape[:2]
    assert parse_png(cat(data, "classes/4/0.png")) == (*sides, pixels)
    assert cat(data, "features/raw/0.bin") == pixels
    assert json.loads(cat(data, "images/metadata.jsonl"))["file_name"] == "00000000.png"
    with tarfile.open(fileobj=io.BytesIO(cat(data, "all.tar"))) as archive:
        assert archive.extractfile("00000000.png").read() == cat(data, "images/0.png")
        assert archive.extractfile("00000000.raw.bin").read() == pixels


def test_channels_come_first_for_a_whole_key(data):
    shard(
        data,
        *(
            {"raw": bytes([0] * n * n + [1] * n * n + [2] * n * n), "shape": [3, n, n]}
            for n in (4, 5)
        ),
    )
    assert parse_png(cat(data, "images/0.png")) == (4, 4, b"\0\1\2" * 16)


def test_only_some_tensors_are_the_image(data):
    raw = {"raw": bytes(12), "shape": [2, 2, 3]}
    assert info(shard(data, raw | {"z": png(1)}))["image"] == "z"
    assert info(shard(data, raw | {"annotation": bytes(12)}))["image"] == "raw"
    assert info(shard(data, raw | {"shape": [2, 1, 6]}))["image"] is None
    floats = [shard(data, {"x": [-1.0, 0.5, 2.0, math.nan]}), "--type=x=float32:2,2"]
    assert info(*floats)["image"] is None
    assert parse_png(cat(data, "images/0.png", floats[1], "--image=x", "--image-range=0..1"))[
        2
    ] == bytes([0, 128, 255, 0])


def test_class_and_target_are_labels_only_as_a_last_resort(data):
    assert info(shard(data, {"target": 1, "class": "cat"}))["label"] == "target"
    assert info(shard(data, {"target": 1, "label": 2}))["label"] == "label"
    assert info(shard(data, {"target": [1, 2]}))["label"] is None


def sound_of(content):
    with wave.open(io.BytesIO(content)) as sound:
        return sound.getframerate(), sound.getnchannels(), sound.readframes(10**6)


def test_samples_are_a_wav_at_the_best_known_rate(data):
    samples, frames = [1, -2, 3, 32767], pack("h", [1, -2, 3, 32767])
    shard(data, {"audio": samples})
    assert "--sample-rate" in complaint("ls", data, "audio")
    assert "--sample-rate" in complaint("info", data, "--audio=audio")
    shard(data, *({"audio": samples, "sample_rate": rate} for rate in (100, 200, 0)))
    assert sound_of(cat(data, "audio/1.wav")) == (200, 1, frames)
    assert "sample rate" in complaint("cat", data, "audio/2.wav")
    write_features(
        data,
        audio={
            "audio": {"shape": {"dimensions": ["-1", "2"]}, "dtype": "int64", "sampleRate": "300"}
        },
    )
    assert sound_of(cat(data, "audio/1.wav")) == (300, 2, frames)
    assert sound_of(cat(data, "audio/1.wav", "--sample-rate=400"))[0] == 400
    shard(data, {"audio": [32768, 0]})
    assert "int16" in complaint("cat", data, "audio/0.wav")


def test_sound_files_are_shown_as_they_are(data):
    shard(
        data,
        {"clip": b"fLaC\0a", "audio": "x"},
        {"audio": "y"},
        {"clip": b"OggS\0bc", "audio": "z"},
    )
    assert ls(data, "audio") == ["00000000.flac", "00000002.ogg", "metadata.jsonl"]
    assert cat(data, "audio/2.ogg") == b"OggS\0bc"
    assert list(map(json.loads, cat(data, "skip-1/audio/metadata.jsonl").splitlines())) == [
        {"audio~": "z", "file_name": "00000001.ogg"}
    ]


BOXES = [[], [(7, 0.25, 0.5, 0.75, 1.0), (3, -0.25, 0.0, 0.25, 0.5)], [(7, 0.0, 0.0, 1.0, 1.0)]]


@pytest.fixture
def scenes(data):
    def record(boxes):
        texts = [f'name "{box[0]}"' for box in boxes] or bytes
        return box_features(boxes) | {"image/encoded": png(1, 8), "image/object/class/text": texts}

    return shard(data, *map(record, BOXES), box_features(BOXES[2]))


def coco(source, view=".", *options):
    return json.loads(cat(source, f"{view}/coco/annotations.json", *options))


def test_coco(scenes):
    whole = coco(scenes)
    assert whole["categories"] == [{"id": 3, "name": 'name "3"'}, {"id": 7, "name": 'name "7"'}]
    assert whole["images"] == [
        {"id": i, "file_name": name, "width": 8, "height": 8}
        for i, name in enumerate(ls(scenes, "coco/images"))
    ]
    assert [
        (a["image_id"], a["category_id"], a["bbox"], a["area"]) for a in whole["annotations"]
    ] == [
        (1, 7, [2, 4, 4, 4], 16),
        (1, 3, [-2, 0, 4, 4], 16),
        (2, 7, [0, 0, 8, 8], 64),
    ]
    many = coco(scenes, "pick-3,2,0,1/repeat-400")
    assert len({a["id"] for a in many["annotations"]} - {0}) == len(many["images"]) == 1200
    assert coco(scenes, "skip-3")["images"] == coco(scenes, "take-1")["annotations"] == []


def test_yolo(scenes):
    assert ls(scenes, "yolo/labels") == [f"0000000{i}.txt" for i in range(3)]
    assert cat(scenes, "yolo/labels/0.txt") == b""
    assert cat(scenes, "yolo/labels/1.txt") == b"1 0.5 0.75 0.5 0.5\n0 0.125 0.25 0.25 0.5\n"
    assert cat(scenes, "skip-2/yolo/labels/0.txt") == b"1 0.5 0.5 1.0 1.0\n"
    assert cat(scenes, "skip-2/yolo/data.yaml").endswith(
        b'  0: "name \\"3\\""\n  1: "name \\"7\\""\n'
    )


def test_where_the_names_of_boxes_come_from(scenes, tmp_path):
    def names(*options):
        return [category["name"] for category in coco(scenes, ".", *options)["categories"]]

    label_map = write(scenes.parent / "pets_label_map.pbtxt", b"item { id: 7 name: 'cat' }")
    assert names() == ['name "3"', "cat"]
    assert names(
        "--class-names", write(tmp_path / "n", b"item{id:3 name:'a'} item{id:7 name:'b'}")
    ) == ["a", "b"]
    write(label_map, b"item { id: 7")
    assert names() == ['name "3"', 'name "7"'] and "not closed" in info(scenes)["warnings"][0]


def test_a_negative_label_does_not_shift_the_names(data, tmp_path):
    boxes = [(label, 0.0, 0.0, 1.0, 1.0) for label in (-1, 0, 1, 2)]
    shard(data, box_features(boxes) | {"image": png(1)})
    whole = coco(data, ".", "--class-names", write(tmp_path / "names", b"zero\none\ntwo\n"))
    assert [category["name"] for category in whole["categories"]] == ["-1", "zero", "one", "two"]


def test_tfds_boxes_on_raw_pixels(data):
    shard(
        data,
        {
            "image": bytes(8),
            "shape": [2, 4],
            "objects/bbox": [0.0, 0.25, 0.5, 1.0],
            "objects/label": 1,
        },
    )
    write(data / "objects-label.labels.txt", b"ant\nbee\n")
    whole = coco(data)
    assert whole["categories"] == [{"id": 0, "name": "ant"}, {"id": 1, "name": "bee"}]
    assert whole["annotations"][0]["bbox"] == [1, 0, 3, 1]
    write_features(
        data, objects=tfds_sequence(tfds_dict(bbox={"boundingBox": {"bboxFormat": "XYWH"}}))
    )
    assert "REL_YXYX" in complaint("ls", data, "coco")


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"image/object/bbox/xmax": 640.0}, "640 in image.object.bbox.xmax is no fraction"),
        ({"image/object/bbox/xmax": math.nan}, "no fraction"),
        ({"image/object/bbox/xmax": -0.5}, "ends before it begins"),
        ({"image/object/bbox/ymin": [0.0, 0.0]}, "but 2 in image.object.bbox.ymin"),
    ],
)
def test_boxes_that_make_no_sense_fail_their_files(data, change, cause):
    sound = box_features(BOXES[2]) | {"image": png(1)}
    shard(data, sound, sound | change)
    for path in ("coco/annotations.json", "yolo/labels/1.txt"):
        assert cause in complaint("cat", data, path)
    assert len(coco(data, "take-1")["annotations"]) == 1


def test_incomplete_boxes_get_a_reason(data):
    shard(data, {"image": png(1), "image/object/bbox/xmin": 0.5})
    assert "coco" not in ls(data)
    assert "image/object/bbox/ymin" in complaint("ls", data, "yolo")
    assert b"no coco/ or yolo/" in run("info", data).stdout
