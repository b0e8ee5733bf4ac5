"""Train any classifier under a constraint, by giving each training row a label and a weight from its cost."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, TypeVar

import numpy as np
from numpy.typing import NDArray

from fairaudit.learning.contract import SHARED
from fairaudit.learning.guide import Guide
from fairaudit.learning.multipliers import Anchor, Floats, error_costs
from fairaudit.learning.parameters import check_choice
from fairaudit.learning.problem import Problem
from fairaudit.learning.rounds import Candidate, Rounds, Rows, Trained, judged
from fairaudit.learning.threshold import ThresholdClassifier
from fairaudit.learning.thresholding import no_threshold, search_thresholds, usual_threshold

T = TypeVar("T")

_FEW_ROWS = 1500


@dataclass(frozen=True, eq=False)
class _Work:
    """What every epsilon shares: the encoded rows, and whatever has been worked out from them so far."""

    inputs: Any
    found: dict[Any, Any] = field(default_factory=dict)

    def once(self, key: Any, make: Callable[[], T]) -> T:
        if key not in self.found:
            self.found[key] = make()
        made: T = self.found[key]
        return made


@dataclass(kw_only=True, eq=False, repr=False)
class ReweightingClassifier(ThresholdClassifier):
    """A learner that trains one plain model on reweighted rows, and applies one threshold to its score.

    A subclass writes ``encode``, ``train`` and ``keep``. Where the model of the rows as they are already meets the
    constraint, it is the result.

    Parameters:
        reweight: False keeps that model in any case, and only moves its threshold.

    Attributes:
        reweighted_: Whether the rows were reweighted. If so, the scores rank people but are not probabilities.
    """

    reweight: bool = True

    prepared_ignores: ClassVar[tuple[str, ...]] = ("metric", "reweight")
    supports: ClassVar[tuple[str, ...]] = ("monotone", "class_weight")
    #: The most models that a search trains for two groups, and that a rehearsal does. More groups get up to twice.
    rounds: ClassVar[int] = 8
    rehearsal_rounds: ClassVar[int] = 1

    def encode(self, problem: Problem) -> Any:
        """The rows in the form that ``train`` takes as ``inputs``."""
        raise NotImplementedError

    def train(
        self, inputs: Any, problem: Problem, rows: Rows, labels: NDArray[np.bool_], weights: Floats | None
    ) -> Trained:
        """A model of some rows, with these labels and weights. The weights are None for the rows as they are."""
        raise NotImplementedError

    def keep(self, inputs: Any, problem: Problem, trained: Trained) -> None:
        """Store the chosen model, as ``encoder_`` and ``scorer_``."""
        raise NotImplementedError

    def refine(self, trained: Trained, costs: Floats, problem: Problem, rows: Rows) -> Trained:
        """A variant that meets the constraint better, if one needs no training. ``problem`` has only ``rows``."""
        return trained

    def blend(self, first: Any, second: Any, share: float) -> Any:
        """The model whose log-odds are ``share`` of the way from one model's to another's, if the class has one.

        With it, a search lands on the limit without training again.
        """
        raise NotImplementedError

    def reweights(self) -> bool:
        return self.reweight

    def relabels(self, problem: Problem) -> bool:
        """Whether weights cannot steer the model, so that each row must be labelled by its expected cost."""
        return False

    def check_params(self) -> None:
        super().check_params()
        check_choice("reweight", self.reweight, (True, False))

    def prepare(self, problem: Problem) -> Any:
        return _Work(self.encode(problem))

    def learn(self, problem: Problem) -> None:
        rounds = min(2 * self.rounds, self.rounds + 2 * max(0, len(problem.group_names) - 2))
        best = self._search(problem, np.arange(len(problem.y)), 2 if problem.rehearsal else rounds)
        if best.excess > 0:
            raise no_threshold(problem, problem.constraint.limit + best.excess)
        self.threshold_, self.reweighted_, self._costs = best.threshold, best.costs is not None, best.costs
        self.keep(problem.prepared.inputs, problem, best.trained)

    def rehearse(self, problem: Problem, rows: Rows) -> NDArray[np.bool_]:
        if self.reweights() and self.relabels(problem):
            # The guide has seen every row, so the part needs its own.
            return super().rehearse(problem, rows)
        # On few rows the choice among rounds matters more, and costs less.
        rounds = self.rehearsal_rounds * int(np.clip(_FEW_ROWS // len(rows), 1, 3))
        best = self._search(problem, rows, min(rounds, self.rounds))
        return best.trained.scores >= best.threshold

    def threshold_notes(self, unused: bool = True) -> list[str]:
        reweighted = (
            "The training rows were weighed by group and label, so the score ranks people but is not a probability. "
            "Prediction reads no group."
        )
        return [*super().threshold_notes(unused), *[reweighted] * self.reweighted_]

    def get_state(self) -> Any:
        return {**super().get_state(), "reweighted": self.reweighted_}

    def set_state(self, state: Any) -> None:
        super().set_state(state)
        self.reweighted_ = bool(state.get("reweighted"))

    def _plain(self, problem: Problem, rows: Rows | None = None) -> Trained:
        """The model of the rows as they are, at their class weights."""
        rows = np.arange(len(problem.y)) if rows is None else rows
        work: _Work = problem.prepared
        own = {k: v for k, v in self.get_params(deep=False).items() if k not in (*SHARED, "reweight", "relabel")}
        y = problem.y[rows]
        weights = np.take(problem.class_weights, y) if self.class_weight else None
        key = (repr(own), problem.class_weights, rows.tobytes())
        # Other fits share it, so it may depend on nothing that this one has noted.
        return work.once(key, lambda: self.train(work.inputs, replace(problem, memo={}), rows, y == 1, weights))

    def _held_out(self, problem: Problem) -> Floats:
        """Each row's score by the plain model of the other half of the rows."""
        first = problem.halves(problem.seed) == 0
        one, other = (self._plain(problem, np.flatnonzero(half)).scores for half in (first, ~first))
        return np.where(first, other, one)

    def _guide(self, problem: Problem, thorough: bool = False) -> Guide:
        work: _Work = problem.prepared
        key = (thorough, problem.groups.tobytes())
        return work.once(key, lambda: Guide.of(problem, self._held_out(problem) if thorough else None))

    def _search(self, problem: Problem, rows: Rows, rounds: int) -> Candidate:
        """The best model of some rows. If none meets the constraint, the one that comes nearest."""
        plain, constraint = self._plain(problem), problem.constraint
        free = usual_threshold(plain.scores)
        if constraint.top is not None:
            unlimited = replace(constraint, limits=(), inequalities=tuple(one for one in constraint if one.limit < 0))
            free = search_thresholds(plain.scores, replace(problem, constraint=unlimited))[0]
        relabel = self.reweights() and bool(constraint.limits) and self.relabels(problem)
        # A model that memorises its rows can look fair on them, whatever it does to others.
        doubted = [self._held_out(problem)] if relabel and self.holds_on == "new" else []
        if all(problem.allows(scores >= free) for scores in (plain.scores, *doubted)):
            return Candidate(self._plain(problem, rows), None, free)
        if not self.reweights():
            return judged(self._plain(problem, rows), None, problem.counted_on(rows), rows)

        guide, costs = self._guide(problem, relabel), getattr(problem.start, "_costs", None)
        if "anchor" in problem.memo and problem.memo["relabel"] == relabel:
            anchor = problem.memo["anchor"]
        elif relabel:
            anchor = Anchor.of_guide(problem, guide)
        elif costs is not None and costs.shape == constraint.all_sizes.shape:
            anchor = Anchor.of(costs, problem.start.probability(problem.X), problem, guide)
        else:
            anchor = Anchor.of(error_costs(problem), plain.scores, problem, guide)
        search = Rounds(
            problem,
            rows,
            guide,
            relabel,
            lambda labels, weights: self.train(problem.prepared.inputs, problem, rows, labels, weights),
            self.refine,
            self.blend if type(self).blend is not ReweightingClassifier.blend else None,
        )
        best, anchor = search.run(plain, anchor, rounds)
        problem.memo.update(anchor=anchor, relabel=relabel)
        return best
