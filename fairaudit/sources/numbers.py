"""Numbers written as text. One SQL expression reads them, so an audit and a learner cannot disagree."""

import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.errors import InputError
from fairaudit.sources.cells import looks_numeric, quote
from fairaudit.sources.engine import Connection, Parameters
from fairaudit.sources.formats.base import trimmed_sql

#: Sums and squares of numbers below this cannot overflow.
LARGEST = 1e100

_SPACERS = " '’\u00a0\u202f"


def number_sql(column: str, decimal: str | None, parameters: Parameters) -> str:
    """SQL for the number in a text cell, or NULL.

    "1,234" is two different numbers in two countries, so thousands are read only once `decimal` is given.
    """
    text = f"replace({trimmed_sql(column, parameters)}, '−', '-')"
    if decimal is None:
        return f"coalesce(TRY_CAST({column} AS DOUBLE), TRY_CAST({text} AS DOUBLE))"
    marks = f"[{'.' if decimal == ',' else ','}{_SPACERS}]"
    grouped = parameters.bind(rf"[-+]?[1-9]\d{{0,2}}({marks}\d{{3}})+([{decimal}]\d*)?")
    bare = f"regexp_replace({text}, {parameters.bind(marks)}, '', 'g')"
    forms = (column, f"CASE WHEN regexp_full_match({text}, {grouped}) THEN {bare} ELSE {text} END")
    return f"coalesce({', '.join(plain_number_sql(form, decimal) for form in forms)})"


def plain_number_sql(text: str, decimal: str | None) -> str:
    """The same for a number with no padding or thousands marks. Where it gives one, `number_sql` agrees."""
    pointed = f"replace(replace({text}, '.', '?'), ',', '.')" if decimal == "," else text
    return f"TRY_CAST({pointed} AS DOUBLE)"


def parse_numbers(connection: Connection, texts: list[str], decimal: str | None) -> NDArray[np.float64]:
    """Each text as a float, with NaN for a word."""
    if not texts:
        return np.empty(0)
    parameters = Parameters()
    connection.register("texts", pd.DataFrame({"cell": pd.Series(texts, dtype=object)}))
    sql = f"SELECT coalesce({number_sql('cell', decimal, parameters)}, 'nan') AS number FROM texts"
    return np.asarray(connection.execute(sql, parameters.values).fetchnumpy()["number"], dtype=np.float64)


def not_a_number(name: str, text: str, place: str, decimal: str | None, also: str = "") -> InputError:
    """The error for a cell that should be a number. `also` is a further way out."""
    if not looks_numeric(text):
        fix = "Correct it, or pass it to --missing if it means unknown"
    elif re.search("[%$€£¥]", text):
        fix = "Save the column as plain numbers, without the sign"
    elif decimal is None and re.search(f"[,{_SPACERS}]|[.].*[.]", text):
        fix = "Pass --decimal , if a comma marks decimals, or --decimal . if a point does"
    else:
        fix = "Correct it" + (f", or check --decimal {decimal}" if decimal else "")
    return InputError(f"{quote(name)} must hold numbers, but {place} has {quote(text)}. {fix}{also}.")
