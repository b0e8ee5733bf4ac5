"""Figures in plain words. A sentence about two groups is made from one ``Quote``, and so cannot mix up its figures."""

from dataclasses import dataclass
from typing import Self

from fairaudit import wording
from fairaudit.core.evidence import Evidence, Ratio
from fairaudit.core.roster import TOGETHER
from fairaudit.metrics import FAVORED, IMPACT, ROUNDING
from fairaudit.report.schema import Attribute, Document, Model
from fairaudit.wording import counted, exact, fine_pct, fine_points, legible, listed, number, pct, ratio

# The cells for which each statement about a person is true.
_STATEMENTS = {
    ("decision", "positive"): {"tp", "fp"},
    ("decision", "negative"): {"fn", "tn"},
    ("outcome", "positive"): {"tp", "fn"},
    ("outcome", "negative"): {"fp", "tn"},
}


@dataclass(frozen=True)
class Reading:
    """A rate, or its complement, in words: whom it is taken ``among`` ("" for everyone), and what it ``counts``.

    One with no plain reading has only its ``name``. ``helps`` says whether a high rate is good for a group.
    """

    name: str
    among: str
    counts: str
    helps: bool | None

    @classmethod
    def of(cls, doc: Document, model: Model, key: str, complement: bool = False) -> Self:
        rate = doc.rates.get(key) or FAVORED["negative"]
        bottom, name = set(rate.denominator), rate.name.lower()
        top = bottom - set(rate.numerator) if complement else set(rate.numerator)
        among = [said for said, cells in _STATEMENTS.items() if cells == bottom]
        counts = [said for said, cells in _STATEMENTS.items() if cells & bottom == top]
        if not counts or (not among and len(bottom) < 4):
            return cls(f"complement of the {name}" if complement else name, "", "", None)
        phrases = {"decision": model.decision, "outcome": doc.data.outcome}
        words = [getattr(phrases[kind], side) for kind, side in (counts[0], *among)]
        helps = counts[0][1] == model.benefit if model.benefit and counts[0][0] == "decision" else None
        return cls(name, words[1] if among else "", words[0], helps)

    @property
    def title(self) -> str:
        """``Share who were hired``."""
        if not self.counts:
            return self.name.capitalize()
        return f"Of people who {self.among}, the share who {self.counts}" if self.among else f"Share who {self.counts}"


@dataclass(frozen=True)
class Quote:
    """One check's evidence, turned so that its rate is the one that the sentence speaks of. The higher is first."""

    check: str
    attribute: Attribute
    evidence: Evidence
    reading: Reading
    scope: str

    @classmethod
    def of(cls, doc: Document, model: Model, attribute: Attribute, check: str) -> Self | None:
        """None where no two groups are large enough to quote. An analysis's ruling has its own evidence."""
        ruling = attribute.rulings.get(check)
        evidence = (ruling or attribute.checks[check]).evidence
        if evidence is None or not evidence.quotable:
            return None
        reading = Reading.of(doc, model, evidence.rate, evidence.basis == "complement")
        return cls(check, attribute, evidence, reading, ruling.scope if ruling else "")

    @property
    def turned(self) -> bool:
        return self.evidence.basis == "complement"

    @property
    def pair(self) -> tuple[str, ...]:
        return self.evidence.pair[:: -1 if self.turned else 1]

    @property
    def values(self) -> tuple[float, ...]:
        return tuple(1 - value for value in self.evidence.values[::-1]) if self.turned else self.evidence.values

    @property
    def ratio(self) -> Ratio | None:
        return self.evidence.complement if self.turned else self.evidence.ratio

    @property
    def impact(self) -> float:
        """The lower rate over the higher."""
        return self.values[1] / self.values[0] if self.values[0] else float("inf")

    @property
    def worse(self) -> str | None:
        """The group that fares worse, where it is known which decision is the good one."""
        return None if self.reading.helps is None else self.pair[self.reading.helps]

    @property
    def groups(self) -> list[str]:
        return [the_group(self.attribute, name) for name in self.pair]

    def rate_of(self, group: str) -> tuple[float, float, float]:
        """One of the two groups' rates, with its own limits."""
        side = self.evidence.pair.index(group)
        value = self.evidence.values[side]
        low, high = self.evidence.intervals[side] if self.evidence.intervals else (value, value)
        return (1 - value, 1 - high, 1 - low) if self.turned else (value, low, high)

    def rates(self) -> str:
        """``9.0% of the Male group and 1.0% of the Female group were hired``, with its scope, and no full stop."""
        (first, second), (higher, lower), reading = self.groups, map(fine_pct, self.values), self.reading
        text = f"{higher} of {first} and {lower} of {second} {reading.counts}"
        if not reading.counts:
            text = f"the {reading.name} is {higher} in {first} and {lower} in {second}"
        text = ", ".join(
            filter(None, [legible(self.scope, 120), reading.among and f"among people who {reading.among}", text])
        )
        return text[0].upper() + text[1:]

    def measure(self, doc: Document) -> str:
        """The figure that the verdict rests on, with its interval."""
        between, evidence = f"{level(doc)} interval", self.evidence
        if self.ratio is None or (self.check != IMPACT and evidence.basis == "points"):
            apart, low, high = map(fine_points, (self.values[0] - self.values[1], evidence.low, min(evidence.high, 1)))
            return f"a gap of {apart} points ({between} {low} to {high})"
        value, least, most = self.ratio.value, self.ratio.low, self.ratio.high
        if self.check == IMPACT:
            ends = f"{ratio(1 / most if most else 0)} {f'to {ratio(1 / least)}' if least else 'or more'}"
            return f"an impact ratio of {ratio(self.impact)} ({between} {ends})"
        if value is None:
            return f"at least {_times(least)} times as often, with {level(doc)} confidence" if least else "no ratio"
        ends = f"{_times(least)} {f'to {_times(most)}' if most else 'or more'}"
        return f"{_times(value)} times as often ({between} {ends})"

    def limit(self, doc: Document) -> str:
        if self.check == IMPACT:
            return least_impact(doc)
        if self.evidence.basis == "points":
            return f"the tolerance of {tolerance(doc, self.check)}"
        return f"the ratio limit of {exact(doc.settings.max_ratio or 0)}"

    def judgement(self, doc: Document) -> str:
        """What the figure shows, for these two groups alone, as a clause or a sentence that follows ``measure``."""
        limit, impact = self.limit(doc), self.check == IMPACT
        if self.evidence.verdict in ("fail", "pass"):
            sides = ("below", "not below") if impact else ("beyond", "within")
            return f", {sides[self.evidence.verdict == 'pass']} {limit}."
        short = self.impact < doc.settings.min_impact - ROUNDING
        if impact and short and self.evidence.established:
            return f". It is below {limit} as observed, and the difference is beyond chance, but its size is unsettled."
        if impact and short:
            return f". It is below {limit} as observed, but chance could explain it."
        question = f"whether it is {'below' if impact else 'beyond'} {limit}"
        if not self.evidence.established:
            return f". The data cannot settle {question}."
        text = f". That is more than chance, but the data cannot settle {question}."
        # Unless the report is told which decision is the good one, it has no impact check to say this.
        selection = self.evidence.rate == "selection_rate" and not self.turned and self.reading.helps is not False
        if selection and short and not doc.settings.favorable:
            text += f" Their ratio, {ratio(self.impact)}, is below four-fifths as observed, and beyond chance."
        return text

    def sentence(self, doc: Document) -> str:
        return f"{self.rates()}: {self.measure(doc)}{self.judgement(doc)}"

    def brief(self) -> str:
        """The figure alone, for a grid: ``24.0 points``, ``4.0 times`` or ``0.650``."""
        if self.check == IMPACT:
            return ratio(self.impact)
        if self.evidence.basis == "points" or not (self.ratio and self.ratio.value):
            return f"{fine_points(self.values[0] - self.values[1])} points"
        return f"{_times(self.ratio.value)} times"


def _times(value: float) -> str:
    return number(value, 2 if value < 10 else 0)


def group_name(attribute: Attribute, group: str) -> str:
    return wording.group_name(attribute.name, group)


def the_group(attribute: Attribute, group: str) -> str:
    return "the pool of set-aside groups" if group == TOGETHER else f"the {group_name(attribute, group)} group"


def group_names(attribute: Attribute, groups: tuple[str, ...] | list[str]) -> str:
    most = 3 if attribute.parts else 5
    return listed([*(group_name(attribute, group) for group in groups[:most]), *groups[most:]], most)


def level(doc: Document) -> str:
    return f"{exact(100 * doc.settings.confidence)}%"


def tolerance(doc: Document, check: str = "") -> str:
    amount = 100 * doc.metrics.get(check, doc.settings).tolerance
    return f"{exact(amount)} {'point' if exact(amount) == '1' else 'points'}"


def least_impact(doc: Document) -> str:
    return "four-fifths" if doc.settings.min_impact == 0.8 else exact(doc.settings.min_impact)


def people(doc: Document, n: int) -> str:
    """``3 people``, or ``3 rows`` where people have several."""
    return counted(n, "row") if doc.data.persons else counted(n, "person", "people")


def kind_of(doc: Document) -> tuple[str, str]:
    """What the user's sets of decisions are, as one and as several: models, classes, periods or parts."""
    first = next(iter(doc.own), None)
    if first and first.part:
        return (first.part.period, f"{first.part.period}s") if first.part.period else ("part", "parts")
    return ("class", "classes") if first and first.classes > 1 else ("model", "models")


def decision_sentence(doc: Document, model: Model) -> str:
    """How many got a positive decision. Beside a withheld group, an exact count would give that group's away."""
    decided, cut = model.people - model.unpredicted, model.selection
    hidden = any(group.withheld for attribute in model.attributes for group in attribute.groups)
    got = pct(model.selected / decided if decided else None, 0) if hidden else number(model.selected)
    text = f"{got} of {people(doc, decided)} {model.decision.positive}."
    if cut is None or cut.rule == "threshold" or cut.cutoff is None:
        return text
    ties = f" All {cut.tied:,} people tied at that score are selected." if cut.tied > 1 and cut.rule == "top" else ""
    return f"{text} The {'cut-off' if cut.rule == 'top' else 'median'} is {exact(cut.cutoff)}.{ties}"
