"""Save a fitted learner as JSON, and load it again."""

import os
from pathlib import Path

from fairaudit.learning import FairClassifier, model_file
from fairaudit.pipeline.model_files import open_model
from fairaudit.sources.writing import write_whole


def save_model(model: FairClassifier, path: str | os.PathLike[str]) -> None:
    """Write a fitted learner as versioned, readable JSON. A failure leaves an earlier file whole. Returns nothing.

    >>> import fairaudit
    >>> model = fairaudit.learner("cart", metric=None).fit({"x": range(40)}, [0] * 20 + [1] * 20)
    >>> save_model(model, "model.json")
    """
    write_whole({Path(path): model_file.dumps(model)})


def load_model(path: str | os.PathLike[str], *, learner: object = None) -> FairClassifier:
    """Read a model that ``save_model`` or ``fairaudit fit`` wrote.

    The file never causes an import: its learner must be an installed plugin. For a class that is not, pass
    it as ``learner``.

    Returns:
        The fitted learner, which predicts exactly as it did when it was saved.

    >>> import fairaudit
    >>> save_model(fairaudit.learner("cart", metric=None).fit({"x": range(40)}, [0] * 20 + [1] * 20), "model.json")
    >>> load_model("model.json").predict({"x": [3, 35]}).tolist()
    [0, 1]
    """
    return open_model(path, learner)
