"""Split one model's gaps among its features, by asking it or a stand-in for it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Block
from fairaudit.analyses.shapley import Pairs, Predict, mended, pair_up, split, walk
from fairaudit.analyses.stand_in import encoded, fit_stand_in
from fairaudit.columns.groups import Attribute
from fairaudit.core.holdout import draw, halves
from fairaudit.core.intervals import Interval, critical, difference
from fairaudit.core.people import Decisions
from fairaudit.core.table import Proportions, column_of, divide, rate_masks
from fairaudit.core.totals import Totals
from fairaudit.metrics import Rate

#: A model is asked about this many rows in all, or for a wide table, this many cells.
_ROWS, _CELLS = 600_000, 40_000_000
_FEWEST_PAIRS, _MOST_PAIRS = 400, 40_000
#: A stand-in learns from at most this many people, or this many cells.
_MOST_LEARNT, _CELLS_LEARNT = 40_000, 1_000_000
#: Its errors are regressed on at most this many cells of each group.
_CELLS_MENDED = 2_000_000


@dataclass(frozen=True, eq=False)
class TwoGroups:
    """Two groups of an attribute, the higher first, their rates, and whether they differ by more than chance."""

    attribute: Attribute
    groups: tuple[str, str]
    shares: Proportions
    main: bool
    established: bool


class Explainer:
    """One model, or two stand-ins, each of which is asked only about the people that the other learnt from."""

    def __init__(self, model: Decisions, rate: Rate, inputs: Inputs) -> None:
        self.model, self.alpha, self.rng = model, inputs.spec.alpha, np.random.default_rng(inputs.spec.seed)
        people, X = model.people, inputs.features_of(model.people)
        self.counted = rate_masks(rate)[1].astype(bool)[column_of(model)]
        self.sign = 1 if {"tp", "fp"} & set(rate.numerator) else -1
        self.faithfulness: dict[str, Any] = {"asked": model.predict is not None}
        self.faithfulness |= dict.fromkeys(("agreement", "constant_agreement", "variance_explained"), np.nan)
        self.unread: list[str] = []
        self.folds: list[tuple[Predict, Totals]]
        if model.predict is not None:
            read = list(getattr(model.predict, "columns", X))
            self.X = pd.DataFrame({name: inputs.column(name, people).reset_index(drop=True) for name in read})
            self.unread, self.folds = [str(name) for name in X if name not in read], [(model.predict, people.totals)]
            return
        # With the groups among its inputs, a stand-in does not put a direct effect of the group down to its proxies.
        groups = {
            one.name: pd.Series(pd.Categorical.from_codes(one.codes, one.groups))
            for one in people.attributes
            if not one.parts
        }
        self.X = encoded({str(name): column for name, column in X.items()} | groups)
        first, second = halves(people.totals, self.rng, people.person)
        self.folds = [(self._learn(first), second), (self._learn(second), first)]
        self._test()

    def _sample(self, half: Totals, most: int) -> Any:
        """Entries drawn by their weight. Where they are few and weigh the same, that is each of them once."""
        decided = self.model.predicted >= 0
        return draw(half.weight * decided, min(most, int(half.people[decided].sum())), self.rng)

    def _learn(self, half: Totals) -> Predict:
        entries = self._sample(half, min(_MOST_LEARNT, max(5_000, _CELLS_LEARNT // self.X.shape[1])))
        return fit_stand_in(self.X.take(entries), self.model.predicted[entries] == 1)

    def _test(self) -> None:
        samples = [(predict, own) for predict, half in self.folds if len(own := self._sample(half, 20_000))]
        chance = np.concatenate([predict(self.X.take(own)) for predict, own in samples])
        decided = np.concatenate([self.model.predicted[own] for _, own in samples])
        right, selected, error = np.mean([(chance > 0.5) == decided, decided, (chance - decided) ** 2], axis=1)
        self.faithfulness |= {"agreement": right, "constant_agreement": max(selected, 1 - selected)}
        self.faithfulness["variance_explained"] = float(np.maximum(1 - divide(error, selected * (1 - selected)), 0))

    def explain(self, gap: TwoGroups, gaps: int) -> tuple[Block, Block]:
        stages = self.X.shape[1] + 1
        affordable = min(_ROWS // stages, _CELLS // stages**2) // (gaps + 1) * (2 if gap.main else 1)
        pairs = self._pairs(gap, affordable, steps=True)
        names = np.array([*map(str, self.X.columns), *self.unread], dtype=object)
        shares = np.column_stack(
            [pairs.steps, np.zeros((len(pairs.steps), len(self.unread))), pairs.residuals[0] - pairs.residuals[1]]
        )
        noise = np.zeros(len(names) + 1)
        if not self.faithfulness["asked"]:
            own = names == gap.attribute.name
            shares = np.column_stack([pairs.steps[:, ~own], shares[:, -1] + pairs.steps[:, own].sum(axis=1)])
            names = names[~own]
            added, noise = mended(
                self._pairs(gap, min(_MOST_PAIRS, _CELLS_MENDED // self.X.shape[1]), steps=False), self.X.loc[:, ~own]
            )
            shares, noise = shares + np.append(added, -added.sum()), np.append(noise, noise.sum())
        rates, limits = gap.shares.value, Interval.of(gap.shares, self.alpha)
        width, variance = rates[0] - rates[1], (rates * (1 - rates) / gap.shares.size).sum()
        parts, variances = split(self.sign * shares, pairs.persons, width, variance)
        errors = np.sqrt(variances + noise)
        low, high = (parts + side * critical(self.alpha) * errors for side in (-1, 1))
        clear = np.abs(parts) > np.maximum(critical(self.alpha / len(parts)) * errors, 0.0005)
        order = np.lexsort((names.astype(str), -np.abs(parts[:-1])))
        columns = {"contribution": parts, "low": low, "high": high, "share": divide(parts, width), "established": clear}
        row = {"attribute": gap.attribute.name, "higher": gap.groups[0], "lower": gap.groups[1], "main": gap.main}
        row |= {"higher_rate": rates[0], "lower_rate": rates[1], "gap": width, "established": gap.established}
        row |= dict(zip(("low", "high"), map(float, difference(limits.take(0), limits.take(1))), strict=True))
        row |= {"unexplained": parts[-1], "unexplained_low": low[-1], "unexplained_high": high[-1]}
        row |= {"unexplained_established": clear[-1], "pairs": len(shares)}
        return row, {"feature": names[order]} | {name: column[order] for name, column in columns.items()}

    def _pairs(self, gap: TwoGroups, most: int, steps: bool) -> Pairs:
        """Without ``steps``, only the people as they are get a decision, which costs far less."""
        size = int(np.clip(min(most, 20 * gap.shares.total.max()), _FEWEST_PAIRS, _MOST_PAIRS)) // len(self.folds)
        parts = []
        sides = [self.counted & (gap.attribute.codes == gap.attribute.groups.index(group)) for group in gap.groups]
        for predict, totals in self.folds:
            if all(totals.weight[side].any() for side in sides):
                entries, persons = pair_up(sides, totals, self.model.people.person, size, self.rng)
                if steps:
                    changes, answers = walk(predict, self.X, entries, self.rng)
                else:
                    changes, answers = np.empty((size, 0)), predict(self.X.take(entries.ravel())).reshape(2, size)
                parts.append(Pairs(entries, persons, changes, self.model.predicted[entries] - answers))
        return Pairs.joined(parts)
