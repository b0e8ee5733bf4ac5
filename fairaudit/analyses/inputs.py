"""What every analysis is given."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from fairaudit.columns.cells import Cells
from fairaudit.core.intervals import Floats
from fairaudit.core.people import Decisions, People
from fairaudit.core.results import ModelAudit
from fairaudit.errors import InputError, opt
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
    """

    people: People
    models: Sequence[Decisions]
    audits: Sequence[ModelAudit]
    spec: Spec
    features: pd.DataFrame | None = None
    columns: Mapping[str, pd.Series] = field(default_factory=dict)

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
