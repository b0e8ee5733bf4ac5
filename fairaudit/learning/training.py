"""Check what a caller passes to ``fit``, and turn it into features, 0/1 labels and group codes."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from fairaudit.columns.codes import factorize
from fairaudit.columns.frames import align, as_column
from fairaudit.columns.groups import Attribute, encode_attribute, intersect
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.schema import Schema, feature_frame
from fairaudit.errors import InputError
from fairaudit.metrics import Metric
from fairaudit.wording import quoted


@dataclass(frozen=True, eq=False)
class Labels:
    """A label column as 0/1. ``classes`` are the user's two values, sorted as scikit-learn expects."""

    y: NDArray[np.uint8]
    classes: NDArray[Any]
    positive_index: int


@dataclass(frozen=True, eq=False)
class TrainingRows:
    X: pd.DataFrame
    schema: Schema
    labels: Labels
    groups: NDArray[np.int64]
    group_names: tuple[str, ...]


def read_training(X: Any, y: Any, sensitive_features: Any, metric: Metric | None, positive: Any) -> TrainingRows:
    if y is None:
        raise InputError("A learner requires y to be passed, but the target y is None. Name it with --label.")
    if metric is not None and sensitive_features is None:
        raise InputError(
            f"The {metric.key} constraint needs each row's group. Pass sensitive_features= to fit "
            "(--sensitive), or set metric=None to train without a constraint."
        )
    frame, named = feature_frame(X)
    schema = Schema.of(frame, named)
    if len(frame) == 0:
        raise InputError("There are no rows to train on.")
    features = schema.conform(frame)
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = column_or_1d(y, warn=True)
    rows = frame.iloc[:, :0] if isinstance(X, pd.DataFrame) else np.empty((len(frame), 0))
    encoded = sensitive_features if isinstance(sensitive_features, Attribute) else None
    aligned = align({"X": rows, "y": y, "sensitive_features": encoded.codes if encoded else sensitive_features})
    labels = read_labels(as_column(aligned["y"], "y"), positive)
    if metric is None:
        return TrainingRows(features, schema, labels, np.zeros(len(frame), np.int64), ("everyone",))
    groups = encoded or _read_groups(aligned["sensitive_features"])
    present = [groups.groups[code] for code in np.unique(groups.codes) if code >= 0]
    if len(present) < 2:
        found = f"only {quoted(present)}" if present else "no known value"
        raise InputError(f"A fairness constraint needs at least two groups, but {groups.name} has {found}.")
    return TrainingRows(features, schema, labels, groups.codes.astype(np.int64), groups.groups)


def read_labels(column: pd.Series, positive: Any = None) -> Labels:
    """Spellings of one outcome are merged as in an audit, and the commonest stands for them."""
    codes, values = factorize(column)
    values = np.asarray(values)
    tokens = np.array([outcome_of(value) for value in values], dtype=object)
    if unknown := int(np.append(tokens == "", True)[codes].sum()):
        raise InputError(f"{column.name} is missing in {unknown:,} rows. Train on the rows that have a label.")
    commonest = np.argsort(np.bincount(codes), kind="stable")
    spelling = {tokens[code]: code for code in commonest}
    _require_two(column, values[sorted(spelling.values())])
    ordered = sorted(spelling.values(), key=lambda code: (isinstance(values[code], str), values[code]))
    outcomes = tokens[ordered].tolist()

    if positive is None:
        positive_index = outcomes.index("1") if set(outcomes) == {"0", "1"} else 1
    else:
        given = list(positive) if isinstance(positive, list | tuple | set) else [positive]
        matches = {outcomes.index(token) for token in map(outcome_of, given) if token in outcomes}
        if len(matches) != 1:
            raise InputError(
                f"positive (--positive) must be one of the two values of {column.name}, "
                f"{quoted(values[ordered])}, not {quoted(given)}."
            )
        positive_index = matches.pop()
    y = (tokens == outcomes[positive_index])[codes].astype(np.uint8)
    return Labels(y, label_array(values[ordered].tolist(), values.dtype), positive_index)


def label_array(labels: list[Any], dtype: Any = object) -> NDArray[Any]:
    """Two labels as an array. Numbers and booleans never stay objects, which scikit-learn's scores refuse."""
    typed: NDArray[Any] = pd.Series(labels, dtype=object).infer_objects().to_numpy()
    return typed.astype(dtype) if np.dtype(dtype).kind in "iuf" else typed


def _require_two(column: pd.Series, outcomes: NDArray[Any]) -> None:
    if len(outcomes) == 1:
        raise InputError(
            f"{column.name} is {quoted(outcomes)} in every row. A learner needs rows of both labels, not of one class."
        )
    if len(outcomes) > 2:
        continuous = outcomes.dtype.kind == "f" and (outcomes != np.round(outcomes)).any()
        raise InputError(
            f"Only binary classification is supported. {column.name} has {len(outcomes):,} "
            f"{'continuous ' if continuous else ''}values: {quoted(outcomes)}."
        )


def _read_groups(sensitive: pd.DataFrame) -> Attribute:
    if sensitive.shape[1] == 0:
        raise InputError("sensitive_features has no columns.")
    return intersect([encode_attribute(name, column) for name, column in sensitive.items()])
