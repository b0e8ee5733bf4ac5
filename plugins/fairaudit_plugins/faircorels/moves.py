"""The annealer's move: take one rule out of a list, and score every replacement from the counts."""

from typing import NamedTuple

import numpy as np

from fairaudit.rules import (
    Bits,
    Flags,
    Floats,
    Ints,
    Sweep,
    admits,
    count,
    count_columns,
    count_of,
    kernel,
    tally,
    tally_columns,
    violation,
)
from fairaudit_plugins.faircorels.chains import (
    COST,
    PRICE,
    RECORD,
    VIOLATION,
    Chain,
    assess,
    conjoin,
    copy_rules,
    draw,
    may_have,
    open_rule,
    run_without,
)
from fairaudit_plugins.faircorels.task import TIE, Task, errors

#: A candidate may change the labels of later rules, and so be worse than it scored. Try this many.
_TRIES = 6


class Choices(NamedTuple):
    """The conditions that a rule may hold.

    Attributes:
        labels: (conditions, 2): whether ``monotone`` lets each be in a rule of label 0, and of label 1.
        noise: Gumbel noise. The least of some energies, each less some of it, is a draw from Boltzmann's law.
    """

    bits: Bits
    labels: Flags
    sweep: Sweep
    noise: Floats


class Candidates(NamedTuple):
    """The ways to finish the open rule. A step is ``2 * condition + label``, or -1 to do without the rule.

    Attributes:
        changed: For a rule of label 0 and of label 1, the rows whose prediction it would change, as
            ``count_columns`` gives them. ``tallies`` has the same by label.
        steps, energies, noises: Those that could be drawn, with the noise that each one's energy includes.
    """

    changed: Ints
    tallies: Ints
    steps: Ints
    energies: Floats
    noises: Floats


@kernel
def _score(
    task: Task, choices: Choices, chain: Chain, out: Candidates, rng: np.random.Generator,
    position: int, rules: int, ceiling: float, heat: float,
) -> tuple[int, int]:  # fmt: skip
    """List the candidates whose noisy energy is under the ceiling, once ``run_without`` has run.

    Returns how many there are, and the step that would set a record, or -1.
    """
    bits, labels, sweep, noise = choices
    changed, tallies, steps, energies, noises = out
    counts, selected, costs, limits, terms = chain.counts, chain.selected, task.costs, task.rule_limits, task.terms
    conditions, window, cover, base, positive = (
        sweep.conditions,
        changed.shape[2] - 1,
        chain.cover,
        chain.base,
        chain.positive,
    )
    first = min(max(draw(rng, len(conditions) + window) - window, 0), len(conditions) - window)
    for label in range(2):
        flip = np.uint64(0) - np.uint64(label)
        for word in range(len(base)):
            cover[word] = base[word] & (positive[word] ^ flip)
        count_columns(sweep, cover, first, changed[label])
        tally_columns(changed[label], tallies[label])
    conjoin(bits, chain.opened, position, task.everyone, cover)

    before = errors(selected, task.sizes, costs) + costs.rule * rules
    price, record, winner, listed = chain.gauges[PRICE], chain.gauges[RECORD] - TIE, -1, 0
    shift = draw(rng, len(noise) - 4 * window)
    for label in range(2):
        if not may_have(labels, chain.opened, position, label):
            continue
        sign, own, other, by_block = 2 * label - 1, tallies[label], tallies[1 - label], changed[label]
        for side in range(2):
            for column in range(window):
                negatives, positives = count_of(own, 0, column, side), count_of(own, 1, column, side)
                cost = before + sign * (costs.false_positive * negatives - costs.false_negative * positives)
                shift += 1
                energy = cost - heat * noise[np.uint64(shift - 1)]
                condition = conditions[first + column, side]
                if (energy >= ceiling and cost >= record) or condition < 0 or not labels[condition, label]:
                    continue
                negatives += count_of(other, 0, column, side)
                positives += count_of(other, 1, column, side)
                if not admits(limits, label, negatives, positives):
                    continue
                for block in range(len(counts)):
                    counts[block] = selected[block] + sign * count_of(by_block, block, column, side)
                excess = violation(counts, terms, task.limit)
                best = excess == 0 and cost < record
                if energy + price * excess >= ceiling and not best:
                    continue
                if negatives + positives < task.min_support:
                    count(bits[condition], cover, task.starts, task.weights, counts)
                    if sum(tally(counts)) < task.min_support:
                        continue
                steps[listed], noises[listed] = 2 * condition + label, energy - cost
                energies[listed] = energy + price * excess
                listed += 1
                if best:
                    record, winner = cost, 2 * condition + label
    return listed, winner


@kernel
def _finish(opened: Ints, trial: Ints, position: int, slot: int, rules: int, step: int) -> None:
    """Make the trial list from the opened one and a step."""
    copy_rules(opened, np.int64(0), trial, np.int64(0), rules + 1)
    if step < 0:
        copy_rules(opened, position + 1, trial, position, rules - position)
    else:
        trial[position, 0], trial[position, slot] = step % 2, step // 2


@kernel
def anneal(
    task: Task, choices: Choices, chain: Chain, candidates: Candidates, rng: np.random.Generator,
    heats: Floats, rise: float, fall: float,
) -> None:  # fmt: skip
    """Make one move at each temperature. Unfairness has a price, which rises while the list is unfair."""
    bits, labels, _, noise = choices
    _, _, steps, energies, noises = candidates
    gauges, opened = chain.gauges, chain.opened
    rows = sum(tally(task.sizes))
    for heat in heats:
        position, slot, rules = open_rule(chain.current, opened, rng, len(bits))
        run_without(task, bits, chain, rules, position)
        price = gauges[PRICE]
        staying = gauges[COST] + price * gauges[VIOLATION] - heat * noise[draw(rng, len(noise))]
        without = errors(chain.selected, task.sizes, task.costs) + task.costs.rule * (rules - 1)
        without += price * violation(chain.selected, task.terms, task.limit)
        listed, winner = _score(task, choices, chain, candidates, rng, position, rules, staying, heat)
        steps[listed], noises[listed] = -1, -heat * noise[draw(rng, len(noise))]
        energies[listed] = without + noises[listed]
        if winner >= 0:
            _finish(opened, chain.trial, position, slot, rules, winner)
            assess(task, bits, labels, chain)
        for _ in range(_TRIES):
            entry = 0
            for other in range(listed + 1):
                entry = other if energies[other] < energies[entry] else entry
            if energies[entry] >= staying:
                break
            _finish(opened, chain.trial, position, slot, rules, steps[entry])
            cost, excess = assess(task, bits, labels, chain)
            if cost + price * excess + noises[entry] < staying:
                copy_rules(chain.trial, np.int64(0), chain.current, np.int64(0), len(opened))
                gauges[COST], gauges[VIOLATION] = cost, excess
                break
            energies[entry] = np.inf
        price *= rise if gauges[VIOLATION] > 0 else 1 / fall
        # A list that is unfair at any price is stuck, and only a low price lets it move on.
        gauges[PRICE] = max(price * (price < 1e2 * rows), 1e-3 * rows)
