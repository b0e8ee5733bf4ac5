"""How the groups differ in the numbers that are adjusted for: where they do not meet, and what bands leave in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.analyses.result import Block, rows_of
from fairaudit.core.evidence import QUOTABLE_PEOPLE
from fairaudit.core.intervals import Floats
from fairaudit.core.people import People
from fairaudit.core.table import divide
from fairaudit.wording import figure, group_name, pct

#: A group's range leaves out this share of it at each end, so that one outlier cannot stretch it.
_TAIL = 0.005
#: With over this share of everyone outside a group's range, its rate rests on extrapolation: that is said, and nothing
#: passes. With over the second, nothing fails either.
THIN, APART = 0.15, 0.5


def ranges(numbers: Floats, people: People, groups: NDArray[np.int64], size: int) -> Block:
    """Each group's range of a number, and the share of everyone who is ``outside`` it.

    There, the group's rate is extrapolated. ``groups`` is -1 for the entries that do not count.
    """
    weight = people.totals.weight * (groups >= 0)
    known = np.flatnonzero((groups >= 0) & ~np.isnan(numbers))
    codes, values = pd.factorize(numbers[known], sort=True)
    own, weights = groups[known], weight[known]
    reached = np.append(0, np.bincount(codes, weights).cumsum())
    low, high = np.full((2, size), np.nan)
    outside = np.full(size, weight.sum() * bool(len(known)))
    for group in np.flatnonzero(np.bincount(own)):
        within = np.bincount(codes[own == group], weights[own == group]).cumsum()
        first, last = np.searchsorted(within, within[-1] * np.array([_TAIL, 1 - _TAIL]))
        low[group], high[group] = values[first], values[last]
        outside[group] = reached[first] + reached[-1] - reached[last + 1]
    everyone = people.totals.sum_by(groups + 1, size + 1).take(slice(1, None))
    # The ends of a few people's range are two persons' own values.
    ends = {
        name: np.where(everyone.people >= QUOTABLE_PEOPLE, end, np.nan) for name, end in (("low", low), ("high", high))
    }
    unknown = np.maximum(1 - divide(np.bincount(own, weights, size), everyone.weight), 0)
    return {"people": everyone.people, "outside": np.maximum(outside, 0) / weight.sum(), "unknown": unknown} | ends


def apart_sentence(attribute: str, blocks: Sequence[Block]) -> list[str]:
    """The worst lack of overlap, if any. A few people cannot span a range, and their wide intervals already say so."""
    rows = (row for block in blocks for row in rows_of(block))
    thin = [row for row in rows if row["people"] >= QUOTABLE_PEOPLE and row["outside"] > THIN + 5 / row["people"]]
    if not thin:
        return []
    row = max(thin, key=lambda row: row["outside"])
    start = f"For {group_name(attribute, row['group'])}, {row['number']}"
    if np.isnan(row["low"]):
        return [f"{start} is unknown throughout, so that group cannot be compared like with like."]
    upshot = "cannot be compared like with like" if row["outside"] > APART else "are compared by extrapolation"
    return [
        f"{start} runs from {figure(row['low'])} to {figure(row['high'])}, and {pct(row['outside'], 0)} of all people "
        f"lie outside that. The groups do not overlap there, and {upshot}."
    ]


def left_in_bands(numbers: Floats, people: People, groups: NDArray[np.int64], size: int, reference: int) -> Block:
    """Each group's mean less the reference's: overall, and within the strata, with that one's standard error.

    The strata have Mantel and Haenszel's weights, as they do when the rates are pooled.
    """
    assert people.control is not None
    strata = len(people.control.groups)
    known = (groups >= 0) & (people.control.codes >= 0) & np.isfinite(numbers)
    cells, values, totals = (people.control.codes * size + groups)[known], numbers[known], people.totals.take(known)

    def summed(amounts: Any) -> Floats:
        return np.bincount(cells, amounts, strata * size).reshape(-1, size).astype(float)

    weight, total = summed(totals.weight), summed(totals.weight * values)
    mean, overall = np.nan_to_num(divide(total, weight)), divide(total.sum(axis=0), weight.sum(axis=0))
    variance = np.nan_to_num(divide(summed(totals.weight_sq * (values - mean.ravel()[cells]) ** 2), weight**2))
    share = np.nan_to_num(divide(weight * weight[:, [reference]], weight + weight[:, [reference]]))
    share = divide(share, share.sum(axis=0))
    return {
        "overall": overall - overall[reference],
        "within": (share * (mean - mean[:, [reference]])).sum(axis=0),
        "standard_error": np.sqrt((share**2 * (variance + variance[:, [reference]])).sum(axis=0)),
    }
