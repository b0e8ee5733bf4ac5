"""The FairCORELS estimator."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fairaudit.errors import InfeasibleError, InputError
from fairaudit.learning import Problem, check_choice, check_number
from fairaudit.rules import Binarizer, BitTable, Flags, Ints, Rule, RuleLearner, RuleList
from fairaudit_plugins.faircorels.bagging import bag
from fairaudit_plugins.faircorels.fitting import Fitted, Mined, Mining, Searching, fit_list, mine_rows
from fairaudit_plugins.faircorels.frontier import POLICIES
from fairaudit_plugins.faircorels.vote import Vote
from fairaudit_plugins.faircorels.workers import Workers, start_workers

#: The paper's penalty on a rule, and by default the least.
_PENALTY = 0.001
#: The best of many useless rules saves about this many rows, whatever the size of the table.
_CHANCE = 8


@dataclass(frozen=True)
class Prepared:
    """``all_conditions`` is False where the binariser found more than it keeps."""

    all_conditions: bool
    mined: Mined


@dataclass(kw_only=True, eq=False, repr=False)
class FairCorels(RuleLearner):
    """The rule list of least ``error rate + regularization × rules`` that meets the constraint.

    Parameters:
        regularization: What a rule must save, as a share of the training rows. None follows their number.
        max_cardinality: The most conditions in one rule.
        min_support: The least share of the training rows that an antecedent covers.
        negations: Whether conditions such as ``job ≠ clerk`` and ``flag = 0`` are used.
        cuts: ``"adaptive"``, or ``"quantiles"`` for the paper's plain deciles.
        max_antecedents: The most antecedents in the exact search.
        max_rules: The most rules before the default, or None for no limit.
        policy: The search order: bfs, bfs_objective, dfs, lower_bound, objective or curious.
        max_nodes: How many prefixes the exact search may evaluate. None follows the problem's size.
        max_moves: How many annealing moves look for a list to start from. None follows the problem's size.
        n_estimators: With more than 1, the majority vote of that many lists, each learnt on a resample.
        n_jobs: Threads, or -1 for every core. The model is the same with any number.

    Attributes:
        rules_: The RuleList, or with ``n_estimators`` the Vote of several.
        objective_: Its training error rate plus ``regularization_`` for each rule.
        lower_bound_: No fair list of the searched antecedents has a lower objective. None for a vote.
        optimal_: Whether the objective meets that bound.
        proved_rules_: No fair list of up to this many rules does better. None for a vote.
        problem_: In words, what the lists that those three speak of must meet.
        n_antecedents_, all_antecedents_: How many were searched, and whether that is all that mining allows.
        n_nodes_: How many prefixes were evaluated.
    """

    regularization: float | None = None
    max_cardinality: int = 2
    min_support: float = 0.01
    negations: bool = True
    cuts: str = "adaptive"
    max_antecedents: int = 2000
    max_rules: int | None = 10
    policy: str = "lower_bound"
    max_nodes: float | None = None
    max_moves: float | None = None
    n_estimators: int = 1
    n_jobs: int | None = -1

    saved = (
        *("objective_", "regularization_", "lower_bound_", "optimal_", "proved_rules_", "problem_"),
        *("n_antecedents_", "all_antecedents_", "n_nodes_"),
    )
    prepared_ignores = (
        *("regularization", "max_rules", "labels", "policy"),
        *("max_nodes", "max_moves", "n_estimators", "n_jobs"),
    )

    def check_params(self) -> None:
        check_number("regularization", self.regularization, 0, 1, optional=True)
        check_number("max_cardinality", self.max_cardinality, 1, 10, integer=True)
        check_number("min_support", self.min_support, 0, 1)
        check_number("max_antecedents", self.max_antecedents, 1, 100_000, integer=True)
        check_number("max_rules", self.max_rules, 0, 10_000, integer=True, optional=True)
        check_number("max_nodes", self.max_nodes, 0, optional=True)
        check_number("max_moves", self.max_moves, 0, optional=True)
        check_number("n_estimators", self.n_estimators, 1, 200, integer=True)
        check_number("n_jobs", self.n_jobs, -1024, 1024, integer=True, optional=True)
        if self.n_jobs == 0:
            raise InputError("n_jobs must be a number of threads, or -1 for every core, not 0.")
        check_choice("negations", self.negations, (True, False))
        check_choice("labels", self.labels, ("majority", "free"))
        check_choice("policy", self.policy, tuple(POLICIES))
        super().check_params()

    def binarizer(self) -> Binarizer:
        return Binarizer(self.cuts, negations=self.negations, max_conditions=max(2000, self.max_antecedents))

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        return [{"max_rules": rules} for rules in (2, 1) if self.max_rules is None or rules < self.max_rules]

    def rehearse(self, problem: Problem, rows: Ints) -> Flags:
        """A rehearsal keeps the whole table's penalty, or it would learn a shorter list and show too little drift."""
        self.regularization = self._penalty(problem)
        return super().rehearse(problem, rows)

    def prepare(self, problem: Problem) -> Prepared:
        table, all_conditions = self.bit_table(problem)
        return Prepared(all_conditions, self._mine(problem, table))

    def learn(self, problem: Problem) -> None:
        rows = len(problem.y)
        self.regularization_ = self._penalty(problem)
        with start_workers(self.n_jobs, problem.expired) as workers:
            single = self._fit_list(problem, problem.prepared.mined, workers)
            vote = self._fit_vote(problem, workers) if self.n_estimators > 1 else None
        outcome = single.outcome
        if vote is None and math.isinf(outcome.best.cost):
            raise self._infeasible(problem, single)
        if vote is None:
            self.rules_ = self.marked(RuleList.of(single.rules, single.default, problem))
        else:
            self.rules_ = Vote(tuple(map(self.marked, vote.members)))  # type: ignore[assignment]
        self.objective_ = problem.loss(self.decide(problem.X)) / rows + self.regularization_ * len(self.rules_)
        self.optimal_ = vote is None and bool(outcome.lower_bound >= outcome.best.cost)
        bound = self.objective_ if self.optimal_ else min(self.objective_, outcome.lower_bound / rows)
        self.lower_bound_ = bound if vote is None else None
        self.proved_rules_ = outcome.proved_rules if vote is None else None
        self.n_antecedents_ = len(single.pool.antecedents)
        self.all_antecedents_ = bool(single.pool.complete and problem.prepared.all_conditions)
        self.n_nodes_ = outcome.nodes
        self.problem_ = self._problem(self.limits_in_words(problem))

    def notes(self) -> list[str]:
        if isinstance(self.rules_, Vote):
            return [
                f"The majority vote of {len(self.rules_.members)} rule lists, each learnt on a resample of the "
                "training rows. Nothing is proved of how near to optimal it is."
            ]
        if self.optimal_:
            proof = "Proved optimal: no list does better"
        elif self.proved_rules_:
            proof = f"Not proved optimal, but no list of up to {_rules(self.proved_rules_)} does better"
        else:
            proof = f"Not proved optimal, but no list is below {math.floor((self.lower_bound_ or 0) * 1e4) / 1e4:.4f}"
        alone = ["No vote of resampled lists met the constraint, so this is one list, learnt on all rows."]
        return [
            f"Objective {self.objective_:.4f} (training error + {self.regularization_:g} a rule). "
            f"{proof} on this problem: {self.problem_}.",
            *(alone if self.n_estimators > 1 else []),
        ]

    def read_rules(self, state: Mapping[str, Any]) -> Any:
        return Vote.from_dict(state) if state["kind"] == "Vote" else super().read_rules(state)

    def set_state(self, state: Mapping[str, Any]) -> None:
        """A file of format 1 leaves the penalty and the problem to be read from the parameters."""
        super().set_state({"regularization_": self.regularization, "proved_rules_": None, "problem_": None, **state})
        if self.problem_ is None:
            limits = [*map(str, self.limits()), *["majority labels"] * (self.labels == "majority")]
            self.problem_ = self._problem("; ".join(limits))

    def _penalty(self, problem: Problem) -> float:
        """By default what chance saves, but at most a fifth of the lighter label's rows, so that it can earn a rule."""
        if self.regularization is not None or self.as_published:
            return _PENALTY if self.regularization is None else float(self.regularization)
        lighter = min(problem.loss(np.full(len(problem.y), label)) for label in (0, 1))
        return max(_PENALTY, float(f"{min(_CHANCE, lighter / 5) / len(problem.y):.2g}"))

    def _problem(self, limits: str) -> str:
        longest = "" if self.max_rules is None else f"up to {_rules(self.max_rules)}"
        antecedents = (
            f"the {self.n_antecedents_:,} {'mined' if self.all_antecedents_ else 'most promising'} antecedents"
        )
        return "; ".join(filter(None, [limits, longest, antecedents]))

    def _mine(self, problem: Problem, table: BitTable) -> Mined:
        return mine_rows(problem, table, Mining(int(self.max_cardinality), self.min_support, int(self.max_antecedents)))

    def _fit_list(self, problem: Problem, mined: Mined, workers: Workers) -> Fitted:
        limits = self.rule_limits(problem)
        options = Searching(self.regularization_, self.max_rules, limits, self.policy, self.max_nodes, self.max_moves)
        return fit_list(problem, mined, options, workers)

    def _fit_vote(self, problem: Problem, workers: Workers) -> Vote | None:
        conditions = problem.prepared.mined.table.conditions

        def learn(sample: Problem) -> tuple[list[Rule], int] | None:
            table = BitTable.of(conditions, sample.X, sample.y, sample.groups, len(sample.group_names))
            fitted = self._fit_list(sample, self._mine(sample, table), workers)
            return None if math.isinf(fitted.outcome.best.cost) else (fitted.rules, fitted.default)

        return bag(problem, self.n_estimators, learn)

    def _infeasible(self, problem: Problem, fitted: Fitted) -> InfeasibleError:
        limits = self.limits_in_words(problem)
        if math.isinf(fitted.outcome.lower_bound):
            return InfeasibleError(
                f"No rule list over the {len(fitted.pool.antecedents):,} antecedents meets this on the training "
                f"rows: {limits}. {self.remedies(problem)}, or raise max_rules."
            )
        return InfeasibleError(
            f"The search found no rule list that meets this on the training rows: {limits}. "
            f"{self.remedies(problem)}, or search longer with max_moves and max_nodes."
        )


def _rules(number: int) -> str:
    return f"{number} rule" if number == 1 else f"{number} rules"
