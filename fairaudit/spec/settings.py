"""What an audit measures, and how strictly it judges."""

from dataclasses import dataclass
from typing import Literal

from fairaudit.errors import InputError
from fairaudit.metrics import METRICS, Metric

Favorable = Literal["positive", "negative"] | None


@dataclass(frozen=True)
class Settings:
    tolerance: float = 0.1
    confidence: float = 0.95
    min_group_size: int = 0
    favorable: Favorable = None
    metrics: tuple[Metric, ...] = tuple(METRICS.values())

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < 1:
            raise InputError(f"The tolerance must be at least 0 and below 1, such as 0.1, not {self.tolerance}.")
        if not 0.5 <= self.confidence < 1:
            raise InputError(f"The confidence must be at least 0.5 and below 1, such as 0.95, not {self.confidence}.")
        if self.min_group_size < 0:
            raise InputError(f"The least group size must be 0 or more, not {self.min_group_size}.")
        if self.favorable not in ("positive", "negative", None):
            raise InputError(f"favorable must be 'positive' or 'negative', not {self.favorable!r}.")

    @property
    def alpha(self) -> float:
        return 1 - self.confidence
