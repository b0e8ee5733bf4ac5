"""The count table: people by group, label and prediction. Every fairness figure is a function of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute
from fairaudit.core.people import Decisions
from fairaudit.core.totals import Totals
from fairaudit.metrics import Rate

#: A table's columns: the confusion cells; positive and negative with no label; no prediction.
COLUMNS = ("tp", "fp", "fn", "tn", "unlabelled_positive", "unlabelled_negative", "unpredicted")

# The column by prediction and then by label, each in the order unknown, 0, 1.
_COLUMN = np.array([6, 6, 6, 5, 3, 2, 4, 1, 0])


@dataclass(frozen=True, eq=False)
class Proportions:
    """One rate in each group: ``hits`` of ``total`` people.

    ``value`` is the weighted share, NaN where it is 0/0, and ``size`` the effective sample size.
    """

    hits: NDArray[np.int64]
    total: NDArray[np.int64]
    value: NDArray[np.float64]
    size: NDArray[np.float64]
    weighted: bool = False

    @classmethod
    def of(cls, hits: Any, total: Any) -> "Proportions":
        """Plain counts, with no weights."""
        hits, total = np.asarray(hits, dtype=np.int64), np.asarray(total, dtype=np.int64)
        return cls(hits, total, divide(hits, total), total.astype(float))

    @classmethod
    def stack(cls, rates: Sequence["Proportions"]) -> "Proportions":
        """Several rates of the same groups, one to a row."""
        hits, total, value, size = (
            np.array(part) for part in zip(*((r.hits, r.total, r.value, r.size) for r in rates), strict=True)
        )
        return cls(hits, total, value, size, rates[0].weighted)

    @cached_property
    def defined(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.value)

    def take(self, index: Any) -> "Proportions":
        return Proportions(self.hits[index], self.total[index], self.value[index], self.size[index], self.weighted)


def divide(top: Any, bottom: Any) -> NDArray[np.float64]:
    """``top / bottom``, and NaN where ``bottom`` is 0."""
    return np.asarray(top / np.where(bottom > 0, bottom, np.nan))


@cache
def rate_masks(rate: Rate) -> NDArray[np.int64]:
    """A rate's numerator and denominator over COLUMNS. One that needs no labels takes in unlabelled people."""
    masks = rate.masks
    unlabelled = masks[:, [0, 2]] * (not rate.needs_labels)
    return np.hstack([masks, unlabelled, np.zeros((2, 1), dtype=np.int64)])


def shares_of(cells: Totals, rate: Rate) -> Proportions:
    """A rate from totals whose last axis is COLUMNS."""
    top, bottom = rate_masks(rate)
    if not cells.weighted:
        return Proportions.of(cells.people @ top, cells.people @ bottom)
    weight = cells.weight @ bottom
    size = np.nan_to_num(divide(weight**2, cells.weight_sq @ bottom))
    value = np.minimum(divide(cells.weight @ top, weight), 1)
    return Proportions(cells.people @ top, cells.people @ bottom, value, size, weighted=True)


@dataclass(frozen=True, eq=False)
class CountTable:
    """One attribute's counts: ``cells`` is (groups, COLUMNS), and ``unknown`` (COLUMNS,) for no group."""

    name: str
    groups: tuple[str, ...]
    cells: Totals
    unknown: Totals
    _shares: dict[Rate, Proportions] = field(default_factory=dict, init=False, repr=False)

    def shares(self, rate: Rate) -> Proportions:
        if rate not in self._shares:
            self._shares[rate] = shares_of(self.cells, rate)
        return self._shares[rate]

    @property
    def sizes(self) -> NDArray[np.int64]:
        """People in each group who have a prediction."""
        return np.asarray(self.cells.people[:, :-1].sum(axis=1))

    def take(self, keep: NDArray[np.bool_]) -> "CountTable":
        if keep.all():
            return self
        groups = tuple(group for group, kept in zip(self.groups, keep, strict=True) if kept)
        return CountTable(self.name, groups, self.cells.take(keep), self.unknown)


def column_of(decisions: Decisions) -> NDArray[np.int64]:
    """Each entry's index into COLUMNS."""
    label = decisions.people.label
    return _COLUMN.take(3 * decisions.predicted + (3 if label is None else 4 + label))


def count_cells(decisions: Decisions, codes: NDArray[Any], size: int) -> Totals:
    """Sum the people into (size, COLUMNS) totals, by codes from 0 to ``size`` - 1."""
    flat = decisions.people.totals.sum_by(codes * len(COLUMNS) + column_of(decisions), size * len(COLUMNS))
    return Totals(*(part.reshape(size, len(COLUMNS)) for part in flat.parts))


def tabulate(decisions: Decisions, attribute: Attribute) -> CountTable:
    """Count one model's decisions by one attribute. Groups with nobody in them are left out."""
    cells = count_cells(decisions, attribute.codes + 1, len(attribute.groups) + 1)
    table = CountTable(attribute.name, attribute.groups, cells.take(slice(1, None)), cells.take(0))
    return table.take(table.cells.people.sum(axis=1) > 0)
