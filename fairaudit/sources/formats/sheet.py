"""What CSV files and workbooks share: rows of text as a person laid them out."""

import csv
import glob
from abc import abstractmethod
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from fairaudit.columns.spelling import fold
from fairaudit.errors import InputError
from fairaudit.sources.cells import looks_numeric, quote, trim
from fairaudit.sources.engine import Connection, Parameters
from fairaudit.sources.formats.base import Reader
from fairaudit.sources.formats.layout import Row, find_header, is_footer, is_units
from fairaudit.sources.paths import Scratch, no_room
from fairaudit.wording import counted

T = TypeVar("T")

HEAD_ROWS = 1_000
LONGEST_LINE = 4_000_000


class SheetReader(Reader):
    """Finds the table in its first rows, and hands DuckDB a plain CSV copy of the table alone."""

    _row_word = "row"
    _copy: Scratch | None = None

    @abstractmethod
    def _all_rows(self) -> Iterator[Row]:
        """Every row from the top, empty ones too."""

    def __getstate__(self) -> dict[str, Any]:
        """A worker on another machine makes its own copy."""
        return {**self.__dict__, "_copy": None}

    def _find_table(self) -> None:
        options = self.options
        rows = (row for row in self._all_rows() if row.filled and row.number > (options.skip_rows or 0))
        self._head = head = list(islice(rows, HEAD_ROWS))
        self._head_is_all = len(head) < HEAD_ROWS
        if not head:
            raise InputError(f"{self.name} is empty{' after --skip-rows' if options.skip_rows else ''}.")

        top = 0
        if options.skip_rows is None and not options.columns:
            top = find_header(head)
        elif options.skip_rows is None and len(options.columns) > 2:
            top = next((i for i, row in enumerate(head) if row.filled > 1), 0)
        if above := head[top].number - 1:
            self.notes.append(f"{self.name}: skipped {counted(above, self._row_word)} above the table.")
        header_rows = 0 if options.columns else options.header_rows or 1
        if header_rows > 1:
            self.notes.append(f"{self.name}: skipped {counted(header_rows - 1, 'row')} below the column names.")
        self._top = head[top]
        self._first_rows = body = head[top + header_rows :]
        self._start = body[0].number if body else head[-1].number + 1
        self._set_header(options.columns or self._named_cells(head[top], body))
        if body and options.header_rows != 1:
            self._check_units(body, header_rows)
        if options.skip_footer:
            self.notes.append(f"{self.name}: skipped {counted(options.skip_footer, 'row')} below the table.")

    def _named_cells(self, header: Row, body: list[Row]) -> list[str]:
        """Unnamed cells at the end are columns only if most rows fill them: else a row has shifted."""
        width = header.extent
        while width < len(header.cells) and 2 * sum(row.extent > width for row in body) > len(body):
            width += 1
        return header.cells[:width]

    def _check_units(self, body: list[Row], header_rows: int) -> None:
        first = body[0]
        if self.options.columns and self.options.skip_rows is not None:
            return
        if is_units(first, body[1:], frozenset(map(fold, self.options.missing))):
            fix = (
                f"--skip-rows {first.number} to skip it, or --skip-rows {first.number - 1} if it is data"
                if self.options.columns
                else f"--header-rows {header_rows + 1} to skip it, --skip-rows {first.number - 1} if it names "
                "the columns, or --header-rows 1 if it is data"
            )
            raise InputError(
                f"{self._place(first).capitalize()} of {self.name} ({quote(first.first)}) looks like units or "
                f"a second header. Pass {fix}."
            )

    def _check_footer(self, last: Row) -> None:
        skipped = self.options.skip_footer
        above = [row for row in self._first_rows if row.number < last.number]
        if skipped != 0 and is_footer(last, above, len(self.header)):
            raise InputError(
                f"The last row of {self.name} ({quote(last.first)}) looks like a total or a remark. Pass "
                f"--skip-footer {(skipped or 0) + 1} to skip it, or --skip-footer 0 if it is data."
            )

    def _place(self, row: Row) -> str:
        return f"{self._row_word} {row.number:,}"

    def _fit(self, row: Row) -> list[str]:
        """The cells of a row that is longer or shorter than the header."""
        width = len(self.header)
        return row.cells[:width] + [""] * (width - len(row.cells))

    def _body(self) -> Iterator[Row]:
        """The table's rows, each as wide as the header."""
        held: deque[Row] = deque()
        footer, width, blanks = self.options.skip_footer or 0, len(self.header), 0
        for row in self._all_rows():
            if row.number < self._start:
                continue
            if not any(row.cells):
                blanks += len(row.cells) > 1
                continue
            held.append(row)
            if len(held) > footer + 1:
                row = held.popleft()
                yield row if len(row.cells) == width else Row(row.number, self._fit(row))
        if len(held) > footer:
            self._check_footer(held[0])
            yield Row(held[0].number, self._fit(held[0]))
        self._note_blanks(blanks)

    def _note_blanks(self, blanks: int) -> None:
        if blanks:
            self.notes.append(f"{self.name}: skipped {counted(blanks, 'empty row')}.")

    def _make_copy(self) -> None:
        copy = Scratch()
        try:
            with copy.path.open("w", encoding="utf-8", errors="replace", newline="") as file:
                writer = csv.writer(file, quoting=csv.QUOTE_ALL, lineterminator="\n")
                writer.writerows(row.cells for row in self._body())
        except OSError as error:
            raise no_room(self.name, error) from error
        self._copy = copy

    def run(self, connection: Connection, query: Callable[[], T]) -> T:
        if self._copy is None:
            self._make_copy()
        return super().run(connection, query)

    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        assert self._copy is not None
        path = parameters.bind(glob.escape(str(self._copy.path)))
        return self._read_csv(path, "delim = ',', new_line = '\\n', parallel = false")

    def _read_csv(self, path: str, dialect: str) -> str:
        """Nothing is guessed, and a row that does not fit is an error: DuckDB never drops one."""
        columns = ", ".join(f"c{i}: 'VARCHAR'" for i in range(len(self.header)))
        return (
            f"read_csv({path}, {dialect}, columns = {{{columns}}}, auto_detect = false, header = false, "
            "quote = '\"', escape = '\"', strict_mode = true, hive_partitioning = false, "
            f"max_line_size = {LONGEST_LINE}, buffer_size = {2 * LONGEST_LINE})"
        )

    def locate(self, connection: Connection, position: int, text: str) -> str:
        text = trim(text)
        row = next((row for row in self._body() if row.cell(position) == text), None)
        return f"{self._place(row)} of {self.name}" if row else self.name

    def hint(self, name: str) -> str | None:
        if self.options.columns:
            return None
        for row in self._head[:100]:
            if row is not self._top and fold(name) in map(fold, row.cells):
                return f"It is in {self._place(row)}: if that is the header, pass --skip-rows {row.number - 1}."
        if any(map(looks_numeric, self.header)):
            return "If the file has no header, name its columns with --columns A,B,C."
        return None
