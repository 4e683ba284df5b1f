"""What views, their maps and their mixtures have in common."""

from __future__ import annotations

import abc
import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

T = TypeVar("T", covariant=True)
U = TypeVar("U")

ITERATION_BATCH = 64


def _is_truth_value(index: object) -> bool:
    """Those of Python, NumPy and PyTorch would pass for the positions 0 and 1."""
    return type(index) is not int and "bool" in str(getattr(index, "dtype", type(index)))


class Records(Sequence[T]):
    """A sequence that is quickest to read in batches. It is a map-style data set for PyTorch."""

    @abc.abstractmethod
    def _take(self, positions: Sequence[int]) -> list[T]:
        """The positions are in range."""

    def _slice(self, positions: range) -> Records[T]:
        return _Slice(self, positions)

    def _positions(self, indexes: Iterable[int]) -> list[int]:
        count, given = len(self), list(indexes)
        if not given:
            return []
        if _is_truth_value(given[0]):
            raise TypeError(
                "positions cannot be booleans; for a mask, give numpy.flatnonzero(mask)"
            )
        positions = list(map(operator.index, given))
        lowest, highest = min(positions), max(positions)
        if lowest < -count or highest >= count:
            wrong = highest if highest >= count else lowest
            raise IndexError(f"index {wrong} is out of range for {count} records")
        return [position % count for position in positions] if lowest < 0 else positions

    @overload
    def __getitem__(self, index: int) -> T: ...

    @overload
    def __getitem__(self, index: slice) -> Records[T]: ...

    def __getitem__(self, index: int | slice) -> T | Records[T]:
        if isinstance(index, slice):
            return self._slice(range(len(self))[index])
        return self.__getitems__([index])[0]

    def __getitems__(self, indexes: Iterable[int]) -> list[T]:
        """The items at these indexes, fetched together. PyTorch's DataLoader calls this."""
        return self._take(self._positions(indexes))

    def __iter__(self) -> Iterator[T]:
        positions = range(len(self))
        for first in positions[::ITERATION_BATCH]:
            yield from self._take(positions[first : first + ITERATION_BATCH])

    def map(self, function: Callable[[T], U]) -> Records[U]:
        """The results of `function`, which runs whenever an item is read, in the reader's process."""
        return _Map(self, function)


class _Slice(Records[T]):
    def __init__(self, source: Records[T], positions: range) -> None:
        self._source, self._range = source, positions

    def __len__(self) -> int:
        return len(self._range)

    def __repr__(self) -> str:
        return f"({self._source!r})[{self._range!r}]"

    def _take(self, positions: Sequence[int]) -> list[T]:
        return self._source._take([self._range[position] for position in positions])


class _Map(Records[T]):
    def __init__(self, source: Records[Any], function: Callable[[Any], T]) -> None:
        self._source, self._function = source, function

    def __len__(self) -> int:
        return len(self._source)

    def __repr__(self) -> str:
        name = getattr(self._function, "__qualname__", type(self._function).__qualname__)
        return f"({self._source!r}).map({name})"

    def __iter__(self) -> Iterator[T]:
        return (self._function(item) for item in self._source)

    def _take(self, positions: Sequence[int]) -> list[T]:
        return [self._function(item) for item in self._source._take(positions)]
