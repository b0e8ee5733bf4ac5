"""The prefixes that wait to be extended, and the symmetry map. Both have a fixed greatest size.

A prefix is a row of int32 steps, ``2 * antecedent + label``, padded with -1.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.rules import Floats, Ints, kernel
from fairaudit_plugins.faircorels.task import TIE

Steps = NDArray[np.int32]

#: An entry of the symmetry map: two words of fingerprint, then the prefix's errors and length.
ENTRY = np.dtype([("key", np.int64), ("check", np.int64), ("errors", np.float64), ("rules", np.int64)])
Entries = NDArray[Any]
#: The columns of a child's scores: a bound on what extends it, its objective, and the share that it captures.
BOUND, OBJECTIVE, CAPTURED = range(3)

#: The search orders. Each maps the children's lengths and scores, as shares of the rows, to a priority. The
#: least goes first, and equals go in the order in which they came.
POLICIES: dict[str, Callable[[Ints, Floats], Floats]] = {
    "bfs": lambda rules, scores: rules.astype(np.float64),
    "bfs_objective": lambda rules, scores: rules + scores[:, OBJECTIVE] / (1 + scores[:, OBJECTIVE]),
    "dfs": lambda rules, scores: -rules + scores[:, BOUND] / (1 + scores[:, BOUND]),
    "lower_bound": lambda rules, scores: scores[:, BOUND],
    "objective": lambda rules, scores: scores[:, OBJECTIVE],
    "curious": lambda rules, scores: scores[:, BOUND] / scores[:, CAPTURED],
}

QUEUE_BYTES = 24 * 2**20
MAP_ENTRIES = 2**19


class Children(NamedTuple):
    """Extensions of a batch of prefixes. ``links`` holds each one's parent in the batch, and its new step."""

    links: Ints
    entries: Entries
    scores: Floats


@kernel
def dominated(known: Entries, key: int, check: int, errors: float, rules: int, strictly: np.bool_) -> bool:
    """Whether the map has a prefix with the same fingerprint, no more errors and no more rules.

    The two leave the same rows and agree in every count that the metric reads, so whatever makes this one
    into a fair list does the same for the other at no greater cost. Forgetting an entry only costs time.
    """
    entry = known[key & (len(known) - 1)]
    if entry.key != key or entry.check != check or errors < entry.errors or rules < entry.rules:
        return False
    return bool(not strictly or errors > entry.errors + TIE or rules > entry.rules)


@kernel
def _admit(known: Entries, entries: Entries, admitted: NDArray[np.bool_]) -> None:
    """Enter each admitted child in the map, or turn it away if it is dominated."""
    for child in range(len(entries)):
        entry = entries[child]
        if admitted[child] and not dominated(known, entry.key, entry.check, entry.errors, entry.rules, np.bool_(False)):
            known[entry.key & (len(known) - 1)] = entry
        else:
            admitted[child] = False


@kernel
def _before(priorities: Floats, one: int, other: int) -> bool:
    return bool(priorities[one] < priorities[other] or (priorities[one] == priorities[other] and one < other))


@kernel
def _push(heap: Ints, size: int, priorities: Floats, first: int, last: int) -> None:
    for node in range(first, last):
        at = size + node - first
        while at and _before(priorities, node, heap[(at - 1) // 2]):
            heap[at] = heap[(at - 1) // 2]
            at = (at - 1) // 2
        heap[at] = node


@kernel
def _pop(heap: Ints, size: int, priorities: Floats, out: Ints) -> None:
    for taken in range(len(out)):
        out[taken] = heap[0]
        size -= 1
        node, at = heap[size], 0
        while 2 * at + 1 < size:
            child = 2 * at + 1
            child += child + 1 < size and _before(priorities, heap[child + 1], heap[child])
            if not _before(priorities, heap[child], node):
                break
            heap[at] = heap[child]
            at = child
        heap[at] = node


class Frontier:
    """A priority queue of prefixes. When full it drops its worst, and remembers their least bound."""

    def __init__(self, task_rows: int, max_rules: int, policy: str, root_bound: float) -> None:
        self.rows, self.policy = task_rows, POLICIES[policy]
        self.capacity = max(2, QUEUE_BYTES // (24 + 4 * max_rules))
        self.steps = np.empty((self.capacity, max_rules), dtype=np.int32)
        self.bounds, self.priorities = np.empty(self.capacity), np.empty(self.capacity)
        self.heap = np.empty(self.capacity, dtype=np.int64)
        self.steps[0], self.bounds[0], self.priorities[0], self.heap[0] = -1, root_bound, 0, 0
        self.size = self.used = self.admitted = 1
        self.dropped, self.shortest_dropped = math.inf, max_rules
        self.known = np.zeros(min(2**12, MAP_ENTRIES), ENTRY)

    def lower_bound(self) -> float:
        """No fair list that the search has yet to see costs less."""
        return float(self.bounds[self.heap[: self.size]].min(initial=self.dropped))

    def shortest(self, incumbent: float) -> int:
        """Every list that the search has yet to see, and that could beat the incumbent, has more rules than this."""
        waiting = self.heap[: self.size]
        return self._shortest(waiting[self.bounds[waiting] < incumbent - TIE])

    def _shortest(self, nodes: Ints) -> int:
        return int((self.steps[nodes] >= 0).sum(axis=1).min(initial=self.shortest_dropped))

    def pop(self, wanted: int, incumbent: float) -> tuple[Steps, Floats]:
        """The next prefixes and their bounds, less any that cannot beat the incumbent."""
        nodes = np.empty(min(wanted, self.size), dtype=np.int64)
        _pop(self.heap, self.size, self.priorities, nodes)
        self.size -= len(nodes)
        nodes = nodes[self.bounds[nodes] < incumbent - TIE]
        return self.steps[nodes], self.bounds[nodes]

    def push(self, parents: Steps, children: Children, incumbent: float) -> None:
        self._grow_map(len(children.links))
        admitted = children.scores[:, BOUND] < incumbent - TIE
        _admit(self.known, children.entries, admitted)
        chosen = np.flatnonzero(admitted)
        self.admitted += len(chosen)
        for start in range(0, len(chosen), self.capacity // 2):
            part = chosen[start : start + self.capacity // 2]
            if self.used + len(part) > self.capacity:
                self._compact(incumbent)
            rules, scores, links = children.entries["rules"][part], children.scores[part], children.links[part]
            new = slice(self.used, self.used + len(part))
            self.steps[new] = parents[links[:, 0]]
            self.steps[np.arange(new.start, new.stop), rules - 1] = links[:, 1]
            self.bounds[new], self.priorities[new] = scores[:, BOUND], self.policy(rules, scores / self.rows)
            _push(self.heap, self.size, self.priorities, new.start, new.stop)
            self.size += len(part)
            self.used = new.stop

    def _compact(self, incumbent: float) -> None:
        """Free half of the room. What is kept is stored in order of priority, which makes it a heap."""
        live = np.sort(self.heap[: self.size])
        live = live[self.bounds[live] < incumbent - TIE]
        kept, dropped = np.split(live[np.argsort(self.priorities[live], kind="stable")], [self.capacity // 2])
        self.dropped = float(self.bounds[dropped].min(initial=self.dropped))
        self.shortest_dropped = self._shortest(dropped)
        self.size = self.used = len(kept)
        for store in (self.steps, self.bounds, self.priorities):
            store[: self.size] = store[kept]
        self.heap[: self.size] = np.arange(self.size)

    def _grow_map(self, coming: int) -> None:
        while len(self.known) < min(2 * (self.admitted + coming), MAP_ENTRIES):
            entries = self.known
            self.known = np.zeros(min(4 * len(entries), MAP_ENTRIES), ENTRY)
            _admit(self.known, entries, entries["rules"] > 0)
