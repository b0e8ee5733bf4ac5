"""The columns of one piece of a file as SQL: raw keys, and numbers that are checked as they stream."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, TypeVar

import duckdb
import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.errors import InputError
from fairaudit.sources.cells import quote, trim
from fairaudit.sources.engine import Connection, Parameters
from fairaudit.sources.formats import Piece
from fairaudit.sources.formats.base import trimmed_sql
from fairaudit.sources.numbers import LARGEST, not_a_number, number_sql, parse_numbers
from fairaudit.sources.tally import is_number

T = TypeVar("T")

#: A weight may be up to so many units.
HEADROOM = 1024.0

_MOST_PEOPLE = 1e12
_SIGNAL = re.compile(r"bad cell (\d+) '([0-9A-F]*)'")


class HeavyWeight(Exception):
    """A weight is too large for the unit, which came from the first rows. Count again with a larger one."""


class _BadCell(Exception):
    """The arguments are the column's slot in the query, and the cell's text."""


@dataclass(frozen=True)
class Scan:
    """`positions` has the file's column for each key, then for the `amount` if there is one.

    `marks` are the thresholds of the scores, and `unit` is a power of two above the usual weights.
    """

    piece: Piece
    keys: tuple[Key, ...]
    positions: tuple[int, ...]
    amount: Literal["weight", "count"] | None = None
    marks: tuple[float, ...] = ()
    unit: float | None = None

    def sample(self, connection: Connection, rows: int) -> pd.DataFrame:
        """The first rows, with a column for each position."""

        def fetch() -> pd.DataFrame:
            parameters = Parameters()
            sql = f"SELECT * FROM {self.sql(connection, parameters)} LIMIT {rows}"
            return connection.execute(sql, parameters.values).df()

        return self.run(connection, fetch)

    def run(self, connection: Connection, fetch: Callable[[], T]) -> T:
        """Run a query on `sql`, and turn the first bad cell into an error that names its row."""

        def signalled() -> T:
            try:
                return fetch()
            except duckdb.Error as error:
                if signal := _SIGNAL.search(str(error)):
                    raise _BadCell(int(signal[1]), bytes.fromhex(signal[2]).decode()) from None
                raise

        reader = self.piece.reader
        try:
            return reader.run(connection, signalled)
        except _BadCell as cell:
            slot, text = cell.args
        if not text and reader.drop_blank_rows(connection):
            return self.run(connection, fetch)
        raise self._complaint(connection, slot, text)

    def _complaint(self, connection: Connection, slot: int, text: str) -> Exception:
        reader, position = self.piece.reader, self.positions[slot]
        name, options = reader.labels[position], reader.options
        decimal = None if reader.number_type(position) else options.decimal
        [number] = parse_numbers(connection, [text], decimal)
        is_amount, unknown = slot == len(self.keys), not text or text.lower() in map(str.lower, options.missing)
        if is_amount and self.unit and not unknown and self.unit * HEADROOM < number < LARGEST:
            return HeavyWeight()
        place = reader.locate(connection, position, text)
        if not is_amount or not (unknown or abs(number) < LARGEST):
            return not_a_number(name, text, place, options.decimal)
        found = f"{place} has {quote(text)}" if text else f"it is empty in {place}"
        if self.amount == "count" and number >= 0 and not unknown:
            return InputError(
                f"{quote(name)} counts people, so it must hold whole numbers up to {_MOST_PEOPLE:,.0f}, but "
                f"{found}. For sampling weights use --weight."
            )
        return InputError(f"{quote(name)} must be 0 or more in every row, but {found}. Correct that row.")

    def sql(self, connection: Connection, parameters: Parameters) -> str:
        """A subquery of `x0`, `x1`, ...: raw keys, and checked numbers. A bad cell stops it at once."""
        reader = self.piece.reader
        parsed, checked = [], []
        for slot, position in enumerate(self.positions):
            if slot < len(self.keys) and not is_number(self.keys[slot]):
                checked.append(f"v{slot} AS x{slot}")
                continue
            number = f"CAST(v{slot} AS DOUBLE)"
            if reader.number_type(position) is None:
                number = number_sql(f"CAST(v{slot} AS VARCHAR)", reader.options.decimal, parameters)
            elif reader.number_type(position) == "FLOAT" and slot < len(self.keys):
                # In single precision 0.7 is stored a little below 0.7, yet it meets a threshold of 0.7.
                for edge in self.keys[slot].cuts or self.marks:
                    exact = parameters.bind(float(edge))
                    number = f"CASE WHEN v{slot} = TRY_CAST({exact} AS FLOAT) THEN {exact} ELSE {number} END"
            parsed.append(f"{number} AS n{slot}")
            checked.append(f"{self._checked(connection, slot, parameters)} AS x{slot}")
        rows = reader.select(parameters, self.positions, self.piece.rows)
        return f"(SELECT {', '.join(checked)} FROM (SELECT {', '.join(['*', *parsed])} FROM {rows}))"

    def _checked(self, connection: Connection, slot: int, parameters: Parameters) -> str:
        options = self.piece.reader.options
        number, text = f"n{slot}", trimmed_sql(f"v{slot}", parameters)
        refuse = f"error('bad cell {slot} ''' || hex({text}) || '''')"
        markers = [trim(marker).lower() for marker in options.missing]
        codes = [code for code in parse_numbers(connection, markers, options.decimal) if not math.isnan(code)]
        coded = " OR ".join(f"{number} = {parameters.bind(float(code))}" for code in codes) or "false"
        if slot == len(self.keys):
            if self.amount == "count":
                fits = f"{number} <= {_MOST_PEOPLE} AND {number} = floor({number})"
            else:
                fits = f"{number} <= {parameters.bind(min((self.unit or LARGEST) * HEADROOM, LARGEST))}"
            return f"CASE WHEN {number} >= 0 AND {fits} AND NOT ({coded}) THEN {number} ELSE {refuse} END"
        unknown = f"v{slot} IS NULL OR isnan({number}) OR lower({text}) IN {parameters.bind(['', *markers])}"
        return (
            f"CASE WHEN abs({number}) < {LARGEST} AND NOT ({coded}) THEN {number} "
            f"WHEN {coded} OR {unknown} THEN NULL ELSE {refuse} END"
        )
