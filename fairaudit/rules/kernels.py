"""Counting on bitsets. Each kernel can be called from another kernel.

Counts are flat int64 arrays with one entry for each block: ``2 * group + label``. The last two blocks hold
the rows that are in no group.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic
from numpy.typing import NDArray

from fairaudit.rules.compiling import kernel

Bits = NDArray[np.uint64]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]


@intrinsic  # type: ignore[untyped-decorator]
def _ctpop(_context: Any, _word: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.uint64), generate


@kernel
def popcount(word: np.uint64) -> int:
    """The number of bits that are set in a word."""
    return _ctpop(word)  # type: ignore[no-any-return]


@kernel
def count_each(bits: Bits, within: Bits, starts: Ints, weights: Ints, out: Ints) -> None:
    """Set ``out[i, block]`` to the number of rows that are in both ``bits[i]`` and ``within``."""
    for i in range(len(bits)):
        for block in range(len(starts) - 1):
            total = 0
            # An unsigned index needs no test for wrapping round, which lets the loop vectorise.
            for word in range(np.uint64(starts[block]), np.uint64(starts[block + 1])):
                total += popcount(bits[i, word] & within[word]) * weights[word]
            out[i, block] = total


@kernel
def count(bits: Bits, within: Bits, starts: Ints, weights: Ints, out: Ints) -> None:
    """Set ``out[block]`` to the number of rows that are in both ``bits`` and ``within``."""
    for block in range(len(starts) - 1):
        total = 0
        for word in range(np.uint64(starts[block]), np.uint64(starts[block + 1])):
            total += popcount(bits[word] & within[word]) * weights[word]
        out[block] = total


@kernel
def tally(counts: Ints) -> tuple[int, int]:
    """The rows with label 0 and with label 1, over all groups."""
    negatives = positives = 0
    for group in range(len(counts) // 2):
        negatives += counts[2 * group]
        positives += counts[2 * group + 1]
    return negatives, positives
