"""Look for a model that is about as accurate and fairer, and confirm that it is fair on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Unpack

import pandas as pd

from fairaudit.api.fitting import typed_labels
from fairaudit.api.inputs import Columns, gather
from fairaudit.api.options import Options, resolve
from fairaudit.columns.frames import as_column
from fairaudit.columns.schema import feature_frame
from fairaudit.core.interpret import interpret
from fairaudit.core.people import Decisions, People
from fairaudit.core.provenance import Provenance
from fairaudit.errors import InputError
from fairaudit.metrics import Metric
from fairaudit.results.study import Confirmation, Study
from fairaudit.sources.cluster import is_dask
from fairaudit.spec import Spec
from fairaudit.spec.settings import Settings
from fairaudit.study.plan import Plan
from fairaudit.study.rows import outcome_words
from fairaudit.study.running import Setup, confirm_only, run_study
from fairaudit.study.scheduling import Progress

__all__ = ["Confirmation", "Plan", "Study", "compare", "confirm", "run_confirmation", "study_rows"]

Params = Mapping[str, Mapping[str, Any]] | None


class StudyOptions(Options, Columns, total=False):
    pass


def compare(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    learners: Any = None,
    metric: str | Metric | None = "eopp",
    epsilons: Sequence[float | None] | float | None = None,
    params: Params = None,
    y_pred: Any = None,
    confirm: bool | float = False,
    folds: int = 5,
    jobs: int | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[StudyOptions],
) -> Study:
    """Fit each learner at each epsilon on stratified folds, and audit its out-of-fold predictions.

    Args:
        X, y: The features, not encoded, and the true outcomes.
        sensitive_features: Each row's group. With several columns, the constraint is on their intersection.
        learners: Installed learners' names, ``"module:Class"`` or scikit-learn classifiers, or a dict of them
            by the name to show. By default, all that are installed.
        metric: The constraint, or None for none.
        epsilons: The largest training gaps to try, where None is no constraint. By default 0.01, 0.02, 0.05,
            0.1, 0.2 and None.
        params: Values to sweep, by learner and parameter: ``{"faircg": {"complexity": [10, 30]}}``.
        y_pred: Decisions of your own on the same rows, or a table of several, to find alternatives to.
        confirm: A gap to confirm, as ``fairaudit.confirm`` does. True takes the largest of ``epsilons``, or
            else the tolerance.
        jobs: Worker processes; by default one for each core. The result is the same with any number.
        time_limit: Seconds for each fit.
        progress: Called with the number of fits done and their total.
        options: Those of ``fairaudit.audit``, but for ``sample_weight`` and ``by``. ``seed`` fixes the folds
            and the learners. ``subgroups`` and ``proxies`` are on unless they are set to False.
    """
    plan = Plan(learners, metric, epsilons, params or {}, folds, options.get("seed") or 0, jobs, time_limit, confirm)
    setup, people, spec, source = _read(X, y, y_pred, sensitive_features, plan, options)
    spec = replace(spec, learners=learners or "all")
    return Study(run_study(setup, progress), people, spec, source)


def confirm(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    learners: Any = None,
    metric: str | Metric = "eopp",
    epsilon: float = 0.05,
    params: Params = None,
    jobs: int | None = None,
    time_limit: float | None = None,
    progress: Progress | None = None,
    **options: Unpack[StudyOptions],
) -> Confirmation:
    """The most accurate model whose gap on new rows is within ``epsilon``, at the stated ``confidence``.

    Candidates are trained on half of the rows and tested on the other half. If none passes, the result has no
    model, and says roughly how many rows could show it. The other arguments are those of ``compare``.
    """
    plan = Plan(learners, metric, [epsilon], params or {}, 2, options.get("seed") or 0, jobs, time_limit, epsilon)
    return _confirm(_read(X, y, None, sensitive_features, plan, options)[0], progress)


def study_rows(
    features: pd.DataFrame,
    people: People,
    own: Sequence[Decisions],
    settings: Settings,
    plan: Plan,
    spec: Spec,
    source: Provenance,
    progress: Progress | None = None,
) -> Study:
    """A study of rows that were read from a file. ``own`` are the user's decisions on the same people."""
    setup = Setup.of(features, people, own, settings, plan, typed_labels(*outcome_words(people)))
    return Study(run_study(setup, progress), people, spec, source)


def run_confirmation(
    features: pd.DataFrame, people: People, settings: Settings, plan: Plan, progress: Progress | None = None
) -> Confirmation:
    """``confirm`` on rows that were read from a file, for the gap that ``plan.confirm`` gives."""
    return _confirm(Setup.of(features, people, (), settings, plan, typed_labels(*outcome_words(people))), progress)


def _confirm(setup: Setup, progress: Progress | None) -> Confirmation:
    limit = setup.plan.gap_to_confirm(setup.settings.tolerance_of(setup.metric.key))
    if limit is None:
        raise InputError("epsilon must be the gap to confirm, such as 0.05.")
    return Confirmation(*confirm_only(setup, limit, progress), setup)


def _read(
    X: Any, y: Any, y_pred: Any, sensitive_features: Any, plan: Plan, options: Mapping[str, Any]
) -> tuple[Setup, People, Spec, Provenance]:
    if any(map(is_dask, (X, y, y_pred, sensitive_features))):
        raise InputError("Learners train in memory. Call .compute() on the Dask collections first.")
    rest = dict(options)
    cuts = rest.pop("cuts", None)
    features = feature_frame(X)[0]
    # Only the user's own index is matched with the other inputs'.
    rows = features.iloc[:, :0] if isinstance(X, pd.DataFrame) else features.iloc[:, :0].to_numpy()
    inputs = {"features": rows, "y_true": y, "y_pred": y_pred, "sensitive_features": sensitive_features}
    inputs |= {name: rest.pop(name, None) for name in ("sample_weight", "count", "control", "by")}
    resolved = resolve(rest)
    people, own = interpret(gather(inputs, cuts).counts, resolved.coding)
    outcome_words(people)
    labels = as_column(y, "y")
    classes = [labels[people.label == value].value_counts().index.tolist()[0] for value in (0, 1)]
    setup = Setup.of(features, people, own, resolved.settings, plan, classes)
    given = {name: str(value) for name, value in rest.items() if value is not None}
    return setup, people, resolved.spec, Provenance(options=given)
