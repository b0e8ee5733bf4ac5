"""Whole columns in memory, typed for a learner: numbers, booleans, dates or text."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import categorical, recode
from fairaudit.columns.spelling import as_text, fold, tidy
from fairaudit.sources.cells import NO_NUMBER, known_texts, looks_numeric, quote
from fairaudit.sources.dates import LOCAL_DATE, read_dates
from fairaudit.sources.engine import Connection, database
from fairaudit.sources.fetching import fetch_columns
from fairaudit.sources.formats import Reader
from fairaudit.sources.numbers import LARGEST, not_a_number, parse_numbers
from fairaudit.wording import counted

#: A column with no more numbers than this may be a scale with a worded step, such as 0, 1, 2, "3+".
_SCALE_STEPS = 12

_CODE = re.compile(r"0\d+")


def read_frame(
    readers: Sequence[Reader], names: Sequence[str], text: Collection[str], numbers: Collection[str], features: bool
) -> tuple[pd.DataFrame, list[str]]:
    """Return the columns, and notes for the report. Those in neither `text` nor `numbers` are inferred."""
    with database() as connection:
        typist = _Typist(connection, readers, features)
        worded = {*text, *(name for name in names if fold(name) in typist.as_text and name not in numbers)}
        columns = fetch_columns(connection, readers, names, worded)
        for name, column in columns.items():
            if name in text:
                columns[name] = typist.raw(column)
            else:
                columns[name] = typist.typed(name, column, must_be_numbers=name in numbers)
    return pd.DataFrame(columns, copy=False), typist.notes


class _Typist:
    """Decides each column's type from its distinct values."""

    def __init__(self, connection: Connection, readers: Sequence[Reader], features: bool) -> None:
        self.features = features
        self.connection = connection
        self.readers = readers
        self.options = readers[0].options
        self.notes: list[str] = []
        self.as_text = set(map(fold, self.options.as_text))
        self.missing_codes = parse_numbers(connection, list(self.options.missing), self.options.decimal)

    def raw(self, column: pd.Series) -> pd.Series:
        codes, texts = self._distinct(column)
        return pd.Series(categorical(texts, codes))

    def typed(self, name: str, column: pd.Series, must_be_numbers: bool) -> pd.Series:
        if column.dtype.kind in "iuf" and (must_be_numbers or fold(name) not in self.as_text):
            values = column.to_numpy(dtype=float, na_value=np.nan)
            return self._numbers(name, values)
        codes, texts = self._distinct(column)
        sizes = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        if must_be_numbers or fold(name) not in self.as_text:
            numbers = self._as_numbers(name, texts, sizes, must_be_numbers)
            if numbers is not None:
                return self._numbers(name, np.append(numbers, np.nan)[codes])
            if all(text.lower() in ("true", "false") for text in texts):
                truths = pd.array([text.lower() == "true" for text in texts], dtype="boolean")
                flags = pd.Series(truths.take(codes, allow_fill=True))
                return flags if flags.hasnans else flags.astype(bool)
            if (dates := read_dates(name, texts)) is not None:
                return pd.Series(dates.array.take(codes, allow_fill=True))
        return pd.Series(categorical(_commonest_spellings(texts, sizes), codes))

    def _distinct(self, column: pd.Series) -> tuple[NDArray[np.int64], list[str]]:
        codes, values = pd.factorize(column)
        cleaned = known_texts(map(as_text, values.tolist()), self.options.missing)
        merged, texts = pd.factorize(np.array(cleaned, dtype=object))
        return recode(codes, merged), texts.tolist()

    def _as_numbers(
        self, name: str, texts: list[str], sizes: NDArray[Any], required: bool
    ) -> NDArray[np.float64] | None:
        """The texts as numbers, or None for a column of categories. A stray word is neither: an error."""
        if not required and any(_CODE.fullmatch(text) for text in texts):
            return None
        numbers = parse_numbers(self.connection, texts, self.options.decimal)
        parsed = np.abs(numbers) < LARGEST
        blanks = {"nan"} if required and not self.features else NO_NUMBER
        others = np.flatnonzero(~parsed)
        words = [i for i in others if texts[i].lower() not in blanks]
        if not words and (required or parsed.any() or not texts):
            if len(others):
                self.notes.append(
                    f"In {name}, {counted(int(sizes[others].sum()), 'cell')} such as {quote(texts[others[0]])} "
                    "counted as missing."
                )
            return np.where(parsed, numbers, np.nan)
        if not required:
            real_words = [i for i in words if not looks_numeric(texts[i]) or LOCAL_DATE.fullmatch(texts[i])]
            mostly_words = 2 * sizes[real_words].sum() >= sizes[parsed].sum() + sizes[words].sum()
            steps = len(texts) - len(real_words)
            a_scale = bool(real_words) and steps <= _SCALE_STEPS and sizes[real_words].min() > 1
            if mostly_words or a_scale:
                return None
        also = "" if required else ". To read the column as categories, pass it to --as-text"
        text = texts[words[0]]
        raise not_a_number(name, text, self._locate(name, text), self.options.decimal, also)

    def _numbers(self, name: str, values: NDArray[np.float64]) -> pd.Series:
        values = np.where(np.isin(values, self.missing_codes), np.nan, values)
        if np.isinf(values).any():
            text = str(values[np.isinf(values)][0])
            raise not_a_number(name, text, self._locate(name, text), None)
        whole = ((values == np.floor(values)) & (np.abs(values) < 2**53)).all()
        return pd.Series(values.astype(np.int64) if whole else values)

    def _locate(self, name: str, text: str) -> str:
        for reader in self.readers:
            place = reader.locate(self.connection, reader.positions(name)[0], text)
            if place != reader.name:
                return place
        return "a row"


def _commonest_spellings(texts: list[str], sizes: NDArray[Any]) -> list[str]:
    """Categories that differ only in case, Unicode form or spacing are one, as groups are."""
    folded = [fold(text) for text in texts]
    commonest: dict[str, str] = {}
    for i in sorted(range(len(texts)), key=lambda i: (-sizes[i], texts[i])):
        commonest.setdefault(folded[i], tidy(texts[i]))
    return [commonest[form] for form in folded]
