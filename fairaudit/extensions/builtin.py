"""The analyses that come with fairaudit, registered by the hook that any plugin uses, in the report's order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from fairaudit.errors import InputError, opt
from fairaudit.extensions.hooks import Analysis, Needs, hookimpl
from fairaudit.spec import Options, Spec, option, values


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
    subgroups: bool = option(False, values.switch, "Search the features for subgroups that fare differently.")


@dataclass(frozen=True, kw_only=True)
class ProxyOptions(Options):
    proxies: bool = option(False, values.switch, "Rank the features by how well they give away the group.")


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
        _ours("comparison", "Side by side", "compare_own", "Which differences between models exceed chance"),
        _ours("scores", "Scores", "examine_scores", "Ranking, calibration, and the gaps at every threshold"),
        _ours("unknowns", "People of unknown group", "bound_unknowns", "The best and the worst that they could hide"),
        _ours("strata", "Like with like", "compare_within", "The gaps within the strata of a control"),
        _ours(
            "subgroups",
            "Hidden subgroups",
            "find_subgroups",
            "Subgroups that fare differently, confirmed on held-out people",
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
