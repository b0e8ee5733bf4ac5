"""Confidence limits for shares, and for the difference and the ratio of two."""

import math
from dataclasses import dataclass
from statistics import NormalDist
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.table import Proportions, divide
from fairaudit.metrics import ROUNDING

Verdict = Literal["pass", "fail", "inconclusive", "undefined"]
Floats = NDArray[np.float64]

#: A rate that rests on fewer people than this is no evidence either way.
FEWEST_PEOPLE = 5


def critical(alpha: float) -> float:
    """The two-sided normal quantile."""
    return -NormalDist().inv_cdf(alpha / 2)


def wilson(value: Any, size: Any, alpha: float) -> tuple[Floats, Floats]:
    """Wilson's score limits for shares of ``size`` people, and NaN where the share is undefined."""
    pull = divide(critical(alpha) ** 2, size)
    centre = (value + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return np.minimum(np.maximum(centre - reach, 0), value), np.minimum(np.maximum(centre + reach, value), 1)


@dataclass(frozen=True, eq=False)
class Interval:
    """Proportions with the limits that comparisons between groups are built on."""

    value: Floats
    low: Floats
    high: Floats

    @classmethod
    def of(cls, shares: Proportions, alpha: float) -> "Interval":
        """Wilson's limits, widened where they are known to be too bold.

        With fewer than five people on one side, the normal approximation fails far out in the tails, where
        a Bonferroni level looks, so the exact (Clopper-Pearson) limits apply where they are wider. With
        fewer than five people in all, the limits are 0 and 1.
        """
        low, high = wilson(shares.value, shares.size, alpha)
        hits = shares.value * shares.size
        misses = shares.size - hits
        sparse = np.minimum(hits, misses) < FEWEST_PEOPLE - 1e-9
        if sparse.any():
            from scipy.special import betaincinv

            hits, misses = hits[sparse], misses[sparse]
            low[sparse] = np.fmin(low[sparse], betaincinv(hits, misses + 1, alpha / 2))
            high[sparse] = np.fmax(high[sparse], 1 - betaincinv(misses, hits + 1, alpha / 2))
        tiny = shares.defined & (shares.total < FEWEST_PEOPLE)
        return cls(shares.value, np.where(tiny, 0.0, low), np.where(tiny, 1.0, high))

    def take(self, index: Any) -> "Interval":
        return Interval(self.value[index], self.low[index], self.high[index])

    @property
    def below(self) -> Floats:
        return self.value - self.low

    @property
    def above(self) -> Floats:
        return self.high - self.value


def difference(a: Interval, b: Interval) -> tuple[Floats, Floats]:
    """Newcombe's limits for ``a - b``."""
    apart = a.value - b.value
    return apart - np.hypot(a.below, b.above), apart + np.hypot(a.above, b.below)


def ratio(a: Interval, b: Interval) -> tuple[Floats, Floats]:
    """Limits for ``a / b``: the r at which Newcombe's limits for ``a - r b`` touch zero (Donner and Zou)."""
    with np.errstate(divide="ignore"):
        return _ratio_low(a, b), 1 / _ratio_low(b, a)


def _ratio_low(a: Interval, b: Interval) -> Floats:
    top, bottom, both = a.value**2 - a.below**2, b.value**2 - b.above**2, a.value * b.value
    return np.where(top > 0, divide(top, both + np.sqrt(np.maximum(both**2 - top * bottom, 0))), top * 0)


def contenders(first: Floats, second: Floats) -> NDArray[np.int64]:
    """The indices that no two others match or beat in both keys.

    What grows with both keys is largest at one of these, even once any one index is ruled out. So a
    search over all pairs of groups need only look at these.
    """
    order = np.lexsort((-second, -first))
    if len(order) <= 16:
        return order
    kept = np.zeros(len(order), dtype=bool)
    for _ in range(2):
        rest = np.where(kept, -np.inf, second[order])
        kept |= rest > np.maximum.accumulate(np.append(-np.inf, rest[:-1]))
    return order[kept]


def judge(low: float, high: float, tolerance: float) -> Verdict:
    """``fail`` if the whole interval is above the tolerance, ``pass`` if none of it is."""
    if math.isnan(low) or math.isnan(high):
        return "undefined"
    if low > tolerance + ROUNDING:
        return "fail"
    return "pass" if high <= tolerance + ROUNDING else "inconclusive"
