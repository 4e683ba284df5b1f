"""A view: a path in a collection."""

from __future__ import annotations

import errno
import html
import io
import json
import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from . import _batches, _files
from ._connection import Verb
from ._helper import Helper
from ._sequences import Records

if TYPE_CHECKING:
    from .filesystem import RecordFileSystem

BUFFER_SIZE = 1 << 17


class View(Records[Any]):
    """The records of a view, and its files. `recordfs.open` gives the first, and `/` the others.

    A record is a dict of its features. Numbers and tensors are NumPy's, and other values are bytes
    or lists of bytes. A record with no features is bytes. Reading a damaged one raises OSError.

    A view can be used by many threads, inherited by a fork, and pickled.
    """

    def __init__(self, helper: Helper, path: str) -> None:
        self._helper, self._path = helper, path
        self._count: int | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return View, (self._helper, self._path)

    def __repr__(self) -> str:
        return repr(self._helper.invocation) + (f" / {self._path!r}" if self._path else "")

    def _repr_html_(self) -> str:
        page = html.escape(self.read("index.html").decode())
        style = "width: 100%; height: 40em; border: 0"
        return f'<iframe sandbox title="recordfs" style="{style}" srcdoc="{page}"></iframe>'

    def _below(self, path: str | os.PathLike[str]) -> str:
        return posixpath.normpath(f"/./{self._path}/{os.fsdecode(path)}").lstrip("/")

    def __truediv__(self, path: str | os.PathLike[str]) -> View:
        """The view at a path, such as "split-train/shuffle-7", or FileNotFoundError with the cause."""
        below = self._below(path)
        if self._helper.ask(Verb.STAT, below) is not None:
            raise NotADirectoryError(errno.ENOTDIR, f"'{below}' is a file; use read() or open()")
        return View(self._helper, below)

    def __len__(self) -> int:
        if self._count is None:
            self._count = int(self._helper.ask(Verb.COUNT, self._path))
        return self._count

    def _take(self, positions: Sequence[int]) -> list[Any]:
        batches = _batches.fetch(self._helper, self._path, positions)
        return [record for batch in batches for record in batch.records()]

    def _slice(self, positions: range) -> Records[Any]:
        if positions.step < 0:
            return super()._slice(positions)
        step = f"/step-{positions.step}" if positions.step > 1 and len(positions) > 1 else ""
        end = positions[-1] + 1 if positions else positions.start
        return self / f"range-{positions.start}..{end}{step}"

    def __iter__(self) -> Iterator[Any]:
        rest = range(len(self))
        while rest:
            try:
                for batch in _batches.fetch(self._helper, self._path, rest):
                    rest = rest[batch.size :]
                    yield from batch.records()
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
            # The records of a batch that has failed are sound up to the one that is to blame.
            for position in rest[: _batches.MAX_ROWS]:
                yield self[position]
            rest = rest[_batches.MAX_ROWS :]

    def batch(self, positions: Iterable[int]) -> dict[str, Any]:
        """The records at these positions, as one dict.

        A feature that has one shape in all records of the collection is one array, with a first axis
        for the records. Any other is a list, with None for a record that lacks it. Records with no
        features are a list under the key "".
        """
        wanted = self._positions(positions)
        return _batches.columns_of(_batches.fetch(self._helper, self._path, wanted), len(wanted))

    def read(self, path: str | os.PathLike[str]) -> bytes:
        """All of a file, such as "images/42.jpg"."""
        return _files.read_to_end(self._helper, self._below(path))

    def open(self, path: str | os.PathLike[str]) -> io.BufferedReader:
        """A file, such as "all.parquet", as a binary file that can seek."""
        return io.BufferedReader(_files.File(self._helper, self._below(path)), BUFFER_SIZE)

    def listdir(self, path: str | os.PathLike[str] = "") -> list[str]:
        """The names in a folder, in the order of a mount. Operators are not listed."""
        return [name for name, _ in _files.entries(self._helper, self._below(path), False)]

    def filesystem(self) -> RecordFileSystem:
        """The view's files as an fsspec filesystem. It needs fsspec."""
        from .filesystem import RecordFileSystem

        return RecordFileSystem(self)

    @property
    def info(self) -> dict[str, Any]:
        """The content of info.json. At the root, that describes the shards, features and classes."""
        return dict(json.loads(self.read("info.json")))

    def close(self) -> None:
        """Releases the collection, and so closes all views of it. The program's end does that too."""
        self._helper.close()

    def __enter__(self) -> View:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
