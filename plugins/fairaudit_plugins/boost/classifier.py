"""scikit-learn's histogram gradient boosting on raw columns, kept as plain numbers."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from threadpoolctl import threadpool_limits

from fairaudit.learning import (
    Bins,
    Description,
    Encoder,
    Feature,
    Forest,
    Problem,
    ReweightingClassifier,
    Trained,
    Tree,
    check_number,
)

#: On fewer cells than this, threads cost more than they save.
_THREADED_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class _Boosted:
    """The log-odds to start from, and each tree with its weight and the bins that it reads."""

    start: float
    trees: list[tuple[float, Tree, Bins]]


@dataclass(kw_only=True, eq=False, repr=False)
class FairBoosting(ReweightingClassifier):
    """Boosted trees with one threshold for everyone: the accuracy that a constraint allows, if nobody need read it.

    Parameters:
        max_iter, min_samples_leaf, l2_regularization: As in scikit-learn's HistGradientBoostingClassifier.
        max_leaf_nodes, learning_rate: The same. None takes from 4 to 31 leaves and a rate from 0.05 to 0.15, more
            for more rows.
    """

    max_iter: int = 100
    learning_rate: float | None = None
    max_leaf_nodes: int | None = None
    min_samples_leaf: int = 10
    l2_regularization: float = 2.0

    prepared_ignores: ClassVar[tuple[str, ...]] = (
        *ReweightingClassifier.prepared_ignores,
        "max_iter",
        "max_leaf_nodes",
    )

    readable: ClassVar[bool] = False

    def check_params(self) -> None:
        super().check_params()
        check_number("max_iter", self.max_iter, 1, 10_000, integer=True)
        check_number("learning_rate", self.learning_rate, 1e-6, 1, optional=True)
        check_number("max_leaf_nodes", self.max_leaf_nodes, 2, integer=True, optional=True)
        check_number("min_samples_leaf", self.min_samples_leaf, 1, integer=True)
        check_number("l2_regularization", self.l2_regularization, 0)

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        leaves, few = self._leaves(len(problem.y)), math.ceil(self.max_iter / 3)
        halved = [{"max_leaf_nodes": leaves // part} for part in (2, 4) if leaves // part > 2]
        return [*halved, {"max_iter": few, "max_leaf_nodes": min(3, leaves)}, {"max_iter": few, "max_leaf_nodes": 2}]

    def _leaves(self, rows: int) -> int:
        return self.max_leaf_nodes or int(np.clip(math.sqrt(rows) / 11, 4, 31))

    def encode(self, problem: Problem) -> Bins:
        return Bins.of(problem)

    def train(
        self, inputs: Bins, problem: Problem, rows: NDArray[np.intp], labels: NDArray[np.bool_], weights: Any
    ) -> Trained:
        bins, n = inputs.ranked(rows, labels, weights), len(problem.y)
        monotone = Encoder(bins.features).directions(problem.monotone)
        estimator = HistGradientBoostingClassifier(
            max_iter=self.max_iter,
            learning_rate=self.learning_rate or float(np.clip(math.sqrt(n) / 1000, 0.05, 0.15)),
            max_leaf_nodes=self._leaves(n),
            min_samples_leaf=max(1, min(self.min_samples_leaf, n // 10)),
            l2_regularization=self.l2_regularization,
            monotonic_cst=monotone if any(monotone) else None,
            early_stopping=False,
            random_state=problem.seed,
        )
        X = bins.codes[rows]
        with threadpool_limits(1 if X.size < _THREADED_CELLS else None, "openmp"):
            estimator.fit(X, labels, sample_weight=weights)
        # scikit-learn gives no public view of these trees. The tests compare the copy with its predictions.
        trees = [_on_codes(stage[0].nodes) for stage in estimator._predictors]
        start = float(estimator._baseline_prediction.item())
        columns = dict(enumerate(bins.codes.T))
        total = np.full(n, start)
        for tree in trees:
            total += tree.value[tree.descend(columns, n)]
        return Trained(_Boosted(start, [(1.0, tree, bins) for tree in trees]), expit(total))

    def blend(self, first: "_Boosted", second: "_Boosted", share: float) -> "_Boosted":
        parts = ((1 - share, first), (share, second))
        trees = [(part * weight, tree, bins) for part, model in parts for weight, tree, bins in model.trees]
        return _Boosted(sum(part * model.start for part, model in parts), trees)

    def keep(self, inputs: Bins, problem: Problem, trained: Trained) -> None:
        model: _Boosted = trained.model
        features: dict[Feature, int] = {}
        trees = [_in_own_units(tree, bins, features) for _, tree, bins in model.trees]
        self.encoder_, self.n_iter_ = Encoder(tuple(features)), self.max_iter
        self.scorer_: Forest = Forest(trees, np.array([weight for weight, _, _ in model.trees]), True, model.start)

    def describe(self) -> Description:
        trees, features = self.scorer_.trees, self.encoder_.features
        splits = Counter(features[index].column for tree in trees for index in tree.feature[tree.left >= 0])
        rows = splits.most_common()
        leaves = sum(int((tree.left < 0).sum()) for tree in trees)
        lines = [f"{len(trees)} boosted trees, with {leaves:,} leaves. Splits on each column:"]
        return Description(
            "\n".join(lines + [f"{count:8,}  {name}" for name, count in rows]),
            ("Column", "Splits"),
            rows,
            self.threshold_notes(unused=False),
            leaves if rows else 0,
            [(name,) for name, _ in rows],
        )


def _on_codes(nodes: NDArray[Any]) -> Tree:
    """One of scikit-learn's trees, over the columns of the bins."""
    inner = nodes["is_leaf"] == 0
    feature, left, right = (nodes[part].astype(np.int64) for part in ("feature_idx", "left", "right"))
    return Tree(
        feature * inner,
        np.floor(nodes["num_threshold"]).astype(np.uint8),
        np.where(inner, left, -1),
        np.where(inner, right, -1),
        np.where(inner, 0.0, nodes["value"]),
    )


def _in_own_units(tree: Tree, bins: Bins, features: dict[Feature, int]) -> Tree:
    """The same tree over the user's columns. The features that it reads are added to ``features``."""
    feature, cut, left, right = tree.feature.copy(), np.zeros(len(tree.cut)), tree.left.copy(), tree.right.copy()
    for node in np.flatnonzero(left >= 0):
        read, cut[node], swapped = bins.split(int(feature[node]), int(tree.cut[node]))
        feature[node] = features.setdefault(read, len(features))
        if swapped:
            left[node], right[node] = right[node], left[node]
    return Tree(feature, cut, left, right, tree.value)
