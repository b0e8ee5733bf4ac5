"""Like with like: the audit within each stratum of a control column, and pooled over the strata."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.pooling import PooledGap, pooled_gap
from fairaudit.analyses.result import Block, Check, Result, Row, by_model, table
from fairaudit.analyses.stratified import MOST_CROSSED, Stratified
from fairaudit.core.evidence import Evidence
from fairaudit.core.gaps import Gap, gaps_of
from fairaudit.core.impact import measure_impact
from fairaudit.core.intervals import FEWEST_PEOPLE, Interval, difference
from fairaudit.core.judging import Criterion, Judging
from fairaudit.core.results import AttributeAudit
from fairaudit.core.significance import holm
from fairaudit.core.verdicts import Verdict
from fairaudit.metrics import IMPACT, ROUNDING, SELECTION, Rate
from fairaudit.spec.settings import Settings
from fairaudit.wording import in_points, listed, ratio

#: This many strata are also audited one by one. All are pooled.
_MOST_AUDITED = 100


@dataclass(frozen=True, eq=False, repr=False)
class Strata(Result):
    """``gaps`` sets each pooled gap beside the overall one, and ``pooled`` has every figure for each pair.

    ``within`` has the gaps of single strata, and ``groups`` their selection rates and impact ratios. In the rows of
    the metric ``impact``, the figures are those of the lowest ratio. ``unknown`` counts the people in no stratum.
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
    models, settings = inputs.models, inputs.spec
    if not models or not (control := models[0].people.control):
        return None
    parts: dict[str, list[Any]] = defaultdict(list)
    found, checks = [], []
    for model, audit in zip(models, inputs.audits, strict=True):
        sentences = []
        for attribute, audited in zip(model.people.attributes, audit.attributes, strict=True):
            stratified = Stratified(model, attribute, model.people.control or control, audited.roster)
            examined = _Examined(stratified, audited, settings, len(models) * len(audit.attributes))
            for name in ("gaps", "pooled", "within", "groups"):
                parts[name] += [
                    {"model": model.name, "attribute": attribute.name} | one for one in getattr(examined, name)
                ]
            sentences += [*examined.reversal(), *examined.explained()]
            checks += examined.checks(model.name)
        found.append((model.name, sentences))
    everyone = {id(model.people): model.people for model in models}.values()
    index = ["model", "attribute"]
    return Strata(
        tuple(dict.fromkeys([*by_model(found, 4), *(check.text for check in checks if check.text)]))[:6],
        control.name,
        len(control.groups),
        sum(int(one.totals.people[one.control.codes < 0].sum()) for one in everyone if one.control),
        table(parts["gaps"], [*index, "metric"]),
        table(parts["pooled"], [*index, "rate", "group", "reference"]),
        table(parts["within"], [*index, "stratum", "metric"]),
        table(parts["groups"], [*index, "stratum", "group"]),
        checks=tuple(checks),
    )


class _Examined:
    """One model and attribute. ``tables`` is how many such are examined, which a claim of a reversal allows for."""

    def __init__(self, stratified: Stratified, audited: AttributeAudit, settings: Settings, tables: int) -> None:
        self.stratified, self.audited, self.settings = stratified, audited, settings
        self.control = stratified.control.name
        metrics = [metric for metric in settings.metrics if metric.key in audited.gaps]
        self.names = {metric.key: metric.name for metric in metrics} | {IMPACT: "Impact ratio"}
        self.criteria = Criterion.of(metrics, settings, impact=True)
        self.within: list[Row] = []
        self.groups: list[Block] = []
        self.strata = dict(self._each_stratum())
        self.verdicts = {key: self._pooled_gap(key) for key in audited.checks}
        self.gaps = [self._gap_row(key) for key in audited.checks]
        rates = list(dict.fromkeys([SELECTION, *(one.rate for one in self.criteria)]))
        level = settings.alpha / (max(1, stratified.pairs.shape[1]) * len(rates) * tables)
        self.pooled = [self._pairs(rate, level) for rate in rates] if stratified.pairs.size else []

    def _each_stratum(self) -> Iterator[tuple[str, dict[str, Gap]]]:
        for stratum, roster in self.stratified.rosters(_MOST_AUDITED, self.criteria):
            counts, ratios = roster.table, np.full(len(roster.included), np.nan)
            gaps = dict.fromkeys(self.audited.checks, Gap(None, None, None, "undefined"))
            if roster.baseline is not None:
                judged = Judging(roster, self.criteria, self.settings)
                gaps = gaps_of(judged, list(gaps))
                ratios = (
                    measure_impact(judged, gaps[IMPACT], self.settings.min_impact).ratio if IMPACT in gaps else ratios
                )
            about = {"stratum": stratum, "people": int(counts.sizes.sum())}
            self.within += [about | {"metric": key} | _figures(key, gap) for key, gap in gaps.items()]
            selected = counts.shares(SELECTION)
            shown = np.sort(np.argsort(-selected.total, kind="stable")[:MOST_CROSSED])
            self.groups.append(
                {"stratum": stratum, "group": np.array(counts.groups, dtype=object)[shown]}
                | {"people": selected.total[shown], "selected": selected.hits[shown]}
                | {"selection_rate": selected.value[shown], "impact_ratio": ratios[shown]}
            )
            yield stratum, gaps

    def _failing(self, key: str) -> dict[str, Gap]:
        return {stratum: gaps[key] for stratum, gaps in self.strata.items() if gaps[key].verdict == "fail"}

    def _pooled_gap(self, key: str) -> PooledGap:
        passing = sum(gaps[key].verdict == "pass" for gaps in self.strata.values())
        criteria = [one for one in self.criteria if one.check == key]
        return pooled_gap(self.stratified, criteria, self.settings, alike=passing == self.stratified.strata)

    def _gap_row(self, key: str) -> Row:
        overall, pooled, failing = self.audited.checks[key], self.verdicts[key], len(self._failing(key))
        row = {"metric": key, "name": self.names[key], "overall": _figures(key, overall)["value"]}
        row |= {"overall_verdict": overall.verdict, "intersection": bool(self.audited.parts)}
        row |= _figures(key, pooled) | {"doubt": pooled.doubt, "failing_strata": failing}
        if pooled.verdict == "pass" and (failing or self.audited.roster.bars):
            row |= {
                "verdict": "inconclusive",
                "doubt": "single strata fail" if failing else "see the overall gap",
            }
        return row

    def _pairs(self, rate: Rate, level: float) -> Block:
        """Each pair's difference overall and pooled, and how the strata change it."""
        pairs, alpha = self.stratified.pairs, self.settings.alpha
        pool, shares = self.stratified.pooled(rate), self.stratified.overall.shares(rate)
        names = np.array(self.stratified.overall.groups, dtype=object)
        first, second = (Interval.of(shares, level).take(side) for side in pairs)
        overall, within = first.value - second.value, pool.difference
        was, now = ((low > 0) | (high < 0) for low, high in (difference(first, second), pool.difference_limits(level)))
        enough = np.minimum(*(side.heads for side in pool.standardised)) >= FEWEST_PEOPLE
        turned = enough & now & (overall * within < -ROUNDING)
        shrunk = enough & was & (np.abs(within) < np.abs(overall) / 2)
        grown = enough & now & (np.abs(overall) < np.abs(within) / 2)
        odds, (statistic, p) = pool.odds_ratio(alpha), pool.test()
        return (
            {"rate": rate.key, "name": rate.name, "group": names[pairs[0]], "reference": names[pairs[1]]}
            | {"strata": pool.sum().astype(int), "overlap": self.stratified.overlap(rate)}
            | {"overall": overall, "difference": within}
            | dict(zip(("low", "high"), pool.difference_limits(alpha), strict=True))
            | dict(zip(("ratio", "ratio_low", "ratio_high"), pool.ratio(alpha), strict=True))
            | dict(zip(("odds_ratio", "odds_ratio_low", "odds_ratio_high"), odds, strict=True))
            | {"statistic": statistic, "p_value": p, "p_adjusted": holm(p), "p_homogeneity": pool.homogeneity(odds[0])}
            | {"change": np.select([turned, shrunk, grown], ["reversed", "shrunk", "grown"], "").astype(object)}
            | {"established": now, "unanimous": turned & (pool.sum(pool.apart * overall[pool.pair] >= 0) == 0)}
        )

    def checks(self, model: str) -> list[Check]:
        """A pooled failure or a stratum's fails the check, and it passes only if the pooled gap does."""
        found = []
        for row in self.gaps:
            key, pooled, failing = row["metric"], self.verdicts[row["metric"]], self._failing(row["metric"])
            verdict: Verdict = "fail" if failing else row["verdict"]
            evidence, scope = pooled.evidence, f"Comparing people of the same {self.control}"
            if failing and pooled.verdict != "fail":
                stratum = max(failing, key=lambda name: _sharpness(failing[name].evidence))
                evidence, scope = failing[stratum].evidence, f"Where {self.control} is {stratum}"
            news = self.settings.counts(key) and verdict not in ("pass", row["overall_verdict"])
            text = self._reason(key, verdict, pooled, failing) if news and row["overall_verdict"] != "fail" else ""
            found.append(Check(key, verdict, model, self.audited.name, text, evidence, scope))
        return found

    def _reason(self, key: str, verdict: Verdict, pooled: PooledGap, failing: Mapping[str, Gap]) -> str:
        by = f"By {self.audited.name}"
        if failing:
            found = [gap.evidence for gap in failing.values() if gap.evidence]
            text = f"{by}, there is a failure where {self.control} is {listed(failing, 4)}"
            if key == IMPACT and len(found) <= 4 and len(pairs := {one.pair for one in found}) == 1:
                ratios = listed(ratio(one.values[1] / one.values[0]) for one in found)
                text += f": the impact ratio of {' to '.join(pairs.pop()[::-1])} is {ratios}"
            return f"{text}."
        if verdict == "fail":
            return f"{by}, comparing within {self.control} shows a failure that the overall figures hide."
        if verdict == "undefined":
            return f"{by}, no two groups can be compared within one {self.control}."
        return f"{by}, there is no pass within {self.control}: {pooled.doubt or 'the pooled interval is too wide'}."

    def reversal(self) -> list[str]:
        """The best established reversal, with those of the selection rate first."""
        turned = [(block, i) for block in self.pooled for i in np.flatnonzero(block["change"] == "reversed")]
        if not turned:
            return []
        block, i = min(turned, key=lambda at: (at[0]["rate"] != SELECTION.key, at[0]["p_value"][at[1]]))
        was, now = ("higher", "lower") if block["overall"][i] > 0 else ("lower", "higher")
        return [
            f"Comparing within {self.control} reverses the result by {self.audited.name} (Simpson's paradox): the "
            f"{block['name'].lower()} of {block['group'][i]} is {in_points(block['overall'][i])} {was} than that of "
            f"{block['reference'][i]} overall, but {in_points(block['difference'][i])} {now} within the strata."
        ]

    def explained(self) -> list[str]:
        rows = [row for row in self.gaps if (row["overall_verdict"], row["verdict"]) == ("fail", "pass")]
        gone = listed(row["name"].lower() for row in rows if self.settings.counts(row["metric"]))
        text = (
            f"By {self.audited.name}, the failure on {gone} is within the limits once {self.control} is held "
            f"fixed. That explains it only if {self.control} is a fair thing to decide by."
        )
        return [text] if gone else []


def _figures(key: str, gap: Gap | PooledGap) -> dict[str, Any]:
    value, low, high = np.array([gap.value, gap.low, gap.high], dtype=float).tolist()
    value, low, high = (1 - value, 1 - high, max(1 - low, 1 - value)) if key == IMPACT else (value, low, high)
    return {"value": value, "low": low, "high": high, "verdict": gap.verdict}


def _sharpness(evidence: Evidence | None) -> float:
    apart = evidence.values[0] - evidence.values[1] if evidence else 0
    return apart / max(apart - evidence.low, ROUNDING) if evidence else 0
