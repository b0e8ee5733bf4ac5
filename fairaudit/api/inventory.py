"""Everything that the installed plugins provide, each part loaded so that its faults show."""

from dataclasses import dataclass

from fairaudit.analyses.running import load_run
from fairaudit.errors import PluginError, flag
from fairaudit.extensions import ALLOW_LIST, PLUGIN_FAULTS, registry
from fairaudit.learning import blaming, make_learner


@dataclass(frozen=True)
class Inventory:
    """Rows of text for each kind, and a sentence for each plugin that is broken or switched off."""

    learners: list[tuple[str, ...]]
    metrics: list[tuple[str, ...]]
    sections: list[tuple[str, ...]]
    analyses: list[tuple[str, ...]]
    problems: list[str]


def take_inventory() -> Inventory:
    plugins = registry()

    def source(kind: str, name: str) -> str:
        origin = plugins.origin(kind, name)
        return origin.distribution if origin else "built in"

    learners: list[tuple[str, ...]] = []
    unusable = []
    for name, learner in plugins.learners.items():
        try:
            model = make_learner(name)
            with blaming(model, "in can_enforce"):
                enforced = " ".join(key for key, metric in plugins.metrics.items() if model.can_enforce(metric))
        except PluginError as error:
            unusable.append(str(error))
        else:
            saves = "yes" if model.offers("get_state") else "no"
            learners.append((name, enforced, saves, source("learner", name), learner.summary))
    metrics: list[tuple[str, ...]] = [
        (key, metric.name, ", ".join(rate.formula for rate in metric.rates), source("metric", key))
        for key, metric in plugins.metrics.items()
    ]
    sections: list[tuple[str, ...]] = [
        (name, section.title, source("section", name)) for name, section in plugins.sections.items()
    ]
    analyses: list[tuple[str, ...]] = []
    for name, analysis in plugins.analyses.items():
        try:
            # Ours are tested, and importing them all would take seconds.
            if not plugins.built_in(name):
                load_run(analysis)
        except PLUGIN_FAULTS as error:
            unusable.append(str(plugins.blame("analysis", name, f"to import {analysis.run}", error)))
        else:
            flags = " ".join(map(flag, analysis.options.declared()))
            analyses.append((name, flags, " ".join(analysis.checks), source("analysis", name), analysis.summary))
    switched_off = [
        str(plugin.failure(f"is switched off: {ALLOW_LIST} does not list it."))
        for plugin in plugins.plugins
        if not plugin.allowed
    ]
    return Inventory(learners, metrics, sections, analyses, [*map(str, plugins.failures), *unusable, *switched_off])
