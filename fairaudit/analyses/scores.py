"""A score apart from any one threshold: how it ranks, what it means and how it is spread, in each group."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.auc import Roc
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Block, Result, Row, by_model, table
from fairaudit.analyses.thresholds import sweep
from fairaudit.columns.groups import Attribute
from fairaudit.core.intervals import FEWEST_PEOPLE, Floats, Interval, difference, wilson
from fairaudit.core.people import Decisions
from fairaudit.core.results import measurable
from fairaudit.core.table import count_cells, divide, shares_of
from fairaudit.core.totals import Totals
from fairaudit.metrics import BASE_RATE
from fairaudit.wording import listed

#: Curves and bins are kept for this many of an attribute's largest groups. Every group has an AUC.
_MOST_CURVES = 20
_ROC_STEPS = 40
#: A score with up to this many values has a bin for each.
_BINS = 20
_CALIBRATION_BINS = 10
#: An AUC below this is pointed out even where chance could explain it.
_BACKWARDS = 0.4


@dataclass(frozen=True, eq=False, repr=False)
class Scores(Result):
    """``models`` has each score's overall AUC and its cutoff, and ``auc`` each group's.

    ``roc``, ``calibration`` and ``distribution`` cover the largest groups. ``thresholds`` has a column for
    each metric's gap, and ``metrics`` names them.
    """

    tolerance: float
    metrics: dict[str, str]
    models: pd.DataFrame
    auc: pd.DataFrame
    roc: pd.DataFrame
    calibration: pd.DataFrame
    distribution: pd.DataFrame
    thresholds: pd.DataFrame


def examine_scores(inputs: Inputs) -> Scores | None:
    """Examine the models that have scores."""
    models, audits, settings = inputs.models, inputs.audits, inputs.spec
    if all(model.scores is None for model in models):
        return None
    parts: dict[str, list[Any]] = defaultdict(list)
    found = []
    for model, audit in zip(models, audits, strict=True):
        if model.scores is None:
            continue
        ranking = _Ranking(model, model.scores, settings.alpha)
        summary = ranking.summary()
        parts["models"].append(summary)
        parts["thresholds"] += sweep(ranking.model, model.scores[ranking.order], audit, settings)
        sentences = _backwards(summary)
        for attribute in ranking.model.people.attributes:
            curves = ranking.curves(attribute)
            for name, block in ranking.tables(attribute, curves):
                parts[name].append(block | {"model": model.name, "attribute": attribute.name})
            sentences += _unequal_ranking(attribute.name, curves, summary["auc"], settings.alpha)
        found.append((model.name, sentences))
    index = ["model", "attribute", "group"]
    return Scores(
        by_model(found, 3),
        settings.tolerance_of(),
        {metric.key: metric.name for metric in measurable(settings, models[0].people.label is not None)[0]},
        table(parts["models"], ["model"]),
        table(parts["auc"], index),
        table(parts["roc"], index),
        table(parts["calibration"], index),
        table(parts["distribution"], index),
        table(parts["thresholds"], ["model", "attribute", "threshold"]),
    )


class _Ranking:
    """One model's scored entries, in rising order of score."""

    def __init__(self, model: Decisions, scores: Floats, alpha: float) -> None:
        self.alpha = alpha
        self.labelled = model.people.label is not None
        self.order = np.argsort(scores)[: np.count_nonzero(~np.isnan(scores))]
        people = model.people.take(self.order)
        self.model = Decisions(model.name, people, model.predicted[self.order], selection=model.selection)
        self.label = np.full(len(self.order), -1) if people.label is None else people.label
        ordered = scores[self.order]
        self.ranks = np.cumsum(np.append(False, ordered[1:] != ordered[:-1]))
        # An infinite score ranks as it is, and is drawn at the end of the finite ones.
        finite = ordered[np.isfinite(ordered)]
        self.scores = np.clip(ordered, *(finite[[0, -1]] if len(finite) else (0, 0)))
        self.discrete = self.ranks[-1] < _BINS
        if self.discrete:
            self.even = self.quantile = np.unique(self.scores)
        else:
            self.even = np.linspace(self.scores[0], self.scores[-1], _BINS, endpoint=False)
            reached = people.totals.weight.cumsum()
            shares = np.arange(_CALIBRATION_BINS) / _CALIBRATION_BINS
            self.quantile = np.unique(self.scores[np.searchsorted(reached, reached[-1] * shares)])

    def summary(self) -> dict[str, Any]:
        how = self.model.selection
        return (
            {"model": self.model.name, "people": int(self.model.people.totals.people.sum())}
            | self._area(self._roc(np.flatnonzero(self.label >= 0)))
            | {"labelled": self.labelled, "discrete": bool(self.discrete)}
            | {"probability": bool(self.scores[0] >= 0 and self.scores[-1] <= 1)}
            | (asdict(how) if how else dict.fromkeys(("rule", "cutoff", "selected", "tied", "top")))
        )

    def curves(self, attribute: Attribute) -> dict[str, Roc]:
        """Each group's curve, from its labelled people."""
        # 16-bit codes sort in linear time.
        codes = np.where(self.label >= 0, attribute.codes, -1).astype(np.int16)
        entries = np.argsort(codes, kind="stable")
        members = np.split(entries, np.searchsorted(codes[entries], np.arange(len(attribute.groups))))[1:]
        return {group: self._roc(own) for group, own in zip(attribute.groups, members, strict=True)}

    def tables(self, attribute: Attribute, curves: dict[str, Roc]) -> Iterator[tuple[str, Block]]:
        codes = attribute.codes + 1
        names = np.array(["", *attribute.groups], dtype=object)
        groups, cells = self._cells(codes, len(names))
        present = np.flatnonzero(groups["people"][1:]) + 1
        if not len(present):
            return
        areas = [self._area(curves[name]) for name in names[present]]
        groups |= {"group": names, "base_rate": shares_of(cells, BASE_RATE).value}
        yield "auc", _take(groups, present) | {part: np.array([area[part] for area in areas]) for part in areas[0]}

        largest = present[np.argsort(-groups["people"][present], kind="stable")[:_MOST_CURVES]]
        for name in names[largest]:
            if not np.isnan(curves[name].area):
                fpr, tpr = curves[name].curve(_ROC_STEPS)
                yield "roc", {"group": name, "fpr": fpr, "tpr": tpr}
        slots = np.full(len(names), len(largest))
        slots[largest] = np.arange(len(largest))
        bins, cells = self._binned(slots[codes], names[largest], self.even)
        weight = cells.weight.sum(axis=1).reshape(len(largest), -1)
        bins["share"] = divide(weight, weight.sum(axis=1, keepdims=True)).ravel()
        yield "distribution", {name: column for name, column in bins.items() if name != "mean_score"}
        if self.labelled:
            slots = np.where(self.label >= 0, slots[codes], len(largest))
            bins, cells = self._binned(slots, names[largest], self.quantile)
            outcome = shares_of(cells, BASE_RATE)
            low, high = wilson(outcome.value, outcome.size, self.alpha)
            yield "calibration", _take(bins | {"observed": outcome.value, "low": low, "high": high}, outcome.defined)

    def _roc(self, entries: Any) -> Roc:
        people = self.model.people
        person = None if people.person is None else people.person[entries]
        return Roc.of(self.ranks[entries], self.label[entries], people.totals.take(entries), person)

    def _area(self, roc: Roc) -> dict[str, Any]:
        low, high = roc.limits(self.alpha)
        area = {"auc": roc.area, "low": low, "high": high, "standard_error": roc.standard_error}
        return area | {"negatives": roc.people[0], "positives": roc.people[1]}

    def _cells(self, codes: Any, size: int) -> tuple[Block, Totals]:
        """The people and the mean score of each code, and its count table."""
        cells = count_cells(self.model, codes, size)
        total = np.bincount(codes, self.model.people.totals.weight * self.scores, size)
        mean = divide(total, cells.weight.sum(axis=1))
        return {"people": cells.people.sum(axis=1), "mean_score": mean}, cells

    def _binned(self, slots: Any, names: Any, starts: Floats) -> tuple[Block, Totals]:
        """The same for each bin of each named group. The slot after the last name is left out."""
        bins = np.arange(len(starts)).repeat(np.diff(np.searchsorted(self.scores, starts), append=len(self.scores)))
        rows, cells = self._cells(slots * len(starts) + bins, (len(names) + 1) * len(starts))
        kept = slice(len(names) * len(starts))
        ends = starts if self.discrete else np.append(starts[1:], self.scores[-1])
        edges = {"start": np.tile(starts, len(names)), "end": np.tile(ends, len(names))}
        return {"group": names.repeat(len(starts))} | edges | _take(rows, kept), cells.take(kept)


def _take(block: Block, rows: Any) -> Block:
    return {name: column[rows] for name, column in block.items()}


def _backwards(summary: Row) -> list[str]:
    if not (summary["high"] < 0.5 or summary["auc"] < _BACKWARDS):
        return []
    return [
        f"The score runs against the label: its AUC is {summary['auc']:.2f}, so higher scores go with negative "
        "outcomes. Check which way the score points, and which label is positive."
    ]


def _unequal_ranking(attribute: str, curves: dict[str, Roc], overall: float, alpha: float) -> list[str]:
    """The groups that the score ranks backwards, or else the best established difference in AUC."""
    solid = {group: roc for group, roc in curves.items() if min(roc.people) >= FEWEST_PEOPLE and roc.area >= 0}
    if len(solid) < 2 or overall < 0.5:
        return []
    names, level = list(solid), alpha / (len(solid) * (len(solid) - 1) / 2)
    limits = Interval(*np.array([(roc.area, *roc.limits(level)) for roc in solid.values()]).T)
    if backwards := [f"{names[i]} (AUC {limits.value[i]:.2f})" for i in np.flatnonzero(limits.high < 0.5)]:
        return [f"By {attribute}, the score runs against the label for {listed(backwards)}."]
    best, worst = int(limits.low.argmax()), int(limits.high.argmin())
    if difference(limits.take(best), limits.take(worst))[0] <= 0:
        return []
    return [
        f"By {attribute}, the score ranks people less well in {names[worst]} (AUC {limits.value[worst]:.3f}) "
        f"than in {names[best]} ({limits.value[best]:.3f})."
    ]
