"""Show on rows set aside that a model's gap is within epsilon, with the chance of a false claim controlled.

Half of the rows train the candidates, at several shares of epsilon. Each series is put in order on that half
alone, safest first, and is tested in that order on the other half until a test fails. A fixed order costs no
correction: a false claim needs the first unfair candidate to pass. The series share the error rate equally.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from fairaudit.core.gaps import Gap, measure_gap
from fairaudit.core.people import Decisions, People
from fairaudit.core.results import audit_decisions
from fairaudit.core.table import CountTable, count_cells
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError
from fairaudit.metrics import Metric
from fairaudit.spec.settings import Settings
from fairaudit.spec.values import ByName
from fairaudit.study.candidates import Candidate
from fairaudit.study.evaluation import figures, widest
from fairaudit.study.fitting import Fit
from fairaudit.study.rows import Mask, without_small_groups
from fairaudit.study.scheduling import Scheduler
from fairaudit.study.trials import FailedCandidate

#: Candidates train at these shares of epsilon. One that trains at epsilon itself has no margin to be tested in.
_SHARES = (0.1, 0.25, 0.5, 0.7, 0.9)

#: With a margin this many times an interval's reach, about four tests in five pass.
_POWER = 1.4

#: No more than this many times the present rows are ever suggested.
_MOST_GROWTH = 1e6

Outcome = Literal["confirmed", "not confirmed", "not tested", "constant"]


@dataclass(frozen=True, eq=False)
class Tested:
    """A candidate on the rows set aside. ``gap`` has its interval at the level of the test."""

    candidate: Candidate
    fit: Fit
    tables: Sequence[CountTable]
    accuracy: tuple[float, float, float]
    gap: Gap
    outcome: Outcome

    def to_dict(self) -> dict[str, Any]:
        about = {"name": self.candidate.name, "learner": self.candidate.learner, "epsilon": self.candidate.epsilon}
        return about | figures(self.accuracy, self.gap) | {"outcome": self.outcome}


@dataclass(frozen=True, eq=False)
class Confirmed:
    """``best`` is the most accurate confirmed candidate. Without one, ``nearest`` came closest."""

    epsilon: float
    rows: int
    set_aside: int
    baseline: float
    tested: Sequence[Tested]
    dropouts: Sequence[FailedCandidate]
    best: Tested | None
    nearest: Tested | None
    rows_needed: int | None

    def to_dict(self) -> dict[str, Any]:
        gap = self.nearest and self.nearest.gap
        return {
            "epsilon": self.epsilon,
            "rows": self.rows,
            "set_aside": self.set_aside,
            "constant_accuracy": self.baseline,
            "confirmed": self.best and self.best.to_dict(),
            "nearest": self.nearest and self.nearest.to_dict(),
            "rows_needed": self.rows_needed,
            "too_small": gap.too_small if gap else (),
            "undefined": gap.undefined if gap else (),
            "candidates": [one.to_dict() for one in self.tested],
            "dropouts": [one.to_dict() for one in self.dropouts],
        }


def training_epsilons(epsilon: float) -> list[float]:
    if not 0 < epsilon < 1:
        raise InputError(f"The gap to confirm must be above 0 and below 1, not {epsilon:g}. Set epsilon (--epsilon).")
    return [float(f"{share * epsilon:.4g}") for share in _SHARES]


def confirm_gap(
    candidates: Sequence[Candidate],
    scheduler: Scheduler,
    people: People,
    metric: Metric,
    epsilon: float,
    settings: Settings,
    seed: int,
) -> Confirmed:
    """The confirmed model is the one that was tested. Refitting it on all rows would void the test."""
    rows = scheduler.rows
    aside = rows.set_aside(seed)
    outcomes = scheduler.fit(candidates, [rows.labelled & ~aside], keep=True)
    fits = {candidate: outcome for candidate, (outcome,) in outcomes.items() if isinstance(outcome, Fit)}
    dropouts = [dropout for candidate in candidates if (dropout := FailedCandidate.of(candidate, outcomes[candidate]))]

    # Which groups are too small to count is settled on all rows, so that halving them hides none.
    people = replace(
        people, attributes=tuple(without_small_groups(one, settings.min_group_size) for one in people.attributes)
    )
    test = replace(settings, tolerance=ByName((epsilon,)), max_ratio=None)
    risk = {
        candidate: _gap(_tables(_decisions(fit, people, ~aside)), metric, test).high
        for candidate, fit in fits.items()
        if not fit.constant
    }
    chains = list(_chains(risk, fits))
    # Only the upper limit is used, which errs half as often. Still, no test is bolder than an audit's.
    test = replace(test, confidence=1 - settings.alpha * min(1, 2 / max(1, len(chains))))

    tested = {
        candidate: _measure(candidate, fit, people, aside, metric, test, settings) for candidate, fit in fits.items()
    }
    for chain in chains:
        for one in (tested[candidate] for candidate in chain):
            passed = one.gap.verdict == "pass"
            if one.outcome != "constant":
                tested[one.candidate] = replace(one, outcome="confirmed" if passed else "not confirmed")
            if not passed:
                break

    labels = rows.label[aside & rows.labelled]
    baseline = float(np.bincount(labels).max() / len(labels)) if len(labels) else math.nan
    confirmed = [one for one in tested.values() if one.outcome == "confirmed"]
    missed = [] if confirmed else [one for one in tested.values() if one.outcome == "not confirmed"]
    best = max(confirmed, key=lambda one: one.accuracy[0], default=None)
    nearest = min(missed, key=lambda one: (one.accuracy[0] <= baseline, _limit(one.gap.high)), default=None)
    growth = nearest and _growth(nearest, metric, test)
    needed = int(float(f"{growth * len(aside):.2g}")) if growth else None
    return Confirmed(
        epsilon, len(aside), int(aside.sum()), baseline, list(tested.values()), dropouts, best, nearest, needed
    )


def _chains(risk: dict[Candidate, float | None], fits: dict[Candidate, Fit]) -> Iterator[list[Candidate]]:
    """Each series by its upper limit in training. A riskier candidate is kept only if it was more accurate."""
    series: dict[str, list[Candidate]] = defaultdict(list)
    for candidate in sorted(risk, key=lambda one: (_limit(risk[one]), -fits[one].accuracy)):
        chain = series[candidate.series]
        if not chain or fits[candidate].accuracy > fits[chain[-1]].accuracy:
            chain.append(candidate)
    yield from series.values()


def _measure(
    candidate: Candidate, fit: Fit, people: People, aside: Mask, metric: Metric, test: Settings, settings: Settings
) -> Tested:
    decisions = _decisions(fit, people, aside)
    tables = _tables(decisions)
    outcome: Outcome = "constant" if fit.constant or not np.ptp(decisions.predicted) else "not tested"
    overall = audit_decisions(replace(decisions, people=replace(decisions.people, attributes=())), settings)
    assert overall.accuracy is not None
    return Tested(candidate, fit, tables, overall.accuracy, _gap(tables, metric, test), outcome)


def _decisions(fit: Fit, people: People, rows: Mask) -> Decisions:
    return Decisions("", people.take(rows), fit.predicted[rows].astype(np.int8))


def _tables(decisions: Decisions) -> list[CountTable]:
    """A group with nobody among these rows stays in its table, where its undefined rates bar a pass."""
    tables = []
    for attribute in decisions.people.attributes:
        cells = count_cells(decisions, attribute.codes + 1, len(attribute.groups) + 1)
        tables.append(CountTable(attribute.name, attribute.groups, cells.take(slice(1, None)), cells.take(0)))
    return tables


def _gap(tables: Sequence[CountTable], metric: Metric, test: Settings) -> Gap:
    return widest([measure_gap(table, metric, test) for table in tables])


def _limit(high: float | None) -> float:
    return math.inf if high is None else high


def _growth(nearest: Tested, metric: Metric, test: Settings) -> int | None:
    """How many times as many rows would probably confirm a model like this one, or None if more would not help.

    More training rows bring the true gap nearer to the trained one, so it is taken as at most half of epsilon.
    Where the present rows would then do, they measured the gap well, and it is taken as measured.
    """
    gap, epsilon = nearest.gap, test.tolerance_of()
    if gap.value is None or gap.undefined:
        return None
    for assumed in (min(gap.value, epsilon / 2), gap.value):
        times = 1
        while times <= _MOST_GROWTH and assumed + _POWER * _reach(nearest, times, metric, test) > epsilon:
            times = math.ceil(times * 1.2)
        if times > 1:
            return times if times <= _MOST_GROWTH else None
    return None


def _reach(nearest: Tested, times: int, metric: Metric, test: Settings) -> float:
    """How far above the gap its upper limit would lie, with every count multiplied."""
    larger = [replace(table, cells=Totals(*(part * times for part in table.cells.parts))) for table in nearest.tables]
    gap = _gap(larger, metric, test)
    return _limit(gap.high) - (gap.value or 0)
