"""Open the DATA of a request: files, or a data set by its name."""

import os
from pathlib import Path

from fairaudit.columns.spelling import fold
from fairaudit.errors import InputError, opt
from fairaudit.sources.datasets import DATASETS, Dataset, load_dataset
from fairaudit.sources.files import Files
from fairaudit.sources.memory import Memory
from fairaudit.sources.source import Source
from fairaudit.spec import Spec
from fairaudit.spec.reading import Reading


class Named(Memory):
    """A named data set, which knows its own label, groups and favourable outcome."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__({("feature", name): one for name, one in dataset.frame.items()}, dataset.name, dataset.sha256)
        self.dataset = dataset


def is_dataset(where: str) -> bool:
    """A file of the same name comes first."""
    return where in DATASETS and not Path(where).is_file()


def open_source(where: str | os.PathLike[str], spec: Spec, hashed: bool = True) -> Source:
    """Without ``hashed``, files have no SHA-256, and are read once less."""
    if not is_dataset(name := os.fspath(where)):
        return Files(name, spec, hashed)
    for option in spec.changed().keys() & {*Reading.declared(), "decimal"} - {"scheduler"}:
        raise InputError(f"{opt(option)} says how to read a file, and {name} is a named data set. Leave it out.")
    asked = [one for one in map(fold, spec.sensitive) if one in DATASETS[name].sensitive]
    usual = not asked or DATASETS[name].sensitive[0] in asked
    return Named(load_dataset(name, sensitive=None if usual else asked[0]))
