"""Keep the entries that meet the request's conditions, and count whom each one removed."""

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells
from fairaudit.columns.filters import filter_key, meets
from fairaudit.columns.groups import MAX_GROUPS, read_attribute
from fairaudit.core.counts import Counts
from fairaudit.core.provenance import Filter, Removed
from fairaudit.errors import InputError, opt
from fairaudit.spec import Spec


def apply_filters(counts: Counts, spec: Spec, usual_decimal: str | None) -> tuple[NDArray[np.int64], list[Filter]]:
    """The entries that are kept. A filter can hide a disparity, so its removals are counted by group."""
    cells, people = Cells(spec, usual_decimal), counts.totals.people
    sensitive = counts.of_role("sensitive").items()
    attributes = [read_attribute(key, column, cells, people, lenient=True) for key, column in sensitive]
    columns = {key._replace(marks=()): column for key, column in counts.of_role("filter").items()}
    kept, filters = np.arange(len(counts)), []
    for condition in spec.where:
        # An earlier filter may have removed the rows that this one could not read.
        passing = meets(condition, columns[filter_key(condition)], kept, cells)
        reached, gone = people[kept], people[kept] * ~passing
        groups = []
        for attribute in (one for one in attributes if len(one.groups) <= MAX_GROUPS):
            sums = (np.bincount(attribute.codes[kept] + 1, part, len(attribute.groups) + 1) for part in (reached, gone))
            rows = list(zip((None, *attribute.groups), *sums, strict=True))
            groups += [Removed(attribute.name, name, int(n), int(lost)) for name, n, lost in rows[1:] + rows[:1] if n]
        shown = f"{condition.column} {condition.operator} {condition.text or '(empty)'}"
        filters.append(Filter(shown, int(reached.sum()), int(gone.sum()), groups))
        kept = kept[passing]
        if not len(kept):
            raise InputError(f"No row is left after {opt('where', str(condition))}.")
    return kept, filters
