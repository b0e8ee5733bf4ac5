"""Whether a column of text holds numbers, dates, true and false, or categories."""

import re
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fairaudit.columns.dates import SERIAL, looks_like_date
from fairaudit.columns.numbers import looks_numeric
from fairaudit.columns.spelling import fold
from fairaudit.columns.unknowns import is_no_number

#: A column with no more numbers than this may be a scale with a worded step, such as 0, 1, 2, "3+".
_SCALE_STEPS = 12

_PADDED = re.compile(r"0\d+")


def kind_of_texts(texts: Sequence[str], sizes: NDArray[Any]) -> str:
    """ "number", "boolean", "date" or "text", from a column's distinct texts and the rows that have each.

    A few stray words do not make numbers into categories: reading them as numbers then names the word.
    """
    if all(text.lower() in ("true", "false") for text in texts):
        return "boolean" if texts else "text"
    if len(texts) > 1_000 and not any(looks_numeric(text) or looks_like_date(text) for text in texts[:200]):
        return "text"
    numeric = np.array(list(map(looks_numeric, texts)))
    words = [i for i in np.flatnonzero(~numeric).tolist() if not is_no_number(fold(texts[i]))]
    dates = (looks_like_date(texts[i]) for i in words)
    if words and all(dates) and all(SERIAL.fullmatch(text) for text in compress(texts, numeric)):
        return "date"
    a_scale = bool(words) and numeric.sum() <= _SCALE_STEPS and sizes[words].min() > 1
    return "text" if sizes[words].sum() >= sizes[numeric].sum() or a_scale or are_codes(texts, sizes) else "number"


def are_codes(texts: Sequence[str], sizes: NDArray[Any]) -> bool:
    """Whether leading zeros belong to the values, as in postal codes. One ``07`` among ages is only a number."""
    padded = [i for i, text in enumerate(texts) if _PADDED.fullmatch(text)]
    if not padded:
        return False
    widths = {len(text) for text in texts if text.isdigit()}
    return bool(sizes[padded].sum() > 0.05 * sizes.sum() or min(widths) >= 3)
