"""Names, types and values that a plausible guess would get wrong."""

import gzip
import io
import json
import math
import tarfile

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import example, frames, png, write, write_shard

LABEL_MAP = """# parts
item { id: 3 name: "w" display_name: 'wash\\'er' keypoints { id: 0 label: "x" } }
item: {
  name: 'bolt'  # the {first}
  id: 1
}
item { id: 2, name: 'nut' }
"""


def classes(data, labels, text, encoding="utf-8"):
    write_shard(data / "a", [example({"image": png(0), "label": label}) for label in labels])
    names = write(data / "names", text.encode(encoding))
    arguments = ["--class-names", names, data / "a"]
    return " ".join(c["folder"] for c in info(*arguments)["classes"]), run(
        "info", *arguments
    ).stdout


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    ("labels", "text", "folders"),
    [
        ([1, 2, 3], "bolt\r\nnut\r\nwasher", "1-bolt 2-nut 3-washer"),
        ([0, 2], "bolt\nnut\nwasher\n", "0-bolt 1-nut 2-washer"),
        ([1, 2, 3], LABEL_MAP, "1-bolt 2-nut 3-wash_er"),
        ([0, 1], "0:bolt\n1: hex nut\n", "0-bolt 1-hex_nut"),
        ([1, 2], "2\tnut\n1\tbolt\n", "1-bolt 2-nut"),
        ([0, 1], "4:3\n16:9\n", "0-4_3 1-16_9"),
        ([0, 1], "1 star\n2 stars\n", "0-1_star 1-2_stars"),
    ],
    ids=range(7),
)
def test_class_names_in_each_usual_form(data, labels, text, folders, encoding):
    found, summary = classes(data, labels, text, encoding)
    assert found == folders
    assert b"warning" not in summary


def test_a_label_with_no_name_gets_a_warning(data):
    assert b"no name for 1 of the labels, such as 7" in classes(data, [1, 7], LABEL_MAP)[1]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("item {\n name: 'a'\n}", "line 3: an item needs a whole number"),
        ("item { id: 1 name: a }", "line 1: an item needs a name in quotes"),
        ("item { id: 1 name: 'a' }\n}", "line 2: a } closes nothing"),
        ("item { id: 1\n name: 'a'", "line 2: an item is not closed"),
    ],
)
def test_a_broken_label_map_names_its_line(data, text, words):
    shard = write_shard(data / "a", [example({"label": 1})])
    assert words in complaint("info", "--class-names", write(data / "map", text.encode()), shard)


def test_class_names_without_an_end_are_refused(data):
    shard = write_shard(data / "a", [example({"label": 1})])
    assert "16 MiB" in complaint("info", "--class-names=/dev/zero", shard)


def test_raw_values_are_never_taken_for_text_or_media(data):
    values = [b"A" * 12, b"\xff\xd8\xff" + bytes(9), bytes(12), b"\x80" * 12]
    for i, value in enumerate(values):
        features = {"image": value, "varied": value + b"A" * i, "code": values[i // 3 * 3]}
        write_shard(data / str(i), [example(features, {"steps": [value]})])

    def extensions(key):
        return [name[-3:] for name in ls(data, f"features/{key}")]

    assert extensions("image") == extensions("steps") == ["bin"] * 4
    assert extensions("varied") == ["txt", "jpg", "bin", "bin"]
    assert extensions("code") == ["txt", "txt", "txt", "bin"]
    assert cat(data, "features/image/0.bin") == values[0]
    assert info(data)["image"] is None
    for line in map(json.loads, cat(data, "all.jsonl").splitlines()):
        assert line["context"]["image"] == line["feature_lists"]["steps"][0][0]
        assert line["context"]["image"] == {"bytes": 12, "type": "bin"}
    with tarfile.open(fileobj=io.BytesIO(cat(data, "all.tar"))) as archive:
        assert [name for name in archive.getnames() if ".image." in name] == [
            f"{i:08}.image.bin" for i in range(4)
        ]
    assert "--type such as" in complaint("info", "--image=image", data)


@pytest.mark.parametrize(
    ("other", "image"),
    [
        ("annotation", "image_raw"),
        ("depth_image", "rgb"),
        ("image/mask", "x"),
        ("aSegMap", "b"),
        ("a", "leftImg"),
    ],
)
def test_a_mask_is_not_the_image(data, other, image):
    write_shard(data / "a", [example({other: png(1), image: png(2)})])
    assert cat(data, "images/0.png") == png(2)
    assert f"--image can choose {other.replace('/', '.')}".encode() in run("info", data).stdout


def test_mixed_images_and_gifs_are_pointed_out(data):
    images = [png(1), b"GIF89a\0\x80", b"RIFF\0\0\0\0WEBP"]
    write_shard(data / "a", [example({"image": image}) for image in images])
    assert "ImageFolder leaves out" in info(data)["warnings"][0]
    assert b'WebDataset needs "png;gif;webp"' in run("info", data).stdout


def test_a_text_with_a_comma_can_be_matched(data):
    write_shard(data / "a", [example({"t": text, "n": 1}) for text in ["a, b", "a, b", "a", "z"]])
    for condition, count in [("eq-a, b", 3), ("ne-a, b", 1), ("eq-a,z", 2), ("gt-a, b", 1)]:
        assert int(cat(data, f"where-t-{condition}/count")) == count
    assert "only eq and ne take a list" in complaint("ls", data, "where-n-lt-1,2")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_set_holds_more_values_than_a_path(data, encoding):
    shard = write_shard(
        data / "a", [example({"n": i, "t": f"{i},~", "x": i / 2}) for i in range(50)]
    )
    texts = {"odd": "\r\n".join(map(str, range(1, 200_001, 2))), "words": " 3,~\r\r9,~\n"}
    sets = [f"--set={k}={write(data / k, text.encode(encoding))}" for k, text in texts.items()]
    assert cat(shard, "where-n-in-odd/all.tfrecord", *sets) == cat(
        shard, "skip-1/step-2/all.tfrecord"
    )
    for view, count in [("n-notin-odd", 25), ("t-in-words", 2), ("x-in-odd", 12)]:
        assert int(cat(shard, f"where-{view}/count", *sets)) == count
    assert "words: line 1: '3,~' is not a value" in complaint(
        "ls", shard, "where-n-in-words", *sets
    )
    assert "no set is named 'even'" in complaint("ls", shard, "where-n-in-even", *sets)
    assert "--set NAME=FILE" in complaint("ls", shard, "where-n-eq-" + "1," * 200)
    assert "NAME=FILE" in complaint("ls", shard, "--set=odd", status=2)


def test_metadata_keeps_out_of_hugging_faces_way(data):
    names = ["image", "file_names", "a_file_name", "a_file_names", "image~"]
    features = dict.fromkeys([*names, "profile_name"], "t") | {"x": [math.nan, -math.inf, 1.0]}
    write_shard(data / "a", [example(features | {"image/encoded": png(0)})])
    expected = {f"{name}~": "t" for name in names} | {"profile_name": "t", "x": [None, None, 1.0]}
    assert json.loads(cat(data, "images/metadata.jsonl")) == expected | {
        "file_name": "00000000.png"
    }
    assert json.loads(cat(data, "json/0.json"))["image"] == "t"


def test_nan_is_null_only_when_asked(data):
    write_shard(data / "a", [example({"x": value}) for value in (math.nan, math.inf, 2.0)])
    assert cat(data, "all.jsonl") == b'{"x":"NaN"}\n{"x":"Infinity"}\n{"x":2.0}\n'
    assert cat(data, "all.jsonl", "--nan-as-null") == b'{"x":null}\n{"x":null}\n{"x":2.0}\n'
    assert b'{"x":null}' in cat(data, "all.tar", "--nan-as-null")


def test_a_key_typed_with_slashes_is_suggested_with_dots(data):
    write_shard(data / "a", [example({"image/class/label": 1, "image/class/text": "t"})])
    for path, meant in [
        ("where-image/class/label-eq-1/count", "where-image.class.label-eq-1"),
        ("features/image/class/text", "image.class.text"),
        ("arrays/image/class/label.npy", "image.class.label.npy"),
    ]:
        assert complaint("ls", data, path).endswith(f"try {meant}\n")


def test_an_export_named_gz_is_gzip_once(data, tmp_path):
    payloads = [bytes(559_903), gzip.compress(b"packed")]  # that length begins as gzip does
    write_shard(data / "a", payloads)
    for path, content in [
        ("all.tfrecord", frames(payloads)),
        ("records/1", b"packed"),
        ("skip-2/all.tfrecord", b""),
    ]:
        run("export", "--force", data, path, tmp_path / "out.gz")
        assert (tmp_path / "out.gz").read_bytes()[:2] == b"\x1f\x8b"
        assert gzip.decompress((tmp_path / "out.gz").read_bytes()) == content
    assert "not be compressed" in complaint(
        "export", data, "all.tfrecord", tmp_path / "a.zst", status=2
    )
    run("export", data, "records/1", tmp_path / "as it is.zip")
    assert (tmp_path / "as it is.zip").read_bytes() == payloads[1]
