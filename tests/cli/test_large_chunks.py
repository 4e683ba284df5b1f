"""Chunks of ArrayRecord and Riegeli files that are too large to unpack whole."""

import os
import random
import subprocess
import sys

import pytest

from support import model
from support.program import RECORDFS, cat, complaint, info, unsanitized
from support.riegeli import BLOCK, Writer, array_record, riegeli, write_array_record
from support.shards import example, flipped, frames, noise, unframe, write

MIB = 2**20
STREAMED = ["none", "zstd", "brotli"]


def random_chunk(generator, size):
    """Payloads of this many bytes in all: empty ones, small ones, and some that span slices."""
    payloads = []
    while size:
        length = min(size, generator.randint(0, generator.choice([0, 30, 3000, 60_000, 1_500_000])))
        stretch = generator.randbytes(min(length, 20_000))
        payloads.append((stretch * (1 + length // 20_000))[:length])
        size -= length
    return payloads


@pytest.mark.parametrize("codec", STREAMED)
@pytest.mark.parametrize("seed", range(2))
def test_any_order_of_reading_gives_the_records(data, mount, codec, seed):
    generator, writer, payloads = random.Random(f"{codec}{seed}"), Writer(), []
    sizes = [100, 2 * MIB - generator.randrange(600), generator.randint(3 * MIB, 7 * MIB), 200_000]
    for size in generator.sample([*sizes, 3 * MIB], 5):
        writer.add_records(chunk := random_chunk(generator, size), codec)
        payloads += chunk
    write(data / "a", bytes(writer.content))
    content, memory = frames(payloads), f"--memory={[4, 256][seed]}M"
    assert cat(data, "all.tfrecord", "--strict", memory) == content

    mounted = mount(data, memory)
    for number in generator.choices(range(len(payloads)), k=15):
        assert (mounted / f"records/{number}").read_bytes() == payloads[number]
    with open(mounted / "all.tfrecord", "rb", buffering=0) as file:
        for _ in range(10):
            offset, size = generator.randrange(len(content)), generator.choice([1, 5000, 2 * MIB])
            assert os.pread(file.fileno(), size, offset) == content[offset : offset + size]
    shuffled = (mounted / f"shuffle-{seed}/all.tfrecord").read_bytes()
    assert shuffled == frames(model.shuffled(payloads, seed))


@pytest.mark.parametrize("codec", STREAMED)
def test_a_slice_can_end_anywhere_in_a_frame(data, codec):
    """A frame has 16 bytes around its payload, and a slice is a mebibyte of frames."""
    first = b"a" * (MIB - 16)
    payloads = [first, *(bytes([65 + i]) * (MIB - 17) for i in range(18)), b"", b"last"]
    write(data / "a", riegeli(payloads, codec))
    assert cat(data, "all.tfrecord", "--strict") == frames(payloads)


def test_a_chunk_of_very_many_small_records(data):
    payloads = [b"%d" % i * (i % 3) for i in range(120_000)]
    write(data / "a", riegeli(payloads, "zstd", len(payloads)))
    assert unframe(cat(data, "step-997/all.tfrecord", "--strict")) == payloads[::997]
    assert unframe(cat(data, "all.tfrecord", "--head=3")) == payloads[:3]


@pytest.mark.parametrize("codec", STREAMED)
def test_damage_costs_a_large_chunk_whole_and_no_other(data, codec):
    generator = random.Random(codec)
    payloads = [generator.randbytes(9000) * 90 for _ in range(9)]
    writer = write_array_record(payloads, codec, 3)
    (start, end, _), content = writer.chunks[2], bytes(writer.content)
    places = [start + 100, generator.randrange(start + 100, end), end - 1]
    for number, offset in enumerate(at for at in places if at % BLOCK >= 24):
        path = write(data / f"{number}.array_record", flipped(content, offset))
        assert cat(path, "count") == b"9\n"
        assert unframe(cat(path, "intact/all.tfrecord")) == payloads[:3] + payloads[6:]
        assert "corrupt" in complaint("cat", path, "records/3")
    cut = write(data / "cut.array_record", content[: end - 1])
    assert unframe(cat(cut, "intact/all.tfrecord")) == payloads[:3]


@pytest.mark.parametrize("codec", ["none", "zstd"])
@pytest.mark.parametrize("before", [0, 300, 1500])
def test_zeros_over_the_footer_add_no_records(data, codec, before):
    payloads = noise(40, 500)
    writer = write_array_record(payloads, codec)
    start = writer.chunks[41][0] - before
    writer.content[start : start + 4096] = bytes(4096)
    write(data / "a.array_record", bytes(writer.content))
    whole = sum(end <= start for _, end, _ in writer.chunks[1:41])
    assert unframe(cat(data, "intact/all.tfrecord")) == payloads[:whole]
    assert info(data)["damage"]


def peak_memory(*arguments):
    """A child of this process would inherit its peak, so a shell starts the program."""
    script = '"$@" >/dev/null && exec "$0" -c "$REPORT"'
    report = "from resource import *; print(getrusage(RUSAGE_CHILDREN).ru_maxrss)"
    command = ["sh", "-c", script, sys.executable, RECORDFS, *map(str, arguments)]
    output = subprocess.check_output(command, env=os.environ | {"REPORT": report}, timeout=120)
    return int(output) * 1024


def numbered(count, size):
    return [example({"id": i, "filler": bytes([i % 251]) * size}) for i in range(count)]


@unsanitized
@pytest.mark.parametrize("codec", ["zstd", "brotli"])
def test_indexing_large_chunks_stays_within_the_memory(data, codec):
    content = array_record(numbered(600, 100_000), codec, 65536)
    for number in range(3):
        write(data / f"{number}.array_record", content)
    assert peak_memory("index", "--memory=16M", data) < (16 + 64) * MIB
    assert cat(data, "count") == b"1800\n"


@unsanitized
@pytest.mark.large
def test_long_episodes_stay_within_the_memory(data):
    episodes = [example({"id": i}, {"frame": [bytes([i]) * 100_000] * 200}) for i in range(4)]
    content = array_record(episodes)
    for number in range(12):
        write(data / f"{number}.array_record", content)
    assert peak_memory("index", "--memory=32M", data) < (32 + 64) * MIB
    assert peak_memory("cat", "--memory=32M", data, "steps/count") < (32 + 64) * MIB
    assert cat(data, "steps/count") == b"9600\n"


@pytest.mark.large
def test_a_chunk_of_over_256_mib(data):
    payloads = numbered(65536, 4200)
    write(data / "a.array_record", array_record(payloads, "zstd", 65536))
    assert cat(data, "count", "--strict") == b"65536\n"
    assert unframe(cat(data, "step-4369/all.tfrecord", "--memory=16M")) == payloads[::4369]
