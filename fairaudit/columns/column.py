"""One feature's cells, read as numbers, dates or categories, whichever dtype they arrive in."""

import numbers
from collections.abc import Callable, Sequence
from decimal import Decimal, InvalidOperation
from functools import cached_property
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import factorize, recode
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.spelling import as_text, fold, tidy
from fairaudit.errors import InputError

#: How categories are compared. Case and spacing never matter. As "text", ``01`` is not ``1``, and ``N`` is not
#: ``F``. As an "answer", ``Y``, ``Yes``, ``true`` and ``1`` are also one. By "value", whatever is the same
#: number is, with ``yes`` and ``true`` as 1.
Matching = Literal["text", "answer", "value"]

_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}
#: Beside yes and no, a column of answers may hold this many others, such as "maybe" and "not asked".
_OTHER_ANSWERS = 3


def _value_of(cell: object) -> object:
    text = fold(str(cell))
    if text in _TRUTH:
        return _TRUTH[text]
    try:
        number = Decimal(text.replace("_", " "))
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


#: For each way of matching, what a category is compared by.
KEYS: dict[str, Callable[[object], object]] = {
    "text": lambda cell: fold(as_text(cell)),
    "answer": outcome_of,
    "value": _value_of,
}


class Column:
    """The readings of a column. Each is worked out when first needed, from the distinct values alone.

    A model keeps the training column's ``matching``, and gives it to ``equals`` or ``find`` for new rows. So no
    row's reading depends on the rows beside it.
    """

    def __init__(self, values: pd.Series) -> None:
        self.values = values
        self._keyed: dict[str, tuple[NDArray[np.int64], dict[object, int]]] = {}

    @cached_property
    def distinct(self) -> tuple[NDArray[np.int64], list[Any]]:
        """Each row's index into the distinct values, or -1 where it is missing or blank; and those values."""
        codes, found = factorize(self.values)
        values = found.tolist()
        kept = np.array([not isinstance(value, str) or bool(value.strip()) for value in values], dtype=bool)
        if kept.all():
            return codes, values
        return recode(codes, np.where(kept, np.cumsum(kept) - 1, -1)), list(compress(values, kept))

    @cached_property
    def matching(self) -> Matching:
        """Whether these are answers, or text in which a letter such as N is a code like any other."""
        values = self.distinct[1]
        if len(values) > 100:
            return "text"
        spelt, outcomes = set(map(KEYS["text"], values)), set(map(outcome_of, values))
        answers, others = outcomes & {"0", "1"}, outcomes - {"0", "1"}
        letters_clash = len(spelt & {"0", "f", "n"}) > 1 or len(spelt & {"1", "t", "y"}) > 1
        return "answer" if len(others) <= _OTHER_ANSWERS * (len(answers) == 2) and not letters_clash else "text"

    @property
    def categories(self) -> tuple[NDArray[np.int64], dict[object, int]]:
        """Each row's category, or -1; and the category of each key, under the column's own matching."""
        return self._categories(self.matching)

    @cached_property
    def sizes(self) -> NDArray[np.int64]:
        """The rows in each category."""
        codes, index = self.categories
        return np.bincount(codes + 1, minlength=len(index) + 1)[1:]

    @cached_property
    def names(self) -> list[str]:
        """The commonest spelling of each category, whatever the order of the rows."""
        (codes, values), (merged, index) = self.distinct, self.categories
        rows = np.bincount(codes + 1, minlength=len(values) + 1)[1:].tolist()
        category = np.empty(len(values) + 1, dtype=np.int64)
        category[codes] = merged
        spelt = [tidy(as_text(value)) for value in values]
        commonest = {category[i]: spelt[i] for i in sorted(range(len(values)), key=lambda i: (rows[i], spelt[i]))}
        return [commonest[code] for code in range(len(index))]

    @property
    def numeric(self) -> bool:
        """Whether the dtype itself holds numbers or booleans."""
        return self.values.dtype.kind in "biuf"

    @cached_property
    def missing(self) -> NDArray[np.bool_]:
        if self.values.dtype.kind in "mM":
            return np.asarray(self.values.isna())
        return np.isnan(self.numbers) if self.numeric else self.distinct[0] < 0

    @cached_property
    def numbers(self) -> NDArray[np.floating[Any]]:
        """NaN where missing. float32 stays so, so that a cut at 0.1 is rounded just as its 0.1 was."""
        if self.numeric:
            dtype = np.float32 if self.values.dtype.type is np.float32 else np.float64
            return np.asarray(self.values.array.to_numpy(dtype=dtype, na_value=np.nan))
        if self.values.dtype.kind == "m":
            return np.asarray(self.values / pd.Timedelta(days=1), dtype=np.float64)
        codes, values = self.distinct
        return np.array([*map(self._number, values), np.nan])[codes]

    @cached_property
    def seconds(self) -> NDArray[np.float64]:
        """Dates as seconds since 1970 in UTC, and NaN where missing."""
        if self.values.dtype.kind == "M":
            return _seconds(self.values)
        codes, values = self.distinct
        seconds = _seconds(pd.Series([str(value).strip() for value in values], dtype=object))
        if np.isnan(seconds).any():
            raise self._unreadable(values[int(np.isnan(seconds).argmax())], "dates, such as 2024-01-31")
        return np.append(seconds, np.nan)[codes]

    def equals(self, value: object, matching: Matching) -> NDArray[np.bool_]:
        """Which rows hold a value."""
        key = KEYS[matching](value)
        if self.numeric and isinstance(key, int | Decimal) and -(2**24) < key < 2**24:
            return np.asarray(self.numbers == float(key))
        codes, index = self._categories(matching)
        return np.asarray(codes == index.get(key, -2))

    def find(self, values: Sequence[object], matching: Matching) -> NDArray[np.int64]:
        """Each row's index in ``values``, or -1 where it is missing or none of them."""
        codes, index = self._categories(matching)
        places = {KEYS[matching](value): place for place, value in enumerate(values)}
        return recode(codes, [places.get(key, -1) for key in index])

    def _categories(self, matching: Matching) -> tuple[NDArray[np.int64], dict[object, int]]:
        if matching not in self._keyed:
            codes, values = self.distinct
            index: dict[object, int] = {}
            merged = [index.setdefault(key, len(index)) for key in map(KEYS[matching], values)]
            self._keyed[matching] = recode(codes, merged), index
        return self._keyed[matching]

    def _number(self, value: object) -> float:
        try:
            return float(value if isinstance(value, numbers.Real) else _value_of(value))  # type: ignore[arg-type]
        except ValueError:
            raise self._unreadable(value, "numbers") from None

    def _unreadable(self, value: object, expected: str) -> InputError:
        return InputError(
            f"Column {self.values.name!r} holds {str(value)[:40]!r}, but the model reads it as {expected}. "
            "Correct that value, or leave it empty."
        )


def _seconds(values: pd.Series) -> NDArray[np.float64]:
    dates = pd.to_datetime(values, utc=True, format="ISO8601", errors="coerce").dt.tz_localize(None)
    micro = dates.to_numpy(dtype="datetime64[us]")
    return np.asarray((micro - np.datetime64(0, "us")) / np.timedelta64(1, "s"))


class Columns(dict[str, Column]):
    """The columns of a frame by name, each read once however many conditions ask for it."""

    def __init__(self, frame: pd.DataFrame) -> None:
        super().__init__()
        self.frame = frame

    def __missing__(self, name: str) -> Column:
        if name not in self.frame.columns:
            raise InputError(f"The rules read the column {name!r}, which the data does not have.")
        self[name] = Column(self.frame[name])
        return self[name]
