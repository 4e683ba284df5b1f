"""Archives and ArrayRecord files, beside shards and after a release that refused them."""

import pytest

from support.archives import PACKERS
from support.changes import LATEST, RELEASES
from support.program import cat, complaint, run
from support.riegeli import array_record
from support.shards import flipped, frames, noise, write
from support.tensors import parse_npy, tensor_proto

SHARD = frames(noise(9, 50))


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("z/shard", SHARD, []),
        ("_local.tfrecord", SHARD, []),
        ("damaged.tfrecord", flipped(flipped(SHARD, 0), 1), []),
        ("notes", b"one\ntwo\n", ["--format=lines"]),
    ],
    ids=["plain", "underscore", "damaged", "lines"],
)
def test_a_folder_that_gave_records_gives_the_same(data, name, content, options):
    write(data / name, content)
    write(data / "a.array_record-00000-of-00001", array_record([b"other"]))
    for kind, pack in PACKERS.items():
        write(data / f"download as {kind.replace('.', ' ')}", pack({name: content}))
    path = "intact/all.txt" if options else "intact/all.tfrecord"
    before = run("cat", *options, data, path, program=LATEST.program).stdout
    assert before and cat(data, path, *options) == before


@pytest.mark.parametrize("kind", ["array_record", *PACKERS])
def test_a_refusal_that_a_release_saved_does_not_last(cloud, kind):
    cloud.put(
        "a", PACKERS[kind]({"a": frames([b"x"])}) if kind in PACKERS else array_record([b"x"])
    )
    assert "not a TFRecord file" in complaint("info", "s3://b/a", program=RELEASES[1].program)
    assert cat("s3://b/a", "records/0") == b"x"


def test_tensors_that_a_release_indexed_get_their_feature(data):
    write(data / "a", frames([tensor_proto([1], b"\0\0\0\x40")]))
    run("index", data, program=LATEST.program)
    assert parse_npy(cat(data, "tensors/tensor/0.npy"))[2] == [2]
