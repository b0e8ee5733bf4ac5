"""The gaps once the groups are given the same numbers, such as a credit score, and the same strata."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.overlap import APART, THIN, apart_sentence, left_in_bands, ranges
from fairaudit.analyses.result import Block, Check, Result, Row, by_model, rows_of, table
from fairaudit.analyses.splines import Basis
from fairaudit.analyses.standardising import AdjustedRate
from fairaudit.columns.groups import Attribute
from fairaudit.core.evidence import QUOTABLE_PEOPLE
from fairaudit.core.intervals import FEWEST_PEOPLE, Interval, critical, difference
from fairaudit.core.judging import Criterion
from fairaudit.core.people import Decisions
from fairaudit.core.results import AttributeAudit
from fairaudit.core.verdicts import Verdict, worst
from fairaudit.errors import InputError, opt
from fairaudit.metrics import FAVORED, IMPACT, SELECTION, Rate
from fairaudit.spec import Spec
from fairaudit.wording import figure, group_name, in_points, listed, pct, points

#: An attribute's largest groups are adjusted, up to this many. With more, nothing passes.
MOST_GROUPS = 30
MOST_NUMBERS = 25


@dataclass(frozen=True, eq=False, repr=False)
class Adjusted(Result):
    """``groups`` has each group's adjusted rate, and its difference, ratio and odds ratio against the reference.

    ``gaps`` has each check's adjusted gap and verdict. ``overlap`` has each group's range of each number, and ``bands``
    how far the groups' means of a banded number still differ within the strata.
    """

    numbers: tuple[str, ...]
    strata: str | None
    gaps: pd.DataFrame
    groups: pd.DataFrame
    overlap: pd.DataFrame
    bands: pd.DataFrame


def adjust(inputs: Inputs) -> Adjusted | None:
    """Adjust for the controls that are numbers. For those in bands, show what the bands leave in."""
    everyone = inputs.people
    names = tuple({**everyone.covariates, **everyone.banded})
    if not names or not inputs.models:
        return None
    if len(names) > MOST_NUMBERS:
        raise InputError(f"{opt('control')} takes up to {MOST_NUMBERS} numbers, and {len(names)} were given.")
    parts: dict[str, list[Any]] = defaultdict(list)
    checks, found, basis, people = list[Check](), [], None, None
    for model, audit in zip(inputs.models, inputs.audits, strict=True):
        if model.people is not people or basis is None:
            people, totals = model.people, model.people.totals
            basis = Basis.of({**people.covariates, **people.banded}, totals.weight, totals.people.sum())
        sentences: list[str] = []
        for attribute, audited in zip(people.attributes, audit.attributes, strict=True):
            one = _Adjusting(model, attribute, audited, basis, inputs)
            for name, blocks in one.tables.items():
                parts[name] += [{"model": model.name, "attribute": attribute.name} | block for block in blocks]
            sentences += one.findings()
            # Bands are the comparison that was asked for, so the numbers in them only comment on it.
            checks += one.checks() if everyone.covariates else []
        found.append((model.name, sentences))
    index = ["model", "attribute"]
    return Adjusted(
        by_model(found, 5),
        names,
        everyone.control.name if everyone.control else None,
        table(parts["gaps"], [*index, "metric"]),
        table(parts["groups"], [*index, "rate", "group"]),
        table(parts["overlap"], [*index, "number", "group"]),
        table(parts["bands"], [*index, "number", "group"]),
        checks=tuple(checks),
    )


class _Adjusting:
    """One model on one attribute."""

    def __init__(self, model: Decisions, attribute: Attribute, audit: AttributeAudit, basis: Basis, inputs: Inputs):
        self.model, self.attribute, self.audit, self.spec = model, attribute, audit, inputs.spec
        self.rates: dict[Rate, AdjustedRate] = {}
        self.tables: dict[str, list[Block]] = {"gaps": [], "groups": [], "overlap": [], "bands": []}
        self.outside = 0.0
        if (reference := audit.roster.baseline) is None:
            return
        order = np.argsort(-audit.table.sizes, kind="stable")
        kept = np.sort([reference, *order[audit.included[order] & (order != reference)][: MOST_GROUPS - 1]])
        self.complete = len(kept) == audit.included.sum()
        self.names = np.array(audit.table.groups, dtype=object)[kept]
        place = {name: i for i, name in enumerate(self.names)}
        codes = np.array([*(place.get(group, -1) for group in attribute.groups), -1])[attribute.codes]
        codes[(model.predicted < 0) | (model.people.totals.weight <= 0)] = -1
        self.reference = place[audit.table.groups[reference]]
        metrics = [metric for metric in inputs.metrics if metric.key in audit.gaps]
        for rate in dict.fromkeys([SELECTION, *(rate for metric in metrics for rate in metric.rates)]):
            if adjusted := AdjustedRate.of(model, rate, basis, codes, len(kept), self.reference):
                self.rates[rate] = adjusted
                key = {"rate": rate.key, "name": rate.name, "group": self.names[adjusted.present]}
                key["reference"] = self.names[self.reference]
                self.tables["groups"].append(key | adjusted.block(self.spec.alpha))
        if self.rates:
            self._describe_numbers(codes)
            criteria = Criterion.of(metrics, self.spec, self.spec.counts(IMPACT))
            names = {metric.key: metric.name for metric in metrics} | {IMPACT: "Impact ratio"}
            for check in dict.fromkeys(one.check for one in criteria):
                gap = self._gap([one for one in criteria if one.check == check])
                self.tables["gaps"].append({"metric": check, "name": names[check]} | gap)

    def _describe_numbers(self, codes: Any) -> None:
        people, size = self.model.people, len(self.names)
        for name, values in {**people.covariates, **people.banded}.items():
            self.tables["overlap"].append({"number": name, "group": self.names} | ranges(values, people, codes, size))
        for name, values in people.banded.items():
            block = {"group": self.names} | left_in_bands(values, people, codes, size, self.reference)
            key = {"number": name, "reference": self.names[self.reference]}
            self.tables["bands"].append(key | {part: np.delete(one, self.reference) for part, one in block.items()})

    def _outside(self, groups: Any) -> float:
        return float(max(block["outside"][groups].max() for block in self.tables["overlap"]))

    def _gap(self, criteria: Sequence[Criterion]) -> Block:
        to_reference = self.audit.roster.reference is not None
        fits = [self.rates.get(SELECTION if one.rate in FAVORED.values() else one.rate) for one in criteria]
        tests = sum(len(fit.pairs(to_reference)[0]) // 2 for fit in fits if fit)
        verdicts: list[Verdict] = []
        each: list[Block] = []
        for criterion, fit in zip(criteria, fits, strict=True):
            if fit is None:
                verdicts.append("undefined")
                continue
            verdict, gap = fit.judged(criterion, to_reference, self.spec.alpha, tests)
            doubt = None
            if verdict == "fail" and self._outside(fit.present[list(gap["pair"])]) > APART:
                doubt = "the groups hardly overlap"
            elif verdict == "pass" and self._outside(fit.present) > THIN:
                doubt = "the groups overlap too little"
            elif verdict == "pass" and (len(fit.present) < len(self.names) or not self.complete):
                doubt = "not every group is compared"
            elif verdict == "pass" and self.audit.roster.bars:
                doubt = "the decisions themselves are in doubt"
            elif verdict == "inconclusive" and fit.observed.heads.min() < QUOTABLE_PEOPLE:
                doubt = "some groups have few people"
            verdicts.append("inconclusive" if doubt else verdict)
            pair = [str(name) for name in self.names[fit.present[list(gap["pair"])]]]
            if fit.observed.heads[list(gap["pair"])].min() < FEWEST_PEOPLE:
                pair, gap["between"] = [], math.nan
            each.append(gap | {"pair": pair, "rate": criterion.rate.name, "doubt": doubt, "own": verdicts[-1]})
        verdict, overall = worst(verdicts), self.audit.checks[criteria[0].check]
        shown = max(each, key=lambda gap: (gap["own"] == verdict, gap["low"]), default={})
        row = {part: max((gap[part] for gap in each), default=math.nan) for part in ("value", "low", "high")}
        row |= {part: shown.get(part) for part in ("rate", "pair", "between", "doubt")}
        return {"overall": overall.value, "overall_verdict": overall.verdict} | row | {"verdict": verdict}

    def checks(self) -> Iterator[Check]:
        """A check passes only if its adjusted gap does too. It has a sentence where that is news."""
        for row in self.tables["gaps"]:
            text = ""
            if row["verdict"] == "fail":
                first, second = (group_name(self.attribute.name, group) for group in row["pair"])
                impact = row["metric"] == IMPACT
                size = f"ratio is {1 - row['between']:.2f}" if impact else f"gap is {in_points(row['between'])}"
                text = f"{self._held()}, {first} and {second} differ in their {row['rate'].lower()}. The {size}."
            elif row["verdict"] != "pass" and row["overall_verdict"] == "pass":
                doubt = row["doubt"] or "the adjusted interval is too wide"
                text = f"{self._held()}, there is no pass by {self.attribute.name}: {doubt}."
            yield Check(row["metric"], row["verdict"], self.model.name, self.attribute.name, text)

    def _held(self) -> str:
        people = self.model.people
        strata = [] if people.control is None else people.control.parts or [people.control.name]
        return f"At the same {listed(dict.fromkeys([*people.covariates, *people.banded, *strata]))}"

    def findings(self) -> list[str]:
        if self.attribute.parts or SELECTION not in self.rates:
            return []
        fit, rows = self.rates[SELECTION], rows_of(self.tables["groups"][0])
        each, level = np.arange(len(rows)), self.spec.alpha / (len(rows) - 1)
        against = np.full_like(each, fit.reference)
        raw = Interval.of(fit.observed, level)
        now, before = (
            np.where(each == against, -np.inf, np.maximum(low, -high))
            for low, high in (difference(*fit.sides(each, against, level)), difference(raw, raw.take(against)))
        )
        chosen = int(now.argmax() if now.max() > 0 else before.argmax())
        if fit.observed.heads[[chosen, fit.reference]].min() < FEWEST_PEOPLE:
            return []
        group = fit.present[chosen]
        sentences = self._bands(group)
        if self._outside([group, self.reference]) <= APART:
            sentences += self._comparison(rows[chosen], rows[fit.reference], now.max() > 0, before[chosen] > 0)
        return sentences + apart_sentence(self.attribute.name, self.tables["overlap"])

    def _comparison(self, row: Row, reference: Row, left: bool, was: bool) -> list[str]:
        first, second = (group_name(self.attribute.name, one["group"]) for one in (row, reference))
        sign = 1 if row["difference"] > 0 else -1
        low, high = sorted(sign * row[part] for part in ("difference_low", "difference_high"))
        before = in_points(row["observed_difference"]) + " the other way" * bool(sign * row["observed_difference"] < 0)
        text = (
            f"{self._held()}, the selection rate of {first} would be {pct(row['adjusted'])}, against "
            f"{pct(reference['adjusted'])} for {second}: a gap of {in_points(row['difference'])} "
            f"({_level(self.spec)} interval {points(low)} to {points(high)}), where it was {before}."
        )
        odds = (
            f"The adjusted odds ratio of {first} to {second} is {row['odds_ratio']:.2f} "
            f"({row['odds_ratio_low']:.2f} to {row['odds_ratio_high']:,.2f})."
        )
        fair = " The controls explain the gap only if they are fair things to decide by." * bool(was and not left)
        return [text + " Chance could explain that." * (not left), odds + fair]

    def _bands(self, group: int) -> list[str]:
        rows = [row for block in self.tables["bands"] for row in rows_of(block) if row["group"] == self.names[group]]
        clear = [
            row for row in rows if abs(row["within"]) > critical(self.spec.alpha / len(rows)) * row["standard_error"]
        ]
        if not clear:
            return []
        first, second = (group_name(self.attribute.name, clear[0][part]) for part in ("group", "reference"))
        left = listed(
            f"{row['number']} is {figure(abs(row['within']))} {'higher' if row['within'] > 0 else 'lower'} "
            f"({figure(abs(row['overall']))} overall)"
            for row in clear
        )
        return [
            f"The bands leave a difference in: inside them, the mean {left} for {first} than for {second}. So a gap "
            "within the bands may still come from those numbers."
        ]


def _level(spec: Spec) -> str:
    return f"{100 * spec.confidence:g}%"
