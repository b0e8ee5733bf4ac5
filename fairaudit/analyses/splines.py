"""Numbers as the columns of a flexible regression: a broken line in each, and products of each two."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations, product
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import Floats

#: Where the lines may break, on the normal scale, from so many people up. Each set starts with the first.
_KNOTS = {
    0: (-0.7, 0.7),
    1_000: (-0.7, 0.7, 0, -1.4, 1.4),
    10_000: (-0.7, 0.7, 0, -1.4, 1.4, -0.35, 0.35, -1.05, 1.05, -1.9, 1.9),
}
#: Up to this many numbers, their broken lines are multiplied. Up to the second, their straight lines are.
_MOST_BENT, _MOST_MULTIPLIED = 3, 10
#: With more entries than this, single precision halves the time and the memory.
_MANY = 200_000
#: The prior standard deviations of the terms, in log odds. They only steady what the data leaves open.
_SLOPE, _BEND, _PRODUCT = 20.0, 5.0, 2.0
#: The same for a group's own departure from the common slope and bends.
_OWN_SLOPE, _OWN_BEND = 0.7, 0.4


@dataclass(frozen=True, eq=False)
class Basis:
    """``columns`` is (entries, terms), and starts with a constant. ``spread`` has each term's prior.

    Each group has a coefficient of its own for the terms ``own``, with the priors ``own_spread``.
    """

    columns: NDArray[Any]
    spread: Floats
    own: NDArray[np.int64]
    own_spread: Floats

    @classmethod
    def of(cls, numbers: Mapping[str, Floats], weight: Floats, people: float) -> Self:
        """A number is read by its rank, so that no outlier has any pull. An unknown one has a term of its own."""
        knots = _KNOTS[max(least for least in _KNOTS if least <= people)]
        terms: list[tuple[NDArray[np.float32], float, float]] = [(np.ones(len(weight), np.float32), _SLOPE, _BEND)]
        coarse = []
        for values in numbers.values():
            z = _normal_scores(values, weight)
            # Each bend opens outwards, so that the columns stay short and far from collinear.
            bends = [np.maximum((z - knot) * (1 if knot >= 0 else -1), 0) for knot in knots]
            terms += [(z, _SLOPE, _OWN_SLOPE), *((bend, _BEND, _OWN_BEND * (i < 2)) for i, bend in enumerate(bends))]
            if (unknown := np.isnan(values)).any():
                terms.append((unknown.astype(np.float32), _SLOPE, _OWN_SLOPE))
            coarse.append([z, *bends[:2]] if len(numbers) <= _MOST_BENT and len(knots) > 2 else [z])
        pairs = [pair for one, other in combinations(coarse[:_MOST_MULTIPLIED], 2) for pair in product(one, other)]
        columns = np.empty((len(terms) + len(pairs), len(weight)), dtype=np.float32 if len(weight) > _MANY else float)
        columns[: len(terms)] = [column for column, _, _ in terms]
        for row, (one, other) in zip(columns[len(terms) :], pairs, strict=True):
            np.multiply(one, other, out=row)
        spread, own = np.array([priors for _, *priors in terms]).T
        return cls(columns.T, np.append(spread, [_PRODUCT] * len(pairs)), np.flatnonzero(own), own[own > 0])


def _normal_scores(values: Floats, weight: Floats) -> NDArray[np.float32]:
    """Each value's place among all, on the scale of a standard normal, and 0 where it is unknown."""
    known, scores = ~np.isnan(values), np.zeros(len(values), dtype=np.float32)
    _, codes = np.unique(values[known], return_inverse=True)
    each = np.bincount(codes, weight[known])
    if each.sum() > 0:
        from scipy.special import ndtri  # Every audit imports this module.

        scores[known] = ndtri(np.clip((each.cumsum() - each / 2) / each.sum(), 5e-4, 1 - 5e-4))[codes]
    return scores
