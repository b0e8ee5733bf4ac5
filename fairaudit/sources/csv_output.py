"""Write a table as CSV in which no text can run as a formula."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path

import duckdb
import pandas as pd

from fairaudit.columns.codes import categorical, factorize
from fairaudit.errors import FairauditError
from fairaudit.sources.engine import database
from fairaudit.sources.paths import Scratch
from fairaudit.sources.writing import StrPath, write_whole

_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")
_SIGNED_NUMBER = re.compile(r"\s*[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*")


def write_csv(frame: pd.DataFrame, path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Write a table without its index; "-" is standard output. No text in it can run as a formula."""
    header = pd.DataFrame(columns=[_inert(str(name)) for name in frame]).to_csv(index=False, lineterminator="\n")
    cells, body = pd.DataFrame({f"c{i}": _cells(column) for i, (_, column) in enumerate(frame.items())}), Scratch()
    try:
        with database() as connection:
            connection.from_df(cells).write_csv(str(body.path), header=False, use_tmp_file=False)
    except duckdb.IOException as error:
        raise FairauditError("Cannot keep a working copy of the table. Set TMPDIR to another disk.") from error
    content = header.encode("utf-8", "replace") + body.path.read_bytes()
    if path == "-":
        sys.stdout.write(content.decode())
    else:
        write_whole({Path(path): content}, inputs)


def _cells(column: pd.Series) -> pd.Categorical:
    """Each distinct value is written out once. Python objects would reach DuckDB one by one."""
    codes, values = factorize(column)
    texts = [_inert(value) if isinstance(value, str) else str(value) for value in values.tolist()]
    return categorical([*texts, ""], codes)


def _inert(text: str) -> str:
    """A leading apostrophe makes a spreadsheet show the text. A bare carriage return would start a row."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if _FORMULA.match(text) and not _SIGNED_NUMBER.fullmatch(text) else text
