"""A caller's columns as a source, with the options that name them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.columns.frames import align
from fairaudit.columns.roles import Role
from fairaudit.columns.schema import feature_frame
from fairaudit.errors import KEYWORDS, InputError
from fairaudit.sources.cluster import is_dask
from fairaudit.sources.memory import Memory
from fairaudit.sources.partitions import Partitions
from fairaudit.wording import suggest

_SEVERAL: tuple[Role, ...] = ("prediction", "score", "sensitive", "control")
_SINGLE: tuple[Role, ...] = ("label", "by", "weight", "count", "person")
_ROLES: dict[str, Role] = {KEYWORDS.get(role, role): role for role in (*_SEVERAL, *_SINGLE)} | {"features": "feature"}


def as_source(inputs: Mapping[str, Any], options: Mapping[str, Any]) -> tuple[Memory, dict[str, Any]]:
    """``inputs`` are named as ``audit``'s parameters. Any but the label and decisions may name columns of features."""
    given = {name: data for name, data in inputs.items() if data is not None}
    if "sensitive_features" not in given:
        raise InputError("sensitive_features must give each row's group.")
    if lazy := any(map(is_dask, given.values())):
        if not all(map(is_dask, given.values())):
            raise InputError("With Dask, every input must be a column of one Dask DataFrame.")
        frames = {name: data if data.ndim == 2 else data.to_frame(data.name or name) for name, data in given.items()}
    else:
        frames = _aligned(given)
    held: dict[tuple[Role, str], Any] = {}
    named = dict(options)
    for parameter, frame in frames.items():
        role, names = _ROLES[parameter], list(frame.columns)
        if (not names and role != "feature") or len(set(names)) < len(names) or (role in _SINGLE and len(names) > 1):
            wanted = "one column" if role in _SINGLE else "columns with different names"
            raise InputError(f"{parameter} must have {wanted}, but it has {names}.")
        # Options are by column, so a label that has its own must not share a name with the decisions.
        apart = role == "label" and any(
            isinstance(one, Mapping) and {"y_true", "y_pred"} & {*one} for one in options.values()
        )
        shared = apart and any(names[0] in other.columns for name, other in frames.items() if name == "y_pred")
        own = {parameter if shared else str(name): frame[name] for name in names}
        held |= {(role, name): column for name, column in own.items()}
        named |= {} if role == "feature" else {role: tuple(own) if role in _SEVERAL else next(iter(own))}
    return (Partitions if lazy else Memory)(held), named


def _aligned(given: dict[str, Any]) -> dict[str, pd.DataFrame]:
    if (X := given.get("features")) is None:
        return align(given)
    frame = X.to_frame() if isinstance(X, pd.Series) else feature_frame(X)[0]
    named = {parameter: name for parameter, name in given.items() if isinstance(name, str)}
    for name in (name for name in named.values() if name not in frame):
        raise InputError(f"X has no column {name!r}. {suggest(name, frame)}")
    # Only the caller's own index is matched with the other inputs'.
    rows = frame.iloc[:, :0] if isinstance(X, pd.DataFrame | pd.Series) else np.empty((len(frame), 0))
    others = align({parameter: one for parameter, one in given.items() if parameter not in named} | {"features": rows})
    return others | {parameter: frame[[name]] for parameter, name in named.items()} | {"features": frame}
