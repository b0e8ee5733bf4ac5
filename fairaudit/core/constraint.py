"""A limit on one metric's gap, bound to the groups and labels of some training rows."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.metrics import ROUNDING, Metric


def confusion(y: NDArray[Any], predicted: NDArray[Any], groups: NDArray[Any], n_groups: int) -> NDArray[Any]:
    """Count 0/1 labels and predictions into a (groups, 4) array. Rows of group -1 are left out."""
    cell = 3 - 2 * predicted.astype(np.int64) - y.astype(np.int64)
    counts = np.bincount((groups.astype(np.int64) + 1) * 4 + cell, minlength=4 * (n_groups + 1))
    return counts.reshape(-1, 4)[1:]


@dataclass(frozen=True)
class Constraint:
    """``gap ≤ epsilon``, as arrays that a kernel or a solver can read. With no metric it has no rates.

    Attributes:
        numerator, denominator: (rates, 4) zeros and ones over the cells tp, fp, fn, tn.
        active: (rates, groups). False where the labels leave a rate undefined in a group, whatever is
            predicted; that group takes no part in that rate.
        sizes: (groups, 2) rows with label 0 and with label 1.
    """

    metric: Metric | None
    epsilon: float
    numerator: NDArray[np.int64]
    denominator: NDArray[np.int64]
    active: NDArray[np.bool_]
    sizes: NDArray[np.int64]

    @classmethod
    def on(cls, metric: Metric | None, epsilon: float, y: NDArray[Any], groups: NDArray[Any], n_groups: int) -> Self:
        """Bind a metric to 0/1 labels and group codes, where -1 is a row in no group."""
        masks = np.array([rate.masks for rate in (metric.rates if metric else ())], np.int64).reshape(-1, 2, 4)
        sizes = np.ascontiguousarray(confusion(y, np.ones_like(y), groups, n_groups)[:, 1::-1])
        active = masks[:, 1] @ sizes[:, [1, 0, 1, 0]].T > 0
        return cls(metric, float(epsilon), masks[:, 0].copy(), masks[:, 1].copy(), active, sizes)

    @property
    def limit(self) -> float:
        """The largest computed gap that is allowed: epsilon, and room for rounding."""
        return self.epsilon + ROUNDING

    @property
    def linear(self) -> bool:
        return self.metric is None or self.metric.linear

    def gap(self, cells: NDArray[Any]) -> NDArray[np.float64]:
        """The gap of each (..., groups, 4) table of counts.

        A rate that is undefined in every active group constrains nothing. One that the predictions leave
        undefined in only some of them makes the gap infinite.
        """
        gap = np.zeros(cells.shape[:-2])
        for numerator, denominator, active in zip(self.numerator, self.denominator, self.active, strict=True):
            if active.sum() < 2:
                continue
            taking_part = cells[..., active, :]
            totals = taking_part @ denominator
            defined = totals > 0
            spread = np.ptp((taking_part @ numerator) / np.where(defined, totals, 1), axis=-1)
            gap = np.maximum(gap, np.where(defined.any(-1) & ~defined.all(-1), np.inf, spread))
        return gap

    def holds(self, cells: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each (..., groups, 4) table of counts meets the constraint."""
        return self.gap(cells) <= self.limit
