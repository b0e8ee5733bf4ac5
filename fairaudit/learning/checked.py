"""Fit any learner, and check its constraint without taking its word for anything."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from fairaudit.errors import FairauditError, PluginError
from fairaudit.extensions import PLUGIN_FAULTS, registry
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.factory import learner_name
from fairaudit.learning.inputs import unchecked_inputs
from fairaudit.learning.notes import violation
from fairaudit.learning.posing import Posed, Preparation

Model = TypeVar("Model", bound=FairClassifier)


def fit_checked(
    model: Model,
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    person: Any = None,
    y_pred: Any = None,
    prepared: Preparation | None = None,
) -> Model:
    """The model, fitted in place, once the constraint is checked on what its public ``predict`` returns.

    The constraint is read before fitting and the check runs outside the learner, so a learner that
    overrides ``fit`` or ``predict``, or moves its own epsilon, cannot get round it.

    Raises:
        InputError: The data or a parameter cannot be used.
        InfeasibleError: The learner found nothing that meets the constraint.
        PluginError: It raised anything else, or returned a model that breaks the constraint.
    """
    with blaming(model, "in check_params"):
        model.check_params()
    prepared = prepared or Preparation(model._read(X, y, sensitive_features, person, y_pred))
    posed = Posed.of(model, prepared.rows)
    problem = posed.problem
    with blaming(model, "in fit"):
        model.fit(X, y, sensitive_features=sensitive_features, prepared=prepared)
    with blaming(model, "in predict"), unchecked_inputs():
        labels = np.asarray(model.predict(X))
    negative, positive = problem.classes
    predicted = labels == positive
    if labels.shape != problem.y.shape or not (predicted | (labels == negative)).all():
        raise _broke(model, f"predict must return {negative!r} or {positive!r} for each row.")
    if not problem.allows(predicted):
        raise _broke(model, f"fit returned a model although {violation(problem, predicted)}.")
    model._record(posed, predicted)
    return model


@contextmanager
def blaming(model: FairClassifier, doing: str) -> Iterator[None]:
    """Turn whatever a learner raises by accident into a PluginError that names its distribution."""
    try:
        yield
    except FairauditError:
        raise
    except PLUGIN_FAULTS as error:
        raise PluginError(str(registry().blame("learner", learner_name(model), doing, error))) from error


def _broke(model: FairClassifier, reason: str) -> PluginError:
    failure = registry().blame("learner", learner_name(model), "the constraint's check", PluginError(reason))
    return PluginError(str(failure))
