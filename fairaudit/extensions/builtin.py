"""The analyses that come with fairaudit, registered by the hook that any plugin uses, in the report's order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fairaudit.errors import InputError, opt
from fairaudit.extensions.hooks import Analysis, Needs, hookimpl
from fairaudit.spec import Options, Spec, option, values

#: The gate's key for a change for the worse.
WORSE = "worse"


def _audit(given: Any) -> Any:
    return given if hasattr(given, "unmet") else values.path(given)


def _detail(help: str, metavar: str) -> Any:
    return option(None, values.text, f"For ll144: {help}.", metavar)


@dataclass(frozen=True, kw_only=True)
class Particulars(Options):
    auditor: str | None = option(None, values.text, "Who made the audit.", "NAME")
    audit_date: str | None = option(None, values.text, "When it was made.", "DATE")
    distribution_date: str | None = _detail("when the tool was first used", "DATE")
    data_source: str | None = _detail("where the data came from", "TEXT")
    data_explanation: str | None = _detail("what the data covers, and why it was used", "TEXT")
    exclusion_reason: str | None = _detail("why small categories were left out", "TEXT")


@dataclass(frozen=True, kw_only=True)
class SubgroupOptions(Options):
    subgroups: bool = option(False, values.switch, "Search the features for where the gap is widest.")


@dataclass(frozen=True, kw_only=True)
class ProxyOptions(Options):
    proxies: bool = option(False, values.switch, "Rank the features by how well they give away the group.")


@dataclass(frozen=True, kw_only=True)
class ChangeOptions(Options):
    baseline: Any = option(None, _audit, "Compare each group with this earlier audit's JSON.", "FILE")


@dataclass(frozen=True, kw_only=True)
class DriverOptions(Options):
    drivers: bool = option(False, values.switch, "Split the gap among the features.")
    drivers_of: str = option("sp", values.choice("sp", "eopp", "pe"), "Which gap to split.", "sp|eopp|pe")


def _ll144(spec: Spec) -> Needs | None:
    given = spec.section(Particulars).changed().keys() - {"auditor", "audit_date"} | spec.changed().keys() & {"summary"}
    if given and not spec.standard:
        raise InputError(f"{opt(min(given))} needs {opt('standard', 'll144')}.")
    if "exclusion_reason" in given and not spec.exclude_small:
        raise InputError(f"{opt('exclusion_reason')} needs {opt('exclude_small', True)}.")
    return Needs(defaults={"favorable": "positive"}, median=True) if spec.standard else None


def _search(options: type[Options], name: str) -> Callable[[Spec], Needs | None]:
    """A study has the features at hand, so it searches them unless it is told not to."""

    def needs(spec: Spec) -> Needs | None:
        wanted = getattr(spec.section(options), name) or (spec.learners and name not in spec.given)
        return Needs(features=True) if wanted else None

    return needs


def _ours(name: str, title: str, function: str, summary: str, **more: Any) -> Analysis:
    template = f'{{% include "analysis_{name}.html.j2" %}}'
    return Analysis(name, title, f"fairaudit.analyses.{name}:{function}", summary, template=template, **more)


@hookimpl
def fairaudit_analyses() -> list[Analysis]:
    return [
        _ours(
            "ll144",
            "Local Law 144 bias audit",
            "bias_audit",
            "The tables that New York City's rule asks for",
            options=Particulars,
            needs=_ll144,
            leads=True,
            example={"standard": "ll144"},
        ),
        _ours(
            "change",
            "Change since the baseline",
            "compare_with_baseline",
            "Which groups have fallen behind since a stored audit",
            options=ChangeOptions,
            needs=lambda spec: Needs() if spec.section(ChangeOptions).baseline else None,
            checks=(WORSE,),
            example={"baseline": lambda audit: audit},
        ),
        _ours(
            "parts",
            "The groups across the parts",
            "compare_parts",
            "Each group's trend over periods, or its standing in each job",
            charts={"trend": "fairaudit.analyses.charts:trend"},
        ),
        _ours("comparison", "Side by side", "compare_own", "Which differences between models exceed chance"),
        _ours("scores", "Scores", "examine_scores", "Ranking, calibration, and the gaps at every threshold"),
        _ours("unknowns", "People of unknown group", "bound_unknowns", "The best and the worst that they could hide"),
        _ours("strata", "Like with like", "compare_within", "The gaps within the strata of a control"),
        _ours("adjusted", "Adjusted for numbers", "adjust", "The gaps at equal values of the numeric controls"),
        _ours(
            "drivers",
            "What drives the gap",
            "find_drivers",
            "Each feature's contribution to a gap",
            options=DriverOptions,
            needs=lambda spec: Needs(features=True) if spec.section(DriverOptions).changed() else None,
            charts={"contributions": "fairaudit.analyses.charts:contributions"},
            example={"drivers": True},
        ),
        _ours(
            "subgroups",
            "Hidden subgroups",
            "find_subgroups",
            "Where the gap is widest, and which parts of a group fare worst",
            options=SubgroupOptions,
            needs=_search(SubgroupOptions, "subgroups"),
            example={"subgroups": True},
        ),
        _ours(
            "proxies",
            "Proxies",
            "find_proxies",
            "The features that give away a person's group",
            options=ProxyOptions,
            needs=_search(ProxyOptions, "proxies"),
            example={"proxies": True},
        ),
    ]
