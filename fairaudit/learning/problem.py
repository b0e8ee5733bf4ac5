"""What a learner is given, and what it says about the model that it found."""

import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.core.constraint import Constraint, confusion


@dataclass(frozen=True, eq=False)
class Problem:
    """Checked training rows, and the constraint that a model must meet on them.

    Attributes:
        X: The user's columns, less what is withheld, and not encoded. Each holds numbers, booleans, dates or text,
            and may have missing values. The names are strings and the index counts from 0.
        y: 1 for the positive label and 0 for the other.
        groups: Each row's index in ``group_names``, or -1 where its group is unknown. Several sensitive
            columns give their intersection.
        classes: The user's negative and positive label.
        seed: The one source of randomness.
        prepared: What the learner's ``prepare`` returned for these rows.
        deadline: When ``time_limit`` runs out, on the clock of ``time.monotonic``.
        monotone: 1 for a column of which more must never lower the prediction, and -1 for never raise it.
        class_weights: What an error costs on label 0 and on label 1. The mean over the rows is 1.
        least_rows: The fewest rows that a text value needs to appear in the model.
        effort: 1, or less for a fit that will not be kept, which may spend that share of the usual work.
        rehearsal: Whether it is only to show how a gap carries over, so that it need not meet the constraint exactly.
        start: A model of the same learner, fitted on these rows under other limits, to start from. Or None.
        people: Whose row each is, as a number that does not depend on the order of the rows.
        memo: Room for what the rehearsals and the final ``learn`` of one fit can share.
    """

    X: pd.DataFrame
    y: NDArray[np.uint8]
    groups: NDArray[np.int64]
    group_names: tuple[str, ...]
    classes: tuple[Any, Any]
    constraint: Constraint
    seed: int
    prepared: Any = None
    deadline: float = math.inf
    monotone: Mapping[str, int] = field(default_factory=dict)
    class_weights: tuple[float, float] = (1.0, 1.0)
    least_rows: int = 1
    effort: float = 1.0
    rehearsal: bool = False
    start: Any = None
    memo: dict[Any, Any] = field(default_factory=dict)
    people: NDArray[np.int64] | None = None

    def take(self, rows: NDArray[np.intp]) -> Self:
        """The same problem on some of its rows, with nothing prepared."""
        X, y, groups = self.X.iloc[rows].reset_index(drop=True), self.y[rows], self.groups[rows]
        constraint = self.constraint.on_rows(y, groups)
        part = replace(self, X=X, y=y, groups=groups, people=None if self.people is None else self.people[rows])
        return replace(part, constraint=constraint, prepared=None, start=None, memo={})

    def counted_on(self, rows: NDArray[np.intp]) -> Self:
        """The labels, groups and constraint of some rows, without their features."""
        return replace(self, X=self.X.iloc[:, :0]).take(rows)

    def halves(self, seed: Any) -> NDArray[np.int64]:
        """0 or 1 for each row, at random. Each label and group is shared out, and a person's rows stay together."""
        return deal([self.y, self.groups], np.arange(len(self.y)) if self.people is None else self.people, 2, seed)

    def remaining(self) -> float:
        """Seconds left of ``time_limit``: never negative, and infinite where there is no limit."""
        return max(0.0, self.deadline - time.monotonic())

    def expired(self) -> bool:
        return time.monotonic() >= self.deadline

    def cells(self, predicted: NDArray[Any]) -> NDArray[np.int64]:
        """The (groups, 4) confusion counts of one true or false prediction for each row."""
        return confusion(self.y, predicted, self.groups, len(self.group_names))

    def table(self, predicted: NDArray[Any]) -> NDArray[np.int64]:
        """The same, and a last row for the people in no group. The constraint's methods take it."""
        return self.constraint.cells(self.y, predicted, self.groups)

    def gap(self, predicted: NDArray[Any]) -> float:
        """The constrained metric's gap under these predictions. It is within epsilon only if they are allowed."""
        return float(self.constraint.gap(self.table(predicted)))

    def allows(self, predicted: NDArray[Any]) -> bool:
        """Whether these predictions meet the constraint."""
        return bool(self.constraint.holds(self.table(predicted)))

    def loss(self, predicted: NDArray[Any]) -> float:
        """The errors of these predictions, each at its label's weight."""
        return float(np.bincount(self.y[predicted != self.y], minlength=2) @ self.class_weights)


def deal(strata: Sequence[NDArray[Any]], people: NDArray[np.int64], hands: int, seed: Any) -> NDArray[np.int64]:
    """Each row's hand, once the people are shuffled within their strata and dealt out in turn."""
    _, person = np.unique(people, return_inverse=True)
    # A person whose rows differ is placed by the least of them.
    keys: list[Any] = [pd.Series(stratum).groupby(person).min().to_numpy() for stratum in strata]
    order = np.lexsort([np.random.default_rng(seed).permutation(len(keys[0])), *keys])
    return np.asarray((np.argsort(order) % hands)[person])


@dataclass(frozen=True)
class Description:
    """A fitted model, for a person to read.

    Attributes:
        text: What printing the model shows.
        columns, rows: The same as a table for the report, holding strings, numbers and None.
        notes: Sentences, such as what the search proved.
        size: The model's complexity: its conditions, leaves or coefficients.
        features_per_row: For each row of the table, the user's columns that it reads.
    """

    text: str
    columns: Sequence[str] = ()
    rows: Sequence[Sequence[Any]] = ()
    notes: Sequence[str] = ()
    size: int | None = None
    features_per_row: Sequence[Sequence[str]] = ()
