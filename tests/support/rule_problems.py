"""Problems with every limit that a rule learner takes, and those limits judged row by row."""

from dataclasses import dataclass, field, replace
from fractions import Fraction

import numpy as np

from fairaudit.errors import InfeasibleError
from fairaudit.learning import Problem
from support.constraints import KINDS, Terms

PAPERS = {"allow_proxies": True, "holds_on": "training", "min_rule_rows": 1}


@dataclass(frozen=True)
class Setting:
    """``monotone`` maps the position of a 0/1 column to its direction."""

    terms: Terms
    labels: str = "majority"
    min_rows: int = 1
    weights: tuple = (1.0, 1.0)
    monotone: dict = field(default_factory=dict)

    def __str__(self):
        return " ".join(map(str, vars(self).values()))

    def learn(self, kind, X, y, groups, **params):
        """A learner that has learnt this problem over four groups, or None if it found no model."""
        y = np.asarray(y, np.uint8)
        problem = Problem(X, y, groups, tuple("abcd"), (0, 1), self.terms.bind(y, groups, 4), 0)
        monotone = {X.columns[position]: way for position, way in self.monotone.items()}
        problem = replace(problem, monotone=monotone, class_weights=self.weights)
        model = kind(labels=self.labels, min_rule_rows=self.min_rows, **params)
        try:
            model.learn(replace(problem, prepared=model.prepare(problem)))
        except InfeasibleError:
            return None
        return model

    def admits(self, label, y, rows):
        """Whether a rule may give a label to some rows."""
        positives, negatives = int((y[rows] == 1).sum()), int((y[rows] == 0).sum())
        odds = [Fraction(self.weights[0]) / Fraction(self.weights[1])]
        odds += [Fraction(int(y.sum()), int((y == 0).sum()))] * (self.terms.top is not None)
        majority = positives >= min(odds) * negatives if label else positives < max(odds) * negatives
        return positives + negatives >= self.min_rows and (majority or self.labels == "free")

    def points_right(self, label, literals):
        """Whether a rule of this label may hold the literals ``2 * column + value``."""
        return all(self.monotone.get(j // 2, 0) * (2 * (j % 2) - 1) * (2 * label - 1) >= 0 for j in literals)

    def loss(self, y, predicted):
        return (np.array(self.weights)[y.astype(int)] * (predicted != y)).sum(axis=-1)


#: Each kind of constraint, with the other limits taken in turn.
_LIMITS = [
    {"min_rows": 7},
    {"labels": "free", "weights": (0.6, 1.7)},
    {"monotone": {0: -1, 1: 1}, "labels": "free"},
    {"weights": (1.25, 0.75), "min_rows": 4, "monotone": {2: 1}},
]
SETTINGS = [
    Setting(terms, **_LIMITS[(index + turn) % 4])
    for index, terms in enumerate([*KINDS, Terms({"sp": 0.15}), Terms()])
    for turn in (0, 2)
]
