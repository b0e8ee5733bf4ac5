"""Grow a scikit-learn tree, and restate it so that its printed conditions are exactly the ones applied."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.learning import Encoder, Problem, Tree, fit_estimator, roundest

#: A reweighted tree chooses its splits on at most this many rows, and among this many features besides those of
#: the plain tree. Its leaves are still counted on all rows.
_SAMPLE_ROWS, _SAMPLE_FEATURES = 30_000, 30
#: Below this share of entries that are not zero, scikit-learn grows a tree faster from a sparse matrix.
_SPARSE = 0.15


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree and its training rows.

    Attributes:
        leaf_of_row: The node at which each row ends.
        leaves: The nodes that are leaves.
        counts: (leaves, groups + 1, 2) rows by group and label. The last group is the unknown one.
    """

    tree: Tree
    leaf_of_row: NDArray[np.int64]
    leaves: NDArray[np.intp]
    counts: NDArray[np.int64]

    def totals(self, per_leaf: NDArray[Any]) -> NDArray[Any]:
        """Sum something that is known for each leaf over every node's leaves."""
        sums = np.zeros((len(self.tree.left), *per_leaf.shape[1:]), per_leaf.dtype)
        sums[self.leaves] = per_leaf
        for node in np.flatnonzero(self.tree.left >= 0)[::-1]:
            sums[node] = sums[self.tree.left[node]] + sums[self.tree.right[node]]
        return sums


class Grower:
    """Grows trees on one problem's rows, each under its own weights."""

    def __init__(self, estimator: Any, problem: Problem) -> None:
        self.estimator = estimator
        self.problem = problem
        self.encoder = Encoder.fit(problem.X, problem.y)
        self.encoder.require_room(len(problem.y))
        self.columns = dict(enumerate(self.encoder.columns(problem.X)))
        self._inputs: dict[int, NDArray[np.float32]] = {}

    @cached_property
    def plain(self) -> Grown:
        """scikit-learn's tree, on all rows and features."""
        fit_estimator(self.estimator, _matrix(self.encoder, self.problem.X), self.problem.y)
        return self._counted(Tree.of(self.estimator, self.encoder))

    def reweighted(self, weights: NDArray[np.float64]) -> Grown:
        """``weights`` is (groups + 1, 2): what a row weighs, by its group and label."""
        rows, features, encoder, matrix = self._sample
        y = self.problem.y[rows]
        fit_estimator(self.estimator, matrix, y, sample_weight=weights[self.problem.groups[rows], y])
        tree = Tree.of(self.estimator, encoder)
        return self._counted(replace(tree, feature=features[tree.feature]) if len(features) else tree)

    @cached_property
    def _sample(self) -> tuple[NDArray[np.intp], NDArray[np.intp], Encoder, Any]:
        """Some rows, and the features that say most about the label within groups, with their matrix."""
        problem, tree = self.problem, self.plain.tree
        rows = np.sort(np.random.default_rng(problem.seed).permutation(len(problem.y))[:_SAMPLE_ROWS])
        groups, y = problem.groups[rows] + 1, problem.y[rows]
        surprise = y - (np.bincount(groups, y) / np.bincount(groups).clip(1))[groups]
        promise = [abs(x[rows] @ surprise) / (x[rows].std() or math.inf) for x in self.columns.values()]
        best = np.argsort(np.negative(promise), kind="stable")[:_SAMPLE_FEATURES]
        features = np.union1d(best, tree.feature[tree.left >= 0])
        encoder = Encoder(tuple(self.encoder.features[i] for i in features))
        return rows, features, encoder, _matrix(encoder, problem.X.iloc[rows])

    def _counted(self, tree: Tree) -> Grown:
        problem, tree = self.problem, self._restate(tree)
        leaf_of_row = tree.descend(self.columns, len(problem.y))
        leaves, width = np.flatnonzero(tree.left < 0), len(problem.group_names) + 1
        cells = (leaf_of_row * width + problem.groups % width) * 2 + problem.y
        counts = np.bincount(cells, minlength=len(tree.left) * width * 2).reshape(-1, width, 2)
        return Grown(tree, leaf_of_row, leaves, counts[leaves])

    def _input(self, feature: int) -> NDArray[np.float32]:
        """A feature as scikit-learn read it."""
        if feature not in self._inputs:
            alone = Encoder((self.encoder.features[feature],))
            self._inputs[feature] = alone.transform(self.problem.X, np.float32)[:, 0]
        return self._inputs[feature]

    def _restate(self, tree: Tree) -> Tree:
        """Choose the plainest wording of each split that parts the training rows in the same way."""
        feature, cut, left, right = tree.feature.copy(), tree.cut.copy(), tree.left.copy(), tree.right.copy()
        waiting = [(0, np.arange(len(self.problem.y)))]
        while waiting:
            node, rows = waiting.pop()
            if left[node] < 0:
                continue
            values = self.columns[feature[node]][rows]
            continuous = self.encoder.features[feature[node]].continuous
            seen = self._input(feature[node])[rows] if continuous else values
            goes_left = seen <= self.estimator.tree_.threshold[node]
            waiting += [(left[node], rows[goes_left]), (right[node], rows[~goes_left])]
            if continuous:
                cut[node] = roundest(float(values[goes_left].max()), float(values[~goes_left].min()))
                continue
            cut[node] = 0.5
            if tree.value[left[node]] > tree.value[right[node]]:
                # "plan = plus" says more than "plan ≠ basic".
                mirror = self._mirror(feature[node], rows, goes_left)
                if mirror is not None:
                    feature[node], left[node], right[node] = mirror, right[node], left[node]
        return replace(tree, feature=feature, cut=cut, left=left, right=right)

    def _mirror(self, index: int, rows: NDArray[np.intp], wanted: NDArray[np.bool_]) -> int | None:
        """A value of the same column that just the wanted rows have."""
        column = self.encoder.features[index].column
        for other, feature in enumerate(self.encoder.features):
            if (feature.column, feature.kind) == (column, "value") and np.array_equal(
                self.columns[other][rows], wanted
            ):
                return other
        return None


def _matrix(encoder: Encoder, X: pd.DataFrame) -> Any:
    return (encoder.transform_sparse if encoder.density < _SPARSE else encoder.transform)(X, np.float32)
