"""What every source of rows gives. A source reads cells and counts them. It judges none."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol

import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.spec import Spec

Columns = dict[Key, pd.Series]


class Source(Protocol):
    """A table of raw cells.

    Attributes:
        name: What messages and the report call it. None for a caller's own columns.
        columns: The names that a request may give, and that may be features.
        paths: The files that no output may replace.
        written: True where cells have no types but what they say, as in a CSV file.
        usual_decimal: "." where a bare point is surely a decimal one, and otherwise None.
    """

    name: str | None
    columns: list[str]
    paths: Sequence[Path]
    written: bool
    usual_decimal: str | None

    @property
    def notes(self) -> Sequence[str]:
        """Sentences on what was skipped or approximated. Ask after reading."""

    @property
    def sha256(self) -> str | None:
        """The hash of what was read. Ask after reading."""

    def resolve(self, name: str) -> str:
        """The source's own spelling of a column's name, or an error that offers the nearest."""

    def count(self, keys: Sequence[Key], spec: Spec) -> Counts:
        """The rows counted by these columns, in memory that need not grow with them."""

    def rows(self, keys: Sequence[Key], spec: Spec, limit: int | None = None) -> Columns:
        """The columns, whole or their first rows."""

    def batches(self, keys: Sequence[Key], spec: Spec) -> Iterator[Columns]:
        """The same rows, a part at a time."""

    def locate(self, name: str, text: str) -> str:
        """Where a column first holds a text, for a message: "line 7 of a.csv"."""
