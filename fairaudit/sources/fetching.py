"""Whole columns out of DuckDB, without making a Python string for every cell of a large file."""

from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from fairaudit.columns.spelling import as_text
from fairaudit.sources.cells import looks_numeric
from fairaudit.sources.engine import Connection, Parameters
from fairaudit.sources.formats import Reader
from fairaudit.sources.numbers import LARGEST, plain_number_sql

#: In a file of more rows than this, these first rows show what each column is likely to hold.
FIRST_ROWS = 1_000
_FEW_TEXTS = 32


def fetch_columns(
    connection: Connection, readers: Sequence[Reader], names: Sequence[str], text: Collection[str]
) -> dict[str, pd.Series]:
    """Each column of all the files, as stored or as text. One not in `text` may come as the numbers it plainly is."""
    files = [_File(connection, reader, names) for reader in readers]
    numbers = set.intersection(*(file.likely_numbers() for file in files)) - set(text)
    parts = [file.fetch(names, numbers) for file in files]
    if irregular := [name for name in names if any(name not in part for part in parts)]:
        parts = [part | file.fetch(irregular, ()) for part, file in zip(parts, files, strict=True)]
    return {name: _join([part.pop(name) for part in parts], readers[0].options.decimal) for name in names}


class _File:
    """`start` has the distinct texts of each column's first rows. They only choose how it is fetched."""

    def __init__(self, connection: Connection, reader: Reader, names: Sequence[str]) -> None:
        self.connection, self.reader = connection, reader
        self.positions = {name: reader.position(connection, name) for name in names}
        reader.drop_blank_rows(connection)
        self.start: dict[str, list[str]] = {}
        if reader.estimate_rows() > FIRST_ROWS:
            first = zip(names, self._query(names, (), {}, f"LIMIT {FIRST_ROWS}").values(), strict=True)
            self.start = {name: cells.dropna().unique().tolist() for name, cells in first if cells.dtype.kind == "O"}

    def likely_numbers(self) -> set[str]:
        return {name for name, texts in self.start.items() if all(looks_numeric(str(text)) for text in texts[:20])}

    def fetch(self, names: Sequence[str], numbers: Collection[str]) -> dict[str, pd.Series]:
        """The columns, less any of `numbers` that holds something else. Common texts travel as codes."""
        worded = {name: self.start.get(name, []) for name in names if name not in numbers}
        expected = {name: texts for name, texts in worded.items() if 0 < len(texts) <= _FEW_TEXTS}
        rows, columns = self._query(names, numbers, expected), {}
        for i, name in enumerate(names):
            column = rows.pop(f"v{i}")
            if name in expected:
                late, texts = pd.factorize(rows.pop(f"rest{i}"))
                codes = np.where(late < 0, column, late + len(expected[name]))
                column = pd.Series(pd.Categorical.from_codes(codes, pd.Index([*expected[name], *texts], dtype=object)))
            if name not in numbers or not np.isinf(column).any():
                columns[name] = column
        return columns

    def _query(
        self, names: Sequence[str], numbers: Collection[str], expected: dict[str, list[str]], limit: str = ""
    ) -> dict[str, pd.Series]:
        """A cell of `numbers` that is a word or a code such as 01 comes as infinity."""

        def query() -> dict[str, pd.Series]:
            parameters, read, checked = Parameters(), ["*"], []
            for i, name in enumerate(names):
                if name in numbers:
                    read.append(f"{plain_number_sql(f'v{i}', self.reader.options.decimal)} AS n{i}")
                    plain = rf"abs(n{i}) < {LARGEST} AND NOT regexp_matches(v{i}, '^\D*0\d')"
                    checked.append(f"CASE WHEN {plain} THEN n{i} WHEN v{i} IS NOT NULL THEN 'inf' END AS v{i}")
                elif name in expected:
                    read.append(f"list_position({parameters.bind(expected[name])}, v{i}) AS n{i}")
                    checked += [
                        f"coalesce(n{i}, 0) - 1 AS v{i}",
                        f"CASE WHEN n{i} IS NULL THEN file.v{i} END AS rest{i}",
                    ]
                else:
                    checked.append(f"v{i}")
            rows = self.reader.select(parameters, [self.positions[name] for name in names])
            sql = f"SELECT {', '.join(checked)} FROM (SELECT {', '.join(read)} FROM {rows} {limit}) AS file"
            return dict(self.connection.execute(sql, parameters.values).df().items())

        return self.reader.run(self.connection, query)


def _join(parts: list[pd.Series], decimal: str | None) -> pd.Series:
    """One column from every file's. If any file stores it as text, all become text."""

    def written(value: object) -> str:
        return as_text(value).replace(".", decimal or ".") if not isinstance(value, str) else value

    parts = [part for part in parts if len(part)] or parts[:1]
    if len({part.dtype.kind in "iuf" for part in parts}) > 1:
        parts = [part.astype(object).map(written, na_action="ignore").astype(object) for part in parts]
    return pd.concat(parts, ignore_index=True)
