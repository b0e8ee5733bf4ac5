"""The pair of groups that a verdict rests on, with every figure that a sentence about them may quote."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from fairaudit.core.intervals import FEWEST_PEOPLE, wilson
from fairaudit.core.judging import Criterion, Judging
from fairaudit.core.pairs import Limits
from fairaudit.core.plain import plain
from fairaudit.core.significance import p_values
from fairaudit.core.table import Proportions
from fairaudit.core.verdicts import FAIL, PASS, UNDEFINED, VERDICTS, Verdict
from fairaudit.metrics import IMPACT, ROUNDING

Basis = Literal["points", "ratio", "complement"]

#: A rate of fewer people is quoted only where it is shown to differ from another.
QUOTABLE_PEOPLE = 30


@dataclass(frozen=True)
class Ratio:
    """The larger of two rates over the smaller. None is without bound."""

    value: float | None
    low: float
    high: float | None


@dataclass(frozen=True)
class Evidence:
    """Two groups in one rate, the higher first. In an impact ratio to a reference, the reference is first.

    Attributes:
        low, high: Limits for their difference. The lower allows for every pair that could have been picked.
        ratio: The first's rate over the second's, with limits at the same levels.
        complement: The same for the people whom the rate leaves over, in the second group against the first.
        basis: Which of the three fails, or keeps the check from passing, or else "points".
        intervals: Each of the two rates' own.
        verdict: That on these two groups alone, and on their known people.
        p_adjusted: Allows for every pair and rate, as the first step of Holm's method does.
    """

    rate: str
    pair: tuple[str, str]
    values: tuple[float, float]
    people: tuple[int, int]
    low: float
    high: float
    p_value: float | None = None
    p_adjusted: float | None = None
    ratio: Ratio | None = None
    complement: Ratio | None = None
    basis: Basis = "points"
    verdict: Verdict | None = None
    intervals: tuple[tuple[float, float], tuple[float, float]] | None = None

    @property
    def established(self) -> bool:
        """Whether the two differ by more than chance."""
        return self.low > 0

    @property
    def quotable(self) -> bool:
        """Whether its figures may stand in a finding, or rest on too few people."""
        return min(self.people) >= (FEWEST_PEOPLE if self.established else QUOTABLE_PEOPLE)


def strongest(judged: Judging, checks: Sequence[Sequence[int]], tested: bool) -> list[Evidence | None]:
    """For the rows of each check: a failing pair, or else one that keeps it from passing, and of those the sharpest."""
    apart = judged.values[0] - judged.values[1]
    sharpness = np.arctan(apart / np.maximum(apart - judged.low.points, ROUNDING)) / 4
    fewest = np.minimum(judged.at(judged.shares.heads, judged.a), judged.at(judged.shares.heads, judged.b))
    open_as_known = judged.unsettled & (judged.known_pairs != PASS)
    # The most telling merit is last. Among failures none plays a part, and a pass is shown by its widest pair.
    merits = [fewest >= QUOTABLE_PEOPLE, open_as_known & (fewest >= QUOTABLE_PEOPLE)]
    merits += [open_as_known & (judged.low.points > 0), judged.unsettled, fewest >= FEWEST_PEOPLE]
    rank = np.where(judged.pairs == FAIL, 64, sum(merit * 2**place for place, merit in enumerate(merits, 1)))
    keenness = np.where((judged.rows == PASS)[:, None], apart / 4, sharpness)
    # Where it serves as well, an impact ratio is quoted as the tables give it: to the highest group.
    highest = judged.values[0] == judged.largest(judged.values[0], judged.counted)[:, None]
    rank = rank + (judged.impact & highest & (fewest >= QUOTABLE_PEOPLE))
    score = np.where(judged.counted & (judged.rows != UNDEFINED)[:, None], rank + keenness, -np.inf)
    best, top = score.argmax(axis=1), score.max(axis=1).tolist()
    rows = [max(own, key=top.__getitem__) for own in checks]
    found = [row for row in rows if top[row] > -math.inf]
    evidence = dict(zip(found, _evidence(judged, np.array(found, dtype=int), best[found], tested), strict=True))
    return [evidence.get(row) for row in rows]


def _evidence(judged: Judging, rows: Any, columns: Any, tested: bool) -> list[Evidence]:
    at = rows, columns
    a, b = (judged.shares.take((rows, side[at])) for side in (judged.a, judged.b))
    with np.errstate(divide="ignore", invalid="ignore"):
        ratios = plain(np.array([a.value / b.value, judged.low.ratio[at], judged.high.ratio[at]]).T)
        rests = (1 - b.value) / (1 - a.value), judged.low.complement[at], judged.high.complement[at]
    complements, p = plain(np.array(rests).T), p_values(a, b).tolist() if tested and len(rows) else None
    own = intervals_of(a, b, judged.alpha)
    names, found = judged.roster.table.groups, []
    for i, (row, column) in enumerate(zip(rows.tolist(), columns.tolist(), strict=True)):
        limits = judged.low if judged.pairs[row, column] == FAIL else judged.known
        disputed = judged.unsettled[row, column] or judged.impact[row, 0]
        one = Evidence(
            judged.criteria[row].rate.key,
            (names[judged.a[row, column]], names[judged.b[row, column]]),
            (float(a.value[i]), float(b.value[i])),
            (int(a.heads[i]), int(b.heads[i])),
            float(judged.low.points[row, column]),
            float(judged.high.points[row, column]),
            ratio=Ratio(*ratios[i]),
            complement=Ratio(*complements[i]),
            intervals=own[i],
            verdict=VERDICTS[judged.known_pairs[row, column]],
            basis=basis_of(judged.criteria[row], limits.take((row, column))) if disputed else "points",
        )
        found.append(replace(one, p_value=p[i], p_adjusted=min(1.0, p[i] * int(judged.tests[row]))) if p else one)
    return found


def intervals_of(a: Proportions, b: Proportions, alpha: float) -> list[Any]:
    """For each pair, Wilson's limits for its first rate and for its second."""
    limits = np.array([wilson(side.value, side.size, alpha) for side in (a, b)]).reshape(2, 2, -1)
    return [(tuple(first), tuple(second)) for first, second in limits.transpose(2, 0, 1).tolist()]


def basis_of(criterion: Criterion, limits: Limits) -> Basis:
    """Which of one pair's limits is beyond what the criterion allows, with points first."""
    if criterion.check == IMPACT:
        return "ratio"
    if limits.points > criterion.tolerance + ROUNDING or limits.largest_ratio <= criterion.max_ratio:
        return "points"
    return "ratio" if limits.ratio >= limits.complement else "complement"
