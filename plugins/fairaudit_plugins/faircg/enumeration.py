"""Small problems solved outright: list every rule, then branch and bound over the rule sets."""

from collections.abc import Sequence

import numpy as np

from fairaudit.rules import Bits, Floats, Ints, RuleLimits, Terms, kernel, popcount, tally, violation
from fairaudit_plugins.faircg.coverage import Clause, Coverage, first_of_each
from fairaudit_plugins.faircg.formulation import TIE, Formulation, default_fits

#: Listing gives up past this many rules, or candidates of one length, or words in their bitsets.
_RULES, _CANDIDATES, _WORDS = 5000, 25_000, 2_000_000


def list_rules(coverage: Coverage, max_literals: int) -> list[Clause] | None:
    """The shortest rule for each set of rows that a rule can cover, shortest first. None if there are many."""
    rules: list[Clause] = []
    level: list[Clause] = [()]
    seen = {bytes(8 * coverage.n_words)}
    for _ in range(max_literals):
        n_candidates = len(level) * coverage.n_literals
        if n_candidates > _CANDIDATES or n_candidates * coverage.n_words > _WORDS:
            return None
        covers = (coverage.covers(level)[:, None] & coverage.bits).reshape(-1, coverage.n_words)
        new = first_of_each(covers, seen, _RULES - len(rules) + 1)
        if len(rules) + len(new) > _RULES:
            return None
        parents, literals = np.divmod(new, coverage.n_literals)
        level = [tuple(sorted((*level[p], j))) for p, j in zip(parents, literals.tolist(), strict=True)]
        rules += level
    return rules


def best_rule_set(
    problem: Formulation, rules: Sequence[Clause], unavoidable: Bits, to_beat: float, work: int
) -> tuple[list[Clause] | None, bool]:
    """The best fair set of ``rules`` whose rank is below ``to_beat``, if any, and whether the search ended."""
    coverage, rules = problem.coverage, problem.admitted(rules)
    covers = coverage.covers(rules)
    depths = problem.max_rules + 2
    best = np.full(depths, -1)
    finished = _branch_and_bound(
        (covers, coverage.table.count(covers), np.array([1 + len(rule) for rule in rules], dtype=np.int64)),
        (coverage.weights, coverage.blocks, unavoidable),
        (problem.costs, problem.terms, problem.proxy_terms, problem.constraint.limit),
        (problem.missed, problem.complexity, problem.charge + TIE, problem.hamming),
        (problem.limits, problem.label, coverage.sizes),
        (
            np.zeros(depths, dtype=np.int64),
            np.zeros(depths, dtype=np.int64),
            np.zeros((depths, coverage.n_words), dtype=np.uint64),
            np.zeros((depths + 1, len(problem.costs)), dtype=np.int64),
        ),
        to_beat - TIE / 2,
        work // (coverage.n_words + 4 * len(problem.costs)),
        best,
    )
    return [rules[k] for k in best if k >= 0] or None, finished


@kernel
def _crowded(covers: Bits, following: Ints, weights: Ints, min_rows: int) -> bool:
    """Whether one of the rules just before those ``following`` has too few rows that no other covers."""
    for rule in following[: len(following) * (min_rows > 1)]:
        own = 0
        for word in range(len(weights)):
            alone = covers[rule - 1, word]
            for other in following:
                alone &= ~covers[other - 1, word] if other != rule else alone
            own += popcount(alone) * weights[word]
        if own < min_rows:
            return True
    return False


@kernel
def _branch_and_bound(
    rules: tuple[Bits, Ints, Ints],
    rows: tuple[Ints, Ints, Bits],
    fairness: tuple[Floats, Terms, Terms, float],
    terms_of_loss: tuple[float, int, float, bool],
    sense: tuple[RuleLimits, int, Ints],
    stack: tuple[Ints, Ints, Bits, Ints],
    to_beat: float,
    max_nodes: int,
    best: Ints,
) -> bool:
    """Depth first over the non-empty sets of rules in ascending order. Return whether it saw them all.

    More rules uncover nobody, so every superset pays for the others already covered, and for the unavoidable
    errors among the rows not yet covered. A rule that adds no row changes nothing but a proxy. And a
    rule with too few rows of its own has no more in a superset.
    """
    covers, own, sizes = rules
    weights, blocks, unavoidable = rows
    costs, terms, proxy_terms, limit = fairness
    missed, complexity, charge, hamming = terms_of_loss
    limits, label, all_rows = sense
    following, spent, unions, sums = stack
    union, depth = sums[-1], 0
    for _ in range(max_nodes):
        while following[depth] == len(sizes) or spent[depth] + sizes[following[depth]] > complexity:
            depth -= 1
            if depth < 0:
                return True
        rule = following[depth]
        following[depth] += 1
        size = spent[depth] + sizes[rule]
        for block in range(len(costs)):
            union[block] = 0
            sums[depth + 1, block] = sums[depth, block] + own[rule, block]
        bound, loss, adds = charge * size, missed + charge * size, len(proxy_terms) > 0
        for word in range(len(weights)):
            merged = unions[depth + 1, word] = unions[depth, word] | covers[rule, word]
            adds |= merged != unions[depth, word]
            union[blocks[word]] += popcount(merged) * weights[word]
            bound += popcount(unavoidable[word] & ~merged) * weights[word] * abs(costs[blocks[word]])
        for block in range(len(costs)):
            counted = sums[depth + 1, block] if hamming and costs[block] > 0 else union[block]
            loss += costs[block] * counted
            bound += costs[block] * counted if costs[block] > 0 else 0
        if not adds or bound >= to_beat or _crowded(covers, following[: depth + 1], weights, limits.min_rows):
            continue
        negatives, positives = tally(union)
        better = loss < to_beat and default_fits(limits, label, all_rows, negatives, positives)
        if better and violation(union, terms, limit) + violation(sums[depth + 1], proxy_terms, limit) == 0:
            to_beat = loss - TIE / 2
            for place in range(len(best)):
                best[place] = following[place] - 1 if place <= depth else -1
        depth += 1
        following[depth], spent[depth] = rule + 1, size
    return False
