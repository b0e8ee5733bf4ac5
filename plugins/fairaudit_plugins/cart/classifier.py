"""A decision tree on raw columns that meets a fairness constraint."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.learning import Description, Problem, ReweightingClassifier, Trained, Tree, check_number
from fairaudit_plugins.cart.growing import Grower, Grown, totals
from fairaudit_plugins.cart.leaves import best_scores, monotone_order
from fairaudit_plugins.cart.reading import Branch, branches, conjunction, rules_by_node

_TREE_PARAMETERS = (
    "criterion",
    "max_depth",
    "max_leaf_nodes",
    "min_samples_leaf",
    "min_samples_split",
    "min_weight_fraction_leaf",
    "ccp_alpha",
)
_FEWER_LEAVES = (18, 12, 8, 4)


@dataclass(kw_only=True, eq=False, repr=False)
class FairCART(ReweightingClassifier):
    """A decision tree whose leaves are positive where their score reaches one threshold for everyone.

    Parameters:
        max_depth, max_leaf_nodes, min_samples_leaf, min_samples_split, min_weight_fraction_leaf, criterion,
            ccp_alpha: As in scikit-learn's DecisionTreeClassifier. The defaults keep the tree small enough to read.
            Where ``min_samples_leaf`` is a share, a leaf also has at least 5 rows, unless the table is tiny.

    Attributes:
        threshold_: Leaves whose score is at least this are positive.
    """

    max_depth: int | None = 8
    max_leaf_nodes: int | None = 32
    min_samples_leaf: float = 0.002
    min_samples_split: float = 2
    min_weight_fraction_leaf: float = 0.0
    criterion: str = "gini"
    ccp_alpha: float = 0.0

    prepared_ignores: ClassVar[tuple[str, ...]] = (*ReweightingClassifier.prepared_ignores, *_TREE_PARAMETERS)

    #: Choosing among several trees is itself a way to fit noise, so a rehearsal must do it too.
    rehearsal_rounds: ClassVar[int] = 4

    def check_params(self) -> None:
        super().check_params()
        check_number("max_depth", self.max_depth, 1, integer=True, optional=True)
        check_number("max_leaf_nodes", self.max_leaf_nodes, 2, integer=True, optional=True)
        for name in ("min_samples_leaf", "min_samples_split", "min_weight_fraction_leaf", "ccp_alpha"):
            check_number(name, getattr(self, name), 0)

    def encodes_densely(self) -> bool:
        return True

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        most = min(self.max_leaf_nodes or np.inf, 2 ** min(self.max_depth or 30, 30))
        return [{"max_leaf_nodes": leaves} for leaves in _FEWER_LEAVES if leaves < most]

    def encode(self, problem: Problem) -> Grower:
        return Grower.of(problem)

    def train(
        self, inputs: Grower, problem: Problem, rows: NDArray[np.intp], labels: NDArray[np.bool_], weights: Any
    ) -> Trained:
        params = {name: getattr(self, name) for name in _TREE_PARAMETERS} | {"random_state": problem.seed}
        if isinstance(self.min_samples_leaf, float) and 0 < self.min_samples_leaf * len(rows) < problem.least_rows:
            params["min_samples_leaf"] = problem.least_rows
        if self.max_depth is not None and 2**self.max_depth <= (self.max_leaf_nodes or 0):
            params["max_leaf_nodes"] = None
        if weights is not None and problem.people is not None:
            # Equally good splits differ by rounding, which follows the order of the rows.
            order = np.argsort(problem.people[rows], kind="stable")
            rows, labels, weights = rows[order], labels[order], weights[order]
        grown = inputs.grow(params, rows, labels, weights, 1 if problem.rehearsal else problem.effort)
        return Trained((grown, inputs.directions), grown.tree.value[grown.leaf_of_row])

    def refine(self, trained: Trained, costs: NDArray[Any], problem: Problem, rows: NDArray[np.intp]) -> Trained:
        grown, directions = trained.model
        tree, leaves = grown.tree, grown.tree.left < 0
        cells = (grown.leaf_of_row[rows] * len(costs) + problem.groups % len(costs)) * 2 + problem.y
        counts = np.bincount(cells, minlength=len(leaves) * costs.size).reshape(-1, *costs.shape)
        value = tree.value.copy()
        value[leaves] = best_scores(
            counts[leaves], costs, problem, monotone_order(tree, directions) if directions else None
        )
        return Trained((Grown(replace(tree, value=value), grown.leaf_of_row), directions), value[grown.leaf_of_row])

    def keep(self, inputs: Grower, problem: Problem, trained: Trained) -> None:
        grown, _ = trained.model
        tree = inputs.restate(grown, problem)
        counts = np.bincount(2 * grown.leaf_of_row + problem.y, minlength=2 * len(tree.left)).reshape(-1, 2)
        self.encoder_, self.node_counts_ = inputs.encoder, totals(tree, counts)
        # A branch is shown with the mean score of its rows.
        mean = totals(tree, tree.value * counts.sum(axis=1)) / self.node_counts_.sum(axis=1)
        self.scorer_: Tree = replace(tree, value=np.where(tree.left < 0, tree.value, mean))

    def describe(self) -> Description:
        shown = self._branches()
        final = [branch for branch in shown if branch.final]
        lines = [
            "    " * (len(branch.path) - 1)
            + (f"if {conjunction(branch.path[-1:])}:" if branch.path else "always:")
            + (" predict {3}  ({0:,} rows, {1:.1%} positive)".format(*self._figures(branch)) if branch.final else "")
            for branch in shown[1:] or shown
        ]
        notes = self.threshold_notes()
        split_on = {step.feature for branch in final for step in branch.path if step.feature.continuous}
        if split_on:
            notes.append("A missing number counts as its column's median in training.")
        return Description(
            "\n".join(lines),
            ("Rule", "Rows", "Share positive", "Score", "Prediction"),
            [(branch.rule, *self._figures(branch)) for branch in final],
            notes,
            len(final),
            [branch.columns for branch in final],
        )

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        return rules_by_node(self.scorer_, self._branches())[self.scorer_.leaves(self.encoder_, X)]

    def get_state(self) -> Mapping[str, Any]:
        return {**super().get_state(), "node_counts": self.node_counts_.tolist()}

    def set_state(self, state: Mapping[str, Any]) -> None:
        super().set_state(state)
        self.node_counts_ = np.array(state["node_counts"], dtype=np.int64)
        if self.node_counts_.shape != (len(self.scorer_.left), 2):
            raise ValueError("node_counts does not match the tree")

    def _branches(self) -> list[Branch]:
        return list(branches(self.scorer_, self.encoder_, self.threshold_))

    def _figures(self, branch: Branch) -> tuple[int, float, float, str]:
        """A branch's training rows, their share of positives, its score and its prediction."""
        negatives, positives = self.node_counts_[branch.node].tolist()
        label = self.positive_ if branch.positive else self.negative_
        rows = negatives + positives
        return rows, positives / rows, float(self.scorer_.value[branch.node]), str(label)
