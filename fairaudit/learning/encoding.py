"""Raw columns as a matrix of numbers, of bounded width, whose columns can still be named to the user."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from fairaudit.columns.column import KEYS, Column, Columns
from fairaudit.columns.schema import Schema
from fairaudit.errors import InputError, either
from fairaudit.learning.features import LARGEST, Feature, as_numbers
from fairaudit.learning.inputs import least_rows_of
from fairaudit.learning.rounding import roundest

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
_SAMPLE = 10_000


@dataclass(frozen=True)
class Encoder:
    """Standardised numbers, and indicators for common text values and for missing cells.

    Text is matched whatever its case and spacing. A value that training did not see, or seldom saw, sets
    no indicator, so identifiers and free text add nothing to the matrix.
    """

    features: tuple[Feature, ...]

    @classmethod
    def fit(cls, X: pd.DataFrame, y: NDArray[Any] | None = None, least_rows: int | None = None) -> Self:
        """The encoding of ``problem.X``. With ``problem.y`` it also keeps rare values that tell much.

        It holds no value that fewer than ``least_rows`` rows have. By default that is 5, or less in a tiny table.

        >>> [one.name for one in Encoder.fit(pd.DataFrame({"age": [30, 41, None], "plan": list("aab")})).features]
        ['age', 'age is missing', 'plan = a', 'plan = b']
        """
        least = least_rows or least_rows_of(len(X))
        features = [feature for name, cells in X.items() for feature in _features(name, Column(cells), y, least)]
        values = sorted((feature for feature in features if feature.kind == "value"), key=lambda f: -f.share)
        surplus = set(values[MAX_INDICATORS:])
        return cls(tuple(feature for feature in features if feature not in surplus))

    @classmethod
    def unscaled(cls, X: pd.DataFrame, least_rows: int) -> Self:
        """One feature for each column of numbers or booleans, with its values as they are."""
        found = [next(_features(name, Column(cells), None, least_rows), None) for name, cells in X.items()]
        constants = [Feature(name, "boolean" if dtype.kind == "b" else "number") for name, dtype in X.dtypes.items()]
        return cls(tuple(replace(a or b, center=0.0, scale=1.0) for a, b in zip(found, constants, strict=True)))

    def columns(self, X: pd.DataFrame, wanted: Sequence[int] | None = None) -> Iterator[NDArray[Any]]:
        """Each feature in turn, or each of those wanted, in the user's own units."""
        columns = Columns(X)
        for index in range(len(self.features)) if wanted is None else wanted:
            feature = self.features[index]
            yield feature.read(columns[feature.column])

    def standardised(self, X: pd.DataFrame) -> Iterator[NDArray[Any]]:
        """Each feature in turn, as estimators get it."""
        for feature, values in zip(self.features, self.columns(X), strict=True):
            yield feature.standardised(values)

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

    def directions(self, monotone: Mapping[str, int]) -> list[int]:
        """For each feature, the direction that ``problem.monotone`` gives its column, or 0."""
        return [monotone.get(feature.column, 0) * (feature.kind != "missing") for feature in self.features]

    @property
    def density(self) -> float:
        """The share of the training matrix that is not zero."""
        return sum(1 if feature.continuous else feature.share for feature in self.features) / max(1, len(self.features))

    def require_room(self, rows: int) -> None:
        """Refuse a dense matrix of this many rows, if it would be too large."""
        if rows * len(self.features) > MAX_CELLS:
            raise InputError(
                f"{rows:,} rows of {len(self.features):,} encoded features are over the limit of {MAX_CELLS:,} "
                f"cells. Use a sample of the rows, or leave out text columns{either(' with --drop', '')}."
            )

    @classmethod
    def require_room_for(cls, X: pd.DataFrame) -> None:
        """The same before a table is read, going by the common values in a sample of its rows."""
        if len(X) * min(MAX_INDICATORS + 2 * X.shape[1], (2 * MAX_VALUES + 1) * X.shape[1]) > MAX_CELLS:
            sample = X.iloc[:: 1 + len(X) // _SAMPLE].rename(columns=str)
            cls.fit(Schema.of(sample, True).conform(sample)).require_room(len(X))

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
        features = tuple(Feature(**{**entry, "values": tuple(entry.get("values", ()))}) for entry in state)
        for feature in features:
            kind = kinds[feature.column]
            numbers = np.array([feature.center, feature.scale, feature.fill, feature.low, feature.high, feature.share])
            if (
                feature.kind not in ("missing", *(("value", "among") if kind == "text" else (kind,)))
                or not all(isinstance(value, str) for value in (feature.value, *feature.values))
                or feature.matching not in KEYS
                or not (np.isfinite(numbers).all() and feature.scale > 0)
            ):
                raise ValueError(f"the encoding of column {feature.column!r} is not valid")
        return cls(features)


def _features(name: str, column: Column, y: NDArray[Any] | None, least_rows: int) -> Iterator[Feature]:
    kind, rows = column.values.dtype.kind, len(column.values)
    if kind not in "biufM":
        yield from _values(name, column, y, least_rows)
    elif kind == "b":
        if 0 < (true := int((column.numbers == 1).sum())) < rows:
            yield Feature(name, "boolean", share=true / rows)
    else:
        numbers = as_numbers(column)
        known = np.clip(numbers[np.isfinite(numbers)], -LARGEST, LARGEST)
        if len(known) and known.min() < known.max():
            center, scale, fill = float(known.mean()), float(known.std()) or 1.0, float(np.median(known))
            # The median and the extremes are people's own values, so only round numbers near them are kept.
            if 0 < (known == fill).sum() < least_rows:
                fill = roundest(fill - scale / 20, fill + scale / 20)
            reach = scale * (1 + math.floor(np.abs(known - center).max() / scale))
            yield Feature(
                name, "date" if kind == "M" else "number", "", center, scale, fill, center - reach, center + reach
            )
    if 0 < (missing := int(column.missing.sum())) < rows:
        yield Feature(name, "missing", share=missing / rows)


def _values(name: str, column: Column, y: NDArray[Any] | None, least_rows: int) -> Iterator[Feature]:
    codes, rows = column.categories[0], column.sizes
    least = max(least_rows, MIN_ROWS if len(rows) > MAX_VALUES else 2 if len(rows) > MIN_ROWS else 1)
    ranked = np.flatnonzero((rows >= least) & (rows < len(codes))).tolist()
    names = column.names if ranked else []
    ranked.sort(key=lambda code: (-rows[code], names[code].casefold()))
    kept, rarer = ranked[:MAX_VALUES], ranked[MAX_VALUES:]
    if rarer and y is not None:
        evidence = np.abs(np.bincount(codes + 1, y - y.mean(), len(rows) + 1)[1:]) / np.sqrt(rows)
        telling = np.array(rarer)[evidence[rarer] > _TELLING * y.std()]
        kept += sorted(telling, key=lambda code: -evidence[code])[:MAX_VALUES]
    for code in kept:
        yield Feature(name, "value", names[code], share=int(rows[code]) / len(codes), matching=column.matching)
