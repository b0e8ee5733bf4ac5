"""Tell a column that names people or rows from one that describes them.

A file is often in order of outcome or of date, so a learner can read the label from an identifier.
"""

import re

import numpy as np
import pandas as pd

from fairaudit.columns.column import Column

#: With fewer different values, a column is a set of categories, whatever its name.
_FEWEST_VALUES = 20
#: A named identifier has at most this many rows for each value. ``branch_id`` has more.
_ROWS_EACH = 12
#: Without a telling name, it takes this many values to show that numbers count off the rows.
_FEWEST_SERIALS = 100

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|#")
_NUMBER = "(?:no|nr|nbr|num|number|code|key|#)"
_NAMES = re.compile(
    "^(?:id|unnamed)(?: |$)|(?:^| )(?:"
    "id|ids|uid|uuid|guid|identifier|index|idx|serial|seq|seqn|ref|ssn|nino|mrn|ein|iban|passport|"
    "phone|telephone|tel|mobile|fax|email|name|surname|firstname|lastname|fullname|username"
    f")(?: {_NUMBER})?$|(?:^| )(?:"
    "account|acct|applicant|application|app|candidate|card|case|claim|client|contract|customer|cust|employee|emp|"
    "encounter|inmate|insurance|invoice|licen[cs]e|loan|member|order|patient|person|phone|policy|record|reference|"
    "respondent|row|security|student|subject|ticket|transaction|user"
    f") ?(?:id|{_NUMBER})$"
)
_TIME = re.compile("time|date|epoch|stamp|(?:^| )(?:ts|at)$")


def named_like_identifier(name: str) -> bool:
    """Whether a column's name is that of an identifier.

    >>> [named_like_identifier(name) for name in ("patient_nbr", "CustomerID", "phone_calls", "paid")]
    [True, True, False, False]
    """
    return bool(_NAMES.search(_words(name)))


def is_identifier(values: pd.Series) -> bool:
    """Whether a column names people or rows, even if some values repeat. The order of the rows plays no part.

    >>> is_identifier(pd.Series([*range(50), 7], name="id")), is_identifier(pd.Series(range(50), name="age"))
    (True, False)
    """
    if values.dtype.kind in "bmM":
        return False
    column, name = Column(values), str(values.name)
    if column.numeric:
        known = column.numbers[~column.missing]
        if not len(known) or known.max() < known.min() + _FEWEST_VALUES - 1 or (known != np.floor(known)).any():
            return False
        distinct, sizes = np.unique(known, return_counts=True)
    else:
        codes, texts = column.distinct
        sizes = np.bincount(codes + 1)[1:]
    if len(sizes) < _FEWEST_VALUES or sizes.sum() > _ROWS_EACH * len(sizes):
        return False
    if named_like_identifier(name):
        return True
    # Where every row was copied, the copies do not make an identifier any less of one.
    unique = len(sizes) >= 0.95 * sizes.sum() / sizes.min()
    if not column.numeric:
        prose = np.mean([len(str(text).split()) for text in texts[:1000]]) > 3
        return bool(unique and not prose and (sizes.min() == 1 or len(sizes) >= _FEWEST_SERIALS))
    # Measurements that crowd into so short a range would often repeat.
    serial = unique and len(sizes) >= max(_FEWEST_SERIALS, 0.3 * (distinct[-1] - distinct[0]))
    one_width = 1e8 <= distinct[0] < distinct[-1] < 10 ** np.ceil(np.log10(distinct[0] + 1))
    return bool(serial or (one_width and 2 * len(sizes) >= sizes.sum() and not _TIME.search(_words(name))))


def _words(name: str) -> str:
    return " ".join(_WORD.findall(name)).lower()
