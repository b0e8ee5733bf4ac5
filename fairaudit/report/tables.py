"""The audit's own tables as rows, each with its place in the index. Frames and workbooks are made of them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd
from msgspec.structs import asdict

from fairaudit.report.schema import Attribute, Group, Model

Row = tuple[tuple[str, ...], dict[str, Any]]

_FLOATS = ("value", "low", "high", "p_value", "p_adjusted")


def _each(models: Sequence[Model]) -> Iterator[tuple[tuple[str, str], Attribute]]:
    return (((model.name, attribute.name), attribute) for model in models for attribute in model.attributes)


def _floats(record: Any, names: Sequence[str]) -> dict[str, float]:
    return {name: np.nan if (value := getattr(record, name, None)) is None else value for name in names}


def gap_rows(models: Sequence[Model]) -> Iterator[Row]:
    for at, attribute in _each(models):
        for key, gap in attribute.gaps.items():
            ruling = attribute.rulings.get(key)
            why = [ruling.analysis] if ruling else dict.fromkeys(doubt.kind for doubt in gap.doubts)
            yield (
                (*at, key),
                _floats(gap, _FLOATS[:3])
                | {"verdict": gap.verdict, "rate": gap.rate, "pair": gap.pair}
                | {"strongest": gap.evidence and gap.evidence.pair}
                | _floats(gap.evidence, _FLOATS[3:])
                | {"undefined": gap.undefined, "too_small": gap.too_small}
                | {"basis": gap.evidence and gap.evidence.basis, "why": tuple(why)},
            )


def group_rows(models: Sequence[Model]) -> Iterator[Row]:
    return (((*at, group.name), _group(group, one)) for at, one in _each(models) for group in one.groups)


def _group(group: Group, attribute: Attribute) -> dict[str, Any]:
    row: dict[str, Any] = {"n": group.n, "selected": group.selected, **_floats(group, ("tp", "fp", "fn", "tn"))}
    row |= {key: np.nan if rate.value is None else rate.value for key, rate in group.rates.items()}
    if attribute.impact:
        row |= _floats(group, ["impact_ratio"])
        row["below_four_fifths"] = group.impact and group.impact.below_four_fifths
        row["impact_verdict"] = group.impact and group.impact.verdict
    row |= {"unlabelled": group.unlabelled, "unpredicted": group.unpredicted, "set_aside": group.set_aside}
    return row | {f"{key}_verdict": verdict for key, verdict in group.verdicts.items() if key in attribute.gaps}


def rate_rows(models: Sequence[Model]) -> Iterator[Row]:
    for at, attribute in _each(models):
        for group in attribute.groups:
            yield from (
                ((*at, group.name, key), asdict(rate) | _floats(rate, _FLOATS)) for key, rate in group.rates.items()
            )


def unknown_rows(models: Sequence[Model]) -> Iterator[Row]:
    for at, attribute in _each(models):
        rates = attribute.unknown_group.rates if attribute.unknown_group else {}
        yield at, {"unknown": attribute.unknown} | {key: rate.value for key, rate in rates.items()}


def frame(models: Sequence[Model], rows: Callable[[Sequence[Model]], Iterable[Row]], levels: str) -> pd.DataFrame:
    """One of these tables, indexed by its places. A single model has no level."""
    listed, first = list(rows(models)), int(len(models) == 1)
    names = ["model", "attribute", *levels.split()][first:]
    return pd.DataFrame([values for _, values in listed], index=_index([at[first:] for at, _ in listed], names))


def _index(keys: list[tuple[str, ...]], names: list[str]) -> pd.Index:
    """Levels in order of appearance count as sorted, so that ``.loc`` gives no warning of speed."""
    if len(names) == 1:
        return pd.Index([key for (key,) in keys], name=names[0])
    levels = [list(dict.fromkeys(key[depth] for key in keys)) for depth in range(len(names))]
    places = [{name: i for i, name in enumerate(level)} for level in levels]
    codes = [[place[key[depth]] for key in keys] for depth, place in enumerate(places)]
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)
