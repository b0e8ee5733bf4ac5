"""The count table: people by group, label and prediction. Every fairness figure is a function of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute
from fairaudit.core.people import Decisions
from fairaudit.core.sampling import count_persons, effective_size, products
from fairaudit.core.totals import Totals
from fairaudit.metrics import Rate

#: A table's columns: the confusion cells; positive and negative with no label; no prediction.
COLUMNS = ("tp", "fp", "fn", "tn", "unlabelled_positive", "unlabelled_negative", "unpredicted")

CONFUSION, UNLABELLED, DECIDED, UNPREDICTED = slice(4), slice(4, 6), slice(6), 6

# The column by prediction and then by label, each in the order unknown, 0, 1.
_COLUMN = np.array([6, 6, 6, 5, 3, 2, 4, 1, 0])


@dataclass(frozen=True, eq=False)
class Proportions:
    """One rate in each group: ``hits`` of ``total`` people.

    ``value`` is the weighted share, NaN where it is undefined, and ``size`` the effective sample size. Where people
    have several rows, ``hits`` and ``total`` count rows, and ``persons`` is the effective number of people.
    """

    hits: NDArray[np.int64]
    total: NDArray[np.int64]
    value: NDArray[np.float64]
    size: NDArray[np.float64]
    weighted: bool = False
    persons: NDArray[np.float64] | None = None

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
        persons = None if rates[0].persons is None else np.array([rate.persons for rate in rates])
        return cls(hits, total, value, size, rates[0].weighted, persons)

    @property
    def heads(self) -> NDArray[Any]:
        """How many different people each share rests on."""
        return self.total if self.persons is None else self.persons

    @cached_property
    def defined(self) -> NDArray[np.bool_]:
        return ~np.isnan(self.value)

    def take(self, index: Any) -> "Proportions":
        parts = self.hits[index], self.total[index], self.value[index], self.size[index]
        return Proportions(*parts, self.weighted, None if self.persons is None else self.persons[index])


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
    shares = Proportions.of(cells.people @ top, cells.people @ bottom)
    if cells.weighted or cells.products is not None:
        value = np.minimum(divide(cells.weight @ top, cells.weight @ bottom), 1)
        size, persons = effective_size(cells, top, bottom - top, value)
        shares = Proportions(shares.hits, shares.total, value, size, cells.weighted, persons)
    if rate.needs_labels and cells.people[..., UNLABELLED].any():
        shares = replace(shares, value=np.where(blind_to(cells, rate), np.nan, shares.value))
    return shares


def blind_to(cells: Totals, rate: Rate) -> NDArray[np.bool_]:
    """Where a rate needs the labels of a decision that has none, as when only approved loans have an outcome.

    A stray person or two among many, who happen to have no label, do not count.
    """
    labelled = cells.people[..., CONFUSION].reshape(*cells.people.shape[:-1], 2, 2).any(axis=-1)
    needed = rate.masks[1].reshape(2, 2).any(axis=1) & rate.needs_labels
    many = cells.people[..., UNLABELLED] > np.minimum(4, cells.people.sum(axis=-1, keepdims=True) / 20)
    return np.asarray((needed & ~labelled & many).any(axis=-1))


@dataclass(frozen=True, eq=False)
class CountTable:
    """One attribute's counts: ``cells`` is (groups, COLUMNS), and ``unknown`` (COLUMNS,) for no group.

    Attributes:
        distinct: How many different people each group has, where people have several rows.
        unpredicted_labels: (groups, 2). The weight of those with no prediction whose label is positive, and negative.
    """

    name: str
    groups: tuple[str, ...]
    cells: Totals
    unknown: Totals
    distinct: NDArray[np.int64] | None = None
    unpredicted_labels: NDArray[np.float64] | None = None
    _shares: dict[Rate, Proportions] = field(default_factory=dict, init=False, repr=False)

    def shares(self, rate: Rate) -> Proportions:
        if rate not in self._shares:
            self._shares[rate] = shares_of(self.cells, rate)
        return self._shares[rate]

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """People in each group who have a prediction."""
        return np.asarray(self.cells.people[:, DECIDED].sum(axis=1))

    @property
    def persons(self) -> NDArray[np.int64]:
        """People in each group. Those with no prediction count, or a model could hide a group by skipping it."""
        return self.cells.people.sum(axis=1) if self.distinct is None else self.distinct

    def take(self, keep: NDArray[np.bool_]) -> "CountTable":
        if keep.all():
            return self
        groups = tuple(group for group, kept in zip(self.groups, keep, strict=True) if kept)
        return self._with(groups, lambda part: part[keep])

    def with_sum(self, name: str, chosen: NDArray[np.bool_]) -> "CountTable":
        """The table with one more group, which is some of the others together."""
        return self._with((*self.groups, name), lambda part: np.concatenate([part, [part[chosen].sum(axis=0)]]))

    def _with(self, groups: tuple[str, ...], change: Callable[[Any], Any]) -> "CountTable":
        extras: Any = (None if part is None else change(part) for part in (self.distinct, self.unpredicted_labels))
        return CountTable(self.name, groups, self.cells.map(change), self.unknown, *extras)


def column_of(decisions: Decisions) -> NDArray[np.int64]:
    """Each entry's index into COLUMNS."""
    label = decisions.people.label
    return _COLUMN.take(3 * decisions.predicted + (3 if label is None else 4 + label))


def count_cells(decisions: Decisions, codes: NDArray[Any], size: int) -> Totals:
    """Sum the people into (size, COLUMNS) totals, by codes from 0 to ``size`` - 1."""
    people, columns = decisions.people, column_of(decisions)
    flat = people.totals.sum_by(codes * len(COLUMNS) + columns, size * len(COLUMNS))
    cells = flat.map(lambda part: part.reshape(size, len(COLUMNS)))
    if people.person is None:
        return cells
    return replace(cells, products=products(people.person, people.totals.weight, codes, size, columns, len(COLUMNS)))


def tabulate(decisions: Decisions, attribute: Attribute) -> CountTable:
    """Count one model's decisions by one attribute. Groups with nobody in them are left out."""
    people, codes, size = decisions.people, attribute.codes + 1, len(attribute.groups) + 1
    cells = count_cells(decisions, codes, size)
    distinct = None if people.person is None else count_persons(people.person, codes, size)[1:]
    labels: Any = None
    if people.label is not None and cells.people[:, UNPREDICTED].any():
        skipped = people.totals.weight * (decisions.predicted < 0)
        labels = np.column_stack([np.bincount(codes, skipped * (people.label == side), size)[1:] for side in (1, 0)])
    table = CountTable(attribute.name, attribute.groups, cells.take(slice(1, None)), cells.take(0), distinct, labels)
    return table.take(table.cells.people.sum(axis=1) > 0)
