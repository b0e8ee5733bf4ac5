"""A small forest that estimates each row's group and label from its features. It only steers training."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from fairaudit.learning.binning import Bins
from fairaudit.learning.problem import Problem

Floats = NDArray[np.float64]

#: A rough guide learns from this many rows, and speaks of as many.
SAMPLE = 6000
#: Each tree of a thorough one learns from at most this many.
_THOROUGH_SAMPLE = 30_000
#: The forest tells apart this many of the largest (group, label) cells. The others share a class for each label.
_MOST_CLASSES = 64


def cell_of(problem: Problem) -> NDArray[np.int64]:
    """Each row's index into a flattened (groups + 1, 2) table."""
    return 2 * (problem.groups % len(problem.constraint.all_sizes)) + problem.y


@dataclass(frozen=True, eq=False)
class Guide:
    """How likely some ``rows`` are to be in each (group, label) cell, going by their features alone.

    Attributes:
        shares: (rows, classes) probabilities.
        members: (classes, cells): how each class divides into cells.
    """

    rows: NDArray[np.intp]
    shares: Floats
    members: Floats

    @classmethod
    def of(cls, problem: Problem, held_out: Floats | None = None) -> Self:
        """A rough guide to a sample of the rows.

        Given a model's ``held_out`` scores, it is a thorough one to all of them. No row's own group or label then
        sways its shares, and the scores count as far as they know the labels better than the forest does.
        """
        from sklearn.ensemble import RandomForestClassifier

        n, sizes, thorough = len(problem.y), problem.constraint.all_sizes.ravel(), held_out is not None
        place = np.argsort(np.argsort(-sizes, kind="stable")).clip(max=_MOST_CLASSES) * 2 + np.arange(len(sizes)) % 2
        classes, target = np.unique(place[cell_of(problem)], return_inverse=True)
        members = (place == classes[:, None]) * sizes

        # The rows are taken in order of content, so that their own order changes nothing.
        ordered = np.arange(n) if problem.people is None else np.argsort(problem.people, kind="stable")
        shuffled = np.random.default_rng(problem.seed).permutation(ordered)
        learnt, rows = (ordered, np.arange(n)) if thorough else (shuffled[:SAMPLE], shuffled[-SAMPLE:])
        # Text is ranked twice, so that one cut can part its values by label or by group.
        bins, largest = Bins.of(problem, 64), problem.groups == problem.constraint.sizes.sum(axis=1).argmax()
        by_label, by_group = (bins.ranked(learnt, side[learnt], None).codes for side in (problem.y, largest))
        X = np.hstack([by_label, by_group[:, np.flatnonzero([one.kind == "among" for one in bins.features])]])
        forest = RandomForestClassifier(
            60 if thorough else 8,
            min_samples_leaf=int(np.clip(n / 80, 2, 40)) if thorough else 12,
            max_features=0.35,
            max_samples=min(len(learnt), _THOROUGH_SAMPLE),
            oob_score=thorough,
            random_state=problem.seed,
        )
        with warnings.catch_warnings():
            # It takes a tiny table's many classes for a regression's targets.
            warnings.filterwarnings("ignore", "The number of unique classes")
            forest.fit(X[learnt], target[learnt])
        shares = np.zeros((len(rows), len(classes)))
        shares[:, forest.classes_] = (
            forest.oob_decision_function_[ordered.argsort()] if thorough else forest.predict_proba(X[rows])
        )
        if held_out is not None:
            shares = _corrected(shares + 1e-3 * np.bincount(target) / n, classes % 2 == 1, held_out, problem)
        return cls(rows, shares, members / members.sum(axis=1, keepdims=True))

    def expected(self, table: Floats) -> Floats:
        """Each row's expected entry of a (groups + 1, 2) table."""
        return self.shares @ (self.members @ table.ravel())


def _corrected(shares: Floats, positive: NDArray[np.bool_], scores: Floats, problem: Problem) -> Floats:
    """The shares, with each row's chance of the positive label moved towards a model's score by least squares."""
    on_negative, on_positive = problem.class_weights
    chance = scores / on_positive / (scores / on_positive + (1 - scores) / on_negative)
    within = np.where(positive, *(shares[:, side].sum(axis=1, keepdims=True) for side in (positive, ~positive)))
    own = shares[:, positive].sum(axis=1) / shares.sum(axis=1)
    apart = chance - own
    mixed = (own + np.clip((problem.y - own) @ apart / (apart @ apart + 1e-12), 0, 1) * apart)[:, None]
    return np.asarray(shares / within * np.where(positive, mixed, 1 - mixed))
