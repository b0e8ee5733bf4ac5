"""A fitted learner at work: reading new rows as it read the training rows, and giving its answers."""

import copy
import html
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fairaudit.columns.schema import Schema, feature_frame
from fairaudit.errors import InputError, PluginError, either
from fairaudit.learning.contract import LearnerContract
from fairaudit.learning.inputs import CHECKED, InputCounts, InputWarning, Seen
from fairaudit.learning.labels import Labels
from fairaudit.learning.notes import columns_read, marked, proxies_read
from fairaudit.learning.sql import Sql
from fairaudit.learning.withholding import Finding, withhold
from fairaudit.wording import quoted


class Predictor(LearnerContract):
    """The methods of ``FairClassifier`` that need a fitted model."""

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's predicted label. It needs no groups, and ignores columns that the model does not take."""
        positive = self._decisions(self._features(X))
        labels: NDArray[Any] = self.classes_[(positive == self._positive_is_last).astype(np.intp)]
        return labels

    @available_if(lambda self: self.offers("probability"))  # type: ignore[untyped-decorator]
    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Each row's probability of each label, in the order of ``classes_``."""
        positive = np.asarray(self.probability(self._features(X)), dtype=np.float64)
        return np.column_stack([1 - positive, positive] if self._positive_is_last else [positive, 1 - positive])

    @available_if(lambda self: self.offers("explain"))  # type: ignore[untyped-decorator]
    def reasons(self, X: Any) -> NDArray[Any]:
        """What decided each row: its rule, its leaf, or its largest terms."""
        return np.asarray(self.explain(self._features(X)), dtype=object)

    def answers(self, X: Any) -> dict[str, NDArray[Any]]:
        """Each row's ``prediction``, with its ``score`` and ``rule`` where the learner gives them, in one reading."""
        features, model = self._features(X), copy.copy(self)
        model._features = lambda _: features  # type: ignore[method-assign, assignment]
        answers = {}
        if self.offers("probability"):
            answers["score"] = scores = np.asarray(self.probability(features), dtype=np.float64)
            # A decision and its reason often ask for the score again.
            model.probability = lambda rows: scores if rows is features else self.probability(rows)  # type: ignore[method-assign, assignment]
        if self.offers("explain"):
            answers["rule"] = model.reasons(X)
        return {"prediction": model.predict(X), **answers}

    def to_sql(self) -> str:
        """One SQL expression that gives each row's predicted label, from columns with the training names."""
        check_is_fitted(self)
        if not self.offers("sql"):
            raise InputError(
                f"A {type(self).__name__} model cannot be written as SQL. Rules, trees and regressions can."
            )
        pools = {finding.column: finding for finding in self.withheld_ if not finding.whole}
        condition = self.sql(Sql(self.schema_.kinds, pools, self.schema_.missing))
        return Sql.case([(condition, Sql.literal(self.positive_))], Sql.literal(self.negative_))

    def count_inputs(self, X: Any) -> InputCounts:
        """The unseen and missing values in some rows, by feature. The counts of batches add up with ``+``."""
        return InputCounts.of(self._selected(X)[0], self._seen)

    def check_inputs(self, counts: InputCounts) -> list[str]:
        """A sentence for each feature that is unlike training. One that the model cannot read at all is an error."""
        odd = counts.surprising(self._seen) or counts.unreadable(self._seen)
        read = columns_read(self.describe(), list(counts.columns)) if odd else []
        for name in (name for name in counts.unreadable(self._seen) if name in read):
            known = self._seen[name].values
            anyway = " To predict all the same, do so within fairaudit.learning.unchecked_inputs()."
            raise InputError(
                f"The model reads {name}, but no row has a value that it knows. {counts.note(name)} "
                + (f"In training it held {quoted(known)}. " if known else "")
                + f"Correct the column.{either('', anyway)}"
            )
        return [counts.note(name) for name in odd if name in read]

    def __str__(self) -> str:
        if not self.__sklearn_is_fitted__():
            return repr(self)
        description = self.describe()
        text = marked(description.text, proxies_read(description, self.proxies_))
        return "\n".join([text, "", *description.notes, *self.notes_]).rstrip()

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """A notebook shows a fitted model as it prints, and not as scikit-learn's diagram of its parameters."""
        if not self.__sklearn_is_fitted__():
            return super()._repr_mimebundle_(**options)
        return {"text/plain": str(self), "text/html": f"<pre>{html.escape(str(self))}</pre>"}

    def __sklearn_is_fitted__(self) -> bool:
        return getattr(self, "_fitted", False)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.sparse = True
        return tags

    def _remember(
        self,
        schema: Schema,
        labels: Labels,
        seen: Mapping[str, Seen],
        withheld: Sequence[Finding],
        allowed: Sequence[Finding],
    ) -> None:
        """Keep what prediction needs of the training table. ``schema`` has all of its columns."""
        self._all_columns = schema
        self.n_features_in_ = len(schema.kinds)
        if schema.named:
            self.feature_names_in_ = np.array(list(schema.kinds), dtype=object)
        elif hasattr(self, "feature_names_in_"):
            del self.feature_names_in_
        self.withheld_, self.proxies_ = tuple(withheld), tuple(allowed)
        left_out = {finding.column for finding in withheld if finding.whole}
        self.schema_ = replace(schema, kinds={k: kind for k, kind in schema.kinds.items() if k not in left_out})
        self._seen = {name: one for name, one in seen.items() if name not in left_out}
        self.classes_ = labels.classes
        self.negative_, self.positive_ = labels.pair
        self._positive_is_last = labels.positive_index == 1

    def _selected(self, X: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The model's columns of new rows, in their kinds and as they were given."""
        check_is_fitted(self)
        frame, named = feature_frame(X)
        names = list(self._all_columns.kinds)
        if not (named and self.schema_.named):
            if frame.shape[1] != len(names):
                raise InputError(
                    f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting {len(names)} features "
                    "as input."
                )
            frame = frame.set_axis(names, axis=1)
        conformed = replace(self.schema_, named=True).select(frame, type(self).__name__)
        return conformed, frame[conformed.columns].reset_index(drop=True) if self.takes_given_columns() else conformed

    def _features(self, X: Any) -> pd.DataFrame:
        conformed, given = self._selected(X)
        if CHECKED.get():
            for note in self.check_inputs(InputCounts.of(conformed, self._seen)):
                warnings.warn(note, InputWarning, stacklevel=3)
        return withhold(given, self.withheld_)

    def _decisions(self, X: pd.DataFrame) -> NDArray[np.bool_]:
        return np.zeros(0, dtype=bool) if len(X) == 0 else self._checked(self.decide(X), len(X))

    def _checked(self, answer: Any, rows: int) -> NDArray[np.bool_]:
        decided = np.asarray(answer)
        if decided.shape != (rows,) or not (decided.dtype == bool or np.isin(decided, (0, 1)).all()):
            raise PluginError(
                f"{type(self).__name__}.decide must return one true or false for each of the {rows} rows, "
                f"not an array of {decided.dtype} with shape {decided.shape}."
            )
        return decided.astype(bool)
