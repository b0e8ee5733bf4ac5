"""The groups that a constraint compares, and the constraint bound to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.codes import combine, recode
from fairaudit.columns.groups import Attribute, intersect
from fairaudit.core.constraint import Constraint
from fairaudit.core.inequalities import Inequality, Limit
from fairaudit.errors import InputError, opt
from fairaudit.wording import counted, listed, quoted

#: A rate on fewer rows than this is mostly chance, and a model that levels it learns nothing that lasts.
MIN_GROUP_ROWS = 20
#: Where the predictions decide a rate's denominator, every group needs this many rows in it, or one in 50 of a
#: small table's.
MIN_DENOMINATOR = 10

_POOLED = "(small groups)"


@dataclass(frozen=True, eq=False)
class Grouping:
    """Each row's group, and the attributes that are compared: their intersection, or each alone.

    Attributes:
        codes, names: The groups. For attributes apart they are the combinations, partly unknown ones too.
        sets: For each attribute, its own code for each group.
        merged: The small groups that are constrained together as one.
    """

    codes: NDArray[np.int64]
    names: tuple[str, ...]
    attributes: tuple[Attribute, ...] = ()
    sets: tuple[NDArray[np.int64], ...] | None = None
    merged: tuple[str, ...] = ()

    @classmethod
    def of(cls, attributes: Sequence[Attribute], *, intersection: bool, set_aside: bool) -> Self:
        compared = [intersect(attributes)] if intersection else list(attributes)
        merged: list[str] = []
        for index, attribute in enumerate(compared):
            sizes = np.bincount(attribute.codes + 1, minlength=len(attribute.groups) + 1)[1:]
            present = [group for group, size in zip(attribute.groups, sizes, strict=True) if size]
            if len(present) < 2:
                found = f"only {quoted(present)}" if present else "no known value"
                raise InputError(f"A fairness constraint needs at least two groups, but {attribute.name} has {found}.")
            small = _too_small(sizes)
            if set_aside and sizes[small].sum() >= MIN_GROUP_ROWS:
                groups = np.array(attribute.groups, dtype=object)
                merged += groups[small].tolist()
                codes = recode(attribute.codes, np.where(small, (~small).sum(), (~small).cumsum() - 1))
                compared[index] = replace(attribute, groups=(*groups[~small], _POOLED), codes=codes)
        if len(compared) == 1:
            return cls(compared[0].codes.astype(np.int64), compared[0].groups, tuple(compared), None, tuple(merged))

        ids, example = combine((attribute.codes, len(attribute.groups)) for attribute in compared)
        sets = np.array([attribute.codes[example] for attribute in compared])
        order = np.lexsort(sets[::-1])
        order = order[(sets[:, order] >= 0).any(axis=0)]
        renumbered = np.full(len(example), -1)
        renumbered[order] = np.arange(len(order))
        names = tuple(
            " × ".join((*attribute.groups, "unknown")[code] for attribute, code in zip(compared, codes, strict=True))
            for codes in sets[:, order].T
        )
        return cls(renumbered[ids], names, tuple(compared), tuple(sets[:, order]), tuple(merged))

    def constraint(self, limits: Sequence[Limit], top: float | None, y: NDArray[Any], *, set_aside: bool) -> Constraint:
        """The limits on these groups. With ``set_aside``, no rate rests on a handful of rows."""
        least = int(np.clip(len(y) // 50, 2, MIN_DENOMINATOR)) if set_aside else 1
        bound = Constraint.of(
            limits, y, self.codes, len(self.names), attributes=self.sets, top=top, min_denominator=least
        )
        if not set_aside:
            return bound
        kept = (replace(one, active=one.active & ~_too_small(one.rows)) for one in bound)
        return replace(bound, inequalities=tuple(kept))

    def named(self, inequality: Inequality, which: NDArray[np.bool_]) -> str:
        """Some of the groups that an inequality compares, in words."""
        groups = self.attributes[inequality.attribute].groups
        return listed((groups[code] for code in np.flatnonzero(which)), 8)

    def notes(self, constraint: Constraint, constant: bool) -> list[str]:
        """Who is outside the constraint, or inside it on other terms."""
        notes = []
        if self.merged:
            notes.append(
                f"Groups of under {MIN_GROUP_ROWS} rows are constrained together, as one: {listed(self.merged, 8)}."
            )
        for one in constraint:
            if one.kind == "share":
                continue
            rate, tiny = one.rate.name.lower(), one.active & (one.rows < MIN_GROUP_ROWS)
            if (one.rows == 0).any():
                undefined = self.named(one, one.rows == 0)
                notes.append(f"The labels leave the {rate} undefined for {undefined}, left out of that rate.")
            if one.set_aside.any():
                notes.append(
                    f"Too small to constrain, with under {MIN_GROUP_ROWS} rows for the {rate}, and set aside from it: "
                    f"{self.named(one, one.set_aside)}."
                )
            if constant and tiny.any():
                notes.append(
                    f"The {rate} of {self.named(one, tiny)} rests on as few as {counted(one.rows[tiny].min(), 'row')}, "
                    f"which leaves little but a constant. Merge small groups, or raise {opt('epsilon')}."
                )
        if unknown := int((self.codes < 0).sum()):
            notes.append(f"Rows of unknown group ({unknown:,}) were trained on, but are outside the constraint.")
        return notes


def _too_small(rows: NDArray[np.int64]) -> NDArray[np.bool_]:
    """The two largest groups are never too small, or nothing would be left to compare."""
    return np.asarray((rows > 0) & (rows < min(MIN_GROUP_ROWS, *np.sort(rows)[-2:])))
