"""Mantel-Haenszel pooling of 2 × 2 tables over strata, for many pairs of groups at once."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import FEWEST_PEOPLE, Floats, Interval, critical, difference
from fairaudit.core.pairs import Limits
from fairaudit.core.table import Proportions, divide

#: Breslow and Day's test needs large strata: on average, this many people in each that it uses.
_AMPLE_STRATUM = 20


class Pooled:
    """One rate in a first and a second group, in the strata where both have it.

    Each entry is one stratum of the pair ``pair``. With sampling weights, effective sizes stand for counts.
    Every result has one value for each of the ``size`` pairs, and NaN where it is undefined.
    """

    def __init__(self, first: Proportions, second: Proportions, pair: NDArray[np.int64], size: int) -> None:
        self.entries = np.flatnonzero(first.defined & second.defined)
        self.sides = first.take(self.entries), second.take(self.entries)
        self.pair, self.size = pair[self.entries], size
        self.n, self.m = (side.size for side in self.sides)
        self.a, self.c = (side.value * side.size for side in self.sides)
        self.b, self.d = self.n - self.a, self.m - self.c
        self.everyone = self.n + self.m
        self.weights = self.n * self.m / self.everyone
        self.apart = self.sides[0].value - self.sides[1].value

    def sum(self, values: Any = None) -> Floats:
        return np.bincount(self.pair, values, self.size).astype(float)

    @cached_property
    def standardised(self) -> tuple[Proportions, Proportions]:
        """Each group's rate if both were spread over the strata alike, by the Mantel-Haenszel weights."""
        total = self.sum(self.weights)
        first, second = (
            Proportions(
                self.sum(side.hits).astype(np.int64),
                self.sum(side.total).astype(np.int64),
                np.minimum(divide(self.sum(self.weights * side.value), total), 1),
                np.nan_to_num(divide(total**2, self.sum(self.weights**2 / side.size))),
                weighted=True,
                persons=None if side.persons is None else self.sum(side.persons),
            )
            for side in self.sides
        )
        return first, second

    @cached_property
    def difference(self) -> Floats:
        return self.standardised[0].value - self.standardised[1].value

    @cached_property
    def difference_error(self) -> Floats:
        """Sato's standard error, which holds for a few large strata and for many small ones."""
        a, b, c, d, n, m, everyone = self.a, self.b, self.c, self.d, self.n, self.m, self.everyone
        p = self.sum((n * n * c - m * m * a + n * m * (m - n) / 2) / everyone**2)
        q = self.sum((a * d + b * c) / (2 * everyone))
        return divide(np.sqrt(np.maximum(self.difference * p + q, 0)), self.sum(self.weights))

    def difference_limits(self, alpha: float) -> tuple[Floats, Floats]:
        """Sato's limits. They vanish where few people differ, so there Newcombe's apply if they are wider."""
        reach = critical(alpha) * self.difference_error
        low, high = self.difference - reach, self.difference + reach
        sparse = self._sparse
        wide_low, wide_high = difference(*(Interval.of(one, alpha) for one in self.standardised))
        low, high = np.where(sparse, np.fmin(low, wide_low), low), np.where(sparse, np.fmax(high, wide_high), high)
        return np.clip(low, -1, 1), np.clip(high, -1, 1)

    @cached_property
    def _sparse(self) -> NDArray[np.bool_]:
        fewest = [np.minimum(one.value, 1 - one.value) * one.size for one in self.standardised]
        return np.asarray((np.minimum(*fewest) < FEWEST_PEOPLE) | (self._variance < 1))

    def limits(self, alpha: float) -> tuple[Limits, Limits]:
        """Lower and upper limits for each first group against its second, followed by those for the reverse.

        Where the data is sparse, a ratio's are those of the standardised rates, which hold even where one is 0.
        """
        first, second = (Interval.of(one, alpha) for one in self.standardised)
        lower, upper = Limits.lower(first, second), Limits.upper(first, second)
        low, high = self.difference_limits(alpha)
        lows, highs = [np.append(low, -high)], [np.append(high, -low)]
        with np.errstate(divide="ignore"):
            rest_high, rest_low = 1 / np.array(self.ratio(alpha, complement=True)[1:])
            for part, own in (("ratio", self.ratio(alpha)[1:]), ("complement", (rest_low, rest_high))):
                low, high = np.where(self._sparse | np.isnan(own[0]), [getattr(lower, part), getattr(upper, part)], own)
                lows.append(np.append(low, 1 / high))
                highs.append(np.append(high, 1 / low))
        return Limits(*lows), Limits(*highs)

    def ratio(self, alpha: float, complement: bool = False) -> tuple[Floats, Floats, Floats]:
        """The ratio of the rates, or of their complements, with Greenland and Robins's limits."""
        a, c = (self.b, self.d) if complement else (self.a, self.c)
        n, m, everyone = self.n, self.m, self.everyone
        top, bottom = self.sum(a * m / everyone), self.sum(c * n / everyone)
        variance = divide(self.sum((n * m * (a + c) - a * c * everyone) / everyone**2), top * bottom)
        return _with_log_limits(divide(top, bottom), variance, alpha)

    def odds_ratio(self, alpha: float) -> tuple[Floats, Floats, Floats]:
        """The odds ratio, with Robins, Breslow and Greenland's limits."""
        r, s = self.a * self.d / self.everyone, self.b * self.c / self.everyone
        p = (self.a + self.d) / self.everyone
        top, bottom = self.sum(r), self.sum(s)
        variance = (
            divide(self.sum(p * r), top**2)
            + divide(self.sum(p * s + (1 - p) * r), top * bottom)
            + divide(self.sum((1 - p) * s), bottom**2)
        )
        return _with_log_limits(divide(top, bottom), variance / 2, alpha)

    @cached_property
    def _margins(self) -> Floats:
        return (self.a + self.c) * (self.b + self.d)

    @cached_property
    def _variance(self) -> Floats:
        return self.sum(self.weights * self._margins / (self.everyone * (self.everyone - 1)))

    def test(self) -> tuple[Floats, Floats]:
        """The Cochran-Mantel-Haenszel statistic, without a continuity correction, and its p-value."""
        from scipy.special import chdtrc

        statistic = divide(self.sum(self.weights * self.apart) ** 2, self._variance)
        return statistic, chdtrc(1, statistic)

    def homogeneity(self, odds_ratio: Floats) -> Floats:
        """The p-value of Breslow and Day's test that every stratum has this odds ratio."""
        from scipy.special import chdtrc

        odds = np.where(odds_ratio > 0, odds_ratio, np.nan)[self.pair]
        used = (self._margins > 1e-9) & ~np.isnan(odds)
        hits, n, m = self.a + self.c, self.n, self.m
        # The first group's expected hits e solve e (m - hits + e) = odds (n - e) (hits - e).
        linear, constant = m - hits + odds * (n + hits), odds * n * hits
        e = divide(2 * constant, linear + np.sqrt(np.maximum(linear**2 + 4 * (1 - odds) * constant, 0)))
        precision = sum(divide(1, cell) for cell in (e, n - e, hits - e, m - hits + e))
        statistic = self.sum(np.where(used, (self.a - e) ** 2 * precision, 0))
        strata = self.sum(used)
        ample = (strata > 1) & (self.sum(used * self.everyone) >= _AMPLE_STRATUM * strata)
        return np.where(ample, chdtrc(np.maximum(strata - 1, 1), statistic), np.nan)

    @property
    def pooled_rate(self) -> Floats:
        """For each entry, the rate of its two groups together."""
        return (self.a + self.c) / self.everyone

    @property
    def overall_rate(self) -> Floats:
        return (self.standardised[0].value + self.standardised[1].value) / 2

    def disagree(self, spread: Floats, alpha: float) -> NDArray[np.bool_]:
        """Whether the strata's true differences vary beyond chance, by a standard deviation of more than ``spread``.

        The test sums their squared deviations. It takes their variance and kurtosis from the hypergeometric
        distribution, so that it holds for many tiny strata too.
        """
        from scipy.special import chdtrc

        used = (self._margins > 1e-9) & (self.everyone > 3.5)
        total, margins, sizes = np.where(used, self.everyone, 4), np.where(used, self._margins, 1), self.n * self.m
        variance = margins / (sizes * (total - 1))
        fourth = (total - 1) * total**2 * (total * (total + 1) - 6 * margins - 6 * sizes)
        kurtosis = (fourth + 6 * sizes * margins * (5 * total - 6)) / (sizes * margins * (total - 2) * (total - 3))
        squares = used * (self.apart - self.difference[self.pair]) ** 2
        freedom = self.sum(used) - 1
        scale = np.maximum(divide(self.sum(used * (2 + kurtosis)), 2 * self.sum(used)), 0.5)
        p = chdtrc(np.maximum(freedom, 1) / scale, self.sum(squares / variance) / scale)
        beyond_chance = divide(self.sum(self.weights * (squares - used * variance)), self.sum(self.weights))
        return np.asarray((freedom > 0) & (p < alpha) & (beyond_chance > spread**2))

    def excess(self, tolerance: Floats) -> Floats:
        """For each entry, about how many standard errors its own difference lies beyond the tolerance."""
        shrunk = [((hits + 2) / (size + 4), size + 4) for hits, size in ((self.a, self.n), (self.c, self.m))]
        return np.asarray((np.abs(self.apart) - tolerance) / np.sqrt(sum(p * (1 - p) / n for p, n in shrunk)))


def _with_log_limits(value: Floats, variance: Floats, alpha: float) -> tuple[Floats, Floats, Floats]:
    factor = np.exp(np.minimum(critical(alpha) * np.sqrt(np.where(variance > 0, variance, np.nan)), 100))
    return value, value / factor, value * factor
