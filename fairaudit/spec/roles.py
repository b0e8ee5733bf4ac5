"""Which column plays which part, and which rows count."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairaudit.errors import InputError, opt
from fairaudit.spec import values
from fairaudit.spec.options import Options, option

PERIODS = ("day", "month", "quarter", "year")

_CONDITION = re.compile(r"(.+?)(!=|<=|>=|==?|<|>)(.*)", re.DOTALL)


@dataclass(frozen=True)
class Condition:
    """``state=Ohio,Iowa``: a column, one of = != < <= > >=, and the text after it."""

    column: str
    operator: str
    text: str

    def __str__(self) -> str:
        return f"{self.column}{self.operator}{self.text}"


def _condition(given: Any) -> Condition:
    if isinstance(given, Condition):
        return given
    if not (parts := _CONDITION.fullmatch(values.text(given))):
        raise ValueError("must be COL=A,B or COL!=A,B, or compare a column with <, <=, > or >=")
    return Condition(parts[1].strip(), parts[2].replace("==", "="), parts[3].strip())


def _column(help: str) -> Any:
    return option(None, values.text, help, "COL")


def _columns(help: str) -> Any:
    return option((), values.several(values.text), help, "COL", repeatable=True)


@dataclass(frozen=True, kw_only=True)
class Roles(Options):
    """Names as they were typed, which may end in cuts: ``age:25,60``. ``pipeline.binding`` settles them."""

    sensitive: tuple[str, ...] = _columns("A column of groups. age:25,60 cuts a number into bands.")
    label: str | None = _column("The true outcome. mark:9 is positive above 9.")
    prediction: tuple[str, ...] = _columns("A model's decisions. mark:9 is positive above 9.")
    score: tuple[str, ...] = _columns("A model's scores.")
    model: tuple[Path, ...] = option(
        (), values.several(values.path), "A saved model, applied to DATA.", "FILE", repeatable=True
    )
    control: tuple[str, ...] = _columns("Compare like with like, within this column's strata.")
    by: str | None = _column("Audit the rows of each value apart. On a date, add :month, :quarter or :year.")
    per: str | None = option(
        None,
        values.choice(*PERIODS),
        "The stretch of time that divides dates. By default it fits their span.",
        "|".join(PERIODS[1:]),
    )
    weight: str | None = _column("Sampling weights.")
    count: str | None = _column("How many people each row stands for.")
    person: str | None = _column("Whose row it is, where people have several.")
    where: tuple[Condition, ...] = option(
        (), values.several(_condition), "Keep these rows. Also !=, <, <=, > and >=.", "COL=A,B", repeatable=True
    )
    drop: tuple[str, ...] = _columns("A column that is not a feature.")
    feature: tuple[str, ...] = _columns("Train on this column, though it would be left out.")

    def check(self) -> None:
        super().check()
        if self.weight and self.count:
            raise InputError(f"Give sampling weights ({opt('weight')}) or counts of people ({opt('count')}), not both.")
        if self.person and self.count:
            raise InputError(f"With {opt('count')} a row is many people, so it cannot have a {opt('person')}.")
