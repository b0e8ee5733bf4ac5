"""Where to cut a column of numbers. A cut is the index of the last distinct value at or below it."""

import math
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

_DAY = 86_400


def quantile_cuts(sizes: NDArray[Any], n_bins: int) -> set[int]:
    """The cuts that make bins of equal size, given how many rows hold each distinct value."""
    running = np.cumsum(sizes)
    return set(np.searchsorted(running * n_bins, running[-1] * np.arange(1, n_bins)).tolist())


def adaptive_cuts(sizes: NDArray[Any], positives: NDArray[Any] | None, n_bins: int) -> set[int]:
    """Quantiles, quantiles of what a dominant value hides, and the cuts that the labels clearly ask for."""
    if len(sizes) <= 2 * n_bins:
        return set(range(len(sizes)))
    cuts = quantile_cuts(sizes, n_bins)
    mode = int(sizes.argmax())
    if sizes[mode] * n_bins > 2 * sizes.sum():
        others = np.where(np.arange(len(sizes)) == mode, 0, sizes)
        cuts |= {mode - 1, mode} | quantile_cuts(others, n_bins)
    return cuts if positives is None else cuts | _supervised_cuts(sizes, positives, n_bins)


def _supervised_cuts(sizes: NDArray[Any], positives: NDArray[Any], limit: int) -> set[int]:
    """Split the best bin again and again, while the gain in log likelihood is more than chance gives."""
    rows, ones = (np.concatenate([[0], np.cumsum(part)]) for part in (sizes, positives))

    def likelihood(start: Any, stop: Any) -> Any:
        n, k = rows[stop] - rows[start], ones[stop] - ones[start]
        return sum(part * np.log(np.maximum(part, 1) / n) for part in (k, n - k))

    def best_split(start: int, stop: int) -> list[tuple[float, int, int, int]]:
        inner = np.arange(start + 1, stop)
        if not len(inner):
            return []
        gains = likelihood(start, inner) + likelihood(inner, stop) - likelihood(start, stop)
        worthwhile = gains.max() > math.log(rows[stop] - rows[start])
        return [(float(gains.max()), start, int(inner[gains.argmax()]), stop)] if worthwhile else []

    cuts: set[int] = set()
    splits = best_split(0, len(sizes))
    while splits and len(cuts) < limit:
        splits.sort()
        _, start, middle, stop = splits.pop()
        cuts.add(middle - 1)
        splits += best_split(start, middle) + best_split(middle, stop)
    return cuts


def round_number(low: np.floating[Any], high: np.floating[Any], above: bool = False) -> float:
    """The number of fewest digits in ``[low, high)``: between 6849 and 7298 it is 7000.

    With ``above`` it is not ``low`` itself, unless that is 0 or no other number lies between the two.
    """
    if low <= 0 < high:
        return 0
    exact = Decimal(str(low))
    cut = float(exact)
    for power in range(exact.adjusted() + 1, exact.adjusted() - 17, -1):
        rounded = float(Decimal(math.ceil(exact.scaleb(-power))).scaleb(power))
        if above and rounded == low:
            rounded = float(exact + Decimal(5).scaleb(power - 1))
        if rounded < float(high) and low <= rounded < high:
            cut = rounded
            break
    return int(cut) if cut.is_integer() and abs(cut) < 1e15 else cut


def round_date(low: float, high: float, above: bool = False) -> str:
    """A midnight in ``[low, high)`` where there is one, and else a whole second, as ISO text.

    With ``above`` it lies in the later half of that span.
    """
    least = (low + high) / 2 if above and high - low >= 2 else low
    midnight = math.ceil(least / _DAY)
    if midnight * _DAY < high:
        return str(np.datetime64(midnight, "D"))
    return str(np.datetime64(math.ceil(least), "s")).replace("T", " ")
