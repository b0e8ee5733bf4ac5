"""DuckDB, set up to read local files in bounded memory. Users' text reaches it only as bound parameters."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import duckdb

Connection = duckdb.DuckDBPyConnection

# Each thread holds its own read buffers and hash table, so this also bounds memory on a large machine.
_MOST_THREADS = 8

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
    return instance.execute(f"SET threads = {min(threads, _MOST_THREADS)}")


def discard_database() -> None:
    """After a fatal error, which a damaged file can cause, DuckDB refuses every further query."""
    _instance.cache_clear()


@contextmanager
def database() -> Iterator[Connection]:
    """A connection for this thread alone."""
    with _instance(os.getpid()).cursor() as connection:
        connection.execute("SET enable_progress_bar = false")
        try:
            yield connection
        except RuntimeError as error:
            # DuckDB reports Ctrl-C as "Query interrupted", and its threads go on until they are told.
            if isinstance(error.__cause__ or error.__context__, KeyboardInterrupt):
                connection.interrupt()
                raise KeyboardInterrupt from None
            raise
