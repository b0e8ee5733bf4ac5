"""Any scikit-learn classifier as a learner."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from fairaudit.columns.outcomes import outcome_of
from fairaudit.errors import InputError, opt
from fairaudit.learning import estimators
from fairaudit.learning.encoding import Encoder
from fairaudit.learning.estimators import fit_estimator, library_of, plain_family, weight_keyword
from fairaudit.learning.feeding import Called, Feed, Form
from fairaudit.learning.labels import Labels
from fairaudit.learning.multipliers import error_costs
from fairaudit.learning.parameters import check_choice
from fairaudit.learning.problem import Description, Problem
from fairaudit.learning.reweighting import ReweightingClassifier
from fairaudit.learning.rounds import Rows, Trained
from fairaudit.wording import quoted

#: A classifier memorises its rows if it makes less than this share of its held-out errors on them.
_MEMORISED = 0.5


@dataclass(frozen=True, eq=False)
class _Inputs:
    feed: Feed
    encoder: Encoder
    table: Any


@dataclass(kw_only=True, eq=False, repr=False)
class SklearnLearner(ReweightingClassifier):
    """A scikit-learn classifier, trained under the constraint by reweighting, with one threshold for everyone.

    Its score is ``predict_proba``, or else the logistic function of ``decision_function``, or else ``predict``.
    A ``FrozenEstimator`` is left as it is, and only gets a threshold.

    Parameters:
        estimator: The classifier. Wherever it leaves a ``random_state`` unset, it gets ours.
        name: What to call it in reports and messages.
        relabel: Whether each row is labelled with the decision to make, in place of its own outcome. None does so
            for a classifier that takes no weights, or that memorises its rows, since weights cannot steer those.

    Attributes:
        estimator_: The fitted classifier, trained on labels 0 and 1. ``estimator_input`` gives the table that it
            takes, and a row is positive where its score is at least ``threshold_``.
    """

    estimator: Any = field(default=None, kw_only=False)
    name: str | None = None
    relabel: bool | None = None

    prepared_ignores: ClassVar[tuple[str, ...]] = (*ReweightingClassifier.prepared_ignores, "name", "relabel")

    readable: ClassVar[bool] = False

    def estimator_input(self, X: Any) -> Any:
        """New rows as ``estimator_`` takes them: with values pooled, withheld columns constant, and text encoded."""
        features = self._features(X)
        return self._feed.table(self.encoder_, features)

    def is_frozen(self) -> bool:
        return isinstance(self.estimator, FrozenEstimator)

    def takes_given_columns(self) -> bool:
        return estimators.does_its_own_encoding(self.estimator)

    def encodes_densely(self) -> bool:
        return not (self.takes_given_columns() or estimators.takes_categories(self.estimator))

    def check_params(self) -> None:
        super().check_params()
        check_choice("relabel", self.relabel, (None, True, False))
        if self.estimator is None:
            raise InputError("SklearnLearner needs an estimator, such as LogisticRegression().")
        if self.monotone and (self.is_frozen() or not estimators.monotone_parameter(self.estimator)):
            raise InputError(
                f"{type(self.estimator).__name__} cannot honour {opt('monotone')}. Use lr, cart or boost, or a "
                "classifier that has monotone settings of its own."
            )

    def simpler(self, problem: Problem) -> Sequence[Mapping[str, Any]]:
        return [{"relabel": True}] if self.relabel is None and self.reweights() else []

    def reweights(self) -> bool:
        return self.reweight and not self.is_frozen()

    def relabels(self, problem: Problem) -> bool:
        if self.relabel or not weight_keyword(self.estimator):
            return True
        errors, guide = problem.loss(self._plain(problem).scores > 0.5), self._guide(problem)
        # The guide's errors are at hand, and spare most classifiers the fits on halves.
        guessed = problem.counted_on(guide.rows).loss(guide.expected(error_costs(problem)) < 0)
        suspect = self.relabel is None and errors < 1.2 * _MEMORISED * guessed * len(problem.y) / len(guide.rows)
        return suspect and errors < _MEMORISED * problem.loss(self._held_out(problem) > 0.5)

    def encode(self, problem: Problem) -> _Inputs:
        schema = self._all_columns
        names = getattr(self.estimator, "feature_names_in_", None) if self.is_frozen() else None
        if names is not None and schema.named and set(names) <= set(schema.kinds):
            schema = replace(schema, kinds={name: schema.kinds[name] for name in names})
        feed, encoder = Feed.of(self._form(problem.X), schema, problem)
        return _Inputs(feed, encoder, feed.table(encoder, problem.X))

    def train(self, inputs: _Inputs, problem: Problem, rows: Rows, labels: NDArray[np.bool_], weights: Any) -> Trained:
        if self.is_frozen():
            called = Called(self.estimator, inputs.feed, self._frozen_positive())
            return Trained(called, called.of_table(inputs.table))
        estimator, options = clone(self.estimator).set_params(**self._settings(inputs, problem)), {}
        if weights is not None:
            # Its own class weights are already in the rows' weights.
            estimator.set_params(**estimators.unweighing(estimator))
            options = {keyword: weights} if (keyword := weight_keyword(estimator)) else {}
        for name, value in estimators.weighing(estimator).items():
            if isinstance(value, Mapping):
                estimator.set_params(**{name: self._by_code(value, problem)})
        table = inputs.table.iloc[rows] if isinstance(inputs.table, pd.DataFrame) else inputs.table[rows]
        called = Called(fit_estimator(estimator, table, labels.astype(np.int64), **options), inputs.feed)
        return Trained(called, called.of_table(inputs.table))

    def keep(self, inputs: _Inputs, problem: Problem, trained: Trained) -> None:
        called, encoder = trained.model, inputs.encoder
        self.estimator_, self.encoder_, self.scorer_, self._feed = called.estimator, encoder, called, inputs.feed
        if plain_family(called.estimator):
            places = np.arange(len(encoder.features))
            if inputs.feed.form == "numbers":
                places = np.flatnonzero([name in problem.X.columns for name in inputs.feed.schema.kinds])
            self.scorer_ = estimators.copied(called.estimator, encoder, places, inputs.table[:1])

    def learn(self, problem: Problem) -> None:
        super().learn(self._weighed(problem))

    def rehearse(self, problem: Problem, rows: Rows) -> NDArray[np.bool_]:
        return super().rehearse(self._weighed(problem), rows)

    def offers(self, method: str) -> bool:
        if method == "get_state" and self.estimator is not None:
            return bool(plain_family(self.estimator) or library_of(self.estimator))
        return super().offers(method)

    def describe(self) -> Description:
        text = self._source if self.estimator is None else " ".join(repr(self.estimator).split())
        notes = self.threshold_notes(unused=not isinstance(self.scorer_, Called) or self._feed.form == "encoded")
        if self.is_frozen():
            return Description(text, ("Model",), [(text,)], notes, features_per_row=[list(self._feed.schema.kinds)])
        return Description(text, notes=notes)

    def get_state(self) -> Mapping[str, Any]:
        return {"source": self.describe().text, **super().get_state()}

    def read_scorer(self, state: Mapping[str, Any]) -> Any:
        if state["kind"] not in ("lightgbm", "xgboost"):
            return super().read_scorer(state)
        called = Called.from_state(state, self._all_columns)
        self.estimator_, self._feed = called.estimator, called.feed
        return called

    def set_state(self, state: Mapping[str, Any]) -> None:
        super().set_state(state)
        self._source = str(state["source"])

    def _form(self, X: pd.DataFrame) -> Form:
        if self.takes_given_columns():
            return "given"
        if estimators.takes_categories(self.estimator):
            return "categories"
        # One that was only named, as on the command line, has had no chance to be set up for unscaled numbers.
        numeric = all(dtype.kind in "biuf" for dtype in X.dtypes) and self.name is None
        return "numbers" if numeric and np.isfinite(X.to_numpy(float, na_value=np.nan)).all() else "encoded"

    def _settings(self, inputs: _Inputs, problem: Problem) -> dict[str, Any]:
        """What a copy of the classifier is told: the seed, the monotone directions, and to read categories."""
        params, feed = self.estimator.get_params(), inputs.feed
        settings: dict[str, Any] = {
            k: problem.seed for k, v in params.items() if k.endswith("random_state") and v is None
        }
        if library_of(self.estimator) == "xgboost":
            settings["enable_categorical"] = True
        if library_of(self.estimator) == "lightgbm":
            # Left alone, it logs every fit, and picks its way of summing by a race against the clock.
            settings |= {} if params.keys() & {"verbose", "verbosity"} else {"verbose": -1}
            settings |= {} if params.keys() & {"force_row_wise", "force_col_wise"} else {"force_col_wise": True}
        name = None if feed.form == "given" else estimators.monotone_parameter(self.estimator)
        if name and (
            ways := estimators.own_directions(self.estimator, list(feed.schema.kinds)) | dict(problem.monotone)
        ):
            each = [ways.get(column, 0) for column in feed.schema.kinds]
            each = inputs.encoder.directions(ways) or [0] if feed.form == "encoded" else each
            settings[name] = tuple(each) if library_of(self.estimator) == "xgboost" else each
        return settings

    def _weighed(self, problem: Problem) -> Problem:
        """The problem at the classifier's own class weights, unless the learner was given some."""
        own = {} if self.class_weight else estimators.weighing(self.estimator)
        if not own:
            return problem
        name, value = next(iter(own.items()))
        if name.endswith("scale_pos_weight"):
            value = {self.positive_: value}
        elif isinstance(value, Mapping):
            value = {problem.classes[code]: weight for code, weight in self._by_code(value, problem).items()}
        labels = Labels(self.classes_, int(self._positive_is_last))
        return replace(
            problem, class_weights=labels.weights(value if isinstance(value, Mapping) else "balanced", problem.y)
        )

    def _by_code(self, weights: Mapping[Any, float], problem: Problem) -> dict[int, float]:
        """Its own class weights, keyed by the 0 and 1 that it is trained on."""
        tokens = [outcome_of(label) for label in problem.classes]
        tokens = tokens if set(map(outcome_of, weights)) <= set(tokens) else ["0", "1"]
        if not set(map(outcome_of, weights)) <= set(tokens):
            raise InputError(f"class_weight names {quoted(weights)}, but the labels are {quoted(problem.classes)}.")
        return {tokens.index(outcome_of(label)): weight for label, weight in weights.items()}

    def _frozen_positive(self) -> int:
        """Which of a fitted classifier's classes is the positive one. 0 and 1 stand for any two labels."""
        theirs = [outcome_of(label) for label in self.estimator.classes_]
        if set(theirs) == set(map(outcome_of, self.classes_)):
            return theirs.index(outcome_of(self.positive_))
        if theirs != ["0", "1"]:
            fitted, given = quoted(self.estimator.classes_), quoted(self.classes_)
            raise InputError(f"The fitted classifier predicts {fitted}, but y holds {given}.")
        return 1
