"""The work of ``fairaudit predict``: a saved model applied to a table of any size, a batch at a time."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from fairaudit.columns.roles import Key
from fairaudit.learning import FairClassifier, InputCounts, blaming, unchecked_inputs
from fairaudit.pipeline.binding import bind
from fairaudit.pipeline.model_files import open_model
from fairaudit.pipeline.models import model_inputs, model_keys
from fairaudit.pipeline.reading import locating
from fairaudit.sources.csv_output import write_csv
from fairaudit.sources.opening import open_source
from fairaudit.sources.writing import check_outputs
from fairaudit.spec import Spec


def predict(path: Path, where: str, spec: Spec, keep: Sequence[str], learner: str | None) -> tuple[int, list[str]]:
    """Write each row, or its ``keep`` columns, as it was written, with its decision. Return the rows, and notes."""
    model = open_model(path, learner)
    source = open_source(where, spec, hashed=False)
    output, inputs = str(spec.output or "-"), [path, *source.paths]
    check_outputs([output] * (output != "-"), inputs)
    spec = bind(source, spec)[0]
    keys = model_keys(model, source)
    copied = [Key("copy", name) for name in dict.fromkeys(map(source.resolve, keep)) or source.columns]
    counts = InputCounts()

    def batches() -> Iterator[pd.DataFrame]:
        nonlocal counts
        for raw in source.batches(list(dict.fromkeys([*copied, *keys.values()])), spec):
            frame = pd.DataFrame({key.name: raw[key] for key in copied}, copy=False)
            features = model_inputs(model, keys, raw, source, spec)
            counts += model.count_inputs(features)
            for name, values in _decided(model, features).items():
                while name in {column.casefold() for column in frame.columns}:
                    name = f"model_{name}"
                frame[name] = pd.Series(values, dtype=values.dtype)
            yield frame
        model.check_inputs(counts)

    with locating(source):
        write_csv(batches(), output, inputs)
    return counts.rows, [*source.notes, *counts.notes, *["this model is a constant classifier."] * model.constant_]


def _decided(model: FairClassifier, features: pd.DataFrame) -> dict[str, np.ndarray]:
    with blaming(model, "in predict"), unchecked_inputs():
        return model.answers(features)
