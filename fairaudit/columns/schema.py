"""The columns that a model was trained on, and new rows brought to the same names and kinds."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from pandas.api import types

from fairaudit.columns.cells import Cells
from fairaudit.columns.codes import categorical, factorize
from fairaudit.columns.dates import date_order, looks_like_date
from fairaudit.columns.frames import as_frame
from fairaudit.columns.kinds import kind_of_texts
from fairaudit.columns.numbers import BadCell, decimal_mark, number_of
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.spelling import as_text, fold
from fairaudit.columns.unknowns import is_no_number
from fairaudit.errors import InputError
from fairaudit.spec.meaning import Meaning
from fairaudit.wording import quoted

#: A sparse matrix is made dense, and so is refused past this many cells.
MAX_SPARSE_CELLS = 500_000_000

_FEW_CODES = 50
_READ_AS = "fairaudit.read_as"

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
    if type(X).__module__.startswith("scipy.sparse"):
        if X.shape[0] * X.shape[-1] > MAX_SPARSE_CELLS:
            raise InputError(
                f"X is a sparse matrix of shape {X.shape}, over the limit of {MAX_SPARSE_CELLS:,} cells. "
                "Pass the columns as they were before one-hot encoding."
            )
        X = X.toarray()
    if hasattr(X, "collect_schema") or hasattr(X, "columns") or isinstance(X, dict):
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
    """Each training column's kind, in order: "number", "boolean", "date" or "text".

    Attributes:
        formats: The decimal mark or the order of dates of each column that was written in one. New rows are read
            likewise, though one row alone could not settle it.
        missing: The markers for unknown that were named, by column.
    """

    kinds: dict[str, str]
    named: bool
    formats: dict[str, str] = field(default_factory=dict)
    missing: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(cls, frame: pd.DataFrame, named: bool, cells: Cells | None = None, written: bool = False) -> Self:
        """``written`` is true for a file's cells, which have no types but what they say.

        A frame that ``conform`` gave passes its formats and markers on, so a model trained on it has them.
        """
        if frame.shape[1] == 0:
            raise InputError(f"X has 0 feature(s) (shape={frame.shape}) while a minimum of 1 is required.")
        formats, missing = (
            {n: v for n, v in part.items() if n in frame} for part in frame.attrs.get(_READ_AS, ({}, {}))
        )
        cells, kinds = cells or Cells(), {}
        for name, dtype in frame.dtypes.items():
            if name in cells.meaning.as_text:
                kinds[name] = "text"
            elif (kind := _evident_kind(dtype)) and (kind != "text" or (dtype == "category" and not written)):
                kinds[name] = kind
            else:
                kinds[name], form = _kind(name, frame[name], cells, written)
                formats |= {name: form} if form else {}
        missing |= {name: markers for name in kinds if (markers := cells.markers(name))}
        return cls(kinds, named, formats, missing)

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

    def conform(self, frame: pd.DataFrame, cells: Cells | None = None) -> pd.DataFrame:
        """Give each column its kind, so that a code read as 7 today matches the "7" of training."""
        cells = cells or Cells(Meaning(missing=self.missing) if self.missing else None)  # type: ignore[arg-type]
        if list(frame.columns) != list(self.kinds):
            frame = frame[list(self.kinds)]
        frame = frame.reset_index(drop=True)
        for (name, kind), dtype in zip(self.kinds.items(), frame.dtypes, strict=True):
            if _evident_kind(dtype) != kind or cells.markers(name):
                frame[name] = _CONVERTERS[kind](name, frame[name], cells, self.formats.get(name))
        if self.formats or self.missing:
            frame.attrs[_READ_AS] = self.formats, self.missing
        return frame


def _evident_kind(dtype: Any) -> str | None:
    """The kind of a column that needs no converting, where its dtype alone shows that."""
    if isinstance(dtype, np.dtype):
        return "number" if dtype.kind in "iuf" else "boolean" if dtype.kind == "b" else None
    held = dtype.categories.inferred_type if isinstance(dtype, pd.CategoricalDtype) else None
    return "text" if held == "string" or isinstance(dtype, pd.StringDtype) else None


def _kind(name: str, column: pd.Series, cells: Cells, written: bool) -> tuple[str, str | None]:
    """A column's kind, and the format that it is written in."""
    if column.dtype == "category" and not written:
        return "text", None
    inferred = types.infer_dtype(column.dropna() if column.dtype == object else column, skipna=True)
    if inferred == "complex":
        raise InputError(f"Complex data not supported: column {name!r} holds complex numbers.")
    if inferred in _INFERRED_KINDS:
        return _INFERRED_KINDS[inferred], None
    if inferred == "mixed" and all(type(v) is float or is_no_number(fold(str(v))) for v in factorize(column)[1]):
        return "number", None
    codes, texts = cells.texts(name, column)
    kind = kind_of_texts(texts, np.bincount(codes + 1, minlength=len(texts) + 1)[1:])
    if kind == "number" and not written and (codes >= 0).sum() == column.count() and _may_be_codes(texts):
        # Nothing forced these to be text, so they are meant as codes.
        kind = "text" if all(re.fullmatch(r"[-\d.eE]*\d", text) for text in texts) else kind
    try:
        form = None
        if kind == "date":
            form = date_order(name, list(filter(looks_like_date, texts)))
        elif kind == "number" and any("," in text for text in texts):
            form = cells.meaning.decimal or decimal_mark(name, texts, cells.usual_decimal)
        if not written:
            _CONVERTERS[kind](name, column, cells, form)
    except BadCell:
        if written:
            raise
        return "text", None
    return kind, form


def _may_be_codes(texts: list[str]) -> bool:
    """Few values, or two spellings of one number, as 2.1 and 2.10 are."""
    return len(texts) <= _FEW_CODES or len(set(map(number_of, texts))) < len(texts)


def _to_number(name: str, column: pd.Series, cells: Cells, decimal: str | None) -> pd.Series:
    if types.infer_dtype(column, skipna=True).startswith("timedelta"):
        return pd.to_timedelta(column) / pd.Timedelta(days=1)
    numbers = cells.numbers(name, column, decimal=decimal, infinite=column.dtype.kind == "f")
    return pd.Series(numbers.astype(np.float32) if column.dtype == np.float32 else numbers)


def _to_boolean(name: str, column: pd.Series, cells: Cells, _: str | None) -> pd.Series:
    codes, texts = cells.texts(name, column, usual=is_no_number)
    known = [{"1": True, "0": False}.get(outcome_of(text)) for text in texts]
    if None in known:
        raise BadCell(name, texts[known.index(None)], "hold true and false", "Correct it, or leave it empty")
    truth = pd.Series(pd.array([*known, None], dtype="boolean")[codes])
    return truth if truth.hasnans else truth.astype(bool)


def _to_date(name: str, column: pd.Series, cells: Cells, order: str | None) -> pd.Series:
    return cells.dates(name, column, order=order)


def _to_text(name: str, column: pd.Series, cells: Cells, _: str | None) -> pd.Series:
    """The usual spellings of unknown stay categories here: a model may learn from them as from any other."""
    if not cells.markers(name):
        if column.dtype == "category" and len(names := [*map(as_text, column.cat.categories)]) == len(set(names)):
            return column.cat.rename_categories(names)
        if types.infer_dtype(column, skipna=True) == "string":
            return column
    codes, texts = cells.texts(name, column)
    return pd.Series(categorical(texts, codes) if column.dtype == "category" else np.array([*texts, None])[codes])


_CONVERTERS: dict[str, Callable[[str, pd.Series, Cells, str | None], pd.Series]] = {
    "number": _to_number,
    "boolean": _to_boolean,
    "date": _to_date,
    "text": _to_text,
}
