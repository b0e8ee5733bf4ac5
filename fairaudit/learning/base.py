"""The base of every learner: it poses the problem, aims at new rows, and proves the constraint."""

import copy
import time
import warnings
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.metadata_routing import UNUSED

from fairaudit.core.constraint import Constraint
from fairaudit.errors import InfeasibleError, opt, worded
from fairaudit.learning.aiming import Aim, take_aim
from fairaudit.learning.contract import SHARED
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.inputs import InputWarning
from fairaudit.learning.notes import constraint_notes, positive_note, proxies_read, size_note, violation
from fairaudit.learning.posing import Posed, Preparation
from fairaudit.learning.predicting import Predictor
from fairaudit.learning.problem import Problem
from fairaudit.learning.training import TrainingRows, read_training
from fairaudit.learning.withholding import withheld_notes


class FairClassifier(Predictor):
    """A binary classifier whose gap on its training rows is at most ``epsilon``, and is aimed at that on new rows.

    A subclass writes ``learn`` and ``decide``. It may add ``describe``, ``probability``, ``explain``, ``sql``,
    ``prepare``, ``simpler``, and ``get_state`` with ``set_state``. To add parameters, make it a
    ``@dataclass(kw_only=True, eq=False, repr=False)``, or write an ``__init__`` that only stores them.

    Parameters:
        metric: A metric's key, a Metric, "impact" for the impact ratio, or None for no constraint.
        epsilon: The largest gap allowed. The impact ratio is at least 1 − epsilon.
        constraints: Several limits, such as ``{"impact": 0.2, "eopp": 0.05}``, in place of those two.
        favorable: The decision whose impact ratio counts: "positive" or "negative".
        intersection: False constrains each sensitive column alone.
        top: The share of people to predict positive.
        holds_on: "new" aims at the limits on new rows, and sets tiny groups aside. "training" does neither.
        allow_proxies: True lets the model read the groups, and values that give them away.
        keep_features: Columns to train on, though they would be left out.
        monotone: 1 for a column of which more never lowers the prediction, and -1 for never raises it.
        class_weight: "balanced", or the cost of an error on each label, as in scikit-learn.
        positive: The positive label. By default 1, true or yes, and otherwise the label that sorts last.
        time_limit: Seconds after which a search returns the best model that it has.
        random_state: The seed.

    Attributes:
        classes_: The two labels, sorted. ``positive_`` and ``negative_`` say which is which.
        gap_: The first limit's gap on the training rows, or 1 − its ratio. None without a limit.
        held_out_gap_: The same as expected on new rows. None where it was not estimated.
        size_: The parameters that were changed to make the model simpler.
        withheld_, proxies_: What it may not read, and what it may only because it was allowed to.
        constant_: Whether it gives every training row the same prediction.
        notes_: Sentences on all of that.
        training_: Plain facts about the training data, which a model file keeps.

    >>> import fairaudit
    >>> data = fairaudit.load_dataset("german")
    >>> model = fairaudit.learner("lr", metric="sp", epsilon=0.05)
    >>> model.fit(data.X, data.y, sensitive_features=data.sensitive_features).gap_ <= 0.05
    True
    """

    __metadata_request__fit: ClassVar[dict[str, Any]] = {"sensitive_features": True, "prepared": UNUSED}

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        sensitive_features: Any = None,
        person: Any = None,
        y_pred: Any = None,
        prepared: Preparation | None = None,
    ) -> Self:
        """This learner, with a model that meets the constraint on these rows. Else it raises InfeasibleError.

        Args:
            person: Whose row each is, where people have several.
            y_pred: Your own predictions or scores, so that a column of ``X`` that holds them is left out.
            prepared: The result of ``prepare_fit`` on the same rows. It saves time, and nothing else.
        """
        self._fitted, started = False, time.monotonic()
        self.check_params()
        prepared = prepared or Preparation(self._read(X, y, sensitive_features, person, y_pred))
        rows, start, aim = prepared.rows, prepared.start, prepared.aim
        posed = self._pose(rows, started)
        problem = posed.problem
        if rows.labels.guessed:
            for note in positive_note(problem):
                warnings.warn(worded(note), InputWarning, stacklevel=2)

        # The learner works on copies, so nothing that it does to them can sway the check below.
        given = replace(problem, X=problem.X.copy(), y=problem.y.copy(), groups=problem.groups.copy(), start=start)
        given = replace(given, constraint=copy.deepcopy(problem.constraint), effort=prepared.effort)
        given = replace(given, prepared=self.prepare(given) if prepared.work is None else prepared.work)
        if self.holds_on == "new" and problem.constraint.limits and prepared.rehearse and aim is None:
            aim = take_aim(given, self.simpler(given), self._rehearse)
        aimed = replace(problem, constraint=aim.drift.constraints(problem.constraint)[0]) if aim else problem
        predicted = (
            start._decisions(problem.X) if start is not None and start.size_ == (aim.size if aim else {}) else None
        )
        if predicted is not None and aimed.allows(predicted):
            self._adopt(start)
        else:
            predicted = self._learn(given, aim, problem.X)
        if not problem.allows(predicted):
            raise InfeasibleError(
                f"{type(self).__name__} found no model that meets the constraint: "
                f"{violation(problem, predicted)}. Raise {opt('epsilon')}, merge small groups, or try another learner."
            )
        self._aim = aim
        self._record(posed, predicted)
        return self

    def prepare_fit(
        self,
        X: Any,
        y: Any = None,
        *,
        sensitive_features: Any = None,
        person: Any = None,
        y_pred: Any = None,
        effort: float = 1.0,
    ) -> Preparation:
        """The work that every epsilon shares, to pass to ``fit`` as ``prepared``.

        ``X`` may be what ``read_training`` returned, so that several learners share the reading too. An
        ``effort`` under 1 is for models that will not be kept, such as those of a study's folds.
        """
        self.check_params()
        rows = X if isinstance(X, TrainingRows) else self._read(X, y, sensitive_features, person, y_pred)
        worker = copy.copy(self)
        return Preparation(rows, worker.prepare(replace(worker._pose(rows).problem, effort=effort)), effort=effort)

    def _read(self, X: Any, y: Any, sensitive_features: Any, person: Any, y_pred: Any) -> TrainingRows:
        if self.encodes_densely() and hasattr(X, "iloc"):
            Encoder.require_room_for(X)
        return read_training(
            X, y, sensitive_features=sensitive_features, positive=self.positive, person=person, y_pred=y_pred
        )

    def _pose(self, rows: TrainingRows, started: float | None = None) -> Posed:
        posed = Posed.of(self, rows, started)
        self._remember(rows.schema, rows.labels, rows.seen or {}, posed.withheld, posed.allowed)
        return posed

    def _rehearse(self, size: Mapping[str, Any], problem: Problem, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        return self._checked(copy.copy(self).set_params(**size).rehearse(problem, rows), len(problem.y))

    def _learn(self, problem: Problem, aim: Aim | None, X: pd.DataFrame) -> NDArray[np.bool_]:
        """Learn under a constraint that makes up for the drift, or else the plain one. Returns the decisions for X."""
        for constraint in aim.drift.constraints(problem.constraint) if aim else ():
            with suppress(InfeasibleError):
                self._learn_under(constraint, problem, aim.size if aim else {})
                if replace(problem, constraint=constraint).allows(predicted := self._decisions(X)):
                    return predicted
        self._learn_under(problem.constraint, problem, aim.size if aim else {})
        return self._decisions(X)

    def _learn_under(self, constraint: Constraint, problem: Problem, size: Mapping[str, Any]) -> None:
        worker = copy.copy(self).set_params(**size)
        if constraint.limits:
            worker.epsilon = constraint.epsilon
        worker.learn(replace(problem, constraint=constraint))
        self._adopt(worker)

    def _adopt(self, other: "FairClassifier") -> None:
        """Take another's model, and keep these parameters."""
        kept = {*SHARED, *self.get_params(deep=False), "_fitted"}
        self.__dict__.update({name: value for name, value in vars(other).items() if name not in kept})

    def _record(self, posed: Posed, predicted: NDArray[np.bool_]) -> None:
        """Keep the outcome of a check that passed. Only now does the model count as fitted."""
        problem, aim = posed.problem, getattr(self, "_aim", None)
        constraint, cells = problem.constraint, problem.table(predicted)
        expected = aim.drift.after(constraint, cells).tolist() if aim else None
        self.gap_ = float(constraint.figures(cells)[0]) if constraint.limits else None
        self.held_out_gap_ = expected[0] if expected else None
        self.size_ = dict(aim.size) if aim else {}
        self.constant_ = bool(predicted.all() or not predicted.any())
        read = proxies_read(self.describe(), posed.allowed) if posed.allowed else []
        notes = [
            *constraint_notes(problem, predicted, expected),
            *size_note(self.size_),
            *posed.grouping.notes(constraint, self.constant_),
            *(positive_note(problem) if posed.rows.labels.guessed else []),
            *withheld_notes(posed.withheld),
            *([f"It reads {'; '.join(f'{one.column}, which {one.reason}' for one in read)}."] if read else []),
        ]
        self.notes_ = [worded(note) for note in dict.fromkeys(notes)]
        self.training_: dict[str, Any] = {"rows": len(predicted), "groups": list(problem.group_names)}
        self._fitted = True
