"""Side files that are in a bucket."""

import json
import os

import pytest

from support.cloud import failure
from support.declared import write_photos
from support.program import cat, complaint, run
from support.shards import example, labelled_images, png, write, write_shard


@pytest.mark.parametrize("scheme", ["s3", "gs"])
def test_a_published_copy_has_the_names_from_a_bucket(data, cloud, tmp_path, scheme):
    write_shard(data / "a.tfrecord", labelled_images(range(3)))
    write(data / "label.labels.txt", b"ant\nbee\nfly\n")
    cloud.put_folder(data)
    run("export", f"{scheme}://b", "tfds-2", tmp_path / "out")
    assert (tmp_path / "out/label.labels.txt").read_bytes() == b"ant\nbee\nfly\n"


def fail_to_send(cloud, name, status=503):
    cloud.interfere = lambda request: request.path.endswith(name) and failure(status, "Trouble")


@pytest.mark.parametrize("name", ["dataset_info.json", "features.json", "label.labels.txt"])
def test_an_outage_does_not_pass_for_a_missing_side_file(data, cloud, name):
    write(write_photos(data) / "label.labels.txt", "\n".join("abcdefghijkl").encode())
    cloud.put_folder(data)
    fail_to_send(cloud, name)
    said = complaint("ls", "--lazy", "--retries=0", "s3://b", "classes")
    assert name in said and "503" in said


def test_an_outage_does_not_pass_for_a_folder_with_no_side_files(data, cloud):
    write_shard(data / "a.tfrecord", labelled_images(range(3)))
    cloud.put_folder(data)
    assert cat("s3://b/a.tfrecord", "count") == b"3\n"
    cloud.interfere = lambda request: request.is_listing and failure(503, "Trouble")
    assert "503" in complaint("ls", "--retries=0", "s3://b/a.tfrecord", "classes")


def test_a_side_file_that_is_withheld_stops_nothing(data, cloud):
    cloud.put_folder(write_photos(data))
    fail_to_send(cloud, "features.json", 403)
    assert cat("s3://b", "count") == b"100\n"


@pytest.mark.parametrize("name", ["dataset_info.json", "features.json"])
def test_an_outage_leaves_nothing_out_of_a_published_set(data, cloud, mount, name):
    cloud.put_folder(write_photos(data))
    mounted = mount("s3://b", "--retries=0")
    fail_to_send(cloud, name)
    with pytest.raises(OSError, match="Input/output"):
        os.listdir(mounted / "tfds")
    cloud.interfere = lambda request: None
    assert (mounted / "tfds" / name).read_bytes() == cat(data, f"tfds/{name}")
    assert json.loads(cat(data, "tfds/dataset_info.json"))["name"] != "dataset"


def test_an_outage_leaves_no_steps_without_their_class_names(data, cloud, mount):
    episode = example({"steps/image": [png(2, 2)] * 2, "steps/label": [0, 1]})
    write_shard(data / "a.tfrecord", [episode] * 3)
    write(data / "steps-label.labels.txt", b"reach\ngrasp\n")
    cloud.put_folder(data)
    mounted = mount("s3://b", "--retries=0", "--steps=steps/*", "--label=steps/label")
    fail_to_send(cloud, ".labels.txt")
    with pytest.raises(OSError, match="Input/output"):
        os.listdir(mounted / "steps/classes")
    cloud.interfere = lambda request: None
    assert os.listdir(mounted / "steps/classes") == ["0-reach", "1-grasp"]
