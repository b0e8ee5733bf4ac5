"""What the gaps and the impact ratio could be, whichever groups the people of unknown group belong to."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.assignments import Distance, Pool, gap, shortfall
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, by_model, table
from fairaudit.core.gaps import measure_gap
from fairaudit.core.impact import FAVORED, FOUR_FIFTHS, measure_impact
from fairaudit.core.results import AttributeAudit
from fairaudit.core.table import COLUMNS, CountTable, rate_masks
from fairaudit.core.totals import Totals
from fairaudit.metrics import ROUNDING, Rate
from fairaudit.spec.settings import Settings
from fairaudit.wording import in_points, listed


@dataclass(frozen=True, eq=False, repr=False)
class Unknowns(Result):
    """``bounds`` has a row for each metric's gap, and one, ``impact_ratio``, for the lowest ratio.

    Where ``exact`` is false, ``best`` is a bound that whole people may not quite reach.
    """

    counts: pd.DataFrame
    bounds: pd.DataFrame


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
            unknown = int(attribute.table.unknown.people[:-1].sum())
            if not unknown:
                continue
            key = {"model": audit.name, "attribute": attribute.name}
            share = unknown / (unknown + int(attribute.table.sizes.sum()))
            counts.append(key | {"unknown": unknown, "share": share, "intersection": bool(attribute.parts)})
            rows = _bounds(attribute, inputs.spec)
            bounds += [key | row for row in rows]
            sentences += _findings(attribute.name, unknown, rows)
        found.append((audit.name, sentences))
    if not counts:
        return None
    index = ["model", "attribute"]
    return Unknowns(by_model(found), table(counts, index), table(bounds, [*index, "measure"]))


def _bounds(attribute: AttributeAudit, settings: Settings) -> list[dict[str, Any]]:
    counts = attribute.compared
    range_of = cache(lambda rate, distance: _range(counts, rate, distance))
    rows = []
    for metric in settings.metrics:
        if observed := attribute.gaps.get(metric.key):
            row = _bound(
                counts,
                [range_of(rate, gap) for rate in metric.rates],
                observed.verdict,
                settings.tolerance,
                lambda filled, metric=metric: measure_gap(filled, metric, settings).verdict,
            )
            value = np.nan if observed.value is None else observed.value
            rows.append({"measure": metric.key, "name": metric.name, "value": value} | row)
    if attribute.impact and settings.favorable:
        favored = FAVORED[settings.favorable]
        row = _bound(
            counts,
            [range_of(favored, shortfall)],
            attribute.impact.verdict,
            1 - FOUR_FIFTHS,
            lambda filled: measure_impact(filled.shares(favored), settings.alpha).verdict,
        )
        row |= {"best": 1 - row["best"], "worst": 1 - row["worst"]}
        lowest = np.fmin.reduce(attribute.impact.ratio, initial=np.nan)
        rows.append({"measure": "impact_ratio", "name": "Lowest impact ratio", "value": lowest} | row)
    return rows


def _range(counts: CountTable, rate: Rate, distance: Distance) -> _Range:
    top, bottom = rate_masks(rate)
    if np.count_nonzero(counts.cells.people @ bottom) + counts.unknown.people @ bottom < 2:
        return _Range(rate, np.nan, True, np.nan, None)  # no assignment gives two groups a rate
    known, spare = counts.cells.weight, counts.unknown.weight
    pool = Pool(known @ top, known @ bottom, float(spare @ top), float(spare @ (bottom - top)))
    best, exact = pool.closest(distance, not (counts.cells.weighted or counts.unknown.weighted))
    widest = pool.widest(distance)
    if widest is None:
        return _Range(rate, best, exact, best, None)
    return _Range(rate, min(best, widest[0]), exact, widest[0], widest[1:])


def _bound(
    counts: CountTable, ranges: list[_Range], verdict: str, limit: float, judged: Callable[..., str]
) -> dict[str, Any]:
    """Rates whose denominators share nobody are independent, so the larger of their bounds is reached."""
    best, worst = np.max([(one.best, one.worst) for one in ranges], axis=0).tolist()
    independent = sum(one.rate.masks[1] for one in ranges).max() <= 1  # type: ignore[union-attr]
    at_worst = "undefined" if np.isnan(worst) else judged(_worst_case(counts, ranges))
    return {
        "verdict": verdict,
        "best": best,
        "worst": worst,
        "exact": bool(independent) and all(one.exact for one in ranges),
        "worst_verdict": at_worst,
        "pass_depends": verdict == "pass" and (at_worst != "pass" or worst > limit + ROUNDING),
        "fail_depends": verdict == "fail" and best <= limit + ROUNDING,
    }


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
        sentences.append(f"The pass on {names} depends on {who}: {' and '.join(reach)}, and no longer pass.")
    if fails := [row["name"].lower() for row in rows if row["fail_depends"]]:
        sentences.append(f"The failure on {listed(fails)} could vanish, given the true groups of {who}.")
    return sentences
