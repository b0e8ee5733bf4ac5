"""Raw columns as a matrix of numbers, of bounded width, whose columns can still be named to the user."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, astuple, dataclass
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fairaudit.columns.codes import factorize
from fairaudit.columns.spelling import fold, tidy
from fairaudit.errors import InputError

#: A text column's commonest values get an indicator each, up to this many. So do up to as many others, if their
#: share of positives is at least _TELLING standard errors from the whole's.
MAX_VALUES = 50
_TELLING = 4.0

#: In a text column with more values than that, the fewest rows that earn a value an indicator.
MIN_ROWS = 10

#: Past this many indicators in all, only the commonest are kept.
MAX_INDICATORS = 2000

#: The most cells of a dense matrix.
MAX_CELLS = 2_000_000_000

_EPOCH = pd.Timestamp(0)
_DAY = pd.Timedelta(days=1)
_LARGEST = 1e150  # its square is still finite

Kind = Literal["number", "date", "boolean", "value", "missing"]


@dataclass(frozen=True)
class Feature:
    """One column of the matrix.

    A "number" or a "date" (in days) is ``(x - center) / scale``, with ``fill`` for a missing x and with
    infinities taken as ``low`` and ``high``. The other kinds are 1 where a "boolean" is true, where text
    is the ``value``, and where a cell is "missing"; ``share`` is how often that was so in training.
    """

    column: str
    kind: Kind
    value: str = ""
    center: float = 0.0
    scale: float = 1.0
    fill: float = 0.0
    low: float = 0.0
    high: float = 0.0
    share: float = 0.0

    @property
    def continuous(self) -> bool:
        return self.kind in ("number", "date")

    @property
    def name(self) -> str:
        return self.column if self.continuous else self.condition(True)

    def condition(self, holds: bool) -> str:
        """An indicator, or its negation, in words."""
        if self.kind == "value":
            return f"{self.column} {'=' if holds else '≠'} {self.value}"
        return f"{self.column} is {'' if holds else 'not '}{'true' if self.kind == 'boolean' else 'missing'}"

    def show(self, number: float) -> str:
        """A number or a date of the user's column, as they would write it."""
        if self.kind == "date":
            return str((_EPOCH + number * _DAY).round("s")).removesuffix(" 00:00:00")
        return f"{number:.15g}"


@dataclass(frozen=True)
class Encoder:
    """Standardised numbers, and indicators for common text values and for missing cells.

    Text is matched whatever its case and spacing. A value that training did not see, or seldom saw, sets
    no indicator, so identifiers and free text add nothing to the matrix.
    """

    features: tuple[Feature, ...]

    @classmethod
    def fit(cls, X: pd.DataFrame, y: NDArray[Any] | None = None) -> Self:
        """Learn the encoding from ``problem.X``. With ``problem.y`` it also keeps rare values that tell much."""
        features = [feature for name, column in X.items() for feature in _features(name, column, y)]
        values = sorted((feature for feature in features if feature.kind == "value"), key=lambda f: -f.share)
        surplus = set(values[MAX_INDICATORS:])
        return cls(tuple(feature for feature in features if feature not in surplus))

    def columns(self, X: pd.DataFrame, wanted: Sequence[int] | None = None) -> Iterator[NDArray[Any]]:
        """Each feature in turn, or each of those wanted, in the user's own units."""
        name, cells = None, None
        for index in range(len(self.features)) if wanted is None else wanted:
            feature = self.features[index]
            if cells is None or feature.column != name:
                name, cells = feature.column, _Cells(X[feature.column])
            yield cells.read(feature)

    def standardised(self, X: pd.DataFrame) -> Iterator[NDArray[Any]]:
        """Each feature in turn, as estimators get it."""
        for feature, values in zip(self.features, self.columns(X), strict=True):
            if feature.continuous:
                # Far beyond any training value, and within what 32-bit floats hold.
                values = np.clip((values - feature.center) / feature.scale, -1e30, 1e30)
            yield values

    def transform(self, X: pd.DataFrame, dtype: Any = np.float64) -> NDArray[Any]:
        """The standardised matrix. With no features it is one column of zeros, which estimators accept."""
        self.require_room(len(X))
        matrix = np.zeros((len(X), max(1, len(self.features))), dtype, order="F")
        for index, values in enumerate(self.standardised(X)):
            matrix[:, index] = values
        return matrix

    def transform_sparse(self, X: pd.DataFrame, dtype: Any = np.float64) -> Any:
        """The same matrix in CSC form, which takes no room for the indicators that are zero."""
        rows, entries = [np.zeros(0, np.int32)], [np.zeros(0, dtype)]
        for values in self.standardised(X) if self.features else [np.zeros(0)]:
            rows.append(np.flatnonzero(values).astype(np.int32))
            entries.append(values[rows[-1]].astype(dtype))
        parts = np.concatenate(entries), np.concatenate(rows), np.cumsum(list(map(len, rows)))
        return sparse.csc_matrix(parts, shape=(len(X), len(rows) - 1))

    @property
    def density(self) -> float:
        """The share of the training matrix that is not zero."""
        return sum(1 if feature.continuous else feature.share for feature in self.features) / max(1, len(self.features))

    def require_room(self, rows: int) -> None:
        """Refuse a dense matrix of this many rows, if it would be too large."""
        if rows * len(self.features) > MAX_CELLS:
            raise InputError(
                f"{rows:,} rows of {len(self.features):,} encoded features are over the limit of {MAX_CELLS:,} "
                "cells. Use a sample of the rows, or leave out text columns (--drop)."
            )

    def unused(self, names: Sequence[str]) -> list[str]:
        """The columns that gave no feature: constants, identifiers and free text."""
        used = {feature.column for feature in self.features}
        return [name for name in names if name not in used]

    def get_state(self) -> list[dict[str, Any]]:
        blank = asdict(Feature("", "missing")) | {"kind": None, "column": None}
        return [{k: v for k, v in asdict(feature).items() if v != blank[k]} for feature in self.features]

    @classmethod
    def from_state(cls, state: Sequence[Mapping[str, Any]], kinds: Mapping[str, str]) -> Self:
        """Read ``get_state`` back. ``kinds`` is the model's ``schema_.kinds``."""
        features = tuple(Feature(**entry) for entry in state)
        for feature in features:
            kind = kinds[feature.column]
            numbers = np.array(astuple(feature)[3:])
            if (
                feature.kind not in ("missing", "value" if kind == "text" else kind)
                or not isinstance(feature.value, str)
                or not (np.isfinite(numbers).all() and feature.scale > 0)
            ):
                raise ValueError(f"the encoding of column {feature.column!r} is not valid")
        return cls(features)


class _Cells:
    """One column, read once for all its features."""

    def __init__(self, column: pd.Series) -> None:
        self.text = column.dtype.kind not in "biufM"
        if self.text:
            codes, values = factorize(column)
            self.spellings = [str(value) for value in values]
            self.keys: dict[str, int] = {"": 0}
            merged = [self.keys.setdefault(fold(text), len(self.keys)) for text in self.spellings]
            self.raw_codes, self.merged = codes, np.array([*merged, 0], dtype=np.intp)
            self.codes = self.merged[codes]
            self.missing = self.codes == 0
        else:
            days = (column - _EPOCH) / _DAY if column.dtype.kind == "M" else column
            self.numbers = days.to_numpy(np.float64, na_value=np.nan)
            self.missing = np.isnan(self.numbers)

    def read(self, feature: Feature) -> NDArray[Any]:
        if feature.kind == "missing":
            return np.asarray(self.missing)
        if feature.kind == "value":
            return np.asarray(self.codes == self.keys.get(fold(feature.value), -1))
        if feature.kind == "boolean":
            return np.asarray(self.numbers == 1)
        numbers = np.nan_to_num(self.numbers, nan=feature.fill, neginf=feature.low, posinf=feature.high)
        return np.asarray(np.clip(numbers, -_LARGEST, _LARGEST))


def _features(name: str, column: pd.Series, y: NDArray[Any] | None) -> Iterator[Feature]:
    cells = _Cells(column)
    missing = int(cells.missing.sum())
    if cells.text:
        yield from _values(name, cells, y)
    elif column.dtype.kind == "b":
        if 0 < (true := int((cells.numbers == 1).sum())) < len(column):
            yield Feature(name, "boolean", share=true / len(column))
    else:
        known = np.clip(cells.numbers[np.isfinite(cells.numbers)], -_LARGEST, _LARGEST)
        if len(known) and known.min() < known.max():
            kind: Kind = "date" if column.dtype.kind == "M" else "number"
            figures = known.mean(), known.std() or 1.0, np.median(known), known.min(), known.max()
            yield Feature(name, kind, "", *map(float, figures))
    if 0 < missing < len(column):
        yield Feature(name, "missing", share=missing / len(column))


def _values(name: str, cells: _Cells, y: NDArray[Any] | None) -> Iterator[Feature]:
    rows = np.bincount(cells.codes, minlength=len(cells.keys))
    rows[0] = 0
    distinct = int((rows > 0).sum())
    least = MIN_ROWS if distinct > MAX_VALUES else 2 if distinct > MIN_ROWS else 1
    keys = list(cells.keys)
    common = np.flatnonzero((rows >= least) & (rows < len(cells.codes)))
    ranked = sorted(common, key=lambda code: (-rows[code], keys[code]))
    kept, rarer = ranked[:MAX_VALUES], ranked[MAX_VALUES:]
    if rarer and y is not None:
        excess = np.bincount(cells.codes, y - y.mean(), len(rows))
        evidence = np.abs(excess) / np.sqrt(rows.clip(1))
        telling = np.array(rarer)[evidence[rarer] > _TELLING * y.std()]
        kept += sorted(telling, key=lambda code: -evidence[code])[:MAX_VALUES]
    spelling_rows = np.bincount(cells.raw_codes + 1, minlength=len(cells.merged))[1:]
    for code in kept:
        spelling = max(np.flatnonzero(cells.merged == code), key=spelling_rows.__getitem__)
        yield Feature(name, "value", tidy(cells.spellings[spelling]), share=int(rows[code]) / len(cells.codes))
