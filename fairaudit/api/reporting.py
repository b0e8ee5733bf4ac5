"""The work of ``fairaudit report``: read the data, audit or study it, and write the results."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from fairaudit.api.files import Data
from fairaudit.api.options import Resolved
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import interpret
from fairaudit.errors import InputError
from fairaudit.extensions import check_gate, needs_of, registry
from fairaudit.report.html import render_html
from fairaudit.results.audit import Audit, run_audit
from fairaudit.sources.writing import write_whole


def check_gates(gates: Iterable[str], data: Data, resolved: Resolved) -> None:
    """Refuse, before any long work, a gate that this audit could not judge."""
    for gate in gates:
        if gate == "impact":
            if not resolved.settings.favorable:
                raise InputError("--fail-on impact needs the favourable outcome: --favorable positive or negative.")
        elif check_gate(resolved.spec, gate):
            continue
        elif registry().metric(gate).needs_labels and all(key.role != "label" for key in data.keys):
            raise InputError(f"--fail-on {gate} needs the true outcomes. Name their column with --label.")


def audit_data(
    data: Data,
    resolved: Resolved,
    model_files: Sequence[Path],
    plan: Mapping[str, Any] | None,
    options: Mapping[str, Any],
    progress: Callable[[int, int], None] | None = None,
) -> Audit:
    """Audit the decision columns and saved models, and study the learners of ``plan`` beside them."""
    coding, spec, features = resolved.coding, resolved.spec, None
    with_features = bool(plan or needs_of(spec).by_row)
    if with_features or model_files:
        counts, features = data.by_row(with_features)
    else:
        counts = data.counted(coding)
    if model_files:
        counts, positives = _with_models(counts, data, model_files)
        coding = replace(coding, positive=coding.positive or positives)
    people, models = interpret(counts, coding)
    source = data.source(options=options)
    if coding.positive:
        source = replace(source, phrases=None)
    if not plan:
        return run_audit(people, models, spec, source, features)

    from fairaudit.api.study import Plan, study_rows
    from fairaudit.sources.cluster import connect

    with connect(data.scheduler) if data.scheduler else nullcontext():
        return study_rows(
            features,
            people,
            models,
            resolved.settings,
            Plan(**plan),
            replace(spec, learners=plan["learners"]),
            source,
            progress,
        )


def _with_models(counts: Counts, data: Data, paths: Sequence[Path]) -> tuple[Counts, list[object]]:
    """Add each saved model's predictions as a column. Also return the models' positive labels."""
    from fairaudit.api.models import load_model, read_features

    keys, positives = dict(counts.keys), []
    for path in paths:
        model = load_model(path)
        name = path.name if sum(other.name == path.name for other in paths) == 1 else str(path)
        keys[Key("prediction", name)] = pd.Series(model.predict(read_features(model, data.table)))
        positives.append(model.positive_)
    return Counts(keys, counts.totals), positives


def write_results(audit: Audit, html: Path, json: Path | None, inputs: Iterable[Path]) -> None:
    """Render everything before writing anything, so that a failure leaves earlier files as they were."""
    page, failures = render_html(audit.document)
    audit.document["plugin_failures"] += [failure.to_dict() for failure in failures]
    write_whole({html: page} | ({json: audit.to_json()} if json else {}), inputs)
