"""What counts as a shard, in which order, and in which split."""

import gzip
import json
import os
import zlib
from pathlib import Path

import pytest

from support.program import cat, complaint, info, ls
from support.shards import example, flip, frames, noise, png, unframe, write, write_shard


def names(entries):
    return [Path(entry["path"]).name for entry in entries]


def write_named(folder, *paths):
    for path in paths:
        write_shard(folder / path, [path.encode()])


def test_each_kind_of_source_keeps_its_order(data):
    write_named(
        data,
        "a/B",
        "a/a",
        "a/sub/c",
        "b/x-1",
        "b/x-0",
        "b/y",
        "c/g1.gz",
        "c/g0.zz",
        "c/h",
        "d",
        "e",
    )
    (data / "list").write_text("e\nd\n")
    sources = [f"@{data}/list", data / "c/g*", data / "b/x-", data / "a", data / "d"]
    assert names(info(*sources)["shards"]) == [
        "e",
        "d",
        "g0.zz",
        "g1.gz",
        "x-0",
        "x-1",
        "B",
        "a",
        "c",
        "d",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_lists_read_the_same_however_they_were_saved(data, encoding, ending):
    write_shard(data / "é 1", [example({"image": png(0), "label": 1})])
    write_shard(data / "b", [example({"image": png(0), "label": 0})])
    (data / "list").write_bytes(ending.join(["é 1", "", " b ", ""]).encode(encoding))
    (data / "names").write_bytes(ending.join(["cat", "", "hot dog "]).encode(encoding))
    assert names(info(f"@{data}/list")["shards"]) == ["é 1", "b"]
    assert ls(f"@{data}/list", "classes", "--class-names", data / "names") == ["0-cat", "1-hot_dog"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list", "# all, or *none*?\n\"b 1\"\n#c\n'a,2' # the last\n"),
        ("list", 'b 1  # the first\n#\n"a,*"\n'),
        ("list.csv", 'path\nb 1\n"a,2"\n'),
        ("list.csv", '# all\nrecords,File Name\n1,b 1\n1,"a,2"\n'),
        ("list.csv", "{b,x} 1\na,2\n"),
        ("list.tsv", "shard\trecords\nb 1\t1\na,2\t1\n"),
        ("list.json", '["b 1", "a,2"]'),
        ("list.json", '{"shards": [{"path": "b 1", "size": 1}, {"path": "a,2"}]}'),
    ],
)
def test_lists_as_people_keep_them(data, name, text):
    write_named(data, "a,2", "b 1", "c")
    (data / name).write_text(text)
    assert names(info(f"@{data}/{name}")["shards"]) == ["b 1", "a,2"]


@pytest.mark.parametrize("name", ["list", "list.csv"])
@pytest.mark.parametrize("first", ["path", "# 0"])
def test_a_file_of_that_very_name_wins_in_a_list(data, name, first):
    odd = [first, "#1", "# 2", "'c'", "c # 3"]
    write_named(data, *odd, "c", "#run/d")
    (data / name).write_text("\n".join([*odd, "#run/*"]))
    assert names(info(f"@{data}/{name}")["shards"]) == [*odd, "d"]


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("list", "shards:\n  - a\n", "markup or code"),
        ("list.csv", "one,two\na,1\n", "no column called path"),
        ("list.json", '{"train": ["a"], "test": ["a"]}', "none of its columns is called path"),
        ("list", '"b"', "/b: No such file"),
        ("list", "a #2", "a #2: No such file"),
    ],
)
def test_other_lists_are_refused(data, name, text, cause):
    write_named(data, "a")
    (data / name).write_text(text)
    assert cause in complaint("info", f"@{data}/{name}")


def test_a_line_of_a_list_is_no_prefix(data):
    write_named(data, "shard-10")
    (data / "list").write_text("shard-1\n")
    assert "shard-1: No such file" in complaint("info", f"@{data}/list")


@pytest.mark.parametrize("length", [376, 24184, 40056, 35615, 559903])
def test_a_length_that_looks_like_a_magic_number_is_still_plain(data, length):
    shard = write_shard(data / "shard", [bytes(length)])
    assert info(shard)["shards"][0]["compression"] == "none"
    assert cat(shard, "records/0") == bytes(length)


def test_content_decides_the_compression(data):
    payloads = noise(5, 50)
    small_window = zlib.compressobj(wbits=9)
    (data / "a.gz").write_bytes(frames(payloads))
    (data / "b.zz").write_bytes(gzip.compress(b"") * 300 + gzip.compress(frames(payloads)))
    (data / "c.tfrecord").write_bytes(
        small_window.compress(frames(payloads)) + small_window.flush()
    )
    (data / "d.tfrecord").write_bytes(zlib.compress(b""))
    (data / "e.tfrecord").write_bytes(b"")
    shards = [(shard["compression"], shard["records"]) for shard in info(data)["shards"]]
    assert shards == [("none", 5), ("gzip", 5), ("zlib", 5), ("zlib", 0), ("none", 0)]
    assert unframe(cat(data, "all.tfrecord")) == payloads * 3


def test_side_files_are_skipped_and_named(data):
    write_named(
        data,
        "part-0",
        "_stats.pb",
        "_x.tfrecord",
        ".part-1",
        ".git/a",
        "_temporary/a",
        "old/a",
        "z.bak",
    )
    write(data / "notes.txt", b"x^ begins as zlib does\n")
    write(data / "log.gz", b"some text\n")
    write(data / "_SUCCESS", b"")
    write(data / "part-7", b"")
    os.mkfifo(data / "pipe")
    (data / "loop").symlink_to(data)
    (data / "self").symlink_to("self")
    (data / "link").symlink_to("part-0")
    result = info("--exclude", "*.bak", "--exclude", "old", data)
    assert names(result["shards"]) == ["_x.tfrecord", "part-0", "part-7"]
    assert set(names(result["skipped"])) == set(os.listdir(data)) - set(names(result["shards"]))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.tfrecord", b"just some words\n", "it is text"),
        (
            "a.tfrec-00001-of-00002",
            b"version https://git-lfs.github.com/spec/v1\n",
            "Git LFS pointer",
        ),
        ("a.records.gz", b"\0\1\2" * 9, "a gzip of something else"),
        ("part-1", b"\x28\xb5\x2f\xfd" + bytes(20), "zstd"),
    ],
)
def test_a_file_named_like_a_shard_is_never_skipped(data, name, content, cause):
    write_named(data, "part-0")
    write(data / name, content)
    message = complaint("info", data)
    assert name in message
    assert cause in message


def test_junk_named_like_a_shard_is_a_damaged_shard(data):
    write(data / "b.tfrecord", b"\0\1\2" * 9)
    assert "not one record is sound" in complaint("info", data)
    write_named(data, "a")
    assert [(damage["position"], damage["offset"]) for damage in info(data)["damage"]] == [(1, 0)]


def test_a_source_without_shards_is_an_error(data):
    write_named(data, "good/a")
    write(data / "text/notes", b"some words\n")
    os.mkfifo(data / "pipe")
    assert "holds no TFRecord shards; skipped notes: text" in complaint(
        "info", data / "good", data / "text"
    )
    assert "no such file or folder" in complaint("info", data / "nothing*")
    assert "not a regular file" in complaint("info", data / "pipe")


def test_splits_come_from_the_name_and_then_from_folders(tmp_path):
    source = tmp_path / "eval" / "data"
    paths = {
        "Split-Train/a": "train",
        "contest": None,
        "test/deep/b": "test",
        "train/dev/c": "dev",
        "x/train_then_val2": "val",
    }
    write_named(source, *paths)
    assert [shard["split"] for shard in info(source)["shards"]] == list(paths.values())
    assert [name for name in ls(source) if name.startswith("split-")] == [
        "split-dev",
        "split-test",
        "split-train",
        "split-val",
    ]
    assert info(source / "train")["splits"] == {"dev": 1}
    assert info(source / "test/deep")["splits"] == {}
    assert info(source / "t*/deep/b")["splits"] == {"test": 1}
    assert "split-dev" not in ls(source / "train")


def test_tfds_names_splits_and_classes_and_gives_counts(data):
    splits = [
        {"name": "extra-train", "shardLengths": ["1", "5"]},
        {"name": "train", "shardLengths": ["1"]},
    ]
    (data / "dataset_info.json").write_text(json.dumps({"name": "pets", "splits": splits}))
    (data / "label.labels.txt").write_text("zebra\nant\n")
    for i, name in enumerate(
        ["extra-train.tfrecord-00001-of-00002", "train.tfrecord-00000-of-00001"]
    ):
        write_shard(data / f"pets-{name}", [example({"label": i})])
    result = info(data)
    assert result["splits"] == {"extra-train": 1, "train": 1}
    assert [entry["folder"] for entry in result["classes"]] == ["0-zebra", "1-ant"]
    assert len(result["warnings"]) == 2
    assert "1 of the set's 2 shards missing" in result["warnings"][0]
    assert "has 1 record, but dataset_info.json gives 5" in result["warnings"][1]


def test_info_says_what_is_odd_about_whole_records(data):
    write_shard(data / "a", noise(3, 20))
    write_shard(data / "b2.gz", noise(3, 20))
    (data / "b").write_bytes(gzip.compress(frames(noise(3, 20, 1)))[:-8])
    (data / "c").write_bytes(gzip.compress(frames(noise(3, 20, 2))) + bytes(512))
    unclosed = zlib.compressobj(wbits=31)
    (data / "d").write_bytes(
        unclosed.compress(frames(noise(3, 20, 3))) + unclosed.flush(zlib.Z_SYNC_FLUSH)
    )
    result = info("--strict", data)
    assert result["count"] == 15
    expected = ["same records", "trailer is missing", "zero padding", "trailer is missing"]
    assert len(result["warnings"]) == len(expected)
    assert all(text in warning for text, warning in zip(expected, result["warnings"]))


@pytest.mark.parametrize("ending", ["", ".gz"])
def test_head_is_the_first_records_and_never_passes_for_the_whole(data, ending):
    payloads = [example({"n": number}) for number in range(3000)]
    for shard in range(3):
        write_shard(data / f"{shard}{ending}", payloads[1000 * shard : 1000 * (shard + 1)])
    for _ in ("unindexed", "indexed"):
        for count in (1, 999, 1000, 1001, 2500, 5000):
            assert cat(data, "all.tfrecord", f"--head={count}") == frames(payloads[:count])
            report = info(data, f"--head={count}")
            assert (report["count"], report["damaged"]) == (min(count, 3000), 0)
            assert report["features"][0]["records"] == report["count"]
        assert cat(data, "all.tfrecord") == frames(payloads)


@pytest.mark.parametrize("ending", ["", ".gz"])
def test_head_reads_little(data, mount, ending):
    payloads = noise(3000, 10_000)
    for shard in range(3):
        write_shard(data / f"{shard}{ending}", payloads)
    mounted = mount(data, "--head=10")
    assert mounted.records() == payloads[:10]
    assert mounted.stats()["source_bytes"] < 4_000_000


def test_head_of_lines_and_of_damage(data):
    (data / "text").write_text("a\nb\nc")
    assert ls(data / "text", "records", "--format=lines", "--head=2") == ["00000000", "00000001"]
    assert cat(data / "text", "records/1", "--format=lines", "--head=2") == b"b"
    shard = write_shard(data / "a", [b"x" * 100] * 9)
    flip(shard, 116 * 3 + 2)
    assert [info(shard, f"--head={count}")["damaged"] for count in (3, 4, 5)] == [0, 1, 1]
    assert [info(shard, f"--head={count}")["count"] for count in (3, 4, 5)] == [3, 4, 5]


def test_head_serves_no_line_of_a_member_that_it_saw_fail(data):
    sound = gzip.compress(b"one\ntwo\n", 0)
    path = write(data / "text", sound + sound.replace(b"one", b"owe") + sound)
    counts = [info(path, "--format=lines", f"--head={count}")["damaged"] for count in range(1, 7)]
    assert counts == [0, 0, 1, 2, 2, 2]


def test_a_cut_gzip_keeps_its_lines_despite_a_chance_magic(data):
    whole = gzip.compress(b"one\ntwo\n\x1f\x8b\x08 in a line\n" + b"x" * 100, 0)
    report = info(write(data / "text", whole[:-50]), "--format=lines")
    assert (report["count"], report["damaged"]) == (4, 1)


def test_a_set_can_be_named_by_its_size(data):
    for number in range(2):
        write_shard(data / f"x.tfrecord-{number:05}-of-00002", [b"%d" % number])
    write_shard(data / "x.tfrecord-00000-of-00001", [b"other"])
    assert cat(f"{data}/x.tfrecord@2", "all.tfrecord") == frames([b"0", b"1"])
    write_shard(data / "x.tfrecord@2", [b"itself"])
    assert cat(f"{data}/x.tfrecord@2", "all.tfrecord") == frames([b"itself"])
