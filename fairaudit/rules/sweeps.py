"""Count some rows under every condition at once: the inner loop of a local search."""

from typing import NamedTuple

import numpy as np

from fairaudit.rules.bitsets import BitTable
from fairaudit.rules.compiling import kernel
from fairaudit.rules.kernels import Bits, Ints, popcount


class Sweep(NamedTuple):
    """A table turned on its side. A condition and its opposite share a column, since one count gives both.

    Attributes:
        by_word: (words, columns).
        conditions: (columns, 2): the index of the condition that holds on a column's rows, and of the one that
            holds on all the others, or -1.
    """

    by_word: Bits
    conditions: Ints
    starts: Ints
    weights: Ints


def sweep_of(table: BitTable) -> Sweep:
    """The Sweep of a table's conditions."""
    everyone = table.everyone
    columns: list[list[int]] = []
    lacking: dict[bytes, list[int]] = {}
    for index, bits in enumerate(table.bits):
        if column := lacking.pop(bits.tobytes(), None):
            column[1] = index
        else:
            columns.append([index, -1])
            lacking[(everyone & ~bits).tobytes()] = columns[-1]
    conditions = np.array(columns, dtype=np.int64).reshape(-1, 2)
    return Sweep(
        np.array(table.bits[conditions[:, 0]].T, order="C"), conditions, *map(np.array, (table.starts, table.weights))
    )


@kernel
def _next_word(rows: Bits, word: int, stop: int) -> int:
    while word < stop and not rows[word]:
        word += 1
    return word


@kernel
def _weigh(word: np.uint64, weight: int) -> int:
    # Two 32-bit factors multiply in one vector instruction.
    return popcount(word) * np.int64(np.uint32(weight))  # type: ignore[return-value]


@kernel
def count_columns(sweep: Sweep, rows: Bits, first: int | np.int64, out: Ints) -> None:
    """Set ``out[block, j]`` to those of ``rows`` in column ``first + j``, and ``out[block, -1]`` to all of them.

    The inner loop runs over columns, so it vectorises however small the blocks are. Empty words cost nothing,
    and the others are taken four at a time.
    """
    by_word, starts, weights = sweep.by_word, sweep.starts, sweep.weights
    width, offset = np.uint64(out.shape[1] - 1), np.uint64(first)
    for block in range(len(starts) - 1):
        for j in range(out.shape[1]):
            out[block, j] = 0
        stop = starts[block + 1]
        a = _next_word(rows, starts[block], stop)
        while a < stop:
            b = _next_word(rows, a + 1, stop)
            c = _next_word(rows, b + 1, stop)
            d = _next_word(rows, c + 1, stop)
            ra, wa = rows[a], weights[a]
            if d < stop:
                rb, rc, rd, wb, wc, wd = rows[b], rows[c], rows[d], weights[b], weights[c], weights[d]
                ia, ib, ic, id_ = np.uint64(a), np.uint64(b), np.uint64(c), np.uint64(d)
                for j in range(width):
                    out[block, j] += (
                        _weigh(by_word[ia, offset + j] & ra, wa)
                        + _weigh(by_word[ib, offset + j] & rb, wb)
                        + _weigh(by_word[ic, offset + j] & rc, wc)
                        + _weigh(by_word[id_, offset + j] & rd, wd)
                    )
                out[block, width] += _weigh(ra, wa) + _weigh(rb, wb) + _weigh(rc, wc) + _weigh(rd, wd)
                a = _next_word(rows, d + 1, stop)
            else:
                for j in range(width):
                    out[block, j] += _weigh(by_word[np.uint64(a), offset + j] & ra, wa)
                out[block, width] += _weigh(ra, wa)
                a = b


@kernel
def count_of(counts: Ints, row: int, column: int, opposite: int) -> int:
    """One condition's entry in what ``count_columns`` wrote: its column's, or with ``opposite`` the rest."""
    inside: int = counts[np.uint64(row), np.uint64(column)]
    return counts[np.uint64(row), np.uint64(counts.shape[1] - 1)] - inside if opposite else inside


@kernel
def tally_columns(counts: Ints, out: Ints) -> None:
    """Add up the blocks of what ``count_columns`` wrote into one row for each label."""
    for label in range(2):
        for j in range(counts.shape[1]):
            out[label, j] = counts[label, j]
    for block in range(2, len(counts)):
        for j in range(counts.shape[1]):
            out[block & 1, j] += counts[block, j]
