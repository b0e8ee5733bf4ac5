"""The short summary that the command prints."""

from collections.abc import Mapping
from typing import Any

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from fairaudit.report.findings import featured
from fairaudit.wording import pct, points

_STYLES = {"fail": "bold red", "pass": "green", "inconclusive": "yellow", "undefined": "dim"}
_MOST_MODELS = 6


def inert(text: str, style: str = "") -> Text:
    """Users' text, with no markup and with control characters spelt out, so that it cannot drive a terminal."""
    return Text("".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text), style)


def summary(doc: Mapping[str, Any]) -> RenderableType:
    parts: list[RenderableType] = []
    pairs = list(zip(featured(doc), doc["summary"], strict=True))
    for model, said in pairs[:_MOST_MODELS]:
        accuracy = "" if model["accuracy"] is None else f" Accuracy {pct(model['accuracy'])}."
        parts.append(inert(said["text"] + accuracy, "bold"))
        if not model["learner"] or len(pairs) == 1:
            parts.append(_grid(doc, model))
            shown = [found for found in said["findings"] if found["verdict"] == "fail"][:3]
            if not shown and len(pairs) == 1 and said["verdict"] != "pass":
                shown = said["findings"][:1]
            parts += [inert(f"• {found['text']}") for found in shown]
    if len(pairs) > _MOST_MODELS:
        parts.append(inert(f"The report has {len(pairs) - _MOST_MODELS} more models."))
    for part in (doc["study"] or {}, *doc["analyses"].values()):
        parts += [inert(f"• {text}") for text in part.get("findings", ())[:5]]
    return Group(*parts, *(inert(f"Note: {text}") for text in doc["caveats"][:10]))


def _grid(doc: Mapping[str, Any], model: Mapping[str, Any]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for title in ("Gap, points", *(attribute["name"] for attribute in model["attributes"])):
        table.add_column(inert(title), overflow="fold")
    for key in doc["metrics"]:
        gaps = [attribute["gaps"][key] for attribute in model["attributes"]]
        values = ["" if gap["value"] is None else points(gap["value"]) for gap in gaps]
        cells = (inert(f"{v:>5} {g['verdict']}", _STYLES[g["verdict"]]) for v, g in zip(values, gaps, strict=True))
        table.add_row(inert(key), *cells)
    if doc["settings"]["favorable"]:
        found = [attribute["impact"]["verdict"] for attribute in model["attributes"]]
        table.add_row("impact", *(inert(f"{'':>5} {verdict}", _STYLES[verdict]) for verdict in found))
    return table
