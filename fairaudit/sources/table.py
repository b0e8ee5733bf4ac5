"""One table, from one file or many."""

import os
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from pathlib import Path

import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.errors import InputError
from fairaudit.sources.cells import quote
from fairaudit.sources.counting import count_files
from fairaudit.sources.formats import Reader, open_reader
from fairaudit.sources.frames import read_frame
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.paths import Digest, find_sources
from fairaudit.sources.tally import Cutoffs
from fairaudit.wording import suggest


class Table:
    """Files with the same columns. Opening reads only their headers; `count` streams, and `frame` loads."""

    def __init__(self, source: str | os.PathLike[str], options: ReadOptions) -> None:
        where = os.fspath(source)
        self._sources, self._notes = find_sources(where)
        self._readers = [open_reader(file, options) for file in self._sources]
        self.options = options
        self.name = "standard input" if where == "-" else Path(where).name or where
        self.paths = [file.path for file in self._sources if file.spool is None]
        self.columns = [name for name in dict.fromkeys(self._readers[0].names) if name]
        for name in options.as_text:
            self.resolve(name)

    @cached_property
    def _digest(self) -> Digest:
        return Digest(self._sources)

    @property
    def sha256(self) -> str:
        """The SHA-256 of the file as stored or, for several, of their digests in order, one a line."""
        return self._digest.result()

    @property
    def notes(self) -> list[str]:
        """Sentences for the report on what was skipped or approximated. Read them after the rows."""
        from_readers = (note for reader in self._readers for note in reader.notes)
        return list(dict.fromkeys([*from_readers, *self._notes]))

    def resolve(self, name: str) -> str:
        """The column's own spelling of a name that may differ from it in letter case and spacing."""
        for reader in self._readers:
            if not reader.positions(name):
                raise _no_such_column(reader, name)
        first = self._readers[0]
        return first.labels[first.positions(name)[0]]

    def count(
        self,
        keys: Iterable[Key],
        weight: str | None = None,
        count: str | None = None,
        marks: Iterable[float] = (),
        top: float | None = None,
        median: bool = False,
    ) -> Counts:
        """Count the rows by the values of `keys`, in memory that does not grow with the rows.

        Scores and cut columns come back as floats, other keys as trimmed text, and what is unknown as null.
        Large data has its scores rounded, but never across one of `marks`, the cut-off for the `top`
        people or share, or the `median` if that is asked for. The last two cost a further pass.
        """
        keys = list(dict.fromkeys(keys))
        for name in (*(key.name for key in keys), weight, count):
            if name is not None:
                self.resolve(name)
        _ = self._digest
        counts, notes = count_files(self._readers, keys, weight, count, Cutoffs(tuple(marks), top, median))
        self._notes += notes
        self._require_rows(len(counts.totals.rows))
        return counts

    def frame(
        self,
        columns: Sequence[str] | None = None,
        text: Collection[str] = (),
        numbers: Collection[str] = (),
        features: bool = False,
    ) -> pd.DataFrame:
        """All the rows of `columns`, or of every named column, under the names as they were given.

        Columns in `text` stay text, and those in `numbers` must hold numbers. The type of any other is
        inferred: numbers, booleans, dates or text. If `numbers` are a model's `features`, a marker such as n/a
        among them is missing, as it was in training.
        """
        names = list(dict.fromkeys(self.columns if columns is None else columns))
        if not names:
            raise InputError(f"No column of {self.name} is left to read.")
        own = {name: self.resolve(name) for name in names}
        texts, numeric = ({self.resolve(name) for name in chosen} for chosen in (text, numbers))
        _ = self._digest
        frame, notes = read_frame(
            self._readers,
            names,
            {name for name in names if own[name] in texts},
            {name for name in names if own[name] in numeric},
            features,
        )
        self._notes += notes
        self._require_rows(len(frame))
        return frame

    def _require_rows(self, rows: int) -> None:
        if not rows:
            raise InputError(f"{self.name} has column names but no rows.")


def open_table(source: str | os.PathLike[str], options: ReadOptions | None = None) -> Table:
    """Open a file, a folder, a glob, or "-" for standard input."""
    return Table(source, options or ReadOptions())


def _no_such_column(reader: Reader, name: str) -> InputError:
    named = [own for own in reader.names if own]
    advice = reader.hint(name) or (suggest(name, named) if named else "It has no column names.")
    return InputError(f"{reader.name} has no column {quote(name)}. {advice}")
