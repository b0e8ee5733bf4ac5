"""Antecedents: conjunctions of conditions that cover enough rows, with no two that serve the same end."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from fairaudit.rules import Bits, BitTable, Flags, Floats, Ints, association
from fairaudit_plugins.faircorels.task import Antecedent, Solution

#: Each cardinality may cost this many word operations. Past it, only the best antecedents are extended.
_WORK = 2_000_000_000


@dataclass(frozen=True)
class Pool:
    """The antecedents of the exact search.

    Attributes:
        labels: (antecedents, 2): whether ``monotone`` lets each have label 0, and label 1.
        complete: Whether every antecedent that the parameters allow is here, or one as good.
    """

    antecedents: tuple[Antecedent, ...]
    bits: Bits
    labels: Flags
    complete: bool

    def solution(self, steps: Sequence[int], cost: float) -> Solution:
        """The list of these steps, ``2 * antecedent + label``, with the opposite of the last label by default."""
        labels = (*(step % 2 for step in steps), 1 - steps[-1] % 2)
        return Solution(tuple(self.antecedents[step // 2] for step in steps), labels, cost)

    def including(self, antecedents: Iterable[Antecedent], table: BitTable, labels: Flags) -> Self:
        """This pool, with any of these antecedents that it lacks. Its arrays are new, and can be written."""
        new = [
            antecedent
            for antecedent in antecedents
            if (
                _labels(antecedent, labels) > self.labels[(self.bits == table.cover(antecedent)).all(axis=1)].any(0)
            ).any()
        ]
        return type(self)(
            (*self.antecedents, *new),
            np.vstack([self.bits, *map(table.cover, new)]),
            np.vstack([self.labels, *(_labels(antecedent, labels) for antecedent in new)]),
            self.complete,
        )


class _Found:
    """Antecedents, each of which adds a set of rows, or a label that those rows may have."""

    def __init__(self, table: BitTable, labels: Flags) -> None:
        self.bits, self.allowed = table.bits, (labels @ [1, 2]).tolist()
        self.antecedents: dict[Antecedent, bytes] = {}
        self.served: dict[bytes, int] = {}

    def add(self, antecedent: Antecedent) -> bool:
        allowed, cover = 3, ~np.uint64(0)
        for condition in antecedent:
            allowed, cover = allowed & self.allowed[condition], cover & self.bits[condition]
        key = cover.tobytes()
        served = self.served.get(key, 0)
        if allowed & ~served:
            self.antecedents[antecedent], self.served[key] = key, served | allowed
        return bool(allowed & ~served)


def usable(table: BitTable, labels: Flags, min_rows: int) -> list[int]:
    """The conditions that cover and leave enough rows, and do not repeat an earlier one."""
    support, found = table.count(table.bits).sum(axis=1), _Found(table, labels)
    enough = np.flatnonzero((support >= min_rows) & (support <= table.sizes.sum() - min_rows))
    return [index for index in enough.tolist() if found.add((index,))]


def mine(
    table: BitTable, labels: Flags, max_cardinality: int, min_rows: int, capacity: int, expired: Callable[[], bool]
) -> Pool:
    """Grow conjunctions a condition at a time. Where there are too many, keep the most promising.

    Every single condition comes first. A longer antecedent is ranked by how much more it says about the label
    than its parts do, so that the pool is not filled with variations on one strong condition.
    """
    sizes, found = table.sizes, _Found(table, labels)
    single = _association(table.count(table.bits), sizes)
    ranked = np.argsort(-single, kind="stable").tolist()
    level: list[Antecedent] = [(index,) for index in ranked[:capacity] if found.add((index,))]
    complete = len(ranked) <= capacity
    for _ in range(max_cardinality - 1):
        gains = []
        for parent in level[: _WORK // max(1, table.bits.size + 50 * len(ranked))]:
            if expired():
                break
            gains.append(_gains(table, table.cover(parent), single, sizes, min_rows))
        complete &= len(gains) == len(level)
        flat = np.ravel(gains)
        parents, level = level, []
        for index in np.argsort(-flat, kind="stable")[: np.isfinite(flat).sum()]:
            antecedent = tuple(sorted((*parents[index // len(ranked)], int(index % len(ranked)))))
            if not found.add(antecedent):
                continue
            if len(found.antecedents) > capacity:
                found.antecedents.popitem()
                complete = False
                break
            level.append(antecedent)
    kept = found.antecedents
    bits = np.frombuffer(bytearray().join(kept.values()), dtype=np.uint64).reshape(len(kept), len(table.weights))
    allowed = np.array([_labels(antecedent, labels) for antecedent in kept], dtype=bool).reshape(-1, 2)
    return Pool(tuple(kept), bits, allowed, complete)


def _labels(antecedent: Antecedent, labels: Flags) -> Flags:
    return np.asarray(labels[list(antecedent)].all(axis=0))


def _gains(table: BitTable, parent: Bits, single: Floats, sizes: Ints, min_rows: int) -> Floats:
    """What each condition adds to a parent: minus infinity if it leaves too few rows, or removes none."""
    own, counts = table.count(parent), table.count(table.bits, parent)
    gains = _association(counts, sizes) - np.maximum(single, _association(own, sizes))
    support = counts.sum(axis=1)
    return np.where((support >= min_rows) & (support < own.sum()), gains, -np.inf)


def _association(counts: Ints, sizes: Ints) -> Floats:
    return association(counts.sum(axis=-1), counts[..., 1::2].sum(axis=-1), sizes.sum(), sizes[1::2].sum())
