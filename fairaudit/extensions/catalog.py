"""What the installed plugins register, gathered one kind at a time and only when that kind is needed."""

import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from contextlib import redirect_stdout
from difflib import get_close_matches
from functools import cache, cached_property
from typing import Any, cast

from fairaudit.errors import InputError, PluginError
from fairaudit.extensions.clashes import check_analysis, check_rates, is_name
from fairaudit.extensions.hooks import Analysis, Learner, Section
from fairaudit.extensions.loading import (
    ALLOW_LIST,
    HOOKS,
    PLUGIN_FAULTS,
    PLURALS,
    Failure,
    Plugin,
    explain,
    installed_plugins,
)
from fairaudit.metrics import METRICS, Metric

_TYPES: dict[str, type] = {"learner": Learner, "metric": Metric, "section": Section, "analysis": Analysis}


class Registry:
    """The learners, metrics, sections and analyses of some plugins, and the failures met while gathering them."""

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

    @cached_property
    def analyses(self) -> Mapping[str, Analysis]:
        """In the report's order: the built-in ones, then the plugins'."""
        return self._gather("analysis", {})

    @property
    def failures(self) -> list[Failure]:
        """Plugins that did not load, and faults in the kinds that have been gathered so far."""
        return list(self._failures)

    def origin(self, kind: str, name: str) -> Plugin | None:
        """The plugin that registered a "learner", "metric", "section" or "analysis". None for a built-in metric."""
        getattr(self, PLURALS[kind])
        return self._origins.get((kind, name))

    def built_in(self, analysis: str) -> bool:
        """Whether an analysis is fairaudit's own. A fault in one of those is a bug, and must not be passed over."""
        origin = self.origin("analysis", analysis)
        return origin is not None and origin.built_in

    def blame(self, kind: str, name: str, doing: str, error: BaseException) -> Failure:
        """Name the plugin whose learner, section or analysis raised. ``doing`` is such as "in fit"."""
        reason = f"failed {doing}: {explain(error)}"
        plugin = self.origin(kind, name)
        if plugin is None:
            return Failure(name, "not installed as a plugin", reason)
        one = f"{'an' if kind == 'analysis' else 'a'} {kind}"
        return plugin.failure(reason if name == plugin.name else f"has {one}, {name!r}, that {reason}")

    def find(self, kind: str, name: str) -> Any:
        """What the user asked for by name, or an error that says why there is none."""
        known = getattr(self, PLURALS[kind])
        if name not in known:
            self.raise_failure_of(name, kind)
            nearest = get_close_matches(name.lower(), list(known), n=1)
            parts = [
                f"There is no {kind} {name!r}.",
                *(f"Did you mean {match!r}?" for match in nearest),
                f"The {PLURALS[kind]} are: {', '.join(known) or 'none'}.",
                *map(str, self._failures),
            ]
            raise InputError(" ".join(parts))
        return known[name]

    def metric(self, key: str) -> Metric:
        return cast(Metric, self.find("metric", key))

    def learner(self, name: str) -> Learner:
        return cast(Learner, self.find("learner", name))

    def raise_failure_of(self, name: str, kind: str | None = None) -> None:
        """Raise if the plugin of this name is broken or switched off, or if a ``kind`` of this name failed."""
        for failure, plugin in self._failures.items():
            if plugin.answers_to(name) or (kind and f"{kind} {name!r}" in failure.reason):
                raise PluginError(str(failure))
        for plugin in self.plugins:
            if plugin.answers_to(name) and not plugin.allowed:
                raise InputError(f"Plugin {plugin.name!r} is installed, but {ALLOW_LIST} does not list it.")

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
        if not is_name(name):
            raise PluginError(
                f"names a {kind} {name!r}. A name is a letter and then letters, digits, - or _, and is "
                "neither 'all' nor 'none'."
            )
        if name in found:
            owner = self._origins.get((kind, name))
            raise PluginError(
                f"registers the {kind} {name!r}, a name already taken by "
                f"{owner.distribution if owner and not owner.built_in else 'fairaudit itself'}."
            )
        if isinstance(item, Metric):
            check_rates(item, found.values())
        if isinstance(item, Analysis):
            check_analysis(item, found.values(), self.metrics)
        return str(name)

    def _fail(self, plugin: Plugin, reason: str) -> None:
        self._failures[plugin.failure(reason)] = plugin


@cache
def registry() -> Registry:
    """The registry of the installed plugins. It is built once; ``registry.cache_clear()`` starts afresh."""
    return Registry(installed_plugins())
