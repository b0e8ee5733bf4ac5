"""A grid over the numbers, so that counts of a continuous column stay small however many rows there are."""

import math
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.sources.engine import Parameters

#: So many cells leave almost every value alone in its own.
FINEST = 2**36

# Cells over a narrower width would overflow. Such a stretch is parted value by value.
_NARROWEST = 1e-290

_STRETCHES = 16
_FEW_VALUES = 4


class Stretch(NamedTuple):
    """From `start` up to the next stretch, x is in cell floor((x - origin) × cells / width)."""

    start: float
    origin: float = 0.0
    width: float = 1.0
    cells: int = 0


@dataclass(frozen=True)
class Grid:
    """Numbers each value's cell: its place among the `stretches`, plus how many `edges` it has reached.

    Every step is monotone in floating point, so each cell is an interval.
    """

    stretches: tuple[Stretch, ...] = (Stretch(-math.inf),)
    edges: tuple[float, ...] = ()

    @classmethod
    def fitting(cls, sample: NDArray[np.float64], cells: int) -> "Grid":
        """Even cells over the sample's range or, where those would be crowded, between its quantiles."""
        values, sizes = np.unique(sample[~np.isnan(sample)], return_counts=True)
        if len(values) < 2:
            return cls()
        if len(values) <= _FEW_VALUES * cells and len(values) <= sizes.sum() / 10:
            cells *= 4 * _FEW_VALUES  # Scores with few values, such as points, fill few cells and stay exact.
        even = cls().divide(values[0], values[-1], cells)
        _, cell, distinct = np.unique(even.cells(values), return_inverse=True, return_counts=True)
        crowd = crowded_share(cells) * sizes.sum()
        if not (np.bincount(cell, sizes)[distinct > 1] > crowd).any():
            return even
        grid = cls()
        ranks = np.searchsorted(sizes.cumsum(), np.linspace(0, sizes.sum(), _STRETCHES + 1))
        for low, high in pairwise(values[np.unique(ranks)]):
            grid = grid.divide(low, high, max(1, cells // _STRETCHES))
        for common in values[sizes > crowd / 2]:
            grid = grid.isolate(common)
        return grid

    def split(self, at: float) -> "Grid":
        """No cell holds both a value below `at` and one at or above it."""
        return replace(self, edges=tuple(sorted({*self.edges, float(at)})))

    def isolate(self, value: float) -> "Grid":
        """Give one value a cell to itself."""
        return self.split(value).split(math.nextafter(value, math.inf))

    def divide(self, low: float, high: float, cells: int) -> "Grid":
        """Give the values from `low` to `high`, which is greater, so many even cells of their own."""
        if high - low < _NARROWEST:
            return self.isolate(low).isolate(high)
        end = math.nextafter(high, math.inf)
        new = Stretch(float(low), float(low), float(high - low), cells)
        resumed = [stretch for stretch in self.stretches if stretch.start <= end][-1]._replace(start=end)
        below, above = [s for s in self.stretches if s.start < low], [s for s in self.stretches if s.start > end]
        return replace(self, stretches=(*below, new, resumed, *above))

    @property
    def _firsts(self) -> list[int]:
        """Each stretch's first cell, and then the cell of infinity. Minus infinity has cell 0."""
        return list(accumulate((stretch.cells + 1 for stretch in self.stretches), initial=1))

    def cells(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        start, origin, width, cells = map(np.array, zip(*self.stretches, strict=True))
        i = np.searchsorted(start, values, side="right") - 1
        with np.errstate(invalid="ignore"):
            within = np.where(np.isinf(values), np.sign(values), np.floor((values - origin[i]) * (cells[i] / width[i])))
        return np.asarray(np.array(self._firsts)[i] + within + np.searchsorted(self.edges, values, side="right"))

    def sql(self, column: str, parameters: Parameters) -> str:
        """`cells` as SQL: a binary search for the stretch, then arithmetic. NULL stays NULL."""
        firsts = self._firsts

        def search(low: int, high: int) -> str:
            if high - low > 1:
                middle = (low + high) // 2
                start = parameters.bind(self.stretches[middle].start)
                return f"CASE WHEN {column} < {start} THEN {search(low, middle)} ELSE {search(middle, high)} END"
            _, origin, width, cells = self.stretches[low]
            if not cells:
                return f"{firsts[low]} + CAST(isinf({column}) AS DOUBLE) * sign({column})"
            return f"{firsts[low]} + floor(({column} - {parameters.bind(origin)}) * {parameters.bind(cells / width)})"

        size = firsts[-1] + len(self.edges) + 1
        kind = "USMALLINT" if size < 2**16 else "DOUBLE"
        parts = [search(0, len(self.stretches)), *(f"{column} >= {parameters.bind(edge)}" for edge in self.edges)]
        cell = " + ".join(f"CAST({part} AS {kind})" for part in parts)
        # The remainder changes nothing. It shows DuckDB how few the cells are, which then need no hashing.
        return f"({cell}) % {size}" if kind == "USMALLINT" else cell


def crowded_share(cells: int) -> float:
    """A cell with more than this share of the rows is too coarse, unless they all have one value."""
    return min(12 / cells, 0.125)
