"""The options of an audit, which the Python functions and the command share."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypedDict

from fairaudit.analyses import Request
from fairaudit.columns.groups import Punctuation
from fairaudit.core.interpret import Coding
from fairaudit.errors import InputError
from fairaudit.extensions import registry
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
    """Options sorted by the layer that reads them. ``searches`` join the request once the features are read."""

    coding: Coding
    settings: Settings
    request: Request
    searches: Mapping[str, Any]


def resolve(options: Mapping[str, Any], threshold: float | None = None, top: float | None = None) -> Resolved:
    """Check the options, and fill in what follows from them. One that is None takes its default."""
    for name in options.keys() - Options.__annotations__.keys():
        raise TypeError(f"There is no option {name!r}. {suggest(name, Options.__annotations__)}")
    given = {name: value for name, value in options.items() if value is not None}
    if given.get("standard") == "ll144":
        if given.setdefault("favorable", "positive") != "positive":
            raise InputError("Under Local Law 144 the positive outcome is the favourable one. Name it with --positive.")
        given["above_median"] = True
    given |= {"threshold": threshold, "top": top, "metrics": tuple(registry().metrics.values())}
    searches = {name: True for name in ("subgroups", "proxies") if given.pop(name, False)}

    def own(kind: type) -> dict[str, Any]:
        return {field.name: given[field.name] for field in fields(kind) if field.name in given}

    return Resolved(Coding(**own(Coding)), Settings(**own(Settings)), Request(**own(Request)), searches)
