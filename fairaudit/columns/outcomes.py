"""Which values of a label or prediction column are positive, and which negative."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.codes import recode
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import as_text, distinct, fold, tidy
from fairaudit.errors import InputError
from fairaudit.wording import quoted

_SYNONYMS = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(("false", "f", "no", "n"), "0")
_BINARY = {"0", "1"}


@dataclass(frozen=True)
class Words:
    """A column's name and its two outcomes as the data spells them. An outcome that never occurs is None."""

    column: str
    positive: str | None
    negative: str | None


def outcome_of(value: object) -> str:
    """One token for all spellings of an outcome: ``1``, ``1.0``, ``true`` and ``Yes`` all give ``"1"``."""
    folded = fold(as_text(value))
    return _SYNONYMS.get(folded, folded)


def encode_outcomes(
    columns: Mapping[Key, pd.Series], positive: object = None, missing: Collection[object] = ()
) -> dict[Key, tuple[NDArray[np.int8], Words]]:
    """Each column as 1, 0 or -1 (unknown), with its own words for the outcomes.

    ``positive`` is a value, or a list of values where the columns use different words.
    """
    given = [] if positive is None else list(positive) if isinstance(positive, list | tuple | set) else [positive]
    wanted = {outcome_of(value) for value in given}
    coded = {key: distinct(column, missing) for key, column in columns.items()}
    spellings = {key: _spellings(key, texts) for key, (_, texts) in coded.items()}
    negatives = {token for seen in spellings.values() if wanted & set(seen) for token in set(seen) - wanted}
    if wanted - _BINARY and not any(wanted & set(seen) for seen in spellings.values()):
        for key, seen in spellings.items():
            if len(seen) == 2:
                raise _not_found(key, seen, given)
    encoded = {}
    for key, (codes, texts) in coded.items():
        seen = spellings[key]
        token = _positive_token(key, seen, wanted, negatives, given)
        values = recode(codes, [outcome_of(text) == token for text in texts]).astype(np.int8)
        negative = next((text for other, text in seen.items() if other != token), None)
        encoded[key] = values, Words(key.name, seen.get(token), negative)
    return encoded


def _spellings(key: Key, texts: list[str]) -> dict[str, str]:
    """Each outcome's token, and one spelling of it. There may be two at most."""
    seen = {outcome_of(text): tidy(text) for text in sorted(texts, key=lambda text: (-len(text), text))}
    if len(seen) <= 2:
        return seen
    listed = quoted(sorted(seen.values()))
    if key.role == "prediction" and _numeric(seen):
        raise InputError(
            f"{key.name} has {len(seen):,} values ({listed}), so it holds scores, not decisions. Give it as a "
            "score with a threshold: --score and --threshold, or audit_scores(..., threshold=)."
        )
    raise InputError(
        f"{key.name} must hold two outcomes, but has {len(seen):,}: {listed}. "
        "If one of them means unknown, name it with --missing (missing=)."
    )


def _positive_token(key: Key, seen: dict[str, str], wanted: set[str], negatives: set[str], given: list[object]) -> str:
    tokens = set(seen)
    if not wanted:
        if tokens <= _BINARY:
            return "1"
        scores = key.role == "prediction" and _numeric(seen)
        raise InputError(
            f"{key.name} holds {quoted(sorted(seen.values()))}. Say which is positive with --positive (positive=)"
            + (", or give it as a score, with --score and --threshold." if scores else ".")
        )
    if len(tokens & wanted) == 2:
        raise InputError(f"Both values of {key.name} ({quoted(seen.values())}) were named as positive.")
    if tokens & wanted:
        return (tokens & wanted).pop()
    if len(tokens) <= 1 and (tokens <= negatives or not negatives):
        return ""  # nobody is positive
    if tokens <= _BINARY and not (wanted | negatives) & _BINARY:
        return "1"  # 0/1 beside a column of words
    raise _not_found(key, seen, given)


def _not_found(key: Key, seen: dict[str, str], given: list[object]) -> InputError:
    return InputError(
        f"{key.name} holds {quoted(sorted(seen.values()))}, and not the positive value {quoted(given)}. "
        "Name its own with --positive, which can be repeated (positive=[...])."
    )


def _numeric(seen: dict[str, str]) -> bool:
    return bool(pd.to_numeric(pd.Series(list(seen)), errors="coerce").notna().all())


def positive_position(classes: Collection[object], positive: object = None) -> int:
    """Which of a classifier's two ``classes_`` is the positive one."""
    key = Key("label", "The model's classes_")
    return int(encode_outcomes({key: pd.Series(list(classes), dtype=object)}, positive)[key][0].argmax())
