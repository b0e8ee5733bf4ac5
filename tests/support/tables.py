"""A small table of applicants, the ways to save it, and its counts worked out by hand."""

import csv
import io
import random
from collections import Counter

import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.sources import ReadOptions, open_table

HEADER = ["name", "sex", "age", "score", "label", "pred"]
KEYS = [Key("sensitive", "sex"), Key("score", "score"), Key("label", "label"), Key("prediction", "pred")]

# A short file is always copied first, and DuckDB reads a long one in place: each form is tried at both sizes.
SHORT, LONG = 60, 1_500


def applicants(size, seed=0):
    """Rows of text, the header first."""
    rng = random.Random(seed)
    rows = [list(HEADER)]
    for i in range(size):
        label = rng.random() < 0.4
        score = (rng.randrange(60) + 40 * label) / 100
        name = rng.choice(["Ng, Ann", 'Bo "B" Li', "José", "Eve"]) + str(i)
        sex = rng.choice(["Female", "Male"])
        rows.append([name, sex, str(rng.randrange(18, 80)), str(score), str(int(label)), str(int(score >= 0.5))])
    return rows


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return text.getvalue()


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def save_workbook(path, **sheets):
    """Numbers are stored as numbers, as Excel does on opening a CSV file."""
    import openpyxl

    def typed(cell):
        try:
            return float(cell) if isinstance(cell, str) else cell
        except ValueError:
            return cell or None

    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append([typed(cell) for cell in row])
    book.save(path)
    return path


def by_hand(rows):
    return Counter((sex, float(score), label, pred) for _, sex, _, score, label, pred in rows[1:])


def as_counter(counts, part="rows"):
    total = Counter()
    for *values, amount in zip(*counts.keys.values(), getattr(counts.totals, part), strict=True):
        total[tuple(None if pd.isna(value) else value for value in values)] += amount
    return total


def counted(path, keys=KEYS, **options):
    return as_counter(open_table(path, ReadOptions(**options)).count(keys))


def uncoded(frame):
    """The frame with its categories as plain text."""
    return pd.DataFrame({n: c.tolist() if c.dtype == "category" else c for n, c in frame.items()})
