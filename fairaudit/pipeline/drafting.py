"""The work of ``fairaudit init``: a commented plan, drafted from a file's first rows."""

import os
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import fold
from fairaudit.errors import InputError, opt
from fairaudit.pipeline.guessing import FEW, HARMFUL, HELPFUL, Guess, words_of
from fairaudit.pipeline.recording import recorded, toml_value
from fairaudit.sources.opening import open_source
from fairaudit.sources.writing import write_whole
from fairaudit.spec import Spec
from fairaudit.wording import listed

_FIRST_ROWS, _MOST_COLUMNS = 50_000, 300


def draft(where: str, spec: Spec) -> str:
    """The plan's text, which is also written if the request names a file. An existing plan is never replaced."""
    path = None if spec.output in (None, Path("-")) else spec.output
    if path and path.is_file():
        raise InputError(
            f"{path} exists, and may hold your changes. Delete it, or name another file with {opt('output')}."
        )
    source = open_source(where, spec, hashed=False)
    columns = source.rows([Key("copy", name) for name in source.columns[:_MOST_COLUMNS]], spec, _FIRST_ROWS)
    guesses = [Guess.of(key.name, column) for key, column in columns.items()]
    data = Path(os.path.relpath(where, path.absolute().parent)).as_posix() if path and source.paths else where
    rows = len(next(iter(columns.values())))
    lines = [
        *_comment(
            f"A draft, guessed from the names of the columns and from {rows:,} rows. Check every line, then run:"
        ),
        f"#   fairaudit report --config {path.name if path else 'audit.toml'}",
        *_comment("Any option of report or fit is a key. Paths are relative to this file."),
        *(_line(key, value) for key, value in {"data": data, **recorded(spec)}.items()),
        *_Draft(guesses).lines(),
    ]
    text = "\n".join([*lines, ""])
    if path:
        write_whole({path: text}, source.paths)
    return text


class _Draft:
    """A line is live where the guess is likely, and commented out where only the auditor can know."""

    def __init__(self, guesses: Sequence[Guess]) -> None:
        self.guesses = guesses
        ages = [one for one in self._of("sensitive") if "age" in words_of(one.name).split()]
        self.groups = [*(one for one in self._of("sensitive") if one not in ages), *ages[:1]]
        self.labels = self._of("label")
        # A plain yes or no is likelier to be the decision than a column of codes.
        self.decisions = sorted(self._of("prediction"), key=lambda one: len(one.values) > 2)
        self.scores = self._of("score")

    def lines(self) -> Iterator[str]:
        for part in (self._groups, self._decisions, self._unknowns, self._rows):
            yield from ("", *part())
        yield from ("", "# The standard, stated beforehand. A gate makes the command exit 1 unless its checks pass.")
        yield from (_line("tolerance", 0.1, False), _line("fail-on", ["sp"], False))
        yield from (_line("output", "report.html", False), _line("json", "audit.json", False))
        if others := [one.name for one in self.guesses if not one.role]:
            yield from ("", *_comment(f"Other columns, which are features: {listed(others, 40)}."))

    def _of(self, role: str) -> list[Guess]:
        return [one for one in self.guesses if one.role == role]

    def _groups(self) -> Iterator[str]:
        yield "# The groups."
        yield from _described(self.groups)
        names = [f"{one.name}:{_cuts(one)}" if len(one.values) > FEW else one.name for one in self.groups]
        yield _line("sensitive", names[:3] or ["COLUMN"], bool(names))
        largest = [
            f"{one.name}={max(one.values, key=one.values.__getitem__)}"
            for one in self.groups[:3]
            if len(one.values) <= FEW
        ]
        if largest:
            yield from ("# To compare each group with one other only:", _line("reference", largest, False))

    def _decisions(self) -> Iterator[str]:
        yield "# The decisions to audit, and the true outcome if it is known."
        yield from _described([*self.decisions, *self.scores, *self.labels])
        decided, scored = self.decisions[:1], self.scores[:1]
        if decided or not scored:
            yield _line("prediction", [one.name for one in decided] or ["COLUMN"], bool(decided))
        for one in scored:
            shares = one.numbers[0] >= 0 and one.numbers[-1] <= 1
            yield _line("score", [one.name], not decided)
            yield f"{_line('threshold', 0.5 if shares else float(np.median(one.numbers)), False)}  # the cut-off in use"
        yield _line("label", self.labels[0].name if self.labels else "COLUMN", bool(self.labels))
        yield from (_line("label", one.name, False) for one in self.labels[1:3])
        worded = [
            one for one in (*decided, *self.labels[:1]) if not set(map(outcome_of, one.values)) <= {"-1", "0", "1"}
        ]
        if worded:
            likely = {one.name: [value for value in one.values if _helps(value)] for one in worded}
            pairs = [f"{name}={value}" for name, values in likely.items() for value in values or ["VALUE"]]
            yield from ("# The positive values. The rest are negative.", _line("positive", pairs, all(likely.values())))
        for one in decided:
            if len(one.values) > 2:
                yield "# Keep only the rows that were decided, or audit each value against the rest."
                yield from (
                    _line("where", [f"{one.name}={','.join(one.values)}"], False),
                    _line("each-class", True, False),
                )
            if len(one.values) == 1 and one.blanks:
                yield from (
                    f"# Does an empty {_shown(one.name)} mean no, or not known?",
                    _line("blank", "negative", False),
                )
        words = " ".join(words_of(one.name) for one in decided or scored)
        harms, helps = (
            HARMFUL.search(words),
            HELPFUL.search(words) or any(_helps(v) for one in decided for v in one.values),
        )
        yield "# Which decision benefits a person. It adds impact ratios."
        yield _line("favorable", "negative" if harms and not helps else "positive", bool(harms) != bool(helps))

    def _unknowns(self) -> Iterator[str]:
        usual = [f"{one.name}={text}" for one in self.guesses if one.role for text in one.unknown]
        yield from _comment(f"Empty cells are unknown{', and so are ' + listed(usual, 12) if usual else ''}.")
        marked = [f"{one.name}={text}" for one in self.guesses if one.role != "identifier" for text in one.sentinels]
        doubtful = [f"{one.name}={text}" for one in self.groups for text in one.values if fold(text) == "na"]
        if coded := [one.name for one in self.groups if 0 < len(one.numbers) <= FEW]:
            yield from _comment(
                f"The groups of {listed(coded)} are codes. Look up which mean 'not given', and add them."
            )
        yield _line(
            "missing", [*marked, *doubtful] or [f"{(coded or ['COLUMN'])[0]}=VALUE"], bool(marked and not doubtful)
        )
        if doubtful:
            yield from ("# Or, if NA is a group:", _line("keep-group", doubtful, False))

    def _rows(self) -> Iterator[str]:
        yield "# What a row is, and what to compare within."
        identifiers = self._of("identifier")
        for one in identifiers[:1]:
            repeated = len(one.values) < 0.95 * sum(one.values.values())
            why = "it repeats" if repeated else "if people have several rows"
            yield f"{_line('person', one.name, repeated)}  # {why}"
        if identifiers:
            yield _line("drop", [one.name for one in identifiers])
        for role in ("count", "weight", "by"):
            yield from (
                _line(role, one.name, role == "count" or "model" in words_of(one.name)) for one in self._of(role)[:1]
            )
        yield _line("control", [one.name for one in self._of("control")[:3]] or ["COLUMN"], False)


def _helps(value: str) -> bool:
    words = words_of(value)
    return (
        bool(HELPFUL.search(words))
        and not {"not", "no", "non", "un"} & set(words.split())
        and not HARMFUL.search(words)
    )


def _cuts(ages: Guess) -> str:
    """The usual line of 40 and over, where the numbers are years."""
    return "39" if ages.numbers[0] < 39 < ages.numbers[-1] < 1000 else f"{np.median(ages.numbers):g}"


def _described(guesses: Sequence[Guess]) -> Iterator[str]:
    for one in guesses:
        held = listed((f"{value} ({rows:,})" for value, rows in one.values.items()), 9)
        if len(one.values) > FEW and len(one.numbers):
            held = f"numbers from {one.numbers[0]:g} to {one.numbers[-1]:g}"
        yield from _comment(f"  {one.name}: {held}")


def _line(key: str, value: Any, live: bool = True) -> str:
    return f"{'' if live else '# '}{key} = {toml_value(value)}"


def _shown(text: str) -> str:
    """A user's text cannot end a comment, or drive a terminal."""
    return "".join(c if c.isprintable() else " " for c in text)


def _comment(text: str) -> list[str]:
    return textwrap.wrap(_shown(text), 110, initial_indent="# ", subsequent_indent="#     ", break_on_hyphens=False)
