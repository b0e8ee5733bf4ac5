"""The checks of the conformance kit. Each takes a Trial and raises where the learner falls short."""

import copy
import json
import pickle
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from joblib.externals.loky import ProcessPoolExecutor
from sklearn.base import clone

from fairaudit.core.plain import plain
from fairaudit.errors import InfeasibleError, InputError
from fairaudit.extensions import Plugin, registry
from fairaudit.learning import (
    Constraint,
    FairClassifier,
    SklearnLearner,
    confusion,
    fit_checked,
    learner_name,
    model_file,
    unchecked_inputs,
)
from fairaudit.testing.sample import Sample, make_sample

_EPSILON = 0.05
_SLOW_IMPORTS = ("sklearn", "scipy", "numba", "pyscipopt", "altair", "torch", "tensorflow", "xgboost", "lightgbm")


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
        require(_answers(first, self.new_rows) == _answers(second, self.new_rows), otherwise)


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise AssertionError(otherwise)


def learning(trial: Trial) -> None:
    X, y = trial.sample.X, trial.sample.y
    accuracy, constant = trial.reference.score(X, y), max(y.mean(), 1 - y.mean())
    require(
        accuracy > constant + 0.05,
        f"With no constraint it is right on {accuracy:.0%} of easy training rows, and a constant on {constant:.0%}.",
    )


def text_labels(trial: Trial) -> None:
    words = trial.sample.y.map({0: "refer", 1: "approve"})
    model = trial.fit(replace(trial.sample, y=words), positive="approve")
    agreement = ((model.predict(trial.sample.X) == "approve") == trial.reference.predict(trial.sample.X)).mean()
    accuracy = model.score(trial.sample.X, words)
    require(agreement > 0.5 and accuracy > 0.5, "Its predictions are reversed when the labels are words.")


def missing_values(trial: Trial) -> None:
    X = trial.sample.X.astype({"owner": "boolean"})
    holed = X.mask(np.random.default_rng(0).random(X.shape) < 0.1)
    _answers(trial.fit(replace(trial.sample, X=holed)), holed)
    _answers(trial.reference, holed)


@unchecked_inputs()
def unseen_categories(trial: Trial) -> None:
    rows = trial.new_rows.astype({"region": object})
    rows.loc[::2, ["plan", "region"]] = ["gold", "east"]
    known = trial.reference.predict(trial.new_rows)[1::2]
    require(
        np.array_equal(trial.reference.predict(rows)[1::2], known),
        "New values in some rows changed the predictions for other rows.",
    )


def constraint(trial: Trial) -> None:
    require(trial.metrics, "It can enforce no metric.")
    for metric in trial.metrics:
        _constrained(trial, trial.sample, metric)


def three_groups(trial: Trial) -> None:
    sample = make_sample(n_groups=3)
    for metric in trial.metrics[:1]:
        _constrained(trial, replace(sample, groups=sample.groups.mask(sample.groups.index % 30 == 0)), metric)


def cloning(trial: Trial) -> None:
    model = trial.blank(epsilon=0.25)
    before = repr(model.get_params())
    model.fit(trial.sample.X, trial.sample.y)
    require(repr(model.get_params()) == before, "fit changed the learner's parameters.")
    require(repr(clone(model).get_params()) == before, "A clone has other parameters than its original.")
    given = dict.fromkeys(("metric", "epsilon", "positive", "time_limit", "random_state"), object())
    made = type(model)(**{**model.get_params(deep=False), **given})
    require(all(getattr(made, name) is value for name, value in given.items()), "__init__ drops a parameter.")


def fixed_seed(trial: Trial) -> None:
    first, second = (trial.fit(random_state=7) for _ in range(2))
    trial.same(first, second, "Two fits with one random_state gave different predictions.")


def worker(trial: Trial) -> None:
    here = _answers(trial.reference, trial.new_rows)
    pickle.dumps(trial.reference)
    there = trial.in_worker(_answers, trial.reference, trial.new_rows)
    require(here == there, "The fitted model predicts differently in another process.")
    _answers(trial.in_worker(fit_checked, trial.blank(), trial.sample.X, trial.sample.y), trial.new_rows)


def shared_work(trial: Trial) -> None:
    if not trial.learner.offers("prepare"):
        raise NotApplicable("It has no prepare method.")
    X, y, groups = trial.sample.X, trial.sample.y, trial.sample.groups
    for metric in trial.metrics[:1]:
        prepared = trial.blank(metric=metric, epsilon=1.0).prepare_fit(X, y, sensitive_features=groups)
        prepared = pickle.loads(pickle.dumps(prepared))
        for epsilon in (0.1, 0.5):
            shared = trial.blank(metric=metric, epsilon=epsilon)
            fit_checked(shared, X, y, sensitive_features=groups, prepared=prepared)
            alone = trial.fit(metric=metric, epsilon=epsilon)
            trial.same(shared, alone, "Work prepared at another epsilon gave another model than a plain fit.")


def description(trial: Trial) -> None:
    found = trial.reference.describe()
    json.dumps(plain(found))
    require(isinstance(found.text, str) and found.text.strip(), "Its description has no text.")
    require(all(len(row) == len(found.columns) for row in found.rows), "A row does not fit the table's columns.")
    require(len(found.features_per_row) in (0, len(found.rows)), "features_per_row does not match the rows.")
    unknown = {name for names in found.features_per_row for name in names} - set(trial.sample.X.columns)
    require(not unknown, f"features_per_row names {sorted(unknown)}, which are not the user's columns.")


def saving(trial: Trial) -> None:
    try:
        model_file.require_savable(trial.reference)
    except InputError as error:
        if type(trial.reference) is SklearnLearner:
            raise NotApplicable(str(error)) from error
        raise
    text = model_file.dumps(trial.reference)
    loaded = trial.in_worker(_loaded_answers, text, trial.blank(), trial.new_rows)
    require(loaded == _answers(trial.reference, trial.new_rows), "The loaded model predicts differently.")


def quick_import(trial: Trial) -> None:
    imports_quickly(registry().origin("learner", learner_name(trial.learner)))


def imports_quickly(plugin: Plugin | None, *also_slow: str) -> None:
    if plugin is None:
        raise NotApplicable("It is not installed as a plugin.")
    script = (
        "import sys, importlib; sys.path[:] = sys.argv[2:]; importlib.import_module(sys.argv[1]); print(*sys.modules)"
    )
    command = [sys.executable, "-c", script, plugin.entry.module, *sys.path]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    slow = [name for name in (*_SLOW_IMPORTS, *also_slow) if name in imported]
    require(not slow, f"Importing {plugin.entry.module} imports {', '.join(slow)}, which slows every audit.")


def _constrained(trial: Trial, sample: Sample, metric: Any) -> None:
    try:
        trial.fit(sample, metric=metric, epsilon=_EPSILON)
    except InfeasibleError as error:
        y, (groups, names) = sample.y.to_numpy(), pd.factorize(sample.groups)
        bound = Constraint.on(metric, _EPSILON, y, groups, len(names))
        if any(bound.holds(confusion(y, np.full_like(y, label), groups, len(names))) for label in (0, 1)):
            raise AssertionError(
                f"Under {metric.key} it found no model, though a constant would do: {error}"
            ) from error


@unchecked_inputs()
def _answers(model: FairClassifier, X: pd.DataFrame) -> list[Any]:
    """Everything that the model says about some rows."""
    answers = [model.predict(X).tolist()]
    if model.offers("probability"):
        probabilities = model.predict_proba(X)
        require(((probabilities >= 0) & (probabilities <= 1)).all(), "A probability is not from 0 to 1.")
        answers.append(probabilities.round(9).tolist())
    if model.offers("explain"):
        answers.append(model.reasons(X).tolist())
    return answers


def _loaded_answers(text: str, learner: FairClassifier, X: pd.DataFrame) -> list[Any]:
    return _answers(model_file.loads(text, "The saved model", learner), X)


#: If the first fails, the others are not tried.
CHECKS = (
    Check(
        "learning",
        learning,
        "learn(problem) must fit problem.X to problem.y, also where problem.constraint.metric is None, and "
        "decide(X) must return True for the rows that are predicted positive.",
    ),
    Check(
        "text labels",
        text_labels,
        "Take positive=None in __init__, train on problem.y, which is always 0/1, and leave fit and predict to "
        "FairClassifier.",
    ),
    Check(
        "missing values",
        missing_values,
        "Any column may have missing values, in training or only later. fairaudit.learning.Encoder handles them.",
    ),
    Check(
        "unseen categories",
        unseen_categories,
        "Learn the encoding in learn, keep it, and give a default to values that it lacks. "
        "fairaudit.learning.Encoder does so.",
    ),
    Check(
        "constraint",
        constraint,
        "Keep only models for which problem.allows(predictions) is true, and fall back on a constant. "
        "best_threshold does both for a score. Override can_enforce for metrics that the learner cannot meet.",
    ),
    Check(
        "three groups",
        three_groups,
        "Compare every group in problem.group_names, and leave out rows whose problem.groups is -1. "
        "problem.allows does so.",
    ),
    Check(
        "cloning",
        cloning,
        "__init__ must take metric, epsilon, positive, time_limit and random_state, and store every parameter "
        "unchanged under its own name. What learn finds goes in other attributes, which end in _.",
    ),
    Check(
        "fixed seed",
        fixed_seed,
        "Draw all randomness from problem.seed, as in numpy.random.default_rng(problem.seed), and none in decide.",
    ),
    Check(
        "worker",
        worker,
        "Define the class at the top of an importable module, and keep the whole model in attributes that "
        "pickle: no lambdas, locks, open files or module-level state.",
    ),
    Check(
        "shared work",
        shared_work,
        "prepare must not read epsilon or store anything on self, and learn must not change problem.prepared.",
    ),
    Check(
        "description",
        description,
        "describe() must return a Description whose rows hold plain values, one for each of its columns.",
    ),
    Check(
        "saving",
        saving,
        "get_state() must return all that learn found as JSON values, and set_state(state) must restore it.",
    ),
    Check(
        "quick import",
        quick_import,
        'Register the learner as "module:Class", or import inside the hook, so that the entry module stays light.',
    ),
)
