"""Impact ratios: each group's rate of favourable outcomes over the highest group's, or the reference's."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.gaps import Gap
from fairaudit.core.intervals import Floats, Interval, contenders, ratio_floor
from fairaudit.core.judging import Judging
from fairaudit.core.table import Proportions, divide
from fairaudit.core.verdicts import FAIL, INCONCLUSIVE, PASS, UNDEFINED, VERDICTS, Verdict, grade
from fairaudit.metrics import ROUNDING
from fairaudit.spec.settings import FOUR_FIFTHS


@dataclass(frozen=True, eq=False)
class Impact:
    """Ratios by group, NaN where undefined. Their limits hold whichever group is truly highest.

    Attributes:
        check: The verdict on all groups together, and its evidence. Its figures are 1 − ratio.
        highest: The group that the ratios are taken to.
        shown: The groups that have a ratio. One that was set aside has one only where it counts in the verdict.
        below, short: Whether each ratio as observed is under four-fifths, and under the least that passes.
    """

    check: Gap
    rate: Floats
    highest: int | None
    shown: NDArray[np.bool_]
    ratio: Floats
    low: Floats
    high: Floats
    below: tuple[bool | None, ...]
    short: tuple[bool | None, ...]
    verdicts: tuple[Verdict, ...]

    @property
    def verdict(self) -> Verdict:
        return self.check.verdict

    @classmethod
    def undefined(cls, check: Gap, rate: Floats, shown: NDArray[np.bool_]) -> "Impact":
        nothing, unknown = np.full(len(rate), np.nan), (None,) * len(rate)
        return cls(check, rate, None, shown, nothing, nothing, nothing, unknown, unknown, (check.verdict,) * len(rate))


def measure_impact(judged: Judging, check: Gap, least: float) -> Impact:
    """Each group's ratio, from the last criterion, which is the impact check."""
    own = (-1, slice(judged.groups))
    favored, roster = judged.shares.take(own), judged.roster
    included, excluded = judged.included[own], roster.excluded[own[1]]
    shown = (included | judged.members(judged.counted)[own]) & ~excluded
    candidates = np.flatnonzero((included | judged.members(judged.counted, "a")[own]) & favored.defined)
    if judged.to_reference[-1]:
        candidates = candidates[candidates == judged.baseline]
    if check.value is None or not favored.value[candidates].any():
        return Impact.undefined(check, favored.value, shown)
    highest = int(candidates[np.lexsort((favored.size[candidates], favored.value[candidates]))[-1]])
    strict, plain, raised, lowered = (
        one.take(own) for one in (judged.strict, judged.plain, judged.raised, judged.lowered)
    )
    # To the highest, a ratio is at most 1. To a reference it may be more.
    cap = np.inf if judged.to_reference[-1] else 1.0
    low, feared = (np.minimum(_least(*sides, candidates), cap) for sides in ((plain, plain), (lowered, raised)))
    high = np.minimum(_least(strict, strict, candidates, upper=True), cap)
    if judged.to_reference[-1]:
        low[highest] = feared[highest] = high[highest] = 1
    grades = grade(1 - high, 1 - np.minimum(low, feared), 1 - least)
    doubted = judged.members(judged.unsettled, "b")[own] | bool(roster.bars)
    grades = np.where((grades == PASS) & doubted, INCONCLUSIVE, grades)
    # A limit is always finite on the side that decides, but the two ways to it may differ in the last digit.
    grades = np.where((grades == FAIL) & (check.verdict != "fail"), INCONCLUSIVE, grades)
    rated = shown & favored.defined
    figures = np.where(rated, [divide(favored.value, favored.value[highest]), low, high], np.nan)
    below, short = (_below(favored, rated, highest, limit) for limit in (FOUR_FIFTHS, least))
    verdicts = tuple(VERDICTS[one] for one in np.where(rated, grades, UNDEFINED).tolist())
    return Impact(check, favored.value, highest, shown, figures[0], figures[1], figures[2], below, short, verdicts)


def _least(groups: Interval, others: Interval, candidates: NDArray[np.int64], upper: bool = False) -> Floats:
    """For each group, the least of its ratio's lower, or upper, limits against the candidates other than itself."""
    some = others.take(candidates)
    rivals = candidates[contenders(some.value, -some.below if upper else some.above)]
    each = np.arange(len(groups.value))[:, None]
    with np.errstate(divide="ignore"):
        own, rival = groups.take(each), others.take(rivals)
        limits = 1 / ratio_floor(rival, own) if upper else ratio_floor(own, rival)
    return np.asarray(np.where(each == rivals, np.inf, limits).min(axis=1))


def _below(favored: Proportions, rated: NDArray[np.bool_], highest: int, limit: float) -> tuple[bool | None, ...]:
    """Counts are compared as integers, so that exactly four-fifths is not below it."""
    if favored.weighted:
        found = favored.value / favored.value[highest] < limit - ROUNDING
    else:
        top, bottom = Fraction(str(limit)).as_integer_ratio()
        hits, total = favored.hits.astype(object), favored.total.astype(object)
        found = bottom * hits * total[highest] < top * hits[highest] * total
    return tuple(np.where(rated, found, np.array(None)).tolist())
