"""The files of a view for fsspec, and so for pandas, pyarrow, DuckDB and Hugging Face."""

from __future__ import annotations

import datetime
import errno
import os
import posixpath
import weakref
from collections.abc import Sequence
from typing import Any, BinaryIO

from fsspec import AbstractFileSystem

from . import _files
from . import open as open_collection
from ._connection import Verb
from ._helper import Invocation
from ._view import View

# Libraries make a filesystem for each file and each thread. Those that are alive share a helper.
_roots: weakref.WeakValueDictionary[Invocation, View] = weakref.WeakValueDictionary()


class RecordFileSystem(AbstractFileSystem):  # type: ignore[misc]
    """The protocol `recordfs://PATH`.

    `source` is a view, a source, or a list of sources. The options are those of `recordfs.open`.
    """

    protocol = "recordfs"
    cachable = False  # a cached one would keep its helper, and old data, for good

    def __init__(
        self, source: View | str | os.PathLike[str] | Sequence[str], **options: Any
    ) -> None:
        super().__init__()
        if isinstance(source, View):
            if options:
                raise TypeError("a view has its options already")
            self._view = source
            return
        sources = [source] if isinstance(source, (str, os.PathLike)) else list(source)
        invocation = Invocation.of(sources, options)
        root = _roots.get(invocation)
        self._view = open_collection(*sources, **options) if root is None else root
        _roots[invocation] = self._view

    @classmethod
    def _strip_protocol(cls, path: Any) -> Any:
        if isinstance(path, list):
            return [cls._strip_protocol(each) for each in path]
        return super()._strip_protocol(path).lstrip("/")

    def _describe(self, name: str, size: int | None) -> dict[str, Any]:
        kind = "directory" if size is None else "file"
        time = self._view._helper.likeness["time"]
        return {"name": name, "size": size or 0, "type": kind, "mtime": time}

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        """It also finds what no listing shows, such as operators and `all.parquet`."""
        path = self._strip_protocol(path)
        return self._describe(path, self._view._helper.ask(Verb.STAT, self._view._below(path)))

    def ls(self, path: str, detail: bool = True, **_: Any) -> list[Any]:
        path = self._strip_protocol(path)
        try:
            entries = _files.entries(self._view._helper, self._view._below(path), detail)
            found = [self._describe(posixpath.join(path, name), size) for name, size in entries]
        except NotADirectoryError:
            found = [self.info(path)]
        return found if detail else [entry["name"] for entry in found]

    def modified(self, path: str) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.info(path)["mtime"], datetime.timezone.utc)

    def _open(self, path: str, mode: str = "rb", **_: Any) -> BinaryIO:
        if mode != "rb":
            raise OSError(errno.EROFS, os.strerror(errno.EROFS), path)
        file = self._view.open(path)
        file.size = self.size(path)  # type: ignore[attr-defined]
        return file
