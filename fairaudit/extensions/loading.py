"""Find installed plugins, and import and check each on its own so that one cannot take down another."""

import os
import re
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass
from difflib import get_close_matches
from functools import cached_property
from importlib.metadata import EntryPoint, entry_points
from typing import Any

import pluggy

from fairaudit.errors import FairauditError, PluginError
from fairaudit.extensions import hooks

#: The environment variable that limits which plugins load.
ALLOW_LIST = "FAIRAUDIT_PLUGINS"

#: What a plugin may raise without ending the run. Ctrl-C still ends it.
PLUGIN_FAULTS = (Exception, SystemExit)

PLURALS = {"learner": "learners", "metric": "metrics", "section": "sections", "analysis": "analyses"}
HOOKS = {kind: f"fairaudit_{plural}" for kind, plural in PLURALS.items()}

# The allow list does not reach this one: its verdicts count, so switching it off could turn a failure into a pass.
_BUILT_IN = EntryPoint("fairaudit", "fairaudit.extensions.builtin", hooks.GROUP)


@dataclass(frozen=True)
class Failure:
    """A plugin, or one thing that it registers, that could not be used. ``asked`` is whether the user asked for it."""

    plugin: str
    distribution: str
    reason: str
    asked: bool = False

    def __str__(self) -> str:
        return f"Plugin {self.plugin!r} ({self.distribution}) {self.reason}"

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Plugin:
    """One entry point of the ``fairaudit`` group."""

    entry: EntryPoint

    @property
    def name(self) -> str:
        return self.entry.name

    @cached_property
    def distribution(self) -> str:
        """The name and version of the distribution that installed it."""
        if self.entry.dist is None:
            return "built in" if self.built_in else self.entry.module
        metadata = self.entry.dist.metadata
        return f"{metadata['Name']} {metadata['Version']}"

    @property
    def built_in(self) -> bool:
        return self.entry is _BUILT_IN

    @property
    def shipped(self) -> bool:
        return self.built_in or self.entry.module.startswith("fairaudit_plugins.")

    @property
    def allowed(self) -> bool:
        """Whether the allow list, if there is one, names the plugin or its distribution."""
        listed = os.environ.get(ALLOW_LIST)
        return self.built_in or listed is None or any(self.answers_to(name) for name in listed.split(","))

    def answers_to(self, name: str) -> bool:
        return _normal(name) in {_normal(self.name), _normal(self.distribution.split()[0])}

    def failure(self, reason: str) -> Failure:
        return Failure(self.name, self.distribution, reason)

    def load(self) -> dict[str, Callable[[], Any]]:
        """Import the plugin and return its hooks by kind, or raise PluginError with the reason."""
        try:
            # Standard output may be carrying a JSON document.
            with redirect_stdout(sys.stderr):
                module = self.entry.load()
        except PLUGIN_FAULTS as error:
            raise PluginError(f"could not be imported: {explain(error)}") from error
        _check_contract(getattr(module, "FAIRAUDIT_CONTRACT", hooks.CONTRACT))

        manager = pluggy.PluginManager(hooks.GROUP)
        manager.add_hookspecs(hooks)
        try:
            manager.register(module, self.name)
        except PLUGIN_FAULTS as error:
            raise PluginError(f"has a hook that does not fit the contract: {explain(error)}") from error
        callers = {caller.name: caller for caller in manager.get_hookcallers(module) or ()}
        _check_hooks(module, callers)
        return {kind: callers[name] for kind, name in HOOKS.items() if name in callers}


def installed_plugins() -> list[Plugin]:
    """Every plugin in the environment, in the order in which they claim names: ours, then by name."""
    plugins = [Plugin(entry) for entry in entry_points(group=hooks.GROUP)]
    plugins.sort(key=lambda plugin: (not plugin.shipped, plugin.name, plugin.entry.value))
    return [Plugin(_BUILT_IN), *plugins]


def explain(error: BaseException) -> str:
    """An exception on one line, with its type unless it is one of ours."""
    message = " ".join(str(error).split())
    if isinstance(error, FairauditError):
        return message
    return f"{type(error).__name__}: {message}" if message else type(error).__name__


def _check_contract(needed: object) -> None:
    if not isinstance(needed, int):
        raise PluginError(f"sets FAIRAUDIT_CONTRACT to {needed!r}. It must be a whole number.")
    if needed > hooks.CONTRACT:
        raise PluginError(
            f"needs plugin contract {needed}, and this fairaudit has contract {hooks.CONTRACT}. "
            "Upgrade fairaudit, or install an older release of the plugin."
        )


def _check_hooks(module: object, callers: dict[str, pluggy.HookCaller]) -> None:
    known = list(HOOKS.values())
    for name, caller in callers.items():
        if name not in known and not all(impl.optionalhook for impl in caller.get_hookimpls()):
            nearest = get_close_matches(name, known, n=1, cutoff=0)[0]
            raise PluginError(f"implements {name}, which is not a hook. Did you mean {nearest}?")
    for name in known:
        if name not in callers and hasattr(module, name):
            raise PluginError(f"defines {name} without the @fairaudit.hookimpl decorator.")
    if not callers.keys() & known:
        raise PluginError(f"registers nothing. It needs at least one of the hooks {', '.join(known)}.")


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name.strip()).lower()
