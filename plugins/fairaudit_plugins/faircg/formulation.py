"""The problem for rules of one class: exactly, on counts, and as the rows of a linear program."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from fairaudit.learning import Constraint
from fairaudit.rules import (
    RATIO,
    SHARE,
    Flags,
    Floats,
    Ints,
    RuleLimits,
    Terms,
    admits,
    kernel,
    rate_terms,
    tally,
    violation,
)
from fairaudit_plugins.faircg.coverage import Clause, Coverage, size_of

#: A charge on complexity that is too small to outweigh one error.
TIE = 1e-6
#: A solver's coefficients stay below two to this power.
_SOLVER_BITS = 15


@dataclass(frozen=True)
class MasterRows:
    """The objective (row 0) and the fairness rows, over two counts for each block.

    ``on_union`` weighs a block's rows that any rule covers. ``on_sum`` weighs them once for every rule that
    covers them. The sets of one inequality share a free variable, the foot of the window that their rates lie in.
    Fairness row i is ``low[i] ≤ ... − scale[i] · foot[inequality[i]] ≤ high[i]``, and either end may be infinite.
    """

    on_union: Floats
    on_sum: Floats
    missed: float
    low: Floats
    high: Floats
    scale: Floats
    inequality: Ints

    def per(self, unit: float) -> "MasterRows":
        """The same rows, counting in units of so many training rows."""
        return replace(self, **{name: part / unit for name, part in vars(self).items() if name != "inequality"})


@kernel
def default_fits(limits: RuleLimits, label: int, sizes: Ints, negatives: int, positives: int) -> bool:
    """Whether the rows that rules of this label leave, having covered so many, may have the other label."""
    all_negatives, all_positives = tally(sizes)
    negatives, positives = all_negatives - negatives, all_positives - positives
    return admits(limits, 1 - label, negatives, positives) or (negatives + positives == 0 and limits.min_rows == 1)


@dataclass(frozen=True)
class Formulation:
    """Minimise ``loss + charge × complexity`` over the fair sets of rules that predict ``label``.

    The rows of that label are the targets, and the rest are the others. The loss is the targets that no rule
    covers, plus the others that one does. Hamming loss counts such a row once for every rule that covers it.

    Attributes:
        complexity: The bound C on rules plus literals.
        cardinality: The bound D on the literals of one rule.
        limits: They hold for all the rows that a rule covers, and for those that none does. A least number of
            rows above 1 must also be covered by each rule alone.
    """

    coverage: Coverage
    constraint: Constraint
    label: int
    complexity: int
    cardinality: int
    hamming: bool = False
    charge: float = 0.0
    limits: RuleLimits = field(default_factory=RuleLimits)
    class_weights: tuple[float, float] = (1.0, 1.0)

    @property
    def max_rules(self) -> int:
        return self.complexity // 2

    @property
    def max_literals(self) -> int:
        return min(self.cardinality, self.complexity - 1, self.coverage.n_literals)

    @property
    def unit(self) -> float:
        """The training rows that count as one in a solver, whose tolerances are absolute. It is a power of two."""
        return float(1 << max(0, int(self.coverage.sizes.sum()).bit_length() - _SOLVER_BITS))

    @cached_property
    def others(self) -> Flags:
        """For each block, whether it holds the others."""
        return np.asarray(np.arange(len(self.coverage.sizes)) % 2 != self.label)

    @cached_property
    def costs(self) -> Floats:
        """For each block, what covering one of its rows adds to the loss: its weight, or less that for a target."""
        return np.where(self.others, float(self.class_weights[1 - self.label]), -self.class_weights[self.label])

    @cached_property
    def missed(self) -> float:
        """The loss of the empty set."""
        return float(self.class_weights[self.label] * self.coverage.sizes[self.label :: 2].sum())

    @cached_property
    def terms(self) -> Terms:
        """The constraint, as functions of the rows covered."""
        return rate_terms(self.constraint, self.label)

    @cached_property
    def proxy_terms(self) -> Terms:
        """The rates that Hamming loss also bounds by their proxy: those that read the others alone."""
        return self.terms[self._reads_others_alone & self.hamming]

    @property
    def _linear(self) -> Flags:
        return np.asarray((self.terms["below0"][:, 0] == 0) & (self.terms["below1"][:, 0] == 0))

    @property
    def _reads_others_alone(self) -> Flags:
        return np.asarray(self._linear & (self.terms[f"above{self.label}"][:, 0] == 0))

    def admitted(self, rules: Sequence[Clause]) -> list[Clause]:
        """The rules that keep to the limits when alone."""
        counts = self.coverage.table.count(self.coverage.covers(rules))
        return [rule for rule, own in zip(rules, counts, strict=True) if admits(self.limits, self.label, *tally(own))]

    def sensible(self, rules: Sequence[Clause]) -> bool:
        """Whether a rule set keeps to the limits. The empty one always does."""
        if not rules:
            return True
        covers, count = self.coverage.covers(rules), self.coverage.table.count
        unions = np.bitwise_or.accumulate(covers)
        own = count(covers, ~np.bitwise_or.reduce(unions[:-1] & covers[1:])).sum(axis=1)
        return (
            len(self.admitted(rules)) == len(rules)
            and not own.min() < self.limits.min_rows > 1
            and default_fits(self.limits, self.label, self.coverage.sizes, *tally(count(unions[-1])))
        )

    def counts(self, rules: Sequence[Clause]) -> tuple[Ints, Ints]:
        """For each block: the rows that any rule covers, and the sum over the rules of those it covers."""
        covers = self.coverage.covers(rules)
        count = self.coverage.table.count
        return count(np.bitwise_or.reduce(covers)), count(covers).sum(axis=0)

    def score(self, rules: Sequence[Clause]) -> tuple[float, float]:
        """The loss of a rule set, and its distance from fairness, which is 0 exactly when it is fair."""
        union, summed = self.counts(rules)
        limit = self.constraint.limit
        loss = self.missed + np.where(self.others & self.hamming, summed, union) @ self.costs
        return round(float(loss), 9), violation(union, self.terms, limit) + violation(summed, self.proxy_terms, limit)

    def objective(self, rules: Sequence[Clause]) -> float:
        """The objective of a rule set, which is infinite if the set is unfair, too complex or not sensible."""
        loss, unfairness = self.score(rules)
        size = size_of(rules)
        return (
            math.inf if unfairness or size > self.complexity or not self.sensible(rules) else loss + self.charge * size
        )

    def rank(self, rules: Sequence[Clause]) -> float:
        """The objective, with ties going to the simpler set."""
        return self.objective(rules) + TIE * size_of(rules)

    def proxy_gap(self, rules: Sequence[Clause]) -> float | None:
        """Under Hamming loss, the gap between groups in the rules that cover one of the others, on average."""
        sizes, summed = (counts[:-2][1 - self.label :: 2] for counts in (self.coverage.sizes, self.counts(rules)[1]))
        if not self.hamming or np.count_nonzero(sizes) < 2:
            return None
        return float(np.ptp(summed[sizes > 0] / sizes[sizes > 0]))

    def linear_rows(self, generating: bool = False) -> MasterRows:
        """The model as the master problems hold it. Rates that are not linear are left out, which relaxes it.

        With ``generating``, the others are counted by sum everywhere. Otherwise the slack in their big-M rows
        makes false positives and fairness nearly free, and the duals say nothing about either.
        """
        weights, bounds, owners = [self.costs], [(0.0, 0.0, 0.0)], [-1]
        for index in np.flatnonzero(self._linear).tolist():
            terms = self.terms[index]
            for first in np.unique(terms["first"][terms["first"] >= 0]):
                members, term = terms["first"] == first, terms[first]
                row = np.zeros(len(self.costs))
                row[: 2 * len(members)] = np.outer(members, [term["above0"], term["above1"]]).ravel()
                size = terms["below"][members].sum()
                constant, width = terms["above"][members].sum() + size * term["offset"], size * term["allowed"]
                for times, low, high, scale in _window(term, size, width):
                    weights.append(times * row)
                    bounds.append((low - times * constant, high - times * constant, scale))
                    owners.append(index)
        summing = (np.append(self._reads_others_alone, True)[owners] & self.hamming) | generating
        by_sum = np.outer(summing, self.others)
        on_union, on_sum = np.where(by_sum, 0.0, weights), np.where(by_sum, weights, 0.0)
        low, high, scale = np.array(bounds).T
        return MasterRows(on_union, on_sum, self.missed, low, high, scale, np.array(owners))


def _window(term: Terms, size: float, width: float) -> list[tuple[float, float, float, float]]:
    """The rows that hold a set's numerator in its window: a multiple of it, two ends, and the foot's scale."""
    if term["kind"] == SHARE:
        return [(1, size * term["centre"] - width, size * term["centre"] + width, 0)]
    if term["kind"] == RATIO:
        return [(1, 0, math.inf, size), (1 - term["allowed"], -math.inf, 0, size)]
    return [(1, 0, width, size)]
