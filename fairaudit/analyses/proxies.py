"""Proxies: how well each feature, and all together, predict a person's group on held-out rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.auc import Roc
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.proxy_models import boosted, ranked
from fairaudit.analyses.result import Result, Row, table
from fairaudit.columns.groups import Attribute
from fairaudit.core.giveaway import GIVEAWAY, Binned, against_rest, given_away
from fairaudit.core.holdout import halves
from fairaudit.core.intervals import Interval, difference, wilson
from fairaudit.core.totals import Totals
from fairaudit.wording import listed, points

#: A proxy is strong, or moderate, from these AUCs up, if chance is ruled out. One that gives a group away is strong.
STRONG, MODERATE = 0.7, 0.6
#: A group is predicted only if each half has this many of its people, and as many others.
_FEWEST = 10
#: The trees are grown for this many groups of an attribute, on this many features: the best predicted alone.
_MOST_BOOSTED, _MOST_FEATURES = 3, 60
_BLANK = {"group": None, "strength": "undefined"} | dict.fromkeys(
    ("auc", "low", "high", "gives_away", "gap", "gap_low"), np.nan
)
_CAVEAT = " A proxy need not be what drives the decisions."


@dataclass(frozen=True, eq=False, repr=False)
class Proxies(Result):
    """``features`` ranks the features for each attribute, and ``together`` gives the same for all at once.

    ``auc`` tells one group from everyone else, and ``group`` is the one for which it is best established.
    ``gives_away`` is the largest share of a group that has values which nearly nobody else has. ``gap`` is the gap
    that deciding by the feature alone would open between that group and the rest, and ``gap_low`` its lower limit.
    """

    seed: int
    features: pd.DataFrame
    together: pd.DataFrame


def find_proxies(inputs: Inputs) -> Proxies:
    """Rank the features for each single attribute."""
    # Stacked models may repeat the same people, who would then be on both sides of the split.
    people = max((model.people for model in inputs.models), key=lambda one: len(one.totals.rows), default=inputs.people)
    X, settings, seed = inputs.features_of(people), inputs.spec, inputs.spec.seed
    inputs.require_features("proxies")
    attributes = [attribute for attribute in people.attributes if not attribute.parts]
    most = max(1, *(len(attribute.groups) for attribute in attributes))
    features = {str(name): Binned.of(column, most) for name, column in X.items()}
    divided = halves(people.totals, np.random.default_rng(seed), people.person)
    ranks, together, findings = [], [], []
    for attribute in attributes:
        others = {name: feature for name, feature in features.items() if name != attribute.name}
        target = _Target(attribute, divided, people.person, settings.alpha)
        rows = [{"feature": name} | target.alone(feature, len(others)) for name, feature in others.items()]
        rows.sort(key=lambda row: (row["strength"] in ("none", "undefined"), -np.nan_to_num(row["auc"])))
        joint = target.together({row["feature"]: others[row["feature"]] for row in rows}, rows, seed)
        ranks += [{"attribute": attribute.name} | row for row in rows]
        together.append({"attribute": attribute.name} | joint)
        findings += _findings(attribute.name, rows, joint, settings.tolerance_of("sp"))
    first = next((text for text in findings if text.endswith(_CAVEAT)), None)
    findings = [text if text == first else text.removesuffix(_CAVEAT) for text in findings]
    return Proxies(tuple(findings), seed, table(ranks, ["attribute", "feature"]), table(together, ["attribute"]))


class _Target:
    """One attribute's people of known group, in a half to learn from and a half to test on."""

    def __init__(self, attribute: Attribute, divided: tuple[Totals, Totals], person: Any, alpha: float) -> None:
        self.attribute, self.alpha, self.size = attribute, alpha, len(attribute.groups)
        known = attribute.codes >= 0
        # A person's rows have one group and much the same features, so they are no more evidence than one.
        repeats = 1 if person is None else np.bincount(person)[person]
        self.halves = tuple(
            replace(half, weight_sq=half.weight_sq * repeats).map(lambda part: part * known) for half in divided
        )
        self.samples = [
            (entries, attribute.codes[entries], half.take(entries))
            for half in self.halves
            for entries in [np.flatnonzero(half.weight)]
        ]
        sizes = np.array([totals.sum_by(codes, self.size).people for _, codes, totals in self.samples])
        ample = (np.minimum(sizes, sizes.sum(axis=1, keepdims=True) - sizes) >= _FEWEST).all(axis=0)
        self.groups = np.flatnonzero(ample)
        self.sizes = sizes[1]
        self.best_alone = np.zeros(self.size)

    def alone(self, feature: Binned, features: int) -> dict[str, Any]:
        if not len(self.groups):
            return _BLANK
        learnt, held = (feature.tabulate(entries, codes, self.size, totals) for entries, codes, totals in self.samples)
        estimates = feature.estimate(learnt)
        base = learnt.weight.sum(axis=0) / learnt.weight.sum()
        everyone = Totals(*(part.sum(axis=1) for part in held.parts))
        level = self.alpha / (features * len(self.groups))
        curves, given = {}, 0.0
        for group in self.groups.tolist():
            sides = against_rest(held, everyone, group)
            curves[group] = ranked(estimates[:, group], sides)
            given = max(given, given_away(estimates[:, group], base[group], sides, level))
            self.best_alone[group] = max(self.best_alone[group], curves[group].limits(level)[0])
        best = self._best(curves, level, given)
        group = 0 if best["group"] is None else self.attribute.groups.index(best["group"])
        return best | self._opened(feature, (learnt, held), group, level)

    @staticmethod
    def _opened(feature: Binned, counts: Sequence[Totals], group: int, level: float) -> dict[str, float]:
        """Select the values that lean to the group. Each half's people are judged by what the other half shows."""
        hits, weight, squares = np.zeros((3, 2))
        for judged, learnt in zip(counts, counts[::-1], strict=True):
            leaning = feature.estimate(learnt)[:, group] > learnt.weight[:, group].sum() / learnt.weight.sum()
            sides = against_rest(judged, judged.map(lambda part: part.sum(axis=1)), group)
            hits += sides.weight[leaning].sum(axis=0)
            weight, squares = weight + sides.weight.sum(axis=0), squares + sides.weight_sq.sum(axis=0)
        value = np.minimum(hits / weight, 1)
        shares = Interval(value, *wilson(value, weight**2 / squares, level))
        low = float(difference(shares.take(1), shares.take(0))[0])
        return {"gap": max(0.0, float(value[1] - value[0])), "gap_low": max(0.0, low)}

    def together(self, features: dict[str, Binned], alone: Sequence[Row], seed: int) -> dict[str, Any]:
        """All features can do what the best one does, so that is the figure if the trees do no better."""
        counts = {"held_out": int(self.sizes.sum()), "too_small": self.size - len(self.groups)}
        if not len(self.groups) or not features:
            return _BLANK | counts
        ranking = self.groups[np.argsort(-self.best_alone[self.groups], kind="stable")]
        largest = self.groups[self.sizes[self.groups].argmax()]
        chosen = dict.fromkeys([largest] if self.size == 2 else [*ranking[: _MOST_BOOSTED - 1], largest, *ranking])
        best = dict(list(features.items())[:_MOST_FEATURES])
        curves = {
            group: boosted(best, self.attribute.codes == group, (self.halves[0], self.halves[1]), seed)
            for group in list(chosen)[:_MOST_BOOSTED]
        }
        joint = self._best(curves, self.alpha / len(curves), max(row["gives_away"] for row in alone))
        if alone[0]["auc"] > joint["auc"] and alone[0]["strength"] != "none":
            joint |= {part: alone[0][part] for part in ("group", "auc", "low", "high", "strength")}
        return joint | counts

    def _best(self, curves: dict[Any, Roc], level: float, given: float) -> dict[str, Any]:
        """The group whose AUC is best established. ``level`` allows for having picked it."""
        floors = {group: roc.limits(level)[0] for group, roc in curves.items()}
        group = max(floors, key=floors.__getitem__)
        roc = curves[group]
        low, high = roc.limits(self.alpha)
        strength = "strong" if roc.area >= STRONG else "moderate" if roc.area >= MODERATE else "weak"
        return {
            "group": None if self.size == 2 else self.attribute.groups[group],
            "strength": "strong" if given >= GIVEAWAY else strength if floors[group] > 0.5 else "none",
            "auc": roc.area,
            "low": low,
            "high": high,
            "gives_away": given,
        }


def _findings(attribute: str, rows: Sequence[Row], joint: Row, tolerance: float) -> list[str]:
    """A proxy is reported if it is strong, or if deciding by it alone would open a gap beyond the tolerance."""
    if joint["strength"] == "undefined":
        return [f"Proxies for {attribute} could not be looked for: too few people, or no other feature."]
    reported = [row for row in rows if row["strength"] == "strong" or row["gap_low"] > tolerance]
    reported.sort(key=lambda row: (row["strength"] != "strong", -row["gap"]))
    if not reported:
        alone = f"No one feature is a strong proxy for {attribute}, but all together are (AUC {joint['auc']:.2f})."
        return [alone + _CAVEAT] * (joint["strength"] == "strong")
    names = [
        f"{row['feature']} (AUC {row['auc']:.2f})"
        if row["auc"] >= STRONG or row["strength"] != "strong"
        else f"{row['feature']} (it gives away {row['gives_away']:.0%} of a group)"
        for row in reported
    ]
    widest, several = max(reported, key=lambda row: row["gap"]), len(names) > 1
    text = f"{'Proxies' if several else 'A proxy'} for {attribute}: {listed(names, 4)}."
    if widest["gap_low"] > 0:
        by = widest["feature"] if several else "it"
        text += f" Deciding by {by} alone would open a {points(widest['gap'], 0)}-point gap."
    return [text + _CAVEAT]
