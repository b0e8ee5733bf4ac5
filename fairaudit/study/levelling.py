"""Levelling down: a gap that closed because the group that was served best is now served worse."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fairaudit.metrics import Rate
from fairaudit.spec.settings import Favorable
from fairaudit.study.trials import Trial

#: A gap must close by this much to be worth explaining.
_LEAST_CLOSED = 0.01

#: A gain of under this share of what was closed is no gain.
_TOKEN_GAIN = 0.1


@dataclass(frozen=True)
class Levelling:
    """In ``rate``, the group that ``reference`` served best (``group``) and the one it served worst (``other``)."""

    name: str
    reference: str
    rate: str
    group: str
    before: float
    after: float
    other: str
    other_before: float
    other_after: float


def references(trials: Sequence[Trial]) -> dict[str, Trial]:
    """The loosest candidate of each series, which shows what the tighter ones changed."""
    return {trial.candidate.series: trial for trial in trials}


def direction(rate: Rate, favorable: Favorable) -> int:
    """1 if a higher rate serves a group better, -1 if a lower one does, and 0 if that is not known."""
    cells, rest = set(rate.numerator), set(rate.denominator) - set(rate.numerator)
    benefit = {"positive": {"tp", "fp"}, "negative": {"fn", "tn"}, None: set[str]()}[favorable]
    for good in ({"tp", "tn"}, benefit):
        if cells <= good and not rest & good:
            return 1
        if rest <= good and not cells & good:
            return -1
    return 0


def levelling_down(trials: Sequence[Trial], favorable: Favorable) -> Iterator[Levelling]:
    """Judged out of fold, against the loosest candidate of the same series."""
    loosest = references(trials)
    for trial in trials:
        reference = loosest[trial.candidate.series]
        if trial.constant or trial.evaluation.gap > reference.evaluation.gap - _LEAST_CLOSED:
            continue
        rate = max(trial.evaluation.metric.rates, key=lambda rate: _spread(reference, rate))
        before, after = (one.table.shares(rate).value for one in (reference, trial))
        sign, closed = direction(rate, favorable), _spread(reference, rate) - _spread(trial, rate)
        if not sign or closed < _LEAST_CLOSED or np.isnan(after[~np.isnan(before)]).any():
            continue
        best, worst = int(np.nanargmax(sign * before)), int(np.nanargmin(sign * before))
        change = sign * (after - before)
        if change[best] < 0 and np.nanmax(change) < _TOKEN_GAIN * closed:
            names = trial.table.groups
            yield Levelling(
                trial.name,
                reference.name,
                rate.key,
                *(names[best], before[best], after[best]),
                *(names[worst], before[worst], after[worst]),
            )


def _spread(trial: Trial, rate: Rate) -> float:
    shares = trial.table.shares(rate)
    return float(np.ptp(shares.value[shares.defined])) if shares.defined.any() else 0.0
