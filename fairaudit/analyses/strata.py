"""Like with like: the audit within each stratum of a control column, and pooled over the strata."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, Row, as_block, by_model, table
from fairaudit.analyses.stratified import MOST_CROSSED, Stratified
from fairaudit.columns.groups import Attribute
from fairaudit.core.gaps import measure_gap
from fairaudit.core.impact import FAVORED, measure_impact
from fairaudit.core.results import AttributeAudit
from fairaudit.core.significance import holm
from fairaudit.metrics import SELECTION, Metric, Rate
from fairaudit.spec.settings import Settings
from fairaudit.wording import in_points, listed

#: This many strata are also audited one by one. All are pooled.
_MOST_AUDITED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Strata(Result):
    """``gaps`` sets each pooled gap beside the overall one, and ``pooled`` has every figure for each pair.

    ``within`` has the gaps of single strata, and ``groups`` their selection rates. ``unknown`` counts the
    people who are in no stratum.
    """

    control: str
    strata: int
    unknown: int
    gaps: pd.DataFrame
    pooled: pd.DataFrame
    within: pd.DataFrame
    groups: pd.DataFrame


def compare_within(inputs: Inputs) -> Strata | None:
    """Audit within strata. The first model's people name them; each model's have their own codes."""
    models, audits, settings = inputs.models, inputs.audits, inputs.spec
    if not models or not (control := models[0].people.control):
        return None
    parts: dict[str, list[Any]] = defaultdict(list)
    found = []
    for model, audit in zip(models, audits, strict=True):
        reversals: list[str] = []
        others: list[str] = []
        for attribute, audited in zip(model.people.attributes, audit.attributes, strict=True):
            stratified = Stratified(model, attribute, model.people.control or control, audited.compared)
            tables = _examine(stratified, audited, settings)
            for name, block in tables.items():
                if len(block):
                    parts[name].append({"model": model.name, "attribute": attribute.name} | as_block(block))
            reversals += _reversal(tables["pooled"], attribute, control.name)
            others += _changed_verdicts(tables["gaps"], tables["within"], attribute.name, control.name)
        found.append((model.name, reversals + others))
    everyone = {id(model.people): model.people for model in models}.values()
    index = ["model", "attribute"]
    return Strata(
        by_model(found, 4),
        control.name,
        len(control.groups),
        sum(int(one.totals.people[one.control.codes < 0].sum()) for one in everyone if one.control),
        table(parts["gaps"], [*index, "metric"]),
        table(parts["pooled"], [*index, "rate", "group", "reference"]),
        table(parts["within"], [*index, "stratum", "metric"]),
        table(parts["groups"], [*index, "stratum", "group"]),
    )


def _examine(stratified: Stratified, audited: AttributeAudit, settings: Settings) -> dict[str, pd.DataFrame]:
    metrics = [metric for metric in settings.metrics if metric.key in audited.gaps]
    favored = [FAVORED[settings.favorable]] if settings.favorable else []
    rates = list(dict.fromkeys([SELECTION, *favored, *(rate for metric in metrics for rate in metric.rates)]))
    within, groups = _each_stratum(stratified, metrics, rates, settings)
    gaps = []
    for metric in metrics:
        overall = audited.gaps[metric.key]
        row = {"metric": metric.key, "name": metric.name, "overall": overall.value}
        row |= {"overall_verdict": overall.verdict, "intersection": bool(audited.parts)}
        row |= stratified.gap(metric, settings)
        failing = sum(one["metric"] == metric.key and one["verdict"] == "fail" for one in within)
        # Opposite differences cancel when they are pooled.
        if failing and row["verdict"] == "pass":
            row |= {"verdict": "inconclusive", "doubt": "single strata fail"}
        gaps.append(row | {"failing_strata": failing})
    pooled = pd.DataFrame()
    if stratified.pairs.size:
        pooled = pd.concat([stratified.comparisons(rate, settings) for rate in rates], ignore_index=True)
        pooled["p_adjusted"] = pooled.groupby("rate")["p_value"].transform(holm)
    return {
        "gaps": pd.DataFrame(gaps),
        "pooled": pooled,
        "within": pd.DataFrame(within),
        "groups": pd.DataFrame(groups),
    }


def _each_stratum(
    stratified: Stratified, metrics: Sequence[Metric], rates: Sequence[Rate], settings: Settings
) -> tuple[list[Row], list[Row]]:
    """Each stratum's gaps, at a level that allows for the number of strata, and its largest groups' rates."""
    strict = replace(settings, confidence=1 - settings.alpha / max(1, len(np.unique(stratified.stratum))))
    within: list[Row] = []
    groups: list[Row] = []
    for stratum, counts in stratified.tables(_MOST_AUDITED, rates, settings.tolerance):
        for metric in metrics:
            gap = measure_gap(counts, metric, strict)
            within.append(
                {"stratum": stratum, "metric": metric.key, "people": int(counts.sizes.sum())}
                | {part: getattr(gap, part) for part in ("value", "low", "high", "verdict")}
            )
        selected = counts.shares(SELECTION)
        ratios = np.full(len(counts.groups), np.nan)
        if settings.favorable:
            ratios = measure_impact(counts.shares(FAVORED[settings.favorable]), strict.alpha).ratio
        groups += [
            {"stratum": stratum, "group": counts.groups[i], "people": selected.total[i]}
            | {"selected": selected.hits[i], "selection_rate": selected.value[i], "impact_ratio": ratios[i]}
            for i in np.sort(np.argsort(-selected.total, kind="stable")[:MOST_CROSSED])
        ]
    return within, groups


def _reversal(pooled: pd.DataFrame, attribute: Attribute, control: str) -> list[str]:
    """The best established reversal, with those of the selection rate first."""
    turned = [row for row in pooled.to_dict("records") if row["change"] == "reversed"]
    # Among an intersection's many pairs, some always turn by chance.
    turned = [row for row in turned if row["established"] or not attribute.parts]
    if not turned:
        return []
    row = min(turned, key=lambda row: (not row["established"], row["rate"] != SELECTION.key, row["p_value"]))
    was, now = ("higher", "lower") if row["overall"] > 0 else ("lower", "higher")
    doubt = "" if row["established"] else " Chance could explain the pooled difference."
    return [
        f"Comparing within {control} reverses the result by {attribute.name} (Simpson's paradox): the "
        f"{row['name'].lower()} of {row['group']} is {in_points(row['overall'])} {was} than that of "
        f"{row['reference']} overall, but {in_points(row['difference'])} {now} when pooled over the strata.{doubt}"
    ]


def _changed_verdicts(gaps: pd.DataFrame, within: pd.DataFrame, attribute: str, control: str) -> list[str]:
    rows = gaps.to_dict("records")
    if all(row["verdict"] == "undefined" for row in rows):
        return [f"No two groups by {attribute} share a stratum of {control}, so they cannot be compared within it."]

    def named(chosen: list[Row]) -> str:
        return listed(row["name"].lower() for row in chosen)

    sentences = []
    hidden = [row for row in rows if row["overall_verdict"] != "fail"]
    if pooled := [row for row in hidden if row["verdict"] == "fail"]:
        sentences.append(f"By {attribute}, pooling within {control} shows a failure on {named(pooled)}.")
    if local := [row for row in rows if row["verdict"] != "fail" and row["failing_strata"]]:
        failed = within[within["metric"].isin([row["metric"] for row in local]) & within["verdict"].eq("fail")]
        strata = listed(dict.fromkeys(failed["stratum"]))
        sentences.append(f"By {attribute}, there is a failure on {named(local)} where {control} is {strata}.")
    if gone := [row for row in rows if (row["overall_verdict"], row["verdict"]) == ("fail", "pass")]:
        sentences.append(
            f"By {attribute}, the failure on {named(gone)} is within the tolerance once {control} is held "
            f"fixed. That explains it only if {control} is a fair thing to decide by."
        )
    return sentences
