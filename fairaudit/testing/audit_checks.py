"""The conformance checks of what runs in an audit: analyses, sections and metrics."""

import json
import pickle
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from fairaudit.analyses import Inputs, Result
from fairaudit.analyses.running import run_analysis
from fairaudit.core.plain import plain
from fairaudit.errors import InputError
from fairaudit.extensions import Analysis, Needs, Section, registry
from fairaudit.extensions.clashes import check_analysis, check_rates
from fairaudit.extensions.planning import needs_for, was_asked
from fairaudit.metrics import METRICS, Metric
from fairaudit.report.html import environment, render_analysis
from fairaudit.spec import Spec
from fairaudit.testing.audits import MARKUP, SITUATIONS, Situation, audit_of
from fairaudit.testing.trial import NotApplicable, require

#: A check's name, a function that raises where the thing falls short, and what to change then.
Step = tuple[str, Callable[[], object], str]


@dataclass(frozen=True)
class _Tried:
    """An analysis, with the options that make it run."""

    analysis: Analysis
    options: Mapping[str, Any]

    def inputs(self, situation: Situation) -> Inputs:
        earlier = audit_of(situation.inputs(Spec(), Needs())) if any(map(callable, self.options.values())) else None
        given = {name: value(earlier) if callable(value) else value for name, value in self.options.items()}
        needs = needs_for(self.analysis, Spec.of(given, [self.analysis.options])) or Needs()
        return situation.inputs(Spec.of({**needs.defaults, **given}, [self.analysis.options]), needs)

    def result(self, inputs: Inputs) -> Result | None:
        """What was asked for may refuse data that it cannot use. What was not asked for must stay out in silence."""
        try:
            return run_analysis(self.analysis, inputs)
        except InputError as refusal:
            if was_asked(self.analysis, inputs.spec):
                raise NotApplicable(f"It refuses such an audit: {refusal}") from refusal
            raise

    def figures(self, situation: Situation) -> Any:
        result = self.result(self.inputs(situation))
        return result and json.loads(json.dumps(result.to_dict()), parse_float=lambda text: round(float(text), 8))


def analysis_steps(analysis: Analysis, options: Mapping[str, Any]) -> Iterator[Step]:
    tried, fruitful = _Tried(analysis, {**analysis.example, **options}), list[Situation]()

    def attempt(situation: Situation) -> None:
        inputs = tried.inputs(situation)
        if (result := tried.result(inputs)) is None:
            raise NotApplicable("It stays out of such an audit.")
        fruitful.append(situation)
        document = audit_of(inputs, {analysis.name: result}).document
        _sound(render_analysis(analysis, result.to_dict(), document), result.findings)

    def where_it_runs(check: Callable[[_Tried, Situation], None]) -> None:
        if not fruitful:
            raise NotApplicable("It needs the check 'runs' to pass.")
        check(tried, fruitful[0])

    others = [one for one in registry().analyses.values() if one.name != analysis.name]
    yield (
        "declaration",
        partial(check_analysis, analysis, others, registry().metrics),
        "Give its options and its checks names of their own, and every option a default.",
    )
    for name, (situation, advice) in SITUATIONS.items():
        yield name, partial(attempt, situation), advice
    yield (
        "runs",
        lambda: require(fruitful, "It gave a result in none of these audits."),
        "Declare the options that make it run, as in Analysis(..., example={'amount': 'price'}).",
    )
    yield (
        "counts",
        partial(where_it_runs, _counts),
        "An entry stands for people.totals.people people, who weigh people.totals.weight. Sum those, not the entries.",
    )
    yield (
        "fixed seed",
        partial(where_it_runs, _repeats),
        "Draw all randomness from inputs.spec.seed, keep nothing between runs, and change no array of the inputs.",
    )
    yield (
        "unasked",
        partial(_unasked, analysis),
        "Installing a plugin must change no verdict. Declare a key of its own, or an option that asks for it.",
    )


def _counts(tried: _Tried, situation: Situation) -> None:
    once, counted, repeated = (tried.figures(replace(situation, copies=copies)) for copies in (None, "count", "rows"))
    require(counted != once or repeated == once, "It takes a row that counts several people for one person.")
    # A search divides rows at random, so only what works on counts has to agree exactly.
    if not (needs_for(tried.analysis, tried.inputs(situation).spec) or Needs()).by_row:
        require(counted == repeated, "It does not ask for rows, but gives another result once they are counted.")


def _repeats(tried: _Tried, situation: Situation) -> None:
    def state(inputs: Inputs) -> bytes:
        people = inputs.people
        arrays = [people.label, *people.totals.parts, *(attribute.codes for attribute in people.attributes)]
        arrays += [part for model in inputs.models for part in (model.predicted, model.scores)]
        tables = [None if part is None else part.to_json() for part in (inputs.features, *inputs.columns.values())]
        return pickle.dumps([plain(arrays), tables])

    inputs = tried.inputs(situation)
    before = state(inputs)
    tried.result(inputs)
    require(state(inputs) == before, "It changes its inputs, which other analyses read too.")
    require(tried.figures(situation) == tried.figures(situation), "Two runs on the same audit differ.")


def _unasked(analysis: Analysis) -> None:
    tried = _Tried(analysis, {})
    result = tried.result(tried.inputs(Situation()))
    joined = sorted({check.key for check in result.checks} - set(analysis.checks)) if result else []
    require(not joined, f"With no option given, it has a say in the verdict on {', '.join(joined)}.")


def section_steps(section: Section) -> Iterator[Step]:
    fruitful = []

    def attempt(situation: Situation) -> None:
        audit = audit_of(situation.inputs(Spec(), Needs()))
        if (data := section.build(audit.to_dict())) is None:
            raise NotApplicable("It stays out of such an audit.")
        fruitful.append(situation)
        require(plain(data) == plain(section.build(audit.to_dict())), "Two builds from the same document differ.")
        _sound(environment().from_string(section.template).render(data=plain(data), doc=audit.to_dict()))

    def builds() -> None:
        if not fruitful:
            raise NotApplicable("It stayed out of all these audits, so its template was not tried.")

    for name, (situation, advice) in SITUATIONS.items():
        yield name, partial(attempt, situation), advice
    yield "runs", builds, ""


def metric_steps(metric: Metric) -> Iterator[Step]:
    others = [one for one in registry().metrics.values() if one.key != metric.key]
    spec = Spec.of({}, metrics=(METRICS | {metric.key: metric}).values())

    def attempt(situation: Situation) -> None:
        audit = audit_of(situation.inputs(spec, Needs()))
        if metric.key not in audit.gaps.index.get_level_values("metric"):
            raise NotApplicable("It needs labels, so such an audit leaves it out.")
        require(MARKUP not in audit.to_html(), "A name from the data reaches the page as markup.")

    def reads_decisions() -> None:
        # A rate whose cells are the same under either decision, as the base rate's are, describes the people.
        blind = all((tp == fn).all() and (fp == tn).all() for tp, fp, fn, tn in (rate.masks.T for rate in metric.rates))
        require(not blind, "Its gap is the same whatever a model decides, so no model could pass or fail it.")

    yield "declaration", partial(check_rates, metric, others), "Give each new rate a key of its own."
    yield "reads the decisions", reads_decisions, "Tell tp from fn, or fp from tn, in one of its rates."
    for name in ("labels", "no labels", "weights", "few rows"):
        yield name, partial(attempt, SITUATIONS[name][0]), "Give the metric and each rate a name, as text."


def _sound(page: str, findings: tuple[str, ...] = ()) -> None:
    require(MARKUP not in page, "A name from the data reaches the page as markup.")
    raw = re.search(r"(?<![\w-])(nan|None)\b", " ".join([re.sub(r"<[^>]*>", " ", page), *findings]))
    require(not raw, f"It shows {raw and raw[0]!r} for a figure that is undefined.")
