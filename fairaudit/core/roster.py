"""Who is compared with whom: the groups that a pass must cover, those set aside, and the reference."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute
from fairaudit.columns.spelling import as_text, fold
from fairaudit.core.people import People
from fairaudit.core.table import CountTable
from fairaudit.core.verdicts import DoubtKind
from fairaudit.errors import InputError, opt
from fairaudit.metrics import IMPACT, SELECTION
from fairaudit.spec.settings import FOUR_FIFTHS, Settings
from fairaudit.wording import quoted, suggest

#: The name under which all who were set aside are also judged as one group.
TOGETHER = "Set-aside groups together"

#: Local Law 144 lets a category under this percentage of the data be left out of the ratios.
SMALL_PERCENT = 2


@dataclass(frozen=True, eq=False)
class Roster:
    """An attribute's count table, and the part that each group plays in its verdicts.

    Attributes:
        included: The groups that a pass must cover. The others are set aside.
        excluded: Those set aside under Local Law 144, which no impact ratio may be taken to.
        reference: The only group that the others are compared with, if one was named.
        families: How many such tables are judged as one, so that a failure must allow for their number.
        vetoes: Reasons, found outside the table, why nothing in it can pass.
    """

    table: CountTable
    included: NDArray[np.bool_]
    excluded: NDArray[np.bool_]
    reference: str | None = None
    families: int = 1
    vetoes: tuple[DoubtKind, ...] = ()

    @classmethod
    def of(cls, table: CountTable, settings: Settings, reference: str | None = None) -> Self:
        """Set aside the groups that ``settings`` calls too small. The reference never is."""
        others = np.array([group != reference for group in table.groups], dtype=bool)
        excluded = others & settings.exclude_small & (100 * table.sizes < SMALL_PERCENT * table.sizes.sum())
        return cls(table, ~(others & (table.persons < settings.min_group_size) | excluded), excluded, reference)

    @classmethod
    def of_all(cls, table: CountTable, reference: str | None = None) -> Self:
        return cls(table, np.ones(len(table.groups), dtype=bool), np.zeros(len(table.groups), dtype=bool), reference)

    @cached_property
    def baseline(self) -> int | None:
        """The group that each other's own verdict is against: the reference, or else the largest."""
        groups = self.table.groups
        if self.reference is not None:
            return groups.index(self.reference) if self.reference in groups else None
        return int(np.where(self.included, self.table.sizes, -1).argmax()) if groups else None

    @cached_property
    def judged(self) -> "Roster":
        """These groups and, if several were set aside, those together as one more."""
        aside = ~self.included
        if np.count_nonzero(aside) < 2:
            return self
        table, excluded = self.table.with_sum(TOGETHER, aside), np.append(self.excluded, self.excluded.any())
        return replace(self, table=table, included=np.append(self.included, False), excluded=excluded)

    @cached_property
    def bars(self) -> tuple[DoubtKind, ...]:
        """Every reason why nothing can pass. One decision for everyone is nearly always a misread file."""
        selected = self.table.shares(SELECTION)
        constant = selected.hits[self.included].sum() in (0, selected.total[self.included].sum())
        return (*self.vetoes, "constant") if constant else self.vetoes

    def pairs(self, defined: int, to_reference: bool) -> int:
        """How many comparisons so many groups make."""
        return max(defined - 1, 0) if to_reference else math.comb(defined, 2)


def reference_of(attribute: Attribute, people: People, settings: Settings) -> str | None:
    """An attribute's reference group, if it has one. An intersection has one if each of its parts does."""
    if not settings.reference:
        return None
    named = [values for name, values in settings.reference.named.items() if fold(name) == fold(attribute.name)]
    for value in named[0] if named else settings.reference.everywhere:
        if group := _group_named(attribute, value):
            return group
        if named:
            raise InputError(
                f"{opt('reference')} names no group {as_text(value)!r} of {attribute.name}. "
                + suggest(as_text(value), attribute.groups)
            )
    parts = [reference_of(part, people, settings) for part in people.attributes if part.name in attribute.parts]
    return _group_named(attribute, " × ".join(map(str, parts))) if parts and all(parts) else None


def _group_named(attribute: Attribute, value: object) -> str | None:
    """Any spelling names a group, and a band needs neither its column's name nor the sign ≤."""

    def key(text: str) -> str:
        return fold(text).replace("≤", "<=").replace(" ", "")

    def spellings(group: str) -> list[str]:
        return [group, group.removeprefix(f"{attribute.name} "), *attribute.merged.get(group, ())]

    text = as_text(value)
    found = (group for group in attribute.groups if key(text) in map(key, spellings(group)))
    return text if text in attribute.groups else next(found, None)


def check_settings(people: People, settings: Settings, further: Collection[str] = ()) -> None:
    """Refuse a standard that these people cannot be judged by, rather than judge them by a part of it.

    ``further`` are the keys of the analyses' checks.
    """
    keys = [*(metric.key for metric in settings.metrics), IMPACT, *further]
    for key in (key for key in settings.checks if key not in keys):
        raise InputError(f"{opt('checks')} names no check {key!r}. {suggest(key, keys)}")
    names = [attribute.name for attribute in people.attributes]
    for name in settings.reference.named:
        if fold(name) not in map(fold, names):
            raise InputError(f"{opt('reference')} names {name!r}, which is not audited. {suggest(name, names)}")
    found = [(attribute, reference_of(attribute, people, settings)) for attribute in people.attributes]
    for value in settings.reference.everywhere:
        if sum(bool(group) and group == _group_named(attribute, value) for attribute, group in found) != 1:
            first = people.attributes[0]
            raise InputError(
                f"{quoted([value])} does not name one group of one column. Give its column too, as in "
                f"{opt('reference', {first.name: next(iter(first.groups), '')})}."
            )
    asked = {*settings.checks, *settings.gates, *settings.tolerance.named}
    for metric in settings.metrics:
        if metric.key in asked and metric.needs_labels and people.label is None:
            raise InputError(f"The check {metric.key!r} needs the true outcomes. Give them as {opt('label')}.")
    if not settings.favorable and (IMPACT in asked or settings.min_impact != FOUR_FIFTHS):
        raise InputError(
            "Impact ratios need to know which decision benefits a person: "
            f"{opt('favorable', 'positive')} or {opt('favorable', 'negative')}."
        )
