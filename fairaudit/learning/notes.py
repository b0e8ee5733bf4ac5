"""Sentences on how a model stands to its constraint, and on what it reads."""

import math
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.inequalities import Limit
from fairaudit.errors import opt
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.withholding import Finding
from fairaudit.metrics import ROUNDING, Rate
from fairaudit.wording import listed, pct

_MIRRORED = {"tp": "tn", "tn": "tp", "fp": "fn", "fn": "fp"}


def violation(problem: Problem, predicted: NDArray[np.bool_]) -> str:
    """Why these predictions do not meet the constraint, as a clause."""
    constraint, cells = problem.constraint, problem.table(predicted)
    for limit, figure in zip(constraint.limits, constraint.figures(cells), strict=True):
        key = limit.metric.key
        if math.isinf(figure):
            return f"its predictions leave {key} undefined in some groups, or resting on a handful of rows"
        if figure > limit.epsilon + ROUNDING and limit.ratio:
            return f"its {key} ratio on the training rows is {1 - figure:.6g}, below {1 - limit.epsilon:g}"
        if figure > limit.epsilon + ROUNDING:
            return f"its {key} gap on the training rows is {figure:.6g}, above epsilon {limit.epsilon:g}"
    return f"it selects {pct(float(predicted.mean()))} of the training rows, not {pct(constraint.top)}"


def constraint_notes(problem: Problem, predicted: NDArray[np.bool_], expected: Sequence[float] | None) -> list[str]:
    """Each limit's figure, with what is ``expected`` on new rows, and whether the model is a constant."""
    constraint, cells, notes = problem.constraint, problem.table(predicted), []
    if predicted.all() or not predicted.any():
        label = problem.classes[int(predicted[0])]
        notes.append(f"This is a constant classifier: it predicts {label} for every training row.")
    if constraint.top is not None:
        notes.append(
            f"It selects {pct(float(predicted.mean()))} of the training rows, for {pct(constraint.top)} asked."
        )
    if not constraint.limits:
        return [*notes, "It was trained with no fairness constraint."]

    for index, (limit, figure) in enumerate(zip(constraint.limits, constraint.figures(cells), strict=True)):
        compared = [
            (one.rate, (one.parts(cells)[1] > 0)[one.active].sum() > 1) for one in constraint if one.limit == index
        ]
        shown = _shown(limit, figure, 4) if any(some for _, some in compared) else "undefined"
        what = limit.metric.name if limit.ratio else f"{limit.metric.name} ({limit.metric.key}) gap"
        asked = f"at least {1 - limit.epsilon:g} asked" if limit.ratio else f"epsilon {limit.epsilon:g}"
        later = f"On new data it may be {'lower' if limit.ratio else 'larger'}."
        if expected is not None and shown != "undefined":
            later = f"Held-out rows put it at about {_shown(limit, expected[index], 3)} on new data."
            if expected[index] > 1.1 * limit.epsilon + 0.001:
                later += " That is past the limit: a simpler model, or more rows, would carry over better."
        notes.append(f"{what} on the {len(predicted):,} training rows: {shown}, with {asked}. {later}")
        notes += [
            f"The {rate.name.lower()} is defined in fewer than two groups, so it constrained nothing."
            for rate, some in compared
            if not some
        ]
    return notes


def size_note(size: Mapping[str, Any]) -> list[str]:
    chosen = listed(
        f"{name}={value:.4g}" if isinstance(value, float) else f"{name}={value}" for name, value in size.items()
    )
    return [f"A larger model met the constraint by fitting noise, so this one has {chosen}."] if size else []


def positive_note(problem: Problem) -> list[str]:
    """Which label was taken as positive, if the other choice would have posed another problem."""
    constraint = problem.constraint
    lopsided = any(
        limit.ratio or _forms(limit.metric.rates, False) != _forms(limit.metric.rates, True)
        for limit in constraint.limits
    )
    if not (lopsided or constraint.top is not None or problem.monotone):
        return []
    negative, positive = problem.classes
    return [
        f"{positive!r} was taken as the positive label, only because it sorts last, and the model depends on that. "
        f"Say which is meant: {opt('positive', positive)} or {opt('positive', negative)}."
    ]


def proxies_read(description: Description, findings: Sequence[Finding]) -> list[Finding]:
    """Those of the findings whose columns the model reads. One that does not say what it reads may read any."""
    return [finding for finding in findings if finding.column in columns_read(description, [finding.column])]


def columns_read(description: Description, columns: Sequence[str]) -> list[str]:
    if not description.features_per_row and description.size != 0:
        return list(columns)
    read = {name for names in description.features_per_row for name in names}
    return [name for name in columns if name in read]


def marked(text: str, findings: Sequence[Finding]) -> str:
    """A printed model, with a mark on each line that names a column that would have been withheld."""
    lines = text.splitlines()
    for finding in findings:
        named = re.compile(rf"(?<![\w-]){re.escape(finding.column)}(?![\w-])")
        for index, line in enumerate(text.splitlines()):
            lines[index] += f"  [{finding.column} {finding.reason}]" if named.search(line) else ""
    return "\n".join(lines)


def _shown(limit: Limit, figure: float, digits: int) -> str:
    return f"{1 - figure if limit.ratio else figure:.{digits}f}"


def _forms(rates: Sequence[Rate], mirrored: bool) -> set[frozenset[frozenset[str]]]:
    """Each rate as the two parts of its denominator, since a rate and its complement have one gap."""
    parts = [(set(rate.numerator), set(rate.denominator) - set(rate.numerator)) for rate in rates]
    return {frozenset(frozenset(_MIRRORED[c] if mirrored else c for c in part) for part in pair) for pair in parts}
