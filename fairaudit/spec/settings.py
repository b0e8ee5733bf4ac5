"""What an audit measures, and how strictly it judges."""

from dataclasses import dataclass
from typing import Literal

from fairaudit.metrics import METRICS, Metric
from fairaudit.spec import values
from fairaudit.spec.options import Options, option

Favorable = Literal["positive", "negative"] | None


@dataclass(frozen=True, kw_only=True)
class Settings(Options):
    """``metrics`` are all that are measured: the six, and those of the installed plugins."""

    favorable: Favorable = option(
        None,
        values.choice("positive", "negative"),
        "Which decision benefits a person. It adds impact ratios.",
        "positive|negative",
    )
    tolerance: float = option(0.1, values.number(0, 1, below=True), "The largest gap that passes.", "GAP")
    confidence: float = option(0.95, values.number(0.5, 1, below=True), "The level of every interval.", "LEVEL")
    min_group_size: int = option(0, values.whole(0), "Set aside, and name, groups of fewer people.", "N")
    metrics: tuple[Metric, ...] = tuple(METRICS.values())

    @property
    def alpha(self) -> float:
        return 1 - self.confidence
