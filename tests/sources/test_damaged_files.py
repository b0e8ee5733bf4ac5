"""Whatever happens to a file, reading it gives a result or one of our own errors, in one line."""

import csv
import gzip
import io
import random
import zipfile

import pandas as pd
import pytest

from fairaudit.errors import InputError
from fairaudit.sources import open_table
from fairaudit.sources.formats import sheet
from support.tables import KEYS, applicants, as_counter, as_csv, save

ROWS = applicants(40)
FRAME = pd.read_csv(io.StringIO(as_csv(ROWS)))
INSERTS = [b'"', b",", b";", b"\n", b"\r", b"\0", b"\xff", b" ", b"\t", b"{", b"-", b"e999", b"\xef\xbb\xbf"]
ROUNDS = 25


def damage(content, rng):
    data = bytearray(content)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(data) + 1)
        match rng.randrange(8):
            case 0:
                del data[at:]
            case 1 | 2:
                del data[at : at + rng.randint(1, 9)]
            case 3 | 4:
                data[at : at + 1] = rng.randbytes(1)
            case _:
                data[at:at] = rng.choice(INSERTS)
    return bytes(data)


def workbook():
    file = io.BytesIO()
    FRAME.to_excel(file, index=False)
    return file.getvalue()


def damage_the_sheet(content, rng):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as whole, zipfile.ZipFile(file, "w") as damaged:
        for name in whole.namelist():
            damaged.writestr(name, damage(whole.read(name), rng) if "sheet1" in name else whole.read(name))
    return file.getvalue()


FILES = {
    "csv": (lambda: as_csv(ROWS).encode(), damage),
    "gzip": (lambda: gzip.compress(as_csv(ROWS).encode(), mtime=0), damage),
    "jsonl": (lambda: FRAME.to_json(orient="records", lines=True).encode(), damage),
    "parquet": (lambda: FRAME.to_parquet(compression=None), damage),
    "xlsx": (workbook, damage),
    "xlsx sheet": (workbook, damage_the_sheet),
}


def outcome(read):
    try:
        return read()
    except InputError as error:
        assert "\n" not in str(error)
        return None


@pytest.mark.parametrize("kind", FILES)
def test_damage_gives_a_result_or_our_own_error(kind, tmp_path):
    make, harm = FILES[kind]
    content, rng = make(), random.Random(kind)
    for _ in range(ROUNDS):
        path = save(tmp_path / "data", harm(content, rng))
        counts = outcome(lambda path=path: open_table(path).count(KEYS, weight="age"))
        frame = outcome(lambda path=path: open_table(path).frame())
        if counts is not None and frame is not None:
            assert counts.totals.rows.sum() == len(frame)


def test_reading_in_place_agrees_with_the_copy_and_loses_no_row(tmp_path, monkeypatch):
    top, rest, rng = as_csv(ROWS[:12]).encode(), as_csv(ROWS[12:]).encode(), random.Random(0)
    for _ in range(2 * ROUNDS):
        path = save(tmp_path / "data.csv", top + damage(rest, rng))
        results = []
        for head in (10, 1_000):
            monkeypatch.setattr(sheet, "HEAD_ROWS", head)
            results.append(outcome(lambda path=path: as_counter(open_table(path).count(KEYS))))
        if results[1] is not None:
            assert results[0] == results[1]
            with path.open(newline="", encoding="utf-8") as file:
                rows = [row for row in csv.reader(file, skipinitialspace=True) if "".join(row).strip("\0 \t\ufeff")]
            assert results[1].total() == len(rows) - 1
