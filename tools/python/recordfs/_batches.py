"""Fetching records in batches. core/tree/record_batch.h describes what the helper sends."""

from __future__ import annotations

import array
import collections
import mmap
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from ._connection import Connection, HelperLostError, Verb
from ._helper import RETRIES, Helper

MAX_ROWS = 1024
AHEAD = 2
HUGE_SIZE = 16 << 20
USUAL_SIZE = 1 << 20  # so that a batch stays in the processors' caches until it is copied out

# glibc would give the heap back to the kernel after each batch, and fault it in for the next. Once
# it has freed one block of this size, it keeps up to twice as much.
bytes(HUGE_SIZE)


class Part(NamedTuple):
    """One key's values in consecutive rows. The key is None for records that have no features."""

    key: str | None
    row: int
    values: Any  # a list, or an array with a first axis for the rows
    is_stacked: bool


class Batch(NamedTuple):
    size: int
    parts: list[Part]

    def records(self) -> list[Any]:
        records: list[Any] = [{} for _ in range(self.size)]
        for key, row, values, _ in self.parts:
            if key is None:
                records[row : row + len(values)] = values
                continue
            for record, value in zip(records[row : row + len(values)], values):
                record[key] = value
        return records


def columns_of(batches: Iterable[Batch], size: int) -> dict[str, Any]:
    stacks: dict[str, list[Any]] = {}
    columns: dict[str, Any] = {}
    start = 0
    for batch in batches:
        for key, row, values, is_stacked in batch.parts:
            name = key or ""
            if name not in columns:
                columns[name] = None if is_stacked else [None] * size
            if is_stacked:
                stacks.setdefault(name, []).append(values)
            else:
                columns[name][start + row : start + row + len(values)] = values
        start += batch.size
    for name, arrays in stacks.items():
        columns[name] = numpy.concatenate(arrays) if arrays[1:] else arrays[0]
    return columns


def _copy_out(memory: mmap.mmap, entry: list[Any]) -> Part:
    key, row, how, numbers, *place = entry
    values: Any
    if place:
        values = numpy.ndarray(numbers, place[0], memory, place[1]).copy()
    else:
        edges = iter(numbers)
        values = [memory[start:end] for start, end in zip(edges, edges)]
    return Part(key, row, [values] if how == "list" else values, how == "stacked")


class Asked(NamedTuple):
    connection: Connection
    rows: range  # of the positions


def _ask(helper: Helper, path: str, positions: Sequence[int], rows: range) -> Asked:
    connection, wanted = helper.connect(), positions[rows.start : rows.stop]
    if isinstance(wanted, range) and wanted.step == 1:
        connection.send(Verb.RANGE, path, wanted.start, len(wanted))
    else:
        connection.send(Verb.RECORDS, path, 0, len(wanted), array.array("Q", wanted).tobytes())
    return Asked(connection, rows)


def _fetch(helper: Helper, path: str, positions: Sequence[int], done: int) -> Iterator[Batch]:
    """The helper reads the next batches, on other connections, while this one is used."""
    rest = range(done, len(positions))
    asked = collections.deque([_ask(helper, path, positions, rest[:MAX_ROWS])])
    while asked:
        connection, rows = asked.popleft()
        try:
            table, size, memory_size = connection.receive_json()
            if not asked:
                rest = range(rows.start + size, len(positions))
            elif size < len(rows):
                asked.appendleft(_ask(helper, path, positions, rows[size:]))
            stride = max(1, min(MAX_ROWS, size * USUAL_SIZE // max(memory_size, 1)))
            while rest and len(asked) < (AHEAD if memory_size < HUGE_SIZE else 1):
                asked.append(_ask(helper, path, positions, rest[:stride]))
                rest = rest[stride:]
            memory = connection.memory(memory_size)
            batch = Batch(size, [_copy_out(memory, entry) for entry in table])
        finally:
            helper.release(connection)
        yield batch


def fetch(helper: Helper, path: str, positions: Sequence[int]) -> Iterator[Batch]:
    """If the helper is lost, a new one goes on, with as many tries as `exchange` has."""
    done = losses = 0
    while done < len(positions):
        try:
            for batch in _fetch(helper, path, positions, done):
                done, losses = done + batch.size, 0
                yield batch
        except HelperLostError:
            losses += 1
            if losses > RETRIES:
                raise
            helper.forget_connections()
