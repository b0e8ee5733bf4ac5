"""Several models side by side, and which of their differences are more than chance."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.contrasts import Contrast, correlation, correlation_by_person, gap_difference
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, Row, table, with_verdicts
from fairaudit.core.gaps import Gap, gap_value
from fairaudit.core.intervals import Floats, Interval
from fairaudit.core.people import Decisions
from fairaudit.core.results import AttributeAudit, ModelAudit
from fairaudit.core.table import COLUMNS, column_of, count_cells, shares_of
from fairaudit.core.totals import Totals
from fairaudit.core.verdicts import Verdict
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

    def overruled(self, verdicts: Mapping[tuple[str, str, str], Verdict]) -> Result:
        return replace(self, gaps=with_verdicts(self.gaps, self.gaps.index, verdicts))


@dataclass(frozen=True, eq=False)
class _Pair:
    """A model and its baseline."""

    models: tuple[Decisions, Decisions]

    @property
    def paired(self) -> bool:
        return self.models[0].people is self.models[1].people

    def correlations(self, codes: Any, size: int) -> Callable[[Rate], Floats]:
        """For any rate, how the two models' estimates move together in the people of each code."""
        model, baseline = self.models
        if not self.paired:
            return lambda rate: np.zeros(size)
        if model.people.person is not None:
            return cache(lambda rate: correlation_by_person(self.models, codes, size, rate))
        cells = count_cells(baseline, codes * len(COLUMNS) + column_of(model), size * len(COLUMNS))
        joint = cells.map(lambda part: part.reshape(size, len(COLUMNS), len(COLUMNS)))
        return cache(lambda rate: correlation(joint, rate))


def compare_own(inputs: Inputs) -> Comparison | None:
    """Compare the user's models. A study compares those that it trained itself, and classes are no rivals."""
    own = [i for i, audit in enumerate(inputs.audits) if audit.learner is None and audit.classes == 1]
    if len(own) < 2:
        return None
    return compare_models([inputs.models[i] for i in own], [inputs.audits[i] for i in own], inputs.spec)


def compare_models(
    models: Sequence[Decisions], audits: Sequence[ModelAudit], settings: Settings, metrics: Sequence[Metric] = ()
) -> Comparison:
    """Compare two or more models, by these metrics or all. Those that decided on the same people are paired.

    Each interval allows for the number of pairs of models. A verdict allows for the number of figures too: accuracy
    and the selection rate each get a third of its error rate, and the gaps share the rest.
    """
    metrics = [metric for metric in metrics or settings.metrics if metric.key in audits[0].attributes[0].gaps]
    pairs = list(combinations(range(len(models)), 2))
    pairs = pairs if len(models) <= _MOST_CROSSED else pairs[: len(models) - 1]
    totals = [count_cells(model, np.zeros(len(model.predicted), dtype=np.int64), 1) for model in models]
    alpha, gaps_compared = settings.alpha / len(pairs), len(metrics) * len(audits[0].attributes)
    differences = []
    for j, i in pairs:
        pair = _Pair((models[i], models[j]))
        rows = list(_overall(pair, (totals[i], totals[j]), (alpha, alpha / 3)))
        for position, sides in enumerate(zip(audits[i].attributes, audits[j].attributes, strict=True)):
            rows += _gap_differences(pair, position, sides, metrics, (alpha, alpha / (3 * gaps_compared)))
        key = {"model": models[i].name, "baseline": models[j].name, "paired": pair.paired}
        differences += [key | row for row in rows]
    summaries = [_summary(audit, cells) for audit, cells in zip(audits, totals, strict=True)]
    gaps = [
        {"model": audit.name, "attribute": attribute.name, "metric": metric.key, "name": metric.name}
        | {part: getattr(attribute.gaps[metric.key], part) for part in ("value", "low", "high", "verdict")}
        for audit in audits
        for attribute in audit.attributes
        for metric in metrics
    ]
    findings = _findings(differences)
    # Equal gaps in two periods or jobs can hide large changes in who is favoured.
    if not findings and not any(model.part for model in models):
        findings = ("The data does not tell the compared models apart in accuracy or in any gap.",)
    return Comparison(
        findings,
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


def _contrast(cells: Sequence[Totals], rate: Rate, together: Floats, alpha: float) -> Contrast:
    first, second = (Interval.of(shares_of(one, rate), alpha) for one in cells)
    return Contrast(first, second, together)


def _overall(pair: _Pair, totals: Sequence[Totals], levels: tuple[float, float]) -> Iterator[dict[str, Any]]:
    model = pair.models[0]
    together = pair.correlations(np.zeros(len(model.predicted), dtype=np.int64), 1)
    for rate in (SELECTION,) if model.people.label is None else (ACCURACY, SELECTION):

        def limits(alpha: float, rate: Rate = rate) -> tuple[float, float]:
            low, high = _contrast(totals, rate, together(rate), alpha).difference()
            return low.item(), high.item()

        first, second = (shares_of(one, rate).value.item() for one in totals)
        yield _row("", rate, first - second, limits, levels)


def _gap_differences(
    pair: _Pair, position: int, sides: Sequence[AttributeAudit], metrics: Sequence[Metric], levels: tuple[float, float]
) -> Iterator[dict[str, Any]]:
    attribute = pair.models[0].people.attributes[position]
    tables = [side.compared for side in sides]
    # Unpaired groups are independent, so they need only be equal in number. An empty one takes no part.
    most = max(len(one.groups) for one in tables)
    cells = [one.cells.map(partial(_padded, rows=most)) for one in tables]
    code = {group: i + 1 for i, group in enumerate(attribute.groups)}
    kept = [code[group] for group in tables[0].groups] + [0] * (most - len(tables[0].groups))
    together = pair.correlations(attribute.codes + 1, len(code) + 1)
    references = [one.groups.index(name) for one in tables if (name := sides[0].roster.reference) in one.groups]
    for metric in metrics:
        own, other = (side.gaps[metric.key] for side in sides)
        values = [gap_value(one, metric, sides[0].roster.reference) for one in tables]

        def limits(alpha: float, metric: Metric = metric, own: Gap = own, other: Gap = other) -> tuple[float, float]:
            level = alpha / (len(metric.rates) * max(1, most * (most - 1) // 2))
            contrasts = [_contrast(cells, rate, together(rate)[kept], level) for rate in metric.rates]
            low, high = gap_difference(contrasts, references)
            # A model must not look fairer for leaving a group's rate undefined.
            lacking, others_lacking = set(own.undefined), set(other.undefined)
            return -1.0 if others_lacking - lacking else low, 1.0 if lacking - others_lacking else high

        yield _row(attribute.name, metric, values[0] - values[1], limits, levels)


def _padded(part: np.ndarray, rows: int) -> np.ndarray:
    return np.concatenate([part, np.zeros((rows - len(part), *part.shape[1:]), dtype=part.dtype)])


def _row(
    attribute: str,
    measure: Rate | Metric,
    value: float,
    limits: Callable[[float], tuple[float, float]],
    levels: tuple[float, float],
) -> dict[str, Any]:
    """The interval is at the first level. Where it leaves out 0, the second decides the verdict."""
    low, high = (np.nan, np.nan) if np.isnan(value) else limits(levels[0])
    least, most = limits(levels[1]) if low > 0 or high < 0 else (low, high)
    verdict = "undefined" if np.isnan(low) else "higher" if least > 0 else "lower" if most < 0 else "unclear"
    names = {"attribute": attribute, "measure": measure.key, "name": measure.name}
    return names | {"difference": value, "low": low, "high": high, "verdict": verdict}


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
    return tuple(sentences)


def _ordered(row: Row) -> tuple[str, str]:
    """The lower of the two models, then the higher."""
    return (row["model"], row["baseline"]) if row["verdict"] == "lower" else (row["baseline"], row["model"])
