"""Turn a learner's parameters and some rows into the problem that it is to solve."""

import math
import time
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from fairaudit.errors import InputError, either, opt
from fairaudit.learning.aiming import Aim
from fairaudit.learning.contract import LearnerContract
from fairaudit.learning.grouping import Grouping
from fairaudit.learning.parameters import draw_seed
from fairaudit.learning.problem import Problem
from fairaudit.learning.training import TrainingRows
from fairaudit.learning.withholding import PROXIES, Finding, withheld_notes, withhold
from fairaudit.wording import suggest


@dataclass(frozen=True, eq=False)
class Preparation:
    """Rows that have been read, and a learner's work on them that every epsilon shares.

    Attributes:
        work: What ``prepare`` returned, or None if it has yet to run.
        rehearse: Whether ``holds_on="new"`` rehearses on halves of the rows. A caller with folds of its own need not.
        effort: The share of its usual work that the learner may spend, for a model that will not be kept.
        aim: The size and the drift that such a caller found on its folds, to be used in place of rehearsals.
        start: A model of the same learner on these rows, under looser limits. If it is of the same size and
            happens to meet the new ones, it is kept as it is, and otherwise the learner may start from it.
    """

    rows: TrainingRows
    work: Any = None
    rehearse: bool = True
    start: Any = None
    aim: Aim | None = None
    effort: float = 1.0

    def after(self, model: Any) -> Self:
        """This preparation, with a model to start from."""
        return replace(self, start=model)


@dataclass(frozen=True, eq=False)
class Posed:
    """A problem, with the findings that were acted on, and those that the user let the model read."""

    problem: Problem
    rows: TrainingRows
    grouping: Grouping
    withheld: tuple[Finding, ...]
    allowed: tuple[Finding, ...]

    @classmethod
    def of(cls, learner: LearnerContract, rows: TrainingRows, started: float | None = None) -> Self:
        limits, new = learner.limits(), learner.holds_on == "new"
        if limits and not rows.attributes:
            raise InputError(
                f"The {limits[0].metric.key} constraint needs each row's group. Give {opt('sensitive')}, or "
                f"{either('--metric none', 'metric=None')} to train without a constraint."
            )
        grouping = Grouping(np.zeros(len(rows.y), np.int64), ("everyone",))
        if limits:
            grouping = Grouping.of(rows.attributes, intersection=learner.intersection, set_aside=new)

        kept = [_column(name, rows, "keep_features") for name in learner.keep_features]
        allowed = tuple(
            finding
            for finding in rows.findings
            if learner.is_frozen()
            or (finding.column in kept and finding.kind != "dropped")
            or (learner.allow_proxies and finding.kind in PROXIES)
        )
        withheld = tuple(finding for finding in rows.findings if finding not in allowed)
        X = withhold(rows.given if learner.takes_given_columns() else rows.X, withheld)
        if X.columns.empty:
            raise InputError(f"No column is left to learn from. {' '.join(withheld_notes(withheld))}")

        monotone = {_column(name, rows, "monotone"): int(way) for name, way in (learner.monotone or {}).items() if way}
        for name in monotone:
            if rows.schema.kinds[name] == "text":
                raise InputError(f"{opt('monotone')} needs numbers, dates or yes and no, but {name} holds text.")
        problem = Problem(
            X,
            rows.y,
            grouping.codes,
            grouping.names,
            rows.labels.pair,
            grouping.constraint(limits, learner.top, rows.y, set_aside=new),
            draw_seed(learner.random_state),
            deadline=math.inf if learner.time_limit is None else (started or time.monotonic()) + learner.time_limit,
            monotone={name: way for name, way in monotone.items() if name in X.columns},
            class_weights=rows.labels.weights(learner.class_weight, rows.y),
            least_rows=rows.least_rows,
            people=rows.ranks,
        )
        return cls(problem, rows, grouping, withheld, allowed)


def _column(name: object, rows: TrainingRows, parameter: str) -> str:
    """A column that a parameter names. Where columns have no names, its position will do."""
    text = f"x{name}" if isinstance(name, int) and not rows.schema.named else str(name)
    if text not in rows.schema.kinds:
        raise InputError(f"{opt(parameter)} names {name!r}, which is not a feature. {suggest(text, rows.schema.kinds)}")
    return text
