"""Score a tree's leaves anew, under costs near those that it was grown for.

A tree selects people a leaf at a time, so its gap moves in jumps. Each table of costs ranks the leaves in its own
way, and trying many on the leaves' counts finds a ranking that lands near the limit, with no pass over the rows.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.learning import Problem, Tree

Floats = NDArray[np.float64]

_TRIALS = 96
#: At most this many (costs, leaf, group) triples are tried, so large trees try fewer.
_WORK = 200_000


def best_scores(counts: NDArray[np.int64], costs: Floats, problem: Problem, below: NDArray[np.bool_] | None) -> Floats:
    """Each leaf's score, from (leaves, groups + 1, 2) ``counts``.

    Leaf i scores at most what leaf j does where ``below[i, j]``.
    """
    constraint, rng = problem.constraint, np.random.default_rng(problem.seed)
    plain = np.multiply(problem.class_weights, (1.0, -1.0))
    trials = max(1, min(_TRIALS * (1 if constraint.top is None else 4), _WORK // counts[..., 0].size))
    size = np.linspace(0, 1, trials)[:, None, None]
    spread = rng.normal(size=(trials, 1, 1)) + 0.5 * rng.normal(size=(trials, *costs.shape))
    tried = (plain + (costs - plain) * np.exp(0.6 * size * spread)).reshape(trials, -1)
    flat = counts.reshape(len(counts), -1).T
    # Rounding keeps leaves of equal share equal, so that no threshold falls between them.
    scores = ((-tried).clip(0) @ flat / (np.abs(tried) @ flat).clip(1e-300)).round(12)
    if below is not None:
        scores = np.where(below, scores[:, :, None], 0).max(axis=1)

    order = np.argsort(-scores, axis=1)
    selected = np.pad(counts[order].cumsum(axis=1), ((0, 0), (1, 0), (0, 0), (0, 0)))
    falls = np.diff(np.take_along_axis(scores, order, axis=1), prepend=2, append=-1) < 0
    excess = np.maximum(constraint.gap(constraint.cells_of(selected[falls])), constraint.limit)
    best = np.lexsort((selected[falls].sum(axis=1) @ plain, excess))[0]
    trial, count = (part[best] for part in np.nonzero(falls))
    if excess[best] <= constraint.limit or len(counts) ** 2 * len(costs) > _WORK:
        return np.asarray(scores[trial])
    chosen = _repaired(np.argsort(order[trial]) < count, counts, problem, below)
    return np.asarray(np.where(chosen, 1 + scores[trial], scores[trial] * (1 - 1e-9)) / 2)


def _repaired(
    chosen: NDArray[np.bool_], counts: NDArray[np.int64], problem: Problem, below: NDArray[np.bool_] | None
) -> NDArray[np.bool_]:
    """Where no ranking meets the constraint, switch one or two leaves at a time for as long as that helps."""
    constraint, plain = problem.constraint, np.multiply(problem.class_weights, (1.0, -1.0))
    single = np.eye(len(chosen) + 1, len(chosen), -1, dtype=bool)
    first, second = np.triu_indices(len(single), 1)
    switches = np.vstack([single[:1], single[first] | single[second]])
    while True:
        tried = chosen ^ switches
        if below is not None:
            tried = tried[~((tried.astype(np.float32) @ below > 0) & ~tried).any(axis=1)]
        selected = np.tensordot(tried.astype(float), counts, 1)
        cells = constraint.cells_of(selected)
        excess = np.sum([(one.figure(cells) - one.epsilon).clip(0).round(12) for one in constraint], axis=0)
        best = np.lexsort((selected.sum(axis=1) @ plain, excess))[0]
        if best == 0:
            return chosen
        chosen = tried[best]


def monotone_order(tree: Tree, directions: Mapping[int, int]) -> NDArray[np.bool_]:
    """(leaves, leaves): whether moving features in their ``directions`` can take a row from one leaf to another."""
    used = np.unique(tree.feature[tree.left >= 0])
    low, high = (np.full((len(tree.left), len(used)), end) for end in (-np.inf, np.inf))
    for node in np.flatnonzero(tree.left >= 0):
        children, place = [tree.left[node], tree.right[node]], np.searchsorted(used, tree.feature[node])
        low[children], high[children] = low[node], high[node]
        high[children[0], place] = low[children[1], place] = tree.cut[node]
    low, high = low[tree.left < 0], high[tree.left < 0]
    below: Any = np.ones((len(low), len(low)), dtype=bool)
    for place, feature in enumerate(used.tolist()):
        # Whether the second leaf has a value that is at least some value of the first.
        rises, direction = low[:, None, place] < high[None, :, place], directions.get(feature, 0)
        below &= rises if direction > 0 else rises.T if direction < 0 else rises & rises.T
    for _ in range(len(low).bit_length()):
        below = below.astype(np.float32) @ below.astype(np.float32) > 0
    return np.asarray(below)
