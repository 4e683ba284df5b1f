"""Records that are TensorProtos, and no Examples."""

from support.program import cat, info, ls
from support.shards import example, field, unframe, write_shard
from support.tensors import pack, parse_npy, tensor_proto

INT32, STRING = 3, 7


def floats(*values):
    return tensor_proto([len(values)], pack("f", values))


def strings(*values):
    shape = field(2, field(2, bytes([8, len(values)])))
    return bytes([8, STRING]) + shape + b"".join(field(8, value) for value in values)


def test_a_tensor_is_the_feature_tensor(data):
    payloads = [floats(1, 2), floats(3, 4)]
    write_shard(data / "a", payloads)
    assert ls(data, "features") == ["tensor"]
    assert parse_npy(cat(data, "tensors/tensor/all.npy")) == ("<f4", (2, 2), [1, 2, 3, 4])
    assert unframe(cat(data, "all.tfrecord")) == payloads


def test_a_string_tensor_of_tensors_has_numbered_features(data):
    ids = tensor_proto([3], pack("i", [7, 8, 9]), INT32)
    write_shard(data / "a.gz", [strings(floats(0.5), ids), strings(floats(1, 2), ids)])
    assert ls(data, "features") == ["0", "1"]
    assert parse_npy(cat(data, "tensors/0/1.npy")) == ("<f4", (2,), [1, 2])
    assert parse_npy(cat(data, "tensors/1/0.npy")) == ("<i4", (3,), [7, 8, 9])
    assert cat(data, "keep-1/records/0") == example({"1": ids})


def test_what_only_starts_like_a_tensor_is_none(data):
    write_shard(data / "a", [floats(1, 2)[:-1], strings(b"text"), tensor_proto([3], bytes(8))])
    assert not info(data)["features"]
