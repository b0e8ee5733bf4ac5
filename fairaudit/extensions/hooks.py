"""The contract with plugins: four hooks, and the objects that they register."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pluggy

from fairaudit.metrics import Metric
from fairaudit.spec import Options, Spec

#: The contract's version. A plugin names the least that it needs as ``FAIRAUDIT_CONTRACT``. Analyses came with 2.
CONTRACT = 2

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


@dataclass(frozen=True, kw_only=True)
class Needs:
    """What an analysis needs, said before the data is read. ``Needs()`` is counts alone, so data of any size will do.

    Attributes:
        rows: An entry for each row, where otherwise equal rows may be counted together.
        features: The rows with every column that has no other role.
        columns: The rows with these columns, by name.
        defaults: Values for options that the user did not give.
        median: A score with neither a threshold nor a top is cut at its median.

    >>> Needs(columns=("price",)).by_row
    True
    """

    rows: bool = False
    features: bool = False
    columns: tuple[str, ...] = ()
    defaults: Mapping[str, Any] = field(default_factory=dict)
    median: bool = False

    @property
    def by_row(self) -> bool:
        return self.rows or self.features or bool(self.columns)


@dataclass(frozen=True)
class Analysis:
    """Something more to find out from an audit's people and decisions.

    Attributes:
        name: Its key in ``result.analyses`` and in the JSON document.
        title: Its heading.
        run: Takes ``fairaudit.analyses.Inputs``, and returns a ``fairaudit.analyses.Result``, or None if it has
            nothing to say of this audit. As ``"module:function"`` it is imported only when it runs.
        summary: One line for ``fairaudit plugins``.
        options: A subclass of ``fairaudit.spec.Options``. Each field becomes a flag, a keyword and a plan's key.
        needs: Takes the request, and returns its ``Needs``, or None if it is not to run. By default it runs in
            every audit, on counts.
        checks: The keys of its own verdicts, which ``--fail-on`` may name.
        template: Jinja source, which gets the result as ``data`` and the document as ``doc``. By default the
            findings and every table are shown.
        charts: By name, functions or ``"module:function"`` that return a Vega-Lite specification. The template draws
            one with ``chart(name, data, description)``.
        leads: Whether its section stands before the verdicts.
        example: Options with which the conformance kit can run it. A value that is a function is first called with
            an audit of the kit's rows.

    >>> Analysis("sizes", "Sizes of the groups", "my_plugin.sizes:run").needs(Spec()).by_row
    False
    """

    name: str
    title: str
    run: Callable[[Any], Any] | str
    summary: str = ""
    options: type[Options] = Options
    needs: Callable[[Spec], Needs | None] = lambda spec: Needs()
    checks: tuple[str, ...] = ()
    template: str = '{% include "analysis_tables.html.j2" %}'
    charts: Mapping[str, Callable[..., Any] | str] = field(default_factory=dict)
    leads: bool = False
    example: Mapping[str, Any] = field(default_factory=dict)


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


@hookspec
def fairaudit_analyses() -> Iterable[Analysis]:
    """Return the plugin's analyses. Called for every audit and for ``--help``, so it should import nothing heavy."""
    return ()
