"""The parts that columns play in a request."""

from typing import Literal, NamedTuple

Role = Literal[
    "label",
    "prediction",
    "score",
    "sensitive",
    "control",
    "by",
    "weight",
    "count",
    "person",
    "filter",
    "feature",
    "number",
    "copy",
]


class Key(NamedTuple):
    """A column and the part it plays. A "number" is a feature that must hold numbers, and a "copy" is
    passed on as it was written.

    Attributes:
        cuts: Where a number is divided into bands, each closed at its top.
        marks: Other values that a number is compared with: thresholds, and markers for unknown.
        period: What a date is cut by: "day", "month", "quarter" or "year".
    """

    role: Role
    name: str
    cuts: tuple[float, ...] = ()
    marks: tuple[float, ...] = ()
    period: str | None = None

    @property
    def is_number(self) -> bool:
        return self.role in ("score", "weight", "number") or bool(self.cuts)

    @property
    def is_graded(self) -> bool:
        """Whether its values matter, and not only which side of each cut they are on."""
        return self.role == "score" or (self.role == "control" and bool(self.cuts))

    @property
    def edges(self) -> tuple[float, ...]:
        return (*self.cuts, *self.marks)
