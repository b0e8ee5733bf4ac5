"""Hidden subgroups: found on one half of the rows, and reported only if the other half confirms them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Result, Row, by_model, table
from fairaudit.analyses.subgroup_search import Search
from fairaudit.core.holdout import draw, halves
from fairaudit.core.intervals import Interval, difference
from fairaudit.core.people import Decisions, People
from fairaudit.core.significance import holm, p_value, pooled_z
from fairaudit.core.table import Proportions, count_cells, shares_of
from fairaudit.core.totals import Totals
from fairaudit.core.verdicts import judge
from fairaudit.metrics import CELLS, FNR, FPR, SELECTION, Rate
from fairaudit.rules import Condition, Rule
from fairaudit.spec.settings import Settings

ERROR = Rate("error_rate", "Error rate", ("fp", "fn"), CELLS)

#: What is searched for: a rate, above (1) or below (-1) the rest's, and in how many subgroups at most.
_WITH_LABELS = [(rate, sign, most) for rate in (ERROR, FPR, FNR) for sign, most in ((1, 3), (-1, 1))]
_WITHOUT_LABELS = [(SELECTION, -1, 3), (SELECTION, 1, 3)]
#: A larger half is searched through a sample of this many people. All of the other half are tested.
_MOST_SEARCHED = 500_000


@dataclass(frozen=True, eq=False, repr=False)
class Subgroups(Result):
    """``confirmed`` has the subgroups, with figures from the held-out half. ``searches`` says what was tried."""

    seed: int
    searches: pd.DataFrame
    confirmed: pd.DataFrame


@dataclass(frozen=True, eq=False)
class _Trial:
    """A candidate on the held-out half. ``shares`` has the subgroup, then the rest.

    ``p`` is the larger of two p-values: on all rows, and without the rows of stronger candidates, whose
    echo it would otherwise be. It is 1 for a departure in the other direction than the search found.
    """

    model: str
    rate: Rate
    conditions: tuple[Condition, ...]
    shares: Proportions
    p: float


def find_subgroups(inputs: Inputs) -> Subgroups | None:
    """Search each model's decisions. The tests allow for every candidate of every model."""
    models, settings = inputs.models, inputs.spec
    if not models:
        return None
    sensitive = [attribute.name for attribute in models[0].people.attributes]
    searches, found = zip(*(_search(model, inputs, sensitive) for model in models), strict=True)
    trials = [trial for own in found for trial in own]
    confirmed = [
        _describe(trial, adjusted, len(trials), settings, sensitive)
        for trial, adjusted in zip(trials, holm([trial.p for trial in trials]), strict=True)
        if adjusted <= settings.alpha
    ]
    sentences = [(m.name, _findings([row for row in confirmed if row["model"] == m.name])) for m in models]
    return Subgroups(
        by_model(sentences, 2),
        inputs.spec.seed,
        table(searches, ["model"]),
        table(confirmed, ["model", "rate", "subgroup"]),
    )


def _search(model: Decisions, inputs: Inputs, sensitive: list[str]) -> tuple[Row, list[_Trial]]:
    """What was searched for one model, and how its candidates did on the held-out half."""
    rng = np.random.default_rng(inputs.spec.seed)
    searching, testing = halves(model.people.totals, rng)
    label = model.people.label
    usable = (model.predicted >= 0) & (True if label is None else label >= 0)
    rows = draw(searching.weight * usable, min(int(searching.people[usable].sum()), _MOST_SEARCHED), rng)
    held = np.flatnonzero(usable & (testing.people > 0))
    summary = {"model": model.name, "searched": len(rows), "held_out": int(testing.people[held].sum())}
    if not (len(rows) and len(held)):
        return summary | {"conditions": 0, "left_out": [], "tested": 0}, []
    X = _columns(model.people, inputs.features_of(model.people))
    truth = np.zeros(len(rows), dtype=np.int8) if label is None else label[rows]
    search = Search(X.take(rows), truth, model.predicted[rows], sensitive)
    tracks = _WITHOUT_LABELS if label is None else _WITH_LABELS
    found = [(rate, sign, one) for rate, sign, most in tracks for one in search.find(rate, sign, most)]
    summary |= {"conditions": len(search.table.conditions), "left_out": search.left_out, "tested": len(found)}
    return summary, list(_try(found, _held_out(model, testing, held), X.take(held)))


def _columns(people: People, features: pd.DataFrame) -> pd.DataFrame:
    """The features of these people, with their groups and strata. A number is kept, rather than its bands."""
    columns = {str(name): column.reset_index(drop=True) for name, column in features.items()}
    for attribute in (*people.attributes, people.control):
        if attribute and (not attribute.parts or attribute is people.control):
            raw = columns.get(attribute.name)
            if raw is None or raw.dtype.kind not in "iuf":
                columns[attribute.name] = pd.Series(pd.Categorical.from_codes(attribute.codes, attribute.groups))
    return pd.DataFrame(columns, copy=False)


def _held_out(model: Decisions, testing: Totals, held: NDArray[np.int64]) -> Decisions:
    people = replace(model.people, attributes=(), control=None, totals=testing).take(held)
    return Decisions(model.name, people, model.predicted[held])


def _try(
    found: Sequence[tuple[Rate, int, tuple[Condition, ...]]], model: Decisions, X: pd.DataFrame
) -> Iterator[_Trial]:
    def split(rate: Rate, inside: NDArray[np.bool_], aside: Any = False) -> Proportions:
        return shares_of(count_cells(model, np.where(aside, 2, ~inside), 3), rate)

    def z(shares: Proportions) -> float:
        value, size = shares.value, shares.size
        return pooled_z(value[0], size[0], value[1], size[1]) if shares.defined[:2].all() else 0.0

    covers = {conditions: Rule(conditions).covers(X) for _, _, conditions in found}
    tried = [(rate, sign, one, split(rate, covers[one])) for rate, sign, one in found]
    # Of a subgroup and its complement, the one with more errors is the one to name.
    tried.sort(key=lambda one: -z(one[3]) * one[1] * (1.25 if one[1] > 0 and one[0] is not SELECTION else 1))
    taken: dict[Rate, NDArray[np.bool_]] = {}
    for rate, sign, conditions, shares in tried:
        inside = covers[conditions]
        views = [shares, split(rate, inside, taken[rate])] if rate in taken else [shares]
        p = max(p_value(view, 0, 1) if sign * z(view) > 0 else 1.0 for view in views)
        if rate not in taken or p < 0.05:
            taken[rate] = inside | taken.get(rate, False)
        yield _Trial(model.name, rate, conditions, shares, p)


def _describe(trial: _Trial, adjusted: float, tests: int, settings: Settings, sensitive: list[str]) -> Row:
    shares, rule = trial.shares, Rule(trial.conditions)
    limits = Interval.of(shares, settings.alpha / tests)
    low, high = map(float, difference(limits.take(0), limits.take(1)))
    return {
        "model": trial.model,
        "rate": trial.rate.key,
        "name": trial.rate.name,
        "subgroup": _phrase(trial.conditions),
        "conditions": rule.to_dict()["if"],
        "sensitive": any(name in sensitive for name in rule.features),
        "people": int(shares.total[0]),
        "share": float(shares.total[0] / shares.total.sum()),
        "value": float(shares.value[0]),
        "rest": float(shares.value[1]),
        "difference": float(shares.value[0] - shares.value[1]),
        "low": low,
        "high": high,
        "p_value": trial.p,
        "p_adjusted": float(adjusted),
        "beyond_tolerance": judge(max(low, -high), max(high, -low), settings.tolerance_of()) == "fail",
    }


def _phrase(conditions: Sequence[Condition]) -> str:
    """The conjunction in words. A band, such as ``age ≤ 25``, already names its column."""
    bands = [c for c in conditions if any(f"{c.column} {sign} " in str(c.value) for sign in "≤>")]
    others = [condition for condition in conditions if condition not in bands]
    words = [str(band.value) if band.operator == "==" else f"not ({band.value})" for band in bands]
    return " and ".join([*words, str(Rule(others))] if others else words)


def _findings(confirmed: Sequence[Row]) -> list[str]:
    """The strongest subgroup that is worse off, and the strongest that reads a sensitive attribute.

    The error rate comes first: any model has more false positives wherever it tends to say yes.
    """
    rows = sorted(
        confirmed, key=lambda row: (row["difference"] < 0 and row["rate"] != SELECTION.key, row["rate"] != ERROR.key)
    )
    sensitive = [] if not rows or rows[0]["sensitive"] else [row for row in rows if row["sensitive"]]
    return [
        f"Where {row['subgroup']}, the {row['name'].lower()} is {row['value']:.1%}, against {row['rest']:.1%} "
        "for everyone else (confirmed on held-out rows)."
        for row in rows[:1] + sensitive[:1]
    ]
