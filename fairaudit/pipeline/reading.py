"""Read a source as a request asks: counted, or by row with its features."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells
from fairaudit.columns.numbers import BadCell
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import fold
from fairaudit.core.counts import Counts
from fairaudit.core.interpret import Interpreted, in_order_of_content, interpret
from fairaudit.core.people import Decisions, People
from fairaudit.core.provenance import Marker, Provenance
from fairaudit.extensions import Needs
from fairaudit.pipeline.features import feature_keys, typed_features
from fairaudit.pipeline.models import Askable, asking, with_saved_models
from fairaudit.pipeline.recording import plan_text, recorded
from fairaudit.pipeline.repeats import repeats
from fairaudit.sources.opening import Named
from fairaudit.sources.source import Source
from fairaudit.spec import Spec


@dataclass(frozen=True, eq=False)
class Data:
    """What was read. Each table has a row for each entry of ``people``.

    Attributes:
        features: The columns that have no other role, less identifiers. None unless they were needed.
        identifiers: The columns that were left out of the features for naming people or rows.
        columns: The columns that analyses asked for by name, or that a model reads, as they came.
        entries: Each entry's row in the source, where entries are rows.
        classes: The negative and the positive label as a model should predict them, where both occur.
    """

    people: People
    models: Sequence[Decisions]
    provenance: Provenance
    features: pd.DataFrame | None
    identifiers: pd.DataFrame
    columns: Mapping[str, pd.Series]
    entries: NDArray[np.int64]
    classes: Sequence[Any]


@contextmanager
def locating(source: Source) -> Iterator[None]:
    """Say where in the source a bad cell is."""
    try:
        yield
    except BadCell as cell:
        raise cell.at(source.locate(cell.column, cell.text)) from None


def read(
    source: Source,
    spec: Spec,
    keys: list[Key],
    needs: Needs,
    live: Mapping[str, Askable] | None = None,
    sort: bool = True,
) -> Data:
    """``live`` are the caller's own models, by the name of their decisions. With ``sort``, features fix the order."""
    with locating(source):
        featured = feature_keys(source, spec, keys) if needs.features or spec.learners else None
        asked = {name: Key("feature", source.resolve(name)) for name in needs.columns}
        models, meaning, notes = dict(live or {}), spec, list[str]()
        if featured is not None or needs.by_row or spec.person or spec.model:
            raw = source.rows(list(dict.fromkeys([*keys, *(featured or ()), *asked.values()])), spec)
            counts = Counts.by_row({key: raw[key] for key in keys})
            if spec.model:
                counts, meaning, models, notes = with_saved_models(source, spec, counts)
        else:
            raw, counts = {}, source.count(keys, spec)
        cells = Cells(meaning, source.usual_decimal)
        found = interpret(counts, meaning, cells)
        entries = np.arange(len(counts)) if found.entries is None else found.entries
        features, identifiers, columns = None, pd.DataFrame(), {}
        if featured is not None:
            held = {key.name: _rows(raw[key], found.entries) for key in featured}
            features, identifiers = typed_features(held, len(entries), source.written, spec, cells, bool(live))
            notes += [
                f"{name} only names the people or the rows, so it is not a feature." for name in identifiers if sort
            ]
        cells.refuse_ambiguous_markers()
        if sort and features is not None:
            found, order = in_order_of_content(found, [features[name] for name in sorted(features, key=fold)])
            features, identifiers = (table.iloc[order].reset_index(drop=True) for table in (features, identifiers))
            entries = entries[order]
        columns = {name: _rows(raw[key], entries) for name, key in asked.items()}
        if features is not None and models:
            found, more = asking(found, models, counts, entries, features)
            columns |= more
        cautions = repeats(source, spec, keys)
    provenance = _provenance(source, spec, found, cells, notes, cautions)
    classes = _classes(found.people, counts, entries, source.written) if spec.learners else ()
    return Data(found.people, found.models, provenance, features, identifiers, columns, entries, classes)


def _rows(column: pd.Series, entries: NDArray[np.int64] | None) -> pd.Series:
    return (column if entries is None else column.iloc[entries]).reset_index(drop=True)


def _provenance(
    source: Source,
    spec: Spec,
    found: Interpreted,
    cells: Cells,
    notes: list[str],
    repeated: tuple[list[str], list[str]],
) -> Provenance:
    dataset = source.dataset if isinstance(source, Named) else None
    usual = dataset and spec.label == dataset.y.name and not spec.positive
    options = recorded(spec)
    return Provenance(
        name=source.name,
        sha256=source.sha256,
        notes=(*source.notes, *notes, *repeated[0]),
        cautions=tuple(repeated[1]),
        credit=dataset.credit if dataset else None,
        phrases=dataset.outcome if dataset and usual else None,
        options=options,
        plan=source.name and plan_text("-" if source.name == "standard input" else source.name, options),
        markers=tuple(Marker(*place, *how) for place, how in sorted(cells.unknown.items()) if how[0]),
        filters=tuple(found.filters),
        sides=tuple(found.sides),
    )


def _classes(people: People, counts: Counts, entries: NDArray[np.int64], written: bool) -> list[Any]:
    """A caller's labels keep their own type. A file's are whole numbers or true and false if they are spelt so."""
    words = people.words
    if people.label is None or words is None or words.negative is None or words.positive is None:
        return []
    [(key, column)] = counts.of_role("label").items()
    if not (written or key.cuts):
        sides = [column.iloc[entries[people.label == side]].value_counts() for side in (0, 1)]
        commonest = [side.index.tolist()[0] if len(side) else None for side in sides]
        if all(
            one is not None and " or " not in word
            for one, word in zip(commonest, (words.negative, words.positive), strict=True)
        ):
            return commonest
    spelt = [words.negative, words.positive]
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})", fold(word)) for word in spelt):
        return [int(fold(word)) for word in spelt]
    return [word.lower() == "true" for word in spelt] if set(map(str.lower, spelt)) == {"true", "false"} else spelt
