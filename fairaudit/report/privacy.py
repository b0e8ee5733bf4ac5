"""The document as a page, a workbook or a terminal may show it: without the outcomes of groups of a few people."""

import dataclasses
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec.structs import replace

from fairaudit.core.gaps import Gap
from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.report.document import build_sections
from fairaudit.report.schema import Attribute, Document, Group, GroupRate, ImpactCheck, Model, Summary

Check = TypeVar("Check", Gap, ImpactCheck)
Row = dict[str, Any]

# The figures of a gap over all of an attribute's groups. A small group is usually what sets them.
_GAP_FIGURES = ("value", "low", "high", "best", "worst", "overall", "difference")


def withheld(doc: Document) -> Document:
    """The verdicts stay, and so do the tables of Local Law 144, which must give every category's rate."""
    small = {
        (model.name, attribute.name): {group.name for group in attribute.groups if _is_small(group)}
        for model in doc.models
        for attribute in model.attributes
    }
    shown = replace(
        doc,
        models=[replace(model, attributes=[_attribute(doc, one) for one in model.attributes]) for model in doc.models],
        analyses={
            name: part if name == "ll144" else _analysis(name, part, small) for name, part in doc.analyses.items()
        },
        summary=[_summary(said, small) for said in doc.summary] if doc.format == 1 else doc.summary,
    )
    if not (doc.sections and any(small.values())):
        return shown
    # A plugin's section expects counts in every group, so it is built again from the other groups alone.
    rebuilt, _ = build_sections(replace(shown, models=[_without_small(model) for model in shown.models]))
    return replace(shown, sections=rebuilt)


def _is_small(group: Group) -> bool:
    return group.n > 0 and min(group.n, group.persons) < FEWEST_PEOPLE


def _without_small(model: Model) -> Model:
    attributes = [
        replace(one, groups=[group for group in one.groups if not group.withheld]) for one in model.attributes
    ]
    return replace(model, attributes=attributes)


def _attribute(doc: Document, attribute: Attribute) -> Attribute:
    unknown = attribute.unknown_group and _group(attribute.unknown_group)
    small = {group.name for group in attribute.groups if _is_small(group)}
    if not small:
        return replace(attribute, unknown_group=unknown)
    groups, impact = [_group(group) for group in attribute.groups], attribute.impact and _check(attribute.impact, small)
    if impact and impact.highest in small and not doc.settings.standard:
        groups, impact = _to_the_highest_shown(groups, impact)
    gaps = {key: _check(gap, small) for key, gap in attribute.gaps.items()}
    return replace(attribute, groups=groups, unknown_group=unknown, gaps=gaps, impact=impact)


def _group(group: Group) -> Group:
    if not _is_small(group):
        return group
    counts = dict.fromkeys(("selected", "tp", "fp", "fn", "tn", "impact_ratio", "impact"))
    return replace(group, rates=dict.fromkeys(group.rates, GroupRate(None, None, None, 0, None, None, None)), **counts)


def _check(check: Check, small: set[str]) -> Check:
    evidence = check.evidence if check.evidence and not set(check.evidence.pair) & small else None
    # That a rate is 0 out of 0 tells what such a group's people did not have.
    doubts = tuple(doubt for doubt in check.doubts if doubt.kind != "undefined" or not set(doubt.groups) & small)
    if isinstance(check, ImpactCheck):
        return replace(check, evidence=evidence, doubts=doubts)
    undefined = tuple(name for name in check.undefined if name not in small)
    check = dataclasses.replace(check, evidence=evidence, doubts=doubts, undefined=undefined)
    if set(check.pair or ()) & small:
        check = dataclasses.replace(check, value=None, pair=None)
    # Even with limits of 0 and 1, a tiny group's rate has a part in the upper limit.
    return check if check.verdict == "pass" else dataclasses.replace(check, high=None)


def _to_the_highest_shown(groups: list[Group], impact: ImpactCheck) -> tuple[list[Group], ImpactCheck]:
    """Ratios to a withheld group would give away its rate."""
    rates = {group.name: group.impact.rate or 0 for group in groups if group.impact}
    highest = max(rates, key=rates.__getitem__) if any(rates.values()) else None
    changed = []
    for group in groups:
        ratio = rates[group.name] / rates[highest] if highest and group.impact_ratio is not None else None
        below = None if ratio is None else round(ratio, 12) < 0.8
        own = group.impact and replace(group.impact, low=None, high=None, below_four_fifths=below)
        changed.append(replace(group, impact_ratio=ratio, impact=own))
    return changed, replace(impact, highest=highest)


def _analysis(name: str, part: Row, small: dict[tuple[str, str], set[str]]) -> Row:
    def tables() -> Iterable[tuple[str, list[Row]]]:
        lists = ((key, rows) for key, rows in part.items() if isinstance(rows, list) and key != "checks")
        return ((key, rows) for key, rows in lists if rows and all(isinstance(row, dict) for row in rows))

    def stratum(row: Row) -> tuple[Any, ...]:
        return row.get("model"), row.get("attribute"), row.get("stratum")

    def few(row: Row) -> bool:
        return "group" in row and isinstance(row.get("people"), int) and 0 < row["people"] < FEWEST_PEOPLE

    by_attribute: dict[Any, set[str]] = {}
    for (_, attribute), groups in small.items():
        by_attribute.setdefault(attribute, set()).update(groups)
    thin = [row for _, rows in tables() for row in rows if "stratum" in row and few(row)]
    thin_strata, thin_tops = set(map(stratum, thin)), {stratum(row) for row in thin if row.get("impact_ratio") == 1}

    def shown(key: str, row: Row) -> Row | None:
        names = by_attribute.get(str(row.get("attribute")), set())
        names = small.get((str(row.get("model")), str(row.get("attribute"))), names)
        if "group" in row:
            # A bin of a large group's scores is no group.
            if {str(row["group"]), str(row.get("reference"))} & names or (few(row) and key != "distribution"):
                return None
            return row | {"impact_ratio": None} if thin_tops and stratum(row) in thin_tops else row
        if name in ("strata", "unknowns", "comparison") and (names or stratum(row) in thin_strata):
            return row | dict.fromkeys(row.keys() & _GAP_FIGURES)
        return row

    return part | {key: [one for row in rows if (one := shown(key, row))] for key, rows in tables()}


def _summary(said: Summary, small: dict[tuple[str, str], set[str]]) -> Summary:
    """The sentences of format 1 could quote a group of any size."""
    notice = "This finding quotes a group of under five people, and is withheld."
    findings = [
        replace(found, text=notice, gist=notice)
        if "%" in found.text and any(name in found.text for name in small.get((said.model, found.attribute), ()))
        else found
        for found in said.findings
    ]
    return replace(said, findings=findings)
