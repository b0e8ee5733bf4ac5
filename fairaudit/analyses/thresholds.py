"""Accuracy and every gap, as the threshold on a score moves."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fairaudit.analyses.result import Block
from fairaudit.core.gaps import spread
from fairaudit.core.intervals import FEWEST_PEOPLE, Floats
from fairaudit.core.people import Decisions
from fairaudit.core.results import ModelAudit, measurable
from fairaudit.core.table import count_cells, shares_of
from fairaudit.core.totals import Totals
from fairaudit.metrics import ACCURACY, SELECTION
from fairaudit.spec.settings import Settings

#: A score with more values than this is cut at this many places: at quantiles, and at even steps.
_MOST_THRESHOLDS = 120
#: With thousands of groups there are fewer thresholds, so that thresholds times groups stays under this.
_MOST_CELLS = 400_000


def sweep(model: Decisions, scores: Floats, audit: ModelAudit, settings: Settings) -> Iterator[Block]:
    """A block for each attribute, with a row for each threshold. Positive is ``score >= threshold``."""
    metrics, _ = measurable(settings, model.people.label is not None)
    groups = max(len(attribute.groups) for attribute in model.people.attributes)
    thresholds, chosen = _grid(model, scores, min(_MOST_THRESHOLDS, _MOST_CELLS // (groups + 1)))
    steps = np.searchsorted(thresholds, scores, side="right")
    everyone = Decisions(
        model.name, replace(model.people, person=None), np.where(np.isnan(scores), -1, 1).astype(np.int8)
    )
    overall = [SELECTION] if model.people.label is None else [SELECTION, ACCURACY]
    for attribute, audited in zip(model.people.attributes, audit.attributes, strict=True):
        width = len(attribute.groups) + 1
        cells = count_cells(everyone, steps * width + attribute.codes + 1, (len(thresholds) + 1) * width)
        cells = Totals(*(_at_each(part.reshape(len(thresholds) + 1, width, -1)) for part in cells.parts))
        whole = Totals(*(part.sum(axis=1) for part in cells.parts))
        # The curve of a gap would show the scores of a group of a few people, and say nothing of the rest.
        compared = audited.table.take(audited.included & (audited.table.persons >= FEWEST_PEOPLE)).groups
        cells = cells.take((slice(None), [False, *np.isin(attribute.groups, compared)]))
        rates = {rate for metric in metrics for rate in metric.rates}
        gaps = {rate: spread(shares_of(cells, rate).value, compared, audited.roster.reference) for rate in rates}
        yield (
            {"model": model.name, "attribute": attribute.name, "threshold": thresholds, "chosen": chosen}
            | {rate.key: shares_of(whole, rate).value for rate in overall}
            | {metric.key: np.max([gaps[rate] for rate in metric.rates], axis=0) for metric in metrics}
        )


def _grid(model: Decisions, scores: Floats, most: int) -> tuple[Floats, np.ndarray]:
    """The thresholds, and which of them gives the model's own decisions."""
    people = model.people.totals.people
    usable = np.isfinite(scores) & (people > 0)
    values, amounts = scores[usable], people[usable]
    thresholds, sizes = np.unique(values, return_counts=True)
    if len(thresholds) > most:
        reached = (
            sizes if (amounts == 1).all() else np.bincount(np.searchsorted(thresholds, values), amounts)
        ).cumsum()
        quantiles = thresholds[np.searchsorted(reached, np.linspace(0, reached[-1], most * 2 // 3))]
        thresholds = np.union1d(quantiles, np.linspace(thresholds[0], thresholds[-1], most // 3))
    own = []
    if how := model.selection:
        above = scores[scores > how.cutoff] if how.rule == "median" else np.array([how.cutoff])
        own = [above.min() if len(above) else np.nextafter(how.cutoff, np.inf)]
    thresholds = np.union1d(thresholds, own)
    return thresholds, np.isin(thresholds, own)


def _at_each(steps: np.ndarray) -> np.ndarray:
    """From the people between thresholds, all counted as selected, to the count table at each threshold."""
    cells = steps[::-1].cumsum(axis=0)[::-1][1:]
    # Those below a threshold go from tp, fp and unlabelled_positive to fn, tn and unlabelled_negative.
    cells[..., [2, 3, 5]] = steps[..., [0, 1, 4]].cumsum(axis=0)[:-1]
    return cells
