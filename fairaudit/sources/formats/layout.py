"""Find the table among a sheet's rows: below any title, and without its units or totals."""

import math
import re
import statistics
from collections import Counter
from typing import NamedTuple

from fairaudit.columns.numbers import looks_numeric, number_of
from fairaudit.columns.spelling import TOTAL, fold
from fairaudit.columns.unknowns import is_no_number

_SUMMARY = re.compile(r"(totals?|sum|summe|gesamt|totale|totaal|average|mean|all|overall|count|合计|合計)\b.*")
_BRACKETED = re.compile(r"\(.*\)|\[.*\]")


class Row(NamedTuple):
    """Trimmed cells, and the number of the line or the sheet's row where they start."""

    number: int
    cells: list[str]

    @property
    def filled(self) -> int:
        return len(self.cells) - self.cells.count("")

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is not empty."""
        return next((i + 1 for i in reversed(range(len(self.cells))) if self.cells[i]), 0)

    @property
    def first(self) -> str:
        return next((cell for cell in self.cells if cell), "")

    def cell(self, position: int) -> str:
        return self.cells[position] if position < len(self.cells) else ""


def find_header(rows: list[Row]) -> int:
    """The index of the first row that is about as full as the table, where a title or a detail is not.

    A wrong choice cannot pass unseen, because the columns that are asked for would not be found.
    """
    typical = statistics.median_high(row.filled for row in rows[len(rows) // 2 :])
    for index, row in enumerate(rows[:100]):
        unnamed_index = row.filled > 1 and not row.cells[0]
        full = row.filled + unnamed_index >= 0.75 * typical
        following = rows[index + 1] if index + 1 < len(rows) else row
        outdone = following.filled > row.filled + unnamed_index and _could_be_names(following, rows[index + 2 :])
        if full and not outdone:
            return index
    return 0


def _could_be_names(row: Row, below: list[Row]) -> bool:
    names = [cell for cell in row.cells if cell]
    distinct = len(set(names)) == len(names)
    return bool(below) and distinct and not any(map(looks_numeric, names)) and not _recurs(row, below)


def _recurs(row: Row, others: list[Row]) -> bool:
    """Whether any text of the row stands again in its column, as a category does."""
    texts = [(i, fold(cell)) for i, cell in enumerate(row.cells) if cell and not looks_numeric(cell)]
    return any(fold(other.cell(i)) == text for other in others[:200] for i, text in texts)


def _holds_numbers(position: int, rows: list[Row]) -> bool:
    cells = [cell for row in rows[:200] if (cell := row.cell(position)) and not is_no_number(fold(cell))]
    return bool(cells) and sum(map(looks_numeric, cells)) >= 0.75 * len(cells)


def is_units(row: Row, below: list[Row], missing: frozenset[str]) -> bool:
    """Whether the row under the header has words where the table has numbers, and no value of the table."""
    if below and not "".join(row.cells).strip("-–—:= "):
        return True
    words = [
        (i, cell)
        for i, cell in enumerate(row.cells)
        if cell and fold(cell) not in missing and not is_no_number(fold(cell))
    ]
    if not words or not below or any(looks_numeric(cell) for _, cell in words):
        return False
    described = Row(row.number, [dict(words).get(i, "") for i in range(len(row.cells))])
    if _recurs(described, below):
        return False
    bracketed = all(_BRACKETED.fullmatch(cell) for _, cell in words)
    return bracketed or any(_holds_numbers(i, below) for i, _ in words)


def is_footer(row: Row, above: list[Row], width: int) -> bool:
    """Whether the last row is a total or a remark. `above` holds the table's first rows, without it."""
    if not above:
        return False
    position = row.cells.index(row.first)
    seen = Counter(fold(other.cell(position)) for other in above)
    title = fold(row.first)
    if not looks_numeric(row.first) and title not in seen and not is_no_number(title):
        if TOTAL.fullmatch(title) or (row.filled == 1 and width > 2 and position == 0):
            return True
        rest = Row(row.number, ["" if i == position else cell for i, cell in enumerate(row.cells)])
        if _SUMMARY.fullmatch(title) and not _recurs(rest, above):
            return True
    return _adds_up(row, above)


def _adds_up(row: Row, above: list[Row]) -> bool:
    """A total in any language, or with no name: most of its numbers are their columns' sums."""
    if len(above) < 3 or _recurs(row, above):
        return False
    numbers = {i: value for i, cell in enumerate(row.cells) if (value := _value(cell)) is not None}
    sums = 0
    for position, value in numbers.items():
        column = [_value(other.cell(position)) or 0.0 for other in above]
        sums += value > max(column) > 0 and math.isclose(value, sum(column), rel_tol=1e-3)
    return 2 * sums > len(numbers)


def _value(cell: str) -> float | None:
    return next((value for mark in ".," if not math.isnan(value := number_of(cell, mark))), None)
