"""A beam search for the conjunctions of up to three conditions in which one group fares worse than the others."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.metrics import Rate
from fairaudit.rules import Binarizer, Bits, BitTable, Condition, Floats
from fairaudit.rules.bitsets import pack

MOST_CONDITIONS = 3
#: The group and the others must each have this many of the rows that a rate counts, in a subgroup and outside it.
FEWEST_ROWS = 15
#: A part that fares worst is at most this share of its group. Most of a group is no part of it to point to.
_LARGEST_PART = 0.35
#: A level of one search extends as many conjunctions as all can for this many words of bits, within these limits.
_WORK, _NARROWEST, _WIDEST = 150_000_000, 6, 48
# The blocks of the bit table, 2 * label + wrong, as positions in CELLS.
_BLOCKS = [3, 1, 0, 2]

Kind = Literal["gap", "part"]


@dataclass(frozen=True)
class Aim:
    """What is looked for: where a group's rate is above (``sign`` 1) or below (-1) that of the others.

    Of the ``kind`` "gap", the gap must be wider there than elsewhere. Of the kind "part", that part of the group must
    also fare worse than the rest of the group.
    """

    attribute: int
    group: int
    rate: Rate
    sign: int
    kind: Kind


def evidence(hits: Any, size: Any, aim: Aim) -> Floats:
    """The lesser of two z statistics, from (..., 2, 2) arrays: in the subgroup and outside, by group and others."""
    rate = hits / np.maximum(size, 1e-9)
    # One group's own variance is too small just where it has, by chance, no hits. So the larger of two stands in.
    own, common = (hits + 1) / (size + 2), (hits.sum(-1, keepdims=True) + 1) / (size.sum(-1, keepdims=True) + 2)
    variance = np.maximum(own * (1 - own), common * (1 - common)) / np.maximum(size, 1e-9)
    gaps, of_gaps = rate[..., 0] - rate[..., 1], variance.sum(axis=-1)
    if aim.kind == "gap":
        second = (gaps[..., 0] - gaps[..., 1]) / np.sqrt(of_gaps.sum(axis=-1))
    else:
        second = (rate[..., 0, 0] - rate[..., 1, 0]) / np.sqrt(variance[..., 0].sum(axis=-1))
    return np.asarray(np.minimum(aim.sign * gaps[..., 0] / np.sqrt(of_gaps[..., 0]), aim.sign * second))


class Search:
    """The rows of the searching half as bitsets. Without labels, give 0 for every label."""

    def __init__(self, X: pd.DataFrame, label: NDArray[Any], predicted: NDArray[Any], aims: int) -> None:
        binarizer = Binarizer(max_categories=100, max_conditions=1000, min_rows=2 * FEWEST_ROWS).fit(X)
        self.table = BitTable.of(binarizer.conditions_, X, (label != predicted).astype(np.uint8), label, 2, merge=False)
        self.width = int(np.clip(_WORK // max(aims * self.table.bits.size, 1), _NARROWEST, _WIDEST))
        # About what the best of this many useless conditions would add to half a squared z statistic.
        self.penalty = math.log(len(self.table.conditions) + 1)
        self._columns = np.array([condition.column for condition in self.table.conditions], dtype=object)

    def find(
        self, aim: Aim, sides: Sequence[NDArray[np.bool_]], unread: str, most: int
    ) -> Iterator[tuple[Condition, ...]]:
        """Subgroups, each without the last's rows. ``sides`` are the group and the others."""
        masks = np.pad(aim.rate.masks[:, _BLOCKS], ((0, 0), (0, 2))).T
        members = [pack(side[self.table.rows]) & self.table.everyone for side in sides]
        allowed = self._columns != unread
        for _ in range(most if allowed.any() else 0):
            best = self._best(aim, members, masks, allowed)
            if not best:
                return
            yield tuple(self.table.conditions[i] for i in best)
            members = [side & ~self.table.cover(best) for side in members]

    def _best(self, aim: Aim, members: Sequence[Bits], masks: Any, allowed: NDArray[np.bool_]) -> tuple[int, ...]:
        table = self.table
        totals = np.array([table.count(side) for side in members]) @ masks
        beam: list[tuple[int, ...]] = [()]
        best, record = beam[0], 0.0
        for length in range(1, MOST_CONDITIONS + 1):
            covers = [[side & cover for side in members] for cover in map(table.cover, beam)]
            # (beam, conditions, sides, hits and rows)
            inside = np.array([[table.count(table.bits, side) for side in cover] for cover in covers]).swapaxes(1, 2)
            inside = inside @ masks
            hits, rows = np.moveaxis(np.stack([inside, totals - inside], axis=2), -1, 0)
            z = evidence(hits, rows, aim)
            # A departure the other way scores next to nothing, but may be extended: a subgroup can hide inside it.
            scores = np.maximum(z, 0) ** 2 / 2 + 1e-6 / (1 + np.abs(z))
            narrows = rows[:, :, 0].sum(axis=-1) < (table.count(np.array(covers)) @ masks[:, 1]).sum(axis=1)[:, None]
            scores *= allowed & narrows & (rows.min(axis=(2, 3)) >= FEWEST_ROWS)
            merit = scores * (aim.kind == "gap" or rows[:, :, 0, 0] <= _LARGEST_PART * totals[0, 1])
            prefix, condition = divmod(int(merit.argmax()), merit.shape[1])
            if merit.max() - length * self.penalty > record:
                best, record = (*beam[prefix], condition), merit.max() - length * self.penalty
            if not (beam := self._extend(beam, scores, inside)):
                break
        return best

    def _extend(self, beam: list[tuple[int, ...]], scores: Floats, counts: NDArray[np.int64]) -> list[tuple[int, ...]]:
        """The best extensions. Those with equal counts are taken for the same rows."""
        flat = scores.ravel()
        most = min(8 * self.width, len(flat))
        top = np.sort(np.argpartition(-flat, most - 1)[:most])
        found: dict[bytes, tuple[int, ...]] = {}
        for index in top[np.argsort(-flat[top], kind="stable")].tolist():
            if flat[index] <= 0 or len(found) == self.width:
                break
            prefix, condition = divmod(index, scores.shape[1])
            found.setdefault(counts[prefix, condition].tobytes(), (*beam[prefix], condition))
        return list(found.values())
