"""Which group each row is in: spellings merged, numbers cut into bands, attributes intersected."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells, People, distinct_texts
from fairaudit.columns.codes import combine, factorize, recode
from fairaudit.columns.kinds import are_codes
from fairaudit.columns.numbers import looks_numeric, number_of
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import as_text, fold, name_of, natural, tidy, without_punctuation
from fairaudit.columns.unknowns import is_no_group, is_no_number
from fairaudit.errors import InputError, either, opt
from fairaudit.wording import quoted

#: The most groups that an attribute or an intersection may have.
MAX_GROUPS = 10_000

#: Up to this many values are always groups, however few people each has and whatever they look like.
_FEW = 20

_CODE_NAME = re.compile(
    r"(?i)(^|[\W_])(id|code|no|nr|zip|zipcode|postcode|fips|tract|msa|precinct|store|branch|office)$"
)


@dataclass(frozen=True, eq=False)
class Attribute:
    """A division of the rows into groups. ``codes`` index ``groups``, and -1 is unknown.

    ``merged`` gives the spellings of each group that had several, and ``parts`` the attributes that an
    intersection was made of.
    """

    name: str
    groups: tuple[str, ...]
    codes: NDArray[np.int64]
    merged: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    parts: tuple[str, ...] = ()

    def take(self, index: Any) -> "Attribute":
        return replace(self, codes=self.codes[index])


def read_attribute(key: Key, column: pd.Series, cells: Cells, people: People, *, lenient: bool = False) -> Attribute:
    """A column's bands if it is cut, and otherwise its groups."""
    if key.cuts:
        return bands(key.name, cells.numbers(key.name, column, people, key.cuts), key.cuts)
    return encode_attribute(key.name, column, cells, people, lenient=lenient)


def encode_attribute(
    name: str, column: pd.Series, cells: Cells | None = None, people: People = None, *, lenient: bool = False
) -> Attribute:
    """Read a column as groups. ``people`` is how many each entry stands for, if not one.

    What may or may not be a group is an error, unless an option settles it or the reading is ``lenient``.
    """
    cells = cells or Cells()
    kept = {fold(as_text(value)) for value in cells.meaning.keep_groups.of(name)}
    codes, texts = cells.texts(name, column, people, lambda text: text not in kept and is_no_group(text))
    sizes = np.bincount(codes + 1, people, len(texts) + 1)[1:]
    spellings: dict[str, list[int]] = defaultdict(list)
    for i, text in enumerate(texts):
        spellings[fold(text)].append(i)
    if not lenient:
        _refuse_unless_groups(name, list(spellings), float(sizes.sum()), cells)
    if "na" in spellings.keys() - kept and not lenient:
        settle = f"Pass {opt('missing', {name: 'NA'})} if it is unknown, or {opt('keep_groups', {name: 'NA'})} if not"
        raise InputError(
            f"{name} has the value 'NA', which may mean unknown, or be a group such as North America. "
            f"{cells.advise(settle, 'Replace it with None, or with the name in full')}."
        )
    apart = cells.meaning.punctuation == "keep" or (lenient and not cells.meaning.punctuation)
    members = list(spellings.values()) if apart else _twins(name, spellings, texts, cells)
    named = {name_of(texts[min(ids, key=lambda i: (-sizes[i], tidy(texts[i])))]): ids for ids in members}
    groups = tuple(sorted(named, key=natural))
    new = np.empty(len(texts), dtype=np.int64)
    for code, group in enumerate(groups):
        new[named[group]] = code
    variants = {group: tuple(sorted({texts[i] for i in named[group]})) for group in groups}
    return Attribute(name, groups, recode(codes, new), {g: seen for g, seen in variants.items() if len(seen) > 1})


def intersect(attributes: Sequence[Attribute]) -> Attribute:
    """The combinations of groups that occur. A row with any group unknown is unknown."""
    if len(attributes) == 1:
        return attributes[0]
    name = " × ".join(attribute.name for attribute in attributes)
    ids, example = combine((attribute.codes, len(attribute.groups)) for attribute in attributes)
    combinations = np.array([attribute.codes[example] for attribute in attributes])
    order = np.lexsort(combinations[::-1])
    order = order[(combinations[:, order] >= 0).all(axis=0)]
    if len(order) > MAX_GROUPS:
        raise InputError(
            f"{name} has {len(order):,} groups, and the limit is {MAX_GROUPS:,}. "
            f"Use fewer attributes, or {opt('intersection', False)}."
        )
    new = np.full(len(example), -1)
    new[order] = np.arange(len(order))
    groups = tuple(
        " × ".join(attribute.groups[code] for attribute, code in zip(attributes, codes, strict=True))
        for codes in combinations[:, order].T
    )
    return Attribute(name, groups, new[ids], parts=tuple(attribute.name for attribute in attributes))


def bands(name: str, numbers: NDArray[np.float64], cuts: Sequence[float]) -> Attribute:
    """A number cut into groups, each closed at its top."""
    edges = sorted({float(cut) for cut in cuts})
    shown = [as_text(edge) for edge in edges]
    middle = [f"{low} < {name} ≤ {high}" for low, high in pairwise(shown)]
    groups = (f"{name} ≤ {shown[0]}", *middle, f"{name} > {shown[-1]}")
    return Attribute(name, groups, np.where(np.isnan(numbers), -1, np.searchsorted(edges, numbers)))


def is_continuous(name: str, column: pd.Series, cells: Cells) -> bool:
    """Whether a column has too many numbers for strata, and is not one of codes."""
    if name in cells.meaning.as_text or _CODE_NAME.search(re.sub(r"([a-z])([A-Z])", r"\1 \2", name)):
        return False
    if column.dtype.kind in "iuf":
        return _measured(np.asarray(factorize(column)[1], dtype=float))
    texts = [text for text in distinct_texts(column)[1][:20_000] if text and not is_no_number(fold(text))]
    numbers = [text for text in texts if looks_numeric(text)]
    numeric = len(numbers) > 0.9 * len(texts) and not are_codes(numbers, np.ones(len(numbers)))
    return numeric and _measured(np.array([number_of(text) for text in numbers]))


def _measured(values: NDArray[np.float64]) -> bool:
    """Numbers that count off from about 0 may be codes. If they are not, strata adjust for them exactly."""
    if len(values) <= _FEW:
        return False
    return not ((values == np.floor(values)).all() and values.min() >= -1 and values.max() <= 1.1 * len(values))


def _refuse_unless_groups(name: str, values: list[str], people: float, cells: Cells) -> None:
    if len(values) <= _FEW:
        return
    numbers = np.array([number_of(value, "," if "," in value else ".") for value in values[:MAX_GROUPS]])
    crowded = len(values) > min(MAX_GROUPS, people / 2)
    if not np.isnan(numbers).any() and (crowded or (numbers % 1 != 0).any()):
        edges = [float(f"{edge:.3g}") for edge in np.quantile(numbers, [1 / 3, 2 / 3])]
        how = either(opt("sensitive", f"{name}:{','.join(map(as_text, edges))}"), opt("cuts", {name: edges}))
        raise InputError(
            f"{name} has {len(values):,} different numbers, so it is a continuous number or an identifier, not a "
            f"set of groups. Cut it into bands, {cells.advise(f'as in {how}', 'as pandas.cut does')}."
        )
    if crowded:
        raise InputError(
            f"{name} has {len(values):,} different values among {people:,.0f} people, so it looks like an "
            f"identifier. Name a column of groups; the limit is {MAX_GROUPS:,}."
        )


def _twins(name: str, spellings: dict[str, list[int]], texts: list[str], cells: Cells) -> list[list[int]]:
    """The spellings of each group, once those that differ only by punctuation are merged or refused."""
    families: dict[str, list[list[int]]] = defaultdict(list)
    for folded, ids in spellings.items():
        families[without_punctuation(folded) or folded].append(ids)
    merged = []
    for family in families.values():
        ids = [i for member in family for i in member]
        only_spaces = len({fold(texts[i]).replace(" ", "") for i in ids}) == 1
        if not only_spaces and cells.meaning.punctuation != "merge":
            settle = f"Settle it with {opt('punctuation', 'merge')} or {opt('punctuation', 'keep')}"
            raise InputError(
                f"{name} has groups that differ only by punctuation: {quoted(sorted(texts[m[0]] for m in family))}. "
                f"{cells.advise(settle)}."
            )
        merged.append(ids)
    return merged
