"""What has changed since a stored audit: each group's rates, the verdicts, the groups and the settings."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from fairaudit.analyses.baseline import Baseline, matching
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Block, Check, Result, Row, by_model, table
from fairaudit.analyses.snapshots import Snapshot, assumed, differences, movements, notable, telling
from fairaudit.core.intervals import Interval
from fairaudit.core.judging import Criterion
from fairaudit.core.pairs import Limits
from fairaudit.core.verdicts import FAIL, grade
from fairaudit.errors import InputError, opt
from fairaudit.extensions.builtin import WORSE, ChangeOptions
from fairaudit.metrics import FAVORED, IMPACT, SELECTION
from fairaudit.spec.settings import Favorable
from fairaudit.wording import group_name, in_points, listed, points, quoted


@dataclass(frozen=True, eq=False, repr=False)
class Change(Result):
    """``rates`` has each group before and after, and says whether it has fallen ``behind``.

    ``verdicts`` has each check before and after, ``groups`` those that came or went, and ``settings`` those that
    differ. ``baseline`` is the stored audit's file, and ``data`` the name of what it audited.
    """

    baseline: str | None
    data: str | None
    rates: pd.DataFrame
    verdicts: pd.DataFrame
    groups: pd.DataFrame
    settings: pd.DataFrame


def compare_with_baseline(inputs: Inputs) -> Change:
    """The chance of a false alarm is shared among all the models, attributes, rates and groups."""
    baseline = Baseline(inputs.spec.section(ChangeOptions).baseline)
    counterparts = baseline.counterparts(inputs.models)
    pairs, groups = _paired(inputs, baseline, counterparts)
    settings = list(baseline.other_settings(inputs, counterparts))
    rates: list[Block] = []
    verdicts: list[Row] = []
    checks = []
    for model, before, after in pairs:
        key = {"model": model, "attribute": after.name}
        found = differences(before, after, inputs.rates, inputs.spec.favorable, inputs.spec.alpha / len(pairs))
        blocks = [key | block for block in found]
        turns = [key | row for row in _verdicts(before, after, inputs)]
        reasons = [*_since(notable(blocks, "behind")), *_turned(turns)]
        if reasons or blocks:
            checks.append(Check(WORSE, "fail" if reasons else "pass", model, after.name, "".join(reasons[:1])))
        rates, verdicts = rates + blocks, verdicts + turns
        groups += [key | row for row in _came_and_went(before, after)]
    # What is new has nothing to be worse than. If nothing at all could be compared, the check stays undefined.
    checks += [Check(WORSE, "pass")] if checks else []
    return Change(
        _findings(list(counterparts), rates, verdicts, groups, settings, inputs.spec.favorable),
        baseline.name,
        baseline.document["data"]["name"],
        table(rates, ["model", "attribute", "rate", "group"]),
        table(verdicts, ["model", "attribute", "check"]),
        table(groups, ["model", "attribute", "group"]),
        table(settings, ["setting"]),
        checks=tuple(checks),
    )


def _paired(
    inputs: Inputs, baseline: Baseline, counterparts: dict[str, Row]
) -> tuple[list[tuple[str, Snapshot, Snapshot]], list[Row]]:
    """Each model's attributes before and after; and the models and attributes that are on one side only."""
    pairs, unmatched = [], list[Row]()

    def alone(model: str, attribute: str, status: str) -> None:
        unmatched.append({"model": model, "attribute": attribute, "group": "", "status": status, "people": np.nan})

    for audit in inputs.audits:
        if audit.name not in counterparts:
            alone(audit.name, "", "came")
            continue
        stored, current = baseline.snapshots(counterparts[audit.name]), list(map(Snapshot.of, audit.attributes))
        found = {after: matching(after, stored, current) for after in current}
        pairs += [(audit.name, before, after) for after, before in found.items() if before]
        for one in (*current, *stored):
            if not found.get(one) and one not in found.values():
                alone(audit.name, one.name, "came" if one in found else "went")
    for model in baseline.models:
        if not (model.get("part") or {}).get("period") and all(model is not one for one in counterparts.values()):
            alone(model["name"], "", "went")
    if not pairs:
        names = (attribute["name"] for attribute in baseline.models[0]["attributes"])
        raise InputError(f"{opt('baseline')} audits by {quoted(names)}. Give one of those as {opt('sensitive')}.")
    return pairs, unmatched


def _verdicts(before: Snapshot, after: Snapshot, inputs: Inputs) -> Iterator[Block]:
    """A pass that became a failure is ``worse``, unless today's limits would have failed the baseline too."""
    names = {metric.key: metric.name for metric in inputs.spec.metrics} | {IMPACT: "Impact ratio"}
    criteria = Criterion.of(inputs.spec.metrics, inputs.spec, impact=True)
    for key, verdict in after.verdicts.items():
        if key in before.verdicts and inputs.spec.counts(key):
            worse = (before.verdicts[key], verdict) == ("pass", "fail")
            own = (one for one in criteria if one.check == key)
            worse = worse and not any(_fails(before, one, after.reference, inputs.spec.alpha) for one in own)
            yield {"check": key, "name": names[key], "before": before.verdicts[key], "after": verdict, "worse": worse}


def _fails(snapshot: Snapshot, criterion: Criterion, reference: str | None, alpha: float) -> bool:
    rejected, impact = criterion.rate == FAVORED["negative"], criterion.check == IMPACT
    rates = Interval.of(snapshot.shares[SELECTION.key if rejected else criterion.rate.key], alpha)
    rates = rates.complement if rejected else rates
    top, bottom = int(np.nanargmax(rates.low)), int(np.nanargmin(rates.high))
    pairs = [(top, bottom)]
    if reference in snapshot.groups:
        middle = snapshot.groups.index(reference)
        pairs = [(middle, bottom), (middle if impact else top, middle)]
    low = Limits.lower(*(rates.take(list(side)) for side in zip(*pairs, strict=True)))
    grades = grade(low.gap(impact), math.inf, criterion.tolerance, low.largest_ratio, math.inf, criterion.max_ratio)
    return bool((grades == FAIL).any())


def _came_and_went(before: Snapshot, after: Snapshot) -> Iterator[Block]:
    places = after.places_in(before)
    for status, side, kept in (("came", after, set(places)), ("went", before, set(places.values()))):
        for i, group in enumerate(side.groups):
            if i not in kept:
                yield {"group": group, "status": status, "people": side.shares[SELECTION.key].total[i]}


def _since(rows: Sequence[Row]) -> list[str]:
    return [f"Since the baseline, {clause}" for _, clause in movements(rows)]


def _turned(verdicts: Sequence[Row]) -> list[str]:
    names: dict[str, list[str]] = {}
    for row in (row for row in verdicts if row["worse"]):
        names.setdefault(row["attribute"], []).append(row["name"].lower())
    return [
        f"By {name}, {listed(own)} passed in the baseline, and now fail{'s' * (len(own) == 1)}."
        for name, own in names.items()
    ]


def _findings(
    models: Sequence[str],
    rates: Sequence[Block],
    verdicts: Sequence[Row],
    groups: Sequence[Row],
    settings: list[Row],
    favorable: Favorable,
) -> tuple[str, ...]:
    found = []
    for model in models:
        blocks, turns = ([row for row in rows if row["model"] == model] for rows in (rates, verdicts))
        behind, moved = telling(notable(blocks, "behind"), notable(blocks, "moved"))
        rest = [*_turned(turns)[:2], *assumed(behind, favorable), *_since(moved)[1:2]]
        found.append((model, [*_since(behind)[:2], *_since(moved)[:1], *rest]))
    sentences = list(by_model(found, 5))
    if not any(row["worse"] for row in verdicts) and not any(block["behind"].any() for block in rates):
        sentences.insert(0, _steady(rates))
    if settings:
        changed = listed(f"{row['setting']} ({row['before']}, now {row['after']})" for row in settings)
        sentences.insert(1, f"The baseline had other settings, which may explain a change: {changed}.")
    for status, words in (("went", "In the baseline, and not in this audit"), ("came", "New since the baseline")):
        rows = (row for row in groups if row["status"] == status and " × " not in row["attribute"])
        names = [
            group_name(row["attribute"], row["group"]) if row["group"] else row["attribute"] or row["model"]
            for row in rows
        ]
        sentences += [f"{words}, and so not compared: {listed(dict.fromkeys(names))}."] if names else []
    return tuple(sentences)


def _steady(rates: Sequence[Block]) -> str:
    """Finding nothing means little if the data could not have shown much."""
    if not rates:
        return "No two groups are in both this audit and the baseline, so nothing could be compared."
    first = rates[0]
    reach = np.maximum(first["relative_high"] - first["relative"], first["relative"] - first["relative_low"])
    small = f", or of under {points(reach.max())} in the smallest group" * bool(reach.max() > 1.5 * reach.min())
    return (
        "Since the baseline, no group is shown to have fallen behind, and no pass has become a failure. A fall in a "
        f"group's {first['name'].lower()} of under about {in_points(reach.min())} could go unseen{small}."
    )
