"""Rows counted by their raw values. Counts add, so files, batches and partitions all take one path."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import combine, factorize
from fairaudit.columns.roles import Key, Role
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError


@dataclass(frozen=True, eq=False)
class Counts:
    """Combinations of raw values, and how much of the data has each.

    Values are interpreted only at the audit, so a batch need not show every group or outcome.
    Add the counts of several batches with ``+`` or ``sum``.
    """

    keys: Mapping[Key, pd.Series]
    totals: Totals

    @classmethod
    def by_row(
        cls, columns: Mapping[Key, pd.Series], weight: pd.Series | None = None, count: pd.Series | None = None
    ) -> Self:
        """One entry a row, for work that also reads each row's features."""
        return cls(dict(columns), Totals.of_rows(len(next(iter(columns.values()))), weight, count))

    @classmethod
    def of(
        cls, columns: Mapping[Key, pd.Series], weight: pd.Series | None = None, count: pd.Series | None = None
    ) -> "Counts":
        """Count columns that are held in memory."""
        if weight is not None or count is not None:
            return cls.by_row(columns, weight, count).merged()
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
            key: pd.Series(values.array.take(codes - 1, allow_fill=True), name=column.name)
            for (key, column), (_, values), codes in zip(columns.items(), coded, found, strict=True)
        }
        return cls(keys, Totals.of_people(people[people > 0]))

    def merged(self) -> "Counts":
        """The same counts, with equal entries made one."""
        ids, keys = _distinct_rows(self.keys, map(factorize, self.keys.values()))
        return Counts(keys, self.totals.sum_by(ids, int(ids.max(initial=-1)) + 1))

    def of_role(self, role: Role) -> dict[Key, pd.Series]:
        return {key: column for key, column in self.keys.items() if key.role == role}

    def __add__(self, other: "Counts") -> "Counts":
        if not isinstance(other, Counts):
            return NotImplemented
        if set(self.keys) != set(other.keys):
            ours, theirs = ([key.name for key in counts.keys] for counts in (self, other))
            raise InputError(f"Only counts of the same columns can be added, but these have {ours} and {theirs}.")
        keys = {key: _stack(column, other.keys[key]) for key, column in self.keys.items()}
        parts = (np.concatenate(pair) for pair in zip(self.totals.parts, other.totals.parts, strict=True))
        return Counts(keys, Totals(*parts)).merged()

    def __radd__(self, other: object) -> "Counts":
        return self if other == 0 else NotImplemented

    def __repr__(self) -> str:
        return f"<Counts of {self.totals.rows.sum():,} rows by {', '.join(key.name for key in self.keys)}>"


def _distinct_rows(
    columns: Mapping[Key, pd.Series], coded: Iterable[tuple[NDArray[np.int64], Any]]
) -> tuple[NDArray[np.int64], dict[Key, pd.Series]]:
    ids, example = combine((codes, len(values)) for codes, values in coded)
    return ids, {
        key: pd.Series(column.array.take(example), name=column.name, dtype=column.dtype)
        for key, column in columns.items()
    }


def _stack(top: pd.Series, bottom: pd.Series) -> pd.Series:
    if top.dtype != bottom.dtype:
        top, bottom = top.astype(object), bottom.astype(object)
    return pd.concat([top, bottom], ignore_index=True)
