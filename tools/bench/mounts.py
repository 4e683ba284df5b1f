"""Fresh mounts of recordfs and of its peers, and the state of the page cache."""

import contextlib
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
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
def bucket(folder: Path, *options: str) -> Iterator[Path]:
    """The folder as an S3 bucket on loopback, mounted with rclone."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    endpoint = "{}:{}".format(*address)
    remote = f":s3,provider=Rclone,endpoint='http://{endpoint}',access_key_id=bench,secret_access_key=bench:{folder.name}"
    serve = [
        "rclone",
        "serve",
        "s3",
        "--config=",
        "--etag-hash=",
        "--auth-key=bench,bench",
        f"--addr={endpoint}",
        str(folder.parent),
    ]
    with subprocess.Popen(serve, stderr=subprocess.DEVNULL) as server:
        try:
            time.sleep(1)
            with mounted(
                "rclone", "mount", "--config=", "--daemon", "--read-only", *options, remote
            ) as point:
                yield point
        finally:
            server.kill()


def slow(folder: Path) -> contextlib.AbstractContextManager[Path]:
    return mounted("bench-slowfs", "-o", "max_threads=128", cwd=folder)


# Given the folder of the shards, a storage gives the folder to read them through.
Storage = Callable[[Path], contextlib.AbstractContextManager[Path]]


@contextlib.contextmanager
def recordfs(
    data: Data, name: str, *options: str, storage: Storage = contextlib.nullcontext
) -> Iterator[Path]:
    shards = data.shards(name)
    warm(shards)
    with storage(shards[0].parent) as folder:
        sources = [folder / shard.name for shard in shards]
        with mounted(
            "recordfs", "mount", "--index-dir", data.folder / "index", *options, *sources
        ) as point:
            yield point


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
