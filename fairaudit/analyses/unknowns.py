"""What the gaps and the impact ratio could be, whichever groups the people of unknown group belong to."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.assignments import Distance, Pool, gap, shortfall
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, by_model, table, with_verdicts
from fairaudit.core.gaps import Gap, gap_value, measure_gaps
from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.core.judging import Criterion
from fairaudit.core.results import AttributeAudit
from fairaudit.core.roster import Roster
from fairaudit.core.table import COLUMNS, DECIDED, CountTable, blind_to, rate_masks
from fairaudit.core.totals import Totals
from fairaudit.core.verdicts import Verdict
from fairaudit.metrics import IMPACT, ROUNDING, Metric, Rate
from fairaudit.spec.settings import Settings
from fairaudit.wording import in_points, listed


@dataclass(frozen=True, eq=False, repr=False)
class Unknowns(Result):
    """``bounds`` has a row for each metric's gap, and one, ``impact_ratio``, for the lowest ratio.

    Where ``exact`` is false, ``best`` is a bound that whole people may not quite reach.
    """

    counts: pd.DataFrame
    bounds: pd.DataFrame

    def overruled(self, verdicts: Mapping[tuple[str, str, str], Verdict]) -> Result:
        places = ((*at, IMPACT if measure == "impact_ratio" else measure) for *at, measure in self.bounds.index)
        return replace(self, bounds=with_verdicts(self.bounds, places, verdicts))


@dataclass(frozen=True)
class _Range:
    """One rate's smallest and largest distance, and the groups that take the unknown in the second case."""

    rate: Rate
    best: float
    exact: bool
    worst: float
    takers: tuple[int, int] | None


def bound_unknowns(inputs: Inputs) -> Unknowns | None:
    """Bound every gap on the attributes where someone with a decision has no group."""
    counts, bounds, found = [], [], []
    for audit in inputs.audits:
        sentences = []
        for attribute in audit.attributes:
            unknown = int(attribute.table.unknown.people[DECIDED].sum())
            if not unknown:
                continue
            key = {"model": audit.name, "attribute": attribute.name}
            share = unknown / (unknown + int(attribute.table.sizes.sum()))
            counts.append(key | {"unknown": unknown, "share": share, "intersection": bool(attribute.parts)})
            rows = _bounds(attribute, inputs.spec)
            bounds += [key | row for row in rows]
            counted = [row for row in rows if inputs.spec.counts(row["measure"].removesuffix("_ratio"))]
            # Bounds that a group of a few people sets would give away its outcomes.
            if (attribute.compared.persons >= FEWEST_PEOPLE).all():
                sentences += _findings(attribute.name, unknown, counted)
        found.append((audit.name, sentences))
    if not counts:
        return None
    index = ["model", "attribute"]
    return Unknowns(by_model(found), table(counts, index), table(bounds, [*index, "measure"]))


def _bounds(attribute: AttributeAudit, settings: Settings) -> list[dict[str, Any]]:
    counts, reference = attribute.compared, attribute.roster.reference
    metrics = [metric for metric in settings.metrics if metric.key in attribute.gaps]
    names = {metric.key: metric.name for metric in metrics}
    every, rows = Criterion.of(metrics, settings, impact=True), []
    # With everyone placed, nobody is left to allow for.
    placed = replace(settings, unknowns="ignore")
    range_of = cache(partial(_range, counts))
    for key, observed in attribute.checks.items():
        criteria, impact = [one for one in every if one.check == key], key == IMPACT
        to = None if impact and settings.standard else reference
        ranges = [range_of(one.rate, shortfall if impact else gap, to) for one in criteria]
        best, worst = np.max([(one.best, one.worst) for one in ranges], axis=0).tolist()
        at_worst = "undefined"
        if not np.isnan(worst):
            at_worst = measure_gaps(Roster.of_all(_worst_case(counts, ranges), reference), criteria, placed)[
                key
            ].verdict
        value, limit = _observed(attribute, key, metrics), criteria[0].tolerance + ROUNDING
        figures = {"value": value, "best": best, "worst": worst}
        rows.append(
            {"measure": "impact_ratio" if impact else key, "name": names.get(key, "Lowest impact ratio")}
            | {name: 1 - figure if impact else figure for name, figure in figures.items()}
            | {"verdict": observed.verdict, "worst_verdict": at_worst}
            # Rates whose denominators share nobody are independent, so the larger of their bounds is reached.
            | {"exact": bool(np.sum([one.rate.masks[1] for one in ranges], axis=0).max() <= 1) and _all_exact(ranges)}
            | {"pass_depends": observed.verdict == "pass" and (at_worst != "pass" or worst > limit)}
            | {"fail_depends": observed.verdict == "fail" and best <= limit and _may_vanish(counts, observed, criteria)}
        )
    return rows


def _observed(attribute: AttributeAudit, key: str, metrics: list[Metric]) -> float:
    """The gap, or 1 − the lowest ratio, among the groups that the bounds cover."""
    if attribute.impact and key == IMPACT:
        rated = attribute.included & (np.arange(len(attribute.included)) != attribute.impact.highest)
        return float(1 - np.fmin.reduce(attribute.impact.ratio[rated], initial=np.nan))
    return gap_value(attribute.compared, next(one for one in metrics if one.key == key), attribute.roster.reference)


def _all_exact(ranges: list[_Range]) -> bool:
    return all(one.exact for one in ranges)


def _pool(counts: CountTable, rate: Rate) -> Pool:
    top, bottom = rate_masks(rate)
    known, spare = counts.cells.weight, counts.unknown.weight
    return Pool(known @ top, known @ bottom, float(spare @ top), float(spare @ (bottom - top)))


def _range(counts: CountTable, rate: Rate, distance: Distance, reference: str | None) -> _Range:
    bottom = rate_masks(rate)[1]
    rated = np.count_nonzero(counts.cells.people @ bottom) + counts.unknown.people @ bottom
    if rated < 2 or blind_to(counts.cells, rate).all() or reference not in (None, *counts.groups):
        return _Range(rate, np.nan, True, np.nan, None)  # no assignment gives two groups a rate
    pool = _pool(counts, rate)
    if reference is None:
        best, exact = pool.closest(distance, not (counts.cells.weighted or counts.unknown.weighted))
        widest = pool.widest(distance)
    else:
        (best, widest), exact = pool.against(counts.groups.index(reference), distance, distance is gap), False
    if widest is None:
        return _Range(rate, best, exact, best, None)
    return _Range(rate, min(best, widest[0]), exact, widest[0], widest[1:])


def _may_vanish(counts: CountTable, observed: Gap, criteria: list[Criterion]) -> bool:
    """Whether the two groups that fail could also be brought within the ratio limit."""
    evidence = observed.evidence
    if evidence is None or not set(evidence.pair) <= set(counts.groups):
        return False
    criterion = next(one for one in criteria if one.rate.key == evidence.rate)
    pool, (high, low) = _pool(counts, criterion.rate), map(counts.groups.index, evidence.pair)
    a, b = pool.lowered[high], pool.raised[low]
    return bool(a / criterion.max_ratio <= b and (1 - b) / criterion.max_ratio <= 1 - a)


def _worst_case(counts: CountTable, ranges: list[_Range]) -> CountTable:
    """The table with everyone placed so as to widen each rate. Of rates that conflict, the widest wins."""
    taker = np.full(len(COLUMNS), counts.sizes.argmax())
    for one in sorted(ranges, key=lambda one: one.worst):
        if one.takers:
            top, bottom = rate_masks(one.rate)
            taker = np.where(top, one.takers[0], np.where(bottom, one.takers[1], taker))
    placed = np.arange(len(counts.groups))[:, None] == taker
    parts = zip(counts.cells.parts, counts.unknown.parts, strict=True)
    return replace(counts, cells=Totals(*(known + placed * spare for known, spare in parts)))


def _findings(attribute: str, unknown: int, rows: list[dict[str, Any]]) -> list[str]:
    who = f"the {unknown:,} {'person' if unknown == 1 else 'people'} of unknown {attribute}"
    sentences = []
    if passes := [row for row in rows if row["pass_depends"]]:
        gaps = [row["worst"] for row in passes if row["measure"] != "impact_ratio"]
        reach = [f"a gap could reach {in_points(max(gaps))}"] if gaps else []
        if passes[-1]["measure"] == "impact_ratio":
            reach.append(f"the ratio could fall to {passes[-1]['worst']:.2f}")
        names = listed(row["name"].lower() for row in passes)
        sentences.append(f"At the very worst, the pass on {names} depends on {who}: {' and '.join(reach)}.")
    if fails := [row["name"].lower() for row in rows if row["fail_depends"]]:
        sentences.append(f"The failure on {listed(fails)} could vanish, given the true groups of {who}.")
    return sentences
