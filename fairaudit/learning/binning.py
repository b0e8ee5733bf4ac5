"""Raw columns as small whole numbers, one column each, for trees that are grown many times."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.column import Columns
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.features import Feature
from fairaudit.learning.problem import Problem
from fairaudit.learning.rounding import roundest

#: A text value is ranked as if it also had this many average rows.
_PRIOR_ROWS = 10


@dataclass(frozen=True, eq=False)
class Bins:
    """The training rows in bins. A number's bins end at round cuts, and each common text value has its own.

    Attributes:
        features: For each column of ``codes``, what it reads. A text column's is "among" its ``values``, which
            the codes index. The code after those is that of any other value.
        cuts: For each column, the upper end of every bin but the last. Text has none.
    """

    features: tuple[Feature, ...]
    cuts: tuple[NDArray[np.float64], ...]
    codes: NDArray[np.uint8]

    @classmethod
    def of(cls, problem: Problem, most: int = 255) -> Self:
        """The problem's rows, with at most so many bins in a column."""
        columns, found = Columns(problem.X), []
        encoder = Encoder.fit(problem.X, problem.y, problem.least_rows)
        for name, group in groupby(encoder.features, lambda feature: feature.column):
            column, own = columns[name], list(group)
            if own[0].kind == "value":
                values = tuple(feature.value for feature in own)
                codes = column.find(values, own[0].matching) % (len(values) + 1)
                codes[column.missing] = values.index("") if "" in values else len(values)
                found.append((Feature(name, "among", matching=own[0].matching, values=values), np.zeros(0), codes))
                continue
            for feature in own:
                numbers = feature.read(column)
                cuts = _cuts(numbers, most, problem.least_rows) if feature.continuous else np.array([0.5])
                found.append((feature, cuts, np.searchsorted(cuts, numbers)))
        matrix = np.array([codes for _, _, codes in found] or [np.zeros(len(problem.y), np.int64)], dtype=np.uint8).T
        return cls(tuple(feature for feature, _, _ in found), tuple(cuts for _, cuts, _ in found), matrix)

    def ranked(self, rows: NDArray[np.intp], labels: NDArray[Any], weights: NDArray[Any] | None) -> Self:
        """These bins, with each text column's values in order of their share of positives among some rows.

        A tree can then cut text as it cuts numbers. The bin of other values is named None.
        """
        features, codes = list(self.features), self.codes.copy(order="F")
        weights = np.ones(len(rows)) if weights is None else weights
        surprise = weights * (labels - np.average(labels, weights=weights))
        for index, feature in enumerate(self.features):
            if feature.kind == "among":
                values: list[Any] = [*feature.values, None]
                total, excess = (np.bincount(codes[rows, index], part, len(values)) for part in (weights, surprise))
                order = np.argsort(excess / (total + _PRIOR_ROWS), kind="stable")
                features[index] = replace(feature, values=tuple(values[code] for code in order))
                codes[:, index] = np.argsort(order)[codes[:, index]]
        return replace(self, features=tuple(features), codes=codes)

    def split(self, index: int, code: int) -> tuple[Feature, float, bool]:
        """Ranked bins up to a code against the later ones: a feature, its cut, and whether the first are above it."""
        feature = self.features[index]
        if feature.kind != "among":
            return feature, float(self.cuts[index][code]), False
        first, later = feature.values[: code + 1], feature.values[code + 1 :]
        return replace(feature, values=tuple(sorted(later if None in first else first))), 0.5, None not in first


def _cuts(numbers: NDArray[np.float64], most: int, least_rows: int) -> NDArray[np.float64]:
    """Quantiles that give a dominant value no more than its own bin, and leave no bin to a few people."""
    levels, sizes = np.unique(numbers, return_counts=True)
    below = sizes.cumsum()[:-1]
    after = np.flatnonzero((below >= least_rows) & (below <= len(numbers) - least_rows))
    if len(after) >= most:
        reached = np.minimum(sizes, len(numbers) / most).cumsum()[after]
        after = after[np.unique(np.searchsorted(reached, np.linspace(0, reached[-1], most)[1:]))]
    return np.array([roundest(*levels[index : index + 2].tolist()) for index in after.tolist()])
