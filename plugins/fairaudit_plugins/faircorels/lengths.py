"""Try every list of a given length, with no queue.

The rows that a prefix leaves depend on its antecedents, and not on their order. So each set of antecedents is
visited once, and all the ways to end a list on its rows with two more rules are priced from a table of pairs.
"""

import math
from collections.abc import Sequence
from functools import cached_property, partial
from itertools import combinations, islice, permutations

import numpy as np

from fairaudit.rules import Bits, Ints, count_each, pack
from fairaudit_plugins.faircorels.bounds import Relaxation
from fairaudit_plugins.faircorels.endings import Level, Record, try_sets
from fairaudit_plugins.faircorels.mining import Pool
from fairaudit_plugins.faircorels.pairs import Points, Prices, without
from fairaudit_plugins.faircorels.task import TIE, Solution, Task
from fairaudit_plugins.faircorels.tree import node_cost
from fairaudit_plugins.faircorels.workers import Workers

#: Longer lists have too many orders.
LONGEST = 7
#: The most entries in a table of pairs, and in the table of points by antecedents.
_ENTRIES = 2**24
#: Tables are padded to a multiple of this width, so that vector instructions do all of a row.
_LANES = 32
#: A job is this many stems, and a batch this many jobs, whatever the number of threads.
_STEMS, _JOBS = 16, 16
#: The word operations after which the kernel returns, so that Ctrl-C is answered.
_CALL = 100_000_000


class Lengths:
    """A stem is all but the last of a set's antecedents. They go by falling support, so the last takes few rows."""

    def __init__(self, task: Task, pool: Pool, relaxation: Relaxation) -> None:
        self.task, self.pool, self.relaxation = task, pool, relaxation
        self.width = len(pool.antecedents)

    def nodes(self, rules: int) -> float:
        """The prefixes that a length takes: one for each set and next antecedent. Making the table counts too."""
        entries = self.width * int(np.count_nonzero(self.relaxation.prices))
        if max(entries, self.width**2) > _ENTRIES:
            return math.inf
        table = entries * self.width // 16 // node_cost(self.task) if rules == 2 else 0
        return math.comb(self.width, rules - 2) * self.width + int(table)

    def try_all(self, rules: int, best: Solution, max_checks: int, workers: Workers) -> tuple[Solution, bool]:
        """The better of ``best`` and each fair list of this many rules, and whether all of them were tried.

        It gives up once it has had to count the rows of ``max_checks`` lists that their price did not rule out.
        """
        orders = np.array(list(permutations(range(rules - 2))), dtype=np.int64)
        costs, offset = self.relaxation.costs[0], self.relaxation.offsets[0]
        level = Level(self.pool.bits[self._order], self.pool.labels[self._order], orders, costs, offset)
        stems = combinations(range(self.width), max(0, rules - 3))
        while batch := [job for _ in range(_JOBS) if (job := list(islice(stems, _STEMS)))]:
            trying = partial(self._try_stems, level, self._everyone, best.cost, max_checks, workers)
            for found, checks in workers.map(trying, batch):
                best, max_checks = found if found.cost < best.cost - TIE else best, max_checks - checks
            if max_checks < 0 or workers.stopped():
                return best, False
        return best, True

    def _try_stems(
        self,
        level: Level,
        everyone: Prices,
        incumbent: float,
        max_checks: int,
        workers: Workers,
        stems: Sequence[tuple[int, ...]],
    ) -> tuple[Solution, int]:
        points, size = self._points, level.orders.shape[1]
        record = Record(np.full(size + 2, -1), np.array([incumbent]), np.zeros(1, dtype=np.int64))
        known: dict[tuple[int, ...], tuple[Prices, Bits]] = {}
        for stem in stems:
            if stem[:-1] not in known:
                known = {stem[:-1]: self._after(stem[:-1], everyone, points.bits[-1])}
            table, left = self._after(stem[-1:], *known[stem[:-1]])
            chosen = np.array([*stem, 0][:size], dtype=np.int64)
            last, stop = (stem[-1] + 1 if stem else 0), self.width if size else 1
            while last < stop and record.checks[0] <= max_checks and not workers.stopped():
                last = try_sets(self.task, level, points, table, left, chosen, last, stop, _CALL, record)
        steps = (2 * self._order[record.steps // 2] + record.steps % 2).tolist()
        found = self.pool.solution(steps, float(record.cost[0])) if record.steps[0] >= 0 else Solution()
        return found, int(record.checks[0])

    def _after(self, antecedents: tuple[int, ...], table: Prices, left: Bits) -> tuple[Prices, Bits]:
        """The table of pairs, and the points that are left, once these antecedents have taken theirs."""
        if not antecedents:
            return table, left
        taken = np.bitwise_or.reduce(self._points.bits[list(antecedents)]) & left
        return without(self._points, table, taken), left & ~taken

    @cached_property
    def _order(self) -> Ints:
        support = np.empty((self.width, len(self.task.sizes)), dtype=np.int64)
        count_each(self.pool.bits, self.task.everyone, self.task.starts, self.task.weights, support)
        return np.argsort(-support.sum(axis=1), kind="stable")

    @cached_property
    def _points(self) -> Points:
        prices = self.relaxation.prices
        priced = np.flatnonzero(prices)
        word, bit = np.divmod(np.unique(self.relaxation.points, return_index=True)[1][priced], 64)
        members = np.ones((_LANES * (self.width // _LANES + 1), len(priced)), dtype=bool)
        for row, index in zip(members, self._order, strict=False):
            row[:] = self.pool.bits[index, word] >> bit.astype(np.uint64) & 1
        unit = (1 + float(np.abs(prices).sum())) / 2**28
        whole = np.floor(prices[priced] / unit).astype(np.int32)
        return Points(pack(members), np.array(members.T, dtype=np.uint8, order="C"), whole, unit)

    @cached_property
    def _everyone(self) -> Prices:
        nobody = np.zeros((len(self._points.bits),) * 2, dtype=np.int32)
        return -without(self._points, nobody, self._points.bits[-1])
