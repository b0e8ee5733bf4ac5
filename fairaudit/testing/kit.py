"""Run the conformance checks on a learner, an analysis, a metric, a section, or all that a plugin registers."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from fairaudit.errors import InputError
from fairaudit.extensions import PLUGIN_FAULTS, Analysis, Section, explain, registry
from fairaudit.extensions.loading import PLURALS
from fairaudit.learning import learner_name, make_learner
from fairaudit.metrics import Metric
from fairaudit.testing.audit_checks import Step, analysis_steps, metric_steps, section_steps
from fairaudit.testing.checks import CHECKS, imports_quickly
from fairaudit.testing.trial import Check, NotApplicable, Trial
from fairaudit.wording import suggest


@dataclass(frozen=True)
class Outcome:
    """One check's result. ``detail`` is what happened, and ``advice`` what to change after a failure."""

    check: str
    status: Literal["passed", "failed", "skipped"]
    detail: str = ""
    advice: str = ""


def run_checks(subject: object, /, **params: Any) -> Iterator[Outcome]:
    """Yield each check's outcome, as it finishes.

    ``subject`` is an Analysis, with any of its options as ``params``; a Metric; a Section; or a learner, with the
    arguments of ``fairaudit.learner``.

    >>> from fairaudit import Rate
    >>> next(run_checks(Metric("for", "False omissions", [Rate("omission", "Omission", ["fn"], ["fn", "tn"])])))
    Outcome(check='declaration', status='passed', detail='', advice='')
    """
    if isinstance(subject, Analysis):
        return _outcomes("analysis", subject.name, analysis_steps(subject, params))
    if isinstance(subject, Metric):
        return _outcomes("metric", subject.key, metric_steps(subject))
    if isinstance(subject, Section):
        return _outcomes("section", subject.name, section_steps(subject))
    return _learner_outcomes(subject, params)


def check_learner(learner: object, /, **params: Any) -> None:
    """Raise AssertionError, with what to change, unless the learner keeps the contract. Call it in a test.

    The arguments are those of ``fairaudit.learner``.
    """
    __tracebackhide__ = True
    _insist(learner_name(make_learner(learner)), run_checks(learner, **params))


def check_analysis(analysis: Analysis | str, /, **options: Any) -> None:
    """Raise AssertionError unless an analysis, or the installed one of this name, keeps the contract.

    ``options`` add to those of its ``example``.

    >>> check_analysis("unknowns")
    """
    __tracebackhide__ = True
    found = _installed("analysis", analysis)
    _insist(found.name, run_checks(found, **options))


def check_metric(metric: Metric | str, /) -> None:
    """Raise AssertionError unless a metric, or the installed one with this key, keeps the contract.

    >>> check_metric("eopp")
    """
    __tracebackhide__ = True
    found = _installed("metric", metric)
    _insist(found.key, run_checks(found))


def check_section(section: Section | str, /) -> None:
    """Raise AssertionError unless a section, or the installed one of this name, keeps the contract.

    >>> check_section(Section("size", "Size", lambda doc: {"n": doc["data"]["people"]}, "<p>{{ data.n }}</p>"))
    """
    __tracebackhide__ = True
    found = _installed("section", section)
    _insist(found.name, run_checks(found))


def subjects(name: str) -> dict[str, object]:
    """What ``fairaudit plugins check NAME`` tries, by a label: all that has this name, or comes from that plugin."""
    plugins, found = registry(), dict[str, object]()
    for kind, plural in PLURALS.items():
        for key, item in getattr(plugins, plural).items():
            origin = plugins.origin(kind, key)
            if key == name or (origin and origin.answers_to(name)):
                found[f"{kind} {key}"] = key if kind == "learner" else item
    plugins.raise_failure_of(name)
    if not found and ":" not in name:
        known = [key for plural in PLURALS.values() for key in getattr(plugins, plural)]
        raise InputError(f"There is no plugin, learner, analysis, metric or section {name!r}. {suggest(name, known)}")
    return found or {f"learner {name}": name}


def run_check(check: Check, trial: Trial) -> Outcome:
    return _attempt((check.name, partial(check.run, trial), check.advice))


def _learner_outcomes(learner: object, params: Mapping[str, Any]) -> Iterator[Outcome]:
    trial = Trial(make_learner(learner, **params))
    with trial.pool:
        first = run_check(CHECKS[0], trial)
        yield first
        for check in CHECKS[1:]:
            if first.status == "failed":
                yield Outcome(check.name, "skipped", f"It needs the check {first.check!r} to pass.")
            else:
                yield run_check(check, trial)


def _outcomes(kind: str, name: str, steps: Iterable[Step]) -> Iterator[Outcome]:
    yield from map(_attempt, steps)
    # --help reads the analyses' options, and has no use for pandas.
    quick = partial(imports_quickly, registry().origin(kind, name), *(["pandas"] if kind == "analysis" else []))
    yield _attempt(("quick import", quick, 'Keep heavy imports in another module, and name it as "module:function".'))


def _attempt(step: Step) -> Outcome:
    name, run, advice = step
    try:
        run()
    except NotApplicable as reason:
        return Outcome(name, "skipped", str(reason))
    except PLUGIN_FAULTS as error:
        return Outcome(name, "failed", str(error) if isinstance(error, AssertionError) else explain(error), advice)
    return Outcome(name, "passed")


def _installed(kind: str, subject: object) -> Any:
    return registry().find(kind, subject) if isinstance(subject, str) else subject


def _insist(name: str, outcomes: Iterable[Outcome]) -> None:
    __tracebackhide__ = True
    every = list(outcomes)
    if failed := [outcome for outcome in every if outcome.status == "failed"]:
        lines = [f"- {outcome.check}: {outcome.detail}\n  What to change: {outcome.advice}" for outcome in failed]
        raise AssertionError("\n".join([f"{name} fails {len(failed)} of {len(every)} checks.", *lines]))
