"""The reader's words for a decision and an outcome: from an option, or else from the data's own names and values."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from fairaudit.columns.outcomes import Words, outcome_of
from fairaudit.report.schema import Cut, Phrases, Side
from fairaudit.wording import exact, legible

# Each entry is a participle, and then other forms that a column or a value may take.
_HELPFUL = (
    "accepted accept acceptance, admitted admit admission, advanced, approved approve approval, awarded award, "
    "funded, granted grant, hired hire, interviewed interview, invited invite, promoted promote promotion, "
    "released, shortlisted shortlist"
)
_HARMFUL = (
    "arrested arrest, blocked, declined decline, denied deny denial, detained detain, dismissed, fired, flagged flag, "
    "frisked frisk, refused refuse, rejected reject rejection, searched, stopped, suspended, terminated"
)
# What people do, and not what is done to them: the past tense, the verb, and other forms.
_DONE = (
    "churned churn, defaulted default, died die, failed fail, graduated graduate, passed pass, "
    "reoffended reoffend recid recidivism, repaid repay, succeeded succeed success, survived survive"
)
_NEGATIONS = {"not", "no", "non", "never", "un", "without"}
_VERBS = ("were", "had", "did", "got", "received", "scored")


@dataclass(frozen=True)
class _Verb:
    """``were hired``, ``were not hired``, ``be hired``, and whether that is good for a person."""

    happened: str
    did_not: str
    infinitive: str
    helps: bool | None = None


def _lexicon() -> dict[str, _Verb]:
    found: dict[str, _Verb] = {}
    for entries, helps in ((_HELPFUL, True), (_HARMFUL, False), ("selected, referred", None)):
        for forms in map(str.split, entries.split(",")):
            found |= dict.fromkeys(forms, _Verb(f"were {forms[0]}", f"were not {forms[0]}", f"be {forms[0]}", helps))
    for forms in map(str.split, _DONE.split(",")):
        found |= dict.fromkeys(forms, _Verb(forms[0], f"did not {forms[1]}", forms[1]))
    offer = _Verb("received an offer", "received no offer", "receive an offer", True)
    return found | {"offer": offer, "offered": offer}


_LEXICON = _lexicon()


def _verb_of(words: Words) -> tuple[_Verb, bool] | None:
    """The verb that a column speaks of, and whether its positive side is that it happened."""
    for value, happened in ((words.positive, True), (words.negative, False)):
        if value and (verb := _LEXICON.get(value.casefold())):
            return verb, happened
    sides = [outcome_of(value) if value else None for value in (words.positive, words.negative)]
    names = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", words.column).casefold())
    # A "flag" in a column's name says only that it holds 0 and 1.
    verbs = {_LEXICON[name] for name in names if name in _LEXICON and (name != "flag" or len(names) == 1)}
    if len(verbs) == 1 and set(sides) <= {"0", "1", None} and not _NEGATIONS.intersection(names):
        return verbs.pop(), sides[0] == "1" or sides[1] == "0"
    return None


def _spoken(words: Words) -> Phrases | None:
    if not (found := _verb_of(words)):
        return None
    verb, happened = found
    other = _LEXICON.get((words.negative or "").casefold()) if happened else None
    sides = verb.happened, other.happened if other else verb.did_not
    return Phrases(*sides[:: 1 if happened else -1])


def _literal(words: Words, one_class: bool = False) -> Phrases:
    column, positive, negative = (legible(text or "") for text in (words.column, words.positive, words.negative))
    if not positive:
        return Phrases(f"did not have {column} = {negative}", f"had {column} = {negative}")
    rest = f"had {column} = {negative}" if negative and not one_class else f"did not have {column} = {positive}"
    return Phrases(f"had {column} = {positive}", rest)


def _given(texts: Sequence[str], passive: bool) -> Phrases:
    """``hired`` is "were hired". Words that begin with a verb of their own stand as they are."""

    def phrase(text: str) -> str:
        known = _LEXICON.get(text.casefold())
        return known.happened if known else f"were {text}" if passive and text.split()[0] not in _VERBS else text

    positive, known = phrase(texts[0]), _LEXICON.get(texts[0].casefold())
    if texts[1:] or known:
        return Phrases(positive, known.did_not if known and not texts[1:] else phrase(texts[1]))
    plain = positive.removeprefix("were ")
    return Phrases(positive, f"were not {plain}" if plain != positive else f"were not among those who {positive}")


def outcome_phrases(words: Words | None, given: Sequence[str], known: Phrases | None) -> Phrases | None:
    """Words for the true outcome. ``known`` are a named data set's."""
    if words is None:
        return None
    return _given(given, passive=False) if given else known or _spoken(words) or _literal(words)


def decision_phrases(
    words: Words | None, cut: Cut | None, label: Words | None, given: Sequence[str] = (), classes: int = 1
) -> Phrases:
    """Words for a decision. One in the label's own words is a prediction of it."""
    if words and classes > 1:
        return _literal(words, one_class=True)
    if given:
        return _given(given, passive=True)
    if cut:
        return _of_scores(cut)
    spoken, foretold = words and _spoken(words), label and _verb_of(label)
    if words and not label:
        return spoken or _literal(words)
    if words and spoken and not (foretold and (own := _verb_of(words)) and own[0] == foretold[0]):
        return spoken
    if foretold:
        sides = [f"were predicted {part}to {foretold[0].infinitive}" for part in ("", "not ")]
        return Phrases(*sides[:: 1 if foretold[1] else -1])
    for one in (words, label):
        if one and one.positive and one.negative and outcome_of(one.positive) not in ("0", "1"):
            return Phrases(*(f"were predicted “{legible(value)}”" for value in (one.positive, one.negative)))
    return Phrases("were predicted positive", "were predicted negative")


def _of_scores(cut: Cut) -> Phrases:
    more, above, below = ("less", "below", "above") if cut.lowest else ("more", "above", "below")
    if cut.rule == "median" and cut.strict:
        return Phrases(f"scored {above} the median", f"scored at or {below} the median")
    if cut.rule == "median":
        return Phrases(f"scored at or {above} the median", f"scored {below} the median")
    if cut.top is not None:
        size = f"{exact(100 * cut.top)}%" if cut.top < 1 else f"{cut.top:,.0f}"
        return Phrases(*(f"were {part}in the {'lowest' if cut.lowest else 'top'} {size}" for part in ("", "not ")))
    mark = "infinity" if cut.cutoff is None else exact(cut.cutoff)
    return Phrases(f"scored {mark} or {more}", f"scored {below} {mark}")


def implied_benefit(decision: Phrases) -> Side | None:
    """Which decision is good for a person, where its word says so: being hired is, and being denied is not."""
    for verb in _LEXICON.values():
        if verb.helps is not None and decision.positive in (verb.happened, verb.did_not):
            return "positive" if verb.helps == (decision.positive == verb.happened) else "negative"
    return None
