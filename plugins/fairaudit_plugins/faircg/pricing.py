"""Pricing on bitsets: a search, literal by literal, for rules of negative reduced cost."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairaudit.rules import Bits, Floats, Ints, unpack
from fairaudit_plugins.faircg.budget import Budget
from fairaudit_plugins.faircg.coverage import Clause, Coverage, first_of_each, weigh_literals

#: A reduced cost above minus this is zero to the LP solver.
TOLERANCE = 1e-5
#: Candidates looked at for each place in the beam, since many turn out to cover the same rows.
_CANDIDATES = 10
#: No level is wider, whatever the budget, which bounds its memory and its time.
_WIDEST = 10_000
#: Ranking a candidate costs about as much as sweeping this many words.
_OVERHEAD = 200


@dataclass(frozen=True)
class Priced:
    """Rules of negative reduced cost, best first, and a bound on every rule's where one was proved."""

    rules: list[Clause]
    least: float | None


class Prices:
    """A rule's reduced cost: ``per_row`` summed over the rows it covers, plus ``per_unit`` × its complexity.

    Duals take few distinct values, so the rows of a word that share one are weighed by a single popcount.
    Prices are rounded down to fixed point: sums are then exact in any order, and bounds stay true.
    """

    def __init__(self, coverage: Coverage, per_row: Floats, per_unit: float) -> None:
        self.coverage = coverage
        self.per_row = np.where(unpack(coverage.everyone) & (np.abs(per_row) > 1e-12), per_row, 0.0)
        self.per_unit = per_unit
        by_word, weights = self.per_row.reshape(-1, 64), coverage.weights
        self._unit = 2.0 ** (math.frexp(1 + (np.abs(by_word).sum(axis=1) * weights).sum())[1] - 50)
        order = np.argsort(by_word, axis=1)
        ranked = np.take_along_axis(by_word, order, axis=1)
        starts = np.flatnonzero(np.diff(ranked, axis=1, prepend=np.inf))
        masks = np.bitwise_or.reduceat(np.uint64(1) << order.ravel().astype(np.uint64), starts)
        values = ranked.ravel()[starts]
        self._words, self._masks, values = (part[values != 0] for part in (starts // 64, masks, values))
        self._weights = np.floor(values * weights[self._words] / self._unit).astype(np.int64)
        self._signs = (values > 0).astype(np.int64)

    @property
    def work(self) -> int:
        """The word operations that it takes to price every extension of one rule."""
        return (max(len(self._words), self.coverage.n_words) + _OVERHEAD) * (self.coverage.n_literals + 2)

    def weigh(self, by_word: Bits, within: Bits) -> Floats:
        """(rules, 2, columns): the negative and the positive prices in each column of ``by_word``.

        Only the rows of one bitset of ``within`` count at a time.
        """
        sums: Ints = np.empty((len(within), 2, by_word.shape[1]), dtype=np.int64)
        for cover, out in zip(within, sums, strict=True):
            weigh_literals(by_word, self._words, self._masks & cover[self._words], self._weights, self._signs, out)
        return np.asarray(sums * self._unit)

    def of(self, rules: Sequence[Clause]) -> Floats:
        """The reduced cost of each rule."""
        by_word = np.ascontiguousarray(self.coverage.covers(rules).T)
        sums = self.weigh(by_word, self.coverage.everyone[None])[0].sum(axis=0)
        return np.asarray(sums + self.per_unit * np.array([1 + len(rule) for rule in rules]))


def search(prices: Prices, max_literals: int, wanted: int, budget: Budget, room: int = 0) -> Priced:
    """Search all rows, level by level: exactly while each level fits in ``room``, and then with a beam.

    Three things are dropped without loss. A rule whose negative prices alone, with one more literal paid for,
    cannot beat the best so far: an extension only loses rows. A literal that costs as much as the positive
    prices it excludes: every extension is as good without it. And a rule with the rows of an earlier one.
    """
    coverage = prices.coverage
    bits = coverage.bits
    beam: list[Clause] = [()]
    covers = coverage.everyone[None]
    found: dict[Clause, float] = {}
    seen: set[bytes] = set()
    least, exact = -TOLERANCE, True
    for length in range(1, max_literals + 1):
        if budget.expired():
            exact = False
            break
        sums = prices.weigh(coverage.by_word, covers)
        gains, losses = sums[:, 0, :-1], sums[:, 1, :-1]
        costs = gains + losses + prices.per_unit * (1 + length)
        useful = losses + prices.per_unit < sums[:, 1, -1:]
        offers = np.where(useful | (length == 1), costs, np.inf)
        for parent in np.argsort(offers.min(axis=1), kind="stable")[: _CANDIDATES * wanted]:
            literal = int(offers[parent].argmin())
            if offers[parent, literal] < -TOLERANCE:
                found[tuple(sorted((*beam[parent], literal)))] = offers[parent, literal]
        least = min(least, offers.min())

        parents, literals = np.nonzero(useful & (gains + prices.per_unit * (2 + length) < least))
        if length == max_literals or not len(parents):
            break
        exact &= len(parents) <= _CANDIDATES * room
        width = room if exact else budget.width
        order = np.argsort(costs[parents, literals], kind="stable")[: _CANDIDATES * width]
        covers = covers[parents[order]] & bits[literals[order]]
        distinct = first_of_each(covers, seen)
        if not len(distinct):
            break
        exact &= len(distinct) <= room
        kept = distinct if exact else distinct[: budget.width]
        covers, order = covers[kept], order[kept]
        beam = [(*beam[p], j) for p, j in zip(parents[order].tolist(), literals[order].tolist(), strict=True)]
    best = sorted(found, key=found.__getitem__)[: _CANDIDATES * wanted]
    rules = [best[i] for i in first_of_each(coverage.covers(best))[:wanted]]
    return Priced(rules, float(least) if exact else None)


def price_by_search(prices: Prices, max_literals: int, wanted: int, budget: Budget) -> Priced:
    """Exact pricing: the same search, as wide as the budget allows."""
    return search(prices, max_literals, wanted, budget, min(_WIDEST, budget.exact_work // prices.work))
