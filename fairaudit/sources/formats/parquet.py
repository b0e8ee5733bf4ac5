"""Parquet files."""

import re
from collections.abc import Sequence
from typing import Any

from fairaudit.sources.engine import Connection, Parameters, database
from fairaudit.sources.formats.base import Piece, Reader
from fairaudit.sources.paths import File
from fairaudit.spec import Spec

PIECE_ROWS = 25_000_000

_NUMBER_TYPE = re.compile(r"[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")


class ParquetReader(Reader):
    """Numbers and booleans keep their types. Any other column is read as text."""

    def __init__(self, file: File, spec: Spec, kind: str) -> None:
        super().__init__(file, spec)
        self._refuse_layout_options(kind)
        with database() as connection:
            self.run(connection, lambda: self._describe(connection))

    def _describe(self, connection: Connection) -> None:
        parameters = Parameters()
        path = self._bind_path(parameters)

        def ask(sql: str) -> list[Any]:
            return connection.execute(sql, parameters.values).fetchall()

        # DuckDB renames a column that repeats another in any case, so the names come from the schema.
        names: list[str] = []
        nested, self._halves = 0, set[int]()
        schema = ask(f"SELECT name, coalesce(num_children, 0), logical_type FROM parquet_schema({path})")
        for name, children, logical in schema[1:]:
            if nested:
                nested -= 1
            else:
                self._halves |= {len(names)} if str(logical).startswith("Float16") else set()
                names.append(name)
            nested += children
        self._set_header(["" if name.startswith("__index_level_") else name for name in names])
        described = ask(f"DESCRIBE SELECT * FROM read_parquet({path}, hive_partitioning = false)")
        self._types = [str(column[1]) for column in described]
        self._length = ask(f"SELECT file_name, num_rows FROM parquet_file_metadata({path})")[0][1]

    def estimate_rows(self) -> int:
        return int(self._length)

    def number_type(self, position: int) -> str | None:
        stored = position < len(self.header) and _NUMBER_TYPE.fullmatch(self._types[position])
        return self._types[position].partition("(")[0] if stored else None

    def float_size(self, position: int) -> int:
        return 2 if position in self._halves else 4 if self.number_type(position) == "FLOAT" else 8

    def has_dictionary(self, position: int) -> bool:
        return position < len(self.header) and self._types[position] == "VARCHAR"

    def pieces(self) -> list[Piece]:
        if self._length <= PIECE_ROWS or "file_row_number" in map(str.lower, self.header):
            return [Piece(self)]
        starts = range(0, self._length, PIECE_ROWS)
        return [Piece(self, range(start, start + PIECE_ROWS)) for start in starts]

    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        aliases = ", ".join(f"p{i}" for i in range(len(self.header)))
        file = f"read_parquet({self._bind_path(parameters)}, hive_partitioning = false) AS file({aliases})"
        if rows is not None:
            file += f" WHERE file_row_number >= {rows.start} AND file_row_number < {rows.stop}"
        columns = ", ".join(f"{self._column(i)} AS c{i}" for i in dict.fromkeys(positions))
        return f"(SELECT {columns or 1} FROM {file})"

    def _column(self, position: int) -> str:
        kind = self._types[position]
        if kind == "BOOLEAN" or self.number_type(position):
            return f"p{position}"
        return f"decode(p{position})" if kind == "BLOB" else f"CAST(p{position} AS VARCHAR)"
