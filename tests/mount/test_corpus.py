"""Other people's files, with counts and hashes from TensorFlow."""

import hashlib
import struct

from support.archives import members_of, stored_zip, tar
from support.program import cat, complaint, info
from support.shards import write

FAILURES = {
    "dali": "Git LFS pointer",
    "r-dfalbel": "a gzip of something else",
    "tfds-metadata": "holds no TFRecord shards",
}
INCOMPLETE = {"scio"}


def digest(payloads):
    return hashlib.sha256(b"".join(struct.pack("<Q", len(p)) + p for p in payloads)).hexdigest()


def test_each_shard_gives_its_count_and_hash(corpus, mount):
    rows = [row for row in corpus if row["records"] != "-"]
    assert rows
    mounted = mount(*(row["path"] for row in rows))
    compressions = [
        shard["compression"] for shard in info(*(row["path"] for row in rows))["shards"]
    ]
    assert compressions == [row["compression"] for row in rows]
    for number, row in enumerate(rows):
        assert mounted.count(f"shard-{number}") == int(row["records"]), row["path"]
        assert digest(mounted.records(f"shard-{number}")) == row["sha256"], row["path"]


def test_each_folder_mounts_without_its_side_files_or_says_why_not(corpus, mount, mountpoint):
    for folder in sorted({row["folder"] for row in corpus}):
        if folder.name in FAILURES:
            assert FAILURES[folder.name] in complaint("mount", folder, mountpoint)
            continue
        rows = [row for row in corpus if row["folder"] == folder]
        shards = [row for row in rows if row["records"] != "-" and row["path"].name[0] != "_"]
        skipped = {entry["path"]: entry["reason"] for entry in info(folder)["skipped"]}
        kept = [row for row in shards if "a copy of" not in skipped.get(str(row["path"]), "")]
        assert {row["sha256"] for row in kept} == {row["sha256"] for row in shards}
        assert info(folder)["complete"] == (folder.name not in INCOMPLETE), folder
        assert mount(folder, "--partial").count() == sum(int(row["records"]) for row in kept)
        assert set(skipped) == {str(row["path"]) for row in rows if row not in kept}


def test_a_tar_or_zip_of_each_folder_gives_the_same_records(corpus, tmp_path):
    for folder in sorted({row["folder"] for row in corpus if row["folder"].name not in FAILURES}):
        expected = cat(folder, "all.tfrecord", "--partial")
        for pack in (tar, stored_zip):
            archive = write(tmp_path / folder.name, pack(members_of(folder)))
            assert cat(archive, "all.tfrecord", "--partial") == expected, folder
