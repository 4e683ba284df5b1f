"""A class has one id and one name, whichever records are read."""

import json

import pytest

from support.pictures import scene
from support.program import cat, complaint, ls, run
from support.shards import example, png, write, write_shard
from support.tensors import box_features, write_features

ANIMALS = b"cat\ndog\nbird\n"
FOLDERS = ["0-cat", "1-dog", "2-bird"]


def labelled(path, labels):
    records = [{"image": png(i), "label": label} for i, label in enumerate(labels)]
    return write_shard(path, map(example, records))


def label_map(*names):
    return "".join(f"item {{ id: {i} name: '{n}' }}\n" for i, n in enumerate(names, 1)).encode()


def members(source, *options):
    return {
        folder: [int(name[:8]) for name in ls(source, f"classes/{folder}", *options)]
        for folder in ls(source, "classes", *options)
    }


def categories(source, *options):
    whole = json.loads(cat(source, "coco/annotations.json", *options))
    return {category["id"]: category["name"] for category in whole["categories"]}


def test_boxes_have_the_same_ids_in_each_split(data):
    write(data / "label_map.pbtxt", label_map("cat", "dog", "bird"))
    for name, labels in {"train": [3, 1, 2], "val": [3, 1]}.items():
        records = [scene(png(label), (label, 0.0, 0.0, 1.0, 1.0)) for label in labels]
        shard = write_shard(data / f"{name}.tfrecord", records)
        assert cat(shard, "yolo/labels/0.txt") == b"2 0.5 0.5 1.0 1.0\n"
        assert cat(shard, "yolo/data.yaml").endswith(b'  0: "cat"\n  1: "dog"\n  2: "bird"\n')
        assert categories(shard) == {1: "cat", 2: "dog", 3: "bird"}


@pytest.mark.parametrize("place", ["option", "beside", "features"])
def test_a_declared_class_that_is_absent_has_an_empty_folder(data, tmp_path, place):
    labelled(data / "a", [2, 0, 2])
    options, folders = [], FOLDERS
    if place == "option":
        options = ["--class-names", write(tmp_path / "names", ANIMALS)]
    elif place == "beside":
        write(data / "label.labels.txt", ANIMALS)
    else:
        write_features(data, label={"classLabel": {"numClasses": "3"}})
        folders = ["0", "1", "2"]
    assert members(data, *options) == dict(zip(folders, [[1], [], [0, 2]]))
    assert ls(data, "take-1/classes", *options) == folders
    run("export", *options, data, "classes", tmp_path / "copy")
    assert sorted(path.name for path in (tmp_path / "copy").iterdir()) == folders


def test_names_that_differ_between_folders(data, tmp_path):
    labelled(data / "train/a.tfrecord", [0, 1, 2])
    labelled(data / "test/a.tfrecord", [2, 0])
    first = write(data / "train/label.labels.txt", ANIMALS)
    second = write(data / "test/label.labels.txt", b"dog\ncat\nbird\n")
    reason = complaint("ls", data, "classes")
    assert str(first) in reason and str(second) in reason and "--class-names" in reason
    assert ls(data, "classes", "--class-names", first) == FOLDERS
    assert ls(data / "test", "classes") == ["0-dog", "1-cat", "2-bird"]
    write(second, ANIMALS.replace(b"\n", b"\r\n"))
    assert ls(data, "classes") == FOLDERS


@pytest.mark.parametrize(
    ("text", "labels", "first", "folders"),
    [
        (ANIMALS, [1, 2], 0, FOLDERS),
        (ANIMALS, [1, 2], 1, ["1-cat", "2-dog", "3-bird"]),
        (ANIMALS, [1], 1, ["1-cat", "2-dog", "3-bird"]),
        (ANIMALS, [0, 1], 0, FOLDERS),
        (b"Animal classes\n" + ANIMALS, [0, 1, 2], -1, FOLDERS),
        (b"ant\n" + ANIMALS, [1, 2, 3], 0, ["0-ant", "1-cat", "2-dog", "3-bird"]),
    ],
)
def test_a_list_with_two_readings_needs_its_first_label(data, text, labels, first, folders):
    shard, names = labelled(data / "a", labels), write(data / "names", text)
    reason = complaint("ls", "--class-names", names, shard, "classes")
    assert str(names) in reason and "--first-label" in reason
    assert ls(shard, "classes", "--class-names", names, f"--first-label={first}") == folders


def test_a_background_is_label_zero(data):
    shard, names = labelled(data / "a", [1, 2]), write(data / "names", b"background\ncat\ndog\n")
    assert ls(shard, "classes", "--class-names", names) == ["0-background", "1-cat", "2-dog"]


def test_a_blank_line_shifts_no_name(data):
    shard = labelled(data / "a", [0, 1, 2])
    for text in (b"cat\n\ndog\nbird\n", b"\ncat\ndog\nbird\n\n\n"):
        assert ls(shard, "classes", "--class-names", write(data / "names", text)) == FOLDERS
    names = write(data / "names", b"cat\n\ndog\nbird\nfish\nant\n")
    assert "line 2 is blank" in complaint("ls", "--class-names", names, shard, "classes")


def test_first_label_is_only_for_a_bare_list(data):
    shard, names = labelled(data / "a", [1, 2]), write(data / "map", label_map("cat", "dog"))
    assert "--class-names" in complaint("info", "--first-label=1", shard, status=2)
    reason = complaint("info", "--first-label=1", "--class-names", names, shard)
    assert "leave out --first-label" in reason


def test_the_class_index_of_keras(data):
    index = {"0": ["n001", "cat"], "1": ["n002", "dog"], "2": ["n003", "bird"]}
    names = write(data / "index.json", json.dumps(index).encode())
    assert ls(labelled(data / "a", [0, 1, 2]), "classes", "--class-names", names) == FOLDERS


def write_named_boxes(data, names):
    records = [
        box_features([(label, 0.0, 0.0, 1.0, 1.0)])
        | {"image/encoded": png(label), "image/object/class/text": name}
        for label, name in names.items()
    ]
    write_shard(data / "a.tfrecord", map(example, records))


def test_a_label_map_is_fitted_to_the_records_texts(data):
    write_named_boxes(data, {0: "bolt", 1: "nut"})
    write(data / "tf_label_map.pbtxt", label_map("bolt", "nut"))
    assert categories(data) == {0: "bolt", 1: "nut"}
    write(data / "tf_label_map.pbtxt", label_map("bolt", "nut", "washer"))
    assert categories(data) == {0: "bolt", 1: "nut", 2: "washer"}


def test_a_label_map_that_no_shift_fits_can_be_excluded(data):
    write_named_boxes(data, {1: "bolt", 2: "nut"})
    write(data / "tf_label_map.pbtxt", label_map("nut", "bolt"))
    assert "--exclude tf_label_map.pbtxt" in complaint("cat", data, "coco/annotations.json")
    assert categories(data, "--exclude=tf_label_map.pbtxt") == {1: "bolt", 2: "nut"}


def test_an_excluded_names_file_is_not_used(data):
    labelled(data / "a", [0, 2])
    write(data / "label.labels.txt", ANIMALS)
    assert ls(data, "classes", "--exclude=*.txt") == ["0", "2"]


@pytest.mark.parametrize("kind", [int, float])
def test_one_hot_labels_act_as_their_places(data, kind):
    places = [0] * 4 + [1] * 4 + [2] * 2 + [3] * 2
    plain = labelled(data / "plain", places)
    hot = labelled(data / "hot", [[kind(i == place) for i in range(4)] for place in places])

    def order(source, view):
        rows = cat(source, f"{view}/origin.tsv").splitlines()[1:]
        return [int(row.split(b"\t")[1]) for row in rows]

    assert order(hot, "balance-label") == [0, 1, 4, 5, 8, 9, 10, 11]
    assert order(hot, "stratify-label") == order(plain, "stratify-label")
    assert members(hot) == {"0": [0, 1, 2, 3], "1": [4, 5, 6, 7], "2": [8, 9], "3": [10, 11]}


@pytest.mark.parametrize("operator", ["balance", "stratify"])
def test_a_record_of_several_classes_has_no_one_class(data, operator):
    labelled(data / "a", [[1, 0, 0], [0, 1, 1], [0, 0, 1]])
    assert "several classes" in complaint("cat", data, f"{operator}-label/origin.tsv")


@pytest.mark.parametrize(
    ("labels", "classes"),
    [
        ([-1, 1, -1, 1], {"-1": [0, 2], "1": [1, 3]}),
        ([-2, -1, 0, 1], {"-2": [0], "-1": [1], "0": [2], "1": [3]}),
        ([-1, 0, 1], {"0": [1], "1": [2]}),
        ([-100, 1, 2], {"1": [1], "2": [2]}),
    ],
)
def test_a_negative_label_is_a_class_unless_it_stands_for_none(data, labels, classes):
    assert members(labelled(data / "a", labels)) == classes


def test_minus_one_is_no_label_in_tfds(data):
    labelled(data / "a", [-1, 1])
    write_features(data, label={"classLabel": {"numClasses": "2"}})
    assert members(data) == {"0": [], "1": [1]}
