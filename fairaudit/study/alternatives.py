"""The candidates with a smaller gap than the user's own decisions, and what each costs in accuracy."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from fairaudit.analyses.comparison import compare_models
from fairaudit.metrics import ACCURACY
from fairaudit.spec.settings import Settings
from fairaudit.study.evaluation import Evaluation
from fairaudit.study.trials import Trial


@dataclass(frozen=True)
class Alternative:
    """A candidate minus the user's model, ``baseline``, with paired limits that hold for all candidates at once.

    The gap is by ``attribute``, on which the user's model has its widest.
    """

    name: str
    baseline: str
    attribute: str
    gap_change: float
    gap_change_low: float
    gap_change_high: float
    accuracy_change: float
    accuracy_change_low: float
    accuracy_change_high: float
    clearly_fairer: bool


def alternatives(own: Evaluation, trials: Sequence[Trial], settings: Settings) -> list[Alternative]:
    """Those that are fairer beyond chance come first, and then the most accurate."""
    rivals = [trial.evaluation for trial in trials if not trial.constant]
    if not rivals or own.gap == math.inf or own.metric not in settings.metrics:
        return []
    everyone, metric = [own, *rivals], own.metric
    differences = compare_models(
        [one.decisions for one in everyone], [one.audit for one in everyone], settings, [metric]
    ).differences.to_dict("index")
    attribute = max(own.audit.attributes, key=lambda one: one.gaps[metric.key].value or 0).name
    found = []
    for rival in rivals:
        if rival.gap < own.gap:
            gap = differences[rival.name, own.name, attribute, metric.key]
            accuracy = differences[rival.name, own.name, "", ACCURACY.key]
            figures = [row[part] for row in (gap, accuracy) for part in ("difference", "low", "high")]
            found.append(Alternative(rival.name, own.name, attribute, *[*figures, bool(gap["high"] < 0)]))
    return sorted(found, key=lambda one: (not one.clearly_fairer, -one.accuracy_change))
