"""What a caller asks of the analyses, beyond what the decisions themselves call for."""

from dataclasses import dataclass
from typing import Literal

import pandas as pd

from fairaudit.core.people import People
from fairaudit.errors import InputError


@dataclass(frozen=True, eq=False)
class Request:
    """The options of the analyses.

    ``people`` is everyone in the data. ``features`` has one row for each of its entries, and no label,
    prediction, score or weight among its columns.
    """

    standard: Literal["ll144"] | None = None
    auditor: str | None = None
    audit_date: str | None = None
    distribution_date: str | None = None
    data_source: str | None = None
    exclude_small: bool = False
    exclusion_reason: str | None = None
    features: pd.DataFrame | None = None
    people: People | None = None
    subgroups: bool = False
    proxies: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        if self.standard not in ("ll144", None):
            raise InputError(f"The only standard is 'll144', not {self.standard!r}.")
        for name in ("auditor", "audit_date", "distribution_date", "data_source", "exclude_small"):
            if getattr(self, name) and not self.standard:
                option = name.replace("_", "-")
                raise InputError(f"--{option} ({name}=) needs --standard ll144 (standard='ll144').")
        if self.exclusion_reason and not self.exclude_small:
            raise InputError("--exclusion-reason (exclusion_reason=) needs --exclude-small (exclude_small=).")
        if self.proxies and (self.features is None or self.features.shape[1] == 0):
            raise InputError("--proxies (proxies=) needs feature columns (features=), and there are none.")
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")

    def features_of(self, people: People) -> pd.DataFrame:
        """The features of everyone, or of one model's part of a stack. It may have no columns."""
        if self.features is None:
            return pd.DataFrame()
        return self.features if people.rows is None else self.features.take(people.rows)
