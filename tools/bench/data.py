"""The benchmark's data sets. Each is made on first use, from fixed seeds, and kept."""

import ctypes
import dataclasses
import functools
import importlib
import io
import json
import random
import shutil
import struct
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import ModuleType

import numpy
import tensorflow as tf
from PIL import Image

_crc32_iscsi = ctypes.CDLL("libisal.so.2").crc32_iscsi
_crc32_iscsi.argtypes = [ctypes.c_char_p, ctypes.c_int, ctypes.c_uint32]
_crc32_iscsi.restype = ctypes.c_uint32


def crc32c(data: bytes) -> int:
    return int(_crc32_iscsi(data, len(data), 0xFFFFFFFF)) ^ 0xFFFFFFFF


def test_support(name: str) -> ModuleType:
    """A module of the tests, which have the writers and the servers that some rows need."""
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    return importlib.import_module(f"support.{name}")


def payloads_in(content: bytes) -> Iterator[bytes]:
    offset = 0
    while offset < len(content):
        (length,) = struct.unpack_from("<Q", content, offset)
        yield content[offset + 12 : offset + 12 + length]
        offset += length + 16


@functools.cache
def text_pool() -> bytes:
    """Words with Zipf's distribution, which gzip shrinks about as it does prose."""
    generator = random.Random(1)
    letters = "etaoinshrdlcumwfgypbvk"
    words = ["".join(generator.choices(letters, k=generator.randint(2, 9))) for _ in range(20000)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    return " ".join(generator.choices(words, weights, k=3_000_000)).encode()


def text(number: int) -> bytes:
    start = number * 2654435761 % (len(text_pool()) - 1024)
    return (b"%d " % number + text_pool()[start : start + 1024])[:1024]


@functools.cache
def photo(number: int) -> bytes:
    pixels = numpy.random.default_rng(number).integers(0, 256, (375, 490, 3), dtype="uint8")
    output = io.BytesIO()
    Image.fromarray(pixels).save(output, "JPEG")
    return output.getvalue()


def jpeg(number: int) -> bytes:
    """About 110 KB. The tail makes each one differ, so that no peer can store it only once."""
    return photo(number % 50) + b"%d" % number


def example(**features: bytes | int | list[bytes] | list[int] | list[float]) -> bytes:
    message = tf.train.Example()
    for key, value in features.items():
        feature = message.features.feature[key]
        values = value if isinstance(value, list) else [value]
        lists = {bytes: feature.bytes_list, int: feature.int64_list, float: feature.float_list}
        lists[type(values[0])].value.extend(values)
    return bytes(message.SerializeToString(deterministic=True))


def row(number: int) -> bytes:
    scores = [number / 7, number % 1000 / 1000, 1 / (number + 1)]
    return example(id=number, label=number % 10, scores=scores, title=text(number)[:40])


def pixels(number: int) -> bytes:
    """A raw picture of 32 by 32 by 3."""
    return struct.pack("<Q", number) + photo(number % 50)[5000:8064]


def raw_picture(number: int) -> bytes:
    return example(image_raw=pixels(number), height=32, width=32, depth=3, label=number % 10)


def thumbnail(number: int) -> bytes:
    """The first 10 KB of a JPEG."""
    return example(image=photo(number % 50)[:10_000] + b"%d" % number, label=number % 10)


def tokens(number: int) -> bytes:
    return example(input_ids=numpy.random.default_rng(number).integers(0, 50_000, 1024).tolist())


ROBOT_STEPS = 40


def robot(number: int) -> bytes:
    """An episode whose steps each have a frame of 4 KB, an action and a state."""
    steps = range(number * ROBOT_STEPS, (number + 1) * ROBOT_STEPS)
    return example(
        frame=[photo(step % 50)[:4000] + b"%d" % step for step in steps],
        action=[float(step) for step in steps for _ in range(7)],
        state=[step / 2 for step in steps for _ in range(14)],
    )


@dataclasses.dataclass(frozen=True)
class Recipe:
    count: int
    shard_count: int
    payload: Callable[[int], bytes]
    gzip_level: int = 0


RECIPES = {
    "small": Recipe(100_000, 4, text),
    "photos": Recipe(6_000, 4, lambda n: example(image=jpeg(n), label=n % 10)),
    "thumbnails": Recipe(50_000, 4, thumbnail),
    "tokens": Recipe(100_000, 4, tokens),
    "robots": Recipe(2_000, 4, robot),
    "gzip": Recipe(16 * 19_230, 16, text, gzip_level=6),
    "big-gzip": Recipe(16 * 62_000, 16, text, gzip_level=6),
    "huge-gzip": Recipe(2_200_000, 1, text, gzip_level=1),
    "rows": Recipe(1_000_000, 4, row),
    "pixels": Recipe(1_000_000, 4, raw_picture),
    "many": Recipe(10_000_000, 10, lambda n: b"%032d" % n),
    "tiny": Recipe(2_000_000, 4, lambda n: text(n)[:200]),
}


class Data:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def made(self, name: str, make: Callable[[Path], object]) -> Path:
        path, unfinished = self.folder / name, self.folder / f"{name}.unfinished"
        if not path.exists():
            print(f"making {path}", file=sys.stderr)
            shutil.rmtree(unfinished, ignore_errors=True)
            unfinished.mkdir(parents=True)
            make(unfinished)
            unfinished.rename(path)
            subprocess.run(["sync"], check=True)
        return path

    def shards(self, name: str) -> list[Path]:
        recipe = RECIPES[name]
        size = recipe.count // recipe.shard_count

        def make(folder: Path) -> None:
            options = tf.io.TFRecordOptions(
                "GZIP" if recipe.gzip_level else "", compression_level=recipe.gzip_level
            )
            for shard in range(recipe.shard_count):
                with tf.io.TFRecordWriter(str(folder / f"{shard:02}.tfrecord"), options) as writer:
                    for number in range(shard * size, (shard + 1) * size):
                        writer.write(recipe.payload(number))

        return sorted(self.made(name, make).iterdir())

    def checksum(self, name: str, step: int = 1) -> int:
        """The sum of the CRCs of every `step`th payload, or of the photos' JPEGs."""

        def make(folder: Path) -> None:
            total = sum(crc32c(content) for _, content in self.files(name, step))
            (folder / "sum").write_text(json.dumps(total))

        return int((self.made(f"{name}-{step}-checksum", make) / "sum").read_text())

    def files(self, name: str, step: int = 1) -> Iterable[tuple[str, bytes]]:
        if name == "jpegs":
            return ((f"{n:08}.jpg", jpeg(n)) for n in range(RECIPES["photos"].count))
        if name == "classes":
            return ((f"{n % 10}/{n:08}.jpg", jpeg(n)) for n in range(RECIPES["photos"].count))
        recipe = RECIPES[name]
        return ((f"{n:08}", recipe.payload(n)) for n in range(0, recipe.count, step))

    def extracted(self, name: str) -> Path:
        def make(folder: Path) -> None:
            for file_name, content in self.files(name):
                (folder / file_name).parent.mkdir(exist_ok=True)
                (folder / file_name).write_bytes(content)

        return self.made(f"{name}-extracted", make)

    def packed(self, name: str, kind: str) -> Path:
        """An uncompressed image of the extracted files."""
        command = {
            "squashfs": "mksquashfs {files} {image} -noI -noD -noF -noX -no-progress -quiet",
            "erofs": "mkfs.erofs --quiet {image} {files}",
        }[kind]

        def make(folder: Path) -> None:
            names = {"files": self.extracted(name), "image": folder / f"image.{kind}"}
            subprocess.run([word.format(**names) for word in command.split()], check=True)

        return self.made(f"{name}-{kind}", make) / f"image.{kind}"
