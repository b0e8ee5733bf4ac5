"""Limits for the difference between two models in a rate or a gap, on the same people or on others."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairaudit.core.intervals import Floats, Interval
from fairaudit.core.table import divide, rate_masks, shares_of
from fairaudit.core.totals import Totals
from fairaudit.metrics import Rate

#: Pairing is used for up to this many groups. Past it a gap is set by small groups, and pairing adds little.
_MOST_PAIRED = 300


@dataclass(frozen=True, eq=False)
class Contrast:
    """One rate in each group under two models, and the correlation of the two estimates in each group."""

    first: Interval
    second: Interval
    correlation: Floats

    def swapped(self) -> "Contrast":
        return Contrast(self.second, self.first, self.correlation)

    def difference(self) -> tuple[Floats, Floats]:
        """Newcombe's limits for first minus second, in each group."""
        a, b = self.first, self.second
        apart = a.value - b.value
        return apart - self._reach(a.below, b.above), apart + self._reach(a.above, b.below)

    def _reach(self, one: Floats, other: Floats) -> Floats:
        return np.asarray(np.sqrt(np.maximum(one**2 + other**2 - 2 * self.correlation * one * other, 0)))


def correlation(joint: Totals, rate: Rate) -> Floats:
    """How two models' estimates of a rate move together, from totals of (groups, COLUMNS, COLUMNS).

    Each person's influence on a rate is (hit - rate * counted) / total. As in Newcombe's paired interval, a
    positive covariance is cut by half a person, so that models which agree on a sample are not called equal.
    """
    top, bottom = rate_masks(rate)
    influence, variance, size = [], [], []
    for axis in (2, 1):
        cells = Totals(*(part.sum(axis=axis) for part in joint.parts))
        shares = shares_of(cells, rate)
        influence.append(divide(top - shares.value[:, None] * bottom, (cells.weight @ bottom)[:, None]))
        variance.append((cells.weight_sq * influence[-1] ** 2).sum(axis=1))
        size.append(shares.size)
    covariance = np.einsum("gij,gi,gj->g", joint.weight_sq, *influence)
    covariance -= np.clip(covariance, 0, divide(0.5, size[0] * size[1]))
    return np.nan_to_num(divide(covariance, np.sqrt(variance[0] * variance[1])))


def gap_difference(contrasts: Sequence[Contrast]) -> tuple[float, float]:
    """Limits for the first model's gap minus the second's, given each of the metric's rates."""
    return _least_excess(contrasts), -_least_excess([one.swapped() for one in contrasts])


def _least_excess(contrasts: Sequence[Contrast]) -> float:
    """A lower limit for the first gap minus the second.

    The first gap is at least 0, and at least the difference of any pair of groups. The second is the
    difference of some pair, so the limit for the least favourable such pair holds. The level of the limits
    must allow for the choice of the first pair.
    """
    pairs = [_pair_limits(one) for one in contrasts]
    best = -max(float((apart + np.sqrt(spread)).max()) for _, _, apart, spread in pairs)
    for own in contrasts:
        first = own.first
        for a, b in {_extremes(first.value, first.value), _extremes(first.low, first.high)}:
            apart = first.value[a] - first.value[b]
            spread = first.below[a] ** 2 + first.above[b] ** 2
            lows = []
            for other, (c, d, rival, rival_spread) in zip(contrasts, pairs, strict=True):
                shared: Any = 0
                if other is own and len(first.value) <= _MOST_PAIRED:
                    up, down = np.nan_to_num([own.second.above, own.second.below])
                    shared = own.correlation[a] * first.below[a] * ((d == a) * down[a] - (c == a) * up[a])
                    shared += own.correlation[b] * first.above[b] * ((c == b) * up[b] - (d == b) * down[b])
                lows.append((apart - rival - np.sqrt(np.maximum(spread + rival_spread + 2 * shared, 0))).min())
            best = max(best, float(min(lows)))
    return max(best, -1.0)


def _extremes(high: Floats, low: Floats) -> tuple[int, int]:
    """The group that is highest in one array, and the other group that is lowest in another."""
    a = int(np.nanargmax(high))
    return a, int(np.nanargmin(np.where(np.arange(len(low)) == a, np.nan, low)))


def _pair_limits(contrast: Contrast) -> tuple[Any, Any, Floats, Floats]:
    """The second model's ordered pairs of groups, their differences, and their squared upward reach."""
    second = contrast.second
    groups = np.flatnonzero(~np.isnan(second.value))
    if len(groups) > _MOST_PAIRED:
        # The distance between the outermost limits covers every pair.
        return 0, 0, np.array([np.nanmax(second.high) - np.nanmin(second.low)]), np.zeros(1)
    c, d = (groups[side] for side in np.nonzero(groups[:, None] != groups))
    return c, d, second.value[c] - second.value[d], second.above[c] ** 2 + second.below[d] ** 2
