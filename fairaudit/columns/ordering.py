"""An order of the rows that depends only on what they say, so that one seed gives one result however they came."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import distinct_texts
from fairaudit.columns.spelling import fold

Hashes = NDArray[np.uint64]


def hashed_texts(column: pd.Series) -> Hashes:
    """Equal for cells that say the same, whatever their type. Empty cells give 0."""
    codes, texts = distinct_texts(column)
    folded = np.array([*(text if text.isdigit() else fold(text) for text in texts), ""], dtype=object)
    hashes: Hashes = np.where(folded == "", np.uint64(0), pd.util.hash_array(folded, categorize=False))
    return hashes[codes]


def hashed(column: pd.Series | NDArray[Any]) -> Hashes:
    column = pd.Series(column, copy=False)
    if column.dtype.kind in "mM":
        column = (column - column.min()).dt.total_seconds()
    if column.dtype.kind not in "biuf":
        return hashed_texts(column)
    numbers = np.nan_to_num(column.to_numpy(dtype=float, na_value=np.nan), nan=-1e300) + 0.0
    return np.asarray(pd.util.hash_array(numbers))


def order_by_content(columns: Iterable[pd.Series | NDArray[Any]]) -> NDArray[np.int64]:
    """The rows in the order of a hash of their cells. Rows that tie are the same in every column."""
    mixed: Any = np.uint64(0)
    for column in columns:
        mixed = pd.util.hash_array(hashed(column) + mixed * np.uint64(3))
    return np.argsort(mixed, kind="stable")
