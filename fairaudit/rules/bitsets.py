"""Training rows as bitsets, laid out so that one pass of AND and popcount gives every confusion count."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.rules.conditions import Condition, evaluate
from fairaudit.rules.kernels import Bits, Floats, Ints, count_each

#: With more distinct rows than this, like rows are put side by side, going by this many conditions.
_FEW_ROWS, _SORTED_BY = 4096, 12


def association(rows: Any, positives: Any, all_rows: Any, all_positives: Any) -> Floats:
    """How far some rows' positives are from their share: the chi-squared statistic, up to a constant factor."""
    return np.asarray((positives - rows * (all_positives / all_rows)) ** 2 / (rows * (1 - rows / all_rows) + 1))


def pack(mask: NDArray[Any]) -> Bits:
    """Booleans to words along the last axis, padded with zeros. Entry i is bit i % 64 of word i // 64."""
    packed = np.zeros((*mask.shape[:-1], -(-mask.shape[-1] // 64) * 8), dtype=np.uint8)
    packed[..., : -(-mask.shape[-1] // 8)] = np.packbits(mask, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def unpack(bits: Bits) -> NDArray[np.bool_]:
    """Words to booleans along the last axis, 64 for each."""
    return np.unpackbits(np.ascontiguousarray(bits).view(np.uint8), axis=-1, bitorder="little").view(bool)


def equal_rows(masks: Iterable[NDArray[np.bool_]], n_rows: int, give_up_past: int | None = None) -> Ints:
    """Number the rows from 0 so that two share a number exactly when they agree in every mask.

    Once there are more than ``give_up_past`` numbers, every row gets its own, and no more masks are read.
    """
    keys = np.zeros(n_rows, dtype=np.int64)
    room = 62 - n_rows.bit_length()
    for index, mask in enumerate(masks, start=1):
        keys <<= 1
        keys |= mask
        if index % room == 0:
            keys, found = pd.factorize(keys)
            if give_up_past is not None and len(found) > give_up_past:
                return np.arange(n_rows)
    return np.asarray(pd.factorize(keys)[0], dtype=np.int64)


@dataclass(frozen=True)
class BitTable:
    """One bitset for each condition, over rows sorted into blocks.

    Block ``2 * group + label`` holds the words ``starts[block]:starts[block + 1]``. Rows in no group make the
    last two blocks. Each bit of a word stands for ``weights[word]`` equal rows.

    Attributes:
        bits: (conditions, words).
        rows: For each bit, a training row that it stands for, or -1 for padding, which is 0 in every bitset.
    """

    conditions: tuple[Condition, ...]
    bits: Bits
    starts: Ints
    weights: Ints
    rows: Ints

    @classmethod
    def of(
        cls,
        conditions: Sequence[Condition],
        X: pd.DataFrame,
        y: NDArray[Any],
        groups: NDArray[Any] | None = None,
        n_groups: int = 0,
        merge: bool = True,
    ) -> Self:
        """Evaluate conditions on rows with 0/1 labels and group codes, where -1 is no group.

        With ``merge``, rows of one block that meet the same conditions share bits where that saves words.
        Without it, every row has a bit of its own and every weight is 1.
        """
        n = len(X)
        codes = np.full(n, n_groups) if groups is None else np.where(groups < 0, n_groups, groups)
        block = 2 * codes.astype(np.int64) + y
        masks = [pack(mask) for mask in evaluate(conditions, X)]
        pattern = equal_rows((unpack(mask)[:n] for mask in masks), n, n * 3 // 4) if merge else np.arange(n)
        _, first, sizes = np.unique(block * n + pattern, return_index=True, return_counts=True)
        if merge and conditions and len(first) > _FEW_ROWS:
            order = np.lexsort((_likeness(conditions, masks, y)[first], block[first]))
            first, sizes = first[order], sizes[order]
        edges = np.searchsorted(block[first], np.arange(1, 2 * n_groups + 2))
        laid = [_lay_out(*part) for part in zip(np.split(first, edges), np.split(sizes, edges), strict=True)]
        rows, weights = (np.concatenate(part) for part in zip(*laid, strict=True))
        starts = np.cumsum([0, *(len(part) for _, part in laid)])
        bits = np.empty((len(conditions), len(weights)), dtype=np.uint64)
        for index, mask in enumerate(masks):
            bits[index] = pack(unpack(mask).take(rows))
        bits &= pack(rows >= 0)
        return cls(tuple(conditions), bits, starts, weights, rows)

    @property
    def everyone(self) -> Bits:
        """The bitset of all rows. ``everyone & ~bits`` is a complement."""
        return pack(self.rows >= 0)

    @property
    def sizes(self) -> Ints:
        """The number of rows in each block."""
        return self.count(self.everyone)

    def take(self, conditions: Any) -> Self:
        """The table of some of the conditions, given by index."""
        return replace(self, conditions=tuple(self.conditions[i] for i in conditions), bits=self.bits[conditions])

    def cover(self, conditions: Iterable[int]) -> Bits:
        """The rows that meet all of these conditions, given by index."""
        return np.asarray(np.bitwise_and.reduce([self.everyone, *self.bits[list(conditions)]]))

    def count(self, bits: Bits, within: Bits | None = None) -> Ints:
        """Each block's rows that are in ``bits`` and in ``within``: (..., words) gives (..., blocks)."""
        flat = np.require(bits.reshape(-1, len(self.weights)), requirements=["C", "W"])
        out = np.empty((len(flat), len(self.starts) - 1), dtype=np.int64)
        within = np.full(len(self.weights), ~np.uint64(0)) if within is None else within.copy()
        count_each(flat, within, self.starts.copy(), self.weights.copy(), out)
        return out.reshape(*bits.shape[:-1], out.shape[1])


def _likeness(conditions: Sequence[Condition], masks: Sequence[Bits], y: NDArray[Any]) -> NDArray[np.int16]:
    """A key that sorts the rows by the conditions that say most about the label, one for each column.

    Rules are mostly made of such conditions, so their bitsets then have many empty words, which a sweep skips.
    """
    positive = pack(y.astype(bool))
    rows, positives = np.array([np.bitwise_count([mask, mask & positive]).sum(axis=1) for mask in masks], float).T
    strength = association(rows, positives, len(y), y.sum())
    best = {conditions[index].column: index for index in np.argsort(strength, kind="stable")}
    strongest = sorted(best.values(), key=lambda index: -strength[index])[:_SORTED_BY]
    key = np.zeros(len(y), dtype=np.int16)
    for index in strongest:
        key = 2 * key + (unpack(masks[index])[: len(y)] ^ (key & 1))  # a Gray code, in which runs meet end to end
    return key


def _lay_out(rows: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """Write one block's multiplicities in binary: a row takes a bit in a word of each power of two it needs.

    The bits of a word that would be at most half full move down, as two bits of half the weight.
    """
    slots, weights = [rows[:0]], [rows[:0]]
    carried = rows[:0]
    for power in reversed(range(int(sizes.max(initial=0)).bit_length())):
        plane = np.concatenate([carried, rows[(sizes >> power) & 1 == 1]])
        spare = len(plane) % 64
        kept = len(plane) - spare if power and spare <= 32 else len(plane)
        carried = np.repeat(plane[kept:], 2)
        slots += [plane[:kept], np.full(-kept % 64, -1)]
        weights.append(np.full(-(-kept // 64), 1 << power))
    return np.concatenate(slots), np.concatenate(weights)
