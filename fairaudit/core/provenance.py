"""Where an audit's data came from, and what reading it set aside."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Marker:
    """So many people have this text in this column, and it was read as unknown.

    ``named`` is true where the request named it, and false for a usual spelling of unknown.
    """

    column: str
    text: str
    people: int
    named: bool


@dataclass(frozen=True)
class Removed:
    """Of the ``people`` of one group who reached a filter, it ``removed`` so many. A ``group`` of None is unknown."""

    attribute: str
    group: str | None
    people: int
    removed: int


@dataclass(frozen=True)
class Filter:
    """One condition on the rows, such as ``state = Ohio``, and whom it removed. Filters apply in order."""

    condition: str
    people: int
    removed: int
    groups: Sequence[Removed]


@dataclass(frozen=True)
class Sides:
    """The values of a label or a decision that were read as positive and as negative, where there were over two."""

    column: str
    positive: Sequence[str]
    negative: Sequence[str]


@dataclass(frozen=True)
class Provenance:
    """Without ``sha256``, the document has a hash of the count tables.

    Attributes:
        notes: Sentences on what was skipped or approximated.
        cautions: Sentences that bear on whether the verdicts can be trusted, such as that people repeat.
        phrases: Words for the negative and the positive label that can follow "people who".
        options: The options that are not at their defaults, as a plan would give them.
        plan: The text of a plan that reproduces the audit, where the data is a file or a named data set.
    """

    name: str | None = None
    sha256: str | None = None
    notes: Sequence[str] = ()
    cautions: Sequence[str] = ()
    credit: str | None = None
    phrases: tuple[str, str] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    plan: str | None = None
    markers: Sequence[Marker] = ()
    filters: Sequence[Filter] = ()
    sides: Sequence[Sides] = ()
