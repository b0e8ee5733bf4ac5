"""A learner that is a score and one threshold for everyone."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.learning.base import FairClassifier
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.problem import Problem
from fairaudit.learning.scorers import Scorer, read_scorer
from fairaudit.learning.sql import Sql
from fairaudit.learning.thresholding import best_threshold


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
        encoder = Encoder.fit(problem.X, problem.y, problem.least_rows)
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
        return _compared(scores, self.threshold_)

    def sql(self, columns: Sql) -> str:
        if not 0 < self.threshold_ <= 1:
            return "TRUE" if self.threshold_ <= 0 else "FALSE"
        write = type(self.scorer_).sql if isinstance(self.scorer_, Scorer) else Scorer.sql
        return write(self.scorer_, self.encoder_, columns, self.threshold_)

    def offers(self, method: str) -> bool:
        """The SQL is that of the score and the threshold, so it is not that of a subclass that decides otherwise."""
        if method == "sql" and type(self).sql is ThresholdClassifier.sql:
            return all(
                getattr(type(self), name) is getattr(ThresholdClassifier, name) for name in ("decide", "probability")
            )
        return super().offers(method)

    def threshold_notes(self, unused: bool = True) -> list[str]:
        """How scores become predictions, and which columns were ``unused``."""
        if self.threshold_ in (0, math.inf):
            notes = ["No threshold that meets the constraint makes fewer errors than one answer for all."]
        else:
            notes = [f"Predict {self.positive_} where the score is at least {self.threshold_:.4g}."]
        if unused and (names := self.encoder_.unused(list(self.schema_.kinds))):
            notes.append(f"Not used, being constant or different in nearly every row: {', '.join(names)}.")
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
        self.scorer_ = self.read_scorer(state["scorer"])

    def read_scorer(self, state: Mapping[str, Any]) -> Scorer:
        """The scorer that wrote this state. ``encoder_`` has been read already."""
        return read_scorer(state, self.encoder_)


def _compared(scores: NDArray[np.float64], threshold: float) -> NDArray[np.object_]:
    """Each score beside the threshold, with as many digits as it takes to tell the two apart."""
    texts, left = np.empty(len(scores), dtype=object), np.arange(len(scores))
    for digits in range(3, 17):
        rounded, shown = scores[left].round(digits), np.round(threshold, digits)
        settled = (rounded != shown) | (scores[left] == threshold) | (digits == 16)
        # The sign of each key says on which side its score lies.
        codes, keys = pd.factorize(np.where(scores[left] >= threshold, rounded + 1, -rounded)[settled])
        words = [
            f"score {key - 1 if key > 0 else abs(key):.{digits}f} {'≥' if key > 0 else '<'} {shown:.{digits}f}"
            for key in keys
        ]
        texts[left[settled]], left = np.array(words, dtype=object)[codes], left[~settled]
    return texts
