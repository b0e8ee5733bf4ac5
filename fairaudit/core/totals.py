"""How many rows, people and weights stand behind each entry of a table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Totals:
    """What each entry stands for: rows of input, people, and the people's weights, summed and squared.

    Where a person has several rows, ``people`` counts the rows. A count table then has ``products``, with one more
    axis: for each two columns, the sum over persons of their weight in the one times their weight in the other.
    """

    rows: NDArray[np.int64]
    people: NDArray[np.int64]
    weight: NDArray[np.float64]
    weight_sq: NDArray[np.float64]
    products: NDArray[np.float64] | None = None

    @classmethod
    def of_rows(cls, n: int, weight: Any = None, count: Any = None) -> Self:
        """One entry a row. ``weight`` holds sampling weights, ``count`` how many people each row is."""
        rows = np.broadcast_to(np.int64(1), n)
        if weight is not None:
            weights = np.asarray(weight, dtype=float)
            return cls(rows, rows, weights, weights**2)
        if count is None:
            ones = np.broadcast_to(1.0, n)
            return cls(rows, rows, ones, ones)
        people = np.asarray(count, dtype=float)
        return cls(rows, people.astype(np.int64), people, people)

    @classmethod
    def of_people(cls, people: NDArray[np.int64]) -> Self:
        """Entries that each stand for so many rows of one person."""
        weight = people.astype(float)
        return cls(people, people, weight, weight)

    @cached_property
    def weighted(self) -> bool:
        """Whether sampling weights are in play, so that a rate is not a plain count over a count."""
        return not (self._unit or all(np.array_equal(part, self.people) for part in (self.weight, self.weight_sq)))

    @property
    def _unit(self) -> bool:
        """Whether this is still the ones that ``of_rows`` gave, which take no memory and need no adding."""
        return all(part.strides == (0,) and len(part) > 1 and part[0] == 1 for part in self.parts)

    @property
    def parts(self) -> tuple[NDArray[Any], ...]:
        return self.rows, self.people, self.weight, self.weight_sq

    def take(self, index: Any) -> "Totals":
        if self._unit and isinstance(index, np.ndarray) and index.ndim == 1:
            return Totals.of_rows(int(index.sum()) if index.dtype == bool else len(index))
        return self.map(lambda part: part[index])

    def map(self, change: Callable[[NDArray[Any]], NDArray[Any]]) -> "Totals":
        """Apply a function of the leading axes to every part."""
        rows, people, weight, weight_sq = map(change, self.parts)
        return Totals(rows, people, weight, weight_sq, None if self.products is None else change(self.products))

    def sum_by(self, codes: NDArray[Any], size: int) -> "Totals":
        """Sum the entries that share a code, for codes from 0 to ``size`` - 1."""
        if self._unit:
            return Totals.of_people(np.bincount(codes, minlength=size))
        rows, people, weight, weight_sq = (np.bincount(codes, part, size) for part in self.parts)
        return Totals(rows.astype(np.int64), people.astype(np.int64), weight.astype(float), weight_sq.astype(float))
