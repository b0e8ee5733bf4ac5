"""Which values of a label or a decision are positive, and which negative."""

import difflib
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells, People, distinct_texts
from fairaudit.columns.codes import recode
from fairaudit.columns.numbers import looks_numeric, number_of
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import as_text, fold, name_of, natural, without_punctuation
from fairaudit.columns.unknowns import is_no_outcome
from fairaudit.errors import InputError, either, opt
from fairaudit.spec.meaning import Meaning
from fairaudit.wording import listed, quoted

#: The most values that a label or a decision may have.
MAX_CLASSES = 100

_SYNONYMS = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(("false", "f", "no", "n"), "0")
_BINARY = {"0", "1"}
# Fewer blanks than this are stray ones. If they did mean no, nearly everyone would still have one decision.
_FEW_BLANKS, _BLANK_SHARE = 3, 0.02
_DASHES = {"-", "--", "–", "—", "."}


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


def tokenizer(texts: Collection[str]) -> Callable[[object], str]:
    """What a column's values are compared by. Among grades or codes, ``F`` and ``N`` are not both "no"."""
    spelt, outcomes = set(map(fold, texts)) - {""}, set(map(outcome_of, texts)) - {""}
    clash = len(spelt & {"0", "f", "n"}) > 1 or len(spelt & {"1", "t", "y"}) > 1
    return (lambda value: fold(as_text(value))) if clash and outcomes != _BINARY else outcome_of


@dataclass(frozen=True, eq=False)
class Classes:
    """A label or a decision. ``codes`` index ``tokens`` and their spellings, ``names``, and -1 is unknown."""

    key: Key
    codes: NDArray[np.int64]
    tokens: list[str]
    names: list[str]

    @classmethod
    def read(cls, key: Key, column: pd.Series, cells: Cells, people: People = None) -> Self:
        if key.cuts:
            numbers, mark = cells.numbers(key.name, column, people, key.cuts), as_text(key.cuts[0])
            codes = np.where(np.isnan(numbers), -1, numbers > key.cuts[0])
            return cls(key, codes, ["0", "1"], [f"{key.name} ≤ {mark}", f"{key.name} > {mark}"])
        held = distinct_texts(column)[1]
        _refuse_scores(key, held)
        named = set(map(outcome_of, cells.meaning.positive.of(key.name)))
        # Python writes a missing answer as None. Among other words, it may be a class.
        binary = {token for token in map(outcome_of, held) if token and not is_no_outcome(token)} <= {*_BINARY, "none"}
        codes, texts = cells.texts(
            key.name,
            column,
            people,
            lambda text: text not in named and (is_no_outcome(text) or (binary and text == "none")),
        )
        token_of = tokenizer(texts)
        spelt = {token_of(text): name_of(text) for text in sorted(texts, key=lambda text: (-len(text), text))}
        tokens = sorted(spelt, key=lambda token: natural(token if len(spelt) <= 2 else spelt[token]))
        codes = recode(codes, [tokens.index(token_of(text)) for text in texts])
        return cls(key, codes, tokens, [spelt[token] for token in tokens])

    def against_rest(self, positive: Collection[str]) -> "Outcome":
        """These tokens as positive, and the rest as negative."""
        chosen = [token in positive for token in self.tokens]
        sides = ([name for name, one in zip(self.names, chosen, strict=True) if one == side] for side in (True, False))
        return Outcome(self.key.name, recode(self.codes, chosen).astype(np.int8), *sides)


@dataclass(frozen=True, eq=False)
class Outcome:
    """A column as 1, 0 or -1 (unknown), with the spellings of what fell on each side."""

    column: str
    values: NDArray[np.int8]
    positive: Sequence[str]
    negative: Sequence[str]

    @property
    def words(self) -> Words:
        return Words(self.column, *(listed(side, 4, "or") or None for side in (self.positive, self.negative)))


def binary_outcomes(
    read: Mapping[Key, Classes], columns: Mapping[Key, pd.Series], cells: Cells, people: People = None
) -> dict[Key, Outcome]:
    """Divide each column's classes into positive and negative. ``columns`` are their cells."""
    positive = cells.meaning.positive
    shared = {key: one for key, one in read.items() if not key.cuts and key.name not in positive.named}
    wanted = _wanted(positive.everywhere, {token for one in shared.values() for token in one.tokens})
    negatives = {token for one in shared.values() if wanted & set(one.tokens) for token in set(one.tokens) - wanted}
    outcomes = {}
    for key, one in read.items():
        if key.cuts:
            tokens = {"1"}
        elif key in shared:
            tokens = _positive_tokens(one, wanted, negatives, any(wanted & set(c.tokens) for c in shared.values()))
        else:
            tokens = _positive_tokens(one, _wanted(positive.named[key.name], one.tokens), set(), False)
        outcomes[key] = one.against_rest(tokens)
    return _with_blanks(outcomes, columns, cells, people)


def encode_outcomes(
    columns: Mapping[Key, pd.Series], positive: Any = None
) -> dict[Key, tuple[NDArray[np.int8], Words]]:
    """Each column as 1, 0 or -1 (unknown), with its own words. ``positive`` is a value, a list or a dict by column."""
    cells = Cells(Meaning(positive=positive, blank="unknown"))  # type: ignore[arg-type]
    read = {key: Classes.read(key, column, cells) for key, column in columns.items()}
    return {key: (one.values, one.words) for key, one in binary_outcomes(read, columns, cells).items()}


def _wanted(values: Sequence[object], held: Collection[str]) -> set[str]:
    """``1,2`` is two values, unless a cell says just that."""
    texts = (fold(as_text(value)) for value in values)
    parts = (fold(part) for text in texts for part in ([text] if text in held else text.split(",")))
    return {part if part in held else outcome_of(part) for part in parts}


def _positive_tokens(classes: Classes, wanted: set[str], negatives: set[str], found_elsewhere: bool) -> set[str]:
    """``negatives`` are the values that stand beside a wanted one in some column."""
    tokens, name, shown = set(classes.tokens), classes.key.name, quoted(classes.names, 8)
    if len(tokens) > 1 and tokens <= wanted:
        raise InputError(f"Every value of {name} ({shown}) was named as positive. {_name_its_own(classes)}")
    if tokens & wanted:
        _refuse_slips(classes, wanted)
        return wanted
    plain = tokens <= _BINARY or tokens <= {"-1", "1"}
    if not wanted:
        if plain:
            return {"1"}
        raise _which_is_positive(classes)
    if len(tokens) <= 1 and (tokens <= negatives or not (negatives or plain) or tokens <= _BINARY >= wanted):
        return set()
    if plain and (found_elsewhere or tokens == {"0"}) and not (wanted | negatives) & _BINARY:
        return {"1"}  # 0 and 1, beside a column of words
    raise InputError(
        f"{name} holds {shown}, and not the positive value {quoted(sorted(wanted))}. {_name_its_own(classes)}"
    )


def _name_its_own(classes: Classes) -> str:
    return f"Name this column's own, as in {opt('positive', {classes.key.name: classes.names[-1]})} if that is it."


def _which_is_positive(classes: Classes) -> InputError:
    name, names = classes.key.name, classes.names
    numbers = all(map(looks_numeric, names))
    if len(names) <= 2:
        advice = f"{name} holds {quoted(names)}. Say which is positive, with {opt('positive', {name: 'VALUE'})}."
        graded = numbers and classes.key.role == "prediction"
        return InputError(f"{advice} {_as_number(classes.key, 'If they are grades')}" if graded else advice)
    others = either(f" Keep only the rows that were decided with {opt('where', f'{name}=A,B,C')}.", "")
    if classes.key.role == "label":
        others = f" If one means that the outcome is not known, pass {opt('missing', {name: 'VALUE'})}."
    advice = (
        f"{name} has {len(names)} values, not two outcomes: {quoted(names, 8)}. Name the positive ones, and the rest "
        f"are negative: {opt('positive', {name: ['A', 'B']})}.{others} {opt('each_class', True)} audits each "
        "value against the rest."
    )
    return InputError(f"{advice} {_as_number(classes.key, 'If they are grades')}" if numbers else advice)


def _as_number(key: Key, lead: str) -> str:
    if key.role == "label":
        return f"{lead}, cut them at a mark: {either(opt('label', f'{key.name}:9'), opt('cuts', {key.name: [9]}))}."
    return f"{lead}, give them as scores: {either('--score and --threshold', 'audit_scores(..., threshold=)')}."


def _refuse_scores(key: Key, texts: Sequence[str]) -> None:
    numbers = [number_of(text.replace(",", ".")) for text in texts[: 10 * MAX_CLASSES]]
    fractions = len({number for number in numbers if number == number}) > 2 and any(n % 1 > 0 for n in numbers)
    if fractions or len(texts) > 10 * MAX_CLASSES or len(set(map(outcome_of, texts))) > MAX_CLASSES:
        what = f"{key.name} has {len(texts):,} values ({quoted(sorted(texts, key=natural), 4)})"
        if sum(number == number for number in numbers) > len(numbers) / 2:
            raise InputError(f"{what}, so it holds scores, not classes. {_as_number(key, 'To audit them')}")
        raise InputError(
            f"{what}, and a label or a decision may have {MAX_CLASSES}. Check that it is the right column."
        )


def _refuse_slips(classes: Classes, wanted: set[str]) -> None:
    """Among many values, a misspelt one would silently be negative."""
    absent, bare = wanted - set(classes.tokens), set(map(without_punctuation, wanted))
    for token, name in zip(classes.tokens, classes.names, strict=True):
        near = without_punctuation(token) in bare or difflib.get_close_matches(token, absent, 1, 0.85)
        if near and len(classes.tokens) > 2 and token not in wanted and not looks_numeric(token):
            raise InputError(
                f"{classes.key.name} has {quoted([name])}, which is nearly a value named as positive. If it is one, "
                f"add {opt('positive', {classes.key.name: name})} beside the others. If not, rename it."
            )


def _with_blanks(
    outcomes: dict[Key, Outcome], columns: Mapping[Key, pd.Series], cells: Cells, people: People
) -> dict[Key, Outcome]:
    """A column of ticks and blanks has no negative value, so its blanks may be negative, or unknown."""
    blanks: dict[Key, NDArray[np.bool_]] = {}
    for key, outcome in outcomes.items():
        if not key.cuts and (cells.meaning.blank or not outcome.negative) and (outcome.values < 0).any():
            codes, texts = distinct_texts(columns[key])
            marks = set(map(fold, cells.markers(key.name)))
            found = np.array([not text or (text in _DASHES and text not in marks) for text in [*texts, ""]])[codes]
            blanks |= {key: found} if found.any() else {}
    ticks = [key for key in blanks if outcomes[key].positive and not outcomes[key].negative]
    for key, blank in blanks.items():
        one, choice = outcomes[key], cells.meaning.blank.one(key.name)
        sizes = np.bincount(blank, people, 2)
        if choice is None and key in ticks and sizes[1] >= max(_FEW_BLANKS, _BLANK_SHARE * sizes.sum()):
            raise InputError(
                f"{key.name} holds only {quoted(one.positive)} and empty cells. Pass {opt('blank', 'negative')} if an "
                f"empty cell means no, or {opt('blank', 'unknown')} if it means not known."
            )
        # Beside a column of ticks, one that has both outcomes keeps its blanks unknown, unless it is named.
        if choice == "negative" and (key in ticks or not ticks or key.name in cells.meaning.blank.named):
            outcomes[key] = Outcome(
                key.name, np.where(blank, np.int8(0), one.values), one.positive, [*one.negative, "empty"]
            )
            for dash in _DASHES - set(cells.markers(key.name)):
                cells.unknown.pop((key.name, dash), None)
    return outcomes


def positive_position(classes: Collection[object], positive: object = None) -> int:
    """Which of a classifier's two ``classes_`` is the positive one."""
    key = Key("label", "The model's classes_")
    return int(encode_outcomes({key: pd.Series(list(classes), dtype=object)}, positive)[key][0].argmax())
