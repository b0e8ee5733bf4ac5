"""Predict a group from features: from one by a smoothed table, and from all by boosted trees."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fairaudit.analyses.auc import Roc
from fairaudit.columns.column import Column
from fairaudit.core.holdout import draw
from fairaudit.core.intervals import Floats
from fairaudit.core.table import divide
from fairaudit.core.totals import Totals

Ints = NDArray[np.int64]

#: The shares of a value are drawn towards those of its band, as if by this many more people.
_PRIOR_PEOPLE = 10
_MOST_BANDS = 64
#: Values times groups is kept under this. Past it, the rarest values are told apart by their band alone.
_MOST_CELLS = 1_000_000
#: The trees learn from this many people in the group and as many outside it, and are tested on as many.
_SAMPLE = 12_000
_MOST_CATEGORIES = 250


@dataclass(frozen=True, eq=False)
class Feature:
    """A column as codes. ``values`` numbers each entry's value, and ``bands`` gives each value's band.

    A number's bands are quantiles, with band 0 for missing. The categories of other columns share one band.
    """

    values: Ints
    bands: Ints
    ordered: bool

    @classmethod
    def of(cls, series: pd.Series, groups: int) -> Self:
        column = Column(series)
        ordered = series.dtype.kind in "iufmM"
        if ordered:
            numbers = column.seconds if series.dtype.kind == "M" else column.numbers
            codes, distinct = pd.factorize(numbers)
            sample = np.sort(numbers[codes >= 0][:: 1 + len(numbers) // 100_000])
            count = int(np.clip(np.sqrt(len(sample)) / 3, 4, _MOST_BANDS))
            edges = np.unique(sample[np.arange(1, count) * len(sample) // count] if len(sample) else sample)
            bands = np.append(0, 1 + np.searchsorted(edges, distinct))
        else:
            codes, found = column.distinct
            bands = np.zeros(len(found) + 1, dtype=np.int64)
        # A value that is too rare to learn from becomes its band's "any other value".
        sizes = np.bincount(codes + 1, minlength=len(bands))
        common = np.flatnonzero(sizes > 2)
        common = common[np.argsort(-sizes[common], kind="stable")[: _MOST_CELLS // groups]]
        others = np.arange(bands.max() + 1)
        renumbered = bands.copy()
        renumbered[common] = len(others) + np.arange(len(common))
        return cls(renumbered[codes + 1], np.append(others, bands[common]), ordered)

    def tabulate(self, entries: Ints, groups: Ints, size: int, totals: Totals) -> Totals:
        """The (values, groups) totals of some entries. ``groups`` and ``totals`` are theirs alone."""
        flat = totals.sum_by(self.values[entries] * size + groups, len(self.bands) * size)
        return Totals(*(part.reshape(-1, size) for part in flat.parts))

    def estimate(self, learnt: Totals) -> Floats:
        """Each group's share of each value: the value's own, shrunk to its band's, shrunk to everyone's."""
        counts = learnt.weight * (learnt.people.sum() / learnt.weight.sum())
        in_band = np.zeros((self.bands.max() + 1, counts.shape[1]))
        np.add.at(in_band, self.bands, counts)
        shares: Floats = counts.sum(axis=0) / counts.sum()
        for level, spread in ((in_band, self.bands), (counts, slice(None))):
            shares = (level + _PRIOR_PEOPLE * shares) / (level.sum(axis=1, keepdims=True) + _PRIOR_PEOPLE)
            shares = shares[spread]
        return shares


def against_rest(cells: Totals, everyone: Totals, group: int) -> Totals:
    """(values, 2): everyone else, then one group."""
    sides = ((total - part[:, group], part[:, group]) for part, total in zip(cells.parts, everyone.parts, strict=True))
    return Totals(*(np.maximum(np.column_stack(pair), 0) for pair in sides))


def ranked(estimates: Floats, sides: Totals) -> Roc:
    """The curve of estimates for values whose (values, 2) totals are ``sides``."""
    order = np.argsort(estimates)
    flat = Totals(*(part[order].ravel() for part in sides.parts))
    return Roc.of(estimates[order].repeat(2), np.tile([0, 1], len(order)), flat)


def boosted(
    features: Mapping[str, Feature], member: NDArray[np.bool_], halves: tuple[Totals, Totals], seed: int
) -> Roc:
    """The held-out curve of boosted trees that tell one group from the rest, on samples of each half."""
    rng = np.random.default_rng(seed)
    train, test = (
        np.concatenate(
            [draw(half.weight * side, min(int(half.people[side].sum()), _SAMPLE), rng) for side in (~member, member)]
        )
        for half in halves
    )
    entries = np.concatenate([train, test])
    inputs = [one for feature in features.values() for one in _inputs(feature, entries, member[train], rng)]
    X = np.column_stack([column for column, _ in inputs]).astype(float)
    trees = HistGradientBoostingClassifier(
        max_iter=40,
        learning_rate=0.2,
        max_leaf_nodes=int(np.clip(len(train) // 400, 4, 24)),
        l2_regularization=5,
        categorical_features=[categorical for _, categorical in inputs],
        early_stopping=False,
        random_state=0,
    )
    # On samples this small, threads cost more than they save.
    with threadpool_limits(1, "openmp"):
        estimates = trees.fit(X[: len(train)], member[train]).decision_function(X[len(train) :])
    # An entry that its weight drew several times still holds only its own people.
    unique, first, times = np.unique(test, return_index=True, return_counts=True)
    people = np.minimum(times, halves[1].people[unique])
    order = np.argsort(estimates[first])
    totals = Totals(people, people, times.astype(float), divide(times**2, people)).take(order)
    return Roc.of(estimates[first][order], member[unique][order], totals)


def _inputs(
    feature: Feature, entries: Ints, member: NDArray[np.bool_], rng: np.random.Generator
) -> list[tuple[Any, bool]]:
    """A feature's columns for the trees, and whether each is categorical. ``member`` covers the first entries.

    Values too many for the trees are given as the group's share among the other training rows with that value.
    """
    values, size = feature.values[entries], len(feature.bands)
    if size <= _MOST_CATEGORIES:
        if not feature.ordered:
            return [(values, True)]
        if size > _MOST_BANDS:
            return [(feature.bands[values], False)]
    fold = np.append(rng.integers(5, size=len(member)), np.full(len(entries) - len(member), 5))
    cells = (fold * size + values)[: len(member)]
    hits, rows = (np.bincount(cells, amount, 6 * size).reshape(6, size) for amount in (member, None))
    prior = member.mean()
    share = ((hits.sum(axis=0) - hits + 2 * prior) / (rows.sum(axis=0) - rows + 2))[fold, values]
    return [(share, False), (feature.bands[values], False)] if feature.ordered else [(share, False)]
