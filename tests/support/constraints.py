"""Every kind of constraint, judged row by row in exact fractions with no code from the package."""

import math
from dataclasses import dataclass, field
from fractions import Fraction

import numpy as np

from fairaudit.core.constraint import Constraint
from fairaudit.core.inequalities import Limit
from fairaudit.metrics import METRICS


def _rates(metric, y, predicted, favorable):
    """Each rate as (rows in its numerator, rows in its denominator, rows that could be in its denominator)."""
    everyone = np.ones_like(y)
    sp, pe, eopp = (predicted, everyone, everyone), (predicted, ~y, ~y), (~predicted, y, y)
    ppv, npv = (y, predicted, everyone), (~y, ~predicted, everyone)
    impact = sp if favorable == "positive" else (~predicted, everyone, everyone)
    rates = {"sp": [sp], "pp": [ppv], "pe": [pe], "eopp": [eopp], "eodds": [pe, eopp], "cuae": [ppv, npv]}
    return {**rates, "impact": [impact]}[metric]


@dataclass(frozen=True)
class Terms:
    """A constraint as a user words it. With ``apart``, group g is in set g // 2 and in set g % 2."""

    limits: dict = field(default_factory=dict)
    favorable: str = "positive"
    top: float | None = None
    apart: bool = False
    min_group_rows: int = 1
    min_denominator: int = 1

    def __str__(self):
        changed = [f"{name}={value}" for name, value in vars(self).items() if value != getattr(Terms(), name)]
        return " ".join(changed) or "none"

    def attributes(self, groups):
        return [np.where(groups < 0, -1, part) for part in np.divmod(groups, 2)] if self.apart else [groups]

    def bind(self, y, groups, n_groups):
        limits = [
            Limit.impact(epsilon, self.favorable) if key == "impact" else Limit(METRICS[key], epsilon)
            for key, epsilon in self.limits.items()
        ]
        options = {name: getattr(self, name) for name in ("top", "min_group_rows", "min_denominator")}
        return Constraint.of(limits, y, groups, n_groups, attributes=self.attributes(np.arange(n_groups)), **options)

    def met(self, y, groups, predicted):
        y, predicted = np.asarray(y, bool), np.asarray(predicted, bool)
        if self.top is not None:
            top = Fraction(str(self.top))
            least = max(1, math.floor((top - min(top, 1 - top) / 20) * len(y)))
            if not least <= predicted.sum() <= math.ceil(top * len(y)):
                return False
        return all(
            self._close(key, Fraction(str(epsilon)), rate, codes)
            for key, epsilon in self.limits.items()
            for rate in _rates(key, y, predicted, self.favorable)
            for codes in self.attributes(np.asarray(groups))
        )

    def _close(self, key, epsilon, rate, codes):
        hits, among, possible = rate
        members = [codes == code for code in np.unique(codes[codes >= 0])]
        members = [rows for rows in members if (rows & possible).sum() >= self.min_group_rows]
        parts = [(int((hits & among & rows).sum()), int((among & rows).sum())) for rows in members]
        if len(parts) < 2 or not any(below for _, below in parts):
            return True
        if min(below for _, below in parts) < (self.min_denominator if key in ("pp", "cuae") else 1):
            return False
        values = [Fraction(*part) for part in parts]
        return max(values) - min(values) <= epsilon * (max(values) if key == "impact" else 1)


#: One of each kind beyond a single gap, and their mixtures. They suit tables of four groups.
KINDS = [
    Terms({"impact": 0.25}),
    Terms({"impact": 0.2}, favorable="negative"),
    Terms({"eopp": 0.3, "impact": 0.4}),
    Terms({"pp": 0.3, "sp": 0.25}, min_denominator=2),
    Terms(top=0.4),
    Terms({"impact": 0.5}, top=0.5),
    Terms({"eodds": 0.2}, apart=True),
    Terms({"impact": 0.2, "cuae": 0.3}, apart=True),
    Terms({"eopp": 0.15}, min_group_rows=6),
]
