"""Columns that are held in memory: a caller's own, or a named data set's."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.columns.cells import distinct_texts
from fairaudit.columns.roles import Key, Role
from fairaudit.columns.spelling import fold
from fairaudit.core.counts import Counts
from fairaudit.errors import InputError
from fairaudit.sources.source import Columns
from fairaudit.spec import Spec
from fairaudit.wording import suggest


class Memory:
    """Each column is held by its role and name, since a label and a prediction may well share a name.

    A column with the role "feature" serves for any role that has none of that name.
    """

    paths: Sequence[Path] = ()
    written = False
    usual_decimal: str | None = "."

    def __init__(
        self, held: Mapping[tuple[Role, str], Any], name: str | None = None, sha256: str | None = None
    ) -> None:
        self.held, self.name, self.sha256 = dict(held), name, sha256
        self.columns = list(dict.fromkeys(name for _, name in held))
        self.notes: list[str] = []

    def resolve(self, name: str) -> str:
        for column in [name] if name in self.columns else self.columns:
            if fold(column) == fold(name):
                return column
        raise InputError(f"{self.name or 'The data'} has no column {name!r}. {suggest(name, self.columns)}")

    def column(self, key: Key) -> Any:
        places = [(key.role, key.name), ("feature", key.name), *(place for place in self.held if place[1] == key.name)]
        return next(self.held[place] for place in places if place in self.held)

    def count(self, keys: Sequence[Key], spec: Spec) -> Counts:
        # Scores seldom repeat, so counting them would save nothing.
        return (Counts.by_row if any(key.is_graded for key in keys) else Counts.of)(self.rows(keys, spec))

    def rows(self, keys: Sequence[Key], spec: Spec, limit: int | None = None) -> Columns:
        return {key: self.column(key) if limit is None else self.column(key).iloc[:limit] for key in keys}

    def batches(self, keys: Sequence[Key], spec: Spec) -> Iterator[Columns]:
        yield self.rows(keys, spec)

    def locate(self, name: str, text: str) -> str:
        for column in (column for (_, own), column in self.held.items() if own == name):
            codes, texts = distinct_texts(column)
            if len(rows := np.flatnonzero(np.array([own == text for own in [*texts, ""]])[codes])):
                return f"row {rows[0] + 1:,}"
        return "it"


class Counted(Memory):
    """Rows that a caller has counted already."""

    def __init__(self, counts: Counts) -> None:
        super().__init__({(key.role, key.name): column for key, column in counts.keys.items()})
        self.counts = counts
        names = {key.role: [one.name for one in counts.of_role(key.role)] for key in counts.keys}
        self.options: dict[str, Any] = {role: own[0] if role in ("label", "by") else own for role, own in names.items()}
        self.options["cuts"] = {key.name: key.cuts for key in counts.keys if key.cuts}
        self.options["per"] = next((key.period for key in counts.of_role("by")), None)

    def count(self, keys: Sequence[Key], spec: Spec) -> Counts:
        return Counts({key: self.column(key) for key in keys}, self.counts.totals)

    def rows(self, keys: Sequence[Key], spec: Spec, limit: int | None = None) -> dict[Key, pd.Series]:
        raise InputError("Counts do not keep the rows, which this audit needs. Give the rows to fairaudit.audit.")

    def locate(self, name: str, text: str) -> str:
        return "it"
