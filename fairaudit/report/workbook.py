"""Every table of a document, as an Excel workbook. Text is written as text, so none of it becomes a formula."""

import io
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from typing import Any

from msgspec.structs import asdict

from fairaudit.errors import InputError, opt
from fairaudit.report import tables
from fairaudit.report.gate import standings
from fairaudit.report.opening import facts_of, title_of
from fairaudit.report.schema import Document

Records = list[dict[str, Any]]

_MOST_ROWS = 1_048_575
_MOST_CHARACTERS = 32_767


def workbook(doc: Document) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        # A fixed date, so that the same audit gives the same file.
        book.set_properties({"title": title_of(doc)[:250], "created": datetime(2000, 1, 1)})
        styles = {"head": {"bold": True, "bottom": 1}, "prose": {"text_wrap": True, "valign": "top"}}
        formats = {name: book.add_format(style) for name, style in styles.items()} | {
            "share": book.add_format({"num_format": "0.0000"})
        }
        taken: set[str] = set()
        for name, records in _tables(doc):
            if records:
                _write(book.add_worksheet(_sheet_name(name, taken)), records, formats)
    return content.getvalue()


def _tables(doc: Document) -> Iterator[tuple[str, Records]]:
    parts = {**doc.analyses, **({"study": doc.study} if doc.study else {})}
    findings = [
        {"model": said.model, "verdict": found.verdict, "about": found.topic, "finding": found.text}
        for said in doc.summary
        for found in said.findings
    ]
    findings += [
        {"about": part.get("title", "Study"), "finding": text} for part in parts.values() for text in part["findings"]
    ]
    yield (
        "Findings",
        [{"model": one.model, "verdict": one.verdict, "about": "Headline", "finding": one.text} for one in doc.summary]
        + findings,
    )
    yield "Verdicts", [one._asdict() for model in doc.featured for one in standings(doc, model)]
    yield "Gaps", _placed(tables.gap_rows(doc.models), "metric")
    yield "Groups", _placed(tables.group_rows(doc.models), "group")
    yield "Rates", _placed(tables.rate_rows(doc.models), "group", "rate")
    yield "Unknown", _placed(tables.unknown_rows(doc.models))
    for name, part in {**parts, **{name: section.data for name, section in doc.sections.items()}}.items():
        for key, rows in part.items() if isinstance(part, Mapping) else ():
            if isinstance(rows, list) and key != "checks" and all(isinstance(row, dict) for row in rows):
                yield f"{name} {key}", rows
    about = {"title": title_of(doc), "data": " · ".join(facts_of(doc)), "sha256": doc.data.sha256}
    entries = [
        *(about | asdict(doc.settings) | doc.options | doc.versions).items(),
        *(("note", text) for text in doc.caveats),
    ]
    yield "About", [{"name": name, "value": _text(value)} for name, value in entries]


def _placed(rows: Iterable[tables.Row], *levels: str) -> Records:
    return [dict(zip(("model", "attribute", *levels), at, strict=True)) | row for at, row in rows]


def _sheet_name(name: str, taken: set[str]) -> str:
    """Excel allows 31 characters, none of []:*?/\\, and no name twice."""
    stem = re.sub(r"[^\w ]", " ", name)[:31]
    names = (stem if n == 1 else f"{stem[:27]} {n}" for n in range(1, len(taken) + 2))
    taken.add((free := next(one for one in names if one.casefold() not in taken)).casefold())
    return free


def _text(value: Any) -> str:
    if isinstance(value, Mapping):
        return "; ".join(f"{key}: {_text(one)}" for key, one in value.items())
    text = ", ".join(map(_text, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)
    return text.encode(errors="replace").decode()[:_MOST_CHARACTERS]


def _write(sheet: Any, records: Records, formats: Mapping[str, Any]) -> None:
    if len(records) > _MOST_ROWS:
        raise InputError(f"The table {sheet.name!r} has more rows than a workbook holds. Use {opt('json')}.")
    for column, name in enumerate(dict.fromkeys(key for record in records for key in record)):
        sheet.write_string(0, column, _text(name), formats["head"])
        width = len(name)
        for row, value in enumerate((record.get(name) for record in records), 1):
            if isinstance(value, bool):
                sheet.write_boolean(row, column, value)
            elif isinstance(value, int | float):
                if math.isfinite(value):
                    sheet.write_number(row, column, value, formats["share"] if abs(value % 1) > 1e-4 else None)
            elif text := _text(value):
                sheet.write_string(row, column, text, formats["prose"] if len(text) > 80 else None)
                width = max(width, len(text))
        sheet.set_column(column, column, min(max(width, 8) + 2, 90))
    sheet.freeze_panes(1, 0)
