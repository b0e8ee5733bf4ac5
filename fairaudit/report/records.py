"""One model's audit as the document holds it, with the analyses' verdicts folded into its own."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fairaudit.analyses import Check, Result
from fairaudit.columns.outcomes import Words
from fairaudit.core.intervals import wilson
from fairaudit.core.plain import plain
from fairaudit.core.results import AttributeAudit, ModelAudit
from fairaudit.core.selection import Selection
from fairaudit.core.table import CONFUSION, DECIDED, UNLABELLED, UNPREDICTED, shares_of
from fairaudit.core.verdicts import VERDICTS
from fairaudit.metrics import IMPACT, Rate
from fairaudit.report.phrases import decision_phrases, implied_benefit
from fairaudit.report.schema import Attribute, Cut, Group, GroupImpact, GroupRate, ImpactCheck, Model, Ruling
from fairaudit.spec.settings import Settings


def model_record(
    audit: ModelAudit,
    label: Words | None,
    rates: Mapping[str, Rate],
    settings: Settings,
    analyses: Mapping[str, Result],
) -> Model:
    added = [(name, one) for name, result in analyses.items() for one in result.checks if one.model in ("", audit.name)]
    cut = _cut(audit.selection) if audit.selection else None
    decision = decision_phrases(audit.words, cut, label, settings.decision_words, audit.classes)
    accuracy, low, high = plain(audit.accuracy or (None, None, None))
    return Model(
        name=audit.name,
        learner=audit.learner,
        epsilon=audit.epsilon,
        accuracy=accuracy,
        accuracy_low=low,
        accuracy_high=high,
        people=audit.people,
        selected=audit.selected,
        unlabelled=audit.unlabelled,
        unpredicted=audit.unpredicted,
        constant=audit.constant,
        inverted=audit.inverted,
        off_scale=audit.off_scale,
        classes=audit.classes,
        part=audit.part,
        selection=cut,
        prediction=audit.words,
        decision=decision,
        # One class of several is not known to be a good or a bad one.
        benefit=None if audit.classes > 1 else settings.favorable or implied_benefit(decision),
        attributes=[_attribute(one, audit.accuracy is not None, rates, settings, added) for one in audit.attributes],
    )


def _cut(how: Selection) -> Cut:
    sign = -1 if how.lowest else 1
    ends = plain(sorted(sign * end for end in how.score_range)) if how.score_range else None
    strict = how.rule == "median" and how.strict
    figures = plain(sign * float(how.cutoff) + 0.0), how.selected, how.tied, how.top
    return Cut(how.rule, *figures, how.lowest, strict, ends and (ends[0], ends[1]))


def _attribute(
    audit: AttributeAudit,
    labelled: bool,
    rates: Mapping[str, Rate],
    settings: Settings,
    added: Sequence[tuple[str, Check]],
) -> Attribute:
    checks, rulings, names = audit.checks, {}, audit.table.groups
    for analysis, one in added:
        own = checks.get(one.key) if one.attribute in ("", audit.name) else None
        if own and VERDICTS.index(one.verdict) < VERDICTS.index(own.verdict):
            rulings[one.key] = Ruling(analysis, audit.checks[one.key].verdict, one.text, one.evidence, one.scope)
            checks[one.key] = replace(own, verdict=one.verdict)
    impact = None
    if audit.impact:
        check, highest = checks.pop(IMPACT), None if audit.impact.highest is None else names[audit.impact.highest]
        least = None if check.high is None else 1 - check.high
        impact = ImpactCheck(check.verdict, highest, least, check.evidence, check.doubts)
    baseline = audit.roster.baseline
    return Attribute(
        name=audit.name,
        parts=audit.parts,
        unknown=int(audit.table.unknown.people.sum()),
        merged=dict(audit.merged),
        reference=audit.roster.reference if baseline is None else names[baseline],
        only_reference=audit.roster.reference is not None,
        groups=_groups(audit, labelled, rulings),
        unknown_group=_unknown_group(audit, labelled, rates, settings.alpha),
        gaps=checks,
        impact=impact,
        rulings=rulings,
    )


def _counts(people: Any, labelled: bool) -> list[list[Any]]:
    """For each group: selected, the four cells, unlabelled and unpredicted."""
    selected = people[:, DECIDED] @ [1, 1, 0, 0, 1, 0]
    cells = people[:, CONFUSION] if labelled else np.full((len(people), 4), None)
    return list(np.column_stack([selected, cells, people[:, UNLABELLED].sum(axis=1), people[:, UNPREDICTED]]).tolist())


def _groups(audit: AttributeAudit, labelled: bool, ruled: Collection[str]) -> list[Group]:
    """No group passes a check that an analysis has ``ruled`` against."""
    verdicts: dict[str, Any] = {
        key: ["inconclusive" if one == "pass" else one for one in own] if key in ruled else own
        for key, own in audit.verdicts.items()
    }
    table, each = audit.table, list(audit.rates.values())
    figures = plain(np.array([[one.shares.value, one.low, one.high, one.p_value, one.p_adjusted] for one in each]))
    rates = [
        map(GroupRate, value, low, high, one.shares.total.tolist(), p, adjusted, one.verdicts)
        for one, (value, low, high, p, adjusted) in zip(each, figures, strict=True)
    ]
    ratios: list[Any] = [(None, None)] * len(table.groups)
    if impact := audit.impact:
        ratio, rate, low, high = plain(np.array([impact.ratio, impact.rate, impact.low, impact.high]))
        found = map(GroupImpact, rate, low, high, impact.below, (one or "undefined" for one in verdicts[IMPACT]))
        ratios = [pair if shown else (None, None) for *pair, shown in zip(ratio, found, impact.shown, strict=True)]
    rows = zip(
        zip(table.groups, table.sizes.tolist(), table.persons.tolist(), strict=True),
        _counts(table.cells.people, labelled),
        (~audit.included).tolist(),
        ratios,
        (dict(zip(audit.rates, row, strict=True)) for row in zip(*rates, strict=True)),
        (dict(zip(verdicts, row, strict=True)) for row in zip(*verdicts.values(), strict=True)),
        strict=True,
    )
    return [Group(*[*who, *counts, aside, *ratio, *rest]) for who, counts, aside, ratio, *rest in rows]


def _unknown_group(audit: AttributeAudit, labelled: bool, rates: Mapping[str, Rate], alpha: float) -> Group | None:
    """The people of no known group have their own rates, and no verdict."""
    cells = audit.table.unknown.map(lambda part: part[None])
    if not (n := int(cells.people[0, DECIDED].sum())):
        return None
    found = {}
    for key in audit.rates:
        shares = shares_of(cells, rates[key])
        value, low, high = plain(np.concatenate([shares.value, *wilson(shares.value, shares.size, alpha)]))
        found[key] = GroupRate(value, low, high, int(shares.total[0]), None, None, None)
    persons = int(shares_of(cells, rates["selection_rate"]).heads[0])
    row: list[Any] = ["Unknown", n, persons, *_counts(cells.people, labelled)[0], False, None, None, found, {}]
    return Group(*row)
