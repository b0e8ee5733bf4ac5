"""Give a Python caller's columns their roles, and count them."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

import pandas as pd

from fairaudit.columns.frames import align, as_column
from fairaudit.columns.roles import Key, Role
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import Coding
from fairaudit.errors import InputError
from fairaudit.sources.cluster import count_partitions, is_dask
from fairaudit.sources.tally import Cutoffs
from fairaudit.wording import suggest

Cuts = Mapping[str, Sequence[float]] | None


class Columns(TypedDict, total=False):
    """Further columns that describe the same rows. ``fairaudit.audit`` describes them."""

    sample_weight: Any
    count: Any
    control: Any
    by: Any
    cuts: Cuts


_ROLES: dict[str, Role] = {
    "y_true": "label",
    "y_pred": "prediction",
    "scores": "score",
    "sensitive_features": "sensitive",
    "control": "control",
    "by": "by",
}


class Gathered(NamedTuple):
    """With features or scores in memory, ``counts`` has one entry a row."""

    counts: Counts
    features: pd.DataFrame | None = None
    notes: Sequence[str] = ()


def gather(inputs: Mapping[str, Any], cuts: Cuts = None, coding: Coding | None = None) -> Gathered:
    """Count the inputs, which are named as ``audit``'s parameters."""
    if inputs["sensitive_features"] is None:
        raise InputError("sensitive_features must give each row's group.")
    if any(map(is_dask, inputs.values())):
        return _gather_lazily(inputs, cuts, coding or Coding())
    frames = align(inputs)
    columns = _keyed(frames, cuts)
    weight, count = (as_column(frames[n], n) if n in frames else None for n in ("sample_weight", "count"))
    counter = Counts.by_row if frames.keys() & {"features", "scores"} else Counts.of
    return Gathered(counter(columns, weight, count), frames.get("features"))


def _keyed(frames: Mapping[str, Any], cuts: Cuts) -> dict[Key, Any]:
    cuts = cuts or {}
    columns = {}
    for parameter, role in _ROLES.items():
        if parameter not in frames:
            continue
        names = list(frames[parameter].columns)
        if not names or len(set(names)) < len(names) or (role in ("label", "by") and len(names) > 1):
            wanted = "one column" if role in ("label", "by") else "columns with different names"
            raise InputError(f"{parameter} must have {wanted}, but it has {names}.")
        for name in names:
            edges = cuts.get(name, ()) if role in ("sensitive", "control") else ()
            columns[Key(role, str(name), tuple(map(float, edges)))] = frames[parameter][name]
    known = [key.name for key in columns if key.role in ("sensitive", "control")]
    for name in cuts.keys() - set(known):
        raise InputError(f"cuts names {name!r}, which is not a sensitive or control column. {suggest(name, known)}")
    return columns


def _gather_lazily(inputs: Mapping[str, Any], cuts: Cuts, coding: Coding) -> Gathered:
    given = {name: data for name, data in inputs.items() if data is not None}
    if "features" in given or not all(map(is_dask, given.values())):
        raise InputError("With Dask, every input must be a column of one Dask DataFrame, and features= is not used.")
    frames = {name: data if data.ndim == 2 else data.to_frame(data.name or name) for name, data in given.items()}
    marks = () if coding.threshold is None else (coding.threshold,)
    cutoffs = Cutoffs(marks, coding.top, coding.uses_median)
    counts, notes = count_partitions(_keyed(frames, cuts), given.get("sample_weight"), given.get("count"), cutoffs)
    return Gathered(counts, notes=notes)
