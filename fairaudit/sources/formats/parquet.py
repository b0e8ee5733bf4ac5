"""Parquet files."""

import re
from collections.abc import Sequence

from fairaudit.sources.engine import Connection, Parameters, database
from fairaudit.sources.formats.base import Piece, Reader
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.paths import Source

PIECE_ROWS = 25_000_000

_NUMBER_TYPE = re.compile(r"[A-Z]*INT|U?INTEGER|FLOAT|DOUBLE|DECIMAL\([\d, ]+\)")


class ParquetReader(Reader):
    """Numbers and booleans keep their types. Any other column is read as text."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        super().__init__(source, options)
        self._refuse_layout_options("Parquet")
        with database() as connection:
            self.run(connection, lambda: self._describe(connection))

    def _describe(self, connection: Connection) -> None:
        parameters = Parameters()
        path = self._bind_path(parameters)

        def ask(sql: str) -> list[tuple[str, int]]:
            return connection.execute(sql, parameters.values).fetchall()

        # DuckDB renames a column that repeats another in any case, so the names come from the schema.
        names, nested = [], 0
        for name, children in ask(f"SELECT name, coalesce(num_children, 0) FROM parquet_schema({path})")[1:]:
            if nested:
                nested -= 1
            else:
                names.append(name)
            nested += children
        self._set_header(["" if name.startswith("__index_level_") else name for name in names])
        described = ask(f"DESCRIBE SELECT * FROM read_parquet({path}, hive_partitioning = false)")
        self._types = [str(column[1]) for column in described]
        self._length = ask(f"SELECT file_name, num_rows FROM parquet_file_metadata({path})")[0][1]

    def estimate_rows(self) -> int:
        return self._length

    def number_type(self, position: int) -> str | None:
        stored = position < len(self.header) and _NUMBER_TYPE.fullmatch(self._types[position])
        return self._types[position] if stored else None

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
        if kind.startswith("DECIMAL") and self.number_type(position):
            return f"CAST(p{position} AS DOUBLE)"
        if kind == "BOOLEAN" or self.number_type(position):
            return f"p{position}"
        return f"decode(p{position})" if kind == "BLOB" else f"CAST(p{position} AS VARCHAR)"
