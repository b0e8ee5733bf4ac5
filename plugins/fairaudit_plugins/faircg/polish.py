"""Local search on exact counts: annealing from a given rule set, then removing what it does not need."""

import math
from collections.abc import Sequence

import numpy as np

from fairaudit.rules import Ints
from fairaudit_plugins.faircg.annealing import DRAWS, Landscape, Scratch, anneal
from fairaudit_plugins.faircg.budget import Budget
from fairaudit_plugins.faircg.coverage import Clause
from fairaudit_plugins.faircg.formulation import Formulation
from fairaudit_plugins.faircg.walks import Walk

#: Temperatures, in errors for each root of the number of rows: chance moves a count by about that root.
HOT, WARM, COLD = 0.06, 0.025, 0.005


def polish(
    problem: Formulation,
    start: Sequence[Clause],
    pool: Sequence[Clause],
    heat: float,
    rng: np.random.Generator,
    budget: Budget,
) -> list[Clause]:
    """The best fair rule set met on a walk from ``start``, or ``start`` itself, which may be unfair."""
    if budget.expired():
        return list(start)
    coverage = problem.coverage
    n_blocks, n_rows = len(coverage.sizes), int(coverage.sizes.sum())
    shape = (problem.max_rules + 2, problem.max_literals + 1)
    covers = np.zeros((shape[0], coverage.n_words), dtype=np.uint64)
    covers[: len(start)] = coverage.covers(start)
    figures = np.array([*problem.score(start), n_rows / 10, 0.0, problem.rank(start)])
    walk = Walk(_as_rows(start, shape), _as_rows(start, shape), covers, figures)
    rest, shared, stem_rows, spare = np.zeros((4, coverage.n_words), dtype=np.uint64)
    added, tallies = (np.zeros((2, rows, len(coverage.sweep.conditions) + 1), np.int64) for rows in (n_blocks, 2))
    stem, before, counts = (np.zeros(size, dtype=np.int64) for size in (shape[1], (2, n_blocks), n_blocks))
    scratch = Scratch(stem, rest, shared, stem_rows, spare, before, added, tallies, counts)
    land, steps = _landscape(problem, pool, rng), budget.steps
    for first in range(0, steps, budget.steps_a_call):
        if budget.expired():
            break
        progress = np.arange(first, min(first + budget.steps_a_call, steps)) / steps
        temperatures = math.sqrt(n_rows) * heat / (1 + progress * (heat / COLD - 1))
        anneal(land, walk, scratch, rng.random((len(progress), DRAWS)), temperatures)
    rows = walk.best[: walk.best[:, 0].argmin()].tolist()
    return [tuple(sorted(row[1 : 1 + row[0]])) for row in rows]


def simplify(problem: Formulation, rules: Sequence[Clause]) -> list[Clause]:
    """Drop rules and literals, one at a time, for as long as the set stays fair and gets no worse."""
    rules = list(rules)
    while rules:
        simpler = []
        for index, rule in enumerate(rules):
            rest = [*rules[:index], *rules[index + 1 :]]
            simpler.append(rest)
            simpler += [[*rest, rule[:i] + rule[i + 1 :]] for i in range(len(rule)) if len(rule) > 1]
        rank = problem.rank(rules)
        better = next((candidate for candidate in simpler if problem.rank(candidate) < rank), None)
        if better is None:
            break
        rules = better
    return sorted(rules)


def _landscape(problem: Formulation, pool: Sequence[Clause], rng: np.random.Generator) -> Landscape:
    coverage = problem.coverage
    # New rules grow from the pool's rules and from single literals about equally often.
    singles = [(literal,) for literal in range(coverage.n_literals)]
    stems = [*pool] * max(1, len(singles) // max(1, len(pool))) + singles * max(1, len(pool) // len(singles))
    return Landscape(
        bits=coverage.bits,
        sweep=coverage.sweep,
        everyone=coverage.everyone,
        sizes=coverage.sizes,
        costs=problem.costs,
        terms=problem.terms,
        proxy_terms=problem.proxy_terms,
        stems=_as_rows(stems, (len(stems), problem.max_literals + 1)),
        noise=rng.gumbel(size=2 * coverage.n_literals + 8192),
        limits=problem.limits,
        label=problem.label,
        limit=problem.constraint.limit,
        charge=problem.charge,
        missed=problem.missed,
        complexity=problem.complexity,
        hamming=problem.hamming,
    )


def _as_rows(rules: Sequence[Clause], shape: tuple[int, int]) -> Ints:
    rows = np.zeros(shape, dtype=np.int64)
    for row, rule in zip(rows, rules, strict=False):
        row[: 1 + len(rule)] = (len(rule), *rule)
    return rows
