"""A plan spelt out: one candidate for each learner, combination of parameters and epsilon."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Literal

from fairaudit.errors import InputError, PluginError, opt
from fairaudit.extensions import registry
from fairaudit.learning import (
    FairClassifier,
    ThresholdClassifier,
    blaming,
    learner_name,
    make_learner,
    parameter_names,
)
from fairaudit.spec import Spec
from fairaudit.spec.values import as_values
from fairaudit.study.terms import limited
from fairaudit.wording import suggest

MAX_CANDIDATES = 2000


@dataclass(frozen=True)
class FitFailure:
    """Why a learner gave no model. ``asked`` is whether the user named that learner.

    It was "infeasible", it "refused" its input, or it "failed" through a fault of its own.
    """

    learner: str
    kind: Literal["infeasible", "refused", "failed"]
    reason: str
    asked: bool

    def __str__(self) -> str:
        return f"{self.learner}: {self.reason}"


@dataclass(frozen=True, eq=False)
class Candidate:
    """One model to fit on each fold.

    Attributes:
        series: The name shared by the candidates that differ only in epsilon.
        spec, params: What ``make_learner`` takes. A worker makes its own estimator from them.
        swept: The parameters that have other values in other series.
        shares: Equal for the candidates that can use one prepared result.
        quick: Whether a further epsilon only moves a threshold.
    """

    learner: str
    series: str
    epsilon: float | None
    spec: Any
    params: Mapping[str, Any]
    swept: Mapping[str, Any]
    shares: tuple[Any, ...]
    quick: bool
    asked: bool

    @property
    def name(self) -> str:
        return f"{self.series} {'unconstrained' if self.epsilon is None else f'ε={self.epsilon:.12g}'}"

    def failure(self, kind: Literal["infeasible", "refused", "failed"], reason: str) -> FitFailure:
        return FitFailure(self.learner, kind, reason, self.asked)


def list_candidates(
    plan: Spec, epsilons: Sequence[float | None], terms: Mapping[str, Any]
) -> tuple[list[Candidate], list[FitFailure]]:
    """The candidates, and the learners that cannot start. A mistake in what the user asked for is raised."""
    candidates: list[Candidate] = []
    names: list[str] = []
    failures, unused = [], set(plan.params)
    for given, spec, asked in _learners(plan.learners):
        name = given or str(spec)
        keys = _keys(name, plan)
        try:
            model = make_learner(spec)
            name = _unique(given or (spec if isinstance(spec, str) else learner_name(model).split(":")[-1]), names)
            keys = _keys(name, plan)
            grid = {key: as_values(values) for known in keys for key, values in plan.params[known].items()}
            _check_grid(name, grid, len(epsilons), len(candidates))
            candidates += list(_series(name, spec, model, grid, plan, epsilons, terms, asked))
        except PluginError as error:
            failures.append(FitFailure(name, "failed", str(error), asked))
        except InputError as error:
            if asked or keys:
                raise
            failures.append(FitFailure(name, "refused", str(error), asked))
        names.append(name)
        unused -= set(keys)
    if not names:
        raise InputError("No learner is installed or allowed to load. `fairaudit plugins` says why.")
    for name in sorted(unused):
        raise InputError(f"{opt('params')} names {name!r}, which is not a learner here. {suggest(name, names)}")
    return candidates, failures


def _learners(learners: Any) -> list[tuple[str | None, Any, bool]]:
    """Each learner's given name if it has one, what makes it, and whether it was asked for by name."""
    if isinstance(learners, Mapping):
        return [(str(name), spec, True) for name, spec in learners.items()]
    specs = as_values(() if learners is None else learners) or ("all",)
    named = [spec for spec in specs if isinstance(spec, str)]
    installed = list(registry().learners) if "all" in named else []
    texts = dict.fromkeys(name for spec in named for name in (installed if spec == "all" else [spec]))
    objects = [spec for spec in specs if not isinstance(spec, str)]
    return [(None, name, name in named) for name in texts] + [(None, spec, True) for spec in objects]


def _keys(name: str, plan: Spec) -> list[str]:
    """The entries of ``params`` for a learner. One given as ``module:Class`` also answers to ``Class``."""
    return [key for key in plan.params if key in (name, name.split(":")[-1])]


def _unique(name: str, taken: Sequence[str]) -> str:
    numbered = (f"{name} {number}" for number in range(2, len(taken) + 2))
    return next(one for one in (name, *numbered) if one not in taken)


def _check_grid(name: str, grid: Mapping[str, Sequence[Any]], epsilons: int, so_far: int) -> None:
    for key, values in grid.items():
        if key in ("metric", "epsilon", "positive"):
            raise InputError(f"{name}.{key} is set for the whole study, and not in {opt('params')}.")
        if not values or len(set(map(repr, values))) < len(values):
            raise InputError(f"{name}.{key} needs one or more different values, not {list(values)}.")
    if so_far + epsilons * math.prod(map(len, grid.values())) > MAX_CANDIDATES:
        raise InputError(f"The study would have over {MAX_CANDIDATES:,} models. Sweep fewer epsilons or parameters.")


def _series(
    name: str,
    spec: Any,
    model: FairClassifier,
    grid: Mapping[str, Sequence[Any]],
    plan: Spec,
    epsilons: Sequence[float | None],
    terms: Mapping[str, Any],
    asked: bool,
) -> Iterator[Candidate]:
    common = {key: value for key, value in terms.items() if key in parameter_names(model)}
    ignored = model.prepared_ignores
    for values in product(*grid.values()):
        own = dict(zip(grid, values, strict=True))
        swept = {key: value for key, value in own.items() if len(grid[key]) > 1}
        series = " ".join([name, *(f"{key}={value}" for key, value in swept.items())])
        read = tuple(repr(value) for key, value in swept.items() if key not in ignored)
        for epsilon in epsilons:
            params = common | own | limited(plan, epsilon)
            estimator = make_learner(spec, **params)
            with blaming(estimator, "in check_params"):
                estimator.check_params()
            shares = (name, read, epsilon is None and "metric" not in ignored)
            quick = isinstance(model, ThresholdClassifier)
            yield Candidate(name, series, epsilon, spec, params, swept, shares, quick, asked)
