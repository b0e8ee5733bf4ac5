"""Find the columns and values that a model should not read."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.column import Column
from fairaudit.columns.groups import Attribute
from fairaudit.columns.spelling import fold
from fairaudit.core.giveaway import Binned, Ints, giveaway_values, telling
from fairaudit.learning.rounding import roundest
from fairaudit.learning.withholding import Finding

_ALPHA = 0.05
_FEW_VALUES = 64
#: A column restates another if it gets wrong at most this share of the rows outside the largest class,
_SLIPS = 0.02
#: and those are at least so many.
_FEWEST = 5
#: Pooling goes on until a group's outsiders are this part as common in the pool as they are among everyone.
_MIXED = 1 / 4
#: A number is left out where pooling would leave less than this share of its rows.
_LEFT = 0.05
#: One cut of a number is tried against this many of the largest groups.
_MOST_CUT = 20


@dataclass(frozen=True, eq=False)
class Screen:
    """One row for each person, with what their columns are compared with.

    Attributes:
        own: The user's own predictions or scores.
        label: The label's name, if columns that restate it are looked for.
        least_rows: The fewest rows that a value needs to be named.
    """

    y: NDArray[np.uint8]
    attributes: Sequence[Attribute]
    own: pd.DataFrame
    label: str | None
    first_half: NDArray[np.bool_]
    least_rows: int

    def finding(self, cells: pd.Series, n_columns: int) -> Finding | None:
        """What is wrong with a column, if anything."""
        name, column = str(cells.name), Column(cells)
        names = [part for attribute in self.attributes for part in attribute.parts or [attribute.name]]
        if fold(name) in map(fold, names):
            return Finding(name, "sensitive", "is a sensitive column")
        if any(fold(name) == fold(other) or _copies(column, Column(own)) for other, own in self.own.items()):
            return Finding(name, "prediction", "is your own prediction")
        classes = [attribute.codes for attribute in self.attributes] + [self.y] * (self.label is not None)
        if not _may_tell(column, classes):
            return None
        binned = Binned.of(cells, max([2, *(len(attribute.groups) for attribute in self.attributes)]))
        for attribute in self.attributes:
            if restates(column, binned, attribute.codes):
                return Finding(name, "sensitive", f"restates {attribute.name}")
        if self.label is not None and restates(column, binned, self.y.astype(np.int64)):
            return Finding(name, "leak", f"restates {self.label}")

        marked, given = np.zeros(len(cells), dtype=bool), []
        for attribute in self.attributes:
            values = giveaway_values(binned, attribute.codes, self.first_half, _ALPHA / n_columns)
            if values.any():
                marked |= values.sum(axis=1)[binned.values] > 0
                given.append(attribute)
        if not given:
            return None
        reason = f"gives away {' and '.join(attribute.name for attribute in given)}"
        if cells.dtype.kind in "iuf":
            return Finding(name, "proxy", reason, span=_span(column, marked, given))
        if cells.dtype.kind in "bmM":
            return Finding(name, "proxy", reason)
        return Finding(name, "proxy", reason, self._pool(column, marked, given), column.matching)

    def _pool(self, column: Column, marked: NDArray[np.bool_], given: Sequence[Attribute]) -> tuple[str | None, ...]:
        """The marked values, and as many others as hide them, taking first those whose labels are most alike.

        Nothing is returned where no value would be left outside the pool.
        """
        codes, names = column.categories[0] + 1, [None, *column.names]
        sizes = np.bincount(codes, minlength=len(names))
        common = np.flatnonzero(sizes >= self.least_rows)
        inside = np.bincount(codes, marked, len(names))[common] > 0
        distance = np.abs(np.bincount(codes, self.y, len(names))[common] / sizes[common] - self.y[marked].mean())
        spelt = np.array([names[code] or "" for code in common])
        order = common[np.lexsort((spelt, -sizes[common], np.where(inside, -1, distance)))]
        place = np.full(len(names), len(order))
        place[order] = np.arange(len(order))
        count = max(int(inside.sum()), 2)
        count += int(np.append(_mixed(place[codes], len(order), given)[count - 1 :], True).argmax())
        return tuple(names[code] for code in order[:count]) if inside.any() and count < len(order) else ()


def restates(column: Column, binned: Binned, classes: Ints) -> bool:
    """Whether a column all but settles each row's class, by its values or by one cut. -1 is no class."""
    known = classes >= 0
    classes, values = classes[known], binned.values[known]
    sizes = np.bincount(classes, minlength=1)
    others = len(classes) - sizes.max()
    if others < _FEWEST:
        return False
    table = np.bincount(values * len(sizes) + classes, minlength=len(binned.bands) * len(sizes))
    if len(classes) - table.reshape(-1, len(sizes)).max(axis=1).sum() <= _SLIPS * others:
        return True
    if not binned.ordered:
        return False
    numbers = (column.seconds if column.values.dtype.kind == "M" else column.numbers)[known]
    levels, rank = np.unique(numbers[~np.isnan(numbers)], return_inverse=True)
    for code in np.argsort(-sizes, kind="stable")[: 1 if len(sizes) == 2 else _MOST_CUT]:
        member, rarer = classes == code, min(sizes[code], len(classes) - sizes[code])
        unknown = min(side[np.isnan(numbers)].sum() for side in (member, ~member))
        member = member[~np.isnan(numbers)]
        # Each cut's errors if the members are those above it. The other way round it makes the rest.
        errors = (~member).sum() + np.append(0, np.bincount(rank, 2.0 * member - 1, len(levels)).cumsum())
        if rarer >= _FEWEST and unknown + min(errors.min(), len(member) - errors.max()) <= _SLIPS * rarer:
            return True
    return False


def _may_tell(column: Column, divisions: Sequence[NDArray[Any]]) -> bool:
    """False where a column has few values and none is telling, which spares most columns the tests."""
    if not divisions:
        return False
    codes, values = column.distinct
    for classes in divisions if len(values) <= _FEW_VALUES else ():
        size = int(classes.max()) + 2
        table = np.bincount((codes + 1) * size + classes + 1, minlength=(len(values) + 1) * size).reshape(-1, size)[
            :, 1:
        ]
        shares = table / table.sum(axis=1, keepdims=True).clip(1)
        if (telling(shares, table.sum(axis=0) / max(1, table.sum())) & (table > 0)).any():
            return True
    return len(values) > _FEW_VALUES


def _copies(column: Column, other: Column) -> bool:
    """Whether two columns divide the rows alike, and are the same numbers if they have more than two values."""
    (codes, values), (other_codes, other_values) = column.distinct, other.distinct
    both = (codes >= 0) & (other_codes >= 0)
    if len(values) != len(other_values) or len(values) < 2 or 2 * both.sum() < len(both):
        return False
    if len(values) == 2:
        return len(np.unique(codes[both] ^ other_codes[both])) == 1
    return column.numeric and other.numeric and bool(np.allclose(column.numbers[both], other.numbers[both]))


def _mixed(step: Ints, steps: int, attributes: Sequence[Attribute]) -> NDArray[np.bool_]:
    """For each step, whether the rows that have joined by then are mixed enough to give no group away."""
    mixed = np.ones(steps, dtype=bool)
    for attribute in attributes:
        known, size = attribute.codes >= 0, len(attribute.groups)
        cells = np.bincount(step[known] * size + attribute.codes[known], minlength=(steps + 1) * size)
        joined = cells.reshape(-1, size).cumsum(axis=0)
        outside = 1 - joined / joined.sum(axis=1, keepdims=True).clip(1)
        mixed &= (outside[:-1] >= _MIXED * outside[-1]).all(axis=1)
    return mixed


def _span(column: Column, marked: NDArray[np.bool_], given: Sequence[Attribute]) -> Any:
    """The range of the marked numbers, widened until it hides them. None where little else would be left."""
    numbers, known = column.numbers, np.isfinite(column.numbers)
    if (marked & ~known).any():
        return None
    levels, rank, sizes = np.unique(numbers[known], return_inverse=True, return_counts=True)
    reached = sizes.cumsum() / sizes.sum()
    first, last = rank[marked[known]].min(), rank[marked[known]].max()
    # Values join a hundredth of the rows at a time, the nearest first.
    away = np.maximum(np.append(0, reached)[first] - (reached - sizes / sizes.sum()), reached - reached[last])
    joins = np.ceil(100 * away).clip(0).astype(np.int64)
    step = np.full(len(numbers), 101)
    step[known] = joins[rank]
    inside = np.flatnonzero(joins <= np.append(_mixed(step, 101, given), True).argmax())
    if sizes[inside].sum() > (1 - _LEFT) * sizes.sum():
        return None
    ends = levels.astype(float).tolist()
    low = None if inside[0] == 0 else -roundest(-ends[inside[0]], -ends[inside[0] - 1])
    high = None if inside[-1] == len(ends) - 1 else roundest(ends[inside[-1]], ends[inside[-1] + 1])
    return low, high
