"""index.html and page-N.html. tests/interop/test_browser.py has what only a browser can tell."""

import posixpath
import urllib.parse
from urllib.parse import unquote

import pytest

from support.episodes import scalar
from support.pages import MARKUP, parse_page
from support.program import cat, complaint, ls, run
from support.shards import example, flip, frames, labelled_images, png, write, write_shard
from support.specimens import SPECIMENS
from support.tensors import box_features, pack, parse_png

MIB = 2**20


def shard(data, *records):
    return write_shard(data / "a", map(example, records))


def page(data, path="index.html", *options):
    return parse_page(cat(data, path, *options))


def test_cards_follow_the_view_from_page_to_page(data):
    write_shard(data / "a", labelled_images(range(100)))
    order = [int(row.split()[1]) for row in cat(data, "shuffle-1/origin.tsv").splitlines()[1:]]
    name, cards = "index.html", []
    for size in (48, 48, 4):
        seen = page(data, f"shuffle-1/{name}")
        assert seen.texts("h1") == ["a / shuffle-1"] and len(seen.all("article")) == size
        cards += seen.all("article")
        name = next((a["href"] for a in seen.all("a") if a.text == "Next"), None)
    assert name is None and [a["href"] for a in seen.all("a") if a.text == "Previous"]
    assert [
        (c.texts(".position"), c.all("img")[0].embedded, c.texts(".tag"), c.texts("dd"))
        for c in cards
    ] == [([str(at)], png(i), [str(i % 3)], [str(i)]) for at, i in enumerate(order)]
    assert "index.html" in ls(data, "by-label/1") and "index.html" not in ls(data, "classes")
    for wrong in ("page-0.html", "page-4.html", "page-02.html", "page-2"):
        assert "N from 1 to 3" in complaint("cat", data, wrong)
    assert "no records" in page(data, "skip-100/index.html").text


def test_the_chart_counts_the_views_classes(data):
    shard(data, *({"label": label} for label in [0] * 6 + [1] * 3 + [2]))
    write(data / "label.labels.txt", b"ant\nbee\ncat\n")
    bars = page(data, "skip-2/index.html").all(".bars")[0]
    assert bars.texts("span") == ["0 ant", "1 bee", "2 cat"] and bars.texts("b") == ["4", "3", "1"]
    assert [bar["style"] for bar in bars.all("i")] == [f"width:{n}.0%" for n in (100, 75, 25)]


@pytest.mark.parametrize("view", ["", "shuffle-3", "group-1/groups/0", "by-label/a,b", "views/v"])
def test_every_link_leads_to_a_file(data, view):
    labels = ["a,b", "x/y ~?#%", "é", "a"]
    record = {"image": png(1), "mask": bytes(64), "clip": [png(2), png(3)], "heat": [0.5] * 256}
    for split in ("train", "test"):
        write_shard(data / split, [example(record | {"label": label}) for label in labels])
    options = ["--type=mask=uint8:8,8", "--type=heat=float32:16,16", "--view=v=skip-1"]
    links = page(data, posixpath.join(view, "index.html"), *options).addresses()
    assert {"all.csv", "images/00000000.png", "features/clip/00000001-001.png"} <= links
    assert ("split-test/index.html" in links) == (view == "")
    paths = [posixpath.join(view, urllib.parse.unquote(link)) for link in links]
    run("cat", *options, data, *paths)
    for path in (path for path in paths if "where-" in path and not view):
        assert len(page(data, path).all("article")) == 2


def test_text_that_looks_like_markup_stays_text(data):
    texts = [*MARKUP, "two\n\tlines", "\x1b[31m"]
    records = [{"image": png(0), "label": t, "caption": t, t: t} for t in texts]
    shard(data / MARKUP[1], *records)
    write_shard(data / MARKUP[1] / "c", [b""])
    shown = [*texts[:-1], "\\x1b[31m"]
    cards, table = page(data), page(data, "drop-image/index.html")
    assert cards.texts(".caption")[:5] == [card.texts("dd")[0] for card in cards.all("article")[:5]]
    assert cards.texts(".caption")[:5] == cards.texts(".tag") == table.texts(".tag") == shown
    named = page(data / MARKUP[1], f"by-label/{MARKUP[1]}/index.html")
    assert named.texts("h1") == [f"{MARKUP[1]} / by-label / {MARKUP[1]}"]
    for seen in (cards, table, named):
        assert not seen.all("script")
        assert not [name for e in seen.all() for name in e.attributes if name.startswith("on")]


def test_boxes_are_placed_and_named(data):
    boxes = [
        [(1, 0.25, 0.5, 0.75, 1.0), (2, -0.1, 0.0, 0.5, 0.25)],
        [],
        [(1, 9.0, 9.0, 30.0, 30.0)],
    ]
    shard(data, *({"image": png(0)} | box_features(some) for some in boxes))
    write(data / "label_map.pbtxt", b"item { id: 1 name: '<ant>' } item { id: 2 name: 'bee' }")
    drawn, empty, wrong = page(data).all("article")
    assert [box["style"].split("inset:")[1] for box in drawn.all(".box")] == [
        "50.00% 25.00% 0.00% 25.00%",
        "0.00% 50.00% 75.00% 0.00%",
    ]
    assert drawn.texts(".name") == ["<ant>", "bee"]
    assert not empty.all(".box") and not wrong.all(".box")
    assert "No boxes are drawn" in wrong.text and "No boxes" not in empty.text


def test_raw_pictures_are_scaled_and_floats_are_stretched(data):
    wide = bytes(x // 3 for _ in range(24) for x in range(576))
    planes = bytes([10] * 64 + [20] * 64 + [30] * 64)
    shard(data, {"image": wide, "planes": planes, "depth": [2.0] * 128 + [12.0] * 127 + [4.0]})
    types = ["image=uint8:24,576", "planes=uint8:3,8,8", "depth=float32:16,16"]
    seen = page(data, "index.html", *(f"--type={text}" for text in types))
    assert [parse_png(image.embedded) for image in seen.all("img")] == [
        (12, 288, bytes((2 * x + 1) // 3 for x in range(288)) * 12),
        (16, 16, bytes([0] * 128 + [255] * 127 + [51])),
        (8, 8, bytes([10, 20, 30] * 64)),
    ]
    assert seen.texts("figcaption") == ["depth 2 to 12", "planes"]


def test_a_clip_is_a_strip_from_its_first_frame_to_its_last(data):
    lists = {"frames": [png(i) for i in range(11)], "raw": [bytes([i]) * 192 for i in range(11)]}
    write_shard(data / "a", [example({}, lists)])
    encoded, raw = page(data, "index.html", "--type=raw=uint8:8,8,3").all(".clip")
    assert [image.embedded for image in encoded.all("img")] == lists["frames"][::2]
    assert [parse_png(image.embedded)[2] for image in raw.all("img")] == lists["raw"][::2]
    assert raw.texts("em") == ["0", "2", "4", "6", "8", "10"] and "11 frames" in raw.text


@pytest.mark.parametrize("samples", [[0.25, -0.5] * 500, list(range(900))], ids=["float", "int"])
def test_sound_is_the_file_of_audio(data, samples):
    shard(data, {"audio": samples, "sample_rate": 8000})
    wav = cat(data, "audio/0.wav")
    write_shard(data / "files/a", [example({"speech": wav})])
    for source in (data / "a", data / "files"):
        assert [player.embedded for player in page(source).all("audio")] == [wav]


def test_data_with_no_media_is_a_table(data):
    shard(data, {"n": 2**62 + 1, "ids": list(range(500)), "text": "é" * 1000}, {"n": 1})
    head, first, second = page(data).all("tr")
    assert head.texts("th") == ["#", "ids", "n", "text"]
    assert first.texts("span") == ["0 1 2 3 4 5 6 7 ...", str(2**62 + 1), "é" * 350 + "..."]
    assert first.texts("small") == ["500 values", "2000 bytes"]
    assert second.texts("td") == ["1", "", "1", ""]


def test_other_records_are_text_or_hex(data):
    write_shard(data / "a", [b"plain <b>text", b"\0\1<i>"])
    seen = page(data)
    assert seen.texts(".text") == ["plain <b>text"] and "--message raw" in seen.text
    assert seen.texts(".hex")[0].split() == ["00000000", "00", "01", "3c", "69", "3e", "..<i>"]


def test_what_keep_leaves_out_is_not_on_the_page(data):
    shard(data, {"image": png(0), "label": "secret1", "caption": "secret2", "x": "secret3", "n": 1})
    write_shard(data / "b", [b"secret4"])
    for view in ("keep-image", "keep-n"):
        assert b"secret" not in cat(data, f"{view}/index.html")
    assert all(b"secret%d" % i in cat(data, "index.html") for i in (1, 2, 3, 4))


def test_a_damaged_record_keeps_its_card(data):
    records = labelled_images(range(3))
    flip(write_shard(data / "a", records), len(frames(records[:1])) + 30)
    cards = page(data).all("article")
    assert "Damaged" in cards[1].text and not cards[1].all("img")
    assert cards[2].all("img")[0].embedded == png(2)


def test_media_past_the_budgets_is_linked(data):
    images = [png(i) + bytes(3 * MIB) for i in range(23)]
    shard(data, *({"image": image} for image in images))
    content = cat(data, "index.html", "--memory=1M")
    assert content == cat(data, "index.html") and len(content) < 16.1 * MIB
    seen = parse_page(content)
    assert [image.embedded or image["src"] for image in seen.all("img")] == images[:3] + [
        f"images/{i:08}.png" for i in range(3, 23)
    ]
    assert {link for link in seen.addresses() if link.startswith("pick-")} == {
        f"pick-{i}/index.html" for i in (21, 22)
    }


def test_a_value_that_does_not_fit_its_type_is_shown_as_it_is(data):
    shard(data, {"image": bytes(range(64))}, {"image": pack("B", [0, 255, 0])})
    fitting, wrong = page(data, "index.html", "--type=image=uint8:8,8").all("article")
    assert fitting.all("img") and wrong.texts("dd") == ["<bin, 3 bytes>"]


@pytest.mark.parametrize("specimen", SPECIMENS, ids=lambda make: make.__name__)
def test_every_kind_of_collection_has_a_page(data, specimen):
    options = specimen(data) or []
    seen = page(data, "shuffle-1/index.html", *options)
    assert len(seen.all(".position")) == min(int(cat(data, "count", *options)), 48)


def test_a_class_leads_to_the_others_and_names_itself(data):
    shard(data, *({"image": png(i), "label": i % 2} for i in range(4)))
    write(data / "label.labels.txt", b"ant\n<bee>\n")
    for view, up in {"where-label-eq-1": 1, "by-label/1": 2, "where-label-eq-1/take-1": 2}.items():
        seen = page(data, f"{view}/index.html")
        assert seen.texts("h1")[0].endswith("· <bee>")
        assert (
            seen.all(".bars")[0].all("a")[0]["href"] == "../" * up + "where-label-eq-0/index.html"
        )
    assert (
        page(data, "where-label-ne-1/index.html")
        .all(".bars")[0]
        .all("a")[0]["href"]
        .startswith("where")
    )


def test_an_episode_shows_what_says_most_and_leads_to_its_steps(data):
    lists = {f"a{i}": [1, 2] for i in range(8)} | {"blank": ["", ""], "frames": [png(0), png(1)]}
    record = example({}, lists | {"reward": [0.0, 1.0], "task": ["lift", "lift"]})
    write_shard(data / "a", [record] * 2)
    card = page(data).all("article")[1]
    assert card.texts("dt")[:3] == ["task", "reward", "a0"] and "blank" not in card.text
    assert card.all(".steps")[0]["href"] == "pick-1/steps/index.html"
    assert not page(data, "pick-1/steps/index.html").all(".steps")


def test_a_long_list_of_features_says_that_it_goes_on(data):
    shard(data, {f"k{i:03}": i for i in range(250)})
    (fold,) = page(data).all("details")
    assert fold.texts("summary") == ["240 more"] and fold.texts(".more") == ["and 50 more"]
    assert fold.texts("dt") == [f"k{i:03}" for i in range(10, 200)]


def write_log(path, tag, values):
    write_shard(path / "events.out.tfevents.1", [scalar(i, tag, x) for i, x in enumerate(values)])


def test_a_log_has_a_curve_for_each_tag_and_a_line_for_each_run(data):
    write_log(data / "train", "a/<loss>", [4, 2, float("nan"), 0])
    write_log(data / "val", "a/<loss>", [3])
    write_log(data / "test", "nothing", [float("inf")])
    for view, start in {".": "steps/", "steps": "", "steps/shuffle-1": ""}.items():
        seen = page(data, f"{view}/index.html")
        (curve,) = seen.all(".curve")
        assert curve.texts("h2") == ["a/<loss>"] and curve.texts(".tag") == ["train 0", "val 3"]
        assert [line["points"].split() for line in curve.all("polyline")] == [
            ["0.0,0.0", "100.0,60.0", "300.0,120.0"],
            ["0.0,30.0", "0.0,30.0"],
        ]
        assert seen.all(".others")[0].texts("a") == ["nothing"] and not seen.all(".hex")
        link = curve.all(".tag")[1]["href"]
        assert link.startswith(f"{start}by-tag/")
        assert cat(data, f"{view}/{unquote(link)}".replace("index.html", "count")) == b"1\n"


def test_a_curve_has_a_bounded_number_of_points(data):
    write_log(data, "loss", range(5000))
    (curve,) = page(data).all(".curve")
    assert len(curve.all("polyline")[0]["points"].split()) == 120
    assert curve.texts(".more") == ["0 to 4999, in steps 0 to 4999; a sample of the values"]
