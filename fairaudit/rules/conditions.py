"""Conditions on one column, and rules: conjunctions of conditions with a label."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.column import KEYS, Column, Columns, Matching
from fairaudit.errors import InputError
from fairaudit.learning import Sql

_SYMBOLS = {"<=": "≤", ">": ">", "==": "=", "!=": "≠", "missing": "is missing", "present": "is not missing"}


@dataclass(frozen=True)
class Condition:
    """A test of one column, such as ``Condition("age", ">", 25)``.

    The operator is one of ``<=``, ``>``, ``==``, ``!=``, ``missing`` and ``present``. A cut is a number, or a
    date as ISO text. A missing value meets only ``missing`` and ``!=``. A category that training did not
    see meets only ``present`` and ``!=``.

    ``matching`` says which cells equal a category: those of the same "value", the same "text", in which ``01``
    is not ``1``, or the same "answer", in which ``Y`` is ``yes``.
    """

    column: str
    operator: str
    value: str | float | bool | None = None
    matching: Matching = field(default="value", compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.operator not in _SYMBOLS:
            raise InputError(f"A condition's operator is one of {', '.join(_SYMBOLS)}, not {self.operator!r}.")
        if self.operator not in ("missing", "present") and not isinstance(self.value, str | int | float):
            raise InputError(f"A condition on {self.column!r} needs text or a number, not {self.value!r}.")
        if self.matching not in KEYS:
            raise InputError(f"A condition's matching is one of {', '.join(KEYS)}, not {self.matching!r}.")

    def holds(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows meet the condition."""
        return self.on(Columns(X)[self.column])

    def on(self, column: Column) -> NDArray[np.bool_]:
        if self.operator in ("missing", "present"):
            return column.missing ^ (self.operator == "present")
        if self.operator in ("==", "!="):
            return column.equals(self.value, self.matching) ^ (self.operator == "!=")
        values = column.seconds if isinstance(self.value, str) else column.numbers
        return values > self.cut if self.operator == ">" else values <= self.cut

    def sql(self, columns: Sql) -> str:
        """The same test in SQL. It is never NULL."""
        if self.operator in (">", "<="):
            return columns.compare(self.column, self.operator, self.value)
        if self.operator in ("==", "!="):
            test = columns.equals(self.column, self.value, self.matching)
        else:
            test = columns.missing(self.column)
        return Sql.negated(test) if self.operator in ("!=", "present") else test

    @property
    def cut(self) -> float:
        """The value of a ``<=`` or ``>`` condition as a number: for a date, seconds since 1970."""
        if isinstance(self.value, str):
            return float(pd.Timestamp(self.value).timestamp())
        return float(self.value or 0)

    def __str__(self) -> str:
        words = f"{self.column} {_SYMBOLS[self.operator]}"
        return words if self.value is None else f"{words} {self.value}"


def evaluate(
    conditions: Iterable[Condition], X: pd.DataFrame, rows: NDArray[np.int64] | None = None
) -> Iterator[NDArray[np.bool_]]:
    """Yield a mask for each condition, over all rows or those at ``rows``. Neighbours share a column's reading."""
    for name, neighbours in groupby(conditions, key=lambda condition: condition.column):
        column = Columns(X)[name]
        if rows is not None:
            column = Column(pd.Series(column.values.array.take(rows), name=name, copy=False))
        for condition in neighbours:
            yield condition.on(column)


def phrase(conditions: Sequence[Condition]) -> str:
    """A conjunction in words. The cuts on one column become one range: ``25 < age ≤ 60``."""
    parts = []
    for name in dict.fromkeys(condition.column for condition in conditions):
        own = [condition for condition in conditions if condition.column == name]
        above = max((c for c in own if c.operator == ">"), key=lambda c: c.cut, default=None)
        below = min((c for c in own if c.operator == "<="), key=lambda c: c.cut, default=None)
        if above and below:
            parts.append(f"{above.value} < {below}")
        elif above or below:
            parts.append(str(above or below))
        parts += [str(condition) for condition in own if condition.operator not in (">", "<=")]
    return " and ".join(parts) or "always"


@dataclass(frozen=True)
class Rule:
    """Where every condition holds, predict ``label``: 1 for the positive class, 0 for the negative."""

    conditions: Sequence[Condition]
    label: int = 1

    def __post_init__(self) -> None:
        if self.label not in (0, 1):
            raise InputError(f"A rule's label is 0 or 1, not {self.label!r}.")
        object.__setattr__(self, "conditions", tuple(self.conditions))
        object.__setattr__(self, "label", int(self.label))

    @property
    def features(self) -> tuple[str, ...]:
        """The columns that the rule reads."""
        return tuple(dict.fromkeys(condition.column for condition in self.conditions))

    def covers(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        """Which rows meet every condition."""
        return self.on(Columns(X))

    def on(self, columns: Columns) -> NDArray[np.bool_]:
        covered = np.ones(len(columns.frame), dtype=bool)
        for condition in self.conditions:
            covered &= condition.on(columns[condition.column])
        return covered

    def sql(self, columns: Sql) -> str:
        return Sql.all_of(condition.sql(columns) for condition in self.conditions)

    def to_dict(self) -> dict[str, Any]:
        parts = [[c.column, c.operator, c.value] for c in self.conditions]
        return {"if": parts, "matching": [c.matching for c in self.conditions], "then": self.label}

    @classmethod
    def from_dict(cls, state: Mapping[str, Any]) -> Self:
        """The rule that ``to_dict`` wrote. Format 1 has no ``matching``, and compares by value."""
        pairs = zip(state["if"], state.get("matching", ["value"] * len(state["if"])), strict=True)
        return cls([Condition(name, operator, value, how) for (name, operator, value), how in pairs], state["then"])

    def __str__(self) -> str:
        return phrase(self.conditions)
