"""Fresh mounts of recordfs and of its peers, and the state of the page cache."""

import contextlib
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from data import Data


def quietly(*command: object, cwd: Path | None = None) -> str:
    result = subprocess.run(
        [str(word) for word in command], capture_output=True, text=True, cwd=cwd, check=False
    )
    if result.returncode:
        raise SystemExit(f"{command[0]} failed: {result.stderr}")
    return result.stdout


def warm(paths: Iterable[Path]) -> None:
    buffer = bytearray(1 << 20)
    for path in paths:
        with open(path, "rb", buffering=0) as file:
            while file.readinto(buffer):
                pass


def drop_caches() -> None:
    quietly("sync")
    Path("/proc/sys/vm/drop_caches").write_text("3")


@contextlib.contextmanager
def mounted(*command: object, cwd: Path | None = None) -> Iterator[Path]:
    """The mountpoint is added to the command, which must return once it is mounted."""
    point = Path(tempfile.mkdtemp(prefix="recordfs-bench-"))
    try:
        quietly(*command, point, cwd=cwd)
        yield point
    finally:
        subprocess.run(["umount", "--lazy", point], check=False)
        point.rmdir()


@contextlib.contextmanager
def recordfs(data: Data, name: str, *options: str, is_slow: bool = False) -> Iterator[Path]:
    shards = data.shards(name)
    with contextlib.ExitStack() as stack:
        warm(shards)
        if is_slow:
            point = stack.enter_context(
                mounted("bench-slowfs", "-o", "max_threads=128", cwd=shards[0].parent)
            )
            shards = [point / shard.name for shard in shards]
        yield stack.enter_context(
            mounted("recordfs", "mount", "--index-dir", data.folder / "index", *options, *shards)
        )


@contextlib.contextmanager
def peer(data: Data, name: str, kind: str) -> Iterator[Path]:
    if kind == "extracted":
        warm(data.extracted(name).iterdir())
        yield data.extracted(name)
        return
    packing, *command = {
        "squashfuse_ll": ["squashfs", "squashfuse_ll"],
        "EROFS": ["erofs", "mount", "-t", "erofs", "-o", "loop,ro"],
        "ratarmount": ["tar", "ratarmount"],
    }[kind]
    warm([data.packed(name, packing)])
    with mounted(*command, data.packed(name, packing)) as point:
        yield point
