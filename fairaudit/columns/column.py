"""One raw column, read as numbers, dates or categories, whichever dtype it arrives in."""

import numbers
from decimal import Decimal, InvalidOperation
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import factorize, recode
from fairaudit.columns.spelling import fold
from fairaudit.errors import InputError

_TRUTH = {"true": 1, "yes": 1, "false": 0, "no": 0}


def category_key(value: object) -> object:
    """What a category is compared by: 1, 1.0, "1", "01", True and "yes" are one value, as are "a" and "A "."""
    text = fold(str(value))
    if text in _TRUTH:
        return _TRUTH[text]
    try:
        number = Decimal(text.replace("_", " "))
    except InvalidOperation:
        return text
    return number if number.is_finite() else text


class Column:
    """The readings of a column. Each is worked out when first needed, from the distinct values alone."""

    def __init__(self, values: pd.Series) -> None:
        self.values = values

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
    def categories(self) -> tuple[NDArray[np.int64], dict[object, int]]:
        """Each row's category, or -1; and the category of each key."""
        codes, values = self.distinct
        index: dict[object, int] = {}
        merged = [index.setdefault(category_key(value), len(index)) for value in values]
        return recode(codes, merged), index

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

    def equals(self, value: object) -> NDArray[np.bool_]:
        key = category_key(value)
        if self.numeric and isinstance(key, int | Decimal) and -(2**24) < key < 2**24:
            return np.asarray(self.numbers == float(key))
        codes, index = self.categories
        return np.asarray(codes == index.get(key, -2))

    def _number(self, value: object) -> float:
        try:
            return float(value if isinstance(value, numbers.Real) else category_key(value))  # type: ignore[arg-type]
        except ValueError:
            raise self._unreadable(value, "numbers") from None

    def _unreadable(self, value: object, expected: str) -> InputError:
        return InputError(
            f"Column {self.values.name!r} holds {str(value)[:40]!r}, but the rules read it as {expected}. "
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
