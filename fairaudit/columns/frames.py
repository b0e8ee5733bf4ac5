"""Turn whatever a caller holds (lists, arrays, pandas, Polars, Arrow) into pandas objects whose rows match."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.errors import InputError


def as_frame(data: Any, name: str = "X") -> pd.DataFrame:
    """Any table or single column as a DataFrame with text column names.

    Columns that have no name take ``name``: as it is for one column, and numbered for several.
    """
    library = type(data).__module__.partition(".")[0]
    if library == "polars":
        data = data.collect() if hasattr(data, "collect") else data
        columns = data.get_columns() if hasattr(data, "get_columns") else [data]
        return pd.DataFrame({column.name or name: _from_polars(column) for column in columns})
    if library == "pyarrow":
        table = data if hasattr(data, "column_names") else sys.modules["pyarrow"].table({name: data})
        data = table.to_pandas(integer_object_nulls=True).reset_index(drop=True)
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=False) if data.columns.inferred_type == "string" else data.rename(columns=str)
    if isinstance(data, pd.Series):
        return data.to_frame(name if data.name is None else str(data.name))
    if isinstance(data, Mapping):
        if not data:
            raise InputError(f"{name} has no columns.")
        columns = align({str(key): column for key, column in data.items()})
        return pd.DataFrame({key: as_column(column, key) for key, column in columns.items()})
    if isinstance(data, pd.MultiIndex):
        return data.to_frame(index=False).rename(columns=str)
    if isinstance(data, pd.Index | pd.api.extensions.ExtensionArray):
        return as_frame(pd.Series(data), name)
    return _from_array(data, name)


def _from_polars(column: Any) -> Any:
    """Integers with a null would become floats, which round the large ones."""
    if column.dtype.is_integer() and column.null_count():
        return pd.arrays.IntegerArray(column.fill_null(0).to_numpy(), column.is_null().to_numpy())
    return column.to_numpy()


def _from_array(data: Any, name: str) -> pd.DataFrame:
    if isinstance(data, np.ma.MaskedArray):
        exact = data.dtype.kind == "f"
        data = data.filled(np.nan) if exact else np.where(np.ma.getmaskarray(data), np.array(None), data.data)
    listed = isinstance(data, list | tuple)
    array = np.asarray(data, dtype=object if listed else None)
    if array.ndim not in (1, 2):
        raise InputError(f"{name} must be a column or a table of values, not {type(data).__name__}.")
    if array.dtype.kind in "SU":
        # numpy writes NaN into an array of text as "nan".
        array = array.astype(str)
        array = np.where(array == "nan", np.array(None), array)
    if array.ndim == 1:
        array = array[:, None]
    names = [name] if array.shape[1] == 1 else [f"{name}{i}" for i in range(array.shape[1])]
    frame = pd.DataFrame(array, columns=names, dtype=array.dtype, copy=False)
    return pd.DataFrame({name: _inferred(column) for name, column in frame.items()}) if listed else frame


def _inferred(column: pd.Series) -> pd.Series:
    """Beside a None, whole numbers would become floats, which round the large ones."""
    typed = column.infer_objects()
    return column if typed.dtype.kind == "f" and (typed.abs() >= 2**53).any() else typed


def as_column(data: Any, name: str) -> pd.Series:
    """One column as a Series, which keeps its own name or takes ``name``."""
    frame = as_frame(data, name)
    if frame.shape[1] != 1:
        raise InputError(f"{name} must be one column, but it has {frame.shape[1]}.")
    return frame.iloc[:, 0]


def align(inputs: Mapping[str, Any]) -> dict[str, pd.DataFrame]:
    """Each input that is not None as a DataFrame, all with one length and one index.

    pandas objects whose indexes differ are refused. Either guess, by index or by position, can pair
    people with others' predictions, and shuffled predictions look fair.
    """
    frames = {name: as_frame(data, name) for name, data in inputs.items() if data is not None}
    if len({len(frame) for frame in frames.values()}) > 1:
        lengths = ", ".join(f"{name} has {len(frame):,}" for name, frame in frames.items())
        raise InputError(f"The inputs must have the same number of rows, but {lengths}.")
    indexed = [name for name in frames if _has_index(inputs[name])]
    if not indexed:
        return frames
    index = frames[indexed[0]].index
    for name in indexed[1:]:
        if not frames[name].index.equals(index):
            raise InputError(
                f"{indexed[0]} and {name} have different indexes. Use {name}.loc[{indexed[0]}.index] to match "
                "rows by index, or .to_numpy() to match them by position."
            )
    return {name: frame.set_axis(index) if name not in indexed else frame for name, frame in frames.items()}


def _has_index(data: Any) -> bool:
    if isinstance(data, Mapping):
        return any(_has_index(column) for column in data.values())
    return isinstance(data, pd.Series | pd.DataFrame)
