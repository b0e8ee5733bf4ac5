"""Limits for how far apart pairs of groups are, in points and by ratio.

Only a failure needs a correction for the many pairs, so lower limits are ``strict``. A pass needs every pair to be
within the limit, which is an intersection-union test (Berger, 1982), so upper limits are ``plain``.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import Floats, Interval, contenders, difference, ratio_floor

Ints = NDArray[np.int64]

#: Up to this many groups every pair is looked at. With more, only those that could set a limit are.
_MOST_CROSSED = 24


@dataclass(frozen=True, eq=False)
class Limits:
    """One side of the limits for a first rate ``a`` against a second ``b``.

    ``points`` is for a − b, ``ratio`` for a / b, and ``complement`` for (1 − b) / (1 − a).
    """

    points: Floats
    ratio: Floats
    complement: Floats

    @classmethod
    def lower(cls, a: Interval, b: Interval) -> Self:
        return cls(difference(a, b)[0], ratio_floor(a, b), ratio_floor(b.complement, a.complement))

    @classmethod
    def upper(cls, a: Interval, b: Interval) -> Self:
        turned = cls.lower(b, a)
        with np.errstate(divide="ignore"):
            return cls(-turned.points, 1 / turned.ratio, 1 / turned.complement)

    def take(self, index: Any) -> "Limits":
        return Limits(self.points[index], self.ratio[index], self.complement[index])

    def wider(self, other: "Limits", where: Any = True) -> "Limits":
        parts = zip(vars(self).values(), vars(other).values(), strict=True)
        return Limits(*(np.where(where, np.maximum(own, theirs), own) for own, theirs in parts))

    def gap(self, as_shortfall: Any) -> Floats:
        """What is held to the tolerance: points, or for an impact ratio, how far b / a falls short of 1."""
        with np.errstate(divide="ignore"):
            return np.where(as_shortfall, 1 - 1 / self.ratio, self.points)

    @property
    def largest_ratio(self) -> Floats:
        return np.maximum(self.ratio, self.complement)


def rivals(limits: Sequence[Interval], row: int, sets: Sequence[NDArray[np.bool_]]) -> Ints:
    """(2, pairs) of one row, among which is the pair that sets each limit within each of the ``sets`` of groups.

    ``limits`` are the strict and the plain ones, and then the plain ones raised and lowered for the missing people.
    """
    if len(sets[0]) <= _MOST_CROSSED:
        return _every_pair(len(sets[0]))
    highs, lows = [], []
    for members in map(np.flatnonzero, {one.tobytes(): one for one in sets}.values()):
        strict, plain, raised, lowered = (one.take((row, members)) for one in limits)
        highs += [members[contenders(strict.value, -strict.below)], members[contenders(plain.value, plain.above)]]
        lows += [members[contenders(-strict.value, -strict.above)], members[contenders(-plain.value, plain.below)]]
        if limits[2] is not limits[1]:
            highs.append(members[contenders(raised.value, raised.above)])
            lows.append(members[contenders(-lowered.value, lowered.below)])
    return np.array(np.meshgrid(*(np.unique(np.concatenate(side)) for side in (highs, lows)))).reshape(2, -1)


@cache
def _every_pair(groups: int) -> Ints:
    return np.array(np.triu_indices(groups, 1))
