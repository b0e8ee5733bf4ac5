"""What one check shows, and why it shows no more, in words. Each sentence names its own rate and its own groups."""

from collections import defaultdict
from collections.abc import Sequence

from fairaudit.core.gaps import Gap
from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.core.roster import SMALL_PERCENT
from fairaudit.core.verdicts import Doubt, DoubtKind
from fairaudit.metrics import IMPACT
from fairaudit.report.schema import Attribute, Document, Group, Model
from fairaudit.report.sentences import Quote, group_names, level, the_group
from fairaudit.wording import exact, fine_points, legible, listed, pct, ratio

_BARS = ("cutoff", "constant")


def quoted(doc: Document, model: Model, attribute: Attribute, key: str) -> Quote | None:
    """The two groups whose figures explain a verdict that is not a pass, if any do."""
    quote = Quote.of(doc, model, attribute, key)
    if quote is None or quote.evidence.verdict == "pass":
        return None
    if key in attribute.rulings:
        return quote if quote.evidence.established else None
    return None if any(doubt.kind in _BARS for doubt in attribute.checks[key].doubts) else quote


def reasons(doc: Document, model: Model, attribute: Attribute, keys: Sequence[str]) -> list[str]:
    """Why these checks show no more than they do. A doubt that several share is given once, with all their rates."""
    ruled = [
        ruling.text or f"The {ruling.analysis} analysis does not let {doc.check_name(key).lower()} pass."
        for key in keys
        if (ruling := attribute.rulings.get(key))
    ]
    doubts = [(key, doubt) for key in keys if key not in attribute.rulings for doubt in attribute.checks[key].doubts]
    kinds = {doubt.kind for _, doubt in doubts}
    if kinds.intersection(_BARS):
        return [cutoff_sentence(model) if "cutoff" in kinds else "Everyone got the same decision, which shows nothing."]
    # That a rate is 0 out of 0 would tell what the people of a tiny group did not get.
    tiny = {group.name for group in attribute.groups if 0 < min(group.n, group.persons) < FEWEST_PEOPLE}
    named: dict[tuple[DoubtKind, str], set[str]] = defaultdict(set)
    for key, doubt in sorted(doubts, key=lambda pair: not pair[1].kind.startswith("unknown")):
        rate = "impact ratio" if key == IMPACT else doc.rates[doubt.rate].name.lower()
        evidence = attribute.checks[key].evidence
        # Two groups that are shown to differ were not too small to tell that.
        told = evidence.pair if evidence and evidence.established and doubt.kind == "too_small" else ()
        for group in (group for group in doubt.groups or [""] if group not in told):
            named["too_small" if doubt.kind == "undefined" and group in tiny else doubt.kind, rate].add(group)
    rates: dict[Doubt, list[str]] = defaultdict(list)
    for (kind, rate), groups in named.items():
        rates[Doubt(kind, "", tuple(sorted(groups)))].append(rate)
    found = [_reason(model, attribute, doubt, f"the {listed(names)}") for doubt, names in rates.items()]
    return list(dict.fromkeys([*ruled, *found]))


def nothing_to_compare(attribute: Attribute, key: str) -> str:
    """For a check with neither evidence nor doubts."""
    if sum(not group.set_aside for group in attribute.groups) < 2:
        return "There are not two groups to compare."
    if attribute.only_reference and all(group.name != attribute.reference for group in attribute.groups):
        return "Nobody here is in the reference group."
    if attribute.checks[key].verdict == "undefined":
        return "Nobody got the favourable decision, so there is no ratio."
    return "The groups are too small for their figures to be quoted."


def passed(doc: Document, attribute: Attribute, keys: list[str]) -> str:
    checks = [attribute.checks[key] for key in keys]
    shown = []
    if highs := [check.high or 0 for check in checks if isinstance(check, Gap)]:
        shown.append(f"no gap is above {fine_points(max(highs))} points")
    shown += [
        f"no impact ratio is below {ratio(min(check.low or 0, 1))}" for check in checks if not isinstance(check, Gap)
    ]
    against = f" against {the_group(attribute, attribute.reference or '')}" if attribute.only_reference else ""
    text = f"With {level(doc)} confidence, {' and '.join(shown)}{against}."
    if aside := sum(group.n for group in attribute.groups if group.set_aside):
        text += f" That does not cover the {aside:,} in groups that were set aside."
    return text


def _reason(model: Model, attribute: Attribute, doubt: Doubt, rate: str) -> str:
    named = set(doubt.groups)
    groups = sorted((one for one in attribute.groups if one.name in named), key=lambda one: -one.n)
    names = group_names(attribute, [one.name for one in groups] or doubt.groups)
    hides = f"enough to hide a gap in {rate}."
    match doubt.kind:
        case "unknown_group":
            share = pct(attribute.unknown / model.people, 0)
            return f"For {share} of people {legible(attribute.name)} is unknown, {hides}"
        case "unknown_decision":
            return f"There is no decision for {_shares(attribute, groups, 'unpredicted')}, {hides}"
        case "unknown_label":
            return f"The true outcome is unknown for {_shares(attribute, groups, 'unlabelled')}, {hides}"
        case "selective":
            side = "negative" if any(not (one.fn or one.tn) and (one.tp or one.fp) for one in groups) else "positive"
            where = "" if len(groups) >= sum(not one.set_aside for one in attribute.groups) else f" in {names}"
            who = getattr(model.decision, side)
            return f"No true outcome is known for people{where} who {who}, so {rate} cannot be measured."
        case "excluded":
            return (
                f"Others fall short of {names}, left out of the ratios as under {SMALL_PERCENT}% of the data, "
                "so there is no pass."
            )
        case "undefined":
            return f"There is nobody to count in {names}, for {rate}."
    return f"Too few people to tell in {names}, for {rate}."


def _shares(attribute: Attribute, groups: list[Group], field: str) -> str:
    """``90% of the Female group``, for the groups that miss most."""
    shares = sorted(((getattr(one, field) / (one.n + one.unpredicted), one.name) for one in groups), reverse=True)
    return listed((f"{pct(share, 0)} of {the_group(attribute, name)}" for share, name in shares), 3)


def cutoff_sentence(model: Model) -> str:
    cut = model.selection
    least, greatest = cut.score_range or (None, None) if cut else (None, None)
    if cut is None or cut.cutoff is None or least is None or greatest is None:
        return "The cut-off is outside the scores, so nothing can pass."
    where = "the scale of the scores" if least < cut.cutoff < greatest else "the scores"
    span = f"{least:.4g} to {greatest:.4g}"
    return f"The cut-off of {exact(cut.cutoff)} is outside {where}, which run from {span}, so nothing can pass."


def cleared(attribute: Attribute, checks: list[str]) -> str:
    """The groups that pass every one of these checks against the reference, and their share of the people."""
    own = [one for one in attribute.groups if all(one.verdicts.get(key, "") in ("pass", None) for key in checks)]
    own = sorted((one for one in own if not one.set_aside), key=lambda one: -one.n)
    if not 1 < len(own) < len(attribute.groups) or all(one.name != attribute.reference for one in own):
        return ""
    share = min(sum(one.n for one in own) / sum(one.n for one in attribute.groups), 0.999)
    return f"Cleared: {group_names(attribute, [one.name for one in own])}, who are {pct(share)} of the people."
