"""What a study is asked to try."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from fairaudit.errors import InputError
from fairaudit.learning import check_number
from fairaudit.metrics import Metric

#: The sweep when no epsilon is given. None is the model with no constraint.
DEFAULT_EPSILONS = (0.01, 0.02, 0.05, 0.1, 0.2, None)

MAX_FOLDS = 100


@dataclass(frozen=True, eq=False)
class Plan:
    """The learners, constraints and folds of a study.

    Attributes:
        learners: Names, ``"module:Class"`` or estimators, or a dict of them by the name to show. None or
            ``"all"`` is every installed learner.
        metric: The constraint. With None every model is unconstrained, and is judged by equal opportunity.
        epsilons: The largest training gaps to try, where None is no constraint. By default, DEFAULT_EPSILONS.
        params: For each learner's name, each parameter's values. Every combination is tried.
        jobs: Worker processes. By default, as many as there are cores, unless the study is small.
        time_limit: Seconds for each fit.
        confirm: A gap to confirm on rows set aside. True takes the largest of ``epsilons``, or else the
            audit's tolerance.
    """

    learners: Any = None
    metric: str | Metric | None = "eopp"
    epsilons: Any = None
    params: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    folds: int = 5
    seed: int = 0
    jobs: int | None = None
    time_limit: float | None = None
    confirm: bool | float = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "epsilons", as_values(() if self.epsilons is None else self.epsilons))
        for epsilon in self.epsilons:
            check_number("epsilon (--epsilon)", epsilon, 0, 1, optional=True)
        check_number("folds (--folds)", self.folds, 2, MAX_FOLDS, integer=True)
        check_number("seed (--seed)", self.seed, 0, 2**32 - 1, integer=True)
        check_number("time_limit (--time-limit)", self.time_limit, 0, optional=True)
        if self.jobs != -1:
            check_number("jobs (--jobs)", self.jobs, 1, integer=True, optional=True)
        if not isinstance(self.confirm, bool):
            check_number("The epsilon to confirm", self.confirm, 0, 1)
        if self.metric is None and (self._limits or self.confirm is not False):
            raise InputError("An epsilon, and confirm (--confirm), need a metric (--metric) to limit.")
        if not isinstance(self.params, Mapping) or not all(isinstance(one, Mapping) for one in self.params.values()):
            raise InputError("params must give each learner's parameters by its name: {'cart': {'max_depth': [2, 4]}}.")

    @property
    def _limits(self) -> list[float]:
        return sorted({float(epsilon) for epsilon in self.epsilons if epsilon is not None})

    @property
    def sweep(self) -> tuple[float | None, ...]:
        """The epsilons to fit, from the tightest to the loosest."""
        if self.metric is None:
            return (None,)
        if not self.epsilons:
            return DEFAULT_EPSILONS
        return (*self._limits, None) if None in self.epsilons else tuple(self._limits)

    def gap_to_confirm(self, tolerance: float) -> float | None:
        if isinstance(self.confirm, bool):
            return max(self._limits, default=tolerance) if self.confirm else None
        return float(self.confirm)


def as_values(given: Any) -> tuple[Any, ...]:
    """Several values as they are, and anything else, such as a word or an estimator, as one value."""
    several = isinstance(given, Iterable) and not isinstance(given, str | Mapping) and not hasattr(given, "fit")
    return tuple(given.tolist() if hasattr(given, "tolist") else given) if several else (given,)
