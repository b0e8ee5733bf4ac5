"""Who is compared with whom: the groups that a pass must cover, those set aside, and the reference."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.table import CountTable
from fairaudit.core.verdicts import DoubtKind
from fairaudit.metrics import SELECTION
from fairaudit.spec.settings import Settings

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
