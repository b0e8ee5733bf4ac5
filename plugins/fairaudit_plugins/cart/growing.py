"""Grow a scikit-learn tree, and restate it so that its printed conditions are exactly the ones applied."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from sklearn.tree import DecisionTreeClassifier

from fairaudit.learning import Encoder, Problem, Tree, fit_estimator, roundest

#: A reweighted tree chooses its splits on at most this many rows, and among this many indicators besides the
#: numbers. Its leaves are still counted on all rows.
_SAMPLE_ROWS, _SAMPLE_INDICATORS = 30_000, 24
#: Below this share of entries that are not zero, scikit-learn grows a tree faster from a sparse matrix.
_SPARSE = 0.15


@dataclass(frozen=True, eq=False)
class Grown:
    """A tree over the encoder's features, with ``cut`` in the units of their matrix, and each row's node."""

    tree: Tree
    leaf_of_row: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Grower:
    """One problem's rows, on which trees are grown under any labels and weights."""

    encoder: Encoder
    matrix: Any
    directions: dict[int, int]

    @classmethod
    def of(cls, problem: Problem) -> Self:
        encoder = Encoder.fit(problem.X, problem.y, problem.least_rows)
        encoder.require_room(len(problem.y))
        transform = encoder.transform_sparse if encoder.density < _SPARSE else encoder.transform
        directions = {i: way for i, way in enumerate(encoder.directions(problem.monotone)) if way}
        return cls(encoder, transform(problem.X, np.float32), directions)

    def grow(
        self, params: dict[str, Any], rows: NDArray[np.intp], labels: NDArray[Any], weights: Any, effort: float
    ) -> Grown:
        features, matrix = np.arange(self.matrix.shape[1]), self.matrix
        if weights is not None:
            sample = np.random.default_rng(params["random_state"]).permutation(len(rows))[
                : int(_SAMPLE_ROWS * max(effort, 0.3))
            ]
            features = self._promising(rows, labels, weights)
            rows, labels, weights, matrix = rows[sample], labels[sample], weights[sample], matrix[:, features]
            matrix = matrix.toarray() if sparse.issparse(matrix) else matrix
        monotone = [self.directions.get(index, 0) for index in features.tolist()]
        estimator = DecisionTreeClassifier(**params, monotonic_cst=monotone if any(monotone) else None)
        seen = matrix if weights is None and len(rows) == matrix.shape[0] else matrix[rows]
        fit_estimator(estimator, seen, labels.astype(np.int64), sample_weight=weights)
        tree = Tree.of(estimator, Encoder(tuple(self.encoder.features[i] for i in features if self.encoder.features)))
        tree = replace(tree, feature=features[tree.feature], cut=estimator.tree_.threshold.copy())
        return Grown(tree, estimator.apply(matrix))

    def _promising(self, rows: NDArray[np.intp], labels: NDArray[Any], weights: NDArray[Any]) -> NDArray[np.intp]:
        """Every number, and the indicators that say most about the weighted labels."""
        surprise = np.zeros(self.matrix.shape[0], dtype=np.float32)
        surprise[rows] = weights * (labels - np.average(labels, weights=weights))
        share = np.array([feature.share for feature in self.encoder.features] or [0.0])
        promise = np.abs(surprise @ self.matrix) / np.sqrt(share * (1 - share) + 1e-12)
        indicators = np.flatnonzero(share)
        best = indicators[np.argsort(-promise[indicators], kind="stable")[:_SAMPLE_INDICATORS]]
        return np.union1d(best, np.flatnonzero(share == 0))

    def restate(self, grown: Grown, problem: Problem) -> Tree:
        """The tree in the user's units, with the plainest wording of each split that parts the rows alike."""
        tree, features = grown.tree, self.encoder.features
        feature, cut, left, right = tree.feature.copy(), tree.cut.copy(), tree.left.copy(), tree.right.copy()
        names = {features[index].column for index in feature[left >= 0]}
        wanted = [index for index, one in enumerate(features) if one.column in names]
        columns = dict(zip(wanted, self.encoder.columns(problem.X, wanted), strict=True))
        waiting = [(0, np.arange(len(problem.y)))]
        while waiting:
            node, rows = waiting.pop()
            if left[node] < 0:
                continue
            goes_left = _under(tree, left[node])[grown.leaf_of_row[rows]]
            waiting += [(left[node], rows[goes_left]), (right[node], rows[~goes_left])]
            if features[feature[node]].continuous:
                values = columns[feature[node]][rows]
                cut[node] = roundest(float(values[goes_left].max()), float(values[~goes_left].min()))
                continue
            cut[node] = 0.5
            if features[feature[node]].kind == "value" and tree.value[left[node]] > tree.value[right[node]]:
                # "plan = plus" says more than "plan ≠ basic".
                for other in wanted:
                    alike = (features[other].column, features[other].kind) == (features[feature[node]].column, "value")
                    if alike and np.array_equal(columns[other][rows], goes_left):
                        feature[node], left[node], right[node] = other, right[node], left[node]
                        break
        return replace(tree, feature=feature, cut=np.where(left >= 0, cut, 0.0), left=left, right=right)


def _under(tree: Tree, top: int) -> NDArray[np.bool_]:
    """Whether each node is this one or below it."""
    under, nodes = np.zeros(len(tree.left), dtype=bool), np.array([top])
    while len(nodes):
        under[nodes] = True
        inner = nodes[tree.left[nodes] >= 0]
        nodes = np.concatenate([tree.left[inner], tree.right[inner]])
    return under


def totals(tree: Tree, per_node: NDArray[Any]) -> NDArray[Any]:
    """Sum something that is known at the leaves over every node's leaves."""
    sums = per_node.copy()
    for node in np.flatnonzero(tree.left >= 0)[::-1]:
        sums[node] = sums[tree.left[node]] + sums[tree.right[node]]
    return sums
