"""Ordinary folders give the right set of records, or a message that names the cause."""

import bz2
import json
import lzma
import os
import struct
import zlib
from pathlib import Path

import pytest

from support.program import RECORDFS, cat, complaint, info, ls, run
from support.shards import (
    example,
    flip,
    frames,
    hadoop_snappy,
    noise,
    snappy,
    snappy_block,
    unframe,
    write,
    write_shard,
)

CONTENT = frames(noise(5, 40))


def skipped(result):
    return {Path(entry["path"]).name: entry["reason"] for entry in result["skipped"]}


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("b.tfrecord.zst", b"\x28\xb5\x2f\xfd" + CONTENT, "zstd -d"),
        ("b.tfrecord-00001-of-00002.ZST", b"\x28\xb5\x2f\xfd" + CONTENT, "zstd -d"),
        ("part-1.xz", lzma.compress(CONTENT), "xz -d"),
        ("b.tfrecord.lzma", lzma.compress(CONTENT, lzma.FORMAT_ALONE), "xz -d"),
        ("b.tfrecord", bz2.compress(CONTENT, 1), "bzip2 -d"),
        ("b.tfrecord", b"\x04\x22\x4d\x18\0" + CONTENT, "lz4 -d"),
        ("b.tfrecord.br", b"\x8b\0\x80" + CONTENT, "brotli -d"),
        ("b.tfrecord.snappy", b"\xff\x06\0\0sNaPpY" + CONTENT, "snzip -d"),
        ("b.tfrecord", zlib.compress(CONTENT)[2:-4], "raw deflate"),
        ("b.tfrecord.7z", b"7z\xbc\xaf\x27\x1c\0" + CONTENT, "7z x"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_shard_in_another_format_is_refused_by_name(data, name, content, words):
    write_shard(data / "part-0", [b"x"])
    path = write(data / name, content)
    for source in (data, path):
        message = complaint("verify", source)
        assert name in message
        assert words in message


def test_a_packed_member_of_an_unknown_set_is_a_gap(data):
    write_shard(data / "test", [b"x"])
    write(data / "train-00000-of-00001.xz", lzma.compress(CONTENT))
    assert "compressed with xz" in complaint("cat", data, "count")


@pytest.mark.parametrize(
    "folder", ["beam-temp-out-0a1b", "incomplete.AB12CD_1.1.0", "1.1.0.incompleteAB12CD"]
)
def test_writers_temporary_folders_are_skipped(data, folder):
    write_shard(data / "incomplete-scans/a.tfrecord", [b"kept"])
    write_shard(data / folder / "a.tfrecord", [b"unfinished"])
    for source in (data, data / "*", data / "*/a*"):
        assert unframe(cat(source, "all.tfrecord")) == [b"kept"]
        assert list(skipped(info(source)).values()) == ["a writer's temporary folder"]
    assert cat(data / folder / "*", "records/0") == b"unfinished"


def test_an_unfinished_copy_with_no_original_is_a_gap(data):
    write_shard(data / "a.tfrecord.part", [b"x"])
    assert "unfinished copy" in complaint("info", data)
    write_shard(data / "b.tfrecord", [b"y"])
    assert "a.tfrecord.part" in complaint("cat", data, "count")
    assert cat(data, "count", "--partial") == b"1\n"


@pytest.mark.parametrize("folders", [("1.0.0", "2.0.0"), ("en/v", "de/v")])
def test_two_editions_are_refused_by_name(data, folders):
    for seed, folder in enumerate(folders):
        write_shard(data / folder / "toy-train.tfrecord-00000-of-00001", noise(20, 9, seed))
        write(data / folder / "dataset_info.json", b"{}")
    assert all(str(data / folder) in complaint("info", data) for folder in folders)
    assert not info(data / folders[0])["warnings"]


def test_a_shards_side_file_is_no_shard(data):
    write_shard(data / "a.tfrecord", [example({"n": 1})] * 18)
    spec = write_shard(data / "a.tfrecord.spec", [b"\xb2\x03\x01x"])
    write_shard(data / "b.tfrecord", [example({"n": 2})])
    result = info(data)
    assert (result["count"], result["warnings"]) == (19, [])
    assert "side file" in skipped(result)["a.tfrecord.spec"]
    assert ls(data, "arrays") == ["n.npy"]
    assert cat(data, "where-n-eq-2/count") == b"1\n"
    assert info(data / "a.tfrecord", spec)["count"] == 19


def test_head_counts_a_side_file_only_where_it_is_kept(data):
    shards = [write_shard(data / name, [example({"n": 1})] * 2) for name in ("a", "b", "c")]
    spec = write_shard(data / "a.spec", [b"\xb2\x03\x01x"])
    for count in range(1, 7):
        assert info(data, f"--head={count}")["count"] == count
        assert info(shards[0], spec, *shards[1:], f"--head={count}")["count"] == count


@pytest.mark.parametrize("pattern", ["*", "*/", "*/x-*", "*/*", "{a,old,_temporary}/x-1"])
def test_a_wildcard_stays_out_of_excluded_and_temporary_folders(data, pattern):
    for folder in ("a", "old", "_temporary"):
        write_shard(data / folder / "x-1", [folder.encode()])
    assert cat(f"{data}/{pattern}", "all.tfrecord", "--exclude=old") == frames([b"a"])


@pytest.mark.parametrize("pattern", ["", "*/x-*", "*/x-1"])
def test_a_folder_that_may_not_be_read_gets_a_warning(data, pattern):
    for folder in ("a", "closed"):
        write_shard(data / folder / "x-1", [folder.encode()])
    powerless = ["--bounding-set=-dac_override,-dac_read_search"] * (os.geteuid() == 0)
    (data / "closed").chmod(0)
    result = run(*powerless, RECORDFS, "info", "--json", f"{data}/{pattern}", program="setpriv")
    (data / "closed").chmod(0o700)
    (warning,) = json.loads(result.stdout)["warnings"]
    assert f"cannot look inside {data}/closed: Permission denied" in warning


def test_only_the_lines_of_a_list_have_wildcards(data):
    for folder in ("d1", "d[1]"):
        write_shard(data / folder / "x-1", [folder.encode()])
    listing = write(data / "d[1]/list", b"x-*")
    assert cat(f"@{listing}", "all.tfrecord") == frames([b"d[1]"])
    write_shard(data / "d[1]/y[0]0", [b"another"])
    write(listing, b"y[0]")
    assert "nothing matches it as a glob" in complaint("info", f"@{listing}")


def test_sibling_folders_decide_the_split(data):
    for path in ["train/a", "train/dev.to-0", "train/unit-test-code", "validation/val-0"]:
        write_shard(data / path, [path.encode()])
    result = info(data)
    assert (result["splits"], result["warnings"]) == ({"train": 3, "val": 1}, [])
    alone = info(data / "train")
    assert alone["splits"] == {"dev": 1, "test": 1, "train": 1}


def test_only_a_slurm_step_is_a_share(data):
    for i in range(4):
        write_shard(data / str(i), [b"%d" % i])
    batch = os.environ | {"SLURM_JOB_ID": "7", "SLURM_PROCID": "0", "SLURM_NTASKS": "4"}
    step = batch | {"SLURM_PROCID": "1", "SLURM_STEP_NUM_TASKS": "2"}
    assert "2 records in 2 shards" in run("index", "--part=auto", data, env=step).stderr
    assert "4 records in 4 shards" in run("index", "--part=auto", data, env=batch).stderr


def test_reading_without_a_mount_says_what_is_missing(data, tmp_path):
    flip(write_shard(data / "a-00000-of-00002", [b"bad", b"good"]), 13)
    for words in [("cat", "count"), ("ls", ""), ("export", "count", tmp_path / "out")]:
        said = run(words[0], "--partial", data, *words[1:]).stderr
        assert "1 of the set's 2 shards missing" in said
        assert "record 0 at offset 0" in said


@pytest.mark.parametrize(
    "pack",
    [snappy, hadoop_snappy, lambda content: snappy(content, 7), snappy_block],
    ids=["tensorflow", "hadoop", "tiny blocks", "one block"],
)
def test_snappy_reads_whatever_its_name(data, pack):
    payloads = [*noise(60, 3000), bytes(1_500_000), b"", b"last"]
    write(data / "shard", pack(frames(payloads)))
    result = json.loads(run("verify", "--json", data).stdout)
    assert (result["count"], result["warnings"]) == (len(payloads), [])
    assert info(data)["shards"][0]["compression"] == "snappy"
    assert unframe(cat(data, "all.tfrecord")) == payloads
    assert sorted(unframe(cat(data, "shuffle-1/all.tfrecord", "--memory=1M"))) == sorted(payloads)


def test_snappy_lines_and_hadoops_empty_file(data):
    write(data / "part-0.snappy", hadoop_snappy(b"one\ntwo\n"))
    write(data / "part-1.snappy", hadoop_snappy(b""))
    assert cat(data, "all.txt", "--format=lines") == b"one\ntwo\n"
    assert info("--strict", data / "part-1.snappy")["count"] == 0


def test_a_snappy_block_past_the_limit(data):
    write(data / "a", snappy_block(frames([b"fine"])) + snappy_block(frames([bytes(2**26)])))
    assert "at most 64 MiB" in complaint("info", data)


def test_searching_for_snappy_blocks_takes_linear_work(data, mount):
    """False blocks, each of which claims half a mebibyte."""
    decoy = struct.pack(">I", 2**19) + b"\x80\x80\x20\xff"
    write(data / "a", snappy(CONTENT) + decoy * 2**19)
    mounted = mount(data)
    assert unframe((mounted / "intact/all.tfrecord").read_bytes()) == unframe(CONTENT)
    assert mounted.stats()["source_bytes"] < 3 * 2**22
