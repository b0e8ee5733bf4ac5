"""Guess each column's part from its name and its first rows. Only a drafted plan is ever made of guesses."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from fairaudit.columns.cells import distinct_texts
from fairaudit.columns.identifiers import is_identifier
from fairaudit.columns.kinds import kind_of_texts
from fairaudit.columns.numbers import evident_decimal, number_of
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.spelling import fold, name_of, natural
from fairaudit.columns.unknowns import is_no_group, is_no_outcome

#: Up to this many values may be groups or classes.
FEW = 30

_HELPS = r"hired?|(approv|select|accept|admit|offer|advanc|grant|shortlist|promot)\w*|pass(ed)?"
_HARMS = r"den(y|ied|ial)|declined|searched|(reject|flag|arrest|detain)\w*"

# The first pattern that a column's words match decides, if its values fit that part.
_NAMES = {
    "weight": r"^(sampl\w* |survey |person )(weight|wt)s?$|^(fnlwgt|pwgtp|wgt|wt)$",
    "count": r"^(n|count|freq|frequency|people|headcount)$",
    "sensitive": r"\b(sex|gender|race|racial|ethnic\w*|hispanic|age|disab\w*|religion|nationality|origin|veteran"
    r"|marital|orientation|pregnan\w*|caste)\b",
    "label": r"\b(label|actual|true|truth|target|observed|repaid|default\w*|delinquent|recid\w*|reoffend\w*|readmit\w*"
    r"|churn\w*|fraud|performed|success\w*)\b|^y$",
    "prediction": rf"\b({_HELPS}|{_HARMS}|pred\w*|deci(sion|ded)|action|status|outcome|result|tier|score)\b",
    "score": r"\b(score|prob\w*|risk|rating|likelihood|p)\b",
    "by": r"^(model|model (id|name|version)|version|quarter|period|year|month)$",
    "control": r"\b(job|department|dept|role|position|requisition|product|purpose|branch|region|office|income|fico)\b",
}
HARMFUL = re.compile(rf"\b({_HARMS}|risk|decile|fraud)\b")
HELPFUL = re.compile(rf"\b({_HELPS}|repaid|good|success\w*)\b")
_SENTINEL = re.compile(r"-9+[89]?|9{2,}[89]|-1|-[78]{2,}|7{3,}|8{3,}")


@dataclass(frozen=True, eq=False)
class Guess:
    """``values`` has the rows of each known value, and ``numbers`` the sorted values of a column of numbers."""

    name: str
    role: str | None
    values: dict[str, int]
    numbers: np.ndarray
    unknown: dict[str, int]
    blanks: int

    @classmethod
    def of(cls, name: str, column: pd.Series) -> Self:
        codes, texts = distinct_texts(column)
        texts = list(map(name_of, texts))
        sizes = np.bincount(codes + 1, minlength=len(texts) + 1)[1:]
        rows = {
            text: int(size)
            for text, size in sorted(zip(texts, sizes, strict=True), key=lambda one: natural(one[0]))
            if text
        }
        kind = kind_of_texts(list(rows), np.array(list(rows.values()))) if rows else "text"
        words = words_of(name)
        grouping = kind == "number" or re.search(_NAMES["sensitive"], words)
        unknown = {text: n for text, n in rows.items() if (is_no_group if grouping else is_no_outcome)(fold(text))}
        values = {text: n for text, n in rows.items() if text not in unknown}
        mark = evident_decimal(values) or "."
        numbers = np.sort([number_of(text, mark) for text in values]) if kind == "number" else np.zeros(0)
        numbers = numbers[~np.isnan(numbers)]
        whole = len(numbers) == len(values) and bool((numbers == np.floor(numbers)).all())
        fits = {
            "weight": kind == "number",
            "count": whole,
            "sensitive": 1 < len(values) <= FEW or (kind == "number" and "age" in words.split()),
            "label": 0 < len(set(map(outcome_of, values))) <= 5,
            "prediction": 0 < len(set(map(outcome_of, values))) <= (2 if "score" in words else 10)
            and (whole or not len(numbers)),
            "score": kind == "number" and len(values) > 2,
            "by": 1 < len(values) <= FEW,
            "control": len(values) > 1,
        }
        role = next((role for role, pattern in _NAMES.items() if fits[role] and re.search(pattern, words)), None)
        if kind == "date":
            role = "by"
        elif is_identifier(
            (pd.Series(np.append([number_of(t) for t in texts], np.nan)[codes]) if kind == "number" else column).rename(
                name
            )
        ):
            role = "identifier"
        return cls(name, role, values, numbers, unknown, len(column) - sum(rows.values()))

    @property
    def sentinels(self) -> list[str]:
        """Values such as -999 that stand apart from a column's other numbers."""
        if not len(self.numbers):
            return [text for text in self.values if len(text) > 2 and _SENTINEL.fullmatch(text)]
        inner = [number for number in self.numbers if not _SENTINEL.fullmatch(f"{number:g}")]
        if len(inner) < 2:
            return []
        low, high = inner[0], inner[-1]
        return [
            f"{n:g}"
            for n in self.numbers
            if (n < 0 <= low or n < 3 * low < 0 or n > 3 * high > 0) and n not in (low, high)
        ]


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[a-z]+", re.sub(r"([a-z])([A-Z])", r"\1 \2", name).lower()))
