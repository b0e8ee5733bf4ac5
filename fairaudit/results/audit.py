"""The result of an audit, and the one step from interpreted decisions to it."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import replace

from fairaudit.analyses import Inputs, Result
from fairaudit.analyses.running import analyze
from fairaudit.core.naming import as_audited, check_settings
from fairaudit.core.people import Decisions, People
from fairaudit.core.provenance import Provenance
from fairaudit.core.results import ModelAudit, audit_decisions, measurable
from fairaudit.errors import worded
from fairaudit.extensions import Failure, gated_by
from fairaudit.report.document import build_document
from fairaudit.report.records import model_record
from fairaudit.report.schema import Document, Model
from fairaudit.report.stored import as_plain, sealed
from fairaudit.results.forms import framed, write_forms
from fairaudit.results.report import Report
from fairaudit.spec import Spec
from fairaudit.spec.output import Output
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
        if any(result.checks for result in analyses.values()):
            changed = {
                (model.name, attribute.name, key): attribute.checks[key].verdict
                for model in self._models
                for attribute in model.attributes
                for key in attribute.rulings
            }
            self.analyses = {name: result.overruled(changed) for name, result in analyses.items()}
        for name, result in self.analyses.items():
            result.displayed_by(partial(self._section, name))

    @cached_property
    def _models(self) -> list[Model]:
        rates = measurable(self.settings, self._people.label is not None)[1]
        return [model_record(model, self._people.words, rates, self.settings, self.analyses) for model in self.models]

    @cached_property
    def document(self) -> Document:
        parts = self._provenance, self.analyses, self._failed_analyses, self._study
        return build_document(self._models, self._people, self.settings, *parts)

    def to_dict(self) -> dict[str, Any]:
        """Return the versioned document, in plain values, with None for what is undefined. It withholds nothing."""
        return sealed(as_plain(self.document))

    def write(self, output: Output, inputs: Iterable[Path] = ()) -> list[Path]:
        """Write the files that a command was asked for, all or none, and never over ``inputs``. Return their paths.

        The document then also names the plugins that failed in rendering.
        """
        from fairaudit.report.html import render_html

        shown = self._shown(output.show_small)
        page, failures = render_html(shown)
        known = self.document.plugin_failures
        self.__dict__["document"] = replace(self.document, plugin_failures=list(dict.fromkeys([*known, *failures])))
        texts = [(output.output, page)] + (
            [(output.json, self.to_json())] if output.json not in (None, Path("-")) else []
        )
        return write_forms(shown, texts, output.summary, output.xlsx, inputs)

    def terminal(self, output: Output) -> Any:
        """Return the short summary, for a Rich console."""
        from fairaudit.report.terminal import summary

        return summary(self._shown(output.show_small), self._advice())

    def _advice(self) -> list[str]:
        """The notes that name an option, in the caller's own terms."""
        texts = (*self._provenance.cautions, *self._provenance.notes)
        return [worded(text) for text in texts if worded(text, True) != worded(text, False)]

    def _section(self, name: str) -> str:
        from fairaudit.report.html import render_alone

        return framed(render_alone(self._shown(), name), self.analyses[name].title)


def prepared(people: People, models: Sequence[Decisions], spec: Spec) -> tuple[People, Sequence[Decisions]]:
    """The people as they are audited. A standard that does not fit them is refused."""
    people, models = as_audited(people, models, spec)
    check_settings(people, spec, gated_by(spec))
    return people, models


def run_audit(
    people: People,
    models: Sequence[Decisions],
    spec: Spec,
    provenance: Provenance,
    features: pd.DataFrame | None = None,
    columns: Mapping[str, pd.Series] | None = None,
) -> Audit:
    people, models = prepared(people, models, spec)
    audits = [audit_decisions(model, spec) for model in models]
    return Audit(
        audits,
        people,
        spec,
        provenance,
        *analyze(Inputs(people, models, audits, spec, features, columns or {}, provenance.options)),
    )
