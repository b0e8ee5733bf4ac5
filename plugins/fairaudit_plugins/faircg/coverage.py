"""Rules as bitsets, and the kernel that prices every extension of a rule by one literal."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from fairaudit.rules import Bits, BitTable, Ints, Sweep, equal_rows, kernel, pack, popcount, sweep_of, unpack

#: A rule: the ascending indices of its literals among the table's conditions.
Clause = tuple[int, ...]


def size_of(rules: Sequence[Clause]) -> int:
    """The complexity of a rule set: one for each rule and one for each literal."""
    return sum(1 + len(rule) for rule in rules)


def first_of_each(covers: Bits, seen: set[bytes] | None = None, most: int | None = None) -> Ints:
    """The ascending indices of the bitsets that equal no earlier one, nor one in ``seen``, which they join."""
    seen = set() if seen is None else seen
    firsts: list[int] = []
    for index, cover in enumerate(covers):
        if (key := cover.tobytes()) not in seen:
            seen.add(key)
            firsts.append(index)
            if len(firsts) == most:
                break
    return np.array(firsts, dtype=np.int64)


class Coverage:
    """The training rows, arranged for a sweep over the literals.

    Attributes:
        blocks: For each word, its block: ``2 * group + label``.
        sizes: The number of rows in each block.
    """

    def __init__(self, table: BitTable) -> None:
        self.table = table
        # A worker may be handed read-only arrays, for which numba would compile every kernel again.
        self.bits = np.require(np.asarray(table.bits), requirements=["C", "W"])
        self.weights = np.array(table.weights)
        self.n_literals, self.n_words = len(table.bits), len(table.weights)
        self.everyone = table.everyone
        self.sizes = table.sizes
        self.blocks = np.repeat(np.arange(len(self.sizes)), np.diff(table.starts))

    @cached_property
    def sweep(self) -> Sweep:
        return sweep_of(self.table)

    @cached_property
    def by_word(self) -> Bits:
        """(words, literals + 1): the literals, then one that always holds."""
        return np.array(np.vstack([self.bits, self.everyone]).T, order="C")

    def unavoidable(self, class_weights: tuple[float, float] = (1.0, 1.0)) -> Bits:
        """The rows of the lighter label among those that no literal tells apart.

        Any rule set treats such rows alike, so it makes at least this many errors on them. Where most rows
        are unique that says next to nothing, and the result is empty.
        """
        rows, positive = unpack(self.everyone), np.repeat(self.blocks % 2 == 1, 64)
        patterns = equal_rows(map(unpack, self.bits), len(rows), give_up_past=int(self.sizes.sum()) // 3)
        lead = np.bincount(
            patterns, np.repeat(self.weights, 64) * rows * np.where(positive, class_weights[1], -class_weights[0])
        )
        return pack(rows & (positive != (lead[patterns] > 0)))

    def covers(self, rules: Sequence[Clause]) -> Bits:
        """(rules, words): the rows that meet each rule."""
        covers = np.empty((len(rules), self.n_words), dtype=np.uint64)
        for index, rule in enumerate(rules):
            np.bitwise_and.reduce(self.bits[list(rule)], out=covers[index])
        return covers & self.everyone


@kernel
def weigh_literals(by_word: Bits, words: Ints, masks: Bits, weights: Ints, slots: Ints, out: Ints) -> None:
    """Weigh the rows that meet each literal.

    Entry i is the rows ``masks[i]`` of the word ``words[i]``. Each of them that meets literal j adds
    ``weights[i]`` to ``out[slots[i], j]``. The inner loop runs over literals, so it vectorises however small
    the blocks are, and an empty mask costs nothing.
    """
    for slot in range(out.shape[0]):
        for literal in range(out.shape[1]):
            out[slot, literal] = 0
    for entry in range(len(words)):
        mask, weight = masks[entry], weights[entry]
        if mask:
            word, into = np.uint64(words[entry]), np.uint64(slots[entry])
            for literal in range(by_word.shape[1]):
                out[into, literal] += popcount(by_word[word, literal] & mask) * weight
