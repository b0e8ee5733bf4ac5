"""The kernels of the local search. One step takes a rule out and scores every literal that could end it."""

from typing import NamedTuple

import numpy as np

from fairaudit.rules import (
    Bits,
    Floats,
    Ints,
    RuleLimits,
    Sweep,
    Terms,
    admits,
    count,
    count_columns,
    count_of,
    kernel,
    popcount,
    tally,
    tally_columns,
    violation,
)
from fairaudit_plugins.faircg.formulation import TIE, default_fits
from fairaudit_plugins.faircg.walks import REMOVE, STAY, WHOLE, Walk, cover_of, extent, propose, replace_rule

#: The uniform random numbers that one step reads.
DRAWS = 6
#: The entries of ``Walk.figures``.
_LOSS, _UNFAIRNESS, _PENALTY, _PRICE, _BEST = range(5)
#: How far a step moves the penalty on unfairness, and the price of complexity.
_ADAPT = 0.01


class Landscape(NamedTuple):
    """A ``Formulation`` as arrays. A row of ``stems`` is a rule: its length, then its literals."""

    bits: Bits
    sweep: Sweep
    everyone: Bits
    sizes: Ints
    costs: Floats
    terms: Terms
    proxy_terms: Terms
    stems: Ints
    noise: Floats
    limits: RuleLimits
    label: int
    limit: float
    charge: float
    missed: float
    complexity: int
    hamming: bool


class Scratch(NamedTuple):
    """Working space. The "rest" is the rule set without the rule that a step replaces.

    Attributes:
        rest, shared, stem_rows, rows: The rows of the rest, of two or more of its rules, of the stem, and spare.
        before: (2, blocks): the rest's rows as a union, and as a sum over its rules.
        added, tallies: What each candidate adds to those two, as ``count_columns`` gives it, and by label.
    """

    stem: Ints
    rest: Bits
    shared: Bits
    stem_rows: Bits
    rows: Bits
    before: Ints
    added: Ints
    tallies: Ints
    counts: Ints


@kernel
def _count_candidates(land: Landscape, covers: Bits, n_rules: int, row: int, scratch: Scratch) -> None:
    """Fill the scratch space for every way to replace ``row`` by the stem and one more literal."""
    stem, rest, shared, stem_rows, rows, before, added, tallies, counts = scratch
    starts, weights = land.sweep.starts, land.sweep.weights
    for block in range(len(counts)):
        before[1, block] = 0
    for word in range(len(rest)):
        rest[word] = shared[word] = 0
    for other in range(n_rules):
        if other != row:
            for word in range(len(rest)):
                shared[word] |= rest[word] & covers[other, word]
                rest[word] |= covers[other, word]
            if land.hamming:
                count(covers[other], covers[other], starts, weights, counts)
                for block in range(len(counts)):
                    before[1, block] += counts[block]
    count(rest, rest, starts, weights, before[0])
    cover_of(land.bits, land.everyone, stem, stem_rows)
    for word in range(len(rest)):
        rows[word] = stem_rows[word] & ~rest[word]
    for kind in range(1 + land.hamming):
        count_columns(land.sweep, stem_rows if kind else rows, np.int64(0), added[kind])
        tally_columns(added[kind], tallies[kind])


@kernel
def _crowds_out(land: Landscape, covers: Bits, n_rules: int, row: int, literal: int, scratch: Scratch) -> bool:
    """Whether the new rule would leave another with too few rows of its own."""
    if land.limits.min_rows == 1 or literal == REMOVE:
        return False
    ending, weights = land.everyone if literal == WHOLE else land.bits[literal], land.sweep.weights
    stem_rows, shared = scratch.stem_rows, scratch.shared
    for other in range(n_rules):
        lacking, word = land.limits.min_rows * (other != row), 0
        while lacking > 0 and word < len(weights):
            lacking -= popcount(covers[other, word] & ~(shared[word] | stem_rows[word] & ending[word])) * weights[word]
            word += 1
        if lacking > 0:
            return True
    return False


@kernel
def _choose(
    land: Landscape, walk: Walk, scratch: Scratch, n_rules: int, row: int, size: int, shift: int, temperature: float
) -> tuple[int, int]:
    """The literal that the walk takes, and the one that sets a record. Either may be ``STAY``."""
    rules, _, covers, figures = walk
    stem, _, _, stem_rows, _, before, added, tallies, counts = scratch
    label, hamming, limits, noise = land.label, int(land.hamming), land.limits, land.noise
    conditions, terms, proxy_terms = land.sweep.conditions, land.terms, land.proxy_terms
    width, gain, cost = len(conditions), land.costs[label], land.costs[1 - label]
    targets, others, plain, summed = tallies[0], tallies[hamming], added[0], added[1]
    loss_before = land.missed + gain * tally(before[0])[label] + cost * tally(before[hamming])[1 - label]
    stem_reach = targets[label, width] + others[1 - label, width]
    kept = size - (1 + rules[row, 0] if row < n_rules else 0)
    price, penalty, best = land.charge + figures[_PRICE], figures[_PENALTY], figures[_BEST]
    least = figures[_LOSS] + price * size + penalty * figures[_UNFAIRNESS] - temperature * noise[shift]
    chosen = record = STAY
    # The last column holds all the stem's rows, so it is the stem as it is, and its opposite is no rule.
    for column in range(width, -1, -1):
        for side in range(1, -1, -1):
            literal = conditions[column, side] if column < width else REMOVE if side else WHOLE
            total = kept + (0 if literal == REMOVE else stem[0] + 1 + (column < width))
            hits, misses = count_of(targets, label, column, side), count_of(others, 1 - label, column, side)
            loss = loss_before + gain * hits + cost * misses
            shift += 1
            energy = loss + price * total - temperature * noise[np.uint64(shift)]
            rank = loss + (land.charge + TIE) * total
            if (energy >= least and rank >= best) or total > land.complexity or (column < width and literal < 0):
                continue
            if literal != REMOVE:
                # A rule must add rows and have a literal, and any further literal must exclude some rows.
                idle = literal == WHOLE if stem[0] == 0 else literal != WHOLE and hits + misses == stem_reach
                own = hits + count_of(targets, 1 - label, column, side)
                if idle or hits + misses == 0 or own < limits.min_rows > 1:
                    continue
            for block in range(len(counts)):
                counts[block] = before[0, block] + count_of(plain, block, column, side)
            unfairness = violation(counts, terms, land.limit)
            negatives, positives = tally(counts)
            if len(proxy_terms):
                for block in range(len(counts)):
                    counts[block] = before[1, block] + count_of(summed, block, column, side)
                unfairness += violation(counts, proxy_terms, land.limit)
            better = unfairness == 0 and rank < best
            better = better and (total == 0 or default_fits(limits, label, land.sizes, negatives, positives))
            if not better and energy + penalty * unfairness >= least:
                continue
            if literal != REMOVE and limits.most_odds < np.inf:
                ending = stem_rows if literal == WHOLE else land.bits[literal]
                count(ending, stem_rows, land.sweep.starts, land.sweep.weights, counts)
                negatives, positives = tally(counts)
                if not admits(limits, label, negatives, positives):
                    continue
            if _crowds_out(land, covers, n_rules, row, literal, scratch):
                continue
            if better:
                record, best = literal, rank
            if energy + penalty * unfairness < least:
                chosen, least = literal, energy + penalty * unfairness
                figures[_LOSS], figures[_UNFAIRNESS] = loss, unfairness
    figures[_BEST] = best
    return chosen, record


@kernel
def anneal(land: Landscape, walk: Walk, scratch: Scratch, draws: Floats, heat: Floats) -> None:
    """Take a step at each temperature in ``heat``.

    A step draws among its candidates with Boltzmann probabilities, by adding Gumbel noise and taking the
    least. Unfair sets may be visited at a penalty, which rises while the walk is unfair and falls while it is
    fair. Complexity has a price in the same way, which keeps room for new rules. The best fair candidate is
    kept whether or not the walk goes there.
    """
    rules, best, covers, figures = walk
    stem, shifts = scratch.stem, len(land.noise) - 2 * len(land.sweep.conditions) - 3
    for step in range(len(heat)):
        n_rules, size = extent(rules)
        row = propose(rules, n_rules, land.complexity - size, land.stems, draws[step], stem)
        _count_candidates(land, covers, n_rules, row, scratch)
        chosen, record = _choose(land, walk, scratch, n_rules, row, size, int(draws[step, 5] * shifts), heat[step])
        if record != STAY:
            for other in range(n_rules + 2):
                for place in range(rules.shape[1]):
                    best[other, place] = rules[other, place]
            replace_rule(best, n_rules, row, stem, record)
        if chosen != STAY:
            replace_rule(rules, n_rules, row, stem, chosen)
            cover_of(land.bits, land.everyone, rules[row], covers[row])
        penalty = figures[_PENALTY] * (1 + (_ADAPT if figures[_UNFAIRNESS] else -_ADAPT))
        figures[_PENALTY] = min(max(penalty, 1.0), 1e3 * (land.missed + 1))
        tight = size > land.complexity - 2
        figures[_PRICE] = max(0.0, figures[_PRICE] + heat[step] * (_ADAPT if tight else -_ADAPT))
