"""Readers of options' values. Each takes the command's text as well as Python's and a plan's own types."""

import math
import numbers
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from fairaudit.spec.options import Reader

T = TypeVar("T")


def anything(value: Any) -> Any:
    return value


def text(value: Any) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise ValueError("must be one name or text")
    return str(value)


def path(value: Any) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise ValueError("must name a file")
    return Path(value)


def switch(value: Any) -> bool:
    if isinstance(value, str) or value not in (True, False):
        raise ValueError("must be true or false")
    return bool(value)


def choice(*words: str) -> Reader:
    def read(value: Any) -> str:
        if not isinstance(value, str) or value.lower() not in words:
            raise ValueError(f"must be {' or '.join(map(repr, words))}")
        return value.lower()

    return read


def number(low: float = -math.inf, high: float = math.inf, *, below: bool = False) -> Reader:
    """A number from ``low`` to ``high``, or to just ``below`` it. ``10%`` is 0.1."""
    limits = {"at least": low, "below" if below else "at most": high}
    bounds = [f"{side} {limit:g}" for side, limit in limits.items() if math.isfinite(limit)]

    def read(value: Any) -> float:
        found = math.nan
        if isinstance(value, str | numbers.Number) and not isinstance(value, bool):
            # By its text, so that a float32 of 0.7 is 0.7.
            with suppress(ValueError):
                found = float(str(value).replace("%", "e-2"))
        if not low <= found <= high or (below and found == high):
            raise ValueError(f"must be a number{', ' if bounds else ''}{' and '.join(bounds)}")
        return found

    return read


def whole(low: int, high: float = math.inf) -> Reader:
    def read(value: Any) -> int:
        with suppress(ValueError):
            if (found := number(low, high)(value)).is_integer():
                return int(found)
        raise ValueError(f"must be a whole number from {low} {'up' if high == math.inf else f'to {high:,}'}")

    return read


def as_values(given: Any) -> tuple[Any, ...]:
    """Several values as they are, and anything else, such as a word or an estimator, as one value."""
    many = isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping) and not hasattr(given, "fit")
    return tuple(given.tolist() if hasattr(given, "tolist") else given) if many else (given,)


def several(read: Reader) -> Reader:
    """One value or a list of them, as a tuple without repeats."""
    return lambda given: tuple(dict.fromkeys(map(read, as_values(given))))


@dataclass(frozen=True)
class ByName(Generic[T]):
    """Values that apply everywhere, and values for one column or check: ``0.1`` and ``sp=0.02``."""

    everywhere: tuple[T, ...] = ()
    named: Mapping[str, tuple[T, ...]] = field(default_factory=dict)

    def of(self, name: str) -> tuple[T, ...]:
        """A name's own values, or else those that apply everywhere."""
        return self.named.get(name, self.everywhere)

    def one(self, name: str) -> T | None:
        return next(iter(self.of(name)), None)

    def typed(self) -> list[Any]:
        """The values as the command and a plan take them."""
        return [*self.everywhere, *(f"{name}={one}" for name, values in self.named.items() for one in values)]

    def __bool__(self) -> bool:
        return bool(self.everywhere or self.named)


def by_name(read: Reader, *, single: bool = False, split: bool = False) -> Reader:
    """A value, a list, or a dict by name. With ``single``, each name takes one value.

    With ``split``, the text ``NAME=VALUE`` is a pair. Where a value may itself hold ``=``, as ``<=50K`` does, only the
    data's column names can tell, so such text stays whole until the request meets its source.
    """

    def gather(given: Any) -> ByName[Any]:
        if isinstance(given, ByName):
            return given
        found: dict[str | None, dict[Any, None]] = {}
        for entry in as_values(given):
            pairs: Iterable[tuple[Any, Any]] = entry.items() if isinstance(entry, Mapping) else [(None, entry)]
            if split and isinstance(entry, str) and "=" in entry:
                pairs = [entry.rpartition("=")[::2]]
            for name, own in pairs:
                key = None if name is None else str(name).strip()
                found.setdefault(key, {}).update(dict.fromkeys(map(read, as_values(own))))
        if single and any(len(values) > 1 for values in found.values()):
            raise ValueError("takes one value, or one for each name as NAME=VALUE")
        return ByName(tuple(found.pop(None, ())), {str(name): tuple(values) for name, values in found.items()})

    return gather
