"""Audit predictions, scores, a model or ready counts."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np
import pandas as pd

from fairaudit.api.inputs import Columns, Gathered, gather
from fairaudit.api.options import Options, Resolved, resolve
from fairaudit.columns.frames import as_column
from fairaudit.columns.outcomes import positive_position
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import interpret
from fairaudit.core.provenance import Provenance
from fairaudit.errors import InputError
from fairaudit.results.audit import Audit, run_audit
from fairaudit.wording import suggest


class AuditOptions(Options, Columns, total=False):
    features: Any


def audit(y_true: Any, y_pred: Any, *, sensitive_features: Any, **options: Unpack[AuditOptions]) -> Audit:
    """Measure the fairness gaps of some predictions, each with its interval, test and verdict.

    Columns may be lists, arrays, or pandas, Polars, Arrow or Dask objects. pandas objects must share one index.

    Args:
        y_true: The true outcomes, or None to measure only what needs no labels.
        y_pred: The decisions. A table or a dict of columns holds several models.
        sensitive_features: Each row's group. With several columns, their intersection is audited too.

    Keyword Args:
        positive: The positive value, needed unless the values are 0/1, true/false or yes/no.
        favorable: "positive" or "negative": the prediction that benefits a person. Gives impact ratios.
        tolerance: The largest gap that passes, 0.1 by default.
        confidence: The level of every interval, 0.95 by default.
        min_group_size: Groups with fewer people are set aside, and named.
        sample_weight: Sampling weights. Intervals then use the effective sample size.
        count: How many people each row stands for.
        cuts: Bands for numeric columns, such as ``{"age": [25, 60]}``.
        missing: Values that mean unknown, besides nulls and empty text.
        punctuation: "merge" or "keep" groups that differ only by punctuation.
        intersection: False to audit each attribute alone.
        control: Strata, such as the job, to compare like with like.
        by: Tells apart several models that are stacked in the same columns.
        features: The rows' features, which ``subgroups=True`` and ``proxies=True`` search, using ``seed``.
        standard: "ll144" for the tables of New York City's Local Law 144, with ``auditor``, ``audit_date``,
            ``distribution_date``, ``data_source``, ``exclude_small`` and ``exclusion_reason``.
    """
    if y_pred is None:
        raise InputError("y_pred must hold the decisions. To audit without labels, pass None as y_true.")
    return _audit({"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features}, options)


def audit_scores(
    y_true: Any,
    scores: Any,
    *,
    sensitive_features: Any,
    threshold: float | None = None,
    top: float | None = None,
    **options: Unpack[AuditOptions],
) -> Audit:
    """Audit scores, which are positive at or above ``threshold``, or in the ``top`` so many people.

    A ``top`` below 1 is a share. ``analyses["scores"]`` has ROC curves, calibration and the gaps at every
    threshold. The options are those of ``audit``.
    """
    inputs = {"y_true": y_true, "scores": scores, "sensitive_features": sensitive_features}
    return _audit(inputs, options, threshold, top)


def audit_model(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sensitive_features: Any,
    threshold: float | None = None,
    top: float | None = None,
    **options: Unpack[AuditOptions],
) -> Audit:
    """Audit a fitted classifier, or any callable, on ``X``. A dict of them, by name, holds several models.

    With ``threshold`` or ``top``, the model's probability of the positive class (or what the callable returns)
    is audited as a score. The options are those of ``audit``; ``features`` defaults to ``X``, and
    ``sensitive_features`` may be the name of one of its columns.
    """
    if isinstance(X, pd.DataFrame) and isinstance(sensitive_features, str):
        if sensitive_features not in X:
            raise InputError(f"X has no column {sensitive_features!r}. {suggest(sensitive_features, map(str, X))}")
        sensitive_features = X[sensitive_features]
    scored = threshold is not None or top is not None
    models = model if isinstance(model, Mapping) else {getattr(model, "__name__", type(model).__name__): model}
    outputs = {name: _apply(one, X, scored, options.get("positive")) for name, one in models.items()}
    # Predictions follow X, so X's index must match the other inputs'.
    if isinstance(X, pd.DataFrame | pd.Series):
        for name, output in outputs.items():
            if len(output) != len(X):
                raise InputError(f"{name} gave {len(output):,} predictions for {len(X):,} rows.")
            outputs[name] = output if isinstance(output, pd.Series) else pd.Series(output, index=X.index)
    if options.get("subgroups") or options.get("proxies"):
        options.setdefault("features", X)
    inputs = {"y_true": y, "scores" if scored else "y_pred": outputs, "sensitive_features": sensitive_features}
    return _audit(inputs, options, threshold, top)


def _apply(model: Any, X: Any, scored: bool, positive: object) -> Any:
    if scored and hasattr(model, "predict_proba"):
        return np.asarray(model.predict_proba(X))[:, positive_position(getattr(model, "classes_", (0, 1)), positive)]
    predict = getattr(model, "predict", model)
    if not callable(predict):
        raise InputError(f"A model must have a predict method or be callable, and a {type(model).__name__} is neither.")
    output = predict(X)
    column = as_column(output, "The model's output")
    return (
        column if isinstance(output, pd.Series | pd.DataFrame) and not hasattr(model, "predict") else column.to_numpy()
    )


def count(y_true: Any, y_pred: Any, *, sensitive_features: Any, **columns: Unpack[Columns]) -> Counts:
    """Count one batch of rows. Counts add with ``+``, and ``audit_counts`` audits their sum."""
    inputs: dict[str, Any] = {"y_true": y_true, "y_pred": y_pred, "sensitive_features": sensitive_features, **columns}
    for name in columns.keys() - Columns.__annotations__.keys():
        raise TypeError(f"count() takes no option {name!r}. Options that interpret values go to audit_counts().")
    return gather(inputs, inputs.pop("cuts", None)).counts


def audit_counts(counts: Counts, **options: Unpack[Options]) -> Audit:
    """Audit what ``count`` counted. The result equals that of ``audit`` on all the rows at once."""
    return _finish(Gathered(counts), resolve(options), options)


def _audit(
    inputs: dict[str, Any], options: Mapping[str, Any], threshold: float | None = None, top: float | None = None
) -> Audit:
    rest = dict(options)
    cuts = rest.pop("cuts", None)
    inputs |= {name: rest.pop(name, None) for name in ("sample_weight", "count", "control", "by", "features")}
    resolved = resolve(rest, threshold, top)
    return _finish(gather(inputs, cuts, resolved.coding), resolved, rest | {"threshold": threshold, "top": top})


def _finish(gathered: Gathered, resolved: Resolved, options: Mapping[str, Any]) -> Audit:
    people, models = interpret(gathered.counts, resolved.coding)
    given = {name: str(value) for name, value in options.items() if value is not None}
    return run_audit(people, models, resolved.spec, Provenance(notes=gathered.notes, options=given), gathered.features)
