"""The first screen's picture: each group's rate with its interval, against the reference and the limit."""

import math
from dataclasses import dataclass, replace

from fairaudit.core.intervals import FEWEST_PEOPLE
from fairaudit.metrics import IMPACT
from fairaudit.report.schema import Attribute, Document, Finding, Group, Model
from fairaudit.report.sentences import Quote, Reading, group_name, least_impact, level, tolerance
from fairaudit.wording import counted, exact, fine_pct, legible


@dataclass(frozen=True)
class Row:
    """``tone`` is a verdict for the groups that a finding is about, "reference", "unknown" or ""."""

    name: str
    value: float
    low: float
    high: float
    tone: str = ""


@dataclass(frozen=True)
class Picture:
    """``band`` is the range of rates within the limits of the reference's rate, ``anchor``."""

    title: str
    rows: list[Row]
    anchor: float
    band: tuple[float, float]
    legend: str

    @property
    def axis(self) -> tuple[float, float]:
        """From 0 to a round share, or where every rate is near 100%, from a round share up to that."""
        ends = [*self.band, *(end for row in self.rows for end in (row.low, row.high))]
        return (1 - _round_up(1 - min(ends)), 1.0) if min(ends) > 0.8 else (0.0, _round_up(max(ends)))

    def along(self, share: float) -> str:
        start, stop = self.axis
        return f"{100 * min(max((share - start) / (stop - start), 0), 1):.1f}%"

    @property
    def description(self) -> str:
        return f"{self.title}: {'; '.join(f'{row.name} {fine_pct(row.value)}' for row in self.rows)}."


def _round_up(share: float) -> float:
    unit = 10.0 ** math.floor(math.log10(max(share, 1e-6)))
    return min(next(step * unit for step in (1, 2, 3, 4, 5, 6, 8, 10) if step * unit >= share), 1.0)


def picture_of(doc: Document, model: Model, finding: Finding | None, most: int = 8) -> Picture | None:
    """The rate that a finding speaks of, or else the selection rate. None without a group large enough to show."""
    attribute = next(one for one in model.attributes if finding is None or one.name == finding.attribute)
    check = finding.lead if finding and finding.lead in attribute.checks and finding.verdict != "undefined" else "sp"
    quote = Quote.of(doc, model, attribute, check)
    rate = quote.evidence.rate if quote else doc.metrics[check].rates[0] if check in doc.metrics else "selection_rate"
    turned = bool(quote and quote.turned) != (rate not in doc.rates)
    rate = rate if rate in doc.rates else "selection_rate"
    turned = turned or (check == IMPACT and doc.settings.favorable == "negative")
    title = f"{Reading.of(doc, model, rate, turned).title}, by {legible(attribute.name)}"
    if quote and quote.scope:
        rows = {name: Row(group_name(attribute, name), *quote.rate_of(name)) for name in quote.pair}
        title += f", {legible(quote.scope[0].lower() + quote.scope[1:], 80)}"
    else:
        rows = {group.name: row for group in attribute.groups if (row := _row(attribute, group, rate, turned))}
        rows |= {name: Row(name, *quote.rate_of(name)) for name in quote.pair if name not in rows} if quote else {}
    if not rows:
        return None
    disputed = quote if quote and quote.evidence.verdict != "pass" else None
    anchor = _anchor(attribute, check, disputed, rows)
    sizes = {group.name: group.n for group in attribute.groups}
    marked = _marked(attribute, check, disputed, anchor) if finding and finding.verdict != "pass" else set()
    named = {anchor, *(disputed.pair if disputed else ())}
    kept = sorted(rows, key=lambda name: (name not in named, name not in marked, -sizes.get(name, 0)))[:most]
    tones = dict.fromkeys(marked, finding.verdict if finding else "") | {anchor: "reference"}
    shown = [replace(rows[name], tone=tones.get(name, "")) for name in kept]
    shown.sort(key=lambda row: -row.value)
    unknown = attribute.unknown_group and _row(attribute, attribute.unknown_group, rate, turned)
    shown += (
        [Row("Unknown", unknown.value, unknown.low, unknown.high, "unknown")]
        if unknown and not (quote and quote.scope)
        else []
    )
    band, limits = _band(doc, check, rows[anchor].value)
    more = 0 if quote and quote.scope else len(sizes.keys() - kept)
    legend = f"Bars are {level(doc)} intervals. Shaded: {limits} {rows[anchor].name}."
    return Picture(
        title, shown, rows[anchor].value, band, legend + f" Not shown: {counted(more, 'group')}." * bool(more)
    )


def _row(attribute: Attribute, group: Group, key: str, turned: bool) -> Row | None:
    rate = group.rates[key]
    if rate.value is None or rate.low is None or rate.high is None or min(rate.people, group.persons) < FEWEST_PEOPLE:
        return None
    figures = (1 - rate.value, 1 - rate.high, 1 - rate.low) if turned else (rate.value, rate.low, rate.high)
    return Row(group_name(attribute, group.name), *figures)


def _anchor(attribute: Attribute, check: str, quote: Quote | None, rows: dict[str, Row]) -> str:
    """The named reference, or else the better treated of the two groups in question, or else the largest."""
    choices = [attribute.reference if attribute.only_reference else None]
    if check == IMPACT and attribute.impact:
        choices = [quote.pair[0] if quote else attribute.impact.highest]
    elif quote and quote.worse:
        choices += [name for name in quote.pair if name != quote.worse]
    elif quote and attribute.reference not in quote.pair:
        choices.append(quote.pair[0])
    return next(name for name in (*choices, attribute.reference, *rows) if name in rows)


def _marked(attribute: Attribute, check: str, quote: Quote | None, anchor: str) -> set[str]:
    """The groups that the finding is about. Their own verdicts count only where they are against this anchor."""
    against = attribute.impact.highest if attribute.impact and check == IMPACT else attribute.reference
    verdict = attribute.checks[check].verdict
    own = (group.name for group in attribute.groups if anchor == against and group.verdicts.get(check) == verdict)
    return {*(quote.pair if quote else ()), *(() if check in attribute.rulings else own)}


def _band(doc: Document, check: str, rate: float) -> tuple[tuple[float, float], str]:
    if check == IMPACT:
        return (doc.settings.min_impact * rate, rate), f"at least {least_impact(doc)} of"
    points, times = doc.metrics[check].tolerance, doc.settings.max_ratio
    low, high = max(rate - points, 0), min(rate + points, 1)
    if times:
        near = max(low, rate / times, 1 - (1 - rate) * times), min(high, rate * times, 1 - (1 - rate) / times)
        if near != (low, high):
            return near, f"within {tolerance(doc, check)}, and a ratio of {exact(times)}, of"
    return (low, high), f"within {tolerance(doc, check)} of"
