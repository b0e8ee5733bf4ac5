"""A rule model as a table, as lines of text and as a report's description."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from fairaudit.errors import opt, worded
from fairaudit.learning import Description

if TYPE_CHECKING:
    from fairaudit.rules.models import RuleModel

_MAJORITY, _TREND = "against its majority", "against its trend"
#: With more groups than this, the report's table leaves out the figures by group.
_GROUPS_SHOWN = 6


def rule_table(model: "RuleModel") -> pd.DataFrame:
    table: dict[str, Any] = {
        "rule": [*map(str, model.rules), "otherwise" if model.rules else "always"],
        "prediction": [model.classes[label] for label in model.labels],
        "support": model.counts.sum(axis=(1, 2)),
        "precision": model.precision,
        "against_majority": model.against_majority,
        "against_trend": _trends(model),
        "proxies": [
            "; ".join(f"{name} {model.proxies[name]}" for name in features if name in model.proxies)
            for features in (*(rule.features for rule in model.rules), ())
        ],
    }
    for group, name in enumerate(model.group_names):
        table[f"support: {name}"] = model.counts[:, group].sum(axis=1)
        table[f"precision: {name}"] = model.precision_of(model.counts[:, group])
    return pd.DataFrame(table, index=pd.RangeIndex(1, len(model) + 2))


def rule_text(model: "RuleModel") -> str:
    first, later = model.openings
    starts = [f"{later if index else first} {rule} then" for index, rule in enumerate(model.rules)]
    starts.append("else" if model.rules else "always")
    lines = zip(starts, model.labels, _marks(model), strict=True)
    return "\n".join(f"{start} {model.classes[label]}  {mark}".rstrip() for start, label, mark in lines)


def rule_description(model: "RuleModel", notes: Sequence[str]) -> Description:
    table = rule_table(model)
    against, trends, proxies = (table.pop(name) for name in ("against_majority", "against_trend", "proxies"))
    table["prediction"] = (table["prediction"] + " " + _marks(model)).str.rstrip()
    openings = [f"{model.openings[index > 0]} " for index in range(len(model))]
    table["rule"] = table["rule"].radd([*openings, ""]) + np.where(proxies == "", "", " [" + proxies + "]")
    if not 1 < len(model.group_names) <= _GROUPS_SHOWN:
        table = table[["rule", "prediction", "support", "precision"]]
    notes = list(notes)
    if against.any():
        notes.append(
            f"A rule marked “{_MAJORITY}” is wrong on most of its training rows: "
            "it gives up accuracy to meet the constraint."
        )
    if any(trends):
        notes.append(
            f"A condition marked “{_TREND}” points the other way from its feature taken alone. "
            f"For numbers, dates and flags, {worded(opt('monotone'))} forbids that."
        )
    return Description(
        text=rule_text(model),
        columns=[name[0].upper() + name[1:] for name in table.columns],
        rows=table.round(3).astype(object).where(table.notna(), None).to_numpy().tolist(),
        notes=notes,
        size=sum(len(rule.conditions) for rule in model.rules),
        features_per_row=[*(rule.features for rule in model.rules), ()],
    )


def _trends(model: "RuleModel") -> list[str]:
    """For each rule and the default, its conditions that run against their trend, in words."""
    marked = zip(model.rules, model.against_trend, strict=False)
    words = [", ".join(str(rule.conditions[place]) for place in places) for rule, places in marked]
    return words + [""] * (len(model) + 1 - len(words))


def _marks(model: "RuleModel") -> list[str]:
    marks = [
        [_MAJORITY] * bool(against) + [f"{_TREND}: {trend}"] * bool(trend)
        for against, trend in zip(model.against_majority, _trends(model), strict=True)
    ]
    return [f"({'; '.join(own)})" if own else "" for own in marks]
