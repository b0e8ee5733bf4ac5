"""Predict a group from features: from one by a smoothed table, and from all by boosted trees."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fairaudit.analyses.auc import Roc
from fairaudit.core.giveaway import MOST_BANDS, Binned, Ints
from fairaudit.core.holdout import draw
from fairaudit.core.intervals import Floats
from fairaudit.core.table import divide
from fairaudit.core.totals import Totals

#: The trees learn from this many people in the group and as many outside it, and are tested on as many.
_SAMPLE = 12_000
_MOST_CATEGORIES = 250


def ranked(estimates: Floats, sides: Totals) -> Roc:
    """The curve of estimates for values whose (values, 2) totals are ``sides``."""
    order = np.argsort(estimates)
    flat = Totals(*(part[order].ravel() for part in sides.parts))
    return Roc.of(estimates[order].repeat(2), np.tile([0, 1], len(order)), flat)


def boosted(features: Mapping[str, Binned], member: NDArray[np.bool_], halves: tuple[Totals, Totals], seed: int) -> Roc:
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
    feature: Binned, entries: Ints, member: NDArray[np.bool_], rng: np.random.Generator
) -> list[tuple[Any, bool]]:
    """A feature's columns for the trees, and whether each is categorical. ``member`` covers the first entries.

    Values too many for the trees are given as the group's share among the other training rows with that value.
    """
    values, size = feature.values[entries], len(feature.bands)
    if size <= _MOST_CATEGORIES:
        if not feature.ordered:
            return [(values, True)]
        if size > MOST_BANDS:
            return [(feature.bands[values], False)]
    fold = np.append(rng.integers(5, size=len(member)), np.full(len(entries) - len(member), 5))
    cells = (fold * size + values)[: len(member)]
    hits, rows = (np.bincount(cells, amount, 6 * size).reshape(6, size) for amount in (member, None))
    prior = member.mean()
    share = ((hits.sum(axis=0) - hits + 2 * prior) / (rows.sum(axis=0) - rows + 2))[fold, values]
    return [(share, False), (feature.bands[values], False)] if feature.ordered else [(share, False)]
