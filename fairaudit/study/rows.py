"""The rows that learners train on, one for each person, and the ways to split them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute, intersect
from fairaudit.columns.schema import Schema, feature_frame
from fairaudit.core.people import Decisions, People
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError
from fairaudit.learning.labels import label_array

#: Counts are spelt out as one row a person, up to this many people.
MAX_COUNTED = 20_000_000

Mask = NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Rows:
    """Features, labels (1, 0 or -1 for unknown) and the groups that the constraint covers.

    ``classes`` are the negative and the positive label as a fitted model predicts them.
    """

    X: pd.DataFrame
    label: NDArray[np.int8]
    attribute: Attribute
    classes: Sequence[Any]
    singles: Sequence[Attribute]

    @classmethod
    def of(cls, features: Any, people: People, min_group_size: int, classes: Sequence[Any]) -> Self:
        assert people.label is not None
        frame, named = feature_frame(features)
        if frame.shape[1] == 0:
            raise InputError("No columns are left to learn from, besides the label and the sensitive ones.")
        crossed = intersect([attribute for attribute in people.attributes if not attribute.parts])
        attribute = without_small_groups(crossed, min_group_size)
        if len(attribute.groups) < 2:
            least = f" of {min_group_size:,} people or more (--min-group-size)" if min_group_size > 1 else ""
            raise InputError(f"A study needs two groups{least}, but {attribute.name} has {len(attribute.groups)}.")
        # A column's kind is settled once, so that every fold reads it alike. No value is learnt from.
        X = Schema.of(frame, named).conform(frame)
        kept = attribute.codes >= 0 if min_group_size else True
        singles = [replace(one, codes=np.where(kept, one.codes, -1)) for one in people.attributes if not one.parts]
        return cls(X, people.label, attribute, classes, singles)

    @property
    def labelled(self) -> Mask:
        return np.asarray(self.label >= 0)

    def training(self, train: Mask) -> tuple[pd.DataFrame, NDArray[Any], list[Attribute]]:
        """``X``, ``y`` and ``sensitive_features`` for ``fit``."""
        y = label_array(list(self.classes))[self.label[train]]
        return self.X[train].reset_index(drop=True), y, [one.take(train) for one in self.singles]

    def folds(self, count: int, seed: int) -> NDArray[np.int64]:
        """Each row's fold. Every fold gets its share of each label, and of each label in each group."""
        if (fewest := int(np.bincount(self.label[self.labelled]).min())) < count:
            raise InputError(
                f"The rarer outcome has {fewest} rows, too few for {count} folds. Lower folds (--folds), or add data."
            )
        return _deal([self.attribute.codes, self.label], count, np.random.default_rng([seed, 0]))

    def set_aside(self, seed: int) -> Mask:
        """Half of each group. Labels play no part, so that the halves are independent samples."""
        return np.asarray(_deal([self.attribute.codes], 2, np.random.default_rng([seed, 1])) == 0)


def require_both_outcomes(people: People) -> None:
    assert people.label is not None and people.words is not None
    if not np.isin((0, 1), people.label[people.totals.people > 0]).all():
        raise InputError(f"{people.words.column} does not hold both outcomes, so there is nothing to learn.")


def _deal(strata: Sequence[NDArray[Any]], hands: int, rng: np.random.Generator) -> NDArray[np.int64]:
    """Shuffle the rows within their strata, and deal them out in turn."""
    order = np.lexsort([rng.permutation(len(strata[0])), *strata])
    hand = np.empty(len(order), dtype=np.int64)
    hand[order] = np.arange(len(order)) % hands
    return hand


def without_small_groups(attribute: Attribute, least: int) -> Attribute:
    """The attribute with the people of empty and small groups in no group. Each entry is one person."""
    kept = np.bincount(attribute.codes + 1, minlength=len(attribute.groups) + 1)[1:] >= max(least, 1)
    codes = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)[attribute.codes]
    groups = tuple(group for group, keep in zip(attribute.groups, kept, strict=True) if keep)
    return replace(attribute, groups=groups, codes=codes)


def one_row_each(
    features: pd.DataFrame, people: People, own: Sequence[Decisions]
) -> tuple[pd.DataFrame, People, list[Decisions]]:
    """Repeat each row for every person that it counts, so that folds and constraints are of people."""
    totals = people.totals
    if (totals.people == 1).all():
        return features, people, list(own)
    if (total := int(totals.people.sum())) > MAX_COUNTED:
        raise InputError(f"The counts add up to {total:,} people, and a study takes {MAX_COUNTED:,}. Use a sample.")
    index = np.repeat(np.arange(len(totals.people)), totals.people)
    each = replace(people.take(index), totals=Totals.of_rows(total), rows=None)
    repeated = [
        replace(m, people=each, predicted=m.predicted[index], scores=None if m.scores is None else m.scores[index])
        for m in own
    ]
    return features.iloc[index].reset_index(drop=True), each, repeated
