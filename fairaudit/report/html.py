"""Render a document as one self-contained HTML page."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from importlib.resources import files
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

from jinja2 import Environment, FileSystemBytecodeCache, PackageLoader, StrictUndefined
from jinja2.bccache import Bucket
from markupsafe import Markup

from fairaudit import wording
from fairaudit._version import __version__
from fairaudit.core.verdicts import Verdict, worst
from fairaudit.errors import InputError, opt
from fairaudit.extensions import PLUGIN_FAULTS, Analysis, Failure, registry
from fairaudit.metrics import IMPACT
from fairaudit.report import caveats, grid, opening, sentences, study
from fairaudit.report.charts import chart
from fairaudit.report.schema import Attribute, Document, Group
from fairaudit.report.stored import as_plain

#: The most groups that one table shows, and the most models that are shown in full. The JSON has them all.
MOST_ROWS = 250
MOST_MODELS = 24

_FILTERS = ("pct", "points", "fine_pct", "fine_points", "number", "exact", "ratio", "p_value", "counted", "listed")


class _Compiled(FileSystemBytecodeCache):
    """Keeps the compiled templates beside them, as Python does its modules. Compiling takes a quarter of a second."""

    def load_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError, EOFError, UnpicklingError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with suppress(OSError):
            Path(self.directory).mkdir(exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def environment() -> Environment:
    env = Environment(
        loader=PackageLoader("fairaudit_templates", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_printable,
        bytecode_cache=_Compiled(str(files("fairaudit_templates") / "__pycache__"), f"%s.{__version__}.jinja"),
    )
    env.filters |= {name: getattr(wording, name) for name in (*_FILTERS, "legible", "figure", "group_name")}
    env.filters |= {"for_readers": caveats.for_readers, "for_analysts": caveats.for_analysts}
    env.filters["sentence"] = lambda text: text[:1].upper() + text[1:]
    env.globals.update(chart=chart, say=sentences, tell=study, grid=grid, first=opening)
    env.globals.update(shown_groups=shown_groups, own_verdict=own_verdict)
    return env


def _printable(value: Any) -> Any:
    """No name can reverse the text around it, or fill the page. Line breaks stay, for plans and models."""
    if type(value) is not str or (len(value) <= 200 and value.isprintable()):
        return value
    return "\n".join(wording.legible(line, 1500) for line in value.split("\n"))


def render_html(doc: Document) -> tuple[str, list[Failure]]:
    """The page, and the plugins whose sections could not be rendered. The page names those too."""
    analyses, failures = _analyses(doc)
    sections = []
    for name, part in doc.sections.items():
        section = registry().sections.get(name)
        if section is None:
            failures.append(Failure(name, "not installed", "has a section in this audit that only the JSON shows."))
            continue
        try:
            body = environment().from_string(section.template).render(data=part.data, doc=as_plain(doc))
        except PLUGIN_FAULTS as error:
            failures.append(registry().blame("section", name, "in rendering", error))
        else:
            sections.append({"name": name, "title": part.title, "body": Markup(body)})
    missing = [str(failure) for failure in dict.fromkeys([*doc.plugin_failures, *failures])]
    parts = {"analyses": analyses, "sections": sections, "missing": missing, "most_models": MOST_MODELS}
    return environment().get_template("report.html.j2").render(
        doc=doc, opening=opening.opening_of(doc), **parts
    ), failures


def render_summary(doc: Document) -> str:
    """What Local Law 144 has an employer publish: the rule's tables, the data's source and the dates."""
    if "ll144" not in doc.analyses:
        raise InputError(f"{opt('summary')} needs an audit with {opt('standard', 'll144')}.")
    return environment().get_template("summary.html.j2").render(doc=doc, data=doc.analyses["ll144"])


def render_alone(doc: Document, name: str) -> str:
    """One analysis's section as a page of its own."""
    section, _ = _analysis(doc, name)
    return environment().get_template("section.html.j2").render(doc=doc, part=section)


def _analyses(doc: Document) -> tuple[list[dict[str, Any]], list[Failure]]:
    found = [_analysis(doc, name) for name in doc.analyses]
    return [section for section, _ in found], [failure for _, failure in found if failure]


def _analysis(doc: Document, name: str) -> tuple[dict[str, Any], Failure | None]:
    """A section. One whose template is not installed, or fails, still shows its findings and tables."""
    data, failure = doc.analyses[name], None
    plain = Analysis(name, data["title"], run="")
    analysis = registry().analyses.get(name, plain)
    try:
        body = render_analysis(analysis, data, doc)
    except PLUGIN_FAULTS as error:
        if analysis is plain or registry().built_in(name):
            raise
        failure, body = registry().blame("analysis", name, "in rendering", error), render_analysis(plain, data, doc)
    anchor = name if registry().built_in(name) else f"analysis-{name}"
    return {"id": anchor, "data": data, "leads": analysis.leads, "body": body}, failure


def render_analysis(analysis: Analysis, data: Mapping[str, Any], doc: Document) -> Markup:
    def draw(name: str, *arguments: Any, **options: Any) -> Markup:
        return chart(analysis.charts.get(name, name), *arguments, **options)

    return Markup(environment().from_string(analysis.template).render(data=data, doc=doc, chart=draw))


def shown_groups(attribute: Attribute) -> list[Group]:
    """An attribute's groups, the largest first. Of very many, those that a verdict rests on are kept."""
    named = {name for check in attribute.checks.values() if check.evidence for name in check.evidence.pair}
    kept = sorted(
        attribute.groups, key=lambda one: (one.name not in named, "fail" not in one.verdicts.values(), -one.n)
    )
    return sorted(kept[:MOST_ROWS], key=lambda group: (group.name != attribute.reference, -group.n))


def own_verdict(doc: Document, attribute: Attribute, group: Group) -> tuple[Verdict | None, list[str]]:
    """A group's worst verdict against the reference in the gaps that count, and the gaps that have it."""
    found = {key: one for key, one in group.verdicts.items() if one and key != IMPACT and key in doc.settings.checks}
    verdict = worst(found.values()) if found else None
    return verdict, [key for key, one in found.items() if one == verdict]
