"""A constraint as rows that are linear in the predictions, for a learner to put multipliers on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.inequalities import Inequality


@dataclass(frozen=True, eq=False)
class LinearRows:
    """Row i is ``higher_weight[i] × rate[higher[i]] − lower_weight[i] × rate[lower[i]] ≤ bound[i]``.

    There is a row for each ordered pair of sets in each gap or ratio, and two for a share. Everything is a
    function of ``selected``: (..., groups + 1, 2) rows predicted positive, by group and label, with the rows
    in no group last. They may be expected counts.

    Attributes:
        slopes, intercepts: (rates, groups + 1, 2) and (rates,): each set's rate, as a function of ``selected``.
        inequality: For each row, its index in the constraint's ``inequalities``.
    """

    slopes: NDArray[np.float64]
    intercepts: NDArray[np.float64]
    higher: NDArray[np.int64]
    lower: NDArray[np.int64]
    higher_weight: NDArray[np.float64]
    lower_weight: NDArray[np.float64]
    bound: NDArray[np.float64]
    inequality: NDArray[np.int64]

    @classmethod
    def of(cls, inequalities: Sequence[Inequality], sizes: NDArray[Any], around: NDArray[Any] | None) -> Self:
        """The rows for (groups + 1, 2) ``sizes``. See ``Constraint.linear_rows``."""
        slopes, intercepts, rows = [np.zeros((0, *sizes.shape))], [np.zeros(0)], [np.zeros((6, 0))]
        for index, inequality in enumerate(inequalities):
            if inequality.binding and (inequality.rate.linear or around is not None):
                slope, intercept = _tangent(inequality, sizes, sizes if around is None else around)
                higher, lower, *terms = _compared(inequality, len(intercept))
                first = sum(map(len, intercepts))
                rows.append(np.array(np.broadcast_arrays(first + higher, first + lower, *terms, index), dtype=float))
                slopes.append(slope)
                intercepts.append(intercept)
        higher, lower, higher_weight, lower_weight, bound, origin = np.hstack(rows)
        return cls(
            np.concatenate(slopes),
            np.concatenate(intercepts),
            higher.astype(np.int64),
            lower.astype(np.int64),
            higher_weight,
            lower_weight,
            bound,
            origin.astype(np.int64),
        )

    def __len__(self) -> int:
        return len(self.bound)

    def rates(self, selected: NDArray[Any]) -> NDArray[np.float64]:
        """(..., rates): the rate of each set that the rows compare."""
        return np.asarray(np.tensordot(selected, self.slopes, ((-2, -1), (1, 2))) + self.intercepts)

    def excess(self, selected: NDArray[Any]) -> NDArray[np.float64]:
        """(..., rows): by how much each row is broken. It holds where this is at most 0."""
        rates = self.rates(selected)
        return self.higher_weight * rates[..., self.higher] - self.lower_weight * rates[..., self.lower] - self.bound

    def costs(self, multipliers: NDArray[Any]) -> NDArray[np.float64]:
        """(groups + 1, 2): what predicting one more row positive adds to ``multipliers @ excess``.

        ``costs[groups, y]`` is each training row's, since the group -1 is the last.
        """
        on_rates = np.bincount(self.higher, multipliers * self.higher_weight, len(self.slopes))
        on_rates = on_rates - np.bincount(self.lower, multipliers * self.lower_weight, len(self.slopes))
        return np.tensordot(on_rates, self.slopes, 1)


def _tangent(
    inequality: Inequality, sizes: NDArray[Any], around: NDArray[Any]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The slopes and intercept of each active set's rate that is defined at ``around``. A linear rate's are exact."""
    above, below = inequality.parts(np.concatenate([around[:, ::-1], (sizes - around)[:, ::-1]], axis=1))
    sets = np.flatnonzero(inequality.active & (below > 0))
    rates = above[sets] / below[sets]
    on_above, on_below = (np.array([fp - tn, tp - fn]) for tp, fp, fn, tn in inequality.rate.masks)
    per_label = (on_above - rates[:, None] * on_below) / below[sets, None]
    slopes = (inequality.sets == sets[:, None])[:, :, None] * per_label[:, None, :]
    offsets = 0 if inequality.offsets is None else inequality.offsets[sets]
    return slopes, rates + offsets - (slopes * around).sum(axis=(1, 2))


def _compared(inequality: Inequality, n_sets: int) -> tuple[Any, ...]:
    """The higher set, the lower set, their weights and the bound of each row."""
    epsilon, centre = inequality.epsilon, inequality.centre
    if inequality.kind == "share":
        return np.zeros(2), np.zeros(2), [1, 0], [0, 1], [centre + epsilon, epsilon - centre]
    higher, lower = np.nonzero(~np.eye(n_sets, dtype=bool))
    return (higher, lower, 1 - epsilon, 1, 0) if inequality.kind == "ratio" else (higher, lower, 1, 1, epsilon)
