"""Logs of runs that were resumed, killed or damaged."""

import json
import random
import struct

import pytest

from support.episodes import event
from support.program import cat
from support.shards import field, flip, frames, varint, write, write_shard

VERSION = event(1.7e9, field(3, b"brain.Event:2"))


def logged(step, tag, content):
    summary = field(1, field(1, tag.encode()) + content)
    return event(1.7e9, b"\x10" + varint(step), field(5, summary))


def scalar(step, value, tag="loss"):
    return logged(step, tag, b"\x15" + struct.pack("<f", value))


def note(step, text, names_plugin=False):
    metadata = field(9, field(1, field(1, b"text"))) if names_plugin else b""
    return logged(step, "note", field(8, b"\x08\x07" + field(8, text)) + metadata)


def rows(source, *keys, view="steps"):
    lines = cat(source, f"{view}/all.jsonl").splitlines()
    return [tuple(map(json.loads(line).get, keys)) for line in lines]


def test_a_resumed_run_replaces_what_it_logs_again(data):
    first = [VERSION, *(scalar(step, 100 + step) for step in range(10))]
    write_shard(data / "events.out.tfevents.1.host", first)
    assert len(rows(data, "step")) == 10
    write_shard(data / "events.out.tfevents.2.host", [VERSION, *(scalar(s, s) for s in (5, 6, 7))])
    assert rows(data, "step", "value") == list(enumerate([100, 101, 102, 103, 104, 5, 6, 7]))
    assert len(cat(data, "steps/all.csv").splitlines()) == 1 + 8
    assert cat(data, "count") == b"15\n"


@pytest.mark.parametrize("seed", range(6))
def test_a_value_replaces_the_later_steps_of_its_run_and_tag_alone(data, seed):
    generator, kept, value = random.Random(seed), [], 0
    for run in ("a", "a2", "b/c"):
        step = 0
        for number in range(generator.randint(1, 4)):
            events = [VERSION]
            for _ in range(generator.randint(0, 40)):
                step += generator.choice([0, 1, 1, 1, 2, 3, -generator.randint(1, 9)])
                tag, value = generator.choice(["loss", "loss/val", "rate"]), value + 1
                events.append(scalar(step, value, tag))
                kept = [row for row in kept if row[:2] != (run, tag) or row[2] < step]
                kept.append((run, tag, step, value))
            write_shard(data / run / f"events.out.tfevents.{number}.host", events)
    assert rows(data, "run", "tag", "step", "value") == kept
    assert int(cat(data, "steps/count")) == len(kept)


@pytest.mark.parametrize("lost", [1, 4, 20, 40])
def test_a_cut_tail_is_no_row(data, lost):
    content = frames([VERSION, *(scalar(step, step) for step in range(10))])
    write(data / "events.out.tfevents.1.host", content[:-lost])
    assert rows(data, "step") == [(step,) for step in range(9)]
    assert len(cat(data, "steps/all.csv").splitlines()) == 1 + 9
    write_shard(data / "events.out.tfevents.2.host", [VERSION, scalar(9, 0.5)])
    assert rows(data, "value")[8:] == [(8,), (0.5,)]
    assert cat(data, "steps/where-tag-eq-loss/count") == b"10\n"


@pytest.mark.parametrize("name", ["tfevents.pb", "events.out.tfevents.1.host"])
def test_a_log_needs_no_version(data, name):
    write_shard(data / name, [scalar(step, step) for step in range(3)])
    assert rows(data, "step", "value") == [(0, 0), (1, 1), (2, 2)]


def test_a_log_whose_version_is_damaged(data):
    events = [VERSION, *(scalar(step, step) for step in range(100))]
    flip(write_shard(data / "events.out.tfevents.1.host", events), 25)
    for view in ("intact/steps", "steps/intact"):
        assert rows(data, "step", view=view) == [(step,) for step in range(100)]


def test_only_the_first_file_of_a_run_names_the_plugin(data):
    first = [VERSION, note(1, b"first", names_plugin=True), note(2, b"second")]
    write_shard(data / "a/events.out.tfevents.1.host", first)
    write_shard(data / "a/events.out.tfevents.2.host", [VERSION, note(3, b"third")])
    write_shard(data / "b/events.out.tfevents.3.host", [VERSION, note(4, b"of another run")])
    assert rows(data, "text") == [("first",), ("second",), ("third",), (None,)]
