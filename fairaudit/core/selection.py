"""Turn scores into decisions: at a threshold, by rank, or above the median."""

import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.totals import Totals
from fairaudit.errors import InputError


@dataclass(frozen=True)
class Selection:
    """How scores became decisions.

    Positive is ``score >= cutoff``, or ``score > cutoff`` for the median. By rank, ``top`` is what was asked
    for. All ``tied`` people at the cutoff are treated alike, so ``selected`` can be more than that.
    """

    rule: Literal["threshold", "top", "median"]
    cutoff: float
    selected: int
    tied: int
    top: float | None = None


def select(
    name: str,
    scores: NDArray[np.float64],
    totals: Totals,
    threshold: float | None,
    top: float | None,
    median: bool,
) -> tuple[NDArray[np.int8], Selection]:
    """Decisions as 1, 0 or -1 (no score). ``top`` is a number of people, or a share if below 1."""
    known = ~np.isnan(scores)
    if not totals.weight[known].sum() > 0:
        raise InputError(f"{name} holds no scores.")
    rule: Literal["threshold", "top", "median"]
    if threshold is not None and top is not None:
        raise InputError("Give --threshold or --top (threshold= or top=), not both.")
    if threshold is not None:
        if math.isnan(threshold):
            raise InputError("The threshold must be a number.")
        rule, cutoff = "threshold", float(threshold)
    elif top is not None:
        rule, cutoff = "top", _top_cutoff(scores[known], totals.take(known), top)
    elif median:
        rule, cutoff = "median", _median(scores[known], totals.weight[known])
    else:
        raise InputError(f"Say where {name} becomes a positive decision: --threshold or --top (threshold= or top=).")
    chosen = scores > cutoff if rule == "median" else scores >= cutoff
    selected, tied = (int(totals.people[rows].sum()) for rows in (chosen, scores == cutoff))
    return np.where(known, chosen, -1).astype(np.int8), Selection(rule, cutoff, selected, tied, top)


def _top_cutoff(scores: NDArray[np.float64], totals: Totals, top: float) -> float:
    if not (0 < top < 1 or (top >= 1 and float(top).is_integer())):
        raise InputError(f"--top (top=) must be a whole number of people, or a share between 0 and 1, not {top}.")
    if top > totals.people.sum():
        raise InputError(f"--top (top=) asks for {top:,.0f} people, but only {totals.people.sum():,} have a score.")
    amounts: NDArray[Any] = totals.weight if top < 1 else totals.people
    order = np.argsort(-scores)
    reached = amounts[order].cumsum()
    wanted = top * reached[-1] * (1 - 1e-12) if top < 1 else top
    return float(scores[order[np.searchsorted(reached, wanted)]])


def _median(scores: NDArray[np.float64], weight: NDArray[np.float64]) -> float:
    order = np.argsort(scores)
    reached = weight[order].cumsum()
    lower, upper = (order[np.searchsorted(reached, reached[-1] / 2, side)] for side in ("left", "right"))
    return float(scores[lower] + scores[upper]) / 2
