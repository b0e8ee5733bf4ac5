"""What the wrapper knows of other people's classifiers: what they take, what they weigh, and how they are saved."""

import inspect
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.compose import ColumnTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from fairaudit.errors import InputError
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.scorers import Forest, Linear, Scorer, Tree

# The classifiers whose fitted state can be copied into plain numbers. They are matched by name, so as not to
# import their modules, and exactly, since a subclass may predict differently.
_LINEAR = {"LogisticRegression", "LogisticRegressionCV", "LinearSVC", "RidgeClassifier", "Perceptron"}
_TREES = {"DecisionTreeClassifier", "ExtraTreeClassifier"}
_FORESTS = {"RandomForestClassifier", "ExtraTreesClassifier"}
_BOOSTED = {"GradientBoostingClassifier"}

#: The parameters by which a classifier weighs its labels, with the values that turn that off.
_WEIGHING = {"class_weight": None, "scale_pos_weight": 1, "is_unbalance": False}
_MONOTONE = ("monotonic_cst", "monotone_constraints", "monotone_constraint", "mc")


def library_of(estimator: Any) -> str | None:
    """The library of a LightGBM or XGBoost classifier, which can be saved as that library's own text."""
    libraries = {kind.__module__.partition(".")[0] for kind in type(estimator).__mro__}
    return next((name for name in ("lightgbm", "xgboost") if name in libraries), None)


def takes_categories(estimator: Any) -> bool:
    """Whether it reads pandas categories and missing numbers by itself."""
    return library_of(estimator) is not None or type(estimator).__name__ == "HistGradientBoostingClassifier"


def does_its_own_encoding(estimator: Any) -> bool:
    if isinstance(estimator, FrozenEstimator):
        return True
    first = estimator.steps[0][1] if isinstance(estimator, Pipeline) and estimator.steps[1:] else None
    if hasattr(first, "__sklearn_tags__") and get_tags(first).input_tags.categorical:
        return True
    return estimator is not None and any(
        isinstance(part, ColumnTransformer) for part in estimator.get_params().values()
    )


def takes_any_keyword(estimator: Any) -> bool:
    parameters = inspect.signature(type(estimator).__init__).parameters.values()
    return any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters)


def weight_keyword(estimator: Any) -> str | None:
    """The keyword under which ``fit`` takes the rows' weights, if it does."""
    if isinstance(estimator, Pipeline):
        name, last = estimator.steps[-1]
        return (inner := weight_keyword(last)) and f"{name}__{inner}"
    return "sample_weight" if has_fit_parameter(estimator, "sample_weight") else None


def weighing(estimator: Any) -> dict[str, Any]:
    """Its parameters that weigh the labels unevenly, nested ones too."""
    params = (estimator.estimator if isinstance(estimator, FrozenEstimator) else estimator).get_params()
    return {
        name: value
        for name, value in params.items()
        if (last := name.rpartition("__")[2]) in _WEIGHING and value not in (None, _WEIGHING[last])
    }


def unweighing(estimator: Any) -> dict[str, Any]:
    """The parameters that turn that off."""
    return {name: _WEIGHING[name.rpartition("__")[2]] for name in weighing(estimator)}


def monotone_parameter(estimator: Any) -> str | None:
    """The parameter that takes a direction for each feature, if it has one."""
    params = estimator.get_params(deep=False)
    given = [name for name in _MONOTONE if params.get(name) is not None]
    usual = "monotone_constraints" if library_of(estimator) else "monotonic_cst" if "monotonic_cst" in params else None
    return given[0] if given else usual


def own_directions(estimator: Any, columns: Sequence[str]) -> dict[str, int]:
    """Its own monotone settings, by the user's column."""
    name = monotone_parameter(estimator)
    given = None if name is None else estimator.get_params(deep=False).get(name)
    if given is None or isinstance(given, Mapping):
        if unknown := set(given or ()) - set(columns):
            raise InputError(f"{name} names {min(unknown)!r}, which is not a column of X.")
        return dict(given or {})
    directions = [int(way) for way in (re.findall(r"-?\d", given) if isinstance(given, str) else given)]
    if len(directions) != len(columns):
        raise InputError(f"{name} has {len(directions)} entries, but X has {len(columns)} columns.")
    return dict(zip(columns, directions, strict=True))


def fit_estimator(estimator: Any, matrix: Any, y: NDArray[Any], **options: Any) -> Any:
    """The scikit-learn estimator, fitted. A parameter that it rejects is the user's mistake, not a plugin's.

    >>> from sklearn.tree import DecisionTreeClassifier
    >>> fit_estimator(DecisionTreeClassifier(), np.eye(2), np.array([0, 1])).get_depth()
    1
    """
    try:
        with config_context(enable_metadata_routing=False):
            return estimator.fit(matrix, y, **options)
    except ValueError as error:
        # scikit-learn's error for a bad parameter is private, but alone in being both of these.
        if isinstance(error, TypeError):
            raise InputError(str(error)) from error
        raise


def plain_family(estimator: Any) -> str | None:
    """Its class's name, if a fitted one can be copied into plain numbers."""
    name = type(estimator).__name__
    if not type(estimator).__module__.startswith("sklearn."):
        return None
    if name in _BOOSTED:
        return name if estimator.init is None and estimator.loss == "log_loss" else None
    return name if name in _LINEAR | _TREES | _FORESTS else None


def copied(estimator: Any, encoder: Encoder, places: NDArray[np.intp], first_row: Any) -> Scorer:
    """A fitted classifier of a plain family, whose input had the encoder's features at ``places``."""
    family = plain_family(estimator)
    if family in _LINEAR:
        return Linear(np.ravel(estimator.coef_)[places].astype(np.float64), float(np.ravel(estimator.intercept_)[0]))
    # Its other inputs were constant, so no tree splits on them.
    index = np.zeros(estimator.n_features_in_, dtype=np.int64)
    index[places] = np.arange(len(places))
    spread = Encoder(tuple(encoder.features[i] for i in index if encoder.features))
    parts = [estimator] if family in _TREES else np.ravel(estimator.estimators_) if family in _BOOSTED else estimator
    trees = [replace(tree, feature=index[tree.feature]) for part in parts for tree in [Tree.of(part, spread)]]
    if family in _TREES:
        return trees[0]
    if family in _FORESTS:
        return Forest(trees, np.full(len(trees), 1 / len(trees)))
    rate = estimator.learning_rate
    offset = estimator.decision_function(first_row)[0] - rate * sum(
        one.predict(np.asarray(first_row))[0] for one in parts
    )
    return Forest(trees, np.full(len(trees), rate), logistic=True, offset=float(offset))
