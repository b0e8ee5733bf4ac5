"""Audit predictions, scores, a model, a file or ready counts."""

import os
from collections.abc import Mapping
from typing import Any

from fairaudit.api.classifiers import applied
from fairaudit.api.columns import as_source
from fairaudit.api.keywords import AUDIT, EVERY, SCORES, takes_options
from fairaudit.columns.cells import Cells
from fairaudit.core.counts import Counts
from fairaudit.errors import InputError
from fairaudit.pipeline import request, run
from fairaudit.pipeline.binding import bind
from fairaudit.pipeline.reading import locating
from fairaudit.pipeline.requests import with_plan
from fairaudit.results.audit import Audit
from fairaudit.sources.memory import Counted
from fairaudit.sources.opening import open_source
from fairaudit.spec.output import Output


@takes_options(*AUDIT)
def audit(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    sample_weight: Any = None,
    count: Any = None,
    person: Any = None,
    control: Any = None,
    by: Any = None,
    features: Any = None,
    **options: Any,
) -> Audit:
    """Measure the fairness gaps of some decisions, each with its interval, test and verdict.

    Columns may be lists, arrays, or pandas, Polars, Arrow or Dask objects. pandas objects must share one index.

    Args:
        y_true: The true outcomes, or None to measure only what needs no labels.
        y_pred: The decisions. A table or a dict of columns holds several models.
        sensitive_features: Each row's group. With several columns, their intersection is audited too.
        sample_weight: Sampling weights.
        count: How many people each row stands for.
        person: Whose row each is, where people have several.
        control: Strata, such as the job, or numbers, such as income, to compare like with like.
        by: Divides the rows into parts that are audited apart: stacked models, jobs or dates.
        features: The rows' features, which ``subgroups``, ``proxies`` and ``drivers`` read.

    Returns:
        An Audit. Its ``gaps`` and ``groups`` are tables, ``passes()`` is the gate, and ``to_html()`` the report.

    >>> hired = [1] * 60 + [0] * 40 + [1] * 20 + [0] * 80
    >>> result = audit(None, hired, sensitive_features={"sex": ["M"] * 100 + ["F"] * 100})
    >>> result.gaps.loc[("sex", "sp"), "verdict"], result.passes("sp")
    ('fail', False)
    """
    if y_pred is None:
        raise InputError("y_pred must hold the decisions. To audit without labels, pass None as y_true.")
    return _audit(locals())


@takes_options(*SCORES, *AUDIT, without=["each_class"])
def audit_scores(
    y_true: Any,
    scores: Any,
    *,
    sensitive_features: Any,
    sample_weight: Any = None,
    count: Any = None,
    person: Any = None,
    control: Any = None,
    by: Any = None,
    features: Any = None,
    **options: Any,
) -> Audit:
    """Audit scores, which are positive at or above ``threshold``, or in the ``top`` so many people.

    ``scores`` is a column, or a table of several models'. The other arguments are those of ``audit``.

    Returns:
        An Audit, whose ``analyses["scores"]`` has ROC curves, calibration and the gaps at every threshold.

    >>> result = audit_scores(None, [0.9, 0.7, 0.4, 0.2], sensitive_features=["a", "a", "b", "b"], top="50%")
    >>> result.groups["selected"].tolist()
    [2, 0]
    """
    return _audit(locals())


@takes_options(*SCORES, *AUDIT)
def audit_model(
    model: Any,
    X: Any,
    y: Any = None,
    *,
    sensitive_features: Any,
    sample_weight: Any = None,
    count: Any = None,
    person: Any = None,
    control: Any = None,
    by: Any = None,
    features: Any = None,
    **options: Any,
) -> Audit:
    """Audit a fitted classifier, or any callable, on ``X``. A dict of them, by name, holds several models.

    With ``threshold`` or ``top``, the model's score is audited: its probability of the positive class, or else its
    ``decision_function``, or what a callable returns. A model of several classes is audited class by class, unless
    ``positive`` names some. The other arguments are those of ``audit``, and may name columns of ``X``, which is
    also the default for ``features``.

    Returns:
        An Audit.

    >>> import pandas as pd
    >>> X = pd.DataFrame({"income": [10, 20, 30, 40], "sex": ["F", "F", "M", "M"]})
    >>> audit_model(lambda rows: rows["income"] > 25, X, sensitive_features="sex").groups["selected"].tolist()
    [0, 2]
    """
    inputs = {name: one for name, one in locals().items() if name not in ("model", "X", "y", "options")}
    found = applied(
        model if isinstance(model, Mapping) else {getattr(model, "__name__", type(model).__name__): model}, X, options
    )
    inputs |= {"y_true": y, "features": found.features if features is None else features, **found.outputs}
    source, named = as_source(inputs, {**options, **found.options})
    return run(source, request(named), models=found.models if features is None else None)


@takes_options(*EVERY, without=Output.declared())
def audit_file(
    data: str | os.PathLike[str] | None = None, *, config: str | os.PathLike[str] | None = None, **options: Any
) -> Audit:
    """Audit a file as ``fairaudit report`` does, streaming it. The options name its columns.

    Args:
        data: A file, a folder, a glob, or a data set's name.
        config: A plan in TOML. The options that are given here replace its own.

    Returns:
        An Audit, or with ``learners`` a Study. Nothing is written.

    >>> result = audit_file("german", prediction="duration_months:24", where="credit_amount>1000")
    >>> result.groups["n"].tolist()
    [164, 720]
    """
    where, options = with_plan(data, options, config)
    return run(open_source(where, spec := request(options)), spec)


@takes_options("cuts", "per")
def count(
    y_true: Any,
    y_pred: Any,
    *,
    sensitive_features: Any,
    sample_weight: Any = None,
    count: Any = None,
    control: Any = None,
    by: Any = None,
    **options: Any,
) -> Counts:
    """Count one batch of rows. The arguments are those of ``audit``, whose other options go to ``audit_counts``.

    Returns:
        Counts, which add with ``+`` or ``sum``.

    >>> count(None, [1, 0], sensitive_features=["a", "b"]) + count(None, [1], sensitive_features=["b"])
    <Counts of 3 rows by y_pred, sensitive_features>
    """
    source, named = as_source({name: one for name, one in locals().items() if name != "options"}, options)
    spec, keys, _ = bind(source, request(named))
    with locating(source):
        return source.count(keys, spec).applying("count", Cells()).applying("weight", Cells()).merged()


@takes_options(*AUDIT, without=["cuts", "per"])
def audit_counts(counts: Counts, **options: Any) -> Audit:
    """Audit what ``count`` counted.

    Returns:
        The Audit that ``audit`` gives for all the rows at once.

    >>> batches = [count(None, [1, 0], sensitive_features=["a", "b"])] * 3
    >>> audit_counts(sum(batches)).groups["n"].tolist()
    [3, 3]
    """
    source = Counted(counts)
    return run(source, request(options | source.options))


def _audit(arguments: dict[str, Any]) -> Audit:
    source, named = as_source({name: one for name, one in arguments.items() if name != "options"}, arguments["options"])
    return run(source, request(named))
