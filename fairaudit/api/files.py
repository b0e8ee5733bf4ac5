"""Open the DATA of a command, a file or a named data set, and give its columns their roles."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.columns.roles import Key, Role
from fairaudit.columns.spelling import fold
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import Coding
from fairaudit.core.provenance import Provenance
from fairaudit.errors import InputError
from fairaudit.sources import DATASETS, Dataset, ReadOptions, load_dataset, open_table
from fairaudit.wording import suggest

_IDENTIFIER = re.compile(r"(?i:(^|[\W_])id$)|[a-z]I[dD]$")
_FEW_ROWS = 100


@dataclass(frozen=True)
class Roles:
    """The columns that the user named, as typed. A sensitive or control column may end in cuts: ``age:25,60``."""

    label: str | None = None
    sensitive: Sequence[str] = ()
    prediction: Sequence[str] = ()
    score: Sequence[str] = ()
    control: Sequence[str] = ()
    by: str | None = None
    weight: str | None = None
    count: str | None = None
    drop: Sequence[str] = ()


class _DatasetTable:
    """A named data set, with as much of a file's interface as a command uses."""

    paths: tuple[Path, ...] = ()
    notes: tuple[str, ...] = ()

    def __init__(self, dataset: Dataset) -> None:
        self.name, self.sha256, self._frame = dataset.name, dataset.sha256, dataset.frame
        self.columns = list(self._frame.columns)

    def resolve(self, name: str) -> str:
        for column in self.columns:
            if fold(column) == fold(name):
                return str(column)
        raise InputError(f"{self.name} has no column {name!r}. {suggest(name, self.columns)}")

    def frame(self, columns: Sequence[str] | None = None, **_: object) -> pd.DataFrame:
        return self._frame[list(columns or self.columns)]


class Data:
    """A table whose columns have roles. ``dataset`` is None for a user's own file."""

    def __init__(self, source: str, reading: ReadOptions, roles: Roles) -> None:
        self.dataset: Dataset | None = None
        self.table: Any
        self._identifiers: list[str] = []
        self.scheduler = reading.scheduler
        if is_dataset(source):
            asked = [name for name in map(fold, roles.sensitive) if name in DATASETS[source].sensitive]
            usual = not asked or DATASETS[source].sensitive[0] in asked
            self.dataset = load_dataset(source, sensitive=None if usual else asked[0])
            self.table = _DatasetTable(self.dataset)
            label, sensitive = str(self.dataset.y.name), str(self.dataset.sensitive_features.name)
            roles = replace(roles, label=roles.label or label, sensitive=roles.sensitive or [sensitive])
            roles = replace(roles, drop=[*roles.drop, label, sensitive])
        else:
            self.table = open_table(source, reading)
        self.keys = self._keys(roles)
        self.weight, self.count = (name and self.table.resolve(name) for name in (roles.weight, roles.count))
        if self.weight and self.count:
            raise InputError("Give sampling weights (--weight) or counts of people (--count), not both.")
        used = {key.name for key in self.keys if key.role != "control"} | {self.weight, self.count}
        used |= set(map(self.table.resolve, roles.drop))
        self.features: list[str] = [column for column in self.table.columns if column not in used]

    @property
    def usual_label(self) -> bool:
        """Whether this is a named data set with its own label, so that its words and favourable outcome apply."""
        return self.dataset is not None and Key("label", str(self.dataset.y.name)) in self.keys

    def counted(self, coding: Coding) -> Counts:
        """The counts alone, in memory that does not grow with the rows."""
        if self.dataset:
            return self.by_row(features=False)[0]
        marks = () if coding.threshold is None else (coding.threshold,)
        counts: Counts = self.table.count(
            self.keys, weight=self.weight, count=self.count, marks=marks, top=coding.top, median=coding.uses_median
        )
        return counts

    def by_row(self, features: bool = True) -> tuple[Counts, pd.DataFrame]:
        """Counts with one entry a row, and those rows' features."""
        names = self.features if features else []
        numbers = [key.name for key in self.keys if key.role == "score" or key.cuts]
        numbers += filter(None, (self.weight, self.count))
        raw = [key.name for key in self.keys if key.name not in numbers]
        frame = self.table.frame(list(dict.fromkeys([*raw, *numbers, *names])), text=raw, numbers=numbers)
        weight, count = (frame[name] if name else None for name in (self.weight, self.count))
        controls = {key.name for key in self.keys}
        self._identifiers = [name for name in names if name not in controls and _numbers_the_rows(frame[name])]
        names = [name for name in names if name not in self._identifiers]
        return Counts.by_row({key: frame[key.name] for key in self.keys}, weight, count), frame[names]

    @property
    def notes(self) -> list[str]:
        """What was skipped. Ask after reading."""
        left_out = (f"{name} only numbers the rows, so it is not a feature." for name in self._identifiers)
        return [*self.table.notes, *left_out]

    def source(self, **fields: Any) -> Provenance:
        """The provenance. Ask for it after reading, when the table knows what it skipped."""
        if self.dataset:
            fields["credit"] = self.dataset.credit
            fields.setdefault("phrases", self.dataset.outcome if self.usual_label else None)
        return Provenance(self.table.name, self.table.sha256, tuple(self.notes), **fields)

    def _keys(self, roles: Roles) -> list[Key]:
        named: dict[Role, Sequence[str | None]] = {
            "label": [roles.label],
            "prediction": roles.prediction,
            "score": roles.score,
            "sensitive": roles.sensitive,
            "control": roles.control,
            "by": [roles.by],
        }
        keys = list(dict.fromkeys(self._key(role, name) for role, names in named.items() for name in names if name))
        seen: dict[str, Key] = {}
        for key in keys:
            other = seen.setdefault(key.name, key)
            # A score may also be the strata, as risk bands. Any other double use is a slip.
            if other != key and (other.role, key.role) != ("score", "control"):
                raise InputError(f"{key.name} is given both as --{other.role} and as --{key.role}. Give it one role.")
        return keys

    def _key(self, role: Role, typed: str) -> Key:
        name, colon, rest = typed.rpartition(":")
        if not colon or role not in ("sensitive", "control") or fold(typed) in map(fold, self.table.columns):
            return Key(role, self.table.resolve(typed))
        try:
            cuts = tuple(float(cut) for cut in rest.split(","))
        except ValueError:
            cuts = (math.nan,)
        if not all(map(math.isfinite, cuts)):
            raise InputError(f"There is no column {typed!r}. To cut a number into bands, write it as {name}:25,60.")
        return Key(role, self.table.resolve(name), cuts)


def _numbers_the_rows(column: pd.Series) -> bool:
    """A file is often in order of outcome or of date, so a learner would read the label from such a column."""
    if column.dtype.kind not in "iu" or len(column) < _FEW_ROWS:
        return False
    counting = (np.diff(column.to_numpy()) == 1).all()
    return bool(counting or (_IDENTIFIER.search(str(column.name)) and column.is_unique))


def is_dataset(source: str) -> bool:
    """A file of the same name comes first."""
    return source in DATASETS and not Path(source).is_file()
