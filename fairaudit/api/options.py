"""The options of an audit, which the Python functions and the command share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict

from fairaudit.columns.groups import Punctuation
from fairaudit.core.interpret import Coding
from fairaudit.extensions import needs_of, option_classes, registry
from fairaudit.spec import Spec
from fairaudit.spec.settings import Favorable, Settings
from fairaudit.wording import suggest


class Options(TypedDict, total=False):
    """Keyword options of every audit function. ``fairaudit.audit`` describes them."""

    positive: object
    missing: Collection[object]
    punctuation: Punctuation
    intersection: bool
    favorable: Favorable
    tolerance: float
    confidence: float
    min_group_size: int
    standard: Literal["ll144"] | None
    auditor: str | None
    audit_date: str | None
    distribution_date: str | None
    data_source: str | None
    exclude_small: bool
    exclusion_reason: str | None
    subgroups: bool
    proxies: bool
    seed: int


@dataclass(frozen=True)
class Resolved:
    """Options sorted by the layer that reads them."""

    coding: Coding
    settings: Settings
    spec: Spec


def resolve(options: Mapping[str, Any], threshold: float | None = None, top: float | None = None) -> Resolved:
    """Check the options, and fill in what follows from them. One that is None takes its default."""
    added = {"learners", *Settings.declared()}.union(*(section.declared() for section in option_classes()))
    for name in options.keys() - Options.__annotations__.keys() - added:
        raise TypeError(f"There is no option {name!r}. {suggest(name, Options.__annotations__)}")
    given = {name: value for name, value in options.items() if value is not None or name == "max_ratio"}
    asked = {name: given[name] for name in given.keys() & {"seed", *added, *Settings.declared()}}
    needs = needs_of(Spec.of(asked, option_classes(), registry().metrics.values()))
    spec = Spec.of({**asked, **needs.defaults}, option_classes(), registry().metrics.values())
    given |= {"threshold": threshold, "top": top, "above_median": needs.median}

    def own(kind: type) -> dict[str, Any]:
        return {field.name: given[field.name] for field in fields(kind) if field.name in given}

    return Resolved(Coding(**own(Coding)), spec, spec)
