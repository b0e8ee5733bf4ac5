"""The search by reweighting: price the constraint, train at those prices, correct them, and keep the best model."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from fairaudit.learning.guide import Guide, cell_of
from fairaudit.learning.multipliers import Anchor, Floats, Prices, Response, error_costs, price
from fairaudit.learning.problem import Problem
from fairaudit.learning.thresholding import search_thresholds

Rows = NDArray[np.intp]

#: The search ends once the best model's errors are within this share of the rows of what the prices promise.
_CLOSE = 0.001
#: A rehearsal that ends further off than this is judged where the prices aimed it.
_FAR = 0.01
#: The part of each limit's leeway that a round stays inside by, where a blend can and cannot take it back, and
#: what each further round adds.
_INSIDE_BLENDED, _INSIDE, _INSIDE_STEP = 0.25, 0.02, 0.04
#: Blends are tried at this many even steps, and the last step is then halved so often.
_STEPS, _HALVINGS = 24, 6


@dataclass(frozen=True, eq=False)
class Trained:
    """A model, and its score from 0 to 1 for every row of the problem."""

    model: Any
    scores: Floats


@dataclass(frozen=True, eq=False)
class Candidate:
    """A model at its best threshold. ``costs`` are what it was trained under, and None for the plain model."""

    trained: Trained
    costs: Floats | None
    threshold: float
    excess: float = 0.0
    loss: float = 0.0


def judged(trained: Trained, costs: Floats | None, part: Problem, rows: Rows) -> Candidate:
    """A model with the threshold that does best on some rows. ``part`` is the problem on those."""
    threshold, gap = search_thresholds(trained.scores[rows], part)
    predicted = trained.scores[rows] >= threshold
    # Selecting fewer than were asked for is no way to make fewer errors.
    short = 0 if part.constraint.top is None else part.constraint.top * len(rows) - predicted.sum()
    loss = part.loss(predicted) + max(0, short) * max(part.class_weights)
    return Candidate(trained, costs, threshold, max(0, gap - part.constraint.limit), loss)


@dataclass(frozen=True, eq=False)
class Rounds:
    """One search on some ``rows`` of a problem. The callables are the learner's.

    Attributes:
        relabel: Whether a row's cost is the one that the guide expects, and not that of its own group and label.
    """

    problem: Problem
    rows: Rows
    guide: Guide
    relabel: bool
    train: Callable[[NDArray[np.bool_], Floats], Trained]
    refine: Callable[[Trained, Floats, Problem, Rows], Trained]
    blend: Callable[[Any, Any, float], Any] | None

    def run(self, plain: Trained, anchor: Anchor, rounds: int) -> tuple[Candidate, Anchor]:
        """The best model of so many rounds, and the anchor to go on from. ``plain`` is the model of all the rows."""
        problem, rows, part = self.problem, self.rows, self.problem.counted_on(self.rows)
        final = not problem.rehearsal
        found = [judged(plain, None, part, rows)] if final and not self.relabel else []
        blendable = [plain] if final and self.blend else []
        inside, response = _INSIDE_BLENDED if blendable else _INSIDE, Response()
        for _ in range(rounds):
            prices = price(problem, self.guide, anchor, inside=inside, response=response)
            trained = self._trained(prices.costs, part)
            found.append(judged(self.refine(trained, prices.costs, part, rows), prices.costs, part, rows))
            found += filter(None, (self._between(other, trained, prices.costs) for other in blendable))
            found = [best := min(found, key=lambda one: (one.excess, one.loss))]
            blendable = [plain, trained] if blendable else []

            # Many rows can lie near the threshold, so the model is taken where it selects as many as was promised.
            level = float(np.quantile(trained.scores, np.clip(1 - prices.share, 0, 1)).clip(0.2, 0.8))
            last, anchor = anchor, Anchor.of(prices.costs, trained.scores, problem, self.guide, level)
            if self.relabel:
                anchor = replace(anchor, costs=prices.costs, margins=self.guide.expected(prices.costs))
            promised = part.loss(trained.scores[rows] > level) / len(rows) + self._missed(prices, anchor)
            regret = best.loss / len(rows) - promised if best.excess == 0 else np.inf
            if regret <= _CLOSE / max(problem.effort, 0.3) or problem.expired():
                break
            response = response.corrected(prices, last, anchor)
            inside += _INSIDE_STEP
        return (best if final or regret <= _FAR else Candidate(trained, prices.costs, np.nextafter(level, 1))), anchor

    def _trained(self, costs: Floats, part: Problem) -> Trained:
        """A row is labelled positive where that costs less than nothing, and weighs what is at stake."""
        each = self.guide.expected(costs)[self.rows] if self.relabel else costs.ravel()[cell_of(part)]
        labels, weights = each < 0, np.abs(each).clip(1e-9)
        if labels.all() or not labels.any():
            # Classifiers refuse one label, so the row with least at stake gets the other.
            labels[weights.argmin()] ^= True
        return self.train(labels, weights * (len(weights) / math.fsum(weights)))

    def _missed(self, prices: Prices, landed: Anchor) -> float:
        """The errors per row that a model would have added by landing on the limit, and not where it did."""
        penalties = prices.sizes * (prices.costs - error_costs(self.problem))
        return float(((landed.selected - prices.selected) * penalties).sum() / prices.sizes.sum() - prices.given_up)

    def _between(self, first: Trained, second: Trained, costs: Floats) -> Candidate | None:
        """The blend of two models that just meets the constraint, if there is one."""
        assert self.blend is not None
        start, end = (logit(one.scores.clip(1e-15, 1 - 1e-15)) for one in (first, second))
        top = self.problem.constraint.top

        def allowed(share: float) -> bool:
            odds = start + share * (end - start)
            return self.problem.allows(odds > (0 if top is None else np.quantile(odds, 1 - top)))

        # Far inside a limit, a model may break it on the other side. So it is approached from outside.
        steps = np.linspace(0, 1, _STEPS + 1)[:: -1 if allowed(0) else 1].tolist()
        inner = next((index for index, share in enumerate(steps) if allowed(share)), 0)
        if inner == 0:
            return None
        bad, good = steps[inner - 1 : inner + 1]
        for _ in range(_HALVINGS):
            middle = (bad + good) / 2
            bad, good = (bad, middle) if allowed(middle) else (middle, good)
        blended = Trained(self.blend(first.model, second.model, good), expit(start + good * (end - start)))
        return judged(blended, costs, self.problem, self.rows)
