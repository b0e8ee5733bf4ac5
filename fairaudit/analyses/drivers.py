"""Which features open a gap: asked of the model where there is one, and otherwise of a stand-in for its decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Block, Result, Row, by_model, rows_of, table
from fairaudit.analyses.shapley import Pairs, Predict, mended, pair_up, split, walk
from fairaudit.analyses.stand_in import encoded, fit_stand_in
from fairaudit.columns.groups import Attribute
from fairaudit.core.holdout import draw, halves
from fairaudit.core.intervals import Interval, critical, difference
from fairaudit.core.people import Decisions
from fairaudit.core.results import AttributeAudit, ModelAudit
from fairaudit.core.table import Proportions, column_of, divide, rate_masks
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError, opt
from fairaudit.extensions.builtin import DriverOptions
from fairaudit.metrics import METRICS, Rate
from fairaudit.wording import group_name, in_points, listed, pct, points

#: A group needs this many people for its gap to be split.
FEWEST = 20
#: Beside each attribute's own gap, those of up to this many more groups are split.
_MOST_OTHERS = 3
#: A model is asked about this many rows in all, or for a wide table, this many cells.
_ROWS, _CELLS = 600_000, 40_000_000
_FEWEST_PAIRS, _MOST_PAIRS = 400, 40_000
#: A stand-in learns from at most this many people, or this many cells.
_MOST_LEARNT, _CELLS_LEARNT = 40_000, 1_000_000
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


@dataclass(frozen=True, eq=False)
class _Gap:
    """Two groups of an attribute, the higher first, and their rates."""

    attribute: Attribute
    groups: tuple[str, str]
    shares: Proportions
    main: bool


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
        explainer = _Explainer(model, rate, inputs)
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


def _gaps_of(model: Decisions, audit: ModelAudit, rate: Rate, alpha: float) -> Iterator[_Gap]:
    """Each single attribute's best established gap, and then those of other groups that differ from the reference."""
    for attribute, audited in zip(model.people.attributes, audit.attributes, strict=True):
        shares = audited.table.shares(rate)
        for i, pair in enumerate([] if attribute.parts else _pairs(audited, shares, alpha)[: 1 + _MOST_OTHERS]):
            groups = audited.table.groups[pair[0]], audited.table.groups[pair[1]]
            yield _Gap(attribute, groups, shares.take(list(pair)), main=not i)


def _pairs(audit: AttributeAudit, shares: Proportions, alpha: float) -> list[tuple[int, int]]:
    ample = np.flatnonzero(shares.defined & (shares.heads >= FEWEST))
    if len(ample) < 2:
        return []
    limits = Interval.of(shares, alpha / len(ample))

    def surely(pair: tuple[int, int]) -> float:
        return float(difference(limits.take(pair[0]), limits.take(pair[1]))[0])

    def among(ones: Any, others: Any) -> list[tuple[int, int]]:
        turned = ((a, b) if (shares.value[a], a) > (shares.value[b], b) else (b, a) for a in ones for b in others)
        return sorted(dict.fromkeys(pair for pair in turned if pair[0] != pair[1]), key=surely, reverse=True)

    against = among([audit.roster.baseline], ample) if audit.roster.baseline in ample else []
    ends = (ample[np.argsort(side[ample], kind="stable")[:8]] for side in (-limits.low, limits.high))
    first = against if audit.roster.reference is not None else among(*ends)
    return list(dict.fromkeys([*first[:1], *(pair for pair in against if surely(pair) > 0)]))


class _Explainer:
    """One model, or two stand-ins, each of which is asked only about the people that the other learnt from."""

    def __init__(self, model: Decisions, rate: Rate, inputs: Inputs) -> None:
        self.model, self.alpha, self.rng = model, inputs.spec.alpha, np.random.default_rng(inputs.spec.seed)
        people, X = model.people, inputs.features_of(model.people)
        self.counted = rate_masks(rate)[1].astype(bool)[column_of(model)]
        self.sign = 1 if {"tp", "fp"} & set(rate.numerator) else -1
        self.faithfulness: dict[str, Any] = {"asked": model.predict is not None}
        self.faithfulness |= dict.fromkeys(("agreement", "constant_agreement", "variance_explained"), np.nan)
        self.unread: list[str] = []
        self.folds: list[tuple[Predict, Totals]]
        if model.predict is not None:
            read = list(getattr(model.predict, "columns", X))
            self.X = pd.DataFrame({name: inputs.column(name, people).reset_index(drop=True) for name in read})
            self.unread, self.folds = [str(name) for name in X if name not in read], [(model.predict, people.totals)]
            return
        # With the groups among its inputs, a stand-in does not put a direct effect of the group down to its proxies.
        groups = {
            one.name: pd.Categorical.from_codes(one.codes, one.groups) for one in people.attributes if not one.parts
        }
        self.X = encoded(X.reset_index(drop=True).rename(columns=str).assign(**groups))
        first, second = halves(people.totals, self.rng, people.person)
        self.folds = [(self._learn(first), second), (self._learn(second), first)]
        self._test()

    def _sample(self, half: Totals, most: int) -> Any:
        """Entries drawn by their weight. Where they are few and weigh the same, that is each of them once."""
        decided = self.model.predicted >= 0
        return draw(half.weight * decided, min(most, int(half.people[decided].sum())), self.rng)

    def _learn(self, half: Totals) -> Predict:
        entries = self._sample(half, min(_MOST_LEARNT, max(5_000, _CELLS_LEARNT // self.X.shape[1])))
        return fit_stand_in(self.X.take(entries), self.model.predicted[entries] == 1)

    def _test(self) -> None:
        samples = [(predict, own) for predict, half in self.folds if len(own := self._sample(half, 20_000))]
        chance = np.concatenate([predict(self.X.take(own)) for predict, own in samples])
        decided = np.concatenate([self.model.predicted[own] for _, own in samples])
        right, selected, error = np.mean([(chance > 0.5) == decided, decided, (chance - decided) ** 2], axis=1)
        self.faithfulness |= {"agreement": right, "constant_agreement": max(selected, 1 - selected)}
        self.faithfulness["variance_explained"] = float(np.maximum(1 - divide(error, selected * (1 - selected)), 0))

    def explain(self, gap: _Gap, gaps: int) -> tuple[Block, Block]:
        pairs, names = self._walk(gap, gaps), np.array([*map(str, self.X.columns), *self.unread], dtype=object)
        shares = np.column_stack(
            [pairs.steps, np.zeros((len(pairs.steps), len(self.unread))), pairs.residuals[0] - pairs.residuals[1]]
        )
        noise = np.zeros(len(names) + 1)
        if not self.faithfulness["asked"]:
            own = names == gap.attribute.name
            shares = np.column_stack([pairs.steps[:, ~own], shares[:, -1] + pairs.steps[:, own].sum(axis=1)])
            names = names[~own]
            added, noise = mended(pairs, self.X.loc[:, ~own])
            shares, noise = shares + np.append(added, -added.sum()), np.append(noise, noise.sum())
        rates, limits = gap.shares.value, Interval.of(gap.shares, self.alpha)
        width, variance = rates[0] - rates[1], (rates * (1 - rates) / gap.shares.size).sum()
        parts, variances = split(self.sign * shares, pairs.persons, width, variance)
        errors = np.sqrt(variances + noise)
        low, high = (parts + side * critical(self.alpha) * errors for side in (-1, 1))
        clear = np.abs(parts) > np.maximum(critical(self.alpha / len(parts)) * errors, 0.0005)
        order = np.lexsort((names.astype(str), -np.abs(parts[:-1])))
        columns = {"contribution": parts, "low": low, "high": high, "share": divide(parts, width), "established": clear}
        row = {"attribute": gap.attribute.name, "higher": gap.groups[0], "lower": gap.groups[1], "main": gap.main}
        row |= {"higher_rate": rates[0], "lower_rate": rates[1], "gap": width}
        row |= dict(zip(("low", "high"), map(float, difference(limits.take(0), limits.take(1))), strict=True))
        row |= {"unexplained": parts[-1], "unexplained_low": low[-1], "unexplained_high": high[-1]}
        row |= {"unexplained_established": clear[-1], "pairs": len(shares)}
        return row, {"feature": names[order]} | {name: column[order] for name, column in columns.items()}

    def _walk(self, gap: _Gap, gaps: int) -> Pairs:
        width, parts = self.X.shape[1] + 1, []
        affordable = min(_ROWS // width, _CELLS // width**2) // (gaps + 1) * (2 if gap.main else 1)
        size = int(np.clip(min(affordable, 20 * gap.shares.total.max()), _FEWEST_PAIRS, _MOST_PAIRS)) // len(self.folds)
        sides = [self.counted & (gap.attribute.codes == gap.attribute.groups.index(group)) for group in gap.groups]
        for predict, totals in self.folds:
            if all(totals.weight[side].any() for side in sides):
                entries, persons = pair_up(sides, totals, self.model.people.person, size, self.rng)
                steps, answers = walk(predict, self.X, entries, self.rng)
                parts.append(Pairs(entries, persons, steps, self.model.predicted[entries] - answers))
        return Pairs.joined(parts)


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
    elif not model["asked"]:
        limits = f"{points(gap['unexplained_low'])} to {points(gap['unexplained_high'])}"
        text += f" What is left unexplained is {points(rest)} points (from {limits})."
    return text


def _caveat(model: Row) -> str:
    meaning = "A driver is what the decisions respond to. A proxy need not be one, and neither is a cause in the world."
    if model["asked"]:
        return meaning
    poor = " That is a loose fit, so much of what decides is not in the data." * (model["variance_explained"] < _POOR)
    return (
        f"The drivers are those of a stand-in, which reproduces {pct(model['agreement'])} of the decisions, where one "
        f"answer for everyone gets {pct(model['constant_agreement'])}.{poor} {meaning}"
    )
