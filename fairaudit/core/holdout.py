"""Divide people at random into a half to search or learn on, and a half to test on."""

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import Floats
from fairaudit.core.totals import Totals


def halves(totals: Totals, rng: np.random.Generator, person: NDArray[np.int64] | None = None) -> tuple[Totals, Totals]:
    """Each half's part of every entry. The people of an entry that counts many are divided one by one.

    All the rows of one ``person`` go to one half.
    """
    if person is None:
        first = rng.binomial(totals.people, 0.5)
    else:
        first = totals.people * rng.binomial(1, 0.5, person.max(initial=0) + 1)[person]
    one, other = (
        Totals(np.minimum(people, totals.rows), people, totals.weight * share, totals.weight_sq * share)
        for people in (first, totals.people - first)
        for share in [people / np.maximum(totals.people, 1)]
    )
    return one, other


def draw(weight: Floats, size: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """``size`` entries in proportion to their weight, in order, each as nearly its due as can be.

    With equal weights, none is drawn twice before all are drawn once.
    """
    entries = rng.permutation(np.flatnonzero(weight))
    if not size or not len(entries):
        return entries[:0]
    reached = weight[entries].cumsum()
    marks = (np.arange(size) + 0.5) * (reached[-1] / size)
    return np.asarray(np.sort(entries[np.searchsorted(reached, marks)]))
