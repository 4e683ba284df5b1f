"""An export to a place that has an earlier one."""

import pytest

from support.pictures import scene
from support.program import complaint, run
from support.shards import labelled_images, png, write, write_shard

PAYLOADS = labelled_images(range(12))


def contents(folder):
    return {
        path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns)
        for path in folder.rglob("*")
    }


def check_refusal(folder, *arguments):
    before = contents(folder)
    reason = complaint("export", "--force", *arguments)
    assert "earlier export" in reason and str(folder) in reason
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("classes", "shuffle-1/classes"),
        ("classes", "take-6/classes"),
        ("classes", "images"),
        ("images", "take-11/images"),
        ("images", "json"),
        ("records", "take-3/records"),
        ("batch-2", "batch-4"),
        ("features", "take-3/features"),
    ],
)
def test_files_that_would_be_left_over(data, tmp_path, first, second):
    write_shard(data / "a", PAYLOADS)
    run("export", data, first, tmp_path / "out")
    check_refusal(tmp_path / "out", data, second, tmp_path / "out")


def test_a_class_that_would_be_left_over(data, tmp_path):
    run("export", write_shard(data / "a", PAYLOADS[:3]), "classes", tmp_path / "out")
    check_refusal(
        tmp_path / "out", write_shard(data / "b", PAYLOADS[:2]), "classes", tmp_path / "out"
    )


def test_pictures_of_a_detector_that_would_be_left_over(data, tmp_path):
    write_shard(data / "a", [scene(png(i), (0, 0.0, 0.0, 1.0, 1.0)) for i in range(3)])
    run("export", data, "yolo", tmp_path / "out")
    check_refusal(tmp_path / "out", data, "take-2/yolo", tmp_path / "out")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (["--shards=4"], ["--shards=2"]),
        (["--shards=2"], ["--shards=4"]),
        (["--shards=2"], []),
        ([], ["--shards=2"]),
    ],
)
def test_another_number_of_shards(data, tmp_path, first, second):
    write_shard(data / "a", PAYLOADS)
    (tmp_path / "out").mkdir()
    arguments = [data, "all.tfrecord", tmp_path / "out/x.tfrecord"]
    run("export", *first, *arguments)
    check_refusal(tmp_path / "out", *second, *arguments)
    run("export", "--force", *first, *arguments)
    run("export", *second, data, "all.tfrecord", tmp_path / "out/x.tfrecord2")


def test_an_export_that_replaces_every_file_leaves_the_user_s_own(data, tmp_path):
    write_shard(data / "a", PAYLOADS)
    out = tmp_path / "out"
    run("export", data, "take-5/records", out)
    write(out / "notes.txt", b"mine")
    run("export", "--force", data, "skip-2/records", out)
    assert [path.read_bytes() for path in sorted(out.iterdir())] == [*PAYLOADS[2:], b"mine"]


def test_without_force_nothing_is_written_before_the_refusal(data, tmp_path):
    write_shard(data / "a", PAYLOADS)
    write(tmp_path / "out/00000011", b"mine")
    before = contents(tmp_path / "out")
    assert "--force" in complaint("export", data, "records", tmp_path / "out")
    assert contents(tmp_path / "out") == before


@pytest.mark.parametrize("ending", ["zst", "xz", "bz2"])
def test_a_compression_that_is_not_written_is_refused(data, tmp_path, ending):
    write_shard(data / "a", PAYLOADS)
    target = tmp_path / f"out.tfrecord.{ending}"
    assert "end it in .gz" in complaint("export", data, "all.tfrecord", target, status=2)
    assert not target.exists()
