"""The columns that a model was trained on, and new rows brought to the same names and kinds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from fairaudit.columns.codes import factorize
from fairaudit.columns.frames import as_frame
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.spelling import as_text
from fairaudit.errors import InputError
from fairaudit.wording import quoted

#: A sparse matrix is made dense, and so is refused past this many cells.
MAX_SPARSE_CELLS = 500_000_000

_INFERRED_KINDS = {
    "integer": "number",
    "floating": "number",
    "mixed-integer-float": "number",
    "decimal": "number",
    "timedelta": "number",
    "timedelta64": "number",
    "boolean": "boolean",
    "date": "date",
    "datetime": "date",
    "datetime64": "date",
}


def feature_frame(X: Any) -> tuple[pd.DataFrame, bool]:
    """Any table as a DataFrame, and whether its columns came with names. Those without are x0, x1, ..."""
    if sparse.issparse(X):
        if X.shape[0] * X.shape[-1] > MAX_SPARSE_CELLS:
            raise InputError(
                f"X is a sparse matrix of shape {X.shape}, over the limit of {MAX_SPARSE_CELLS:,} cells. "
                "Pass the columns as they were before one-hot encoding."
            )
        X = X.toarray()
    if hasattr(X, "columns") or isinstance(X, dict):
        frame = as_frame(X)
        named = not isinstance(X, pd.DataFrame) or list(X.columns) != list(range(X.shape[1]))
    else:
        # Rows given as lists may mix numbers and text, which only an array of objects keeps apart.
        array = np.array(X, dtype=object) if isinstance(X, list | tuple) else np.asarray(X)
        if array.ndim != 2:
            raise InputError(
                f"X must be a table with a row for each person, not an array of shape {array.shape}. "
                "Reshape your data with X.reshape(-1, 1) if it is one column."
            )
        frame, named = as_frame(array), False
    if not named:
        frame = frame.set_axis([f"x{position}" for position in range(frame.shape[1])], axis=1)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"X has more than one column named {quoted(repeated)}. Give each its own name.")
    return frame, named


@dataclass(frozen=True)
class Schema:
    """Each training column's kind, in order: "number", "boolean", "date" or "text"."""

    kinds: dict[str, str]
    named: bool

    @classmethod
    def of(cls, frame: pd.DataFrame, named: bool) -> Self:
        if frame.shape[1] == 0:
            raise InputError(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
        return cls({name: _evident_kind(dtype) or _kind(frame[name]) for name, dtype in frame.dtypes.items()}, named)

    def select(self, X: Any, model: str) -> pd.DataFrame:
        """The training columns of new rows: by name where both have names, and otherwise by position."""
        frame, named = feature_frame(X)
        if named and self.named:
            missing = [name for name in self.kinds if name not in frame.columns]
            if missing:
                raise InputError(
                    f"The data lacks {'columns' if missing[1:] else 'a column'} that the model was trained "
                    f"on: {quoted(missing, 12)}."
                )
        elif frame.shape[1] != len(self.kinds):
            raise InputError(
                f"X has {frame.shape[1]} features, but {model} is expecting {len(self.kinds)} features as input."
            )
        else:
            frame = frame.set_axis(list(self.kinds), axis=1)
        return self.conform(frame)

    def conform(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Give each column its kind, so that a code read as 7 today matches the "7" of training."""
        if list(frame.columns) != list(self.kinds):
            frame = frame[list(self.kinds)]
        frame = frame.reset_index(drop=True)
        for (name, kind), dtype in zip(self.kinds.items(), frame.dtypes, strict=True):
            if _evident_kind(dtype) != kind:
                frame[name] = CONVERTERS[kind](frame[name])
        return frame


def _evident_kind(dtype: Any) -> str | None:
    """The kind of a column that needs no converting, where its dtype alone shows that."""
    if isinstance(dtype, np.dtype):
        return "number" if dtype.kind in "iuf" else "boolean" if dtype.kind == "b" else None
    held = dtype.categories.inferred_type if isinstance(dtype, pd.CategoricalDtype) else None
    return "text" if held == "string" or isinstance(dtype, pd.StringDtype) else None


def _kind(column: pd.Series) -> str:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "text"
    inferred = types.infer_dtype(column.dropna() if column.dtype == object else column, skipna=True)
    if inferred == "complex":
        raise InputError(f"Complex data not supported: column {column.name!r} holds complex numbers.")
    return _INFERRED_KINDS.get(inferred, "text")


def _to_number(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iuf":
        return column
    if types.infer_dtype(column, skipna=True).startswith("timedelta"):
        return pd.to_timedelta(column) / pd.Timedelta(days=1)
    values = column if types.is_numeric_dtype(column) else column.astype(object)
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(np.float64, na_value=np.nan)
    return _whole(column, pd.Series(numbers), "numbers")


def _to_boolean(column: pd.Series) -> pd.Series:
    if column.dtype == bool:
        return column
    codes, values = factorize(column)
    known = [{"1": True, "0": False}.get(outcome_of(value)) for value in values]
    truth = _whole(column, pd.Series(pd.array([*known, None], dtype="boolean")[codes]), "true and false")
    return truth if truth.hasnans else truth.astype(bool)


def _to_date(column: pd.Series) -> pd.Series:
    values = column if types.is_datetime64_any_dtype(column) else _to_text(column).astype(object)
    dates = pd.to_datetime(values, errors="coerce", utc=True, format="ISO8601").dt.tz_localize(None)
    return _whole(column, dates, "dates such as 2020-12-31")


def _to_text(column: pd.Series) -> pd.Series:
    if isinstance(column.dtype, pd.CategoricalDtype):
        names = [as_text(value) for value in column.cat.categories]
        if len(set(names)) == len(names):
            return column.cat.rename_categories(names)
    elif types.infer_dtype(column, skipna=True) == "string":
        return column
    codes, values = factorize(column)
    return pd.Series(np.array([*map(as_text, values), None], dtype=object)[codes], dtype=object)


def _whole(column: pd.Series, converted: pd.Series, expected: str) -> pd.Series:
    """Return the converted column, unless conversion lost a value."""
    lost = converted.isna() & column.notna()
    if lost.any():
        raise InputError(
            f"Column {column.name!r} held {expected} in training, but here it holds "
            f"{as_text(column[lost].iloc[0])!r}. Correct that value, or mark it as missing."
        )
    return converted


CONVERTERS: dict[str, Callable[[pd.Series], pd.Series]] = {
    "number": _to_number,
    "boolean": _to_boolean,
    "date": _to_date,
    "text": _to_text,
}
