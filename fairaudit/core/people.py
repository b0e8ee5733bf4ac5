"""Who the people are, and what each model decided about them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute
from fairaudit.columns.outcomes import Words
from fairaudit.core.selection import Selection
from fairaudit.core.totals import Totals


@dataclass(frozen=True, eq=False)
class People:
    """Entries that each stand for ``totals``. ``label`` is 1, 0 or -1 (unknown), or None with no labels.

    ``attributes`` ends with the intersection, if there is one. ``control`` holds the strata.
    ``rows`` gives each entry's position in the whole, where these people were taken from a larger set.
    ``person`` numbers whose row each entry is, where people have several. The entries are then single rows.
    ``covariates`` are the controls that are continuous numbers, and ``banded`` the numbers of those cut into strata.
    """

    label: NDArray[np.int8] | None
    attributes: tuple[Attribute, ...]
    control: Attribute | None
    totals: Totals
    words: Words | None
    rows: NDArray[np.int64] | None = None
    person: NDArray[np.int64] | None = None
    covariates: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)
    banded: Mapping[str, NDArray[np.float64]] = field(default_factory=dict)

    def take(self, index: Any) -> "People":
        return People(
            None if self.label is None else self.label[index],
            tuple(attribute.take(index) for attribute in self.attributes),
            None if self.control is None else self.control.take(index),
            self.totals.take(index),
            self.words,
            (np.arange(len(self.totals.rows)) if self.rows is None else self.rows)[index],
            None if self.person is None else self.person[index],
            {name: numbers[index] for name, numbers in self.covariates.items()},
            {name: numbers[index] for name, numbers in self.banded.items()},
        )


@dataclass(frozen=True)
class Part:
    """The rows with one ``value`` of the ``by`` column, as the ``decision`` column decided them.

    ``period`` is "month", "quarter" or "year" where that column holds dates. Periods come in order of time.
    """

    column: str
    value: str | None
    decision: str
    period: str | None = None


@dataclass(frozen=True, eq=False)
class Decisions:
    """One model's decisions, as 1, 0 or -1 (unknown). Two that share one ``people`` object are paired.

    ``classes`` is how many classes of one decision are audited, where this is one of them against the rest.
    ``part`` says which part of the rows this is, where ``by`` divides them.
    ``predict`` gives the decisions for other rows of features, where there is a model to ask.
    """

    name: str
    people: People
    predicted: NDArray[np.int8]
    scores: NDArray[np.float64] | None = None
    selection: Selection | None = None
    words: Words | None = None
    classes: int = 1
    part: Part | None = None
    predict: Callable[[pd.DataFrame], NDArray[np.int8]] | None = None
