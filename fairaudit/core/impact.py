"""Impact ratios: each group's rate of favourable outcomes over the highest group's."""

from dataclasses import dataclass

import numpy as np

from fairaudit.core.intervals import Floats, Interval, Verdict, contenders, judge, ratio
from fairaudit.core.table import Proportions
from fairaudit.metrics import CELLS, ROUNDING, SELECTION, Rate

FOUR_FIFTHS = 0.8

#: The rate of favourable outcomes, by which prediction is the favourable one.
FAVORED = {"positive": SELECTION, "negative": Rate("rejection_rate", "Rejection rate", ("fn", "tn"), CELLS)}


@dataclass(frozen=True, eq=False)
class Impact:
    """Ratios by group, NaN where undefined. The limits hold for all groups at once, whichever is truly highest.

    ``below`` says whether the ratio as observed is under four-fifths, and ``verdicts`` whether its interval is.
    """

    rate: Floats
    highest: int | None
    ratio: Floats
    low: Floats
    high: Floats
    below: tuple[bool | None, ...]
    verdicts: tuple[Verdict, ...]

    @property
    def verdict(self) -> Verdict:
        """The verdict on all groups together."""
        if self.highest is None:
            return "undefined"
        if "fail" in self.verdicts:
            return "fail"
        return "pass" if set(self.verdicts) == {"pass"} else "inconclusive"


def measure_impact(favored: Proportions, alpha: float) -> Impact:
    """Compare each group's share of favourable outcomes with the highest."""
    size = len(favored.value)
    ratios, low, high = np.full((3, size), np.nan)
    defined = np.flatnonzero(favored.defined)
    if len(defined) < 2 or not favored.value[defined].max() > 0:
        undefined: tuple[Verdict, ...] = ("undefined",)
        return Impact(favored.value, None, ratios, low, high, (None,) * size, undefined * size)
    highest = int(defined[np.lexsort((favored.size[defined], favored.value[defined]))[-1]])
    ratios = favored.value / favored.value[highest]

    limits = Interval.of(favored.take(defined), alpha / (len(defined) * (len(defined) - 1) / 2))
    rivals = np.union1d(contenders(limits.value, limits.above), contenders(limits.value, -limits.below))
    each = np.arange(len(defined))[:, None]
    for bound, against in zip((low, high), ratio(limits.take(each), limits.take(rivals)), strict=True):
        bound[defined] = np.minimum(np.where(each == rivals, 1, against).min(axis=1), 1)
    verdicts = tuple(judge(1 - top, 1 - bottom, 1 - FOUR_FIFTHS) for bottom, top in zip(low, high, strict=True))
    below = tuple(_below(favored, group, highest) if known else None for group, known in enumerate(favored.defined))
    return Impact(favored.value, highest, ratios, low, high, below, verdicts)


def _below(favored: Proportions, group: int, highest: int) -> bool:
    """Counts are compared as integers, so that exactly four-fifths is not below it."""
    if favored.weighted:
        return bool(favored.value[group] / favored.value[highest] < FOUR_FIFTHS - ROUNDING)
    hits, total, top_hits, top_total = (
        int(part[i]) for i in (group, highest) for part in (favored.hits, favored.total)
    )
    return 5 * hits * top_total < 4 * top_hits * total
