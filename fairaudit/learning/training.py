"""Check what a caller passes to ``fit``, and read it once for every learner and every epsilon."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils import column_or_1d

from fairaudit.columns.codes import factorize
from fairaudit.columns.frames import align, as_column
from fairaudit.columns.groups import Attribute, encode_attribute
from fairaudit.columns.identifiers import is_identifier, named_like_identifier
from fairaudit.columns.schema import Schema, feature_frame
from fairaudit.errors import InputError, either
from fairaudit.learning.inputs import Seen, least_rows_of
from fairaudit.learning.labels import Labels, read_labels
from fairaudit.learning.problem import deal
from fairaudit.learning.screening import Screen
from fairaudit.learning.withholding import Finding

#: Columns are screened on at most this many people.
_SCREENED = 100_000
_STIR = np.uint64(0x9E3779B97F4A7C15)
#: However many rows one person has, a value on this many may appear in a model.
_MOST_ROWS_EACH = 50


@dataclass(frozen=True, eq=False)
class TrainingRows:
    """Rows to learn from, as ``read_training`` gives them. Nothing has been withheld yet.

    Attributes:
        X, given: Every column, in its kind and as the caller gave it.
        attributes: The sensitive attributes, each alone.
        people: Whose row each is, where people have several.
        findings: The columns and values that a model should not read.
        seen: What each column held.
    """

    X: pd.DataFrame
    given: pd.DataFrame
    schema: Schema
    y: NDArray[np.uint8]
    labels: Labels
    attributes: tuple[Attribute, ...]
    people: NDArray[np.int64] | None
    findings: tuple[Finding, ...] = ()
    seen: Mapping[str, Seen] | None = None

    @property
    def least_rows(self) -> int:
        """The fewest rows that a text value needs to appear in a model, so that it is no one person's."""
        most = 0 if self.people is None else int(np.bincount(self.people).max())
        return max(least_rows_of(len(self.y)), min(most + 1, _MOST_ROWS_EACH))

    def take(self, rows: NDArray[Any]) -> Self:
        """Some of the rows, by a mask or by position. The findings stay those of all the rows."""
        X, given = (frame.iloc[rows].reset_index(drop=True) for frame in (self.X, self.given))
        attributes = tuple(attribute.take(rows) for attribute in self.attributes)
        people = None if self.people is None else self.people[rows]
        part = replace(self, X=X, given=given, y=self.y[rows], attributes=attributes, people=people)
        vars(part)["_heads"] = np.unique(self.ranks[rows], return_index=True, return_inverse=True)[1:]
        return part

    def folds(self, count: int, seed: Any) -> NDArray[np.int64]:
        """Each row's fold. Folds share out each label in each group, and a person's rows stay together.

        The same rows in another order fall alike.
        """
        return deal([self.y, *(attribute.codes for attribute in self.attributes)], self.ranks, count, seed)

    @property
    def ranks(self) -> NDArray[np.int64]:
        """Whose row each is, with the people numbered in order of content."""
        return self._heads[1]

    @cached_property
    def _heads(self) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """One row of each person, in order of content, and each row's index into those."""
        content = np.zeros(len(self.y), dtype=np.uint64)
        for _, cells in self.X.items():
            content ^= _bits(cells)
            content *= _STIR
            content ^= content >> np.uint64(29)
        keys: list[Any] = [self.y, *(attribute.codes for attribute in self.attributes), content]
        order = np.lexsort(keys)
        person = np.empty(len(order), dtype=np.int64)
        person[order] = np.arange(len(order)) if self.people is None else pd.factorize(self.people[order])[0]
        return order[np.unique(person[order], return_index=True)[1]], person


def read_training(
    X: Any,
    y: Any,
    *,
    sensitive_features: Any = None,
    positive: Any = None,
    person: Any = None,
    y_pred: Any = None,
    leaks: bool = False,
) -> TrainingRows:
    """The rows, with what a model should not read among their columns.

    Args:
        sensitive_features: One column of groups or several. Attributes that are already read will do too.
        person: Whose row each is. By default an identifier in ``X`` says so, if it repeats.
        y_pred: The user's own predictions or scores, so that a column of ``X`` that holds them is found.
        leaks: Whether to look for columns that only restate the label.

    >>> X = pd.DataFrame({"sex": list("mf") * 10, "years": [1, 2, 3, 4, 5] * 4})
    >>> rows = read_training(X, X["years"] > 2, sensitive_features=X["sex"])
    >>> print(*rows.findings)
    sex, which is a sensitive column
    """
    if y is None:
        raise InputError(
            f"A learner requires y to be passed, but the target y is None.{either(' Name it with --label.', '')}"
        )
    frame, named = feature_frame(X)
    schema = Schema.of(frame, named)
    if len(frame) == 0:
        raise InputError("There are no rows to train on.")
    if isinstance(y, np.ndarray) and y.shape[1:] == (1,):
        y = column_or_1d(y, warn=True)
    attributes = _already_read(sensitive_features)
    aligned = align(
        {
            "X": frame.iloc[:, :0] if isinstance(X, pd.DataFrame) else np.empty((len(frame), 0)),
            "y": y,
            "sensitive_features": attributes[0].codes if attributes else sensitive_features,
            "person": person,
            "y_pred": y_pred,
        }
    )
    label = as_column(aligned["y"], "y")
    if sensitive_features is not None and not attributes:
        attributes = tuple(encode_attribute(name, cells) for name, cells in aligned["sensitive_features"].items())
        if not attributes:
            raise InputError("sensitive_features has no columns.")

    features = schema.conform(frame)
    # A table's only column is what the caller means to learn from.
    identifiers = [name for name, cells in features.items() if len(features.columns) > 1 and is_identifier(cells)]
    people = _people(as_column(aligned["person"], "person")) if person is not None else None
    if people is None:
        repeating = [_people(features[name]) for name in sorted(identifiers, key=_least_like_a_key)]
        people = next((codes for codes in repeating if codes is not None), None)
    codes, labels = read_labels(label, positive)
    rows = TrainingRows(features, frame.reset_index(drop=True), schema, codes, labels, attributes, people)
    own = aligned.get("y_pred", features.iloc[:, :0])
    return _screened(rows, identifiers, own, str(label.name) if leaks else None)


def _screened(rows: TrainingRows, identifiers: Sequence[str], own: pd.DataFrame, label: str | None) -> TrainingRows:
    heads = rows._heads[0]
    # Taking every row needs no copy.
    sample = slice(None) if len(heads) == len(rows.y) <= _SCREENED else heads[:_SCREENED]
    attributes = [attribute.take(sample) for attribute in rows.attributes]
    least = least_rows_of(len(heads))
    screen = Screen(rows.y[sample], attributes, own.iloc[sample], label, rows.folds(2, 0)[sample] == 0, least)
    findings, seen = [], {}
    for name, cells in rows.X.items():
        found = screen.finding(cells.iloc[sample], len(rows.X.columns))
        if name in identifiers and (found is None or found.kind == "proxy"):
            found = Finding(name, "identifier", "is an identifier")
        findings += [found] if found else []
        each_once = cells if rows.people is None else cells.iloc[heads]
        seen[name] = Seen.of(each_once, rows.schema.kinds[name] == "text", least)
    screened = replace(rows, findings=tuple(findings), seen=seen)
    vars(screened)["_heads"] = rows._heads
    return screened


def _already_read(sensitive_features: Any) -> tuple[Attribute, ...]:
    given = sensitive_features if isinstance(sensitive_features, list | tuple) else [sensitive_features]
    return tuple(given) if all(isinstance(one, Attribute) for one in given) else ()


def _people(cells: pd.Series) -> NDArray[np.int64] | None:
    """A code for each person, or None where nobody has two rows. A row with no value is a person alone."""
    codes, values = factorize(cells)
    if len(values) == (codes >= 0).sum():
        return None
    return np.where(codes >= 0, codes, len(values) + np.arange(len(codes)))


def _least_like_a_key(name: str) -> bool:
    """Different people share a name, so another identifier tells them apart better."""
    return "name" in name.lower() or not named_like_identifier(name)


def _bits(cells: pd.Series) -> NDArray[np.uint64]:
    """64 bits for each cell, which are equal where the cells are."""
    if cells.dtype.kind in "biuf":
        return np.asarray(cells.to_numpy(float, na_value=np.nan)).view(np.uint64)
    codes, values = factorize(cells)
    return np.append(pd.util.hash_array(np.asarray(values.astype(str), dtype=object)), np.uint64(0))[codes]
