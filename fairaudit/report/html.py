"""Render a document as one self-contained HTML page."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from fairaudit import wording
from fairaudit.extensions import PLUGIN_FAULTS, Analysis, Failure, registry
from fairaudit.report import findings, sentences, study
from fairaudit.report.charts import chart

#: The most groups that one table shows. The JSON document always has them all.
MOST_ROWS = 250


@cache
def environment() -> Environment:
    env = Environment(
        loader=PackageLoader("fairaudit_templates", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for name in ("pct", "points", "number", "exact", "ratio", "p_value", "counted", "listed", "figure", "group_name"):
        env.filters[name] = getattr(wording, name)
    env.globals.update(chart=chart, say=sentences, tell=study, featured=findings.featured, shown_groups=shown_groups)
    return env


def render_html(doc: Mapping[str, Any]) -> tuple[str, list[Failure]]:
    """The page, and the plugins whose sections could not be rendered. The page names those too."""
    analyses, failures = _analyses(doc)
    sections = []
    for name, part in doc["sections"].items():
        section = registry().sections.get(name)
        if section is None:
            failures.append(Failure(name, "not installed", "has a section in this audit that only the JSON shows."))
            continue
        try:
            body = environment().from_string(section.template).render(data=part["data"], doc=doc)
        except PLUGIN_FAULTS as error:
            failures.append(registry().blame("section", name, "in rendering", error))
        else:
            sections.append({"name": name, "title": part["title"], "body": Markup(body)})
    missing = [str(failure) for failure in dict.fromkeys([*(Failure(**f) for f in doc["plugin_failures"]), *failures])]
    page = (
        environment()
        .get_template("report.html.j2")
        .render(doc=doc, analyses=analyses, sections=sections, missing=missing)
    )
    return page, failures


def _analyses(doc: Mapping[str, Any]) -> tuple[list[dict[str, Any]], list[Failure]]:
    """Each analysis's section. One whose template is not installed, or fails, still shows its findings and tables."""
    sections, failures = [], []
    for name, data in doc["analyses"].items():
        plain = Analysis(name, data["title"], run="")
        analysis = registry().analyses.get(name, plain)
        try:
            body = render_analysis(analysis, data, doc)
        except PLUGIN_FAULTS as error:
            if analysis is plain or registry().built_in(name):
                raise
            failures.append(registry().blame("analysis", name, "in rendering", error))
            body = render_analysis(plain, data, doc)
        anchor = name if registry().built_in(name) else f"analysis-{name}"
        sections.append({"id": anchor, "data": data, "leads": analysis.leads, "body": body})
    return sections, failures


def render_analysis(analysis: Analysis, data: Mapping[str, Any], doc: Mapping[str, Any]) -> Markup:
    def draw(name: str, *arguments: Any, **options: Any) -> Markup:
        return chart(analysis.charts.get(name, name), *arguments, **options)

    return Markup(environment().from_string(analysis.template).render(data=data, doc=doc, chart=draw))


def shown_groups(attribute: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """An attribute's groups, or if there are very many, those that a gap names and then the largest."""
    groups = attribute["groups"]
    gaps = attribute["gaps"].values()
    named = {name for gap in gaps for part in (gap, gap["evidence"]) if part for name in part["pair"] or ()}
    kept = sorted(range(len(groups)), key=lambda i: (groups[i]["name"] not in named, -groups[i]["n"]))[:MOST_ROWS]
    return [groups[i] for i in sorted(kept)]
