"""The short summary that the command prints. It fits 80 columns."""

from collections.abc import Iterable

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from fairaudit.core.verdicts import VERDICTS
from fairaudit.report.caveats import cautions, for_readers
from fairaudit.report.grid import cell, checks_of
from fairaudit.report.opening import further_findings, opening_of
from fairaudit.report.schema import Document, Model
from fairaudit.report.sentences import kind_of
from fairaudit.wording import counted, legible, pct

_STYLES = {"fail": "bold red", "pass": "green", "inconclusive": "yellow", "undefined": "dim"}
_MARKS = {"inconclusive": "?", "undefined": "-"}
_MOST_MODELS = 6
_MOST_COLUMNS = 3


def inert(text: str, style: str = "") -> Text:
    """Users' text, with no markup and with control characters spelt out, so that it cannot drive a terminal."""
    return Text(legible(text, 2000), style)


def summary(doc: Document, advice: Iterable[str] = ()) -> RenderableType:
    """The headlines, the worst first, with the grid and findings of the first. ``advice`` follows the notes."""
    parts: list[RenderableType] = []
    opening = opening_of(doc)
    pairs = sorted(
        zip(doc.featured, doc.summary, strict=True),
        key=lambda pair: (
            not opening or pair[0] is not opening.model,
            bool(pair[0].learner),
            VERDICTS.index(pair[1].verdict),
        ),
    )
    for place, (model, said) in enumerate(pairs[:_MOST_MODELS]):
        accuracy = "" if model.accuracy is None else f" Accuracy {pct(model.accuracy)}."
        parts.append(inert(said.text + accuracy, "bold"))
        if place == 0 and (opening or len(pairs) == 1):
            parts.append(_grid(doc, model))
            shown = [item.text for item in opening.items if item.verdict] if opening else []
            parts += map(_point, shown or [found.gist for found in said.findings[:1]])
        elif not model.learner and said.verdict != "pass":
            parts += [_point(found.gist) for found in said.findings[:1]]
    if len(pairs) > _MOST_MODELS:
        parts.append(
            inert(f"The report has {counted(len(pairs) - _MOST_MODELS, *(f'more {noun}' for noun in kind_of(doc)))}.")
        )
    parts += [_point(text) for text in doc.analyses.get("ll144", {}).get("findings", ())[:3]]
    parts += [_point(item.text) for items in further_findings(doc).values() for item in items[:5]]
    if opening:
        parts.append(inert(f"Next: {opening.next}"))
    notes = list(dict.fromkeys(for_readers([*cautions(doc), *doc.caveats])))
    advised = list(advice)
    notes = [*advised, *(note for note in notes if not any(text.startswith(note) for text in advised))]
    return Group(*parts, *(inert(f"Note: {text}") for text in notes[:10]))


def _point(text: str) -> Table:
    hanging = Table.grid(padding=(0, 1))
    hanging.add_column()
    hanging.add_column(overflow="fold")
    hanging.add_row("•", inert(text))
    return hanging


def _grid(doc: Document, model: Model) -> RenderableType:
    """Checks run down and attributes across. With many attributes they change places, and the cells are shorter."""
    keys, names = checks_of(doc, model), [legible(attribute.name, 40) for attribute in model.attributes]
    cells = [[cell(doc, model, attribute, key) for attribute in model.attributes] for key in keys]
    labels = [key if key in doc.settings.checks else f"({key})" for key in keys]
    table, wide = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False), len(names) > _MOST_COLUMNS
    for title in ("", *(labels if wide else names)):
        table.add_column(inert(title), overflow="fold")
    for label, row in zip(names, zip(*cells, strict=True), strict=True) if wide else zip(labels, cells, strict=True):
        shown = (
            (
                _MARKS.get(one.verdict, one.verdict)
                if wide
                else f"{one.verdict} {one.figure.replace(' points', ' pt')}",
                one.verdict,
            )
            for one in row
        )
        table.add_row(inert(label), *(inert(text.strip(), _STYLES[verdict]) for text, verdict in shown))
    key = ["? is inconclusive, and - undefined."] * wide + ["A check in brackets does not count."] * (labels != keys)
    return Padding(Group(table, *([inert(" ".join(key), "dim")] if key else [])), (1, 0), expand=False)
