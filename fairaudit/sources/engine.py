"""DuckDB, set up to read local files in bounded memory. Users' text reaches it only as bound parameters."""

import os
import threading
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any, TypeVar

import duckdb
import pandas as pd

T = TypeVar("T")
Connection = duckdb.DuckDBPyConnection

# Each thread holds its own read buffers and hash table, so this also bounds memory on a large machine.
_MOST_THREADS = 8

# A vector is 2,048 rows.
_VECTORS_A_BATCH = 25

#: Far more than counting groups needs. It stops a count by an identifier that the first rows did not show.
MEMORY_LIMIT = "4GB"


@dataclass
class Parameters:
    """The values bound to one query."""

    values: dict[str, Any] = field(default_factory=dict)

    def bind(self, value: object) -> str:
        """Return the placeholder that stands for `value` in the query's text."""
        name = f"p{len(self.values)}"
        self.values[name] = value
        return f"${name}"


@cache
def _instance(process: int) -> Connection:
    """An empty database that downloads nothing and writes nothing. Starting one is slow, so it is kept."""
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "autoload_known_extensions": False,
        "python_enable_replacements": False,
        "enable_external_file_cache": False,
        "temp_directory": "",
        "memory_limit": MEMORY_LIMIT,
    }
    instance = duckdb.connect(config=config)
    threads = instance.execute("SELECT current_setting('threads')").fetchall()[0][0]
    # Up to 2¹⁸ combinations of small codes are counted in an array, which takes 20 MB a thread.
    instance.execute("SET GLOBAL perfect_ht_threshold = 18")
    return instance.execute(f"SET threads = {min(threads, _MOST_THREADS)}")


def discard_database() -> None:
    """After a fatal error, which a damaged file can cause, DuckDB refuses every further query."""
    _instance.cache_clear()


@contextmanager
def database() -> Iterator[Connection]:
    """A connection for this thread alone."""
    with _instance(os.getpid()).cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        yield connection


def interruptibly(connection: Connection, query: Callable[[], T]) -> T:
    """Run a query on another thread. DuckDB looks for Ctrl-C only between tasks, and one task can be a whole file."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(query())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, daemon=True).start()
    try:
        # Windows delivers Ctrl-C only between waits.
        while not wait([outcome], 0.2).done:
            pass
    except KeyboardInterrupt:
        connection.interrupt()
        wait([outcome], 0.5)
        raise
    return outcome.result()


def ahead(items: Generator[T, None, None]) -> Iterator[T]:
    """The items, each made on another thread while the one before it is in use. None must not be among them."""
    with closing(items), ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def enumeration(connection: Connection, column: str, texts: list[str]) -> str:
    """SQL for a column as one of these texts, or NULL. An enumeration is quicker to group and to fetch than text."""
    connection.execute(f"CREATE OR REPLACE TEMP TYPE kind_{column} AS ENUM (SELECT unnest(?))", [texts])
    return f"TRY_CAST({column} AS kind_{column})"


def in_batches(connection: Connection) -> Iterator[dict[str, pd.Series]]:
    """The columns of the last query's result, in at least one batch. Text is categorical, so each is held once."""
    first = True
    while len(batch := connection.fetch_df_chunk(_VECTORS_A_BATCH)) or first:
        yield {name: _as_categories(column) if column.dtype.kind == "O" else column for name, column in batch.items()}
        if batch.empty:
            return
        first = False


def _as_categories(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(column)
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(values.tolist(), dtype=object), validate=False))
