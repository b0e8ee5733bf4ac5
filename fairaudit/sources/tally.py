"""Count any large source in as few passes as keep memory bounded and every decision exact.

Small data keeps its exact scores. In large data each score is rounded to the middle of its cell of a
grid. The grid has an edge at every threshold, and is refined until the cut-offs by rank fall on exact values.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import combine, factorize
from fairaudit.columns.groups import MAX_GROUPS
from fairaudit.columns.numbers import LARGEST, as_stored, read_numbers, widened
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import interpret
from fairaudit.core.totals import Totals
from fairaudit.errors import InputError, opt
from fairaudit.sources.grid import FINEST, Grid, crowded_share
from fairaudit.spec import Spec
from fairaudit.wording import quoted

#: Up to about this many rows, every score is kept as it is.
EXACT_ROWS = 1_200_000
SAMPLE_ROWS = 50_000
MOST_ENTRIES = 5_000_000

_ENTRIES_AIM = 300_000
_MOST_CELLS = 256
_FEWEST_CELLS = 16
_EVENING_PASSES = 3

Grids = Mapping[Key, Grid]


@dataclass(frozen=True)
class Tally:
    """Counts in which a key on a grid holds cell numbers. ``ranges`` has each cell's ``low`` and ``high`` value.

    What was not plainly a number is on no grid. It stands under ``aside(key)``, as the number that it is or its text.
    """

    counts: Counts
    ranges: Mapping[Key, pd.DataFrame] = field(default_factory=dict)

    def __add__(self, other: "Tally") -> "Tally":
        ranges = {key: cell_ranges(pd.concat([own, other.ranges[key]])) for key, own in self.ranges.items()}
        return Tally(self.counts + other.counts, ranges)

    def rounded(self) -> Counts:
        """The counts in order of their values, so that no later sum depends on who finished first."""
        keys = dict(self.counts.keys)
        order = np.lexsort([_ranks(column) for column in reversed(keys.values())])
        for key, cells in self.ranges.items():
            middles, others = keys[key].map(_middles(cells)).astype(float), keys.pop(aside(key))
            keys[key] = others.where(others.notna(), middles) if others.notna().any() else middles
        return Counts(keys, self.counts.totals).take(order)


def aside(key: Key) -> Key:
    return key._replace(period="aside")


def tally_of(
    columns: Mapping[Key, pd.Series], bounds: Mapping[Key, tuple[pd.Series, pd.Series]], totals: Totals
) -> Tally:
    """``bounds`` has each entry's least and greatest value of each key on a grid, in the precision it is stored in."""
    ranges = {}
    for key, ends in bounds.items():
        low, high = (widened(end, key.edges) for end in ends)
        ranges[key] = cell_ranges(pd.DataFrame({"low": low, "high": high}, columns[key].to_numpy()))
    return Tally(Counts(columns, totals), ranges)


def cell_ranges(bounds: pd.DataFrame) -> pd.DataFrame:
    """One ``low`` and ``high`` for each cell in the index."""
    return bounds.groupby(level=0).agg({"low": "min", "high": "max"})


def add_up(tallies: Iterable[Tally]) -> Tally:
    """Add tallies of like size together first, so that many small ones do not cost quadratic time."""
    stack: list[Tally] = []
    for tally in tallies:
        while stack and len(stack[-1].counts) <= 2 * len(tally.counts):
            tally = stack.pop() + tally
        stack.append(tally)
        check_entries(len(stack[0].counts), tally.counts.keys)
    return sum(reversed(stack[:-1]), stack[-1])


def check_entries(entries: int, keys: Iterable[Key]) -> None:
    if entries > MOST_ENTRIES:
        raise InputError(
            f"The columns {quoted(dict.fromkeys(key.name for key in keys), 20)} have more than {MOST_ENTRIES:,} "
            "combinations of values, which is the limit. Leave out any identifier, cut any number into bands, or "
            "audit fewer columns at once."
        )


def count_bounded(
    keys: Sequence[Key],
    spec: Spec,
    one_pass: Callable[[Grids], Tally],
    sample: Mapping[Key, pd.Series] | None,
    sizes: Mapping[Key, Iterable[int]],
) -> tuple[Counts, list[str]]:
    """Return the counts, and notes for the report.

    ``sample`` is the first rows of large data, else None. ``sizes`` are the bytes of a key's floats, where under 8.
    """
    graded = [key for key in keys if key.is_graded and sample is not None]
    grids = {key: Grid() for key in keys if key.cuts and not key.is_graded}
    cells = 0 if sample is None else _cells_for(sample, len(graded))
    for key in graded if sample else ():
        numbers = read_numbers(key.name, sample[key], spec.decimal)[0]  # type: ignore[index]
        grids[key] = Grid.fitting(numbers[(np.abs(numbers) < LARGEST) & ~np.isin(numbers, key.marks)], cells)
    for key, grid in grids.items():
        for edge in key.edges:
            for value in {edge, *(as_stored(edge, size) for size in sizes.get(key, ()))}:
                grids[key] = grid = grid.isolate(value)
    passes = 0
    while True:
        tally = one_pass(grids)
        counts, passes = tally.rounded(), passes + 1
        decisive = list(_at_cutoffs(counts, spec)) if graded and (spec.top or spec.median) else []
        finer = {key: _refined(grids[key], key, tally, decisive, cells, passes <= _EVENING_PASSES) for key in graded}
        if all(grid == grids[key] for key, grid in finer.items()):
            break
        grids |= finer
    notes = [
        f"To keep memory bounded, {key.name} was rounded to {len(ranges):,} levels. Every decision is "
        "exact; curves, calibration and AUC are close approximations."
        for key in graded
        if key.role == "score" and ((ranges := tally.ranges[key])["low"] < ranges["high"]).any()
    ]
    return counts, notes


def _middles(ranges: pd.DataFrame) -> pd.Series:
    return (ranges["low"] + ranges["high"]) / 2


def _ranks(column: pd.Series) -> NDArray[np.generic]:
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(dtype=float, na_value=np.nan))
    codes, values = factorize(column)
    return np.asarray(
        np.append(np.array([str(value) for value in values.tolist()], object).argsort().argsort(), -1)[codes]
    )


def _cells_for(sample: Mapping[Key, pd.Series], graded: int) -> int:
    """As many cells a score as the other keys leave room for. An identifier is refused here, early."""
    coded = []
    for key, column in sample.items():
        if key.is_number:
            continue
        codes, values = factorize(column)
        if len(values) > 2 * MAX_GROUPS and key.role in ("label", "prediction", "sensitive"):
            fix = (
                f"Give scores with {opt('score')}" if key.role == "prediction" else f"Cut a number, as in {key.name}:25"
            )
            raise InputError(
                f"{quoted([key.name])} has {len(values):,} different values in its first {len(column):,} rows, so "
                f"it is a continuous number or an identifier. {fix}."
            )
        coded.append((codes, len(values)))
    combinations = len(combine(coded)[1]) if coded else 1
    combinations *= math.prod(len(key.cuts) + 1 for key in sample if not key.is_graded)
    room = (_ENTRIES_AIM / max(combinations, 1)) ** (1 / max(graded, 1))
    return int(np.clip(room, _FEWEST_CELLS, _MOST_CELLS))


def _refined(grid: Grid, key: Key, tally: Tally, cutoffs: list[tuple[str, float]], cells: int, even_out: bool) -> Grid:
    """Divide the cells of several values that hold a cut-off, and if ``even_out`` those that are crowded."""
    ranges = tally.ranges[key]
    rows = pd.Series(tally.counts.totals.rows).groupby(tally.counts.keys[key].to_numpy()).sum()
    decisive, total = [score for name, score in cutoffs if name == key.name], rows.sum()
    for cell, low, high in ranges[ranges["low"] < ranges["high"]].itertuples():
        crowded = rows[cell] > crowded_share(cells) * total
        if any(low <= score <= high for score in decisive):
            few = not crowded and rows[cell] * len(decisive) <= _ENTRIES_AIM
            grid = grid.divide(low, high, FINEST if few else cells)
        elif even_out and crowded:
            grid = grid.divide(low, high, math.ceil(cells * rows[cell] / total))
    return grid


def _at_cutoffs(counts: Counts, spec: Spec) -> Iterator[tuple[str, float]]:
    """The scores, by column, that set a cut-off by rank. A median can lie between two."""
    for model in interpret(counts, spec).models:
        if model.scores is not None and model.selection and model.selection.rule != "threshold":
            scores, cutoff = model.scores, model.selection.cutoff
            for score in {scores[scores <= cutoff].max(), scores[scores >= cutoff].min()}:
                yield model.part.decision if model.part else model.name, -score if spec.lowest else score
