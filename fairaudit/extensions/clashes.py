"""What a plugin registers must be well formed, and must not take a name that stands for something else."""

import re
from collections.abc import Collection, Iterable

from fairaudit.errors import KEYWORDS, PluginError, flag
from fairaudit.extensions.hooks import Analysis
from fairaudit.extensions.loading import PLUGIN_FAULTS, explain
from fairaudit.metrics import CELLS, RATES, Metric
from fairaudit.spec import Options, Spec

# Names stand in options such as --param NAME.KEY=VALUE, in JSON keys and in HTML ids.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")

# A rate's key stands beside these in each group's entry of the JSON document.
_GROUP_FIELDS = {"name", "n", "selected", "impact_ratio", *CELLS}

# Arguments of the functions and the command that are not options of the request.
_ARGUMENTS = {"X", "y", "features", "counts", "progress", "random_state", "n_jobs", "data", "config", "help"}


def is_name(name: object) -> bool:
    return isinstance(name, str) and bool(_NAME.fullmatch(name)) and name.lower() not in {"all", "none"}


def check_rates(metric: Metric, others: Iterable[Metric]) -> None:
    """Rates are looked up by key, so one key must never stand for two formulas."""
    known = {**{rate.key: rate for other in others for rate in other.rates}, **RATES}
    for rate in metric.rates:
        usable = is_name(rate.key) and rate.key not in _GROUP_FIELDS
        if not usable or known.setdefault(rate.key, rate).formula != rate.formula:
            raise PluginError(
                f"gives the metric {metric.key!r} a rate whose key, {rate.key!r}, is not a name or is "
                "already taken by another figure."
            )


def check_analysis(analysis: Analysis, others: Collection[Analysis], metrics: Iterable[str]) -> None:
    """Every audit builds the options and asks for the needs, so neither may fail when no option is given."""
    about = f"gives the analysis {analysis.name!r}"
    if not (isinstance(analysis.options, type) and issubclass(analysis.options, Options)):
        raise PluginError(f"{about} options that are not a subclass of fairaudit.spec.Options.")
    try:
        analysis.options()
        analysis.needs(Spec())
    except PLUGIN_FAULTS as error:
        raise PluginError(f"{about} options or needs that fail at their defaults: {explain(error)}") from error

    taken = {*Spec.declared(), *KEYWORDS.values(), *_ARGUMENTS}
    taken.update(*(other.options.declared() for other in others if other.options is not analysis.options))
    flags = set(map(flag, taken))
    for name in analysis.options.declared():
        if flag(name) in flags:
            raise PluginError(f"{about} the option {name!r}, a name that is already taken.")

    keys = {"impact", *metrics}.union(*(other.checks for other in others))
    if not isinstance(analysis.checks, tuple | list):
        raise PluginError(f"{about} checks that are not a tuple of keys.")
    for key in analysis.checks:
        if not is_name(key) or key in keys:
            raise PluginError(f"{about} a check whose key, {key!r}, is not a name or is already taken.")
