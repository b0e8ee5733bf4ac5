"""Load a named data set, ready for an audit or a learner."""

import hashlib
import io
from dataclasses import dataclass, field
from typing import Literal

import pandas as pd

from fairaudit.errors import InputError
from fairaudit.sources.datasets.catalog import DATASETS
from fairaudit.sources.datasets.recipes import RECIPES
from fairaudit.sources.datasets.storage import read_published


@dataclass(frozen=True, eq=False)
class Dataset:
    """Features `X`, the 0/1 label `y` and the sensitive attribute, which is not among the features.

    `outcome` words the negative and the positive label so that each follows "people who". `favorable`
    says which prediction benefits a person. `sha256` is that of the uncompressed file that was read.
    """

    name: str
    X: pd.DataFrame = field(repr=False)
    y: pd.Series = field(repr=False)
    sensitive_features: pd.Series = field(repr=False)
    favorable: Literal["positive", "negative"]
    outcome: tuple[str, str]
    sha256: str
    credit: str
    positive: int = 1

    @property
    def frame(self) -> pd.DataFrame:
        """The features, the sensitive attribute and the label as one table."""
        return pd.concat([self.X, self.sensitive_features, self.y], axis="columns")


def load_dataset(name: str, *, sensitive: str | None = None) -> Dataset:
    """Load `adult`, `bank`, `compas`, `default` or `german`.

    `adult` and `german` are included. The others come from the folder in FAIRAUDIT_DATA, or are downloaded
    once. `sensitive` chooses another attribute than the usual one: "race" for `adult`, "sex" for `compas`
    and `german`.
    """
    if name not in DATASETS:
        raise InputError(f"There is no data set named {name!r}. Choose from {', '.join(DATASETS)}.")
    info = DATASETS[name]
    sensitive = info.sensitive[0] if sensitive is None else sensitive
    if sensitive not in info.sensitive:
        choices = " or ".join(map(repr, info.sensitive))
        raise InputError(f"For {name}, sensitive must be {choices}, not {sensitive!r}.")

    published = read_published(info)
    wrong_copy = (
        f"{info.file} is not the published table, which gives {info.rows:,} rows with {info.positives:,} "
        "positive. Replace it, or unset FAIRAUDIT_DATA."
    )
    try:
        table = RECIPES[name](io.BytesIO(published), sensitive)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(wrong_copy) from error
    y = table.pop(info.label)
    if (len(y), (y == 1).sum()) != (info.rows, info.positives):
        raise InputError(wrong_copy)
    groups = table.pop(sensitive)
    digest = hashlib.sha256(published).hexdigest()
    return Dataset(name, table, y, groups, info.favorable, info.outcome, digest, info.credit)
