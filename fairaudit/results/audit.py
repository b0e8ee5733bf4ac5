"""The result of an audit, and the one step from interpreted decisions to it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from fairaudit.analyses import Request, analyze
from fairaudit.core.people import Decisions, People
from fairaudit.core.provenance import Provenance
from fairaudit.core.results import ModelAudit, audit_decisions
from fairaudit.report.document import build_document
from fairaudit.results.report import Report
from fairaudit.spec.settings import Settings


class Audit(Report):
    """A finished audit. ``analyses`` has the further analyses that applied, by name.

    The document is built when it is first needed.
    """

    def __init__(
        self,
        models: Sequence[ModelAudit],
        people: People,
        settings: Settings,
        provenance: Provenance,
        analyses: Mapping[str, Any],
        study: Mapping[str, Any] | None = None,
    ) -> None:
        self.models = tuple(models)
        self.settings = settings
        self.analyses = analyses
        self._people, self._provenance, self._study = people, provenance, study

    @cached_property
    def _models(self) -> list[dict[str, Any]]:
        return [model.to_dict() for model in self.models]

    @cached_property
    def document(self) -> dict[str, Any]:
        analyses = {name: analysis.to_dict() for name, analysis in self.analyses.items()}
        return build_document(self._models, self._people, self.settings, self._provenance, analyses, self._study)


def run_audit(
    people: People, models: Sequence[Decisions], settings: Settings, request: Request, provenance: Provenance
) -> Audit:
    audits = [audit_decisions(model, settings) for model in models]
    return Audit(
        audits, people, settings, provenance, analyze(models, audits, settings, replace(request, people=people))
    )
