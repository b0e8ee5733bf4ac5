"""The usual spellings of unknown. Each test takes folded text."""

import re

# What programs write for a null, or for a formula that failed.
_NULLS = frozenset({
    "null", "(null)", "<null>", "[null]", "\\n", "nan", "nat", "<na>", "n/a", "n.a.", "n.a", "(blank)", "(missing)",
    "?", "??", "???", ".", "..", "-", "--", "---", "–", "—",
    "#n/a", "#na", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!", "#spill!", "#calc!",
})  # fmt: skip

_NOT_KNOWN = re.compile(
    r"(\w+ )?(unknown|missing)|unk|unknown[ /]+(or )?(invalid|missing|declined?|not \w+)|no (data|answer|response)"
    r"|un(specified|disclosed|reported|recorded|available|answered)|unable to (determine|obtain)|(don'?t|do not) know"
    r"|(\w+ )?not (known|given|provided|stated|specified|reported|recorded|disclosed|available"
    r"|collected|answered|applicable)"
    r"( by applicant\b.*)?"
)

_DECLINED = re.compile(
    r"(\w+ )?(declined?|refused)( to (say|state|answer|respond|disclose|specify|provide|(self ?)?identify))?|withheld"
    r"|opt(ed)? out|(i )?((would )?(prefer(s|red)?|rather|cho(o)?se) not|(do not|don'?t|did not|does not) (wish|want))"
    r"( to)? (say|state|answer|respond|disclose|specify|provide|(self ?)?identify).*"
)


def _words(folded: str) -> str:
    return re.sub(r"[_-]", " ", folded.replace("’", "'")).strip(" .()")


def is_unknown(folded: str) -> bool:
    """Whether this says that nothing is known. ``NA`` and ``None`` can be real answers, so they do not."""
    return folded in _NULLS or _NOT_KNOWN.fullmatch(_words(folded)) is not None


def is_no_group(folded: str) -> bool:
    """People may also decline to give their group. As a decision, "declined" is an outcome."""
    return is_unknown(folded) or _DECLINED.fullmatch(_words(folded)) is not None


def is_no_outcome(folded: str) -> bool:
    return folded == "na" or is_unknown(folded)


def is_no_number(folded: str) -> bool:
    return folded in ("na", "none") or is_no_group(folded)
