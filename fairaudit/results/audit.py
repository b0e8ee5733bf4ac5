"""The result of an audit, and the one step from interpreted decisions to it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from fairaudit.analyses import Inputs, Result
from fairaudit.analyses.running import analyze
from fairaudit.core.people import Decisions, People
from fairaudit.core.provenance import Provenance
from fairaudit.core.results import ModelAudit, audit_decisions, crossed_in_pairs
from fairaudit.core.roster import check_settings
from fairaudit.extensions import Failure
from fairaudit.report.document import build_document
from fairaudit.results.report import Report
from fairaudit.spec import Spec
from fairaudit.spec.settings import Settings


class Audit(Report):
    """A finished audit. ``analyses`` has the further analyses that applied, by name.

    ``failures`` has one for each plugin's analysis that failed, and says whether it was ``asked`` for. The document
    is built when it is first needed.
    """

    def __init__(
        self,
        models: Sequence[ModelAudit],
        people: People,
        settings: Settings,
        provenance: Provenance,
        analyses: Mapping[str, Result],
        failures: Sequence[Failure] = (),
        study: Mapping[str, Any] | None = None,
    ) -> None:
        self.models = tuple(models)
        self.settings = settings
        self.analyses: Mapping[str, Any] = analyses
        self.failures: tuple[Any, ...] = tuple(failures)
        self._failed_analyses = failures
        self._people, self._provenance, self._study = people, provenance, study

    @cached_property
    def _models(self) -> list[dict[str, Any]]:
        return [model.to_dict() for model in self.models]

    @cached_property
    def document(self) -> dict[str, Any]:
        analyses = {name: analysis.to_dict() for name, analysis in self.analyses.items()}
        return build_document(
            self._models, self._people, self.settings, self._provenance, analyses, self._failed_analyses, self._study
        )


def run_audit(
    people: People,
    models: Sequence[Decisions],
    spec: Spec,
    provenance: Provenance,
    features: pd.DataFrame | None = None,
    columns: Mapping[str, pd.Series] | None = None,
) -> Audit:
    check_settings(people, spec)
    if spec.standard:
        people, models = crossed_in_pairs(people, models)
    audits = [audit_decisions(model, spec) for model in models]
    return Audit(
        audits,
        people,
        spec,
        provenance,
        *analyze(Inputs(people, models, audits, spec, features, columns or {}, provenance.options)),
    )
