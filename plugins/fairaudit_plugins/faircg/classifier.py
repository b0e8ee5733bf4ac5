"""The faircg estimator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fairaudit.errors import InputError
from fairaudit.learning import Metric, Problem, check_number
from fairaudit.rules import Binarizer, Bits, BitTable, RuleClassifier, RuleSet
from fairaudit_plugins.faircg.budget import Budget, Clock
from fairaudit_plugins.faircg.coverage import Coverage, first_of_each
from fairaudit_plugins.faircg.formulation import Formulation
from fairaudit_plugins.faircg.phases import Pool, Solver
from fairaudit_plugins.faircg.pricing import price_by_search
from fairaudit_plugins.faircg.pricing_program import price_by_program

MAX_COMPLEXITY = 500
#: With no more conditions than this, a rule set has little room to fit noise, and complexity is free.
_FEW_CONDITIONS = 20
_LABELS = {"either": (1, 0), "positive": (1,), "negative": (0,)}
_CHOICES = {"loss": ("zero_one", "hamming"), "rules_for": (None, *_LABELS), "pricing": ("search", "scip")}


@dataclass(frozen=True)
class Prepared:
    """The first phase's result, which serves any epsilon and any complexity."""

    table: BitTable
    unavoidable: Bits
    pools: Mapping[int, Pool]
    timed_out: bool


class FairCG(RuleClassifier):
    """A fair rule set, by column generation: one class where any rule holds, and otherwise the other.

    It minimises ``loss + complexity_cost × complexity``, where complexity is rules plus conditions, over the
    sets whose gap on the training rows is at most ``epsilon``.

    Parameters:
        complexity: The most rules plus conditions, C.
        loss: "zero_one" counts errors. "hamming" counts a false positive once for each rule that makes it.
        complexity_cost: The errors that a rule or condition must save. None chooses it from the size of the
            table, and is 0 under Hamming loss.
        rules_for: "positive", "negative" or "either". None is "either", or "positive" under Hamming loss.
        max_cardinality: The most conditions in one rule, or None for any number.
        cuts, n_bins: How numbers are cut. See ``fairaudit.rules.Binarizer``.
        pricing: Exact pricing by a "search" on bitsets, or by the integer program on "scip".
        effort: Multiplies the budgets of work.
        verbose: Whether SCIP prints its log.

    Attributes:
        rules_: The RuleSet.
        loss_, complexity_cost_, objective_: The objective and its parts, in training rows.
        lower_bound_: No fair rule set over the same conditions has a lower objective. None if not proved.
        proxy_gap_: Under Hamming loss, the gap in the rate of false positives as that loss counts them.
        timed_out_: Whether ``time_limit`` cut any stage short.
    """

    prepared_ignores = ("complexity",)
    saved = ("loss_", "complexity_cost_", "objective_", "lower_bound_", "proxy_gap_", "timed_out_")

    def __init__(
        self,
        *,
        metric: str | Metric | None = "eopp",
        epsilon: float = 0.05,
        complexity: int = 30,
        loss: str = "zero_one",
        complexity_cost: float | None = None,
        rules_for: str | None = None,
        max_cardinality: int | None = 8,
        cuts: str = "adaptive",
        n_bins: int = 10,
        pricing: str = "search",
        effort: float = 1.0,
        verbose: bool = False,
        positive: Any = None,
        time_limit: float | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            metric=metric, epsilon=epsilon, positive=positive, time_limit=time_limit, random_state=random_state
        )
        self.complexity = complexity
        self.loss = loss
        self.complexity_cost = complexity_cost
        self.rules_for = rules_for
        self.max_cardinality = max_cardinality
        self.cuts = cuts
        self.n_bins = n_bins
        self.pricing = pricing
        self.effort = effort
        self.verbose = verbose

    def check_params(self) -> None:
        super().check_params()
        check_number("complexity", self.complexity, 2, MAX_COMPLEXITY, integer=True)
        check_number("complexity_cost", self.complexity_cost, 0, 1e9, optional=True)
        check_number("max_cardinality", self.max_cardinality, 1, integer=True, optional=True)
        check_number("effort", self.effort, 0.01, 1000)
        for name, choices in {**_CHOICES, "verbose": (False, True)}.items():
            if getattr(self, name) not in choices:
                allowed = ", ".join(map(repr, choices))
                raise InputError(f"{name} must be one of {allowed}, not {getattr(self, name)!r}.")
        self._binarizer().check_params()

    def prepare(self, problem: Problem) -> Prepared:
        conditions = self._binarizer().fit(problem.X, problem.y).conditions_
        table = BitTable.of(conditions, problem.X, problem.y, problem.groups, len(problem.group_names))
        distinct = first_of_each(table.bits)
        table = replace(table, conditions=tuple(conditions[j] for j in distinct), bits=table.bits[distinct])
        coverage = Coverage(table)
        solver = self._solver(coverage, problem)
        pools = {posed.label: solver.gather(posed) for posed in self._formulations(coverage, problem)}
        return Prepared(table, coverage.unavoidable(), pools, solver.clock.struck)

    def learn(self, problem: Problem) -> None:
        prepared: Prepared = problem.prepared
        coverage = Coverage(prepared.table)
        solver = self._solver(coverage, problem)
        choice = solver.choose(
            self._formulations(coverage, problem), prepared.pools, np.array(prepared.unavoidable), problem.seed
        )
        posed, conditions = choice.problem, prepared.table.conditions
        self.rules_ = RuleSet.of([[conditions[j] for j in rule] for rule in choice.rules], posed.label, problem)
        self.loss_ = posed.score(choice.rules)[0]
        self.complexity_cost_ = posed.charge
        self.objective_ = self.loss_ + posed.charge * self.rules_.complexity
        self.lower_bound_ = choice.bound
        self.proxy_gap_ = posed.proxy_gap(choice.rules)
        self.timed_out_ = prepared.timed_out or solver.clock.struck

    def notes(self) -> list[str]:
        loss = f"Hamming loss {self.loss_:,}" if self.loss == "hamming" else f"Training errors {self.loss_:,}"
        notes = [f"{loss}, at complexity {self.rules_.complexity} (rules plus conditions) of {self.complexity}."]
        if self.complexity_cost_:
            notes.append(
                f"Each unit of complexity costs {self.complexity_cost_:g} errors, which makes the objective "
                f"{self.objective_:,.10g}."
            )
        rivals = "rule set within the same limits and over the same conditions"
        if self.lower_bound_ is None:
            notes.append("No lower bound was proved, so a better rule set may exist.")
        elif self.lower_bound_ >= self.objective_:
            notes.append(f"Proved optimal: no {rivals} does better.")
        else:
            notes.append(f"Not proved optimal, but no {rivals} gets below {math.floor(self.lower_bound_):,}.")
        if self.proxy_gap_ is not None:
            notes.append(
                f"Counting each wrong rule on a row, as Hamming loss does, the gap in that error rate is "
                f"{self.proxy_gap_:.4f}. It is a proxy, and not the real gap."
            )
        if self.timed_out_:
            notes.append("The time limit cut the search short, so another run may give another model.")
        return notes

    def _binarizer(self) -> Binarizer:
        return Binarizer(cuts=self.cuts, n_bins=self.n_bins)

    def _solver(self, coverage: Coverage, problem: Problem) -> Solver:
        exact = partial(price_by_program, verbose=self.verbose) if self.pricing == "scip" else price_by_search
        clock = Clock(problem.remaining)
        return Solver(Budget.of(coverage, self.effort, clock.allow(1.0)), clock, exact, self.verbose)

    def _formulations(self, coverage: Coverage, problem: Problem) -> list[Formulation]:
        hamming = self.loss == "hamming"
        charge = self.complexity_cost
        if charge is None:
            charge = 0.0 if hamming else _default_charge(coverage)
        cardinality = int(self.max_cardinality or MAX_COMPLEXITY)
        return [
            Formulation(coverage, problem.constraint, label, int(self.complexity), cardinality, hamming, float(charge))
            for label in _LABELS[self.rules_for or ("positive" if hamming else "either")]
        ]


def _default_charge(coverage: Coverage) -> float:
    """What the best of many conditions gains by chance grows as the logarithm of rows times conditions.

    The charge stays under a tenth of the rarer label's rows, so that a rare label can still earn a rule.
    """
    if coverage.n_literals <= _FEW_CONDITIONS:
        return 0.0
    by_label = coverage.sizes.reshape(-1, 2).sum(axis=0)
    return round(float(min(math.log(by_label.sum() * coverage.n_literals) / 4, by_label.min() / 10)), 1)
