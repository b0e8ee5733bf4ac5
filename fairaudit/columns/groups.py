"""Which group each row is in: spellings merged, numbers cut into bands, attributes intersected."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import combine, recode
from fairaudit.columns.spelling import as_text, distinct, fold, tidy
from fairaudit.errors import InputError
from fairaudit.wording import quoted

#: The most groups that an attribute or an intersection may have.
MAX_GROUPS = 10_000

#: Up to this many values are always groups, however few people each has and whatever they look like.
_FEW = 20

_SPACED_DIGITS = re.compile(r"\d \d")

Punctuation = Literal["merge", "keep"] | None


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


def encode_attribute(
    name: str,
    column: pd.Series,
    *,
    people: NDArray[Any] | None = None,
    cuts: Sequence[float] = (),
    missing: Collection[object] = (),
    punctuation: Punctuation = None,
) -> Attribute:
    """Read a column as groups. ``people`` is how many each entry stands for, if not one.

    Groups that differ only by punctuation are an error, unless ``punctuation`` says what to do.
    """
    if cuts:
        return _bands(name, column, cuts, missing)
    codes, texts = distinct(column, missing)
    sizes = np.bincount(codes + 1, people, len(texts) + 1)[1:]
    spellings: dict[str, list[int]] = defaultdict(list)
    for i, text in enumerate(texts):
        spellings[fold(text)].append(i)
    _refuse_unless_groups(name, list(spellings), float(sizes.sum()))
    members = list(spellings.values()) if punctuation == "keep" else _twins(name, spellings, texts, punctuation)
    named = {tidy(texts[min(ids, key=lambda i: (-sizes[i], tidy(texts[i])))]): ids for ids in members}
    groups = tuple(sorted(named, key=_natural))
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
            "Use fewer attributes, or --no-intersection (intersection=False)."
        )
    new = np.full(len(example), -1)
    new[order] = np.arange(len(order))
    groups = tuple(
        " × ".join(attribute.groups[code] for attribute, code in zip(attributes, codes, strict=True))
        for codes in combinations[:, order].T
    )
    return Attribute(name, groups, new[ids], parts=tuple(attribute.name for attribute in attributes))


def _bands(name: str, column: pd.Series, cuts: Sequence[float], missing: Collection[object]) -> Attribute:
    if column.dtype.kind in "iuf" and not missing:
        numbers = column.to_numpy(dtype=float, na_value=np.nan)
        codes = np.where(np.isnan(numbers), -1, np.arange(len(numbers)))
    else:
        codes, texts = distinct(column, missing)
        numbers = pd.to_numeric(pd.Series(texts, dtype=object), errors="coerce").to_numpy(dtype=float)
        if np.isnan(numbers).any():
            raise InputError(
                f"{name} is cut into bands, so it must hold numbers, but it has "
                f"{quoted(np.array(texts)[np.isnan(numbers)])}. Name a marker for unknown with --missing."
            )
    edges = sorted({float(cut) for cut in cuts})
    shown = [as_text(edge) for edge in edges]
    middle = [f"{low} < {name} ≤ {high}" for low, high in pairwise(shown)]
    groups = (f"{name} ≤ {shown[0]}", *middle, f"{name} > {shown[-1]}")
    return Attribute(name, groups, recode(codes, np.searchsorted(edges, numbers)))


def _refuse_unless_groups(name: str, values: list[str], people: float) -> None:
    if len(values) <= _FEW:
        return
    numbers = pd.to_numeric([value.replace(",", ".") for value in values[:MAX_GROUPS]], errors="coerce")
    numeric = not np.isnan(numbers).any()
    crowded = len(values) > min(MAX_GROUPS, people / 2)
    if numeric and (crowded or (numbers % 1 != 0).any()):
        low, high = (as_text(float(f"{edge:.3g}")) for edge in np.quantile(numbers, [1 / 3, 2 / 3]))
        raise InputError(
            f"{name} has {len(values):,} different numbers, so it is a continuous number or an identifier, not a "
            f"set of groups. Cut it into bands, as in --sensitive {name}:{low},{high} (cuts= in Python)."
        )
    if crowded:
        raise InputError(
            f"{name} has {len(values):,} different values among {people:,.0f} people, so it looks like an "
            f"identifier. Give --sensitive a column of groups; the limit is {MAX_GROUPS:,}."
        )


def _twins(name: str, spellings: dict[str, list[int]], texts: list[str], punctuation: Punctuation) -> list[list[int]]:
    """The spellings of each group, once those that differ only by punctuation are merged or refused."""
    families: dict[str, list[list[int]]] = defaultdict(list)
    for folded, ids in spellings.items():
        families[_without_punctuation(folded) or folded].append(ids)
    merged = []
    for family in families.values():
        ids = [i for member in family for i in member]
        only_spaces = len({fold(texts[i]).replace(" ", "") for i in ids}) == 1
        if not only_spaces and punctuation != "merge":
            raise InputError(
                f"{name} has groups that differ only by punctuation: {quoted(sorted(texts[m[0]] for m in family))}. "
                "Settle it with --punctuation merge or --punctuation keep (punctuation= in Python)."
            )
        merged.append(ids)
    return merged


def _without_punctuation(text: str) -> str:
    """Drop spaces and marks, but for those that a number needs: -1 is not 1, and 1.5 is not 15."""
    if (bare := text.replace(" ", "")).isalnum() and not _SPACED_DIGITS.search(text):
        return bare
    kept = (
        c
        for i, c in enumerate(text)
        if (c != " " and not unicodedata.category(c).startswith("P"))
        or (text[i + 1 : i + 2].isdigit() and (i == 0 or text[i - 1].isdigit()))
    )
    return "".join(kept)


def _natural(name: str) -> tuple[list[str], str]:
    """A sort key under which 2 comes before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())], name
