"""A good fair list, found quickly, for the exact search to start from."""

import math
from functools import partial

import numpy as np

from fairaudit.rules import Sweep, admits, gap, tally
from fairaudit_plugins.faircorels.chains import RECORD, Chain, length
from fairaudit_plugins.faircorels.moves import Candidates, Choices, anneal
from fairaudit_plugins.faircorels.task import Solution, Task, errors
from fairaudit_plugins.faircorels.workers import Workers

#: A move scores at most this many neighbouring columns, each a condition and its opposite.
_WINDOW = 192
LONGEST_CHAIN = 64
_MOVES_PER_CHAIN = 1500
#: The word operations in one call of the kernel.
_CALL = 30_000_000
#: No one schedule suits all data, so chains take these in turn: the first temperature, and the factors by which
#: a move raises the price of unfairness while the list is unfair, and lowers it while the list is fair.
_SCHEDULES = ((0.7, 1.01, 1.04), (0.3, 1.02, 1.03), (0.7, 1.06, 1.4), (0.5, 1.02, 1.12))
_COLD = 0.02
#: This share of the chains start from no rules. The others go on, two at a time, from the best list so far, at
#: this share of the first temperature.
_FRESH, _REHEAT = 0.4, 0.5


def best_constant(task: Task) -> Solution:
    """The better of the two lists with no rules, if either is fair."""
    labels = [label for label in (0, 1) if admits(task.rule_limits, label, *tally(task.sizes))]
    fair = [label for label in labels if gap(task.sizes * label, task.terms) <= task.limit]
    lists = [Solution((), (label,), errors(task.sizes * label, task.sizes, task.costs)) for label in fair]
    return min(lists, key=lambda solution: solution.cost, default=Solution())


def move_cost(task: Task, sweep: Sweep) -> int:
    """Roughly the time of one move, in word operations."""
    return min(len(sweep.conditions), _WINDOW) * (len(task.weights) + 24 * len(task.sizes)) + 1


def default_moves(task: Task, choices: Choices, cardinality: int) -> int:
    """More moves for more conditions to choose from, and fewer where each move is very slow."""
    wanted = min(cardinality, 2) * min(80 * len(choices.bits), 15_000)
    wanted = min(wanted, 20_000_000_000 // move_cost(task, choices.sweep))
    return max(wanted, 2 * _MOVES_PER_CHAIN)


def anneal_lists(
    task: Task, choices: Choices, cardinality: int, moves: int, start: Solution, seed: int, workers: Workers
) -> Solution:
    """The best fair list that some chains meet in this many moves, between them.

    Where ``start`` has rules, fair or not, the first chain begins there.
    """
    best = best_constant(task)
    if not (moves and len(choices.bits) and task.max_rules):
        return best
    chains = max(1, 2 * round(moves / _MOVES_PER_CHAIN / 2))
    rows = int(task.sizes.sum())
    # Temperatures are in units of about one rule's penalty, and of no less than one error.
    scale = max(min(task.costs.rule, 0.002 * rows), 0.0005 * rows, 1.0)
    step = max(1, _CALL // move_cost(task, choices.sweep))

    def run(origin: Solution, index: int) -> Solution:
        origin = origin if index else start
        chain, candidates = _new_chain(task, cardinality, origin), _room(task, choices.sweep)
        hot, rise, fall = _SCHEDULES[index % len(_SCHEDULES)]
        heats = scale * np.geomspace(hot * (_REHEAT if origin.antecedents else 1), _COLD, moves // chains)
        rng = np.random.default_rng([seed, index])
        for at in range(0, len(heats), step):
            if workers.stopped():
                break
            anneal(task, choices, chain, candidates, rng, heats[at : at + step], rise, fall)
        if chain.gauges[RECORD] == math.inf:
            return Solution()
        rules = chain.best[: length(chain.best) + 1].tolist()
        antecedents = tuple(tuple(sorted(set(rule[1:]) - {-1})) for rule in rules[:-1])
        return Solution(antecedents, tuple(rule[0] for rule in rules), float(chain.gauges[RECORD]))

    fresh = 2 * math.ceil(_FRESH * chains / 2)
    first = 0
    while first < chains and not workers.stopped():
        stop = min(fresh, first + 8 * workers.size, chains) if first < fresh else first + 2
        found = workers.map(partial(run, Solution() if first < fresh else best), range(first, stop))
        best, first = min(best, *found, key=lambda solution: solution.cost), stop
    return best


def _new_chain(task: Task, cardinality: int, origin: Solution) -> Chain:
    """A chain at the list with no rules. Its cost is infinite, so that the first move is always made."""
    rules = np.full((4, min(task.max_rules, LONGEST_CHAIN) + 1, 1 + cardinality), -1, dtype=np.int64)
    negatives, positives = tally(task.sizes)
    rules[:, :, 0] = task.costs.false_negative * positives >= task.costs.false_positive * negatives
    current, opened, trial, best = rules
    for row, label, antecedent in zip(current, origin.labels, [*origin.antecedents, ()], strict=False):
        row[: 1 + len(antecedent)] = label, *antecedent
    gauges = np.array([math.inf, 0.0, 0.3 * task.sizes.sum(), math.inf])
    free, positive, cover, base = np.zeros((4, len(task.weights)), dtype=np.uint64)
    counts, selected = np.zeros((2, len(task.sizes)), dtype=np.int64)
    return Chain(current, opened, trial, best, gauges, free, positive, cover, base, counts, selected)


def _room(task: Task, sweep: Sweep) -> Candidates:
    window = min(len(sweep.conditions), _WINDOW)
    changed, tallies = (np.zeros((2, rows, window + 1), dtype=np.int64) for rows in (len(task.sizes), 2))
    energies, noises = np.zeros((2, 4 * window + 1))
    return Candidates(changed, tallies, np.zeros(len(energies), dtype=np.int64), energies, noises)
