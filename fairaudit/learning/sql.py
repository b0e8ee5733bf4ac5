"""The parts of a model's SQL expression: names and values quoted, and cells read as the model reads them."""

import math
import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairaudit.columns.column import KEYS, Matching
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.spelling import as_text, tidy
from fairaudit.errors import InputError
from fairaudit.learning.withholding import Finding

_ANSWERS = {"1": ("1", "true", "t", "yes", "y"), "0": ("0", "false", "f", "no", "n")}
_ASCII_LOWER = str.maketrans(string.ascii_uppercase, string.ascii_lowercase)
#: Databases limit the depth of an expression, so a longer chain is bracketed into parts.
_CHAIN = 50
_DAYS_BEFORE_MONTH = (306, 337, 0, 31, 61, 92, 122, 153, 184, 214, 245, 275)  # in a year that starts in March


@dataclass(frozen=True)
class Sql:
    """A model's columns in SQL. Every condition is true or false, and never NULL.

    Attributes:
        kinds: Each column's kind: "number", "boolean", "date" or "text".
        pools: The values that the model reads as one, by column.
        markers: The values that stand for a missing one, by column.

    >>> columns = Sql({"job": "text", "age": "number"})
    >>> print(Sql.all_of([columns.equals("job", "Chef d'équipe"), columns.compare("age", ">", 30)]))
    (COALESCE(LOWER(TRIM("job")), '') IN ('chef d''Équipe', 'chef d''équipe') AND ("age" > 30) IS TRUE)
    """

    kinds: Mapping[str, str]
    pools: Mapping[str, Finding] = field(default_factory=dict)
    markers: Mapping[str, Sequence[str]] = field(default_factory=dict)

    def equals(self, name: str, value: object, matching: Matching = "text") -> str:
        """Whether a cell holds a value, whatever its case and the spaces around it."""
        if self.kinds[name] == "number":
            return self.compare(name, "=", float(value))  # type: ignore[arg-type]
        return self.among(name, [as_text(value)], "answer" if self.kinds[name] == "boolean" else matching)

    def missing(self, name: str) -> str:
        """Whether a cell is NULL, blank, or a marker for a missing value."""
        return self.among(name, [""])

    def among(self, name: str, values: Sequence[str], matching: Matching = "text") -> str:
        """Whether a cell holds any of some text values, of which "" is a missing cell."""
        if self.kinds[name] in ("number", "date"):
            return f"{self._cell(name)} IS NULL"
        if pool := self.pools.get(name):
            members, pooled = [value or "" for value in pool.values], KEYS[matching](pool.pooled)
            inside = any(KEYS[matching](value) == pooled for value in values)
            values = [value for value in values if KEYS[matching](value) != pooled and value not in members]
            values, matching = values + members * inside, pool.matching
        markers = self.markers.get(name, ()) if "" in values else ()
        return self._among(name, [*values, *markers], matching) if values else "FALSE"

    def compare(self, name: str, operator: str, cut: Any) -> str:
        """Whether a number or a date stands so to a cut. It is false where the cell is missing."""
        if self.kinds[name] == "date":
            return f"({self._cell(name)} {operator} {self.literal(str(pd.Timestamp(cut)))}) IS TRUE"
        return f"({self.number(name)} {operator} {self.literal(cut)}) IS TRUE"

    def number(self, name: str) -> str:
        """A cell as a number, or NULL. A date counts in days since 1970."""
        cell, pool = self._cell(name), self.pools.get(name)
        if self.kinds[name] == "date":
            return _days(cell)
        if self.kinds[name] == "boolean":
            return self.case([(self.equals(name, True), "1"), (self.equals(name, False), "0")], "NULL")
        if pool is None or pool.span is None:
            return cell
        ends = zip((">=", "<="), pool.span, strict=True)
        inside = self.all_of(f"{cell} {operator} {self.literal(end)}" for operator, end in ends if end is not None)
        return self.case([(inside, self.literal(pool.pooled))], cell)

    @staticmethod
    def literal(value: Any) -> str:
        """Text, a number or a truth value."""
        value = value.item() if hasattr(value, "item") else value
        if isinstance(value, bool):
            return str(value).upper()
        if not isinstance(value, int | float):
            return _quoted(str(value), "'")
        if not math.isfinite(value):
            raise InputError(f"The model holds the number {value}, which SQL cannot.")
        return as_text(value) if abs(value) < 1e15 and float(f"{value:.12g}") == value else Sql.double(value)

    @staticmethod
    def double(value: float) -> str:
        """A number that databases take as floating-point, so that arithmetic on it is not done in decimals."""
        text = repr(float(value)).upper()
        return text if "E" in text else f"{text}E0"

    @staticmethod
    def negated(condition: str) -> str:
        return f"NOT ({condition})"

    @staticmethod
    def all_of(conditions: Iterable[str]) -> str:
        return _chain(list(conditions), " AND ", "TRUE")

    @staticmethod
    def any_of(conditions: Iterable[str]) -> str:
        return _chain(list(conditions), "\n  OR ", "FALSE")

    @staticmethod
    def sum(terms: Iterable[str]) -> str:
        return _chain(list(terms), "\n  + ", "0")

    @staticmethod
    def case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
        """The result of the first (condition, result) whose condition holds."""
        lines = [f"WHEN {condition} THEN {result}" for condition, result in branches]
        apart = "\n  " if len(lines) > 2 else " "
        return apart.join(["CASE", *lines, f"ELSE {otherwise} END"]) if lines else otherwise

    def _cell(self, name: str) -> str:
        cell = _quoted(name, '"')
        if self.kinds[name] == "number":
            for marker in pd.to_numeric(pd.Series(self.markers.get(name, ()), dtype=object), errors="coerce").dropna():
                cell = f"NULLIF({cell}, {self.literal(marker)})"
        return cell

    def _among(self, name: str, values: Sequence[object], matching: Matching) -> str:
        spellings: set[str] = set()
        for value in values:
            text = tidy(as_text(value))
            spellings |= {text.lower(), *(() if matching == "text" else _ANSWERS.get(outcome_of(text), ()))}
            # Some databases lower the letters of ASCII only.
            spellings |= {form.translate(_ASCII_LOWER) for form in (text, text.upper(), text.capitalize())}
        whole = {text for text in spellings if text.removeprefix("-").isdecimal()}
        cell = self._cell(name)
        if any(text in ("", "true", "false") or text.lstrip("-")[:1].isdecimal() for text in spellings):
            # The database may hold these as numbers or as truth values.
            cell = f"CAST({cell} AS VARCHAR(4000))"
        listed = ", ".join(map(self.literal, sorted(spellings | {f"{text}.0" for text in whole})))
        return f"COALESCE(LOWER(TRIM({cell})), '') IN ({listed})"


def _quoted(text: str, mark: str) -> str:
    if "\0" in text:
        raise InputError(f"{text!r} holds a null character, which SQL cannot.")
    return mark + text.replace(mark, 2 * mark) + mark


def _chain(parts: list[str], between: str, empty: str) -> str:
    if len(parts) > _CHAIN:
        return _chain(
            [_chain(parts[i : i + _CHAIN], between, empty) for i in range(0, len(parts), _CHAIN)], between, ""
        )
    return f"({between.join(parts)})" if len(parts) > 1 else parts[0] if parts else empty


def _days(cell: str) -> str:
    """Databases share no arithmetic on dates, so this reads the digits of the date's ISO text."""
    year, month, day, *time = (
        f"CAST(NULLIF(SUBSTRING(CAST({cell} AS VARCHAR(40)), {start}, {length}), '') AS INTEGER)"
        for start, length in ((1, 4), (6, 2), (9, 2), (12, 2), (15, 2), (18, 2))
    )
    year = f"({year} - CASE WHEN {month} < 3 THEN 1 ELSE 0 END)"
    leaps = [f"({year} - {year} % {every}) / {by}" for every, by in ((4, 4), (100, -100), (400, 400))]
    before = " ".join(f"WHEN {number} THEN {days}" for number, days in enumerate(_DAYS_BEFORE_MONTH, start=1))
    parts = [f"COALESCE({part}, 0) / {per_day}E0" for part, per_day in zip(time, (24, 1440, 86400), strict=True)]
    return f"({' + '.join([f'365 * {year}', *leaps, f'CASE {month} {before} END', day, *parts])} - 719469)"
