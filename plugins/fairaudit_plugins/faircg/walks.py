"""A rule set under annealing: how it is held, and how a step changes it."""

from typing import NamedTuple

import numpy as np

from fairaudit.rules import Bits, Floats, Ints, kernel

#: What may end a stem in place of a literal: nothing, or the whole rule's removal. ``STAY`` is no step at all.
WHOLE, REMOVE, STAY = -1, -2, -3
#: The shares of the steps that change a literal, add one, and copy a rule. The rest start from a stem.
_CHANGE, _GROW, _COPY = 0.45, 0.15, 0.1


class Walk(NamedTuple):
    """The current rule set and the best fair one. A row is a rule's length, then its literals.

    The rules in use come first, up to a row of length 0. ``figures`` holds the current loss and unfairness,
    the penalty on unfairness, the price of complexity, and the rank of the best set.
    """

    rules: Ints
    best: Ints
    covers: Bits
    figures: Floats


@kernel
def extent(rules: Ints) -> tuple[int, int]:
    """The number of rules in use, and their complexity."""
    n_rules = size = 0
    while rules[n_rules, 0]:
        size += 1 + rules[n_rules, 0]
        n_rules += 1
    return n_rules, size


@kernel
def propose(rules: Ints, n_rules: int, room: int, stems: Ints, draw: Floats, stem: Ints) -> int:
    """Write the literals that the new rule starts with into ``stem``. Return the row that it would take."""
    row = int(draw[1] * n_rules)
    kept = n_rules > 0 and draw[0] < _CHANGE + _GROW
    if kept or (n_rules > 0 and draw[0] > 1 - _COPY):
        source, origin = rules, row if kept else int(draw[2] * n_rules)
    else:
        source, origin = stems, int(draw[2] * len(stems))
    length = source[origin, 0]
    whole = (draw[0] >= _CHANGE if kept else draw[4] < 0.3) and length < len(stem) - 1
    dropped = -1 if whole else int(draw[3] * length)
    stem[0] = 0
    for place in range(length):
        if place != dropped:
            stem[0] += 1
            stem[stem[0]] = source[origin, 1 + place]
    return row if kept or stem[0] + 2 > room else n_rules


@kernel
def replace_rule(rules: Ints, n_rules: int, row: int, stem: Ints, literal: int) -> None:
    """Set a row to the stem and one more literal. On removal, the last rule takes its row."""
    if literal == REMOVE:
        for place in range(rules.shape[1]):
            rules[row, place] = rules[max(row, n_rules - 1), place]
        rules[max(row, n_rules - 1), 0] = 0
        return
    for place in range(stem[0] + 1):
        rules[row, place] = stem[place]
    if literal != WHOLE:
        rules[row, 0] += 1
        rules[row, rules[row, 0]] = literal


@kernel
def cover_of(bits: Bits, everyone: Bits, rule: Ints, out: Bits) -> None:
    for word in range(len(out)):
        out[word] = everyone[word]
    for place in range(1, rule[0] + 1):
        literal = np.uint64(rule[place])
        for word in range(len(out)):
            out[word] &= bits[literal, word]
