"""Columns of a Dask DataFrame, counted where their partitions are."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.columns.cells import without_time
from fairaudit.columns.numbers import read_numbers, with_words
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.errors import InputError
from fairaudit.sources import tally
from fairaudit.sources.memory import Memory
from fairaudit.sources.source import Columns
from fairaudit.spec import Spec

_PARTITIONS_A_BATCH = 256


class Partitions(Memory):
    """Holds Dask Series where ``Memory`` holds pandas ones."""

    def count(self, keys: Sequence[Key], spec: Spec) -> Counts:
        import dask

        partitions = self._partitions(keys)

        def each(grids: tally.Grids) -> Iterator[tally.Tally]:
            count_one = dask.delayed(partial(_tally, keys, grids, spec.decimal))
            for start in range(0, len(partitions), _PARTITIONS_A_BATCH):
                yield from dask.compute(*(count_one(*one) for one in partitions[start : start + _PARTITIONS_A_BATCH]))

        large = any(key.is_graded for key in keys) and len(self.column(keys[0])) > tally.EXACT_ROWS
        sample = self.rows(keys, spec, tally.SAMPLE_ROWS) if large else None
        sizes = {key: [dtype.itemsize] for key in keys if (dtype := self.column(key).dtype).kind == "f"}
        counts, notes = tally.count_bounded(keys, spec, lambda grids: tally.add_up(each(grids)), sample, sizes)
        self.notes += notes
        return counts

    def rows(self, keys: Sequence[Key], spec: Spec, limit: int | None = None) -> Columns:
        """All the rows are brought to this process."""
        import dask

        partitions = self._partitions(keys)[: None if limit is None else 1]
        parts = dask.compute(*(dask.delayed(partial(_columns, keys, limit))(*one) for one in partitions))
        return {key: pd.concat([part[key] for part in parts], ignore_index=True) for key in keys}

    def locate(self, name: str, text: str) -> str:
        return "it"

    def _partitions(self, keys: Sequence[Key]) -> list[tuple[Any, ...]]:
        series = list(map(self.column, keys))
        if len({column.npartitions for column in series}) > 1:
            raise InputError("With Dask, every input must be a column of the same Dask DataFrame.")
        # Unoptimised, the columns share the tasks that read their DataFrame.
        return list(zip(*(column.to_delayed(optimize_graph=False) for column in series), strict=True))


def _columns(keys: Sequence[Key], limit: int | None, *parts: pd.Series) -> Columns:
    if not all(part.index.equals(parts[0].index) for part in parts):
        raise InputError("The Dask inputs do not have the same rows. Take them all from one DataFrame.")
    return {key: part.iloc[:limit].reset_index(drop=True) for key, part in zip(keys, parts, strict=True)}


def _tally(keys: Sequence[Key], grids: tally.Grids, decimal: str | None, *parts: pd.Series) -> tally.Tally:
    columns, bounds = _columns(keys, None, *parts), {}
    columns |= {key: without_time(columns[key]) for key in keys if key.period}
    for key, grid in grids.items():
        numbers, words = read_numbers(key.name, columns[key], decimal, edges=key.edges)
        columns[key] = pd.Series(grid.cells(numbers))
        columns[tally.aside(key)] = with_words(np.full(len(numbers), np.nan), words)
        bounds[key] = tally.cell_ranges(pd.DataFrame({"low": numbers, "high": numbers}, columns[key].to_numpy()))
    return tally.Tally(Counts.of(columns), bounds)
