"""Regression standardisation: each group's rate if it had everyone's numbers and strata."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.analyses.splines import Basis
from fairaudit.core.intervals import Floats
from fairaudit.core.people import People

Ints = NDArray[np.int64]

#: The prior standard deviation of a stratum's log odds.
_STRATUM = 10.0
#: Entries are worked on this many at a time, which stay in the processor's cache.
_BATCH = 4096
#: The fit starts on about this many entries, and ends on all.
_START = 40_000
_MOST_STEPS = 60


@dataclass(frozen=True, eq=False)
class Standardised:
    """Each group's rate and log odds, and a stack of estimates of the covariance of each.

    ``sampling`` is what the rates' covariance gains because the standard population is itself a sample.
    """

    rates: Floats
    log_odds: Floats
    of_rates: Floats
    of_log_odds: Floats
    sampling: Floats


@dataclass(frozen=True, eq=False)
class _Batch:
    """Some entries of one group. ``terms`` is (terms, entries)."""

    group: int
    entries: Ints
    terms: NDArray[Any]
    hit: NDArray[np.bool_]
    weight: Floats
    strata: Ints

    def thinned(self, step: int) -> "_Batch":
        if len(self.hit) < _BATCH // 4:
            return self
        parts = {name: getattr(self, name)[..., ::step] for name in ("entries", "terms", "hit", "weight", "strata")}
        scale = len(self.hit) / len(parts["hit"])
        return replace(self, **parts | {"weight": parts["weight"] * scale})


@dataclass(frozen=True, eq=False)
class _Curvature:
    """The penalised likelihood around one point. The strata's own block is diagonal, and is eliminated."""

    value: float
    slope: Floats
    reduced: Floats
    across: Floats
    diagonal: Floats

    def solve(self, right: Floats) -> Floats:
        """The inverse of the information times columns that hold the coefficients, and then the strata."""
        top, bottom = right[: len(self.reduced)], right[len(self.reduced) :] / self.diagonal[:, None]
        first = np.linalg.solve(self.reduced, top - self.across.T @ bottom)
        return np.vstack([first, bottom - self.across @ first / self.diagonal[:, None]])


class Regression:
    """A logistic regression on a basis, the strata and the group, in which each group also has slopes of its own.

    ``groups`` is from 0 to ``size`` - 1 for the entries that count, and -1 for the rest.
    """

    def __init__(self, basis: Basis, people: People, groups: Ints, size: int, hit: NDArray[np.bool_]) -> None:
        self.people, self.size = people, size
        counted, totals = groups >= 0, people.totals
        # Weights that add up to the effective sample size make the likelihood's curvature about right.
        self.scale = totals.weight[counted].sum() / totals.weight_sq[counted].sum()
        strata = np.zeros(len(groups), dtype=np.int64) if people.control is None else people.control.codes + 1
        present = np.bincount(strata[counted], minlength=strata.max() + 1) > 0
        self.strata, strata = int(present.sum()), (present.cumsum() - 1)[strata]
        self.batches = [
            _Batch(
                group, own, basis.columns.T.take(own, axis=1), hit[own], totals.weight[own] * self.scale, strata[own]
            )
            for group in range(size)
            for entries in [np.flatnonzero(groups == group)]
            for own in np.array_split(entries, 1 + len(entries) // _BATCH)
        ]
        self.entries = int(counted.sum())
        shared, each = len(basis.spread), len(basis.own)
        self.width = shared + size * each
        #: (groups, terms, coefficients): a group's coefficient for a term is the common one plus its own.
        self.maps = np.tile(np.eye(shared, self.width), (size, 1, 1))
        self.intercepts = shared + each * np.arange(size)
        for group, start in enumerate(self.intercepts):
            self.maps[group, basis.own, start + np.arange(each)] = 1
        self.common = np.append(np.arange(shared), self.intercepts)
        spread = [basis.spread, np.tile(basis.own_spread, size), np.full(self.strata, _STRATUM)]
        self.penalty = np.concatenate(spread) ** -2.0

    def standardise(self) -> Standardised:
        point = np.zeros(len(self.penalty))
        if (step := self.entries // max(_START, 200 * self.strata)) > 2:
            point, rough = self._climb(point, [batch.thinned(step) for batch in self.batches], 50 * step)
            here = self._curvature(point, self.batches, rough)
            point = point + here.solve(here.slope[:, None])[:, 0]
        point, curvature = self._climb(point, self.batches, 0.01 if step <= 2 else self.entries / 2e4)
        rates, sampling, of_rates = self._rates(point)
        of_odds = self._common_odds(curvature)
        gradients = np.hstack([of_rates, of_odds])
        directions = curvature.solve(gradients)
        estimates = [gradients.T @ directions]
        if self.people.totals.weighted or self.people.person is not None:
            estimates.append(self._sandwich(point, directions))
        # Each stratum's own level uses up one person's worth of the evidence.
        people = sum(self.people.totals.people[batch.entries].sum() for batch in self.batches)
        both, n = np.array(estimates) * people / max(people - self.strata, 1), self.size
        return Standardised(rates, point @ of_odds, both[:, :n, :n], both[:, n:, n:], sampling)

    def _climb(self, point: Floats, batches: Sequence[_Batch], enough: float) -> tuple[Floats, _Curvature]:
        """Newton's method, until a step is as short as ``enough`` squared standard errors."""
        here = self._curvature(point, batches)
        for _ in range(_MOST_STEPS):
            step = here.solve(here.slope[:, None])[:, 0]
            if step @ here.slope < enough:
                return point + step, here
            while (there := self._curvature(point + step, batches)).value < here.value and step @ here.slope > 1e-6:
                step = step / 3
            point, here = point + step, there
        return point, here

    def _fitted(self, point: Floats, batch: _Batch) -> tuple[float, Any, Any]:
        """A batch's log likelihood, and its entries' weighted residuals and variances."""
        kind = batch.terms.dtype
        coefficients = (self.maps[batch.group] @ point[: self.width]).astype(kind)
        odds = coefficients @ batch.terms + point[self.width :].astype(kind)[batch.strata]
        sign, weight = 2 * batch.hit.astype(kind) - 1, batch.weight.astype(kind)
        against = np.exp(np.minimum(-sign * odds, 80))
        missed = weight * (against / (1 + against))
        return -batch.weight @ np.log1p(against), sign * missed, missed / (1 + against)

    def _curvature(self, point: Floats, batches: Sequence[_Batch], like: _Curvature | None = None) -> _Curvature:
        """With ``like``, only the value and the slope are worked out, and the rest is taken from it."""
        value, slope, shared = -0.5 * self.penalty @ point**2, -self.penalty * point, self.maps.shape[1]
        information, across = np.diag(self.penalty[: self.width]), np.zeros((self.strata, self.width))
        for group, mapping in enumerate(self.maps):
            products, by_stratum = np.zeros((shared, shared)), np.zeros((self.strata, shared))
            for batch in (batch for batch in batches if batch.group == group):
                terms, (likelihood, residual, variance) = batch.terms, self._fitted(point, batch)
                value += likelihood
                slope[: self.width] += terms @ residual @ mapping
                slope[self.width :] += np.bincount(batch.strata, residual, self.strata)
                if like is None:
                    by_stratum += self._by_stratum(batch.strata, variance, terms)
                    scaled = terms * np.sqrt(variance)
                    products += scaled @ scaled.T
            # The constant is the sum of the strata, so rounding must not tell the two apart.
            products[0] = products[:, 0] = by_stratum.sum(axis=0)
            information += mapping.T @ products @ mapping
            across += by_stratum @ mapping
        if like is not None:
            return replace(like, value=value, slope=slope)
        diagonal = across[:, 0] + self.penalty[self.width :]
        return _Curvature(value, slope, information - across.T @ (across / diagonal[:, None]), across, diagonal)

    def _by_stratum(self, strata: Ints, amounts: Any, terms: Any) -> Any:
        return terms @ amounts if self.strata == 1 else _summing(strata, amounts, self.strata) @ terms.T

    def _rates(self, point: Floats) -> tuple[Floats, Floats, Floats]:
        """The rates, their covariance over samples of the standard population, and their gradients."""
        whole, coefficients = sum(batch.weight.sum() for batch in self.batches), self.maps @ point[: self.width]
        by_term, by_stratum = np.zeros(coefficients.shape), np.zeros((self.strata, self.size))
        each = []
        for batch in self.batches:
            terms, kind = batch.terms, batch.terms.dtype
            odds = coefficients.astype(kind) @ terms + point[self.width :].astype(kind)[batch.strata]
            chances = 1 / (1 + np.exp(np.minimum(-odds, 80)))
            slopes = chances * (1 - chances) * (batch.weight / whole).astype(kind)
            by_term += slopes @ terms.T
            by_stratum += self._by_stratum(batch.strata, np.ones(len(batch.hit), kind), slopes)
            each.append(chances)
        shares = [(batch.weight / whole, chances) for batch, chances in zip(self.batches, each, strict=True)]
        rates = np.sum([chances @ weight for weight, chances in shares], axis=0)
        pulls = [(chances - rates[:, None].astype(kind)) * weight.astype(kind) for weight, chances in shares]
        apart = self._independent(np.hstack(pulls).T)
        return rates, apart.T @ apart, np.vstack([np.einsum("gt,gtc->cg", by_term, self.maps), by_stratum])

    def _common_odds(self, curvature: _Curvature) -> Floats:
        """The gradients of the groups' log odds in the model where all share their slopes: a projection of this one."""
        rows = np.linalg.solve(curvature.reduced[np.ix_(self.common, self.common)], curvature.reduced[self.common])
        return np.vstack([rows[-self.size :].T, np.zeros((self.strata, self.size))])

    def _sandwich(self, point: Floats, directions: Floats) -> Floats:
        pulls = []
        for batch in self.batches:
            _, residual, _ = self._fitted(point, batch)
            moves = batch.terms.T @ (self.maps[batch.group] @ directions[: self.width]).astype(batch.terms.dtype)
            pulls.append((residual[:, None] * (moves + directions[self.width :][batch.strata])).astype(moves.dtype))
        pull = self._independent(np.vstack(pulls))
        return np.asarray(pull.T @ pull, dtype=float)

    def _independent(self, sums: Any) -> Any:
        """From each entry's weighted sum, rows whose squares add up to a variance: one for each person or entry."""
        person, totals = self.people.person, self.people.totals
        entries = np.concatenate([batch.entries for batch in self.batches])
        if person is not None:
            return _summing(person[entries], np.ones(len(entries)), int(person.max()) + 1) @ sums
        return sums * (np.sqrt(totals.weight_sq[entries]) / totals.weight[entries]).astype(sums.dtype)[:, None]


def _summing(codes: Ints, amounts: Floats, size: int) -> Any:
    """The matrix that sums rows by their codes, each times its amount."""
    from scipy import sparse  # Every audit imports this module.

    return sparse.csc_array((amounts, codes, np.arange(len(codes) + 1)), shape=(size, len(codes)))
