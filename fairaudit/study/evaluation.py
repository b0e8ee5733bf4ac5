"""Where a model stands: its accuracy, and each metric's gap on whichever attribute has the widest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from fairaudit.core.gaps import Gap
from fairaudit.core.people import Decisions
from fairaudit.core.results import ModelAudit
from fairaudit.core.verdicts import Verdict
from fairaudit.metrics import IMPACT, Metric

_WORST_FIRST: tuple[Verdict, ...] = ("fail", "undefined", "inconclusive", "pass")


def widest(gaps: Sequence[Gap]) -> Gap:
    """One metric over several attributes. It has no value if one has none, and passes only if all do."""
    verdict = min((gap.verdict for gap in gaps), key=_WORST_FIRST.index)
    undefined = tuple(dict.fromkeys(group for gap in gaps for group in gap.undefined))
    if any(gap.value is None for gap in gaps):
        return Gap(None, None, None, verdict, undefined=undefined)
    return replace(
        max(gaps, key=lambda gap: gap.value or 0),
        low=max(gap.low or 0 for gap in gaps),
        high=max(gap.high or 0 for gap in gaps),
        verdict=verdict,
        undefined=undefined,
        too_small=tuple(dict.fromkeys(group for gap in gaps for group in gap.too_small)),
    )


def figures(accuracy: Sequence[float] | None, gap: Gap) -> dict[str, Any]:
    """The place of a model on the frontier, as the document has it."""
    shares = dict(zip(("accuracy", "accuracy_low", "accuracy_high"), accuracy or (None,) * 3, strict=True))
    return shares | {"gap": gap.value, "gap_low": gap.low, "gap_high": gap.high}


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A model's decisions and their audit, judged by the study's ``metric``."""

    decisions: Decisions
    audit: ModelAudit
    metric: Metric
    gaps: Mapping[str, Gap]

    @classmethod
    def of(cls, decisions: Decisions, audit: ModelAudit, metric: Metric) -> Self:
        keys = [key for key in audit.attributes[0].checks if key != IMPACT or metric.key == IMPACT]
        return cls(decisions, audit, metric, {key: widest([a.checks[key] for a in audit.attributes]) for key in keys})

    @property
    def name(self) -> str:
        return self.audit.name

    @property
    def accuracy(self) -> float:
        assert self.audit.accuracy is not None
        return self.audit.accuracy[0]

    @property
    def gap(self) -> float:
        """The gap in the study's metric. One that is undefined is infinite, and so never the smallest."""
        value = self.gaps[self.metric.key].value
        return float("inf") if value is None else value

    def to_dict(self) -> dict[str, Any]:
        parts = ("value", "low", "high", "verdict")
        gaps = {key: {part: getattr(gap, part) for part in parts} for key, gap in self.gaps.items()}
        return {"name": self.name, **figures(self.audit.accuracy, self.gaps[self.metric.key]), "gaps": gaps}
