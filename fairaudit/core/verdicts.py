"""The rules of a verdict. Every pass and every failure, in the audit and in its analyses, comes from ``grade``."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fairaudit.metrics import ROUNDING

Verdict = Literal["pass", "fail", "inconclusive", "undefined"]

#: A grade is a verdict's place here, so that the least of several is the worst.
VERDICTS: tuple[Verdict, ...] = ("fail", "inconclusive", "undefined", "pass")
FAIL, INCONCLUSIVE, UNDEFINED, PASS = range(4)

#: A gap within this share of the tolerance passes without its ratios, which rates near 0 could never settle.
NEGLIGIBLE = 0.1


def grade(
    low: Any, high: Any, tolerance: Any, ratio_low: Any = 0.0, ratio_high: Any = 0.0, max_ratio: Any = math.inf
) -> NDArray[np.int64]:
    """Grade gaps from their limits, and from those of the largest ratio between their rates or the complements."""
    fails = (low > tolerance + ROUNDING) | (ratio_low > max_ratio + ROUNDING)
    in_ratio = (ratio_high <= max_ratio + ROUNDING) | (high <= NEGLIGIBLE * tolerance + ROUNDING)
    passes = (high <= tolerance + ROUNDING) & in_ratio
    return np.where(fails, FAIL, np.where(passes, PASS, np.where(np.isnan(high), UNDEFINED, INCONCLUSIVE)))


def judge(
    low: float,
    high: float,
    tolerance: float,
    ratio_low: float = 0.0,
    ratio_high: float = 0.0,
    max_ratio: float | None = None,
) -> Verdict:
    """Return the verdict on a gap that lies between ``low`` and ``high``.

    It fails if ``low`` is above the tolerance, or ``ratio_low`` above ``max_ratio``. It passes if ``high`` is within
    the tolerance, and either ``ratio_high`` is within ``max_ratio`` or ``high`` is within a tenth of the tolerance.

    >>> judge(0.02, 0.08, 0.1), judge(0.02, 0.12, 0.1), judge(0.05, 0.07, 0.1, 3.2, 5.0, max_ratio=2)
    ('pass', 'inconclusive', 'fail')
    """
    return VERDICTS[int(grade(low, high, tolerance, ratio_low, ratio_high, max_ratio or math.inf))]


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """The verdict on several together. With none it is undefined, since nothing was shown."""
    return min(verdicts, key=VERDICTS.index, default="undefined")


DoubtKind = Literal[
    "too_small",
    "undefined",
    "selective",
    "constant",
    "cutoff",
    "unknown_group",
    "unknown_decision",
    "unknown_label",
    "excluded",
]


@dataclass(frozen=True)
class Doubt:
    """One reason why one rate does not pass, and the groups that it concerns.

    ``too_small``: they could not pass even against their own double. ``undefined``: their rate is 0 of 0.
    ``selective``: one decision has no labels among them. ``constant``: everyone got one decision. ``cutoff``: the
    threshold is not on the scores' scale. ``unknown_*``: the pass would not survive these missing people.
    ``excluded``: they are left out of the impact ratios, and others may fall short of them.
    """

    kind: DoubtKind
    rate: str
    groups: tuple[str, ...] = ()
