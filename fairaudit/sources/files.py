"""One table, from one file or many."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.columns.codes import factorize
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import fold
from fairaudit.core.counts import Counts
from fairaudit.errors import InputError, opt
from fairaudit.sources import tally
from fairaudit.sources.cluster import connect, map_in_order
from fairaudit.sources.engine import database
from fairaudit.sources.fetching import fetch_batches, fetch_rows
from fairaudit.sources.formats import open_reader
from fairaudit.sources.formats.base import Piece
from fairaudit.sources.paths import Digest, find_files
from fairaudit.sources.precount import tally_piece
from fairaudit.sources.scan import Scan
from fairaudit.sources.source import Columns
from fairaudit.spec import Spec
from fairaudit.wording import counted, quoted, suggest


class Files:
    """A file, a folder, a glob, or "-" for standard input. All its files have the columns that are asked for."""

    written = True

    def __init__(self, where: str | os.PathLike[str], spec: Spec, hashed: bool = True) -> None:
        where = os.fspath(where)
        self._files, self._notes = find_files(where)
        self._digest = Digest(self._files) if hashed else None
        self._readers = [open_reader(file, spec) for file in self._files]
        self.name: str | None = "standard input" if where == "-" else Path(where).name or where
        self.paths: Sequence[Path] = [file.path for file in self._files if file.spool is None]
        self.columns = [name for name in dict.fromkeys(self._readers[0].names) if name]
        self.usual_decimal = "." if all(reader.usual_decimal for reader in self._readers) else None

    @cached_property
    def sha256(self) -> str | None:
        """The SHA-256 of the file as stored or, for several, of their digests in order, one a line."""
        digest = self._digest.result() if self._digest else None
        for file in self._files:
            file.require_unchanged()
        return digest

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys([*(note for reader in self._readers for note in reader.notes), *self._notes]))

    def resolve(self, name: str) -> str:
        for reader in self._readers:
            if not reader.positions(name):
                named = [own for own in reader.names if own]
                advice = reader.hint(name) or (suggest(name, named) if named else "It has no column names.")
                raise InputError(f"{reader.name} has no column {quoted([name])}. {advice}")
        first = self._readers[0]
        return first.labels[first.positions(name)[0]]

    def count(self, keys: Sequence[Key], spec: Spec) -> Counts:
        """Count here or on a cluster, with the same result. Large data has its scores rounded, as ``tally`` says."""
        # Pieces cost a little time. But sums of weights are rounded once a piece, and must equal a cluster's.
        scans = self._scans(keys, spec, in_pieces=bool(spec.scheduler or spec.weight))
        sample = None
        if sum(reader.estimate_rows() for reader in self._readers) > tally.EXACT_ROWS:
            spread = scans[:: math.ceil(len(scans) / 8)]
            sample = fetch_rows(spread, (), tally.SAMPLE_ROWS // len(spread))
        expected = {key: texts for key, column in (sample or {}).items() if (texts := _texts(column))}
        sizes = {key: {scan.piece.reader.float_size(scan.positions[key]) for scan in scans} for key in keys}
        with ExitStack() as stack:
            mapper = self._on_cluster(stack, spec.scheduler) if spec.scheduler else map

            def noted(piece: tuple[tally.Tally, list[str]]) -> tally.Tally:
                self._notes += piece[1]
                return piece[0]

            def one_pass(grids: tally.Grids) -> tally.Tally:
                found = tally.add_up(map(noted, mapper(partial(tally_piece, grids=grids, expected=expected), scans)))
                cells = {key: found.counts.keys.get(tally.aside(key), found.counts.keys[key]) for key in keys}
                kept = self._data_rows(cells, found.counts.totals.rows)
                return found if kept is None else tally.Tally(found.counts.take(kept), found.ranges)

            counts, notes = tally.count_bounded(keys, spec, one_pass, sample, sizes)
        self._notes += notes
        return counts

    def rows(self, keys: Sequence[Key], spec: Spec, limit: int | None = None) -> Columns:
        scans = self._scans(keys, spec)
        return self._without_headers(fetch_rows(scans if limit is None else scans[:1], spec.as_text, limit), limit)

    def batches(self, keys: Sequence[Key], spec: Spec) -> Iterator[Columns]:
        rows = 0
        for scan in self._scans(keys, spec):
            for batch in fetch_batches(scan):
                if size := len(batch[keys[0]]):
                    yield self._without_headers(batch, None)
                rows += size
        self._require_rows(rows)

    def locate(self, name: str, text: str) -> str:
        with database() as connection:
            places = (one.locate(connection, at, text) for one in self._readers for at in one.positions(name)[:1])
            return next(filter(None, places), "it")

    def _scans(self, keys: Sequence[Key], spec: Spec, in_pieces: bool = False) -> list[Scan]:
        scans = []
        for name in dict.fromkeys(key.name for key in keys):
            self.resolve(name)
        with database() as connection:
            for reader in self._readers:
                positions = {key: reader.position(connection, key.name) for key in keys}
                pieces = reader.pieces() if in_pieces else [Piece(reader)]
                scans += [Scan(piece, positions, spec.decimal) for piece in pieces]
        return scans

    def _on_cluster(self, stack: ExitStack, address: str) -> Callable[..., Iterable[Any]]:
        for file in (file for file in self._files if file.spool is not None):
            raise InputError(f"The workers cannot read {file.name}. Save it as a file, or drop {opt('scheduler')}.")
        return partial(map_in_order, stack.enter_context(connect(address)))

    def _without_headers(self, columns: Columns, limit: int | None) -> Columns:
        size = len(next(iter(columns.values())))
        kept = self._data_rows(columns, np.ones(size, dtype=int)) if size or limit is None else None
        return columns if kept is None else {key: one.iloc[kept].reset_index(drop=True) for key, one in columns.items()}

    def _data_rows(self, columns: Columns, rows: Any) -> Any:
        """Joining files repeats their header. Return the entries that are not such a row, or None if all are."""
        self._require_rows(len(rows))
        header = np.arange(len(rows))
        stored = {fold(name) for name in self._readers[0].header}
        checked = [(key, column) for key, column in columns.items() if fold(key.name) in stored]
        for key, column in checked:
            if column.dtype.kind in "biuf" or not len(header):
                return None
            codes, values = factorize(column.iloc[header] if len(header) < len(rows) else column)
            header = header[np.array([*(fold(str(v)).strip('"') == fold(key.name) for v in values), False])[codes]]
        if len(checked) < 2 or not len(header):
            return None
        self._notes.append(f"{self.name}: skipped {counted(int(rows[header].sum()), 'row')} repeating the header.")
        return np.setdiff1d(np.arange(len(rows)), header)

    def _require_rows(self, rows: int) -> None:
        if not rows:
            raise InputError(f"{self.name} has column names but no rows.")


def _texts(column: pd.Series) -> list[str]:
    return list(column.cat.categories) if column.dtype == "category" else []
