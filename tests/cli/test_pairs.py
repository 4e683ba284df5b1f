"""images-KEY/, captioned/ and joined.bin."""

import io
import tarfile

import pytest

from support.program import cat, complaint, ls
from support.shards import example, flip, frames, png, write_shard
from support.tensors import pack, parse_png


def shard(data, *records):
    return write_shard(data / "a", map(example, records))


def folder(data, path, *options):
    return {name: cat(data, f"{path}/{name}", *options) for name in ls(data, path, *options)}


def members(data, path="all.tar", *options):
    with tarfile.open(fileobj=io.BytesIO(cat(data, path, *options))) as archive:
        return [(member.name, archive.extractfile(member).read()) for member in archive]


@pytest.mark.parametrize("view", ["", "shuffle-2/drop-id/"])
@pytest.mark.parametrize("key", ["image", "seg.mask", "raw", "planes", "depth"])
def test_images_of_a_key_are_those_of_the_image_option(data, view, key):
    def record(i):
        others = {"raw": bytes([i] * 10), "planes": bytes(range(i, i + 30)), "depth": [i / 9] * 10}
        return {"image": png(i), "id": i} | ({"seg/mask": png(99 - i)} | others if i != 2 else {})

    shard(data, *map(record, range(5)))
    types = ["--type=raw=uint8:2,5", "--type=planes=uint8:3,2,5", "--type=depth=float32:2,5"]
    cat(data, "images-raw/metadata.jsonl", *types)  # Another key's saved sizes must not be used.
    seen = folder(data, f"{view}images-{key}", *types)
    assert seen == folder(data, f"{view}images", *types, "--image", key)
    assert len(seen) == (6 if key == "image" else 5)


def test_images_of_a_key_hold_its_pixels(data):
    shard(data, {"image": png(1), "mask": bytes(range(6)), "far": [40.0] * 6})
    assert parse_png(cat(data, "images-mask/0.png", "--type=mask=uint8:2,3"))[2] == bytes(range(6))
    assert parse_png(cat(data, "images-far/0.png", "--type=far=float32:2,3"))[2] == bytes([40] * 6)
    assert "--type such as uint8:H,W,3" in complaint("ls", data, "images-far")
    assert "no feature is named 'nose'" in complaint("ls", data, "images-nose")
    assert "has left out mask" in complaint("ls", data, "drop-mask/images-mask")


@pytest.mark.parametrize("key", ["caption", "image/caption", "prompt"])
def test_a_caption_lies_beside_its_image(data, key):
    texts = ["a café", "two\nlines " * 50, ""]
    shard(data, *({"image": png(i), key: text} for i, text in enumerate(texts)))
    options = ["--caption=prompt"] if key == "prompt" else []
    assert folder(data, "skip-1/captioned", *options) == {
        "00000000.png": png(1),
        "00000000.txt": texts[1].encode(),
        "00000001.png": png(2),
        "00000001.txt": b"",
    }
    assert cat(data, "captioned/0.txt", *options) == texts[0].encode()
    assert "captioned" not in ls(data, "", *options)
    members(data)  # It saves sizes, which --caption must not use.
    assert dict(members(data, "all.tar", *options))["00000001.txt"] == texts[1].encode()


def test_records_that_lack_half_of_a_pair(data):
    shard(
        data,
        {"image": png(0)},
        {"caption": "no image"},
        {"image": "missing", "caption": "text in its place"},
        {"image": png(3), "caption": b"caf\xe9"},
        *[{"image": png(4), "caption": "whole"}] * 2,
    )
    assert folder(data, "take-5/captioned") == {
        "00000000.png": png(0),
        "00000003.png": png(3),
        "00000003.txt": b"caf\xe9",
        "00000004.png": png(4),
        "00000004.txt": b"whole",
    }
    assert "no such value of caption" in complaint("cat", data, "captioned/0.txt")
    assert "no such value of image" in complaint("cat", data, "captioned/1.txt")
    assert [item for item in members(data, "take-5/all.tar") if item[0][8:] == ".txt"] == [
        ("00000001.txt", b"no image"),
        ("00000002.txt", b"missing"),
        ("00000004.txt", b"whole"),
    ]
    assert "00000004.txt" not in dict(members(data, "drop-caption/all.tar"))


def test_raw_pictures_have_captions_and_damage_keeps_its_pair(data):
    records = [{"raw": bytes([i] * 6), "shape": [2, 3], "caption": f"n{i}"} for i in range(3)]
    flip(shard(data, *records), len(frames([example(records[0])])) + 20)
    assert ls(data, "captioned") == [f"{i:08}.{end}" for i in range(3) for end in ("png", "txt")]
    assert parse_png(cat(data, "captioned/2.png")) == (2, 3, bytes([2] * 6))
    assert cat(data, "captioned/2.txt") == b"n2"
    assert "checksum" in complaint("cat", data, "captioned/1.txt")


def test_the_absence_of_captioned_is_explained(data):
    shard(data, {"image": png(0), "texts": ["a", "b"]})
    assert "--caption names one" in complaint("ls", data, "captioned")
    for key in ("texts", "image"):
        assert "one text a record" in complaint("info", data, "--caption", key)


def test_joined_bin_is_the_array_without_its_header(data):
    tokens = [[1, 50_000, 3], [], [7], list(range(100))]
    shard(data, *({"ids": ids or int, "pair": [0.5, 1.5]} for ids in tokens))
    flat = [token for ids in tokens for token in ids]
    assert cat(data, "tensors/ids/joined.bin") == pack("q", flat)
    assert cat(data, "tensors/ids/joined.bin", "--type=ids=uint16") == pack("H", flat)
    assert cat(data, "pick-1/tensors/ids/joined.bin") == b""
    for path in ("shuffle-1/tensors/ids", "tensors/pair"):
        assert cat(data, f"{path}/joined.bin") == cat(data, f"{path}/joined.npy")[128:]
    assert "joined.bin" not in ls(data, "tensors/ids")
