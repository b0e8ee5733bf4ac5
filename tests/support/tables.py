"""A small table of applicants, the ways to save it, and its counts worked out by hand."""

import csv
import io
import random
from collections import Counter
from dataclasses import replace

import pandas as pd

from fairaudit.columns.cells import Cells
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.pipeline.features import typed_features
from fairaudit.pipeline.reading import locating
from fairaudit.sources.files import Files
from fairaudit.spec import Spec

HEADER = ["name", "sex", "age", "score", "label", "pred"]
KEYS = [Key("sensitive", "sex"), Key("score", "score"), Key("label", "label"), Key("prediction", "pred")]

# The reader sees all of a short file when it looks for the table, and the start of a long one.
SHORT, LONG = 60, 2_500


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


class Table:
    """Files, with their cells read as the pipeline reads them."""

    def __init__(self, path, **options):
        self.spec = Spec(**options)
        self.source = Files(path, self.spec)
        self.cells = Cells(self.spec, self.source.usual_decimal)

    def count(self, keys):
        keys = [key._replace(marks=(*key.marks, *self.cells.marker_numbers(key.name))) for key in keys]
        with locating(self.source):
            counts = self.source.count(keys, self.spec).applying("count", self.cells).applying("weight", self.cells)
            return Counts({key: self._read(key, column) for key, column in counts.keys.items()}, counts.totals).merged()

    def frame(self, names=None):
        keys = [Key("feature", name) for name in names or self.source.columns]
        with locating(self.source):
            held = {key.name: column for key, column in self.source.rows(keys, self.spec).items()}
            spec = replace(self.spec, feature=tuple(held))
            return typed_features(held, len(held[keys[0].name]), True, spec, self.cells, False)[0]

    def _read(self, key, column):
        if key.is_number:
            return pd.Series(self.cells.numbers(key.name, column, edges=key.edges))
        codes, texts = self.cells.texts(key.name, column)
        return pd.Series([*texts, None], dtype=object).take(codes).reset_index(drop=True)


def counted(path, keys=KEYS, **options):
    return as_counter(Table(path, **options).count(keys))


def uncoded(frame):
    """The frame with its categories as plain text."""
    return pd.DataFrame({n: c.tolist() if c.dtype == "category" else c for n, c in frame.items()})
