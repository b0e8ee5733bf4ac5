"""What makes a rule sensible: enough rows, their majority's label, and conditions that point the right way."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.column import Column, Columns
from fairaudit.learning import Problem
from fairaudit.rules.compiling import kernel
from fairaudit.rules.conditions import Condition, Rule

#: Odds that differ by less than this many rows are even.
_EVEN = 1e-9
#: By default a rule decides this multiple of the root of the table's rows, up to a number that is always enough.
_ROOT_MULTIPLE, _ENOUGH_ROWS = 0.7, 50
#: A trend is clear where it is this many standard errors from none.
_CLEAR = 2.0


class RuleLimits(NamedTuple):
    """Which rows a rule may give which label.

    Attributes:
        min_rows: The fewest rows that it decides.
        least_odds, most_odds: A positive rule has at least this many positives to each negative, and a
            negative rule fewer than that many. For majority labels both are 1, and for free ones 0 and infinity.
    """

    min_rows: int = 1
    least_odds: float = 0.0
    most_odds: float = math.inf


@kernel
def admits(limits: RuleLimits, label: int | np.int64, negatives: int, positives: int) -> bool:
    """Whether a rule may give this label to so many rows of label 0 and of label 1."""
    if negatives + positives < limits.min_rows:
        return False
    if label:
        return positives >= limits.least_odds * negatives - _EVEN
    return limits.most_odds == np.inf or positives < limits.most_odds * negatives - _EVEN


def majority_odds(problem: Problem) -> tuple[float, float]:
    """The ``least_odds`` and ``most_odds`` of majority labels, with rows weighed by ``class_weight``.

    A share to select may leave no list of majorities, as when 10% are picked and 3% are positive. A rule may
    then also give the label that is commoner in its rows than in the table.
    """
    even = problem.class_weights[0] / problem.class_weights[1]
    if problem.constraint.top is None:
        return even, even
    overall = float(problem.y.sum() / max(1, (problem.y == 0).sum()))
    return min(even, overall), max(even, overall)


def default_rule_rows(y: NDArray[Any]) -> int:
    """The rows that a rule needs by default: 23 of 1,000, and never over 50 or a quarter of the rarer label's."""
    rarer = min(int(y.sum()), len(y) - int(y.sum()))
    return max(1, min(math.ceil(_ROOT_MULTIPLE * math.sqrt(len(y))), _ENOUGH_ROWS, rarer // 4))


def direction(condition: Condition) -> int:
    """1 where a higher value can only make a condition true, -1 where only false, and 0 where it has no order."""
    if condition.operator == "==" and not isinstance(condition.value, str):
        return 1 if condition.value else -1
    return {">": 1, "<=": -1}.get(condition.operator, 0)


def as_cuts(conditions: Sequence[Condition], monotone: Mapping[str, int]) -> list[Condition]:
    """These conditions, with a monotone column of 0 and 1 cut at 0, so that a later 2 counts as more."""
    return [
        Condition(c.column, ">" if c.value else "<=", 0)
        if c.column in monotone and type(c.value) is int and c.operator == "=="
        else c
        for c in conditions
    ]


def monotone_labels(conditions: Sequence[Condition], monotone: Mapping[str, int]) -> NDArray[np.bool_]:
    """(conditions, 2): whether a rule of label 0, and one of label 1, may hold each condition.

    More of a rising feature then only adds rows to positive rules and takes them from negative ones, so it
    never lowers the prediction of a list or of a set.
    """
    pull = np.array([direction(c) * monotone.get(c.column, 0) for c in conditions], dtype=np.int64)
    return np.column_stack([pull <= 0, pull >= 0])


def against_trend(rules: Sequence[Rule], columns: Columns, y: NDArray[Any]) -> tuple[tuple[int, ...], ...]:
    """For each rule, the places of its conditions that run against their own feature's trend in these rows.

    Such a condition, taken alone, clearly favours the other label. Or its feature as a whole does, and the
    condition alone gives no clear reason to differ.
    """
    trends: dict[str, float] = {}

    def against(condition: Condition, label: int) -> bool:
        column, sign = columns[condition.column], 2 * label - 1
        alone = sign * _evidence(condition.on(column), y)
        if condition.operator not in (">", "<=") or abs(alone) > _CLEAR:
            return alone < -_CLEAR
        if condition.column not in trends:
            trends[condition.column] = _trend(column, isinstance(condition.value, str), y)
        return sign * direction(condition) * trends[condition.column] < -_CLEAR

    return tuple(tuple(i for i, c in enumerate(rule.conditions) if against(c, rule.label)) for rule in rules)


def _trend(column: Column, dates: bool, y: NDArray[Any]) -> float:
    values = column.seconds if dates else column.numbers
    known = ~np.isnan(values)
    _, codes, sizes = np.unique(values[known], return_inverse=True, return_counts=True)
    return _evidence((np.cumsum(sizes) - sizes / 2)[codes], y[known])


def _evidence(values: NDArray[Any], y: NDArray[Any]) -> float:
    """The correlation of some values with the label, in standard errors."""
    scale = values.std() * y.std() if len(y) else 0
    return float((values[y == 1] - values.mean()).sum() / scale / math.sqrt(len(y))) if scale else 0.0
