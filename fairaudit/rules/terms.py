"""A constraint as kernels read it, and the kernels that judge counts by it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.constraint import Constraint
from fairaudit.metrics import ROUNDING
from fairaudit.rules.compiling import kernel
from fairaudit.rules.kernels import Ints

#: The kinds of inequality.
GAP, RATIO, SHARE = range(3)
_KINDS = {"gap": GAP, "ratio": RATIO, "share": SHARE}

#: One group's part in one inequality. With s0 and s1 rows of label 0 and 1 selected, it adds
#: ``above0 s0 + above1 s1 + above`` to its set's numerator, and likewise ``below`` to the denominator. A set is a
#: chain of groups, from ``first`` through ``next``. ``first`` is -1 where a group takes no part. The other fields
#: are those of ``Inequality``, with ``allowed`` for its epsilon and ``limit`` for the constraint's.
TERM = np.dtype(
    [
        *((name, np.float64) for name in ("above0", "above1", "above", "below0", "below1", "below")),
        *((name, np.float64) for name in ("offset", "allowed", "limit", "centre")),
        *((name, np.int64) for name in ("first", "next", "kind", "leading", "min_denominator")),
    ]
)
Terms = NDArray[Any]


def rate_terms(constraint: Constraint, label: int = 1) -> Terms:
    """The constraint as functions of the rows that are predicted ``label``: (inequalities, groups) records.

    The rows in no group are one more group where a share is selected. What constrains nothing is left out.
    """
    binding = [one for one in constraint.inequalities if one.binding]
    width = len(constraint.sizes) + (constraint.top is not None)
    terms = np.zeros((len(binding), width), TERM)
    for one, row in zip(binding, terms, strict=True):
        for name, (tp, fp, fn, tn) in zip(("above", "below"), one.rate.masks, strict=True):
            chosen, other = np.array([[fp, tp], [tn, fn]] if label else [[tn, fn], [fp, tp]])
            row[f"{name}0"], row[f"{name}1"] = chosen - other
            row[name] = constraint.all_sizes[:width] @ other
        sets = np.where(np.append(one.active, False)[one.sets], one.sets, -1)[:width]
        row["first"] = row["next"] = -1
        for members in (np.flatnonzero(sets == code) for code in np.unique(sets[sets >= 0])):
            row["first"][members], row["next"][members[:-1]] = members[0], members[1:]
        row["offset"] = 0 if one.offsets is None else one.offsets[sets]
        row["allowed"], row["limit"], row["centre"] = one.epsilon + ROUNDING, constraint.limit, one.centre
        row["kind"], row["leading"], row["min_denominator"] = _KINDS[one.kind], one.leading, one.min_denominator
    return terms


@kernel
def rate_parts(terms: Terms, rate: int, group: int, s0: int, s1: int) -> tuple[float, float]:
    """A group's part of a rate's numerator and denominator, given its selected rows of label 0 and 1."""
    term = terms[rate, group]
    return term.above0 * s0 + term.above1 * s1 + term.above, term.below0 * s0 + term.below1 * s1 + term.below


@kernel
def set_parts(selected: Ints, terms: Terms, rate: int, group: int) -> tuple[float, float]:
    """A rate's numerator and denominator in the set of groups that starts with this one."""
    above = below = 0.0
    while group >= 0:
        more_above, more_below = rate_parts(terms, rate, group, selected[2 * group], selected[2 * group + 1])
        above, below, group = above + more_above, below + more_below, terms[rate, group].next
    return above, below


@kernel
def group_rate(selected: Ints, terms: Terms, rate: int, group: int) -> float:
    """A group's rate, or NaN where it is undefined. With attributes apart, it is that of the group's set."""
    first = terms[rate, group].first
    above, below = set_parts(selected, terms, rate, group if first < 0 else first)
    return above / below


@kernel
def spread(terms: Terms, rate: int, low: float, high: float) -> float:
    """``Inequality.figure`` for a lowest and a highest rate. It never falls as they move apart."""
    term = terms[rate, 0]
    if term.kind == SHARE:
        return float(max(high - term.centre, term.centre - low))
    return (high - low) / high if term.kind == RATIO and high > 0 else high - low


@kernel
def _extremes(selected: Ints, terms: Terms, rate: int) -> tuple[float, float, float]:
    """The least and greatest defined value of a rate, and how many sets' worth of rows it lacks to be defined."""
    low, high, lacking = np.inf, -np.inf, 0.0
    for group in range(terms.shape[1]):
        term = terms[rate, group]
        if term.first == group:
            above, below = set_parts(selected, terms, rate, group)
            if below < term.min_denominator:
                lacking += 1 - below / term.min_denominator
            if below > 0:
                value = above / below + term.offset
                low, high = min(low, value), max(high, value)
    return low, high, lacking


@kernel
def gap(selected: Ints, terms: Terms) -> float:
    """``Constraint.gap``, from the selected rows in each block. Fair means ``gap <= constraint.limit``."""
    widest = 0.0
    for rate in range(len(terms)):
        low, high, lacking = _extremes(selected, terms, rate)
        if low > high:
            continue
        if lacking:
            return np.inf
        figure, term = spread(terms, rate, low, high), terms[rate, 0]
        if term.leading:
            widest = max(widest, figure)
        elif figure > term.allowed:
            widest = max(widest, term.limit + ROUNDING + figure - term.allowed)
    return widest


@kernel
def violation(selected: Ints, terms: Terms, limit: float) -> float:
    """A finite distance from fairness, for a local search. It is 0 exactly when ``gap <= limit``.

    With two sets it is the excess of each inequality, as a difference of rates. With more it adds every set's
    distance from a window of the allowed width, so that moving any outlier counts. An undefined rate costs up
    to 1 a set.
    """
    total = 0.0
    for rate in range(len(terms)):
        low, high, lacking = _extremes(selected, terms, rate)
        if low > high:
            continue
        total += lacking
        term = terms[rate, 0]
        allowed = limit if term.leading else term.allowed
        excess = spread(terms, rate, low, high) - allowed
        if excess > 0:
            scale = high if term.kind == RATIO and high > 0 else 1.0
            total += scale * excess
            for group in range(terms.shape[1] if terms.shape[1] > 2 else 0):
                if terms[rate, group].first == group:
                    value = group_rate(selected, terms, rate, group) + terms[rate, group].offset
                    outside = abs(value - (low + high) / 2) - scale * allowed / 2
                    if low < value < high and outside > 0:
                        total += outside
    return total
