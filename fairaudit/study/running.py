"""A whole study, from the plan to its part of the document."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from fairaudit.analyses import Inputs, Result
from fairaudit.analyses.marks import mark_proxies
from fairaudit.analyses.running import analyze
from fairaudit.core.people import Decisions, People
from fairaudit.core.plain import plain
from fairaudit.core.results import audit_decisions
from fairaudit.errors import InputError
from fairaudit.extensions import Failure
from fairaudit.metrics import IMPACT, METRICS, Metric
from fairaudit.spec import Spec
from fairaudit.study.alternatives import alternatives
from fairaudit.study.candidates import FitFailure, list_candidates
from fairaudit.study.confirmation import Confirmed, confirm_gap, training_epsilons
from fairaudit.study.evaluation import Evaluation
from fairaudit.study.fitting import Fit
from fairaudit.study.levelling import direction, levelling_down, references
from fairaudit.study.picks import ROLES, Picks, frontier, pick
from fairaudit.study.rows import Rows, one_row_each
from fairaudit.study.scheduling import Progress, Scheduler
from fairaudit.study.terms import asked_limits, learner_terms
from fairaudit.study.trials import FailedCandidate, Trial, cross_validate, evaluate_constant, followed_rates


@dataclass(frozen=True, eq=False)
class Setup:
    """A plan with its data. ``people`` and ``own`` have one entry a person, and ``metric`` judges the models."""

    spec: Spec
    rows: Rows
    people: People
    own: Sequence[Decisions]
    metric: Metric
    terms: Mapping[str, Any]

    @classmethod
    def of(
        cls,
        features: pd.DataFrame,
        people: People,
        own: Sequence[Decisions],
        spec: Spec,
        classes: Sequence[Any],
    ) -> "Setup":
        metrics = [limit.metric for limit in asked_limits(spec)] or [METRICS["eopp"]]
        if spec.confirm and metrics[1:]:
            raise InputError("Confirmation tests one limit.")
        for metric in metrics:
            if metric.key == IMPACT:
                spec = replace(spec, favorable=spec.favorable or "positive")
            elif metric not in spec.metrics:
                if any(metric.key == known.key for known in spec.metrics):
                    raise InputError(f"Another metric has the key {metric.key!r}. Give this one a key of its own.")
                spec = replace(spec, metrics=(*spec.metrics, metric))
        features, people, own = one_row_each(features, people, own)
        rows = Rows.of(features, people, spec.min_group_size, classes)
        return cls(spec, rows, people, own, metrics[0], learner_terms(spec, features) | {"positive": classes[1]})


@dataclass(frozen=True, eq=False)
class Results:
    """``unstarted`` are the learners that gave no candidate at all."""

    setup: Setup
    own: Sequence[Evaluation]
    constant: Evaluation
    trials: Sequence[Trial]
    dropouts: Sequence[FailedCandidate]
    unstarted: Sequence[FitFailure]
    picks: Picks
    confirmed: Confirmed | None

    @property
    def featured(self) -> list[Trial]:
        """The picks, or the only candidate."""
        return list(self.trials if len(self.trials) == 1 else dict.fromkeys(self.picks.roles.values()))

    @property
    def failures(self) -> tuple[FitFailure, ...]:
        """One for each learner that failed anywhere. Finding nothing feasible is a result, and no failure."""
        dropouts = [*self.dropouts, *(self.confirmed.dropouts if self.confirmed else ())]
        refits = [fit for fit in self.picks.refits.values() if isinstance(fit, FitFailure)]
        return first_failures([*self.unstarted, *(dropout.failure for dropout in dropouts), *refits])


def first_failures(failures: Sequence[FitFailure]) -> tuple[FitFailure, ...]:
    first: dict[str, FitFailure] = {}
    for failure in failures:
        if failure.kind != "infeasible":
            first.setdefault(failure.learner, failure)
    return tuple(first.values())


def run_study(setup: Setup, progress: Progress | None) -> Results:
    """Cross-validate every candidate, refit the picks, and confirm a gap if the plan asks."""
    plan, rows, people, metric, settings = setup.spec, setup.rows, setup.people, setup.metric, setup.spec
    fold = rows.folds(plan.folds, plan.seed)
    candidates, unstarted = list_candidates(plan, plan.sweep, setup.terms)
    limit = plan.gap_to_confirm(1 - plan.min_impact if metric.key == IMPACT else settings.tolerance_of(metric.key))
    to_confirm = [] if limit is None else list_candidates(plan, training_epsilons(limit), setup.terms)[0]
    expected = len(candidates) * plan.folds + min(len(ROLES), len(candidates)) + len(to_confirm)
    scheduler = Scheduler(rows, candidates, plan.jobs, progress, expected)

    trials, dropouts = cross_validate(candidates, scheduler, fold, people, metric, settings)
    if not trials:
        _refuse_if_all_refused([dropout.failure for dropout in dropouts])
    constant = evaluate_constant(rows, people, metric, settings)
    picks = pick(trials, constant.accuracy, scheduler)
    confirmed = (
        None if limit is None else confirm_gap(to_confirm, scheduler, people, metric, limit, settings, plan.seed)
    )
    scheduler.finish()
    own = [Evaluation.of(model, audit_decisions(model, settings), metric) for model in setup.own]
    return Results(setup, own, constant, trials, dropouts, unstarted, picks, confirmed)


def confirm_only(setup: Setup, limit: float, progress: Progress | None) -> tuple[Confirmed, tuple[FitFailure, ...]]:
    """Confirmation without the cross-validation, and the learners that failed."""
    plan, rows = setup.spec, setup.rows
    candidates, unstarted = list_candidates(plan, training_epsilons(limit), setup.terms)
    scheduler = Scheduler(rows, candidates, plan.jobs, progress, len(candidates))
    confirmed = confirm_gap(candidates, scheduler, setup.people, setup.metric, limit, setup.spec, plan.seed)
    failures = [dropout.failure for dropout in confirmed.dropouts]
    if not confirmed.tested:
        _refuse_if_all_refused(failures)
    return confirmed, first_failures([*unstarted, *failures])


def _refuse_if_all_refused(failures: Sequence[FitFailure]) -> None:
    """What every learner refuses is the input's fault."""
    if failures and all(failure.kind == "refused" for failure in failures):
        raise InputError(str(failures[0]))


def analyze_featured(
    results: Results, spec: Spec, columns: Mapping[str, pd.Series], options: Mapping[str, Any]
) -> tuple[dict[str, Result], list[Failure]]:
    """The analyses of the user's models and the featured ones, and the plugins' that failed."""
    shown = [*results.own, *(trial.evaluation for trial in results.featured)]
    models, audits = [one.decisions for one in shown], [one.audit for one in shown]
    return analyze(Inputs(results.setup.people, models, audits, spec, results.setup.rows.X, columns, options))


def describe_study(results: Results, proxies: Result | None) -> dict[str, Any]:
    """The study's part of the document, but for its sentences."""
    setup, trials, picks = results.setup, results.trials, results.picks
    sensitive = [attribute.name for attribute in setup.people.attributes]

    def model(fit: Fit | FitFailure) -> dict[str, Any] | None:
        if isinstance(fit, FitFailure) or fit.description is None:
            return None
        marks = mark_proxies(fit.description["features_per_row"], proxies, sensitive)
        return fit.description | {"marks": marks if len(marks) == len(fit.description["rows"]) else []}

    on_frontier, loosest, confirmed = frontier(trials), references(trials), results.confirmed
    part = {
        "metric": setup.metric.key,
        "metric_name": setup.metric.name,
        "attribute": setup.rows.attribute.name,
        "rates": {rate.key: rate.name for rate in followed_rates(setup.metric)},
        "folds": setup.spec.folds,
        "seed": setup.spec.seed,
        "epsilons": setup.spec.sweep,
        "time_limit": setup.spec.time_limit,
        "unlabelled": (~setup.rows.labelled).sum(),
        "unconstrained": (setup.rows.attribute.codes < 0).sum(),
        "featured": [trial.name for trial in results.featured],
        "picks": {role: trial.name for role, trial in picks.roles.items()},
        "refitted": {trial.name: model(picks.refits[trial]) for trial in results.featured},
        "passed_over": [trial.name for trial in picks.refits if trial not in results.featured],
        "candidates": [
            trial.to_dict() | {"frontier": trial in on_frontier, "reference": loosest[trial.candidate.series].name}
            for trial in trials
        ],
        "constant": results.constant.to_dict(),
        "own": [one.to_dict() for one in results.own],
        "alternatives": [found for one in results.own for found in alternatives(one, trials, setup.spec)],
        "levelling_down": list(levelling_down(trials, setup.spec.favorable)),
        "levelling_judged": all(direction(rate, setup.spec.favorable) for rate in setup.metric.rates),
        "dropouts": [dropout.to_dict() for dropout in results.dropouts],
        "failures": results.failures,
        "confirmation": confirmed and confirmed.to_dict() | {"model": confirmed.best and model(confirmed.best.fit)},
    }
    return dict(plain(part))
