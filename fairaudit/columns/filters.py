"""Which rows meet a condition. It is judged here, on the cells' meaning, and never becomes SQL."""

import csv
import difflib
import operator
import re
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells, distinct_texts
from fairaudit.columns.numbers import LARGEST, number_of
from fairaudit.columns.outcomes import tokenizer
from fairaudit.columns.roles import Key
from fairaudit.errors import InputError, opt
from fairaudit.spec.roles import Condition
from fairaudit.wording import quoted, suggest

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def filter_key(condition: Condition) -> Key:
    """What a source must keep of a column, for the condition to be judged."""
    if condition.operator not in _COMPARISONS:
        return Key("filter", condition.column)
    if abs(number := number_of(condition.text)) < LARGEST:
        return Key("filter", condition.column, cuts=(number,))
    if re.fullmatch(r"\d{4}-\d\d-\d\d", condition.text) and pd.notna(pd.to_datetime(condition.text, errors="coerce")):
        return Key("filter", condition.column, period="day")
    raise InputError(f"{opt('where', str(condition))} must compare with a number, or with a date such as 2024-01-31.")


def meets(condition: Condition, column: pd.Series, rows: NDArray[np.int64], cells: Cells) -> NDArray[np.bool_]:
    """Which of these rows meet it. An unknown cell meets no comparison. ``COL=`` keeps the empty cells."""
    key = filter_key(condition)
    if compare := _COMPARISONS.get(condition.operator):
        column = column.iloc[rows]
        if key.period:
            return np.asarray(compare(cells.days(key.name, column), pd.Timestamp(condition.text)))
        return np.asarray(compare(cells.numbers(key.name, column, edges=key.cuts), key.cuts[0]))
    codes, texts = distinct_texts(column)
    token_of = partial(_token, tokenizer(texts))
    held = list(map(token_of, [*texts, ""]))
    whole = token_of(condition.text) in held
    named = [condition.text] if whole else next(csv.reader([" ".join(condition.text.split())], skipinitialspace=True))
    wanted = set(map(token_of, named))
    for value in (value for value in named if token_of(value) not in held):
        # A value may be absent from this quarter's rows. One that is nearly there is a slip, which would drop people.
        others = [text for text, token in zip(texts, held, strict=False) if token not in wanted]
        slip = isinstance(token_of(value), str) and difflib.get_close_matches(value, others[:10_000], 1, 0.75)
        if slip or (condition.operator == "=" and not wanted & set(held)):
            raise InputError(
                f"{opt('where')} names {quoted([value])}, which {key.name} never is. {suggest(value, others)}"
            )
    found: NDArray[np.bool_] = np.array([token in wanted for token in held])[codes[rows]]
    return found if condition.operator == "=" else ~found


def _token(spelling: Callable[[object], str], text: str) -> Any:
    """Equal for all spellings of one value. A long code or one such as ``01`` is not a number."""
    token = spelling(text)
    return float(token) if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.\d+)?", token) else token
