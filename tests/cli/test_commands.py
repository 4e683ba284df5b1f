"""Usage, messages and exit statuses, and the commands that need no mount."""

import contextlib
import functools
import json
import os
import pty
import resource
import signal
import subprocess

import pytest

from support.program import RECORDFS, cat, complaint, info, ls, run, wait_until
from support.shards import example, flip, frames, labelled_images, noise, png, write, write_shard

PAYLOADS = labelled_images(range(10))


@pytest.fixture
def shard(data):
    return write_shard(data / "a.tfrecord", PAYLOADS)


@pytest.mark.parametrize(
    "command", ["head", "mount", "unmount", "index", "info", "verify", "ls", "cat", "export"]
)
def test_every_command_has_help_and_needs_operands(command):
    assert f"recordfs {command}" in run(command, "--help").stdout.decode()
    assert command in run("--help").stdout.decode()
    assert "usage" in complaint(command, status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["mnt", "a", "b"], "'mnt' is not a command"),
        (["info", "--fast", "a"], "--fast"),
        (["info", "--memory", "lots", "a"], "expected a size"),
        (["info", "--memory", "1K", "a"], "at least 1M"),
        (["info", "--workers", "0", "a"], "from 1 to"),
        (["info", "--format", "csv", "a"], "tfrecord or lines"),
        (["verify", "--no-verify", "a"], "--no-verify"),
        (["index", "--part", "2/2", "a"], "R from 0"),
        (["mount", "a", "b", "-o", "memory"], "--memory takes SIZE"),
    ],
)
def test_wrong_usage_is_status_2(arguments, cause):
    assert cause in complaint(*arguments, status=2)


@pytest.mark.parametrize(
    ("path", "component", "expected"),
    [
        ("take-3/tak-2/count", "tak-2", "did you mean take-2?"),
        ("take-0", "take-0", "take-N with N at least 1"),
        ("take-03", "take-03", "take-N"),
        ("range-3", "range-3", "range-A..B"),
        ("pick-1,10", "pick-1,10", "only 10 records"),
        ("pick-5..2", "pick-5..2", "backwards"),
        ("part-2-of-2", "part-2-of-2", "R below N"),
        ("shuffle-18446744073709551616", "shuffle-18446744073709551616", "below 2^64"),
        ("shard-1", "shard-1", "last shard is number 0"),
        ("split-train", "split-train", "no such split"),
        ("where-lable-eq-1", "where-lable-eq-1", "no feature is named 'lable'"),
        ("where-label-is-1", "where-label-is-1", "eq, ne, lt"),
        ("where-label-eq-1.5", "where-label-eq-1.5", "int64"),
        ("where-label-lt-1,2", "where-label-lt-1,2", "only eq and ne"),
        ("batch-4-zip", "batch-4-zip", "batch-N[-drop][-idx|-jsonl|-tar|-csv|-parquet]"),
        ("records/10", "10", "from 0 to 9"),
        ("images/3.jpg", "3.jpg", "00000003.png"),
        ("count/x", "x", "is a file"),
        ("groups", "groups", "only a group-K view"),
    ],
)
def test_a_bad_path_is_told_which_component_and_what_was_expected(shard, path, component, expected):
    message = complaint("ls", shard, path)
    assert f"'{component}'" in message
    assert expected in message


def test_ls_and_cat(shard):
    assert ls(shard, "/batch-4-drop/") == ["00000000.tfrecord", "00000001.tfrecord"]
    assert ls(shard, "take-1/images", "-l")[0].split() == [str(len(png(0))), "00000000.png"]
    assert ls(shard, "views/few", "--view", "few=take-1/records") == ["00000000"]
    assert run("cat", shard, "count", "records/3").stdout == b"10\n" + PAYLOADS[3]
    assert "is a folder" in complaint("cat", shard, "records")
    assert "quote a glob" in complaint("cat", shard, shard, "count")
    assert "--view x=nope: 'nope'" in complaint("ls", "--view", "x=nope", shard)


@pytest.mark.parametrize("arguments", [["cat", "all.tfrecord"], ["ls", "records"], ["info"]])
def test_a_full_disk_on_stdout_is_a_failure(shard, arguments):
    with open("/dev/full", "wb") as full:
        result = subprocess.run(
            [RECORDFS, arguments[0], shard, *arguments[1:]],
            stdout=full,
            stderr=subprocess.PIPE,
            check=False,
        )
    assert result.returncode == 1
    assert b"No space left" in result.stderr


def test_verify_says_when_it_cannot_count_what_is_lost(shard):
    flip(shard, 20)
    assert "more records may be lost" not in run("verify", shard, status=3).stderr
    lost = len(frames(PAYLOADS[:3]))
    shard.write_bytes(bytes(lost) + frames(PAYLOADS[3:]))
    result = run("verify", shard, status=3)
    assert b" 1 damaged" in result.stdout and "more records may be lost" in result.stderr


def test_verify_names_each_damaged_record(shard):
    assert b"all sound" in run("verify", shard).stdout
    offsets = [len(frames(PAYLOADS[:i])) for i in (0, 4)]
    flip(shard, offsets[0] + 1)
    flip(shard, offsets[1] + 20)
    damage = json.loads(run("verify", "--json", shard, status=3).stdout)["damage"]
    assert [(d["shard"], d["record"], d["offset"]) for d in damage] == [
        (str(shard), 0, 0),
        (str(shard), 4, offsets[1]),
    ]
    assert (
        f"{shard}: record 4 at offset {offsets[1]}: the payload"
        in run("verify", shard, status=3).stdout.decode()
    )
    assert info(shard)["damage"] == damage
    assert "record 0 at offset 0" in complaint("index", "--strict", shard, status=3)


def test_names_and_keys_cannot_reach_the_terminal(data):
    flip(write_shard(data / "\x1b[2J\n", [example({"\x1b]0;x\x07": 1})] * 2), 20)
    result = run("info", data)
    output = result.stdout.decode() + complaint("info", "--strict", data, status=3)
    assert "\\x1b[2J\\n" in output
    assert "\\x1b]0;x\\x07" in output
    assert "\x1b" not in output


def test_export_never_overwrites_unasked_and_never_a_source(shard, tmp_path):
    target = tmp_path / "out.tfrecord"
    run("export", shard, "take-2/all.tfrecord", target)
    assert "--force" in complaint("export", shard, "all.tfrecord", target)
    assert target.read_bytes() == frames(PAYLOADS[:2])
    run("export", "--force", shard, "all.tfrecord", target)
    assert target.read_bytes() == frames(PAYLOADS)
    assert "never written" in complaint("export", "--force", shard, "count", shard)
    run("export", shard, "count", tmp_path)
    assert (tmp_path / "count").read_text() == "10\n"


def test_export_of_a_folder_leaves_out_only_the_damaged(shard, tmp_path):
    flip(shard, 30)
    assert "intact/" in complaint("export", shard, "records", tmp_path / "out")
    assert [file.read_bytes() for file in sorted((tmp_path / "out").iterdir())] == PAYLOADS[1:]


def test_export_follows_no_link_out_of_its_destination(shard, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/0").symlink_to(tmp_path / "elsewhere")
    assert "cannot create the folder" in complaint(
        "export", "--force", shard, "classes", tmp_path / "out"
    )
    assert not os.listdir(tmp_path / "elsewhere")


def test_an_export_that_fails_or_is_stopped_leaves_nothing(data, tmp_path):
    shard = write_shard(data / "a", noise(100, 10000))
    out = tmp_path / "out"
    out.mkdir()
    run("index", shard)
    message = complaint(
        "export",
        shard,
        "all.tfrecord",
        out,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10**5, 10**5)),
    )
    assert "cannot write" in message
    assert not os.listdir(out)

    command = [RECORDFS, "export", shard, "repeat-9000/all.tfrecord", out]
    for number in (signal.SIGTERM, signal.SIGHUP):
        heed = functools.partial(signal.signal, number, signal.SIG_DFL)
        with subprocess.Popen(command, preexec_fn=heed) as process:
            wait_until(lambda: os.listdir(out))
            assert "all.tfrecord" not in os.listdir(out)
            process.send_signal(number)
        assert process.returncode == -number
        assert not os.listdir(out)


def test_long_work_draws_a_bar_on_a_terminal(shard, tmp_path):
    terminal, line = pty.openpty()
    command = [RECORDFS, "export", shard, "repeat-100000/records", tmp_path / "out"]
    with subprocess.Popen(command, stderr=line) as process, contextlib.ExitStack() as cleanup:
        cleanup.callback(process.terminate)
        os.close(line)
        assert os.read(terminal, 100).startswith(b"\rexporting [")
    os.close(terminal)


LINES = [b"first\r", b"", b"caf\xe9", b"x" * 3_000_000, b"", b"", b"last"]


@pytest.mark.parametrize("name", ["a.log", "a.log.gz"])
@pytest.mark.parametrize("ending", [b"", b"\n"])
def test_lines_lose_nothing(data, name, ending):
    write(data / name, b"\xef\xbb\xbf" + b"\n".join(LINES) + ending)
    write(data / "image.png", png(0))
    options = ["--format", "lines"]
    assert [cat(data, f"records/{i}", *options) for i in range(len(LINES))] == LINES
    assert cat(data, "all.txt", *options) == b"\n".join(LINES) + b"\n"
    assert cat(data, "pick-6,0,6/batch-2/0.txt", *options) == b"last\n" + LINES[0] + b"\n"
    assert ls(data, "", *options) == [
        "README",
        "count",
        "info.json",
        "index.html",
        "records",
        "batches",
    ]
    assert "no features" in complaint("ls", *options, data, "where-a-eq-1")


def test_the_wrong_format_says_which_is_right(shard, data):
    assert "leave out --format lines" in complaint("info", "--format", "lines", shard)
    assert "--format lines reads that" in complaint("info", write(data / "a.jsonl", b'{"a": 1}\n'))
