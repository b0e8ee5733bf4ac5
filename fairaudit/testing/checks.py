"""The checks of the conformance kit. Each takes a Trial and raises where the learner falls short."""

import inspect
import json
import pickle
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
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
from fairaudit.testing.trial import Check, NotApplicable, Trial, answers_of, require

_EPSILON = 0.05
_SLOW_IMPORTS = ("sklearn", "scipy", "numba", "pyscipopt", "altair", "torch", "tensorflow", "xgboost", "lightgbm")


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
    answers_of(trial.fit(replace(trial.sample, X=holed)), holed)
    answers_of(trial.reference, holed)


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
    for index, metric in enumerate(trial.metrics):
        _constrained(trial, trial.sample, metric, "training" if index else "new")


def three_groups(trial: Trial) -> None:
    sample = make_sample(n_groups=3)
    for metric in trial.metrics[:1]:
        _constrained(
            trial, replace(sample, groups=sample.groups.mask(sample.groups.index % 30 == 0)), metric, "training"
        )


def own_terms(trial: Trial) -> None:
    supports, X, y = trial.learner.supports, trial.sample.X, trial.sample.y
    if not supports or type(trial.learner) is SklearnLearner:
        raise NotApplicable("It declares neither monotone nor class_weight in supports.")
    if "class_weight" in supports:
        few, many = (trial.fit(class_weight={label: 10}).predict(X).mean() for label in (0, 1))
        require(few < many, "Weighing the positive label more does not make it predict that label more often.")
    if "monotone" in supports:
        # The label rises with income, so only the learner's own care keeps the model from following it.
        model = trial.fit(replace(trial.sample, y=y.mask(X["income"] < 25, 1)), monotone={"income": -1})
        steps = np.diff([model.predict(X.assign(income=income)) for income in range(10, 100, 10)], axis=0)
        require((steps <= 0).all(), "With monotone={'income': -1}, more income turned a prediction positive.")


def sql(trial: Trial) -> None:
    try:
        expression = trial.reference.to_sql()
    except InputError as error:
        raise NotApplicable(str(error)) from error
    rows = trial.new_rows.astype({"owner": "boolean"})
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.1)
    with closing(sqlite3.connect(":memory:")) as database:
        rows.to_sql("people", database)
        found = [label for (label,) in database.execute(f"SELECT {expression} FROM people")]
    require(found == answers_of(trial.reference, rows)[0], "Its SQL and predict differ on some rows.")


def cloning(trial: Trial) -> None:
    model = trial.blank(epsilon=0.25)
    before = repr(model.get_params())
    model.fit(trial.sample.X, trial.sample.y)
    require(repr(model.get_params()) == before, "fit changed the learner's parameters.")
    require(repr(clone(model).get_params()) == before, "A clone has other parameters than its original.")
    given = dict.fromkeys(("metric", "epsilon", "positive", "time_limit", "random_state"), object())
    kind: Any = type(model)
    listed = inspect.signature(kind).parameters
    made = kind(**{name: value for name, value in model.get_params(deep=False).items() if name in listed} | given)
    require(all(getattr(made, name) is value for name, value in given.items()), "__init__ drops a parameter.")


def fixed_seed(trial: Trial) -> None:
    first, second = (trial.fit(random_state=7) for _ in range(2))
    trial.same(first, second, "Two fits with one random_state gave different predictions.")


def worker(trial: Trial) -> None:
    here = answers_of(trial.reference, trial.new_rows)
    pickle.dumps(trial.reference)
    there = trial.in_worker(answers_of, trial.reference, trial.new_rows)
    require(here == there, "The fitted model predicts differently in another process.")
    answers_of(trial.in_worker(fit_checked, trial.blank(), trial.sample.X, trial.sample.y), trial.new_rows)


def shared_work(trial: Trial) -> None:
    if not trial.learner.offers("prepare"):
        raise NotApplicable("It has no prepare method.")
    X, y, groups = trial.sample.X, trial.sample.y, trial.sample.groups
    for metric in trial.metrics[:1]:
        prepared = trial.blank(metric=metric, epsilon=1.0).prepare_fit(X, y, sensitive_features=groups)
        prepared = pickle.loads(pickle.dumps(prepared))
        for epsilon in (0.2, 0.5):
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
    require(loaded == answers_of(trial.reference, trial.new_rows), "The loaded model predicts differently.")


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


def _constrained(trial: Trial, sample: Sample, metric: Any, holds_on: str) -> None:
    try:
        trial.fit(sample, metric=metric, epsilon=_EPSILON, holds_on=holds_on)
    except InfeasibleError as error:
        y, (groups, names) = sample.y.to_numpy(), pd.factorize(sample.groups)
        bound = Constraint.on(metric, _EPSILON, y, groups, len(names))
        if any(bound.holds(confusion(y, np.full_like(y, label), groups, len(names))) for label in (0, 1)):
            raise AssertionError(
                f"Under {metric.key} it found no model, though a constant would do: {error}"
            ) from error


def _loaded_answers(text: str, learner: FairClassifier, X: pd.DataFrame) -> list[Any]:
    return answers_of(model_file.loads(text, "The saved model", learner), X)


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
        "own terms",
        own_terms,
        "Honour problem.monotone and problem.class_weights (problem.loss does), or take them out of supports.",
    ),
    Check(
        "sql",
        sql,
        "sql(columns) must be true just where decide is, also for missing values. The methods of columns see to those.",
    ),
    Check(
        "cloning",
        cloning,
        "An __init__ of your own must take metric, epsilon, positive, time_limit and random_state, and store "
        "every parameter unchanged under its own name. What learn finds goes in attributes that end in _.",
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
