"""How the groups differ in the numbers that are adjusted for: where they do not meet, and what bands leave in."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.analyses.result import Block, rows_of
from fairaudit.core.intervals import Floats
from fairaudit.core.people import People
from fairaudit.core.table import divide
from fairaudit.wording import figure, group_name, pct

#: A group's range leaves out this share of it at each end, so that one outlier cannot stretch it.
_TAIL = 0.005
#: With over this share of everyone outside a group's range, its rate rests on extrapolation: that is said, and nothing
#: passes. With over the second, nothing fails either.
THIN, APART = 0.15, 0.5


def ranges(numbers: Floats, weight: Floats, groups: NDArray[np.int64], size: int) -> Block:
    """Each group's range of a number, and the share of everyone who is ``outside`` it.

    There, the group's rate is extrapolated. ``groups`` is -1 for the entries that do not count.
    """
    known = np.flatnonzero((groups >= 0) & ~np.isnan(numbers))
    order = known[np.argsort(numbers[known])]
    values, weights, codes = numbers[order], weight[order], groups[order]
    reached = np.append(0, weights.cumsum())
    low, high, outside = np.full((3, size), np.nan)
    for group in range(size):
        own = np.flatnonzero(codes == group)
        if not len(own):
            outside[group] = weight[groups >= 0].sum() * bool(len(known))
            continue
        within = weights[own].cumsum()
        low[group], high[group] = values[own[np.searchsorted(within, within[-1] * np.array([_TAIL, 1 - _TAIL]))]]
        inside = reached[np.searchsorted(values, high[group], "right")] - reached[np.searchsorted(values, low[group])]
        outside[group] = reached[-1] - inside
    everyone = weight[groups >= 0].sum()
    unknown = 1 - divide(np.bincount(codes, weights, size), np.bincount(groups + 1, weight, size + 1)[1:])
    return {"low": low, "high": high, "outside": np.maximum(outside, 0) / everyone, "unknown": np.maximum(unknown, 0)}


def apart_sentence(attribute: str, blocks: Sequence[Block]) -> list[str]:
    """The worst lack of overlap, if any. A few people cannot span a range, and their wide intervals already say so."""
    rows = (row for block in blocks for row in rows_of(block))
    thin = [row for row in rows if row["people"] and row["outside"] > THIN + 5 / row["people"]]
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
