"""The frontier of error against gap, and the three picks, refitted on all rows."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fairaudit.study.candidates import FitFailure
from fairaudit.study.evaluation import Evaluation
from fairaudit.study.fitting import Fit
from fairaudit.study.scheduling import Scheduler
from fairaudit.study.trials import Trial

#: Each pick is the candidate with the least key. Ties go to the smaller model.
ROLES: dict[str, Callable[[Evaluation], tuple[float, float]]] = {
    "most accurate": lambda one: (-one.accuracy, one.gap),
    "fairest": lambda one: (one.gap, -one.accuracy),
    "best trade-off": lambda one: (one.gap - one.accuracy, one.gap),
}


@dataclass(frozen=True, eq=False)
class Picks:
    """``roles`` is empty where no candidate will do. ``refits`` has every refit that was tried."""

    roles: dict[str, Trial]
    refits: dict[Trial, Fit | FitFailure]


def frontier(trials: Sequence[Trial]) -> set[Trial]:
    """The candidates that no other of the same learner beats in accuracy or gap without losing in the other."""
    kept = set()
    best: dict[str, float] = {}
    for trial in sorted(trials, key=lambda trial: ROLES["fairest"](trial.evaluation)):
        evaluation, learner = trial.evaluation, trial.candidate.learner
        if not trial.constant and evaluation.gap < math.inf and evaluation.accuracy > best.get(learner, -1):
            best[learner] = evaluation.accuracy
            kept.add(trial)
    return kept


def choose(trials: Sequence[Trial], baseline: float) -> dict[str, Trial]:
    """The candidate for each role. ``baseline`` is the constant classifier's accuracy.

    A model that is nearly constant has nearly no gap, so one that does not beat the baseline is picked only
    if none does. Nor may a model win by leaving a group's rate undefined.
    """
    usable = [trial for trial in trials if not trial.constant]
    usable = [trial for trial in usable if trial.evaluation.accuracy > baseline] or usable
    if not usable:
        return {}
    picks = {"most accurate": _least(usable, "most accurate")}
    if measured := [trial for trial in usable if trial.evaluation.gap < math.inf]:
        fewest = min(map(_undefined, measured))
        measured = [trial for trial in measured if _undefined(trial) == fewest]
        picks |= {role: _least(measured, role) for role in ("fairest", "best trade-off")}
    return picks


def pick(trials: Sequence[Trial], baseline: float, scheduler: Scheduler) -> Picks:
    """Choose and refit. A candidate whose refit is constant, or fails, gives way to the next."""
    refits: dict[Trial, Fit | FitFailure] = {}
    while True:
        spoilt = {trial for trial, fit in refits.items() if isinstance(fit, FitFailure) or fit.constant}
        roles = choose([trial for trial in trials if trial not in spoilt], baseline)
        wanted = trials if len(trials) == 1 else dict.fromkeys(roles.values())
        new = [trial for trial in wanted if trial not in refits]
        if not new:
            return Picks(roles, refits)
        fitted = scheduler.fit([trial.candidate for trial in new], [scheduler.rows.labelled], keep=True)
        refits |= {trial: fitted[trial.candidate][0] for trial in new}


def _least(trials: Sequence[Trial], role: str) -> Trial:
    return min(trials, key=lambda trial: (*ROLES[role](trial.evaluation), trial.size or math.inf))


def _undefined(trial: Trial) -> int:
    return len(trial.evaluation.gaps[trial.evaluation.metric.key].undefined)
