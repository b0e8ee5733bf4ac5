"""Cross-validation: each candidate's out-of-fold predictions, pooled and audited once."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.core.constraint import Constraint
from fairaudit.core.people import Decisions, People
from fairaudit.core.results import audit_decisions
from fairaudit.core.table import CountTable, divide, tabulate
from fairaudit.metrics import FNR, FPR, Metric, Rate
from fairaudit.spec.settings import Settings
from fairaudit.study.candidates import Candidate, FitFailure
from fairaudit.study.evaluation import Evaluation
from fairaudit.study.fitting import Fit
from fairaudit.study.rows import Rows
from fairaudit.study.scheduling import Scheduler

#: The largest groups, whose rates are followed across the candidates. The audits have every group.
FOLLOWED_GROUPS = 6


@dataclass(frozen=True, eq=False)
class Trial:
    """A candidate that met its constraint on every fold.

    ``table`` counts its out-of-fold decisions by the constrained groups, and ``training_cells`` sums their
    confusion counts over the training folds. The other training figures are means over the folds.
    """

    candidate: Candidate
    evaluation: Evaluation
    table: CountTable
    training_cells: NDArray[np.int64]
    training_accuracy: float
    training_gap: float
    size: float | None
    constant_folds: int

    @property
    def name(self) -> str:
        return self.candidate.name

    @property
    def constant(self) -> bool:
        """Whether it was a constant classifier on any fold, which shrinks the pooled gap for nothing."""
        return bool(self.constant_folds) or self.evaluation.audit.constant

    def to_dict(self) -> dict[str, Any]:
        candidate = self.candidate
        params = {key: value if _is_plain(value) else repr(value) for key, value in candidate.swept.items()}
        return (
            {"name": self.name, "learner": candidate.learner, "series": candidate.series}
            | {"epsilon": candidate.epsilon, "params": params}
            | self.evaluation.to_dict()
            | {name: getattr(self, name) for name in ("training_accuracy", "training_gap", "size", "constant_folds")}
            | {"constant": self.constant, "rates": self._rates()}
        )

    def _rates(self) -> list[dict[str, Any]]:
        followed = np.sort(np.argsort(-self.table.sizes, kind="stable")[:FOLLOWED_GROUPS])
        records = []
        for rate in followed_rates(self.evaluation.metric):
            held_out, training = self.table.shares(rate).value, divide(*(rate.masks @ self.training_cells.T))
            records += [
                {"rate": rate.key, "group": self.table.groups[g], "held_out": held_out[g], "training": training[g]}
                for g in followed
            ]
        return records


@dataclass(frozen=True, eq=False)
class FailedCandidate:
    """A candidate with no model on ``folds`` of the folds, and the gravest reason."""

    candidate: Candidate
    failure: FitFailure
    folds: int

    @classmethod
    def of(cls, candidate: Candidate, outcomes: Sequence[Fit | FitFailure]) -> "FailedCandidate | None":
        failures = [outcome for outcome in outcomes if isinstance(outcome, FitFailure)]
        if not failures:
            return None
        return cls(candidate, min(failures, key=lambda one: one.kind == "infeasible"), len(failures))

    def to_dict(self) -> dict[str, Any]:
        about = {"name": self.candidate.name, "learner": self.candidate.learner, "epsilon": self.candidate.epsilon}
        return about | {"kind": self.failure.kind, "reason": self.failure.reason, "folds": self.folds}


def followed_rates(metric: Metric) -> list[Rate]:
    """Both error rates, and the metric's own."""
    return list({rate.key: rate for rate in (FNR, FPR, *metric.rates)}.values())


def cross_validate(
    candidates: Sequence[Candidate],
    scheduler: Scheduler,
    fold: NDArray[np.int64],
    people: People,
    metric: Metric,
    settings: Settings,
) -> tuple[list[Trial], list[FailedCandidate]]:
    """Rows with no label are never trained on, but are predicted like the rest of their fold."""
    rows = scheduler.rows
    trains = [rows.labelled & (fold != k) for k in range(fold.max() + 1)]
    groups, count = rows.attribute.codes, len(rows.attribute.groups)
    constraints = [Constraint.on(metric, 1, rows.label[train], groups[train], count) for train in trains]
    trials, dropouts = [], []
    for candidate, outcomes in scheduler.fit(candidates, trains).items():
        if dropout := FailedCandidate.of(candidate, outcomes):
            dropouts.append(dropout)
            continue
        fits = [outcome for outcome in outcomes if isinstance(outcome, Fit)]
        predicted = np.zeros(len(fold), dtype=np.int8)
        for k, fit in enumerate(fits):
            predicted[fold == k] = fit.predicted[fold == k]
        decisions = Decisions(candidate.name, people, predicted, words=people.words)
        audit = audit_decisions(decisions, settings, candidate.learner, candidate.epsilon)
        sizes = [fit.size for fit in fits if fit.size is not None]
        trials.append(
            Trial(
                candidate,
                Evaluation.of(decisions, audit, metric),
                tabulate(decisions, rows.attribute),
                np.sum([fit.cells for fit in fits], axis=0),
                fmean(fit.accuracy for fit in fits),
                fmean(float(bound.gap(fit.cells)) for bound, fit in zip(constraints, fits, strict=True)),
                fmean(sizes) if sizes else None,
                sum(fit.constant for fit in fits),
            )
        )
    return trials, dropouts


def evaluate_constant(rows: Rows, people: People, metric: Metric, settings: Settings) -> Evaluation:
    """The classifier that gives everyone the commoner outcome."""
    commoner = np.bincount(rows.label[rows.labelled]).argmax()
    decisions = Decisions("constant classifier", people, np.full(len(rows.label), commoner, dtype=np.int8))
    return Evaluation.of(decisions, audit_decisions(decisions, settings), metric)


def _is_plain(value: object) -> bool:
    return value is None or isinstance(value, str | int | float | np.number)
