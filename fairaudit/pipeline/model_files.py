"""A model's file: reading it, and proving it before it is written."""

import os
from pathlib import Path

import numpy as np
import pandas as pd

from fairaudit.errors import InputError, PluginError
from fairaudit.learning import FairClassifier, learner_name, model_file, unchecked_inputs


def open_model(path: str | os.PathLike[str], learner: object = None) -> FairClassifier:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    return model_file.loads(content, str(path), learner)


def proved_text(model: FairClassifier, X: pd.DataFrame) -> str:
    """The model's file, once it has been read back and has given the same predictions for these rows."""
    text = model_file.dumps(model)
    try:
        with unchecked_inputs():
            same = np.array_equal(model_file.loads(text, "Its file", model).predict(X), model.predict(X))
    except InputError as error:
        raise PluginError(f"{learner_name(model)} cannot read back what it saves. {error}") from error
    if not same:
        raise PluginError(f"{learner_name(model)} predicts differently after saving, so no file was written.")
    return text
