"""Branch and bound over the prefixes of rule lists, in batches that any number of threads share out."""

import math
from functools import partial

import numpy as np

from fairaudit.rules import Floats
from fairaudit_plugins.faircorels.bounds import Relaxation
from fairaudit_plugins.faircorels.branching import branch
from fairaudit_plugins.faircorels.frontier import ENTRY, Children, Frontier, Steps
from fairaudit_plugins.faircorels.mining import Pool
from fairaudit_plugins.faircorels.task import TIE, Solution, Task
from fairaudit_plugins.faircorels.workers import Workers

#: A batch grows to this many nodes, or to this many word operations if that comes first.
_BATCH_NODES = 16_384
_BATCH_WORK = 1_000_000_000
#: Less work than this is not worth handing to another thread, and more would keep Ctrl-C waiting.
_LEAST_SHARE = 1_000_000
_GREATEST_SHARE = 100_000_000


def node_cost(task: Task) -> int:
    """Roughly the time to evaluate one prefix, in word operations."""
    return 6 * (len(task.weights) + 30 * len(task.sizes))


class Tree:
    """A search that can be stopped and taken up again. No fair list with a rule costs less than ``floor``."""

    def __init__(self, task: Task, pool: Pool, relaxation: Relaxation, policy: str, floor: float) -> None:
        self.task, self.pool, self.relaxation = task, pool, relaxation
        self.frontier = Frontier(int(task.sizes.sum()), task.max_rules, policy, floor)
        self.salts = np.random.default_rng(0).integers(2**64, size=(2, len(task.weights)), dtype=np.uint64)
        self.batch = 1

    def grow(self, best: Solution, max_nodes: int, workers: Workers) -> tuple[Solution, int]:
        """The best fair list after up to this many more nodes, and how many were evaluated.

        A batch is bounded against the incumbent and the symmetry map as they stood when it began, and its
        children are queued in order. So the result is the same however the batch is shared out.
        """
        width, frontier, nodes = len(self.pool.antecedents), self.frontier, 0
        work = width * node_cost(self.task)
        while frontier.size and nodes + width <= max_nodes and not workers.stopped():
            prefixes, floors = frontier.pop(min(self.batch, (max_nodes - nodes) // width), best.cost)
            nodes += width * len(prefixes)
            self.batch = max(1, min(self.batch + self.batch // 4 + 1, _BATCH_NODES // width, _BATCH_WORK // work))
            size = max(math.ceil(len(prefixes) / workers.size), _LEAST_SHARE // work)
            size = max(1, min(size, _GREATEST_SHARE // work))
            shares = [(prefixes[at : at + size], floors[at : at + size]) for at in range(0, len(prefixes), size)]
            results = workers.map(partial(self._extend, best.cost), shares)
            for index, (children, found) in enumerate(results):
                best = found if found.cost < best.cost - TIE else best
                children.links[:, 0] += index * size
            if results:
                parts = zip(*(children for children, _ in results), strict=True)
                frontier.push(prefixes, Children(*map(np.concatenate, parts)), best.cost)
        return best, nodes

    def _extend(self, incumbent: float, share: tuple[Steps, Floats]) -> tuple[Children, Solution]:
        pool, (prefixes, floors) = self.pool, share
        room = 2 * len(pool.antecedents) * len(prefixes)
        out = Children(np.empty((room, 2), np.int64), np.empty(room, ENTRY), np.empty((room, 3)))
        known = self.frontier.known
        made, cost, parent, last = branch(
            self.task, pool.bits, pool.labels, self.relaxation, self.salts, known, prefixes, floors, incumbent, out
        )
        children = Children(out.links[:made], out.entries[:made], out.scores[:made])
        if parent < 0:
            return children, Solution()
        return children, pool.solution([*(step for step in prefixes[parent].tolist() if step >= 0), last], cost)
