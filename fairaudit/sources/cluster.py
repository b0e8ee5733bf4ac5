"""Work on a Dask cluster: connecting to one, and counting Dask collections where their partitions are."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar

import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.totals import as_numbers
from fairaudit.errors import FairauditError, InputError
from fairaudit.sources import tally as tallies
from fairaudit.sources.tally import Cutoffs, Grids, Tally, add_up, cell_ranges, count_bounded

T = TypeVar("T")
R = TypeVar("R")

CONNECT_SECONDS = 10
WORKER_SECONDS = 120

_PARTITIONS_A_BATCH = 256


def is_dask(data: object) -> bool:
    return hasattr(data, "__dask_graph__") and hasattr(data, "npartitions")


@contextmanager
def connect(address: str) -> Iterator[Any]:
    """A client of the scheduler at `address`. While it is open, joblib sends its work to the cluster."""
    try:
        import distributed
    except ImportError as error:
        raise InputError(
            "--scheduler (scheduler=) needs Dask. Install fairaudit again with its dask extra, as in "
            "pip install '.[dask]' in its folder."
        ) from error
    import joblib

    try:
        client = distributed.Client(address, timeout=CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at {address!r}. Start one with `dask scheduler`, and give its address "
            "to --scheduler (scheduler=), as in tcp://127.0.0.1:8786."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=WORKER_SECONDS)
        except TimeoutError as error:
            raise FairauditError(
                f"The scheduler at {address} has no workers. Start some with `dask worker {address}`."
            ) from error
        try:
            with joblib.parallel_config(backend="dask"):
                yield client
        except distributed.KilledWorker as error:
            raise FairauditError(
                "One task ended every worker that tried it. Give the workers more memory, and see their logs."
            ) from error


def map_in_order(client: Any, function: Callable[[T], R], tasks: Sequence[T]) -> Iterator[R]:
    """Run each task on some worker. The scheduler runs a lost worker's tasks again, so each counts once."""
    futures = deque(client.map(function, tasks, pure=False))
    try:
        while futures:
            yield futures.popleft().result()
    finally:
        client.cancel(list(futures))


def count_partitions(columns: Mapping[Key, Any], weight: Any, count: Any, cutoffs: Cutoffs) -> tuple[Counts, list[str]]:
    """Count Dask Series of one DataFrame, each partition where it lies. Also return notes for the report."""
    import dask

    keys = list(columns)
    series = [*columns.values(), weight, count]
    given = [column for column in series if column is not None]
    if not all(map(is_dask, given)) or len({column.npartitions for column in given}) > 1:
        raise InputError("With Dask, every input must be a column of the same Dask DataFrame.")
    # Unoptimised, the columns share the tasks that read their DataFrame.
    nothing = [None] * given[0].npartitions
    split = [nothing if column is None else column.to_delayed(optimize_graph=False) for column in series]
    partitions = list(zip(*split, strict=True))

    def one_pass(grids: Grids) -> Tally:
        def each() -> Iterator[Tally]:
            count_one = dask.delayed(partial(_tally, keys, grids))
            for start in range(0, len(partitions), _PARTITIONS_A_BATCH):
                batch = partitions[start : start + _PARTITIONS_A_BATCH]
                yield from dask.compute(*(count_one(*partition) for partition in batch))

        return add_up(each())

    sample = None
    if any(key.role == "score" for key in keys) and len(given[0]) > tallies.EXACT_ROWS:
        sample = dask.delayed(partial(_start, keys))(*partitions[0][:-2]).compute()
    return count_bounded(keys, one_pass, sample, cutoffs)


def _start(keys: list[Key], *columns: pd.Series) -> dict[Key, pd.Series]:
    return _with_numbers(keys, [column.iloc[: tallies.SAMPLE_ROWS] for column in columns])


def _with_numbers(keys: list[Key], columns: Sequence[pd.Series]) -> dict[Key, pd.Series]:
    return {
        key: pd.Series(as_numbers(column), column.index, name=key.name) if tallies.is_number(key) else column
        for key, column in zip(keys, columns, strict=True)
    }


def _tally(keys: list[Key], grids: Grids, *parts: pd.Series | None) -> Tally:
    *given, weight, count = parts
    present = [part for part in parts if part is not None]
    if not all(part.index.equals(present[0].index) for part in present):
        raise InputError("The Dask inputs do not have the same rows. Take them all from one DataFrame.")
    columns, ranges = _with_numbers(keys, given), {}
    for key, grid in grids.items():
        values = columns[key].to_numpy()
        columns[key] = pd.Series(grid.cells(values), columns[key].index, name=key.name)
        ranges[key] = cell_ranges(pd.DataFrame({"low": values, "high": values}, columns[key].to_numpy()))
    return Tally(Counts.of(columns, weight, count), ranges)
