"""Make a learner from its name, and find the name of a learner."""

import os
import pkgutil
import sys
from typing import Any

from sklearn.base import clone, is_classifier

from fairaudit.errors import InputError, PluginError
from fairaudit.extensions import PLUGIN_FAULTS, explain, registry
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.contract import SHARED
from fairaudit.learning.estimators import takes_any_keyword
from fairaudit.learning.wrapper import SklearnLearner
from fairaudit.wording import suggest


def make_learner(learner: object, /, **params: Any) -> FairClassifier:
    """An unfitted scikit-learn estimator that meets a fairness constraint.

    ``learner`` is an installed learner's name, ``"package.module:Class"``, or a class or an instance. Any
    scikit-learn classifier will do: it is trained under the constraint by reweighting.
    ``params`` are those of ``fairaudit.learning.FairClassifier``, such as ``metric`` and ``epsilon``, and its own.
    """
    if isinstance(learner, str) and ":" not in learner:
        target = registry().load_learner(learner)
        try:
            model = _instantiate(target, learner)
        except PLUGIN_FAULTS as error:
            raise PluginError(str(registry().blame("learner", learner, "to start", error))) from error
    else:
        try:
            target = _import(learner) if isinstance(learner, str) else learner
            model = _instantiate(target, learner if isinstance(learner, str) else None)
        except PLUGIN_FAULTS as error:
            raise InputError(f"{learner!r} cannot be used as a learner: {explain(error)}") from error

    known = parameter_names(model)
    for name in params:
        if name not in known and type(model) is SklearnLearner and takes_any_keyword(model.estimator):
            known[name] = f"estimator__{name}"
        if name not in known:
            raise InputError(f"{learner_name(model)} has no parameter {name!r}. {suggest(name, known)}")
    model.set_params(**{known[name]: value for name, value in params.items()})
    return model


def parameter_names(model: FairClassifier) -> dict[str, str]:
    """The names that ``make_learner`` takes, each with the name that ``set_params`` knows it by."""
    names = {name: name for name in [*model.get_params(), *SHARED]}
    return {**{name.removeprefix("estimator__"): name for name in names}, **names}


def learner_name(model: FairClassifier) -> str:
    """The name that the model's learner is installed under, or else ``module:Class``."""
    if type(model) is SklearnLearner:
        return model.name or type(model.estimator).__name__
    kind = type(model)
    for name, learner in registry().learners.items():
        target = learner.target
        if isinstance(target, str):
            module, _, attribute = target.partition(":")
            target = getattr(sys.modules.get(module), attribute, None)
        if target is kind or type(target) is kind:
            return name
    return f"{kind.__module__}:{kind.__qualname__}"


def _import(spec: str) -> object:
    """Import ``module:Class``, from the working folder if it is not installed."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())
    return pkgutil.resolve_name(spec)


def _instantiate(target: Any, name: str | None) -> FairClassifier:
    if not hasattr(target, "fit") or not hasattr(target, "get_params"):
        raise InputError("it is neither a FairClassifier nor a scikit-learn classifier.")
    estimator = target() if isinstance(target, type) else clone(target)
    if isinstance(estimator, FairClassifier):
        if type(estimator) is SklearnLearner and estimator.name is None:
            estimator.name = name
        return estimator
    if not is_classifier(estimator):
        raise InputError(f"{type(estimator).__name__} is a scikit-learn estimator, but not a classifier.")
    return SklearnLearner(estimator, name=name)
