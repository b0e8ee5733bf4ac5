"""Ask any fitted model for its decisions or its scores."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.columns.frames import as_column
from fairaudit.columns.outcomes import encode_outcomes
from fairaudit.columns.roles import Key
from fairaudit.columns.schema import feature_frame
from fairaudit.errors import InputError
from fairaudit.pipeline.models import Askable


@dataclass(frozen=True)
class Applied:
    """``outputs`` is ``audit``'s y_pred or ``audit_scores``'s scores, and ``options`` what the models imply."""

    outputs: Mapping[str, Mapping[str, Any]]
    options: Mapping[str, Any]
    features: Any
    models: Mapping[str, Askable]


def applied(models: Mapping[str, Any], X: Any, options: Mapping[str, Any]) -> Applied:
    X = X.collect() if hasattr(X, "collect_schema") and hasattr(X, "collect") else X
    scored = any(options.get(name) is not None for name in ("threshold", "top")) or bool(options.get("median"))
    positive = options.get("positive")
    functions = {
        str(name): _scorer(model, _own(positive, name)) if scored else _decider(model) for name, model in models.items()
    }
    outputs = {name: _for_rows(name, function(X), X, models) for name, function in functions.items()}
    several = any(len(getattr(model, "classes_", ())) > 2 or _booster_classes(model) > 2 for model in models.values())
    implied = (
        {"each_class": True} if several and not scored and positive is None and "each_class" not in options else {}
    )
    if scored and isinstance(positive, Mapping):
        implied = {"positive": {name: one for name, one in positive.items() if name not in ("y_pred", *functions)}}  # type: ignore[dict-item]
    if not _is_table(X):
        return Applied({"scores" if scored else "y_pred": outputs}, implied, None, {})
    inputs = feature_frame(X)[0].reset_index(drop=True)
    askable = {name: Askable(lambda rows, one=one: one(_like(rows, X)), inputs) for name, one in functions.items()}  # type: ignore[misc]
    return Applied({"scores" if scored else "y_pred": outputs}, implied, X, askable)


def _own(positive: Any, name: str) -> Any:
    return (
        positive.get(name, positive.get("y_pred", positive.get("y_true")))
        if isinstance(positive, Mapping)
        else positive
    )


def _is_table(X: Any) -> bool:
    """A model may also read texts, images or a wide sparse matrix, which have no columns to search."""
    if hasattr(X, "toarray"):
        return bool(X.shape[1] <= 1_000 and X.shape[0] * X.shape[1] <= 10**7)
    if isinstance(X, list | tuple):
        return bool(X) and all(isinstance(row, list | tuple) and len(row) == len(X[0]) for row in X)
    if isinstance(X, pd.DataFrame):
        return not X.columns.has_duplicates
    return hasattr(X, "get_columns") or hasattr(X, "column_names") or (isinstance(X, np.ndarray) and X.ndim == 2)


def _like(rows: pd.DataFrame, X: Any) -> Any:
    """Rows in the form in which the caller gave them."""
    if isinstance(X, pd.DataFrame):
        return rows.set_axis(X.columns, axis=1).astype(X.dtypes.to_dict())
    if isinstance(X, list | tuple):
        return rows.to_numpy().tolist()
    if hasattr(X, "get_columns"):
        return type(X)({name: rows[name].tolist() for name in X.columns}, schema=X.schema, strict=False)
    return type(X).from_pandas(rows) if hasattr(X, "column_names") else rows.to_numpy(dtype=X.dtype)


def _for_rows(name: str, output: Any, X: Any, models: Mapping[str, Any]) -> Any:
    """Predictions follow X, so they take its index. A callable's own index is kept, and must match."""
    column = as_column(output, "The model's output")
    if isinstance(output, pd.Series | pd.DataFrame) and not hasattr(models.get(name), "predict"):
        return column
    if not isinstance(X, pd.DataFrame | pd.Series):
        return column.to_numpy()
    if len(column) != len(X):
        raise InputError(f"{name} gave {len(column):,} predictions for {len(X):,} rows.")
    return column.set_axis(X.index)


def _booster_classes(model: Any) -> int:
    """The classes of XGBoost's or LightGBM's own Booster, which has no ``classes_``. 0 for any other model."""
    if type(model).__name__ != "Booster":
        return 0
    if hasattr(model, "num_model_per_iteration"):
        return max(2, int(model.num_model_per_iteration()))
    return max(2, int(json.loads(model.save_config())["learner"]["learner_model_param"]["num_class"]))


def _predictor(model: Any) -> Callable[[Any], Any]:
    predict = getattr(model, "inplace_predict", None) or getattr(model, "predict", model)
    if not callable(predict):
        raise InputError(f"A model must have a predict method or be callable, and a {type(model).__name__} is neither.")
    return predict  # type: ignore[no-any-return]


def _decider(model: Any) -> Callable[[Any], Any]:
    predict = _predictor(model)

    def likeliest(X: Any) -> Any:
        """A Booster gives probabilities, and its scikit-learn wrapper takes the likeliest class."""
        output = np.asarray(predict(X))
        if output.ndim == 1 and _booster_classes(model) == 2 and not ((output < 0) | (output > 1)).any():
            return (output > 0.5).astype(int)
        return output.argmax(axis=1) if output.ndim == 2 else output

    return likeliest if _booster_classes(model) else predict


def _scorer(model: Any, positive: Any) -> Callable[[Any], Any]:
    classes = getattr(model, "classes_", range(max(2, _booster_classes(model))))
    key = Key("prediction", "The model's classes_")

    def chosen() -> Any:
        return encode_outcomes({key: pd.Series(list(classes), dtype=object)}, positive)[key][0] == 1

    if probabilities := getattr(model, "predict_proba", _predictor(model) if _booster_classes(model) > 2 else None):
        return lambda X: np.asarray(probabilities(X))[:, chosen()].sum(axis=1)
    if hasattr(model, "decision_function") and len(classes) == 2:
        return lambda X: np.asarray(model.decision_function(X)) * (1 if chosen()[1] else -1)
    if hasattr(model, "decision_function") and chosen().sum() == 1:
        return lambda X: np.asarray(model.decision_function(X))[:, chosen()].ravel()
    predict = _predictor(model)

    def scores(X: Any) -> Any:
        output = predict(X)
        if hasattr(model, "classes_") or as_column(output, "The model's output").isin([0, 1]).all():
            raise InputError(
                f"{getattr(model, '__name__', type(model).__name__)} gives only decisions, and no score to cut or to "
                "rank by. Leave out threshold and top, or audit a model with predict_proba or decision_function."
            )
        return output

    return scores
