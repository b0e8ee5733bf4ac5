"""The made-up audits on which analyses, metrics and sections are tried."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.analyses import Attribute, Decisions, Inputs, People
from fairaudit.columns.groups import intersect
from fairaudit.columns.outcomes import Words
from fairaudit.core.people import Part
from fairaudit.core.provenance import Provenance
from fairaudit.core.results import audit_decisions
from fairaudit.core.selection import Selection
from fairaudit.core.totals import Totals
from fairaudit.extensions import Needs
from fairaudit.results.audit import Audit
from fairaudit.spec import Spec
from fairaudit.testing.sample import make_sample

#: Names hold this, and a page must not.
MARKUP = "<u id='x'>"


@dataclass(frozen=True, kw_only=True)
class Situation:
    """How an audit differs from the ordinary one: 360 people in three groups, one model, and labels.

    With ``copies``, the rows stand for one, two and three people in turn: by a ``count``, or as repeated ``rows``.
    """

    rows: int = 360
    groups: int = 3
    labelled: bool = True
    scored: bool = False
    models: int = 1
    periods: bool = False
    controlled: bool = False
    crossed: bool = False
    weighted: bool = False
    copies: str | None = None
    holes: bool = False
    markup: bool = False

    def inputs(self, spec: Spec, needs: Needs) -> Inputs:
        """The features and columns are there only if they are needed. Any column that the table lacks is an amount."""
        frame = self._frame()
        people = self._people(frame)
        models = [one for i in range(self.models) for one in self._decisions(i, frame, people)]
        audits = [audit_decisions(model, spec) for model in models]
        features = frame[["income", "years", "plan", "region", "owner"]].rename(columns={"plan": self._named("plan")})
        columns = {name: frame.get(name, frame["amount"]) for name in needs.columns}
        return Inputs(people, models, audits, spec, features if needs.features else None, columns)

    def _frame(self) -> pd.DataFrame:
        sample, rng = make_sample(n_groups=self.groups, rows=self.rows), np.random.default_rng(1)
        frame = sample.X.assign(label=sample.y, group=pd.factorize(sample.groups, sort=True)[0])
        frame["score"] = 1 / (1 + np.exp(rng.normal(size=self.rows) - (frame["income"] - 48) / 8))
        frame["amount"] = rng.gamma(9, 0.5, self.rows) + frame["group"]
        frame["copies"] = 1 + np.arange(self.rows) % 3
        if self.holes:
            for i, name in enumerate(("label", "group", "score", "amount", "income", "plan")):
                frame[name] = frame[name].mask(frame.index % 13 == i)
        return frame.loc[frame.index.repeat(frame["copies"] if self.copies == "rows" else 1)].reset_index(drop=True)

    def _people(self, frame: pd.DataFrame) -> People:
        names = tuple(map(self._named, "abc"[: self.groups]))
        attributes = [Attribute(self._named("group"), names, frame["group"].fillna(-1).to_numpy(np.int64))]
        if self.crossed:
            attributes.append(Attribute("tenure", ("rents", "owns"), frame["owner"].to_numpy(np.int64)))
            attributes.append(intersect(attributes))
        strata = Attribute("region", ("north", "south"), frame["region"].cat.codes.to_numpy(np.int64))
        amounts = frame["copies"].to_numpy(float)
        ones = np.ones(len(frame), dtype=np.int64)
        totals = Totals.of_people(ones * frame["copies"].to_numpy() if self.copies == "count" else ones)
        return People(
            frame["label"].fillna(-1).to_numpy(np.int8) if self.labelled else None,
            tuple(attributes),
            strata if self.controlled else None,
            Totals(ones, ones, amounts, amounts**2) if self.weighted else totals,
            Words("repaid", "1", "0") if self.labelled else None,
            covariates={"income": frame["income"].to_numpy(float)} if self.controlled else {},
        )

    def _decisions(self, number: int, frame: pd.DataFrame, people: People) -> list[Decisions]:
        name, scores, cutoff = self._named(f"model {number + 1}"), frame["score"].to_numpy(), 0.5 + number / 5
        predicted = np.where(np.isnan(scores), -1, scores >= cutoff).astype(np.int8)
        if self.periods:
            parts = ((Part("date", f"202{year}", name, "year"), frame["years"].to_numpy() == year) for year in range(4))
            return [Decisions(str(part.value), people.take(own), predicted[own], part=part) for part, own in parts]
        if self.scored:
            selection = Selection("threshold", cutoff, int(people.totals.people[predicted == 1].sum()), 0)
            return [Decisions(name, people, predicted, scores, selection)]
        return [Decisions(name, people, predicted, words=Words(name, "1", "0"))]

    def _named(self, name: str) -> str:
        return name + MARKUP * self.markup


def audit_of(inputs: Inputs, analyses: Mapping[str, Any] | None = None) -> Audit:
    return Audit(inputs.audits, inputs.people, inputs.spec, Provenance(), analyses or {})


#: By the name of its check: each situation, and what to change if it is too much for an analysis or a section.
SITUATIONS = {
    "labels": (Situation(), "Take an audit of one model, one attribute and labels."),
    "no labels": (
        Situation(labelled=False),
        "Without labels, people.label is None, and so are tp, fp, fn, tn and accuracy in the document. Return None "
        "to stay out of such an audit.",
    ),
    "scores": (Situation(scored=True), "A model may have scores, and then its words for the decisions are None."),
    "several models": (
        Situation(models=2, crossed=True),
        "Go through every model and every attribute. The last attribute may be an intersection.",
    ),
    "periods": (
        Situation(periods=True),
        "A model may have a part of the people. Read model.people, and pass that to features_of, column and numbers.",
    ),
    "controls": (Situation(controlled=True), "The people may have strata, and numbers to adjust for."),
    "weights": (Situation(weighted=True), "people.totals.weight holds sampling weights, which need not be whole."),
    "unknown values": (
        Situation(holes=True),
        "A group, a label or a decision that is unknown is -1, and a number NaN. In the document it is None.",
    ),
    "few rows": (Situation(rows=4), "A group may have one person, and a rate may be 0 out of 0, and so undefined."),
    "one group": (Situation(groups=1), "An attribute may have a single group, which leaves nothing to compare."),
    "text stays text": (Situation(markup=True), "Names come from the user's data. Never mark them safe in a template."),
}
