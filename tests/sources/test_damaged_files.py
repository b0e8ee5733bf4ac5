"""Whatever happens to a file, reading it gives a result or one of our own errors, in one line."""

import csv
import gzip
import io
import random
import zipfile

import pandas as pd
import pytest

from fairaudit.columns.roles import Key
from fairaudit.errors import InputError
from support.tables import KEYS, Table, applicants, as_counter, as_csv, save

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
        counts = outcome(lambda path=path: Table(path).count([*KEYS, Key("weight", "age")]))
        frame = outcome(lambda path=path: Table(path).frame())
        if counts is not None and frame is not None:
            assert counts.totals.rows.sum() == len(frame)


def test_a_damaged_file_that_is_read_has_the_rows_that_the_csv_module_finds(tmp_path):
    top, rest, rng = as_csv(ROWS[:12]).encode(), as_csv(ROWS[12:]).encode(), random.Random(0)
    read = 0
    for _ in range(2 * ROUNDS):
        path = save(tmp_path / "data.csv", top + damage(rest, rng))
        if (found := outcome(lambda path=path: as_counter(Table(path).count(KEYS[:1])))) is not None:
            with path.open(newline="", encoding="utf-8", errors="replace") as file:
                rows = [row for row in csv.reader(file, skipinitialspace=True) if "".join(row).strip("\0 \t\ufeff")]
            assert found.total() == len(rows) - 1
            read += 1
    assert read > 5


def test_json_lines_with_a_bad_checksum_are_refused(tmp_path):
    content = bytearray(gzip.compress(FRAME.to_json(orient="records", lines=True).encode() * 200))
    content[-6] ^= 1
    with pytest.raises(InputError, match="damaged or incomplete gzip"):
        Table(save(tmp_path / "d.jsonl.gz", bytes(content))).count(KEYS)
