"""A view's files, with no mount."""

import io
import os
import pickle
import random

import fsspec
import pytest

from support.declared import write_photos, write_robots
from support.helpers import output_of
from support.shards import frames, noise, write_shard

OPERATORS = ["shuffle-3", "skip-2", "step-2", "group-2-seed-1", "split-train", "repeat-2", "take-0"]
UNLISTED = ["all.tfrecord", "all.jsonl", "all.parquet", "all.tar", "batch-7-csv", "summary.json"]


def outcome(action, *arguments):
    try:
        return action(*arguments)
    except OSError as error:
        return error.errno


@pytest.mark.parametrize(
    ("make", "more"), [(write_photos, ["by-label/3", "drop-id"]), (write_robots, ["steps"])]
)
def test_random_paths_give_what_a_mount_does(data, opened, mount, make, more):
    generator, mounted, root = random.Random(1), mount(make(data)), opened(data)
    files = 0
    for _ in range(150):
        path = "/".join(generator.choices(OPERATORS + more, k=generator.randint(0, 3))) or "."
        extra = UNLISTED
        while (names := outcome(os.listdir, mounted / path)) and isinstance(names, list):
            assert root.listdir(path) == names
            path, extra = f"{path}/{generator.choice(names + extra)}", []
        expected = outcome((mounted / path).read_bytes)
        assert outcome(root.read, path) == expected, path
        if isinstance(expected, bytes):
            files += 1
            with root.open(path) as file:
                assert file.seek(0, os.SEEK_END) == len(expected)
                start = file.seek(generator.randint(0, len(expected) + 1))
                assert file.read(999) + file.read() == expected[start:]
    assert files > 70


def test_long_files_and_long_folders(data, opened):
    payloads = noise(40_000, 200)
    content, view = frames(payloads), opened(write_shard(data / "a.gz", payloads))
    assert view.listdir("records") == [f"{number:08}" for number in range(40_000)]
    assert view.read("all.tfrecord") == content
    with view.open("all.tfrecord") as file:
        file.seek(-3_000_001, os.SEEK_END)
        assert file.read(3_000_000) == content[-3_000_001:-1]
        assert (file.seek(2**62), file.read(9)) == (2**62, b"")
        with pytest.raises(OSError):
            file.seek(-1)
    assert io.TextIOWrapper(view.open("count")).readline() == "40000\n"


def test_the_filesystem(data, opened):
    view = opened(write_photos(data)) / "split-test"
    filesystem = pickle.loads(pickle.dumps(view.filesystem()))
    table = view.read("all.csv")
    assert filesystem.cat("recordfs://all.csv") == filesystem.cat("/all.csv") == table
    assert filesystem.cat_file("all.csv", 5, -5) == table[5:-5]
    assert filesystem.info("all.csv")["size"] == len(table)
    assert filesystem.isdir("shuffle-1") and not filesystem.exists("take-0")
    assert filesystem.glob("take-2/images/*.png") == [
        f"take-2/images/0000000{n}.png" for n in (0, 1)
    ]
    assert filesystem.du("take-3/records") == sum(len(view.read(f"records/{n}")) for n in range(3))
    assert filesystem.ls("count", detail=False) == ["count"]
    assert filesystem.modified("count").year > 2000
    with pytest.raises(OSError, match="Read-only"):
        filesystem.open("count", "wb")

    first, second = (fsspec.filesystem("recordfs", source=data, head=3) for _ in range(2))
    assert first.cat("count") == b"3\n" and first._view is second._view


def test_the_protocol_is_known_before_the_package_is_imported(data):
    program = """
        del sys.modules["recordfs"]
        import fsspec
        with fsspec.open("recordfs://split-test/count", "rt", source=sys.argv[1]) as file:
            print(file.read(), end="")
    """
    assert output_of(program, write_photos(data)) == b"20\n"
