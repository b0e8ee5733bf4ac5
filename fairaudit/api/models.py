"""Save a fitted learner as JSON, load it again, and apply it to a file."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from fairaudit.columns.spelling import distinct
from fairaudit.errors import InputError
from fairaudit.learning import FairClassifier, blaming, model_file
from fairaudit.sources import Table
from fairaudit.sources.writing import write_whole


def save_model(model: FairClassifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted learner as versioned, readable JSON. A failure leaves an earlier file whole."""
    write_whole({Path(path): model_file.dumps(model)})


def load_model(path: str | os.PathLike[str], *, learner: object = None) -> FairClassifier:
    """Read a model that ``save_model`` or ``fairaudit fit`` wrote. It predicts exactly as it did then.

    The file never causes an import: its learner must be an installed plugin. For a class that is not, pass
    it as ``learner``.
    """
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    return model_file.loads(content, str(path), learner)


def read_features(model: FairClassifier, table: Table) -> pd.DataFrame:
    """The model's columns of a table, read as they were in training."""
    kinds = model.schema_.kinds
    found = {}
    for name in kinds:
        try:
            found[name] = table.resolve(name)
        except InputError as error:
            raise InputError(f"The model needs the column {name!r}. {error}") from error
    text, numbers = ([found[name] for name in kinds if kinds[name] == kind] for kind in ("text", "number"))
    frame = table.frame(list(found.values()), text=text, numbers=numbers, features=True)
    frame = pd.DataFrame({name: frame[column] for name, column in found.items()})
    if markers := missing_markers(model):
        frame = frame.apply(lambda column: column.mask(distinct(column, markers)[0] < 0))
    return frame


def missing_markers(model: FairClassifier) -> tuple[str, ...]:
    """What ``--missing`` named when the model was trained."""
    markers = model.training_.get("missing")
    return tuple(map(str, markers)) if isinstance(markers, list) else ()


def decisions_table(model: FairClassifier, table: Table, keep: Sequence[str] = ()) -> pd.DataFrame:
    """A table's rows as they were written, or their ``keep`` columns, each with its decision and the reason."""
    kept = list(dict.fromkeys(map(table.resolve, keep))) or list(table.columns)
    features = read_features(model, table)
    with blaming(model, "in predict"):
        added = {"prediction": model.predict(features)}
        if model.offers("probability"):
            added["score"] = model.predict_proba(features)[:, model.classes_.tolist().index(model.positive_)]
        if model.offers("explain"):
            added["rule"] = model.reasons(features)
    frame = table.frame(kept, text=kept)
    for name, values in added.items():
        while name in {column.casefold() for column in frame.columns}:
            name = f"model_{name}"
        frame[name] = values
    return frame
