"""What the first screen says: one headline for each model, and its findings with the strongest first."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from fairaudit.report.sentences import Part, evidence_sentence, group_name, level, statement, tolerance
from fairaudit.wording import counted, listed, pct, points, ratio

_ORDER = ("fail", "inconclusive", "undefined", "pass")


@dataclass(frozen=True)
class Finding:
    verdict: str
    attribute: str
    metrics: tuple[str, ...]
    topic: str
    text: str


def featured(doc: Part) -> list[Part]:
    """The models that a report shows in full: the user's own, and a study's picks."""
    if not doc["study"]:
        return list(doc["models"])
    studied = {model["name"]: model for model in doc["models"] if model["learner"]}
    return [model for model in doc["models"] if not model["learner"]] + [studied[n] for n in doc["study"]["featured"]]


def verdicts(attribute: Part) -> dict[str, str]:
    """Each check on an attribute: the metrics, and "impact" once the favourable outcome is known."""
    checks = attribute["gaps"] | ({"impact": attribute["impact"]} if attribute["impact"] else {})
    return {key: check["verdict"] for key, check in checks.items()}


def headline(model: Part) -> dict[str, str]:
    """The worst verdict that a model got, and one sentence on all of them."""
    found = {attribute["name"]: list(verdicts(attribute).values()) for attribute in model["attributes"]}
    every = [verdict for some in found.values() for verdict in some]
    worst = min(every, key=_ORDER.index)
    checks = counted(len(every), "fairness check")
    where = listed(name for name, some in found.items() if worst in some)
    if worst == "fail":
        text = f"fails {every.count('fail')} of {checks}, by {where}."
    elif worst == "pass":
        text = f"passes {'all ' if len(every) > 1 else 'its '}{checks}, by {where}."
    else:
        unsettled = len(every) - every.count("pass")
        differing = listed(one["name"] for one in model["attributes"] if not one["parts"] and _established(one))
        state = (
            f"differs by {differing}, and is not shown to be fair" if differing else "is not shown to be fair or unfair"
        )
        text = f"{state}: the data cannot settle {unsettled} of {checks}."
    constant = " It gives everyone the same decision, so it is a constant classifier." if model["constant"] else ""
    return {"verdict": worst, "text": f"{model['name']} {text}{constant}"}


def findings(doc: Part, model: Part) -> list[Finding]:
    """Failures by the strength of their evidence, then what is unsettled, then what passes.

    An intersection's failures come after those of single attributes, which they mostly repeat.
    """
    failures = [found for attribute in model["attributes"] for found in _failures(doc, model, attribute)]
    attributes = sorted(model["attributes"], key=lambda one: (bool(one["parts"]), not _established(one)))
    rest = [found for attribute in attributes for found in _others(doc, model, attribute)]
    failures.sort(key=lambda ranked: ranked[0])
    return [found for _, found in failures] + sorted(rest, key=lambda found: _ORDER.index(found.verdict))


def _failures(doc: Part, model: Part, attribute: Part) -> Iterator[tuple[tuple[bool, float, float], Finding]]:
    same_evidence = defaultdict(list)
    for key, gap in attribute["gaps"].items():
        if gap["verdict"] == "fail":
            same_evidence[gap["evidence"]["rate"], *gap["evidence"]["pair"]].append(key)
    crossed = bool(attribute["parts"])
    for keys in same_evidence.values():
        evidence = attribute["gaps"][keys[0]]["evidence"]
        text = evidence_sentence(doc, model, attribute, evidence)
        yield (crossed, evidence["p_value"], -evidence["low"]), _finding(doc, "fail", attribute, keys, text)
    if attribute["impact"] and attribute["impact"]["verdict"] == "fail":
        yield (crossed, 1.0, 0.0), _finding(doc, "fail", attribute, ["impact"], _impact(doc, model, attribute))


def _impact(doc: Part, model: Part, attribute: Part) -> str:
    groups = {group["name"]: group for group in attribute["groups"] if group["impact_ratio"] is not None}
    worst = min(groups.values(), key=lambda group: group["impact"]["high"])
    best, found = groups[attribute["impact"]["highest"]], worst["impact"]
    outcome = statement(doc, model, "prediction", doc["settings"]["favorable"])
    return (
        f"{pct(found['rate'])} of the {group_name(attribute, worst['name'])} group {outcome}, the favourable "
        f"outcome, against {pct(best['impact']['rate'])} of the {group_name(attribute, best['name'])} group: a ratio "
        f"of {ratio(worst['impact_ratio'])} ({level(doc)} interval {ratio(found['low'])} to {ratio(found['high'])})."
    )


def _others(doc: Part, model: Part, attribute: Part) -> Iterator[Finding]:
    keys = defaultdict(list)
    for key, verdict in verdicts(attribute).items():
        keys[verdict].append(key)
    gaps = {verdict: [attribute["gaps"][key] for key in keys[verdict] if key != "impact"] for verdict in _ORDER}
    if keys["inconclusive"]:
        text = _unsettled(doc, model, attribute, gaps["inconclusive"], "impact" in keys["inconclusive"])
        yield _finding(doc, "inconclusive", attribute, keys["inconclusive"], text)
    if keys["undefined"]:
        text = "There are not two groups to compare."
        if sum(not group["set_aside"] for group in attribute["groups"]) > 1:
            empty = _names(attribute, gaps["undefined"], "undefined")
            text = f"A rate is 0 out of 0 for {empty}." if empty else "Nobody got the favourable outcome."
        yield _finding(doc, "undefined", attribute, keys["undefined"], text)
    if keys["pass"]:
        text = "Every group's impact ratio is at least four-fifths."
        if gaps["pass"]:
            most = points(max(gap["high"] for gap in gaps["pass"]))
            text = f"With {level(doc)} confidence no gap is above {most} points, within the tolerance."
        yield _finding(doc, "pass", attribute, keys["pass"], text)


def _established(attribute: Part) -> Part | None:
    """The best evidence that two groups differ at all, among the gaps that may or may not be within tolerance."""
    found = [gap["evidence"] for gap in attribute["gaps"].values() if gap["verdict"] == "inconclusive"]
    return max((evidence for evidence in found if evidence["low"] > 0), key=lambda one: one["low"], default=None)


def _unsettled(doc: Part, model: Part, attribute: Part, gaps: list[Part], impact: bool) -> str:
    """A difference that is established comes first: only its size is in doubt."""
    parts = []
    if evidence := _established(attribute):
        parts.append(evidence_sentence(doc, model, attribute, evidence))
        parts.append("That is more than chance, but the data cannot settle whether it exceeds the tolerance.")
    elif gaps:
        widest = max(gaps, key=lambda gap: gap["high"])
        parts.append(
            f"The gap in {doc['rates'][widest['rate']]['name'].lower()} is {points(widest['value'])} points, but could "
            f"be anything from {points(widest['low'])} to {points(widest['high'])}, "
            f"and the tolerance is {tolerance(doc)}."
        )
    if impact:
        below = [g for g in attribute["groups"] if g["impact"] and g["impact"]["below_four_fifths"]]
        below.sort(key=lambda group: (group["impact"]["high"], group["impact_ratio"]))
        named = listed((f"{group_name(attribute, g['name'])} ({ratio(g['impact_ratio'])})" for g in below), 3)
        parts.append(
            f"The impact ratio is below four-fifths for {named}, though its interval reaches above that."
            if below
            else "No impact ratio is below four-fifths, though chance could be hiding one."
        )
    if small := _names(attribute, gaps, "too_small"):
        parts.append(f"Too few people to tell in {small}.")
    if empty := _names(attribute, gaps, "undefined"):
        parts.append(f"A rate is 0 out of 0 for {empty}, so there can be no pass.")
    return " ".join(parts)


def _names(attribute: Part, gaps: list[Part], field: str) -> str:
    return listed(
        (group_name(attribute, name) for name in dict.fromkeys(n for gap in gaps for n in gap[field])),
        3 if attribute["parts"] else 5,
    )


def _finding(doc: Part, verdict: str, attribute: Part, keys: list[str], text: str) -> Finding:
    names = [doc["metrics"][key]["name"].lower() if key != "impact" else "the four-fifths rule" for key in keys]
    topic = listed(names, 8)
    if len(keys) > 2 and len(keys) == len(verdicts(attribute)):
        topic = f"all {len(keys)} checks"
    return Finding(verdict, attribute["name"], tuple(keys), f"By {attribute['name']}: {topic}", text)
