"""A rate and a gap in plain words, with the data's own column names and values."""

from collections.abc import Mapping
from typing import Any

from fairaudit.wording import counted, exact, pct, points

Part = Mapping[str, Any]

# The cells for which each statement about a person is true.
_STATEMENTS = {
    ("prediction", "positive"): {"tp", "fp"},
    ("prediction", "negative"): {"fn", "tn"},
    ("label", "positive"): {"tp", "fn"},
    ("label", "negative"): {"fp", "tn"},
}


def statement(doc: Part, model: Part, kind: str, side: str) -> str:
    """What follows "people who": ``did not reoffend``, ``were predicted positive``, ``had hired = yes``."""
    data = doc["data"]
    if kind == "label" and data["phrases"]:
        return str(data["phrases"][side])
    words = data["label"] if kind == "label" else model["prediction"]
    if kind == "label":
        return f"had {words['column']} = {words[side]}" if words[side] else f"had a {side} {words['column']}"
    if words and words[side] and not data["label"]:
        return f"had {words['column']} = {words[side]}"
    if words and words[side] and words[side].casefold() not in ("0", "1", "0.0", "1.0", "true", "false"):
        return f"were predicted “{words[side]}”"
    return f"were predicted {side}"


def rate_words(doc: Part, model: Part, rate_key: str) -> tuple[str, str] | None:
    """Whom a rate is taken among ("" for everyone) and what it counts, or None if it has no plain reading."""
    rate = doc["rates"][rate_key]
    top, bottom = set(rate["numerator"]), set(rate["denominator"])
    among = [key for key, cells in _STATEMENTS.items() if cells == bottom]
    counts = [key for key, cells in _STATEMENTS.items() if cells & bottom == top]
    if not counts or (not among and len(bottom) < 4):
        return None
    return statement(doc, model, *among[0]) if among else "", statement(doc, model, *counts[0])


def group_name(attribute: Part, group: str) -> str:
    """A group's name: with its column's if it means nothing alone (``SEX 2``), or quoted if it reads as prose."""
    speaks = sum(c.isalpha() for c in group) > 1 and group.casefold() not in ("yes", "no", "true", "false")
    if attribute["parts"] or attribute["name"] in group or (speaks and not (group[0].islower() or group[0].isdigit())):
        return group
    return f"“{group}”" if speaks else f"{attribute['name']} {group}"


def evidence_sentence(doc: Part, model: Part, attribute: Part, evidence: Part) -> str:
    """The two groups' rates, their difference and its interval."""
    (first, second), (higher, lower) = (group_name(attribute, g) for g in evidence["pair"]), evidence["values"]
    words = rate_words(doc, model, evidence["rate"])
    if words is None:
        name = doc["rates"][evidence["rate"]]["name"].lower()
        text = f"The {name} is {pct(higher)} in the {first} group and {pct(lower)} in the {second} group"
    else:
        among = f"Among people who {words[0]}, " if words[0] else ""
        text = f"{among}{pct(higher)} of the {first} group and {pct(lower)} of the {second} group {words[1]}"
    interval = f"{level(doc)} interval {points(evidence['low'])} to {points(min(evidence['high'], 1))}"
    return f"{text}: a gap of {points(higher - lower)} points ({interval})."


def level(doc: Part) -> str:
    return f"{exact(100 * doc['settings']['confidence'])}%"


def tolerance(doc: Part) -> str:
    return f"{exact(100 * doc['settings']['tolerance'])} points"


def decision_sentence(model: Part) -> str:
    """What a positive decision is, and how many people got one."""
    how, words = model["selection"], model["prediction"]
    decided = model["people"] - model["unpredicted"]
    got = f"{model['selected']:,} of {counted(decided, 'person', 'people')}"
    if how is None:
        meaning = f" ({words['column']} = {words['positive']})" if words and words["positive"] else ""
        return f"{got} got a positive decision{meaning}."
    cutoff = exact(how["cutoff"])
    if how["rule"] == "threshold":
        return f"{got} got a positive decision: a score of {cutoff} or more."
    if how["rule"] == "median":
        return f"{got} got a positive decision: a score above the median, {cutoff}."
    asked = f"{exact(100 * how['top'])}%" if how["top"] < 1 else f"{how['top']:,.0f}"
    ties = (
        f"All {how['tied']:,} people tied at that score are selected." if how["tied"] > 1 else "Nobody is tied there."
    )
    return f"{got} got a positive decision: the top {asked}, which is a score of {cutoff} or more. {ties}"
