"""The paper's bagged ensemble, with its vote held to the constraint.

Lists that are each fair on their own resample need not be fair together on the training rows. While the vote is
unfair, more lists are learnt under a tighter limit, and members are exchanged for them one at a time.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from fairaudit.learning import Problem
from fairaudit.rules import Ints, Rule, RuleList, equal_rows, rate_terms, violation
from fairaudit_plugins.faircorels.task import Costs, errors
from fairaudit_plugins.faircorels.vote import Vote

#: The share of epsilon that each round's lists are allowed.
_ROUNDS = (1.0, 0.5, 0.25)

#: Learns rules and a default that are fair on a problem's rows, or gives None.
Learn = Callable[[Problem], tuple[list[Rule], int] | None]


def bag(problem: Problem, size: int, learn: Learn) -> Vote | None:
    """A fair vote of ``size`` lists, or None if none was found."""
    rng = np.random.default_rng(problem.seed)
    block = 2 * np.where(problem.groups < 0, len(problem.group_names), problem.groups) + problem.y
    candidates: list[RuleList] = []
    for share in _ROUNDS:
        for _ in range(size):
            found = None if problem.expired() else learn(_resample(problem, block, share, rng))
            if found is not None:
                candidates.append(RuleList.of(*found, problem))
        members = _fair_members(problem, block, candidates, size) if candidates else None
        if members is not None:
            return Vote(tuple(candidates[index] for index in members))
    return None


def _resample(problem: Problem, block: Ints, share: float, rng: np.random.Generator) -> Problem:
    """Draw each row from its own group and label, so that no rate is lost to chance."""
    sizes = np.bincount(block)
    rows = np.argsort(block, kind="stable")[(np.cumsum(sizes) - sizes)[block] + rng.integers(sizes[block])]
    return replace(
        problem,
        X=problem.X.take(rows).reset_index(drop=True),
        constraint=problem.constraint.tightened(share),
        start=None,
        seed=int(rng.integers(2**31)),
    )


def _fair_members(problem: Problem, block: Ints, candidates: list[RuleList], size: int) -> list[int] | None:
    """Start from the first lists, and make the exchange that brings the vote nearest to fair until it is."""
    predicted = np.array([candidate.predict(problem.X).astype(bool) for candidate in candidates])
    pattern = equal_rows(predicted, len(block))
    _, first, rows = np.unique(block * len(block) + pattern, return_index=True, return_counts=True)
    predicted, block = predicted[:, first], block[first]
    terms, blocks = rate_terms(problem.constraint), 2 * len(problem.group_names) + 2
    sizes, costs = np.bincount(block, rows, blocks).astype(np.int64), Costs(*problem.class_weights, 0.0)

    def standing(votes: Ints) -> tuple[float, float]:
        selected = np.bincount(block, rows * (2 * votes > size), blocks).astype(np.int64)
        return violation(selected, terms, problem.constraint.limit), errors(selected, sizes, costs)

    members = [index % len(candidates) for index in range(size)]
    while (excess := standing(votes := predicted[members].sum(axis=0))[0]) > 0:
        (after, _), seat, newcomer = min(
            (standing(votes - predicted[member] + predicted[other]), seat, other)
            for seat, member in enumerate(members)
            for other in range(len(candidates))
        )
        if after >= excess or problem.expired():
            return None
        members[seat] = newcomer
    return members
