"""The majority vote of several rule lists."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.errors import InputError
from fairaudit.learning import Description, Sql
from fairaudit.rules import Floats, Ints, RuleModel


@dataclass(frozen=True, repr=False)
class Vote:
    """Predicts the positive class where more than half of its lists do."""

    members: tuple[RuleModel, ...]

    def __len__(self) -> int:
        return sum(map(len, self.members))

    def votes(self, X: pd.DataFrame) -> Ints:
        return np.asarray(sum(member.predict(X) for member in self.members))

    def predict(self, X: pd.DataFrame) -> Ints:
        return (2 * self.votes(X) > len(self.members)).astype(np.int64)

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """The share of the votes. A tie is a negative prediction, so it stands just under one half."""
        share = self.votes(X) / len(self.members)
        share[share == 0.5] -= 1e-6
        return np.column_stack([1 - share, share])

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        total, (negative, positive) = len(self.members), self.members[0].classes
        words = [
            f"{votes} of {total} lists say {positive}"
            if 2 * votes > total
            else f"{total - votes} of {total} lists say {negative}"
            for votes in range(total + 1)
        ]
        return np.array(words, dtype=object)[self.votes(X)]

    def sql(self, columns: Sql) -> str:
        votes = Sql.sum(Sql.case([(member.sql(columns), "1")], "0") for member in self.members)
        return f"{votes} > {len(self.members) // 2}"

    def describe(self, notes: list[str]) -> Description:
        parts = [member.describe([]) for member in self.members]
        return Description(
            text=str(self),
            columns=["List", *parts[0].columns],
            rows=[[number, *row] for number, part in enumerate(parts, start=1) for row in part.rows],
            notes=[*notes, *dict.fromkeys(note for part in parts for note in part.notes)],
            size=sum(part.size or 0 for part in parts),
            features_per_row=[features for part in parts for features in part.features_per_row],
        )

    def __repr__(self) -> str:
        return "\n\n".join(f"List {number}:\n{member}" for number, member in enumerate(self.members, start=1))

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "Vote", "members": [member.to_dict() for member in self.members]}

    @classmethod
    def from_dict(cls, state: Mapping[str, Any]) -> Self:
        if not state["members"]:
            raise InputError("The saved vote has no rule lists. Fit the model again.")
        return cls(tuple(map(RuleModel.from_dict, state["members"])))
