"""The FairCORELS estimator."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairaudit.errors import InfeasibleError, InputError
from fairaudit.learning import Metric, Problem, check_number
from fairaudit.rules import Binarizer, Condition, Rule, RuleClassifier, RuleList
from fairaudit_plugins.faircorels.bagging import bag
from fairaudit_plugins.faircorels.fitting import Fitted, Mined, Mining, Searching, fit_list, mine_rows
from fairaudit_plugins.faircorels.frontier import POLICIES
from fairaudit_plugins.faircorels.vote import Vote
from fairaudit_plugins.faircorels.workers import Workers, start_workers


@dataclass(frozen=True)
class Prepared:
    """``all_conditions`` is False where the binariser found more than it keeps."""

    conditions: list[Condition]
    all_conditions: bool
    mined: Mined


class FairCorels(RuleClassifier):
    """The rule list of least ``error rate + regularization × rules`` whose gap is at most ``epsilon``.

    Parameters:
        regularization: What a rule must save, as a share of the training rows.
        max_cardinality: The most conditions in one rule.
        min_support: The least share of the training rows that an antecedent covers.
        negations: Whether conditions such as ``job ≠ clerk`` and ``flag = 0`` are used.
        cuts: ``"adaptive"``, or ``"quantiles"`` for the paper's plain deciles.
        max_antecedents: The most antecedents in the exact search.
        max_rules: The most rules before the default, or None for no limit.
        labels: ``"free"`` lets the search choose each rule's label. ``"majority"`` takes that of most of the
            rows that the rule captures, and the positive one on a tie.
        policy: The search order: bfs, bfs_objective, dfs, lower_bound, objective or curious.
        max_nodes: How many prefixes the exact search may evaluate. None follows the problem's size.
        max_moves: How many annealing moves look for a list to start from. None follows the problem's size.
        n_estimators: With more than 1, the majority vote of that many lists, each learnt on a resample.
        n_jobs: Threads, or -1 for every core. The model is the same with any number.

    Attributes:
        rules_: The RuleList, or with ``n_estimators`` the Vote of several.
        objective_: Its training error rate plus ``regularization`` for each rule.
        lower_bound_: No fair list of the searched antecedents has a lower objective. None for a vote.
        optimal_: Whether the objective meets that bound.
        n_antecedents_, all_antecedents_: How many were searched, and whether that is all that mining allows.
        n_nodes_: How many prefixes were evaluated.
    """

    rules_: RuleList | Vote  # type: ignore[assignment]

    saved = ("objective_", "lower_bound_", "optimal_", "n_antecedents_", "all_antecedents_", "n_nodes_")
    prepared_ignores = (
        "regularization",
        "max_rules",
        "labels",
        "policy",
        "max_nodes",
        "max_moves",
        "n_estimators",
        "n_jobs",
    )

    def __init__(
        self,
        *,
        metric: str | Metric | None = "eopp",
        epsilon: float = 0.05,
        regularization: float = 0.001,
        max_cardinality: int = 2,
        min_support: float = 0.01,
        negations: bool = True,
        cuts: str = "adaptive",
        max_antecedents: int = 2000,
        max_rules: int | None = 10,
        labels: str = "free",
        policy: str = "lower_bound",
        max_nodes: float | None = None,
        max_moves: float | None = None,
        n_estimators: int = 1,
        n_jobs: int | None = -1,
        positive: Any = None,
        time_limit: float | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            metric=metric, epsilon=epsilon, positive=positive, time_limit=time_limit, random_state=random_state
        )
        self.regularization = regularization
        self.max_cardinality = max_cardinality
        self.min_support = min_support
        self.negations = negations
        self.cuts = cuts
        self.max_antecedents = max_antecedents
        self.max_rules = max_rules
        self.labels = labels
        self.policy = policy
        self.max_nodes = max_nodes
        self.max_moves = max_moves
        self.n_estimators = n_estimators
        self.n_jobs = n_jobs

    def check_params(self) -> None:
        super().check_params()
        check_number("regularization", self.regularization, 0, 1)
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
        choices: dict[str, tuple[object, ...]] = {
            "negations": (True, False),
            "labels": ("free", "majority"),
            "policy": tuple(POLICIES),
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) not in allowed:
                raise InputError(f"{name} must be one of {', '.join(map(str, allowed))}, not {value!r}.")
        self._binarizer().check_params()

    def prepare(self, problem: Problem) -> Prepared:
        binarizer = self._binarizer().fit(problem.X, problem.y)
        conditions = binarizer.conditions_
        return Prepared(conditions, len(conditions) == binarizer.n_found_, self._mine(problem, conditions))

    def learn(self, problem: Problem) -> None:
        with start_workers(self.n_jobs, problem.expired) as workers:
            single = self._fit_list(problem, problem.prepared.mined, workers)
            vote = self._fit_vote(problem, workers) if self.n_estimators > 1 else None
        outcome = single.outcome
        if vote is None and math.isinf(outcome.best.cost):
            raise self._infeasible(problem, single)
        self.rules_ = RuleList.of(single.rules, single.default, problem) if vote is None else vote
        wrong = self.rules_.predict(problem.X) != problem.y
        self.objective_ = float(wrong.mean() + self.regularization * len(self.rules_))
        self.optimal_ = vote is None and bool(outcome.lower_bound >= outcome.best.cost)
        bound = self.objective_ if self.optimal_ else min(self.objective_, outcome.lower_bound / len(wrong))
        self.lower_bound_ = bound if vote is None else None
        self.n_antecedents_ = len(single.pool.antecedents)
        self.all_antecedents_ = bool(single.pool.complete and problem.prepared.all_conditions)
        self.n_nodes_ = outcome.nodes

    def notes(self) -> list[str]:
        if isinstance(self.rules_, Vote):
            return [
                f"The majority vote of {len(self.rules_.members)} rule lists, each learnt on a resample of the "
                "training rows. Nothing is proved of how near to optimal it is."
            ]
        lists = "fair list" if self.metric is not None else "list"
        if self.max_rules is not None:
            lists += f" of up to {self.max_rules} rules"
        if self.labels == "majority":
            lists += " with majority labels"
        which = "mined" if self.all_antecedents_ else "most promising"
        lists += f" over the {self.n_antecedents_:,} {which} antecedents"
        objective = f"Objective {self.objective_:.4f} (training error + {self.regularization:g} a rule)."
        proof = (
            f"Proved optimal: no {lists} does better."
            if self.optimal_
            else f"Not proved optimal: the search stopped having shown that no {lists} is below "
            f"{math.floor((self.lower_bound_ or 0) * 1e4) / 1e4:.4f}."
        )
        alone = ["No vote of resampled lists met the constraint, so this is one list, learnt on all rows."]
        return [f"{objective} {proof}", *(alone if self.n_estimators > 1 else [])]

    def read_rules(self, state: Mapping[str, Any]) -> Any:
        return Vote.from_dict(state) if state["kind"] == "Vote" else super().read_rules(state)

    def _binarizer(self) -> Binarizer:
        return Binarizer(self.cuts, negations=self.negations, max_conditions=max(2000, self.max_antecedents))

    def _mine(self, problem: Problem, conditions: list[Condition]) -> Mined:
        options = Mining(int(self.max_cardinality), self.min_support, int(self.max_antecedents))
        return mine_rows(problem, conditions, options)

    def _fit_list(self, problem: Problem, mined: Mined, workers: Workers) -> Fitted:
        majority = self.labels == "majority"
        options = Searching(self.regularization, self.max_rules, majority, self.policy, self.max_nodes, self.max_moves)
        return fit_list(problem, mined, options, workers)

    def _fit_vote(self, problem: Problem, workers: Workers) -> Vote | None:
        def learn(sample: Problem) -> tuple[list[Rule], int] | None:
            fitted = self._fit_list(sample, self._mine(sample, problem.prepared.conditions), workers)
            return None if math.isinf(fitted.outcome.best.cost) else (fitted.rules, fitted.default)

        return bag(problem, self.n_estimators, learn)

    def _infeasible(self, problem: Problem, fitted: Fitted) -> InfeasibleError:
        metric = problem.constraint.metric.key if problem.constraint.metric else ""
        limit = f"{metric} gap of at most {self.epsilon:g} on the training rows"
        if math.isinf(fitted.outcome.lower_bound):
            return InfeasibleError(
                f"No rule list over the {len(fitted.pool.antecedents):,} antecedents has a {limit}. "
                "Raise epsilon (--epsilon) or max_rules, or merge small groups."
            )
        return InfeasibleError(
            f"The search found no rule list with a {limit}. Raise epsilon (--epsilon), merge small groups, "
            "or search longer with max_moves, max_nodes and time_limit (--time-limit)."
        )
