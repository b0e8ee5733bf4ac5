"""Train one learner on the DATA of a command."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.api.files import Data
from fairaudit.columns.groups import Attribute
from fairaudit.columns.outcomes import encode_outcomes
from fairaudit.columns.spelling import fold
from fairaudit.core.interpret import Coding, interpret
from fairaudit.core.people import People
from fairaudit.errors import InputError, PluginError
from fairaudit.learning import FairClassifier, fit_checked, learner_name, model_file
from fairaudit.wording import quoted


@dataclass(frozen=True, eq=False)
class Labelled:
    """The rows that have a label, and facts for the model file. ``whole`` is every row, as a study takes them."""

    X: pd.DataFrame
    y: pd.Series
    groups: Attribute | None
    positive: Any
    facts: dict[str, Any]
    whole: tuple[pd.DataFrame, People | None]


def labelled_rows(data: Data, coding: Coding) -> Labelled:
    roles = {key.role for key in data.keys}
    if "label" not in roles:
        raise InputError(f"Name the true outcome with --label. The columns are {quoted(data.table.columns, 20)}.")
    if not data.features:
        raise InputError("No column is left to learn from, besides the label, the groups and those dropped.")
    counts, features = data.by_row()
    ((label, words),) = encode_outcomes(counts.of_role("label"), coding.positive, coding.missing).values()
    if words.positive is None or words.negative is None:
        raise InputError(f"{words.column} does not hold both outcomes, so there is nothing to learn.")
    known = label >= 0
    people = interpret(counts, coding)[0] if "sensitive" in roles else None
    groups = people.attributes[-1].take(known) if people else None
    classes = typed_labels(words.negative, words.positive)
    facts = {
        "data": data.table.name,
        "sha256": data.table.sha256,
        "label": words.column,
        "sensitive": groups and groups.name,
        "unlabelled": int((~known).sum()),
        "missing": list(coding.missing),
    }
    y = pd.Series(np.array(classes)[label[known]], name=words.column)
    return Labelled(features[known].reset_index(drop=True), y, groups, classes[1], facts, (features, people))


def fit_rows(model: FairClassifier, rows: Labelled) -> FairClassifier:
    """Fit the model, which will then predict the labels as the data spells them."""
    model.set_params(positive=rows.positive)
    return fit_checked(model, rows.X, rows.y, sensitive_features=rows.groups)


def proved_text(model: FairClassifier, rows: Labelled) -> str:
    """The model's file, once it has been read back and has given the same predictions for these rows."""
    model.training_ |= rows.facts
    text = model_file.dumps(model)
    try:
        same = np.array_equal(model_file.loads(text, "Its file", model).predict(rows.X), model.predict(rows.X))
    except InputError as error:
        raise PluginError(f"{learner_name(model)} cannot read back what it saves. {error}") from error
    if not same:
        raise PluginError(f"{learner_name(model)} predicts differently after saving, so no file was written.")
    return text


def typed_labels(*words: str) -> list[Any]:
    """Labels that a file spells as whole numbers or as true and false are those, as pandas would read them."""
    if all(re.fullmatch(r"-?(0|[1-9]\d{0,14})", fold(word)) for word in words):
        return [int(fold(word)) for word in words]
    if {word.lower() for word in words} == {"true", "false"}:
        return [word.lower() == "true" for word in words]
    return list(words)
