"""Fitted scores as plain numbers, so that a model file needs no pickle.

Each row's score is worked out from that row alone, in a fixed order. So it is the same to the last bit in
any batch, and before and after saving.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit, logit

from fairaudit.columns.column import Columns
from fairaudit.errors import InputError
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.sql import Sql

#: A tree of up to this many nodes is quicker to apply to whole columns than row by row.
_FEW_NODES = 127


class Scorer:
    """A fitted score. A subclass writes ``probability``, and ``get_state`` and ``sql`` if it can."""

    def probability(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        """A number from 0 to 1 for each row. Higher is more likely positive."""
        raise NotImplementedError

    def score(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        """The name that ``probability`` has in contract 1."""
        return self.probability(encoder, X)

    def get_state(self) -> dict[str, Any]:
        raise InputError(f"A {type(self).__name__} cannot be written as plain numbers.")

    def sql(self, encoder: Encoder, columns: Sql, threshold: float) -> str:
        """An SQL condition: the probability is at least the threshold, which is over 0 and at most 1."""
        raise InputError(f"A {type(self).__name__} cannot be written as SQL.")


@dataclass(frozen=True, eq=False)
class Linear(Scorer):
    """The logistic function of a weighted sum of the encoder's standardised features."""

    weights: NDArray[np.float64]
    intercept: float

    @classmethod
    def of(cls, estimator: Any, encoder: Encoder) -> Self:
        """Copy a scikit-learn linear classifier that was fitted on ``encoder.transform(X)``."""
        weights = np.ravel(estimator.coef_).astype(np.float64)[: len(encoder.features)]
        return cls(weights, float(np.ravel(estimator.intercept_)[0]))

    def terms(self, encoder: Encoder, X: pd.DataFrame) -> Iterator[NDArray[np.float64]]:
        """Each feature's part of the sum, for every row."""
        for weight, values in zip(self.weights, encoder.standardised(X), strict=True):
            yield weight * values

    def probability(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        total = np.full(len(X), self.intercept)
        for _, term in self.column_terms(encoder, X):
            total += term
        return np.asarray(expit(total))

    def column_terms(self, encoder: Encoder, X: pd.DataFrame) -> Iterator[tuple[str, Any]]:
        """The same parts with their columns' names, but one for all the values of a text column."""
        columns, pairs = Columns(X), zip(encoder.features, self.weights.tolist(), strict=True)
        for (name, kind, matching), group in groupby(
            pairs, lambda pair: (pair[0].column, pair[0].kind, pair[0].matching)
        ):
            features, weights = zip(*group, strict=True)
            if kind == "value":
                yield name, np.array([*weights, 0.0])[columns[name].find([one.value for one in features], matching)]
            else:
                yield (
                    name,
                    sum(
                        w * one.standardised(one.read(columns[name])) for one, w in zip(features, weights, strict=True)
                    ),
                )

    def sql(self, encoder: Encoder, columns: Sql, threshold: float) -> str:
        terms = [Sql.double(self.intercept)]
        for weight, feature in zip(self.weights.tolist(), encoder.features, strict=True):
            if weight and feature.continuous:
                centered = f"({feature.sql(columns)} - {Sql.double(feature.center)})"
                terms.append(f"{Sql.double(weight / feature.scale)} * {centered}")
            elif weight:
                terms.append(Sql.case([(feature.sql(columns), Sql.double(weight))], "0"))
        return f"{Sql.sum(terms)} >= {_log_odds(threshold)}"

    def get_state(self) -> dict[str, Any]:
        return {"kind": "linear", "intercept": self.intercept, "weights": self.weights.tolist()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], encoder: Encoder) -> Self:
        weights = _array(state["weights"], np.float64, len(encoder.features))
        return cls(weights, float(_array([state["intercept"]], np.float64, 1)[0]))


@dataclass(frozen=True, eq=False)
class Tree(Scorer):
    """A binary tree over the encoder's features. Node 0 is the root, and children follow their parents.

    A row goes left where its feature, in the user's own units, is at most ``cut``. At a leaf ``left`` is -1.
    """

    feature: NDArray[np.int64]
    cut: NDArray[np.float64]
    left: NDArray[np.int64]
    right: NDArray[np.int64]
    value: NDArray[np.float64]

    @classmethod
    def of(cls, estimator: Any, encoder: Encoder) -> Self:
        """Copy a scikit-learn tree that was fitted on ``encoder.transform(X)`` and on labels 0 and 1."""
        tree = estimator.tree_
        inner = tree.children_left >= 0
        feature = np.where(inner, tree.feature, 0).astype(np.int64)
        units = np.array([(f.center, f.scale) for f in encoder.features] or [(0.0, 1.0)])[feature]
        cut = np.where(inner, units[:, 0] + units[:, 1] * _before_rounding(tree.threshold), 0.0)
        values = tree.value[:, 0, :]
        if hasattr(estimator, "classes_"):
            values = values[:, estimator.classes_ == 1] / values.sum(axis=1, keepdims=True)
        left, right = (side.astype(np.int64) for side in (tree.children_left, tree.children_right))
        return cls(feature, cut, left, right, values.sum(axis=1))

    def leaves(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.int64]:
        """The node at which each row ends."""
        return self.descend(_read([self], encoder, X), len(X))

    def descend(self, columns: Mapping[int, NDArray[Any]], n_rows: int) -> NDArray[np.int64]:
        """The node at which each row ends, given the values of the features by their index."""
        if len(self.left) <= _FEW_NODES:
            cuts = self.cut.tolist()
            ends: dict[int, Any] = {node: np.int8(node) for node in np.flatnonzero(self.left < 0).tolist()}
            for node in np.flatnonzero(self.left >= 0)[::-1].tolist():
                left, right = ends.pop(self.left[node]), ends.pop(self.right[node])
                values = columns[self.feature[node]]
                goes_right = values if values.dtype == bool and 0 <= cuts[node] < 1 else values > cuts[node]
                ends[node] = left + goes_right.view(np.int8) * (right - left)
            return np.broadcast_to(ends[0], n_rows).astype(np.int64)
        leaves = np.zeros(n_rows, dtype=np.int64)
        used = np.unique(self.feature[self.left >= 0])
        matrix, place = np.array([columns[index] for index in used.tolist()]), np.searchsorted(used, self.feature)
        rows = np.arange(n_rows)
        while len(rows):
            nodes = leaves[rows]
            leaves[rows] = np.where(matrix[place[nodes], rows] <= self.cut[nodes], self.left[nodes], self.right[nodes])
            rows = rows[self.left[leaves[rows]] >= 0]
        return leaves

    def probability(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.value[self.leaves(encoder, X)]

    def sql(self, encoder: Encoder, columns: Sql, threshold: float) -> str:
        return f"{self.sql_case(encoder, columns, [str(int(value >= threshold)) for value in self.value])} = 1"

    def sql_case(self, encoder: Encoder, columns: Sql, results: Sequence[str]) -> str:
        """An SQL expression that gives the result of each row's leaf. Splits that change nothing are left out."""
        # Each node's branches and its last result. Its left child's branches follow in the same CASE.
        cases: dict[int, tuple[list[tuple[str, str]], str]] = {
            node: ([], result) for node, result in enumerate(results)
        }
        for node in np.flatnonzero(self.left >= 0)[::-1].tolist():
            left, right = cases.pop(self.left[node]), cases.pop(self.right[node])
            above = encoder.features[self.feature[node]].sql_above(columns, float(self.cut[node]))
            cases[node] = left if left == right else ([(above, Sql.case(*right)), *left[0]], left[1])
        return Sql.case(*cases[0])

    def get_state(self) -> dict[str, Any]:
        return {"kind": "tree", **{field.name: getattr(self, field.name).tolist() for field in fields(self)}}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], encoder: Encoder) -> Self:
        size = len(state["left"])
        feature, left, right = (_array(state[name], np.int64, size) for name in ("feature", "left", "right"))
        inner = np.flatnonzero(left >= 0)
        children = np.concatenate([left[inner], right[inner]])
        if (
            size == 0
            or not np.array_equal(np.sort(children), np.arange(1, size))
            or (children <= np.tile(inner, 2)).any()
            or not np.isin(feature[inner], np.arange(len(encoder.features))).all()
        ):
            raise ValueError("its nodes do not form a tree")
        cut, value = (_array(state[name], np.float64, size) for name in ("cut", "value"))
        return cls(feature, cut, left, right, value)


@dataclass(frozen=True, eq=False)
class Forest(Scorer):
    """A weighted sum of trees: a probability, or with ``logistic`` a log-odds that starts at ``offset``."""

    trees: Sequence[Tree]
    weights: NDArray[np.float64]
    logistic: bool = False
    offset: float = 0.0

    def probability(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        columns = _read(self.trees, encoder, X)
        total = np.full(len(X), self.offset)
        for weight, tree in zip(self.weights, self.trees, strict=True):
            total += weight * tree.value[tree.descend(columns, len(X))]
        return np.asarray(expit(total) if self.logistic else total.clip(0, 1))

    def sql(self, encoder: Encoder, columns: Sql, threshold: float) -> str:
        terms = [
            tree.sql_case(encoder, columns, [Sql.double(value) for value in weight * tree.value])
            for weight, tree in zip(self.weights, self.trees, strict=True)
        ]
        least = _log_odds(threshold) if self.logistic else Sql.double(threshold)
        return f"{Sql.sum([Sql.double(self.offset), *terms])} >= {least}"

    def get_state(self) -> dict[str, Any]:
        return {
            "kind": "forest",
            "logistic": self.logistic,
            "offset": self.offset,
            "weights": self.weights.tolist(),
            "trees": [tree.get_state() for tree in self.trees],
        }

    @classmethod
    def from_state(cls, state: Mapping[str, Any], encoder: Encoder) -> Self:
        trees = [Tree.from_state(tree, encoder) for tree in state["trees"]]
        weights = _array(state["weights"], np.float64, len(trees))
        return cls(trees, weights, bool(state["logistic"]), float(state["offset"]))


def read_scorer(state: Mapping[str, Any], encoder: Encoder) -> Scorer:
    kinds: dict[str, type[Linear | Tree | Forest]] = {"linear": Linear, "tree": Tree, "forest": Forest}
    return kinds[state["kind"]].from_state(state, encoder)


def _log_odds(threshold: float) -> str:
    return Sql.double(logit(min(threshold, np.nextafter(1, 0))))


def _before_rounding(thresholds: NDArray[np.float64]) -> NDArray[np.float64]:
    """scikit-learn rounds a value to 32 bits before comparing it. These cuts part unrounded values alike."""
    nearest = thresholds.astype(np.float32)
    below = np.where(nearest <= thresholds, nearest, np.nextafter(nearest, np.float32(-np.inf)))
    return np.asarray((below.astype(np.float64) + np.nextafter(below, np.float32(np.inf))) / 2)


def _read(trees: Sequence[Tree], encoder: Encoder, X: pd.DataFrame) -> dict[int, NDArray[Any]]:
    """The features that some tree splits on."""
    wanted = sorted({index for tree in trees for index in tree.feature[tree.left >= 0].tolist()})
    return dict(zip(wanted, encoder.columns(X, wanted), strict=True))


def _array(values: Any, dtype: Any, length: int) -> NDArray[Any]:
    array = np.array(values, dtype=dtype)
    if array.shape != (length,) or not np.isfinite(array).all():
        raise ValueError(f"a list that should hold {length} numbers does not")
    return array
