"""The text of one cell or column name: trimming it, and telling a number."""

import re
from collections.abc import Iterable

from fairaudit.columns.spelling import fold
from fairaudit.wording import quoted

# White space, with the invisible characters that exports and pasted text leave at either end.
PADDING = (
    " \t\n\r\v\f\0\x85\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u200b\u200e\u200f\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
)

# What programs write where a number is missing, folded.
NO_NUMBER = frozenset({
    "na", "n/a", "n.a.", "<na>", "nan", "null", "none", "\\n", "?", ".", "-", "--", "–", "—",
    "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
})  # fmt: skip

_NUMERIC = re.compile(r"[-+−]?[$€£¥]?\s?[.,]?\d([\d.,'’\s]*\d)?\.?([eE][-+]?\d+)?\s?[%$€£¥]?")


def trim(text: str) -> str:
    return text.strip(PADDING)


def known_texts(texts: Iterable[str], missing: Iterable[str]) -> list[str | None]:
    """Each text trimmed, or None where it is empty or a marker for unknown."""
    markers = set(map(fold, missing))
    return [text if text and not (markers and fold(text) in markers) else None for text in map(trim, texts)]


def looks_numeric(text: str) -> bool:
    """Whether a person would read the text as a number, in any country's notation."""
    return len(text) < 64 and _NUMERIC.fullmatch(text) is not None


def quote(text: str) -> str:
    return quoted([text])
