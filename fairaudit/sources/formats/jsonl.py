"""JSON Lines, and JSON files that hold one array of records."""

import codecs
from collections import deque
from collections.abc import Sequence
from itertools import chain
from typing import Any

from fairaudit.sources.engine import Connection, Parameters, database
from fairaudit.sources.formats.base import Reader
from fairaudit.sources.formats.streams import compression, estimate_records, open_bytes
from fairaudit.sources.paths import File, Scratch, blocks_of
from fairaudit.spec import Spec

_RECORDS_FOR_NAMES = 100_000


class JsonReader(Reader):
    """Every value is read as text, so that "01" stays apart from 1. A record that lacks a key has null."""

    def __init__(self, file: File, spec: Spec) -> None:
        super().__init__(file, spec)
        self._refuse_layout_options("JSON")
        with open_bytes(file) as stream:
            start = stream.read(1024)
            if start.startswith(codecs.BOM_UTF8):
                start = start.removeprefix(codecs.BOM_UTF8)
                self.file = file.copied_to(Scratch.of(chain([start], blocks_of(stream)), self.name))
            elif compression(file) == "gzip":
                # DuckDB does not check the checksum, which is at the end.
                deque(blocks_of(stream), 0)
        self._format = "array" if start.lstrip().startswith(b"[") else "unstructured"
        self._compression = compression(self.file)
        with database() as connection:
            self._keys = self.run(connection, lambda: self._first_keys(connection))
        self._set_header(self._keys)

    def _first_keys(self, connection: Connection) -> list[str]:
        parameters = Parameters()
        sql = (
            "SELECT keys FROM (SELECT json_keys(json) AS keys, row_number() OVER () AS n "
            f"FROM read_json_objects({self._file(parameters)}) LIMIT {_RECORDS_FOR_NAMES}) "
            "GROUP BY keys ORDER BY min(n)"
        )
        shapes: list[Any] = connection.execute(sql, parameters.values).fetchall()
        return [key for key in dict.fromkeys(key for (keys,) in shapes for key in keys) if key]

    def _file(self, parameters: Parameters) -> str:
        return (
            f"{self._bind_path(parameters)}, format = '{self._format}', "
            f"compression = '{self._compression}', hive_partitioning = false"
        )

    def estimate_rows(self) -> int:
        return estimate_records(self.file, (b"}",))

    def _rows(self, parameters: Parameters, positions: Sequence[int], rows: range | None) -> str:
        wanted = list(dict.fromkeys(positions)) or [0]
        pointers = ["/" + self._keys[i].replace("~", "~0").replace("/", "~1") for i in wanted]
        cells = f"json_extract_string(json, {parameters.bind(pointers)})"
        # Python writes a missing value as a bare NaN.
        columns = ", ".join(f"nullif(cells[{n + 1}], 'NaN') AS c{i}" for n, i in enumerate(wanted))
        return f"(SELECT {columns} FROM (SELECT {cells} AS cells FROM read_json_objects({self._file(parameters)})))"
