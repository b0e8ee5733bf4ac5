"""Where a group fares worse than the others: found on one half of the people, and confirmed on the other."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, Row, by_model, table
from fairaudit.analyses.snapshots import lower_is_better
from fairaudit.analyses.subgroup_search import Aim, Search, evidence
from fairaudit.core.holdout import draw, halves
from fairaudit.core.intervals import FEWEST_PEOPLE, Interval, difference
from fairaudit.core.people import Decisions, People
from fairaudit.core.results import ModelAudit
from fairaudit.core.significance import holm, p_value
from fairaudit.core.table import Proportions, count_cells, shares_of
from fairaudit.core.verdicts import judge
from fairaudit.metrics import FNR, FPR, SELECTION
from fairaudit.rules import Condition, Rule
from fairaudit.spec import Spec
from fairaudit.wording import group_name, in_points, pct

Mask = NDArray[np.bool_]

#: A larger half is searched through a sample of this many people. All of the other half are tested.
_MOST_SEARCHED = 250_000
#: Of each attribute, this many of the largest groups are searched, if they have the second number of people.
_MOST_GROUPS, _FEWEST = 8, 60
#: Two subgroups are one if this share of those in either are in both.
_ALIKE = 0.7
#: How many subgroups of each kind one search may give.
_MOST = {"gap": 2, "part": 1}


@dataclass(frozen=True, eq=False, repr=False)
class Subgroups(Result):
    """``confirmed`` has the subgroups, with figures from the held-out half. ``searches`` says what was tried.

    In a subgroup, ``value`` is the group's rate, ``others`` that of the other groups or of the reference, and
    ``difference`` the first less the second. Outside it, ``rest`` is the group's rate and ``elsewhere`` the gap.
    """

    seed: int
    searches: pd.DataFrame
    confirmed: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Trial:
    """A candidate on the held-out half. ``shares`` is (2, 2): inside it and outside, by the group and the others."""

    model: str
    aim: Aim
    names: tuple[str, str, str | None]
    conditions: tuple[Condition, ...]
    shares: Proportions
    p: float


def find_subgroups(inputs: Inputs) -> Subgroups | None:
    """Search each model's decisions. The tests allow for every candidate of every model."""
    if not inputs.models:
        return None
    sensitive = [attribute.name for attribute in inputs.people.attributes]
    searches, found = zip(
        *(_search(*one, inputs) for one in zip(inputs.models, inputs.audits, strict=True)), strict=True
    )
    trials = [trial for own in found for trial in own]
    confirmed = [
        _describe(trial, adjusted, len(trials), inputs.spec, sensitive)
        for trial, adjusted in zip(trials, holm([trial.p for trial in trials]), strict=True)
        if adjusted <= inputs.spec.alpha
    ]
    confirmed.sort(key=lambda row: -max(row["low"], -row["high"]))
    sentences = [(one.name, _findings([row for row in confirmed if row["model"] == one.name])) for one in inputs.models]
    index = ["model", "attribute", "group", "rate", "subgroup"]
    return Subgroups(by_model(sentences, 3), inputs.spec.seed, table(searches, ["model"]), table(confirmed, index))


def _search(model: Decisions, audit: ModelAudit, inputs: Inputs) -> tuple[Row, list[_Trial]]:
    """What was searched for one model, and how its candidates did on the held-out half."""
    rng, people, usable = np.random.default_rng(inputs.spec.seed), model.people, model.predicted >= 0
    searching, testing = halves(people.totals, rng, people.person)
    rows = draw(searching.weight * usable, min(int(searching.people[usable].sum()), _MOST_SEARCHED), rng)
    held = np.flatnonzero(usable & (testing.people > 0))
    summary = {"model": model.name, "searched": len(rows), "held_out": int(testing.people[held].sum())}
    aims = list(_aims(people, audit, inputs))
    if not (len(rows) and len(held) and aims):
        return summary | {"conditions": 0, "tested": 0}, []
    X = _columns(people, inputs.features_of(people))
    label = np.zeros(len(rows), dtype=np.int8) if people.label is None else people.label[rows]
    search = Search(X.take(rows), np.maximum(label, 0), model.predicted[rows], len(aims))
    found = []
    for aim in aims:
        sides = [side & ((label >= 0) | (not aim.rate.needs_labels)) for side in _sides(aim, people, audit, rows)]
        unread = people.attributes[aim.attribute].name
        found += [(aim, one) for one in search.find(aim, sides, unread, _MOST[aim.kind])]
    tested = Decisions(model.name, replace(people, totals=testing).take(held), model.predicted[held])
    trials = list(_try(found, tested, audit, X.take(held)))
    return summary | {"conditions": len(search.table.conditions), "tested": len(trials)}, trials


def _aims(people: People, audit: ModelAudit, inputs: Inputs) -> Iterator[Aim]:
    rates = [SELECTION, *(rate for rate in (FPR, FNR) if rate in inputs.rates)]
    for position, (attribute, audited) in enumerate(zip(people.attributes, audit.attributes, strict=True)):
        sizes = audited.table.sizes
        largest = [audited.table.groups[i] for i in np.argsort(-sizes, kind="stable") if sizes[i] >= _FEWEST]
        groups = [] if attribute.parts else [group for group in largest if group != audited.roster.reference]
        for group in map(attribute.groups.index, groups[:_MOST_GROUPS]):
            for rate in rates:
                # Where no decision is known to be the favourable one, more errors are worse.
                erring = rate != SELECTION and not inputs.spec.favorable
                worse = 1 if erring or lower_is_better(rate, inputs.spec.favorable) else -1
                yield from (Aim(position, group, rate, worse, kind) for kind in ("gap", "part"))
                # Nobody has said which way is worse. Of two groups, the other's search looks the other way.
                if rate == SELECTION and not inputs.spec.favorable and len(groups) != 2:
                    yield Aim(position, group, rate, 1, "gap")


def _sides(aim: Aim, people: People, audit: ModelAudit, entries: Any = slice(None)) -> tuple[Mask, Mask]:
    """The group, and the reference if one was named, or else everyone else of known group."""
    attribute, reference = people.attributes[aim.attribute], audit.attributes[aim.attribute].roster.reference
    codes = attribute.codes[entries]
    own = codes == aim.group
    return own, (codes >= 0) & ~own if reference is None else codes == attribute.groups.index(reference)


def _columns(people: People, features: pd.DataFrame) -> pd.DataFrame:
    """The features of these people, with their groups and strata. A number is kept, rather than its bands."""
    columns = {str(name): column.reset_index(drop=True) for name, column in features.items()}
    for attribute in (*people.attributes, people.control):
        if attribute and (not attribute.parts or attribute is people.control):
            raw = columns.get(attribute.name)
            if raw is None or raw.dtype.kind not in "iuf":
                columns[attribute.name] = pd.Series(pd.Categorical.from_codes(attribute.codes, attribute.groups))
    return pd.DataFrame(columns, copy=False)


def _try(
    found: Sequence[tuple[Aim, tuple[Condition, ...]]], model: Decisions, audit: ModelAudit, X: pd.DataFrame
) -> Iterator[_Trial]:
    """Each is also tested without the rows of stronger ones, whose echo it would otherwise be."""

    def split(aim: Aim, inside: Mask, aside: Any = False) -> Proportions:
        own, others = _sides(aim, model.people, audit)
        cells = count_cells(model, np.where((own | others) & ~np.asarray(aside), 2 * ~inside + others, 4), 5)
        return shares_of(cells, aim.rate).take(np.arange(4).reshape(2, 2))

    def tested(aim: Aim, shares: Proportions) -> float:
        if not shares.defined.all() or shares.heads.min() < FEWEST_PEOPLE:
            return 1.0
        z = float(evidence(shares.value * shares.size, shares.size, aim))
        return max(math.erfc(z / math.sqrt(2)), p_value(shares.take(0), 0, 1)) if z > 0 else 1.0

    covers = {conditions: Rule(conditions).covers(X) for _, conditions in found}
    tried = [(aim, one, split(aim, covers[one])) for aim, one in found]
    tried.sort(key=lambda one: -np.nan_to_num(evidence(one[2].value * one[2].size, one[2].size, one[0])))
    taken: dict[Aim, Mask] = {}
    seen: dict[Aim, list[Mask]] = {}
    for aim, conditions, shares in sorted(tried, key=lambda one: one[0].kind != "gap"):
        key, inside = replace(aim, kind="gap"), covers[conditions]
        if any((inside & other).sum() > _ALIKE * (inside | other).sum() for other in seen.setdefault(key, [])):
            continue
        seen[key].append(inside)
        # The worst part of a group may lie inside its widest gap, and is no echo for that.
        echoing = aim.kind == "gap" and key in taken
        p = max(tested(aim, view) for view in [shares, *([split(aim, inside, taken[key])] if echoing else [])])
        if aim.kind == "gap" and (key not in taken or p < 0.05):
            taken[key] = inside | taken.get(key, False)
        attribute, table = model.people.attributes[aim.attribute], audit.attributes[aim.attribute].table
        group, others = attribute.groups[aim.group], audit.attributes[aim.attribute].roster.reference
        others = others or (next(one for one in table.groups if one != group) if len(table.groups) == 2 else None)
        yield _Trial(model.name, aim, (attribute.name, group, others), conditions, shares, p)


def _describe(trial: _Trial, adjusted: float, tests: int, spec: Spec, sensitive: list[str]) -> Row:
    shares, rule = trial.shares, Rule(trial.conditions)
    limits = Interval.of(shares.take(0), spec.alpha / tests)
    low, high = map(float, difference(limits.take(0), limits.take(1)))
    (value, others), (rest, others_outside) = shares.value.tolist()
    return dict(zip(("attribute", "group", "against"), trial.names, strict=True)) | {
        "model": trial.model,
        "rate": trial.aim.rate.key,
        "name": trial.aim.rate.name,
        "kind": trial.aim.kind,
        "subgroup": _phrase(trial.conditions),
        "conditions": rule.to_dict()["if"],
        "sensitive": any(name in sensitive for name in rule.features),
        "people": int(shares.total[0, 0]),
        "share": float(shares.total[0, 0] / shares.total[:, 0].sum()),
        "value": value,
        "others": others,
        "difference": value - others,
        "low": low,
        "high": high,
        "rest": rest,
        "elsewhere": rest - others_outside,
        "p_value": trial.p,
        "p_adjusted": float(adjusted),
        "beyond_tolerance": judge(max(low, -high), max(high, -low), spec.tolerance_of()) == "fail",
    }


def _phrase(conditions: Sequence[Condition]) -> str:
    """The conjunction in words. A band, such as ``age ≤ 25``, already names its column."""
    bands = [c for c in conditions if any(f"{c.column} {sign} " in str(c.value) for sign in "≤>")]
    others = [condition for condition in conditions if condition not in bands]
    words = [str(band.value) if band.operator == "==" else f"not ({band.value})" for band in bands]
    return " and ".join([*words, str(Rule(others))] if others else words)


def _findings(confirmed: Sequence[Row]) -> list[str]:
    """The surest of the wide gaps, that of another group, and the worst part of a group."""
    rows = sorted(confirmed, key=lambda row: (not row["beyond_tolerance"], row["rate"] != SELECTION.key))
    gaps = [row for row in rows if row["kind"] == "gap"]
    # Where one of two groups does worse, the other does better: one subgroup, seen from either side.
    another = [row for row in gaps if row["group"] != gaps[0]["group"] and row["subgroup"] != gaps[0]["subgroup"]]
    parts = [row for row in rows if row["kind"] == "part"]
    return [_sentence(row) for row in gaps[:1] + parts[:1] + another[:1]]


def _sentence(row: Row) -> str:
    group = group_name(row["attribute"], row["group"])
    others = group_name(row["attribute"], row["against"]) if row["against"] else "the other groups"
    start = f"Where {row['subgroup']}, the {row['name'].lower()} of {group} is {pct(row['value'])}, against "
    if row["kind"] == "part":
        return f"{start}{pct(row['rest'])} for the rest of the group, and {pct(row['others'])} for {others} there."
    way = " the other way" * bool(row["elsewhere"] * row["difference"] < 0)
    return (
        f"{start}{pct(row['others'])} for {others}: a gap of {in_points(row['difference'])}, where elsewhere it is "
        f"{in_points(row['elsewhere'])}{way}."
    )
