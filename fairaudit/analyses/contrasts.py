"""Limits for the difference between two models in a rate or a gap, on the same people or on others."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairaudit.columns.codes import combine
from fairaudit.core.intervals import Floats, Interval
from fairaudit.core.people import Decisions
from fairaudit.core.table import column_of, count_cells, divide, rate_masks, shares_of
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
        cells = joint.map(partial(np.sum, axis=axis))
        shares = shares_of(cells, rate)
        influence.append(divide(top - shares.value[:, None] * bottom, (cells.weight @ bottom)[:, None]))
        variance.append((cells.weight_sq * influence[-1] ** 2).sum(axis=1))
        size.append(shares.size)
    return _cut_by_half_a_person(np.einsum("gij,gi,gj->g", joint.weight_sq, *influence), variance, size)


def correlation_by_person(models: Sequence[Decisions], codes: Any, size: int, rate: Rate) -> Floats:
    """The same where people have several rows, whose influences are summed for each person first."""
    people, (top, bottom) = models[0].people, rate_masks(rate)
    assert people.person is not None
    ids, example = combine([(codes, size), (people.person, int(people.person.max(initial=0)) + 1)])
    influence, sizes = [], []
    for model in models:
        cells, column = count_cells(model, codes, size), column_of(model)
        shares = shares_of(cells, rate)
        own = people.totals.weight * (top[column] - shares.value[codes] * bottom[column])
        influence.append(np.bincount(ids, divide(own, (cells.weight @ bottom)[codes])))
        sizes.append(shares.size)
    first, second = influence
    covariance, *variance = (np.bincount(codes[example], part, size) for part in (first * second, first**2, second**2))
    return _cut_by_half_a_person(covariance, variance, sizes)


def _cut_by_half_a_person(covariance: Any, variance: Sequence[Any], size: Sequence[Floats]) -> Floats:
    covariance = covariance - np.clip(covariance, 0, divide(0.5, size[0] * size[1]))
    return np.nan_to_num(divide(covariance, np.sqrt(variance[0] * variance[1])))


def gap_difference(contrasts: Sequence[Contrast], references: Sequence[int] = ()) -> tuple[float, float]:
    """Limits for the first model's gap minus the second's, given each of the metric's rates.

    ``references`` has the place of the reference group under each model, if there is one.
    """
    first, second = references or (None, None)
    return _least_excess(contrasts, first, second), -_least_excess([one.swapped() for one in contrasts], second, first)


def _least_excess(contrasts: Sequence[Contrast], reference: int | None, others: int | None) -> float:
    """A lower limit for the first gap minus the second.

    The first gap is at least 0, and at least the difference of any pair of groups. The second is the
    difference of some pair, so the limit for the least favourable such pair holds. The level of the limits
    must allow for the choice of the first pair.
    """
    pairs = [_pair_limits(one, others) for one in contrasts]
    best = -max(float((apart + np.sqrt(spread)).max()) for _, _, apart, spread in pairs)
    for own in contrasts:
        first = own.first
        extremes = {_extremes(first.value, first.value), _extremes(first.low, first.high)}
        if reference is not None:
            extremes = {pair for a, b in extremes for pair in ((a, reference), (reference, b)) if pair[0] != pair[1]}
        for a, b in extremes:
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


def _pair_limits(contrast: Contrast, reference: int | None) -> tuple[Any, Any, Floats, Floats]:
    """The second model's ordered pairs of groups, their differences, and their squared upward reach."""
    second = contrast.second
    groups = np.flatnonzero(~np.isnan(second.value))
    if len(groups) > _MOST_PAIRED:
        # The distance between the outermost limits covers every pair.
        return 0, 0, np.array([np.nanmax(second.high) - np.nanmin(second.low)]), np.zeros(1)
    paired = groups[:, None] != groups
    if reference is not None:
        paired &= (groups[:, None] == reference) | (groups == reference)
    c, d = (groups[side] for side in np.nonzero(paired))
    return c, d, second.value[c] - second.value[d], second.above[c] ** 2 + second.below[d] ** 2
