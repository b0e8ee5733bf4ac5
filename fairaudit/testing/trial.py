"""What the checks of the conformance kit share: a learner, its rows, and ways to compare its answers."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor

from fairaudit.extensions import registry
from fairaudit.learning import (
    FairClassifier,
    fit_checked,
    unchecked_inputs,
)
from fairaudit.testing.sample import Sample, make_sample


class NotApplicable(Exception):
    """A check has nothing to try on this learner."""


@dataclass(frozen=True)
class Check:
    name: str
    run: Callable[["Trial"], None]
    advice: str


class Trial:
    """One learner, and the rows and the reference model that its checks share."""

    def __init__(self, learner: FairClassifier) -> None:
        self.learner = learner
        self.metrics = [metric for metric in registry().metrics.values() if learner.can_enforce(metric)]
        self.sample = make_sample()
        self.new_rows = make_sample(seed=1).X
        self.pool = ProcessPoolExecutor(1)  # its process starts with the first task

    def blank(self, **params: Any) -> FairClassifier:
        """An unfitted copy, with no constraint unless one is asked for. ``clone`` is itself under test."""
        model: FairClassifier = copy.deepcopy(self.learner).set_params(**{"metric": None, **params})
        return model

    def fit(self, sample: Sample | None = None, **params: Any) -> FairClassifier:
        sample = sample or self.sample
        return fit_checked(self.blank(**params), sample.X, sample.y, sensitive_features=sample.groups)

    @cached_property
    def reference(self) -> FairClassifier:
        return self.fit()

    def in_worker(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self.pool.submit(function, *arguments).result()

    def same(self, first: FairClassifier, second: FairClassifier, otherwise: str) -> None:
        require(answers_of(first, self.new_rows) == answers_of(second, self.new_rows), otherwise)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise AssertionError(otherwise)


@unchecked_inputs()
def answers_of(model: FairClassifier, X: pd.DataFrame) -> list[Any]:
    """Everything that the model says about some rows."""
    answers = [model.predict(X).tolist()]
    if model.offers("probability"):
        probabilities = model.predict_proba(X)
        require(((probabilities >= 0) & (probabilities <= 1)).all(), "A probability is not from 0 to 1.")
        answers.append(probabilities.round(9).tolist())
    if model.offers("explain"):
        answers.append(model.reasons(X).tolist())
    return answers
