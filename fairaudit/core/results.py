"""The audit of one model: every rate, gap and ratio on every attribute."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute
from fairaudit.columns.outcomes import Words
from fairaudit.core.gaps import Gap, gaps_of
from fairaudit.core.impact import Impact, measure_impact
from fairaudit.core.intervals import wilson
from fairaudit.core.judging import Criterion, Judging
from fairaudit.core.naming import reference_of
from fairaudit.core.people import Decisions, Part
from fairaudit.core.rates import GroupRates, measure_rates
from fairaudit.core.roster import Roster
from fairaudit.core.selection import Selection
from fairaudit.core.table import UNLABELLED, UNPREDICTED, CountTable, count_cells, shares_of, tabulate
from fairaudit.core.totals import Totals
from fairaudit.core.verdicts import UNDEFINED, VERDICTS, Verdict
from fairaudit.metrics import ACCURACY, FAVORED, FNR, FPR, IMPACT, RATES, SELECTION, TPR, Metric, Rate
from fairaudit.spec.settings import Settings


@dataclass(frozen=True, eq=False)
class AttributeAudit:
    """``rates`` has every group. ``gaps`` has each metric, and ``verdicts`` each group's own verdict by check."""

    roster: Roster
    parts: tuple[str, ...]
    merged: Mapping[str, tuple[str, ...]]
    rates: Mapping[str, GroupRates]
    gaps: Mapping[str, Gap]
    impact: Impact | None
    verdicts: Mapping[str, Sequence[Verdict | None]]

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def table(self) -> CountTable:
        return self.roster.table

    @property
    def included(self) -> NDArray[np.bool_]:
        return self.roster.included

    @property
    def compared(self) -> CountTable:
        """The table without the groups that were set aside."""
        return self.table.take(self.included)

    @property
    def checks(self) -> dict[str, Gap]:
        """The metrics' results, and that of the impact check where it applies."""
        return {**self.gaps, **({IMPACT: self.impact.check} if self.impact else {})}


@dataclass(frozen=True, eq=False)
class ModelAudit:
    """``accuracy`` is (value, low, high), or None without labels. The counts are people.

    ``inverted`` says that the decisions run against the labels, and ``off_scale`` that the threshold does not fit the
    scores.
    """

    name: str
    attributes: tuple[AttributeAudit, ...]
    people: int
    selected: int
    unlabelled: int
    unpredicted: int
    accuracy: tuple[float, float, float] | None
    selection: Selection | None
    words: Words | None
    learner: str | None = None
    epsilon: float | None = None
    inverted: bool = False
    off_scale: bool = False
    classes: int = 1
    part: Part | None = None

    @property
    def constant(self) -> bool:
        """Whether everyone gets the same decision."""
        return self.selected in (0, self.people - self.unpredicted)


def measurable(settings: Settings, labelled: bool) -> tuple[list[Metric], dict[str, Rate]]:
    """The metrics and the rates that an audit gives, with labels or without."""
    metrics = [metric for metric in settings.metrics if labelled or not metric.needs_labels]
    rates = RATES | {rate.key: rate for metric in metrics for rate in metric.rates}
    return metrics, {key: rate for key, rate in rates.items() if labelled or not rate.needs_labels}


def audit_attribute(decisions: Decisions, attribute: Attribute, settings: Settings) -> AttributeAudit:
    """Audit one model on one attribute."""
    metrics, rates = measurable(settings, decisions.people.label is not None)
    roster = Roster.of(tabulate(decisions, attribute), settings, reference_of(attribute, decisions.people, settings))
    roster = replace(roster, families=decisions.classes, vetoes=("cutoff",) if _off_scale(decisions) else ())
    criteria = _criteria(metrics, list(rates.values()), settings)
    keys = [metric.key for metric in metrics] + [IMPACT] * bool(settings.favorable)
    size, impact = len(roster.included), None
    if roster.baseline is None:
        gaps = dict.fromkeys(keys, Gap(None, None, None, "undefined"))
        against = own = np.full((len(criteria), size), UNDEFINED)
        if settings.favorable:
            favored = roster.table.shares(FAVORED[settings.favorable])
            impact = Impact.undefined(gaps.pop(IMPACT), favored.value, roster.included)
    else:
        judged = Judging(roster, criteria, settings)
        gaps, against, own = gaps_of(judged, keys, tested=True), judged.against_baseline, judged.own
        impact = measure_impact(judged, gaps.pop(IMPACT), settings.min_impact) if settings.favorable else None
    by_rate = dict(zip((one.rate for one in criteria[::-1]), _words(against[::-1, :size]), strict=True))
    verdicts = {key: _words(_worst_grades(own[[one.check == key for one in criteria], :size])) for key in gaps}
    if impact:
        verdicts[IMPACT] = np.where(impact.shown, impact.verdicts, np.array(None)).tolist()
    group_rates = measure_rates(roster, list(rates.values()), by_rate, settings.alpha)
    return AttributeAudit(roster, attribute.parts, attribute.merged, group_rates, gaps, impact, verdicts)


def _criteria(metrics: Sequence[Metric], rates: Sequence[Rate], settings: Settings) -> list[Criterion]:
    """The metrics' rates, then those that are in no metric and only give each group a verdict, and last impact."""
    criteria = Criterion.of(metrics, settings)
    others = [
        Metric(f"rate {rate.key}", rate.name, [rate]) for rate in rates if all(rate != one.rate for one in criteria)
    ]
    # The true positive rate is the complement of the false negative rate, and must get the same verdicts.
    twin = next((one.tolerance for one in criteria if one.rate == FNR), 0.0)
    rest = Criterion.of(others, settings, impact=True)
    return criteria + [replace(one, tolerance=twin) if one.rate == TPR else one for one in rest]


def _worst_grades(grades: NDArray[np.int64]) -> NDArray[np.int64]:
    """Over a check's rates. A group has no grade only if it has none in any."""
    return np.where(grades.max(axis=0) < 0, -1, np.where(grades < 0, len(VERDICTS), grades).min(axis=0))


def _words(grades: NDArray[np.int64]) -> Any:
    return np.array([*VERDICTS, None], dtype=object)[grades].tolist()


def _off_scale(decisions: Decisions) -> bool:
    """Whether a threshold lies outside the scores, or is a probability that divides hardly any of a wider scale."""
    how = decisions.selection
    if how is None or how.score_range is None or how.rule != "threshold":
        return False
    least, greatest = how.score_range
    if not least < how.cutoff <= greatest:
        return True
    if not (0 < abs(how.cutoff) < 1 and max(-least, greatest) >= 10):
        return False
    return not 0.05 < how.selected / decisions.people.totals.people[decisions.predicted >= 0].sum() < 0.95


def _inverted(cells: Totals, accuracy: tuple[float, float, float], alpha: float) -> bool:
    """Whether positives are selected less often than negatives, or the decisions are nearly always wrong."""
    found, flagged = (shares_of(cells, rate) for rate in (TPR, FPR))
    backwards = wilson(found.value, found.size, alpha)[1] < wilson(flagged.value, flagged.size, alpha)[0]
    return bool(backwards.item() or (accuracy[2] < 0.5 and accuracy[0] < 0.25))


def audit_decisions(
    decisions: Decisions, settings: Settings, learner: str | None = None, epsilon: float | None = None
) -> ModelAudit:
    """Audit one model on every attribute."""
    cells = count_cells(decisions, np.zeros(len(decisions.predicted), dtype=np.int64), 1)
    people = cells.people[0]
    accuracy = None
    if decisions.people.label is not None:
        right = shares_of(cells, ACCURACY)
        low, high = wilson(right.value, right.size, settings.alpha)
        accuracy = right.value.item(), low.item(), high.item()
    return ModelAudit(
        decisions.name,
        tuple(audit_attribute(decisions, attribute, settings) for attribute in decisions.people.attributes),
        int(people.sum()),
        shares_of(cells, SELECTION).hits.item(),
        int(people[UNLABELLED].sum()),
        int(people[UNPREDICTED]),
        accuracy,
        decisions.selection,
        decisions.words,
        learner,
        epsilon,
        accuracy is not None and _inverted(cells, accuracy, settings.alpha),
        _off_scale(decisions),
        decisions.classes,
        decisions.part,
    )
