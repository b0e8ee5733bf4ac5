"""A request's options as the parameters of a learner. ``fit`` and every study pass them on through here."""

from typing import Any

import pandas as pd

from fairaudit.columns.spelling import fold
from fairaudit.core.inequalities import Limit
from fairaudit.errors import InputError, opt
from fairaudit.learning import FairClassifier
from fairaudit.spec import Spec

#: Options that are parameters of the same name. A learner that was given ready-made keeps its own for the rest.
_AS_GIVEN = ("allow_proxies", "holds_on", "class_weight", "min_rule_rows", "favorable", "intersection", "time_limit")


def learner_terms(spec: Spec, features: pd.DataFrame) -> dict[str, Any]:
    """The parameters that every epsilon shares, for a table with a row for each person."""
    changed = {*spec.given, *spec.changed()}
    terms = {name: getattr(spec, name) for name in _AS_GIVEN if name in changed} | {"random_state": spec.seed}
    if kept := [name for name in spec.feature if name in features]:
        terms["keep_features"] = kept
    if spec.monotone:
        names = {fold(name): name for name in features} | {name: name for name in features}
        names |= {place: f"x{place}" for place in spec.monotone if isinstance(place, int) and f"x{place}" in features}
        terms["monotone"] = {names.get(key, names.get(fold(str(key)), key)): way for key, way in spec.monotone.items()}
    if spec.top is not None:
        if spec.top >= len(features):
            raise InputError(f"{opt('top')} asks for {spec.top:,.0f} people of {len(features):,}. Ask for fewer.")
        terms["top"] = spec.top if spec.top < 1 else spec.top / len(features)
    return terms


def limited(spec: Spec, epsilon: float | None) -> dict[str, Any]:
    """The parameters that set the limits. With several, ``epsilon`` is the first's, and the rest keep in proportion."""
    if epsilon is None:
        return {"metric": None, "constraints": None}
    if not spec.constraints:
        return {"metric": spec.metric, "epsilon": epsilon, "constraints": None}
    first = next(iter(spec.constraints.values()))
    share = epsilon / first if first else 1
    return {"constraints": {key: float(f"{share * limit:.12g}") for key, limit in spec.constraints.items()}}


def asked_limits(spec: Spec) -> list[Limit]:
    """The limits at the tightest epsilon of the request. There are none where it has no constraint."""
    epsilon = None if spec.metric is None else spec.sweep[0] or 0.0
    return FairClassifier(favorable=spec.favorable or "positive", **limited(spec, epsilon)).limits()
