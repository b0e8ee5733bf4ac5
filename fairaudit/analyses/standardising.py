"""One rate, adjusted for numbers, in each group of one attribute: its intervals, and the limits of its pairs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

from fairaudit.analyses.regression import Regression, Standardised
from fairaudit.analyses.result import Block
from fairaudit.analyses.splines import Basis
from fairaudit.core.intervals import Floats, Interval, critical, difference, ratio
from fairaudit.core.judging import Criterion
from fairaudit.core.pairs import Limits
from fairaudit.core.people import Decisions
from fairaudit.core.table import Proportions, column_of, count_cells, divide, rate_masks, shares_of
from fairaudit.core.verdicts import Verdict, judge
from fairaudit.metrics import FAVORED, IMPACT, Rate

Ints = NDArray[np.int64]

_THREADS = ThreadpoolController()


@dataclass(frozen=True, eq=False)
class AdjustedRate:
    """``present`` are the codes of the groups that have the rate, and all else is by place among those."""

    present: Ints
    reference: int
    observed: Proportions
    fit: Standardised

    @classmethod
    def of(cls, model: Decisions, rate: Rate, basis: Basis, groups: Ints, size: int, reference: int) -> Self | None:
        """None unless the reference and another group have the rate."""
        observed = shares_of(count_cells(model, groups + 1, size + 1), rate).take(slice(1, None))
        present = np.flatnonzero(observed.defined)
        if len(present) < 2 or reference not in present:
            return None
        hit, counted = rate_masks(rate).astype(bool)[:, column_of(model)]
        places = np.append(np.where(observed.defined, observed.defined.cumsum() - 1, -1), -1)
        regression = Regression(basis, model.people, np.where(counted, places[groups], -1), len(present), hit)
        # On batches this small, threads cost more than they save.
        with _THREADS.limit(limits=1, user_api="blas"):
            fit = regression.standardise()
        return cls(present, int(places[reference]), observed.take(present), fit)

    def block(self, alpha: float) -> Block:
        """Each group, and how it compares with the reference."""
        each = np.arange(len(self.present))
        other = np.where(each == self.reference, np.nan, 1)
        own = self._interval(each, self._variances + np.diag(self.fit.sampling), alpha)
        a, b = self.sides(each, np.full_like(each, self.reference), alpha)
        odds = self.fit.log_odds - self.fit.log_odds[self.reference]
        reach = critical(alpha) * np.sqrt(_of_difference(self.fit.of_log_odds, each, self.reference))
        compared = {
            "difference": (a.value - b.value, *difference(a, b)),
            "ratio": (divide(a.value, b.value), *ratio(a, b)),
            "odds_ratio": tuple(np.exp(odds + side * reach) for side in (0, -1, 1)),
        }
        found = {"people": self.observed.total, "observed": self.observed.value}
        found |= {"adjusted": own.value, "low": own.low, "high": own.high}
        found["observed_difference"] = other * (self.observed.value - self.observed.value[self.reference])
        for name, parts in compared.items():
            found |= {name + end: other * part for end, part in zip(("", "_low", "_high"), parts, strict=True)}
        return found

    def pairs(self, to_reference: bool) -> tuple[Ints, Ints]:
        """Every pair that is judged, both ways round."""
        a, b = np.nonzero(~np.eye(len(self.present), dtype=bool))
        kept = (a == self.reference) | (b == self.reference) | (not to_reference)
        return a[kept], b[kept]

    def sides(self, a: Ints, b: Ints, alpha: float) -> tuple[Interval, Interval]:
        """Intervals that can be combined as if independent: each pair's are scaled to its difference's variance."""
        variance = _of_difference(self.fit.of_rates + self.fit.sampling, a, b)
        scale = np.where(a == b, 1, variance / (self._variances[a] + self._variances[b]))
        first, second = (self._interval(side, scale * self._variances[side], alpha) for side in (a, b))
        return first, second

    def judged(self, criterion: Criterion, to_reference: bool, alpha: float, tests: int) -> tuple[Verdict, Block]:
        """The verdict, the largest gap with its limits, and the surest pair's. For the impact check, 1 − ratio."""
        a, b = self.pairs(to_reference)
        impact, turned = criterion.check == IMPACT, criterion.rate == FAVORED["negative"]
        if impact and to_reference:
            a, b = a[a == self.reference], b[a == self.reference]
        strict, plain = (
            [side.complement if turned else side for side in self.sides(a, b, level)]
            for level in (alpha / tests, alpha)
        )
        low, high = Limits.lower(*strict), Limits.upper(*plain)
        exact = Limits.lower(*(Interval(side.value, side.value, side.value) for side in plain))
        value, least, most = (max(0.0, float(np.fmax.reduce(one.gap(impact)))) for one in (exact, low, high))
        ratios = (float(np.fmax.reduce(one.largest_ratio)) for one in (low, high))
        verdict = judge(least, most, criterion.tolerance, *ratios, criterion.max_ratio)  # type: ignore[call-arg]
        surest = int(np.nan_to_num(low.gap(impact), nan=-np.inf).argmax())
        pair = {"pair": (int(a[surest]), int(b[surest])), "between": float(exact.gap(impact)[surest])}
        return verdict, {"value": value, "low": least, "high": most} | pair

    @cached_property
    def _variances(self) -> Floats:
        return np.asarray(np.maximum(np.diagonal(self.fit.of_rates, axis1=1, axis2=2).max(axis=0), 1e-300))

    def _interval(self, groups: Ints, variance: Floats, alpha: float) -> Interval:
        """The limits of a plain share that would vary as much, which keep their coverage near 0 and 1."""
        value, seen = self.fit.rates[groups], self.observed.take(groups)
        # Where the numbers settle nearly every decision, the fit's variance says too little of what was not seen.
        size = 1 / (divide(variance, value * (1 - value)) + 1 / seen.size**1.5)
        return Interval.of(Proportions(seen.hits, seen.total, value, size, True, seen.persons), alpha)


def _of_difference(covariances: Floats, a: Any, b: Any) -> Floats:
    """The variance of a − b, by the estimate that makes it largest."""
    each = covariances[:, a, a] + covariances[:, b, b].reshape(len(covariances), -1) - 2 * covariances[:, a, b]
    return np.asarray(np.maximum(each.max(axis=0), 0))
