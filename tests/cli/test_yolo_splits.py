"""Training and evaluation stay apart."""

import pytest

from support.pictures import scene
from support.program import cat, info, ls, run
from support.shards import example, labelled_images, png, write_shard

BOX = (0, 0.25, 0.25, 0.5, 0.5)


def write_splits(data, **numbers):
    for split, some in numbers.items():
        write_shard(data / f"{split}.tfrecord", [scene(png(i), BOX) for i in some])


def pictures_by_use(folder):
    """As Ultralytics finds them."""

    def pictures(place):
        if place.is_dir():
            return [path.read_bytes() for path in sorted(place.iterdir())]
        lines = place.read_text().splitlines()
        assert all(line.startswith("./images/") for line in lines)
        return [(folder / line).read_bytes() for line in lines]

    lines = (folder / "data.yaml").read_text().partition("names:")[0].splitlines()
    return {use: pictures(folder / name) for use, name in (line.split(": ") for line in lines)}


def as_pictures(numbers):
    return {use: [png(i) for i in some] for use, some in numbers.items()}


@pytest.mark.parametrize(
    ("splits", "uses"),
    [
        ({"train": [0, 1, 2], "val": [3, 4]}, None),
        ({"train": [0], "val": [1], "test": [2, 3]}, None),
        ({"train": [0, 1], "test": [2]}, None),
        ({"train": [0, 1]}, None),
        ({"train": [0], "validation": [1]}, {"train": [0], "val": [1]}),
        ({"photos": [0, 1]}, {"train": [0, 1]}),
        ({"photos": [0, 1], "val": [2]}, {"train": [0, 1], "val": [2]}),
    ],
)
def test_each_split_has_its_use_in_a_mount_and_in_a_copy(data, mount, tmp_path, splits, uses):
    write_splits(data, **splits)
    run("export", data, "yolo", tmp_path / "copy")
    copy = (tmp_path / "copy").rename(tmp_path / "moved")
    assert pictures_by_use(copy) == as_pictures(uses or splits)
    assert pictures_by_use(mount(data) / "yolo") == as_pictures(uses or splits)


def test_the_lists_follow_the_view(data, mount):
    write_splits(data, train=[0, 1, 2], val=[3, 4])
    mounted = mount(data)
    for view, uses in {
        "pick-4,0,3,2": {"train": [0, 2], "val": [4, 3]},
        "split-train": {"train": [0, 1, 2]},
        "split-val": {"val": [3, 4]},
        "take-2": {"train": [0, 1]},
    }.items():
        assert pictures_by_use(mounted / view / "yolo") == as_pictures(uses)


def test_a_record_with_no_picture_is_in_no_list(data, mount):
    write_splits(data, val=[3])
    write_shard(data / "train.tfrecord", [example({"n": 1}), scene(png(1), BOX)])
    assert pictures_by_use(mount(data) / "yolo") == as_pictures({"train": [1], "val": [3]})


@pytest.mark.parametrize("payloads", [labelled_images(range(6)), [scene(png(0), BOX)]], ids=[0, 1])
def test_suggestions_leave_out_the_test_split(data, payloads):
    write_shard(data / "train.tfrecord", payloads)
    write_shard(data / "test.tfrecord", payloads[:1])
    lines = run("info", data).stdout.decode().splitlines()
    tips = [line for line in lines if line.startswith("try:") and "recordfs head" not in line]
    assert tips and all("split-train/" in tip for tip in tips)
    assert b"split-" not in run("info", data / "test.tfrecord").stdout


@pytest.mark.parametrize(
    ("path", "split"),
    [
        ("test/model_train_feats-0", "test"),
        ("train/model_test_feats-0", "train"),
        ("x_train_val.tfrecord", "train_val"),
        ("test-dev.tfrecord", "test-dev"),
        ("test-dev/part-0", "test-dev"),
        ("for_testing_only/x_train.tfrecord", "train"),
    ],
)
def test_the_split_of_a_path(data, path, split):
    write_shard(data / path, labelled_images(range(2)))
    write_shard(data / "val.tfrecord", labelled_images([2]))
    assert info(data)["splits"] == {split: 2, "val": 1}
    assert cat(data, "split-val/count") == b"1\n"
    assert len(ls(data, f"split-{split}/records")) == 2
