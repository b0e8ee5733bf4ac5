"""Which features open a gap: asked of the model where there is one, and otherwise of a stand-in for its decisions."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.explainer import Explainer, TwoGroups
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Block, Result, Row, by_model, rows_of, table
from fairaudit.core.intervals import Interval, difference
from fairaudit.core.people import Decisions
from fairaudit.core.results import AttributeAudit, ModelAudit
from fairaudit.core.table import Proportions
from fairaudit.errors import InputError, opt
from fairaudit.extensions.builtin import DriverOptions
from fairaudit.metrics import METRICS, Rate
from fairaudit.wording import group_name, in_points, listed, pct, points

#: A group needs this many people for its gap to be split.
FEWEST = 20
#: Beside each attribute's own gap, those of up to this many more groups are split.
_MOST_OTHERS = 3
#: A stand-in that accounts for less of the decisions' variance than this is said to be poor.
_POOR = 0.5


@dataclass(frozen=True, eq=False, repr=False)
class Drivers(Result):
    """``features`` has each feature's ``contribution`` to each attribute's gap, as a share, with limits.

    ``gaps`` has that gap, between which groups it is, and what is ``unexplained``. The parts add up to it. Its rows
    that are not ``main`` are further groups against the reference, whose features are in ``others``. ``models``
    says whether each model was ``asked``, or else how faithful its stand-in is.
    """

    rate: str
    seed: int
    features: pd.DataFrame
    gaps: pd.DataFrame
    others: pd.DataFrame
    models: pd.DataFrame


def find_drivers(inputs: Inputs) -> Drivers | None:
    rate = METRICS[inputs.spec.section(DriverOptions).drivers_of].rates[0]
    if rate.needs_labels and inputs.people.label is None:
        raise InputError(f"{opt('drivers_of')} names a gap that needs the true outcomes. Give them as {opt('label')}.")
    if any(model.predict is None for model in inputs.models):
        inputs.require_features("drivers")
    blocks, gaps, models, found = [], [], [], []
    for model, audit in zip(inputs.models, inputs.audits, strict=True):
        wanted = list(_gaps_of(model, audit, rate, inputs.spec.alpha))
        if not wanted:
            found.append((model.name, [f"No two groups have the {FEWEST} people each that splitting a gap needs."]))
            continue
        explainer = Explainer(model, rate, inputs)
        each = [explainer.explain(gap, len(wanted)) for gap in wanted]
        models.append({"model": model.name} | explainer.faithfulness)
        for row, block in each:
            key = {"model": model.name} | {part: row[part] for part in ("attribute", "higher", "lower")}
            gaps.append(key | row)
            blocks.append((row["main"], key | block))
        sentences = [_finding(row, block, rate, explainer.faithfulness) for row, block in each if row["main"]]
        found.append((model.name, [*sentences[:2], _caveat(explainer.faithfulness), *sentences[2:]]))
    index = ["model", "attribute"]
    return Drivers(
        by_model(found),
        rate.name,
        inputs.spec.seed,
        table((block for main, block in blocks if main), [*index, "feature"]),
        table(gaps, [*index, "higher", "lower"]),
        table((block for main, block in blocks if not main), [*index, "higher", "lower", "feature"]),
        table(models, ["model"]),
    )


def _gaps_of(model: Decisions, audit: ModelAudit, rate: Rate, alpha: float) -> Iterator[TwoGroups]:
    """Each single attribute's best established gap, and then those of other groups that differ from the reference."""
    for attribute, audited in zip(model.people.attributes, audit.attributes, strict=True):
        shares = audited.table.shares(rate)
        for i, (pair, established) in enumerate(
            [] if attribute.parts else _pairs(audited, shares, alpha)[: 1 + _MOST_OTHERS]
        ):
            groups = audited.table.groups[pair[0]], audited.table.groups[pair[1]]
            yield TwoGroups(attribute, groups, shares.take(list(pair)), not i, established)


def _pairs(audit: AttributeAudit, shares: Proportions, alpha: float) -> list[tuple[tuple[int, int], bool]]:
    ample = np.flatnonzero(shares.defined & (shares.heads >= FEWEST))
    if len(ample) < 2:
        return []
    limits = Interval.of(shares, alpha / math.comb(len(ample), 2))

    def surely(pair: tuple[int, int]) -> float:
        return float(difference(limits.take(pair[0]), limits.take(pair[1]))[0])

    def among(ones: Any, others: Any) -> list[tuple[int, int]]:
        turned = ((a, b) if (shares.value[a], a) > (shares.value[b], b) else (b, a) for a in ones for b in others)
        return sorted(dict.fromkeys(pair for pair in turned if pair[0] != pair[1]), key=surely, reverse=True)

    against = among([audit.roster.baseline], ample) if audit.roster.baseline in ample else []
    ends = (ample[np.argsort(side[ample], kind="stable")[:8]] for side in (-limits.low, limits.high))
    first = against if audit.roster.reference is not None else among(*ends)
    chosen = dict.fromkeys([*first[:1], *(pair for pair in against if surely(pair) > 0)])
    return [(pair, surely(pair) > 0) for pair in chosen]


def _finding(gap: Row, block: Block, rate: Rate, model: Row) -> str:
    higher, lower = (group_name(gap["attribute"], gap[side]) for side in ("higher", "lower"))
    what = f"the {points(gap['gap'])}-point gap in {rate.name.lower()} between {higher} and {lower}"
    rows = [row for row in rows_of(block) if row["established"]]
    notable = [row for row in rows if abs(row["contribution"]) >= 0.05 * max(gap["gap"], abs(rows[0]["contribution"]))]

    def parts(sign: int, most: int) -> Sequence[str]:
        own = [row for row in notable if sign * row["contribution"] > 0][:most]
        return [f"{row['feature']} ({in_points(row['contribution'])})" for row in own]

    opens, closes = parts(1, 3), parts(-1, 2)
    if opens:
        text = f"The main driver{'s' * (len(opens) > 1)} of {what} {'are' if opens[1:] else 'is'} {listed(opens)}."
    else:
        text = f"No feature is shown to drive {what}."
    text += f" It is narrowed by {listed(closes)}." if closes else ""
    rest = gap["unexplained"]
    if gap["unexplained_established"] and abs(rest) >= 0.05 * gap["gap"]:
        why = "" if model["asked"] else ": they go with the group itself, or with something that is not in the data"
        text += f" {in_points(rest)}{', the other way,' * bool(rest < 0)} are left unexplained{why}."
    elif opens and not model["asked"]:
        limits = f"{points(gap['unexplained_low'])} to {points(gap['unexplained_high'])}"
        text += f" What is left unexplained is {points(rest)} points (from {limits})."
    return text + " Chance could explain the gap itself." * (not gap["established"])


def _caveat(model: Row) -> str:
    meaning = "A driver is what the decisions respond to. A proxy need not be one, and neither is a cause in the world."
    if model["asked"]:
        return meaning
    poor = " That is a loose fit, so much of what decides is not in the data." * (model["variance_explained"] < _POOR)
    return (
        f"The drivers are those of a stand-in, which reproduces {pct(model['agreement'])} of the decisions, where one "
        f"answer for everyone gets {pct(model['constant_agreement'])}.{poor} {meaning}"
    )
