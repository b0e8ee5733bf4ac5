"""A model's headline and its findings, the worst first. One disparity is one finding, however many checks show it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from fairaudit.core.verdicts import VERDICTS, Verdict, worst
from fairaudit.metrics import IMPACT, METRICS
from fairaudit.report.gate import added_checks, standings
from fairaudit.report.schema import Attribute, Document, Finding, Model, Summary
from fairaudit.report.sentences import Quote, group_names, the_group
from fairaudit.report.statements import cleared, nothing_to_compare, passed, quoted, reasons
from fairaudit.wording import legible, listed


@dataclass
class _Case:
    """The checks that make one finding, with the one that it leads with first."""

    verdict: Verdict
    attribute: Attribute
    quotes: dict[str, Quote | None]
    repeated_by: list[str] = field(default_factory=list)

    @property
    def lead(self) -> Quote | None:
        return next(iter(self.quotes.values()))

    @property
    def groups(self) -> set[str]:
        return {name for quote in self.quotes.values() if quote for name in quote.pair}


def summarize(doc: Document, model: Model) -> Summary:
    found = list(standings(doc, model))
    keys: dict[tuple[str, Verdict], list[str]] = defaultdict(list)
    for one in found:
        keys[one.attribute, one.verdict].append(one.check)
    cases = [
        case
        for attribute in model.attributes
        for verdict in VERDICTS
        for case in _cases(doc, model, attribute, verdict, keys[attribute.name, verdict])
    ]
    cases.sort(key=lambda case: (VERDICTS.index(case.verdict), bool(case.attribute.parts), _weakness(case.lead)))
    cases = list(_without_repeats(cases))
    verdict = worst(one.verdict for one in found)
    findings = list(
        {
            (one.text, one.verdict, one.metrics, one.topic): one
            for one in (_finding(doc, model, case) for case in cases)
        }.values()
    )
    return Summary(model.name, verdict, _headline(doc, model, verdict, cases), findings)


def _weakness(quote: Quote | None) -> tuple[bool, float]:
    """A sort key: what is established comes first, by the strength of its evidence."""
    if quote is None or not quote.evidence.established:
        return True, 0.0
    apart = quote.evidence.values[0] - quote.evidence.values[1]
    # Impact repeats the selection rate's evidence at its own level, and stands just after it.
    return False, round((apart - quote.evidence.low) / apart, 9) * (1.001 if quote.check == IMPACT else 1)


def _cases(doc: Document, model: Model, attribute: Attribute, verdict: Verdict, keys: list[str]) -> list[_Case]:
    """Failures that share a group are one case. An analysis's own check is a case by itself."""
    own = attribute.checks
    quotes = {key: quoted(doc, model, attribute, key) for key in keys if key in own}

    def order(key: str) -> tuple[tuple[bool, float], bool, bool]:
        missing = any(doubt.kind.startswith("unknown") for doubt in own[key].doubts)
        return _weakness(quotes[key]), not missing, quotes[key] is None

    cases: list[_Case] = []
    for key in sorted(quotes, key=order):
        pair = set(quote.pair) if (quote := quotes[key]) else set()
        same = next((case for case in cases if verdict != "fail" or not pair or pair & case.groups), None)
        if same is None:
            cases.append(same := _Case(verdict, attribute, {}))
        same.quotes[key] = quote
    return cases + [_Case(verdict, attribute, {key: None}) for key in keys if key not in own]


def _without_repeats(cases: list[_Case]) -> Iterator[_Case]:
    """An intersection's failure is no new finding where its groups are parts of those that a failure already names."""
    failures: list[_Case] = []
    for case in cases:
        sides = [dict(zip(case.attribute.parts, name.split(" × "), strict=False)) for name in case.groups]
        for earlier in failures if case.verdict == "fail" else ():
            parts = {side.get(earlier.attribute.name) for side in sides}
            if len(parts) > 1 and parts & earlier.groups and case.quotes.keys() & earlier.quotes.keys():
                earlier.repeated_by.append(case.attribute.name)
                break
        else:
            failures += [case] * (case.verdict == "fail")
            yield case


def _finding(doc: Document, model: Model, case: _Case) -> Finding:
    attribute, keys = case.attribute, list(case.quotes)
    details: list[str] = []
    if keys[0] not in attribute.checks:
        added = [one for one in added_checks(doc, model, keys[0]) if one["attribute"] in ("", attribute.name)]
        texts = [one["text"] for one in added if one["verdict"] == case.verdict and one["text"]]
        text = next(iter(texts), f"The verdict on “{keys[0]}” is: {case.verdict}.")
    elif case.verdict == "pass":
        text = passed(doc, attribute, keys)
    else:
        text, details = _told(doc, model, case)
    metrics = tuple(sorted(keys, key=doc.settings.checks.index))
    names = listed((doc.check_name(key).lower() for key in metrics), 8)
    topic = f"By {legible(attribute.name)}: {'every check' if len(keys) == len(doc.settings.checks) > 2 else names}"
    more, again = tuple(dict.fromkeys(details)), tuple(dict.fromkeys(case.repeated_by))
    return Finding(case.verdict, attribute.name, metrics, topic, " ".join([text, *more]), keys[0], text, more, again)


def _told(doc: Document, model: Model, case: _Case) -> tuple[str, list[str]]:
    """What the leading check shows, and then what the others add. Two checks that share a rate are quoted once."""
    attribute, keys, lead = case.attribute, list(case.quotes), case.lead
    distinct: dict[object, Quote] = {}
    for quote in filter(None, case.quotes.values()):
        distinct.setdefault((quote.check == IMPACT, quote.reading, quote.pair, quote.scope, quote.limit(doc)), quote)
    others = [quote for quote in distinct.values() if quote is not lead]
    sentences = [lead.sentence(doc)] if lead else []
    impact = case.quotes.get(IMPACT)
    if lead and impact and lead.check == "sp" and (set(lead.pair), lead.scope) == (set(impact.pair), impact.scope):
        start = "That is" if lead.reading == impact.reading else f"The shares who {impact.reading.counts} give"
        first = sentences[0] if case.verdict == "fail" else f"{lead.rates()}: {lead.measure(doc)}."
        sentences = [first, f"{start} {impact.measure(doc)}{impact.judgement(doc)}"]
        others.remove(impact)
    # Beside the leading check's figures stand only the doubts about its own rates.
    why = reasons(doc, model, attribute, keys[:1] if lead else keys)
    sentences += why[:2] or ([] if lead else [nothing_to_compare(attribute, keys[0])])
    why += reasons(doc, model, attribute, keys[1:]) if lead else []
    details = [*(quote.sentence(doc) for quote in others), *(text for text in why if text not in sentences)]
    return " ".join([*sentences, *filter(None, [_others(case)])]), details


def _others(case: _Case) -> str:
    """The other groups that fail too, or those that are cleared."""
    attribute, lead, keys = case.attribute, case.lead, list(case.quotes)
    if any(key in attribute.rulings for key in keys):
        return ""
    if case.verdict != "fail":
        return cleared(attribute, keys)
    against = attribute.impact.highest if attribute.impact and keys[0] == IMPACT else attribute.reference
    if lead is None or against not in lead.pair or (against == lead.worse and not attribute.only_reference):
        return ""
    also = [one for one in attribute.groups if one.verdicts.get(keys[0]) == "fail" and one.name not in lead.pair]
    names = group_names(attribute, [one.name for one in sorted(also, key=lambda one: -one.n)])
    return f"Also too far from {the_group(attribute, str(against))}: {names}." if also else ""


def _headline(doc: Document, model: Model, verdict: Verdict, cases: list[_Case]) -> str:
    """Who is treated worse, where that is shown. A single set of the user's decisions needs no name."""
    alone = len(doc.featured) == 1 and not model.learner
    subject, s, be = ("The decisions", "", "are") if alone else (legible(model.name), "s", "is")
    own = [case for case in cases if case.verdict == verdict]
    names = [case.attribute.name for case in own if not case.attribute.parts] or [case.attribute.name for case in own]
    where = listed(map(legible, dict.fromkeys(names)), 4)
    if verdict == "pass":
        named = set(doc.settings.checks) != {key for key in model.attributes[0].checks if key in (*METRICS, IMPACT)}
        checks = listed((doc.check_name(key).lower() for key in doc.settings.checks), 3)
        return (
            f"{subject} pass{s and 'es'} {f'on {checks} ' if named else ''}by {where}: no group is beyond the limits."
        )
    lead = own[0].lead if own else None
    if verdict == "fail":
        return f"{subject} fail{s} by {where}{_who(lead, 'is treated worse than', 'are treated differently')}."
    if model.constant:
        return f"{subject} {be} not shown to be fair: everyone gets the same decision, as from a constant classifier."
    if lead and not _weakness(lead)[0]:
        who = _who(lead, "fares worse than", "differ beyond chance")
        return f"{subject} differ{s} by {legible(lead.attribute.name)}, and {be} not shown to be fair{who}."
    return f"{subject} {be} not shown to be fair or unfair{where and f' by {where}'}."


def _who(quote: Quote | None, worse: str, differently: str) -> str:
    if quote is None:
        return ""
    first, second = quote.groups
    scope = f", {legible(quote.scope[0].lower() + quote.scope[1:], 120)}" if quote.scope else ""
    if quote.worse is None and quote.reading.counts and not quote.reading.among:
        size, (first, second) = ("smaller", (second, first)) if quote.check == IMPACT else ("larger", (first, second))
        return f": a {size} share of {first} {quote.reading.counts} than of {second}{scope}"
    if quote.worse is None:
        return f": {first} and {second} {differently}{scope}"
    first, second = (first, second) if quote.worse == quote.pair[0] else (second, first)
    return f": {first} {worse} {second}{scope}"
