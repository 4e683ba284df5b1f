"""index.html in Chromium."""

import io
import itertools
import math
import shutil

import pytest
from PIL import Image

from support.browser import chromium
from support.episodes import scalar
from support.pages import MARKUP
from support.shards import example, png, write_shard
from support.tensors import box_features


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    with chromium(tmp_path_factory.mktemp("profile")) as started:
        yield started


def encoded(mode, size, colour, kind):
    Image.new(mode, size, colour).save(content := io.BytesIO(), kind)
    return content.getvalue()


@pytest.fixture
def mounted(data, mount):
    def record(i):
        return box_features([(1, 0.25, 0.5, 0.75, 1.0)]) | {
            "image": encoded("RGB", [(200, 100), (90, 150)][i % 2], "teal", "JPEG"),
            "mask": encoded("L", (40, 40), 1 + i % 2, "PNG"),
            "frames": [png(1), png(2)],
            "audio": [math.sin(t / 3) for t in range(2000)],
            "sample_rate": 8000,
            "label": MARKUP[i % 3],
            "caption": MARKUP[i % 3],
            "long_key_" * 9: "x" * 500,
        }

    write_shard(data / "a", [example(record(i)) for i in range(52)])
    return mount(data)


@pytest.mark.parametrize("place", ["mount", "copy"])
def test_media_shows_and_markup_stays_text(browser, mounted, tmp_path, place):
    path = mounted / "take-3/index.html"
    if place == "copy":
        path = shutil.copyfile(path, tmp_path / "alone.html")
        mounted.stop()
    browser.open(path.as_uri())

    assert browser.each("article:first-child img", "e.naturalWidth") == [200, 4, 4, 40]
    loaded = "e.readyState || await new Promise(go => e.onloadedmetadata = e.onerror = go)"
    assert browser.each("audio", f"({loaded}, e.duration)") == [0.25] * 3
    assert browser.each(".caption", "e.textContent") == MARKUP
    assert browser.evaluate("[document.title, document.scripts.length]") == ["a/take-3", 0]
    assert browser.requests() == {path.as_uri()}

    images, boxes, masks = (
        browser.each(selector, "e.getBoundingClientRect().toJSON()")
        for selector in (".main img", ".box", ".mask")
    )
    for image, box, shape in zip(images, boxes, [2, 0.6, 2], strict=True):
        assert image["width"] / image["height"] == pytest.approx(shape, rel=0.02)
        across = [(box[side] - image["left"]) / image["width"] for side in ("left", "right")]
        down = [(box[side] - image["top"]) / image["height"] for side in ("top", "bottom")]
        assert across + down == pytest.approx([0.25, 0.75, 0.5, 1], abs=0.02)

    screen = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
    one, two, again = (screen.getpixel((int(m["x"]) + 20, int(m["y"]) + 20)) for m in masks)
    assert one == again and math.dist(one, two) > 100 and min(max(one), max(two)) > 128


def test_links_can_be_followed_in_a_mount(browser, mounted):
    def follow(selector, text):
        (address,) = set(browser.each(selector, f"e.textContent == {text!r} ? e.href : ''")) - {""}
        browser.open(address)
        return browser.each("header b, .pager h2", "e.textContent")[:2]

    browser.open((mounted / "index.html").as_uri())
    assert follow("nav a", "Next") == ["52 records", "Records 48 to 51"]
    assert follow("a.tag", MARKUP[2]) == ["17 records", "Records 0 to 16"]
    assert follow("h1 a", "a") == follow("nav a", "Shuffle") == ["52 records", "Records 0 to 47"]


def test_a_picture_that_is_linked_loads_from_a_mount(browser, data, mount):
    write_shard(data / "a", [example({"image": png(1, 9) + bytes(5 * 2**20)})])
    browser.open((mount(data) / "index.html").as_uri())
    assert browser.each("img", "[e.src.slice(0, 5), e.naturalWidth]") == [["file:", 9]]


@pytest.mark.parametrize("view", ["take-3", "keep-caption,label,sample_rate"])
def test_both_themes_fit_a_phone(browser, mounted, view):
    for theme, is_light in {"light": True, "dark": False}.items():
        browser.open((mounted / view / "index.html").as_uri(), width=360, theme=theme)
        assert browser.evaluate("document.documentElement.scrollWidth") == 360
        corner = Image.open(io.BytesIO(browser.screenshot())).convert("L").getpixel((2, 2))
        assert (corner > 128) == is_light


def rectangles(browser, selector):
    return browser.each(selector, "e.getBoundingClientRect().toJSON()")


def overlap(a, b):
    across = min(a["right"], b["right"]) - max(a["left"], b["left"])
    return min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) > 0.5


@pytest.mark.parametrize("width", [320, 600, 1280])
def test_no_name_of_a_box_covers_another(browser, data, mount, width):
    names = [f"label_{i}" for i in range(30)] + ["猫猫猫", "W" * 70]
    boxes = [(i + 1, 0.3 * (i % 4), 0.1 * (i % 3), 1.0, 0.6) for i in range(len(names))]
    records = [
        box_features(boxes[:count])
        | {"image": encoded("RGB", size, "teal", "JPEG"), "image/object/class/text": names[:count]}
        for size, count in [((200, 100), 3), ((200, 100), 32), ((60, 150), 32)]
    ]
    write_shard(data / "a", map(example, records))
    browser.open((mount(data) / "index.html").as_uri(), width=width)
    for number, count in enumerate([3, 32, 32], 1):
        card = f"article:nth-child({number})"
        assert set(browser.each(f"{card} :is(.name, .tag)", "e.textContent")) == set(names[:count])
        (image,), places = rectangles(browser, f"{card} img"), rectangles(browser, f"{card} .name")
        assert not any(overlap(*pair) for pair in itertools.combinations(places, 2))
        assert all(place["right"] <= image["right"] + 1 for place in places)
    assert browser.each("article:first-child .name", "e.textContent") == names[:3]


def test_a_mask_keeps_its_colours_and_has_a_legend(browser, mounted):
    browser.open((mounted / "take-2/index.html").as_uri(), height=2000)
    assert browser.each(".swatch", "e.textContent") == ["1", "2"]
    mask, swatch = rectangles(browser, ".mask")[0], rectangles(browser, ".swatch")[0]
    x, y = int(mask["x"]) + 20, int(mask["y"]) + 20
    browser.call("Input.dispatchMouseEvent", type="mouseMoved", x=x, y=y)
    assert browser.each(".mask:hover", "1") == [1]
    screen = Image.open(io.BytesIO(browser.screenshot())).convert("RGB")
    in_swatch = screen.getpixel((int(swatch["x"]) + 8, int(swatch["y"] + swatch["height"] / 2)))
    assert math.dist(screen.getpixel((x, y)), in_swatch) < 8


def test_the_class_chart_can_be_reached_by_keyboard(browser, mounted):
    browser.open((mounted / "index.html").as_uri())
    reached = []
    for _ in range(6):
        browser.call("Input.dispatchKeyEvent", type="keyDown", key="Tab", windowsVirtualKeyCode=9)
        reached += browser.each(".bars a:focus", "e.getBoundingClientRect().width")
    assert len(reached) == 3 and min(reached) > 100


def test_a_table_shows_every_column_on_a_phone(browser, data, mount):
    record = {f"number_{i}": i for i in range(6)} | {"text": "many words " * 40}
    write_shard(data / "a", [example(record)])
    browser.open((mount(data) / "index.html").as_uri(), width=360)
    cells = rectangles(browser, "td > span")
    assert len(cells) == 7 and all(0 < cell["left"] < cell["right"] < 360 for cell in cells)


def test_a_log_opens_as_curves_that_lead_to_its_values(browser, data, mount):
    for run, rate in {"train": 1, "val": 2}.items():
        events = [scalar(i, tag, rate / (i + 1)) for i in range(9) for tag in ("loss", "a/b c")]
        write_shard(data / run / "events.out.tfevents.1", events)
    browser.open((mount(data) / "index.html").as_uri(), width=360)
    assert browser.evaluate("document.documentElement.scrollWidth") == 360
    lines = rectangles(browser, "polyline")
    assert len(lines) == 4 and all(line["width"] > 250 and line["height"] > 40 for line in lines)
    browser.open(browser.each(".curve .tag", "e.href")[1])
    assert browser.each("header b, .curve h2", "e.textContent") == ["9 records", "a/b c"]
