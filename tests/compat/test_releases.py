"""The working tree behaves as the latest release did, and opens what any release saved."""

import gzip
import json
import os
import re
import shutil
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from support.changes import LATEST, RELEASES, assert_compatible, differences, without_additions
from support.observing import observe
from support.program import RECORDFS, cat, complaint, info, run
from support.shards import example, flip, frames, labelled_images, write, write_shard
from support.specimens import SPECIMENS, typed
from support.tensors import box_features

VIEWS = [
    "shuffle-7/part-1-of-3-pad",
    "group-2-seed-5/step-3",
    "repeat-2/range-40pct..60pct/group-1",
    "intact/skip-1/take-9/pick-0,0..1",
    "shuffle-18446744073709551615/shard-0/take-12",
    "shuffle-2/split-train/part-0-of-4-drop",
    "where-label-ne-0/take-12",
    "where-id-lt-9",
    "take-0",
    *("sort-id-desc/take-9", "unique-label", "stratify-label/take-9", "balance-label/step-2"),
    *("by-label/1/take-9", "has-image/drop-image/take-9", "keep-id,label/shuffle-1/take-9"),
    *("mix-train.3,test.1/take-9", "concat-test,train/take-9", "where-kind-prefix-c"),
    "intact/where-id-lt-9/balance-label/take-4",
]
UNLISTED = [
    *("all.tfrecord", "all.txt", "all.idx", "all.jsonl", "all.tar", "origin.tsv"),
    *("batch-7", "batch-7-drop-idx", "batch-50-jsonl", "batch-9-tar"),
    *("records/1", "records/-1", "json/1.json", "absent"),
    *("all.parquet", "all.csv", "summary.json", "batch-40-csv", "by-kind"),
]
# Those with bytes other than images, of which an index of version 1 knows too little.
UPGRADED = {"mixed_values", "sequences", "large_records", "raw_pixels", "typed"}
RENDERED = ["all.jsonl", "images/metadata.jsonl", "all.tar", "all.csv", "coco/annotations.json"]

each_specimen = pytest.mark.parametrize(
    "specimen", [*SPECIMENS, typed], ids=lambda make: make.__name__
)


def snapshot(mounted):
    """A large collection is thinned out, apart from its unlisted files."""
    seen = {":mtime": mounted.path.stat().st_mtime_ns}
    step = mounted.count() // 300
    base = f"step-{8 * step}/" if step else ""
    for view in [base, *(f"{base}{view}/" for view in VIEWS)]:
        for name in ["", *UNLISTED]:
            observe(mounted.path, view + name, seen)
    for name in ["README", "info.json", *UNLISTED[:6]]:
        observe(mounted.path, name, seen)
    return seen


def outcome(program, *arguments):
    result = run(*arguments, status=None, program=program)
    return result.returncode, without_additions(result.stdout.decode(errors="backslashreplace"))


def look(program, index, mount, arguments):
    given = ["--index-dir", index, *arguments]
    sources = [word for word in given if "=" not in str(word) and word != "--view"]
    seen = {"info --json": outcome(program, "info", "--json", *sources)}
    if seen["info --json"][0] == 0:
        is_partial = program == RECORDFS and not info(*sources)["complete"]
        mounted = mount(*given, *["--partial"] * is_partial, program=program)
        seen |= snapshot(mounted)
        mounted.stop()
    return seen


def compare(subject, releases, mount, tmp_path, arguments):
    """Each release saves all that it can, and none of it may change what is seen now."""
    new = look(RECORDFS, tmp_path / "new", mount, arguments)
    for release in releases:
        index = tmp_path / release.commit
        old = look(release.program, index, mount, arguments)
        if release is LATEST:
            assert_compatible(subject, old, new)
        over_old = look(RECORDFS, index, mount, arguments)
        assert not differences(over_old, new), f"over what {release.commit} saved"


@each_specimen
def test_made_up_collections_read_as_they_did(specimen, data, mount, tmp_path):
    options = specimen(data) or []
    compare(specimen.__name__, RELEASES, mount, tmp_path, [*options, data])


def test_real_collections_read_as_they_did(corpus, mount, tmp_path):
    for folder in sorted({row["folder"] for row in corpus}):
        compare(f"corpus/{folder.name}", [LATEST], mount, tmp_path, [folder])


def test_public_data_has_the_modes_that_it_had(mount):
    def modes(program):
        root = mount(folder, program=program).path
        return {path.relative_to(root): path.stat().st_mode for path in [root, *root.rglob("*")]}

    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chmod(folder, 0o755)
        write_shard(Path(folder) / "a", labelled_images(range(3))).chmod(0o644)
        now = modes(RECORDFS)
        assert now == modes(LATEST.program) and now[Path("count")] == stat.S_IFREG | 0o444


def saved_files(folder):
    return {path.name: (path.stat().st_ino, path.read_bytes()) for path in folder.iterdir()}


def version_of(saved):
    return int.from_bytes(saved[1][8:12], "little")


@each_specimen
def test_what_a_release_saved_is_used(specimen, release, data, mount, index_dir):
    """Indexes, seek points and columns. An index may be upgraded, once and with a message. Only a
    file of lines that starts with a byte order mark needs a new one, and only the manifest is new."""
    options = specimen(data) or []
    listing = ["sh", "-c", "ls -lR records features classes where-id-lt-9/count"]
    subprocess.run(
        listing, cwd=mount(*options, data, program=release.program).path, capture_output=True
    )
    saved = saved_files(index_dir)

    for is_first in (True, False):
        mounted = mount(*options, data)
        before = mounted.stats()["source_bytes"]
        subprocess.run(listing, cwd=mounted.path, capture_output=True)
        assert mounted.stats()["source_bytes"] == before
        assert mounted.records("intact/shuffle-1")

        now = saved_files(index_dir)
        added = now.keys() - saved.keys()
        manifests = is_first and len(json.loads((mounted / "info.json").read_text())["shards"]) > 1
        assert len(added) == manifests + (is_first and specimen.__name__ == "lines")
        rewritten = set(differences(saved, now)) - added
        assert bool(rewritten) == ("upgrading" in mounted.log())
        assert bool(rewritten) == (
            is_first and release.index_version == 1 and specimen.__name__ in UPGRADED
        )
        assert all(version_of(saved[name]) < version_of(now[name]) for name in rewritten)
        assert len(rewritten) <= len(os.listdir(data))
        saved = now


def test_a_missing_trailer_is_known_from_an_index_of_a_release(release, data):
    write(data / "a.tfrecord", gzip.compress(frames(labelled_images(range(9))))[:-8])
    assert run("cat", data, "count", program=release.program).stdout == b"9\n"
    assert "give --partial" in complaint("cat", data, "count")
    assert cat(data, "count", "--partial") == b"9\n"


@each_specimen
def test_a_changed_rendering_does_not_use_the_sizes_of_the_old(specimen, data, index_dir):
    """Saved files are named by their recipe, so a new version shows as a new name."""
    options = specimen(data) or []
    for path in RENDERED:
        results = []
        for program in (LATEST.program, RECORDFS):
            shutil.rmtree(index_dir, ignore_errors=True)
            content = outcome(program, "cat", *options, data, f"intact/{path}")
            results.append((content, set(os.listdir(index_dir))))
        (old, old_names), (new, new_names) = results
        assert old == new or not new_names <= old_names, f"{path} changed, but not its version"


def test_an_index_of_a_release_gives_types_after_one_pass_at_most(release, data, mount):
    record = {"raw": bytes(12), "shape": [2, 2, 3], "class": 1} | box_features(
        [(3, 0.0, 0.0, 1.0, 1.0)]
    )
    shard = write_shard(data / "a", [example(record)] * 5000)
    run("index", data, program=release.program)
    for passes in (release.index_version == 1, 0):
        mounted = mount(data)
        assert len(os.listdir(mounted / "classes/1")) == 5000
        assert (mounted / "yolo/data.yaml").read_text().endswith('0: "3"\n')
        assert mounted.stats()["source_bytes"] // shard.stat().st_size == passes
        assert mounted.log().count("upgrading the indexes") == passes


COMMANDS = """
info good
info good/train/0 good/test/
info --json @list
info --json good/t*/0* --exclude test
info --json good --label id --image image --list label
info --json good --class-names names
info good --label absent
info good --image label
info absent
info names
info --format lines good
info --json --format lines names
info --format csv good
info --strict bad
info --memory 1 good
info --memory 1.5GiB --workers 3 --max-open-files 1 --lock good
info
verify good
verify bad
verify --json bad
index good
index --force good
index --part 1/2 good
index --part 2/2 good
index --part auto good
index --strict --part 0/2 bad
ls good
ls -l good take-3/images
ls good take-3/absent
ls good repeat-99999999999
ls --view a=take-1 good views/a
ls --view a good
cat good count split-test/count json/1.json
cat good records
cat bad all.tfrecord
cat --no-verify bad records/0
cat --prefetch 0 --sieve-gap 0 --sieve-block 1 --sieve-buffer 1 --group-queue 0 good all.jsonl
export good take-5/all.jsonl out/file
export good take-5 out
export bad records out
export good count names
export --force good count good/train/0
mount good absent
mount -o nonsense good out
unmount out
nonsense
"""


def test_commands_end_and_print_as_they_did(data, monkeypatch):
    monkeypatch.chdir(data)
    write_shard(data / "good/train/0", labelled_images(range(9)))
    write_shard(data / "good/test/0.gz", labelled_images(range(9, 12)))
    flip(write_shard(data / "bad", labelled_images(range(4))), 20)
    write(data / "list", b"good/test\ngood/train/0\n")
    write(data / "names", b"a\nb\nc\n")

    def results(program):
        seen = {}
        for line in COMMANDS.strip().splitlines():
            shutil.rmtree("out", ignore_errors=True)
            os.mkdir("out")
            seen[line], seen[f"{line}:out"] = outcome(program, *line.split())
            observe(data, "out", written := {})
            seen[f"{line}:written"] = {k: v for k, v in written.items() if not isinstance(v, list)}
        return seen

    assert_compatible("commands", results(LATEST.program), results(RECORDFS))


def test_every_command_option_and_counter_is_still_there(data, mount):
    def offered(program):
        commands = re.findall(r"^  ([a-z]+) ", outcome(program, "--help")[1], re.MULTILINE)
        options = {
            (command, option)
            for command in commands
            for option in re.findall(r" (--?[a-z-]+)", outcome(program, command, "--help")[1])
        }
        return options | set(mount(data, program=program).stats())

    write_shard(data / "a", [b"x"])
    old = offered(LATEST.program)
    assert {("mount", "-f"), ("ls", "--sieve-gap"), "requests"} <= old <= offered(RECORDFS)
