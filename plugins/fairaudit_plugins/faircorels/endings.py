"""The kernels that try every order of a set of antecedents, with every two more rules after it.

Prices rule out nearly all such lists at a few operations each. The rest are counted, and judged exactly.
"""

from typing import NamedTuple

import numpy as np

from fairaudit.rules import Bits, Flags, Floats, Ints, admits, count, gap, kernel, tally
from fairaudit_plugins.faircorels.pairs import Points, Prices, cheapest_last, dearest, row_without
from fairaudit_plugins.faircorels.task import TIE, Task, errors

#: Judging one list costs about this many word operations, besides counting its rows.
_CHECK = 200


class Level(NamedTuple):
    """The antecedents, the labels each may have, the orders of a set, and the relaxation's prices by block."""

    bits: Bits
    labels: Flags
    orders: Ints
    costs: Floats
    offset: float


class Record(NamedTuple):
    """The steps and cost of the best fair list so far, and how many lists have been counted."""

    steps: Ints
    cost: Floats
    checks: Ints


class Prefixes(NamedTuple):
    """What the orders of one set have in common. A subset is a mask of its places.

    Attributes:
        left: (subsets, words) the rows that each subset leaves.
        captured: (subsets, places, blocks) the rows that each antecedent captures after each subset.
        prices: (subsets, places, 2) their price under each label, or infinity where that is not allowed.
        least: (subsets,) the least price of any order of each subset.
    """

    left: Bits
    captured: Ints
    prices: Floats
    least: Floats


@kernel
def _price(task: Task, level: Level, antecedent: int, counts: Ints, label: int | np.int64) -> float:
    negatives, positives = tally(counts)
    if not (level.labels[antecedent, label] and admits(task.rule_limits, label, negatives, positives)):
        return np.inf
    price = 0.0
    for block in range(len(counts) * label):
        price += level.costs[block] * counts[block]
    return price


@kernel
def _order(task: Task, level: Level, chosen: Ints, prefixes: Prefixes, first: int) -> None:
    """Fill in the subsets from ``first`` on. Those before it must be as they were for the same antecedents."""
    left, captured, prices, least = prefixes
    for subset in range(first, len(least)):
        least[subset] = np.inf
        for place in range(len(chosen)):
            before, antecedent = subset ^ (1 << place), chosen[place]
            if before > subset:
                continue
            count(level.bits[antecedent], left[before], task.starts, task.weights, captured[before, place])
            for label in range(2):
                prices[before, place, label] = _price(task, level, antecedent, captured[before, place], label)
                least[subset] = min(least[subset], least[before] + prices[before, place, label])
            if before < 1 << place:
                for word in range(left.shape[1]):
                    left[subset, word] = left[before, word] & ~level.bits[antecedent, word]


@kernel
def _judge(
    task: Task, level: Level, chosen: Ints, prefixes: Prefixes, ending: Ints, price: float, last_two: tuple[int, int],
    selected: Ints, record: Record,
) -> None:  # fmt: skip
    """Try each order and labelling of the set before an ending, which predicts some rows positive at a price."""
    size, penalty = len(chosen), task.costs.rule * (len(chosen) + 2)
    for order in level.orders:
        for labels in range(1 << size):
            total, before = level.offset + price + penalty, 0
            for place in order:
                total += prefixes.prices[before, place, labels >> place & 1]
                before |= 1 << place
            if not total < record.cost[0]:
                continue
            for block in range(len(selected)):
                selected[block], before = ending[block], 0
                for place in order:
                    selected[block] += (labels >> place & 1) * prefixes.captured[before, place, block]
                    before |= 1 << place
            cost = errors(selected, task.sizes, task.costs) + penalty
            if cost < record.cost[0] - TIE and gap(selected, task.terms) <= task.limit:
                record.cost[0] = cost
                for index in range(size):
                    record.steps[index] = 2 * chosen[order[index]] + (labels >> order[index] & 1)
                record.steps[size], record.steps[size + 1] = last_two


@kernel
def _try_endings(
    task: Task, level: Level, chosen: Ints, prefixes: Prefixes, antecedent: int, own: Prices, row: Prices, unit: float,
    rest: Bits, counts: Ints, record: Record,
) -> None:  # fmt: skip
    """Try one antecedent, whose rows are in ``counts[0]``, as the last rule but one.

    The last rule's label is the opposite of the default's.
    """
    left, starts, weights, limits = prefixes.left[-1], task.starts, task.weights, task.rule_limits
    first, second, after, ending, selected = counts[0], counts[1], counts[2], counts[3], counts[4]
    floor = level.offset + prefixes.least[-1] + task.costs.rule * (len(chosen) + 2)
    counted = False
    for label in range(2):
        price = _price(task, level, antecedent, first, label)
        if not floor + price + unit * cheapest_last(own, row) < record.cost[0]:
            continue
        if not counted:
            counted = True
            for word in range(len(rest)):
                rest[word] = left[word] & ~level.bits[antecedent, word]
            count(rest, rest, starts, weights, after)
        all_negatives, all_positives = tally(after)
        for step in range(2 * len(level.bits)):
            last, last_label = step >> 1, step & 1
            taken = own[last] - row[last]
            both = price + unit * (taken if last_label else own[-1] - row[-1] - taken)
            if not (floor + both < record.cost[0] and level.labels[last, last_label]):
                continue
            record.checks[0] += 1
            count(level.bits[last], rest, starts, weights, second)
            negatives, positives = tally(second)
            if admits(limits, last_label, negatives, positives) and admits(
                limits, 1 - last_label, all_negatives - negatives, all_positives - positives
            ):
                for block in range(len(ending)):
                    ending[block] = label * first[block] + (
                        second[block] if last_label else after[block] - second[block]
                    )
                _judge(task, level, chosen, prefixes, ending, both, (2 * antecedent + label, step), selected, record)


@kernel
def try_sets(
    task: Task, level: Level, points: Points, table: Prices, left: Bits, chosen: Ints, start: int, stop: int,
    work: int, record: Record,
) -> int:  # fmt: skip
    """Try the sets whose last antecedent is from ``start`` to ``stop``, and return the first that was not tried.

    ``table`` and ``left`` are those of the stem. Taking points away lowers an ending's price by no more than
    those points can cost, so the stem's own cheapest endings rule out most rows before they are worked out.
    """
    size, width, words, blocks = len(chosen), len(level.bits), len(task.weights), len(task.sizes)
    subsets, unit = 1 << size, points.unit
    prefixes = Prefixes(
        np.empty((subsets, words), np.uint64),
        np.empty((subsets, size, blocks), np.int64),
        np.empty((subsets, size, 2)),
        np.zeros(subsets),
    )
    for word in range(words):
        prefixes.left[0, word] = task.everyone[word]
    rest, counts, taken = np.empty(words, np.uint64), np.empty((5, blocks), np.int64), np.zeros_like(left)
    own, row, most = np.empty_like(table[0]), np.empty_like(table[0]), np.empty_like(table[0])
    cheapest = np.empty(width, np.int64)
    for antecedent in range(width):
        cheapest[antecedent] = cheapest_last(table[width], table[antecedent])
    checks, first = record.checks[0], counts[0]
    for last in range(start, stop):
        if size:
            chosen[size - 1] = last
            for word in range(len(left)):
                taken[word] = left[word] & points.bits[last, word]
        _order(task, level, chosen, prefixes, 1 if last == start else subsets // 2)
        floor = level.offset + prefixes.least[-1] + task.costs.rule * (size + 2)
        if floor == np.inf:
            continue
        dearest(points, taken, most)
        row_without(points, table, width, taken, own)
        for antecedent in range(width):
            after = floor + unit * (cheapest[antecedent] - most[width] + most[antecedent])
            if after + unit * min(0, own[antecedent]) >= record.cost[0]:
                continue
            count(level.bits[antecedent], prefixes.left[-1], task.starts, task.weights, first)
            price = min(
                _price(task, level, antecedent, first, np.int64(0)), _price(task, level, antecedent, first, np.int64(1))
            )
            if after + price >= record.cost[0]:
                continue
            row_without(points, table, antecedent, taken, row)
            work -= width
            if floor + price + unit * cheapest_last(own, row) < record.cost[0]:
                _try_endings(task, level, chosen, prefixes, antecedent, own, row, unit, rest, counts, record)
        if (record.checks[0] - checks) * (words + _CHECK * len(level.orders)) > work:
            return last + 1
    return stop
