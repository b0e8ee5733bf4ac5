"""A check's result on one attribute: its gap, its verdict, the evidence, and why it does not pass."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from fairaudit.core.evidence import Evidence, strongest
from fairaudit.core.intervals import Floats
from fairaudit.core.judging import Criterion, Judging
from fairaudit.core.missing import KINDS
from fairaudit.core.roster import Roster
from fairaudit.core.table import CountTable, blind_to
from fairaudit.core.verdicts import FAIL, INCONCLUSIVE, PASS, UNDEFINED, VERDICTS, Doubt, Verdict
from fairaudit.metrics import Metric
from fairaudit.spec.settings import Settings


@dataclass(frozen=True)
class Gap:
    """One check on one attribute.

    ``pair`` has the highest and the lowest group in ``rate``, the rate that sets ``value``. ``undefined`` names
    the groups where a rate is 0/0, and ``too_small`` those that keep a verdict inconclusive. ``doubts`` gives every
    reason for an inconclusive or undefined verdict, rate by rate.
    """

    value: float | None
    low: float | None
    high: float | None
    verdict: Verdict
    rate: str | None = None
    pair: tuple[str, str] | None = None
    evidence: Evidence | None = None
    undefined: tuple[str, ...] = ()
    too_small: tuple[str, ...] = ()
    doubts: tuple[Doubt, ...] = ()


def gap_value(table: CountTable, metric: Metric, reference: str | None = None) -> float:
    """The gap alone, over the groups where each rate is defined. NaN if a rate has fewer than two."""
    return float(np.max([spread(table.shares(rate).value, table.groups, reference) for rate in metric.rates]))


def spread(values: Floats, groups: Sequence[str], reference: str | None = None) -> Floats:
    """Along the last axis, the largest difference between two groups, or from the reference."""
    high, low = (end.reduce(values, axis=-1, initial=np.nan) for end in (np.fmax, np.fmin))
    widest = high - low
    if reference is not None:
        own = values[..., groups.index(reference)] if reference in groups else np.nan
        widest = np.maximum(high - own, own - low)
    return np.where(np.count_nonzero(~np.isnan(values), axis=-1) > 1, widest, np.nan)


def measure_gap(table: CountTable, metric: Metric, settings: Settings, reference: str | None = None) -> Gap:
    """One metric's gap over all of a table's groups, with its interval and its verdict."""
    return measure_gaps(Roster.of_all(table, reference), Criterion.of([metric], settings), settings)[metric.key]


def measure_gaps(roster: Roster, criteria: Sequence[Criterion], settings: Settings) -> dict[str, Gap]:
    """Each check's result. The evidence has no test, which would cost as much again."""
    if roster.baseline is None:
        return {one.check: Gap(None, None, None, "undefined") for one in criteria}
    return gaps_of(Judging(roster, criteria, settings), list(dict.fromkeys(one.check for one in criteria)))


def gaps_of(judged: Judging, checks: Sequence[str], tested: bool = False) -> dict[str, Gap]:
    """The gap lies between the largest lower limit of any pair and the largest upper limit."""
    a, b = judged.values
    with np.errstate(divide="ignore", invalid="ignore"):
        apart = np.where(judged.impact, 1 - b / a, a - b)
    widest = np.where(judged.counted & ~np.isnan(apart), apart, -np.inf).argmax(axis=1)
    limits = (judged.low.gap(judged.impact), judged.known.gap(judged.impact))
    values, lows, highs = (judged.largest(part, judged.counted).tolist() for part in (apart, *limits))
    rows_of = {key: [row for row, one in enumerate(judged.criteria) if one.check == key] for key in checks}
    evidence = strongest(judged, list(rows_of.values()), tested)
    grades, names = judged.rows.tolist(), judged.roster.table.groups
    gaps = {}
    for (key, rows), found in zip(rows_of.items(), evidence, strict=True):
        own = [grades[row] for row in rows]
        verdict = UNDEFINED if UNDEFINED in own and FAIL not in own else min(own)
        doubts = tuple(
            doubt for row in rows if FAIL != verdict == grades[row] != PASS for doubt in _doubts(judged, row)
        )
        undefined = _named(judged, judged.lacking[rows].any(axis=0))
        low = max([0.0, *(lows[row] for row in rows if not math.isnan(lows[row]))])
        if UNDEFINED in own:
            gaps[key] = Gap(None, None, None, "undefined", undefined=undefined, doubts=doubts)
            if verdict == FAIL:
                gaps[key] = Gap(None, low, None, "fail", evidence=found, undefined=undefined)
            continue
        row = max(rows, key=values.__getitem__)
        pair = names[judged.a[row, widest[row]]], names[judged.b[row, widest[row]]]
        small = _named(judged, judged.vague[rows].any(axis=0)) if verdict == INCONCLUSIVE else ()
        figures = values[row], low, min(1.0, max(highs[row] for row in rows))
        gaps[key] = Gap(
            *figures, VERDICTS[verdict], judged.criteria[row].rate.key, pair, found, undefined, small, doubts
        )
    return gaps


def _doubts(judged: Judging, row: int) -> Iterator[Doubt]:
    """Why one rate is inconclusive or undefined."""
    rate = judged.criteria[row].rate
    yield from (Doubt(kind, rate.key) for kind in judged.roster.bars)
    if judged.lacking[row].any():
        blind = judged.lacking[row] & blind_to(judged.roster.table.cells, rate)
        if blind.any():
            yield Doubt("selective", rate.key, _named(judged, blind))
        if (empty := judged.lacking[row] & ~blind).any():
            yield Doubt("undefined", rate.key, _named(judged, empty))
    if judged.barred[row].any():
        yield Doubt("excluded", rate.key, _named(judged, judged.members(judged.barred, "a")[row]))
    if judged.rows[row] == INCONCLUSIVE:
        if judged.vague[row].any():
            yield Doubt("too_small", rate.key, _named(judged, judged.vague[row]))
        yield from _who_is_missing(judged, row)


def _who_is_missing(judged: Judging, row: int) -> Iterator[Doubt]:
    """Where a pair passes on the known people alone, the kinds of missing people who weigh most in it."""
    if judged.missing is None:
        return
    hanging = judged.unsettled & ((judged.known_pairs == PASS) | (judged.known_rows == PASS)[:, None])
    shares = judged.missing.shares[row] * judged.members(hanging)[row]
    for kind, weighty in zip(KINDS, shares > shares.max() / 3, strict=True):
        if weighty.any():
            yield Doubt(kind, judged.criteria[row].rate.key, () if kind == "unknown_group" else _named(judged, weighty))


def _named(judged: Judging, chosen: Any) -> tuple[str, ...]:
    return tuple(compress(judged.roster.table.groups, chosen.tolist()))
