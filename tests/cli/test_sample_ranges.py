"""Pictures of floats and sounds of bytes, which look and sound as they were meant to."""

import io
import random
import wave
import zlib

import pytest

from support.pictures import png_chunk, png_file
from support.program import cat, complaint, read_or_none
from support.shards import example, pieces, write_shard
from support.tensors import pack, parse_npy, parse_png, write_features

SCAN = ["--type=scan=float32:2,3", "--image=scan"]
GRADIENT = bytes(range(0, 256, 51))


def gradient(black, white):
    return example({"scan": pack("f", (black + (white - black) * i / 5 for i in range(6)))})


def shades(source, number, *options):
    return parse_png(cat(source, f"images/{number}.png", *SCAN, *options))[2]


@pytest.mark.parametrize(("black", "white"), [(0, 1), (-1, 1), (0, 255)])
def test_the_first_usual_range_that_holds_the_values(data, black, white):
    write_shard(data / "a", [gradient(black, black + (white - black) / 51), gradient(black, white)])
    assert shades(data, 0) == bytes(range(6))
    assert shades(data, 1) == GRADIENT


def test_a_little_overshoot_keeps_the_range(data):
    write_shard(data / "a", [gradient(0, 1), gradient(-0.02, 1.03)])
    assert shades(data, 0) == GRADIENT
    assert shades(data, 1)[::5] == b"\0\xff"


@pytest.mark.parametrize(("black", "white"), [(-1000, 3000), (0, 65535), (-2.5, 2.5)])
def test_any_other_range_has_to_be_given(data, mount, black, white):
    write_shard(data / "a", [gradient(black, white)])
    assert "--image-range A..B" in complaint("cat", *SCAN, data, "images/0.png")
    assert read_or_none(mount(data, *SCAN) / "images/00000000.png") is None
    assert shades(data, 0, f"--image-range={black}..{white}") == GRADIENT


def test_a_given_range_clamps(data):
    write_shard(data / "a", [gradient(0, 500)])
    assert shades(data, 0, "--image-range=100..200") == bytes(2) + b"\xff" * 4


@pytest.mark.parametrize("text", ["", "1", "1..", "..1", "1..1", "2..1", "a..b", "0..inf", "0..1x"])
def test_a_range_that_is_none(data, text):
    write_shard(data / "a", [gradient(0, 1)])
    assert "--image-range" in complaint("info", f"--image-range={text}", data, status=2)


def filtered(row, above, kind):
    """A row of four bytes a pixel, as a PNG stores it."""

    def prediction(left, up, corner):
        nearest = min((left, up, corner), key=lambda near: abs(left + up - corner - near))
        return [0, left, up, (left + up) // 2, nearest][kind]

    predictions = map(prediction, bytes(4) + row, above, bytes(4) + above)
    return bytes([kind, *((byte - guess) % 256 for byte, guess in zip(row, predictions))])


def float_png(values, width, generator):
    """TFDS stores the four bytes of a float as the channels of a pixel."""
    rows = pieces(pack("f", values), 4 * width)
    pairs = zip(rows, [bytes(4 * width), *rows])
    packed = zlib.compress(b"".join(filtered(*pair, generator.randrange(5)) for pair in pairs))
    chunks = [png_chunk(b"IDAT", piece) for piece in pieces(packed, generator.randint(1, 300))]
    return png_file(width, len(rows), 6, *chunks)


@pytest.mark.parametrize("sides", [["12", "16"], ["-1", "-1"], None])
def test_floats_that_are_packed_into_a_png(data, sides):
    generator = random.Random(0)
    depths = [[generator.randint(512, 3072) / 1024 for _ in range(12 * 16)] for _ in range(4)]
    write_shard(data / "a", [example({"depth": float_png(d, 16, generator)}) for d in depths])
    options = [] if sides else ["--type=depth=png:float32:12,16,1"]
    if sides:
        image = {"shape": {"dimensions": [*sides, "1"]}, "dtype": "float32"}
        write_features(data, depth={"image": image})
    for i, depth in enumerate(depths):
        assert parse_npy(cat(data, f"tensors/depth/{i}.npy", *options)) == (
            "<f4",
            (12, 16, 1),
            depth,
        )


def test_a_packed_png_that_is_cut_short_gives_no_floats(data):
    content = float_png([i / 7 for i in range(64)], 8, random.Random(0))
    write_shard(data / "a", [example({"depth": content[: len(content) // 2]})])
    assert "PNG" in complaint("cat", "--type=depth=png:float32:8,8,1", data, "tensors/depth/0.npy")


@pytest.mark.parametrize("count", [4, 5])
@pytest.mark.parametrize(("dtype", "silence"), [("uint8", 128), ("int8", 0)])
def test_a_sound_of_bytes(data, dtype, silence, count):
    levels = [0, -128, 127, 1, -1][:count]
    write_shard(data / "a", [example({"audio": bytes((silence + n) % 256 for n in levels)})])
    content = cat(data, "audio/0.wav", f"--type=audio={dtype}", "--sample-rate=8000")
    assert int.from_bytes(content[4:8], "little") == len(content) - 8
    with wave.open(io.BytesIO(content)) as sound:
        assert sound.getparams()[:4] == (1, 1, 8000, count)
        assert sound.readframes(9) == bytes(128 + n for n in levels)
