"""Confidence limits for shares, and for the difference and the ratio of two."""

from dataclasses import dataclass
from functools import cached_property
from statistics import NormalDist
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.table import Proportions, divide

Floats = NDArray[np.float64]

#: A rate that rests on fewer people than this is no evidence either way.
FEWEST_PEOPLE = 5


def critical(alpha: float) -> float:
    """The two-sided normal quantile."""
    return -NormalDist().inv_cdf(alpha / 2)


def wilson(value: Any, size: Any, alpha: Any) -> tuple[Floats, Floats]:
    """Wilson's score limits for shares of ``size`` people, and NaN where the share is undefined."""
    z = np.reshape([*map(critical, alpha.flat)], alpha.shape) if isinstance(alpha, np.ndarray) else critical(alpha)
    pull = divide(z**2, size)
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
    def of(cls, shares: Proportions, alpha: Any) -> "Interval":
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

            hits, misses, alpha = hits[sparse], misses[sparse], np.broadcast_to(alpha, sparse.shape)[sparse]
            low[sparse] = np.fmin(low[sparse], betaincinv(hits, misses + 1, alpha / 2))
            high[sparse] = np.fmax(high[sparse], 1 - betaincinv(misses, hits + 1, alpha / 2))
        tiny = shares.defined & (shares.heads < FEWEST_PEOPLE)
        return cls(shares.value, np.where(tiny, 0.0, low), np.where(tiny, 1.0, high))

    def take(self, index: Any) -> "Interval":
        return Interval(self.value[index], self.low[index], self.high[index])

    @property
    def complement(self) -> "Interval":
        return Interval(1 - self.value, 1 - self.high, 1 - self.low)

    @cached_property
    def below(self) -> Floats:
        return self.value - self.low

    @cached_property
    def above(self) -> Floats:
        return self.high - self.value


def difference(a: Interval, b: Interval) -> tuple[Floats, Floats]:
    """Newcombe's limits for ``a - b``."""
    apart = a.value - b.value
    return apart - np.hypot(a.below, b.above), apart + np.hypot(a.above, b.below)


def ratio(a: Interval, b: Interval) -> tuple[Floats, Floats]:
    """Limits for ``a / b``: the r at which Newcombe's limits for ``a - r b`` touch zero (Donner and Zou)."""
    with np.errstate(divide="ignore"):
        return ratio_floor(a, b), 1 / ratio_floor(b, a)


def ratio_floor(a: Interval, b: Interval) -> Floats:
    """The lower limit alone."""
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
