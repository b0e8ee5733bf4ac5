"""Look for a model that is about as accurate and fairer, and confirm that it is fair on new rows."""

from typing import Any, cast

from fairaudit.api.columns import as_source
from fairaudit.api.keywords import AUDIT, SCORES, takes_options
from fairaudit.errors import InputError
from fairaudit.extensions import Needs
from fairaudit.pipeline import fitting, request, run
from fairaudit.pipeline.binding import bind
from fairaudit.pipeline.checking import check_training
from fairaudit.pipeline.reading import read
from fairaudit.pipeline.running import Progress
from fairaudit.results.study import Confirmation, Study
from fairaudit.sources.cluster import is_dask
from fairaudit.sources.memory import Memory
from fairaudit.spec import Spec
from fairaudit.spec.training import Training

_TRAINING = (*Training.declared(), "feature")


@takes_options(*_TRAINING, *SCORES, *AUDIT, without=["each_class", "per"])
def compare(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    y_pred: Any = None,
    scores: Any = None,
    sample_weight: Any = None,
    count: Any = None,
    person: Any = None,
    control: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Study:
    """Fit each learner at each epsilon on stratified folds, and audit its out-of-fold predictions.

    ``learners`` are installed learners' names, ``"module:Class"`` or scikit-learn classifiers, or a dict of them by
    the name to show. By default they are all that are installed, and ``epsilons`` are 0.01, 0.02, 0.05, 0.1, 0.2 and
    None, which is no constraint. ``params`` gives values to sweep: ``{"faircg": {"complexity": [10, 30]}}``.
    ``subgroups`` and ``proxies`` are on unless they are set to False.

    Args:
        X, y: The features, not encoded, and the true outcomes.
        sensitive_features, count, person, control: As for ``audit``. Each may name a column of ``X``.
        y_pred, scores: Decisions or scores of your own on the same rows, to find alternatives to.
        sample_weight: Refused, since no learner can meet a constraint on sampling weights.
        progress: Called with the number of fits done and their total.

    Returns:
        A Study: an Audit of every model, with ``candidates``, ``picks`` and ``model()``.

    >>> import fairaudit
    >>> data = fairaudit.load_dataset("german")
    >>> study = compare(
    ...     data.X, data.y, sensitive_features=data.sensitive_features, learners="lr", epsilons=0.1, folds=2, n_jobs=1
    ... )
    >>> study.candidates["learner"].tolist()
    ['lr']
    """
    return cast(Study, run(*_request(**locals()), progress))


@takes_options(*_TRAINING, *SCORES, *AUDIT, without=["each_class", "per", "epsilons", "confirm", "folds"])
def confirm(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any,
    epsilon: float | None = None,
    y_pred: Any = None,
    scores: Any = None,
    sample_weight: Any = None,
    count: Any = None,
    person: Any = None,
    control: Any = None,
    progress: Progress | None = None,
    **options: Any,
) -> Confirmation:
    """The most accurate model whose gap on new rows is within ``epsilon`` (0.05), at the stated ``confidence``.

    Candidates are trained on half of the rows and tested on the other half. The other arguments are those of
    ``compare``.

    Returns:
        A Confirmation, which is true if it has a ``model``. Otherwise it says roughly how many rows could show one.

    >>> import fairaudit
    >>> data = fairaudit.load_dataset("german")
    >>> bool(confirm(data.X, data.y, sensitive_features=data.sensitive_features, learners="lr", epsilon=0.01))
    False
    """
    arguments = {name: one for name, one in locals().items() if name != "epsilon"}
    source, spec = _request(**arguments | {"options": options | {"epsilons": epsilon, "confirm": True}})
    spec, keys, _ = bind(source, spec)
    check_training(source, spec)
    return fitting.confirm(read(source, spec, keys, Needs()), spec, progress)


def _request(X: Any, y: Any, progress: Any, options: dict[str, Any], **inputs: Any) -> tuple[Memory, Spec]:
    if any(map(is_dask, (X, y, *inputs.values()))):
        raise InputError("Learners train in memory. Call .compute() on the Dask collections first.")
    learners = options.get("learners")
    everyone = learners is None or (isinstance(learners, list | tuple | dict) and not learners)
    wrapped = "all" if everyone else [learners] if hasattr(learners, "fit") else learners
    source, named = as_source({"features": X, "y_true": y, **inputs}, options | {"learners": wrapped})
    return source, request(named)
