"""The table that a wrapped classifier is given, and its score of that table."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit

from fairaudit.columns.column import Column
from fairaudit.columns.schema import Schema
from fairaudit.core.plain import plain
from fairaudit.errors import InputError
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.estimators import library_of
from fairaudit.learning.features import as_numbers
from fairaudit.learning.inputs import Seen
from fairaudit.learning.problem import Problem
from fairaudit.learning.scorers import Scorer

Form = Literal["encoded", "numbers", "categories", "given"]

#: What stands in every row of a withheld column, by its kind.
_BLANKS = {"number": 0.0, "boolean": False, "date": pd.Timestamp(0), "text": "withheld"}
#: scikit-learn's boosting takes no more.
_MOST_CATEGORIES = 255
#: LightGBM or XGBoost refuses these in a feature's name.
_RESERVED = re.compile(r'[\[\]{}<":,]')


@dataclass(frozen=True, eq=False)
class Feed:
    """How the model's columns become a classifier's input.

    It is "encoded" as for ``lr``, or the "numbers" as they are, or numbers and pandas "categories", or the columns
    just as they were "given". In the last three a withheld column keeps its name and place, and is constant.

    Attributes:
        schema: Every column that the classifier takes.
        categories: For each text column, the values that are categories. Any other is missing.
    """

    form: Form
    schema: Schema
    categories: Mapping[str, Seen] = field(default_factory=dict)

    @classmethod
    def of(cls, form: Form, schema: Schema, problem: Problem) -> tuple[Self, Encoder]:
        X = problem.X
        if form == "encoded":
            return cls(form, schema), Encoder.fit(X, problem.y, problem.least_rows)
        texts = [name for name in X.columns if form == "categories" and schema.kinds[name] == "text"]
        seen = {name: Seen.of(X[name], True, problem.least_rows) for name in texts}
        categories = {
            k: replace(one, values=tuple(sorted((one.values or ())[:_MOST_CATEGORIES]))) for k, one in seen.items()
        }
        return cls(form, schema, categories), Encoder.unscaled(X, problem.least_rows) if form == "numbers" else Encoder(
            ()
        )

    def table(self, encoder: Encoder, X: pd.DataFrame) -> Any:
        if self.form == "encoded":
            return encoder.transform(X)
        if self.form == "numbers":
            X = pd.DataFrame(encoder.transform(X), columns=X.columns)
        frame = pd.DataFrame({name: self._column(name, X) for name in self.schema.kinds}, index=X.index)
        if self.form == "categories":
            names = [_RESERVED.sub("_", name) for name in frame.columns]
            frame.columns = [name if names.count(name) == 1 else f"{name}_{i}" for i, name in enumerate(names)]
        return frame if self.schema.named or self.categories else frame.to_numpy()

    def _column(self, name: str, X: pd.DataFrame) -> Any:
        kind = self.schema.kinds[name]
        if name not in X.columns:
            if self.form == "categories" and kind == "text":
                return pd.Categorical([_BLANKS[kind]] * len(X))
            return _BLANKS[kind if self.form == "given" else "number"]
        if self.form != "categories":
            return X[name]
        if kind != "text":
            numbers = as_numbers(Column(X[name]))
            return np.clip(numbers, -1e30, 1e30)
        seen = self.categories[name]
        values = seen.values or (str(_BLANKS[kind]),)
        return pd.Categorical.from_codes(Column(X[name]).find(values, seen.matching), values)


@dataclass(frozen=True, eq=False)
class Called(Scorer):
    """A fitted classifier that is asked for its scores, or LightGBM's Booster, as a model file gives it back."""

    estimator: Any
    feed: Feed
    positive: int = 1

    def probability(self, encoder: Encoder, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.of_table(self.feed.table(encoder, X)) if len(X) else np.zeros(0)

    def of_table(self, table: Any) -> NDArray[np.float64]:
        if hasattr(self.estimator, "predict_proba"):
            scores = self.estimator.predict_proba(table)[:, 1]
        elif hasattr(self.estimator, "decision_function"):
            scores = expit(self.estimator.decision_function(table))
        else:
            scores = self.estimator.predict(table)
            scores = scores == self.estimator.classes_[1] if hasattr(self.estimator, "classes_") else scores
        scores = np.asarray(scores, dtype=np.float64).clip(0, 1)
        # Matrix products round differently from one batch to another, which would split equal rows.
        return (scores if self.positive else 1 - scores).round(12)

    def get_state(self) -> dict[str, Any]:
        library, estimator = library_of(self.estimator), self.estimator
        if library == "lightgbm":
            text = _without_extremes(getattr(estimator, "booster_", estimator).model_to_string())
        elif library == "xgboost":
            text = estimator.get_booster().save_raw("json").decode()
        else:
            return super().get_state()
        return {"kind": library, "categories": plain(self.feed.categories), "model": text.splitlines()}

    @classmethod
    def from_state(cls, state: Mapping[str, Any], schema: Schema) -> Self:
        """Read back a LightGBM or XGBoost model. A file can cause no other import."""
        text = "\n".join(state["model"]) + "\n"
        feed = Feed("categories", schema, {name: Seen.from_state(one) for name, one in state["categories"].items()})
        try:
            if state["kind"] == "lightgbm":
                from lightgbm import Booster

                return cls(Booster(model_str=text), feed)
            from xgboost import XGBClassifier
        except ImportError as error:
            raise Uninstalled(
                f"It is a model of {state['kind']}, which is not installed here. Install that."
            ) from error
        estimator = XGBClassifier(enable_categorical=True)
        estimator.load_model(bytearray(text.encode()))
        return cls(estimator, feed)


class Uninstalled(InputError):
    """A sound model file needs a library that is missing."""


def _without_extremes(text: str) -> str:
    """LightGBM records each number's least and greatest value, which are people's own. Prediction reads neither."""

    def widened(found: re.Match[str]) -> str:
        reach = 10.0 ** math.ceil(math.log10(max(abs(float(found[1])), abs(float(found[2])), 1)))
        return f"[{-reach:g}:{reach:g}]"

    ranges = re.compile(r"\[([^:\]]+):([^:\]]+)\]")
    return re.sub(r"(?m)^feature_infos=.*$", lambda line: ranges.sub(widened, line[0]), text)
