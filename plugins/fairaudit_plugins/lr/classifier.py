"""Logistic regression on raw columns, read back in the user's own names and units."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from fairaudit.errors import InputError
from fairaudit.learning import (
    Description,
    Encoder,
    Linear,
    Problem,
    ReweightingClassifier,
    Trained,
    check_number,
    fit_estimator,
)

#: Newton's method needs few passes over the rows, but each costs the square of the number of features.
_NEWTON_FEATURES = 500

#: How many terms are named as the reason for a decision.
_REASONS = 3

_DEFAULTS = LogisticRegression().get_params()


@dataclass(kw_only=True, eq=False, repr=False)
class FairLogisticRegression(ReweightingClassifier):
    """Logistic regression on reweighted rows, with one threshold for everyone.

    Numbers are standardised before fitting, so the penalty does not depend on their units.

    Parameters:
        C, l1_ratio, fit_intercept, max_iter, tol: As in scikit-learn's LogisticRegression.
            ``l1_ratio=1`` gives a model with fewer terms.
        solver: One of scikit-learn's, or "auto" to choose by the penalty and the number of features.

    Attributes:
        threshold_: Rows whose score is at least this are positive.
        coefficients_: The change in log-odds for one unit of each term, by name.
        intercept_: The log-odds where every term is zero.
    """

    C: float = 1.0
    l1_ratio: float = 0.0
    fit_intercept: bool = True
    solver: str = "auto"
    max_iter: int = 1000
    tol: float = 1e-4

    prepared_ignores: ClassVar[tuple[str, ...]] = (*ReweightingClassifier.prepared_ignores, "C", "l1_ratio")

    def check_params(self) -> None:
        super().check_params()
        check_number("C", self.C, 1e-12)
        check_number("l1_ratio", self.l1_ratio, 0, 1)
        check_number("max_iter", self.max_iter, 1, integer=True)
        check_number("tol", self.tol, 0)
        only_l2 = self.solver in ("lbfgs", "newton-cg", "newton-cholesky", "sag")
        if (self.l1_ratio > 0 and only_l2) or (0 < self.l1_ratio < 1 and self.solver == "liblinear"):
            raise InputError(f"solver {self.solver!r} cannot fit l1_ratio={self.l1_ratio:g}. Use 'auto'.")

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        return [{"C": C} for C in (50 / len(problem.y), 10 / len(problem.y)) if C < self.C]

    def encode(self, problem: Problem) -> tuple[Encoder, Any]:
        encoder = Encoder.fit(problem.X, problem.y, problem.least_rows)
        return encoder, encoder.transform_sparse(problem.X).tocsr()

    def train(
        self, inputs: Any, problem: Problem, rows: NDArray[np.intp], labels: NDArray[np.bool_], weights: Any
    ) -> Trained:
        encoder, matrix = inputs
        directions = np.array(encoder.directions(problem.monotone) or [0])
        seen, free = matrix[rows], np.ones(len(directions), dtype=bool)
        while True:
            estimator = LogisticRegression(
                fit_intercept=self.fit_intercept,
                solver=self._solver(len(directions)),
                max_iter=self.max_iter,
                tol=self.tol,
                random_state=problem.seed,
                **_penalty(self.C, self.l1_ratio),
            )
            if free.all() and "solution" in problem.memo:
                estimator.set_params(warm_start=True)
                estimator.coef_, estimator.intercept_ = (part.copy() for part in problem.memo["solution"])
            fit_estimator(estimator, seen if free.all() else seen.multiply(free), labels, sample_weight=weights)
            found = estimator.coef_[0] * free
            if (found * directions).min() >= 0:
                break
            # The term that runs furthest against its direction is left out, and the others are fitted again.
            free[(found * directions).argmin()] = False
        problem.memo["solution"] = found[None], np.ravel(estimator.intercept_)
        linear = Linear(found[: len(encoder.features)], float(np.ravel(estimator.intercept_)[0]))
        return Trained((linear, int(estimator.n_iter_.max())), expit(matrix @ found + linear.intercept))

    def blend(self, first: Any, second: Any, share: float) -> Any:
        (one, _), (other, iterations) = first, second
        weights = (1 - share) * one.weights + share * other.weights
        return Linear(weights, (1 - share) * one.intercept + share * other.intercept), iterations

    def keep(self, inputs: Any, problem: Problem, trained: Trained) -> None:
        self.encoder_, self.n_iter_ = inputs[0], trained.model[1]
        self.scorer_: Linear = trained.model[0]

    @property
    def coefficients_(self) -> pd.Series:
        features = self.encoder_.features
        scales = np.array([feature.scale for feature in features])
        return pd.Series(self.scorer_.weights / scales, [feature.name for feature in features], name="coefficient")

    @property
    def intercept_(self) -> float:
        centers = np.array([feature.center for feature in self.encoder_.features])
        return self.scorer_.intercept - float(self.coefficients_.to_numpy() @ centers)

    def describe(self) -> Description:
        features, weights = self.encoder_.features, self.scorer_.weights
        order = [index for index in np.argsort(-np.abs(weights), kind="stable") if weights[index] != 0]
        coefficients = self.coefficients_.to_numpy()
        terms = [(features[index].name, float(coefficients[index])) for index in order]
        terms.append(("(intercept)", self.intercept_))
        lines = [f"{coefficient:+12.5g}  {name}" for name, coefficient in terms]
        effects = [float(weights[index]) for index in order]
        notes = [
            *self.threshold_notes(),
            "The score is the logistic function of the sum. Terms are in order of effect: the change in "
            "log-odds when a condition holds, or when a number rises by one standard deviation.",
        ]
        if any(features[index].kind == "date" for index in order):
            notes.append("A date counts in days since 1970-01-01.")
        if any(features[index].continuous for index in order):
            notes.append("A missing number counts as its column's median in training.")
        return Description(
            "\n".join([f"Log-odds of {self.positive_}:", *lines]),
            ("Term", "Coefficient", "Effect"),
            [(*term, effect) for term, effect in zip(terms, [*effects, None], strict=True)],
            notes,
            len(order),
            [*((features[index].column,) for index in order), ()],
        )

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        """The score against the threshold, and the columns that pushed it furthest that way."""
        compared = super().explain(X)
        if self.threshold_ in (0, math.inf) or not self.encoder_.features or X.empty:
            return compared
        toward = np.where(self.decide(X), 1.0, -1.0)
        # Against the average training row, so that a value that nearly everyone has is no reason.
        pushes: dict[str, Any] = defaultdict(float)
        for feature, weight in zip(self.encoder_.features, self.scorer_.weights, strict=True):
            pushes[feature.column] -= weight * feature.share
        for column, term in self.scorer_.column_terms(self.encoder_, X):
            pushes[column] = pushes[column] + term
        names, table = [*pushes], np.column_stack(list(pushes.values())) * toward[:, None]
        rows, strongest = np.arange(len(X)), []
        for _ in range(_REASONS):
            best = table.argmax(axis=1)
            strongest.append(np.where(table[rows, best] > 0, best, -1))
            table[rows, best] = 0
        codes, combinations = pd.factorize(np.ravel_multi_index(np.add(strongest, 1), [len(names) + 1] * _REASONS))
        columns = np.transpose(np.unravel_index(combinations, [len(names) + 1] * _REASONS))
        reasons = [", ".join(names[index - 1] for index in some if index) for some in columns]
        return np.asarray(
            compared + np.array([text and f", mostly from {text}" for text in reasons], dtype=object)[codes]
        )

    def _solver(self, n_features: int) -> str:
        if self.solver != "auto":
            return self.solver
        if self.l1_ratio > 0 and "alpha" in _DEFAULTS:
            return "newton-cd-gram" if n_features <= _NEWTON_FEATURES else "newton-cd"
        if self.l1_ratio > 0:
            return "liblinear" if self.l1_ratio == 1 else "saga"
        return "newton-cholesky" if n_features <= _NEWTON_FEATURES else "lbfgs"


def _penalty(C: float, l1_ratio: float) -> dict[str, Any]:
    """scikit-learn 1.10 replaced C by alpha. Before 1.8 the kind of penalty had to be named as well."""
    if "alpha" in _DEFAULTS:
        return {"alpha": 1 / C, "l1_ratio": l1_ratio}
    if _DEFAULTS.get("penalty") != "l2":
        return {"C": C, "l1_ratio": l1_ratio}
    if 0 < l1_ratio < 1:
        return {"C": C, "penalty": "elasticnet", "l1_ratio": l1_ratio}
    return {"C": C, "penalty": "l1" if l1_ratio else "l2"}
