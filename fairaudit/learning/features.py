"""One column of an encoded matrix: how it is read from the user's column, named, and written in SQL."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.column import Column, Matching
from fairaudit.learning.sql import Sql

_EPOCH = pd.Timestamp(0)
_DAY = pd.Timedelta(days=1)
LARGEST = 1e150  # its square is still finite

Kind = Literal["number", "date", "boolean", "value", "among", "missing"]


@dataclass(frozen=True)
class Feature:
    """One column of the matrix.

    A "number" or a "date" (in days) is ``(x - center) / scale``, with ``fill`` for a missing x and with
    infinities taken as ``low`` and ``high``. The other kinds are 1 where a "boolean" is true, where text
    is the ``value`` or "among" the ``values`` (in which "" is a missing cell), and where a cell is "missing".
    ``share`` is how often that was so in training.
    """

    column: str
    kind: Kind
    value: str = ""
    center: float = 0.0
    scale: float = 1.0
    fill: float = 0.0
    low: float = 0.0
    high: float = 0.0
    share: float = 0.0
    matching: Matching = "text"
    values: tuple[str, ...] = ()

    @property
    def continuous(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def name(self) -> str:
        return self.column if self.continuous else self.condition(True)

    def condition(self, holds: bool) -> str:
        """An indicator, or its negation, in words."""
        if self.kind == "value":
            return f"{self.column} {'=' if holds else '≠'} {self.value}"
        if self.kind == "among":
            return f"{self.column} is {'' if holds else 'not '}one of {', '.join(v or 'missing' for v in self.values)}"
        return f"{self.column} is {'' if holds else 'not '}{'true' if self.kind == 'boolean' else 'missing'}"

    def show(self, number: float) -> str:
        """A number or a date of the user's column, as they would write it."""
        if self.kind == "date":
            return str((_EPOCH + number * _DAY).round("s")).removesuffix(" 00:00:00")
        return f"{number:.15g}"

    def read(self, column: Column) -> NDArray[Any]:
        """The feature of each row, in the user's own units."""
        if self.kind == "missing":
            return column.missing
        if self.kind == "value":
            return column.equals(self.value, self.matching)
        if self.kind == "among":
            return (column.find(self.values, self.matching) >= 0) | (column.missing & ("" in self.values))
        if self.kind == "boolean":
            return np.asarray(column.numbers == 1)
        numbers = np.nan_to_num(as_numbers(column), nan=self.fill, neginf=self.low, posinf=self.high)
        return np.asarray(np.clip(numbers, -LARGEST, LARGEST))

    def standardised(self, values: NDArray[Any]) -> NDArray[Any]:
        """What ``read`` gave, as estimators get it: far beyond any training value, but within 32-bit floats."""
        return np.clip((values - self.center) / self.scale, -1e30, 1e30) if self.continuous else values

    def sql(self, columns: Sql) -> str:
        """The same in SQL: a number, or a condition for an indicator."""
        if self.continuous:
            return f"COALESCE({columns.number(self.column)}, {Sql.double(self.fill)})"
        if self.kind == "boolean":
            return columns.equals(self.column, True)
        values = {"value": (self.value,), "among": self.values}.get(self.kind, ("",))
        return columns.among(self.column, values, self.matching)

    def sql_above(self, columns: Sql, cut: float) -> str:
        """An SQL condition: the feature is above a cut."""
        if not self.continuous:
            return self.sql(columns)
        shown = _EPOCH + (cut * _DAY).round("us") if self.kind == "date" else cut
        # A missing cell goes where ``fill`` does.
        if self.fill > cut:
            return Sql.negated(columns.compare(self.column, "<=", shown))
        return columns.compare(self.column, ">", shown)


def as_numbers(column: Column) -> NDArray[np.float64]:
    """Numbers and booleans as they are, and dates as days since 1970."""
    values = column.values
    return np.asarray((values - _EPOCH) / _DAY if values.dtype.kind == "M" else column.numbers, dtype=np.float64)
