"""Rows counted by their raw values. Counts add, so files, batches and partitions all take one path."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells
from fairaudit.columns.codes import combine, factorize, stacked
from fairaudit.columns.numbers import LARGEST, BadCell
from fairaudit.columns.roles import Key, Role
from fairaudit.columns.spelling import as_text
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError, opt

MOST_PEOPLE = 1e12


@dataclass(frozen=True, eq=False)
class Counts:
    """Combinations of raw values, and how much of the data has each.

    Values are interpreted only at the audit, so a batch need not show every group or outcome. Add the counts of
    several batches with ``+`` or ``sum``.

    A key for weights or for counts of people has not been applied yet: its cell multiplies the entry's totals.
    """

    keys: Mapping[Key, pd.Series]
    totals: Totals

    @classmethod
    def by_row(cls, columns: Mapping[Key, pd.Series]) -> Self:
        """One entry a row, for work that also reads each row's features."""
        return cls(dict(columns), Totals.of_rows(len(next(iter(columns.values())))))

    @classmethod
    def of(cls, columns: Mapping[Key, pd.Series]) -> "Counts":
        """Count columns that are held in memory. Weights that plainly are weights are summed."""
        for key, column in columns.items():
            if key.role == "weight" and column.dtype.kind in "biuf":
                weights = column.to_numpy(dtype=float, na_value=np.nan)
                plain = (weights >= 0) & (weights < LARGEST) & ~np.isin(weights, key.marks)
                totals = Totals.of_rows(len(weights), np.where(plain, weights, 1.0))
                return cls({**columns, key: pd.Series(np.where(plain, 1.0, weights))}, totals).merged()
        coded = [factorize(column) for column in columns.values()]
        shape = [len(values) + 1 for _, values in coded]
        if math.prod(shape) > len(coded[0][0]):
            ids, keys = _distinct_rows(columns, coded)
            return cls(keys, Totals.of_people(np.bincount(ids)))
        # With fewer combinations than rows, each has a place in one array, and nothing more is hashed.
        places = coded[0][0] + 1
        for (codes, _), size in zip(coded[1:], shape[1:], strict=True):
            places *= size
            places += codes
            places += 1
        people = np.bincount(places)
        found = np.unravel_index(np.flatnonzero(people), shape)
        keys = {
            key: pd.Series(_taken(values, codes - 1, column.dtype), name=column.name)
            for (key, column), (_, values), codes in zip(columns.items(), coded, found, strict=True)
        }
        return cls(keys, Totals.of_people(people[people > 0]))

    def merged(self) -> "Counts":
        """The same counts, with equal entries made one."""
        ids, keys = _distinct_rows(self.keys, map(factorize, self.keys.values()))
        return Counts(keys, self.totals.sum_by(ids, int(ids.max(initial=-1)) + 1))

    def take(self, index: NDArray[Any]) -> "Counts":
        keys = {key: column.iloc[index].reset_index(drop=True) for key, column in self.keys.items()}
        return Counts(keys, self.totals.take(index))

    def of_role(self, *roles: Role) -> dict[Key, pd.Series]:
        return {key: column for key, column in self.keys.items() if key.role in roles}

    def applying(self, role: Role, cells: Cells) -> "Counts":
        """Check the column of "weight" or of "count", if there is one, and move it into the totals."""
        for key, column in self.of_role(role).items():
            amounts, (rows, people, weight, weight_sq) = _amounts(key, column, cells), self.totals.parts
            if role == "count":
                totals = Totals(rows, people * amounts.astype(np.int64), weight * amounts, weight_sq * amounts)
            else:
                totals = Totals(rows, people, weight * amounts, weight_sq * amounts**2)
            return Counts({other: self.keys[other] for other in self.keys if other != key}, totals)
        return self

    def __len__(self) -> int:
        return len(self.totals.rows)

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if set(self.keys) != set(other.keys):
            ours, theirs = ([key.name for key in counts.keys] for counts in (self, other))
            raise InputError(f"Only counts of the same columns can be added, but these have {ours} and {theirs}.")
        keys = {key: stacked([column, other.keys[key]]) for key, column in self.keys.items()}
        parts = (np.concatenate(pair) for pair in zip(self.totals.parts, other.totals.parts, strict=True))
        return Counts(keys, Totals(*parts)).merged()

    def __radd__(self, other: object) -> "Counts":
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"<Counts of {self.totals.rows.sum():,} rows by {', '.join(key.name for key in self.keys)}>"


def _amounts(key: Key, column: pd.Series, cells: Cells) -> NDArray[np.float64]:
    amounts = cells.numbers(key.name, column, marked=bool(key.marks))
    for wrong, must, fix in (
        (~(amounts >= 0), "be 0 or more in every row", "Correct that row"),
        (
            (key.role == "count") & ((amounts != np.floor(amounts)) | (amounts > MOST_PEOPLE)),
            f"hold whole numbers of people, up to {MOST_PEOPLE:,.0f}",
            f"For sampling weights use {opt('weight')}",
        ),
    ):
        if wrong.any():
            cell = column.iloc[wrong.argmax()]
            raise BadCell(key.name, "" if pd.isna(cell) else as_text(cell), must, fix)
    return amounts


def _taken(values: pd.Index, codes: NDArray[Any], dtype: Any) -> Any:
    """The values at some codes. Half precision, which pandas cannot count, is given back."""
    taken = values.array.take(codes, allow_fill=True)
    return np.asarray(taken, dtype) if dtype == np.float16 else taken


def _distinct_rows(
    columns: Mapping[Key, pd.Series], coded: Iterable[tuple[NDArray[np.int64], Any]]
) -> tuple[NDArray[np.int64], dict[Key, pd.Series]]:
    ids, example = combine((codes, len(values)) for codes, values in coded)
    return ids, {
        key: pd.Series(column.array.take(example), name=column.name, dtype=column.dtype)
        for key, column in columns.items()
    }
