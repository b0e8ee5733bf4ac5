"""Several models side by side, and which of their differences are more than chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.contrasts import Contrast, correlation, gap_difference
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, Row, table
from fairaudit.core.intervals import Interval
from fairaudit.core.people import Decisions
from fairaudit.core.results import AttributeAudit, ModelAudit
from fairaudit.core.table import COLUMNS, column_of, count_cells, shares_of
from fairaudit.core.totals import Totals
from fairaudit.metrics import ACCURACY, SELECTION, Metric, Rate
from fairaudit.spec.settings import Settings
from fairaudit.wording import in_points

#: Up to this many models, every pair is compared. With more, each is compared with the first.
_MOST_CROSSED = 5


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Result):
    """``models`` and ``gaps`` set the audits side by side. ``differences`` is each model minus its baseline.

    There, accuracy and the selection rate concern everyone, and have the attribute ``""``.
    """

    models: pd.DataFrame
    gaps: pd.DataFrame
    differences: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Pair:
    """A model and its baseline. ``alpha`` allows for the number of such pairs."""

    models: tuple[Decisions, Decisions]
    alpha: float

    @property
    def paired(self) -> bool:
        return self.models[0].people is self.models[1].people

    def joint(self, codes: Any, size: int) -> Totals:
        """The people of each code by their column under the model, then under the baseline."""
        model, baseline = self.models
        cells = count_cells(baseline, codes * len(COLUMNS) + column_of(model), size * len(COLUMNS))
        return Totals(*(part.reshape(size, len(COLUMNS), len(COLUMNS)) for part in cells.parts))

    def contrasts(self, cells: Sequence[Totals], joint: Totals | None, rates: Sequence[Rate]) -> list[Contrast]:
        groups = len(cells[0].people)
        alpha = self.alpha / (len(rates) * max(1, groups * (groups - 1) // 2))
        return [
            Contrast(
                Interval.of(shares_of(cells[0], rate), alpha),
                Interval.of(shares_of(cells[1], rate), alpha),
                np.zeros(groups) if joint is None else correlation(joint, rate),
            )
            for rate in rates
        ]


def compare_own(inputs: Inputs) -> Comparison | None:
    """Compare the user's models. A study compares those that it trained itself."""
    own = [i for i, audit in enumerate(inputs.audits) if audit.learner is None]
    if len(own) < 2:
        return None
    return compare_models([inputs.models[i] for i in own], [inputs.audits[i] for i in own], inputs.spec)


def compare_models(models: Sequence[Decisions], audits: Sequence[ModelAudit], settings: Settings) -> Comparison:
    """Compare two or more models. Those that decided on the same people get paired intervals."""
    pairs = list(combinations(range(len(models)), 2))
    pairs = pairs if len(models) <= _MOST_CROSSED else pairs[: len(models) - 1]
    totals = [count_cells(model, np.zeros(len(model.predicted), dtype=np.int64), 1) for model in models]
    differences = []
    for j, i in pairs:
        pair = _Pair((models[i], models[j]), settings.alpha / len(pairs))
        rows = list(_overall(pair, (totals[i], totals[j])))
        for position, sides in enumerate(zip(audits[i].attributes, audits[j].attributes, strict=True)):
            rows += _gap_differences(pair, position, sides, settings.metrics)
        key = {"model": models[i].name, "baseline": models[j].name, "paired": pair.paired}
        differences += [key | row | {"verdict": _direction(row["low"], row["high"])} for row in rows]
    summaries = [_summary(audit, cells) for audit, cells in zip(audits, totals, strict=True)]
    names = {metric.key: metric.name for metric in settings.metrics}
    gaps = [
        {"model": audit.name, "attribute": attribute.name, "metric": key, "name": names[key]}
        | {part: getattr(gap, part) for part in ("value", "low", "high", "verdict")}
        for audit in audits
        for attribute in audit.attributes
        for key, gap in attribute.gaps.items()
        if key in names
    ]
    return Comparison(
        _findings(differences),
        table(summaries, ["model"]),
        table(gaps, ["model", "attribute", "metric"]),
        table(differences, ["model", "baseline", "attribute", "measure"]),
    )


def _summary(audit: ModelAudit, cells: Totals) -> Row:
    accuracy, low, high = audit.accuracy or (np.nan,) * 3
    return {
        "model": audit.name,
        "people": audit.people,
        "selection_rate": shares_of(cells, SELECTION).value.item(),
        "accuracy": accuracy,
        "accuracy_low": low,
        "accuracy_high": high,
        "constant": audit.constant,
    }


def _overall(pair: _Pair, totals: Sequence[Totals]) -> Iterator[dict[str, Any]]:
    model = pair.models[0]
    joint = pair.joint(np.zeros(len(model.predicted), dtype=np.int64), 1) if pair.paired else None
    for rate in (SELECTION,) if model.people.label is None else (ACCURACY, SELECTION):
        (contrast,) = pair.contrasts(totals, joint, [rate])
        low, high = contrast.difference()
        apart = (contrast.first.value - contrast.second.value).item()
        yield _row("", rate, apart, low.item(), high.item())


def _gap_differences(
    pair: _Pair, position: int, sides: Sequence[AttributeAudit], metrics: Sequence[Metric]
) -> Iterator[dict[str, Any]]:
    attribute = pair.models[0].people.attributes[position]
    tables = [side.compared for side in sides]
    cells, joint = [one.cells for one in tables], None
    if pair.paired:
        code = {group: i + 1 for i, group in enumerate(attribute.groups)}
        kept = [code[group] for group in tables[0].groups]
        joint = pair.joint(attribute.codes + 1, len(code) + 1).take(kept)
    else:
        # The groups are independent, so they need only be equal in number. An empty one takes no part.
        most = max(len(one.groups) for one in tables)
        cells = [Totals(*(np.pad(part, ((0, most - len(part)), (0, 0))) for part in one.parts)) for one in cells]
    for metric in metrics:
        if metric.key not in sides[0].gaps:
            continue
        own, other = (side.gaps[metric.key].value for side in sides)
        if own is None or other is None:
            yield _row(attribute.name, metric, np.nan, np.nan, np.nan)
            continue
        low, high = gap_difference(pair.contrasts(cells, joint, metric.rates))
        # A model must not look fairer for leaving a group's rate undefined.
        lacking, others_lacking = (set(side.gaps[metric.key].undefined) for side in sides)
        high = 1.0 if lacking - others_lacking else high
        low = -1.0 if others_lacking - lacking else low
        yield _row(attribute.name, metric, own - other, low, high)


def _row(attribute: str, measure: Rate | Metric, value: float, low: float, high: float) -> dict[str, Any]:
    names = {"attribute": attribute, "measure": measure.key, "name": measure.name}
    return names | {"difference": value, "low": low, "high": high}


def _direction(low: float, high: float) -> str:
    if np.isnan(low):
        return "undefined"
    return "higher" if low > 0 else "lower" if high < 0 else "unclear"


def _findings(differences: Sequence[Row]) -> tuple[str, ...]:
    clear = [row for row in differences if row["verdict"] in ("higher", "lower")]
    clear.sort(key=lambda row: -min(abs(row["low"]), abs(row["high"])))
    sentences = []
    for row in [row for row in clear if row["measure"] == ACCURACY.key][:1]:
        worse, better = _ordered(row)
        sentences.append(f"{better} is more accurate than {worse}, by {in_points(row['difference'])}.")
    for row in [row for row in clear if row["attribute"]][:1]:
        smaller, larger = _ordered(row)
        sentences.append(
            f"{smaller} has a smaller {row['name'].lower()} gap by {row['attribute']} than {larger}, "
            f"by {in_points(row['difference'])}."
        )
    return tuple(sentences) or ("The data does not tell the compared models apart in accuracy or in any gap.",)


def _ordered(row: Row) -> tuple[str, str]:
    """The lower of the two models, then the higher."""
    return (row["model"], row["baseline"]) if row["verdict"] == "lower" else (row["baseline"], row["model"])
