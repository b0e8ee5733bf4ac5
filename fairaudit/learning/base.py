"""The base of every learner: scikit-learn's conventions, the checks of input, and the constraint's proof."""

import copy
import html
import math
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.metadata_routing import UNUSED
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fairaudit.columns.schema import Schema
from fairaudit.core.constraint import Constraint
from fairaudit.errors import InfeasibleError, InputError, PluginError
from fairaudit.learning.notes import constraint_notes, violation
from fairaudit.learning.parameters import check_number, check_seed, draw_seed, resolve_metric
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.training import read_training
from fairaudit.metrics import Metric


class FairClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """A binary classifier whose gap on its training rows is at most ``epsilon``.

    A subclass writes ``learn`` and ``decide``. It may add ``describe``, ``probability``, ``explain``,
    ``prepare``, and ``get_state`` with ``set_state``. Its ``__init__`` takes the five parameters below
    beside its own, and only stores them.

    Parameters:
        metric: A metric's key, a Metric, or None for no constraint.
        epsilon: The largest gap allowed.
        positive: The positive label. By default 1, true or yes, and otherwise the label that sorts last.
        time_limit: Seconds after which a search returns the best model that it has.
        random_state: The seed.

    Attributes:
        classes_: The two labels, sorted. ``positive_`` and ``negative_`` say which is which.
        gap_: The gap of the model's predictions for the training rows. None without a constraint.
        constant_: Whether it gives every training row the same prediction.
        notes_: Sentences on the constraint, such as which groups could take no part in it.
        training_: Plain facts about the training data, which a model file keeps.
    """

    #: The parameters, besides epsilon, that ``prepare`` does not read.
    prepared_ignores: ClassVar[tuple[str, ...]] = ()

    __metadata_request__fit: ClassVar[dict[str, Any]] = {"sensitive_features": True, "prepared": UNUSED}

    def __init__(
        self,
        *,
        metric: str | Metric | None = "eopp",
        epsilon: float = 0.05,
        positive: Any = None,
        time_limit: float | None = None,
        random_state: Any = 0,
    ) -> None:
        self.metric = metric
        self.epsilon = epsilon
        self.positive = positive
        self.time_limit = time_limit
        self.random_state = random_state

    # What a subclass writes.

    def learn(self, problem: Problem) -> None:
        """Find a model that meets ``problem.constraint``, and keep it in attributes that end in ``_``."""
        raise NotImplementedError(f"{type(self).__name__} must define learn(problem).")

    def decide(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        """True for each row that is predicted positive. X has the training columns, in their kinds."""
        raise NotImplementedError(f"{type(self).__name__} must define decide(X).")

    def probability(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """Each row's probability of the positive label. Defining it provides ``predict_proba``."""
        raise NotImplementedError

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        """A string for each row that names what decided it. Defining it provides ``reasons``."""
        raise NotImplementedError

    def describe(self) -> Description:
        return Description(repr(self))

    def prepare(self, problem: Problem) -> Any:
        """Do the work that does not depend on epsilon. ``learn`` finds the result in ``problem.prepared``.

        The result must pickle, and ``learn`` must leave it unchanged: a study shares it between fits.
        """
        return None

    def get_state(self) -> Mapping[str, Any]:
        """What ``learn`` found, as plain JSON values."""
        raise NotImplementedError

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Take back what ``get_state`` gave. It comes from a file, so raise on anything that does not fit."""
        raise NotImplementedError

    def can_enforce(self, metric: Metric) -> bool:
        return True

    def check_params(self) -> None:
        """Raise InputError for a parameter that cannot be used. A subclass adds its own checks."""
        metric = resolve_metric(self.metric)
        if metric is not None and not self.can_enforce(metric):
            raise InputError(f"{type(self).__name__} cannot enforce {metric.key}. Choose another metric.")
        check_number("epsilon (--epsilon)", self.epsilon, 0, 1)
        check_number("time_limit (--time-limit)", getattr(self, "time_limit", None), 0, optional=True)
        check_seed(getattr(self, "random_state", 0))

    # What it gets.

    def offers(self, method: str) -> bool:
        """Whether the learner has one of the optional methods, such as "explain" or "get_state"."""
        return getattr(type(self), method) is not getattr(FairClassifier, method)

    def fit(self, X: Any, y: Any, *, sensitive_features: Any = None, prepared: Any = None) -> Self:
        """Learn a model that meets the constraint on these rows, or raise InfeasibleError.

        ``prepared`` is the result of ``prepare_fit`` on the same rows. It saves time, and nothing else.
        """
        self._fitted = False
        problem = self._pose(X, y, sensitive_features)
        # The learner works on copies, so nothing that it does to them can sway the check below.
        given = replace(
            problem,
            X=problem.X.copy(),
            y=problem.y.copy(),
            groups=problem.groups.copy(),
            constraint=copy.deepcopy(problem.constraint),
        )
        self.learn(replace(given, prepared=self.prepare(given) if prepared is None else prepared))

        predicted = self._decisions(problem.X)
        if not problem.allows(predicted):
            raise InfeasibleError(
                f"{type(self).__name__} found no model that meets the constraint: "
                f"{violation(problem, predicted)}. Raise epsilon, merge small groups, or try another learner."
            )
        self._record(problem, predicted)
        return self

    def prepare_fit(self, X: Any, y: Any, *, sensitive_features: Any = None) -> Any:
        """The work that every epsilon shares, to pass to ``fit`` as ``prepared``."""
        worker = copy.copy(self)
        return worker.prepare(worker._pose(X, y, sensitive_features))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's predicted label. It needs no groups, and ignores columns that training did not have."""
        positive = self._decisions(self._features(X))
        labels: NDArray[Any] = self.classes_[(positive == self._positive_is_last).astype(np.intp)]
        return labels

    @available_if(lambda self: self.offers("probability"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each label, in the order of ``classes_``."""
        positive = np.asarray(self.probability(self._features(X)), dtype=np.float64)
        return np.column_stack([1 - positive, positive] if self._positive_is_last else [positive, 1 - positive])

    @available_if(lambda self: self.offers("explain"))  # type: ignore[untyped-decorator]
    def reasons(self, X: Any) -> NDArray[Any]:
        """What decided each row: its rule, its leaf, or its largest terms."""
        return np.asarray(self.explain(self._features(X)), dtype=object)

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        description = self.describe()
        return "\n".join([description.text, "", *description.notes, *self.notes_]).rstrip()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """A notebook shows a fitted model as it prints, and not as scikit-learn's diagram of its parameters."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": str(self), "text/html": f"<pre>{html.escape(str(self))}</pre>"}

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_fitted", False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _pose(self, X: Any, y: Any, sensitive_features: Any) -> Problem:
        started = time.monotonic()
        self.check_params()
        metric = resolve_metric(self.metric)
        rows = read_training(X, y, sensitive_features, metric, getattr(self, "positive", None))
        self._remember(rows.schema, rows.labels.classes, rows.labels.positive_index)
        time_limit = getattr(self, "time_limit", None)
        return Problem(
            rows.X,
            rows.labels.y,
            rows.groups,
            rows.group_names,
            (self.negative_, self.positive_),
            Constraint.on(metric, self.epsilon, rows.labels.y, rows.groups, len(rows.group_names)),
            draw_seed(getattr(self, "random_state", 0)),
            deadline=math.inf if time_limit is None else started + time_limit,
        )

    def _remember(self, schema: Schema, classes: NDArray[Any], positive_index: int) -> None:
        """Keep what prediction needs of the training table: its columns and its labels."""
        self.schema_ = schema
        self.n_features_in_ = len(schema.kinds)
        if schema.named:
            self.feature_names_in_ = np.array(list(schema.kinds), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.classes_ = classes
        labels = classes.tolist()
        self.negative_, self.positive_ = labels[1 - positive_index], labels[positive_index]
        self._positive_is_last = positive_index == 1

    def _record(self, problem: Problem, predicted: NDArray[np.bool_]) -> None:
        """Keep the outcome of a check that passed. Only now does the model count as fitted."""
        self.gap_ = None if problem.constraint.metric is None else problem.gap(predicted)
        self.constant_ = bool(predicted.all() or not predicted.any())
        self.notes_ = constraint_notes(problem, predicted)
        self.training_: dict[str, Any] = {"rows": len(predicted), "groups": list(problem.group_names)}
        self._fitted = True

    def _features(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self)
        return self.schema_.select(X, type(self).__name__)

    def _decisions(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        if len(X) == 0:
            return np.zeros(0, dtype=bool)
        decided = np.asarray(self.decide(X))
        if decided.shape != (len(X),) or not (decided.dtype == bool or np.isin(decided, (0, 1)).all()):
            raise PluginError(
                f"{type(self).__name__}.decide must return one true or false for each of the {len(X)} rows, "
                f"not an array of {decided.dtype} with shape {decided.shape}."
            )
        return decided.astype(bool)
