"""A request as plain values: for the provenance, and as the plan that reproduces it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairaudit.columns.spelling import as_text
from fairaudit.errors import flag
from fairaudit.metrics import Metric
from fairaudit.spec import Spec
from fairaudit.spec.roles import Condition
from fairaudit.spec.values import ByName, as_values


def recorded(spec: Spec) -> dict[str, Any]:
    """The options that bear on the result and are not at their defaults, by their keys in a plan.

    A file is named without its folder, which stays private.
    """
    options = {}
    for section in (spec, *spec.analyses):
        changed = section.changed()
        for name, declared in section.declared().items():
            # A study switches analyses on, so there it matters that one was switched off.
            switched_off = section is not spec and spec.learners and name in spec.given
            if declared.recorded and (name in changed or switched_off):
                options[flag(name)[2:]] = _typed(name, getattr(section, name))
    return options


def plan_text(data: str, options: Mapping[str, Any]) -> str:
    return "".join(f"{key} = {toml_value(value)}\n" for key, value in {"data": data, **options}.items())


def toml_value(value: Any) -> str:
    if isinstance(value, Mapping):
        return f"{{{', '.join(f'{toml_value(key)} = {toml_value(one)}' for key, one in value.items())}}}"
    # TOML reads JSON's strings, numbers and lists, but JSON leaves some control characters bare.
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(value, ensure_ascii=False))


def _typed(name: str, value: Any) -> Any:
    if name == "params":
        return [f"{at}.{key}={one!r}" for at, own in value.items() for key in own for one in as_values(own[key])]
    if name == "learners":
        return [_plain(one) for one in (value if isinstance(value, Mapping) else as_values(value))]
    return _plain(value)


def _plain(value: Any) -> Any:
    if isinstance(value, ByName):
        numbers = len(value.everywhere) == 1 and not value.named and type(value.everywhere[0]) is float
        pairs = (f"{name}={as_text(one)}" for name, own in value.named.items() for one in own)
        return _plain(value.everywhere[0]) if numbers else [*map(as_text, value.everywhere), *pairs]
    if isinstance(value, Mapping):
        return {str(key): _plain(one) for key, one in value.items()}
    if isinstance(value, tuple | list):
        return list(map(_plain, value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if value is None or isinstance(value, Condition):
        return "none" if value is None else str(value)
    if isinstance(value, Path | Metric):
        return value.name if isinstance(value, Path) else value.key
    return value if isinstance(value, str | int | float) else type(value).__name__
