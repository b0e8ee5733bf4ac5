"""Raw counts interpreted: who the people are, and what each model decided about them."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fairaudit.columns.groups import Attribute, Punctuation, encode_attribute, intersect
from fairaudit.columns.outcomes import encode_outcomes
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.people import Decisions, People
from fairaudit.core.selection import select
from fairaudit.core.totals import as_numbers
from fairaudit.errors import InputError


@dataclass(frozen=True)
class Coding:
    """How to read raw values."""

    positive: object = None
    missing: Collection[object] = ()
    punctuation: Punctuation = None
    intersection: bool = True
    threshold: float | None = None
    top: float | None = None
    above_median: bool = False  # what a score means when it has neither threshold nor top

    def __post_init__(self) -> None:
        if self.punctuation not in ("merge", "keep", None):
            raise InputError(f"punctuation must be 'merge' or 'keep', not {self.punctuation!r}.")
        if isinstance(self.missing, str | int | float):
            object.__setattr__(self, "missing", (self.missing,))

    @property
    def uses_median(self) -> bool:
        return self.above_median and self.threshold is None and self.top is None


def interpret(counts: Counts, coding: Coding) -> tuple[People, list[Decisions]]:
    """All the people, and the decisions of each prediction or score column (for each value of ``by``)."""
    if not counts.totals.people.sum():
        raise InputError("There are no rows to audit.")
    if not counts.totals.weight.sum():
        raise InputError("Every weight is 0, so there is nothing to audit.")
    outcomes = encode_outcomes(counts.of_role("label") | counts.of_role("prediction"), coding.positive, coding.missing)
    for key, (values, _) in outcomes.items():
        if (values < 0).all():
            raise InputError(f"{key.name} is empty in every row.")
    label, words = next((outcomes[key] for key in counts.of_role("label")), (None, None))
    attributes, controls = (
        [_attribute(key, counts, coding) for key in counts.of_role(role)] for role in ("sensitive", "control")
    )
    if not attributes:
        raise InputError("Name at least one sensitive column: --sensitive, or sensitive_features=.")
    if len(attributes) > 1 and coding.intersection:
        attributes.append(intersect(attributes))
    people = People(label, tuple(attributes), intersect(controls) if controls else None, counts.totals, words)

    columns = [key for key in counts.keys if key.role in ("prediction", "score")]
    scores = {key: as_numbers(column) for key, column in counts.of_role("score").items()}
    models = []
    for stack, rows in _stacks(counts, coding):
        these = people if stack is None else people.take(rows)
        for key in columns:
            name = key.name if stack is None else stack if len(columns) == 1 else f"{key.name}, {stack}"
            if key in scores:
                values = scores[key][rows]
                chosen, how = select(name, values, these.totals, coding.threshold, coding.top, coding.above_median)
                models.append(Decisions(name, these, chosen, values, how))
            else:
                models.append(Decisions(name, these, outcomes[key][0][rows], words=outcomes[key][1]))
    return people, models


def _attribute(key: Key, counts: Counts, coding: Coding) -> Attribute:
    return encode_attribute(
        key.name,
        counts.keys[key],
        people=counts.totals.people,
        cuts=key.cuts,
        missing=coding.missing,
        punctuation=coding.punctuation,
    )


def _stacks(counts: Counts, coding: Coding) -> list[tuple[str | None, Any]]:
    """The name and the entries of each model that the ``by`` column tells apart."""
    for key in counts.of_role("by"):
        by = _attribute(key, counts, replace(coding, punctuation="keep"))
        names = {code: f"{key.name} {group}" for code, group in enumerate(by.groups)} | {-1: f"no {key.name}"}
        return [(name, rows) for code, name in names.items() if (rows := np.flatnonzero(by.codes == code)).size]
    return [(None, slice(None))]
