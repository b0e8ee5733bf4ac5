"""What every analysis is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from fairaudit.columns.cells import Cells
from fairaudit.core.intervals import Floats
from fairaudit.core.people import Decisions, People
from fairaudit.core.results import ModelAudit, measurable
from fairaudit.errors import InputError, either, opt
from fairaudit.metrics import IMPACT, SELECTION, Metric, Rate
from fairaudit.spec import Spec
from fairaudit.wording import suggest


@dataclass(frozen=True, eq=False)
class Inputs:
    """An audit's people, decisions and results. Other analyses read the same objects, so change none of them.

    Attributes:
        people: Everyone. A model's own ``people`` are a part of them where ``by`` divides the rows.
        models: Each model's decisions, and its scores if it has any.
        audits: Their audits, in the same order.
        spec: The request. ``spec.section(cls)`` is an analysis's own options.
        features: The columns that have no other role, with a row for each entry of ``people``, if they were needed.
        columns: Likewise, the columns that were needed by name.
        options: The options that were given, as the document records them.
    """

    people: People
    models: Sequence[Decisions]
    audits: Sequence[ModelAudit]
    spec: Spec
    features: pd.DataFrame | None = None
    columns: Mapping[str, pd.Series] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def metrics(self) -> list[Metric]:
        """The metrics that count in the verdict, and can be measured."""
        return [one for one in measurable(self.spec, self.people.label is not None)[0] if self.spec.counts(one.key)]

    @property
    def rates(self) -> list[Rate]:
        """Their rates, with the selection rate if the impact ratio counts."""
        # Where only an analysis's own check counts, the selection rate is still followed.
        impact = [SELECTION] if not self.metrics or (self.spec.favorable and self.spec.counts(IMPACT)) else []
        return list(dict.fromkeys([*impact, *(rate for metric in self.metrics for rate in metric.rates)]))

    def require_features(self, option: str) -> None:
        if self.features is None or self.features.columns.empty:
            wanted = either("columns that have no other role", opt("features"))
            raise InputError(f"{opt(option)} needs {wanted} to look in, and there are none.")

    def features_of(self, people: People) -> pd.DataFrame:
        """The features of everyone, or of one model's people. The table may have no columns."""
        if self.features is None:
            return pd.DataFrame()
        return self.features if people.rows is None else self.features.take(people.rows)

    def column(self, name: str, people: People) -> pd.Series:
        """A column that ``Needs.columns`` named, with a value for each entry of ``people``."""
        known = {**({} if self.features is None else self.features), **self.columns}
        if name not in known:
            advice = suggest(name, map(str, known)) if known else f"Give it in {opt('features')}."
            raise InputError(f"There is no column {name!r}. {advice}")
        return known[name] if people.rows is None else known[name].take(people.rows)

    def numbers(self, name: str, people: People) -> Floats:
        """That column as floats, with NaN for what is unknown. A word in it is an InputError."""
        return Cells(self.spec).numbers(name, self.column(name, people))
