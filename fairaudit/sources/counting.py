"""Count files by the values of some columns, here or on a cluster, with the same result."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, Literal

import numpy as np
import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import fold
from fairaudit.core.counts import Counts
from fairaudit.errors import InputError
from fairaudit.sources import tally as tallies
from fairaudit.sources.cells import known_texts, quote
from fairaudit.sources.engine import database
from fairaudit.sources.formats import Piece, Reader
from fairaudit.sources.formats.layout import TOTAL
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.query import Expected, tally_piece
from fairaudit.sources.scan import HEADROOM, HeavyWeight, Scan
from fairaudit.sources.tally import Cutoffs, Grids, Tally, add_up, count_bounded, is_number

Mapper = Callable[[Callable[[Scan], Any], Sequence[Scan]], Iterable[Any]]


def count_files(
    readers: Sequence[Reader],
    keys: Sequence[Key],
    weight: str | None,
    count: str | None,
    cutoffs: Cutoffs,
) -> tuple[Counts, list[str]]:
    """Return the counts in order of their values, and notes for the report."""
    if weight is not None and count is not None:
        raise InputError("Give sampling weights (--weight) or counts of people (--count), not both.")
    options = readers[0].options
    amount: Literal["weight", "count"] | None = "weight" if weight else "count" if count else None
    names = [key.name for key in keys] + [name for name in (weight, count) if name]
    large = sum(reader.estimate_rows() for reader in readers) > tallies.EXACT_ROWS
    # Pieces cost a little time. But sums of weights are rounded once a piece, and must equal a cluster's.
    in_pieces = options.scheduler or weight
    scans = []
    with database() as connection:
        for reader in readers:
            positions = tuple(reader.position(connection, name) for name in names)
            pieces = reader.pieces() if in_pieces else [Piece(reader)]
            scans += [Scan(piece, tuple(keys), positions, amount, cutoffs.marks) for piece in pieces]
    first_rows = _first_rows(scans) if large or weight else pd.DataFrame()
    if weight:
        unit = _power_of_two(first_rows.iloc[:, -1].max())
        scans = [replace(scan, unit=unit) for scan in scans]
    sample = {key: first_rows.iloc[:, slot] for slot, key in enumerate(keys)} if large else None

    with ExitStack() as stack:
        mapper: Mapper = map
        if options.scheduler:
            mapper = _on_cluster(stack, options.scheduler, readers)
        counter = _Counter(scans, mapper, _texts_in(sample or {}), options)
        counts, notes = count_bounded(keys, counter.one_pass, sample, cutoffs)
    if count and options.skip_footer != 0:
        _refuse_subtotals(counts)
    return counts, counter.notes + notes


@dataclass
class _Counter:
    scans: list[Scan]
    mapper: Mapper
    expected: Expected
    options: ReadOptions
    notes: list[str] = field(default_factory=list)

    def one_pass(self, grids: Grids) -> Tally:
        while True:
            try:
                tally = add_up(self._tallies(grids))
            except HeavyWeight:
                self.scans = [replace(scan, unit=(scan.unit or 1) * HEADROOM) for scan in self.scans]
            else:
                return Tally(_settle(tally.counts, self.options.missing), tally.ranges)

    def _tallies(self, grids: Grids) -> Iterator[Tally]:
        for tally, notes in self.mapper(partial(tally_piece, grids=grids, expected=self.expected), self.scans):
            self.notes += notes
            yield tally


def _on_cluster(stack: ExitStack, address: str, readers: Sequence[Reader]) -> Mapper:
    from fairaudit.sources.cluster import connect, map_in_order

    for reader in readers:
        if reader.source.spool is not None:
            raise InputError(f"The workers cannot read {reader.name}. Save it as a file, or drop --scheduler.")
    return partial(map_in_order, stack.enter_context(connect(address)))


def _first_rows(scans: list[Scan]) -> pd.DataFrame:
    """The start of up to eight pieces, spread over the data."""
    chosen = scans[:: math.ceil(len(scans) / 8)]
    with database() as connection:
        samples = [scan.sample(connection, tallies.SAMPLE_ROWS // len(chosen)) for scan in chosen]
    return pd.concat([sample for sample in samples if len(sample)] or samples, ignore_index=True)


def _texts_in(sample: Mapping[Key, pd.Series]) -> Expected:
    texts = ([value for value in column.unique() if isinstance(value, str)] for column in sample.values())
    return {slot: values for slot, values in enumerate(texts) if values}


def _power_of_two(weight: float) -> float:
    return math.ldexp(1.0, max(math.frexp(weight)[1], -300)) if weight > 0 else 2.0**-20


def _settle(counts: Counts, missing: Sequence[str]) -> Counts:
    """Sort the entries, so that later sums do not depend on who finished first; then clean the text."""
    order_by, cleaned, merges = [], {}, False
    for key, column in counts.keys.items():
        if is_number(key):
            order_by.append(column.to_numpy())
            cleaned[key] = column
            continue
        codes, values = pd.factorize(column)
        raw = np.array(list(values), dtype=object)
        order_by.append(np.append(raw.argsort().argsort(), -1).astype(np.int32)[codes])
        texts = pd.Categorical(pd.Series(known_texts(raw, missing), dtype=object))
        merges |= len(texts.categories) < len(raw)
        cleaned[key] = pd.Series(texts.take(codes, allow_fill=True), name=key.name)
    order = np.lexsort(order_by[::-1])
    keys = {key: column.iloc[order].reset_index(drop=True) for key, column in cleaned.items()}
    settled = Counts(keys, counts.totals.take(order))
    return settled.merged() if merges else settled


def _refuse_subtotals(counts: Counts) -> None:
    """Subtotals inside a table would count people twice, and pass for a group."""
    for key, column in counts.keys.items():
        if key.role not in ("sensitive", "control") or key.cuts:
            continue
        for text in column.dropna().unique():
            if TOTAL.fullmatch(fold(text)) or fold(text) in ("all", "(all)", "overall"):
                raise InputError(
                    f"{quote(key.name)} has rows named {quote(text)}, which look like totals and would count "
                    "people twice. Delete them, or pass --skip-footer 0 if they are a group."
                )
