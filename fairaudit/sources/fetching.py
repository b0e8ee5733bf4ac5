"""Rows out of DuckDB, without making a Python string for every cell of a large file."""

import json
from collections.abc import Collection, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fairaudit.columns.codes import categorical, factorize, stacked
from fairaudit.columns.numbers import looks_numeric
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import fold, trim
from fairaudit.columns.unknowns import is_no_number
from fairaudit.sources.engine import Parameters, ahead, database, enumeration, in_batches
from fairaudit.sources.scan import Scan
from fairaudit.sources.source import Columns

#: In a file of more rows than this, these first rows show what each column is likely to hold.
FIRST_ROWS = 2_000
_FEW_TEXTS = 200


def fetch_rows(scans: Sequence[Scan], as_text: Collection[str], limit: int | None = None) -> Columns:
    """Each column of all the files. A feature that holds only numbers and markers comes as numbers."""
    starts = [_start(scan) if limit is None else {} for scan in scans]
    keys = list(scans[0].positions)
    likely = {
        key
        for key in keys
        if key.role == "feature" and key.name not in as_text and all(_holds_numbers(start.get(key)) for start in starts)
    }
    parts = [list(_batches(scan, start, likely, limit)) for scan, start in zip(scans, starts, strict=True)]
    joined = [{key: _joined(key, batches) for key in keys} for batches in parts]
    # A word or a leading zero further down may make it a column of codes, which must keep their spelling.
    if worded := [key for key in likely if any(_has_words(part[key][1]) for part in joined)]:
        for scan, part in zip(scans, joined, strict=True):
            again = list(_batches(replace(scan, positions={key: scan.positions[key] for key in worded}), {}, (), limit))
            part |= {key: _joined(key, again) for key in worded}
    return {
        key: stacked([_column(s, key, *part.pop(key)) for s, part in zip(scans, joined, strict=True)]) for key in keys
    }


def fetch_batches(scan: Scan) -> Iterator[Columns]:
    """The rows a part at a time. No type is inferred, since one part might then differ from the next."""
    for batch in ahead(_batches(scan, _start(scan), (), None)):
        yield {key: _column(scan, key, *cells) for key, cells in batch.items()}


Cells = tuple[pd.Series, pd.Series | None]


def _column(scan: Scan, key: Key, values: pd.Series, others: pd.Series | None) -> pd.Series:
    return values if others is None and not key.is_number else scan.whole(key, values, others)


def _joined(key: Key, batches: list[dict[Key, Cells]]) -> Cells:
    values, others = zip(*(batch.pop(key) for batch in batches), strict=True)
    return stacked(values), None if others[0] is None else stacked(others)


def _start(scan: Scan) -> dict[Key, list[str]]:
    """The distinct texts in the first rows of each column of text. They only choose how it is fetched."""
    if scan.piece.reader.estimate_rows() <= FIRST_ROWS:
        return {}
    [first] = _batches(scan, {}, (), FIRST_ROWS)
    return {key: cells.cat.categories.tolist() for key, (cells, _) in first.items() if cells.dtype == "category"}


def _holds_numbers(texts: list[str] | None) -> bool:
    """Few values travel as cheaply as codes."""
    many = texts is not None and len(texts) > _FEW_TEXTS
    return many and all(looks_numeric(trim(text)) or is_no_number(fold(text)) for text in (texts or [])[:20])


def _has_words(others: pd.Series | None) -> bool:
    texts = [] if others is None else factorize(others)[1].tolist()
    return not all(not fold(text) or is_no_number(fold(text)) for text in texts)


def _batches(
    scan: Scan, start: Mapping[Key, list[str]], likely: Collection[Key], limit: int | None
) -> Generator[dict[Key, Cells], None, None]:
    """Each column's values and, for numbers, the cells that were set aside.

    The texts of the first rows travel as codes. A row's other texts travel together, as one JSON list.
    """
    numbers = {*likely, *(key for key in scan.positions if key.is_number)}
    slots = {key: slot for slot, key in enumerate(scan.positions)}
    expected = {key: texts for key, texts in start.items() if key not in numbers and 0 < len(texts) <= _FEW_TEXTS}
    parameters, reader = Parameters(), scan.piece.reader
    columns = [
        f"x{slot}{f', t{slot}' * (key in numbers and scan.sets_aside(key))}"
        for key, slot in slots.items()
        if key not in expected
    ]
    with database() as connection:
        rows = scan.sql(parameters, numbers, limit)
        if coded := {slots[key]: enumeration(connection, f"x{slots[key]}", texts) for key, texts in expected.items()}:
            rows = f"(SELECT *, {', '.join(f'enum_code({sql}) AS code{i}' for i, sql in coded.items())} FROM {rows})"
            unexpected = [f"(code{i} IS NULL AND x{i} IS NOT NULL)" for i in coded]
            late = ", ".join(f"CASE WHEN code{i} IS NULL THEN x{i} END" for i in coded)
            columns += [f"coalesce(CAST(code{i} AS SMALLINT), -1) AS x{i}" for i in coded]
            columns.append(f"CASE WHEN {' OR '.join(unexpected)} THEN CAST(to_json([{late}]) AS VARCHAR) END AS late")
        reader.run(
            connection, lambda: connection.execute(f"SELECT {', '.join(columns)} FROM {rows}", parameters.values)
        )
        batches = in_batches(connection)
        while batch := reader.run(connection, partial(next, batches, None)):
            found = {key: (batch[f"x{slot}"], batch.get(f"t{slot}")) for key, slot in slots.items()}
            yield found | _decoded(found, expected, batch.get("late"))


def _decoded(found: Mapping[Key, Cells], expected: Mapping[Key, list[str]], late: pd.Series | None) -> dict[Key, Cells]:
    if late is None:
        return {}
    rows = np.flatnonzero(late.array.codes >= 0)
    lists, which = [json.loads(text) for text in late.array.categories], late.array.codes[rows]
    decoded: dict[Key, Cells] = {}
    for place, (key, texts) in enumerate(expected.items()):
        codes = found[key][0].to_numpy(dtype=np.int64)
        others, more = pd.factorize(np.array([one[place] for one in lists], dtype=object))
        codes[rows] = np.where(others[which] < 0, codes[rows], others[which] + len(texts))
        decoded[key] = pd.Series(categorical([*texts, *more], codes)), None
    return decoded
