"""The files of a view."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Iterator
from typing import Any

from ._connection import Connection, Verb
from ._helper import Helper

MAX_READ_SIZE = 1 << 20
FIRST_READ_SIZE = 1 << 17  # most files end sooner, and so does the log


def read_into(helper: Helper, path: str, offset: int, target: memoryview) -> int:
    """Fills all of `target`, unless the file ends first."""
    done = 0

    def talk(connection: Connection) -> int:
        connection.send(Verb.READ, path, offset + done, len(portion))
        return connection.receive_into(portion)

    while portion := target[done : done + MAX_READ_SIZE]:
        size = helper.exchange(talk)
        done += size
        if size < len(portion):
            break
    return done


def read_to_end(helper: Helper, path: str, offset: int = 0) -> bytes:
    content = io.BytesIO()
    buffer = memoryview(bytearray(FIRST_READ_SIZE))
    while True:
        size = read_into(helper, path, offset + content.tell(), buffer)
        content.write(buffer[:size])
        if size < len(buffer):
            return content.getvalue()
        if len(buffer) < MAX_READ_SIZE:
            buffer = memoryview(bytearray(MAX_READ_SIZE))


def entries(helper: Helper, path: str, with_sizes: bool) -> Iterator[tuple[str, int | None]]:
    """The size of a folder is None."""
    first = 0
    while True:
        page, first = helper.ask(Verb.LIST, path, first, with_sizes)
        yield from page.items()
        if not first:
            return


class File(io.RawIOBase):
    """It has no `name`, since libraries would take that for a file on disk."""

    mode = "rb"

    def __init__(self, helper: Helper, path: str) -> None:
        self._helper, self._path, self._offset = helper, path, 0
        self._size: int = helper.ask(Verb.STAT, path)
        if self._size is None:
            raise IsADirectoryError(errno.EISDIR, f"'{path}' is a folder")

    def _check_open(self) -> None:
        if self.closed:
            raise ValueError("the file is closed")

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._check_open()
        starts = {os.SEEK_SET: 0, os.SEEK_CUR: self._offset, os.SEEK_END: self._size}
        if whence not in starts or starts[whence] + offset < 0:
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        self._offset = starts[whence] + offset
        return self._offset

    def readinto(self, buffer: Any) -> int:
        self._check_open()
        size = read_into(self._helper, self._path, self._offset, memoryview(buffer).cast("B"))
        self._offset += size
        return size

    def readall(self) -> bytes:
        self._check_open()
        content = read_to_end(self._helper, self._path, self._offset)
        self._offset += len(content)
        return content
