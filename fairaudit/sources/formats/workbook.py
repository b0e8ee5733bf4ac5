"""Excel and OpenDocument workbooks."""

import csv
import datetime
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from fairaudit.columns.spelling import fold, trim
from fairaudit.errors import FairauditError, InputError, opt
from fairaudit.sources.engine import Connection, Parameters
from fairaudit.sources.formats.layout import Row
from fairaudit.sources.formats.sheet import SheetReader, read_csv_sql
from fairaudit.sources.formats.workbook_parts import read_parts
from fairaudit.sources.paths import File, Scratch
from fairaudit.spec import Spec
from fairaudit.wording import counted, quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


class WorkbookReader(SheetReader):
    """One sheet. Its cells become text, since a column of a workbook may mix numbers with their text."""

    def __init__(self, file: File, spec: Spec) -> None:
        super().__init__(file, spec)
        with self._open() as workbook:
            sheet = self._choose(workbook)
            self._sheet_name, self._length, self._left = sheet.name, sheet.height, (sheet.start or (0, 0))[1]
            self._parts = read_parts(file.path, sheet.name)
            rows = self._read(sheet)
        if hidden := self._parts.hidden_rows:
            self.notes.append(f"{self.name}: {counted(hidden, 'hidden row')} counted like the others.")
        self._find_table(rows)
        self._make_copy(rows)

    def position(self, connection: Connection, name: str) -> int:
        if (position := super().position(connection, name)) + self._left in self._parts.uncalculated:
            raise InputError(
                f"{quoted([name])} in {self.name} holds formulas that were never calculated, so their results are not "
                "in the file. Open it in a spreadsheet program, recalculate it, and save it."
            )
        return position

    @contextmanager
    def _open(self) -> Iterator["CalamineWorkbook"]:
        from python_calamine import CalamineWorkbook

        try:
            with self.file.path.open("rb") as opened:
                yield CalamineWorkbook.from_filelike(opened)
        except (FairauditError, KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # calamine's panics are not Exceptions
            raise InputError(
                f"{self.name} cannot be read as a workbook: it is damaged, or has a password. Save it again."
            ) from error

    def _choose(self, workbook: "CalamineWorkbook") -> "CalamineSheet":
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names, wanted = [sheet.name for sheet in sheets], self.spec.sheet
        if wanted is not None:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            name = ({**numbered, **{fold(name): name for name in names}}).get(fold(wanted))
            if name is None:
                raise InputError(f"{self.name} has no sheet {quoted([wanted])}. Its sheets are {quoted(names, 12)}.")
            chosen = _load(workbook, name)
        else:
            shown = [_load(workbook, s.name) for s in sheets if s.visible == SheetVisibleEnum.Visible]
            tables = [sheet for sheet in shown if sheet.height > 1 and sheet.width > 1] or shown[:1]
            if len(tables) != 1:
                choices = quoted([sheet.name for sheet in tables] or names, 12)
                raise InputError(f"{self.name} has the sheets {choices}. Choose one with {opt('sheet')}.")
            chosen = tables[0]
        if len(names) > 1:
            self.notes.append(f"{self.name}: only the sheet {quoted([chosen.name])} was read.")
        return chosen

    def _read(self, sheet: "CalamineSheet") -> list[Row]:
        if sheet.start is None:
            return []
        top, left = sheet.start
        held: list[list[Any]] = sheet.to_python(preserve_errors=True)
        rows = [Row(top + i, list(map(self._text, cells))) for i, cells in enumerate(held, 1)]
        # A cell merged down a column, as a group's name often is, speaks for each row that it spans.
        for (first, column), (last, _) in _merged_ranges(sheet) or self._parts.merged:
            if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    if row.filled:
                        row.cells[column - left] = rows[first - top].cells[column - left]
        return rows

    def _text(self, value: object) -> str:
        if isinstance(value, str):
            return trim(value)
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", self.spec.decimal or ".")
        if isinstance(value, datetime.datetime) and value.time() == datetime.time():
            return str(value.date())
        # An error, such as #DIV/0!, has its text as its value.
        return str(getattr(value, "value", value))

    def prepare(self) -> None:
        if self._copy is None:
            with self._open() as workbook:
                self._make_copy(self._read(_load(workbook, self._sheet_name)))

    def _make_copy(self, rows: list[Row]) -> None:
        below = [row for row in rows if row.number >= self._start]
        body = [row for row in below if any(row.cells)]
        self._note_blanks(len(below) - len(body))
        body = body[: max(0, len(body) - (self.spec.skip_footer or 0))]
        for row in body[-1:]:
            self._check_footer(row)
        text, width = io.StringIO(), len(self.header)
        cells = (row.cells[:width] + [""] * (width - len(row.cells)) for row in body)
        csv.writer(text, quoting=csv.QUOTE_ALL, lineterminator="\n").writerows(cells)
        self._copy = Scratch.of([text.getvalue().encode("utf-8", "replace")], self.name)
        self._numbers = [row.number for row in body]

    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        dialect = "delim = ',', new_line = '\\n', parallel = false, strict_mode = true"
        return read_csv_sql(self._bind_path(parameters, self._copy), len(self.header), dialect)

    def _place_of(self, row: int) -> str:
        return f"row {self._numbers[row - 1]:,}"

    def _named_cells(self, header: Row, body: list[Row]) -> list[str]:
        return header.cells

    def estimate_rows(self) -> int:
        return self._length


def _load(workbook: "CalamineWorkbook", name: str) -> "CalamineSheet":
    from python_calamine import MergedCellsNotSupported

    try:
        return workbook.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:
        return workbook.get_sheet_by_name(name, load_merged_cells=False)


def _merged_ranges(sheet: "CalamineSheet") -> list[tuple[tuple[int, int], tuple[int, int]]]:
    """calamine does not see the merged cells of an OpenDocument sheet."""
    from python_calamine import MergedCellsNotSupported

    try:
        return sheet.merged_cell_ranges
    except MergedCellsNotSupported:
        return []
