"""The audit of one model: every rate, gap and ratio on every attribute."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.groups import Attribute
from fairaudit.columns.outcomes import Words
from fairaudit.core.gaps import Gap, tested_gaps
from fairaudit.core.impact import FAVORED, Impact, measure_impact
from fairaudit.core.intervals import wilson
from fairaudit.core.people import Decisions
from fairaudit.core.plain import plain, records
from fairaudit.core.rates import GroupRates, measure_rates
from fairaudit.core.selection import Selection
from fairaudit.core.table import CountTable, count_cells, shares_of, tabulate
from fairaudit.metrics import ACCURACY, CELLS, RATES, SELECTION, Metric, Rate
from fairaudit.spec.settings import Settings


@dataclass(frozen=True, eq=False)
class AttributeAudit:
    """``table`` and ``rates`` have every group. ``gaps`` and ``impact`` cover those that are ``included``."""

    table: CountTable
    parts: tuple[str, ...]
    merged: Mapping[str, tuple[str, ...]]
    included: NDArray[np.bool_]
    rates: Mapping[str, GroupRates]
    gaps: Mapping[str, Gap]
    impact: Impact | None

    @property
    def name(self) -> str:
        return self.table.name

    @property
    def compared(self) -> CountTable:
        """The table without the groups that were set aside."""
        return self.table.take(self.included)

    def to_dict(self, labelled: bool) -> dict[str, Any]:
        impact = self.impact
        return {
            "name": self.name,
            "parts": list(self.parts),
            "unknown": int(self.table.unknown.people.sum()),
            "merged": plain(self.merged),
            "reference": self.table.groups[self.table.sizes.argmax()] if self.table.groups else None,
            "groups": self._groups(labelled),
            "gaps": plain(self.gaps),
            "impact": impact
            and {
                "verdict": impact.verdict,
                "highest": None if impact.highest is None else self.compared.groups[impact.highest],
            },
        }

    def _groups(self, labelled: bool) -> list[dict[str, Any]]:
        people = self.table.cells.people
        columns = {
            "name": self.table.groups,
            "n": self.table.sizes,
            "selected": self.table.shares(SELECTION).hits,
            **{cell: people[:, i] if labelled else [None] * len(people) for i, cell in enumerate(CELLS)},
            "unlabelled": people[:, 4:6].sum(axis=1),
            "unpredicted": people[:, 6],
            "set_aside": ~self.included,
        }
        rates = {
            key: records(
                {
                    "value": one.shares.value,
                    "low": one.low,
                    "high": one.high,
                    "people": one.shares.total,
                    "p_value": one.p_value,
                    "p_adjusted": one.p_adjusted,
                    "verdict": one.verdicts,
                }
            )
            for key, one in self.rates.items()
        }
        groups = records(columns)
        for i, group in enumerate(groups):
            group |= {
                "rates": {key: rows[i] for key, rows in rates.items()},
                "impact_ratio": None,
                "impact": None,
            }
        if impact := self.impact:
            details = records(
                {
                    "rate": impact.rate,
                    "low": impact.low,
                    "high": impact.high,
                    "below_four_fifths": impact.below,
                    "verdict": impact.verdicts,
                }
            )
            for group, value, detail in zip(compress(groups, self.included), plain(impact.ratio), details, strict=True):
                group |= {"impact_ratio": value, "impact": detail}
        return groups


@dataclass(frozen=True, eq=False)
class ModelAudit:
    """``accuracy`` is (value, low, high), or None without labels. The counts are people."""

    name: str
    attributes: tuple[AttributeAudit, ...]
    people: int
    selected: int
    unlabelled: int
    unpredicted: int
    accuracy: tuple[float, float, float] | None
    selection: Selection | None
    words: Words | None
    learner: str | None = None
    epsilon: float | None = None

    @property
    def constant(self) -> bool:
        """Whether everyone gets the same decision."""
        return self.selected in (0, self.people - self.unpredicted)

    def to_dict(self) -> dict[str, Any]:
        accuracy, low, high = plain(self.accuracy or (None, None, None))
        return {
            "name": self.name,
            "learner": self.learner,
            "epsilon": self.epsilon,
            "accuracy": accuracy,
            "accuracy_low": low,
            "accuracy_high": high,
            "people": self.people,
            "selected": self.selected,
            "unlabelled": self.unlabelled,
            "unpredicted": self.unpredicted,
            "constant": self.constant,
            "selection": plain(self.selection),
            "prediction": plain(self.words),
            "attributes": [attribute.to_dict(self.accuracy is not None) for attribute in self.attributes],
        }


def measurable(settings: Settings, labelled: bool) -> tuple[list[Metric], dict[str, Rate]]:
    """The metrics and the rates that an audit gives, with labels or without."""
    metrics = [metric for metric in settings.metrics if labelled or not metric.needs_labels]
    rates = RATES | {rate.key: rate for metric in metrics for rate in metric.rates}
    return metrics, {key: rate for key, rate in rates.items() if labelled or not rate.needs_labels}


def audit_attribute(decisions: Decisions, attribute: Attribute, settings: Settings) -> AttributeAudit:
    metrics, rates = measurable(settings, decisions.people.label is not None)
    table = tabulate(decisions, attribute)
    # People with no prediction count towards a group's size, or a model could hide a group by skipping it.
    included = table.cells.people.sum(axis=1) >= settings.min_group_size
    compared = table.take(included)
    favored = settings.favorable and compared.shares(FAVORED[settings.favorable])
    return AttributeAudit(
        table,
        attribute.parts,
        attribute.merged,
        included,
        measure_rates(table, list(rates.values()), included, settings),
        tested_gaps(compared, metrics, settings),
        measure_impact(favored, settings.alpha) if favored else None,
    )


def audit_decisions(
    decisions: Decisions, settings: Settings, learner: str | None = None, epsilon: float | None = None
) -> ModelAudit:
    """Audit one model on every attribute."""
    cells = count_cells(decisions, np.zeros(len(decisions.predicted), dtype=np.int64), 1)
    people = cells.people[0]
    accuracy = None
    if decisions.people.label is not None:
        right = shares_of(cells, ACCURACY)
        low, high = wilson(right.value, right.size, settings.alpha)
        accuracy = right.value.item(), low.item(), high.item()
    return ModelAudit(
        decisions.name,
        tuple(audit_attribute(decisions, attribute, settings) for attribute in decisions.people.attributes),
        int(people.sum()),
        shares_of(cells, SELECTION).hits.item(),
        int(people[4:6].sum()),
        int(people[6]),
        accuracy,
        decisions.selection,
        decisions.words,
        learner,
        epsilon,
    )
