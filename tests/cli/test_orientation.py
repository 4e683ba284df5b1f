"""Boxes lie on their objects for every reader, whatever it makes of a picture's marks."""

import json
import random

import pytest

from support.pages import parse_page
from support.pictures import HEIGHT, WIDTH, jpeg, marked_png, scene, tiff, webp, xmp
from support.program import cat, complaint, ls, read_or_none, run
from support.shards import example, png, write_shard

BOX = (1, 0.125, 0.25, 0.5, 0.375)


def annotations(source):
    return json.loads(cat(source, "coco/annotations.json"))["annotations"]


def random_pair(generator, kind):
    """A picture with marks, and the same one as it would be without their effect."""
    layout = generator.choice("<>"), generator.random() < 0.3, generator.sample([271, 282, 296], 2)
    is_element, filler = generator.random() < 0.5, generator.randbytes(generator.randrange(4))
    filler += generator.randbytes(generator.choice([0, 500, 150_000]))
    codes = [
        generator.choice([None, generator.randint(1, 8), generator.randint(1, 8)]) for _ in "ex"
    ]

    def picture(exif_code, xmp_code):
        if kind is tiff:
            return tiff(exif_code or 1, *layout) + filler
        exif, xml = exif_code and tiff(exif_code, *layout), xmp_code and xmp(xmp_code, is_element)
        return kind(exif, xml, filler)

    if kind is marked_png:  # which loses the whole chunk
        return picture(*codes), picture(*(code == 1 or None for code in codes))
    return picture(*codes), picture(*(code and 1 for code in codes))


@pytest.mark.parametrize("kind", [jpeg, marked_png, webp, tiff])
@pytest.mark.parametrize("name", ["a", "a.gz"])
def test_only_the_marks_change(data, mount, kind, name):
    generator = random.Random(kind.__name__ + name)
    pairs = [random_pair(generator, kind) for _ in range(40)]
    assert 15 < sum(stored != neutral for stored, neutral in pairs) < 40
    write_shard(data / name, [scene(stored, BOX) for stored, _ in pairs])
    mounted = mount(data)
    for folder, index in {"images": 0, "coco/images": 1, "yolo/images": 1}.items():
        paths = [path for path in sorted((mounted / folder).iterdir()) if path.suffix != ".jsonl"]
        assert [path.stat().st_size for path in paths] == [len(pair[index]) for pair in pairs]
        assert [path.read_bytes() for path in paths] == [pair[index] for pair in pairs]


@pytest.mark.parametrize("kind", [jpeg, marked_png, webp])
def test_a_picture_larger_than_the_memory(data, kind):
    filler = random.Random(0).randbytes(3_000_000)
    write_shard(data / "a", [scene(kind(tiff(6), None, filler), BOX)])
    neutral = kind(None if kind is marked_png else tiff(1), None, filler)
    (name,) = ls(data, "yolo/images")
    assert cat(data, f"yolo/images/{name}", "--memory=1M") == neutral


def test_marks_that_are_cut_off_do_no_harm(data, mount):
    whole = jpeg(tiff(6), xmp(6))
    pictures = [whole[:size] for size in range(4, len(whole))]
    write_shard(data / "a", [scene(picture, BOX) for picture in [whole, *pictures]])
    paths = sorted((mount(data) / "coco/images").iterdir())[1:]
    neutral = jpeg(tiff(1), xmp(1))
    assert len(paths) == len(pictures)
    for path, picture in zip(paths, pictures):
        assert path.read_bytes() in (picture, neutral[: len(picture)])


def upright(x, y, code):
    """Where a reader that obeys EXIF shows this point of the stored picture."""
    return {5: (y, x), 6: (1 - y, x), 7: (1 - y, 1 - x), 8: (y, 1 - x)}[code]


@pytest.mark.parametrize("kind", [jpeg, marked_png, webp])
@pytest.mark.parametrize("code", [5, 6, 7, 8])
def test_boxes_on_the_upright_picture(data, kind, code):
    xs, ys = zip(upright(*BOX[1:3], code), upright(*BOX[3:], code))
    drawn, image = (1, min(xs), min(ys), max(xs), max(ys)), kind(tiff(code))
    records = [
        scene(image, drawn, width=HEIGHT, height=WIDTH),
        scene(image, BOX, width=WIDTH, height=HEIGHT),
        scene(image, BOX),
    ]
    write_shard(data / "a", records)
    whole = json.loads(cat(data, "coco/annotations.json"))
    assert [(i["width"], i["height"]) for i in whole["images"]] == [(WIDTH, HEIGHT)] * 3
    assert [a["bbox"] for a in whole["annotations"]] == [[5, 5, 15, 2.5]] * 3
    assert cat(data, "yolo/labels/0.txt") == b"0 0.3125 0.3125 0.375 0.125\n"
    assert [
        box["style"].split("inset:")[1] for box in parse_page(cat(data, "index.html")).all(".box")
    ] == ["25.00% 50.00% 62.50% 12.50%"] * 3


@pytest.mark.parametrize(
    ("edges", "cause"),
    [
        ((0.1, 1.2, 0.3, 1.8), "wholly outside"),
        ((1.0, 0.1, 1.5, 0.3), "wholly outside"),
        ((-0.5, 0.1, -0.1, 0.3), "wholly outside"),
        ((0.1, -0.5, 0.3, 0.0), "wholly outside"),
        ((0.5, 0.1, 0.3, 0.3), "ends before it begins"),
    ],
)
def test_a_bad_box_takes_its_picture_with_it(data, mount, tmp_path, edges, cause):
    partly_outside = (1, 0.5, 0.5, 1.25, 1.25)
    write_shard(data / "a", [scene(png(0), BOX, (1, *edges)), scene(png(1), partly_outside)])
    assert cause in complaint("cat", data, "coco/annotations.json")
    assert cause in complaint("export", data, "yolo", tmp_path / "out")
    assert sorted(path.name for path in tmp_path.glob("out/*/*")) == [
        "00000001.png",
        "00000001.txt",
    ]
    mounted = mount(data)
    assert read_or_none(mounted / "yolo/images/00000000.png") is None
    assert read_or_none(mounted / "images/00000000.png") == png(0)


def test_bytes_after_a_jpeg(data, tmp_path):
    generator = random.Random(0)
    trailers = [b"", b"\0", b"\n" * 6, b"\xff\xd9", jpeg(), generator.randbytes(200_000)]
    pairs = [
        (jpeg(filler=generator.randbytes(size), scans=scans), trailer)
        for size, scans in [(0, 1), (900, 3), (150_000, 1)]
        for trailer in trailers
    ]
    pairs += [(jpeg()[:-2], b""), (png(0) + b"\xff\xd9 more", b"")]
    write_shard(data / "a", [scene(picture + trailer, BOX) for picture, trailer in pairs])
    for folder, expected in {
        "yolo": [picture for picture, _ in pairs],
        "coco": [picture + trailer for picture, trailer in pairs],
    }.items():
        run("export", data, f"{folder}/images", tmp_path / folder)
        assert [path.read_bytes() for path in sorted((tmp_path / folder).iterdir())] == expected


def test_the_stored_area(data):
    tfds = {"objects/bbox": [0.0, 0.0, 0.5, 0.5], "objects/label": 0, "objects/area": 70}
    assert (
        annotations(write_shard(data / "a", [example(tfds | {"image": jpeg()})]))[0]["area"] == 70
    )
    records = [scene(jpeg(), BOX, BOX, **{"object/area": [20.5, 7.0]}), scene(jpeg(), BOX)]
    assert [a["area"] for a in annotations(write_shard(data / "b", records))] == [20.5, 7, 37.5]
