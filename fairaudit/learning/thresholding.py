"""Find the one threshold on a score that best meets a constraint."""

import math

import numpy as np
from numpy.typing import NDArray

from fairaudit.errors import InfeasibleError, PluginError, opt
from fairaudit.learning.problem import Problem
from fairaudit.metrics import ROUNDING

#: Thresholds are tried in batches of about this many (threshold, group) pairs.
_BATCH = 10_000


def best_threshold(scores: NDArray[np.float64], problem: Problem) -> float:
    """The threshold with the fewest training errors, by class weight, among all those that meet the constraint.

    A row is positive where its score is at least the threshold. Infinity selects nobody, and 0 everybody.
    Ties go to the threshold nearest to one half. With no constraint and no weights it is one half, as in
    scikit-learn. With ``top`` it is the one that comes nearest to that share.
    """
    threshold, gap = search_thresholds(scores, problem)
    if gap > problem.constraint.limit:
        raise no_threshold(problem, gap)
    return threshold


def search_thresholds(scores: NDArray[np.float64], problem: Problem) -> tuple[float, float]:
    """The best threshold and its gap. Where none meets the constraint, the one of least gap."""
    if not ((scores >= 0) & (scores <= 1)).all():
        raise PluginError("A learner's scores must be numbers from 0 to 1.")
    levels, rank = np.unique(scores, return_inverse=True)
    cuts = _cuts(levels)
    constraint, (on_negative, on_positive) = problem.constraint, problem.class_weights
    if not constraint.constrains and on_negative == on_positive:
        return usual_threshold(scores), 0.0

    # Cut k selects the rows of rank k and up. Moving it past a positive adds an error.
    positives, negatives = (np.bincount(rank[problem.y == label], minlength=len(levels)).cumsum() for label in (1, 0))
    order = np.lexsort((np.abs(cuts - 0.5), np.append(0, on_positive * positives - on_negative * negatives)))
    if constraint.top is not None:
        selected = 1 - np.append(0, positives + negatives)[order] / len(scores)
        share = next(one for one in constraint if one.kind == "share")
        beyond = np.abs(selected - share.centre) - share.epsilon
        near = np.flatnonzero(beyond <= max(beyond.min(), ROUNDING))
        order = order[near[np.argsort(-selected[near], kind="stable")]]
    sizes = constraint.all_sizes
    keys = np.sort((2 * (problem.groups % len(sizes)) + problem.y) * len(cuts) + rank)
    blocks = np.arange(sizes.size).reshape(-1, 2) * len(cuts)
    starts = np.searchsorted(keys, blocks)
    step = max(1, _BATCH // len(blocks))
    nearest = math.inf, math.inf
    for first in range(0, len(order), step):
        batch = order[first : first + step]
        gaps = constraint.gap(
            constraint.cells_of(sizes - (np.searchsorted(keys, blocks + batch[:, None, None]) - starts))
        )
        best = np.maximum(gaps, constraint.limit).argmin()
        if gaps[best] < nearest[1]:
            nearest = float(cuts[batch[best]]), float(gaps[best])
        if nearest[1] <= constraint.limit:
            break
    return nearest


def usual_threshold(scores: NDArray[np.float64]) -> float:
    """One half, or just above it where that is a score, since scikit-learn calls such a row negative."""
    levels = np.unique(scores[scores >= 0.5])
    return float(_cuts(levels)[1]) if len(levels) and levels[0] == 0.5 else 0.5


def no_threshold(problem: Problem, least_gap: float) -> InfeasibleError:
    """The error for a constraint that no threshold meets, with the epsilon that one would."""
    constraint = problem.constraint
    if len(constraint.limits) != 1 or constraint.top is not None or least_gap > 1:
        return InfeasibleError(f"No single threshold gives {constraint}. Loosen a limit, or try another learner.")
    return InfeasibleError(
        f"No single threshold gives {constraint}. Raise {opt('epsilon')} to {math.ceil(least_gap * 1e4) / 1e4:g}, "
        "the least that a threshold allows, or try another learner."
    )


def _cuts(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """A threshold for each way to split the sorted scores: one half where that will do, else midway."""
    below, above = levels[:-1], levels[1:]
    midway = (below + above) / 2
    inner = np.where((below < 0.5) & (above > 0.5), 0.5, np.where(midway > below, midway, above))
    return np.concatenate([[0.0], inner, [np.inf]])
