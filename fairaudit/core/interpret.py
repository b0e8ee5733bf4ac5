"""Raw counts interpreted: who the people are, and what each model decided about them.

Every source's counts come through here, so every check of values is made here, once.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells, distinct_texts
from fairaudit.columns.groups import Attribute, bands, intersect, is_continuous, read_attribute
from fairaudit.columns.ordering import hashed_texts, order_by_content
from fairaudit.columns.outcomes import Classes, Outcome, binary_outcomes
from fairaudit.columns.periods import read_parts
from fairaudit.columns.roles import Key
from fairaudit.columns.spelling import TOTAL, as_text, fold
from fairaudit.columns.unknowns import is_no_outcome
from fairaudit.core.counts import Counts
from fairaudit.core.filtering import apply_filters
from fairaudit.core.people import Decisions, Part, People
from fairaudit.core.provenance import Filter, Sides
from fairaudit.core.selection import select
from fairaudit.errors import InputError, either, opt
from fairaudit.spec import Spec
from fairaudit.wording import quoted


@dataclass(frozen=True, eq=False)
class Interpreted:
    """``entries`` gives, for each entry of ``people``, its place in the counts that were read."""

    people: People
    models: list[Decisions]
    entries: NDArray[np.int64] | None
    filters: Sequence[Filter]
    sides: Sequence[Sides]


def interpret(counts: Counts, spec: Spec, cells: Cells | None = None) -> Interpreted:
    """All the people, and the decisions of each prediction or score column, for each class and each part."""
    cells = cells or Cells(spec)
    counted = bool(counts.of_role("count"))
    counts, entries, filters = counts.applying("count", cells), None, list[Filter]()
    if spec.where:
        entries, filters = apply_filters(counts, spec, cells.usual_decimal)
        counts = counts.take(entries)
    counts = counts.applying("weight", cells)
    if not counts.totals.people.sum():
        raise InputError("There are no rows to audit.")
    if not counts.totals.weight.sum():
        raise InputError("Every weight is 0, so there is nothing to audit.")
    if (counted or (counts.totals.people != counts.totals.rows).any()) and spec.skip_footer != 0:
        _refuse_totals(counts, spec)

    columns = counts.of_role("label", "prediction")
    classes = {key: Classes.read(key, column, cells, counts.totals.people) for key, column in columns.items()}
    by_class = _by_class(classes, spec)
    outcomes = binary_outcomes(
        {key: one for key, one in classes.items() if key not in by_class}, columns, cells, counts.totals.people
    )
    for key, one in classes.items():
        if ((outcomes[key].values if key in outcomes else one.codes) < 0).all():
            raise InputError(f"{key.name} is empty in every row, or unknown.")
    people = _people(counts, spec, cells, next((outcomes.get(key) for key in counts.of_role("label")), None))
    models = list(_decisions(counts, people, outcomes, by_class, cells))
    if people.label is None and models:
        people = models[0].people
    for key, column in counts.of_role("by").items():
        models = _in_parts(models, *read_parts(key, column, cells, counts.totals.people))
    models = [model if model.scores is None else _selected(model, spec) for model in models]
    sides = [Sides(o.column, o.positive, o.negative) for o in outcomes.values() if len([*o.positive, *o.negative]) > 2]
    return Interpreted(people, models, entries, filters, sides)


def in_order_of_content(found: Interpreted, features: Sequence[pd.Series]) -> tuple[Interpreted, NDArray[np.int64]]:
    """Sort entries that are single rows by what they hold. Also return the order, for the features."""
    people, size = found.people, len(found.people.totals.rows)
    held = [
        people.label,
        people.person,
        people.totals.weight / np.maximum(people.totals.people, 1),
        *people.covariates.values(),
    ]
    held += [one.codes for one in (*people.attributes, people.control) if one]
    for model in found.models:
        held.append(np.full(size, -2.0))
        held[-1][_rows(model.people)] = model.predicted if model.scores is None else model.scores  # type: ignore[index]
    order = order_by_content([*(column for column in held if column is not None), *features])
    place = np.argsort(order)
    moved: dict[People, tuple[People, NDArray[np.int64]]] = {}
    for one in {people, *(model.people for model in found.models)}:
        own = order if one.rows is None else np.argsort(place[one.rows])
        moved[one] = replace(one.take(own), rows=None if one.rows is None else place[one.rows[own]]), own
    models = [
        replace(m, people=these, predicted=m.predicted[own], scores=None if m.scores is None else m.scores[own])
        for m in found.models
        for these, own in [moved[m.people]]
    ]
    entries = order if found.entries is None else found.entries[order]
    return replace(found, people=moved[people][0], models=models, entries=entries), order


def _rows(people: People) -> Any:
    return slice(None) if people.rows is None else people.rows


def _refuse_totals(counts: Counts, spec: Spec) -> None:
    """In a table of counts, subtotals would count people twice, and pass for a group."""
    for key, column in counts.of_role("sensitive", "control", "prediction", "label").items():
        kept = {fold(as_text(value)) for value in spec.keep_groups.of(key.name)}
        for text in [] if column.dtype.kind in "biuf" else distinct_texts(column)[1]:
            if fold(text) not in kept and (TOTAL.fullmatch(fold(text)) or fold(text) in ("all", "(all)", "overall")):
                raise InputError(
                    f"{key.name} has rows named {quoted([text])}, which look like totals and would count people twice. "
                    f"Leave them out{either(' with ' + opt('where', f'{key.name}!={text}'), '')}, or pass "
                    f"{opt('keep_groups', {key.name: text})} if they are a group."
                )


def _by_class(classes: Mapping[Key, Classes], spec: Spec) -> dict[Key, Classes]:
    """The decisions that are audited class by class, and the label too if it has those classes."""
    decided = {
        key: one
        for key, one in classes.items()
        if spec.each_class and key.role == "prediction" and not key.cuts and key.name not in spec.positive.named
    }
    tokens = {token for one in decided.values() for token in one.tokens}
    for key, label in classes.items():
        # Tiers 1, 2 and 3 have nothing to do with an outcome of 0 or 1.
        related = tokens & {*label.tokens} and (len(tokens) <= 2 or set(label.tokens) != {"0", "1"})
        if key.role == "label" and related and not key.cuts and key.name not in spec.positive.named:
            return decided | {key: label}
    return decided


def _people(counts: Counts, spec: Spec, cells: Cells, label: Outcome | None) -> People:
    sizes = counts.totals.people
    attributes = [read_attribute(key, column, cells, sizes) for key, column in counts.of_role("sensitive").items()]
    if len(attributes) > 1 and spec.intersection:
        attributes.append(intersect(attributes))
    strata, covariates, banded = [], {}, {}
    for key, column in counts.of_role("control").items():
        if key.cuts:
            banded[key.name] = cells.numbers(key.name, column, sizes, key.cuts)
            strata.append(bands(key.name, banded[key.name], key.cuts))
        elif is_continuous(key.name, column, cells):
            covariates[key.name] = cells.numbers(key.name, column, sizes)
        else:
            strata.append(read_attribute(key, column, cells, sizes))
    person = next((_persons(key, column, cells) for key, column in counts.of_role("person").items()), None)
    values, words = (label.values, label.words) if label else (None, None)
    control = intersect(strata) if strata else None
    return People(values, tuple(attributes), control, counts.totals, words, None, person, covariates, banded)


def _persons(key: Key, column: pd.Series, cells: Cells) -> NDArray[np.int64]:
    """People numbered in an order that the rows' order does not change. A row with no name is its own person."""
    codes, texts = cells.texts(key.name, column, None, lambda text: not text.isdigit() and is_no_outcome(text))
    numbered = np.unique(hashed_texts(pd.Series(texts, dtype=object)), return_inverse=True)[1]
    person: NDArray[np.int64] = np.append(numbered, -1)[codes]
    person[codes < 0] = numbered.max(initial=-1) + 1 + np.arange((codes < 0).sum())
    return person


def _decisions(
    counts: Counts, people: People, outcomes: Mapping[Key, Outcome], by_class: Mapping[Key, Classes], cells: Cells
) -> Iterator[Decisions]:
    """Scores are not yet cut, since each part has its own ranks."""
    label = next((one for key, one in by_class.items() if key.role == "label"), None)
    labelled: dict[str, People] = {}
    for key, column in counts.of_role("prediction", "score").items():
        if key.role == "score":
            scores = cells.numbers(
                key.name, column, counts.totals.people, cells.meaning.threshold.of(key.name), infinite=True
            )
            yield Decisions(
                key.name, people, np.zeros(len(scores), np.int8), 0.0 - scores if cells.meaning.lowest else scores
            )
        elif key in outcomes:
            yield Decisions(key.name, people, outcomes[key].values, words=outcomes[key].words)
        else:
            classes = by_class[key]
            for token, name in zip(classes.tokens, classes.names, strict=True):
                if label and token not in labelled:
                    truth = label.against_rest({token})
                    labelled[token] = replace(people, label=truth.values, words=truth.words)
                decided, these = classes.against_rest({token}), labelled.get(token, people)
                yield Decisions(
                    f"{key.name} = {name}", these, decided.values, None, None, decided.words, len(classes.tokens)
                )


def _in_parts(models: Sequence[Decisions], by: Attribute, period: str | None) -> list[Decisions]:
    parted = []
    for code, value in [*enumerate(by.groups), (-1, None)]:
        if (rows := np.flatnonzero(by.codes == code)).size:
            name = f"no {by.name}" if value is None else value if period else f"{by.name} {value}"
            these = {people: people.take(rows) for people in {model.people for model in models}}
            parted += [
                replace(
                    model,
                    name=name if len(models) == 1 else f"{model.name}, {name}",
                    people=these[model.people],
                    predicted=model.predicted[rows],
                    scores=None if model.scores is None else model.scores[rows],
                    part=Part(by.name, value, model.name, period),
                )
                for model in models
            ]
    return parted


def _selected(model: Decisions, spec: Spec) -> Decisions:
    assert model.scores is not None
    predicted, how = select(model.part.decision if model.part else model.name, model.scores, model.people.totals, spec)
    return replace(model, predicted=predicted, selection=how)
