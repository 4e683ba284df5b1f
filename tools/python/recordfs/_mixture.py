"""Views of different collections, interleaved by weight."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy

from ._sequences import Records

T = TypeVar("T", covariant=True)

MAX_WEIGHT = 1_000_000
SHARES = 720_720  # fractions are rounded to these, which all numbers up to 16 divide


def _whole_weights(weights: list[float]) -> list[int]:
    """The order depends only on their ratios."""
    if not all(0 < weight < math.inf for weight in weights):
        raise ValueError("each weight must be above 0")
    if any(weight != int(weight) for weight in weights):
        total = sum(weights)
        weights = [max(1, round(weight / total * SHARES)) for weight in weights]
    divisor = math.gcd(*map(int, weights))
    whole = [int(weight) // divisor for weight in weights]
    if sum(whole) > MAX_WEIGHT:
        raise ValueError("the weights add up past the limit of 1,000,000; give them as fractions")
    return whole


class _Mixture(Records[T]):
    def __init__(self, members: list[Records[T]], weights: list[int], count: int) -> None:
        self._members, self._weights, self._count = members, weights, count
        # The order repeats once each member has given as many records as its weight.
        member = numpy.repeat(numpy.arange(len(weights)), weights)
        index = numpy.concatenate([numpy.arange(weight) for weight in weights])
        order = numpy.argsort((2 * index + 1) / numpy.array(weights)[member], kind="stable")
        self._period = numpy.stack([member[order], index[order]], axis=1)

    def __reduce__(self) -> tuple[Any, ...]:
        return _Mixture, (self._members, self._weights, self._count)

    def __len__(self) -> int:
        return self._count

    def __repr__(self) -> str:
        return f"recordfs.mix({self._members!r}, {self._weights!r}, {self._count})"

    def _take(self, positions: Sequence[int]) -> list[T]:
        wanted: dict[int, dict[int, int]] = {}  # for each member, its position by the row here
        for row, position in enumerate(positions):
            rounds, place = divmod(position, len(self._period))
            number, index = self._period[place].tolist()
            own = (rounds * self._weights[number] + index) % len(self._members[number])
            wanted.setdefault(number, {})[row] = own
        items: dict[int, T] = {}
        for number, rows in wanted.items():
            items.update(zip(rows, self._members[number]._take(list(rows.values()))))
        return [items[row] for row in range(len(positions))]


def mix(views: Iterable[Records[T]], weights: Iterable[float], count: int) -> Records[T]:
    """Interleaves views, or their maps, into a sequence of `count` items.

    The order is that of the operator `mix-`: with the weights 7 and 3, every 10 items have 7 of the
    first view. The views can be of different collections. One that runs out starts again.
    """
    members, weights, count = list(views), list(weights), operator.index(count)
    if not all(isinstance(member, Records) for member in members):
        raise TypeError("only views, their maps and their mixtures can be mixed")
    if not members or len(members) != len(weights):
        raise ValueError("give at least one view, and one weight for each view")
    if count < 0:
        raise ValueError("the count cannot be negative")
    for member in members:
        if not member:
            raise ValueError(f"{member!r} is empty")
    return _Mixture(members, _whole_weights(weights), count)
