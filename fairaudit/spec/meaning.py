"""What the cells mean, where they cannot say it themselves."""

import sys
from dataclasses import dataclass
from typing import Any, Literal

from fairaudit.errors import InputError, opt
from fairaudit.spec import values
from fairaudit.spec.options import Options, option
from fairaudit.spec.values import ByName

Punctuation = Literal["merge", "keep"] | None

_FINITE = values.number(-sys.float_info.max, sys.float_info.max)


def _mark(given: Any) -> float:
    try:
        return float(_FINITE(given))
    except ValueError:
        raise ValueError("must be a number") from None


def _top(given: Any) -> float:
    top = _mark(given)
    if not (0 < top < 1 or (top >= 1 and top.is_integer() and "%" not in str(given))):
        raise ValueError("must be a whole number of people, or a share below 1, such as 0.1 or 10%")
    return top


def _cells(help: str, metavar: str = "[COL=]VALUE") -> Any:
    return option(ByName(), values.by_name(values.anything), help, metavar, repeatable=True)


@dataclass(frozen=True, kw_only=True)
class Meaning(Options):
    positive: ByName[Any] = _cells(
        "A positive value, unless values are 0/1, true/false or yes/no. The rest are negative."
    )
    each_class: bool = option(False, values.switch, "Audit each class of a decision against the rest.")
    threshold: ByName[float] = option(
        ByName(),
        values.by_name(_mark, single=True, split=True),
        "A score is positive at this value or above.",
        "[COL=]T",
        repeatable=True,
    )
    top: float | None = option(None, _top, "Select by rank: a number of people, or a share such as 0.1 or 10%.", "K")
    median: bool = option(False, values.switch, "A score with no threshold or rank is positive above the median.")
    lowest: bool = option(False, values.switch, "Low scores are the positive ones, as with ranks.")
    cuts: ByName[float] = option(
        ByName(), values.by_name(_mark, split=True), "Where to cut a number, by column.", "COL=T", repeatable=True
    )
    missing: ByName[Any] = _cells("A value that means unknown, besides the usual spellings.")
    keep_groups: ByName[Any] = _cells("A value that is a group, though it looks like a marker.", "COL=VALUE")
    blank: ByName[str] = option(
        ByName(),
        values.by_name(values.choice("negative", "unknown"), single=True, split=True),
        "What an empty decision or label means.",
        "[COL=]negative|unknown",
        repeatable=True,
    )
    punctuation: Punctuation = option(
        None, values.choice("merge", "keep"), "What to do with groups that differ only by punctuation.", "merge|keep"
    )
    decimal: str | None = option(
        None, values.choice(".", ","), "The decimal mark, where a column does not settle it.", ".|,"
    )
    as_text: tuple[str, ...] = option(
        (), values.several(values.text), "A column of codes, to read as categories.", "COL", repeatable=True
    )
    intersection: bool = option(True, values.switch, "Audit, and constrain, the attributes' intersection too.")

    def check(self) -> None:
        super().check()
        if self.threshold.everywhere and self.top is not None:
            raise InputError(f"Give {opt('threshold')} or {opt('top')}, not both.")
        if self.cuts.everywhere:
            raise InputError(f"Say which column to cut, as in {opt('cuts', {'age': [25, 60]})}.")
