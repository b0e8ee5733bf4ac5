"""What CSV files and workbooks share: rows of text as a person laid them out."""

from itertools import pairwise
from typing import Any

from fairaudit.columns.identifiers import named_like_identifier
from fairaudit.columns.numbers import looks_numeric
from fairaudit.columns.spelling import as_text, fold
from fairaudit.errors import InputError, opt
from fairaudit.sources.formats.base import Reader
from fairaudit.sources.formats.layout import Row, find_header, is_footer, is_units
from fairaudit.sources.formats.text import LONGEST_LINE
from fairaudit.sources.paths import Scratch
from fairaudit.wording import counted, quoted

HEAD_ROWS = 1_000


class SheetReader(Reader):
    """Finds the table in its first rows. DuckDB may then get a plain CSV copy of the table alone."""

    _row_word = "row"
    _copy: Scratch | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine makes its own copy."""
        return {**self.__dict__, "_copy": None}

    def first_cells(self, position: int) -> list[str]:
        return [row.cell(position) for row in self._first_rows]

    def hint(self, name: str) -> str | None:
        if self.spec.columns:
            return None
        for row in self._head[:100]:
            if row is not self._top and fold(name) in map(fold, row.cells):
                place = f"{self._row_word} {row.number:,}"
                return f"It is in {place}: if that is the header, pass {opt('skip_rows', row.number - 1)}."
        if any(map(looks_numeric, self.header)):
            return f"If the file has no header, name its columns with {opt('columns', 'A,B,C')}."
        return None

    def _find_table(self, rows: list[Row]) -> None:
        spec = self.spec
        self._head = head = [row for row in rows if row.filled and row.number > (spec.skip_rows or 0)][:HEAD_ROWS]
        if not head:
            raise InputError(f"{self.name} is empty{' after ' + opt('skip_rows') if spec.skip_rows else ''}.")

        top = 0
        if spec.skip_rows is None and not spec.columns:
            top = 0 if _lacks_row_names(head[0], head[1:]) else find_header(head)
        elif spec.skip_rows is None and len(spec.columns) > 2:
            top = next((i for i, row in enumerate(head) if row.filled > 1), 0)
        if above := head[top].number - 1:
            self.notes.append(f"{self.name}: skipped {counted(above, self._row_word)} above the table.")
        header_rows = 0 if spec.columns else spec.header_rows or 1
        if header_rows > 1:
            self.notes.append(f"{self.name}: skipped {counted(header_rows - 1, 'row')} below the column names.")
        self._top = head[top]
        self._first_rows = body = head[top + header_rows :]
        if not body:
            raise InputError(f"{self.name} has column names but no rows.")
        self._start = body[0].number
        self._set_header(spec.columns or self._named_cells(head[top], body))
        if spec.header_rows != 1:
            self._check_units(body, header_rows)
        if spec.skip_footer:
            self.notes.append(f"{self.name}: skipped {counted(spec.skip_footer, 'row')} below the table.")

    def _named_cells(self, header: Row, body: list[Row]) -> list[str]:
        """Unnamed cells at the end are columns only if most rows fill them: else a row has shifted."""
        if _lacks_row_names(header, body):
            return ["", *header.cells]
        width = header.extent
        while width < len(header.cells) and 2 * sum(row.extent > width for row in body) > len(body):
            width += 1
        return header.cells[:width]

    def _check_units(self, body: list[Row], header_rows: int) -> None:
        first, spec = body[0], self.spec
        if spec.columns and spec.skip_rows is not None:
            return
        markers = frozenset(fold(as_text(marker)).rpartition("=")[2] for marker in spec.missing.typed())
        if first.cells != self._top.cells * (not spec.columns) and is_units(first, body[1:], markers):
            from_here = opt("skip_rows", first.number - 1)
            fix = (
                f"{opt('skip_rows', first.number)} to skip it, or {from_here} if it is data"
                if spec.columns
                else f"{opt('header_rows', header_rows + 1)} to skip it, {from_here} if it names the columns, or "
                f"{opt('header_rows', 1)} if it is data"
            )
            raise InputError(
                f"{self._row_word.capitalize()} {first.number:,} of {self.name} ({quoted([first.first])}) looks like "
                f"units or a second header. Pass {fix}."
            )

    def _check_footer(self, last: Row) -> None:
        skipped = self.spec.skip_footer
        above = [row for row in self._first_rows if row.number < last.number]
        if skipped != 0 and last.filled and is_footer(last, above, len(self.header)):
            raise InputError(
                f"The last row of {self.name} ({quoted([last.first])}) looks like a total or a remark. Pass "
                f"{opt('skip_footer', (skipped or 0) + 1)} to skip it, or {opt('skip_footer', 0)} if it is data."
            )

    def _note_blanks(self, blanks: int) -> None:
        if blanks:
            self.notes.append(f"{self.name}: skipped {counted(blanks, 'empty row')}.")


def read_csv_sql(path: str, width: int, dialect: str) -> str:
    """Nothing is guessed, and no row is ever dropped."""
    columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(width))
    return (
        f"read_csv({path}, {dialect}, columns = {{{columns}}}, auto_detect = false, header = false, quote = '\"', "
        f"escape = '\"', hive_partitioning = false, max_line_size = {LONGEST_LINE}, buffer_size = {2 * LONGEST_LINE})"
    )


def _lacks_row_names(header: Row, body: list[Row]) -> bool:
    """R writes each row's number first, and no name above those."""
    longer = all(len(row.cells) == len(header.cells) + 1 and row.cells[0].isdecimal() for row in body)
    if not (longer and any(row.cells[-1] for row in body)):
        return False
    numbers = [int(row.cells[0]) for row in body]
    distinct = len(set(numbers)) == len(numbers) and (len(numbers) > 20 or all(a < b for a, b in pairwise(numbers)))
    # Under a name such as "id", the numbers are that column, unless the next one can be.
    return distinct and (not named_like_identifier(header.cells[0]) or len({r.cells[1] for r in body}) > len(body) / 2)
