"""Split the gap between two groups among the features, by Shapley values on pairs of people.

A person of the lower group is turned into one of the higher, a feature at a time and in a random order. A feature's
contribution is the mean change in the decision at its step. A feature that the model does not read changes nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.analyses.stand_in import banded
from fairaudit.core.holdout import draw
from fairaudit.core.intervals import Floats
from fairaudit.core.totals import Totals

Ints = NDArray[np.int64]
Predict = Callable[[pd.DataFrame], Any]

#: A model is asked about this many cells at a time.
_CELLS_AT_ONCE = 2_000_000


@dataclass(frozen=True, eq=False)
class Pairs:
    """``entries`` is (2, pairs): one of the higher group, and one of the lower. ``persons`` says who each one is.

    ``steps`` is (pairs, features), the change that each feature made. ``residuals`` is (2, pairs), each person's
    decision less the model's.
    """

    entries: Ints
    persons: Ints
    steps: Floats
    residuals: Floats

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Pairs from separate sets of people, as one."""
        persons = [part.persons * len(parts) + i for i, part in enumerate(parts)]
        entries, residuals = (np.hstack([getattr(part, name) for part in parts]) for name in ("entries", "residuals"))
        return cls(entries, np.hstack(persons), np.vstack([part.steps for part in parts]), residuals)


def pair_up(
    sides: Sequence[NDArray[np.bool_]], totals: Totals, person: Ints | None, size: int, rng: np.random.Generator
) -> tuple[Ints, Ints]:
    """Draw so many of each side by weight, and match them at random. Return their entries, and who they are."""
    entries, persons = [], []
    for side in sides:
        drawn = draw(totals.weight * side, size, rng)
        # The draws of an entry that counts many people are different people, until there are no more.
        turn = (np.arange(size) - np.searchsorted(drawn, drawn)) % totals.people[drawn]
        order = rng.permutation(size)
        entries.append(drawn[order])
        persons.append((drawn * size + turn if person is None else person[drawn])[order])
    return np.array(entries), np.array(persons)


def walk(predict: Predict, X: pd.DataFrame, entries: Ints, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Each pair's steps, and the (2, pairs) decisions of the model for the two people as they are."""
    pairs, width = entries.shape[1], X.shape[1]
    turn = rng.permuted(np.tile(np.arange(width), (pairs, 1)), axis=1)
    both, answers = X.take(entries.ravel()), []
    at_once = max(1, _CELLS_AT_ONCE // (pairs * width))
    for first in range(0, width + 1, at_once):
        stages = np.arange(first, min(first + at_once, width + 1))[:, None]
        columns = {
            name: column.take((np.arange(pairs) + pairs * (turn[:, j] >= stages)).ravel()).reset_index(drop=True)
            for j, (name, column) in enumerate(both.items())
        }
        answers.append(np.asarray(predict(pd.DataFrame(columns, copy=False)), dtype=float).reshape(-1, pairs))
    decided = np.maximum(np.vstack(answers), 0)
    return np.take_along_axis(np.diff(decided, axis=0).T, turn, axis=1), decided[[-1, 0]]


def mended(pairs: Pairs, X: pd.DataFrame) -> tuple[Floats, Floats]:
    """What each encoded feature adds to its contribution for a stand-in's errors, and the variance of that.

    The errors are regressed on the group and, for each feature, on how much its value leans to the higher group. That
    takes away what the trees' shrinkage would cost a contribution, and brings in the noise of the decisions.
    """
    size = pairs.entries.shape[1]
    higher, leanings = np.repeat([1.0, 0.0], size), []
    for _, column in X.items():
        codes = banded(column.to_numpy()[pairs.entries.ravel()])
        leanings.append(((np.bincount(codes, higher) + 5) / (np.bincount(codes) + 10))[codes])
    design = np.column_stack([*leanings, higher])
    design -= design.mean(axis=0)
    apart = (design[:size].mean(axis=0) - design[size:].mean(axis=0))[:-1]
    # What the group could explain as well as a feature goes to the group.
    products = design.T @ design
    inverse = np.linalg.inv(products + np.diag(np.append(1e-3 * np.diag(products)[:-1] + 1e-9, 0)))
    errors = pairs.residuals.ravel() - pairs.residuals.mean()
    slopes = inverse @ design.T @ errors
    pulls = (design @ inverse)[:, :-1] * (errors - design @ slopes)[:, None] * apart
    return slopes[:-1] * apart, _squares(pulls, pairs.persons.ravel())


def split(shares: Floats, persons: Ints, gap: float, variance: float) -> tuple[Floats, Floats]:
    """The mean of each column of (pairs, parts) ``shares``, and its variance. The means add up to ``gap`` exactly.

    The pairs' own gap is a control variate: each part takes its regression's share of the way to the true one, whose
    ``variance`` is known. A part that is 0 in every pair takes none.
    """
    mean = shares.mean(axis=0)
    apart = shares - mean
    total = apart.sum(axis=1)
    slopes = total @ apart / (total @ total) if total @ total > 1e-9 else np.eye(len(mean))[-1]
    rest = (apart - np.outer(total, slopes)) / len(total)
    first, second = (_squares(rest, side) for side in persons)
    # Each side's clusters hold the variance of the matching, which must count only once.
    within = np.maximum(first + second - (rest**2).sum(axis=0), np.maximum(first, second))
    return mean + slopes * (gap - mean.sum()), within + slopes**2 * variance


def _squares(pulls: Floats, persons: Ints) -> Floats:
    codes = np.unique(persons, return_inverse=True)[1]
    return np.array([np.square(np.bincount(codes, column)).sum() for column in pulls.T])
