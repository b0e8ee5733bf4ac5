"""CSV and TSV files. DuckDB parses every cell: those of the first lines leniently, to find the table among them."""

import codecs
import glob
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, islice

import duckdb

from fairaudit.columns.spelling import PADDING
from fairaudit.errors import InputError, opt
from fairaudit.sources.engine import Parameters, database
from fairaudit.sources.formats import text as lines_of
from fairaudit.sources.formats.base import MOST_COLUMNS
from fairaudit.sources.formats.layout import Row
from fairaudit.sources.formats.sheet import HEAD_ROWS, SheetReader, read_csv_sql
from fairaudit.sources.formats.streams import compression, estimate_records
from fairaudit.sources.paths import File, Scratch
from fairaudit.spec import Spec
from fairaudit.wording import counted

_SEPARATORS = "\t;,|"
_EXCEL_DIRECTIVE = re.compile(r'"?sep=([^"\r\n])"?\s*', re.IGNORECASE)
_QUOTED = re.compile(r'"[^"\n]*"')
_HEAD_CELLS = 400_000


class DelimitedReader(SheetReader):
    _row_word = "line"

    def __init__(self, file: File, spec: Spec) -> None:
        super().__init__(file, spec)
        start = lines_of.first_block(file)
        self._encoding = spec.encoding or (None if start.isascii() else lines_of.encoding_of(start, self.name))
        skipped = spec.skip_rows or 0
        lines = list(islice(self._lines("replace"), skipped + HEAD_ROWS + 1))
        directive = _EXCEL_DIRECTIVE.fullmatch(lines[0]) if lines else None
        self._separator = spec.separator or (directive[1] if directive else _find_separator(lines[skipped:][:200]))
        self.usual_decimal = "." if self._separator == "," else None
        skipped = max(skipped, bool(directive))
        widest = max((line.count(self._separator) for line in lines[skipped:]), default=0) + 1
        head = lines[skipped:][: min(HEAD_ROWS, max(_HEAD_CELLS // widest, 20))]
        rows = self._parse(head, skipped + 1)
        self._is_all = len(head) == len(lines[skipped:])
        # The last row may be cut short.
        self._find_table(rows if self._is_all else rows[:-1] or rows)
        self._in_place: bool | None = None

    def estimate_rows(self) -> int:
        return estimate_records(self.file, (b"\n", b"\r"))

    def hint(self, name: str) -> str | None:
        if any("\0" in own for own in self.header):
            return f"The file looks like UTF-16: pass {opt('encoding', 'utf-16-le')} or utf-16-be."
        if len(self.header) == 1:
            return super().hint(name) or f"If the columns were not told apart, pass {opt('separator')}."
        return super().hint(name)

    def _lines(self, errors: str = "strict") -> Iterator[str]:
        stretches = lines_of.stretches(self.file, self._encoding or "utf-8", errors)
        return chain.from_iterable(stretch.split("\n")[:-1] for stretch in stretches)

    def _parse(self, lines: Sequence[str], first: int) -> list[Row]:
        """Some lines as rows of any length. Each line is led by its number, since DuckDB gives none."""
        separator = self._separator
        tidy = lines_of.tidied("\n".join([*lines, ""]), separator)[0].split("\n")
        numbered = "".join(f"\ufdd0{number}{separator}{line}\n" for number, line in enumerate(tidy, first) if line)
        if not numbered:
            return []
        # A quoted cell that runs over a line end joins the cells of two lines.
        width = min((2 if '"' in numbered else 1) * max(line.count(separator) + 2 for line in tidy), MOST_COLUMNS + 2)
        copy, parameters = Scratch.of([numbered.encode("utf-8", "replace")], self.name), Parameters()
        lenient = "strict_mode = false, null_padding = true, parallel = false, nullstr = chr(64977)"
        path, mark = parameters.bind(glob.escape(str(copy.path))), parameters.bind(separator)
        with database() as connection:
            sql = f"SELECT * FROM {read_csv_sql(path, width, f'delim = {mark}, {lenient}')}"
            try:
                found = connection.execute(sql, parameters.values).fetchall()
            except duckdb.Error as error:
                raise InputError(f"{self.name} is damaged, or cannot be read as a table.") from error
        inner = re.compile(rf"\ufdd0\d+{re.escape(separator)}")
        return [
            Row(
                int(number[1:]), [(inner.sub("", c) if "\n" in c else c).strip(PADDING) for c in cells if c is not None]
            )
            for number, *cells in found
        ]

    def prepare(self) -> None:
        if self._in_place or self._copy:
            return
        found = lines_of.survey(self.file, self._separator)
        if found.foreign and not self._encoding:
            self._encoding = lines_of.encoding_of(found.foreign, self.name)
        encoding = codecs.lookup(self._encoding or "utf-8").name
        if encoding == "cp1252" and not self.spec.encoding:
            self.notes.append(f"{self.name}: read as Western Windows text (cp1252).")
        plain = found.regular and encoding.startswith("utf-8") and self._start <= 2 and not self.spec.skip_footer
        if plain:
            self._check_end(found.tail.decode("utf-8", "replace").replace("\r\n", "\n"))
        else:
            self._copy = Scratch.of((text.encode("utf-8", "replace") for text in self._table()), self.name)
        self._in_place = plain

    def _table(self) -> Iterator[str]:
        """The table's lines alone. The last are held back until it is known which of them are below the table."""
        above, blanks, before, last = self._start - 1, 0, "", ""
        for stretch in lines_of.stretches(self.file, self._encoding or "utf-8"):
            *dropped, stretch = stretch.split("\n", above)
            above -= len(dropped)
            yield before
            before, (last, more) = last, lines_of.tidied(stretch, self._separator)
            blanks += more
        tail = before + last
        for _ in range(self.spec.skip_footer or 0):
            tail = lines_of.last_record(tail)[0]
        self._check_end(tail)
        self._note_blanks(blanks)
        yield tail

    def _check_end(self, tail: str) -> None:
        if self._is_all:
            rows = self._first_rows[: len(self._first_rows) - (self.spec.skip_footer or 0)]
        else:
            rows = self._parse(lines_of.last_record(tail)[1].split("\n"), self._first_rows[-1].number + 1)
        for row in rows[-1:]:
            self._check_footer(row)

    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        dialect = f"delim = {parameters.bind(self._separator)}, strict_mode = true"
        dialect += ", null_padding = true, parallel = false" * self.spec.pad_rows
        if self._in_place:
            dialect += f", skip = {self._start - 1}, compression = '{compression(self.file)}'"
        return read_csv_sql(self._bind_path(parameters, self._copy), len(self.header), dialect)

    def _complaint(self, message: str) -> InputError:
        if "Invalid unicode" in message:
            return lines_of.not_text(self.name, "UTF-8")
        if not (place := re.search(r"Error on Line: (\d+)", message)):
            return super()._complaint(message)
        line = f"Line {int(place[1]) + (0 if self._in_place else self._start - 1):,} of {self.name}"
        if not (cells := re.search(r"Expected Number of Columns: \d+ Found: (\d+)", message)):
            return InputError(
                f"{line} opens a quotation mark that is not properly closed, or is too long. Inside quotes, write a "
                'quotation mark twice ("").'
            )
        found, width = int(cells[1]), len(self.header)
        fix = f"Pass {opt('pad_rows', True)} if its last cells are empty, or {opt('skip_footer')} if it is a footer"
        if found > width:
            fix = f"Quote any cell that holds the separator, or check {opt('separator')} and {opt('skip_rows')}"
        named = f"{opt('columns')} names" if self.spec.columns else f"the header (line {self._top.number:,}) has"
        return InputError(f"{line} has {counted(found, 'cell')}, but {named} {width:,}. {fix}.")

    def _place_of(self, row: int) -> str:
        within, number = False, 0
        for number, line in enumerate(self._lines(), 1):
            if number >= self._start and not within and line.strip(f' \t"{self._separator}') and not (row := row - 1):
                break
            within ^= number >= self._start and bool(line.count('"') % 2)
        return f"line {number:,}"


def _find_separator(lines: Sequence[str]) -> str:
    """The separator that splits the most lines, then the most evenly, then into the most cells."""
    bare = [_QUOTED.sub("", line) for line in lines]

    def merit(separator: str) -> tuple[int, int]:
        widths = Counter(width for line in bare if (width := line.count(separator)))
        width, even = max(widths.items(), key=lambda item: item[::-1], default=(0, 0))
        return 2 * widths.total() + even, width

    best = max(_SEPARATORS, key=merit)
    # R's write.table puts spaces between quoted names.
    return " " if lines and '" "' in lines[0] and not bare[0].strip(" ") else best
