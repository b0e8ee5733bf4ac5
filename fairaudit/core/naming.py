"""The groups that the settings name: references, and the reader's names for codes."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations

from fairaudit.columns.groups import Attribute, intersect
from fairaudit.columns.spelling import as_text, fold
from fairaudit.core.people import Decisions, People
from fairaudit.errors import InputError, opt
from fairaudit.metrics import IMPACT
from fairaudit.spec.settings import FOUR_FIFTHS, Settings
from fairaudit.wording import quoted, suggest


def reference_of(attribute: Attribute, people: People, settings: Settings) -> str | None:
    """An attribute's reference group, if it has one. An intersection has one if each of its parts does."""
    if not settings.reference:
        return None
    named = [values for name, values in settings.reference.named.items() if fold(name) == fold(attribute.name)]
    for value in named[0] if named else settings.reference.everywhere:
        if group := _group_named(attribute, value):
            return group
        if named:
            raise InputError(
                f"{opt('reference')} names no group {as_text(value)!r} of {attribute.name}. "
                + suggest(as_text(value), attribute.groups)
            )
    parts = [reference_of(part, people, settings) for part in people.attributes if part.name in attribute.parts]
    return _group_named(attribute, " × ".join(map(str, parts))) if parts and all(parts) else None


def _group_named(attribute: Attribute, value: object) -> str | None:
    """Any spelling names a group, and a band needs neither its column's name nor the sign ≤."""

    def key(text: str) -> str:
        return fold(text).replace("≤", "<=").replace(" ", "")

    def spellings(group: str) -> list[str]:
        return [group, group.removeprefix(f"{attribute.name} "), *attribute.merged.get(group, ())]

    text = as_text(value)
    found = (group for group in attribute.groups if key(text) in map(key, spellings(group)))
    return text if text in attribute.groups else next(found, None)


def check_settings(people: People, settings: Settings, further: Collection[str] = ()) -> None:
    """Refuse a standard that these people cannot be judged by, rather than judge them by a part of it.

    ``further`` are the keys of the analyses' checks.
    """
    keys = [*(metric.key for metric in settings.metrics), IMPACT, *further]
    for key in (key for key in settings.checks if key not in keys):
        raise InputError(f"{opt('checks')} names no check {key!r}. {suggest(key, keys)}")
    found = [(attribute, reference_of(attribute, people, settings)) for attribute in people.attributes]
    for value in settings.reference.everywhere:
        if sum(bool(group) and group == _group_named(attribute, value) for attribute, group in found) != 1:
            first = people.attributes[0]
            raise InputError(
                f"{quoted([value])} does not name one group of one column. Give its column too, as in "
                f"{opt('reference', {first.name: next(iter(first.groups), '')})}."
            )
    asked = {*settings.checks, *settings.gates, *settings.tolerance.named}
    for metric in settings.metrics:
        if metric.key in asked and metric.needs_labels and people.label is None:
            raise InputError(f"The check {metric.key!r} needs the true outcomes. Give them as {opt('label')}.")
    if not settings.favorable and (IMPACT in asked or settings.min_impact != FOUR_FIFTHS):
        raise InputError(
            "Impact ratios need to know which decision benefits a person: "
            f"{opt('favorable', 'positive')} or {opt('favorable', 'negative')}."
        )


def as_audited(people: People, models: Sequence[Decisions], settings: Settings) -> tuple[People, Sequence[Decisions]]:
    """The same people, with their groups under the reader's names.

    Under Local Law 144 each two attributes are also crossed. It asks for those tables, so they are judged.
    """
    if not (settings.standard or settings.group_name):
        return people, models

    @cache
    def changed(some: People) -> People:
        single = [_renamed(one, settings) for one in some.attributes if not one.parts]
        pairs = list(map(intersect, combinations(single, 2))) if settings.standard else []
        whole = [intersect(single)] if some.attributes[-1].parts and len(pairs) != 1 else []
        return replace(some, attributes=(*single, *pairs, *whole))

    return changed(people), [replace(model, people=changed(model.people)) for model in models]


def _renamed(attribute: Attribute, settings: Settings) -> Attribute:
    """The value stays as a spelling of its group, so that a reference may still name it. It may be absent."""
    texts = [
        text for name, own in settings.group_name.named.items() if fold(name) == fold(attribute.name) for text in own
    ]
    given = (text.split(":", 1) for text in texts)
    names = {group: name.strip() for value, name in given if (group := _group_named(attribute, value))}
    groups = tuple(names.get(group, group) for group in attribute.groups)
    if len(set(groups)) < len(groups):
        raise InputError(f"{opt('group_name')} gives two groups of {attribute.name} the same name.")
    merged = {names.get(group, group): attribute.merged.get(group, (group,)) for group in (*attribute.merged, *names)}
    return replace(attribute, groups=groups, merged=merged)
