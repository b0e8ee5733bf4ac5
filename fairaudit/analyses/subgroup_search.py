"""A beam search for the conjunctions of up to three conditions in which a rate departs most from the rest."""

import math
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import xlogy

from fairaudit.core.table import divide
from fairaudit.metrics import BASE_RATE, SELECTION, Rate
from fairaudit.rules import Binarizer, Bits, BitTable, Condition, Floats

MOST_CONDITIONS = 3
#: A subgroup, and the rest, must each hold this many of the rows that a rate counts.
FEWEST_ROWS = 15
#: Each level extends as many conjunctions as it can for this many words of bits, within these limits.
_WORK, _NARROWEST, _WIDEST = 40_000_000, 16, 128
#: A category restates a yes-or-no column if it matches this share of each side.
_RESTATES = 0.9
# The blocks of the bit table, 2 * label + wrong, as positions in CELLS.
_BLOCKS = [3, 1, 0, 2]


class Search:
    """The rows of the searching half as bitsets. Without labels, give 0 for every label.

    ``left_out`` names the columns that only restate the label or the decision. No ``sensitive`` one is.
    """

    def __init__(
        self, X: pd.DataFrame, label: NDArray[Any], predicted: NDArray[Any], sensitive: Collection[str]
    ) -> None:
        wrong = (label != predicted).astype(np.uint8)
        binarizer = Binarizer(max_categories=200, max_conditions=1000).fit(X, wrong)
        table = BitTable.of(binarizer.conditions_, X, wrong, label, 2, merge=False)
        self.left_out = [name for name in _restating(table) if name not in sensitive]
        kept = [i for i, condition in enumerate(table.conditions) if condition.column not in self.left_out]
        self.table = replace(table, conditions=tuple(table.conditions[i] for i in kept), bits=table.bits[kept])
        self.width = int(np.clip(_WORK // max(self.table.bits.size, 1), _NARROWEST, _WIDEST))
        # About what the best of this many useless conditions would add to a log likelihood.
        self.penalty = math.log(len(self.table.conditions) + 1)

    def find(self, rate: Rate, sign: int, most: int) -> Iterator[tuple[Condition, ...]]:
        """Subgroups whose rate is above (``sign`` 1) or below (-1) the rest's, each without the last's rows."""
        masks = np.pad(rate.masks[:, _BLOCKS], ((0, 0), (0, 2))).T
        left = self.table.everyone
        for _ in range(most if self.table.conditions else 0):
            best = self._best(left, masks, sign)
            if not best:
                return
            yield tuple(self.table.conditions[i] for i in best)
            left = left & ~self.table.cover(best)

    def _best(self, left: Bits, masks: NDArray[np.int64], sign: int) -> tuple[int, ...]:
        totals = self.table.count(left) @ masks
        beam: list[tuple[int, ...]] = [()]
        best, record = beam[0], 0.0
        for length in range(1, MOST_CONDITIONS + 1):
            covers = [left & self.table.cover(prefix) for prefix in beam]
            counts = np.array([self.table.count(self.table.bits, cover) for cover in covers]) @ masks
            scores = _departure(counts, totals, sign)
            sizes = np.array([self.table.count(cover) for cover in covers]) @ masks[:, 1]
            scores[counts[..., 1] == sizes[:, None]] = 0
            beam, top = self._extend(beam, scores, counts)
            if not beam:
                break
            if top - length * self.penalty > record:
                best, record = beam[0], top - length * self.penalty
        return best

    def _extend(
        self, beam: list[tuple[int, ...]], scores: Floats, counts: NDArray[np.int64]
    ) -> tuple[list[tuple[int, ...]], float]:
        """The best extensions, and the best score. Those with equal counts are taken for the same rows."""
        flat = scores.ravel()
        most = min(8 * self.width, len(flat))
        top = np.sort(np.argpartition(-flat, most - 1)[:most])
        found: dict[tuple[int, ...], tuple[int, ...]] = {}
        for index in top[np.argsort(-flat[top], kind="stable")].tolist():
            if flat[index] <= 0 or len(found) == self.width:
                break
            prefix, condition = divmod(index, scores.shape[1])
            found.setdefault(tuple(counts[prefix, condition].tolist()), (*beam[prefix], condition))
        return list(found.values()), float(flat.max())


def _restating(table: BitTable) -> list[str]:
    """The columns with a category that is the label or the decision by another name.

    Such a column explains every error, and would crowd out all real subgroups.
    """
    if not table.conditions:
        return []
    counts, sizes = table.count(table.bits)[:, :4], table.sizes[:4]
    restates = np.zeros(len(counts), dtype=bool)
    for rate in (BASE_RATE, SELECTION):
        yes = rate.masks[0, _BLOCKS]
        apart = np.array([divide(counts @ side, sizes @ side) for side in (yes, 1 - yes)])
        restates |= (apart.max(axis=0) >= _RESTATES) & (apart.min(axis=0) <= 1 - _RESTATES)
    found = (table.conditions[i] for i in np.flatnonzero(restates))
    return list(dict.fromkeys(condition.column for condition in found if condition.operator == "=="))


def _departure(counts: NDArray[np.int64], totals: NDArray[np.int64], sign: int) -> Floats:
    """The log likelihood ratio of two rates, inside and outside, against one, from (..., hits and rows).

    A departure in the other direction scores next to nothing, but may still be extended: a subgroup can
    hide inside a condition that looks ordinary.
    """
    (hits, rows), (all_hits, all_rows) = np.moveaxis(counts, -1, 0), totals
    gain = _likelihood(hits, rows) + _likelihood(all_hits - hits, all_rows - rows) - _likelihood(*totals)
    along = sign * (hits * all_rows - all_hits * rows) > 0
    usable = np.minimum(rows, all_rows - rows) >= FEWEST_ROWS
    return np.where(usable, np.where(along, gain, 0) + 1e-6 / (1 + np.abs(gain)), 0)


def _likelihood(hits: Any, rows: Any) -> Any:
    return xlogy(hits, hits) + xlogy(rows - hits, rows - hits) - xlogy(rows, rows)
