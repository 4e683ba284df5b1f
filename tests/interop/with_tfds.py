"""Runs TensorFlow Datasets, which needs an environment of its own.

with_tfds.py write FOLDER    writes a data set with each kind of feature
with_tfds.py load FOLDER...  prints a line of JSON for each: its records and its class names
"""

import ast
import importlib.machinery
import io
import json
import sys

import numpy
import tensorflow as tf
from google.protobuf import descriptor_pool
from google.protobuf.internal import builder
from PIL import Image


class Regenerator(importlib.machinery.SourceFileLoader):
    """Its generated modules are older than its protobuf, so they are made from their descriptors."""

    @classmethod
    def find_spec(cls, name, path, target=None):
        if name.startswith(("tensorflow_datasets", "tensorflow_metadata")) and name.endswith(
            "_pb2"
        ):
            spec = importlib.machinery.PathFinder.find_spec(name, path)
            spec.loader = cls(name, spec.origin)
            return spec
        return None

    def exec_module(self, module):
        nodes = list(ast.walk(ast.parse(self.get_source(self.name))))
        for node in nodes:
            if isinstance(node, ast.ImportFrom) and node.names[0].name.endswith("_pb2"):
                importlib.import_module(f"{node.module}.{node.names[0].name}")
        constants = [node.value for node in nodes if isinstance(node, ast.Constant)]
        serialized = max((value for value in constants if isinstance(value, bytes)), key=len)
        module.DESCRIPTOR = descriptor_pool.Default().AddSerializedFile(serialized)
        builder.BuildMessageAndEnumDescriptors(module.DESCRIPTOR, vars(module))
        builder.BuildTopDescriptorsAndMessages(module.DESCRIPTOR, self.name, vars(module))


sys.meta_path.insert(0, Regenerator)
tfds = importlib.import_module("tensorflow_datasets")
tfds.core.utils.gcs_utils._is_gcs_disabled = True
kinds = tfds.features

FEATURES = kinds.FeaturesDict(
    {
        "id": numpy.int32,
        "image": kinds.Image(),
        "image/name": kinds.Text(),
        "label": kinds.ClassLabel(names=["ant", "bee", "çat"]),
        "tokens": kinds.Tensor(shape=(None,), dtype=numpy.int32),
        "depth": kinds.Tensor(shape=(2, 2), dtype=numpy.uint16, encoding="zlib"),
        "ragged": kinds.Sequence(kinds.Sequence(numpy.int64)),
        "objects": kinds.Sequence(
            {"bbox": kinds.BBoxFeature(), "label": kinds.ClassLabel(names=["leg", "wing"])}
        ),
        "steps": kinds.Dataset(
            {"action": kinds.Tensor(shape=(2,), dtype=numpy.float32), "is_last": numpy.bool_}
        ),
    }
)


def record(number):
    png = io.BytesIO()
    Image.new("RGB", (3, 2), (number, 2, 3)).save(png, "PNG")
    png.seek(0)
    return {
        "id": number,
        "image": png,
        "image/name": f"n{number}",
        "label": number % 3,
        "tokens": list(range(number % 4)),
        "depth": numpy.full((2, 2), 1000 + number, "uint16"),
        "ragged": [[1], [number, 2]],
        "objects": [
            {"bbox": kinds.BBox(0.25, 0.0, 0.5, 1.0), "label": i} for i in range(number % 3)
        ],
        "steps": [{"action": [number, i], "is_last": i == 1} for i in range(2)],
    }


def write(folder):
    for split, numbers in {"train": range(8), "test": range(8, 11)}.items():
        with tf.io.TFRecordWriter(f"{folder}/bugs-{split}.tfrecord-00000-of-00001") as writer:
            for number in numbers:
                writer.write(FEATURES.serialize_example(record(number)))
    tfds.folder_dataset.write_metadata(data_dir=folder, features=FEATURES, version="2.1.0")


def plain(value):
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, tf.data.Dataset):
        return [plain(step) for step in value]
    if isinstance(value, tf.RaggedTensor):
        return value.to_list()
    return [value.dtype.name, numpy.asarray(value).tolist()]


def class_names(feature):
    if isinstance(feature, kinds.Sequence):
        return class_names(feature.feature)
    if isinstance(feature, kinds.FeaturesDict):
        return {key: names for key, part in feature.items() if (names := class_names(part))}
    return feature.names if isinstance(feature, kinds.ClassLabel) else None


def load(folder):
    data_set = tfds.builder_from_directory(folder)
    in_order = tfds.ReadConfig(interleave_cycle_length=1)
    splits = {
        name: data_set.as_dataset(name, read_config=in_order) for name in data_set.info.splits
    }
    loaded = {"name": data_set.info.full_name, "classes": class_names(data_set.info.features)}
    print(json.dumps(loaded | plain(splits), default=bytes.decode))


if __name__ == "__main__":
    for operand in sys.argv[2:]:
        {"write": write, "load": load}[sys.argv[1]](operand)
