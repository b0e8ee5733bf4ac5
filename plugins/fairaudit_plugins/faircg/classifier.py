"""The faircg estimator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from fairaudit.errors import InfeasibleError
from fairaudit.learning import Problem, check_choice, check_number
from fairaudit.rules import (
    Binarizer,
    Bits,
    BitTable,
    Flags,
    Ints,
    RuleLearner,
    RuleSet,
    known_rules,
    monotone_labels,
)
from fairaudit_plugins.faircg.budget import Budget, Clock
from fairaudit_plugins.faircg.coverage import Coverage, first_of_each, size_of
from fairaudit_plugins.faircg.formulation import Formulation
from fairaudit_plugins.faircg.phases import Choice, Pool, Solver
from fairaudit_plugins.faircg.pricing import price_by_search
from fairaudit_plugins.faircg.pricing_program import price_by_program

MAX_COMPLEXITY = 500
#: The default complexity is a unit for so many rows, within these ends.
_ROWS_A_UNIT, _USUAL, _LARGEST = 500, 30, 50
#: With no more conditions than this, a rule set has little room to fit noise, and complexity is free.
_FEW_CONDITIONS = 20
#: The share of the work that a fit does when it has a model to start from.
_WARM = 0.6
_LABELS = {"either": (1, 0), "positive": (1,), "negative": (0,)}
_CHOICES = {"loss": ("zero_one", "hamming"), "rules_for": (None, *_LABELS), "pricing": ("search", "scip")}


@dataclass(frozen=True)
class Prepared:
    """The first phase's result, which serves any epsilon and any complexity.

    ``tables`` has the literals that rules of each label may hold. They are one table unless ``monotone`` is given.
    """

    tables: tuple[BitTable, BitTable]
    unavoidable: Bits
    pools: Mapping[int, Pool]
    timed_out: bool


@dataclass(kw_only=True, eq=False, repr=False)
class FairCG(RuleLearner):
    """A fair rule set, by column generation: one class where any rule holds, and otherwise the other.

    It minimises ``loss + complexity_cost × complexity``, where complexity is rules plus conditions, over the
    sets that meet the constraint on the training rows.

    Parameters:
        complexity: The most rules plus conditions, C. None is 30, and up to 50 on a large table.
        loss: "zero_one" counts errors. "hamming" counts a false positive once for each rule that makes it.
        complexity_cost: The errors that a rule or condition must save. None chooses it from the size of the
            table, and is 0 under Hamming loss.
        rules_for: "positive", "negative" or "either". None is "either", or "positive" under Hamming loss.
        labels: "majority" or "free". None is "majority", or "free" in the published problem.
        max_cardinality: The most conditions in one rule, or None for any number.
        cuts, n_bins: How numbers are cut. See ``fairaudit.rules.Binarizer``.
        pricing: Exact pricing by a "search" on bitsets, or by the integer program on "scip".
        effort: Multiplies the budgets of work.
        verbose: Whether SCIP prints its log.

    Attributes:
        rules_: The RuleSet.
        loss_, complexity_cost_, objective_: The objective and its parts, in training rows.
        lower_bound_: No fair rule set over the same conditions has a lower objective. None if not proved.
        problem_: In words, what the sets that the bound speaks of must meet.
        proxy_gap_: Under Hamming loss, the gap in the rate of false positives as that loss counts them.
        timed_out_: Whether ``time_limit`` cut any stage short.
    """

    complexity: int | None = None
    loss: str = "zero_one"
    complexity_cost: float | None = None
    rules_for: str | None = None
    labels: str | None = None
    max_cardinality: int | None = 8
    cuts: str = "adaptive"
    n_bins: int = 10
    pricing: str = "search"
    effort: float = 1.0
    verbose: bool = False

    prepared_ignores = ("complexity",)
    saved = ("loss_", "complexity_cost_", "objective_", "lower_bound_", "problem_", "proxy_gap_", "timed_out_")

    def check_params(self) -> None:
        super().check_params()
        check_number("complexity", self.complexity, 2, MAX_COMPLEXITY, integer=True, optional=True)
        check_number("complexity_cost", self.complexity_cost, 0, 1e9, optional=True)
        check_number("max_cardinality", self.max_cardinality, 1, integer=True, optional=True)
        check_number("effort", self.effort, 0.01, 1000)
        for name, choices in {**_CHOICES, "verbose": (False, True)}.items():
            check_choice(name, getattr(self, name), choices)

    def binarizer(self) -> Binarizer:
        return Binarizer(cuts=self.cuts, n_bins=self.n_bins)

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        """Sizes between these and the default drift nearly as much as it does."""
        return [{"complexity": complexity} for complexity in (7, 4) if complexity < self._complexity(problem)]

    def rehearse(self, problem: Problem, rows: Ints) -> Flags:
        """A rehearsal keeps the whole table's size and charge by the row, or it would show too little drift."""
        self.complexity_cost = self._charge(problem, problem.prepared.tables) * len(rows) / len(problem.y)
        self.complexity = self._complexity(problem)
        return super().rehearse(problem, rows)

    def prepare(self, problem: Problem) -> Prepared:
        """A rehearsal needs the tables alone."""
        table = self.bit_table(problem)[0]
        allowed = monotone_labels(table.conditions, problem.monotone).T
        negative = _distinct(table, allowed[0])
        tables = negative, (_distinct(table, allowed[1]) if problem.monotone else negative)
        if problem.effort < 1:
            return Prepared(tables, np.zeros_like(table.everyone), {}, False)
        formulations = self._formulations(tables, problem)
        solver = self._solver(formulations[0].coverage, problem)
        pools = {posed.label: solver.gather(posed) for posed in formulations}
        return Prepared(tables, Coverage(table).unavoidable(problem.class_weights), pools, solver.clock.struck)

    def learn(self, problem: Problem) -> None:
        prepared: Prepared = problem.prepared
        formulations = self._formulations(prepared.tables, problem)
        start = _known_set(problem, formulations)
        solver = self._solver(formulations[0].coverage, problem, _WARM if start else 1)
        if problem.effort < 1:
            choice = solver.rehearse(formulations, problem.seed)
        else:
            choice = solver.choose(formulations, prepared.pools, np.array(prepared.unavoidable), start, problem.seed)
        posed, limits = choice.problem, self.limits_in_words(problem)
        if math.isinf(choice.rank[0]):
            opening = "No rule set" if choice.bound == math.inf else "The search found no rule set that"
            raise InfeasibleError(
                f"{opening} meets this on the training rows: {limits}. {self.remedies(problem)}, or raise complexity."
            )
        conditions = posed.coverage.table.conditions
        antecedents = [[conditions[j] for j in rule] for rule in choice.rules]
        self.rules_ = self.marked(RuleSet.of(antecedents, posed.label, problem))
        loss = posed.score(choice.rules)[0]
        self.loss_ = int(loss) if loss.is_integer() else loss
        self.complexity_cost_ = posed.charge
        self.objective_ = self.loss_ + posed.charge * self.rules_.complexity
        self.lower_bound_ = choice.bound
        self.problem_ = _in_words(limits, posed.complexity)
        self.proxy_gap_ = posed.proxy_gap(choice.rules)
        self.timed_out_ = prepared.timed_out or solver.clock.struck

    def set_state(self, state: Mapping[str, Any]) -> None:
        """A file of format 1 leaves the problem to be read from the parameters."""
        super().set_state({"problem_": _in_words("; ".join(map(str, self.limits())), self.complexity), **state})

    def notes(self) -> list[str]:
        loss = f"{'Hamming loss' if self.loss == 'hamming' else 'Training errors'} {round(self.loss_, 1):,}"
        notes = [f"{loss}, at complexity {self.rules_.complexity} (rules plus conditions)."]
        if self.complexity_cost_:
            notes.append(
                f"Each unit of complexity costs {self.complexity_cost_:g} errors, which makes the objective "
                f"{round(self.objective_, 1):,.10g}."
            )
        if self.lower_bound_ is None:
            proof = "No lower bound was proved, and a better rule set may exist,"
        elif self.lower_bound_ >= self.objective_:
            proof = "Proved optimal: no rule set does better"
        else:
            proof = f"Not proved optimal, but no rule set gets below {math.floor(self.lower_bound_):,}"
        notes.append(f"{proof} on this problem: {self.problem_}.")
        if self.proxy_gap_ is not None:
            notes.append(
                f"Counting each wrong rule on a row, as Hamming loss does, the gap in that error rate is "
                f"{self.proxy_gap_:.4f}. It is a proxy, and not the real gap."
            )
        if self.timed_out_:
            notes.append("The time limit cut the search short, so another run may give another model.")
        return notes

    def _complexity(self, problem: Problem) -> int:
        """By default, a large table may have more, if a charge makes it earn them."""
        if self.complexity is not None or self.as_published or self.loss == "hamming":
            return int(self.complexity or _USUAL)
        return int(np.clip(len(problem.y) // _ROWS_A_UNIT, _USUAL, _LARGEST))

    def _solver(self, coverage: Coverage, problem: Problem, share: float = 1) -> Solver:
        exact = partial(price_by_program, verbose=self.verbose) if self.pricing == "scip" else price_by_search
        clock = Clock(problem.remaining)
        return Solver(
            Budget.of(coverage, self.effort * problem.effort * share, clock.allow(1.0)), clock, exact, self.verbose
        )

    def _charge(self, problem: Problem, tables: Sequence[BitTable]) -> float:
        """What the best of many conditions gains by chance grows as the logarithm of rows times conditions.

        The default stays under a tenth of the lighter label's rows, so that a rare label can still earn a rule.
        """
        literals = max(len(table.conditions) for table in tables)
        if self.complexity_cost is not None or self.loss == "hamming" or literals <= _FEW_CONDITIONS:
            return float(self.complexity_cost or 0)
        lighter = min(problem.loss(np.full(len(problem.y), label)) for label in (0, 1))
        return round(min(math.log(len(problem.y) * literals) / 4, lighter / 10), 1)

    def _formulations(self, tables: Sequence[BitTable], problem: Problem) -> list[Formulation]:
        hamming, negative = self.loss == "hamming", Coverage(tables[0])
        coverages = negative, (Coverage(tables[1]) if problem.monotone else negative)
        charge = self._charge(problem, tables)
        cardinality, limits = int(self.max_cardinality or MAX_COMPLEXITY), self.rule_limits(problem)
        options = self._complexity(problem), cardinality, hamming, charge, limits, problem.class_weights
        labels = _LABELS[self.rules_for or ("positive" if hamming else "either")]
        return [Formulation(coverages[label], problem.constraint, label, *options) for label in labels]


def _in_words(limits: str, complexity: int | None) -> str:
    return "; ".join(filter(None, [limits, f"complexity up to {complexity}", "the binariser's conditions"]))


def _known_set(problem: Problem, formulations: Sequence[Formulation]) -> Choice | None:
    """The set of the model to start from, where it is one that this search could hold."""
    for posed in formulations:
        rules = known_rules(problem, posed.coverage.table)
        fits = rules and size_of(rules) <= posed.complexity and max(map(len, rules)) <= posed.max_literals
        if fits and problem.start.rules_.label == posed.label and posed.sensible(rules):
            return Choice(posed, rules)
    return None


def _distinct(table: BitTable, allowed: Any) -> BitTable:
    """The table of the allowed conditions, less those that cover the same rows as an earlier one."""
    kept = np.flatnonzero(allowed)
    return table.take(kept[first_of_each(table.bits[kept])])
