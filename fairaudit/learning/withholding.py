"""What a model may not read: columns that are left out, and values that are pooled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd

from fairaudit.columns.column import KEYS, Column, Matching
from fairaudit.errors import opt
from fairaudit.wording import exact, listed

Kind = Literal["sensitive", "prediction", "proxy", "identifier", "leak", "dropped"]

#: The kinds that ``allow_proxies`` restores. ``keep_features`` restores any but "dropped", which a caller adds.
PROXIES = ("sensitive", "prediction", "proxy")
_MOST_NAMED = 8


@dataclass(frozen=True)
class Finding:
    """Why a column, or some of its values, should not be read.

    With neither ``values`` nor ``span``, the remedy is to leave the column out.

    Attributes:
        reason: What follows "which" after the column's name, such as "gives away sex".
        values: Text values that are read as one. None stands for a missing cell.
        span: The lowest and highest of some numbers that are read as one. None is no limit on that side.
    """

    column: str
    kind: Kind
    reason: str
    values: tuple[str | None, ...] = ()
    matching: Matching = "text"
    span: tuple[float | None, float | None] | None = None

    @property
    def whole(self) -> bool:
        """Whether the remedy is to leave the column out."""
        return not self.values and self.span is None

    @property
    def pooled(self) -> Any:
        """What the pooled values are read as."""
        if self.span is not None:
            return self.span[1] if self.span[0] is None else self.span[0]
        names = [value or "missing" for value in self.values]
        return "/".join(names if len(names) <= 4 else [*names[:3], f"{len(names) - 3} more"])

    def pool(self, cells: pd.Series) -> pd.Series:
        """The column with its pooled values made one."""
        column = Column(cells)
        if self.span is not None:
            low, high = self.span
            inside = (column.numbers >= (-np.inf if low is None else low)) & (
                column.numbers <= (np.inf if high is None else high)
            )
            return pd.Series(np.where(inside, self.pooled, column.numbers), cells.index, name=cells.name)
        inside = column.find([value for value in self.values if value is not None], self.matching) >= 0
        if None in self.values:
            inside |= column.missing
        if isinstance(cells.dtype, pd.CategoricalDtype):
            cells = cells.cat.set_categories(cells.cat.categories.union([self.pooled], sort=False))
            return cells.mask(inside, self.pooled).cat.remove_unused_categories()
        return (cells if isinstance(cells.dtype, pd.StringDtype) else cells.astype(object)).mask(inside, self.pooled)

    @property
    def what(self) -> str:
        """What is withheld: the column, or its pooled values."""
        if self.span is None:
            values = listed(value or "a missing value" for value in self.values)
        else:
            low, high = (None if end is None else exact(end) for end in self.span)
            values = f"values up to {high}" if low is None else f"values from {low} " + (f"to {high}" if high else "up")
        return self.column if self.whole else f"{values} in {self.column}"

    def __str__(self) -> str:
        return f"{'' if self.whole else 'the difference between '}{self.what}, which {self.reason}"

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        span = state["span"] and tuple(None if end is None else float(end) for end in state["span"])
        values = tuple(None if value is None else str(value) for value in state["values"])
        if state["kind"] not in get_args(Kind) or state["matching"] not in KEYS or span in ((), (None, None)):
            raise ValueError("what it withholds is not valid")
        return cls(str(state["column"]), state["kind"], str(state["reason"]), values, state["matching"], span)


def withhold(X: pd.DataFrame, findings: Sequence[Finding]) -> pd.DataFrame:
    """The table without the columns that are left out, and with the pooled values made one."""
    if not findings:
        return X
    X = X.drop(columns=[finding.column for finding in findings if finding.whole], errors="ignore")
    for finding in findings:
        if not finding.whole and finding.column in X.columns:
            X[finding.column] = finding.pool(X[finding.column])
    return X


def withheld_notes(findings: Sequence[Finding]) -> list[str]:
    """What was withheld, and how to have it back."""
    notes = []
    for finding in findings[:_MOST_NAMED]:
        if finding.kind == "dropped":
            notes.append(f"It was trained without {finding.column}.")
        elif not finding.whole:
            notes.append(f"It reads {finding.what} as one value, since the difference {finding.reason}.")
        else:
            undo = "" if finding.kind in PROXIES else f" To train on it, give {opt('keep_features', [finding.column])}."
            notes.append(f"It does not read {finding}.{undo}")
    if more := findings[_MOST_NAMED:]:
        notes.append(f"It also withholds all or part of {listed((finding.column for finding in more), 30)}.")
    if any(finding.kind in PROXIES for finding in findings):
        notes.append(f"To let it read the groups and what gives them away, give {opt('allow_proxies', True)}.")
    return notes
