"""tfds/ and tfds-N/. That TFDS itself loads them is in the interop tests."""

import json

import pytest

from support.declared import class_label, write_declared, write_photos, write_robots
from support.program import cat, complaint, info, ls, run
from support.shards import example, labelled_images, png, unframe, write, write_shard
from support.tensors import box_features, pack, tensor_proto, tfds_dict


def publish(source, folder, *options, view="."):
    run("export", *options, source, f"{view}/tfds", folder)
    return folder


def entries(source, *options, view="."):
    root = json.loads(cat(source, f"{view}/tfds/features.json", *options))
    return root["featuresDict"]["features"]


def shards_of(source, folder, split):
    names = [name for name in ls(source, folder) if f"-{split}.tfrecord" in name]
    return [cat(source, f"{folder}/{name}") for name in names]


@pytest.mark.parametrize("view", [".", "shuffle-3", "step-7", "repeat-2", "drop-blob/sort-name"])
def test_each_split_is_cut_as_parts_are(data, view):
    write_photos(data, ".gz")
    described = json.loads(cat(data, f"{view}/tfds-3/dataset_info.json"))
    assert [split["name"] for split in described["splits"]] == ["test", "train"]
    for split in described["splits"]:
        parts = [f"{view}/split-{split['name']}/part-{i}-of-3/all.tfrecord" for i in range(3)]
        shards = shards_of(data, f"{view}/tfds-3", split["name"])
        assert shards == [cat(data, part) for part in parts]
        assert split["shardLengths"] == [str(len(unframe(shard))) for shard in shards]
        assert int(split["numBytes"]) == sum(map(len, unframe(b"".join(shards))))


def test_the_names_of_its_files(data):
    write_photos(data)
    assert ls(data, "split-test/tfds-2") == [
        "set-test.tfrecord-00000-of-00002",
        "set-test.tfrecord-00001-of-00002",
        "features.json",
        "dataset_info.json",
    ]
    assert "tfds" not in ls(data)
    assert "such as set-test" in complaint("cat", data, "tfds/set-test.tfrecord-00001-of-00001")
    for name in ["tfds-0", "tfds-100000", "tfds-2x", "tfdsx"]:
        assert "N from 1 to 99999" in complaint("ls", data, name)


def test_splits_that_lie_apart_come_together(data):
    for number, name in enumerate(["a-train", "b-test", "c-train"]):
        write_shard(data / name, labelled_images([number]))
    assert unframe(*shards_of(data, "tfds", "train")) == labelled_images([0, 2])


def test_records_with_no_split_are_train_but_never_beside_it(data):
    write_shard(data / "a", labelled_images([0]))
    write_shard(data / "b-test", labelled_images([1]))
    assert unframe(*shards_of(data, "tfds", "train")) == labelled_images([0])
    write_shard(data / "c-train", labelled_images([2]))
    assert "would mix with those of train" in complaint("ls", data, "tfds")
    assert ls(data, "split-train/tfds")[0] == "dataset-train.tfrecord-00000-of-00001"


def write_mixed(data):
    records = [
        {
            "image": png(i),
            "label": i % 3,
            "tokens": list(range(i + 1)),
            "fixed": [0.5, 1.5],
            "words": ["a"] * i or bytes,
            "text": f"é{i}",
            "raw": pack("H", [i, 256, 65535, 4]),
        }
        | box_features([(1 + i % 2, 0.1, 0.2, 0.5, 0.6)] * (i % 3))
        for i in range(6)
    ]
    write_shard(data / "x-train", map(example, records[:4]))
    write_shard(data / "x-val", map(example, records[4:]))
    write(data / "label.labels.txt", "ant\nbee\nçat\n".encode())
    write(data / "label_map.pbtxt", b'item {id: 1 name: "a \\"b\\""} item {id: 2 name: "c"}')


@pytest.mark.parametrize("start", ["--scan", "--lazy"])
def test_the_copy_reads_the_same_with_no_option(data, tmp_path, start):
    write_mixed(data)
    typed = "--type=raw=uint16:2,2"
    copy = publish(data, tmp_path / "copy", typed)
    assert info(start, copy)["splits"] == info(data)["splits"]
    assert info(start, copy)["warnings"] == info(start, copy)["skipped"] == []
    assert ls(copy, "classes", start) == ["0-ant", "1-bee", "2-çat"]
    for path in ["all.tfrecord", "tensors/raw/all.npy", "tensors/tokens/4.npy", "arrays/fixed.npy"]:
        assert cat(copy, path, start) == cat(data, path, typed)
    categories = json.loads(cat(copy, "coco/annotations.json", start))["categories"]
    assert [(one["id"], one["name"]) for one in categories] == [(1, 'a "b"'), (2, "c")]


def test_the_entries_of_the_source_are_kept(data):
    write_robots(data)
    source = json.loads((data / "features.json").read_text())["featuresDict"]["features"]
    assert entries(data) == source
    del source["steps"]["sequence"]["feature"]["featuresDict"]["features"]["image"]
    assert entries(data, view="drop-steps.image") == source
    assert list(entries(data, view="keep-name")) == ["name"]
    retyped = entries(data, "--type=steps/phase=int32:-1")
    assert retyped["steps/phase"]["tensor"]["dtype"] == "int32"
    assert "phase" not in json.dumps(retyped["steps"])


def test_names_and_credit_go_with_the_data(data, tmp_path):
    features = {"label": class_label(2), "a": tfds_dict(**{"b/c": class_label(1)})}
    write_declared(data, features, train=[[example({"label": 0, "a/b/c": 0})]])
    write(data / "label.labels.txt", b"no\nyes\n")
    write(data / "a-b.c.labels.txt", b"inner\n")
    described = json.loads((data / "dataset_info.json").read_text())
    write(data / "dataset_info.json", json.dumps(described | {"citation": "@x"}).encode())
    copy = publish(data, tmp_path / "copy")
    for name in ["label.labels.txt", "a-b.c.labels.txt"]:
        assert (copy / name).read_bytes() == (data / name).read_bytes()
    assert json.loads((copy / "dataset_info.json").read_text())["citation"] == "@x"


def test_a_corrected_label_may_be_a_new_class(data, tmp_path):
    write_photos(data)
    fixes = write(tmp_path / "fixes.csv", b"id,label\n5,20\n")
    assert entries(data, f"--join={fixes}:id")["label"] == class_label(21)


@pytest.mark.parametrize(
    "records, options, cause",
    [
        ([example({"id": 1}, {"x": [1]})], [], "a feature list"),
        ([example({"id": 1, "x": 1}), example({"id": 2, "x": "a"})], [], "not all bytes"),
        ([example({"id": 1, "x": tensor_proto([1], pack("f", [1]))})], [], "TensorProtos"),
        ([example({"id": 1, "x": "AAAA"})], ["--type=x=base64:uint8"], "base64"),
        ([example({"id": 1, "x": 1.0})], ["--type=x=int32"], "casts between"),
        ([example({"id": 1, "x": 1}), example({"id": 2})], [], "put has-x/ or"),
    ],
)
def test_what_tfds_cannot_express_is_refused_by_name(data, records, options, cause):
    write_shard(data / "a", records)
    said = complaint("ls", *options, data, "tfds")
    assert cause in said and "drop-x/" in said
    assert list(entries(data, *options, view="drop-x")) == ["id"]


def test_the_view_decides_whether_a_key_is_in_every_record(data):
    write_shard(data / "a", [example({"id": 1, "x": 1}), example({"id": 2})])
    assert entries(data, view="has-x")["x"]["tensor"]["shape"] == {"dimensions": []}
    assert list(entries(data, view="lacks-x")) == ["id"]
    assert "no records" in complaint("ls", data, "skip-2/tfds")


def test_only_examples_can_be_published(data):
    write_shard(data / "a", [b"\xff not one"])
    assert "only Examples" in complaint("ls", data, "tfds")


def test_a_second_export_does_not_mix_with_the_first(data, tmp_path):
    write_photos(data)
    copy = publish(data, tmp_path / "copy")
    assert "earlier export" in complaint("export", "--force", data, "tfds-2", copy)
    publish(data, copy, "--force", view="shuffle-1")


def test_export_to_a_url_says_how_to_upload(data, tmp_path):
    write_photos(data)
    said = complaint("export", data, "tfds", "s3://bucket/set", status=2, cwd=tmp_path)
    assert "aws s3 sync" in said and not (tmp_path / "s3:").exists()
