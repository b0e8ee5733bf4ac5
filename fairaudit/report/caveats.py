"""What an audit could not use or had to interpret. No row goes missing without a sentence here."""

import re
from collections.abc import Iterable, Iterator

from fairaudit.core.evidence import QUOTABLE_PEOPLE
from fairaudit.core.intervals import Interval, difference
from fairaudit.core.provenance import Filter
from fairaudit.core.table import Proportions
from fairaudit.errors import worded
from fairaudit.report.schema import Document, Model
from fairaudit.report.sentences import people
from fairaudit.report.statements import cutoff_sentence
from fairaudit.wording import group_name, legible, listed, pct

# More whole numbers than this are more likely a quantity, such as age, than codes for groups.
_MANY_NUMBERS = 20

# A filter that is shown to remove this much more of one group than of the rest is pointed out on the first screen.
_UNEVEN = 0.1

_FLAG = re.compile(r"(?<![\w-])--[a-z]")


def caveats(doc: Document) -> list[str]:
    """The sentences for the featured models. One that holds for all of them is given once."""
    own = _by_model({model.name: list(_of_model(doc, model)) for model in doc.featured})
    return [*doc.data.cautions, *doc.data.notes, *_of_reading(doc), *own]


def cautions(doc: Document) -> list[str]:
    """What bears on whether the verdicts can be trusted, and so belongs on the first screen."""
    found = _by_model({model.name: list(_alarms(model)) for model in doc.own}) + list(doc.data.cautions)
    found += [text for one in doc.data.filters if (text := _uneven(doc, one))]
    missing = any(one.unpredicted or any(part.unknown for part in one.attributes) for one in doc.own)
    missing = missing or any(one.unlabelled and doc.data.label for one in doc.own)
    if doc.settings.unknowns == "ignore" and missing:
        found.append("The verdicts concern only the people whose group, decision and outcome are known.")
    return found


def _uneven(doc: Document, condition: Filter) -> str:
    """The group that a filter most surely removed more of than of the rest. Removing a whole group is a choice."""
    least, text = _UNEVEN, ""
    for part in condition.groups:
        rest = condition.removed - part.removed, condition.people - part.people
        if part.group is None or part.removed == part.people or min(part.people, rest[1]) < QUOTABLE_PEOPLE:
            continue
        limits = Interval.of(
            Proportions.of([part.removed, rest[0]], [part.people, rest[1]]), 1 - doc.settings.confidence
        )
        if (apart := difference(limits.take(0), limits.take(1))[0]) > least:
            attributes = (one for model in doc.models[:1] for one in model.attributes if one.name == part.attribute)
            names = (name for one in attributes for name, seen in one.merged.items() if part.group in seen)
            least, group = float(apart), group_name(part.attribute, next(names, part.group))
            text = (
                f"Keeping only {legible(condition.condition)} removed {pct(limits.value[0], 0)} of the {group} group, "
                f"and {pct(limits.value[1], 0)} of everyone else."
            )
    return text


def _alarms(model: Model) -> Iterator[str]:
    if model.inverted:
        yield (
            f"The decisions run against the true outcomes, with an accuracy of {pct(model.accuracy, 0)}. "
            "Are they inverted, or is the wrong value taken as positive?"
        )
    if model.off_scale:
        yield cutoff_sentence(model)


def _by_model(each: dict[str, list[str]]) -> list[str]:
    shared = [text for text in next(iter(each.values()), []) if all(text in texts for texts in each.values())]
    return shared + [f"{legible(name)}: {text}" for name, texts in each.items() for text in texts if text not in shared]


def _markers(doc: Document, column: str) -> str:
    return listed((f"“{legible(one.text)}” ({one.people:,})" for one in doc.data.markers if one.column == column), 12)


def _of_reading(doc: Document) -> Iterator[str]:
    for one in doc.data.filters:
        yield f"Keeping only {legible(one.condition)} removed {one.removed:,} of {people(doc, one.people)}."
    for column in dict.fromkeys(marker.column for marker in doc.data.markers):
        if all(column != attribute.name for model in doc.featured for attribute in model.attributes):
            yield f"Read as unknown in {legible(column)}: {_markers(doc, column)}."
    for sides in doc.data.sides:
        positive, negative = (
            listed(f"“{legible(text)}”" for text in side) for side in (sides.positive, sides.negative)
        )
        yield f"In {legible(sides.column)}, positive is {positive or 'none'}, and negative is {negative or 'none'}."


def _of_model(doc: Document, model: Model) -> Iterator[str]:
    yield from () if model.learner else _alarms(model)
    if model.unpredicted:
        yield f"No prediction for {people(doc, model.unpredicted)}: they are in no rate."
    if model.unlabelled and doc.data.label:
        yield (
            f"{legible(doc.data.label.column)} is unknown for {people(doc, model.unlabelled)}: they count in "
            "selection rates and impact ratios, but in no rate that needs the true outcome."
        )
    for attribute in model.attributes:
        name, groups = legible(attribute.name), attribute.groups
        if attribute.unknown and not attribute.parts:
            read = f" Read as unknown: {markers}." if (markers := _markers(doc, attribute.name)) else ""
            yield f"{name} is unknown for {people(doc, attribute.unknown)}: they are in none of its groups.{read}"
        if aside := [f"{legible(group.name)} ({group.persons:,})" for group in groups if group.set_aside]:
            yield f"Set aside as too small, by {name}: {listed(aside, 30)}. They can fail, but no pass covers them."
        spelt = {
            legible(group): ", ".join(f"“{legible(one)}”" for one in seen[:8])
            for group, seen in attribute.merged.items()
        }
        if spelt:
            how = "read as one group" if all(seen[1:] for seen in attribute.merged.values()) else "in the data"
            yield f"Spellings of {name} {how}: {listed((f'{group} ({seen})' for group, seen in spelt.items()), 30)}."
        if len(groups) > _MANY_NUMBERS and all(group.name.isdigit() for group in groups):
            low, high = (groups[len(groups) * third // 3].name for third in (1, 2))
            yield (
                f"Each of the {len(groups):,} numbers in {name} is a group. If it is a continuous number, cut it "
                f"into bands, as in --sensitive {name}:{low},{high}."
            )


def for_readers(texts: Iterable[str]) -> list[str]:
    """The texts without their sentences that name a flag."""
    kept = (" ".join(one for one in sentences_of(text) if not _FLAG.search(one)) for text in texts)
    return [text for text in kept if text]


def for_analysts(texts: Iterable[str]) -> list[str]:
    """The texts that name a flag, whole."""
    return [text for text in dict.fromkeys(worded(text, True) for text in texts) if _FLAG.search(text)]


def sentences_of(text: str) -> list[str]:
    return re.split(r"(?<=[.?]) (?=[A-Z-])", worded(text, True))
