"""Checks of a learner's parameters."""

import math
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fairaudit.errors import InputError
from fairaudit.extensions import registry
from fairaudit.metrics import Metric

_MAX_SEED = 2**32 - 1


def check_number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    integer: bool = False,
    optional: bool = False,
) -> None:
    """Raise InputError unless a parameter is a finite number from ``low`` to ``high``, both included."""
    if value is None and optional:
        return
    number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if number and low <= value <= high and abs(value) < math.inf:
        return
    span = f"from {low:.10g} to {high:.10g}" if high < math.inf else f"of at least {low:.10g}"
    raise InputError(
        f"{name} must be a {'whole ' if integer else ''}number {span}{', or None' if optional else ''}, not {value!r}."
    )


def resolve_metric(metric: object) -> Metric | None:
    """The Metric behind a key. None, and only None, means no constraint."""
    if metric is None or isinstance(metric, Metric):
        return metric
    if not isinstance(metric, str):
        raise InputError(f"metric must be a key such as 'eopp', a Metric, or None, not {metric!r}.")
    return registry().metric(metric)


def check_seed(random_state: object) -> None:
    if not isinstance(random_state, np.random.RandomState):
        check_number("random_state (--seed)", random_state, 0, _MAX_SEED, integer=True, optional=True)


def draw_seed(random_state: Any) -> int:
    """The seed itself where one is given, or one drawn as scikit-learn would."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
