"""When two cells say the same thing."""

import re
import unicodedata

import numpy as np

# White space, with the invisible characters that exports and pasted text leave at either end.
PADDING = (
    " \t\n\r\v\f\0\x85\xa0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a"
    "\u200b\u200e\u200f\u2028\u2029\u202f\u205f\u2060\u3000\ufeff"
)

#: Folded text that names a total.
TOTAL = re.compile(r"(.+ )?(sub-? ?)?totals?:?|totals? ?[:(].*|(grand|sub) ?total.*")

_SPACED_DIGITS = re.compile(r"\d \d")
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def as_text(value: object) -> str:
    """A value as a person would type it. A whole number has no decimal point."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def trim(text: str) -> str:
    return text.strip(PADDING)


def tidy(text: str) -> str:
    """Text in composed form, with single spaces and none at either end."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def name_of(text: str) -> str:
    """What a group or an outcome is called. A file that writes 3 as ``3.0`` means the same as one that does not."""
    whole = _WHOLE_NUMBER.fullmatch(text := tidy(text))
    return whole[1] if whole else text


def fold(text: str) -> str:
    """One form for all spellings that differ in letter case, Unicode form or spacing. ``01`` is not ``1``."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    text = " ".join(text.casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def without_punctuation(text: str) -> str:
    """Drop spaces and marks, but for those that a number needs: -1 is not 1, and 1.5 is not 15."""
    if (bare := text.replace(" ", "")).isalnum() and not _SPACED_DIGITS.search(text):
        return bare
    kept = (
        c
        for i, c in enumerate(text)
        if (c != " " and not unicodedata.category(c).startswith("P"))
        or (text[i + 1 : i + 2].isdigit() and (i == 0 or text[i - 1].isdigit()))
    )
    return "".join(kept)


def natural(name: str) -> tuple[list[str], str]:
    """A sort key under which 2 comes before 10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())], name
