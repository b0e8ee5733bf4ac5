"""From a source and a request to an audit or a study. The command and Python both come through here."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import TYPE_CHECKING

from fairaudit.pipeline.binding import bind
from fairaudit.pipeline.checking import check_audit
from fairaudit.pipeline.models import Askable
from fairaudit.pipeline.reading import Data, read
from fairaudit.results.audit import Audit, run_audit
from fairaudit.sources.cluster import connect
from fairaudit.sources.opening import Named
from fairaudit.sources.source import Source
from fairaudit.spec import Spec

if TYPE_CHECKING:
    from fairaudit.study.running import Setup

Progress = Callable[[int, int], None]


def run(
    source: Source, spec: Spec, progress: Progress | None = None, models: Mapping[str, Askable] | None = None
) -> Audit:
    """Audit the decisions that the request names, and study its learners beside them.

    ``models`` are the caller's own, by the name of their column of decisions. A data set's name alone trains every
    learner.
    """
    if isinstance(source, Named) and not (spec.learners or spec.prediction or spec.score or spec.model):
        spec = replace(spec, learners=("all",))
    spec, keys, needs = bind(source, spec)
    check_audit(source, spec)
    data = read(source, spec, keys, needs, models)
    if not spec.learners:
        return run_audit(data.people, data.models, spec, data.provenance, data.features, data.columns)

    from fairaudit.results.study import Study
    from fairaudit.study.running import run_study

    with connect(spec.scheduler) if spec.scheduler else nullcontext():
        return Study(
            run_study(study_setup(data, spec), progress), data.people, spec, data.provenance, data.columns, data.entries
        )


def study_setup(data: Data, spec: Spec) -> "Setup":
    from fairaudit.study.rows import require_both_outcomes
    from fairaudit.study.running import Setup

    require_both_outcomes(data.people)
    return Setup.of(data.features, data.people, data.models, spec, data.classes)
