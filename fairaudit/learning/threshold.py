"""Meet a constraint with a score and one threshold for everyone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.errors import InfeasibleError, PluginError, opt
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.problem import Problem
from fairaudit.learning.scorers import Scorer, read_scorer
from fairaudit.metrics import ROUNDING

#: Thresholds are tried in batches of about this many (threshold, group) pairs.
_BATCH = 10_000


def best_threshold(scores: NDArray[np.float64], problem: Problem) -> float:
    """The threshold with the fewest training errors, by class weight, among all those that meet the constraint.

    A row is positive where its score is at least the threshold. Infinity selects nobody, and 0 everybody.
    Ties go to the threshold nearest to one half. With no constraint and no weights it is one half, as in
    scikit-learn.
    """
    threshold, gap = search_thresholds(scores, problem)
    if gap > problem.constraint.limit:
        raise no_threshold(problem, gap)
    return threshold


def search_thresholds(scores: NDArray[np.float64], problem: Problem) -> tuple[float, float]:
    """The best threshold and its gap. Where none meets the constraint, the one of least gap."""
    if not ((scores >= 0) & (scores <= 1)).all():
        raise PluginError("A learner's scores must be numbers from 0 to 1.")
    levels, rank = np.unique(scores, return_inverse=True)
    cuts = _cuts(levels)
    constraint, (on_negative, on_positive) = problem.constraint, problem.class_weights
    if not constraint.constrains and on_negative == on_positive:
        return usual_threshold(scores), 0.0

    # Cut k selects the rows of rank k and up. Moving it past a positive adds an error.
    positives, negatives = (np.bincount(rank[problem.y == label], minlength=len(levels)).cumsum() for label in (1, 0))
    order = np.lexsort((np.abs(cuts - 0.5), np.append(0, on_positive * positives - on_negative * negatives)))
    if constraint.top is not None:
        selected = len(scores) - np.append(0, positives + negatives)[order]
        share = next(one for one in constraint if one.kind == "share")
        beyond = np.abs(selected / len(scores) - share.centre) - share.epsilon
        order = order[beyond <= max(beyond.min(), ROUNDING)]
    sizes = constraint.all_sizes
    keys = np.sort((2 * (problem.groups % len(sizes)) + problem.y) * len(cuts) + rank)
    blocks = np.arange(sizes.size).reshape(-1, 2) * len(cuts)
    starts = np.searchsorted(keys, blocks)
    step = max(1, _BATCH // len(blocks))
    nearest = math.inf, math.inf
    for first in range(0, len(order), step):
        batch = order[first : first + step]
        gaps = constraint.gap(
            constraint.cells_of(sizes - (np.searchsorted(keys, blocks + batch[:, None, None]) - starts))
        )
        best = np.maximum(gaps, constraint.limit).argmin()
        if gaps[best] < nearest[1]:
            nearest = float(cuts[batch[best]]), float(gaps[best])
        if nearest[1] <= constraint.limit:
            break
    return nearest


def usual_threshold(scores: NDArray[np.float64]) -> float:
    """One half, or just above it where that is a score, since scikit-learn calls such a row negative."""
    levels = np.unique(scores[scores >= 0.5])
    return float(_cuts(levels)[1]) if len(levels) and levels[0] == 0.5 else 0.5


def no_threshold(problem: Problem, least_gap: float) -> InfeasibleError:
    """The error for a constraint that no threshold meets, with the epsilon that one would."""
    constraint = problem.constraint
    if len(constraint.limits) != 1 or constraint.top is not None or least_gap > 1:
        return InfeasibleError(f"No single threshold gives {constraint}. Loosen a limit, or try another learner.")
    return InfeasibleError(
        f"No single threshold gives {constraint}. Raise {opt('epsilon')} to {math.ceil(least_gap * 1e4) / 1e4:g}, "
        "the least that a threshold allows, or try another learner."
    )


def _cuts(levels: NDArray[np.float64]) -> NDArray[np.float64]:
    """A threshold for each way to split the sorted scores: one half where that will do, else midway."""
    below, above = levels[:-1], levels[1:]
    midway = (below + above) / 2
    inner = np.where((below < 0.5) & (above > 0.5), 0.5, np.where(midway > below, midway, above))
    return np.concatenate([[0.0], inner, [np.inf]])


@dataclass(frozen=True, eq=False)
class Scored:
    """A fitted score, and its values on the training rows."""

    encoder: Encoder
    scorer: Scorer
    scores: NDArray[np.float64]


class ThresholdClassifier(FairClassifier):
    """A learner that fits a score once, and meets each epsilon with one threshold for everyone.

    A subclass writes ``fit_scorer``.

    Attributes:
        threshold_: Rows whose probability is at least this are positive. Infinity selects nobody.
    """

    prepared_ignores: ClassVar[tuple[str, ...]] = ("metric",)
    supports: ClassVar[tuple[str, ...]] = ("class_weight",)

    def fit_scorer(self, encoder: Encoder, problem: Problem) -> Scorer:
        raise NotImplementedError(f"{type(self).__name__} must define fit_scorer(encoder, problem).")

    def prepare(self, problem: Problem) -> Any:
        encoder = Encoder.fit(problem.X, problem.y)
        scorer = self.fit_scorer(encoder, problem)
        return Scored(encoder, scorer, scorer.score(encoder, problem.X))

    def learn(self, problem: Problem) -> None:
        scored: Scored = problem.prepared
        self.encoder_, self.scorer_ = scored.encoder, scored.scorer
        self.threshold_ = best_threshold(scored.scores, problem)

    def probability(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.scorer_.score(self.encoder_, X)

    def decide(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        return self.probability(X) >= self.threshold_

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        scores = self.probability(X)
        if self.threshold_ in (0, math.inf):
            return np.full(len(X), "constant classifier", dtype=object)
        return np.array([_compared(score, self.threshold_) for score in scores.tolist()], dtype=object)

    def threshold_notes(self) -> list[str]:
        """How scores become predictions, and which columns played no part."""
        if self.threshold_ in (0, math.inf):
            notes = ["No threshold that meets the constraint makes fewer errors than one answer for all."]
        else:
            notes = [f"Predict {self.positive_} where the score is at least {self.threshold_:.4g}."]
        if unused := self.encoder_.unused(list(self.schema_.kinds)):
            notes.append(f"Not used, being constant or different in nearly every row: {', '.join(unused)}.")
        return notes

    def get_state(self) -> Mapping[str, Any]:
        return {
            "threshold": None if math.isinf(self.threshold_) else self.threshold_,
            "features": self.encoder_.get_state(),
            "scorer": self.scorer_.get_state(),
        }

    def set_state(self, state: Mapping[str, Any]) -> None:
        self.threshold_ = math.inf if state["threshold"] is None else float(state["threshold"])
        self.encoder_ = Encoder.from_state(state["features"], self.schema_.kinds)
        self.scorer_ = read_scorer(state["scorer"], self.encoder_)


def _compared(score: float, threshold: float) -> str:
    """With as many digits as it takes to tell the two apart."""
    digits = next((n for n in range(3, 17) if round(score, n) != round(threshold, n)), 3)
    return f"score {score:.{digits}f} {'≥' if score >= threshold else '<'} {threshold:.{digits}f}"
