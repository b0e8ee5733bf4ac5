"""Turn scores into decisions: at a threshold, by rank, or above the median."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.totals import Totals
from fairaudit.errors import InputError, opt
from fairaudit.spec import Spec


@dataclass(frozen=True)
class Selection:
    """How scores became decisions.

    Positive is ``score >= cutoff``, or ``score > cutoff`` for a median that is ``strict``. By rank, ``top`` is what
    was asked for. All ``tied`` people at the cutoff are treated alike, so ``selected`` can be more than that.
    Where the ``lowest`` scores are the positive ones, the scores, ``cutoff`` and ``score_range`` are all negated.
    """

    rule: Literal["threshold", "top", "median"]
    cutoff: float
    selected: int
    tied: int
    top: float | None = None
    score_range: tuple[float, float] | None = None
    lowest: bool = False
    strict: bool = True


def select(name: str, scores: NDArray[np.float64], totals: Totals, spec: Spec) -> tuple[NDArray[np.int8], Selection]:
    """The decisions of the score column ``name``, as 1, 0 or -1 (no score)."""
    known = ~np.isnan(scores)
    if not totals.weight[known].sum() > 0:
        raise InputError(f"{name} holds no scores.")
    rule: Literal["threshold", "top", "median"]
    if (threshold := spec.threshold.one(name)) is not None:
        rule, cutoff = "threshold", 0.0 - threshold if spec.lowest else threshold
    elif spec.top is not None:
        rule, cutoff = "top", _top_cutoff(scores[known], totals.take(known), spec.top)
    elif spec.median:
        rule, cutoff = "median", _median(scores[known], totals.weight[known])
    else:
        raise InputError(f"Say where {name} becomes a positive decision, with {opt('threshold')} or {opt('top')}.")
    # Whichever side of the median is favourable, those at the median are not on it.
    strict = spec.favorable != "negative"
    chosen = scores > cutoff if rule == "median" and strict else scores >= cutoff
    selected, tied = (int(totals.people[rows].sum()) for rows in (chosen, scores == cutoff))
    ends = float(np.nanmin(scores)), float(np.nanmax(scores))
    how = Selection(rule, cutoff, selected, tied, spec.top if rule == "top" else None, ends, spec.lowest, strict)
    return np.where(known, chosen, -1).astype(np.int8), how


def _top_cutoff(scores: NDArray[np.float64], totals: Totals, top: float) -> float:
    if top > totals.people.sum():
        raise InputError(f"{opt('top')} asks for {top:,.0f} people, but only {totals.people.sum():,} have a score.")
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
