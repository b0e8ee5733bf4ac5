"""Count any source in as few passes as keep memory bounded and every decision exact.

Small data keeps its exact scores. In large data each score is rounded to the middle of its cell of a
grid. The grid has an edge at every threshold, and is refined until the cut-offs by rank fall on exact values.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import combine, factorize
from fairaudit.columns.groups import MAX_GROUPS, encode_attribute
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.selection import select
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError
from fairaudit.sources.cells import quote
from fairaudit.sources.grid import FINEST, Grid, crowded_share

#: Up to about this many rows, every score is kept as it is.
EXACT_ROWS = 1_200_000
SAMPLE_ROWS = 50_000
MOST_ENTRIES = 5_000_000

_ENTRIES_AIM = 300_000
_MOST_CELLS = 256
_FEWEST_CELLS = 16
_EVENING_PASSES = 3


@dataclass(frozen=True)
class Cutoffs:
    """Where scores become decisions: at each of `marks`, among the `top`, and above the `median`."""

    marks: tuple[float, ...] = ()
    top: float | None = None
    median: bool = False


@dataclass(frozen=True)
class Tally:
    """Counts in which a key on a grid holds cell numbers. `ranges` has each cell's `low` and `high` value."""

    counts: Counts
    ranges: Mapping[Key, pd.DataFrame] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.counts.totals.rows)

    def __add__(self, other: "Tally") -> "Tally":
        ranges = {key: cell_ranges(pd.concat([own, other.ranges[key]])) for key, own in self.ranges.items()}
        return Tally(self.counts + other.counts, ranges)

    def rounded(self) -> Counts:
        """The counts, with each cell as the middle of its values."""
        keys = self.counts.keys
        middles = {key: keys[key].map(_middles(cells)).astype(float) for key, cells in self.ranges.items()}
        return Counts({**keys, **middles}, self.counts.totals)


def _middles(ranges: pd.DataFrame) -> pd.Series:
    return (ranges["low"] + ranges["high"]) / 2


Grids = Mapping[Key, Grid]


def cell_ranges(bounds: pd.DataFrame) -> pd.DataFrame:
    """One `low` and `high` for each cell in the index."""
    return bounds.groupby(level=0).agg({"low": "min", "high": "max"})


def is_number(key: Key) -> bool:
    return key.role == "score" or bool(key.cuts)


def add_up(tallies: Iterable[Tally]) -> Tally:
    """Add tallies of like size together first, so that many small ones do not cost quadratic time."""
    stack: list[Tally] = []
    for tally in tallies:
        while stack and len(stack[-1]) <= 2 * len(tally):
            tally = stack.pop() + tally
        stack.append(tally)
        check_entries(len(stack[0]), tally.counts.keys)
    return sum(reversed(stack[:-1]), stack[-1])


def check_entries(entries: int, keys: Iterable[Key]) -> None:
    if entries > MOST_ENTRIES:
        names = ", ".join(quote(key.name) for key in keys)
        raise InputError(
            f"The columns {names} have more than {MOST_ENTRIES:,} combinations of values, which is the limit. "
            "Leave out any identifier, cut any number into bands, or audit fewer columns at once."
        )


def count_bounded(
    keys: Sequence[Key],
    one_pass: Callable[[Grids], Tally],
    sample: Mapping[Key, pd.Series] | None,
    cutoffs: Cutoffs,
) -> tuple[Counts, list[str]]:
    """Return the counts, and notes for the report. `sample` is the first rows of large data, else None."""
    grids = {key: _bands(key.cuts) for key in keys if key.cuts}
    scores = [key for key in keys if key.role == "score"]
    if sample is None:
        return one_pass(grids).rounded(), []

    cells = _cells_for(sample, len(scores))
    for key in scores:
        grids[key] = Grid.fitting(sample[key].to_numpy(dtype=float), cells)
    passes = 0
    while True:
        for key in scores:
            for mark in filter(math.isfinite, cutoffs.marks):
                grids[key] = grids[key].isolate(mark)
        tally = one_pass(grids)
        passes += 1
        finer = {key: _refine(grids[key], key, tally, cutoffs, cells, passes <= _EVENING_PASSES) for key in scores}
        if all(grid == grids[key] for key, grid in finer.items()):
            break
        grids |= finer
    notes = [
        f"To keep memory bounded, {key.name} was rounded to {len(ranges):,} levels. Every decision is "
        "exact; curves, calibration and AUC are close approximations."
        for key in scores
        if ((ranges := tally.ranges[key])["low"] < ranges["high"]).any()
    ]
    return tally.rounded(), notes


def _bands(cuts: Iterable[float]) -> Grid:
    grid = Grid()
    for cut in cuts:
        grid = grid.split(math.nextafter(cut, math.inf))
    return grid


def _cells_for(sample: Mapping[Key, pd.Series], scores: int) -> int:
    """As many cells a score as the other keys leave room for. An identifier is refused here, early."""
    coded = []
    for key, column in sample.items():
        if is_number(key):
            continue
        codes, values = factorize(column)
        if len(values) > 2 * MAX_GROUPS:
            fix = {
                "label": "Give --label a column of two outcomes",
                "prediction": "Give scores with --score and --threshold",
            }.get(key.role, f"Cut a number into bands, as in {key.name}:25,60. The limit is {MAX_GROUPS:,} groups")
            raise InputError(
                f"{quote(key.name)} has {len(values):,} different values in its first {len(column):,} rows, so "
                f"it is a continuous number or an identifier. {fix}."
            )
        coded.append((codes, len(values)))
    combinations = len(combine(coded)[1]) if coded else 1
    combinations *= math.prod(len(key.cuts) + 1 for key in sample)
    room = (_ENTRIES_AIM / max(combinations, 1)) ** (1 / max(scores, 1))
    return int(np.clip(room, _FEWEST_CELLS, _MOST_CELLS))


def _refine(grid: Grid, key: Key, tally: Tally, cutoffs: Cutoffs, cells: int, even_out: bool) -> Grid:
    """Divide the cells of several values that hold a cut-off, and if `even_out` those that are crowded."""
    counts, ranges = tally.rounded(), tally.ranges[key]
    scores = counts.keys[key].to_numpy(dtype=float)
    rows = pd.Series(counts.totals.rows).groupby(scores).sum()
    total = rows.sum()
    decisive = {
        score
        for stack in _stacks(counts)
        for score in _at_cutoffs(key, scores[stack], counts.totals.take(stack), cutoffs)
    }
    mixed = ranges[ranges["low"] < ranges["high"]]
    for low, high, middle in zip(mixed["low"], mixed["high"], _middles(mixed), strict=True):
        crowded = rows[middle] > crowded_share(cells) * total
        if middle in decisive:
            few = not crowded and rows[middle] * len(decisive) <= _ENTRIES_AIM
            grid = grid.divide(low, high, FINEST if few else cells)
        elif even_out and crowded:
            grid = grid.divide(low, high, math.ceil(cells * rows[middle] / total))
    return grid


def _stacks(counts: Counts) -> list[NDArray[np.bool_] | slice]:
    """Each model in a stacked file has its own ranks."""
    for key, column in counts.of_role("by").items():
        by = encode_attribute(key.name, column, people=counts.totals.people, cuts=key.cuts, punctuation="keep")
        return [by.codes == code for code in np.unique(by.codes)]
    return [slice(None)]


def _at_cutoffs(key: Key, scores: NDArray[np.float64], totals: Totals, cutoffs: Cutoffs) -> Iterable[float]:
    """The scores that set a cut-off by rank. A median can lie between two."""
    if not totals.weight[~np.isnan(scores)].any():
        return
    if cutoffs.top is not None:
        yield select(key.name, scores, totals, None, cutoffs.top, False)[1].cutoff
    if cutoffs.median:
        median = select(key.name, scores, totals, None, None, True)[1].cutoff
        yield from (scores[scores <= median].max(), scores[scores >= median].min())
