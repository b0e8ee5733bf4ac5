"""What ``compare`` and ``confirm`` return: tables, charts and fitted models."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.core.people import People
from fairaudit.core.plain import plain
from fairaudit.core.provenance import Provenance
from fairaudit.errors import InfeasibleError, InputError, PluginError
from fairaudit.learning import FairClassifier
from fairaudit.report.charts import altair_chart
from fairaudit.report.study import confirmation_sentence, study_findings
from fairaudit.results.audit import Audit
from fairaudit.spec import Spec
from fairaudit.study.alternatives import Alternative
from fairaudit.study.candidates import FitFailure
from fairaudit.study.confirmation import Confirmed
from fairaudit.study.fitting import Task, run_task
from fairaudit.study.levelling import Levelling
from fairaudit.study.running import Results, Setup, analyze_featured, describe_study
from fairaudit.study.trials import Trial
from fairaudit.wording import suggest

_FIGURES = ("accuracy", "accuracy_low", "accuracy_high", "gap", "gap_low", "gap_high")
_MEASURED = ("epsilon", *_FIGURES, "training_accuracy", "training_gap", "size")


class Confirmation:
    """The outcome of testing candidates on rows set aside. It is true if a model was confirmed.

    Attributes:
        model: The most accurate confirmed model, fitted on the other rows, or None.
        name: Its name in ``candidates``.
        rows_needed: Without a model, roughly how many rows could confirm one. None if more would not help.
        failures: The learners that failed.
    """

    def __init__(self, found: Confirmed, failures: Sequence[FitFailure], setup: Setup) -> None:
        self.epsilon, self.confidence = found.epsilon, setup.spec.confidence
        self.confirmed = found.best is not None
        self.model = found.best.fit.model if found.best else None
        self.name = found.best.candidate.name if found.best else None
        self.rows_needed = found.rows_needed
        self.failures = tuple(failures)
        self._found, self._metric = found, setup.metric

    @property
    def candidates(self) -> pd.DataFrame:
        """By model: its accuracy and gap on the rows set aside, and the outcome of its test."""
        return _table(self.to_dict()["candidates"], ["name"], ("learner", "epsilon", *_FIGURES, "outcome"))

    def to_dict(self) -> dict[str, Any]:
        return dict(plain(self._found.to_dict()))

    def __bool__(self) -> bool:
        return self.confirmed

    def __repr__(self) -> str:
        sentence = confirmation_sentence(self.to_dict(), self._metric.name, self.confidence)
        return "\n".join([sentence, *map(str, self.failures)])


class Study(Audit):
    """An audit of the user's own models, and of each candidate's out-of-fold predictions.

    Attributes:
        failures: One for each learner that failed, with its ``reason``, and whether it was ``asked`` for by name.
        confirmation: The Confirmation, if one was asked for.
    """

    def __init__(
        self,
        results: Results,
        people: People,
        spec: Spec,
        provenance: Provenance,
        columns: Mapping[str, pd.Series] | None = None,
        entries: Any = None,
    ) -> None:
        setup = results.setup
        self._in_order = np.argsort(np.repeat(entries, people.totals.people), kind="stable")
        analyses, failures = analyze_featured(results, spec, columns or {}, provenance.options)
        self._part = describe_study(results, analyses.get("proxies"))
        self._part["findings"] = study_findings(self._part, setup.spec.confidence)
        models = [one.audit for one in (*results.own, *(trial.evaluation for trial in results.trials))]
        super().__init__(models, people, setup.spec, provenance, analyses, failures, self._part)
        self._results = results
        self.failures = (*results.failures, *failures)
        self.confirmation = results.confirmed and Confirmation(results.confirmed, results.failures, setup)

    @property
    def candidates(self) -> pd.DataFrame:
        """By model: accuracy and gap out of fold, with intervals, and in training."""
        columns = ("learner", *_MEASURED, "params", "constant", "frontier")
        return _table(self._part["candidates"], ["name"], columns)

    @property
    def frontier(self) -> pd.DataFrame:
        """The candidates that no other of the same learner beats, from the fairest to the most accurate."""
        candidates = self.candidates
        return candidates[candidates.pop("frontier").astype(bool)].sort_values(["learner", "gap"])

    @property
    def picks(self) -> pd.DataFrame:
        """By role: "most accurate", "fairest" and "best trade-off". They are chosen on the folds that score them."""
        named = {one["name"]: one for one in self._part["candidates"]}
        rows = [named[name] | {"role": role} for role, name in self._part["picks"].items()]
        return _table(rows, ["role"], ("name", "learner", *_MEASURED))

    @property
    def cross_metric(self) -> pd.DataFrame:
        """By model: the gap in every metric, on whichever attribute has the widest."""
        models = [*self._part["own"], *self._part["candidates"]]
        rows = [{"name": one["name"]} | {key: gap["value"] for key, gap in one["gaps"].items()} for one in models]
        return _table(rows, ["name"], list(self._part["constant"]["gaps"])).astype(float)

    @property
    def group_rates(self) -> pd.DataFrame:
        """By (model, rate, group): the error rates of the largest groups, in training and held out."""
        rows = [rate | {"name": one["name"]} for one in self._part["candidates"] for rate in one["rates"]]
        return _table(rows, ["name", "rate", "group"], ("training", "held_out")).astype(float)

    @property
    def alternatives(self) -> pd.DataFrame:
        """By (baseline, model): the candidates with a smaller gap than a model of the user's, minus that model."""
        return _table(self._part["alternatives"], ["baseline", "name"], list(Alternative.__annotations__)[2:])

    @property
    def levelling_down(self) -> pd.DataFrame:
        """By model: where a gap closed only because a group was served worse."""
        return _table(self._part["levelling_down"], ["name"], list(Levelling.__annotations__)[1:])

    @property
    def dropouts(self) -> pd.DataFrame:
        """By model: the candidates that were infeasible or failed, on how many folds, and why."""
        return _table(self._part["dropouts"], ["name"], ("learner", "epsilon", "kind", "folds", "reason"))

    @property
    def predictions(self) -> pd.DataFrame:
        """Each candidate's out-of-fold decisions, where 1 is positive. It has a row for each person, in order."""
        return pd.DataFrame(
            {trial.name: trial.evaluation.decisions.predicted[self._in_order] for trial in self._results.trials}
        )

    def model(self, name: str = "best trade-off") -> FairClassifier:
        """A pick by its role, or any candidate by its name, fitted on all rows. ``save_model`` writes it."""
        trial, refits, rows = self._trial(name), self._results.picks.refits, self._results.setup.rows
        fit = refits.get(trial) or run_task(Task([trial.candidate], rows, rows.labelled, keep=True), alone=True)[0]
        if isinstance(fit, FitFailure):
            raise {"infeasible": InfeasibleError, "refused": InputError, "failed": PluginError}[fit.kind](fit.reason)
        assert fit.model is not None
        return fit.model

    def plot_frontier(self) -> Any:
        """An Altair chart of error against gap, out of fold."""
        return altair_chart("study.frontier", self._part)

    def plot_epsilon(self, learner: str | None = None) -> Any:
        """An Altair chart of one learner's accuracy, gap and error rates against epsilon."""
        return altair_chart("study.by_epsilon", self._part, learner=self._learner(learner))

    def plot_complexity(self, learner: str | None = None) -> Any:
        """The same against the swept parameters, or else against the size of the models."""
        return altair_chart("study.by_complexity", self._part, learner=self._learner(learner))

    def _trial(self, name: str) -> Trial:
        known = self._results.picks.roles | {trial.name: trial for trial in self._results.trials}
        if name not in known:
            raise InputError(f"This study has no model {name!r}. {suggest(name, known) if known else 'It has none.'}")
        return known[name]

    def _learner(self, name: str | None) -> str:
        """The learner named, or by default that of the last pick."""
        learners = [trial.candidate.learner for trial in (*self._results.trials, *self._results.picks.roles.values())]
        if not learners:
            raise InputError("No learner gave a model, so there is nothing to draw.")
        if name is not None and name not in learners:
            raise InputError(f"This study has no learner {name!r}. {suggest(name, learners)}")
        return name or learners[-1]


def _table(records: Iterable[Mapping[str, Any]], index: list[str], columns: Sequence[str]) -> pd.DataFrame:
    frame = pd.DataFrame(list(records), columns=[*index, *columns]).set_index(index)
    return frame.astype({column: float for column in columns if column in _MEASURED})
