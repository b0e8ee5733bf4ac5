"""How each group's rate differs between two samples of people, and whether the group has fallen behind."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import Floats, Interval, difference, ratio
from fairaudit.core.table import Proportions, divide

#: Where the points have not moved apart, a ratio counts as worse once it is shown to have lost this share of itself.
_RATIO_LOSS = 0.1


@dataclass(frozen=True, eq=False)
class Shift:
    """One rate in each of two or more groups. The intervals hold for all the groups at once.

    Attributes:
        own: The rate after, less the rate before.
        others: The mean of that over the other groups. Its weights are the same before and after, so a change in
            the groups' sizes moves nothing.
        relative: ``own`` less ``others``.
        ratios: The better side of the rate over that of the best group, before and after.
        ratio_change: The second of those less the first.
        behind: Whether the group has fallen behind.
    """

    own: Interval
    others: Floats
    relative: Interval
    ratios: tuple[Floats, Floats]
    ratio_change: Interval
    behind: NDArray[np.bool_]

    @classmethod
    def of(cls, before: Proportions, after: Proportions, lower_is_better: bool, alpha: float) -> Self:
        """If nothing has changed, some group is said to be behind with a chance of about ``alpha`` at most.

        A group is behind if it is now below the leading groups, and has lost ground to them. So a group that catches
        up puts nobody behind, and neither does a leader that comes back to the rest.
        """
        groups = len(before.value)
        level = alpha / (groups if groups > 2 else 1)  # Of two groups, each one's test is the other's.
        then, now = Interval.of(before, level), Interval.of(after, level)
        own, weight = minus(now, then), 1 / (1 / before.size + 1 / after.size)
        others = _mean(own, weight, lambda part: part.sum() - part)
        relative = minus(own, others)

        loss, fall = (_negated(relative), _negated(own)) if lower_is_better else (relative, own)
        then, now = (then.complement, now.complement) if lower_is_better else (then, now)
        lead_before, lead_after = _lead(then, before.size), _lead(now, after.size)
        ground = minus(lead_after, lead_before)
        # The data picks the leaders, so each of the first two ways also needs the test on the fixed yardstick.
        fell = (loss.high < 0) & (fall.value + fall.above / 2 < 0) & (ground.value < loss.value / 2)
        left = (ground.high < 0) & ((loss.high < 0) | (loss.low > 0)).any()
        ratios = _to_best(then), _to_best(now)
        ratio_change = minus(ratios[1], ratios[0])
        thinned = ratio_change.high < -_RATIO_LOSS * ratios[0].value
        behind = (lead_after.high < 0) & (fell | left | thinned)
        return cls(own, others.value, relative, (ratios[0].value, ratios[1].value), ratio_change, behind)


def minus(a: Interval, b: Interval) -> Interval:
    return Interval(a.value - b.value, *difference(a, b))


def _negated(one: Interval) -> Interval:
    return Interval(-one.value, -one.high, -one.low)


def _mean(each: Interval, weight: Floats, total: Callable[[Floats], Any]) -> Interval:
    """For each group, the weighted mean of a set of groups. ``total`` sums an array over each one's set."""
    whole = total(weight)
    value = divide(total(weight * each.value), whole)
    below, above = (divide(np.sqrt(np.abs(total((weight * side) ** 2))), whole) for side in (each.below, each.above))
    return Interval(value, value - below, value + above)


def _lead(rates: Interval, size: Floats) -> Interval:
    """Each group's rate less that of the leaders among the others: those that none is shown to be above."""
    second, first = np.argsort(rates.low, kind="stable")[-2:]

    def total(part: Floats) -> Floats:
        leading, without_first = (part * (rates.high >= rates.low[best]) for best in (first, second))
        sums = leading.sum() - leading
        sums[first] = without_first.sum() - without_first[first]
        return np.asarray(sums)

    return minus(rates, _mean(rates, size, total))


def _to_best(rates: Interval) -> Interval:
    """Ratios to the group whose rate is best established as the highest."""
    best = int(rates.low.argmax())
    others = np.arange(len(rates.value)) != best
    parts = divide(rates.value, rates.value[best]), *ratio(rates, rates.take(best))
    return Interval(*(np.where(others, np.minimum(part, 1), 1.0) for part in parts))
