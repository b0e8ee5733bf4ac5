"""One attribute's groups within the strata of a control: the pairs to pool, and each stratum's count table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from fairaudit.analyses.mantel_haenszel import Pooled
from fairaudit.columns.codes import combine
from fairaudit.columns.groups import Attribute
from fairaudit.core.judging import Criterion
from fairaudit.core.people import Decisions
from fairaudit.core.roster import Roster
from fairaudit.core.table import CountTable, count_cells, divide, shares_of
from fairaudit.metrics import Rate

#: Up to this many groups, every pair is pooled. With more, each is pooled against the largest.
MOST_CROSSED = 16


class Stratified:
    """The count table of each stratum and group that occur together.

    ``pairs`` is (2, pairs): a group, and then the reference or the larger group.
    """

    def __init__(self, model: Decisions, attribute: Attribute, control: Attribute, roster: Roster) -> None:
        self.roster, self.overall, self.control = roster, roster.table, control
        position = {group: i for i, group in enumerate(self.overall.groups)}
        groups = np.array([*(position.get(group, -1) for group in attribute.groups), -1])[attribute.codes]
        ids, example = combine([(control.codes, len(control.groups)), (groups, len(position))])
        stratum, group = control.codes[example], groups[example]
        kept = np.flatnonzero((stratum >= 0) & (group >= 0))
        kept = kept[np.lexsort((group[kept], stratum[kept]))]
        self.cells = count_cells(model, ids, len(example)).take(kept)
        self.stratum, self.group = stratum[kept], group[kept]
        self.crossed = roster.reference is None and roster.included.sum() <= MOST_CROSSED
        self._pair_up()
        self._pooled: dict[Rate, Pooled] = {}

    def _pair_up(self) -> None:
        roster = self.roster
        order = np.lexsort((-self.overall.sizes, ~roster.included, np.arange(len(roster.included)) != roster.baseline))
        rank = np.argsort(order)[self.group]
        pairs: list[tuple[int, int]] = []
        entries = [np.empty((3, 0), dtype=np.int64)]
        references = 0 if roster.baseline is None else roster.included.sum() if self.crossed else 1
        for place, reference in enumerate(order[:references]):
            cell_in = np.full(len(self.control.groups), -1)
            cell_in[self.stratum[rank == place]] = np.flatnonzero(rank == place)
            cells = np.flatnonzero((rank > place) & (cell_in[self.stratum] >= 0))
            entries.append(np.array([cells, cell_in[self.stratum[cells]], len(pairs) + rank[cells] - place - 1]))
            pairs += [(group, reference) for group in order[place + 1 :]]
        self.pairs = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
        self._first, self._second, self._pair = np.hstack(entries)

    def pooled(self, rate: Rate) -> Pooled:
        if rate not in self._pooled:
            shares = shares_of(self.cells, rate)
            if self.cells.products is not None:
                shares = replace(shares, size=shares.size / self._shared_persons(rate)[self.group])
            first, second = shares.take(self._first), shares.take(self._second)
            self._pooled[rate] = Pooled(first, second, self._pair, self.pairs.shape[1])
        return self._pooled[rate]

    def _shared_persons(self, rate: Rate) -> NDArray[np.float64]:
        """For each group, how much more its rate varies because one person can be in several strata."""

        def by_group(part: np.ndarray) -> np.ndarray:
            sums = np.zeros((len(self.overall.groups), *part.shape[1:]), dtype=part.dtype)
            np.add.at(sums, self.group, part)
            return sums

        return np.fmax(divide(shares_of(self.cells.map(by_group), rate).size, self.overall.shares(rate).size), 1)

    def overlap(self, rate: Rate) -> NDArray[np.float64]:
        """For each pair, the smaller of the two groups' shares that are in strata with the other group."""
        totals = self.overall.shares(rate).total[self.pairs]
        sides = zip(self.pooled(rate).standardised, totals, strict=True)
        return np.asarray(np.minimum(*(divide(side.total, total) for side, total in sides)))

    @property
    def strata(self) -> int:
        """How many strata have anyone of a known group."""
        return len(np.unique(self.stratum))

    def rosters(self, most: int, criteria: Sequence[Criterion]) -> Iterator[tuple[str, Roster]]:
        """The strata, largest first. Of too many, half are the largest and half the most unequal.

        A failure in one allows for the number of all.
        """
        size, families = len(self.control.groups), self.roster.families * self.strata
        people = np.bincount(self.stratum, self.cells.people.sum(axis=1), size)
        chosen = np.argsort(-people, kind="stable")[: np.count_nonzero(people)]
        if len(chosen) > most:
            excess = np.full(size, -np.inf)
            for one in criteria:
                pool = self.pooled(one.rate)
                beyond = pool.excess(one.allowed(pool.pooled_rate))
                np.maximum.at(excess, self.stratum[self._first[pool.entries]], beyond)
            excess[chosen[: most // 2]] = np.inf
            chosen = chosen[np.sort(np.argsort(-excess[chosen], kind="stable")[:most])]
        nobody = self.overall.unknown.map(np.zeros_like)
        for stratum in chosen:
            own = slice(*np.searchsorted(self.stratum, [stratum, stratum + 1]))
            groups = self.group[own]
            names = tuple(self.overall.groups[group] for group in groups)
            counts = CountTable(self.overall.name, names, self.cells.take(own), nobody)
            parts = self.roster.included[groups], self.roster.excluded[groups]
            yield self.control.groups[stratum], Roster(counts, *parts, self.roster.reference, families)
