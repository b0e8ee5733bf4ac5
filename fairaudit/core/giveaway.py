"""Which values of a feature all but settle a person's group. The proxy analysis and the learners both ask."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.column import Column
from fairaudit.core.intervals import Floats, wilson
from fairaudit.core.table import divide
from fairaudit.core.totals import Totals

Ints = NDArray[np.int64]

#: A feature gives a group away if values that all but settle the group cover this share of it.
GIVEAWAY = 0.02
#: The shares of a value are drawn towards those of its band, as if by this many more people.
_PRIOR_PEOPLE = 10
MOST_BANDS = 64
#: Values times groups is kept under this. Past it, the rarest values are told apart by their band alone.
_MOST_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Binned:
    """A column as codes. ``values`` numbers each entry's value, and ``bands`` gives each value's band.

    A number's bands are quantiles, with band 0 for missing. The categories of other columns share one band.
    """

    values: Ints
    bands: Ints
    ordered: bool

    @classmethod
    def of(cls, series: pd.Series, groups: int) -> Self:
        column = Column(series)
        ordered = series.dtype.kind in "iufmM"
        if ordered:
            numbers = column.seconds if series.dtype.kind == "M" else column.numbers
            codes, distinct = pd.factorize(numbers)
            sample = np.sort(numbers[codes >= 0][:: 1 + len(numbers) // 100_000])
            count = int(np.clip(np.sqrt(len(sample)) / 3, 4, MOST_BANDS))
            edges = np.unique(sample[np.arange(1, count) * len(sample) // count] if len(sample) else sample)
            bands = np.append(0, 1 + np.searchsorted(edges, distinct))
        else:
            codes, found = column.distinct
            bands = np.zeros(len(found) + 1, dtype=np.int64)
        # A value that is too rare to learn from becomes its band's "any other value".
        sizes = np.bincount(codes + 1, minlength=len(bands))
        common = np.flatnonzero(sizes > 2)
        common = common[np.argsort(-sizes[common], kind="stable")[: _MOST_CELLS // groups]]
        others = np.arange(bands.max() + 1)
        renumbered = bands.copy()
        renumbered[common] = len(others) + np.arange(len(common))
        return cls(renumbered[codes + 1], np.append(others, bands[common]), ordered)

    def tabulate(self, entries: Ints, groups: Ints, size: int, totals: Totals) -> Totals:
        """The (values, groups) totals of some entries. ``groups`` and ``totals`` are theirs alone."""
        flat = totals.sum_by(self.values[entries] * size + groups, len(self.bands) * size)
        return Totals(*(part.reshape(-1, size) for part in flat.parts))

    def estimate(self, learnt: Totals) -> Floats:
        """Each group's share of each value: the value's own, shrunk to its band's, shrunk to everyone's."""
        counts = learnt.weight * (learnt.people.sum() / learnt.weight.sum())
        in_band = np.zeros((self.bands.max() + 1, counts.shape[1]))
        np.add.at(in_band, self.bands, counts)
        shares: Floats = counts.sum(axis=0) / counts.sum()
        for level, spread in ((in_band, self.bands), (counts, slice(None))):
            shares = (level + _PRIOR_PEOPLE * shares) / (level.sum(axis=1, keepdims=True) + _PRIOR_PEOPLE)
            shares = shares[spread]
        return shares


def against_rest(cells: Totals, everyone: Totals, group: int) -> Totals:
    """(values, 2): everyone else, then one group."""
    sides = ((total - part[:, group], part[:, group]) for part, total in zip(cells.parts, everyone.parts, strict=True))
    return Totals(*(np.maximum(np.column_stack(pair), 0) for pair in sides))


def telling(shares: Floats, base: Any) -> NDArray[np.bool_]:
    """Whether hardly anyone with each value is outside a group, given the group's share of it and of everyone."""
    return np.asarray(1 - shares <= (1 - base) / 8)


def given_away(estimates: Floats, base: float, sides: Totals, level: float) -> float:
    """The share of a group with telling values, if the held-out (values, 2) totals ``sides`` agree, or else 0."""
    chosen = telling(estimates, base)
    rest, own = sides.weight[chosen].sum(axis=0)
    if not own:
        return 0.0
    size = (rest + own) ** 2 / sides.weight_sq[chosen].sum()
    return float(divide(own, sides.weight[:, 1].sum())) if _pure(rest / (rest + own), size, base, level) else 0.0


def giveaway_values(feature: Binned, groups: Ints, first_half: NDArray[np.bool_], alpha: float) -> NDArray[np.bool_]:
    """(values, groups): which values give each group away. ``groups`` has each row's code, or -1.

    Each half in turn picks values, and the other tests them. A value or a band that passes on its own, on all
    rows, counts too, since half of a small table shows little.
    """
    size = int(groups.max()) + 1
    halves = [
        feature.tabulate(rows, groups[rows], size, Totals.of_rows(len(rows)))
        for half in (first_half, ~first_half)
        for rows in [np.flatnonzero(half & (groups >= 0))]
    ]
    counts = halves[0].people + halves[1].people
    found = np.zeros(counts.shape, dtype=bool)
    if not all(half.people.any() for half in halves):
        return found
    members, level = counts.sum(axis=0), alpha / size
    base = members / members.sum()
    in_band = np.zeros((feature.bands.max() + 1, size))
    np.add.at(in_band, feature.bands, counts)
    for table, spread in ((counts, slice(None)), (in_band, feature.bands)):
        rows = table.sum(axis=1, keepdims=True)
        found |= _pure(1 - divide(table, rows), rows, base, level / len(table))[spread]
    shown = (counts * found).sum(axis=0) >= GIVEAWAY * members
    for learnt, held in (halves, halves[::-1]):
        estimates, everyone = feature.estimate(learnt), Totals(*(part.sum(axis=1) for part in held.parts))
        for group in np.flatnonzero(~shown & telling(estimates, base).any(axis=0)).tolist():
            sides = against_rest(held, everyone, group)
            shown[group] = given_away(estimates[:, group], base[group], sides, level) >= GIVEAWAY
    found |= telling(feature.estimate(Totals.of_people(counts)), base)
    return np.asarray(found & shown & (counts > 0) & (base < 1))


def _pure(outside: Any, size: Any, base: Any, level: float) -> NDArray[np.bool_]:
    """Whether the share of some people who are outside a group is next to none, beyond chance."""
    return np.asarray((wilson(np.asarray(outside), size, level)[1] <= (1 - base) / 4) & (outside <= (1 - base) / 20))
