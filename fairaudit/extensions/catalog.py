"""What the installed plugins register, gathered one kind at a time and only when that kind is needed."""

import pkgutil
import re
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Any

from fairaudit.errors import FairauditError, InputError, PluginError
from fairaudit.extensions.hooks import Learner, Section
from fairaudit.extensions.loading import (
    ALLOW_LIST,
    HOOKS,
    PLUGIN_FAULTS,
    Failure,
    Plugin,
    explain,
    installed_plugins,
)
from fairaudit.metrics import CELLS, METRICS, RATES, Metric

_TYPES: dict[str, type] = {"learner": Learner, "metric": Metric, "section": Section}

# Names stand in options such as --param NAME.KEY=VALUE, in JSON keys and in HTML ids.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")

# A rate's key stands beside these in each group's entry of the JSON document.
_GROUP_FIELDS = {"name", "n", "selected", "impact_ratio", *CELLS}


class Registry:
    """The learners, metrics and sections of some plugins, and the failures met while gathering them."""

    def __init__(self, plugins: Iterable[Plugin]) -> None:
        self.plugins = tuple(plugins)
        self._failures: dict[Failure, Plugin] = {}
        self._origins: dict[tuple[str, str], Plugin] = {}
        self._hooks: dict[Plugin, dict[str, Callable[[], Any]]] = {}
        self._idle_hooks: dict[Plugin, set[str]] = {}
        for plugin in self.plugins:
            if plugin.allowed:
                try:
                    self._hooks[plugin] = plugin.load()
                except PluginError as error:
                    self._fail(plugin, str(error))

    @cached_property
    def learners(self) -> Mapping[str, Learner]:
        return self._gather("learner", {})

    @cached_property
    def metrics(self) -> Mapping[str, Metric]:
        """The six built-in metrics, then the plugins'."""
        return self._gather("metric", dict(METRICS))

    @cached_property
    def sections(self) -> Mapping[str, Section]:
        return self._gather("section", {})

    @property
    def failures(self) -> list[Failure]:
        """Plugins that did not load, and faults in the kinds that have been gathered so far."""
        return list(self._failures)

    def origin(self, kind: str, name: str) -> Plugin | None:
        """The plugin that registered a "learner", "metric" or "section". None for a built-in metric."""
        getattr(self, f"{kind}s")
        return self._origins.get((kind, name))

    def blame(self, kind: str, name: str, doing: str, error: BaseException) -> Failure:
        """Name the plugin whose learner or section raised. ``doing`` is such as "in fit"."""
        reason = f"failed {doing}: {explain(error)}"
        plugin = self.origin(kind, name)
        if plugin is None:
            return Failure(name, "not installed as a plugin", reason)
        return plugin.failure(reason if name == plugin.name else f"has a {kind}, {name!r}, that {reason}")

    def metric(self, key: str) -> Metric:
        """The metric that the user asked for, or an error that says why there is none."""
        if key not in self.metrics:
            raise self._not_found("metric", key, self.metrics)
        return self.metrics[key]

    def learner(self, name: str) -> Learner:
        """The learner that the user asked for, or an error that says why there is none."""
        if name not in self.learners:
            raise self._not_found("learner", name, self.learners)
        return self.learners[name]

    def load_learner(self, name: str) -> object:
        """The class or instance behind a learner's name, imported if need be."""
        target = self.learner(name).target
        try:
            with redirect_stdout(sys.stderr):
                return pkgutil.resolve_name(target) if isinstance(target, str) else target
        except PLUGIN_FAULTS as error:
            raise PluginError(str(self.blame("learner", name, f"to import {target}", error))) from error

    def _gather(self, kind: str, found: dict[str, Any]) -> dict[str, Any]:
        for plugin in self._hooks:
            for item in self._call(plugin, kind):
                try:
                    name = self._check(kind, item, found)
                except PluginError as error:
                    self._fail(plugin, str(error))
                else:
                    found[name] = item
                    self._origins[kind, name] = plugin
        return found

    def _call(self, plugin: Plugin, kind: str) -> list[Any]:
        hooks = self._hooks[plugin]
        if kind not in hooks:
            return []
        items: list[Any] = []
        try:
            with redirect_stdout(sys.stderr):
                for result in hooks[kind]():
                    many = isinstance(result, Iterable) and not isinstance(result, str)
                    items.extend(result if many else [result])
        except PLUGIN_FAULTS as error:
            self._fail(plugin, f"failed in {HOOKS[kind]}: {explain(error)}")
            return []
        if not items:
            idle = self._idle_hooks.setdefault(plugin, set())
            idle.add(kind)
            if idle == hooks.keys():
                self._fail(plugin, "registers nothing: its hooks return no objects.")
        return items

    def _check(self, kind: str, item: Any, found: Mapping[str, Any]) -> str:
        """Return the name that an object may be registered under, or raise PluginError."""
        if not isinstance(item, _TYPES[kind]):
            raise PluginError(
                f"returns a {type(item).__name__} from {HOOKS[kind]}, which must return "
                f"fairaudit.{_TYPES[kind].__name__} objects."
            )
        name = getattr(item, "key" if kind == "metric" else "name")
        if not isinstance(name, str) or not _NAME.fullmatch(name) or name.lower() in {"all", "none"}:
            raise PluginError(
                f"names a {kind} {name!r}. A name is a letter and then letters, digits, - or _, and is "
                "neither 'all' nor 'none'."
            )
        if name in found:
            owner = self._origins.get((kind, name))
            raise PluginError(
                f"registers the {kind} {name!r}, a name already taken by "
                f"{owner.distribution if owner else 'fairaudit itself'}."
            )
        if isinstance(item, Metric):
            _check_rates(item, found.values())
        return name

    def _fail(self, plugin: Plugin, reason: str) -> None:
        self._failures[plugin.failure(reason)] = plugin

    def _not_found(self, kind: str, name: str, known: Iterable[str]) -> FairauditError:
        for failure, plugin in self._failures.items():
            if plugin.answers_to(name) or f"{kind} {name!r}" in failure.reason:
                return PluginError(str(failure))
        for plugin in self.plugins:
            if plugin.answers_to(name) and not plugin.allowed:
                return InputError(f"Plugin {plugin.name!r} is installed, but {ALLOW_LIST} does not list it.")
        nearest = get_close_matches(name.lower(), list(known), n=1)
        parts = [
            f"There is no {kind} {name!r}.",
            *(f"Did you mean {match!r}?" for match in nearest),
            f"The {kind}s are: {', '.join(known) or 'none'}.",
            *map(str, self._failures),
        ]
        return InputError(" ".join(parts))


def _check_rates(metric: Metric, others: Iterable[Metric]) -> None:
    """Rates are looked up by key, so one key must never stand for two formulas."""
    known = {**{rate.key: rate for other in others for rate in other.rates}, **RATES}
    for rate in metric.rates:
        usable = isinstance(rate.key, str) and _NAME.fullmatch(rate.key) and rate.key not in _GROUP_FIELDS
        if not usable or known.setdefault(rate.key, rate).formula != rate.formula:
            raise PluginError(
                f"gives the metric {metric.key!r} a rate whose key, {rate.key!r}, is not a name or is "
                "already taken by another figure."
            )


@cache
def registry() -> Registry:
    """The registry of the installed plugins. It is built once; ``registry.cache_clear()`` starts afresh."""
    return Registry(installed_plugins())
