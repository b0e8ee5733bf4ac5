"""What every format gives: column names, and its rows as a DuckDB subquery."""

import glob
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TypeVar

import duckdb

from fairaudit.columns.spelling import PADDING, fold, trim
from fairaudit.errors import InputError, opt
from fairaudit.sources.engine import MEMORY_LIMIT, Connection, Parameters, discard_database, interruptibly
from fairaudit.sources.paths import File, Scratch
from fairaudit.spec import Spec
from fairaudit.wording import quoted

T = TypeVar("T")

MOST_COLUMNS = 20_000


class Reader(ABC):
    """One file. `header` has a name for each of its columns, which is empty where the file gives none.

    `usual_decimal` is "." where a bare point is surely a decimal one, and otherwise None.
    """

    header: list[str]
    usual_decimal: str | None = "."

    def __init__(self, file: File, spec: Spec) -> None:
        self.file = file
        self.name = file.name
        self.spec = spec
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
        """DuckDB's type, without its width, for a column that is stored as numbers and needs no parsing."""
        return None

    def has_dictionary(self, position: int) -> bool:
        """Whether the format stores a column of few texts as codes into a list of them."""
        return False

    def hint(self, name: str) -> str | None:
        """An option that would bring a column of this name to light."""
        return None

    def float_size(self, position: int) -> int:
        """The bytes of precision that a column's numbers are stored in."""
        return 8

    def first_cells(self, position: int) -> list[str]:
        """A column's first texts, where those may be written with a decimal comma."""
        return []

    def prepare(self) -> None:  # noqa: B027
        """Whatever must be done, on the machine that reads the file, before its first query."""

    def _place_of(self, row: int) -> str:
        return f"row {row:,}"

    def _complaint(self, message: str) -> InputError:
        cause = message.partition("\n")[0].replace(str(self.file.path), self.name)[:200]
        return InputError(f"{self.name} is damaged, or cannot be read as a table: {cause!r}.")

    @property
    def names(self) -> list[str]:
        """The header, then the columns that only the folders' names give."""
        return self.header + [key for key in self.file.constants if key not in self.header]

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
        self.prepare()
        stored = [position for position in positions if position < len(self.header)]
        columns = (
            f"c{position}"
            if position < len(self.header)
            else f"CAST({parameters.bind(self.file.constants[self.names[position]])} AS VARCHAR)"
            for position in positions
        )
        selected = ", ".join(f"{column} AS v{i}" for i, column in enumerate(columns))
        return f"(SELECT {selected} FROM {self._rows(parameters, stored, rows)})"

    def run(self, connection: Connection, query: Callable[[], T]) -> T:
        """Run a query on this file, and put DuckDB's errors in our own words."""
        try:
            return interruptibly(connection, query)
        except duckdb.OutOfMemoryException as error:
            raise InputError(
                f"Reading {self.name} needs more than {MEMORY_LIMIT} of memory, which is the limit. Leave out "
                "any column that is an identifier, and cut any number into bands."
            ) from error
        except (duckdb.Error, UnicodeError) as error:
            if isinstance(error, duckdb.FatalException | duckdb.InternalException):
                discard_database()
            raise self._complaint(str(error)) from error

    def locate(self, connection: Connection, position: int, text: str) -> str | None:
        """Name the first row whose cell is `text`, for a message."""
        parameters = Parameters()
        sql = (
            f"SELECT n FROM (SELECT row_number() OVER () AS n, v0 FROM {self.select(parameters, [position])}) "
            f"WHERE {trimmed_sql('v0', parameters)} = {parameters.bind(trim(text))} LIMIT 1"
        )
        found = self.run(connection, lambda: connection.execute(sql, parameters.values).fetchall())
        return f"{self._place_of(found[0][0])} of {self.name}" if found else None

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

        if any(self.run(connection, partial(differs, other)) for other in others):
            places = " and ".join(str(position + 1) for position in (first, *others))
            raise InputError(
                f"Columns {places} of {self.name} are all named {quoted([name])}, and they differ. Rename them."
            )
        return first

    def _set_header(self, names: Sequence[str]) -> None:
        if len(names) > MOST_COLUMNS:
            raise InputError(f"{self.name} has {len(names):,} columns. The limit is {MOST_COLUMNS:,}.")
        self.header = [trim(name) for name in names]

    def _refuse_layout_options(self, kind: str) -> None:
        for option in ("skip_rows", "header_rows", "skip_footer", "columns"):
            if getattr(self.spec, option):
                raise InputError(f"{opt(option)} is for CSV files and workbooks, and {self.name} is {kind}.")

    def _bind_path(self, parameters: Parameters, copy: Scratch | None = None) -> str:
        """DuckDB takes every path for a glob."""
        return parameters.bind(glob.escape(str((copy or self.file).path)))


@dataclass(frozen=True)
class Piece:
    """A file, or a range of its rows: one task for a worker."""

    reader: Reader
    rows: range | None = None


def trimmed_sql(column: str, parameters: Parameters) -> str:
    """SQL for a cell's trimmed text, which is empty for NULL."""
    return f"trim(coalesce(CAST({column} AS VARCHAR), ''), {parameters.bind(PADDING)})"
