"""What a learner is asked for, and the methods that it writes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone

from fairaudit.core.inequalities import Limit
from fairaudit.errors import InputError, opt
from fairaudit.learning.parameters import check_choice, check_shared, resolve_metric
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.sql import Sql
from fairaudit.metrics import Metric


@dataclass(kw_only=True, eq=False, repr=False)
class LearnerContract(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters and the hooks of ``FairClassifier``, which describes them."""

    metric: str | Metric | None = "eopp"
    epsilon: float = 0.05
    constraints: Mapping[Any, float] | None = None
    favorable: str = "positive"
    intersection: bool = True
    top: float | None = None
    holds_on: str = "new"
    allow_proxies: bool = False
    keep_features: Sequence[str] = ()
    monotone: Mapping[str, int] | None = None
    class_weight: Mapping[Any, float] | str | None = None
    positive: Any = None
    time_limit: float | None = None
    random_state: Any = 0

    #: The parameters, besides epsilon, that ``prepare`` does not read.
    prepared_ignores: ClassVar[tuple[str, ...]] = ()
    #: Which of "monotone" and "class_weight" ``learn`` honours. Asking for another is an error.
    supports: ClassVar[tuple[str, ...]] = ()
    #: Whether ``describe`` shows the whole model, so that a person could apply it.
    readable: ClassVar[bool] = True

    def learn(self, problem: Problem) -> None:
        """Find a model that meets ``problem.constraint``, and keep it in attributes that end in ``_``."""
        raise NotImplementedError(f"{type(self).__name__} must define learn(problem).")

    def decide(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        """True for each row that is predicted positive. X has the columns of ``problem.X``, in their kinds."""
        raise NotImplementedError(f"{type(self).__name__} must define decide(X).")

    def probability(self, X: pd.DataFrame) -> NDArray[np.float64]:
        """Each row's probability of the positive label. Defining it provides ``predict_proba``."""
        raise NotImplementedError

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        """A string for each row that names what decided it. Defining it provides ``reasons``."""
        raise NotImplementedError

    def sql(self, columns: Sql) -> str:
        """An SQL condition that holds where ``decide`` is true. Defining it provides ``to_sql``."""
        raise NotImplementedError

    def describe(self) -> Description:
        return Description(repr(self))

    def prepare(self, problem: Problem) -> Any:
        """Do the work that does not depend on epsilon. ``learn`` finds the result in ``problem.prepared``.

        The result must pickle, and ``learn`` must leave it unchanged: a study shares it between fits.
        """
        return None

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        """Values of parameters that give ever simpler models, for where the full size would fit noise.

        ``prepare`` must not read those parameters.
        """
        return ()

    def rehearse(self, problem: Problem, rows: NDArray[np.intp]) -> NDArray[np.bool_]:
        """A prediction for every row of the problem, by a model learnt on ``rows`` alone.

        It shows how far a training gap carries over to new rows. Override it to reuse ``problem.prepared``.
        """
        part, key = problem.take(rows), rows.tobytes()
        if key not in problem.memo:
            problem.memo[key] = self.prepare(part)
        self.learn(replace(part, prepared=problem.memo[key]))
        return self.decide(problem.X)

    def get_state(self) -> Mapping[str, Any]:
        """What ``learn`` found, as plain JSON values."""
        raise NotImplementedError

    def set_state(self, state: Mapping[str, Any]) -> None:
        """Take back what ``get_state`` gave. It comes from a file, so raise on anything that does not fit."""
        raise NotImplementedError

    def can_enforce(self, metric: Metric) -> bool:
        return True

    def takes_given_columns(self) -> bool:
        """Whether ``X`` should keep the caller's own dtypes, and not be brought to the four kinds."""
        return False

    def encodes_densely(self) -> bool:
        """Whether it needs room for rows × encoded features, so that a table past the limit is refused unread."""
        return False

    def is_frozen(self) -> bool:
        """Whether the model was fitted elsewhere, so that nothing can be withheld from it."""
        return False

    def check_params(self) -> None:
        """Raise InputError for a parameter that cannot be used. A subclass adds its own checks."""
        check_shared(self)
        for limit in self.limits():
            if not self.can_enforce(limit.metric):
                raise InputError(f"{type(self).__name__} cannot enforce {limit.metric.key}. Choose another metric.")
        for name in ("monotone", "class_weight"):
            if getattr(self, name) and name not in self.supports:
                raise InputError(f"{type(self).__name__} cannot honour {opt(name)}. Choose another learner.")

    def limits(self) -> list[Limit]:
        """What ``constraints``, or else ``metric`` and ``epsilon``, ask for."""
        check_choice("favorable", self.favorable, ("positive", "negative"))
        asked = self.constraints.items() if self.constraints is not None else [(self.metric, self.epsilon)]
        return [
            Limit.impact(epsilon, self.favorable) if metric == "impact" else Limit(resolve_metric(metric), epsilon)
            for metric, epsilon in asked
            if metric is not None
        ]

    def offers(self, method: str) -> bool:
        """Whether the learner has one of the optional methods, such as "explain" or "get_state"."""
        return getattr(type(self), method) is not getattr(LearnerContract, method)

    # A learner's own __init__ may list only some of the shared parameters. The others can still be set.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        given = {name: value for name, value in vars(self).items() if name in SHARED and value is not SHARED[name]}
        return {**given, **super().get_params(deep)}

    def set_params(self, **params: Any) -> Self:
        self.__dict__.update({name: params.pop(name) for name in SHARED if name in params})
        super().set_params(**params)
        return self

    def __sklearn_clone__(self) -> Self:
        listed, params = super().get_params(deep=False), self.get_params(deep=False)
        copied = {name: clone(value, safe=False) for name, value in params.items()}
        made = type(self)(**{name: copied.pop(name) for name in listed}).set_params(**copied)
        if hasattr(self, "_metadata_request"):
            made._metadata_request = clone(self._metadata_request, safe=False)
        return made


#: The parameters that every learner takes, with their defaults.
SHARED = {one.name: one.default for one in fields(LearnerContract)}
