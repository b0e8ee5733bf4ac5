"""The contract with plugins: three hooks, and the objects that they register."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pluggy

from fairaudit.metrics import Metric

#: The contract's version. A plugin that needs a later one says so with ``FAIRAUDIT_CONTRACT = 2``.
CONTRACT = 1

#: The name of the entry point group, and of the pluggy project.
GROUP = "fairaudit"

hookspec = pluggy.HookspecMarker(GROUP)
hookimpl = pluggy.HookimplMarker(GROUP)


@dataclass(frozen=True)
class Learner:
    """A learner under the name that ``--learner`` and ``fairaudit.learner`` take.

    Attributes:
        target: A subclass of ``FairClassifier``, or any scikit-learn classifier (a class or an unfitted
            instance). As ``"module:Class"`` it is imported only when the learner is used.
        summary: One line for ``fairaudit plugins``.
    """

    name: str
    target: object
    summary: str = ""


@dataclass(frozen=True)
class Section:
    """A part of the report.

    Attributes:
        name: Its key in the JSON document.
        title: Its heading.
        build: Takes the audit's JSON document, and returns the section's own JSON, or None to stay out of
            this report.
        template: Jinja source. It gets what ``build`` returned as ``data`` and the document as ``doc``.
    """

    name: str
    title: str
    build: Callable[[Mapping[str, Any]], Mapping[str, Any] | None]
    template: str


@hookspec
def fairaudit_learners() -> Iterable[Learner]:
    """Return the plugin's learners. Called only when a learner is needed."""
    return ()


@hookspec
def fairaudit_metrics() -> Iterable[Metric]:
    """Return the plugin's metrics. Called for every audit, so it should import nothing heavy."""
    return ()


@hookspec
def fairaudit_sections() -> Iterable[Section]:
    """Return the plugin's report sections. Called for every audit, so it should import nothing heavy."""
    return ()
