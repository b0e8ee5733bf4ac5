"""Aim at the limits on new rows, by rehearsing on halves of the training rows.

A search meets its constraint partly by fitting noise, so each group's rate drifts back on new rows. Rehearsals
measure that drift. The learner then takes the largest of its sizes whose drift is within the limit, and meets the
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
#: A model can make up for a drift of so many epsilons: past 1, by leaning the other way on its own rows.
_REACH = 1.5
#: A simpler size is taken if it gives up less than this much accuracy for each unit of gap that it mends.
_TRADE = 0.8
#: Neither is done unless the drift is over this many standard errors of the gap, or this large.
_SHOWN, _LARGE = 1.7, 0.035
#: Drift falls as the rows to this power, on tables of well over so many rows. On smaller ones it hardly falls,
#: where a learner can spend further rows on a larger model.
_POWER, _MANY_ROWS = 0.8, 6000


@dataclass(frozen=True, eq=False)
class Drift:
    """How each group's rates move from the rows that a model was trained on to new ones.

    Attributes:
        moves: For each inequality, the move of each set's rate. None for the share selected.
        within_reach: The same, cut down to what a model can make up for while within the limit on its own rows.
        expected: For each limit, the gap (or 1 − the ratio) that such models have on new rows.
        excess: The most by which the moves alone take a difference in rates past its limit, and past chance.
    """

    moves: tuple[Floats | None, ...]
    within_reach: tuple[Floats | None, ...]
    expected: Floats
    excess: float

    @classmethod
    def of(
        cls,
        constraint: Constraint,
        trained: NDArray[Any],
        held: NDArray[Any],
        share: float = 0.5,
        *,
        capped: bool = False,
    ) -> Self:
        """The drift for a model of all the rows, from (fits, groups + 1, 4) counts of models of a ``share`` of them.

        ``capped`` is whether they are of a simpler size, which further rows would not enlarge.
        """
        moves: list[Floats | None] = []
        reached: list[Floats | None] = []
        rows = constraint.all_sizes.sum()
        excess, scale = -np.inf, share ** (_POWER * (1 if capped else rows / (rows + _MANY_ROWS)))
        for one in constraint:
            if one.kind == "share" or not one.binding:
                moves.append(None)
                reached.append(None)
                continue
            rates = one.rates(trained.sum(axis=0))
            move = np.nan_to_num(one.rates(held.sum(axis=0)) - rates) * one.active * scale
            noise = _variance(one, held.sum(axis=0), constraint)
            moves.append(move := _shrunk(move, noise, one.active, _base_rates(one, constraint)))
            per_unit = max(unit(one, trained.sum(axis=0)), 1e-12)
            alone = np.ptp(move[one.active]) / per_unit
            ends = [np.where(one.active, way * move, -np.inf).argmax() for way in (1, -1)]
            past_chance = alone * per_unit - min(_SHOWN * np.sqrt(noise[ends].sum()), _LARGE)
            reach = one.epsilon * (_REACH if past_chance > 0 else 1)
            reached.append(move * min(1, reach / max(alone, 1e-12)))
            past_limit = (min(alone, _figure(one, rates + move)) - one.epsilon) * per_unit
            excess = max(excess, min(past_limit, past_chance))
        drift = cls(tuple(moves), tuple(reached), np.zeros(0), float(excess))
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
        epsilons = np.array([limit.epsilon for limit in constraint.limits])
        narrowed = (2 * epsilons - self.expected).clip(epsilons / 5, epsilons)
        return [constraint.anticipating(self.within_reach), constraint.with_epsilons(narrowed.tolist())]


@dataclass(frozen=True, eq=False)
class Aim:
    """The parameters of the size that was chosen, and the drift at that size."""

    size: Mapping[str, Any]
    drift: Drift


def take_aim(problem: Problem, sizes: Sequence[Mapping[str, Any]], rehearse: Rehearse) -> Aim | None:
    """The largest size whose drift is within the limits, unless a smaller one costs too much for what it mends.

    None is returned where no rehearsal could be made.
    """
    if np.bincount(problem.y, minlength=2).min() < _FEWEST:
        return None
    halvings = int(np.clip(round(_HELD_OUT / len(problem.y)), 1, _MOST_HALVINGS))
    parts = [
        halves == side
        for index in range(halvings)
        for halves in [problem.halves([problem.seed, index])]
        for side in (0, 1)
    ]
    brief = replace(problem, effort=_EFFORT, rehearsal=True, deadline=time.monotonic() + problem.remaining() / 2)
    best, least = None, np.inf
    for size in [{}, *sizes]:
        counts = [tables for part in parts if (tables := _rehearsed(brief, size, part, rehearse))]
        if not counts:
            continue
        trained, held = np.array(counts).swapaxes(0, 1)
        drift = Drift.of(
            problem.constraint, trained, held, capped=any(type(value) is not bool for value in size.values())
        )
        _, false_positives, false_negatives, _ = held.sum(axis=(0, 1)) / held.sum()
        errors = np.dot(problem.class_weights, (false_positives, false_negatives))
        if (cost := errors + _TRADE * max(0, drift.excess)) < least:
            best, least = Aim(size, drift), cost
        if drift.excess <= 0 or errors >= least:
            break
    return best


def _rehearsed(problem: Problem, size: Mapping[str, Any], part: NDArray[np.bool_], rehearse: Rehearse) -> list[Any]:
    """The counts of one half and of the other, under a model of the first. Nothing if there is no such model."""
    if problem.expired() or len(np.unique(problem.y[part])) < 2:
        return []
    try:
        predicted = rehearse(size, problem, np.flatnonzero(part))
    except InfeasibleError:
        return []
    return [problem.constraint.cells(problem.y[rows], predicted[rows], problem.groups[rows]) for rows in (part, ~part)]


def unit(one: Inequality, cells: NDArray[Any]) -> float:
    """The difference in rates that makes a figure of 1: for a ratio, the highest rate."""
    return float(np.nan_to_num(one.rates(cells))[one.active].max(initial=0)) if one.kind == "ratio" else 1.0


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


def _base_rates(one: Inequality, constraint: Constraint) -> Floats:
    negatives, positives = one.pool(constraint.all_sizes.T)
    return np.asarray(positives / (negatives + positives).clip(1))


def _shrunk(move: Floats, noise: Floats, active: NDArray[np.bool_], base_rates: Floats) -> Floats:
    """The moves about their mean, less what is chance among many groups.

    A constraint mostly works against the groups' base rates, so the part that follows those is kept. The rest is
    shrunk by as much as chance explains of it (James and Stein).
    """
    weights = active / noise
    move, along = (values - np.average(values, weights=weights) for values in (move, base_rates))
    trend = along * (weights * along * move).sum() / max((weights * along**2).sum(), 1e-12)
    evidence = (weights * (move - trend) ** 2).sum()
    return np.asarray(active * (trend + (move - trend) * max(0, 1 - (active.sum() - 2) / max(evidence, 1e-12))))
