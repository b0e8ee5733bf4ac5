"""The tables of a bias audit under New York City's Local Law 144 (rule 6 RCNY 5-301)."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, as_block, by_model, table
from fairaudit.columns.groups import intersect
from fairaudit.core.impact import FOUR_FIFTHS, measure_impact
from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.core.people import Decisions
from fairaudit.core.significance import p_values
from fairaudit.core.table import CountTable, Proportions, divide, tabulate
from fairaudit.errors import InputError, opt
from fairaudit.extensions.builtin import Standard
from fairaudit.metrics import SELECTION
from fairaudit.wording import listed, ratio

#: The rule lets a category under this percentage of the data be left out of the ratios.
SMALL_PERCENT = 2


@dataclass(frozen=True, eq=False, repr=False)
class LocalLaw144(Result):
    """``tables`` has a row for each model and attribute, and ``categories`` one for each of their groups."""

    auditor: str | None
    audit_date: str | None
    distribution_date: str | None
    data_source: str | None
    exclusion_reason: str | None
    tables: pd.DataFrame
    categories: pd.DataFrame


def bias_audit(inputs: Inputs) -> LocalLaw144 | None:
    """Rates and impact ratios by each attribute, and by each two together."""
    models, settings, options = inputs.models, inputs.spec, inputs.spec.section(Standard)
    if not models:
        return None
    if settings.favorable == "negative":
        raise InputError(
            f"Under Local Law 144 a positive decision is a selection, so {opt('favorable')} cannot be "
            f"negative. Name the value that means selected with {opt('positive')}."
        )
    tables, blocks, found = [], [], []
    for model in models:
        single = [attribute for attribute in model.people.attributes if not attribute.parts]
        sentences = []
        if len(single) < 2:
            sentences.append(
                "Local Law 144 asks for tables by sex, by race or ethnicity, and by both, but only "
                f"{single[0].name} was given."
            )
        for attribute in [*single, *map(intersect, combinations(single, 2))]:
            counts = tabulate(model, attribute)
            rows, summary = _categories(counts, settings.alpha, options.exclude_small)
            key = {"model": model.name, "attribute": attribute.name}
            tables.append(key | _basis(model, counts) | summary)
            blocks.append(key | as_block(rows))
            sentences += _findings(attribute.name, rows)
        found.append((model.name, sentences))
    categories = table(blocks, ["model", "attribute", "category"])
    findings = by_model(found)
    if categories["excluded"].any() and not options.exclusion_reason:
        findings += ("Local Law 144 asks for a reason for leaving out small categories, and none was given.",)
    return LocalLaw144(
        findings,
        options.auditor,
        options.audit_date,
        options.distribution_date,
        options.data_source,
        options.exclusion_reason,
        table(tables, ["model", "attribute"]),
        categories,
    )


def _basis(model: Decisions, counts: CountTable) -> dict[str, Any]:
    median = model.selection.cutoff if model.selection and model.selection.rule == "median" else None
    return {
        "measure": "selection" if median is None else "scoring",
        "median": median,
        "people": int(counts.sizes.sum()),
        "unknown": int(counts.unknown.people[:-1].sum()),
        "unassessed": int(counts.cells.people[:, -1].sum() + counts.unknown.people[-1]),
        "weighted": counts.cells.weighted,
    }


def _categories(counts: CountTable, alpha: float, exclude: bool) -> tuple[pd.DataFrame, dict[str, Any]]:
    shares = counts.shares(SELECTION)
    small = 100 * shares.total < SMALL_PERCENT * shares.total.sum()
    rows = pd.DataFrame(
        {
            "category": pd.Series(counts.groups, dtype=object),
            "people": shares.total,
            "share": divide(shares.total, shares.total.sum()),
            "selected": shares.hits,
            "rate": shares.value,
            "excluded": small & exclude,
        }
    )
    kept = np.flatnonzero(~rows["excluded"])
    compared = shares.take(kept)
    impact = measure_impact(compared, alpha)
    ratios = {
        "impact_ratio": impact.ratio,
        "low": impact.low,
        "high": impact.high,
        "below_four_fifths": np.array(impact.below, dtype=object),
        "verdict": np.array(impact.verdicts, dtype=object),
    }
    rows = rows.join(pd.DataFrame(ratios | _against_highest(compared, impact.highest), index=kept))
    # A verdict on the whole table would otherwise clear the very categories that it leaves out.
    hidden = impact.verdict == "pass" and measure_impact(shares, alpha).verdict != "pass"
    return rows, {
        "highest": None if impact.highest is None else counts.groups[kept[impact.highest]],
        "verdict": "inconclusive" if hidden else impact.verdict,
    }


def _against_highest(shares: Proportions, highest: int | None) -> dict[str, Any]:
    """Fisher's test, and how many more selections would bring each rate to the highest, or 4/5 of it."""
    p, to_parity, to_four_fifths = np.full((3, len(shares.value)), np.nan)
    if highest is not None:
        others = shares.defined & (np.arange(len(p)) != highest)
        p[others] = p_values(shares.take(others), shares.take(highest), exact=True)
        to_parity, to_four_fifths = (
            np.ceil(np.maximum(np.round((part * shares.value[highest] - shares.value) * shares.total, 7), 0))
            for part in (1, FOUR_FIFTHS)
        )
    groups = int(shares.defined.sum())
    return {
        "p_value": p,
        # The data picked the highest group, so any pair could have been tested.
        "p_adjusted": np.minimum(p * groups * (groups - 1) / 2, 1),
        "shortfall": to_parity,
        "shortfall_to_four_fifths": to_four_fifths,
    }


def _findings(attribute: str, rows: pd.DataFrame) -> list[str]:
    if rows["impact_ratio"].isna().all():
        reason = "nobody is selected" if rows["people"].gt(0).sum() > 1 and not rows["selected"].any() else ""
        return [f"By {attribute} there are no impact ratios: {reason or 'too few categories are compared'}."]
    sentences = []
    below = rows[rows["below_four_fifths"].eq(True)].sort_values(["high", "impact_ratio"])
    if len(below):
        sure = below[below["verdict"] == "fail"]
        shown = sure if len(sure) else below
        names = listed((f"{row.category} ({ratio(row.impact_ratio)})" for row in shown.itertuples()), 4)
        doubt = "beyond what chance explains" if len(sure) else "though its interval reaches above that"
        sentences.append(f"By {attribute}, the impact ratio is below four-fifths for {names}, {doubt}.")
    visible = rows[~rows["excluded"] | (rows["people"] >= FEWEST_PEOPLE)]
    low = visible["rate"] < FOUR_FIFTHS * visible["rate"].max() - 1e-12
    masked = visible[low & ~visible["below_four_fifths"].eq(True)]
    if len(masked) and rows["excluded"].any():
        sentences.append(
            f"By {attribute}, leaving out small categories hides a ratio below four-fifths for "
            f"{listed(masked['category'])}."
        )
    return sentences
