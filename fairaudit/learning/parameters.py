"""Checks of a learner's parameters."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from fairaudit.errors import InputError, either, opt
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
    """Raise InputError unless a parameter is a finite number from ``low`` to ``high``, both included.

    >>> check_number("max_depth", 3, 1, integer=True)
    """
    if value is None and optional:
        return
    number = isinstance(value, Integral if integer else Real) and not isinstance(value, bool)
    if number and low <= value <= high and abs(value) < math.inf:
        return
    span = f"from {low:.10g} to {high:.10g}" if high < math.inf else f"of at least {low:.10g}"
    raise InputError(
        f"{name} must be a {'whole ' if integer else ''}number {span}{', or None' if optional else ''}, not {value!r}."
    )


def check_choice(name: str, value: Any, allowed: Sequence[Any]) -> None:
    """Raise InputError unless a parameter is one of the allowed values.

    >>> check_choice("loss", "hamming", ("zero_one", "hamming"))
    """
    if not isinstance(value, Hashable) or value not in allowed:
        raise InputError(f"{name} must be one of {', '.join(map(repr, allowed))}, not {value!r}.")


def check_shared(learner: Any) -> None:
    """Check the parameters that every learner takes."""
    check_number(opt("epsilon"), learner.epsilon, 0, 1)
    check_number(opt("time_limit"), learner.time_limit, 0, optional=True)
    if not isinstance(learner.random_state, np.random.RandomState):
        name = either("--seed", "random_state")
        check_number(name, learner.random_state, 0, _MAX_SEED, integer=True, optional=True)
    check_choice(opt("holds_on"), learner.holds_on, ("new", "training"))
    for name in ("allow_proxies", "intersection"):
        check_choice(opt(name), getattr(learner, name), (True, False))
    if learner.top is not None and not (isinstance(learner.top, Real) and 0 < float(learner.top) < 1):
        raise InputError(f"{opt('top')} must be a share between 0 and 1, such as 0.2, not {learner.top!r}.")
    if isinstance(learner.keep_features, str) or not isinstance(learner.keep_features, Collection):
        raise InputError(f"{opt('keep_features')} must be a list of columns, not {learner.keep_features!r}.")

    examples = {"constraints": {"impact": 0.2, "eopp": 0.05}, "monotone": {"income": 1}, "class_weight": {1: 5}}
    for name, example in examples.items():
        given = getattr(learner, name)
        if given is None or (name == "class_weight" and isinstance(given, str) and given == "balanced"):
            continue
        if not isinstance(given, Mapping) or (name == "constraints" and (not given or None in given)):
            other = f" or {opt(name, 'balanced')}" if name == "class_weight" else ""
            raise InputError(f"{given!r} is not understood. Write it as {opt(name, example)}{other}.")
        for key, value in given.items():
            if name == "monotone":
                check_choice(f"{opt(name)} for {key}", value, (1, -1, 0))
            else:
                check_number(f"{opt(name)} for {key}", value, *((0, 1) if name == "constraints" else (1e-9, 1e9)))


def resolve_metric(metric: object) -> Metric:
    """The Metric behind a key."""
    if isinstance(metric, Metric):
        return metric
    if not isinstance(metric, str):
        raise InputError(f"metric must be a key such as 'eopp', a Metric, or None, not {metric!r}.")
    return registry().metric(metric)


def draw_seed(random_state: Any) -> int:
    """The seed itself where one is given, or one drawn as scikit-learn would."""
    if isinstance(random_state, Integral):
        return int(random_state)
    return int(check_random_state(random_state).randint(2**31 - 1))
