"""The parts that a ``by`` column divides the rows into: its values, or for dates their periods."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fairaudit.columns.cells import Cells, People, distinct_texts
from fairaudit.columns.groups import Attribute, encode_attribute
from fairaudit.columns.kinds import kind_of_texts
from fairaudit.columns.roles import Key
from fairaudit.errors import InputError, opt

#: Each part is audited and shown on its own.
MAX_PARTS = 250

_PERIODS = {"day": ("D", "%Y-%m-%d"), "month": ("M", "%Y-%m"), "quarter": ("Q", "%Y Q%q"), "year": ("Y", "%Y")}
_FEW_DAYS = 12


def read_parts(key: Key, column: pd.Series, cells: Cells, people: People) -> tuple[Attribute, str | None]:
    """The parts, and their period if they are stretches of time. Those come in order."""
    period = key.period
    if period or _holds_dates(column):
        days = cells.days(key.name, column, people)
        period = period or _fitting_period(days)
        frequency, form = _PERIODS[period]
        codes, found = pd.factorize(days.dt.to_period(frequency), sort=True)
        parts = Attribute(key.name, tuple(found.strftime(form)), codes)
    else:
        parts = replace(encode_attribute(key.name, column, cells, people, lenient=True), merged={})
    if len(parts.groups) > MAX_PARTS:
        fix = f"Choose a longer period, as in {opt('per', 'year')}" if period else "Use fewer"
        raise InputError(
            f"{key.name} has {len(parts.groups):,} values, and {opt('by')} takes up to {MAX_PARTS}. {fix}, or compare "
            f"within them all at once with {opt('control')}."
        )
    return parts, period


def _holds_dates(column: pd.Series) -> bool:
    if column.dtype.kind in "biufM":
        return bool(column.dtype.kind == "M")
    texts = [text for text in distinct_texts(column.iloc[:2_000])[1] if text]
    return bool(texts) and kind_of_texts(texts, np.ones(len(texts))) == "date"


def _fitting_period(days: pd.Series) -> str:
    """A few dates are snapshots, and stay apart. Otherwise the shortest period that gives a readable trend."""
    if days.nunique() <= _FEW_DAYS:
        return "day"
    months = (days.max() - days.min()).days / 30.4
    return "month" if months <= 18 else "quarter" if months <= 60 else "year"
