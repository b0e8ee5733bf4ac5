"""Which columns are features, and their cells in the kinds that learners and analyses read."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from fairaudit.columns.cells import Cells
from fairaudit.columns.column import Column
from fairaudit.columns.identifiers import is_identifier
from fairaudit.columns.numbers import BadCell
from fairaudit.columns.ordering import hashed
from fairaudit.columns.roles import Key
from fairaudit.columns.schema import Schema
from fairaudit.errors import opt
from fairaudit.sources.memory import Memory
from fairaudit.sources.opening import Named
from fairaudit.sources.source import Source
from fairaudit.spec import Spec


def feature_keys(source: Source, spec: Spec, keys: Sequence[Key]) -> list[Key]:
    """Every column that has no other role. A control, and a column that is filtered on, may still be one."""
    used = [key for key in keys if key.role not in ("control", "filter")]
    if isinstance(source, Memory) and not source.name:
        # A caller's prediction may be named after the feature that it was made from, and differ from it.
        own = [Key("feature", name) for role, name in source.held if role == "feature"]
        return [key for key in own if not any(_same(source, spec, key, other) for other in used)]
    taken = {*(key.name for key in used), *spec.drop}
    if isinstance(source, Named):
        taken |= {str(source.dataset.y.name), str(source.dataset.sensitive_features.name)}
    return [Key("feature", name) for name in source.columns if name not in taken or name in spec.feature]


def _same(source: Source, spec: Spec, key: Key, other: Key) -> bool:
    if key.name != other.name or key.name in spec.feature:
        return False
    columns = source.rows([key, other], spec)
    return np.array_equal(hashed(columns[key]), hashed(columns[other]))


def typed_features(
    held: Mapping[str, pd.Series], rows: int, written: bool, spec: Spec, cells: Cells, as_given: bool
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The features, and the identifiers that are left out of them. Those of a caller's own model stay ``as_given``."""
    frame = pd.DataFrame(held, pd.RangeIndex(rows), copy=False)
    if held and not as_given:
        try:
            schema = Schema.of(frame, True, cells, written)
            frame = schema.conform(frame, cells)
        except BadCell as cell:
            raise cell.or_else(f"To read the column as categories, pass {opt('as_text', cell.column)}") from None
        for name, kind in schema.kinds.items():
            if kind == "text" and (written or name in spec.as_text):
                frame[name] = _categories(frame[name])
            elif kind == "number" and written and (whole := _whole(frame[name])) is not None:
                frame[name] = whole
    named = [name for name in frame if name not in (*spec.feature, *spec.control) and is_identifier(frame[name])]
    return frame.drop(columns=named), frame[named]


def _categories(cells: pd.Series) -> pd.Categorical:
    """Each category under its commonest spelling, in an order that the rows' order does not change."""
    column = Column(cells)
    spelt = pd.Categorical.from_codes(column.categories[0], pd.Index(column.names, dtype=object))
    return spelt.reorder_categories(sorted(column.names))


def _whole(column: pd.Series) -> pd.Series | None:
    numbers = column.to_numpy(dtype=float, na_value=np.nan)
    whole = column.dtype == np.float64 and ((numbers == np.floor(numbers)) & (np.abs(numbers) < 2**53)).all()
    return column.astype(np.int64) if whole else None
