"""The groups across the parts of one file: their trend over periods, or where among jobs or places they stand worse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, Row, by_model, table
from fairaudit.analyses.snapshots import Snapshot, assumed, differences, movements, notable, telling
from fairaudit.core.people import Part
from fairaudit.core.results import ModelAudit
from fairaudit.metrics import SELECTION
from fairaudit.wording import group_name, in_points, pct

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAMES_TIME = re.compile(r"(?i)(^|[\W_])(year|quarter|month|week|period|wave)s?$")
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")
_STEP = re.compile(rf"(?:([qhwm])[ -]?)?(\d\d?)|({'|'.join(_MONTHS)})[a-z]*")
#: From this many periods up, the first third is also compared with the last, which shows a slow drift.
_DRIFT_FROM = 5


@dataclass(frozen=True, eq=False, repr=False)
class Parts(Result):
    """``rates`` has each group's selection rate in each part of ``column``, in order if they are ``periods``.

    ``differences`` has the rates that moved, or where a group is ``behind``, from one part (``against``) to another.
    """

    column: str
    periods: bool
    rates: pd.DataFrame
    differences: pd.DataFrame


@dataclass(frozen=True)
class _Contrast:
    """Some parts, by their places, against others."""

    before: Sequence[int]
    after: Sequence[int]
    against: str
    part: str


def compare_parts(inputs: Inputs) -> Parts | None:
    """The chance of a false alarm is shared among all the decisions, attributes, comparisons, rates and groups."""
    series: dict[str, dict[str, ModelAudit]] = {}
    parts = [(model.part, audit) for model, audit in zip(inputs.models, inputs.audits, strict=True) if model.part]
    for part, audit in parts:
        if part.value is not None:
            series.setdefault(part.decision, {})[part.value] = audit
    if all(len(audits) < 2 for audits in series.values()):
        return None
    first, values = parts[0][0], list(next(iter(series.values())))
    in_time = _in_time(first, values)
    values, attributes = in_time or values, len(inputs.people.attributes)
    contrasts = list(_over_time(values) if in_time else _against_rest(values, first.column))
    alpha = inputs.spec.alpha / (len(series) * attributes * len(contrasts))
    rates, kept, found = [], [], []
    for decision, audits in series.items():
        blocks = []
        for position in range(attributes):
            each = [audits[value].attributes[position] for value in values]
            snapshots = list(map(Snapshot.of, each))
            for value, one in zip(values, each, strict=True):
                selected = one.rates[SELECTION.key]
                rates.append(
                    {"model": decision, "attribute": one.name, "part": value, "intersection": bool(one.parts)}
                    | {"group": np.array(one.table.groups, dtype=object), "people": selected.shares.total}
                    | {"value": selected.shares.value, "low": selected.low, "high": selected.high}
                )
            for contrast in contrasts:
                before, after = (
                    Snapshot.pooled([snapshots[i] for i in side], inputs.rates)
                    for side in (contrast.before, contrast.after)
                )
                key = {"model": decision, "against": contrast.against, "part": contrast.part}
                blocks += [
                    key | block for block in differences(before, after, inputs.rates, inputs.spec.favorable, alpha)
                ]
        behind = notable(blocks, "behind")
        # Jobs are expected to differ in their rates. Periods are not.
        moved = [row for row in notable(blocks, "moved") if in_time and not row["behind"]]
        kept += behind + moved
        found.append(
            (decision, _findings(behind, moved, first.column, bool(in_time)) + assumed(behind, inputs.spec.favorable))
        )
    return Parts(
        by_model(found, 4),
        first.column,
        bool(in_time),
        table(rates, ["model", "attribute", "group", "part"]),
        table(kept, ["model", "attribute", "rate", "group", "against", "part"]),
        title="Change over time" if in_time else f"The groups by {first.column}",
    )


def _in_time(part: Part, values: list[str]) -> list[str] | None:
    """The values in order of time, if they are periods: those of dates, or texts such as Q1, 2024-H2 and Mar 2025."""
    if part.period:
        return values
    keys, by_name = {}, bool(_NAMES_TIME.search(part.column))
    for value in values:
        year = _YEAR.search(value)
        rest = _YEAR.sub("", value).strip(" -/_.").lower()
        step = _STEP.fullmatch(rest)
        worded = step and (step[1] == "q" or (step[3] and len(rest) <= 9))
        if (rest and not step) or not (by_name or (step and year) or worded):
            return None
        place = 0 if step is None else _MONTHS.index(step[3]) if step[3] else int(step[2])
        keys[value] = (int(year[0]) if year else 0, place)
    return sorted(values, key=keys.__getitem__)


def _over_time(values: Sequence[str]) -> Iterator[_Contrast]:
    last = len(values) - 1
    for i, j in dict.fromkeys([*pairwise(range(len(values))), (0, last)]):
        yield _Contrast([i], [j], values[i], values[j])
    if len(values) >= _DRIFT_FROM:
        n = (len(values) + 1) // 3
        spans = f"{values[0]}–{values[n - 1]}", f"{values[-n]}–{values[-1]}"
        yield _Contrast(range(n), range(len(values) - n, len(values)), *spans)


def _against_rest(values: Sequence[str], column: str) -> Iterator[_Contrast]:
    for i, value in enumerate(values):
        rest = [j for j in range(len(values)) if j != i]
        yield _Contrast(rest, [i], values[rest[0]] if len(rest) == 1 else f"any other {column}", value)


def _findings(behind: Sequence[Row], moved: Sequence[Row], column: str, in_time: bool) -> list[str]:
    behind, moved = telling(behind, moved)
    if not in_time:
        level = f"No group is shown to stand further behind in any one {column}."
        return [_standing(row, column) for row in behind[:2]] or [level]
    told = movements(behind)[:2] + movements(moved)[:2]
    steady = [] if behind else ["From period to period, no group is shown to have fallen behind the others."]
    return steady + [f"From {row['against']} to {row['part']}, {clause}" for row, clause in told]


def _standing(row: Row, column: str) -> str:
    group, change = group_name(row["attribute"], row["group"]), row["others_change"]
    against = row["against"] if row["against"].endswith(column) else group_name(column, row["against"])
    others = "the same" if abs(change) < 0.0005 else f"{in_points(change)} {'higher' if change > 0 else 'lower'}"
    return (
        f"Where {column} is {row['part']}, {group} stands further behind the other groups than in {against}: its "
        f"{row['name'].lower()} is {pct(row['after'])} there, against {pct(row['before'])}, while theirs is {others}."
    )
