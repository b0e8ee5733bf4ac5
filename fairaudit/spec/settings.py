"""What an audit measures, and how strictly it judges."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from fairaudit.errors import InputError, opt
from fairaudit.metrics import IMPACT, METRICS, RATES, Metric
from fairaudit.spec import values
from fairaudit.spec.options import Options, option
from fairaudit.spec.values import ByName
from fairaudit.wording import suggest

Favorable = Literal["positive", "negative"] | None

TOLERANCE = 0.1
FOUR_FIFTHS = 0.8


def _check(given: Any) -> Metric | str:
    return given if isinstance(given, Metric) else values.text(given)


def _max_ratio(given: Any) -> float:
    if (limit := float(values.number(1, 1e6)(given))) == 1:
        raise ValueError("must be above 1, or none")
    return limit


def _min_impact(given: Any) -> float:
    if not (limit := float(values.number(0, 1, below=True)(given))):
        raise ValueError("must be above 0 and below 1")
    return limit


def _by_column(given: Any) -> list[Any]:
    """The first = ends the column's name, since a group's may hold one: ``income=<=50K``."""
    return [
        dict([entry.split("=", 1)]) if isinstance(entry, str) and "=" in entry else entry
        for entry in values.as_values(given)
    ]


def _reference(given: Any) -> ByName[Any]:
    found: ByName[Any] = given if isinstance(given, ByName) else values.by_name(values.anything)(_by_column(given))
    if any(len(groups) > 1 for groups in found.named.values()):
        raise ValueError("takes one group for each column")
    return found


def _group_names(given: Any) -> ByName[Any]:
    """Each column's entries as ``VALUE:NAME``. Python may give a dict of dicts."""
    entries = [
        {column: [f"{key}:{name}" for key, name in own.items()] if isinstance(own, Mapping) else own}
        for entry in _by_column(given)
        for column, own in (entry.items() if isinstance(entry, Mapping) else [(None, entry)])
    ]
    found: ByName[str] = given if isinstance(given, ByName) else values.by_name(values.text)(entries)
    if found.everywhere or not all(all(text.partition(":")) for texts in found.named.values() for text in texts):
        raise ValueError("must give a column, a value and its name, as in race=3:Black")
    return found


def _two_words(given: Any) -> tuple[str, ...]:
    words = given.split(",") if isinstance(given, str) else map(values.text, values.as_values(given))
    found = tuple(word.strip() for word in words)
    if len(found) not in (1, 2) or not all(found):
        raise ValueError("must be the words for the positive side, and then, if you wish, those for the negative")
    return found


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """``metrics`` are all that are measured: the six, those of the installed plugins, and any among ``checks``."""

    favorable: Favorable = option(
        None,
        values.choice("positive", "negative"),
        "Which decision benefits a person. It adds impact ratios.",
        "positive|negative",
    )
    checks: tuple[str, ...] = option(
        (),
        values.several(_check),
        "A check that counts: a metric's key, or impact. By default the six, and impact where it applies.",
        "KEY",
        repeatable=True,
    )
    tolerance: ByName[float] = option(
        ByName((TOLERANCE,)),
        values.by_name(values.number(0, 1, below=True), single=True, split=True),
        "The largest gap that passes, for every check or for one: sp=0.02.",
        "[KEY=]GAP",
        repeatable=True,
    )
    max_ratio: float | None = option(
        2.0, _max_ratio, "One group's rate may be at most this many times another's.", "R|none", nullable=True
    )
    min_impact: float = option(FOUR_FIFTHS, _min_impact, "The least impact ratio that passes.", "RATIO")
    reference: ByName[Any] = option(
        ByName(), _reference, "Compare each group with this one only.", "COL=GROUP", repeatable=True
    )
    unknowns: Literal["allow", "ignore"] = option(
        "allow",
        values.choice("allow", "ignore"),
        "Whether a pass must allow for people of unknown group, label or decision.",
        "allow|ignore",
    )
    confidence: float = option(0.95, values.number(0.5, 1, below=True), "The level of every interval.", "LEVEL")
    min_group_size: int = option(
        0, values.whole(0), "Set aside groups of fewer people. They can fail, but need not be shown to pass.", "N"
    )
    standard: Literal["ll144"] | None = option(
        None, values.choice("ll144"), "Add the tables of New York City's Local Law 144.", "ll144"
    )
    exclude_small: bool = option(False, values.switch, "For ll144: give no ratio for categories under 2% of the data.")
    group_name: ByName[str] = option(
        ByName(), _group_names, "What to call a group that is a code: race=3:Black.", "COL=VALUE:NAME", repeatable=True
    )
    decision_words: tuple[str, ...] = option(
        (), _two_words, "What the report calls a positive decision, and a negative one: hired,rejected.", "YES[,NO]"
    )
    outcome_words: tuple[str, ...] = option(
        (), _two_words, "The same for the true outcome, as in 'people who': repaid,defaulted.", "YES[,NO]"
    )
    metrics: tuple[Metric, ...] = tuple(METRICS.values())

    def check(self) -> None:
        super().check()
        self._adopt_metrics()
        keys = [metric.key for metric in self.metrics]
        for key in self.tolerance.named:
            if key not in keys:
                advice = f"Its limit is {opt('min_impact')}." if key == IMPACT else suggest(key, keys)
                raise InputError(f"{opt('tolerance')} names no metric {key!r}. {advice}")
        if self.exclude_small and not self.standard:
            raise InputError(f"{opt('exclude_small')} needs {opt('standard', 'll144')}.")

    def _adopt_metrics(self) -> None:
        """A Metric among the checks joins those that are measured, and leaves its key in its place."""
        known = {metric.key: metric for metric in self.metrics}
        given: tuple[Any, ...] = self.checks
        for metric in (one for one in given if isinstance(one, Metric)):
            rates = {rate.key: rate for other in known.values() for rate in other.rates} | RATES
            if metric.key == IMPACT or known.setdefault(metric.key, metric) != metric:
                raise InputError(f"Another check has the key {metric.key!r}. Give this one a key of its own.")
            for rate in (rate for rate in metric.rates if rates.get(rate.key, rate).formula != rate.formula):
                raise InputError(f"Another rate has the key {rate.key!r}. Give this one a key of its own.")
        object.__setattr__(self, "metrics", tuple(known.values()))
        object.__setattr__(self, "checks", tuple(dict.fromkeys(getattr(one, "key", one) for one in given)))

    @property
    def alpha(self) -> float:
        return 1 - self.confidence

    @property
    def gates(self) -> tuple[str, ...]:
        """The checks that the exit status rests on. They count, whatever ``checks`` says."""
        return ()

    def tolerance_of(self, key: str = "") -> float:
        """The largest gap that passes one check, or with no key, a check that has no tolerance of its own."""
        found = self.tolerance.one(key)
        return TOLERANCE if found is None else found

    def counts(self, key: str) -> bool:
        """Whether a check is in the headline. A plugin's metric is, only if it is named."""
        return key in (*(self.checks or (*METRICS, IMPACT)), *self.gates)
