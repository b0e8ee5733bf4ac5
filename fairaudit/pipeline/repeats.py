"""Notice people who have several rows. Intervals that take each row for a person are then too narrow."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from fairaudit.columns.codes import combine, factorize
from fairaudit.columns.identifiers import named_like_identifier
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.filtering import apply_filters
from fairaudit.errors import InputError, opt, worded
from fairaudit.sources.memory import Counted, Memory
from fairaudit.sources.source import Source
from fairaudit.spec import Spec

#: So many first rows are looked at: for identifiers, and in so many columns for whole rows.
_IDENTIFIER_ROWS = 100_000
_WHOLE_ROWS, _MOST_COLUMNS = 5_000, 30
#: From this share of the rows up, repeats change the intervals enough to doubt a verdict.
_MANY = 0.05
_DOUBT = "Each row was taken for a different person, so the results look surer than they are."


def repeats(source: Source, spec: Spec, keys: Sequence[Key]) -> tuple[list[str], list[str]]:
    """Notes for the analyst, and cautions for every reader. Stacked parts and counted rows repeat by design."""
    if spec.person or spec.count or spec.by or isinstance(source, Counted):
        return [], []
    played = {key.name for key in keys}
    others = [Key("copy", name) for name in source.columns if name not in played]
    if isinstance(source, Memory) and not others:
        return [], []
    # A column that nobody asked for must not stop the audit, however odd it is.
    with suppress(InputError):
        named = [key for key in others if named_like_identifier(key.name) and "name" not in key.name.lower()]
        for key, column in _first_rows(source, spec, keys, named[:5], _IDENTIFIER_ROWS).items():
            codes = factorize(column)[0]
            sizes = np.bincount(codes + 1)[1:]
            if len(sizes) >= 20 and len(sizes) < sizes.sum() <= 25 * len(sizes):
                scope = f" among the first {len(codes):,}" * (len(codes) == _IDENTIFIER_ROWS)
                found = f"{key.name} repeats: {len(sizes):,} values have {sizes.sum():,} rows{scope}."
                note = worded(f"{found} If they are people, pass {opt('person', key.name)}.")
                return [note], [f"{found} {_DOUBT}"] * bool(1 - len(sizes) / sizes.sum() >= _MANY)
        if others or spec.score:
            whole = [*(key for key in keys if key.role != "filter"), *others][:_MOST_COLUMNS]
            if (share := _copied(list(_first_rows(source, spec, keys, whole, _WHOLE_ROWS).values()))) >= 2 * _MANY:
                found = f"About {share:.0%} of the rows repeat another row exactly."
                return [worded(f"{found} Remove the copies, or say whose each row is with {opt('person')}.")], [
                    f"{found} {_DOUBT}"
                ]
    return [], []


def _first_rows(
    source: Source, spec: Spec, keys: Sequence[Key], wanted: Sequence[Key], rows: int
) -> dict[Key, pd.Series]:
    if not wanted:
        return {}
    filters = [key for key in keys if key.role == "filter"]
    counts = Counts.by_row(source.rows([*wanted, *filters], spec, rows))
    if filters:
        counts = counts.take(apply_filters(counts, spec, source.usual_decimal)[0])
    return {key: counts.keys[key] for key in wanted}


def _copied(columns: Sequence[pd.Series]) -> float:
    """The share of rows that are copies, or 0 if rows say so little that different people would often match."""
    coded = [(codes, len(values)) for codes, values in map(factorize, columns)]
    ids, example = combine(coded)
    rng = np.random.default_rng(0)
    shuffled = combine((rng.permutation(codes[example]), size) for codes, size in coded)[1]
    telling = (
        len(example) >= 50
        and len(shuffled) >= 0.99 * len(example)
        and max(size for _, size in coded) >= len(example) / 4
    )
    return 1 - len(example) / len(ids) if telling else 0.0
