"""Each record counts once, and a collection that lacks some is refused."""

import gzip
import json
import struct

import pytest

from support.archives import stored_zip, tar, tar_gz
from support.program import cat, complaint, info, ls, run
from support.shards import example, frames, labelled_images, noise, write, write_shard

PAYLOADS = noise(10, 30)
CONTENT = frames(PAYLOADS)


def count(source, *options):
    return int(cat(source, "count", *options))


def describe(folder, lengths, **fields):
    """Writes a dataset_info.json with the shard lengths of each split."""
    splits = [{"name": name, "shardLengths": list(map(str, n))} for name, n in lengths.items()]
    write(
        folder / "dataset_info.json", json.dumps({"name": "d", "splits": splits} | fields).encode()
    )


def write_split(folder, split, lengths):
    return [
        write_shard(
            folder / f"d-{split}.tfrecord-{number:05}-of-{len(lengths):05}",
            [example({"id": f"{folder}/{split}/{number}/{i}"}) for i in range(length)],
        )
        for number, length in enumerate(lengths)
    ]


def test_a_search_takes_one_of_a_shard_and_its_copies(data):
    shard = write(data / "a.tfrecord", CONTENT)
    packed = write(data / "a.tfrecord.gz", CONTENT)
    write(data / "old/a.tfrecord", CONTENT)
    (data / "latest").symlink_to(shard.name)
    assert cat(data, "all.tfrecord") == cat(data / "*", "all.tfrecord") == CONTENT
    assert len(info(data)["skipped"]) == 3
    assert info(shard, packed)["count"] == info(shard, shard)["count"] == 20


@pytest.mark.parametrize("suffix", ["~", ".1", ".bak", ".download", ".crdownload", ".part"])
@pytest.mark.parametrize("size", [len(CONTENT), len(frames(PAYLOADS[:4])), 100])
def test_a_leftover_is_never_added_to_its_shard(data, suffix, size):
    write(data / "a.tfrecord", CONTENT)
    write(data / f"a.tfrecord{suffix}", CONTENT[:size])
    assert run("cat", data, "all.tfrecord").stdout == CONTENT
    assert run("verify", data).returncode == 0


def test_a_leftover_with_other_records_is_refused(data):
    shard, other = write(data / "a.tfrecord", CONTENT), write_shard(data / "a.tfrecord.1", [b"x"])
    said = complaint("cat", data, "count")
    assert f"{other} is named like a copy of {shard}" in said
    assert count(data, "--exclude=a.tfrecord.1") == 10 and info(shard, other)["count"] == 11


def lack_a_member(data):
    write(data / "a-00000-of-00002", CONTENT)


def empty_a_member(data):
    lack_a_member(data)
    write(data / "a-00001-of-00002", b"")


def shorten_a_declared_shard(data):
    describe(data, {"train": [4, 7]})
    write_split(data, "train", [4, 6])


def lack_a_declared_shard(data):
    describe(data, {"train": [10, 5]})
    write_split(data, "train", [10, 5])[1].unlink()


def cut_a_gzip_between_records(data):
    write(data / "a", gzip.compress(CONTENT)[:-8])


def cut_a_tar_between_members(data):
    write(data / "a.tar", tar({"a.tfrecord": CONTENT}).rstrip(b"\0").ljust(1024, b"\0"))


@pytest.mark.parametrize(
    "make",
    [
        lack_a_member,
        empty_a_member,
        shorten_a_declared_shard,
        lack_a_declared_shard,
        cut_a_gzip_between_records,
        cut_a_tar_between_members,
    ],
)
def test_an_incomplete_collection_needs_partial(data, tmp_path, make):
    make(data)
    for words in [("cat", "count"), ("ls", ""), ("export", "count", tmp_path / "out")]:
        said = complaint(words[0], data, *words[1:])
        assert "incomplete" in said and "--partial" in said
    assert count(data, "--partial") == 10
    report = info(data)
    assert (report["complete"], report["count"]) == (False, 10)
    assert report["warnings"][0] in run("head", "-n20", data).stderr
    assert b"all sound" not in run("verify", data, status=3).stdout
    run("verify", "--partial", data)


def test_files_that_the_user_chose_are_complete(data):
    first, *_ = write_split(data, "train", [2, 3, 4])
    assert count(first) == 2
    assert count(data / "*0000[01]-of*") == count(data, "--exclude=*00002-of*") == 5


def test_a_split_may_be_absent(data):
    describe(data, {"train": [3], "holdout": [5]})
    write_split(data, "train", [3])
    assert count(data) == 3 and info(data)["complete"]
    assert b"holdout" in run("info", data).stdout


def test_the_list_of_tfds_decides_over_an_older_set(data):
    describe(data, {"train": [4, 6]})
    write_split(data, "train", [4, 6])
    write_split(data, "train", [5])
    assert info(data)["splits"] == {"train": 10} and count(data) == 10


def test_a_template_may_put_each_split_in_a_folder(data):
    template = "{SPLIT}/{DATASET}.{FILEFORMAT}-{SHARD_X_OF_Y}"
    splits = [
        {"name": name, "shardLengths": ["3"], "filepathTemplate": template}
        for name in ("train", "extra")
    ]
    describe(data, {}, splits=splits)
    write(data / "label.labels.txt", b"ant\nbee\ncow\n")
    for start, name in enumerate(["train", "extra"]):
        numbers = range(3 * start, 3 * start + 3)
        write_shard(data / name / "d.tfrecord-00000-of-00001", labelled_images(numbers))
    assert info(data)["splits"] == {"extra": 3, "train": 3}
    assert ls(data, "split-extra/classes") == ["0-ant", "1-bee", "2-cow"]


def test_declared_splits_with_like_names_stay_apart(data):
    lengths = {"validation_matched": [2], "validation_mismatched": [3]}
    describe(data, lengths, fileFormat="array_record")
    for split, each in lengths.items():
        write_split(data, split, each)
    assert info(data / "*.tfrecord-*")["splits"] == {name: n for name, (n,) in lengths.items()}


def test_links_to_folders_are_followed_once(data, tmp_path):
    write(data / "a.tfrecord", CONTENT)
    write_shard(tmp_path / "elsewhere/b.tfrecord", [b"x"])
    for name in ("more", "more again"):
        (data / name).symlink_to(tmp_path / "elsewhere")
    (tmp_path / "elsewhere/back").symlink_to(data)
    assert cat(data, "all.tfrecord") == CONTENT + frames([b"x"])


@pytest.mark.parametrize("source", ["../data/", "../data//", "../data/.", "link/../data/", ".."])
def test_a_path_may_lead_upwards(data, tmp_path, source):
    write(data / "a.tfrecord", CONTENT)
    (tmp_path / "here").mkdir()
    (tmp_path / "here/link").symlink_to(data)
    assert run("cat", source, "all.tfrecord", cwd=tmp_path / "here").stdout == CONTENT


def test_an_archive_beside_shards_is_refused_only_if_it_has_others(data):
    write(data / "part1.tfrecord", CONTENT)
    (data / "code.tar.gz").write_bytes(tar_gz({"train.py": b"print()\n"}))
    assert count(data) == 10
    (data / "part2.tar.gz").write_bytes(tar_gz({"part2.tfrecord": frames([b"x"])}))
    assert "--exclude part2.tar.gz" in complaint("cat", data, "count")


def test_choosing_by_value_waits_for_intact_where_damage_may_hide_records(data):
    write(data / "a", gzip.compress(frames(labelled_images(range(600))))[:-2000])
    for path in ("classes/0", "where-label-eq-0", "sort-id", "balance-label", "hash-id-..50pct"):
        assert "intact" in complaint("ls", data, f"{path}/")
        assert ls(data, f"intact/{path}")


def test_a_search_for_lines_leaves_out_what_describes_them(data):
    for name in ("a.jsonl", "b.jsonl"):
        write(data / name, json.dumps({"name": name}).encode("utf-8-sig") + b"\n")
    write(data / "README.md", b"# Two lines\n")
    write(data / "LICENSE", b"Free to use.\n")
    lines = cat(data, "all.txt", "--format=lines").decode().splitlines()
    assert list(map(json.loads, lines)) == [{"name": "a.jsonl"}, {"name": "b.jsonl"}]


def zip_in_one_part(members):
    """A zip that was to be split and fitted one part begins with a mark, which its offsets count."""
    content = bytearray(stored_zip(members))
    entry, end = content.index(b"PK\x01\x02"), content.index(b"PK\x05\x06")
    struct.pack_into("<I", content, entry + 42, 4)
    struct.pack_into("<I", content, end + 16, entry + 4)
    return b"PK00" + content


def tar_with_more_bytes(members):
    return tar(members) + b"a signature\n" * 100


@pytest.mark.parametrize("pack", [zip_in_one_part, tar_with_more_bytes])
def test_what_tar_and_unzip_accept_is_sound(data, pack):
    path = write(data / "a", pack({"a.tfrecord": CONTENT}))
    assert cat(path, "all.tfrecord") == CONTENT
    assert b"all sound" in run("verify", path).stdout
