"""How far a group's rate could move, if its missing people had half or twice the odds that its known people show."""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from fairaudit.core.intervals import Floats, Interval
from fairaudit.core.table import CONFUSION, UNLABELLED, UNPREDICTED, CountTable, divide, rate_masks
from fairaudit.core.verdicts import DoubtKind
from fairaudit.metrics import Rate

#: The missing people may have this many times the odds of the known, or its inverse.
ODDS = 2.0

_ALL = np.ones(UNPREDICTED + 1)

KINDS: tuple[DoubtKind, ...] = ("unknown_group", "unknown_decision", "unknown_label")


@dataclass(frozen=True, eq=False)
class Missing:
    """For each rate and group: who is missing from it, and what that could do.

    Attributes:
        shares: (rates, KINDS, groups). The share of the rate's people who are missing in each way. Those of unknown
            group are taken to be spread over the groups as the known are.
        factors: (rates, 2, groups). The least and the most by which the unknown labels could multiply its odds.
    """

    shares: Floats
    factors: Floats

    @classmethod
    def of(cls, table: CountTable, rates: list[Rate]) -> Self | None:
        """None where nobody is missing."""
        weight = table.cells.weight
        labels = weight[:, UNLABELLED].any() and any(rate.needs_labels for rate in rates)
        if not (table.unknown.weight.any() or weight[:, UNPREDICTED].any() or labels):
            return None
        # An empty cell gets a trace, so that a rate of 0 has odds to multiply, and its upper limit moves.
        cells = weight[:, CONFUSION] + 1e-9 * np.maximum(weight.sum(axis=1, keepdims=True), 1e-200)
        found = {rate: (_shares(table, rate, cells), _factors(table, rate, cells)) for rate in set(rates)}
        return cls(*(np.array([found[rate][part] for rate in rates]) for part in range(2)))

    def lowered(self, limits: Interval) -> Interval:
        return self._moved(limits, self.factors[:, 0], 1 / ODDS)

    def raised(self, limits: Interval) -> Interval:
        return self._moved(limits, self.factors[:, 1], ODDS)

    def _moved(self, limits: Interval, factor: Floats, odds: float) -> Interval:
        present = (1 - self.shares[:, 0]) * (1 - self.shares[:, 1])
        labelled = _times_odds(np.array([limits.value, limits.low, limits.high]), factor)
        return Interval(*(present * labelled + (1 - present) * _times_odds(labelled, odds)))


def _times_odds(share: Floats, factor: Floats | float) -> Floats:
    return np.asarray(share * factor / (share * factor + (1 - share)))


def _shares(table: CountTable, rate: Rate, cells: Floats) -> Floats:
    weight, unknown, counted = table.cells.weight, table.unknown.weight, rate_masks(rate)[1]
    # The unknown may be a larger part of those whom this rate counts than they are of everyone.
    ungrouped = np.fmax(*(divide(unknown @ mask, (unknown + weight.sum(axis=0)) @ mask) for mask in (counted, _ALL)))
    undecided = divide(weight[:, UNPREDICTED], weight.sum(axis=1))
    unlabelled = np.zeros(len(weight))
    if rate.needs_labels:
        decisions = rate.masks[1].reshape(2, 2).max(axis=1)
        lacking = weight[:, UNLABELLED] @ decisions
        unlabelled = divide(lacking, lacking + cells @ decisions.repeat(2))
    if rate.needs_labels and table.unpredicted_labels is not None:
        # Likewise those with no decision may be most of the people with one label.
        tp, fp, fn, tn = cells.T
        growth = table.unpredicted_labels / np.column_stack([tp + fn, fp + tn])
        known = cells @ rate.masks[1]
        undecided = np.fmax(undecided, 1 - known / (known + (cells * np.tile(growth, 2)) @ rate.masks[1]))
    return np.nan_to_num([np.full(len(weight), ungrouped), undecided, unlabelled])


def _factors(table: CountTable, rate: Rate, cells: Floats) -> Floats:
    """Label the people of each decision at half and at twice the odds of those with a label, and keep the extremes."""
    unlabelled = table.cells.weight[:, UNLABELLED].repeat(2, axis=1)
    if not (rate.needs_labels and unlabelled.any()):
        return np.ones((2, len(cells)))
    hits, counted = rate.masks
    odds = []
    for positive, negative in product((1 / ODDS, ODDS), repeat=2):
        tilted = cells * [positive, 1, negative, 1]
        filled = cells + unlabelled * tilted / tilted.reshape(-1, 2, 2).sum(axis=2).repeat(2, axis=1)
        odds.append((filled @ hits) / (filled @ (counted - hits)))
    known = (cells @ hits) / (cells @ (counted - hits))
    return np.array([np.min(odds, axis=0) / known, np.max(odds, axis=0) / known])
