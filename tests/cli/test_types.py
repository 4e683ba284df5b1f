"""Where types come from, and tensors/."""

import base64
import json
import re
import zlib

import pytest

from support.program import cat, complaint, info, ls, run
from support.shards import example, flip, png, write, write_shard
from support.tensors import (
    pack,
    parse_npy,
    tensor_proto,
    tfds_dict,
    tfds_sequence,
    tfds_tensor,
    write_features,
)


def shard(data, *records):
    return write_shard(data / "a", [r if isinstance(r, bytes) else example(r) for r in records])


def array(source, path, *options):
    return parse_npy(cat(source, path, *options))


def types(*arguments):
    return {f["key"]: (f["dtype"], f["shape"]) for f in info(*arguments)["features"]}


def described(*arguments):
    return run("info", *arguments).stdout.decode()


SIX = pack("h", range(-1, 5))


@pytest.mark.parametrize(
    ("value", "given"),
    [
        (SIX, "int16:2,3"),
        (SIX, "int16:-1,3"),
        (SIX, "int16:dims"),
        (SIX, "int16:my/rows,-1"),
        (SIX, "int16:my.rows,3"),
        (zlib.compress(SIX), "zlib:int16:2,-1"),
        (base64.b64encode(SIX), "base64:int16:2,3"),
        (base64.urlsafe_b64encode(SIX), "base64:int16:-1,3"),
        (tensor_proto([2, 3], SIX, 5), "tensor"),
        (list(range(-1, 5)), "int16:2,3"),
        ([-1.5, 0.5, 1.0, 2.9, 3.0, 4.0], "int16:dims"),
    ],
)
def test_each_form_of_type_gives_the_same_array(data, value, given):
    shard(data, *[{"x": value, "dims": [2, 3], "my/rows": 2}] * 2)
    option, six = f"--type=x={given}", list(range(-1, 5))
    assert ls(data, "tensors/x", option) == ["00000000.npy", "00000001.npy"]
    assert array(data, "tensors/x/1.npy", option) == ("<i2", (2, 3), six)
    assert array(data, "tensors/x/all.npy", option) == ("<i2", (2, 2, 3), six * 2)
    assert array(data, "repeat-2/tensors/x/joined.npy", option) == ("<i2", (8, 3), six * 4)
    assert array(data, "tensors/x/offsets.npy", option) == ("<i8", (3,), [0, 2, 4])


def test_a_key_goes_before_a_glob_and_options_before_files_and_proofs(data):
    value = tensor_proto([2], bytes(8))
    shard(data, dict.fromkeys(["B1", "B2", "C", "D"], value))
    write_features(data, **dict.fromkeys(["B1", "C"], tfds_tensor("int8", -1, encoding="bytes")))
    assert types(data, "--type=B*=uint8", "--type=B2=uint16", "--type=B?=bool") == {
        "B1": ("uint8", [18]),
        "B2": ("uint16", [9]),
        "C": ("int8", [18]),
        "D": ("float32", [2]),
    }


@pytest.mark.parametrize(
    ("option", "status", "cause"),
    [
        ("x", 2, "expected KEY=TYPE"),
        ("x=float", 2, "DTYPE is bool"),
        ("x=uint8:-1,-1", 2, "-1"),
        ("x=uint8:2,", 2, "a dim is missing"),
        ("x=uint8:99999999999999999999", 2, "2^31"),
        ("x=float64:65536,65536,65536,65536", 2, "2 GiB"),
        ("x=uint8:1,1,1,1,1,1,1,1,1", 2, "8 dims"),
        ("y=uint8", 1, "no record has this feature"),
        ("y*=uint8", 1, "no record has this feature"),
        ("x=uint8:5,5", 1, "its 12 bytes do not make uint8 (5, 5)"),
        ("x=float64", 1, "its 12 bytes"),
        ("varied=uint8:9", 1, "its 2 bytes do not make uint8 (9)"),
        ("x=uint8:absent", 1, "the dim absent"),
        ("x=uint8:huge", 1, "do not make uint8 (2147483647, "),
        ("x=zlib:uint8:huge", 1, "2 GiB"),
        ("x=tensor", 1, "no TensorProto"),
        ("x=zlib:uint8:12", 1, "zlib"),
        ("x=base64:uint8", 1, "not base64"),
        ("huge=zlib:uint8", 1, "numbers, not bytes"),
        ("huge=uint8", 1, "uint8"),
        ("mixed=uint8", 1, "several kinds"),
        ("bomb=zlib:uint8:10", 1, "more than the 10 bytes"),
    ],
)
def test_a_type_that_fits_no_record_is_refused_with_the_cause(data, option, status, cause):
    both = {"x": SIX, "huge": [2**31 - 1] * 4, "bomb": zlib.compress(bytes(10**6))}
    shard(data, both | {"varied": b"ab", "mixed": 1}, both | {"varied": b"abc", "mixed": b"a"})
    said = complaint("info", data, "--type", option, status=status)
    assert f"--type {option}: " in said and cause in said


def test_a_record_that_does_not_fit_fails_alone(data):
    shard(data, {"x": SIX[:5]}, {"x": SIX}, {"y": 1}, {"x": SIX * 2})
    option = "--type=x=int16:-1,3"
    assert ls(data, "tensors/x", option) == [f"0000000{i}.npy" for i in (0, 1, 3)]
    assert "record 0 at offset 0: x: its 5 bytes" in complaint(
        "cat", option, data, "tensors/x/0.npy"
    )
    for name in ("joined", "offsets"):
        assert "record 0" in complaint("cat", option, data, f"tensors/x/{name}.npy")
    assert array(data, "skip-1/tensors/x/offsets.npy", option)[2] == [0, 2, 2, 6]
    assert array(data, "skip-1/tensors/x/joined.npy", option)[1] == (6, 3)
    assert "some records have no x" in complaint("cat", option, data, "pick-1/tensors/x/all.npy")


def test_a_damaged_record_keeps_its_row(data):
    flip(shard(data, *({"n": i, "r": [i] * (i + 1)} for i in range(3))), 14)
    assert len(ls(data, "tensors/r")) == 3
    for path in ("n/0.npy", "n/all.npy", "r/0.npy", "r/joined.npy", "r/offsets.npy"):
        assert "checksum" in complaint("cat", data, f"tensors/{path}")
    assert array(data, "intact/tensors/n/all.npy") == ("<i8", (2, 1), [1, 2])
    assert array(data, "intact/tensors/r/joined.npy")[2] == [1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("key", "neighbours", "shape"),
    [
        ("raw", {"height": 2, "width": 6}, [2, 6]),
        ("raw", {"height": 2, "width": 2, "depth": 3}, [2, 2, 3]),
        ("raw", {"height": 2, "width": 6, "channels": 1}, [2, 6, 1]),
        ("raw", {"height": 2, "width": 6, "channels": 3}, [2, 6]),
        ("raw", {"shape": [1, 2, 3, 2]}, [1, 2, 3, 2]),
        ("image/encoded", {"image/shape": [4, 3], "shape": [3, 4]}, [4, 3]),
        ("image", {"image_height": 4, "image_width": 3}, [4, 3]),
        ("image_raw", {"image_shape": [6, 2]}, [6, 2]),
        ("raw", {"other/shape": [4, 3]}, None),
        ("raw", {"shape": [2, 2]}, None),
        ("raw", {"height": 1, "width": 2, "depth": 2}, None),
        ("raw", {"height": 2, "width": 3}, None),
        ("raw", {"height": -2, "width": -6}, None),
        ("raw", {"shape": [4.0, 3.0]}, None),
    ],
)
def test_neighbours_prove_a_shape(data, key, neighbours, shape):
    shard(data, neighbours | {key: SIX})
    assert types(data)[key] == ("uint8" if shape else None, shape)


def test_one_record_in_any_shard_undoes_a_proof(data):
    sound = {"raw": SIX, "shape": [3, 4], "t": tensor_proto([3], SIX)}
    write_shard(data / "a", [example(sound)] * 3)
    write_shard(
        data / "b.gz", [example({"raw": SIX[:8], "shape": [2, 4], "t": tensor_proto([2], SIX[:8])})]
    )
    assert types(data) == {
        "raw": ("uint8", [-1, 4]),
        "shape": ("int64", [2]),
        "t": ("float32", [-1]),
    }
    write_shard(
        data / "c", [example(sound), example(sound | {"raw": b"\0", "t": tensor_proto([4], SIX)})]
    )
    assert types(data)["raw"] == types(data)["t"] == (None, None)
    assert "--type gives one" in complaint("ls", data, "tensors/raw")


def test_info_gives_the_option_to_complete(data):
    shard(
        data, {"f": bytes(24), "rgb": bytes(18), "blob": bytes(7), "name": "abcde", "shape": [2, 3]}
    )
    text = described(data)
    write_shard(
        data / "b/a",
        [example({"x": base64.b64encode(bytes(18)), "height": 2, "width": 3, "depth": 3})],
    )
    assert "--type x=base64:uint8:height,width,depth" in described(data / "b")
    assert "--type f=DTYPE:shape, where DTYPE is float32, int32 or uint32" in text
    assert "--type rgb=uint8:shape,3" in text
    assert "--type blob=DTYPE:DIM,... to make up its 7 bytes" in text
    assert "--type name" not in text and '"abcde"' in text
    assert "float32 (2, 3) from --type: 0.0 0.0" in described(data / "a", "--type=f=float32:shape")


def hints(source):
    return re.findall(r"for tensors/, give (--type \S+), ", described(source))


def test_info_gives_an_option_for_bytes_of_varying_length(data):
    def record(n):
        raw = {
            "sound": pack("f", range(n)),
            "odd": bytes(n),
            "packed": zlib.compress(bytes(99 * n)),
        }
        return raw | {"photo": png(n, n), "text": "é" * n}

    shard(data, *map(record, (3, 4, 6)))
    assert hints(data) == ["--type odd=DTYPE", "--type packed=DTYPE", "--type sound=DTYPE"]


def test_info_counts_classes_and_stays_a_screenful(data):
    for i in range(4000):
        write_shard(data / f"{i}.tfrecord", [example({"label": min(i, 2), "id": i})])
        write(data / f"{i}.txt", b"no shard") if i < 50 else None
    text = described(data)
    assert "0: 1, 1: 1, 2: 3998" in text and "3996 more" in text
    assert len(text.splitlines()) <= 24


def test_lists_and_steps_add_an_axis(data):
    def record(n):
        lists = {
            "even": [[1.0, 2.0]] * n,
            "ragged": [[7] * i for i in range(1, n + 1)],
            "b": [b"ab"] * n,
        }
        return example({"tokens": list(range(n)) or int, "many": [b"ab"] * n or bytes}, lists)

    shard(data, *map(record, (2, 0, 3)))
    typed = ["--type=many=uint8", "--type=b=uint8"]
    assert array(data, "tensors/even/2.npy") == ("<f4", (3, 2), [1, 2] * 3)
    assert array(data, "tensors/even/1.npy")[1] == (0, 2)
    assert array(data, "tensors/ragged/2.npy") == ("<i8", (6,), [7] * 6)
    assert array(data, "tensors/tokens/joined.npy")[2] == [0, 1, 0, 1, 2]
    assert array(data, "shuffle-1/where-tokens-eq-9/tensors/tokens/joined.npy") == ("<i8", (0,), [])
    for key in ("many", "b", "even"):
        assert array(data, f"tensors/{key}/joined.npy", *typed)[1] == (5, 2)
        assert array(data, f"tensors/{key}/offsets.npy", *typed)[2] == [0, 2, 2, 5]
    assert "int64 (-1); try joined.npy" in complaint("cat", data, "tensors/tokens/all.npy")


def test_tfds_features_give_types(data):
    step = tfds_dict(
        action=tfds_tensor("float64", 2),
        done=tfds_tensor("bool"),
        depth=tfds_tensor("uint16", 1, 3, encoding="ZLIB"),
        text={"text": {}},
        tokens=tfds_sequence(tfds_tensor("int32")),
    )
    write_features(
        data,
        steps=tfds_sequence(step),
        free=tfds_tensor("int16", -1, -1, encoding="bytes"),
        label={"classLabel": {"numClasses": "3"}},
        maybe={"optional": {"feature": tfds_tensor("uint64")}},
        custom={"pythonClassName": "mine.Own", "jsonFeature": {"json": "{}"}},
    )
    record = {
        "steps/action": [1.0, 2.0, 3.0, 4.0],
        "steps/done": [0, 1],
        "steps/depth": [zlib.compress(SIX[6:])] * 2,
        "steps/text": ["go", "stop"],
        "steps/tokens/ragged_flat_values": [5, 6, 7],
        "free/value": SIX,
        "free/shape": [3, 2],
        "label": 1,
        "maybe": -1,
    }
    shard(data, record)
    assert not info(data)["warnings"] and "images" not in ls(data, "tensors")
    assert {key: array(data, f"tensors/{key}/0.npy") for key in ls(data, "tensors")} == {
        "steps.action": ("<f8", (2, 2), [1, 2, 3, 4]),
        "steps.done": ("|b1", (2,), [False, True]),
        "steps.depth": ("<u2", (2, 1, 3), [2, 3, 4] * 2),
        "steps.tokens.ragged_flat_values": ("<i4", (3,), [5, 6, 7]),
        "free.value": ("<i2", (3, 2), list(range(-1, 5))),
        "free.shape": ("<i8", (2,), [3, 2]),
        "label": ("<i8", (), [1]),
        "maybe": ("<u8", (), [2**64 - 1]),
    }


def test_the_older_form_of_tfds_features(data):
    def node(kind, content):
        return {"type": f"tensorflow_datasets.core.features.{kind}", "content": content}

    rows = node(
        "Sequence", {"feature": node("Tensor", {"shape": [2], "dtype": "int8"}), "length": None}
    )
    text = json.dumps(node("FeaturesDict", {"x": rows}), indent=1).replace("\n", "\r\n")
    write(data / "features.json", text.encode("utf-8-sig"))
    shard(data, {"x": [1, 2, 3, 4]}, {"x": [1, 2]})
    assert types(data) == {"x": ("int8", [-1, 2])}


@pytest.mark.parametrize("spell", [lambda body: body, json.dumps], ids=["object", "text"])
@pytest.mark.parametrize("root", ["features_dict.FeaturesDict", "mine.Subclass"])
def test_tfds_features_with_a_proto_class(data, spell, root):
    def older(kind, message, body):
        return {
            "type": f"tensorflow_datasets.core.features.{kind}",
            "proto_cls": message and f"tensorflow_datasets.{message}",
            "content": spell(body) if message else body,
        }

    def embedded(kind, feature):
        return {
            "pythonClassName": f"tensorflow_datasets.core.features.{kind}",
            "jsonFeature": {"json": json.dumps({"feature": feature, "length": None})},
        }

    step = {"features": {"done": tfds_tensor("bool")}}
    features = {
        "features": tfds_tensor("int8", 2, 2),
        "rows": embedded("Sequence", older("Tensor", "", {"shape": [2], "dtype": "int16"})),
        "pairs": embedded(
            "Sequence", older("Tensor", "TensorFeature", tfds_tensor("uint8", 2)["tensor"])
        ),
        "steps": embedded("Dataset", older("FeaturesDict", "FeaturesDict", step)),
    }
    write(
        data / "features.json",
        json.dumps(older(root, "FeaturesDict", {"features": features})).encode(),
    )
    shard(data, {key: [0, 1, 1, 0] for key in ["features", "rows", "pairs", "steps/done"]})
    assert not info(data)["warnings"]
    assert types(data) == {
        "features": ("int8", [2, 2]),
        "rows": ("int16", [2, 2]),
        "pairs": ("uint8", [2, 2]),
        "steps/done": ("bool", [4]),
    }


def nested(depth):
    return {"optional": {"feature": nested(depth - 1)}} if depth else {"text": {}}


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (b"{", "line 1"),
        (b"[]", "no feature"),
        (
            b'{"type": "a.FeaturesDict", "proto_cls": "a.FeaturesDict", "content": "{"}',
            "no feature",
        ),
        (b"[" * 100_000, "depth"),
        (b" " * (2**24 + 1), "16 MiB"),
        (tfds_tensor("float8", 2), "other: its dtype"),
        (tfds_tensor("int8", 2**40), "2^31"),
        (tfds_tensor("int8", *[1] * 9), "8 dims"),
        (tfds_tensor("int8", encoding="lzma"), "encoding"),
        (nested(101), "100 levels"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_features_file_costs_a_warning_and_its_types(data, other, cause):
    if isinstance(other, bytes):
        write(data / "features.json", other)
    else:
        write_features(data, x=tfds_tensor("int8", 2, 1), other=other)
    shard(data, {"x": [1, 2]})
    (warning,) = info(data)["warnings"]
    assert "features.json" in warning and cause in warning
    assert types(data) == {"x": ("int64", [2])}


def test_features_files_that_are_wrong_or_disagree(data):
    for name, dtype in (("a", "int8"), ("b", "int16")):
        write_features(
            data / name, x=tfds_tensor(dtype), y=tfds_tensor("int8", 5), z=tfds_tensor("int8")
        )
        shard(data / name, {"x": 1, "y": 1, "z": ord(name)})
    assert "disagree about x" in complaint("info", data)
    (misfit,) = info(data / "a")["warnings"]
    assert "1 values do not make int8 (5)" in misfit
    assert types(data / "a") == {"x": ("int8", []), "y": ("int64", [1]), "z": ("int8", [])}


@pytest.mark.parametrize("value", [1e6, 100_000])
def test_a_cast_makes_no_infinity(data, value):
    shard(data, {"x": value, "y": float("inf")})
    assert "float16 cannot hold" in complaint("cat", data, "tensors/x/0.npy", "--type=x=float16")
    assert cat(data, "tensors/y/0.npy", "--type=y=float16").endswith(b"\x00\x7c")


def test_empty_steps_are_steps(data):
    shard(data, example({}, {"s": [[1, 2], [3, 4]]}), example({}, {"s": [int] * 3}))
    assert b"(2, 2)" in cat(data, "tensors/s/0.npy")
    assert b"(3, 0)" in cat(data, "tensors/s/1.npy")


def test_the_shards_of_a_view_decide_whether_it_has_one_array(data):
    write_shard(data / "a-train", [example({"x": [i, 1]}) for i in range(2)])
    write_shard(data / "b-test", [example({"x": [7, 8, 9]})])
    write_shard(data / "c", [example({"name": "no x"})])
    for path in ["tensors/x/all.npy", "arrays/x.npy"]:
        assert parse_npy(cat(data, f"split-train/{path}")) == ("<i8", (2, 2), [0, 1, 1, 1])
        assert parse_npy(cat(data, f"has-x/skip-2/{path}")) == ("<i8", (1, 3), [7, 8, 9])
        assert complaint("cat", data, path) and complaint("cat", data, f"has-x/{path}")
    assert ls(data, "split-test/arrays") == ["x.npy"]


def test_a_hint_names_the_features_that_hold_the_sizes(data):
    def record(side):
        sizes = {"h_HR": side, "w_HR": 3, "h_LR": 1, "w_LR": 3, "c": 2, "index": 2}
        raw = {"data_HR": b"\xff" * 48 * side, "data_LR": b"\xff" * 24, "odd": b"\xff" * 7}
        return example(sizes | raw)

    write_shard(data / "a", [record(2), record(5)])
    said = run("info", data).stdout.decode()
    assert "--type data_HR=float64:h_HR,w_HR,c " in said
    assert "--type data_LR=float32:h_LR,w_LR,c " in said and "--type odd=DTYPE" in said
