"""When two cells say the same thing."""

import re
import unicodedata
from collections.abc import Collection

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import factorize, recode

_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


def as_text(value: object) -> str:
    """A value as a person would type it. A whole number has no decimal point."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def tidy(text: str) -> str:
    """Text in composed form, with single spaces and none at either end."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def fold(text: str) -> str:
    """One form for all spellings that differ in letter case, Unicode form or spacing. ``01`` is not ``1``."""
    if not text.isascii():
        text = "".join(c for c in unicodedata.normalize("NFKC", text) if unicodedata.category(c) != "Cf")
    text = " ".join(text.casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return whole[1] if whole else text


def distinct(column: pd.Series, missing: Collection[object] = ()) -> tuple[NDArray[np.int64], list[str]]:
    """Codes and distinct texts. Nulls, empty cells and the ``missing`` markers get the code -1."""
    codes, values = factorize(column)
    texts = [as_text(value) for value in values]
    unknown = {"", *(fold(as_text(marker)) for marker in missing)}
    known = np.array([fold(text) not in unknown for text in texts], dtype=bool)
    if known.all():
        return codes, texts
    renumbered = np.where(known, known.cumsum() - 1, -1)
    return recode(codes, renumbered), [text for text, kept in zip(texts, known, strict=True) if kept]
