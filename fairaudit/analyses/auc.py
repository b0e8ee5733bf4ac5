"""ROC curves, and the area under them with DeLong's interval."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fairaudit.core.intervals import FEWEST_PEOPLE, Floats, critical
from fairaudit.core.totals import Totals


@dataclass(frozen=True, eq=False)
class Roc:
    """People at each distinct score, lowest first: ``totals`` is (scores, 2), negatives and then positives.

    Where people have several rows, ``entries`` has each row's place in the flattened totals, its weight and its person.
    """

    totals: Totals
    entries: tuple[Any, Any, Any] | None = None

    @classmethod
    def of(cls, ranks: Any, label: Any, totals: Totals, person: Any = None) -> Self:
        """From entries with a 0/1 label, in rising order of score. Equal ranks are ties."""
        runs = np.append(0, ranks[1:] != ranks[:-1])[: len(ranks)].cumsum()
        size, places = int(runs[-1]) + 1 if len(runs) else 0, 2 * runs + label
        entries = None if person is None else (places, totals.weight, np.unique(person, return_inverse=True)[1])
        return cls(totals.sum_by(places, 2 * size).map(lambda part: part.reshape(size, 2)), entries)

    @cached_property
    def people(self) -> tuple[int, int]:
        negatives, positives = (int(side.sum()) for side in self.totals.people.T)
        return negatives, positives

    @cached_property
    def _estimate(self) -> tuple[float, float, Floats]:
        """The area, DeLong's variance, and the effective number of negatives and of positives."""
        weights = np.array([side.sum() for side in self.totals.weight.T])
        if not weights.all():
            return np.nan, np.nan, np.zeros(2)
        negatives, positives = (side / total for side, total in zip(self.totals.weight.T, weights, strict=True))
        # The share of the other class that a person at each score is ranked rightly against. Ties count half.
        placements = 1 - positives.cumsum() + positives / 2, negatives.cumsum() - negatives / 2
        area = min(float(positives @ placements[1]), 1.0)
        if self.entries is not None:
            return area, *self._by_person((np.column_stack(placements) - area) / weights, weights)
        squares = self.totals.weight_sq.T
        sizes = weights**2 / [side.sum() for side in squares]
        spread = [side @ (placed - area) ** 2 for side, placed in zip(squares, placements, strict=True)]
        return area, float(np.sum(spread / weights**2 * sizes / np.maximum(sizes - 1, 1e-9))), sizes

    def _by_person(self, influence: Floats, weights: Floats) -> tuple[float, Floats]:
        """Obuchowski's variance, which sums each person's influence first, and the effective numbers of persons."""
        assert self.entries is not None
        places, weight, person = self.entries
        sizes = weights**2 / [(np.bincount(person, weight * (places % 2 == side)) ** 2).sum() for side in range(2)]
        unbiased = influence * np.sqrt(sizes / np.maximum(sizes - 1, 1e-9))
        return float((np.bincount(person, weight * unbiased.ravel()[places]) ** 2).sum()), sizes

    @property
    def area(self) -> float:
        """The chance that a positive outscores a negative. NaN unless there are both."""
        return self._estimate[0]

    @property
    def standard_error(self) -> float:
        return float(np.sqrt(self._estimate[1])) if min(self.people) > 1 else np.nan

    def limits(self, alpha: float) -> tuple[float, float]:
        """DeLong's limits, widened where they are known to be too bold.

        They shrink to nothing as the area nears 0 or 1. Where few people are ranked wrongly, or few rightly,
        the score limits from Hanley and McNeil's variance apply if they are wider.
        """
        area, variance, sizes = self._estimate
        if np.isnan(area):
            return np.nan, np.nan
        z = critical(alpha)
        low, high = area - z * variance**0.5, area + z * variance**0.5
        if sizes.min() * min(area, 1 - area) < FEWEST_PEOPLE:
            n, m = sizes.tolist()
            low, high = min(low, _score_limit(area, n, m, z)), max(high, 1 - _score_limit(1 - area, n, m, z))
        return max(low, 0.0), min(high, 1.0)

    def curve(self, steps: int) -> tuple[Floats, Floats]:
        """The false and the true positive rate at up to about ``2 * steps`` of the curve's corners."""
        fpr, tpr = (np.append(0, side[::-1].cumsum()) for side in self.totals.weight.T)
        fpr, tpr = fpr / fpr[-1], tpr / tpr[-1]
        jumps = np.flatnonzero(np.diff(np.floor((fpr + tpr) * steps / 2)))
        kept = np.unique(np.concatenate([[0, len(fpr) - 1], jumps, jumps + 1]))
        return fpr[kept], tpr[kept]


def _score_limit(area: float, n: float, m: float, z: float) -> float:
    """The lowest true area that ``area`` lies within z standard errors of, by bisection."""
    low, high = 0.0, area
    for _ in range(30):
        t = (low + high) / 2
        variance = t * (1 - t) * (1 + ((n + m) / 2 - 1) * ((1 - t) / (2 - t) + t / (1 + t))) / (n * m)
        low, high = (t, high) if (area - t) ** 2 > z**2 * variance else (low, t)
    return low
