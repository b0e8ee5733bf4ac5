"""Aim at the limits on new rows, by rehearsing on halves of the training rows.

A search meets its constraint partly by fitting noise, so each group's rate drifts back on new rows. Rehearsals
measure that drift. The learner then takes the largest of its sizes whose drift can be made up for, and meets the
constraint both as it stands and with the drift added.
"""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.constraint import Constraint
from fairaudit.core.inequalities import Inequality
from fairaudit.errors import InfeasibleError
from fairaudit.learning.problem import Problem

Floats = NDArray[np.float64]
Rehearse = Callable[[Mapping[str, Any], Problem, NDArray[np.intp]], NDArray[np.bool_]]

#: The rows are halved again until about this many have been held out, but at most so often.
_HELD_OUT, _MOST_HALVINGS = 10_000, 4
#: A rehearsal's share of a full fit's work.
_EFFORT = 0.15
#: With fewer rows of either label, a half shows nothing.
_FEWEST = 20


@dataclass(frozen=True, eq=False)
class Drift:
    """How each group's rates move from the rows that a model was trained on to new ones.

    Attributes:
        moves: For each inequality, the move of each set's rate. None for the share selected.
        expected: For each limit, the gap (or 1 − the ratio) that such models have on new rows.
        excess: The most by which the moves alone, less their margin of error, exceed a limit.
    """

    moves: tuple[Floats | None, ...]
    expected: Floats
    excess: float

    @classmethod
    def of(cls, constraint: Constraint, trained: NDArray[Any], held: NDArray[Any], share: float = 0.5) -> Self:
        """The drift for a model of all the rows, from (fits, groups + 1, 4) counts of models of a ``share`` of them."""
        moves: list[Floats | None] = []
        excess = -np.inf
        for one in constraint:
            if one.kind == "share" or not one.binding:
                moves.append(None)
                continue
            rates = one.rates(trained.sum(axis=0))
            move = np.nan_to_num(one.rates(held.sum(axis=0)) - rates) * one.active * np.sqrt(share)
            noise = _variance(one, held.sum(axis=0), constraint)
            moves.append(move := _shrunk(move, noise, one.active))
            level = np.nanmean(np.where(one.active, np.nan_to_num(rates), np.nan))
            alone = _figure(one, level + move)
            excess = max(excess, min(alone, _figure(one, rates + move)) - one.epsilon)
        drift = cls(tuple(moves), np.zeros(0), float(excess))
        return replace(drift, expected=drift.after(constraint, trained.sum(axis=0)))

    def after(self, constraint: Constraint, cells: NDArray[Any]) -> Floats:
        """Each limit's figure on new rows, for a model with these training counts."""
        figures = np.zeros(len(constraint.limits))
        constant = not (cells[:, :2].any() and cells[:, 2:].any())
        for one, move in zip(constraint, self.moves, strict=True):
            if move is not None:
                figures[one.limit] = max(figures[one.limit], _figure(one, one.rates(cells) + move * (not constant)))
        return figures

    def constraints(self, constraint: Constraint) -> list[Constraint]:
        """Constraints that make up for the drift, the most exact first."""
        within_reach = [
            None if move is None else move * min(1, one.epsilon / max(np.ptp(move[one.active]), 1e-12))
            for one, move in zip(constraint, self.moves, strict=True)
        ]
        epsilons = np.array([limit.epsilon for limit in constraint.limits])
        narrowed = (2 * epsilons - self.expected).clip(epsilons / 5, epsilons)
        return [constraint.anticipating(within_reach), constraint.with_epsilons(narrowed.tolist())]


@dataclass(frozen=True, eq=False)
class Aim:
    """The parameters of the size that was chosen, and the drift at that size."""

    size: Mapping[str, Any]
    drift: Drift


def take_aim(
    problem: Problem, sizes: Sequence[Mapping[str, Any]], rehearse: Rehearse, halve: Callable[[Any], NDArray[Any]]
) -> Aim | None:
    """The largest size whose drift can be made up for, or else the one that comes nearest.

    ``halve(seed)`` gives each row's half. None is returned where no rehearsal could be made.
    """
    if np.bincount(problem.y, minlength=2).min() < _FEWEST:
        return None
    halvings = int(np.clip(round(_HELD_OUT / len(problem.y)), 1, _MOST_HALVINGS))
    parts = [
        halves == side for index in range(halvings) for halves in [halve([problem.seed, index])] for side in (0, 1)
    ]
    brief = replace(problem, effort=_EFFORT, deadline=time.monotonic() + problem.remaining() / 2)
    aims = []
    for size in [{}, *sizes]:
        counts = [tables for part in parts if (tables := _rehearsed(brief, size, part, rehearse))]
        if counts:
            trained, held = np.array(counts).swapaxes(0, 1)
            aims.append(Aim(size, Drift.of(problem.constraint, trained, held)))
            if aims[-1].drift.excess <= 0:
                break
    return min(aims, key=lambda aim: aim.drift.excess, default=None)


def _rehearsed(problem: Problem, size: Mapping[str, Any], part: NDArray[np.bool_], rehearse: Rehearse) -> list[Any]:
    """The counts of one half and of the other, under a model of the first. Nothing if there is no such model."""
    if problem.expired() or len(np.unique(problem.y[part])) < 2:
        return []
    try:
        predicted = rehearse(size, problem, np.flatnonzero(part))
    except InfeasibleError:
        return []
    return [problem.constraint.cells(problem.y[rows], predicted[rows], problem.groups[rows]) for rows in (part, ~part)]


def _figure(one: Inequality, rates: Floats) -> float:
    known = rates[one.active & ~np.isnan(rates)].clip(0, 1)
    if not known.any():
        return 0.0
    return float(np.ptp(known) / (known.max() if one.kind == "ratio" else 1))


def _variance(one: Inequality, cells: NDArray[Any], constraint: Constraint) -> Floats:
    """The sampling variance of each set's rate in the training rows. ``cells`` may count each row several times."""
    above, below = (part * constraint.all_sizes.sum() / cells.sum() for part in one.parts(cells))
    rates = (above + 1) / (below + 2)
    return np.asarray(rates * (1 - rates) / (below + 1))


def _shrunk(move: Floats, noise: Floats, active: NDArray[np.bool_]) -> Floats:
    """Among many groups the largest moves are partly chance, so they are drawn towards their mean (James and Stein)."""
    mean = np.average(move[active], weights=1 / noise[active])
    evidence = ((move - mean) ** 2 / noise)[active].sum()
    return np.asarray(active * (move - mean) * max(0, 1 - (active.sum() - 2) / max(evidence, 1e-12)))
