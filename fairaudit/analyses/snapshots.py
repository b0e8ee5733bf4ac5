"""One attribute's rates at one time, from this audit or a stored one, and how two such snapshots differ."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fairaudit.analyses.result import Block, Row, rows_of
from fairaudit.analyses.shifts import Shift
from fairaudit.columns.spelling import fold
from fairaudit.core.intervals import FEWEST_PEOPLE, critical
from fairaudit.core.results import AttributeAudit
from fairaudit.core.table import Proportions, divide
from fairaudit.metrics import SELECTION, Rate
from fairaudit.spec.settings import Favorable
from fairaudit.wording import group_name, in_points, listed, pct

#: The selection rate's share of the chance of a false alarm beside other rates, which rest on fewer people.
_FOR_SELECTION = 0.8
#: The confusion cells of the same people under a low bar for a positive decision, and under a high one.
_LENIENT, _STRICT = (9, 5, 1, 5), (5, 1, 5, 9)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """``shares`` has each rate by its key, and ``verdicts`` each check's. ``parts`` are those of an intersection."""

    name: str
    parts: tuple[str, ...]
    groups: tuple[str, ...]
    shares: Mapping[str, Proportions]
    verdicts: Mapping[str, str]
    reference: str | None = None

    @classmethod
    def of(cls, audit: AttributeAudit) -> Self:
        shares = {key: rates.shares for key, rates in audit.rates.items()}
        verdicts = {key: check.verdict for key, check in audit.checks.items()}
        return cls(audit.name, audit.parts, audit.table.groups, shares, verdicts, audit.roster.reference)

    @classmethod
    def stored(cls, attribute: Row, confidence: float) -> Self:
        groups = attribute["groups"]
        keys = groups[0]["rates"] if groups else ()
        shares = {key: _recovered([group["rates"][key] for group in groups], 1 - confidence) for key in keys}
        checks = attribute["gaps"] | ({"impact": attribute["impact"]} if attribute["impact"] else {})
        verdicts = {key: check["verdict"] for key, check in checks.items()}
        return cls(attribute["name"], tuple(attribute["parts"]), tuple(one["name"] for one in groups), shares, verdicts)

    @classmethod
    def pooled(cls, snapshots: Sequence["Snapshot"], rates: Sequence[Rate]) -> Self:
        """Several parts' people as one sample."""
        place = {group: i for i, group in enumerate(dict.fromkeys(g for one in snapshots for g in one.groups))}
        codes = np.array([place[group] for one in snapshots for group in one.groups], dtype=np.int64)
        shares = {}
        for rate in rates:
            each = [one.shares[rate.key] for one in snapshots]
            known = [np.array([one.hits, one.total, one.size * one.value, one.size]) * one.defined for one in each]
            hits, total, summed, size = (np.bincount(codes, row, len(place)) for row in np.nan_to_num(np.hstack(known)))
            shares[rate.key] = Proportions(
                hits.astype(np.int64), total.astype(np.int64), divide(summed, size), size.astype(float)
            )
        return cls(snapshots[0].name, snapshots[0].parts, tuple(place), shares, {})

    def places_in(self, other: "Snapshot") -> dict[int, int]:
        """Where each of these groups is among the other's, if it is there. Case and spacing do not matter."""
        exact, loose = ({key(one): i for i, one in enumerate(other.groups)} for key in (str, other._key))
        if len(loose) < len(exact):
            loose = {}
        places = (exact.get(group, loose.get(self._key(group))) for group in self.groups)
        return {i: place for i, place in enumerate(places) if place is not None}

    def _key(self, group: str) -> Any:
        """An intersection's attributes may have been given in another order."""
        return frozenset(zip(map(fold, self.parts), map(fold, group.split(" × ")), strict=False)) or fold(group)


def _recovered(rates: Sequence[Row], alpha: float) -> Proportions:
    """A stored rate's effective size is the one that gives its Wilson limits, whatever the weights were."""
    value, low, high = np.array([[rate[part] for rate in rates] for part in ("value", "low", "high")], dtype=float)
    people = np.array([rate["people"] for rate in rates], dtype=np.int64)
    limit: Any = np.where(value < 0.5, high, low)
    size = np.nan_to_num(divide(critical(alpha) ** 2 * limit * (1 - limit), (value - limit) ** 2)).round(6)
    return Proportions(np.nan_to_num(value * people).round().astype(np.int64), people, value, size)


def lower_is_better(rate: Rate, favorable: Favorable) -> bool:
    """Whether a rate falls for a group that is given the favourable decision more readily. By default that is positive.

    So fewer false positives are no gain to applicants for a job, and a higher predictive value means a higher bar.
    """
    lenient, strict = np.divide(*(rate.masks @ np.transpose([_LENIENT, _STRICT])))
    return bool(lenient < strict) != (favorable == "negative")


def differences(
    before: Snapshot, after: Snapshot, rates: Sequence[Rate], favorable: Favorable, alpha: float
) -> Iterator[Block]:
    """A block for each rate that two or more groups have on both sides, with a row for each of them.

    A rate of under five people is no evidence either way, and is left out.
    """
    rates = [rate for rate in rates if rate.key in before.shares and rate.key in after.shares]
    now, then = np.array(list(after.places_in(before).items()), dtype=np.int64).reshape(-1, 2).T
    others = len(rates) - (SELECTION in rates)
    own = (_FOR_SELECTION if others else 1.0) * (SELECTION in rates)
    for rate in rates:
        old, new = before.shares[rate.key].take(then), after.shares[rate.key].take(now)
        both = old.defined & new.defined & (np.minimum(old.heads, new.heads) >= FEWEST_PEOPLE)
        if both.sum() < 2:
            continue
        old, new = old.take(both), new.take(both)
        share = (1 - own) / others if rate != SELECTION else own
        shift = Shift.of(old, new, lower_is_better(rate, favorable), share * alpha)
        yield {
            "attribute": after.name,
            "intersection": bool(after.parts),
            "rate": rate.key,
            "name": rate.name,
            "group": np.array(after.groups, dtype=object)[now[both]],
            "people_before": old.total,
            "people_after": new.total,
            "before": old.value,
            "after": new.value,
            "change": shift.own.value,
            "low": shift.own.low,
            "high": shift.own.high,
            "moved": (shift.own.low > 0) | (shift.own.high < 0),
            "others_change": shift.others,
            "relative": shift.relative.value,
            "relative_low": shift.relative.low,
            "relative_high": shift.relative.high,
            "ratio_before": shift.ratios[0],
            "ratio_after": shift.ratios[1],
            "ratio_low": shift.ratio_change.low,
            "ratio_high": shift.ratio_change.high,
            "behind": shift.behind,
        }


def notable(blocks: Iterable[Row], column: str) -> list[Row]:
    """The rows where a column is true: single attributes first, then the selection rate, then the surest."""
    rows = [row for block in blocks for row in rows_of(block, np.flatnonzero(block[column]))]
    return sorted(
        rows, key=lambda row: (row["intersection"], row["rate"] != SELECTION.key, min(-row["low"], row["high"]))
    )


def telling(behind: Sequence[Row], moved: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows that are worth a sentence. Intersections and error rates mostly repeat what stands before them."""
    firsts: dict[tuple[str, str], Row] = {}
    rates: dict[str, str] = {}
    for row in [*behind, *moved]:
        if row["intersection"] and any(
            not one["intersection"] and one["behind"] >= row["behind"] for one in firsts.values()
        ):
            continue
        if rates.setdefault(row["attribute"], row["rate"]) == row["rate"]:
            firsts.setdefault((row["attribute"], row["group"]), row)
    return [row for row in firsts.values() if row["behind"]], [row for row in firsts.values() if not row["behind"]]


def assumed(behind: Sequence[Row], favorable: Favorable) -> list[str]:
    return ["Behind means less likely to get a positive decision, since neither was named as favourable."] * bool(
        behind and not favorable
    )


def movements(rows: Iterable[Row]) -> list[tuple[Row, str]]:
    """A clause for each set of groups to which the same happened, with its first row. It can follow "Since then, "."""
    alike: dict[Any, list[Row]] = {}
    for row in rows:
        way = ("rose" if row["change"] > 0 else "fell") if row["moved"] else "hardly moved"
        where = (row.get(part) for part in ("attribute", "rate", "against", "part", "behind"))
        alike.setdefault((way, *where), []).append(row)
    return [(own[0], _of_several(own, way) if own[1:] else _of_one(own[0])) for (way, *_), own in alike.items()]


def _of_several(rows: Sequence[Row], way: str) -> str:
    each = (
        f"{group_name(row['attribute'], row['group'])} ({pct(row['before'])} to {pct(row['after'])})" for row in rows
    )
    behind = " They have fallen behind the leading groups by more than chance explains." * bool(rows[0]["behind"])
    return f"the {rows[0]['name'].lower()} {way} for {listed(each, 4)}.{behind}"


def _of_one(row: Row) -> str:
    group = group_name(row["attribute"], row["group"])
    went = _went(row["change"]) + "," if row["moved"] else "went"
    text = f"the {row['name'].lower()} of {group} {went} from {pct(row['before'])} to {pct(row['after'])}"
    if not row["behind"]:
        return f"{text}."
    if row["moved"] and abs(row["relative"]) < abs(row["change"]) / 4:
        beside = f"and its ratio to the best group fell from {row['ratio_before']:.2f} to {row['ratio_after']:.2f}"
    else:
        beside = f"while that of the other groups {_went(row['others_change'])}"
    return f"{text}, {beside}. The group has fallen behind by more than chance explains."


def _went(change: float) -> str:
    return "stayed level" if abs(change) < 0.0005 else f"{'rose' if change > 0 else 'fell'} by {in_points(change)}"
