"""Any scikit-learn classifier as a learner."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import clone
from sklearn.compose import ColumnTransformer

from fairaudit.errors import InputError
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.scorers import Forest, Linear, Scorer, Tree
from fairaudit.learning.threshold import ThresholdClassifier
from fairaudit.metrics import Metric

# The classifiers whose fitted state can be copied into plain numbers. They are matched by name, so as not to
# import their modules, and exactly, since a subclass may predict differently.
_LINEAR = {"LogisticRegression", "LogisticRegressionCV", "LinearSVC", "RidgeClassifier", "Perceptron"}
_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier"}
_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}
_BOOSTED = {"GradientBoostingClassifier"}


class SklearnLearner(ThresholdClassifier):
    """A scikit-learn classifier, with the encoding of raw columns and one threshold for everyone.

    Its score is ``predict_proba``, or else the logistic function of ``decision_function``, or else
    ``predict``. Linear models, trees, forests and GradientBoostingClassifier can be saved. A pipeline with a
    ColumnTransformer does its own encoding, so it gets the columns as they are.

    Parameters:
        estimator: The unfitted classifier. Wherever it leaves a ``random_state`` unset, it gets ours.
        name: What to call it in reports and messages.
    """

    prepared_ignores: ClassVar[tuple[str, ...]] = ("metric", "name")

    def __init__(
        self,
        estimator: Any = None,
        *,
        name: str | None = None,
        metric: str | Metric | None = "eopp",
        epsilon: float = 0.05,
        positive: Any = None,
        time_limit: float | None = None,
        random_state: Any = 0,
    ) -> None:
        super().__init__(
            metric=metric, epsilon=epsilon, positive=positive, time_limit=time_limit, random_state=random_state
        )
        self.estimator = estimator
        self.name = name

    def fit_scorer(self, encoder: Encoder, problem: Problem) -> Scorer:
        if self.estimator is None:
            raise InputError("SklearnLearner needs an estimator, such as LogisticRegression().")
        estimator = clone(self.estimator)
        unset = [k for k, v in estimator.get_params().items() if k.endswith("random_state") and v is None]
        estimator.set_params(**dict.fromkeys(unset, problem.seed))
        matrix = _input(estimator, encoder, problem.X)
        fit_estimator(estimator, matrix, problem.y.astype(np.int64))

        family = _plain_family(estimator)
        if family in _LINEAR:
            return Linear.of(estimator, encoder)
        if family in _TREES:
            return Tree.of(estimator, encoder)
        if family in _FORESTS:
            trees = [Tree.of(tree, encoder) for tree in estimator.estimators_]
            return Forest(trees, np.full(len(trees), 1 / len(trees)))
        if family in _BOOSTED:
            stages, rate = estimator.estimators_[:, 0], estimator.learning_rate
            first = matrix[:1]
            offset = estimator.decision_function(first)[0] - rate * sum(s.predict(first)[0] for s in stages)
            trees = [Tree.of(stage, encoder) for stage in stages]
            return Forest(trees, np.full(len(trees), rate), logistic=True, offset=float(offset))
        return _Opaque(estimator)

    def offers(self, method: str) -> bool:
        if method == "get_state" and self.estimator is not None:
            return _plain_family(self.estimator) is not None
        return super().offers(method)

    def describe(self) -> Description:
        text = self._source if self.estimator is None else " ".join(repr(self.estimator).split())
        notes = self.threshold_notes()
        return Description(text, notes=notes[:1] if _encodes(self.estimator) else notes)

    def get_state(self) -> Mapping[str, Any]:
        return {"source": self.describe().text, **super().get_state()}

    def set_state(self, state: Mapping[str, Any]) -> None:
        super().set_state(state)
        self._source = str(state["source"])


def fit_estimator(estimator: Any, matrix: NDArray[Any], y: NDArray[Any], **options: Any) -> Any:
    """Fit a scikit-learn estimator. A parameter that it rejects is the user's mistake, not a plugin's."""
    try:
        return estimator.fit(matrix, y, **options)
    except ValueError as error:
        # scikit-learn's error for a bad parameter is private, but alone in being both of these.
        if isinstance(error, TypeError):
            raise InputError(str(error)) from error
        raise


@dataclass(frozen=True)
class _Opaque:
    """A fitted classifier that can only be called."""

    estimator: Any

    def score(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        if len(X) == 0:
            return np.zeros(0)
        matrix = _input(self.estimator, encoder, X)
        if hasattr(self.estimator, "predict_proba"):
            scores = np.clip(self.estimator.predict_proba(matrix)[:, 1], 0, 1)
        elif hasattr(self.estimator, "decision_function"):
            scores = expit(self.estimator.decision_function(matrix))
        else:
            scores = self.estimator.predict(matrix)
        # Matrix products round differently from one batch to another, which would split equal rows.
        return np.asarray(scores, dtype=np.float64).round(12)

    def get_state(self) -> dict[str, Any]:
        raise InputError(f"A {type(self.estimator).__name__} cannot be written as plain numbers.")


def _encodes(estimator: Any) -> bool:
    return estimator is not None and any(
        isinstance(part, ColumnTransformer) for part in estimator.get_params().values()
    )


def _input(estimator: Any, encoder: Encoder, X: pd.DataFrame) -> Any:
    return X if _encodes(estimator) else encoder.transform(X)


def _plain_family(estimator: Any) -> str | None:
    name = type(estimator).__name__
    if not type(estimator).__module__.startswith("sklearn."):
        return None
    if name in _BOOSTED:
        return name if estimator.init is None and estimator.loss == "log_loss" else None
    return name if name in _LINEAR | _TREES | _FORESTS else None
