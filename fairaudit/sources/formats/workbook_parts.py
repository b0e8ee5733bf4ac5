"""What a sheet's XML says and calamine does not: hidden rows, formulas without results, and OpenDocument's merges."""

import io
import re
import zipfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

Span = tuple[tuple[int, int], tuple[int, int]]

_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_HIDDEN_ROW = re.compile(rb'<(?:\w+:)?row [^>]*\bhidden="(?:1|true)"')
_FORMULA = re.compile(
    rb'<(?:\w+:)?c r="([A-Z]+)\d+"([^>]*)><(?:\w+:)?f\b(?:[^>]*/>|[^<]*</(?:\w+:)?f>)(?:<(?:\w+:)?v>([^<]*))?'
)


@dataclass
class Parts:
    """``uncalculated`` are columns, and ``merged`` the first and last (row, column) of each range, all from 0."""

    hidden_rows: int = 0
    uncalculated: set[int] = field(default_factory=set)
    merged: list[Span] = field(default_factory=list)


def read_parts(path: Path, sheet: str) -> Parts:
    if not zipfile.is_zipfile(path):
        return Parts()
    with zipfile.ZipFile(path) as archive:
        if "content.xml" in archive.namelist():
            return _open_document(archive.read("content.xml"), sheet)
        return _excel(archive, sheet) if "xl/workbook.xml" in archive.namelist() else Parts()


def _excel(archive: zipfile.ZipFile, sheet: str) -> Parts:
    book = archive.read("xl/workbook.xml")
    entry = next(one for one in ElementTree.fromstring(book).iterfind(".//{*}sheet") if one.get("name") == sheet)
    link = next(value for name, value in entry.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(one.attrib["Target"] for one in links if one.get("Id") == link)
    xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
    # A program that writes formulas stores no result, or 0, and asks Excel to work them out on opening.
    pending = re.search(rb'fullCalcOnLoad="(1|true)"', book)
    results: dict[bytes, set[bytes]] = {}
    for letters, attributes, result in _FORMULA.findall(xml) if b"f>" in xml else []:
        results.setdefault(letters, set()).add(result or (b"text" if b't="str"' in attributes and not pending else b""))
    blank = [letters for letters, found in results.items() if b"" in found or (pending and found == {b"0"})]
    columns = {sum((letter - 64) * 26**i for i, letter in enumerate(reversed(letters))) - 1 for letters in blank}
    return Parts(len(_HIDDEN_ROW.findall(xml)) if b"hidden=" in xml else 0, columns)


def _open_document(xml: bytes, sheet: str) -> Parts:
    parts, row, inside = Parts(), 0, False
    if not re.search(rb"rows-spanned|visibility=|formula=", xml):
        return parts
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if element.tag == f"{_TABLE}table":
            inside = event == "start" and element.get(f"{_TABLE}name") == sheet
        elif element.tag == f"{_TABLE}table-row" and event == "end":
            if inside:
                _add_row(parts, element, row)
                row += _number(element, "rows-repeated")
            element.clear()
    return parts


def _add_row(parts: Parts, element: ElementTree.Element, row: int) -> None:
    if element.get(f"{_TABLE}visibility", "visible") != "visible" and any(map(len, element)):
        parts.hidden_rows += _number(element, "rows-repeated")
    column = 0
    for cell in element:
        if (span := _number(cell, "rows-spanned")) > 1:
            parts.merged.append(((row, column), (row + span - 1, column)))
        if cell.get(f"{_TABLE}formula") and not len(cell) and not any(name.endswith("value") for name in cell.attrib):
            parts.uncalculated.add(column)
        column += _number(cell, "columns-repeated")


def _number(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
