"""What one cell of the grid of verdicts says, on the page and in the terminal alike."""

from dataclasses import dataclass

from fairaudit.core.gaps import Gap
from fairaudit.core.verdicts import Verdict
from fairaudit.report.schema import Attribute, Document, Model
from fairaudit.report.sentences import Quote, group_name
from fairaudit.report.statements import quoted
from fairaudit.wording import fine_points, legible, ratio

_WHY = {
    "cutoff": "cut-off outside the scores",
    "constant": "one decision for all",
    "selective": "one decision has no outcomes",
    "unknown_group": "unknown groups",
    "unknown_decision": "unknown decisions",
    "unknown_label": "unknown outcomes",
    "excluded": "an excluded category",
    "undefined": "a rate is 0 out of 0",
    "too_small": "too few people",
}


@dataclass(frozen=True)
class Cell:
    """``figure`` is the one that the findings quote, and ``about`` says whose it is, or why there is none."""

    verdict: Verdict
    figure: str = ""
    about: str = ""


def cell(doc: Document, model: Model, attribute: Attribute, key: str) -> Cell:
    check, quote = attribute.checks[key], Quote.of(doc, model, attribute, key)
    ruling, kinds = attribute.rulings.get(key), {doubt.kind for doubt in check.doubts}
    if check.verdict == "pass":
        bound = check.high if isinstance(check, Gap) else check.low
        limit = f"at most {fine_points(bound)}" if isinstance(check, Gap) else f"at least {ratio(min(bound or 0, 1))}"
        return Cell("pass", quote.brief() if quote else "", "" if bound is None else limit)
    if quote := quoted(doc, model, attribute, key):
        pair = " and ".join(group_name(attribute, name) for name in quote.pair)
        return Cell(check.verdict, quote.brief(), f"{legible(quote.scope, 80)}: {pair}" if quote.scope else pair)
    if ruling:
        return Cell(check.verdict, "", f"see “{doc.analyses[ruling.analysis]['title']}”")
    return Cell(check.verdict, "", next((why for kind, why in _WHY.items() if kind in kinds), ""))


def checks_of(doc: Document, model: Model) -> list[str]:
    """The grid's checks, with those that count first."""
    return sorted(model.attributes[0].checks, key=lambda key: key not in doc.settings.checks)
