"""Tables of pairs: for every two antecedents, the price of the points that are left and meet both.

A point's price is what the relaxation charges to predict it positive. No fair list has fewer errors than the
relaxation's offset plus the prices of the points that it predicts positive. The antecedents after the pool's hold
everywhere. So a table's last row has each antecedent's own price, and its last entry that of all the points.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.rules import Bits, kernel, popcount

Prices = NDArray[np.int32]


class Points(NamedTuple):
    """The equivalent points that have a price.

    Attributes:
        bits, members: The points that meet each antecedent, as bitsets and as (points, antecedents) bytes.
        prices: In whole units, rounded down, so that sums are exact and bounds stay true.
    """

    bits: Bits
    members: NDArray[np.uint8]
    prices: Prices
    unit: float


@kernel
def _lowest(word: np.uint64) -> int:
    return popcount(~word & (word - np.uint64(1)))


@kernel
def row_without(points: Points, table: Prices, antecedent: int, taken: Bits, out: Prices) -> None:
    """One row of a table, less some points."""
    bits, members, prices, _ = points
    for other in range(len(out)):
        out[other] = table[np.uint64(antecedent), other]
    for word in range(len(taken)):
        rest = taken[word] & bits[antecedent, word]
        while rest:
            point = np.uint64(64 * word + _lowest(rest))
            price = prices[point]
            for other in range(len(out)):
                out[other] -= price * members[point, other]
            rest &= rest - np.uint64(1)


@kernel
def without(points: Points, table: Prices, taken: Bits) -> Prices:
    """A whole table, less some points."""
    out = np.empty_like(table)
    for antecedent in range(len(table)):
        row_without(points, table, antecedent, taken, out[antecedent])
    return out


@kernel
def dearest(points: Points, taken: Bits, out: Prices) -> None:
    """For each antecedent, the most that any predictions can cost for those of some points that meet it."""
    for other in range(len(out)):
        out[other] = 0
    for word in range(len(taken)):
        rest = taken[word]
        while rest:
            point = np.uint64(64 * word + _lowest(rest))
            price = points.prices[point]
            for other in range(len(out) * (price > 0)):
                out[other] += price * points.members[point, other]
            rest &= rest - np.uint64(1)


@kernel
def cheapest_last(own: Prices, row: Prices) -> int:
    """The least price of a last rule and its default, on the points left by the antecedent whose row this is."""
    low = high = np.int32(0)
    for other in range(len(row)):
        price = np.int32(own[other] - row[other])
        low, high = min(low, price), max(high, price)
    return int(min(low, own[-1] - row[-1] - high))
