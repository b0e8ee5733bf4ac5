"""Round numbers, which read well and are nobody's own value."""

import math


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is at least ``low`` and less than ``high``.

    >>> roundest(5013, 5178)
    5100.0
    """
    middle = (low + high) / 2
    if low <= 0 < high:
        return 0.0
    coarsest = -math.floor(math.log10(max(abs(low), abs(high))))
    for digits in range(coarsest, coarsest + 17):
        for candidate in (round(middle, digits), round(low, digits)):
            if low <= candidate < high:
                return float(candidate)
    return low
