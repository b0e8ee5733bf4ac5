"""Put a price on each inequality of a constraint, without training the model at every price.

At given multipliers, predicting a row positive has a cost that depends on its group and label (Agarwal and others,
2018). The best model predicts positive where the expected cost is below 0. The guide tells how that expectation
moves with the multipliers. So the last model that was trained, moved so, stands in for all the others while the
dual problem is solved.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from fairaudit.core.constraint import Constraint
from fairaudit.learning.aiming import unit
from fairaudit.learning.guide import SAMPLE, Guide, cell_of
from fairaudit.learning.problem import Problem

Floats = NDArray[np.float64]

#: Expected costs within about this much of 0 count as partly selected, which makes the dual problem smooth.
_SMOOTHING = 0.03
#: The share of a group that a model selects, beyond what the guide foresees, when the group's cost falls by 1: at
#: first, at least and at most.
_OWN, _LEAST_OWN, _MOST_OWN = 0.02, 0.003, 0.3
#: Only this many of the most broken rows get a multiplier.
_MOST_ROWS = 2000
_MOST_MULTIPLIER = 50.0
#: The share selected is aimed at this part of its band, at the top.
_TOP_OF_BAND = 0.1


def error_costs(problem: Problem) -> Floats:
    """(groups + 1, 2): what predicting a row positive adds to the weighted errors."""
    return np.tile(np.multiply(problem.class_weights, (1.0, -1.0)), (len(problem.constraint.all_sizes), 1))


@dataclass(frozen=True, eq=False)
class Anchor:
    """A model that is the best under some costs.

    Attributes:
        costs: (groups + 1, 2): the cost of predicting a row positive.
        margins: For each row of the guide, the expected cost as this model sees it.
        selected: (groups + 1, 2): the share of each cell that it predicts positive.
    """

    costs: Floats
    margins: Floats
    selected: Floats

    @classmethod
    def of(cls, costs: Floats, scores: Floats, problem: Problem, guide: Guide, threshold: float = 0.5) -> Self:
        """A weighted classifier's score is the negative costs' part of all the costs.

        So at another threshold it is the model of other costs, in which the two signs weigh differently.
        """
        sizes = problem.constraint.all_sizes
        selected = np.bincount(cell_of(problem), scores > threshold, sizes.size).reshape(sizes.shape) / sizes.clip(1)
        margins = 2 * (threshold - scores[guide.rows]) * guide.expected(np.abs(costs))
        return cls(2 * costs * np.where(costs > 0, threshold, 1 - threshold), margins, selected)

    @classmethod
    def of_guide(cls, problem: Problem, guide: Guide) -> Self:
        """The unconstrained decisions of a guide to all the rows."""
        costs = error_costs(problem)
        return cls.of(costs, guide.expected((-costs).clip(0)) / guide.expected(np.abs(costs)), problem, guide)


@dataclass(frozen=True, eq=False)
class Prices:
    """The costs under which a model should meet the constraint.

    Attributes:
        selected: The share of each cell that it should then select.
        sizes: The rows in each cell.
        given_up: The errors per row that it adds by staying inside the limits.
    """

    costs: Floats
    selected: Floats
    sizes: NDArray[np.int64]
    given_up: float = 0.0

    @property
    def share(self) -> float:
        """The share of all rows that it should select."""
        return float(np.average(self.selected, weights=self.sizes))


@dataclass(frozen=True, eq=False)
class Response:
    """How a model answers a change in costs.

    Attributes:
        gain: How much more than the guide expects.
        own: For each group, what the guide cannot foresee: a model picks out a small group's own rows if they
            weigh enough. It also keeps the costs near the last ones where nothing else decides them.
    """

    gain: float = 1.0
    own: Any = _OWN

    def corrected(self, prices: Prices, before: Anchor, after: Anchor) -> "Response":
        """What a model showed by going from one anchor to another, when it was promised ``prices.selected``."""
        step, within = prices.costs - before.costs, prices.sizes / prices.sizes.sum(axis=1, keepdims=True).clip(1)
        further = -(within * step * (after.selected - prices.selected)).sum(axis=1, keepdims=True)
        # A step well under 1 says little of its own group, since the others moved too.
        own = self.own + further / ((within * step**2).sum(axis=1, keepdims=True) + 1)
        own = np.clip(own, np.maximum(_LEAST_OWN, self.own / 2), _MOST_OWN)
        expected, actual = (
            (prices.sizes * step * (end - before.selected)).sum() for end in (prices.selected, after.selected)
        )
        gain = self.gain * np.clip(actual / expected, 0.5, 3) if expected < 0 else self.gain
        return Response(float(np.clip(gain, 0.5, 4)), own)


def price(problem: Problem, guide: Guide, anchor: Anchor, *, inside: float, response: Response) -> Prices:
    """Solve the dual problem around an anchor.

    Args:
        inside: The part of each limit's leeway to stay within it by.
    """
    from scipy.optimize import minimize

    constraint, plain, gain = problem.constraint, error_costs(problem), response.gain
    sizes = constraint.all_sizes
    n, selected = sizes.sum(), anchor.selected * sizes
    rows = constraint.linear_rows(selected)
    if not len(rows):
        return Prices(plain, anchor.selected, sizes)
    of_share = np.array([one.kind == "share" for one in constraint])[rows.inequality]
    leeway = _leeway(constraint, constraint.cells_of(selected))[rows.inequality]
    room = leeway * np.where(of_share, 2 * np.where(rows.lower_weight, 1 - _TOP_OF_BAND, _TOP_OF_BAND), inside)
    excess = rows.excess(selected) + room
    priced = np.argsort(-excess, kind="stable")[:_MOST_ROWS]
    step = max(1, len(guide.rows) // SAMPLE)
    shares, margins = guide.shares[::step], anchor.margins[::step]
    before = expit(-margins / _SMOOTHING)

    def costs_at(values: Floats) -> Floats:
        return np.asarray(plain + n * rows.costs(np.bincount(priced, values, len(rows))))

    def moved(costs: Floats) -> tuple[float, Floats]:
        """The smoothed least cost per row, less its tangent at the anchor, and the selection that gives it."""
        change = shares @ (guide.members @ (costs - anchor.costs).ravel())
        scaled = -(margins + gain * change) / _SMOOTHING
        value = -_SMOOTHING * np.logaddexp(0, scaled).mean() / gain - (before * change).mean()
        more = ((expit(scaled) - before) @ shares @ guide.members).reshape(sizes.shape) / len(shares)
        pull = response.own * sizes / n * (costs - anchor.costs)
        return value - (pull * (costs - anchor.costs)).sum() / 2, selected + n * (more - pull)

    def negative_dual(values: Floats) -> tuple[float, Any]:
        value, chosen = moved(costs_at(values))
        return -float(value + values @ excess[priced]), -(rows.excess(chosen) + room)[priced]

    bounds, options = [(0, _MOST_MULTIPLIER)] * len(priced), {"maxiter": 100, "gtol": 1e-4, "ftol": 1e-13}
    values = minimize(negative_dual, np.zeros(len(priced)), jac=True, bounds=bounds, options=options).x
    costs = costs_at(values)
    return Prices(costs, moved(costs)[1] / sizes.clip(1), sizes, float(values @ (room * ~of_share)[priced]))


def _leeway(constraint: Constraint, cells: Floats) -> Floats:
    """For each inequality, how far a difference in rates is from its limit to the middle of what is allowed."""
    drifts = {
        (one.limit, one.attribute, one.rate): np.ptp(one.offsets[one.active])
        for one in constraint
        if one.offsets is not None
    }
    halves = [drifts.get((one.limit, one.attribute, one.rate), 0) / 2 for one in constraint]
    return np.array(
        [max(0, one.epsilon * unit(one, cells) - half) for one, half in zip(constraint, halves, strict=True)]
    )
