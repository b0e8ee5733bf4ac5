"""Where a request meets its source: names become the source's own, and each column gets its key."""

import difflib
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from fairaudit.columns.cells import Cells
from fairaudit.columns.filters import filter_key
from fairaudit.columns.numbers import number_of
from fairaudit.columns.roles import Key, Role
from fairaudit.columns.spelling import as_text, fold
from fairaudit.errors import KEYWORDS, InputError, opt
from fairaudit.extensions import Needs, needs_of
from fairaudit.sources.opening import Named
from fairaudit.sources.source import Source
from fairaudit.spec import Spec
from fairaudit.spec.roles import PERIODS
from fairaudit.spec.values import ByName, as_values
from fairaudit.wording import suggest

_ROLES: tuple[Role, ...] = ("label", "prediction", "score", "sensitive", "control", "by", "weight", "count", "person")
_CUT_ROLES: tuple[Role, ...] = ("sensitive", "control", "label", "prediction")
#: The options that may name a column, and the roles of the columns that each can be about. None is any.
_BY_COLUMN: Mapping[str, tuple[Role, ...] | None] = {
    "cuts": _CUT_ROLES,
    "threshold": ("score",),
    "positive": ("label", "prediction"),
    "blank": ("label", "prediction"),
    "reference": ("sensitive",),
    "group_name": ("sensitive",),
    "keep_groups": None,
    "missing": None,
}


def bind(source: Source, spec: Spec) -> tuple[Spec, list[Key], Needs]:
    """The request in the source's own names, with every default that the source or an analysis implies.

    Also the keys of the columns that play a part, and what the analyses need.
    """
    if isinstance(source, Named):
        spec = _with_dataset(source, spec)
    changes: dict[str, Any] = {}
    cuts = dict(spec.cuts.named)
    for role in _ROLES:
        names = []
        for typed in _names(spec, role):
            name, suffix = _split(source, role, typed)
            names.append(name)
            if suffix and role == "by":
                changes["per"] = suffix
            elif suffix:
                cuts[name] = _numbers(name, typed, suffix)
        changes[role] = tuple(names) if isinstance(getattr(spec, role), tuple) else next(iter(names), None)
    for name in ("drop", "feature", "as_text"):
        changes[name] = tuple(map(source.resolve, getattr(spec, name)))
    changes["where"] = tuple(replace(one, column=source.resolve(one.column)) for one in spec.where)
    for name in _BY_COLUMN.keys() & spec.declared().keys():
        if given := ByName((), cuts) if name == "cuts" else getattr(spec, name):
            changes[name] = _by_column(source, spec, changes, name, given)
    spec = replace(spec, **changes)
    if (needs := needs_of(spec)).defaults or needs.median:
        spec = replace(spec, **needs.defaults, median=spec.median or (needs.median and bool(spec.score)))
    keys = list(dict.fromkeys(_keys(spec)))
    if source.name:
        _refuse_double_roles(keys)
    return spec, keys, needs


def _with_dataset(source: Named, spec: Spec) -> Spec:
    dataset = source.dataset
    spec = replace(
        spec, label=spec.label or dataset.y.name, sensitive=spec.sensitive or dataset.sensitive_features.name
    )
    usual = fold(str(spec.label)) == fold(str(dataset.y.name)) and not spec.positive
    implied = spec.favorable or needs_of(spec).defaults.get("favorable")
    return replace(spec, favorable=dataset.favorable) if usual and not implied else spec


def _names(spec: Spec, role: Role) -> tuple[str, ...]:
    return as_values(getattr(spec, role) or ()) if getattr(spec, role) != "" else ("",)


def _split(source: Source, role: Role, typed: str) -> tuple[str, str]:
    """A column, and what follows its colon: cuts, or a period."""
    name, colon, suffix = typed.rpartition(":")
    if not colon or role not in (*_CUT_ROLES, "by") or fold(typed) in map(fold, source.columns):
        return source.resolve(typed), ""
    if role == "by" and suffix not in PERIODS:
        raise InputError(f"There is no column {typed!r}. To divide dates, add :month, :quarter or :year to its name.")
    return source.resolve(name), suffix or " "


def _numbers(name: str, typed: str, suffix: str) -> tuple[float, ...]:
    cuts = tuple(number_of(cut.strip()) for cut in suffix.split(","))
    if not all(map(math.isfinite, cuts)):
        raise InputError(f"There is no column {typed!r}. To cut a number into bands, write it as {name}:25,60.")
    return cuts


def _by_column(source: Source, spec: Spec, roles: Mapping[str, Any], option: str, given: ByName[Any]) -> ByName[Any]:
    """Text such as ``sex=3`` names a column if the data has one of that name."""
    allowed = _BY_COLUMN[option]
    played = {role: as_values(roles[role] or ()) for role in _ROLES}
    columns = [name for role in allowed for name in played[role]] if allowed else source.columns
    columns = [*columns, *(path.name for path in spec.model if allowed and "prediction" in allowed)]
    known = {KEYWORDS.get(role, role): names for role, names in played.items() if names and not source.name}
    known |= {fold(name): (name,) for name in columns} | {name: (name,) for name in columns}
    everywhere, pairs = [], [(name, value) for name, values in given.named.items() for value in values]
    for value in given.everywhere:
        text = value if isinstance(value, str) else ""
        splits = [(text[:at].strip(), text[at + 1 :].strip()) for at, mark in enumerate(text) if mark == "="]
        named = [
            pair for pair in splits if difflib.get_close_matches(fold(pair[0]), map(fold, source.columns), 1, 0.75)
        ]
        pairs += [pair for pair in named if fold(pair[0]) in known][:1] or named[:1]
        everywhere += [] if named else [value]
    found: dict[str, tuple[Any, ...]] = {}
    for name, value in pairs:
        if (own := known.get(name, known.get(fold(name)))) is None:
            what = f"is not given as {' or '.join(map(opt, allowed))}" if allowed else "is not a column"
            raise InputError(
                f"{opt(option)} names {name!r}, which {what}. {suggest(name, columns) if columns else ''}".strip()
            )
        found |= {column: (*found.get(column, ()), value) for column in own}
    return ByName(tuple(everywhere), found)


def _keys(spec: Spec) -> Iterator[Key]:
    cells = Cells(spec)
    for role in _ROLES:
        for name in _names(spec, role):
            key = Key(role, name, _cuts(spec, role, name), period=spec.per if role == "by" else None)
            if role in ("weight", "count"):
                # A marker such as 3 is about codes. A weight of 3 is a weight, unless the marker names its column.
                marks = tuple(m for m in cells.marker_numbers(name) if name in spec.missing.named or not 0 <= m < 99)
                yield key._replace(marks=marks)
            else:
                thresholds = spec.threshold.of(name) if role == "score" else ()
                yield key._replace(marks=(*thresholds, *cells.marker_numbers(name))) if key.is_number else key
    for key in map(filter_key, spec.where):
        yield key._replace(marks=cells.marker_numbers(key.name)) if key.is_number else key


def _cuts(spec: Spec, role: Role, name: str) -> tuple[float, ...]:
    cuts = spec.cuts.named.get(name, ()) if role in _CUT_ROLES else ()
    if role in ("label", "prediction") and cuts:
        if name in (*spec.sensitive, *spec.control):
            return ()
        if len(cuts) > 1:
            raise InputError(
                f"{name} is positive above one mark, so it cannot be cut at {', '.join(map(as_text, cuts))}."
            )
    return cuts


def _refuse_double_roles(keys: list[Key]) -> None:
    seen: dict[str, Key] = {}
    for key in (key for key in keys if key.role != "filter"):
        other = seen.setdefault(key.name, key)
        # A score may also be a control, as risk bands. Any other double use is a slip.
        if other != key and (other.role, key.role) != ("score", "control"):
            raise InputError(f"{key.name} is given both as {opt(other.role)} and as {opt(key.role)}. Give it one role.")
