"""The tables of a bias audit under New York City's Local Law 144 (rule 6 RCNY 5-301)."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Block, Result, by_model, table, with_verdicts
from fairaudit.core.impact import Impact
from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.core.people import Decisions
from fairaudit.core.results import AttributeAudit
from fairaudit.core.significance import p_values
from fairaudit.core.table import DECIDED, UNPREDICTED, CountTable, Proportions, divide
from fairaudit.core.verdicts import Verdict
from fairaudit.extensions.builtin import Particulars
from fairaudit.metrics import FAVORED, IMPACT, ROUNDING
from fairaudit.spec.settings import FOUR_FIFTHS
from fairaudit.wording import listed, ratio


@dataclass(frozen=True, eq=False, repr=False)
class LocalLaw144(Result):
    """``tables`` has a row for each model and attribute, and ``categories`` one for each of their groups.

    ``selected`` and ``rate`` are of the favourable side. The ratios and verdicts are the audit's own.
    """

    auditor: str | None
    audit_date: str | None
    distribution_date: str | None
    data_source: str | None
    data_explanation: str | None
    exclusion_reason: str | None
    tables: pd.DataFrame
    categories: pd.DataFrame

    def overruled(self, verdicts: Mapping[tuple[str, str, str], Verdict]) -> Result:
        ruled = {at[:2]: verdict for at, verdict in verdicts.items() if at[2] == IMPACT}
        own = ((at[:2], verdict) for at, verdict in self.categories["verdict"].items())
        categories = with_verdicts(self.categories, own, {(at, "pass"): "inconclusive" for at in ruled})
        return replace(self, tables=with_verdicts(self.tables, self.tables.index, ruled), categories=categories)


def bias_audit(inputs: Inputs) -> LocalLaw144 | None:
    """Rates and impact ratios by each attribute, and by each two together."""
    settings, given = inputs.spec, inputs.spec.section(Particulars)
    if not inputs.models:
        return None
    tables, blocks, found = [], [], []
    for model, audit in zip(inputs.models, inputs.audits, strict=True):
        sentences = []
        if len(audit.attributes) < 2:
            sentences.append(
                "Local Law 144 asks for tables by sex, by race or ethnicity, and by both, but only "
                f"{audit.attributes[0].name} was given."
            )
        for attribute in (one for one in audit.attributes if len(one.parts) <= 2):
            assert attribute.impact and settings.favorable
            impact, counts = attribute.impact, attribute.table
            rows = _categories(attribute, impact, counts.shares(FAVORED[settings.favorable]))
            key = {"model": model.name, "attribute": attribute.name}
            highest = None if impact.highest is None else counts.groups[impact.highest]
            tables.append(key | _basis(model, counts) | {"highest": highest, "verdict": impact.verdict})
            blocks.append(key | rows)
            sentences += _findings(attribute.name, pd.DataFrame(rows), impact)
        found.append((model.name, sentences))
    categories = table(blocks, ["model", "attribute", "category"])
    findings = by_model(found)
    if categories["excluded"].any() and not given.exclusion_reason:
        findings += ("Local Law 144 asks for a reason for leaving out small categories, and none was given.",)
    return LocalLaw144(findings, tables=table(tables, ["model", "attribute"]), categories=categories, **vars(given))


def _basis(model: Decisions, counts: CountTable) -> dict[str, Any]:
    how = model.selection
    median = how.cutoff * (-1 if getattr(how, "lowest", False) else 1) if how and how.rule == "median" else None
    return {
        "measure": "selection" if median is None else "scoring",
        "median": median,
        "people": int(counts.sizes.sum()),
        "unknown": int(counts.unknown.people[DECIDED].sum()),
        "unassessed": int(counts.cells.people[:, UNPREDICTED].sum() + counts.unknown.people[UNPREDICTED]),
        "weighted": counts.cells.weighted,
    }


def _categories(attribute: AttributeAudit, impact: Impact, shares: Proportions) -> Block:
    excluded = attribute.roster.excluded
    return {
        "category": np.array(attribute.table.groups, dtype=object),
        "people": shares.total,
        "share": divide(shares.total, shares.total.sum()),
        "selected": shares.hits,
        "rate": shares.value,
        "excluded": excluded,
        "impact_ratio": impact.ratio,
        "low": impact.low,
        "high": impact.high,
        "below_four_fifths": np.array(impact.below, dtype=object),
        "verdict": np.where(excluded, np.array(None), np.array(impact.verdicts, dtype=object)),
    } | _against_highest(shares, shares.defined & ~excluded, impact.highest)


def _against_highest(shares: Proportions, rated: np.ndarray, highest: int | None) -> Block:
    """Fisher's test, and how many more selections would bring each rate to the highest, or 4/5 of it."""
    p, to_parity, to_four_fifths = np.full((3, len(shares.value)), np.nan)
    if highest is not None:
        others = rated & (np.arange(len(p)) != highest)
        p[others] = p_values(shares.take(others), shares.take(highest), exact=True)
        lacking = (np.array([[1], [FOUR_FIFTHS]]) * shares.value[highest] - shares.value) * shares.total
        to_parity, to_four_fifths = np.where(rated, np.ceil(np.maximum(np.round(lacking, 7), 0)), np.nan)
    groups = int(rated.sum())
    return {
        "p_value": p,
        # The data picked the highest group, so any pair could have been tested.
        "p_adjusted": np.minimum(p * groups * (groups - 1) / 2, 1),
        "shortfall": to_parity,
        "shortfall_to_four_fifths": to_four_fifths,
    }


def _findings(attribute: str, rows: pd.DataFrame, impact: Impact) -> list[str]:
    if rows["impact_ratio"].isna().all():
        reason = "nobody is selected" if rows["people"].gt(0).sum() > 1 and not rows["selected"].any() else ""
        return [f"By {attribute} there are no impact ratios: {reason or 'too few categories are compared'}."]
    sentences = []
    below = rows[rows["below_four_fifths"].eq(True) & (rows["people"] >= FEWEST_PEOPLE)]
    if len(below):
        sure = below[(below["high"] < FOUR_FIFTHS) & (below["verdict"] == "fail")]
        shown = (sure if len(sure) else below).sort_values(["high", "impact_ratio"])
        names = listed((f"{row.category} ({ratio(row.impact_ratio)})" for row in shown.itertuples()), 4)
        doubt = "and chance does not explain that" if len(sure) else "as observed"
        sentences.append(f"By {attribute}, the impact ratio is below four-fifths for {names}, {doubt}.")
    # A small category with a high rate is a yardstick only where others are shown to fall short of it.
    above = [group for doubt in impact.check.doubts if doubt.kind == "excluded" for group in doubt.groups]
    top = rows["rate"][~rows["excluded"] | rows["category"].isin(above)].max()
    low = (rows["rate"] < FOUR_FIFTHS * top - ROUNDING) & (rows["people"] >= FEWEST_PEOPLE)
    masked = rows[low & ~rows["below_four_fifths"].eq(True)]
    if len(masked):
        sentences.append(
            f"By {attribute}, leaving out small categories hides a ratio below four-fifths for "
            f"{listed(masked['category'])}."
        )
    return sentences
