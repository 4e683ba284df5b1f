"""Shards inside tar and zip archives."""

import gzip
import io
import json
import lzma
import os
import random
import tarfile
import zipfile
import zlib

import pytest

from support.archives import PACKERS, deflated_zip, members_of, stored_zip, tar, tar_gz
from support.program import cat, complaint, info, ls, run, shell
from support.riegeli import array_record
from support.shards import (
    example,
    flipped,
    frames,
    labelled_images,
    noise,
    snappy,
    unframe,
    write,
    write_shard,
)

LONG = "a folder with a long name, é日本 " * 3
SHARDS = {f"part-{n}": noise(20, 90, n) for n in range(4)}
MEMBERS = {name: frames(payloads) for name, payloads in SHARDS.items()}
ALL = b"".join(MEMBERS.values())

each_packer = pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)


@pytest.fixture
def download(data):
    """A folder as people pack it, with what a Mac adds."""
    write_shard(data / "set/toy-b.tfrecord-00000-of-00001", labelled_images(range(30)))
    write_shard(data / f"set/{LONG}/{LONG}/test/x.tfrecord", labelled_images(range(30, 40)))
    write_shard(data / "set-train", labelled_images(range(40, 45)))
    write_shard(data / "_temporary/0.tfrecord", [b"unfinished"])
    write(data / "set/empty.tfrecord", b"")
    write(data / "set/label.labels.txt", b"ant\nbee\ncat\n")
    write(data / "set/dataset_info.json", b'{"name": "toy", "splits": [{"name": "b"}]}')
    write(data / "README.md", b"Some words.")
    for name in ["__MACOSX/set/._toy-b.tfrecord-00000-of-00001", "set/._empty.tfrecord"]:
        write(data / name, b"\0\5\x16\7\0\2\0\0Mac OS X" + bytes(100))
    return data


def assert_reads_like(archive, folder):
    expected = json.loads(json.dumps(info(folder)).replace(str(folder), str(archive)))
    found = info(archive)
    for report in (expected, found):
        report["skipped"].sort(key=str)
        for shard in report["shards"]:
            del shard["compression"]
    assert found == expected
    assert found["splits"] == {"b": 30, "test": 10, "train": 5}
    assert ls(archive, "classes") == ["0-ant", "1-bee", "2-cat"]
    for path in ["all.tfrecord", "shuffle-1/all.jsonl", "split-test/all.tar", "all.parquet"]:
        assert cat(archive, path) == cat(folder, path)


@pytest.mark.parametrize(
    "command",
    [
        "tar -cf $OUT --format=gnu .",
        "tar -cf $OUT --format=pax --pax-option=comment=hello *",
        "tar -czf $OUT .",
        "tar -cf - set README.md | gzip >$OUT && tar -cf - set-train _* | gzip >>$OUT",
        "zip -qr - . >$OUT",
        "zip -qr0 - . >$OUT",
        "zip -qr -fz $OUT.zip . && mv $OUT.zip $OUT",
        "zip -qr - . | cat >$OUT",
        "zip -qr $OUT.zip . && echo words | zip -qz $OUT.zip && mv $OUT.zip $OUT",
    ],
)
def test_what_tar_and_zip_write_reads_like_its_folder(download, tmp_path, command):
    shell(command, cwd=download, env=os.environ | {"OUT": str(tmp_path / "packed")})
    assert_reads_like(tmp_path / "packed", download)


@pytest.mark.parametrize(
    "pack",
    [
        *PACKERS.values(),
        lambda members: tar(members, tarfile.GNU_FORMAT),
        lambda members: stored_zip(members, is_streamed=True),
        lambda members: deflated_zip(members, is_streamed=True, is_zip64=True),
    ],
)
def test_what_python_writes_reads_like_its_folder(download, tmp_path, pack):
    backwards = dict(reversed(members_of(download).items()))
    assert_reads_like(write(tmp_path / "packed", pack(backwards)), download)


def test_older_tar_formats(data, tmp_path):
    name = "d" * 120 + "/" + "n" * 90
    path = write(tmp_path / "ustar", tar({name: ALL}, tarfile.USTAR_FORMAT))
    assert [shard["path"] for shard in info(path)["shards"]] == [f"{path}/{name}"]
    write(data / "a", ALL)
    shell(f"tar -cf {tmp_path}/v7 --format=v7 .", cwd=data)
    assert cat(tmp_path / "v7", "all.tfrecord") == ALL


@pytest.mark.parametrize("style", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_member_past_8_gib(data, style):
    huge = tarfile.TarInfo("huge.bin")
    huge.size = 9 * 2**30
    with open(data / "a.tar", "wb") as file:
        file.write(huge.tobuf(style) + b"PAR1")
        file.seek(huge.size - 4, os.SEEK_CUR)
        file.write(tar(MEMBERS))
    assert cat(data, "all.tfrecord", "--strict") == ALL


def test_zip64_offsets_past_4_gib(data):
    with open(data / "a.zip", "wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, content in MEMBERS.items():
            archive.writestr(name, content)
            archive.start_dir += 3 * 2**30
    report = info(data)
    assert (report["count"], report["warnings"]) == (80, [])
    assert cat(data, "all.tfrecord", "--strict") == ALL


@pytest.mark.parametrize("pack", [tar, stored_zip])
def test_a_plain_archive_may_hold_any_kind_of_shard(data, pack):
    kinds = [gzip.compress, zlib.compress, snappy, bytes]
    write(data / "a", pack({name: k(MEMBERS[name]) for name, k in zip(MEMBERS, kinds)}))
    write(data / "b", pack({"x.array_record": array_record([b"chunked"])}))
    assert cat(data, "all.tfrecord") == ALL + frames([b"chunked"])


@each_packer
def test_lines_head_and_exclude(data, pack):
    write(data / "texts", pack({"b.txt": b"three\nfour", "a.txt": b"one\ntwo\n"}))
    assert cat(data, "all.txt", "--format=lines") == b"one\ntwo\nthree\nfour\n"
    path = write(data / "texts", pack(MEMBERS))
    assert unframe(cat(path, "all.tfrecord", "--head=25")) == unframe(ALL)[:25]
    assert cat(path, "all.tfrecord", "--exclude=texts/part-[0-2]") == MEMBERS["part-3"]


@each_packer
def test_names_are_only_data(data, tmp_path, pack):
    outside = write_shard(tmp_path / "outside", [b"outside"])
    names = ["../outside", str(outside), "a/../../..//./b", "c\n\x1b[0m"]
    path = write(data / "a", pack({name: frames([name.encode()]) for name in names}))
    before = sorted(tmp_path.glob("[!.]*"))
    assert sorted(unframe(cat(path, "all.tfrecord"))) == sorted(name.encode() for name in names)
    inside = sorted(f"{path}/{name}" for name in ["outside", str(outside)[1:], "b", names[3]])
    assert [shard["path"] for shard in info(path)["shards"]] == inside
    assert b"\x1b" not in run("info", path).stdout
    assert sorted(tmp_path.glob("[!.]*")) == before


def test_backslashes_from_windows_separate_folders(data):
    with zipfile.ZipFile(data / "a.zip", "w") as archive:
        member = zipfile.ZipInfo("train\\a")
        member.create_system = 0
        archive.writestr(member, ALL)
    assert info(data)["shards"][0]["path"] == f"{data}/a.zip/train/a"


@pytest.mark.parametrize("ending", [".tar", ".tar.gz", ".ZIP"])
@pytest.mark.parametrize("content", [b"", b"<html>403</html>", bytes(10240)], ids=len)
def test_a_failed_download_among_archives_is_not_skipped(data, ending, content):
    write(data / "training_0.tar", tar(MEMBERS))
    (data / f"training_1{ending}").write_bytes(content)
    assert f"training_1{ending} is not a tar or zip archive" in complaint("verify", data)
    assert cat(data, "all.tfrecord", "--exclude=training_1*") == ALL
    write_shard(data / "extracted", [b"a"])
    assert cat(data, "count", "--exclude=training_0*") == b"1\n"


def test_an_archive_that_cannot_be_read_yet_gets_a_warning(data):
    write(data / "training_0.tar", tar(MEMBERS))
    write(data / "training_0.tar.md5", b"0123456789abcdef  training_0.tar\n")
    write(data / "training_1.tar.xz", lzma.compress(tar(MEMBERS)))
    write(data / "training_2.tar.part", b"")
    warnings = info(data)["warnings"]
    assert len(warnings) == 2 and "1.tar.xz" in warnings[0] and "2.tar.part" in warnings[1]


def test_links_in_a_zip_are_followed_too(data, tmp_path):
    write(data / ".blobs/1", ALL)
    (data / "a.tfrecord").symlink_to(".blobs/1")
    shell(f"zip -qry {tmp_path}/a.zip .", cwd=data)
    assert cat(tmp_path / "a.zip", "all.tfrecord") == ALL

    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        shard = zipfile.ZipInfo("a.tfrecord")
        shard.external_attr = 0o120644 << 16  # one bit away from a file's mode
        archive.writestr(shard, frames([b"a"]))
    assert cat(tmp_path / "b.zip", "records/0") == b"a"


def test_links_are_followed_only_inside_the_archive(data, tmp_path):
    write_shard(data / ".blobs/1", [b"one"])
    os.link(data / ".blobs/1", data / "hard")
    (data / "soft").symlink_to(".blobs/../again")
    (data / "again").symlink_to(".blobs/1")
    (data / "loop").symlink_to("loop")
    (data / "out.tfrecord").symlink_to(write_shard(tmp_path / "outside", [b"outside"]))
    shell(f"tar -cf {tmp_path}/a.tar --sort=name .", cwd=data)
    assert "out.tfrecord cannot be read: it is a link" in complaint("info", tmp_path / "a.tar")
    assert cat(tmp_path / "a.tar", "all.tfrecord", "--exclude=out.*") == frames([b"one"] * 3)


def test_the_later_of_two_members_wins(data):
    path = write(data / "a.tar", tar({"x": frames([b"old"]), "./x": frames([b"new"])}))
    result = run("cat", path, "all.tfrecord")
    assert result.stdout == frames([b"new"]) and "twice" in result.stderr


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: tar_gz({"a.tfrecord.gz": gzip.compress(ALL)}), "inside a compressed archive"),
        (lambda: deflated_zip({"a.tfrecord": zlib.compress(ALL)}), "inside a compressed archive"),
        (lambda: deflated_zip({"a": array_record([b"x"])}), "inside a compressed archive"),
        (lambda: stored_zip(MEMBERS, zipfile.ZIP_BZIP2), "compressed with bzip2"),
        (lambda: stored_zip(MEMBERS, zipfile.ZIP_LZMA), "compressed with LZMA"),
        (lambda: stored_zip({"a.tar": tar(MEMBERS)}), "an archive inside an archive"),
        (lambda: gzip.compress(stored_zip(MEMBERS)), "a compressed zip archive"),
        (lambda: tar({"n" * 5000: ALL}), "at most 4,096 bytes"),
        (lambda: tar({"README": b"Some words."}), "holds no TFRecord shards"),
    ],
)
def test_what_is_not_read_is_refused_by_name(data, content, words):
    assert words in complaint("info", write(data / "a", content()))


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("zip -q -P secret - a.tfrecord", "encrypted"),
        ("tar -cS --format=gnu a.tfrecord", "sparse"),
        ("tar -cS --format=pax a.tfrecord", "sparse"),
    ],
)
def test_encrypted_and_sparse_members_are_refused(data, tmp_path, command, words):
    with open(data / "a.tfrecord", "wb") as file:
        for offset in range(0, 40 * 2**16, 2**16):
            os.pwrite(file.fileno(), ALL[:99], offset)
    shell(f"{command} >{tmp_path}/packed", cwd=data)
    message = complaint("info", tmp_path / "packed")
    assert "packed/a.tfrecord cannot be read" in message and words in message


def test_an_unreadable_member_beside_shards_is_a_gap(data):
    write(data / "a", deflated_zip(MEMBERS | {"more.gz": gzip.compress(ALL)}))
    assert "more.gz is a compressed file inside" in complaint("cat", data, "all.tfrecord")
    assert cat(data, "all.tfrecord", "--partial") == ALL


@each_packer
def test_a_search_prefers_the_extracted_copy(data, pack):
    archive = write(data / "a-download", pack(MEMBERS))
    assert cat(data, "all.tfrecord") == ALL
    other = write_shard(data / "z/other.tfrecord", [b"x"])
    assert "holds shards that are not beside it" in complaint("cat", data, "count")
    other.unlink()
    for name, content in MEMBERS.items():
        write(data / "z" / name, content)
    assert cat(data, "all.tfrecord") == ALL
    assert cat(data, "all.tfrecord", "--head=2") == frames(unframe(ALL)[:2])
    skipped = {entry["path"]: entry["reason"] for entry in info(data)["skipped"]}
    assert "give it as the source" in skipped[str(archive)]
    assert cat(archive, "all.tfrecord") == ALL


def test_an_archives_name_can_be_its_split(data):
    write(data / "test/train.tar", tar({"a": frames([b"x"])}))
    write(data / "test/more.tar", tar({"a": frames([b"y"] * 2)}))
    assert info(data)["splits"] == {"train": 1, "test": 2}
    assert info(data / "test/more.tar")["splits"] == {}


def test_an_archive_is_never_written(data):
    path = write(data / "a.tar", tar(MEMBERS))
    assert "is a source" in complaint("export", "--force", path, "all.tar", path)


def test_members_that_begin_and_end_alike_have_their_own_indexes(data):
    ends = noise(1, 9000)
    shards = [frames([*ends, *middle, *ends]) for middle in ([b"x" * 18], [b"y", b"z"])]
    path = write(data / "a", tar({"1/a": shards[0], "2/a": shards[1]}))
    for _ in range(2):
        assert cat(path, "all.tfrecord") == b"".join(shards)


def read_each(data, contents):
    """For each content as an archive: the sound payloads, and whether anything is reported."""
    paths = [write(data / f"{n:04}", content) for n, content in enumerate(contents)]
    listed = "@" + str(write(data / "list", b"\n".join(map(bytes, paths))))
    report = info(listed)
    intact = iter(unframe(cat(listed, "intact/all.tfrecord", "--partial")))
    said = json.dumps(
        [report["damage"], [w for w in report["warnings"] if "same records" not in w]]
    )
    sound = {shard["path"]: shard["records"] for shard in report["shards"]}
    for damage in report["damage"]:
        sound[damage["shard"]] -= damage["count"]
    counts = [sum(n for name, n in sound.items() if name.startswith(f"{p}/")) for p in paths]
    return [([next(intact) for _ in range(n)], str(p) in said) for p, n in zip(paths, counts)]


SMALL = {f"{'long' * 30 * (n == 2)}{n}.tfrecord": noise(3, 20, n) for n in range(4)}
SMALL_MEMBERS = {name: frames(payloads) for name, payloads in SMALL.items()}
SMALL_PAYLOADS = {payload for payloads in SMALL.values() for payload in payloads}


@pytest.mark.parametrize(
    "pack",
    [
        tar,
        lambda members: tar(members, tarfile.GNU_FORMAT),
        stored_zip,
        deflated_zip,
        lambda members: deflated_zip(members, is_streamed=True),
    ],
)
def test_a_flipped_bit_costs_at_most_its_member(data, pack):
    content, generator = pack(SMALL_MEMBERS), random.Random(1)
    places = [at for at in range(len(content)) if content[at] or (at % 7 == 0 and at < 6000)]
    places = places[::2] if content[:2] == b"PK" else places[::5]
    results = read_each(data, [flipped(content, at, generator.randrange(8)) for at in places])
    for offset, (found, is_reported) in zip(places, results):
        missing = SMALL_PAYLOADS - set(found)
        assert len(set(found)) == len(found) and set(found) <= SMALL_PAYLOADS, offset
        assert any(missing <= set(payloads) for payloads in SMALL.values()), offset
        assert is_reported or not missing, offset


@pytest.mark.parametrize(
    "pack", [*PACKERS.values(), lambda members: deflated_zip(members, is_streamed=True)]
)
def test_a_cut_keeps_all_before_it_and_is_reported(data, pack):
    content = pack(MEMBERS)
    end = len(content.rstrip(b"\0")) - (30 if pack is tar_gz else 1)
    places = range(len(content) // 3, end, 61)
    results = read_each(data, [content[:at] for at in places])
    counts = [len(found) for found, _ in results]
    assert all(
        is_reported and found == unframe(ALL)[: len(found)] for found, is_reported in results
    )
    assert counts == sorted(counts) and counts[0] >= 20 and counts[-1] >= 78


def test_a_flipped_bit_cannot_hide_a_member_behind_another(data):
    content = stored_zip(MEMBERS)
    places = [content.rindex(name) + 5 for name in (b"part-0", b"part-1")]
    results = read_each(data, [flipped(content, at) for at in places])
    assert results == [
        (SHARDS[kept] + SHARDS["part-2"] + SHARDS["part-3"], True) for kept in ("part-1", "part-0")
    ]


def test_a_tar_inside_a_lost_member_gives_no_records(data):
    content = tar({"inner.tar": tar({"a": frames([b"inner"])}), "b": frames([b"outer"])})
    assert read_each(data, [flipped(content, 2)]) == [([b"outer"], True)]


def test_a_flip_in_a_compressed_tar_keeps_the_members_before_it(data):
    content = tar_gz(MEMBERS)
    places = range(len(content) // 3, len(content), 53)
    for found, is_reported in read_each(data, [flipped(content, at, at % 8) for at in places]):
        assert found[:20] == SHARDS["part-0"] and set(found) <= set(unframe(ALL))
        assert len(set(found)) == len(found) and (is_reported or len(found) == 80)


@pytest.mark.parametrize(
    "pack",
    [
        stored_zip,
        lambda members: gzip.compress(tar(members), 0),
        deflated_zip,
    ],
)
def test_an_archives_checksum_guards_lines_and_side_files(data, pack):
    """Deflate leaves what it cannot shrink as it is."""
    word = bytes(random.Random(0).sample(range(32, 127), 30))
    line = word + bytes(random.Random(1).sample(range(128, 256), 128))
    content = pack({"a.txt": line + b"\n"})
    path = write(data / "lines", flipped(content, content.index(word) + 3))
    assert "fails its checksum" in complaint("info", "--format=lines", path)

    content = pack({"a": frames(labelled_images([0])), "label.labels.txt": line})
    path = write(data / "names", flipped(content, content.index(word) + 3))
    result = run("ls", path, "classes")
    assert result.stdout == b"0\n" and "label.labels.txt is damaged" in result.stderr


def test_a_line_that_is_cut_with_its_archive_is_damaged(data):
    path = write(data / "a", tar({"a.txt": b"one\ntwo\n"})[:518])
    assert cat(path, "intact/all.txt", "--format=lines") == b"one\n"


def test_claimed_sizes_are_not_believed(data):
    extension = tarfile.TarInfo("x")
    extension.type, extension.size = tarfile.GNUTYPE_LONGNAME, 2**50
    path = write(data / "a", extension.tobuf(tarfile.GNU_FORMAT) + bytes(2000))
    assert "past the limit of 16 MiB" in complaint("info", path)

    with zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a", frames([example({"label": 0})]))
        archive.writestr("label.labels.txt", b"x" * 2**25)
    assert "past the limit of 16 MiB" in run("info", write(path, out.getvalue())).stdout.decode()


def test_a_published_copy_has_the_names_from_inside_an_archive(download, tmp_path):
    path = write(tmp_path / "a.tar", tar(members_of(download)))
    run("export", path, "tfds-2", tmp_path / "new")
    assert ls(tmp_path / "new", "classes") == ls(path, "classes") != []
