"""ArrayRecord and Riegeli files."""

import gzip
import json
import random

import pytest

from support.program import cat, complaint, info, run
from support.riegeli import (
    BLOCK,
    CODECS,
    Writer,
    array_record,
    compress,
    riegeli,
    simple_data,
    write_array_record,
    write_riegeli,
)
from support.shards import example, flipped, frames, noise, unframe, varint, write, write_shard


@pytest.mark.parametrize("codec", CODECS)
@pytest.mark.parametrize("pack", [riegeli, array_record])
@pytest.mark.parametrize("group_size", [1, 7, 1000])
def test_chunks_give_their_records(data, pack, codec, group_size):
    payloads = [b"", *noise(1100, 200), b"", bytes(3_000_000), *noise(3, 200_000)]
    path = write(data / "a", pack(payloads, codec, group_size))
    assert cat(data, "all.tfrecord") == frames(payloads)
    assert cat(data, "pick-1103,5,1102,6,5/all.tfrecord", "--memory=4M") == frames(
        payloads[i] for i in (1103, 5, 1102, 6, 5)
    )
    report = info(data)
    assert (report["damage"], report["warnings"]) == ([], [])
    assert report["shards"][0]["compression"] == "riegeli"
    assert cat(path, "all.tfrecord", "--head=10", "--no-verify") == frames(payloads[:10])


def test_our_hash_agrees_with_the_library_at_every_length(data):
    generator = random.Random(0)
    payloads = [generator.randbytes(size) for size in range(300)]
    run("verify", write(data / "a", riegeli(payloads, "none", 1)))
    assert cat(data, "all.tfrecord") == frames(payloads)


def test_a_block_header_can_interrupt_a_chunk_anywhere(data):
    """The second chunk starts at each offset from 70 bytes before a block to the block itself."""
    expected = []
    for before in range(71):
        writer, first = Writer(), b"x" * (BLOCK - before - 64 - 45)
        writer.add_records([first], "none")
        assert writer.add_records([b"second", b"third"], "none") == BLOCK - before
        writer.add_records([b""] * 70_000 * (before == 0) + [b"last"], "zstd")
        write(data / f"{before:02}", bytes(writer.content))
        expected += [first, b"second", b"third", *[b""] * 70_000 * (before == 0), b"last"]
    assert cat(data, "all.tfrecord", "--strict") == frames(expected)


def test_empty_padded_and_joined_files(data):
    payloads = noise(9, 50)
    write(data / "0", array_record([]))
    write(data / "1", riegeli([]))
    write(data / "2", array_record(payloads[:3], is_padded=True))
    write(data / "3", array_record(payloads[3:6]) + array_record(payloads[6:]))
    assert cat(data, "all.tfrecord", "--strict") == frames(payloads)


def read_each(data, contents, *options):
    """For each content as a shard: its payloads by position, with None where one is damaged, and
    whether any damage is reported."""
    paths = [write(data / f"{n:04}.array_record", content) for n, content in enumerate(contents)]
    report = info(*options, *paths)
    intact = iter(unframe(cat(data, "intact/all.tfrecord", "--partial", *options)))
    results = []
    for shard in report["shards"]:
        damage = [each for each in report["damage"] if each["shard"] == shard["path"]]
        lost = {d["record"] + i for d in damage for i in range(d["count"])}
        payloads = [None if i in lost else next(intact) for i in range(shard["records"])]
        results.append((payloads, bool(damage)))
    return results


def places_in(writer):
    """Offsets in each field of every kind of header, and at the ends and middle of every chunk."""
    in_headers = [start + at for start, _, _ in writer.chunks for at in range(0, 45, 4)]
    in_data = [at for start, end, _ in writer.chunks for at in ((start + end) // 2, end - 1)]
    in_blocks = [b + at for b in range(0, len(writer.content), BLOCK) for at in (0, 8, 16, 23)]
    return sorted({at for at in in_headers + in_data + in_blocks if at < len(writer.content)})


def records_of_chunk_at(writer, offset, count):
    first = 0
    for start, end, size in writer.chunks:
        if start <= offset < end:
            return range(min(first, count), min(first + size, count))
        first += size


@pytest.mark.parametrize("options", [[], ["--no-verify"]])
@pytest.mark.parametrize(
    ("write_file", "codec"), [(write_riegeli, "none"), (write_array_record, "zstd")]
)
def test_a_flipped_bit_costs_at_most_its_chunk(data, write_file, codec, options):
    payloads = noise(12, 7000)
    writer = write_file(payloads, codec, 3)
    content, places = bytes(writer.content), places_in(writer)
    results = read_each(data, [flipped(content, at, at % 8) for at in places], *options)
    losses = 0
    for offset, (found, is_reported) in zip(places, results):
        lost = records_of_chunk_at(writer, offset, len(payloads))
        assert is_reported, offset
        assert found in (payloads, [None if i in lost else p for i, p in enumerate(payloads)])
        assert found == payloads or offset % BLOCK >= 24, "a block header holds no record"
        losses += found != payloads
    assert 8 <= losses < len(places) // 3


@pytest.mark.parametrize("write_file", [write_riegeli, write_array_record])
def test_a_wiped_header_costs_only_its_chunk(data, write_file):
    """An ArrayRecord's footer says how many records were lost, so the others keep their numbers."""
    payloads = noise(21, 7000)
    writer = write_file(payloads, "snappy", 3)
    content = bytes(writer.content)
    chunks = [(start, count) for start, _, count in writer.chunks if count]
    starts = [start + 24 * (start % BLOCK == 0) for start, _ in chunks]
    results = read_each(data, [content[:at] + bytes(30) + content[at + 30 :] for at in starts])
    for start, (found, is_reported) in zip(starts, results):
        lost = records_of_chunk_at(writer, start, len(payloads))
        gap = [None] * (len(lost) if write_file is write_array_record else 1)
        assert is_reported and found == payloads[: lost.start] + gap + payloads[lost.stop :]


def test_a_file_inside_a_lost_chunk_gives_no_records(data):
    writer = Writer()
    writer.add_records([b"before"], "none")
    start = writer.add_records([riegeli([b"inner"], "none")], "none")
    writer.content[start : start + 30] = bytes(30)
    assert read_each(data, [bytes(writer.content)]) == [([b"before", None], True)]


def test_a_cut_costs_only_what_is_gone_and_the_footer_is_never_data(data):
    payloads = noise(12, 7000)
    writer = write_array_record(payloads, "zstd", 3)
    places = [at for at in places_in(writer) if at > writer.chunks[1][1]]
    results = read_each(data, [bytes(writer.content[:at]) for at in places])
    warnings = "\n".join(info(data)["warnings"])
    for number, (offset, (found, is_reported)) in enumerate(zip(places, results)):
        kept = records_of_chunk_at(writer, offset, len(payloads)).start
        assert found == payloads[:kept] + [None] * is_reported
        assert (
            is_reported
            or f"{number:04}.array_record ends after a whole record" in warnings
            or (offset % BLOCK == 0 and found == payloads)
        )


def one_chunk(kind, content, count, values_size):
    writer = Writer()
    writer.add_records([b"sound"], "none")
    writer.add(kind, content, count, values_size)
    return bytes(writer.content)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (lambda: one_chunk(b"t", bytes(9), 2, 5), "transposed"),
        (lambda: one_chunk(b"q", bytes(9), 2, 5), "unknown type 0x71"),
        (lambda: one_chunk(b"r", b"L" + bytes(9), 2, 5), "unknown compression 0x4c"),
        (lambda: one_chunk(b"r", b"s" + bytes(9), 1, 2**28), "at most 256 MiB"),
        (lambda: one_chunk(b"r", b"s" + bytes(9), 1, 2**64 - 1), "at most 256 MiB"),
        (lambda: gzip.compress(riegeli([b"x"])), "a compressed ArrayRecord"),
    ],
)
def test_what_is_not_read_is_refused_by_name(data, content, words):
    path = write(data / "a", content())
    assert words in complaint("info", path)


@pytest.mark.parametrize("claim", [2**28, 2**60, 2**64 - 1])
def test_a_large_chunk_that_cannot_be_unpacked_is_damage(data, claim):
    path = write(data / "a", one_chunk(b"r", b"z" + bytes(9), 1, claim))
    assert info(path)["damage"] and cat(path, "intact/records/0") == b"sound"


def test_lines_are_not_read_from_chunks(data):
    assert "ArrayRecord" in complaint("info", "--format=lines", write(data / "a", riegeli([b"x"])))


def test_a_chunk_that_disagrees_with_its_header_is_damage(data):
    data_of_two = simple_data([b"one", b"two"], "zstd")
    short_sizes = b"\0" + varint(2) + bytes([3, 2]) + b"onetwo"
    contents = [
        one_chunk(b"r", data_of_two, 3, 6),
        one_chunk(b"r", data_of_two, 1, 6),
        one_chunk(b"r", data_of_two, 2, 7),
        one_chunk(b"r", short_sizes, 2, 6),
        one_chunk(b"r", b"b" + varint(2) + b"\2x" + varint(6) + compress("zstd", b"onetwo"), 2, 6),
    ]
    lost = [found[1:] for found, _ in read_each(data, contents)]
    assert lost == [[None] * count for count in (3, 1, 2, 2, 2)]


def test_a_search_prefers_tfrecord_and_says_how_to_read_the_rest(data):
    """As in a TFDS folder that was prepared in both formats."""
    records = [example({"n": n}) for n in range(6)]
    other = write(data / "toy-train.array_record-00000-of-00001", array_record(records[:4]))
    assert (info(data)["splits"], info(data)["skipped"]) == ({"train": 4}, [])
    for name in ["_toy-train.tfrecord-00000-of-00001", "z/toy-train"]:
        shard = write_shard(data / name, records)
        for options in ([], ["--head=5"]):
            report = info(data, *options)
            assert [each["path"] for each in report["shards"]] == [str(shard)]
            assert "give it as the source" in json.dumps(report["skipped"])
            assert not report["warnings"]
        assert info(other)["count"] == 4
        assert info(shard, other)["count"] == 10
        shard.unlink()


def test_a_file_named_like_the_others_is_never_skipped_silently(data):
    write(data / "a.array_record", array_record([b"x"]))
    pointer = write(data / "b.array_record", b"version https://git-lfs.github.com/spec/v1\n")
    assert "Git LFS pointer" in complaint("info", data)
    write_shard(data / "part-0", [b"y"])
    pointer.rename(data / "c.array_record")
    write(data / "part-1", array_record([b"z"]))
    report = info(data)
    assert report["count"] == 1
    assert ["part-1" in warning for warning in report["warnings"]] == [True]


def test_export_converts_to_tfrecord(data, tmp_path):
    payloads = noise(50, 100)
    write(data / "a", array_record(payloads))
    run("export", data, "all.tfrecord", tmp_path / "out.tfrecord")
    assert (tmp_path / "out.tfrecord").read_bytes() == frames(payloads)
