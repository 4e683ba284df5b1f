"""The comparisons, and their targets."""

import dataclasses
import os
from collections.abc import Callable
from functools import partial as call
from pathlib import Path
from unittest import mock

import cores
import mounts
import orders
import packed_sources
import sorting
import starts
import steps
import without_mount
import work
from data import Data


@dataclasses.dataclass(frozen=True)
class Row:
    name: str
    work: str
    peer: str
    ours: Callable[[Data], float]
    theirs: Callable[[Data], float]
    target: float | None = None
    most_rounds: int = 100


def on_release(measure: Callable[[Data], float]) -> Callable[[Data], float]:
    def measure_release(data: Data) -> float:
        folder = mounts.quietly(Path(__file__).parents[1] / "build-release").strip()
        with mock.patch.dict(os.environ, PATH=f"{folder}:{os.environ['PATH']}"):
            return measure(data)

    return measure_release


def against_release(row: Row) -> Row:
    return dataclasses.replace(
        row, peer="the last release", theirs=on_release(row.ours), target=None
    )


def improvement(name: str, text: str, ours: Callable[[Data], float], target: float) -> Row:
    return Row(name, text, "the last release", ours, on_release(ours), target)


def files(
    name: str,
    text: str,
    data: str,
    path: str,
    target: float,
    order: str = "in-order",
    readers: int = 1,
) -> Row:
    ours = call(work.our_files, name=data, path=path, order=order, readers=readers)
    theirs = call(work.their_files, name=data, kind="squashfuse_ll", order=order, readers=readers)
    return Row(name, text, "squashfuse_ll", ours, theirs, target)


SIZES = {"small": "1 KiB", "photos": "110 KB"}
OTHER_PEERS = {
    "EROFS": "kernel EROFS",
    "extracted": "extracted, cached",
}

RANDOM_PHOTOS = call(work.our_files, name="photos", path="records", order="random")
BIG_GZIP = call(work.our_stream, name="big-gzip", pattern="all.tfrecord")
SLOW_STEP = call(work.our_stream, name="small", pattern="step-4/all.tfrecord", storage=mounts.slow)
BUCKET = call(work.our_stream, name="photos", pattern="all.tfrecord", storage=mounts.bucket)
STREAMS = {name: call(work.our_stream, name=name, pattern="batch-1024/*") for name in SIZES}

ALL = [
    files("order", "1 KiB files in order", "small", "records", 4),
    files("shuffle", "1 KiB files in order under shuffle-7", "small", "shuffle-7/records", 4),
    files("random", "1 KiB files in random order", "small", "records", 4, order="random"),
    files("strided", "1 KiB files, 8 strided readers", "small", "records", 1.5, readers=8),
    files("photos", "110 KB files in order, records/", "photos", "records", 1.5),
    Row(
        "random-photos",
        "110 KB files in random order",
        "FUSE's limit",
        RANDOM_PHOTOS,
        call(cores.limit_files, name="photos"),
        1 / 1.3,
    ),
    files("images", "110 KB files in order, images/", "jpegs", "images", 1.5),
    *(
        Row(
            f"cold-{name}",
            f"{SIZES[name]} files in order, caches dropped",
            "extracted, on disk",
            call(work.our_files, name=name, path="records", is_cold=True),
            call(work.cold_files, name=name),
            target,
        )
        for name, target in [("small", 3), ("photos", 1.2)]
    ),
    *(
        Row(
            f"stream-{name}",
            f"streaming batch-1024, {SIZES[name]} records",
            "tf.data",
            STREAMS[name],
            call(work.tf_data, name=name),
            target,
        )
        for name, target in [("small", 3.5), ("photos", 1.6)]
    ),
    Row(
        "tensors",
        "all.npy of 1 million raw 32x32x3 pictures",
        "tf.data, decode_raw",
        work.our_tensors,
        work.tf_tensors,
        5,
        3,
    ),
    Row(
        "steps",
        "steps/shuffle-7 of episodes, 40 KB a step",
        "tf.data, a buffer of 10,000",
        steps.ours,
        steps.theirs,
        1,
        3,
    ),
    Row(
        "groups",
        "16 gzip shards, group-4-seed-1/all.tfrecord",
        "tf.data, unshuffled",
        call(work.our_stream, name="gzip", pattern="group-4-seed-1/all.tfrecord"),
        call(work.tf_data, name="gzip"),
        1.5,
    ),
    Row(
        "gzip-shuffle",
        "1 GB in gzip shards, shuffle-1/all.tfrecord",
        "the same in order",
        call(BIG_GZIP, pattern="shuffle-1/all.tfrecord"),
        BIG_GZIP,
        1 / 12,
        3,
    ),
    Row(
        "gzip-cache",
        "the same with an empty --cache-dir",
        "the same in order",
        call(work.with_empty_cache, name="big-gzip", pattern="shuffle-1/all.tfrecord"),
        BIG_GZIP,
        1 / 3,
        3,
    ),
    Row(
        "blocks",
        "1 GB in gzip shards, group-16-of-4096-seed-1",
        "the same in order",
        call(BIG_GZIP, pattern="group-16-of-4096-seed-1/all.tfrecord"),
        BIG_GZIP,
        0.7,
    ),
    Row(
        "blocks-bucket",
        "S3 at 20 ms, a rank's share of group-2-of-24-seed-1",
        "its share in order",
        call(orders.share, order="group-2-of-24-seed-1"),
        call(orders.share, order="skip-0"),
    ),
    *(
        Row(
            f"few-{order.split('-')[0]}",
            f"5 million of 40 million small records, {order}",
            "all of 5 million",
            call(orders.few_of, count=orders.MANY, order=order),
            call(orders.few_of, count=orders.FEW, order=order),
            1 / 3,
            3,
        )
        for order in ["shuffle-1", "sort-text"]
    ),
    Row(
        "array-steps",
        "steps/shuffle-7 of ArrayRecord episodes of 12 MB",
        "the same in gzip",
        call(orders.packed_steps, kind="array_record"),
        call(orders.packed_steps, kind="gzip"),
        1,
        3,
    ),
    Row(
        "copy",
        "cp -r of a shuffle of gzip shards",
        "cp in order",
        call(orders.copy, command='cp -rT "$1" "$2"'),
        call(orders.copy, command='cd "$1" && cp -- * "$2"'),
        1 / 1.5,
        3,
    ),
    Row(
        "eighth",
        "every 8th batch of a shuffle of gzip shards",
        "as many in order",
        call(orders.batches, every=8),
        call(orders.batches, every=1),
        1 / 1.5,
        3,
    ),
    Row(
        "ranks",
        "a first batch, resumed on 4,096 ranks, of 2^36 records",
        "of 2^20",
        call(orders.resumed_batch, repeats=2**20),
        call(orders.resumed_batch, repeats=2**4),
    ),
    *(
        Row(
            f"python-{name}" + "-batch" * (method == "batch"),
            f"shuffled {text}, {method.strip('_')}",
            "pread and protobuf",
            call(without_mount.ours, name=name, method=method),
            call(without_mount.theirs, name=name, method=method),
            target,
        )
        for name, text, method, target in [
            ("thumbnails", "JPEGs of 10 KB with labels", "__getitems__", 1),
            ("tokens", "records of 1,024 tokens", "__getitems__", 2),
            ("tokens", "records of 1,024 tokens", "batch", 5),
            ("robots", "windows of 8 steps", "__getitems__", 2),
            ("robots", "windows of 8 steps", "batch", 5),
        ]
    ),
    Row(
        "python-order",
        "110 KB records in order, parsed",
        "tf.data, unparsed",
        without_mount.in_order,
        call(work.tf_data, name="photos"),
        2.5,
    ),
    Row(
        "python-epoch",
        "a shuffled DataLoader epoch with decoding",
        "ImageFolder, extracted, cached",
        without_mount.epoch,
        work.extracted_epoch,
        1,
    ),
    *(
        Row(
            f"python-{kind}",
            f"passes of 4 workers over {text}, {view}",
            "one pass",
            call(without_mount.passes, name=name, view=view, is_remote=kind == "bucket"),
            lambda data: 1,
            1 / 1.3,
            3,
        )
        for kind, text, name, view in [
            ("gzip", "1 GB of gzip", "big-gzip", "group-1-seed-1"),
            ("bucket", "S3", "photos", "group-16-of-40-seed-1"),
        ]
    ),
    Row(
        "start-terabyte",
        "a first record of 1 TB of TFDS in shards of 1 GB, from loopback",
        "of 1 GB",
        call(starts.declared, shard_count=1024),
        call(starts.declared, shard_count=1),
        1 / 1.25,
    ),
    Row(
        "start-tf",
        "the same",
        "tf.data, a local file",
        call(starts.declared, shard_count=1024),
        starts.tf_first_record,
    ),
    Row(
        "start-published",
        "a first record of 256 shards, S3 at 20 ms, a published index",
        "no index",
        call(starts.in_bucket, is_published=True),
        call(starts.in_bucket, is_published=False),
    ),
    improvement("start-second", "a second start on 20,000 local shards", starts.second, 1),
    *(
        Row(
            f"in-{kind}",
            f"110 KB records in {text}, all.tfrecord",
            "the extracted shards",
            call(packed_sources.stream, name="photos", kind=kind),
            call(work.our_stream, name="photos", pattern="all.tfrecord"),
            1 / 1.1,
        )
        for kind, text in [("tar", "a tar"), ("zip", "a stored zip")]
    ),
    Row(
        "array-random",
        "1 KiB files of zstd ArrayRecord in random order",
        "plain TFRecord",
        call(packed_sources.random_files, name="small", kind="array_record"),
        call(work.our_files, name="small", path="records", order="random"),
    ),
    Row(
        "array-cores",
        "1 KiB records of zstd ArrayRecord, all.tfrecord",
        "--workers 1",
        call(packed_sources.stream, name="small", kind="array_record"),
        call(packed_sources.stream, name="small", kind="array_record", options="--workers=1"),
    ),
    Row(
        "filter",
        "shuffle-1/where-label-eq-3, 1 million",
        "the same unshuffled",
        call(work.first_listing, name="rows", path="shuffle-1/where-label-eq-3/batches"),
        call(work.first_listing, name="rows", path="where-label-eq-3/batches"),
        1 / 3,
    ),
    Row(
        "sort",
        "the first sort-text of 50 million",
        "the same of 5 million",
        call(sorting.first_sort, count=sorting.MANY),
        call(sorting.first_sort, count=sorting.FEW),
        1 / sorting.GROWTH,
        3,
    ),
    Row(
        "seek",
        "one random record of a 1 GB gzip",
        "zcat",
        call(work.one_record, name="huge-gzip"),
        call(work.command_on_shards, name="huge-gzip", program="zcat"),
        500,
        3,
    ),
    Row(
        "sieve",
        "2 ms source, step-4/all.tfrecord",
        "--sieve-gap 0",
        SLOW_STEP,
        call(SLOW_STEP, options="--sieve-gap=0"),
        10,
        3,
    ),
    Row(
        "prefetch",
        "2 ms source, shuffle-7/records/",
        "--prefetch 0",
        work.slow_shuffle,
        lambda data: work.slow_shuffle(data, "--prefetch=0"),
        5,
        3,
    ),
    Row(
        "index",
        "indexing 110 KB records",
        "cat",
        call(work.index, name="photos"),
        call(work.command_on_shards, name="photos", program="cat"),
        0.5,
    ),
    *(
        Row(
            f"index-{name}",
            f"indexing 1 million {text}",
            "the last release",
            call(work.index, name=name),
            on_release(call(work.index, name=name)),
            1 / 1.1,
        )
        for name, text in [("rows", "small Examples"), ("pixels", "raw pictures")]
    ),
    Row(
        "mount",
        "mounting 10 million indexed records",
        "indexing them",
        call(work.mount_indexed, name="many"),
        call(work.index, name="many"),
        10,
    ),
    Row(
        "jsonl",
        "all.jsonl of 1 million Examples, unindexed",
        "a Python script",
        work.our_jsonl,
        work.python_jsonl,
        10,
        1,
    ),
    Row(
        "group-by",
        "DuckDB group-by over all.parquet, 1 million",
        "the same over all.jsonl",
        call(work.group_by, name="all.parquet"),
        call(work.group_by, name="all.jsonl"),
        3,
    ),
    Row(
        "tfds",
        "export of tfds, 110 KB records",
        "export of all.tfrecord",
        call(work.export_seconds, path="tfds"),
        call(work.export_seconds, path="all.tfrecord"),
        0.8,
    ),
    Row(
        "parquet",
        "export of that all.parquet",
        "TensorFlow and pyarrow",
        work.our_parquet,
        work.tf_parquet,
        10,
    ),
    *(
        Row(
            f"{kind.lower()}-{name}",
            f"{SIZES[name]} files in order",
            peer,
            call(work.our_files, name=name, path="records"),
            call(work.their_files, name=name, kind=kind),
        )
        for kind, peer in OTHER_PEERS.items()
        for name in SIZES
    ),
    Row(
        "epoch",
        "shuffled ImageFolder epoch",
        "extracted, cached",
        work.our_epoch,
        work.extracted_epoch,
        0.93,
        3,
    ),
    improvement("bucket-order", "S3 at 20 ms, 110 KB records in order", BUCKET, 0.9),
    *(
        improvement(
            f"bucket-{name}",
            f"S3 at 20 ms, {SIZES[name]} records, shuffle-7",
            call(BUCKET, name=name, pattern="shuffle-7/all.tfrecord"),
            0.9,
        )
        for name in SIZES
    ),
    *(
        Row(
            f"limit-{name}",
            f"streaming batch-1024, {SIZES[name]} records",
            "FUSE's limit",
            STREAMS[name],
            call(cores.limit_stream, name=name),
            target,
        )
        for name, target in [("photos", 1 / 1.3), ("small", None)]
    ),
    improvement("cores-photos", "streaming batch-1024, 110 KB records", STREAMS["photos"], 1.7),
    improvement("cores-small", "streaming batch-1024, 1 KiB records", STREAMS["small"], 1.5),
    improvement("cores-tensors", "all.npy of 1 million raw pictures", work.our_tensors, 1.5),
    *(
        improvement(
            f"cores-{name}",
            f"the first {name} of one shard of 1 million",
            call(cores.first_pass, name=name),
            1.6,
        )
        for name in ["all.jsonl", "all.csv", "all.parquet", "summary.json"]
    ),
    improvement(
        "cores-shuffle",
        "shuffle-1/all.tfrecord of 2 million records of 200 bytes",
        call(work.our_stream, name="tiny", pattern="shuffle-1/all.tfrecord"),
        3,
    ),
]

# What matters most to a user comes first.
HEADLINES = [
    *("order", "random", "images", "cold-small", "cold-photos", "extracted-photos", "epoch"),
    *("stream-small", "stream-photos", "tensors", "groups", "steps"),
]
ROWS = sorted(ALL, key=lambda row: [*HEADLINES, row.name].index(row.name))
