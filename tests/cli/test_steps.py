"""Steps, windows and event files."""

import base64
import csv
import io
import json
import struct
import zlib

import pytest

from support.episodes import IMAGE, action, episode, event, frame, write_episodes
from support.program import cat, complaint, info, ls, run
from support.shards import example, field, flip, frames, png, varint, write_shard
from support.tensors import (
    pack,
    parse_npy,
    parse_png,
    tensor_proto,
    tfds_dict,
    tfds_sequence,
    tfds_tensor,
    write_features,
)


def rows(source, view, *options):
    return [json.loads(line) for line in cat(source, f"{view}/all.jsonl", *options).splitlines()]


def column(source, view, key, *options):
    return [row.get(key) for row in rows(source, view, *options)]


def indexes(episode_index, step_index):
    return {"episode_index": episode_index, "step_index": step_index}


def text_of_info(*arguments):
    return run("info", *arguments).stdout.decode()


@pytest.mark.parametrize("name", ["a", "a.gz"])
def test_a_step_is_an_example_with_its_own_types_and_roles(data, name):
    write_episodes(data / name, [2, 0, 3])
    pairs = [(0, 0), (0, 1), (2, 0), (2, 1), (2, 2)]
    expected = [
        {
            "name": f"episode {e}",
            "steps/action": action(e, s),
            "steps/image": frame(e, s),
            "steps/phase": s * 200,
        }
        | indexes(e, s)
        for e, s in pairs
    ]
    assert cat(data, "steps/all.tfrecord") == frames(map(example, expected))
    assert cat(data, "steps/images/00000003.png") == frame(2, 1)
    assert parse_npy(cat(data, "steps/tensors/steps.action/4.npy")) == ("<f4", (3,), action(2, 2))
    assert parse_npy(cat(data, "steps/tensors/steps.phase/all.npy"))[1:] == (
        (5,),
        [0, 200, 0, 200, 400],
    )
    origins = cat(data, "pick-2,0/steps/origin.tsv").decode().splitlines()
    assert origins[0].split("\t")[-1] == "step"
    assert [(int(r.split("\t")[1]), int(r.split("\t")[5])) for r in origins[1:]] == [
        *pairs[2:],
        *pairs[:2],
    ]


@pytest.mark.parametrize(
    ("window", "steps"),
    [
        ("window-1", [[0], [1], [0], [1], [2], [3], [4]]),
        ("window-3", [[0, 1, 2], [1, 2, 3], [2, 3, 4]]),
        ("window-2-shift-2", [[0, 1], [0, 1], [2, 3]]),
        ("window-3-shift-2-pad", [[0, 1, 1], [0, 1, 2], [2, 3, 4], [4, 4, 4]]),
        ("window-2-shift-18446744073709551615", [[0, 1], [0, 1]]),
        ("window-6", []),
    ],
)
def test_windows(data, window, steps):
    write_episodes(data / "a", [2, 0, 5])
    found = rows(data, window)
    assert [row["steps/action"][1::3] for row in found] == steps
    assert [row["step_index"] for row in found] == [some[0] for some in steps]
    assert [row.get("is_pad") for row in found] == [
        [int(step in some[:i]) for i, step in enumerate(some)] if "pad" in window else None
        for some in steps
    ]
    if steps:
        shape = parse_npy(cat(data, f"{window}/tensors/steps.action/all.npy"))[1]
        assert shape == (len(steps), len(steps[0]), 3)


@pytest.mark.parametrize(
    "cuts", ["window-3-pad", "window-4-shift-3-pad/window-2", "window-3-pad/window-4-shift-2-pad"]
)
def test_padding_has_the_origin_of_the_step_that_it_repeats(data, cuts):
    write_episodes(data / "a", [2, 0, 5])
    origins = cat(data, f"{cuts}/steps/origin.tsv").decode().splitlines()[1:]
    pairs = [(int(r.split("\t")[1]), int(r.split("\t")[5])) for r in origins]
    assert len(pairs) > 7
    assert column(data, f"{cuts}/steps", "steps/action") == [action(*pair) for pair in pairs]


def test_feature_lists_and_keys_that_are_taken(data):
    context = {"step_index": 7, "x": "all"}
    write_shard(data / "a", [example(context, {"x": [[1, 2], int, [3]], "y": [0.5, 1.5, None]})])
    shared = {"step_index": 7, "x_": "all"}
    assert cat(data, "steps/all.tfrecord") == frames(
        example(shared | {"x": x, "y": y, "episode_index": 0, "step_index_": step})
        for step, (x, y) in enumerate([([1, 2], 0.5), (int, 1.5), ([3], None)])
    )
    assert cat(data, "window-2-pad/records/2") == example(
        context | {"episode_index": 0, "step_index_": 2, "is_pad": [0, 1]},
        {"x": [[3], [3]], "y": [None, None]},
    )
    assert cat(data, "steps/records/0", "--steps=y") == example(
        context | {"y": 0.5, "episode_index": 0, "step_index_": 0}, {"x": [[1, 2], int, [3]]}
    )


def test_a_window_that_no_record_fills_says_so(data):
    write_shard(data / "a", [example({"x": [1, 2]})])
    assert cat(data, "window-3/count", "--steps=x") == b"0\n"
    for path, content in [
        ("all.csv", b"episode_index,step_index,x\r\n"),
        ("where-x-eq-1/count", b"0\n"),
    ]:
        result = run("cat", "--steps=x", data, f"window-3/{path}")
        assert result.stdout == content
        assert "no record has 3 steps" in result.stderr and "window-3-pad" in result.stderr


@pytest.mark.parametrize(
    ("view", "shapes"), [("steps", [(2, 3), (2, 3), (1, 3)]), ("window-2", [(2, 2, 3), (2, 1, 3)])]
)
def test_a_type_outlasts_the_feature_that_gave_a_size(data, view, shapes):
    records = [{"x": bytes(range(12)), "h": 2}, {"x": bytes(range(6)), "h": 1}]
    write_shard(data / "a", map(example, records))
    options = ["--steps=x", "--type=x=uint8:-1,h,3"]
    for number, shape in enumerate(shapes):
        found = cat(data, f"keep-x/{view}/tensors/x/{number}.npy", *options)
        assert parse_npy(found)[1] == shape
        assert found == cat(data, f"{view}/tensors/x/{number}.npy", *options)


def test_two_sizes_that_vary_are_not_guessed(data):
    records = [{"x": bytes(12), "h": 2, "w": 3}, {"x": bytes(12), "h": 3, "w": 2}]
    write_shard(data / "a", map(example, records))
    options = ["--steps=x", "--type=x=uint8:2,h,w"]
    assert "no type" in complaint("cat", *options, data, "keep-x/steps/tensors/x/0.npy")


@pytest.mark.parametrize("size", [1, 2])
def test_published_windows_keep_their_axis(data, tmp_path, size):
    write_shard(data / "a", [example({"x": [bytes(6), bytes(6)]})])
    run("export", "--steps=x", "--type=x=uint8:2,3", data, f"window-{size}/tfds", tmp_path / "new")
    assert parse_npy(cat(tmp_path / "new", "tensors/x/0.npy"))[1] == (size, 2, 3)


def test_the_page_says_why_a_record_cannot_be_cut(data):
    write_shard(data / "a", [example({"a": [1, 2], "b": [1] * count}) for count in (2, 3)])
    page = run("cat", "--steps=?", data, "steps/index.html").stdout
    assert b"Damaged: its features disagree" in page


def test_a_window_has_steps_and_windows_of_its_own(data):
    write_episodes(data / "a", [1, 3])
    found = rows(data, "window-2-shift-2-pad/skip-1/steps")
    assert [(row["steps/action"], row["is_pad"], row["episode_index_"]) for row in found] == [
        (action(1, step), is_pad, 1) for step, is_pad in [(0, 0), (1, 0), (2, 0), (2, 1)]
    ]
    assert cat(data, "window-3/window-2/steps/images/3.png") == frame(1, 2)
    assert "single steps already" in complaint("ls", data, "steps/steps")


def test_unpacked_and_scattered_lists_are_divided_too(data):
    unpacked = field(3, b"".join(b"\x08" + varint(value) for value in (-1, 300, 5)))
    scattered = field(2, field(1, pack("f", [0.5])) + field(1, pack("f", [1.5, 2.5])))
    entries = [field(1, k) + field(2, v) for k, v in ((b"a", unpacked), (b"b", scattered))]
    write_shard(data / "a", [field(1, b"".join(field(1, entry) for entry in entries))])
    assert [(row["a"], row["b"]) for row in rows(data, "window-2", "--steps=?")] == [
        ([-1, 300], [0.5, 1.5]),
        ([300, 5], [1.5, 2.5]),
    ]


@pytest.mark.parametrize(
    ("type_text", "wrap"),
    [
        ("int16:-1,2", bytes),
        ("int16:n,2", bytes),
        ("int16:shape", bytes),
        ("zlib:int16:-1,2", zlib.compress),
        ("base64:int16:-1,2", base64.b64encode),
        ("tensor", lambda content: tensor_proto([len(content) // 4, 2], content, dtype=5)),
    ],
)
def test_a_tensor_in_one_value_is_divided_along_its_first_axis(data, type_text, wrap):
    records = [{"x": wrap(pack("h", range(2 * n))), "n": n, "shape": [n, 2]} for n in (3, 2)]
    write_shard(data / "a", map(example, records))
    options = [f"--type=x={type_text}", "--steps=x"]
    assert parse_npy(cat(data, "steps/tensors/x/all.npy", *options)) == (
        "<i2",
        (5, 2),
        [0, 1, 2, 3, 4, 5, 0, 1, 2, 3],
    )
    padded = parse_npy(cat(data, "window-3-pad/tensors/x/1.npy", *options))
    assert padded == ("<i2", (3, 2), [2, 3, 4, 5, 4, 5])


def test_raw_frames_become_pictures(data):
    pixels = [bytes([step] * 12) for step in range(3)]
    write_shard(data / "a", [example({}, {"rgb": pixels})])
    assert parse_png(cat(data, "steps/images/2.png", "--type=rgb=uint8:2,2,3")) == (2, 2, pixels[2])


def test_a_sequence_has_a_value_a_step_even_if_all_episodes_have_one(data):
    write_shard(data / "a", [example({"rgb": bytes(range(12))})])
    write_features(data, rgb=tfds_sequence(tfds_tensor("string")))
    for view, shape in {"steps": (1, 2, 2, 3), "window-2-pad": (1, 2, 2, 2, 3)}.items():
        stacked = cat(data, f"{view}/tensors/rgb/all.npy", "--type=rgb=uint8:2,2,3")
        assert parse_npy(stacked)[1] == shape


def test_nested_sequences_videos_and_shapes_of_their_own(data):
    record = {
        "clip": [png(0), png(1)],
        "deep/ragged_flat_values": list(range(12)),
        "deep/ragged_row_lengths_0": [1, 2],
        "deep/ragged_row_lengths_1": [2, 1, 3],
        "free/shape": [1, 2, 2, 1],
        "free/value": [b"ab", b"cd"],
        "id": [4, 5, 6],
    }
    write_shard(data / "a", [example(record)])
    write_features(
        data,
        clip={"video": IMAGE["image"]},
        deep=tfds_sequence(tfds_sequence(tfds_sequence(tfds_tensor("int64", 2)))),
        free=tfds_sequence(tfds_tensor("uint8", -1, -1, encoding="bytes")),
        id=tfds_tensor("int64", 3),
    )
    second = {
        "clip": png(1),
        "deep/ragged_flat_values": list(range(4, 12)),
        "deep/ragged_row_lengths_0": 2,
        "deep/ragged_row_lengths_1": [1, 3],
        "free/shape": [2, 1],
        "free/value": b"cd",
        "id": [4, 5, 6],
    }
    assert cat(data, "steps/records/1") == example(second | indexes(0, 1))
    assert cat(data, "window-2/records/0") == example(record | indexes(0, 0))


def test_only_the_keys_under_steps_count_in_rlds(data):
    write_shard(data / "a", [example({"steps/x": [1, 2], "tags": [7, 8, 9]})])
    numbers = tfds_tensor("int64")
    write_features(data, steps=tfds_sequence(tfds_dict(x=numbers)), tags=tfds_sequence(numbers))
    assert info(data)["steps"] == ["steps.x"]
    assert column(data, "steps", "tags") == [[7, 8, 9]] * 2


def test_image_and_label_may_name_features_of_steps(data):
    lists = {"a": [png(0), png(1)], "b": [png(2), png(3)], "y": [1, 0]}
    write_shard(data / "a", [example({"label": 5}, lists)])
    (data.parent / "names").write_text("no\nyes\n")
    options = ["--image=b", "--label=y", "--class-names", data.parent / "names"]
    assert ls(data, "steps/classes", *options) == ["0-no", "1-yes"]
    assert cat(data, "steps/classes/0-no/00000001.png", *options) == png(3)
    assert cat(data, "drop-y/window-2/count", *options) == b"1\n"


def test_a_record_that_cannot_be_cut_is_one_step_that_fails(data):
    uneven = episode(1, 3) | {"steps/phase": [0, 1]}
    path = write_episodes(data / "a", [])
    payloads = [example(episode(0, 2)), example(uneven), example(episode(2, 4))]
    write_shard(path, [*payloads, example(episode(3, 1))])
    flip(path, len(frames(payloads[:2])) + 40)

    assert cat(data, "steps/count") == b"5\n"
    assert "steps: 5 in steps/" in text_of_info(data)
    disagreement = complaint("cat", data, "steps/records/2", status=None)
    assert "record 1 at" in disagreement and "drop-KEY" in disagreement
    assert "steps.action has 3, but steps.phase has 2" in disagreement
    assert "fails its checksum" in complaint("cat", data, "steps/records/3", status=None)
    assert column(data, "steps/intact", "episode_index") == [0, 0, 3]
    assert column(data, "drop-steps.phase/window-2/intact", "episode_index") == [0, 1, 1]


def test_what_to_do_without_steps(data):
    lists = [{"a": [1] * n, "b": [0.5] * n, "c": [1] * (5 - n), "d": 1} for n in (2, 3)]
    write_shard(data / "a", map(example, lists))
    assert "give --steps a --steps b\n" in text_of_info(data)
    assert "steps: 5 in steps/, of a, b\n" in text_of_info("--steps=[ab]", data)
    assert "--steps KEY" in complaint("ls", data, "steps")
    assert "--steps z*: no record has this feature" in complaint("info", "--steps=z*", data)
    assert "has left no feature that has" in complaint("ls", "--steps=a", data, "drop-a/steps")
    for name in ("window-0", "window-2-shift-0", "window-02", "window-2-pad-shift-1"):
        assert "expected window-N[-shift-S][-pad]" in complaint("ls", "--steps=a", data, name)
    assert "limit of 2^20" in complaint("ls", "--steps=a", data, "window-1048577")


def test_named_views_of_steps_can_be_mixed(data):
    write_episodes(data / "a", [2, 3])
    views = ["--view=a=take-1/steps", "--view=b=skip-1/steps", "--view=c=take-1"]
    assert column(data, "mix-b.1,a.1", "episode_index", *views) == [1, 0, 1, 0, 1]
    assert "differ in steps or windows" in complaint("ls", *views, data, "concat-a,c")


def test_saved_steps_follow_the_shard_s_place_and_the_types(data):
    write_shard(data / "b", [example({"x": [1, 2, 3, 4]})])
    assert column(data, "steps", "episode_index", "--steps=x") == [0] * 4
    assert column(data, "steps", "x", "--steps=x", "--type=x=int64:-1,2") == [[1, 2], [3, 4]]
    write_shard(data / "a", [example({"x": [9]})])
    assert column(data, "steps", "episode_index", "--steps=x") == [0, 1, 1, 1, 1]


def test_episodes_and_windows_larger_than_the_memory(data):
    write_episodes(data / "a.gz", [9], frame_size=1_000_000)
    whole = example(episode(0, 9, 1_000_000) | indexes(0, 0))
    assert cat(data, "window-9/records/0", "--memory=8M") == whole
    assert cat(data, "steps/images/7.png", "--memory=8M") == frame(0, 7, 1_000_000)


def test_published_steps_keep_their_types(data, tmp_path):
    write_episodes(data / "a", [3])
    run("export", data, "window-2/tfds", tmp_path / "new")
    assert parse_npy(cat(tmp_path / "new", "tensors/steps.action/0.npy"))[1] == (2, 3)


def logged(step, tag, *parts, plugin=None):
    metadata = field(9, field(1, field(1, plugin.encode()))) if plugin else b""
    value = field(1, field(1, tag.encode()) + b"".join(parts) + metadata)
    return event(1.7e9 + step / 8, b"\x10" + varint(step), field(5, value))


def strings(*values):
    return field(8, b"\x08\x07" + b"".join(field(8, value) for value in values))


def test_event_files(data, tmp_path):
    version = event(1.7e9, field(3, b"brain.Event:2"))
    precise = field(8, tensor_proto([], struct.pack("<d", 0.1), dtype=2))
    events = [
        logged(1, "old", b"\x15" + struct.pack("<f", 0.75)),
        event(1.7e9, field(4, bytes(3_000_000))),
        logged(2, "new", precise, plugin="scalars"),
        logged(2, "shapeless", field(8, b"\x08\x01" + field(5, pack("f", [1.5])))),
        logged(3, "photo", field(4, field(4, png(0)))),
        logged(4, "photos", strings(b"4", b"4", png(1), png(2)), plugin="images"),
        logged(5, "note", strings(b"first"), plugin="text"),
        logged(6, "note", strings(b"second")),
        logged(7, "setup", precise, plugin="hparams"),
    ]
    write_shard(data / "runs/a/events.out.tfevents.1", [version, *events])
    write_shard(data / "runs/b/events.2", [version, events[0]])

    table = list(csv.DictReader(io.StringIO(cat(data, "steps/all.csv", "--memory=8M").decode())))
    assert [(r["run"], r["step"], r["tag"], r["value"], r["text"]) for r in table] == [
        ("runs/a", "1", "old", "0.75", ""),
        ("runs/a", "2", "new", "0.1", ""),
        ("runs/a", "2", "shapeless", "1.5", ""),
        ("runs/a", "3", "photo", "", ""),
        *[("runs/a", "4", "photos", "", "")] * 2,
        ("runs/a", "5", "note", "", "first"),
        ("runs/a", "6", "note", "", "second"),
        ("runs/a", "7", "setup", "", ""),
        ("runs/b", "1", "old", "0.75", ""),
    ]
    assert float(table[0]["wall_time"]) == 1.7e9 + 0.125
    assert [cat(data, f"steps/images/{3 + i}.png") for i in range(3)] == [png(i) for i in range(3)]
    assert column(data / "runs/b", "steps", "run") == ["."]
    assert column(data, "steps/where-tag-eq-note", "value") == [None, None]
    assert "steps: 10 in steps/all.csv" in text_of_info(data)
    assert "event files have no windows" in complaint("ls", data, "window-2")

    advice = [text_of_info(data), run("head", data).stderr, complaint("cat", data, "all.csv")]
    assert all("TensorBoard's events; steps/" in text and "--proto" not in text for text in advice)
    assert f"try: recordfs ls {data} steps/by-tag " in advice[0]
    assert b'<a href="steps/index.html">' in cat(data, "index.html")
    run("export", data, "steps/drop-wall_time/all.tfrecord", tmp_path / "new")
    assert column(tmp_path / "new", ".", "value") == column(data, "steps", "value")


def test_info_recommends_steps_only_if_they_can_be_read(data):
    lists = [{"a": [1] * n, "b": [0.5] * n, "words": ["x"] * (n + 3)} for n in (1, 2)]
    write_shard(data / "a", [example({}, some) for some in lists])
    said = text_of_info(data)
    assert "mnt/steps/" not in said and "\nsteps:" not in said
    options = said.split("for those that agree, give")[1].splitlines()[0].split()
    assert options == ["--steps", "a", "--steps", "b"]
    assert len(cat(data, "steps/all.jsonl", *options).splitlines()) == 3


def test_vectors_of_one_length_are_no_steps(data):
    write_shard(data / "a", [example({"pose": [0.5] * 7, "goal": [1.5] * 7})] * 2)
    assert "--steps" not in text_of_info(data)


def test_info_names_the_kinds_of_value_that_have_no_column(data):
    tensor = field(8, tensor_proto([2], bytes(8)))
    events = [logged(0, "h", field(5, b"")), logged(0, "pr", tensor, plugin="pr_curves")]
    write_shard(data / "events.out.tfevents.1", [*events, logged(1, "pr", tensor)])
    for _ in ("counted", "saved"):
        assert "only the tag and the step: histograms, pr_curves\n" in text_of_info(data)
