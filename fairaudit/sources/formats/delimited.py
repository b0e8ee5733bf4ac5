"""CSV and TSV files.

Python's `csv` module defines how a file is read. DuckDB reads a large one in place when it agrees with that
module on the first rows and finds every later row regular. Any other goes through a plain copy.
"""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

import duckdb

from fairaudit.errors import InputError
from fairaudit.sources.cells import PADDING, trim
from fairaudit.sources.engine import Connection, Parameters
from fairaudit.sources.formats.base import trimmed_sql
from fairaudit.sources.formats.layout import Row
from fairaudit.sources.formats.sheet import LONGEST_LINE, SheetReader
from fairaudit.sources.formats.streams import compression, estimate_records, last_bytes, open_bytes
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.paths import Source
from fairaudit.wording import counted

T = TypeVar("T")

_SEPARATORS = "\t;,|"
_EXCEL_DIRECTIVE = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)


class DelimitedReader(SheetReader):
    _row_word = "line"

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._separator = options.separator or self._find_separator()
        self._find_table()
        utf8 = codecs.lookup(options.encoding).name in ("utf-8", "utf-8-sig")
        self._in_place = utf8 and not self._head_is_all and not options.skip_footer and bool(self._first_rows)
        self._compared = False
        self._blank_rows: int | None = None

    def _lines(self) -> Iterator[str]:
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_LINE))
        with open_bytes(self.source) as stream:
            try:
                lines = io.TextIOWrapper(stream, self.options.encoding, newline="")
                yield lines.readline().removeprefix("\ufeff")
                yield from lines
            except UnicodeError as error:
                raise InputError(
                    f"{self.name} is not {self.options.encoding} text. Name its encoding with --encoding, such "
                    "as cp1252 for Excel's CSV or utf-16 for its Unicode text, or save it as UTF-8."
                ) from error

    def _find_separator(self) -> str:
        """The separator that splits the most lines, then the most evenly, then into the most cells."""
        lines = list(islice(self._lines(), 200 + (self.options.skip_rows or 0)))
        if directive := _EXCEL_DIRECTIVE.fullmatch(lines[0]):
            return directive[1]
        lines = lines[self.options.skip_rows or 0 :]

        def merit(separator: str) -> tuple[int, int]:
            try:
                rows = [Row(0, cells) for cells in _parse(lines, separator) if len(cells) > 1]
            except csv.Error:
                return 0, 0
            widths = Counter(len(row.cells) for row in rows)
            width, even = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
            return 2 * len(rows) + even, width

        return max(_SEPARATORS, key=merit)

    def _all_rows(self) -> Iterator[Row]:
        taken: list[str] = []

        def lines() -> Iterator[str]:
            for line in self._lines():
                taken.append(line)
                yield line

        number = 1
        try:
            for cells in _parse(lines(), self._separator):
                if len(taken) > 1:
                    # A stray quote would swallow the rows after it, so a row of several lines must be exact.
                    list(_parse(taken, self._separator, strict=True))
                if number > 1 or not _EXCEL_DIRECTIVE.fullmatch(taken[0]):
                    yield Row(number, [cell.strip(PADDING) for cell in cells])
                number += len(taken)
                taken.clear()
        except csv.Error as error:
            raise InputError(
                f"Line {number:,} of {self.name} opens a quotation mark that is not properly closed, or is "
                'too long. Inside quotes, write a quotation mark twice ("").'
            ) from error

    def _fit(self, row: Row) -> list[str]:
        width = len(self.header)
        if row.extent > width:
            fix = "Quote any cell that holds the separator, or check --separator and --skip-rows"
        elif len(row.cells) < width and not self.options.pad_rows:
            fix = "Pass --pad-rows if its last cells are empty, or --skip-footer N for lines below the table"
        else:
            return super()._fit(row)
        named = "--columns names" if self.options.columns else f"the header (line {self._top.number:,}) has"
        cells = counted(row.extent if row.extent > width else len(row.cells), "cell")
        raise InputError(f"Line {row.number:,} of {self.name} has {cells}, but {named} {width:,}. {fix}.")

    def estimate_rows(self) -> int:
        return estimate_records(self.source, (b"\n", b"\r"))

    def run(self, connection: Connection, query: Callable[[], T]) -> T:
        try:
            if self._in_place and not self._compared:
                self._in_place = self._agrees(connection)
                self._compared = True
            if self._in_place:
                return query()
        except (duckdb.Error, UnicodeError):
            self._in_place = False
        return super().run(connection, query)

    def _agrees(self, connection: Connection) -> bool:
        parameters = Parameters()
        sql = f"SELECT * FROM {self._rows(parameters, (), None)} LIMIT {len(self._first_rows)}"
        found = ([trim(cell or "") for cell in row] for row in connection.execute(sql, parameters.values).fetchall())
        rows = [cells for cells in found if any(cells)]
        if not rows or rows != [row.cells[: len(self.header)] for row in self._first_rows[: len(rows)]]:
            return False
        tail = last_bytes(self.source).decode("utf-8", "replace").rstrip(PADDING + self._separator + '"')
        # The closing quote that was stripped is not needed: the last cell runs to the end.
        last = next(_parse([tail[max(tail.rfind("\n"), tail.rfind("\r")) + 1 :]], self._separator), [])
        row = Row(self._first_rows[-1].number + 1, list(map(trim, last)))
        try:
            if row.filled:
                self._check_footer(row)
        except InputError:
            # One line may be the end of a longer row. Reading from the top settles it.
            return False
        return True

    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        if not self._in_place:
            return super()._rows(parameters, positions, rows)
        dialect = (
            f"delim = {parameters.bind(self._separator)}, skip = {self._start - 1}, "
            f"compression = '{compression(self.source)}'"
        )
        file = self._read_csv(self._bind_path(parameters), dialect)
        return f"{file} WHERE NOT {self._is_blank(parameters)}" if self._blank_rows else file

    def _is_blank(self, parameters: Parameters) -> str:
        cells = ", ".join(f"c{i}" for i in range(len(self.header)))
        first, whole = trimmed_sql("c0", parameters), trimmed_sql(f"concat({cells})", parameters)
        return f"(CASE WHEN ascii(c0) BETWEEN 33 AND 126 THEN false WHEN {first} = '' THEN {whole} = '' ELSE false END)"

    def drop_blank_rows(self, connection: Connection) -> bool:
        """Telling an empty row needs every column, which is slow, so it is done only when asked."""
        if not self._in_place or self._blank_rows is not None:
            return False

        def count() -> int:
            if not self._in_place:
                return 0
            parameters = Parameters()
            sql = f"SELECT count(*) FROM {self._rows(parameters, (), None)} WHERE {self._is_blank(parameters)}"
            return int(connection.execute(sql, parameters.values).fetchall()[0][0])

        self._blank_rows = self.run(connection, count)
        self._note_blanks(self._blank_rows)
        return self._blank_rows > 0 or not self._in_place

    def hint(self, name: str) -> str | None:
        if any("\0" in own for own in self.header):
            return "The file looks like UTF-16: pass --encoding utf-16-le or utf-16-be."
        if len(self.header) == 1:
            return super().hint(name) or "If the columns were not told apart, pass --separator."
        return super().hint(name)


def _parse(lines: Iterable[str], separator: str, *, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
