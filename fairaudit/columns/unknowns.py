"""The usual spellings of unknown. Each test takes folded text."""

import re
from collections.abc import Collection

# What programs write for a null, or for a formula that failed.
_NULLS = frozenset({
    "null", "(null)", "<null>", "[null]", "\\n", "nan", "nat", "<na>", "n/a", "n.a.", "n.a", "(blank)", "(missing)",
    "?", "??", "???", ".", "..", "-", "--", "---", "–", "—",
    "#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!", "#calc!",
})  # fmt: skip

_NOT_KNOWN = re.compile(r"unknown|unk|missing|no data|not (known|recorded|available|applicable|collected)")

_ABOUT = "((race|ethnicity|sex|gender|age|information|data|answer|status|patient|applicant|candidate|employee) )?"
_TO_SAY = "(say|state|answer|respond|disclose|specify|provide|(self ?)?identify)"

# What a form records where a person gave no answer. As a decision, "declined" or "not given" is an outcome.
_NO_ANSWER = re.compile(
    rf"{_ABOUT}({_NOT_KNOWN.pattern}|not (given|provided|stated|specified|reported|disclosed|answered)"
    rf"( by applicant.*)?|(declined?|refused)( to {_TO_SAY})?|withheld"
    r"|un(specified|disclosed|reported|recorded|available|answered))"
    r"|unknown[ /]+(or )?(invalid|missing|declined?|not \w+)|no (answer|response)|unable to (determine|obtain)"
    r"|(don'?t|do not) know|opt(ed)? out"
    r"|(i )?((would )?(prefer(s|red)?|rather|cho(o)?se) not|(do not|don'?t|did not|does not) (wish|want))"
    rf"( to)? {_TO_SAY}.*"
)


def _words(folded: str) -> str:
    return re.sub(r"[_-]", " ", folded.replace("’", "'")).strip(" .()")


def is_no_group(folded: str) -> bool:
    """``NA`` and ``None`` can be real groups, so they are not among these."""
    return folded in _NULLS or _NO_ANSWER.fullmatch(_words(folded)) is not None


def is_no_outcome(folded: str) -> bool:
    return folded == "na" or folded in _NULLS or _NOT_KNOWN.fullmatch(_words(folded)) is not None


def answers_another(folded: str, others: Collection[str]) -> bool:
    """Beside "disclosed", "not disclosed" is an answer."""
    opposite = re.sub(r"^(not[ _-]?|un)", "", folded)
    return opposite != folded and opposite in others


def is_no_number(folded: str) -> bool:
    return folded in ("na", "none") or is_no_group(folded)
