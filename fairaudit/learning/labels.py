"""A learner's labels as 0 and 1, with the user's own values to give back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import factorize
from fairaudit.columns.outcomes import outcome_of, positive_position
from fairaudit.errors import InputError, opt
from fairaudit.wording import quoted


@dataclass(frozen=True, eq=False)
class Labels:
    """``classes`` are the user's two values, sorted as scikit-learn expects.

    ``guessed`` is whether nothing but that order made one of them the positive one.
    """

    classes: NDArray[Any]
    positive_index: int
    guessed: bool = False

    @property
    def pair(self) -> tuple[Any, Any]:
        """The negative and the positive label."""
        values = self.classes.tolist()
        return values[1 - self.positive_index], values[self.positive_index]

    def weights(self, class_weight: Any, y: NDArray[np.uint8]) -> tuple[float, float]:
        """What an error costs on label 0 and on label 1, with a mean of 1 over the rows."""
        sizes = np.bincount(y, minlength=2).clip(1)
        weights = 1 / sizes if class_weight == "balanced" else np.ones(2)
        if isinstance(class_weight, Mapping):
            tokens = [outcome_of(label) for label in self.pair]
            for label, weight in class_weight.items():
                if outcome_of(label) not in tokens:
                    raise InputError(f"{opt('class_weight')} names {label!r}, but the labels are {quoted(self.pair)}.")
                weights[tokens.index(outcome_of(label))] = weight
        negative, positive = (weights * sizes.sum() / (weights @ sizes)).tolist()
        return negative, positive


def read_labels(column: pd.Series, positive: Any = None) -> tuple[NDArray[np.uint8], Labels]:
    """Each row's label as 0 or 1. Spellings of one outcome are merged, and the commonest stands for them."""
    codes, values = factorize(column)
    values = np.asarray(values)
    tokens = np.array([outcome_of(value) for value in values], dtype=object)
    if unknown := int(np.append(tokens == "", True)[codes].sum()):
        raise InputError(f"{column.name} is missing in {unknown:,} rows. Train on the rows that have a label.")
    spelling = {tokens[code]: code for code in np.argsort(np.bincount(codes), kind="stable")}
    _require_two(column, values[sorted(spelling.values())])
    ordered = sorted(spelling.values(), key=lambda code: (isinstance(values[code], str), values[code]))
    classes = label_array(values[ordered].tolist(), values.dtype)
    try:
        labels = Labels(classes, positive_position(classes, positive))
    except InputError as error:
        if positive is not None:
            raise InputError(
                f"{opt('positive')} must be one of the two values of {column.name}, {quoted(classes)}, "
                f"not {positive!r}."
            ) from error
        labels = Labels(classes, 1, guessed=set(spelling) != {"-1", "1"})
    return (tokens == tokens[ordered[labels.positive_index]])[codes].astype(np.uint8), labels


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
