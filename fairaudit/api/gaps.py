"""The gaps as plain functions, for scikit-learn's ``make_scorer`` and the like.

Each returns the largest difference between two groups, from 0 (equal rates) to 1. It returns NaN where fewer
than two groups have the rate. Several sensitive columns give their intersection. A bare gap says nothing
of chance: ``fairaudit.audit`` gives its interval and verdict.
"""

from typing import Any

from fairaudit.api.inputs import gather
from fairaudit.core.gaps import gap_value
from fairaudit.core.interpret import Coding, interpret
from fairaudit.core.table import tabulate
from fairaudit.errors import InputError
from fairaudit.extensions import registry
from fairaudit.metrics import METRICS


def gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    metric: str,
    positive: object = None,
    sample_weight: Any = None,
) -> float:
    """The gap of the metric with this key, which may be a plugin's."""
    chosen = METRICS.get(metric) or registry().metric(metric)
    if y_true is None and chosen.needs_labels:
        raise InputError(f"{chosen.name} needs the true outcomes, y_true.")
    inputs = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features}
    people, models = interpret(gather(inputs | {"sample_weight": sample_weight}).counts, Coding(positive))
    if len(models) != 1:
        raise InputError(f"y_pred must be one column of decisions, but it has {len(models)}.")
    return gap_value(tabulate(models[0], people.attributes[-1]), chosen)


def sp_gap(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any) -> float:
    """Statistical parity: the gap in (TP + FP) / all. ``y_true`` may be None."""
    return gap(y_true, y_pred, sensitive_features=sensitive_features, metric="sp", **options)


def pp_gap(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any) -> float:
    """Predictive parity: the gap in TP / (TP + FP)."""
    return gap(y_true, y_pred, sensitive_features=sensitive_features, metric="pp", **options)


def pe_gap(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any) -> float:
    """Predictive equality: the gap in FP / (FP + TN)."""
    return gap(y_true, y_pred, sensitive_features=sensitive_features, metric="pe", **options)


def eopp_gap(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any) -> float:
    """Equal opportunity: the gap in FN / (TP + FN)."""
    return gap(y_true, y_pred, sensitive_features=sensitive_features, metric="eopp", **options)


def eodds_gap(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any) -> float:
    """Equalized odds: the larger of the gaps in FN / (TP + FN) and FP / (FP + TN)."""
    return gap(y_true, y_pred, sensitive_features=sensitive_features, metric="eodds", **options)


def cuae_gap(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Any) -> float:
    """Conditional use accuracy equality: the larger of the gaps in TP / (TP + FP) and TN / (TN + FN)."""
    return gap(y_true, y_pred, sensitive_features=sensitive_features, metric="cuae", **options)
