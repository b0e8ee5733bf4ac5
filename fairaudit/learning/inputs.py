"""Notice new rows that are unlike the training rows: values that training lacked, and missing ones."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import bdtrc

from fairaudit.columns.column import KEYS, Column, Matching
from fairaudit.wording import counted, quoted

#: A column's values are remembered up to this many, the commonest first.
MAX_KNOWN = 2000
#: A column is refused from this many rows up, or from the second if they are empty as some training rows were.
#: Fewer may have been picked for it.
_REFUSED_FROM, _EMPTY_REFUSED_FROM = 10, 100
#: New rows are unlike the training rows where a count has less than this chance.
_SURPRISE = 1e-4
_EXAMPLES = 3

CHECKED: ContextVar[bool] = ContextVar("inputs_checked", default=True)


def least_rows_of(rows: int) -> int:
    """The fewest of so many rows that a value needs to be kept in a model, so that it is no one person's."""
    return min(5, -(-rows // 20))


class InputWarning(UserWarning):
    """New rows have more unseen or missing values than the training rows would lead one to expect."""


@contextmanager
def unchecked_inputs() -> Iterator[None]:
    """Within it, models predict for any rows, and neither warn of strange columns nor refuse them.

    >>> with unchecked_inputs():
    ...     pass
    """
    token = CHECKED.set(False)
    try:
        yield
    finally:
        CHECKED.reset(token)


@dataclass(frozen=True)
class Seen:
    """What training saw of one column.

    Attributes:
        missing, rare: The shares of the rows that had no value, and a value too rare to be kept.
        values: The text values that were kept. None for other columns.
    """

    missing: float
    rare: float = 0.0
    values: tuple[str, ...] | None = None
    matching: Matching = "text"

    @classmethod
    def of(cls, cells: pd.Series, text: bool, least_rows: int) -> Self:
        column = Column(cells)
        missing = float(column.missing.mean())
        if not text:
            return cls(missing)
        sizes, names = column.sizes, column.names
        common = sorted(np.flatnonzero(sizes >= least_rows), key=lambda code: (-sizes[code], names[code]))[:MAX_KNOWN]
        rare = float(sizes.sum() - sizes[common].sum()) / len(cells)
        return cls(missing, rare, tuple(names[code] for code in common), column.matching)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        values = None if state["values"] is None else tuple(map(str, state["values"]))
        seen = cls(float(state["missing"]), float(state["rare"]), values, state["matching"])
        if seen.matching not in KEYS or not (0 <= seen.missing <= 1 and 0 <= seen.rare <= 1):
            raise ValueError("what it saw of a column is not valid")
        return seen


@dataclass(frozen=True)
class ColumnCounts:
    """One column's missing cells, its values that training did not keep, and the commonest of those."""

    missing: int = 0
    unseen: int = 0
    examples: tuple[str, ...] = ()

    def __add__(self, other: "ColumnCounts") -> "ColumnCounts":
        examples = tuple(dict.fromkeys(self.examples + other.examples))[:_EXAMPLES]
        return ColumnCounts(self.missing + other.missing, self.unseen + other.unseen, examples)

    def __str__(self) -> str:
        unseen = f"{counted(self.unseen, 'value')} unseen or rare in training, such as {quoted(self.examples)}"
        return " and ".join(
            [unseen] * bool(self.unseen) + [counted(self.missing, "missing value")] * bool(self.missing)
        )


@dataclass(frozen=True)
class InputCounts:
    """The unseen and missing values of some rows, for each feature that has any. Batches add up with ``+``.

    >>> batch = InputCounts(10, {"plan": ColumnCounts(missing=1, unseen=2, examples=("gold",))})
    >>> (batch + batch).notes
    ["Of 20 rows, plan has 4 values unseen or rare in training, such as 'gold' and 2 missing values."]
    """

    rows: int = 0
    columns: Mapping[str, ColumnCounts] = field(default_factory=dict)

    @classmethod
    def of(cls, X: pd.DataFrame, seen: Mapping[str, Seen]) -> Self:
        found = {}
        for name, cells in X.items():
            column, known = Column(cells), seen.get(name)
            counts = ColumnCounts(int(column.missing.sum()))
            if known is not None and known.values is not None:
                codes, values = column.distinct
                unseen = np.bincount(codes[(column.find(known.values, known.matching) < 0) & (codes >= 0)])
                commonest = np.argsort(-unseen, kind="stable")[:_EXAMPLES]
                counts += ColumnCounts(0, int(unseen.sum()), tuple(str(values[i]) for i in commonest if unseen[i]))
            if counts.missing or counts.unseen:
                found[name] = counts
        return cls(len(X), found)

    def __add__(self, other: "InputCounts") -> "InputCounts":
        none, names = ColumnCounts(), {**self.columns, **other.columns}
        columns = {name: self.columns.get(name, none) + other.columns.get(name, none) for name in names}
        return InputCounts(self.rows + other.rows, columns)

    @property
    def notes(self) -> list[str]:
        """A sentence for each feature."""
        return [self.note(name) for name in self.columns]

    def note(self, name: str) -> str:
        return f"Of {counted(self.rows, 'row')}, {name} has {self.columns[name]}."

    def unreadable(self, seen: Mapping[str, Seen]) -> list[str]:
        """The features with no known value in any row, where chance does not explain that."""
        return [
            name
            for name, counts in self.columns.items()
            if name in seen
            and counts.missing + counts.unseen == self.rows
            and self.rows >= (_EMPTY_REFUSED_FROM if seen[name].missing and not counts.unseen else _REFUSED_FROM)
            and (seen[name].missing + seen[name].rare) ** self.rows < _SURPRISE**2
        ]

    def surprising(self, seen: Mapping[str, Seen]) -> list[str]:
        """The features with over twice their training share of unseen or of missing values, beyond chance."""
        return [
            name
            for name, counts in self.columns.items()
            if name in seen
            and any(
                count > 0.01 * self.rows and bdtrc(count - 1, self.rows, min(1, 2 * share)) < _SURPRISE
                for count, share in ((counts.missing, seen[name].missing), (counts.unseen, seen[name].rare))
            )
        ]
