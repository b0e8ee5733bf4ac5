"""The user's own terms, for the learners that reweight and for a plugin whose __init__ knows none of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV

import fairaudit
from fairaudit.learning import FairClassifier, InputWarning
from support.learners import Sound, applicants, gap_by_hand

X, Y, GROUPS = applicants(1500)
BOTH = pd.DataFrame({"group": GROUPS, "region": np.where(X["income"].fillna(50) % 2 < 1, "north", "south")})
reweighting = pytest.mark.parametrize("name", ["boost", "cart", "lr"])


class OfContractOne(Sound):
    def __init__(self, *, own=1, metric="eopp", epsilon=0.05, positive=None, time_limit=None, random_state=0):
        super().__init__(
            metric=metric, epsilon=epsilon, positive=positive, time_limit=time_limit, random_state=random_state
        )
        self.own = own


def fitted(name, groups=GROUPS, features=X, y=Y, **params):
    quick = {"max_iter": 15, "learning_rate": 0.3} if name == "boost" else {}
    return fairaudit.learner(name, **quick, **params).fit(features, y, sensitive_features=groups)


def ratio(selected, groups):
    rates = pd.Series(selected).groupby(groups).mean()
    return rates.min() / rates.max()


@reweighting
def test_a_share_is_selected_at_an_impact_ratio(name):
    model = fitted(name, metric="impact", epsilon=0.2, top=0.3)
    selected = model.predict(X)
    assert 0.285 <= selected.mean() <= 0.3 and ratio(selected, GROUPS) >= 0.8 and Y[selected == 1].mean() > 0.75
    assert model.gap_ == pytest.approx(1 - ratio(selected, GROUPS))
    assert ratio(fitted(name, metric=None, top=0.3).predict(X), GROUPS) < 0.7


@pytest.mark.parametrize("name", ["boost", "cart", "lr", OfContractOne])
def test_several_limits_hold_for_each_attribute_apart(name):
    limits = {"impact": 0.3, "eopp": 0.1}
    predicted = fitted(name, BOTH, constraints=limits, favorable="negative", intersection=False).predict(X)
    for _, groups in BOTH.items():
        assert ratio(predicted == 0, groups) >= 0.7 and gap_by_hand("eopp", Y, predicted, groups) <= 0.1
    assert (predicted == Y).mean() > 0.6 or name is OfContractOne


@pytest.mark.parametrize("name", ["boost", "cart", "lr", OfContractOne])
def test_class_weights_buy_recall_of_a_rare_label(name):
    rare = Y & (np.random.default_rng(0).random(len(Y)) < 0.2)
    plain, weighted = (
        recall_score(rare, fitted(name, y=rare, metric="sp", epsilon=0.2, class_weight=weight).predict(X))
        for weight in (None, "balanced")
    )
    assert plain < 0.3 and weighted > 0.55


@reweighting
def test_a_slack_limit_changes_nothing(name):
    free, slack = (fitted(name, metric=metric, epsilon=1, class_weight={1: 3}) for metric in (None, "eodds"))
    assert np.array_equal(free.predict_proba(X), slack.predict_proba(X)) and free.threshold_ == slack.threshold_


@pytest.mark.parametrize(
    "name", ["boost", "cart", "lr", "sklearn.tree:DecisionTreeClassifier", "lightgbm:LGBMClassifier"]
)
def test_a_monotone_model_never_moves_the_wrong_way(name):
    """The labels rise and fall with both columns, and the constraint pulls against them."""
    rng = np.random.default_rng(0)
    rows = X[:500].assign(debts=rng.integers(8, size=500))
    y = Y[:500] ^ (rows["debts"].isin([2, 6]) | rows["income"].between(58, 63))
    ways = {"income": 1, "debts": -1, "owner": -1}
    own = {"n_estimators": 15, "n_jobs": 1} if "lightgbm" in name else {"max_depth": 5} if ":" in name else {}
    model = fitted(name, GROUPS[:500], rows, y, metric="sp", monotone=ways, holds_on="training", **own)
    for column, values in {"income": range(20, 90, 4), "debts": range(-1, 9), "owner": [False, True]}.items():
        scores = np.array([model.predict_proba(rows.assign(**{column: value}))[:, 1] for value in values])
        assert (np.diff(scores, axis=0) * ways[column] >= 0).all()
    assert np.ptp(scores) > 0


@reweighting
def test_one_person_in_a_group_of_their_own_is_set_aside_and_named(name):
    model = fitted(name, GROUPS.mask(GROUPS.index == 0, "solo"), metric="sp", epsilon=0.1)
    assert model.score(X, Y) > 0.62 and "set aside from it: solo." in str(model)
    assert gap_by_hand("sp", Y[1:], model.predict(X)[1:], GROUPS[1:]) == pytest.approx(model.gap_)


def test_on_the_training_rows_a_tiny_group_binds_and_the_remedy_is_named():
    model = fitted(Sound, GROUPS.mask(GROUPS.index == 0, "solo"), metric="sp", epsilon=0.001, holds_on="training")
    assert model.constant_ and "solo rests on as few as 1 row" in str(model) and "Merge small groups" in str(model)


def test_many_small_groups_are_constrained_together():
    small = X["income"].fillna(50) < 42
    groups = GROUPS.mask(small, "g" + (small.cumsum() // 10).astype(str))
    predicted = fitted("lr", groups, metric="sp", epsilon=0.2).predict(X)
    assert gap_by_hand("sp", Y, predicted, GROUPS.mask(small, "small")) <= 0.2


@pytest.mark.parametrize("name", ["lr", Sound])
def test_predictive_parity_is_not_met_by_selecting_one_person_a_group(name):
    groups = pd.Series(np.arange(400) % 8).astype(str)
    selected = pd.Series(fitted(name, groups, X[:400], Y[:400], metric="pp", epsilon=0.02).predict(X[:400]))
    assert selected.sum() == 0 or selected.groupby(groups).sum().min() >= 8


def test_a_guessed_positive_label_is_named_where_it_matters(recwarn):
    words = Y.map({1: "approve", 0: "deny"})
    fitted(Sound, y=words, metric="sp"), fitted(Sound, y=words, metric="eodds"), fitted(Sound, y=2 * Y - 1)
    fitted(Sound, y=words, positive="approve")
    assert not recwarn.list
    with pytest.warns(InputWarning, match="'deny' was taken as the positive label.*positive='approve'"):
        assert "'deny' was taken" in str(fitted(Sound, y=words))


def test_parameters_that_an_init_lacks_survive_cloning_and_searching():
    model = fairaudit.learner(OfContractOne, own=2, metric="sp", epsilon=0.5, top=0.25)
    assert (clone(model).top, clone(model).own) == (0.25, 2) and "top=0.25" in repr(model)
    search = GridSearchCV(model, {"top": [0.1, 0.5]}, cv=2).fit(X, Y, sensitive_features=GROUPS)
    assert search.predict(X).mean() == 0.5


@pytest.mark.parametrize(
    ("learner", "params", "message"),
    [
        (Sound, {"monotone": {"income": 1}}, "cannot honour monotone"),
        (FairClassifier, {"class_weight": "balanced"}, "cannot honour class_weight"),
        ("sklearn.svm:SVC", {"monotone": {"income": 1}}, "Use lr, cart or boost"),
        ("lr", {"monotone": {"incom": 1}}, "Did you mean 'income'"),
        ("lr", {"monotone": {"plan": 1}}, "plan holds text"),
        ("lr", {"monotone": {"income": 2}}, "one of 1, -1, 0"),
        ("lr", {"class_weight": {"good": 2}}, "names 'good'"),
        ("lr", {"class_weight": "even"}, "class_weight='balanced'"),
        ("lr", {"top": 20}, "share between 0 and 1"),
        ("lr", {"constraints": ["sp"]}, "Write it as"),
        ("lr", {"constraints": {"sp": 5}}, "from 0 to 1"),
        ("lr", {"holds_on": "test"}, "'new', 'training'"),
        ("lr", {"favorable": 1}, "'positive', 'negative'"),
        ("lr", {"keep_features": "id"}, "list of columns"),
    ],
)
def test_terms_that_cannot_be_met_are_named(learner, params, message):
    with pytest.raises(fairaudit.InputError, match=message):
        fitted(learner, **params)
