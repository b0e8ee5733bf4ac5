"""Write tables as CSV in which no text can run as a formula."""

import re
import sys
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import duckdb
import pandas as pd

from fairaudit.columns.codes import categorical, factorize
from fairaudit.errors import FairauditError
from fairaudit.sources.engine import database
from fairaudit.sources.paths import Scratch
from fairaudit.sources.writing import StrPath, write_whole

_FORMULA = r"\s*[=+\-@＝＋－＠]|[\t\n]"
_SIGNED_NUMBER = r"\s*[+-](\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?\s*"
_SUSPECT = re.compile(r"[\0\n][\s]*[=+\-@＝＋－＠]|\0[\t\n]|\r")


def write_csv(batches: Iterable[pd.DataFrame], path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Write the parts of a table without their index; "-" is standard output. An error leaves nothing written."""
    if path != "-":
        write_whole({Path(path): _blocks(batches)}, inputs)
        return
    whole = Scratch.of(_blocks(batches), "the table")
    with whole.path.open(encoding="utf-8", newline="") as file:
        while text := file.read(1 << 20):
            sys.stdout.write(text)


def _blocks(batches: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """Each part is written on another thread while the next is made."""
    body, written = Scratch(), None
    with ThreadPoolExecutor(1) as pool:
        for frame in batches:
            yield written.result() if written else _header(frame)
            written = pool.submit(_rows, frame, body.path)
        yield written.result() if written else b""


def _header(frame: pd.DataFrame) -> bytes:
    names = pd.DataFrame(columns=[_inert(str(name)) for name in frame])
    return str(names.to_csv(index=False, lineterminator="\n")).encode("utf-8", "replace")


def _rows(frame: pd.DataFrame, scratch: Path) -> bytes:
    cells = pd.DataFrame({f"c{i}": _cells(column) for i, (_, column) in enumerate(frame.items())}, copy=False)
    try:
        with database() as connection:
            connection.from_df(cells).write_csv(str(scratch), header=False, use_tmp_file=False)
    except duckdb.IOException as error:
        raise FairauditError("Cannot keep a working copy of the table. Set TMPDIR to another disk.") from error
    return scratch.read_bytes()


def _cells(column: pd.Series) -> pd.Series:
    """Each distinct text is made safe once, and reaches DuckDB once."""
    if column.dtype.kind in "iuf":
        return column.reset_index(drop=True)
    codes, values = factorize(column)
    texts = list(map(str, values.tolist()))
    if _SUSPECT.search("\0".join(["", *texts])):
        texts = list(map(_inert, texts))
    return pd.Series(categorical([*texts, ""], codes))


def _inert(text: str) -> str:
    """A leading apostrophe makes a spreadsheet show the text. A bare carriage return would start a row."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return f"'{text}" if re.match(_FORMULA, text) and not re.fullmatch(_SIGNED_NUMBER, text) else text
