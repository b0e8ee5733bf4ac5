"""Read a column as texts, numbers or dates, and keep account of what was taken as unknown."""

import re
from collections.abc import Callable, Iterable
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import factorize, recode
from fairaudit.columns.dates import TIME_OF_DAY, read_dates
from fairaudit.columns.numbers import LARGEST, BadCell, number_of, read_numbers
from fairaudit.columns.spelling import as_text, fold, name_of, trim
from fairaudit.columns.unknowns import answers_another, is_no_number
from fairaudit.errors import InputError, opt
from fairaudit.spec.meaning import Meaning
from fairaudit.wording import listed

People = NDArray[Any] | None

_PLAIN_MEANING = Meaning()
# In a code book, such a number means one thing in this column and another in the next.
_CODE = re.compile(r"(?!99)\d\d?")


class Cells:
    """The reader of one request's columns. Where a method takes ``people``, that is how many each entry stands for.

    Without a ``meaning``, the caller has no options to offer, and errors advise changing the data.

    Attributes:
        usual_decimal: "." where the source's bare points are surely decimal ones, and otherwise None.
        unknown: By column and text, the people whose cell was a marker, and whether the request named it.
    """

    def __init__(self, meaning: Meaning | None = None, usual_decimal: str | None = ".") -> None:
        self.meaning, self.has_options = meaning or _PLAIN_MEANING, meaning is not None
        self.usual_decimal = usual_decimal
        self.unknown: dict[tuple[str, str], tuple[int, bool]] = {}

    def advise(self, with_options: str, without: str = "Change those values in the column") -> str:
        return with_options if self.has_options else without

    def markers(self, name: str) -> list[str]:
        """What the request names as unknown in a column."""
        missing = self.meaning.missing
        return [as_text(marker) for marker in (*missing.everywhere, *missing.named.get(name, ()))]

    def marker_numbers(self, name: str) -> tuple[float, ...]:
        numbers = (number_of(trim(marker), "," if "," in marker else ".") for marker in self.markers(name))
        return tuple(number for number in numbers if abs(number) < LARGEST)

    def texts(
        self, name: str, column: pd.Series, people: People = None, usual: Callable[[str], bool] | None = None
    ) -> tuple[NDArray[np.int64], list[str]]:
        """Codes and distinct texts. Empty cells, named markers and texts that are ``usual`` ones get the code -1."""
        codes, texts = distinct_texts(column)
        named = set(map(fold, self.markers(name)))
        folded = list(map(fold, texts)) if named or usual else texts
        marked = {*named, *(text for text in folded if usual and usual(text) and not answers_another(text, folded))}
        known = np.array([bool(text) and text not in marked for text in folded], bool)
        if known.all():
            return codes, texts
        sizes = np.bincount(codes + 1, people, len(texts) + 1)[1:]
        found: dict[str, list[int]] = {}
        for i in np.flatnonzero(~known):
            found.setdefault(folded[i], []).append(int(i))
        for form, places in found.items():
            if form:
                text = min(name_of(texts[i]) for i in places)
                self.unknown[name, text] = int(sizes[places].sum()), form in named
        return recode(codes, np.where(known, known.cumsum() - 1, -1)), list(compress(texts, known))

    def numbers(
        self,
        name: str,
        column: pd.Series,
        people: People = None,
        edges: Iterable[float] = (),
        *,
        decimal: str | None = None,
        marked: bool = True,
        infinite: bool = False,
    ) -> NDArray[np.float64]:
        """Floats, with NaN for what is unknown. ``edges`` are the values that they will be compared with.

        ``decimal`` is the mark to take if this column cannot settle it.
        Unless it is ``marked``, no number means unknown.
        Only a column that may be ``infinite``, as a log of odds may, can hold infinity.
        """
        marks = self.marker_numbers(name) if marked else ()
        numbers, words = read_numbers(name, column, self.meaning.decimal, self.usual_decimal, (*edges, *marks), decimal)
        others = [] if words is None else self.texts(name, pd.Series(words), people, is_no_number)[1]
        for mark in marks:
            if (marked := numbers == mark).any():
                self.unknown[name, as_text(mark)] = int(marked.sum() if people is None else people[marked].sum()), True
                numbers = np.where(marked, np.nan, numbers)
        huge = numbers[np.abs(numbers) >= LARGEST]
        for text in (*others[:1], *map(str, huge[np.isfinite(huge) | (not infinite)][:1].tolist())):
            fix = self.advise(f"pass {opt('missing', {name: text})} if it means unknown", "leave it empty")
            raise BadCell(name, text, "hold numbers", f"Correct it, or {fix}")
        return numbers

    def dates(self, name: str, column: pd.Series, people: People = None, order: str | None = None) -> pd.Series:
        """Dates in UTC, with NaT for what is unknown."""
        if column.dtype.kind == "M":
            return pd.to_datetime(column, utc=True).dt.tz_localize(None).reset_index(drop=True)
        codes, texts = self.texts(name, column, people, is_no_number)
        return pd.Series(read_dates(name, texts, order).array.take(codes, allow_fill=True))

    def days(self, name: str, column: pd.Series, people: People = None) -> pd.Series:
        """Each date's day as it is written, whatever its time and zone."""
        return self.dates(name, without_time(column), people)

    def refuse_ambiguous_markers(self) -> None:
        """Call it once every column is read."""
        for marker in (fold(as_text(marker)) for marker in self.meaning.missing.everywhere):
            columns = [column for column, text in self.unknown if text == marker]
            if _CODE.fullmatch(marker) and len(columns) > 1:
                raise InputError(
                    f"{opt('missing', int(marker))} matches in {listed(columns)}, where that code may mean different "
                    f"things. Name each column where it means unknown: {opt('missing', {'COL': int(marker)})}."
                )


def distinct_texts(column: pd.Series) -> tuple[NDArray[np.int64], list[str]]:
    """Codes, with -1 for a null, and each distinct value as trimmed text. NaN is empty text."""
    codes, values = factorize(column)
    # A float32 has its shortest spelling only while it is one.
    cells = np.asarray(values) if values.dtype == np.float32 else values.tolist()
    return codes, [trim(as_text(cell)) if cell == cell else "" for cell in cells]


def without_time(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).dt.normalize()
    codes, texts = distinct_texts(column)
    return pd.Series(np.array([*(re.sub(TIME_OF_DAY, "", text) for text in texts), None], dtype=object)[codes])
