"""Lower bounds on the errors of every fair list that starts with a given prefix.

Rows that no condition tells apart, the equivalent points, get one prediction from every list. Let the points
that a prefix leaves choose theirs freely, and price the constraint with multipliers. For any multipliers the
cheapest choice costs no more than the errors of a fair list, by weak duality. Multipliers of zero give CORELS's
equivalent points bound. For one linear rate and two groups, the best ones give the fractional knapsack: the
fewest further errors that could close the gap.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize_scalar

from fairaudit.learning import Constraint
from fairaudit.rules import Bits, Floats, Ints, Terms, equal_rows, kernel, pack, set_parts, spread, unpack
from fairaudit_plugins.faircorels.task import Task

#: A prefix needs other multipliers than the empty list does. These multiples of its best ones are tried.
MULTIPLES = (1.0, 0.0, 0.5, 2.0)
_ASCENT_STEPS = 8
#: Taken off a relaxed bound before it is used: far more than its rounding error.
SLACK = 1e-3


class Relaxation(NamedTuple):
    """For each set of multipliers, a cost that is linear in the rows predicted positive.

    Attributes:
        costs: (sets, blocks) what it costs to predict one row of a block positive.
        offsets: (sets,) the cost with no row predicted positive.
        choices: (sets, words) the rows whose equivalent point is cheaper to predict positive.
        points: For each bit of a bitset, its equivalent point.
        prices: For each point, what the first and best set of multipliers charges to predict it positive.
        whole: Whether every error costs 1, so that a bound on errors can be rounded up.
    """

    costs: Floats
    offsets: Floats
    choices: Bits
    points: Ints
    prices: Floats
    whole: bool


def relax(task: Task, constraint: Constraint, conditions: Bits) -> Relaxation:
    """Find good multipliers for the empty prefix, and fix each equivalent point's cheapest prediction."""
    slots, blocks = 64 * len(task.weights), len(task.sizes)
    point = equal_rows(map(unpack, conditions), slots, give_up_past=slots * 9 // 10)
    block = np.repeat(np.arange(blocks), 64 * np.diff(task.starts))
    rows = np.repeat(task.weights, 64) * unpack(task.everyone)
    points = sparse.csr_array((rows.astype(float), (point, block)), shape=(point.max() + 1, blocks))
    dual = _Dual(task, constraint, points)
    best = dual.maximise()
    priced = [dual.price(best * multiple) for multiple in (MULTIPLES if best.any() else (0.0,))]
    costs, offsets = (np.array(part) for part in zip(*priced, strict=True))
    choices = pack(np.array([(points @ cost < 0)[point] for cost in costs])) & task.everyone
    whole = task.costs.false_positive == task.costs.false_negative == 1
    return Relaxation(costs, offsets - SLACK, choices, point, points @ costs[0], whole)


@kernel
def fewest_errors(relaxed: float, whole: bool) -> float:
    return float(np.ceil(relaxed)) if whole else relaxed


class _Dual:
    """The Lagrangian dual, with a multiplier of at least 0 for each linear row of the constraint.

    No row's excess is above 0 for a fair list, so adding them up by their multipliers never raises its cost.
    """

    def __init__(self, task: Task, constraint: Constraint, points: sparse.csr_array) -> None:
        self.points, self.rows, self.n_rows = points, constraint.linear_rows(), float(task.sizes.sum())
        self.plain = np.tile([task.costs.false_positive, -task.costs.false_negative], len(task.sizes) // 2)
        self.missed = task.costs.false_negative * float(task.sizes[1::2].sum())
        self.at_zero = self.rows.excess(np.zeros(constraint.all_sizes.shape)) - (constraint.limit - constraint.epsilon)

    def price(self, multipliers: Floats) -> tuple[Floats, float]:
        return self.plain + self.rows.costs(multipliers).ravel(), self.missed + float(multipliers @ self.at_zero)

    def value(self, multipliers: Floats) -> float:
        costs, offset = self.price(multipliers)
        return offset + float(np.minimum(self.points @ costs, 0).sum())

    def maximise(self) -> Floats:
        """Raise the price of the row that the cheapest choice breaks most, for as long as that helps."""
        multipliers = np.zeros(len(self.rows))
        for _ in range(min(_ASCENT_STEPS, len(self.rows) // 2)):
            selected = (self.points @ self.price(multipliers)[0] < 0) @ self.points
            direction = np.arange(len(self.rows)) == self.rows.excess(selected.reshape(-1, 2)).argmax()
            step = minimize_scalar(
                lambda size, start, way: -self.value(start + size * way),
                args=(multipliers, direction),
                bounds=(0, 2 * self.n_rows),
                options={"xatol": 1e-3 * self.n_rows},
            )
            if -step.fun <= self.value(multipliers):
                break
            multipliers = multipliers + step.x * direction
        return multipliers


@kernel
def can_be_fair(selected: Ints, left: Ints, terms: Terms, corners: Ints) -> bool:
    """False only if no predictions for the rows that are left could meet the constraint, linear or not.

    A rate is a ratio of linear functions of a set's two counts, so it lies between its values at the
    corners: none or all of the remaining negatives, with none or all of the remaining positives.
    """
    for corner in range(4):
        for block in range(len(selected)):
            corners[corner, block] = selected[block] + (corner >> (block & 1) & 1) * left[block]
    for rate in range(len(terms)):
        highest_low, lowest_high, always_defined = -np.inf, np.inf, False
        for group in range(terms.shape[1]):
            if terms[rate, group].first != group:
                continue
            low, high, defined = np.inf, -np.inf, True
            for corner in range(4):
                above, below = set_parts(corners[corner], terms, rate, group)
                if below > 0:
                    value = above / below + terms[rate, group].offset
                    low, high = min(low, value), max(high, value)
                else:
                    defined = False
            highest_low, lowest_high = max(highest_low, low), min(lowest_high, high)
            always_defined |= defined
        # A rate that could end undefined in every group may yet constrain nothing.
        if always_defined and spread(terms, rate, lowest_high, highest_low) > terms[rate, 0].allowed:
            return False
    return True
