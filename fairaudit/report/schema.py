"""The types of the document that holds a whole audit. JSON is this, and every form of the report is drawn from it.

No field has a default, so a stored audit that lacks one is refused. ``docs/audit-json.md`` describes each.
"""

from typing import Any, Literal

from msgspec import Struct

from fairaudit.columns.outcomes import Words
from fairaudit.core.evidence import Evidence
from fairaudit.core.gaps import Gap
from fairaudit.core.people import Part
from fairaudit.core.provenance import Filter, Marker, Sides
from fairaudit.core.verdicts import Doubt, Verdict
from fairaudit.extensions import Failure
from fairaudit.metrics import IMPACT

FORMAT = 2

Side = Literal["positive", "negative"]


class Record(Struct, frozen=True):
    """A part of the document."""


class Phrases(Record, frozen=True):
    """Words that can follow "people who": ``were hired`` and ``were not hired``."""

    positive: str
    negative: str


class GroupRate(Record, frozen=True):
    value: float | None
    low: float | None
    high: float | None
    people: int
    p_value: float | None
    p_adjusted: float | None
    verdict: Verdict | None


class GroupImpact(Record, frozen=True):
    rate: float | None
    low: float | None
    high: float | None
    below_four_fifths: bool | None
    verdict: Verdict


class Group(Record, frozen=True):
    """``n`` counts rows with a decision, and ``persons`` different people. ``selected`` is None where withheld."""

    name: str
    n: int
    persons: int
    selected: int | None
    tp: int | None
    fp: int | None
    fn: int | None
    tn: int | None
    unlabelled: int
    unpredicted: int
    set_aside: bool
    impact_ratio: float | None
    impact: GroupImpact | None
    rates: dict[str, GroupRate]
    verdicts: dict[str, Verdict | None]

    @property
    def withheld(self) -> bool:
        return self.selected is None


class ImpactCheck(Record, frozen=True):
    """``highest`` is the group that the ratios are taken to. No ratio is under ``low``, with the audit's confidence."""

    verdict: Verdict
    highest: str | None
    low: float | None
    evidence: Evidence | None
    doubts: tuple[Doubt, ...]


class Ruling(Record, frozen=True):
    """An analysis's verdict on a check, which is worse than the ``overall`` one and so has replaced it."""

    analysis: str
    overall: Verdict
    text: str
    evidence: Evidence | None
    scope: str


class Attribute(Record, frozen=True):
    """``reference`` is the group that was named, if ``only_reference``, and else the largest."""

    name: str
    parts: tuple[str, ...]
    unknown: int
    merged: dict[str, tuple[str, ...]]
    reference: str | None
    only_reference: bool
    groups: list[Group]
    unknown_group: Group | None
    gaps: dict[str, Gap]
    impact: ImpactCheck | None
    rulings: dict[str, Ruling]

    @property
    def checks(self) -> dict[str, Gap | ImpactCheck]:
        return {**self.gaps, **({IMPACT: self.impact} if self.impact else {})}


class Cut(Record, frozen=True):
    """How scores became decisions, in the scores' own sign. ``strict`` says that the cutoff itself is negative."""

    rule: Literal["threshold", "top", "median"]
    cutoff: float | None
    selected: int
    tied: int
    top: float | None
    lowest: bool
    strict: bool
    score_range: tuple[float | None, float | None] | None


class Model(Record, frozen=True):
    """``benefit`` is the favourable decision, as it was given or as the decision's words imply."""

    name: str
    learner: str | None
    epsilon: float | None
    accuracy: float | None
    accuracy_low: float | None
    accuracy_high: float | None
    people: int
    selected: int
    unlabelled: int
    unpredicted: int
    constant: bool
    inverted: bool
    off_scale: bool
    classes: int
    part: Part | None
    selection: Cut | None
    prediction: Words | None
    decision: Phrases
    benefit: Side | None
    attributes: list[Attribute]


class Data(Record, frozen=True):
    name: str | None
    rows: int
    people: int
    persons: int | None
    weighted: bool
    sha256: str
    hashed: Literal["data", "counts"]
    label: Words | None
    phrases: Phrases | None
    outcome: Phrases | None
    notes: tuple[str, ...]
    cautions: tuple[str, ...]
    credit: str | None
    markers: tuple[Marker, ...]
    filters: tuple[Filter, ...]
    sides: tuple[Sides, ...]


class About(Record, frozen=True):
    title: str | None
    client: str | None
    period: str | None
    auditor: str | None
    audit_date: str | None


class Standard(Record, frozen=True):
    """What the verdicts were given by. ``checks`` are those that count."""

    tolerance: float
    max_ratio: float | None
    min_impact: float
    confidence: float
    min_group_size: int
    favorable: Side | None
    unknowns: Literal["allow", "ignore"]
    standard: str | None
    checks: tuple[str, ...]


class MetricDefinition(Record, frozen=True):
    name: str
    rates: tuple[str, ...]
    description: str
    tolerance: float


class RateDefinition(Record, frozen=True):
    key: str
    name: str
    numerator: tuple[str, ...]
    denominator: tuple[str, ...]
    formula: str


class Finding(Record, frozen=True):
    """One disparity, or one doubt, however many checks show it.

    ``text`` is all of it: the ``gist``, which concerns the check ``lead``, and ``details`` on the others.
    ``repeated_by`` names the intersections that show it again.
    """

    verdict: Verdict
    attribute: str
    metrics: tuple[str, ...]
    topic: str
    text: str
    lead: str
    gist: str
    details: tuple[str, ...]
    repeated_by: tuple[str, ...]


class Summary(Record, frozen=True):
    model: str
    verdict: Verdict
    text: str
    findings: list[Finding]


class SectionData(Record, frozen=True):
    title: str
    data: Any


class Document(Record, frozen=True):
    """``analyses`` and ``study`` are plain values, in shapes that their own code declares."""

    format: int
    about: About
    data: Data
    settings: Standard
    metrics: dict[str, MetricDefinition]
    rates: dict[str, RateDefinition]
    models: list[Model]
    analyses: dict[str, dict[str, Any]]
    study: dict[str, Any] | None
    options: dict[str, Any]
    plan: str | None
    versions: dict[str, str]
    summary: list[Summary]
    caveats: list[str]
    sections: dict[str, SectionData]
    plugin_failures: list[Failure]

    @property
    def featured(self) -> list[Model]:
        """The models that a report shows in full: the user's own, and a study's picks."""
        if not self.study:
            return self.models
        studied = {model.name: model for model in self.models if model.learner}
        return [*self.own, *(studied[name] for name in self.study["featured"])]

    @property
    def own(self) -> list[Model]:
        return [model for model in self.models if not model.learner]

    def check_name(self, key: str) -> str:
        if key == IMPACT:
            return "Impact ratio"
        owners = (one for one in self.analyses.values() if any(check["key"] == key for check in one.get("checks", ())))
        return self.metrics[key].name if key in self.metrics else next((one["title"] for one in owners), key)
