"""Numbers as people write them: ``0,73``, ``73%``, ``$58,064.09``. A column settles its own decimal mark."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import factorize
from fairaudit.columns.spelling import trim
from fairaudit.errors import InputError, opt
from fairaudit.wording import quoted

#: Sums and squares of numbers below this cannot overflow.
LARGEST = 1e100

#: A number whose point may group thousands, in a syntax that Python and DuckDB share.
AMBIGUOUS_POINT = r"\s*[-+]?[1-9]\d{0,2}\.\d{3}\s*"

_INFINITE = {f"{sign}{word}": float(f"{sign}inf") for sign in ("", "+", "-") for word in ("inf", "Inf", "Infinity")}
# A true minus sign, and the full-width forms that East Asian keyboards type.
_ASCII_FORMS = str.maketrans("−－＋．，％０１２３４５６７８９", "--+.,%0123456789")
_MONEY = "$€£¥₹"
_SPACERS = " '’\u00a0\u202f"
_PLAIN = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?", re.ASCII)
_WRITTEN = re.compile(
    rf"([-+]?)\s?[{_MONEY}]?\s?(-?)([.,]?[0-9](?:[0-9.,{_SPACERS}]*[0-9])?\.?)([eE][-+]?[0-9]{{1,3}})?\s?([%{_MONEY}]?)"
)
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}([{other}{_SPACERS}]\d{{3}})+)([{mark}]\d*)?")
    for mark, other in (".,", ",.")
}


class BadCell(InputError):
    """A cell that its column cannot hold. Whoever knows the source adds its place with ``at``."""

    def __init__(self, column: str, text: str, must: str, fix: str, place: str = "it") -> None:
        super().__init__(column, text, must, fix, place)
        self.column, self.text = column, text

    def at(self, place: str) -> InputError:
        column, text, must, fix, _ = self.args
        found = f"{place} has {quoted([text])}" if text else f"{place} has an empty cell"
        return InputError(f"{quoted([column])} must {must}, but {found}. {fix}.")

    def or_else(self, fix: str) -> "BadCell":
        return BadCell(*self.args[:3], f"{self.args[3]}. {fix}")  # type: ignore[call-arg]

    def __str__(self) -> str:
        return str(self.at(self.args[-1]))


def number_of(text: str, decimal: str = ".") -> float:
    """One trimmed text as a number, or NaN. A percentage is a share, and accountants' brackets are a minus."""
    if decimal == "." and _PLAIN.fullmatch(text):
        return float(text)
    if text.startswith("(") and text.endswith(")"):
        text = f"-{text[1:-1]}"
    parts = _WRITTEN.fullmatch(text.translate(_ASCII_FORMS)) if len(text) < 64 else None
    if not parts or (parts[1] and parts[2]) or not _DIGITS[decimal].fullmatch(parts[3]):
        return nan
    digits = re.sub(rf"[^\d{decimal}]", "", parts[3]).replace(",", ".")
    # Shifting the exponent gives the very float that 0.73 does, where dividing by 100 may not.
    return float(f"{parts[1]}{parts[2]}{digits}e{int((parts[4] or 'e0')[1:]) - 2 * (parts[5] == '%')}")


def looks_numeric(text: str) -> bool:
    """Whether the text is a number in any country's notation."""
    return not (np.isnan(number_of(text)) and np.isnan(number_of(text, ",")))


def evident_decimal(texts: Iterable[str]) -> str | None:
    """The decimal mark, if some of these texts can be read in only one way."""
    readable = ([mark for mark in ".," if not np.isnan(number_of(t, mark))] for t in texts if "." in t or "," in t)
    votes = Counter(islice((marks[0] for marks in readable if len(marks) == 1), 200))
    return max(sorted(votes), key=votes.__getitem__, default=None)


def decimal_mark(name: str, texts: Sequence[str], usual: str | None, earlier: str | None = None) -> str:
    """A column's decimal mark. ``usual`` is "." where a bare point is surely one, as between commas.

    Where the texts could be read either way, the mark is the ``earlier`` one, which the column had in training.
    """
    if mark := evident_decimal(texts):
        return mark
    for text in texts:
        if ("." in text or "," in text) and looks_numeric(text) and not (usual and _PLAIN.fullmatch(text.rstrip("%"))):
            if earlier:
                return earlier
            fix = f"Pass {opt('decimal', ',')} if a comma marks decimals, or {opt('decimal', '.')} if a point does"
            raise BadCell(name, text, "show whether its marks are for decimals or for thousands", fix)
    return "."


def widened(numbers: Any, edges: Iterable[float] = ()) -> NDArray[np.float64]:
    """A column of numbers as float64, with NaN where it is null.

    In single precision 0.7 is stored a little below 0.7, yet NumPy finds that it meets a threshold of 0.7. So a value
    that equals an edge in its own precision becomes that edge.
    """
    wide: NDArray[np.float64] = pd.Series(numbers, copy=False).to_numpy(dtype=float, na_value=nan)
    for edge in edges if numbers.dtype.kind == "f" and numbers.dtype.itemsize < 8 else ():
        wide = np.where(wide == as_stored(edge, numbers.dtype.itemsize), edge, wide)
    return wide


def as_stored(value: float, size: int) -> float:
    """The float of so many bytes that is nearest to a value."""
    with np.errstate(over="ignore"):
        return float(np.array(value).astype(f"f{size}"))


def read_numbers(
    name: str,
    column: pd.Series,
    decimal: str | None = None,
    usual: str | None = ".",
    edges: Iterable[float] = (),
    earlier: str | None = None,
) -> tuple[NDArray[np.float64], "pd.Categorical | None"]:
    """A column's numbers, with NaN for any other cell; and the words among those other cells, if there are any.

    The column may mix numbers with text.
    """
    if column.dtype.kind in "biuf":
        return widened(column, edges), None
    if column.dtype.kind in "mM":
        raise BadCell(name, str(column.iloc[0]), "hold numbers", "Give it as a number of days or years")
    numbers = np.full(len(column), nan)
    if column.dtype == object:
        cells = column.to_numpy()
        ready = np.fromiter((type(cell) is float or type(cell) is bool for cell in cells), bool, len(cells))
        numbers[ready] = cells[ready].astype(float)
        column = column.mask(ready)
    codes, values = factorize(column)
    texts = [trim(str(value)) for value in values.tolist()]
    decimal = decimal or ("." if (numbers > np.floor(numbers)).any() else decimal_mark(name, texts, usual, earlier))
    read = np.array([*(_INFINITE.get(text) or number_of(text, decimal) for text in texts), nan])
    words = [i for i in np.flatnonzero(np.isnan(read[:-1])) if texts[i]]
    for text in (texts[i] for i in words if looks_numeric(texts[i])):
        raise BadCell(
            name, text, f"hold numbers with {decimal!r} for decimals", f"Correct it, or check {opt('decimal')}"
        )
    numbers = np.where(codes < 0, numbers, read[codes])
    signed = np.array([*(text.endswith("%") for text in texts), False])
    if signed.any():
        refuse_beside_percentages(name, numbers[~signed[codes]])
    if not words:
        return numbers, None
    spelt = np.full(len(read), None)
    spelt[words] = [texts[i] for i in words]
    return numbers, pd.Categorical(spelt)[codes]


def refuse_beside_percentages(name: str, bare: Any) -> None:
    """Beside ``73%``, a bare 50 is far more likely to have lost its sign than to be 5,000%."""
    for number in bare[(bare > 1) & (bare <= 100)][:1].tolist():
        raise BadCell(name, f"{number:g}", "have a percent sign in every row or in none", "Correct it")


def with_words(numbers: NDArray[np.float64], words: "pd.Categorical | None") -> pd.Series:
    """What ``read_numbers`` gave, as one column again."""
    if words is None:
        return pd.Series(numbers)
    return pd.Series(np.where(words.codes < 0, numbers.astype(object), np.asarray(words, dtype=object)), dtype=object)
