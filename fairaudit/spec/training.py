"""What to train, under which constraint, and how to try it."""

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from fairaudit.errors import InputError, opt
from fairaudit.metrics import IMPACT, Metric
from fairaudit.spec import values
from fairaudit.spec.options import Options, Reader, option

#: The sweep when no epsilon is given. None is the model with no constraint.
DEFAULT_EPSILONS = (0.01, 0.02, 0.05, 0.1, 0.2, None)
#: The same for the impact ratio, which is at least 1 − epsilon.
IMPACT_EPSILONS = (0.05, 0.1, 0.15, 0.2, None)

MAX_FOLDS = 100

_WAYS = {"1": 1, "+1": 1, "up": 1, "-1": -1, "down": -1, "0": 0}


def _epsilon(given: Any) -> float | None:
    return None if given is None or given == "none" else float(values.number(0, 1)(given))


def _confirm(given: Any) -> bool | float:
    return given if isinstance(given, bool) else float(values.number(0, 1)(given))


def _jobs(given: Any) -> int:
    return -1 if str(given) == "-1" else int(values.whole(1)(given))


def _pairs(given: Any) -> Iterator[tuple[Any, Any]]:
    """A dict's items. As text, each is ``NAME=VALUE``, split at its last =."""
    for entry in values.as_values(given):
        if isinstance(entry, Mapping):
            yield from entry.items()
            continue
        texts = str(entry).split(",")
        for text in texts if all("=" in text for text in texts) else [str(entry)]:
            name, _, value = text.rpartition("=")
            yield name.strip(), value.strip()


def _mapping(read: Reader, form: str) -> Reader:
    def gather(given: Any) -> dict[Any, Any] | None:
        found: dict[Any, Any] = {}
        for name, value in _pairs(given):
            try:
                number = read(value)
            except (ValueError, KeyError):
                raise ValueError(f"must be {form}") from None
            if name == "" or found.setdefault(name, number) != number:
                raise ValueError(f"must be {form}, once for each name")
        return found or None

    return gather


def _class_weight(given: Any) -> Any:
    if values.as_values(given) == ("balanced",):
        return "balanced"
    return _mapping(values.number(1e-9, 1e9), "balanced, or LABEL=COST with a cost above 0")(given)


def _params(given: Any) -> Mapping[str, Mapping[str, Any]]:
    """By learner and parameter. As text, each is ``NAME.KEY=VALUE``, or ``NAME.KEY=A,B,C`` for several values."""
    if isinstance(given, Mapping):
        if not all(isinstance(one, Mapping) for one in given.values()):
            raise ValueError("must give each learner's parameters by its name, as in {'cart': {'max_depth': [2, 4]}}")
        return given
    parsed: dict[str, dict[str, list[Any]]] = {}
    for param in values.as_values(given):
        target, equals, text = str(param).partition("=")
        name, _, key = target.strip().rpartition(".")
        if not (name and key and equals):
            raise ValueError("must be NAME.KEY=VALUE, such as faircg.complexity=20")
        texts = [text] if text.startswith(("(", "[", "{")) else text.split(",")
        parsed.setdefault(name, {}).setdefault(key, []).extend(map(_literal, texts))
    return parsed


def _literal(text: str) -> Any:
    text = text.strip()
    try:
        return ast.literal_eval(text.capitalize() if text.lower() in ("true", "false", "none") else text)
    except (ValueError, SyntaxError, TypeError):
        return text


@dataclass(frozen=True, kw_only=True)
class Training(Options):
    """``learners`` may also hold estimators, or be a dict of them by the name to show."""

    learners: Any = option(
        None, values.anything, "A learner to train: its name, module:Class, or all.", "NAME", repeatable=True
    )
    metric: str | Metric | None = option(
        "eopp", values.anything, "The constraint: sp, pp, pe, eopp, eodds, cuae, impact or none.", "KEY", nullable=True
    )
    epsilons: tuple[float | None, ...] = option(
        (),
        values.several(_epsilon),
        "The largest gap allowed, or 1 minus the least impact ratio. A study sweeps several.",
        "E",
        repeatable=True,
    )
    constraints: Mapping[Any, float] | None = option(
        None,
        _mapping(values.number(0, 1), "KEY=EPSILON, such as impact=0.2, with an epsilon from 0 to 1"),
        "Several limits at once, in place of a metric and an epsilon.",
        "KEY=E",
        repeatable=True,
    )
    holds_on: str = option(
        "new", values.choice("new", "training"), "The rows on which the limits should hold.", "new|training"
    )
    allow_proxies: bool = option(False, values.switch, "Let a model read values that give the groups away.")
    monotone: Mapping[Any, int] | None = option(
        None,
        _mapping(lambda way: _WAYS[str(way).lower()], "COL=1 or COL=-1"),
        "1 if more of this feature may never lower the prediction, and -1 if it may never raise it.",
        "COL=1|-1",
        repeatable=True,
    )
    class_weight: Mapping[Any, float] | str | None = option(
        None, _class_weight, "What an error costs on a label, or balanced.", "LABEL=COST", repeatable=True
    )
    min_rule_rows: int | None = option(
        None, values.whole(1), "The fewest training rows that a rule decides. By default it follows the table.", "N"
    )
    params: Mapping[str, Mapping[str, Any]] = option(
        {}, _params, "A learner's parameter. Several values are swept.", "NAME.KEY=A,B", repeatable=True
    )
    confirm: bool | float = option(False, _confirm, "Test on rows set aside that the gap is within epsilon.")
    folds: int = option(5, values.whole(2, MAX_FOLDS), "Folds of cross-validation.", "N")
    time_limit: float | None = option(None, values.number(0), "Seconds that one fit may take.", "S")
    jobs: int | None = option(None, _jobs, "Fits to run at once. By default, one for each core.", "N", recorded=False)
    seed: int = option(0, values.whole(0, 2**32 - 1), "Seeds the folds and the searches.", "N")

    def check(self) -> None:
        super().check()
        if self.constraints and (self.epsilons or self.metric != "eopp"):
            raise InputError(
                f"{opt('constraints')} takes the place of {opt('metric')} and {opt('epsilons')}. Give one or the other."
            )
        if self.metric is None and (self._limits or self.confirm is not False):
            raise InputError(f"An epsilon, and {opt('confirm')}, need a {opt('metric')} to limit.")

    @property
    def _limits(self) -> list[float]:
        return sorted({epsilon for epsilon in self.epsilons if epsilon is not None})

    @property
    def sweep(self) -> tuple[float | None, ...]:
        """The epsilons to fit, from the tightest to the loosest."""
        if self.metric is None:
            return (None,)
        if self.constraints:
            return (next(iter(self.constraints.values())), None)
        if not self.epsilons:
            return IMPACT_EPSILONS if self.metric == IMPACT else DEFAULT_EPSILONS
        return (*self._limits, None) if None in self.epsilons else tuple(self._limits)

    def gap_to_confirm(self, tolerance: float) -> float | None:
        if isinstance(self.confirm, bool):
            tolerance = next(iter((self.constraints or {}).values()), tolerance)
            return max(self._limits, default=tolerance) if self.confirm else None
        return self.confirm
