"""Many readers at once, each comparing every byte, under a watchdog for stalls."""

import mmap
import multiprocessing
import os
import random
import time

from support import model
from support.shards import frames

STALL_SECONDS = 60


def read_directly(path, offset, size):
    with (
        mmap.mmap(-1, size) as aligned,
        open(os.open(path, os.O_RDONLY | os.O_DIRECT), "rb", buffering=0) as file,
    ):
        return aligned[: os.preadv(file.fileno(), [aligned], offset)]


def read_mapped(path, offset, size):
    with open(path, "rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as mapped:
        return mapped[offset : offset + size]


def read_plainly(path, offset, size):
    with open(path, "rb") as file:
        file.seek(offset)
        return file.read(size)


def choose_view(generator, records):
    """Half of the seeds are new, so that views keep coming, and half are shared between readers."""
    seed = generator.choice([generator.randrange(3), generator.getrandbits(32)])
    start = generator.randrange(len(records) // 500) * 500
    operators = generator.choice(
        [
            [f"skip-{start}", "take-500"],
            [f"skip-{start}", "take-500", f"shuffle-{seed}"],
            [f"step-{len(records) // 400}", f"group-2-seed-{seed}"],
            [f"where-label-eq-{seed % 3}", "take-300", "repeat-2"],
        ]
    )
    for operator in operators:
        records = model.apply(records, operator, 0)
    return "/".join(operators), records


def visit(root, everything, generator):
    name, records = choose_view(generator, everything)
    view, read = root / name, generator.choice([read_plainly, read_mapped, read_directly])
    activity = generator.randrange(4)
    if activity == 0:
        assert sorted(os.listdir(view / "records")) == [f"{i:08}" for i in range(len(records))]
        for i, record in enumerate(records[:150]):
            assert (view / f"records/{i}").stat().st_size == len(record.payload)
    elif activity == 1:
        expected = frames(record.payload for record in records[:200])
        for offset in range(0, len(expected), 2**18):
            assert (
                read(view / "batch-200/0.tfrecord", offset, 2**18)
                == expected[offset : offset + 2**18]
            )
    else:
        positions = range(0, len(records), generator.randint(1, 4))[:120]
        for i in positions if activity == 2 else generator.sample(positions, 15):
            assert read(view / f"records/{i:08}", 0, 2**21) == records[i].payload


def keep_reading(root, records, seed, deadline, visits):
    generator = random.Random(seed)
    while time.monotonic() < deadline or not visits[seed]:
        visit(root, records, generator)
        visits[seed] += 1


def run_readers(root, records, seconds, count=32):
    """Returns how many views were visited."""
    context = multiprocessing.get_context("fork")
    visits = context.RawArray("q", count)
    deadline = time.monotonic() + seconds
    readers = [
        context.Process(
            target=keep_reading, args=(root, records, seed, deadline, visits), daemon=True
        )
        for seed in range(count)
    ]
    for reader in readers:
        reader.start()
    for seed, reader in enumerate(readers):
        while reader.is_alive():
            before = list(visits)
            reader.join(STALL_SECONDS)
            stalled = [
                i for i, other in enumerate(readers) if other.is_alive() and visits[i] == before[i]
            ]
            assert not reader.is_alive() or not stalled, f"readers {stalled} have stalled"
        assert reader.exitcode == 0, f"reader {seed} failed"
    return sum(visits)
