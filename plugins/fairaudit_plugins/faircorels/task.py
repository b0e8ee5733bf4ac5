"""The problem as the kernels read it, and a list as they return it. Costs are in misclassified rows, by weight."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from fairaudit.rules import Bits, Ints, RuleLimits, Terms, kernel, tally

#: Costs that differ by less than this many rows are equal.
TIE = 1e-7

#: The indices of the conditions that must all hold.
Antecedent = tuple[int, ...]


class Costs(NamedTuple):
    """What a false positive, a false negative and a rule each add to the objective."""

    false_positive: float
    false_negative: float
    rule: float


class Task(NamedTuple):
    """Minimise the cost of errors and rules, subject to ``gap(selected, terms) <= limit``.

    Every rule and the default keep to ``rule_limits``. An antecedent covers at least ``min_support`` rows.
    """

    everyone: Bits
    starts: Ints
    weights: Ints
    sizes: Ints
    terms: Terms
    limit: float
    costs: Costs
    rule_limits: RuleLimits
    max_rules: int
    min_support: int


@dataclass(frozen=True)
class Solution:
    """A fair list. The last label is the default's. An infinite cost means that none is known."""

    antecedents: tuple[Antecedent, ...] = ()
    labels: tuple[int, ...] = ()
    cost: float = math.inf


@kernel
def errors(selected: Ints, sizes: Ints, costs: Costs) -> float:
    """The cost of the false positives and false negatives, from each block's rows that are predicted positive."""
    false_positives, true_positives = tally(selected)
    return costs.false_positive * false_positives + costs.false_negative * (tally(sizes)[1] - true_positives)
