"""What a model must meet: a list of inequalities on the count table of some training rows."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.inequalities import Inequality, Limit
from fairaudit.core.linear_rows import LinearRows
from fairaudit.metrics import ROUNDING, SELECTION, Metric

#: Rules and leaves select people in lumps, so a share may fall short of ``top`` by this part of it, or of the
#: rest where that is less.
TOP_SHORTFALL = 0.05


def confusion(y: NDArray[Any], predicted: NDArray[Any], groups: NDArray[Any], n_groups: int) -> NDArray[Any]:
    """Count 0/1 labels and predictions into a (groups, 4) array. Rows of group -1 are left out."""
    return _count(y, predicted, groups, n_groups)[:-1]


def _count(y: NDArray[Any], predicted: NDArray[Any], groups: NDArray[Any], n_groups: int) -> NDArray[Any]:
    cell = 3 - 2 * predicted.astype(np.int64) - y.astype(np.int64)
    counts = np.bincount((groups.astype(np.int64) + 1) * 4 + cell, minlength=4 * (n_groups + 1))
    return np.roll(counts.reshape(-1, 4), -1, axis=0)


@dataclass(frozen=True, eq=False)
class Constraint:
    """Limits on gaps, on ratios and on the share selected, bound to the groups and labels of some rows.

    Its methods take tables of counts, (..., groups, 4) over the cells tp, fp, fn, tn. A table may have one
    more row, for the people in no group, as ``cells`` gives it. Only ``top`` reads that row.

    Attributes:
        limits: What was asked for. The first is the one that ``metric``, ``epsilon`` and ``gap`` speak of.
        top, top_shortfall: The share predicted positive, or None, and how far short of it a model may fall.
        attributes: For each attribute, the set that each group belongs to, or -1 where it takes no part.
        inequalities: One for each limit, attribute and rate, in that order, and then one for ``top``.
        all_sizes: (groups + 1, 2) rows with label 0 and with label 1. Those in no group are last.

    >>> y, groups = np.array([1, 0, 1, 0, 1, 0]), np.array([0, 0, 0, 1, 1, 1])
    >>> constraint = Constraint.of([Limit.impact(0.2)], y, groups, 2, top=0.5)
    >>> print(constraint)
    impact ratio ≥ 0.8, selecting 50%
    >>> float(constraint.gap(constraint.cells(y, y, groups)))
    0.5
    """

    limits: tuple[Limit, ...]
    top: float | None
    top_shortfall: float
    attributes: tuple[NDArray[np.int64], ...]
    inequalities: tuple[Inequality, ...]
    all_sizes: NDArray[np.int64]

    @classmethod
    def on(cls, metric: Metric | None, epsilon: float, y: NDArray[Any], groups: NDArray[Any], n_groups: int) -> Self:
        """The constraint that one metric's gap is at most ``epsilon``. With no metric, every model meets it."""
        return cls.of([Limit(metric, float(epsilon))] if metric else [], y, groups, n_groups)

    @classmethod
    def of(
        cls,
        limits: Sequence[Limit],
        y: NDArray[Any],
        groups: NDArray[Any],
        n_groups: int,
        *,
        attributes: Sequence[NDArray[Any]] | None = None,
        top: float | None = None,
        top_shortfall: float = TOP_SHORTFALL,
        min_group_rows: int = 1,
        min_denominator: int = 1,
    ) -> Self:
        """The constraint of these limits, on 0/1 labels and group codes, where -1 is a row in no group.

        Args:
            attributes: To constrain attributes apart, the groups are their combinations, and each array
                gives one attribute's own code for each group, or -1. By default the groups are compared.
            top: At most this share of all rows is predicted positive, rounded up to a whole row, and at
                least ``top − top_shortfall × min(top, 1 − top)``, rounded down.
            min_group_rows: A group whose rate can rest on fewer rows is set aside, for that rate.
            min_denominator: Where the predictions decide a denominator, as under ``pp``, every group needs
                this many rows in it, unless none has any.
        """
        sizes = _sizes(y, groups, n_groups)
        divisions = tuple(np.asarray(codes, np.int64) for codes in attributes or [np.arange(n_groups)])
        inequalities = []
        for index, limit in enumerate(limits):
            for attribute, codes in enumerate(divisions):
                for rate in limit.metric.rates:
                    sets = np.append(codes, -1)
                    rows = _denominators(rate.masks[1], sets, sizes)
                    inequalities.append(
                        Inequality(
                            "ratio" if limit.ratio else "gap",
                            rate,
                            float(limit.epsilon),
                            index,
                            attribute,
                            sets,
                            rows,
                            rows >= max(1, min_group_rows),
                            min_denominator=1 if rate.linear else min_denominator,
                        )
                    )
        if top is not None:
            inequalities.append(_share(top, top_shortfall, sizes))
        return cls(tuple(limits), top, top_shortfall, divisions, tuple(inequalities), sizes)

    # The same constraint, changed.

    def with_epsilons(self, epsilons: Sequence[float]) -> Self:
        """This constraint with another epsilon for each limit."""
        limits = tuple(replace(limit, epsilon=float(new)) for limit, new in zip(self.limits, epsilons, strict=True))
        changed = (one if one.limit < 0 else replace(one, epsilon=limits[one.limit].epsilon) for one in self)
        return replace(self, limits=limits, inequalities=tuple(changed))

    def tightened(self, share: float) -> Self:
        """This constraint with each epsilon multiplied by ``share``. ``top`` stays."""
        return self.with_epsilons([share * limit.epsilon for limit in self.limits])

    def anticipating(self, drifts: Sequence[NDArray[Any] | None]) -> Self:
        """A constraint that holds as this one does, and also once each set's rate has moved by its drift.

        ``drifts`` has an array like ``Inequality.rates``, or None, for each inequality. It tightens a limit
        on one side only. Past epsilon, a drift makes the constant models unfair.
        """
        moved = [
            replace(one, offsets=np.nan_to_num(np.asarray(drift, dtype=float)))
            for one, drift in zip(self, drifts, strict=True)
            if drift is not None
        ]
        return replace(self, inequalities=(*self.inequalities, *moved))

    def on_rows(self, y: NDArray[Any], groups: NDArray[Any]) -> Self:
        """This constraint on other rows of the same groups, such as a fold. The same groups are set aside."""
        sizes = _sizes(y, groups, len(self.sizes))
        bound = []
        for one in self:
            if one.kind == "share" and self.top is not None:
                bound.append(replace(_share(self.top, self.top_shortfall, sizes), offsets=one.offsets))
            else:
                rows = _denominators(one.rate.masks[1], one.sets, sizes)
                least = math.ceil(one.min_denominator * min(1, sizes.sum() / self.all_sizes.sum()))
                bound.append(replace(one, rows=rows, active=one.active & (rows > 0), min_denominator=least))
        return replace(self, inequalities=tuple(bound), all_sizes=sizes)

    # Judging predictions.

    def cells(self, y: NDArray[Any], predicted: NDArray[Any], groups: NDArray[Any]) -> NDArray[np.int64]:
        """The (groups + 1, 4) counts of 0/1 labels and predictions, with the rows in no group last."""
        return _count(y, predicted, groups, len(self.sizes))

    def cells_of(self, selected: NDArray[Any]) -> NDArray[Any]:
        """The same from (..., groups + 1, 2) counts of the rows predicted positive, by label."""
        return np.concatenate([selected[..., ::-1], (self.all_sizes - selected)[..., ::-1]], axis=-1)

    def holds(self, cells: NDArray[Any]) -> NDArray[np.bool_]:
        """Whether each table meets the constraint."""
        return self.gap(cells) <= self.limit

    def gap(self, cells: NDArray[Any]) -> NDArray[np.float64]:
        """One figure for each table, which is at most ``limit`` exactly where the whole constraint holds.

        It is the first limit's gap, or 1 − its ratio. Where another inequality is broken, it is at least
        ``limit`` plus the excess.
        """
        gap = np.zeros(cells.shape[:-2])
        for one in self:
            figure = one.figure(cells)
            excess = figure - one.epsilon
            gap = np.maximum(gap, figure if one.leading else np.where(excess > ROUNDING, self.limit + excess, 0))
        return gap

    def figures(self, cells: NDArray[Any]) -> NDArray[np.float64]:
        """(..., limits): each limit's own gap, or 1 − its ratio."""
        figures = np.zeros((*cells.shape[:-2], len(self.limits)))
        for one in self:
            if one.limit >= 0 and one.offsets is None:
                figures[..., one.limit] = np.maximum(figures[..., one.limit], one.figure(cells))
        return figures

    def linear_rows(self, around: NDArray[Any] | None = None) -> LinearRows:
        """The constraint as rows that are linear in the predictions.

        Rates such as those of ``pp`` are not linear, and are left out. Given (groups + 1, 2) counts of the
        rows predicted positive as ``around``, they are replaced by their tangents there.
        """
        return LinearRows.of(self.inequalities, self.all_sizes, around)

    # Its parts.

    def __iter__(self) -> Iterator[Inequality]:
        return iter(self.inequalities)

    def __str__(self) -> str:
        words = [*map(str, self.limits), *([] if self.top is None else [f"selecting {100 * self.top:.4g}%"])]
        drifting = any(one.offsets is not None for one in self)
        return ", ".join([*words, *["with room for the drift on new rows"] * drifting]) or "no constraint"

    @property
    def constrains(self) -> bool:
        """Whether there is any limit, or a share to select."""
        return bool(self.inequalities)

    @property
    def metric(self) -> Metric | None:
        return self.limits[0].metric if self.limits else None

    @property
    def epsilon(self) -> float:
        return self.limits[0].epsilon if self.limits else 1.0

    @property
    def limit(self) -> float:
        """The largest computed gap that is allowed: epsilon, and room for rounding."""
        return self.epsilon + ROUNDING

    @property
    def linear(self) -> bool:
        return all(one.rate.linear for one in self)

    @property
    def sizes(self) -> NDArray[np.int64]:
        """(groups, 2) rows with label 0 and with label 1."""
        return self.all_sizes[:-1]

    @cached_property
    def numerator(self) -> NDArray[np.int64]:
        """(rates, 4) zeros and ones over the cells, for each rate of the first limit."""
        return np.array([one.rate.masks[0] for one in self._first], np.int64).reshape(-1, 4)

    @cached_property
    def denominator(self) -> NDArray[np.int64]:
        return np.array([one.rate.masks[1] for one in self._first], np.int64).reshape(-1, 4)

    @cached_property
    def active(self) -> NDArray[np.bool_]:
        """(rates, groups): whether each group takes part in each rate of the first limit."""
        taking_part = [np.append(one.active, False)[one.sets[:-1]] for one in self._first]
        return np.array(taking_part, dtype=bool).reshape(-1, len(self.sizes))

    @property
    def _first(self) -> list[Inequality]:
        return [one for one in self if one.leading and one.attribute == 0]


def _sizes(y: NDArray[Any], groups: NDArray[Any], n_groups: int) -> NDArray[np.int64]:
    return np.ascontiguousarray(_count(y, np.ones_like(y), groups, n_groups)[:, 1::-1])


def _denominators(mask: NDArray[Any], sets: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.int64]:
    """For each set, its rows whose label lets them into a denominator."""
    tp, fp, fn, tn = mask
    return np.bincount(sets + 1, sizes @ [fp | tn, tp | fn])[1:].astype(np.int64)


def _share(top: float, shortfall: float, sizes: NDArray[Any]) -> Inequality:
    n = int(sizes.sum())
    # Rounding first keeps 0.07 of 100 rows at 7.
    most = math.ceil(round(top * n, 6))
    least = min(most, max(1, math.floor(round((top - shortfall * min(top, 1 - top)) * n, 6))))
    everyone, half_width, centre = np.zeros(len(sizes), np.int64), (most - least) / 2 / n, (most + least) / 2 / n
    return Inequality("share", SELECTION, half_width, -1, -1, everyone, np.array([n]), np.array([True]), centre)
