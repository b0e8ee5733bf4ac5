"""What every format gives: column names, and its rows as a DuckDB subquery."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import duckdb

from fairaudit.columns.spelling import fold
from fairaudit.errors import InputError
from fairaudit.sources.cells import PADDING, quote, trim
from fairaudit.sources.engine import MEMORY_LIMIT, Connection, Parameters, discard_database
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.paths import Source

T = TypeVar("T")

MOST_COLUMNS = 20_000


class Reader(ABC):
    """One file. `header` has a name for each of its columns, which is empty where the file gives none."""

    header: list[str]

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source = source
        self.name = source.name
        self.options = options
        self.notes: list[str] = []

    @abstractmethod
    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        """What follows FROM: a relation whose column `c<i>` is the file's column at each position i."""

    @abstractmethod
    def estimate_rows(self) -> int: ...

    def pieces(self) -> list["Piece"]:
        """Stretches of the file that can be counted apart."""
        return [Piece(self)]

    def number_type(self, position: int) -> str | None:
        """DuckDB's type for a column that the file stores as numbers, so that there is no text to parse."""
        return None

    def has_dictionary(self, position: int) -> bool:
        """Whether the format stores a column of few texts as codes into a list of them."""
        return False

    def hint(self, name: str) -> str | None:
        """An option that would bring a column of this name to light."""
        return None

    def drop_blank_rows(self, connection: Connection) -> bool:
        """Leave out rows that hold only separators from now on. Return whether that changes anything."""
        return False

    @property
    def names(self) -> list[str]:
        """The header, then the columns that only the folders' names give."""
        return self.header + [key for key in self.source.constants if key not in self.header]

    @cached_property
    def labels(self) -> list[str]:
        """The names, with "column 3" for a third column that has none."""
        return [name or f"column {i + 1}" for i, name in enumerate(self.names)]

    @cached_property
    def _by_folded_label(self) -> dict[str, list[int]]:
        places: dict[str, list[int]] = {}
        for position, label in enumerate(self.labels):
            places.setdefault(fold(label), []).append(position)
        return places

    def positions(self, name: str) -> list[int]:
        """Where a name stands: as it is spelt, or else in any case and spacing."""
        alike = self._by_folded_label.get(fold(name), [])
        return [position for position in alike if self.labels[position] == trim(name)] or alike

    def select(self, parameters: Parameters, positions: Sequence[int], rows: range | None = None) -> str:
        """A subquery with the columns `v0`, `v1`, ... for the given positions."""
        stored = [position for position in positions if position < len(self.header)]
        columns = (
            f"c{position}"
            if position < len(self.header)
            else f"CAST({parameters.bind(self.source.constants[self.names[position]])} AS VARCHAR)"
            for position in positions
        )
        selected = ", ".join(f"{column} AS v{i}" for i, column in enumerate(columns))
        return f"(SELECT {selected} FROM {self._rows(parameters, stored, rows)})"

    def run(self, connection: Connection, query: Callable[[], T]) -> T:
        """Run a query on this file, and put DuckDB's errors in our own words."""
        try:
            return query()
        except duckdb.OutOfMemoryException as error:
            raise InputError(
                f"Reading {self.name} needs more than {MEMORY_LIMIT} of memory, which is the limit. Leave out "
                "any column that is an identifier, and cut any number into bands."
            ) from error
        except (duckdb.Error, UnicodeError) as error:
            if isinstance(error, duckdb.FatalException | duckdb.InternalException):
                discard_database()
            cause = str(error).partition("\n")[0].replace(str(self.source.path), self.name)[:200]
            raise InputError(f"{self.name} is damaged, or cannot be read as a table: {cause!r}.") from error

    def locate(self, connection: Connection, position: int, text: str) -> str:
        """Name the first row whose cell is `text`, for a message."""
        parameters = Parameters()
        sql = (
            f"SELECT n FROM (SELECT row_number() OVER () AS n, v0 FROM {self.select(parameters, [position])}) "
            f"WHERE {trimmed_sql('v0', parameters)} = {parameters.bind(trim(text))} LIMIT 1"
        )
        found = self.run(connection, lambda: connection.execute(sql, parameters.values).fetchall())
        return f"row {found[0][0]:,} of {self.name}" if found else self.name

    def position(self, connection: Connection, name: str) -> int:
        """The column of this name. A repeated name will do only if its columns are equal."""
        first, *others = self.positions(name)

        def differs(other: int) -> bool:
            parameters = Parameters()
            sql = (
                f"SELECT 1 FROM {self.select(parameters, [first, other])} "
                f"WHERE {trimmed_sql('v0', parameters)} <> {trimmed_sql('v1', parameters)} LIMIT 1"
            )
            return bool(connection.execute(sql, parameters.values).fetchall())

        if self.run(connection, lambda: any(map(differs, others))):
            places = " and ".join(str(position + 1) for position in (first, *others))
            raise InputError(
                f"Columns {places} of {self.name} are all named {quote(name)}, and they differ. Rename them."
            )
        return first

    def _set_header(self, names: Sequence[str]) -> None:
        if len(names) > MOST_COLUMNS:
            raise InputError(f"{self.name} has {len(names):,} columns. The limit is {MOST_COLUMNS:,}.")
        self.header = [trim(name) for name in names]

    def _refuse_layout_options(self, kind: str) -> None:
        for option in ("skip_rows", "header_rows", "skip_footer", "columns"):
            if getattr(self.options, option):
                flag = "--" + option.replace("_", "-")
                raise InputError(f"{flag} is for CSV files and workbooks, and {self.name} is {kind}.")

    def _bind_path(self, parameters: Parameters) -> str:
        """DuckDB takes every path for a glob."""
        return parameters.bind(glob.escape(str(self.source.path)))


@dataclass(frozen=True)
class Piece:
    """A file, or a range of its rows: one task for a worker."""

    reader: Reader
    rows: range | None = None


def trimmed_sql(column: str, parameters: Parameters) -> str:
    """SQL for a cell's trimmed text, which is empty for NULL."""
    return f"trim(coalesce(CAST({column} AS VARCHAR), ''), {parameters.bind(PADDING)})"
