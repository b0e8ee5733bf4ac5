"""Excel and OpenDocument workbooks."""

import datetime
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from fairaudit.columns.spelling import fold
from fairaudit.errors import FairauditError, InputError
from fairaudit.sources.cells import quote, trim
from fairaudit.sources.formats.layout import Row
from fairaudit.sources.formats.sheet import SheetReader
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.paths import Source
from fairaudit.wording import quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


class WorkbookReader(SheetReader):
    """One sheet. Its cells become text, since a column of a workbook may mix numbers with their text."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        with self._open() as workbook:
            sheet = self._choose(workbook)
            self._sheet_name = sheet.name
            self._length = sheet.height
            self._loaded: list[Row] | None = self._read(sheet)
        self._find_table()
        self._make_copy()
        self._loaded = None

    @contextmanager
    def _open(self) -> Iterator["CalamineWorkbook"]:
        from python_calamine import CalamineWorkbook

        try:
            with self.source.path.open("rb") as file:
                yield CalamineWorkbook.from_filelike(file)
        except (FairauditError, KeyboardInterrupt, SystemExit, MemoryError):
            raise
        except BaseException as error:  # calamine's panics are not Exceptions
            raise InputError(
                f"{self.name} cannot be read as a workbook: it is damaged, has a password, or is a zip archive "
                "of other files. Unpack it, or save it again."
            ) from error

    def _choose(self, workbook: "CalamineWorkbook") -> "CalamineSheet":
        from python_calamine import SheetTypeEnum, SheetVisibleEnum

        sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        names, wanted = [sheet.name for sheet in sheets], self.options.sheet
        if wanted is not None:
            numbered = {str(number): name for number, name in enumerate(names, 1)}
            name = ({**numbered, **{fold(name): name for name in names}}).get(fold(wanted))
            if name is None:
                raise InputError(f"{self.name} has no sheet {quote(wanted)}. Its sheets are {quoted(names, 12)}.")
            chosen = _load(workbook, name)
        else:
            shown = [_load(workbook, s.name) for s in sheets if s.visible == SheetVisibleEnum.Visible]
            tables = [sheet for sheet in shown if sheet.height > 1 and sheet.width > 1] or shown[:1]
            if len(tables) != 1:
                choices = quoted([sheet.name for sheet in tables] or names, 12)
                raise InputError(f"{self.name} has the sheets {choices}. Choose one with --sheet.")
            chosen = tables[0]
        if len(names) > 1:
            self.notes.append(f"{self.name}: only the sheet {quote(chosen.name)} was read.")
        return chosen

    def _read(self, sheet: "CalamineSheet") -> list[Row]:
        if sheet.start is None:
            return []
        top, left = sheet.start
        rows = [Row(top + i, list(map(self._text, cells))) for i, cells in enumerate(sheet.to_python(), 1)]
        # A cell merged down a column, as a group's name often is, speaks for each row that it spans.
        for (first, column), (last, _) in _merged_ranges(sheet):
            if 0 <= first - top < len(rows) and 0 <= column - left < sheet.width:
                for row in rows[first - top + 1 : last - top + 1]:
                    if row.filled:
                        row.cells[column - left] = rows[first - top].cells[column - left]
        return rows

    def _text(self, value: object) -> str:
        if isinstance(value, str):
            return trim(value)
        if isinstance(value, float):
            return repr(value).removesuffix(".0").replace(".", self.options.decimal or ".")
        if isinstance(value, datetime.datetime) and value.time() == datetime.time():
            return str(value.date())
        return str(value)

    def _all_rows(self) -> Iterator[Row]:
        if self._loaded is not None:
            return iter(self._loaded)
        with self._open() as workbook:
            return iter(self._read(_load(workbook, self._sheet_name)))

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
