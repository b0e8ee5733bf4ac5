"""Tests of whether two shares differ, and the adjustment for making many."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.table import Proportions

# With this many people expected in every cell, the pooled z test stands in for Fisher's.
_AMPLE = 1000

# Fisher's tests are worked out in batches of about this many tables, which stay in the processor's cache.
_BATCH = 16_000


def fisher(hits_a: Any, total_a: Any, hits_b: Any, total_b: Any) -> NDArray[np.float64]:
    """Two-sided p-values of Fisher's exact test. (Importing scipy.stats would double the start-up time.)"""
    parts = np.array([hits_a, total_a, hits_b, total_b], dtype=float)
    seen, size, hits_b, total_b = parts.reshape(4, -1)
    hits, total = seen + hits_b, np.maximum(size + total_b, 2)
    mean = hits * size / total
    spread = np.sqrt(mean * (1 - hits / total) * total_b / (total - 1))
    # Tables further from the mean add nothing to the p-value, or have a probability too small for a float.
    reach = np.minimum(2 * np.abs(seen - mean) + 7 * spread + 12, 40 * spread + 300)
    first = np.maximum(np.maximum(hits - total_b, np.floor(mean - reach)), 0)
    last = np.minimum(np.minimum(hits, size), np.floor(mean + reach))
    widths = (last - first).astype(np.int64) + 1
    p = np.zeros(len(seen))
    waiting = np.flatnonzero((first <= seen) & (seen <= last))
    waiting = waiting[np.argsort(-widths[waiting])]
    columns = np.array([seen, first, last, hits, size, total_b - hits])[:, :, None]
    while len(waiting):
        width = widths[waiting[0]]
        batch, waiting = waiting[: 1 + _BATCH // width], waiting[1 + _BATCH // width :]
        p[batch] = _tails(width, *columns[:, batch])
    return p.reshape(parts.shape[1:])


def _tails(width: int, seen: Any, first: Any, last: Any, hits: Any, size: Any, slack: Any) -> Any:
    """The share of the tables from ``first`` to ``last`` hits that are no likelier than the one ``seen``."""
    k = first + np.arange(width - 1)
    logs = np.zeros((len(k), width))
    with np.errstate(divide="ignore"):
        np.log((k < last) * (hits - k) * (size - k) / ((k + 1) * (slack + k + 1))).cumsum(axis=1, out=logs[:, 1:])
    observed = logs[np.arange(len(k)), (seen - first).astype(np.int64).ravel(), None]
    chances = np.exp(logs - logs.max(axis=1, keepdims=True))
    return (chances * (logs <= observed + 1e-7)).sum(axis=1) / chances.sum(axis=1)


def pooled_z(value_a: Any, size_a: Any, value_b: Any, size_b: Any) -> Any:
    """The z statistic of ``a - b`` under one common share."""
    common = (value_a * size_a + value_b * size_b) / (size_a + size_b)
    variance = common * (1 - common) * (1 / size_a + 1 / size_b)
    return (value_a - value_b) / np.sqrt(np.where(variance > 0, variance, np.inf))


def p_values(a: Proportions, b: Proportions, exact: bool = False) -> NDArray[np.float64]:
    """Whether each defined share differs from its partner, by Fisher's test on the effective counts.

    The pooled z serves where those are not whole numbers, unless they are too few for it. It also serves where they
    are ample, unless the tests must be ``exact``.
    """
    counts = np.array(np.broadcast_arrays(a.value * a.size, a.size, b.value * b.size, b.size))
    whole = np.rint(counts)
    hits, total = counts[0] + counts[2], counts[1] + counts[3]
    expected = np.minimum(hits, total - hits) * (np.minimum(a.size, b.size) / total)
    sparse = np.where(np.isclose(counts, whole, 1e-12, 1e-6).all(axis=0), (expected < _AMPLE) | exact, expected < 5)
    p = np.empty(len(sparse))
    if sparse.any():
        p[sparse] = fisher(*whole[:, sparse])
    if not sparse.all():
        z = pooled_z(a.value, a.size, b.value, b.size)[~sparse]
        p[~sparse] = list(map(math.erfc, np.abs(z) / math.sqrt(2)))
    return p


def p_value(shares: Proportions, a: int, b: int) -> float:
    """Whether groups ``a`` and ``b`` differ."""
    return float(p_values(shares.take(slice(a, a + 1)), shares.take(slice(b, b + 1)))[0])


def holm(tests: Any) -> NDArray[np.float64]:
    """Holm's step-down adjustment. NaN is no test, and stays NaN."""
    p = np.asarray(tests, dtype=float)
    order = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(p.shape, np.nan)
    adjusted[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)), 1)
    return adjusted
