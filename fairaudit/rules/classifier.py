"""The base of a learner whose model is a rule list or a rule set."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.learning import Description, FairClassifier, Sql
from fairaudit.rules.models import RuleModel


class RuleClassifier(FairClassifier):
    """A subclass's ``learn`` sets ``rules_``. Prediction, explanation, printing, SQL and saving follow."""

    rules_: RuleModel

    #: Further fitted attributes to save with the model. JSON must be able to hold their values.
    saved: tuple[str, ...] = ()

    def notes(self) -> list[str]:
        """Sentences to show with the rules, such as what the search proved."""
        return []

    def decide(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        return self.rules_.predict(X).astype(bool)

    def probability(self, X: pd.DataFrame) -> NDArray[np.float64]:
        return self.rules_.predict_proba(X)[:, 1]

    def explain(self, X: pd.DataFrame) -> NDArray[Any]:
        return self.rules_.explain(X)

    def sql(self, columns: Sql) -> str:
        return self.rules_.sql(columns)

    def describe(self) -> Description:
        return self.rules_.describe(self.notes())

    def get_state(self) -> dict[str, Any]:
        return {"rules": self.rules_.to_dict(), **{name: getattr(self, name) for name in self.saved}}

    def read_rules(self, state: Mapping[str, Any]) -> RuleModel:
        """The model that ``rules_.to_dict()`` wrote."""
        return RuleModel.from_dict(state)

    def set_state(self, state: Mapping[str, Any]) -> None:
        self.rules_ = self.read_rules(state["rules"])
        for name in self.saved:
            setattr(self, name, state[name])
