"""A list under annealing: how it is held, run, and changed.

A list is an int64 array with a row for each rule and one for the default. Column 0 is the label, and the
others are indices of conditions, or -1. The default is the first row with no condition.
"""

from typing import NamedTuple

import numpy as np

from fairaudit.rules import Bits, Flags, Floats, Ints, admits, count, kernel, tally, violation
from fairaudit_plugins.faircorels.task import TIE, Task, errors

#: The entries of ``Chain.gauges``: the current list's cost and violation, the price of a unit of violation,
#: and the cost of the best fair list.
COST, VIOLATION, PRICE, RECORD = range(4)
#: How often a move takes a rule out, puts the new one in the same place, keeps the old one's other conditions,
#: and turns the default round.
_REMOVE, _IN_PLACE, _KEEP, _INVERT = 0.85, 0.5, 0.7, 0.08

#: Constants are passed as np.int64, because numba compiles a kernel again for each literal that it is given.
Index = int | np.int64


class Chain(NamedTuple):
    """One run's lists, and room to run the trial list in.

    Attributes:
        opened: The list that a move starts from, in which one rule lacks a condition.
        free, positive: The rows that no rule has taken, and those that are predicted positive.
        base: The rows that reach the open rule and meet the conditions that it has.
    """

    current: Ints
    opened: Ints
    trial: Ints
    best: Ints
    gauges: Floats
    free: Bits
    positive: Bits
    cover: Bits
    base: Bits
    counts: Ints
    selected: Ints


@kernel
def length(rules: Ints) -> int:
    """The number of rules before the default."""
    for index in range(len(rules)):
        empty = True
        for slot in range(1, rules.shape[1]):
            empty &= rules[index, slot] < 0
        if empty:
            return index
    return len(rules)


@kernel
def copy_rules(source: Ints, first: Index, target: Ints, start: Index, rows: Index) -> None:
    for row in range(rows):
        for column in range(source.shape[1]):
            target[start + row, column] = source[first + row, column]


@kernel
def conjoin(bits: Bits, rules: Ints, index: int, within: Bits, out: Bits) -> None:
    """Set ``out`` to the rows of ``within`` that meet a rule's conditions."""
    for word in range(len(out)):
        out[word] = within[word]
    for slot in range(1, rules.shape[1]):
        if rules[index, slot] >= 0:
            condition = np.uint64(rules[index, slot])
            for word in range(len(out)):
                out[word] &= bits[condition, word]


@kernel
def may_have(labels: Flags, rules: Ints, index: int, label: Index) -> bool:
    """Whether ``monotone`` lets a rule's conditions have a label."""
    allowed = True
    for slot in range(1, rules.shape[1]):
        allowed &= rules[index, slot] < 0 or labels[rules[index, slot], label]
    return allowed


@kernel
def _take(cover: Bits, label: int, free: Bits, positive: Bits) -> None:
    chosen = np.uint64(0) - np.uint64(label)
    for word in range(len(free)):
        positive[word] |= cover[word] & chosen
        free[word] &= ~cover[word]


@kernel
def run_without(task: Task, bits: Bits, chain: Chain, last: int, position: int) -> None:
    """Run the opened list into ``positive`` and ``selected`` without its open rule, whose rows go to ``base``."""
    rules, free, cover, positive = chain.opened, chain.free, chain.cover, chain.positive
    for word in range(len(free)):
        free[word], positive[word] = task.everyone[word], 0
    for index in range(last + 1):
        conjoin(bits, rules, index, free, chain.base if index == position else cover)
        if index != position:
            _take(cover, rules[index, 0], free, positive)
    count(positive, positive, task.starts, task.weights, chain.selected)


@kernel
def assess(task: Task, bits: Bits, labels: Flags, chain: Chain) -> tuple[float, float]:
    """Mend the trial list, and give its true cost and violation. It is kept if it is the best fair list so far.

    A rule that may no longer have its label takes the other, and failing that is dropped. The cost is infinite
    where the default can have neither.
    """
    rules, free, cover, positive = chain.trial, chain.free, chain.cover, chain.positive
    counts, selected, limits = chain.counts, chain.selected, task.rule_limits
    for word in range(len(free)):
        free[word] = task.everyone[word]
    for block in range(len(selected)):
        selected[block] = 0
    last, kept = length(rules), np.int64(0)
    for index in range(last + 1):
        conjoin(bits, rules, index, free, cover)
        count(cover, cover, task.starts, task.weights, counts)
        negatives, positives = tally(counts)
        label = rules[index, 0]
        label ^= not admits(limits, label, negatives, positives)
        if admits(limits, label, negatives, positives) and may_have(labels, rules, index, label):
            copy_rules(rules, index, rules, kept, np.int64(1))
            rules[kept, 0] = label
            kept += 1
            _take(cover, label, free, positive)
            for block in range(len(selected)):
                selected[block] += label * counts[block]
        elif index == last:
            return np.inf, 0.0
    cost = errors(selected, task.sizes, task.costs) + task.costs.rule * (kept - 1)
    excess = violation(selected, task.terms, task.limit)
    if excess == 0 and cost < chain.gauges[RECORD] - TIE:
        chain.gauges[RECORD] = cost
        copy_rules(rules, np.int64(0), chain.best, np.int64(0), kept)
    return float(cost), excess


@kernel
def draw(rng: np.random.Generator, choices: int) -> int:
    return int(rng.random() * choices)


@kernel
def open_rule(current: Ints, opened: Ints, rng: np.random.Generator, n_conditions: int) -> tuple[int, int, int]:
    """Copy the current list, most often without one rule, and open a rule somewhere in it.

    The open rule lacks one condition: it is what is left of the old rule, or a fresh start. Returns its
    position, its free slot and the new length.
    """
    rules, slots = length(current), current.shape[1] - 1
    removing = rules == len(current) - 1 or (rules > 0 and rng.random() < _REMOVE)
    old = draw(rng, rules) if removing else rules + 1
    rules += 1 - removing
    position = old if removing and rng.random() < _IN_PLACE else draw(rng, rules)
    inverting = rng.random() < _INVERT
    if inverting:
        position = rules - 1
    for index in range(rules):
        copy_rules(current, index + (index >= old), opened, index + (index >= position), np.int64(1))
    opened[rules, 0] ^= inverting
    keeping = removing and rng.random() < _KEEP
    for slot in range(1, slots + 1):
        fresh = draw(rng, n_conditions) if rng.random() * slots < 1.4 else -1
        opened[position, slot] = current[old, slot] if keeping else fresh
    slot = 1 + draw(rng, slots)
    opened[position, slot] = -1
    return position, slot, rules
