"""Each group's rate with its interval, and how it compares with the reference, or else with the largest group."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fairaudit.core.intervals import Floats, wilson
from fairaudit.core.roster import Roster
from fairaudit.core.significance import holm, p_values
from fairaudit.core.table import Proportions
from fairaudit.core.verdicts import Verdict
from fairaudit.metrics import Rate


@dataclass(frozen=True, eq=False)
class GroupRates:
    """One rate in each group, with Wilson limits.

    The tests and verdicts concern the difference from the roster's baseline, and allow for the number of groups.
    """

    shares: Proportions
    low: Floats
    high: Floats
    p_value: Floats
    p_adjusted: Floats
    verdicts: Sequence[Verdict | None]


def measure_rates(
    roster: Roster, rates: Sequence[Rate], verdicts: Mapping[Rate, Sequence[Verdict | None]], alpha: float
) -> dict[str, GroupRates]:
    """Every rate at once. Groups that were set aside are not tested."""
    each = [roster.table.shares(rate) for rate in rates]
    shares = Proportions.stack(each)
    p = np.full(shares.value.shape, np.nan)
    if (baseline := roster.baseline) is not None:
        compared = roster.included & (np.arange(len(roster.included)) != baseline)
        own = np.nonzero(compared & shares.defined & shares.defined[:, [baseline]])
        p[own] = p_values(shares.take(own), shares.take((own[0], baseline)))
    lows, highs = wilson(shares.value, shares.size, alpha)
    return {
        rate.key: GroupRates(each[i], lows[i], highs[i], p[i], holm(p[i]), verdicts[rate])
        for i, rate in enumerate(rates)
    }
