"""Plugins: the hooks that they implement, and the registry of what they provide."""

from fairaudit.extensions.catalog import Registry, registry
from fairaudit.extensions.hooks import CONTRACT, Analysis, Learner, Needs, Section, hookimpl
from fairaudit.extensions.loading import ALLOW_LIST, PLUGIN_FAULTS, Failure, Plugin, explain
from fairaudit.extensions.planning import all_options, check_gate, gated_by, needs_of, option_classes

__all__ = [
    "ALLOW_LIST",
    "CONTRACT",
    "PLUGIN_FAULTS",
    "Analysis",
    "Failure",
    "Learner",
    "Needs",
    "Plugin",
    "Registry",
    "Section",
    "all_options",
    "check_gate",
    "explain",
    "gated_by",
    "hookimpl",
    "needs_of",
    "option_classes",
    "registry",
]
