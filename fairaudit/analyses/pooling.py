"""A check's verdict on the differences between groups, pooled over the strata of a control."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairaudit.analyses.mantel_haenszel import Pooled
from fairaudit.analyses.stratified import Stratified
from fairaudit.core.evidence import Evidence, Ratio, basis_of, intervals_of
from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.core.judging import Criterion
from fairaudit.core.pairs import Limits
from fairaudit.core.plain import plain
from fairaudit.core.verdicts import FAIL, INCONCLUSIVE, PASS, UNDEFINED, VERDICTS, Verdict, grade
from fairaudit.metrics import IMPACT, ROUNDING
from fairaudit.spec.settings import Settings

#: A pooled pass speaks for a group only if this share of it is in strata that also hold the other group.
_LEAST_OVERLAP = 0.5

DISAGREE = "the strata disagree, and their differences may cancel"


@dataclass(frozen=True)
class PooledGap:
    """``doubt`` says what keeps it from passing, if that is not its interval. For impact the figures are 1 − ratio."""

    value: float = np.nan
    low: float = np.nan
    high: float = np.nan
    verdict: Verdict = "undefined"
    doubt: str = ""
    evidence: Evidence | None = None


def pooled_gap(stratified: Stratified, criteria: Sequence[Criterion], settings: Settings, alike: bool) -> PooledGap:
    """One check, from its criteria. ``alike`` says that every stratum passes it, so that they cannot disagree much."""
    if not stratified.pairs.size:
        return PooledGap()
    level = settings.alpha / (stratified.pairs.shape[1] * len(criteria) * stratified.roster.families)
    rates = [_one_rate(stratified, one, settings, level, alike) for one in criteria]
    grades = [VERDICTS.index(one.verdict) for one in rates]
    if UNDEFINED in grades and FAIL not in grades:
        return PooledGap()
    worst = rates[int(np.argmin(grades))]
    value, low, high = np.array([(one.value, one.low, one.high) for one in rates]).T
    return PooledGap(value.max(), np.nanmax(low), high.max(), worst.verdict, worst.doubt, worst.evidence)


def _one_rate(stratified: Stratified, one: Criterion, settings: Settings, level: float, alike: bool) -> PooledGap:
    """Each pair stands twice: its first group against its second, and then the other way round."""
    roster, impact, pool = stratified.roster, one.check == IMPACT, stratified.pooled(one.rate)
    a, b = np.hstack([stratified.pairs, stratified.pairs[::-1]])
    values = np.array([np.concatenate([side.value for side in pool.standardised[::step]]) for step in (1, -1)])
    low, high = pool.limits(level)[0], pool.limits(settings.alpha)[1]
    parts = [low.gap(impact), high.gap(impact), low.largest_ratio, high.largest_ratio]
    grades = grade(parts[0], parts[1], one.tolerance, parts[2], parts[3], one.max_ratio)
    covered = roster.included[a] & roster.included[b]
    counted = ~np.isnan(values[0]) & (covered | (low.points > 0) & (grades != PASS))
    if impact:
        to_reference = roster.reference is not None and not settings.standard
        counted &= ~roster.excluded[a] & ((a == roster.baseline) | (not to_reference)) & (values.max(axis=0) > 0)
    if not counted.any():
        return PooledGap()
    least, most, least_ratio, most_ratio = (float(part[counted].max()) for part in parts)
    with np.errstate(divide="ignore", invalid="ignore"):
        value = float(np.nanmax((1 - values[1] / values[0] if impact else values[0] - values[1])[counted]))
    if not stratified.crossed and roster.reference is None:
        # Two groups are no further apart than the sum of their distances from the largest.
        sides = [np.nan_to_num(np.where(counted, part, 0).reshape(2, -1).max(axis=1), posinf=1e9) for part in parts]
        above, below = np.maximum(sides[1], 0)
        most, most_ratio = above + below - impact * above * below, float(np.maximum(sides[3], 1).prod())
    verdict, doubt = int(grade(least, most, one.tolerance, least_ratio, most_ratio, one.max_ratio)), ""
    if verdict != FAIL:
        own = covered[: pool.size]
        if verdict == PASS and not alike and pool.disagree(one.allowed(pool.overall_rate) / 2, level)[own].any():
            doubt = DISAGREE
        elif not (stratified.overlap(one.rate) >= _LEAST_OVERLAP)[own].all():
            doubt = "some groups seldom share a stratum"
        verdict = INCONCLUSIVE if doubt else verdict
    apart = values[0] - values[1]
    sharpness = np.arctan(apart / np.maximum(apart - low.points, ROUNDING))
    best = int(np.argmax(np.where(counted & (apart >= 0), sharpness + 4 * (PASS - grades), -np.inf)))
    names = stratified.overall.groups[a[best]], stratified.overall.groups[b[best]]
    shown = counted[best] and verdict != PASS and grades[best] != PASS
    evidence = _evidence(pool, one, best, names, (low, high), VERDICTS[grades[best]], settings.alpha) if shown else None
    return PooledGap(value, max(least, 0.0), min(most, 1.0), VERDICTS[verdict], doubt, evidence)


def _evidence(
    pool: Pooled,
    one: Criterion,
    at: int,
    names: tuple[str, str],
    limits: tuple[Limits, Limits],
    verdict: Verdict,
    alpha: float,
) -> Evidence | None:
    a, b = (side.take(at % pool.size) for side in pool.standardised[:: 1 if at < pool.size else -1])
    if min(a.heads, b.heads) < FEWEST_PEOPLE:
        return None
    low, high = (side.take(at) for side in limits)
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = Ratio(*plain([a.value / b.value, low.ratio, high.ratio]))
        complement = Ratio(*plain([(1 - b.value) / (1 - a.value), low.complement, high.complement]))
    figures = (float(a.value), float(b.value)), (int(a.heads), int(b.heads)), float(low.points), float(high.points)
    basis = basis_of(one, low if verdict == "fail" else high)
    return Evidence(
        one.rate.key,
        names,
        *figures,
        ratio=ratio,
        complement=complement,
        basis=basis,
        verdict=verdict,
        intervals=intervals_of(a, b, alpha)[0],
    )
