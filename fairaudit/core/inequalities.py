"""The parts of a constraint: the limits that a user sets, and the inequalities on counts that they become."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.metrics import CELLS, ROUNDING, SELECTION, Metric, Rate

#: What an inequality bounds: ``highest − lowest``, ``1 − lowest / highest``, or the distance from a share.
Kind = Literal["gap", "ratio", "share"]

REJECTION = Rate("rejection_rate", "Rejection rate", ("fn", "tn"), CELLS)


@dataclass(frozen=True)
class Limit:
    """A metric's gap is at most ``epsilon``. With ``ratio``, its lowest rate is ``1 − epsilon`` of its highest."""

    metric: Metric
    epsilon: float
    ratio: bool = False

    @classmethod
    def impact(cls, epsilon: float, favorable: str = "positive") -> Self:
        """The limit under which the impact ratio of the favourable decision is at least ``1 − epsilon``.

        >>> print(Limit.impact(0.2))
        impact ratio ≥ 0.8
        """
        rate = {"positive": SELECTION, "negative": REJECTION}[favorable]
        return cls(Metric("impact", "Impact ratio", (rate,)), epsilon, ratio=True)

    def __str__(self) -> str:
        if self.ratio:
            return f"{self.metric.key} ratio ≥ {1 - self.epsilon:.4g}"
        return f"{self.metric.key} gap ≤ {self.epsilon:.4g}"


@dataclass(frozen=True, eq=False)
class Inequality:
    """One rate, compared between sets of people. It holds where ``figure(cells) ≤ epsilon``.

    Attributes:
        limit, attribute: Which of the constraint's limits and attributes it serves. Both are -1 for a share.
        sets: For each group of the table, and last for the rows in no group, its set or -1.
        rows: For each set, the most rows that its denominator can have. 0 where the labels leave it undefined.
        active: For each set, whether it takes part. One that has rows and does not was set aside.
        centre: The share that a "share" inequality stays near.
        min_denominator: Where the predictions decide the denominator, the fewest rows that make a rate.
        offsets: For each set, what is added to its rate. None but in ``Constraint.anticipating``.
    """

    kind: Kind
    rate: Rate
    epsilon: float
    limit: int
    attribute: int
    sets: NDArray[np.int64]
    rows: NDArray[np.int64]
    active: NDArray[np.bool_]
    centre: float = 0.0
    min_denominator: int = 1
    offsets: NDArray[np.float64] | None = None

    @property
    def set_aside(self) -> NDArray[np.bool_]:
        """For each set, whether it was left out for being small."""
        return ~self.active & (self.rows > 0)

    @property
    def binding(self) -> bool:
        """Whether it constrains anything: a comparison needs two sets."""
        return self.kind == "share" or int(self.active.sum()) > 1

    @property
    def leading(self) -> bool:
        """Whether it measures the first limit, whose figure is a model's ``gap_``."""
        return self.limit == 0 and self.offsets is None

    def parts(self, cells: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        """Each set's numerator and denominator, for (..., groups, 4) tables of counts."""
        numerator, denominator = (self.pool(cells @ mask) for mask in self._masks)
        return numerator, denominator

    def pool(self, by_group: NDArray[Any]) -> NDArray[Any]:
        """Add up (..., groups) values by set. The rows in no group may follow the groups."""
        if self._members is None:
            return by_group[..., : len(self.active)]
        return np.asarray(by_group @ self._members[: by_group.shape[-1]])

    def rates(self, cells: NDArray[Any]) -> NDArray[np.float64]:
        """Each set's rate, without its offset, or NaN where it is undefined."""
        above, below = self.parts(cells)
        return np.asarray(above / np.where(below > 0, below, np.nan))

    def figure(self, cells: NDArray[Any]) -> NDArray[np.float64]:
        """What ``epsilon`` bounds, for each table.

        A rate that is undefined in every set constrains nothing, and nor does a ratio of zeros. Where the
        predictions leave it undefined in only some sets, the figure is infinite.
        """
        if not self.binding:
            return np.zeros(cells.shape[:-2])
        above, below = (part[..., self.active] for part in self.parts(cells))
        values = above / np.where(below > 0, below, 1)
        if self.offsets is not None:
            values = np.where(below > 0, values + self.offsets[self.active], 0)
        low, high = values.min(axis=-1), values.max(axis=-1)
        if self.kind == "share":
            return np.asarray(np.abs(high - self.centre))
        figure = (high - low) / np.where(high > 0, high, 1) if self.kind == "ratio" else high - low
        return np.where((below > 0).any(axis=-1) & (below < self.min_denominator).any(axis=-1), np.inf, figure)

    def holds(self, cells: NDArray[Any]) -> NDArray[np.bool_]:
        return self.figure(cells) <= self.epsilon + ROUNDING

    @cached_property
    def _masks(self) -> NDArray[np.int64]:
        return self.rate.masks

    @cached_property
    def _members(self) -> NDArray[np.int64] | None:
        """(groups + 1, sets) zeros and ones, or None where each group is its own set."""
        if np.array_equal(self.sets, [*range(len(self.active)), -1]):
            return None
        return np.asarray(self.sets[:, None] == np.arange(len(self.active)), dtype=np.int64)
