"""The versioned document that holds a whole audit. JSON is this; HTML and terminal output are drawn from it."""

import hashlib
import json
import platform
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from fairaudit._version import __version__
from fairaudit.core.people import People
from fairaudit.core.plain import copied, plain
from fairaudit.core.provenance import Provenance
from fairaudit.core.results import measurable
from fairaudit.extensions import PLUGIN_FAULTS, Failure, registry
from fairaudit.report.caveats import caveats
from fairaudit.report.findings import featured, findings, headline
from fairaudit.spec.settings import Settings

FORMAT = 1

_version = cache(version)


def build_document(
    models: list[dict[str, Any]],
    people: People,
    settings: Settings,
    provenance: Provenance,
    analyses: Mapping[str, Any],
    failures: Sequence[Failure],
    study: Mapping[str, Any] | None,
) -> dict[str, Any]:
    metrics, rates = measurable(settings, people.label is not None)
    libraries = ("numpy", "pandas", "scipy", *(("scikit-learn", "numba", "pyscipopt") if study else ()))
    doc: dict[str, Any] = {
        "format": FORMAT,
        "data": {
            "name": provenance.name,
            "rows": int(people.totals.rows.sum()),
            "people": int(people.totals.people.sum()),
            "weighted": people.totals.weighted,
            "sha256": provenance.sha256 or _hash_of_counts(models),
            "hashed": "data" if provenance.sha256 else "counts",
            "label": plain(people.words),
            "phrases": provenance.phrases and dict(zip(("negative", "positive"), provenance.phrases, strict=True)),
            "notes": list(provenance.notes),
            "credit": provenance.credit,
        },
        "settings": {name: getattr(settings, name) for name in ("favorable", "confidence", "min_group_size")}
        | {"tolerance": settings.tolerance_of()},
        "metrics": {
            metric.key: {"name": metric.name, "rates": [r.key for r in metric.rates], "description": metric.description}
            for metric in metrics
        },
        "rates": {key: plain(rate) | {"formula": rate.formula} for key, rate in rates.items()},
        "models": models,
        "analyses": dict(analyses),
        "study": study,
        "options": plain(provenance.options),
        "versions": {"fairaudit": __version__, "Python": platform.python_version()}
        | {name: _version(name) for name in libraries},
    }
    shown = featured(doc)
    doc["summary"] = [
        {"model": model["name"], **headline(model), "findings": plain(findings(doc, model))} for model in shown
    ]
    doc["caveats"] = caveats(doc, shown)
    _add_sections(doc, list(failures))
    return doc


def _add_sections(doc: dict[str, Any], failures: list[Failure]) -> None:
    """Ask each plugin's section for its part. Each gets a copy, so that none can change a verdict."""
    plugins, sections = registry(), {}
    for name, section in plugins.sections.items():
        try:
            if (data := section.build(copied(doc))) is not None:
                sections[name] = {"title": str(section.title), "data": plain(data)}
        except PLUGIN_FAULTS as error:
            failures.append(plugins.blame("section", name, "in building", error))
    doc["sections"] = sections
    doc["plugin_failures"] = [failure.to_dict() for failure in [*plugins.failures, *failures]]
    for plugin in plugins.plugins:
        if plugin.allowed and not plugin.shipped:
            doc["versions"][f"plugin {plugin.name}"] = plugin.distribution


def _hash_of_counts(models: list[dict[str, Any]]) -> str:
    fields = ("name", "n", "selected", "tp", "fp", "fn", "tn")
    tables = [[[g[f] for f in fields] for g in a["groups"]] for model in models for a in model["attributes"]]
    return hashlib.sha256(json.dumps(tables).encode()).hexdigest()
