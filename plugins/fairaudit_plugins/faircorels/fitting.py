"""From training rows to one fair rule list: mine, anneal, then search."""

import math
from dataclasses import dataclass, replace

import numpy as np

from fairaudit.learning import Problem
from fairaudit.rules import BitTable, Flags, Rule, RuleLimits, known_rules, monotone_labels, rate_terms, sweep_of
from fairaudit_plugins.faircorels.annealing import LONGEST_CHAIN, anneal_lists, default_moves
from fairaudit_plugins.faircorels.mining import Pool, mine, usable
from fairaudit_plugins.faircorels.moves import Choices
from fairaudit_plugins.faircorels.search import Outcome, default_nodes, search
from fairaudit_plugins.faircorels.task import Costs, Solution, Task
from fairaudit_plugins.faircorels.workers import Workers

#: The share of a time limit that annealing leaves to the exact search.
_RESERVE = 0.2
#: The share of the moves that a fit makes when it has a model to start from.
_WARM = 0.3
_NOISE = 16_384


@dataclass(frozen=True)
class Mining:
    max_cardinality: int
    min_support: float
    max_antecedents: int


@dataclass(frozen=True)
class Searching:
    regularization: float
    max_rules: int | None
    rule_limits: RuleLimits
    policy: str
    max_nodes: float | None
    max_moves: float | None


@dataclass(frozen=True)
class Mined:
    """What every epsilon shares. ``labels`` says which of them ``monotone`` lets each condition have."""

    table: BitTable
    labels: Flags
    pool: Pool
    cardinality: int
    min_support: int


@dataclass(frozen=True)
class Fitted:
    """``rules`` and ``default`` mean something only if the outcome's cost is finite."""

    rules: list[Rule]
    default: int
    outcome: Outcome
    pool: Pool


def mine_rows(problem: Problem, table: BitTable, options: Mining) -> Mined:
    """A rehearsal proves nothing, so its pool has no conjunctions: annealing finds its own."""
    # Rounding first keeps 0.07 of 100 rows at 7.
    min_rows = max(1, math.ceil(round(options.min_support * len(problem.y), 6)))
    labels = monotone_labels(table.conditions, problem.monotone)
    kept = usable(table, labels, min_rows)
    table, labels = table.take(kept), labels[kept]
    cardinality = options.max_cardinality if problem.effort >= 1 else 1
    pool = mine(table, labels, cardinality, min_rows, options.max_antecedents, problem.expired)
    return Mined(table, labels, pool, options.max_cardinality, min_rows)


def fit_list(problem: Problem, mined: Mined, options: Searching, workers: Workers) -> Fitted:
    # What comes from another process may be read-only, and numba would compile every kernel again for that.
    table, labels = replace(mined.table, bits=np.array(mined.table.bits)), np.array(mined.labels)
    rows = len(problem.y)
    task = Task(
        table.everyone,
        np.array(table.starts),
        np.array(table.weights),
        table.sizes,
        rate_terms(problem.constraint),
        problem.constraint.limit,
        Costs(*map(float, (*problem.class_weights, options.regularization * rows))),
        options.rule_limits,
        rows if options.max_rules is None else int(options.max_rules),
        mined.min_support,
    )
    choices = Choices(table.bits, labels, sweep_of(table), np.random.default_rng(problem.seed).gumbel(size=_NOISE))
    moves = default_moves(task, choices, mined.cardinality) if options.max_moves is None else options.max_moves
    reserve = _RESERVE * problem.remaining()
    annealers = replace(workers, expired=lambda: problem.remaining() <= reserve < math.inf)
    start = _known_list(problem, task, mined)
    share = problem.effort * (_WARM if start.antecedents else 1)
    best = anneal_lists(task, choices, mined.cardinality, math.ceil(moves * share), start, problem.seed, annealers)
    outcome, pool = Outcome(best), mined.pool
    if problem.effort >= 1 or not moves:
        pool = pool.including(best.antecedents, table, labels)
        nodes = default_nodes(task, pool) if options.max_nodes is None else options.max_nodes
        outcome = search(
            task, problem.constraint, table, pool, best, options.policy, int(nodes * problem.effort), workers
        )
    default = outcome.best.labels[-1] if outcome.best.labels else 0
    return Fitted(_plain_rules(outcome.best, table), default, outcome, pool)


def _known_list(problem: Problem, task: Task, mined: Mined) -> Solution:
    """The list of the model to start from, where it is one that this search could hold."""
    known = known_rules(problem, mined.table)
    if not 0 < len(known) <= min(task.max_rules, LONGEST_CHAIN) or max(map(len, known)) > mined.cardinality:
        return Solution()
    return Solution(tuple(known), tuple(problem.start.rules_.labels.tolist()))


def _plain_rules(solution: Solution, table: BitTable) -> list[Rule]:
    """The rules, less every condition whose removal leaves each row with the rule that it had."""
    rules, left = [], table.everyone
    for antecedent, label in zip(solution.antecedents, solution.labels, strict=False):
        captured = table.cover(antecedent) & left
        needed = set(antecedent)
        for condition in antecedent:
            if len(needed) > 1 and (table.cover(needed - {condition}) & left == captured).all():
                needed.remove(condition)
        rules.append(Rule([table.conditions[index] for index in sorted(needed)], label))
        left &= ~captured
    return rules
