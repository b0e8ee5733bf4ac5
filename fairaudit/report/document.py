"""Build the document of an audit. This is the only place that does."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

import numpy as np
from msgspec.structs import replace

from fairaudit._version import __version__
from fairaudit.analyses import Result
from fairaudit.core.people import People
from fairaudit.core.plain import plain
from fairaudit.core.provenance import Provenance
from fairaudit.core.results import measurable
from fairaudit.errors import worded
from fairaudit.extensions import PLUGIN_FAULTS, Failure, registry
from fairaudit.extensions.builtin import Particulars
from fairaudit.metrics import IMPACT
from fairaudit.report import schema
from fairaudit.report.caveats import caveats
from fairaudit.report.findings import summarize
from fairaudit.report.phrases import outcome_phrases
from fairaudit.report.schema import Document, Model
from fairaudit.report.stored import as_plain
from fairaudit.spec import Spec
from fairaudit.spec.settings import Settings

_version = cache(version)


def build_document(
    models: list[Model],
    people: People,
    settings: Settings,
    provenance: Provenance,
    analyses: Mapping[str, Result],
    failures: Sequence[Failure],
    study: Mapping[str, Any] | None,
) -> Document:
    metrics, rates = measurable(settings, people.label is not None)
    keys = [metric.key for metric in metrics] + [IMPACT] * bool(settings.favorable)
    keys += [check.key for result in analyses.values() for check in result.checks if check.key not in keys]
    named = {*settings.checks, *settings.gates}
    counted = (key for key in keys if settings.counts(key) and (key in named or key in models[0].attributes[0].checks))
    doc = Document(
        format=schema.FORMAT,
        about=_about(settings if isinstance(settings, Spec) else Spec()),
        data=_data(models, people, settings, provenance),
        settings=schema.Standard(
            tolerance=settings.tolerance_of(),
            max_ratio=settings.max_ratio,
            min_impact=settings.min_impact,
            confidence=settings.confidence,
            min_group_size=settings.min_group_size,
            favorable=settings.favorable,
            unknowns=settings.unknowns,
            standard=settings.standard,
            checks=tuple(dict.fromkeys(counted if models else named)),
        ),
        metrics={
            one.key: schema.MetricDefinition(
                one.name, tuple(rate.key for rate in one.rates), one.description, settings.tolerance_of(one.key)
            )
            for one in metrics
        },
        rates={
            key: schema.RateDefinition(key, one.name, tuple(one.numerator), tuple(one.denominator), one.formula)
            for key, one in rates.items()
        },
        models=models,
        analyses={name: result.to_dict() for name, result in analyses.items()},
        study=None if study is None else dict(study),
        options=plain(provenance.options),
        plan=provenance.plan,
        versions=_versions(trained=bool(study)),
        summary=[],
        caveats=[],
        sections={},
        plugin_failures=[],
    )
    doc = replace(doc, summary=[summarize(doc, model) for model in doc.featured], caveats=caveats(doc))
    sections, broken = build_sections(doc)
    return replace(doc, sections=sections, plugin_failures=[*registry().failures, *failures, *broken])


def _about(spec: Spec) -> schema.About:
    given = spec.section(Particulars)
    return schema.About(spec.title, spec.client, spec.period, given.auditor, given.audit_date)


def _data(models: list[Model], people: People, settings: Settings, provenance: Provenance) -> schema.Data:
    phrases = schema.Phrases(*provenance.phrases[::-1]) if provenance.phrases else None
    return schema.Data(
        name=provenance.name,
        rows=int(people.totals.rows.sum()),
        people=int(people.totals.people.sum()),
        persons=None if people.person is None else len(np.unique(people.person)),
        weighted=people.totals.weighted,
        sha256=provenance.sha256 or _hash_of_counts(models),
        hashed="data" if provenance.sha256 else "counts",
        label=people.words,
        phrases=phrases,
        outcome=outcome_phrases(people.words, settings.outcome_words, phrases),
        # The document is the same whoever made it, so its advice is always in the command's terms.
        notes=tuple(worded(text, True) for text in provenance.notes),
        cautions=tuple(worded(text, True) for text in provenance.cautions),
        credit=provenance.credit,
        markers=tuple(provenance.markers),
        filters=tuple(provenance.filters),
        sides=tuple(provenance.sides),
    )


def _versions(trained: bool) -> dict[str, str]:
    libraries = ("numpy", "pandas", "scipy", *(("scikit-learn", "numba", "pyscipopt") if trained else ()))
    plugins = (plugin for plugin in registry().plugins if plugin.allowed and not plugin.shipped)
    return (
        {"fairaudit": __version__, "Python": platform.python_version()}
        | {name: _version(name) for name in libraries}
        | {f"plugin {plugin.name}": plugin.distribution for plugin in plugins}
    )


def build_sections(doc: Document) -> tuple[dict[str, schema.SectionData], list[Failure]]:
    """Ask each plugin's section for its part. Each gets a copy, so that none can change a verdict."""
    plugins, sections, failures = registry(), {}, []
    for name, section in plugins.sections.items():
        try:
            if (data := section.build(as_plain(doc))) is not None:
                sections[name] = schema.SectionData(str(section.title), plain(data))
        except PLUGIN_FAULTS as error:
            failures.append(plugins.blame("section", name, "in building", error))
    return sections, failures


def _hash_of_counts(models: list[Model]) -> str:
    tables = [
        [(group.name, group.n, group.selected, group.tp, group.fp, group.fn, group.tn) for group in attribute.groups]
        for model in models
        for attribute in model.attributes
    ]
    return hashlib.sha256(json.dumps(tables).encode()).hexdigest()
