"""The columns of one piece of a file as SQL. It reads only the numbers that are plain, and sets the rest aside."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairaudit.columns.dates import TIME_OF_DAY
from fairaudit.columns.numbers import (
    AMBIGUOUS_POINT,
    LARGEST,
    evident_decimal,
    read_numbers,
    refuse_beside_percentages,
    widened,
    with_words,
)
from fairaudit.columns.roles import Key
from fairaudit.sources.engine import Parameters
from fairaudit.sources.formats.base import Piece


@dataclass(frozen=True)
class Scan:
    """``positions`` has the file's column for each key. ``decimal`` is the mark that the request names."""

    piece: Piece
    positions: Mapping[Key, int]
    decimal: str | None = None

    def sql(self, parameters: Parameters, numbers: Collection[Key], limit: int | None = None) -> str:
        """A subquery with ``x0``, ``x1``, ... for the keys.

        For a key in ``numbers`` that is the plain number or NULL. ``t0``, ``t1``, ... has the text that it sets aside.
        """
        reader, parsed, columns = self.piece.reader, ["*"], []
        for slot, (key, position) in enumerate(self.positions.items()):
            cell, stored = f"v{slot}", reader.number_type(position)
            text = f"CAST({cell} AS VARCHAR)"
            if key.period:
                columns.append(f"regexp_replace({text}, {parameters.bind(TIME_OF_DAY)}, '') AS x{slot}")
            elif key not in numbers:
                columns.append(f"{text if stored and (stored == 'DECIMAL' or key.role == 'copy') else cell} AS x{slot}")
            elif not self.sets_aside(key):
                columns.append(f"nullif(CAST({cell} AS DOUBLE), 'nan') AS x{slot}")
            else:
                number, plain = (f"CAST({cell} AS DOUBLE)", []) if stored else self._parse(key, text, parameters)
                plain.append(f"abs(n{slot}) < {LARGEST}")
                if key.role == "weight":
                    plain += [f"n{slot} >= 0", *(f"n{slot} <> {parameters.bind(mark)}" for mark in key.marks)]
                parsed.append(f"{number} AS n{slot}, coalesce({' AND '.join(plain)}, false) AS plain{slot}")
                columns.append(f"CASE WHEN plain{slot} THEN n{slot} END AS x{slot}")
                columns.append(f"CASE WHEN NOT plain{slot} THEN {text} END AS t{slot}")
        rows = reader.select(parameters, list(self.positions.values()), self.piece.rows)
        first = "" if limit is None else f" LIMIT {limit}"
        return f"(SELECT {', '.join(columns)} FROM (SELECT {', '.join(parsed)} FROM {rows}{first}))"

    def sets_aside(self, key: Key) -> bool:
        """Whether a column of numbers may hold cells that are not plain. A weight below 0 is one."""
        return key.role == "weight" or not self.piece.reader.number_type(self.positions[key])

    def stored(self, key: Key, numbers: pd.Series) -> pd.Series:
        """What ``sql`` gave as doubles, in the precision that the file stores them in."""
        return numbers.astype(f"f{self.piece.reader.float_size(self.positions[key])}")

    def others(self, key: Key, plain: pd.Series, texts: pd.Series | None) -> pd.Series:
        """The cells that were set aside, read with the decimal mark that the ``plain`` ones had."""
        if texts is None or not texts.notna().any():
            return pd.Series(np.full(len(plain), np.nan))
        reader = self.piece.reader
        if any(text.rstrip().endswith("%") for text in texts.cat.categories):
            refuse_beside_percentages(key.name, plain.to_numpy())
        pointed = reader.number_type(self.positions[key]) or (plain > np.floor(plain)).any()
        mark = self._mark(key) or ("." if pointed else None)
        return with_words(*read_numbers(key.name, texts, mark, reader.usual_decimal))

    def whole(self, key: Key, plain: pd.Series, texts: pd.Series | None) -> pd.Series:
        """One column of numbers again, which holds text only where a cell is no number at all."""
        numbers = self.stored(key, plain)
        numbers = pd.Series(widened(numbers, key.edges)) if key.is_number else numbers
        if texts is None or not texts.notna().any():
            return numbers
        others = self.others(key, plain, texts)
        return others.where(others.notna(), np.asarray(numbers, dtype=float))

    def _mark(self, key: Key) -> str | None:
        reader, position = self.piece.reader, self.positions[key]
        return None if reader.number_type(position) else self.decimal or evident_decimal(reader.first_cells(position))

    def _parse(self, key: Key, text: str, parameters: Parameters) -> tuple[str, list[str]]:
        """SQL for a text's number, and for the conditions under which that is surely what it says."""
        mark = self._mark(key)
        # DuckDB reads 18_24 as 1824.
        plain = [f"NOT contains({text}, '_')"]
        if not mark and not self.piece.reader.usual_decimal:
            plain.append(f"NOT regexp_full_match({text}, {parameters.bind(AMBIGUOUS_POINT)})")
        if not key.is_number:
            plain.append(rf"NOT regexp_matches({text}, '^\s*0\d')")
        pointed = f"replace(replace({text}, '.', '?'), ',', '.')" if mark == "," else text
        return f"TRY_CAST({pointed} AS DOUBLE)", plain
