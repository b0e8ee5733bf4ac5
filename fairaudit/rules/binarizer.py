"""From a raw DataFrame to the conditions that a rule learner may use."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin

from fairaudit.columns.column import Column
from fairaudit.columns.schema import Schema
from fairaudit.errors import InputError
from fairaudit.learning import check_number
from fairaudit.rules.bitsets import association
from fairaudit.rules.conditions import Condition, evaluate
from fairaudit.rules.cuts import adaptive_cuts, quantile_cuts, round_date, round_number

#: Cuts and categories are learnt from at most this many rows, drawn with a fixed seed.
_SAMPLE = 100_000
#: In a column with more than ``max_categories`` values, a value on fewer rows is taken for an identifier.
_RARE = 5


class Binarizer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Learns conditions from training rows: cuts of numbers and dates, categories, and missing values.

    Args:
        cuts: ``"adaptive"`` adds to the quantiles those of the values that a dominant one hides and, given
            labels, supervised cuts. ``"quantiles"`` is plain quantiles: deciles, with ``n_bins=10``.
        n_bins: The number of quantile bins.
        negations: Whether to add ``≠``, ``is not missing``, and ``= 0`` for a 0/1 column.
        max_categories: Only this many of a column's commonest values get conditions.
        max_conditions: Past this many in all, those that say most about the label are kept.
        min_rows: A category on fewer rows gets no condition. Above 1, no cut is a value that one row has.

    Attributes:
        conditions_: The conditions, column by column.
        n_found_: How many there were before ``max_conditions`` applied.

    >>> X = pd.DataFrame({"debt": [0, 6849, 7298], "code": ["01", "1", "1"]})
    >>> Binarizer().fit(X).get_feature_names_out().tolist()
    ['debt ≤ 0', 'debt > 0', 'debt ≤ 7000', 'debt > 7000', 'code = 1', 'code = 01']
    """

    def __init__(
        self,
        cuts: str = "adaptive",
        n_bins: int = 10,
        negations: bool = True,
        max_categories: int = 50,
        max_conditions: int = 2000,
        min_rows: int = 1,
    ) -> None:
        self.cuts = cuts
        self.n_bins = n_bins
        self.negations = negations
        self.max_categories = max_categories
        self.max_conditions = max_conditions
        self.min_rows = min_rows

    def check_params(self) -> None:
        """Raise InputError for a parameter that cannot be used."""
        if self.cuts not in ("adaptive", "quantiles"):
            raise InputError(f"cuts must be 'adaptive' or 'quantiles', not {self.cuts!r}.")
        for name, least in {"n_bins": 2, "max_categories": 2, "max_conditions": 1, "min_rows": 1}.items():
            check_number(name, getattr(self, name), least, integer=True)

    def fit(self, X: pd.DataFrame, y: NDArray[Any] | None = None) -> Self:
        """Learn the conditions. ``y`` holds 0/1 labels."""
        self.check_params()
        sample: slice | NDArray[np.int64] = slice(None)
        if len(X) > _SAMPLE:
            sample = np.sort(np.random.default_rng(0).choice(len(X), _SAMPLE, replace=False))
        labels = None if y is None else np.asarray(y, dtype=bool)[sample]
        kinds = Schema.of(X, named=True).kinds if X.shape[1] else {}
        X = X.iloc[sample]
        found = [self._conditions(name, kind, Column(X[name]), labels) for name, kind in kinds.items()]
        self.conditions_ = [condition for own in found for condition in own]
        self.n_found_ = len(self.conditions_)
        if self.n_found_ > self.max_conditions:
            promise = [_promise(own, X[own[0].column], labels) for own in found if own]
            best = np.argsort(-np.concatenate(promise), kind="stable")[: self.max_conditions]
            self.conditions_ = [self.conditions_[i] for i in np.sort(best)]
        return self

    def transform(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        """A (rows, conditions) array, a byte for each entry. ``BitTable`` holds the same in a bit each."""
        out = np.empty((len(X), len(self.conditions_)), dtype=bool, order="F")
        for index, mask in enumerate(evaluate(self.conditions_, X)):
            out[:, index] = mask
        return out

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """The conditions in words, one for each column of ``transform``."""
        return np.array([str(condition) for condition in self.conditions_], dtype=object)

    def _conditions(self, name: str, kind: str, column: Column, y: NDArray[np.bool_] | None) -> list[Condition]:
        if column.missing.all():
            return []
        if kind == "text":
            found = self._categories(name, column)
        elif kind == "date":
            found = self._ranges(name, column.seconds, y, dates=True)
        elif ((column.numbers == 0) | (column.numbers == 1) | column.missing).all():
            found = self._flags(name, column)
        else:
            found = self._ranges(name, column.numbers, y, dates=False)
        if column.missing.any():
            found += [Condition(name, operator) for operator in ("missing", "present")[: 1 + self.negations]]
        return found

    def _flags(self, name: str, column: Column) -> list[Condition]:
        spell = bool if pd.api.types.infer_dtype(column.values) == "boolean" else int
        values = (1, 0)[: 1 + self.negations]
        return [Condition(name, "==", spell(v)) for v in values if 0 < (column.numbers == v).mean() < 1]

    def _ranges(self, name: str, values: NDArray[Any], y: NDArray[Any] | None, dates: bool) -> list[Condition]:
        known = ~np.isnan(values)
        distinct, sizes = np.unique(values[known], return_counts=True)
        if not len(distinct):
            return []
        if self.cuts == "quantiles":
            chosen = quantile_cuts(sizes, self.n_bins)
        elif y is None:
            chosen = adaptive_cuts(sizes, None, self.n_bins)
        else:
            below = np.searchsorted(np.sort(values[known & y]), distinct, side="right")
            chosen = adaptive_cuts(sizes, np.diff(below, prepend=0), self.n_bins)
        cuts = [
            (round_date if dates else round_number)(distinct[i], distinct[i + 1], sizes[i] == 1 < self.min_rows)
            for i in sorted(chosen)
            if 0 <= i < len(distinct) - 1 and np.isfinite(distinct[i])
        ]
        return [Condition(name, operator, cut) for cut in dict.fromkeys(cuts) for operator in ("<=", ">")]

    def _categories(self, name: str, column: Column) -> list[Condition]:
        sizes = column.sizes
        identifiers = len(sizes) > self.max_categories or (len(sizes) > 2 * _RARE and sizes.max() == 1)
        usable = np.flatnonzero((sizes >= max(self.min_rows, _RARE * identifiers)) & (sizes < len(column.values)))
        common = sorted(usable, key=lambda i: (-sizes[i], column.names[i]))[: self.max_categories]
        # With two values, each is already the other's negation.
        operators = ("==", "!=") if self.negations and len(sizes) + column.missing.any() > 2 else ("==",)
        return [Condition(name, operator, column.names[i], column.matching) for operator in operators for i in common]


def _promise(conditions: Sequence[Condition], values: pd.Series, y: NDArray[np.bool_] | None) -> NDArray[Any]:
    """Each condition's association with the label, marked down for every better one on its column."""
    column = Column(values)
    scores = np.zeros(len(conditions))
    for index, condition in enumerate(conditions):
        mask = condition.on(column)
        size = np.count_nonzero(mask)
        if y is None:
            scores[index] = size * (1 - size / len(mask))
        else:
            scores[index] = association(size, np.count_nonzero(mask & y), len(y), np.count_nonzero(y))
    return np.asarray(scores / (1 + np.argsort(np.argsort(-scores, kind="stable"))))
