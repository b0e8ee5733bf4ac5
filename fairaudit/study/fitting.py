"""One worker's task: fit some candidates of one learner on the same rows, and predict for others."""

import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from fairaudit.core.constraint import confusion
from fairaudit.core.plain import plain
from fairaudit.errors import FairauditError, InfeasibleError, InputError
from fairaudit.learning import FairClassifier, blaming, fit_checked, make_learner, unchecked_inputs
from fairaudit.study.candidates import Candidate, FitFailure
from fairaudit.study.rows import Mask, Rows


@dataclass(frozen=True, eq=False)
class Task:
    """Candidates that share their prepared work. With ``keep``, the fitted models come back too."""

    candidates: Sequence[Candidate]
    rows: Rows
    train: Mask
    keep: bool = False

    def all_fail(self, failure: FitFailure) -> list["Fit | FitFailure"]:
        return [failure] * len(self.candidates)


@dataclass(frozen=True, eq=False)
class Fit:
    """A model that met its constraint.

    Attributes:
        predicted: For every row, in training or not, whether it is predicted positive.
        cells: The (groups, 4) confusion counts of the training rows.
        accuracy, constant: On the training rows.
        description: What ``describe`` gave, in plain values. It and ``model`` are there if they were kept.
    """

    predicted: Mask
    cells: NDArray[np.int64]
    accuracy: float
    constant: bool
    size: int | None
    model: FairClassifier | None = None
    description: dict[str, Any] | None = None


def run_task(task: Task, alone: bool) -> list[Fit | FitFailure]:
    """Each candidate's fit, or why there is none. A task that runs ``alone`` may use every core."""
    X, y, groups = task.rows.training(task.train)
    first = task.candidates[0]
    outcomes: list[Fit | FitFailure] = []
    # Standard output may be the JSON document.
    with redirect_stdout(sys.stderr), unchecked_inputs():
        try:
            model, _ = _make(first, alone)
        except FairauditError as error:
            return task.all_fail(_setback(first, error))
        # Sums in BLAS round differently with another number of threads.
        with threadpool_limits(1):
            try:
                with blaming(model, "in prepare"):
                    prepared = replace(model.prepare_fit(X, y, sensitive_features=groups), rehearse=False)
            except FairauditError as error:
                return task.all_fail(_setback(first, error))
            for candidate in task.candidates:
                try:
                    model, restored = _make(candidate, alone)
                    fit_checked(model, X, y, sensitive_features=groups, prepared=prepared)
                    outcomes.append(_examine(model.set_params(**restored), task))
                except FairauditError as error:
                    outcomes.append(_setback(candidate, error))
    return outcomes


def _make(candidate: Candidate, alone: bool) -> tuple[FairClassifier, dict[str, Any]]:
    """The estimator, and the parameters to put back once it is fitted."""
    model = make_learner(candidate.spec, **candidate.params)
    threads = {} if alone else {k: v for k, v in model.get_params().items() if k.split("__")[-1] == "n_jobs" and v}
    return model.set_params(**dict.fromkeys(threads, 1)), threads


def _examine(model: FairClassifier, task: Task) -> Fit:
    rows, train = task.rows, task.train
    with blaming(model, "in predict"):
        predicted = (np.asarray(model.predict(rows.X)) == model.positive_).reshape(len(train))
    with blaming(model, "in describe"):
        description = plain(model.describe())
        description["notes"] += model.notes_
        size = None if description["size"] is None else int(description["size"])
    label, seen = rows.label[train], predicted[train]
    cells = confusion(label, seen, rows.attribute.codes[train], len(rows.attribute.groups))
    kept = (model, description) if task.keep else ()
    return Fit(predicted, cells, float((seen == label).mean()), model.constant_, size, *kept)


def _setback(candidate: Candidate, error: FairauditError) -> FitFailure:
    if isinstance(error, InfeasibleError):
        return candidate.failure("infeasible", str(error))
    return candidate.failure("refused" if isinstance(error, InputError) else "failed", str(error))
