"""A metric's gap, with an interval that holds over every pair of groups and every rate at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import FEWEST_PEOPLE, Interval, Verdict, contenders, difference, judge
from fairaudit.core.significance import p_values
from fairaudit.core.table import CountTable, Proportions
from fairaudit.metrics import ROUNDING, Metric
from fairaudit.spec.settings import Settings


@dataclass(frozen=True)
class Evidence:
    """The two groups whose difference in one rate is best established, the higher first.

    ``low`` and ``high`` bound that difference at the gap's own level. ``p_adjusted`` allows for every pair and
    rate that could have been picked, as the first step of Holm's method does.
    """

    rate: str
    pair: tuple[str, str]
    values: tuple[float, float]
    people: tuple[int, int]
    low: float
    high: float
    p_value: float = math.nan
    p_adjusted: float = math.nan


@dataclass(frozen=True)
class Gap:
    """One metric on one attribute.

    ``pair`` has the highest and the lowest group in ``rate``, the rate that sets ``value``. ``undefined`` names
    the groups where a rate is 0/0, and ``too_small`` those that keep a verdict inconclusive.
    """

    value: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    rate: str | None = None
    pair: tuple[str, str] | None = None
    evidence: Evidence | None = None
    undefined: tuple[str, ...] = ()
    too_small: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Half:
    """One rate's part in a gap."""

    rate: str
    value: float
    low: float
    high: float
    pair: tuple[str, str]
    evidence: Evidence
    strength: tuple[bool, bool, float]
    vague: tuple[str, ...]


def gap_value(table: CountTable, metric: Metric) -> float:
    """The gap alone, over the groups where each rate is defined. NaN if a rate has fewer than two."""
    values = [shares.value[shares.defined] for shares in map(table.shares, metric.rates)]
    return float(np.max([np.ptp(rate) if len(rate) > 1 else np.nan for rate in values]))


def tested_gaps(table: CountTable, metrics: Sequence[Metric], settings: Settings) -> dict[str, Gap]:
    """Each metric's gap, with the test of its evidence. The tests are worked out together, which is quicker."""
    gaps = {metric.key: measure_gap(table, metric, settings) for metric in metrics}
    found = [(metric, evidence) for metric in metrics if (evidence := gaps[metric.key].evidence)]
    if found:
        rates = (next(rate for rate in metric.rates if rate.key == one.rate) for metric, one in found)
        shares, rows = Proportions.stack(list(map(table.shares, rates))), np.arange(len(found))
        pairs = np.array([list(map(table.groups.index, one.pair)) for _, one in found])
        tests = p_values(shares.take((rows, pairs[:, 0])), shares.take((rows, pairs[:, 1])))
        for (metric, one), p in zip(found, tests.tolist(), strict=True):
            tested = replace(one, p_value=p, p_adjusted=min(1.0, p * _pairs_compared(table, metric)))
            gaps[metric.key] = replace(gaps[metric.key], evidence=tested)
    return gaps


def _pairs_compared(table: CountTable, metric: Metric) -> int:
    return sum(math.comb(np.count_nonzero(table.shares(rate).defined), 2) for rate in metric.rates)


def measure_gap(table: CountTable, metric: Metric, settings: Settings) -> Gap:
    """The gap, its interval and its verdict.

    If every difference lies in its own interval, the largest lies between the largest lower limit and the
    largest upper limit. A Bonferroni level makes the first hold with the stated confidence.
    """
    names = np.array(table.groups, dtype=object)
    shares = {rate.key: table.shares(rate) for rate in metric.rates}
    undefined = tuple(names[~np.logical_and.reduce([one.defined for one in shares.values()])])
    tests = _pairs_compared(table, metric)
    halves = [
        _measure_rate(key, one.take(one.defined), names[one.defined], tests, settings)
        for key, one in shares.items()
        if np.count_nonzero(one.defined) > 1
    ]
    if not halves:
        return Gap(None, None, None, "undefined", undefined=undefined)
    low, high = max(half.low for half in halves), max(half.high for half in halves)
    verdict = judge(low, high, settings.tolerance)
    evidence = max(halves, key=lambda half: half.strength).evidence
    if len(halves) < len(shares):
        if verdict == "fail":
            return Gap(None, low, None, "fail", evidence=evidence, undefined=undefined)
        return Gap(None, None, None, "undefined", undefined=undefined)
    vague = {group for half in halves for group in half.vague} if verdict == "inconclusive" else set()
    if verdict == "pass" and undefined:
        verdict = "inconclusive"
    widest = max(halves, key=lambda half: half.value)
    too_small = tuple(group for group in table.groups if group in vague)
    return Gap(widest.value, low, high, verdict, widest.rate, widest.pair, evidence, undefined, too_small)


def _measure_rate(key: str, shares: Proportions, names: NDArray[np.object_], tests: int, settings: Settings) -> _Half:
    limits = Interval.of(shares, settings.alpha / tests)
    value = limits.value
    a, b = _pairs(contenders(value, limits.above), contenders(-value, limits.below))
    high = difference(limits.take(a), limits.take(b))[1].max()

    # A tiny group has the limits 0 and 1, so leaving it out cannot lower a positive lower limit.
    solid = np.flatnonzero(shares.total >= FEWEST_PEOPLE)
    solid = solid if len(solid) > 1 else np.arange(len(value))
    usable = limits.take(solid)
    a, b = _pairs(solid[contenders(usable.value, -usable.below)], solid[contenders(-usable.value, -usable.above)])
    lows, highs = difference(limits.take(a), limits.take(b))
    apart = value[a] - value[b]
    sharpness = apart / np.maximum(apart - lows, ROUNDING)
    failing = lows > settings.tolerance + ROUNDING
    best = np.lexsort((sharpness, failing))[-1]
    pair = [int(a[best]), int(b[best])]
    figures = tuple(names[pair]), tuple(value[pair].tolist()), tuple(shares.total[pair].tolist())
    evidence = Evidence(key, *figures, float(lows[best]), float(highs[best]))
    order = np.argsort(value, kind="stable")
    # Two groups that are each this vague could not pass even with equal rates.
    vague = np.maximum(limits.below, limits.above) > settings.tolerance / np.sqrt(2)
    return _Half(
        key,
        float(np.ptp(value)),
        max(0.0, float(lows.max())),
        min(1.0, float(high)),
        (names[order[-1]], names[order[0]]),
        evidence,
        (bool(failing[best]), bool(shares.total[pair].min() >= FEWEST_PEOPLE), float(sharpness[best])),
        tuple(names[vague]) if high > settings.tolerance else (),
    )


def _pairs(first: NDArray[np.int64], second: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Every pair of different groups, one from each list."""
    i, j = np.nonzero(first[:, None] != second)
    return first[i], second[j]
