"""The gaps as plain functions, for scikit-learn's ``make_scorer`` and the like.

A bare gap says nothing of chance: ``fairaudit.audit`` gives its interval and verdict.
"""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from fairaudit.api.columns import as_source
from fairaudit.api.keywords import takes_options
from fairaudit.core.interpret import interpret
from fairaudit.core.table import tabulate
from fairaudit.errors import InputError
from fairaudit.extensions import registry
from fairaudit.metrics import METRICS, Metric
from fairaudit.pipeline.binding import bind
from fairaudit.pipeline.reading import locating
from fairaudit.spec import Spec

Method = Literal["between_groups", "to_overall"]
Aggregate = Literal["worst_case", "mean"]

_reads_cells = takes_options("positive", "missing", "keep_groups", "blank", "cuts", "punctuation", "decimal")


@_reads_cells
def gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    metric: str | Metric,
    method: Method = "between_groups",
    agg: Aggregate = "worst_case",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """The gap of any metric: the largest difference between two groups in any of its rates.

    Args:
        y_true, y_pred, sensitive_features, sample_weight: As for ``audit``. Several sensitive columns give their
            intersection.
        metric: A Metric, or the key of one, which may be a plugin's.
        method: "to_overall" measures each group against everyone together, as fairlearn can.
        agg: "mean" averages the gaps of a metric's rates, as fairlearn can.

    Returns:
        A number from 0 (equal rates) to 1. NaN where fewer than two groups have one of the rates.

    >>> gap(None, [1, 1, 1, 0], sensitive_features=["a", "a", "b", "b"], metric="sp", method="to_overall")
    0.25
    """
    chosen = metric if isinstance(metric, Metric) else METRICS.get(metric) or registry().metric(metric)
    if y_true is None and chosen.needs_labels:
        raise InputError(f"{chosen.name} needs the true outcomes, y_true.")
    if method not in ("between_groups", "to_overall") or agg not in ("worst_case", "mean"):
        raise InputError("method must be 'between_groups' or 'to_overall', and agg 'worst_case' or 'mean'.")
    inputs = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features}
    source, named = as_source(inputs | {"sample_weight": sample_weight}, options)
    spec, keys, _ = bind(source, Spec.of(named))
    with locating(source):
        found = interpret(source.count(keys, spec), spec)
    if len(found.models) != 1:
        raise InputError(f"y_pred must be one column of decisions, but it has {len(found.models)}.")
    attribute, gaps = found.people.attributes[-1], []
    table = tabulate(found.models[0], attribute)
    for rate in chosen.rates:
        values = (shares := table.shares(rate)).value[shares.defined]
        if method == "to_overall":
            everyone = replace(attribute, groups=("everyone",), codes=np.zeros_like(attribute.codes))
            values = np.abs(values - tabulate(found.models[0], everyone).shares(rate).value)
        gaps.append(np.nan if len(values) < 2 else values.max() - values.min() * (method == "between_groups"))
    return float(np.max(gaps) if agg == "worst_case" else np.mean(gaps))


@_reads_cells
def sp_gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """Statistical parity: the gap in (TP + FP) / all. ``y_true`` may be None.

    Returns:
        A number from 0 (equal rates) to 1, or NaN, as ``gap`` does.

    >>> round(sp_gap([1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0, 1, 1], sensitive_features=list("aaaabbbb")), 3)
    0.25
    """
    return _gap_of("sp", **locals())


@_reads_cells
def pp_gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """Predictive parity: the gap in TP / (TP + FP).

    Returns:
        A number from 0 (equal rates) to 1, or NaN, as ``gap`` does.

    >>> round(pp_gap([1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0, 1, 1], sensitive_features=list("aaaabbbb")), 3)
    0.667
    """
    return _gap_of("pp", **locals())


@_reads_cells
def pe_gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """Predictive equality: the gap in FP / (FP + TN).

    Returns:
        A number from 0 (equal rates) to 1, or NaN, as ``gap`` does.

    >>> round(pe_gap([1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0, 1, 1], sensitive_features=list("aaaabbbb")), 3)
    1.0
    """
    return _gap_of("pe", **locals())


@_reads_cells
def eopp_gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """Equal opportunity: the gap in FN / (TP + FN).

    Returns:
        A number from 0 (equal rates) to 1, or NaN, as ``gap`` does.

    >>> round(eopp_gap([1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0, 1, 1], sensitive_features=list("aaaabbbb")), 3)
    0.5
    """
    return _gap_of("eopp", **locals())


@_reads_cells
def eodds_gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    agg: Aggregate = "worst_case",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """Equalized odds: the larger of the gaps in FN / (TP + FN) and FP / (FP + TN).

    Returns:
        A number from 0 (equal rates) to 1, or NaN, as ``gap`` does.

    >>> round(eodds_gap([1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0, 1, 1], sensitive_features=list("aaaabbbb")), 3)
    1.0
    """
    return _gap_of("eodds", **locals())


@_reads_cells
def cuae_gap(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    method: Method = "between_groups",
    agg: Aggregate = "worst_case",
    sample_weight: Any = None,
    **options: Any,
) -> float:
    """Conditional use accuracy equality: the larger of the gaps in TP / (TP + FP) and TN / (TN + FN).

    Returns:
        A number from 0 (equal rates) to 1, or NaN, as ``gap`` does.

    >>> round(cuae_gap([1, 1, 0, 0, 1, 1, 0, 0], [1, 1, 0, 0, 1, 0, 1, 1], sensitive_features=list("aaaabbbb")), 3)
    1.0
    """
    return _gap_of("cuae", **locals())


def _gap_of(metric: str, options: dict[str, Any], **arguments: Any) -> float:
    return gap(metric=metric, **arguments, **options)
