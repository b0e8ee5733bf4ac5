"""The first screen of an audit: who is treated worse, by how much, how sure that is, and what to do next."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

from fairaudit.core.verdicts import VERDICTS, Verdict
from fairaudit.report.caveats import cautions, for_readers, sentences_of
from fairaudit.report.picture import Picture, picture_of
from fairaudit.report.schema import Document, Finding, Model, Summary
from fairaudit.report.sentences import Quote, kind_of, level, people
from fairaudit.wording import counted, legible, listed

#: The first screen has at most this many words, with its heading and its picture. It takes a minute to read.
MOST_WORDS = 240

# These run unasked, so their findings come last.
_UNASKED = ("comparison", "scores")
# The findings of Local Law 144 repeat the audit's own, and the very worst that unknowns could hide is no headline.
_SECTION_ONLY = ("ll144", "unknowns")
_MOST_OTHERS = 6
# At 1280 × 800, the findings have about so many lines of so many characters.
_MOST_LINES, _LINE = 16, 52


@dataclass(frozen=True)
class Item:
    """A finding, or with no verdict, a sentence of an analysis or a caution. ``topic`` says what it is about."""

    text: str
    topic: str = ""
    verdict: Verdict | None = None
    caution: bool = False


@dataclass(frozen=True)
class Opening:
    """``others`` are the verdicts on the user's other models. ``more`` counts the findings that had no room."""

    model: Model
    verdict: Verdict
    headline: str
    items: list[Item]
    others: list[tuple[str, Verdict]]
    more: int
    sure: str
    next: str
    picture: Picture | None


def title_of(doc: Document) -> str:
    attributes = [legible(one.name) for one in doc.models[0].attributes if not one.parts] if doc.models else []
    kind = "Local Law 144 bias audit" if doc.settings.standard else "Fairness audit"
    by = listed(attributes) if len(", ".join(attributes)) <= 45 else counted(len(attributes), "attribute")
    return doc.about.title or f"{kind}{by and f' by {by}'}"


def facts_of(doc: Document) -> list[str]:
    """The line under the title."""
    about, data = doc.about, doc.data
    size = counted(data.persons, "person", "people") + ", in " if data.persons else ""
    stacked = any(model.people != data.people for model in doc.own)
    size += counted(data.people, "decision") if stacked else people(doc, data.people)
    given = {"For ": about.client, "": about.period, "Audited by ": about.auditor}
    facts = [f"{lead}{legible(text, 120)}" for lead, text in given.items() if text]
    return [*facts, size + ", weighted" * data.weighted, *([legible(data.name)] if data.name else [])]


def opening_of(doc: Document) -> Opening | None:
    """That of the user's worst model, or of equally bad periods, the latest. None for a study with no such model."""
    pairs = [(model, said) for model, said in zip(doc.featured, doc.summary, strict=True) if not model.learner]
    if not pairs:
        return None
    periods = pairs[0][0].part is not None and pairs[0][0].part.period is not None
    model, said = min(pairs[:: -1 if periods else 1], key=lambda pair: VERDICTS.index(pair[1].verdict))
    lead = next(iter(said.findings), None)
    others = [(legible(one.model, 40), one.verdict) for _, one in pairs if one is not said]
    others = sorted(others, key=lambda one: VERDICTS.index(one[1]))[:_MOST_OTHERS]
    sure, step = _sure(doc, model, lead), _next(doc, model, said, lead)
    picture = picture_of(doc, model, lead, most=4 if lead and " × " in lead.attribute else 7)
    drawn = [picture.title, picture.legend, "0 0 0", *(f"{row.name} 0" for row in picture.rows)] if picture else []
    fixed = [title_of(doc), *facts_of(doc), said.text, sure, step, *drawn, *(f"{name} 0 0" for name, _ in others)]
    # The rest is for labels, such as a verdict's own word.
    items, shown = _fitted(list(dict.fromkeys(_candidates(doc, model, said))), MOST_WORDS - 22 - _words(*fixed))
    more = sum(found.verdict != "pass" and found.gist not in shown for found in said.findings)
    return Opening(model, said.verdict, said.text, items, others, more, sure, step, picture)


def _fitted(candidates: list[Item], words: int) -> tuple[list[Item], set[str]]:
    """As many as have room, and their whole texts. The first and the cautions always do."""

    def fits(items: list[Item]) -> bool:
        lines = sum(math.ceil(len(item.text) / _LINE) + 1.5 for item in items)
        return lines <= _MOST_LINES and sum(_words(item.text, item.topic) + 2 for item in items) <= words

    chosen = {item: item for item in candidates if item.caution}
    for item in (item for item in candidates if not item.caution):
        # A finding's first sentence has its figures, and can stand alone.
        forms = [item, replace(item, text=sentences_of(item.text)[0])] if item.verdict else [item]
        form = next((form for form in forms if fits([*chosen.values(), form])), None)
        # A pass must not take the place of a doubt.
        crowds_out = item.verdict == "pass" and any(
            one.verdict not in ("pass", None) for one in candidates if one not in chosen
        )
        if item is candidates[0] or (form and not crowds_out):
            chosen[item] = form or forms[-1]
    return [chosen[item] for item in candidates if item in chosen], {item.text for item in chosen}


def _words(*texts: str) -> int:
    return sum(len(text.split()) for text in texts)


def _candidates(doc: Document, model: Model, said: Summary) -> Iterator[Item]:
    """In order of their claim to the room. An attribute that has a finding gets no lesser one."""
    findings: dict[str, list[Item]] = {}
    for found in said.findings:
        if found.attribute not in findings or found.verdict == "fail" or found.lead not in model.attributes[0].checks:
            again = f"; also by {listed(map(legible, found.repeated_by), 2)}" if found.repeated_by else ""
            many = len(found.metrics) > 2 and found.verdict != "pass" and found.lead in doc.metrics
            topic = f"By {legible(found.attribute)}: {doc.check_name(found.lead).lower()}, and other checks"
            item = Item(found.gist, (topic if many else found.topic) + again, found.verdict)
            findings.setdefault(found.attribute, []).append(item)
    crossed = {one.name for one in model.attributes if one.parts}
    every = [(name, item) for name, items in findings.items() for item in items]
    every.sort(key=lambda pair: VERDICTS.index(pair[1].verdict or "pass"))
    yield from (item for _, item in every[:1])
    told = " ".join(item.text for _, item in every[:1])
    for text in cautions(doc)[:3]:
        if text not in told:
            yield Item(next(iter(for_readers([text])), text), caution=True)
    further = further_findings(doc)
    ruled = {found.gist for found in said.findings if found.lead not in model.attributes[0].checks}
    yield from (item for _, item in every if item.text in ruled and item.verdict != "pass")
    yield from (items[0] for name, items in further.items() if name not in _UNASKED)
    yield from (item for name, item in every[1:] if item.verdict == said.verdict == "fail" or name not in crossed)
    yield from (items[0] for name, items in further.items() if name in _UNASKED)
    yield from (item for name, items in further.items() for item in items[1:2])


def further_findings(doc: Document) -> dict[str, list[Item]]:
    """The study's sentences and each analysis's, but for those that the audit's own findings already give."""
    said = " ".join(found.text for one in doc.summary for found in one.findings)
    ruled = {ruling.text for model in doc.models for one in model.attributes for ruling in one.rulings.values()}
    parts = {"study": doc.study | {"title": "Fairer models"}} if doc.study else {}
    parts |= {name: part for name, part in doc.analyses.items() if name not in _SECTION_ONLY}
    found = {
        name: [
            Item(text, part["title"])
            for text in for_readers(part["findings"])
            if text not in ruled and text not in said
        ]
        for name, part in parts.items()
    }
    return {name: items for name, items in found.items() if items}


def _lead_quote(doc: Document, model: Model, lead: Finding | None) -> tuple[Quote | None, set[str]]:
    attribute = next((one for one in model.attributes if lead and one.name == lead.attribute), None)
    if lead is None or attribute is None or lead.lead not in attribute.checks:
        return None, set()
    return Quote.of(doc, model, attribute, lead.lead), {doubt.kind for doubt in attribute.checks[lead.lead].doubts}


def _sure(doc: Document, model: Model, lead: Finding | None) -> str:
    quote, doubts = _lead_quote(doc, model, lead)
    if lead is None or lead.verdict == "undefined" or doubts & {"constant", "cutoff"}:
        return "Not at all. This is neither a pass nor a failure."
    if lead.verdict == "fail":
        return f"Chance does not explain it: the whole {level(doc)} interval is beyond the limit."
    if lead.verdict == "pass":
        return f"Every {level(doc)} interval is within the limits. A smaller gap is still possible."
    if quote and quote.evidence.established and quote.evidence.verdict == "inconclusive":
        return "The difference is real. Whether it is beyond the limit is not settled."
    return "Not sure enough. This is not a pass: a gap beyond the limit is still possible."


def _next(doc: Document, model: Model, said: Summary, lead: Finding | None) -> str:
    quote, doubts = _lead_quote(doc, model, lead)
    if model.inverted or model.constant or doubts & {"constant", "cutoff"}:
        return "Check how the decisions were read, and audit again."
    if said.verdict == "fail":
        return "Find what produces this gap, whether that is justified, and whether a fairer way exists."
    if said.verdict == "pass":
        changed = "the process" if kind_of(doc)[0] != "model" or not doc.data.label else "the model"
        return f"Audit again when {changed} or the people change. Other attributes and harms were not examined."
    if quote and quote.evidence.established and quote.evidence.verdict == "inconclusive":
        return "Look for the cause of the difference, and add more decisions to settle its size."
    if "selective" in doubts:
        return "Judge by the checks that need no outcomes, or obtain outcomes for a random sample of the rest."
    if any(kind.startswith("unknown") for kind in doubts):
        return "Recover the missing records, or a random sample of them, and audit again."
    if "too_small" in doubts:
        return "Add more decisions for the small groups, such as a longer period, or set them aside by name."
    return "Add more decisions, such as a longer period, and audit again."
