"""How far apart, and how close, groups' rates can be brought by handing out people of unknown group."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairaudit.core.intervals import Floats
from fairaudit.core.table import divide

#: The closest assignment of whole people is searched for when the groups have at most this many outcomes.
_MOST_OUTCOMES = 3000

#: How unequal a lowest and a highest rate are. It must grow as they move apart.
Distance = Callable[[Any, Any], Any]

#: A distance, the group that takes every spare hit to reach it, and the one that takes every miss.
Widest = tuple[float, int, int]


def gap(low: Any, high: Any) -> Any:
    return high - low


def shortfall(low: Any, high: Any) -> Any:
    """One minus the impact ratio."""
    return 1 - divide(low, high)


@dataclass(frozen=True, eq=False)
class Pool:
    """One rate: each group's ``hits`` of ``total``, and the hits and misses that have no group."""

    hits: Floats
    total: Floats
    spare_hits: float
    spare_misses: float

    @property
    def raised(self) -> Floats:
        """Each group's rate if it took every spare hit."""
        return divide(self.hits + self.spare_hits, self.total + self.spare_hits)

    @property
    def lowered(self) -> Floats:
        return divide(self.hits, self.total + self.spare_misses)

    def against(self, reference: int, distance: Distance, both_ways: bool) -> tuple[float, Widest | None]:
        """A lower bound on the largest distance below the reference, or to either side of it, and its widest."""
        others = [group for group in range(len(self.total)) if group != reference]
        pairs = [(reference, group) for group in others] + [(group, reference) for group in others if both_ways]
        high, low = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        widest = distance(self.lowered[low], self.raised[high])
        if np.isnan(widest).all():
            return np.nan, None
        at = int(np.nanargmax(widest))
        least = np.fmax.reduce(distance(self.raised[low], self.lowered[high]), initial=0 if both_ways else np.nan)
        return float(least), (float(widest[at]), *pairs[at])

    def widest(self, distance: Distance) -> Widest | None:
        """The largest distance, the group that takes every spare hit, and the one that takes every miss."""
        raised, lowered = self.raised, self.lowered
        # The two groups must differ, so the runner-up on either side may be needed. NaN sorts last.
        pairs = [
            (float(distance(lowered[b], raised[a])), int(a), int(b))
            for a in np.argsort(-raised)[:2]
            for b in np.argsort(lowered)[:2]
            if a != b
        ]
        return max((pair for pair in pairs if not np.isnan(pair[0])), default=None)

    def closest(self, distance: Distance, whole: bool) -> tuple[float, bool]:
        """The smallest distance, and whether it is exact. If not, it is a lower bound.

        ``whole`` says that the amounts are people, each of whom goes to one group.
        """
        people = self.total.sum() + self.spare_hits + self.spare_misses
        if len(self.total) < 2 or not people:
            return np.nan, True
        overall = float((self.hits.sum() + self.spare_hits) / people)
        floor = min(overall, _level(self.hits, self.total, self.spare_hits))
        ceiling = max(overall, 1 - _level(self.total - self.hits, self.total, self.spare_misses))
        bound = float(distance(floor, ceiling))
        outcomes = len(self.total) * (self.spare_hits + 1) * (self.spare_misses + 1)
        if not whole or outcomes > _MOST_OUTCOMES or np.isnan(bound):
            return bound, False
        return self._search(distance, floor, ceiling), True

    def _search(self, distance: Distance, floor: float, ceiling: float) -> float:
        """Slide a window of rates downwards, and narrow it for as long as everyone can be placed inside it.

        No assignment has its lowest rate above ``floor``, or its highest below ``ceiling``.
        """
        hits, misses = int(self.spare_hits), int(self.spare_misses)
        group, x, y = np.indices((len(self.total), hits + 1, misses + 1)).reshape(3, -1)
        rates = divide(self.hits[group] + x, self.total[group] + x + y)
        # Bit x * stride + y says that x hits and y misses are placed. The stride leaves room for a sum.
        stride = 2 * misses + 1
        shifts = x * stride + y
        valid = sum(((1 << misses + 1) - 1) << row * stride for row in range(hits + 1))
        # A group without a rate may stay so, as long as two groups have one.
        may_stay_empty = self.total == 0
        may_stay_empty[np.argsort(may_stay_empty, kind="stable")[:2]] = False
        idle = np.isnan(rates) & may_stay_empty[group]
        firsts = np.arange(len(self.total) + 1)

        def fits(low: float, high: float) -> bool:
            allowed = np.flatnonzero(idle | ((rates >= low) & (rates <= high)))
            edges = np.searchsorted(group[allowed], firsts)
            if (edges[1:] == edges[:-1]).any():
                return False
            options, placed = shifts[allowed].tolist(), 1
            for start, stop in zip(edges[:-1].tolist(), edges[1:].tolist(), strict=True):
                reached = 0
                for shift in options[start:stop]:
                    reached |= placed << shift
                placed = reached & valid
            return bool(placed >> hits * stride + misses & 1)

        values = np.unique(rates[~np.isnan(rates)])
        highs = values[values >= ceiling - 1e-12]
        best = np.inf
        for low in values[values <= floor + 1e-12][::-1]:
            widths = distance(low, highs)
            start, stop = 0, int(np.searchsorted(widths, best))
            if not stop:
                break
            middle = stop - 1
            while start < stop:
                if fits(low, highs[middle]):
                    best, stop = widths[middle], middle
                else:
                    start = middle + 1
                middle = (start + stop) // 2
        return max(float(best), 0.0) if np.isfinite(best) else np.nan


def _level(hits: Floats, total: Floats, spare: float) -> float:
    """The highest rate to which spare hits can lift all the lowest groups, if a person could be divided.

    Any set of groups that shares all the spare hits has a member at or below its joint rate.
    """
    order = np.argsort(divide(hits, total))[: np.count_nonzero(total)]
    return float(np.min((hits[order].cumsum() + spare) / (total[order].cumsum() + spare), initial=1))
