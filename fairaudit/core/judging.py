"""Judge every rate of every check on one attribute at once. Arrays have a row for each criterion."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.intervals import FEWEST_PEOPLE, Floats, Interval
from fairaudit.core.missing import Missing
from fairaudit.core.pairs import Ints, Limits, rivals
from fairaudit.core.roster import Roster
from fairaudit.core.table import Proportions
from fairaudit.core.verdicts import FAIL, INCONCLUSIVE, NEGLIGIBLE, PASS, UNDEFINED, grade
from fairaudit.metrics import FAVORED, IMPACT, Metric, Rate
from fairaudit.spec.settings import Settings


@dataclass(frozen=True)
class Criterion:
    """One rate of one check, with its limits. The impact check holds 1 − ratio to its ``tolerance``."""

    check: str
    rate: Rate
    tolerance: float
    max_ratio: float

    @classmethod
    def of(cls, metrics: Sequence[Metric], settings: Settings, impact: bool = False) -> list["Criterion"]:
        found = [
            cls(metric.key, rate, settings.tolerance_of(metric.key), settings.max_ratio or math.inf)
            for metric in metrics
            for rate in metric.rates
        ]
        if impact and settings.favorable:
            found.append(cls(IMPACT, FAVORED[settings.favorable], 1 - settings.min_impact, math.inf))
        return found

    def allowed(self, rate: Floats) -> Floats:
        """About how far apart, in points, two groups around this rate may be."""
        if self.check == IMPACT:
            return 2 * rate * self.tolerance / (2 - self.tolerance)
        by_ratio = 2 * np.minimum(rate, 1 - rate) * (1 - 2 / (self.max_ratio + 1))
        least = self.tolerance * (1 if math.isinf(self.max_ratio) else NEGLIGIBLE)
        return np.asarray(np.clip(by_ratio, least, self.tolerance))


class Judging:
    """The pairs of groups that could decide each criterion, their limits and their grades.

    The first pairs set the baseline beside each group in turn. In each, ``a`` has the higher rate, but for an impact
    ratio to a reference, where it is the reference. The roster must have a baseline.
    """

    def __init__(self, roster: Roster, criteria: Sequence[Criterion], settings: Settings) -> None:
        self.roster, self.criteria, self.groups = roster.judged, criteria, len(roster.table.groups)
        self.baseline, self.alpha = roster.baseline or 0, settings.alpha
        rates = [one.rate for one in criteria]
        self.shares = Proportions.stack([self.roster.table.shares(rate) for rate in rates])
        self.tolerance, self.max_ratio = np.array([[[one.tolerance], [one.max_ratio]] for one in criteria]).swapaxes(
            0, 1
        )
        self.impact = np.array([[one.check == IMPACT] for one in criteria])
        # Local Law 144 takes its ratios to the highest group, whatever the reference.
        self.to_reference = (roster.reference is not None) & ~(self.impact & bool(settings.standard))
        #: The groups that a pass must cover. Local Law 144 asks for the ratio of each that it does not exclude.
        asked = ~self.roster.excluded & (np.arange(len(self.roster.included)) < self.groups)
        self.included = np.where(self.impact & bool(settings.standard), asked, self.roster.included)
        self.tests = self._tests(roster)
        self.strict = Interval.of(self.shares, settings.alpha / np.maximum(self.tests, 1)[:, None])
        self.plain = Interval.of(self.shares, settings.alpha)
        self.missing = Missing.of(self.roster.table, rates) if settings.unknowns != "ignore" else None
        self.raised = self.missing.raised(self.plain) if self.missing else self.plain
        self.lowered = self.missing.lowered(self.plain) if self.missing else self.plain
        self._pair_up()
        self._bound()
        self._grade()

    def _tests(self, roster: Roster) -> Ints:
        """How many comparisons could have failed each check. Setting groups aside does not change it."""
        defined = self.shares.defined[:, : self.groups].sum(axis=1).tolist()
        pairs = np.array(list(map(roster.pairs, defined, self.to_reference.ravel())))
        checks = np.array([one.check for one in self.criteria])
        return np.asarray(roster.families * ((checks[:, None] == checks) @ pairs))

    def _pair_up(self) -> None:
        included, defined = self.roster.included, self.shares.defined
        solid = self.shares.heads >= FEWEST_PEOPLE
        each = []
        for row, fixed in enumerate(self.to_reference.ravel()):
            sets = [defined[row] & self.included[row], defined[row] & solid[row]]
            limits = self.strict, self.plain, self.raised, self.lowered
            each.append(np.empty((2, 0)) if fixed else rivals(limits, row, sets))
        # The baseline beside itself fills the rest, and is no pair.
        pairs = np.full((2, len(each), len(included) + max(one.shape[1] for one in each)), self.baseline)
        pairs[1, :, : len(included)] = np.arange(len(included))
        for row, own in enumerate(each):
            pairs[:, row, len(included) : len(included) + own.shape[1]] = own
        self._rows = np.arange(len(each))[:, None]
        self.one_sided = self.impact & self.to_reference
        turn = (self.at(self.shares.value, pairs[0]) < self.at(self.shares.value, pairs[1])) & ~self.one_sided
        self.a, self.b = np.where(turn, pairs[::-1], pairs)
        self.covered = self.at(self.included, self.a) & self.at(self.included, self.b)
        # Those set aside are not compared with the group that they make together.
        within = (np.maximum(self.a, self.b) == self.groups) & ~included[np.minimum(self.a, self.b)]
        self.valid = (self.a != self.b) & ~within & self.at(defined, self.a) & self.at(defined, self.b)

    def at(self, values: Any, groups: Ints) -> Any:
        """Each row's values at its own groups."""
        return values[self._rows, groups]

    def _sides(self, first: Interval, second: Interval, a: Ints, b: Ints) -> tuple[Interval, Interval]:
        return first.take((self._rows, a)), second.take((self._rows, b))

    def _bound(self) -> None:
        """``high`` is for a against b. ``known`` is for either against the other, and ``feared`` with the missing."""
        self.low = Limits.lower(*self._sides(self.strict, self.strict, self.a, self.b))
        a, b = self._sides(self.plain, self.plain, self.a, self.b)
        self.values = a.value, b.value
        self.high = Limits.upper(a, b)
        self.feared = self.known = self.high.wider(Limits.upper(b, a), ~self.one_sided)
        if self.missing:
            onward = Limits.upper(*self._sides(self.raised, self.lowered, self.a, self.b))
            back = Limits.upper(*self._sides(self.raised, self.lowered, self.b, self.a))
            self.feared = self.known.wider(onward).wider(back, ~self.one_sided)

    def _graded(self, high: Limits, over: Any = None) -> Ints:
        """Each pair's grade, or with ``over``, each row's grade on those of its pairs together."""
        parts = [self.low.gap(self.impact), high.gap(self.impact), self.low.largest_ratio, high.largest_ratio]
        if over is not None:
            parts = [self.largest(part, over)[:, None] for part in parts]
        return grade(parts[0], parts[1], self.tolerance, parts[2], parts[3], self.max_ratio)

    @staticmethod
    def largest(values: Floats, over: Any) -> Floats:
        return np.asarray(np.fmax.reduce(np.where(over, values, np.nan), axis=1))

    def _grade(self) -> None:
        """A pair with a group that was set aside counts only where it is shown to differ, and not shown to pass."""
        known = np.where(self.valid, self._graded(self.known), UNDEFINED)
        differs = self.valid & (known != PASS) & (self.low.points > 0)
        #: An excluded category is no yardstick for the others. If they fall short of it, they still cannot pass.
        self.barred = self.impact & self.roster.excluded[self.a] & differs
        self.counted = (self.valid & self.covered | differs) & ~self.barred
        self.known_rows = self._graded(self.known, self.counted).ravel()
        self.known_pairs = known
        self.pairs = np.where(self.valid, self._graded(self.feared), UNDEFINED) if self.missing else known
        rows = self._graded(self.feared, self.counted).ravel() if self.missing else self.known_rows
        #: The groups that a pass must cover, and that have no rate.
        self.lacking = self.included & ~self.shares.defined
        doubted = self.lacking.any(axis=1) | self.barred.any(axis=1) | bool(self.roster.bars)
        doubted |= ~(self.counted & self.covered).any(axis=1)
        rows = np.where((rows == PASS) & doubted, INCONCLUSIVE, rows)
        nobody_favored = self.impact.ravel() & ~(self.largest(np.maximum(*self.values), self.counted) > 0)
        self.rows = np.where(nobody_favored, UNDEFINED, rows)

    @cached_property
    def unsettled(self) -> NDArray[np.bool_]:
        """The pairs that keep each row from passing. If each passes alone, they are those too wide in ratio."""
        open_pairs = self.counted & (self.pairs != PASS)
        wide = self.counted & (self.feared.largest_ratio > self.max_ratio) & (self.rows != PASS)[:, None]
        by_tenth = ~open_pairs.any(axis=1) & (self._graded(self.feared, self.counted).ravel() != PASS)
        return np.asarray(np.where(by_tenth[:, None], wide, open_pairs))

    @cached_property
    def vague(self) -> NDArray[np.bool_]:
        """The groups in unsettled pairs that could not pass even against their own double."""
        double = Limits.upper(self.plain, self.plain)
        alone = grade(0, double.gap(self.impact), self.tolerance, 0, double.largest_ratio, self.max_ratio)
        return np.asarray((alone == INCONCLUSIVE) & self.included & self.members(self.unsettled))

    def members(self, pairs: NDArray[np.bool_], sides: str = "ab") -> NDArray[np.bool_]:
        """For each row, the groups that are in any of these pairs."""
        found = np.zeros(self.shares.value.shape, dtype=bool)
        rows, columns = np.nonzero(pairs)
        for side in sides:
            found[rows, getattr(self, side)[rows, columns]] = True
        return found

    @cached_property
    def against_baseline(self) -> Ints:
        """Each group's grade against the baseline, or -1 for itself, and for one set aside that does not count."""
        size = len(self.roster.included)
        grades = self.pairs[:, :size]
        grades = np.where((grades == PASS) & bool(self.roster.bars), INCONCLUSIVE, grades)
        silent = (np.arange(size) == self.baseline) | ~(self.included | self.counted[:, :size])
        return np.where(silent, -1, grades)

    @cached_property
    def own(self) -> Ints:
        """Each group's own grade: as against the baseline, unless it is too far from another group that passes so."""
        grades = self.against_baseline
        near = grades == PASS
        clash = self.unsettled & self.at(near, self.a) & self.at(near, self.b)
        grades = np.where(self.members(clash), INCONCLUSIVE, grades)
        return np.where(self.members(clash & (self.pairs == FAIL)), FAIL, grades)
