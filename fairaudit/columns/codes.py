"""A column as integer codes into its distinct values, so that each value is read once."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

# What a column of groups or outcomes is expected to stay under. More is only slower.
_FEW_VALUES = 2048


def factorize(column: pd.Series) -> tuple[NDArray[np.int64], Any]:
    """Codes and distinct values, with -1 for a null. A cell that holds a list or a dict counts as its text."""
    if len(column) > _FEW_VALUES and isinstance(column.dtype, pd.CategoricalDtype):
        codes = column.array.codes.astype(np.int64)
        used = np.bincount(codes + 1, minlength=len(column.dtype.categories) + 1)[1:] > 0
        return codes if used.all() else recode(codes, used.cumsum() - 1), column.dtype.categories[used]
    if len(column) > _FEW_VALUES and isinstance(column.dtype, np.dtype) and column.dtype.kind in "biu":
        cells = column.to_numpy()
        if (cells.min(), cells.max()) == (0, 1):
            return cells.astype(np.int64), pd.Index([0, 1], dtype=np.int64).astype(cells.dtype)
    if len(column) > _FEW_VALUES and (column.dtype == object or getattr(column.dtype, "storage", "") == "python"):
        # Readers and indexing reuse one object for equal text, and an address is quicker to hash than text.
        addresses = np.frombuffer(np.asarray(column.array).tobytes(), dtype=np.intp)
        if len(pd.unique(addresses[:_FEW_VALUES])) < _FEW_VALUES / 2:
            ids, example = number_distinct(addresses)
            codes, values = _factorize(column.iloc[example])
            return codes[ids], values
    return _factorize(column)


def _factorize(column: pd.Series) -> tuple[NDArray[np.int64], Any]:
    try:
        column = column.astype(np.float32) if column.dtype == np.float16 else column
        codes, values = pd.factorize(column, size_hint=_FEW_VALUES)
    except TypeError:
        codes, values = pd.factorize(column.map(str, na_action="ignore"))
    return codes, values


def number_distinct(values: NDArray[Any]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Number some integers in order of first appearance. Returns each one's number, and a position of each."""
    ids, seen = pd.factorize(values, size_hint=_FEW_VALUES)
    example = np.empty(len(seen), dtype=np.int64)
    example[ids] = np.arange(len(ids))
    return ids, example


def recode(codes: NDArray[Any], new: Any) -> NDArray[np.int64]:
    """Look each code up in ``new``. The code -1 stays -1."""
    return np.asarray(np.append(np.asarray(new, dtype=np.int64), -1)[codes])


def categorical(texts: Sequence[str], codes: NDArray[Any]) -> pd.Categorical:
    """The text at each code, where equal texts are one category and the code -1 is missing."""
    merged, categories = pd.factorize(np.array(texts, dtype=object))
    codes = codes if len(categories) == len(merged) else recode(codes, merged)
    return pd.Categorical.from_codes(codes, pd.Index(categories, dtype=object), validate=False)


def combine(columns: Iterable[tuple[NDArray[Any], int]]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Number the combinations that occur among columns of (codes from -1 up, how many codes from 0 up).

    Returns each row's combination, and one row of each combination.
    """
    joint: Any = 0
    span = 1
    for codes, size in columns:
        if span * (size + 1) >= 2**62:
            joint, seen = pd.factorize(joint)
            span = len(seen)
        joint *= size + 1
        joint += codes
        span *= size + 1
    return number_distinct(joint)


def stacked(parts: Sequence[pd.Series]) -> pd.Series:
    """Parts of a column, one after another. No value changes, whatever types they are stored in."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if len({part.dtype.kind for part in parts}) == 1 and not any(part.dtype == "category" for part in parts):
        return pd.concat(parts, ignore_index=True)
    if not any(part.dtype == "category" for part in parts):
        return pd.concat([part.astype(object) for part in parts], ignore_index=True)
    coded = [factorize(part) for part in parts]
    starts = np.cumsum([0, *(len(values) for _, values in coded)])
    codes = [np.where(codes < 0, -1, codes + start) for (codes, _), start in zip(coded, starts, strict=False)]
    return pd.Series(categorical([value for _, values in coded for value in values.tolist()], np.concatenate(codes)))
