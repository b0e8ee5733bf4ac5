"""Each group's rate with its interval, and how it compares with the largest group's."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import Floats, Interval, Verdict, difference, judge, wilson
from fairaudit.core.significance import holm, p_values
from fairaudit.core.table import CountTable, Proportions
from fairaudit.metrics import Rate
from fairaudit.spec.settings import Settings


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate in each group, with Wilson limits.

    The tests and verdicts concern the difference from the reference group, and allow for the number of groups.
    """

    shares: Proportions
    low: Floats
    high: Floats
    p_value: Floats
    p_adjusted: Floats
    verdicts: tuple[Verdict | None, ...]


def measure_rates(
    table: CountTable, rates: Sequence[Rate], included: NDArray[np.bool_], settings: Settings
) -> dict[str, GroupRates]:
    """Every rate at once. Only ``included`` groups are compared with the largest."""
    each = [table.shares(rate) for rate in rates]
    shares = Proportions.stack(each)
    reference = int(table.sizes.argmax()) if table.groups else 0
    compared = included & (np.arange(len(included)) != reference)
    verdicts = np.where(compared, "undefined", np.full(shares.value.shape, None))
    p = np.full(shares.value.shape, np.nan)
    own = np.nonzero(compared & shares.defined & shares.defined[:, reference : reference + 1])
    if len(own[0]):
        largest = (own[0], reference)
        limits = Interval.of(shares, settings.alpha / compared.sum())
        low, high = difference(limits.take(own), limits.take(largest))
        nearest, furthest = np.maximum(low, -high).tolist(), np.maximum(high, -low).tolist()
        verdicts[own] = list(map(judge, nearest, furthest, [settings.tolerance] * len(low)))
        p[own] = p_values(shares.take(own), shares.take(largest))
    lows, highs = wilson(shares.value, shares.size, settings.alpha)
    return {
        rate.key: GroupRates(each[i], lows[i], highs[i], p[i], holm(p[i]), tuple(verdicts[i]))
        for i, rate in enumerate(rates)
    }
