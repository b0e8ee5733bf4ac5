import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import fairaudit
from fairaudit import InfeasibleError, InputError, PluginError
from fairaudit.learning import fit_checked
from support import learners
from support.learners import Sound, applicants, gap_by_hand

X, Y, GROUPS = applicants()


def fitted(y=Y, groups=GROUPS, features=X, **params):
    return Sound(**params).fit(features, y, sensitive_features=groups)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["cart", "lr", "boost"])
def test_scikit_learns_estimator_checks_pass(name):
    quick = {"max_iter": 10, "learning_rate": 0.5} if name == "boost" else {}
    check_estimator(fairaudit.learner(name, metric=None, **quick))


def test_a_grid_search_routes_the_groups_through_a_pipeline():
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(FunctionTransformer(), fairaudit.learner("lr", metric="sp", epsilon=0.02))
        search = GridSearchCV(pipeline, {"fairlogisticregression__C": [0.1, 1]}, cv=2, error_score="raise")
        search.fit(X, Y, sensitive_features=GROUPS)
    assert gap_by_hand("sp", Y, search.predict(X), GROUPS) <= 0.02


def test_a_grid_search_passes_the_groups_without_routing():
    search = GridSearchCV(Sound(metric="sp"), {"epsilon": [0.01, 0.02]}, cv=2, error_score="raise")
    assert gap_by_hand("sp", Y, search.fit(X, Y, sensitive_features=GROUPS).predict(X), GROUPS) <= 0.02


@pytest.mark.parametrize(
    ("negative", "positive", "given"),
    [
        ("deny", "grant", None),
        ("no", "Yes", None),
        (False, True, None),
        (-1, 1, None),
        ("grant", "deny", "deny"),
        (1, 0, 0),
    ],
)
def test_any_two_labels_give_the_same_model_and_come_back_as_given(negative, positive, given):
    y = Y.map({0: negative, 1: positive})
    model, plain = fitted(y, positive=given), fitted()
    assert model.classes_.tolist() == sorted([negative, positive]) and model.positive_ == positive
    assert model.predict(X).tolist() == [positive if one else negative for one in plain.predict(X)]
    assert roc_auc_score(y, model.predict_proba(X)[:, 1]) > 0.8


def test_spellings_of_a_label_are_one_label():
    y = Y.map({0: "no", 1: "yes"})
    assert set(fitted(y.mask((Y == 1) & (Y.index < 30), "YES")).predict(X)) == {"no", "yes"}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"y": Y * 0}, "both labels"),
        ({"y": Y.mask(Y.index < 3)}, "missing in 3 rows"),
        ({"y": Y.sample(frac=1, random_state=0)}, "different indexes"),
        ({"y": Y.to_numpy()[1:]}, "same number of rows"),
        ({"groups": None}, "needs each row's group"),
        ({"groups": ["a"] * len(Y)}, "at least two groups"),
        ({"groups": range(len(Y))}, "identifier"),
        ({"features": X.set_axis(list("aabcd"), axis=1)}, "more than one column named 'a'"),
        ({"positive": "yes please"}, "one of the two values"),
        ({"metric": "eop"}, "Did you mean 'eopp'"),
        ({"metric": ""}, "no metric"),
        ({"epsilon": 5}, "from 0 to 1"),
        ({"epsilon": float("nan")}, "from 0 to 1"),
        ({"time_limit": -1}, "time_limit"),
        ({"random_state": "x"}, "random_state"),
    ],
)
def test_bad_input_is_named(changes, message):
    with pytest.raises(InputError, match=message):
        fitted(**changes)


def test_several_sensitive_columns_constrain_their_intersection():
    both = pd.DataFrame({"group": GROUPS, "owner": X.owner})
    model = fitted(groups=both, metric="sp", epsilon=0.1)
    assert model.gap_ == pytest.approx(gap_by_hand("sp", Y, model.predict(X), GROUPS + X.owner.astype(str)))


def test_rows_of_unknown_group_are_outside_the_constraint_and_counted():
    known = GROUPS.index >= 40
    model = fitted(groups=GROUPS.where(known), metric="sp")
    assert model.gap_ == pytest.approx(gap_by_hand("sp", Y[known], model.predict(X)[known], GROUPS[known]))
    assert "unknown group (40)" in str(model)


def test_a_group_without_positives_is_left_out_of_equal_opportunity_and_named():
    model = fitted(groups=GROUPS.mask((Y == 0) & (Y.index < 50), "c"))
    assert "false negative rate undefined for c" in str(model) and not model.constant_


def test_a_constraint_that_compares_nothing_is_not_called_met():
    assert "training rows: undefined" in str(fitted(Y * (GROUPS == "a")))


def test_a_constant_is_called_one():
    model = fairaudit.learner("lr", metric="sp", C=1e-9).fit(X[["owner"]], GROUPS, sensitive_features=GROUPS)
    assert model.constant_ and "constant classifier" in str(model)


def test_an_unfair_model_is_never_returned_even_after_an_earlier_fit():
    model = learners.IgnoresTheConstraint(metric="sp", epsilon=1).fit(X, Y, sensitive_features=GROUPS)
    with pytest.raises(InfeasibleError, match=r"above epsilon 0\.01"):
        model.set_params(epsilon=0.01).fit(X, Y, sensitive_features=GROUPS)
    with pytest.raises(sklearn.exceptions.NotFittedError):
        model.predict(X)


def test_the_independent_check_does_not_take_a_learners_word():
    with pytest.raises(PluginError, match="above epsilon"):
        fit_checked(learners.ClaimsToBeFair(metric="sp", epsilon=0.01), X, Y, sensitive_features=GROUPS)
    model = fit_checked(learners.ClaimsToBeFair(metric="sp", epsilon=1), X, Y, sensitive_features=GROUPS)
    assert model.gap_ == pytest.approx(gap_by_hand("sp", Y, model.predict(X), GROUPS)) and model.gap_ > 0


def test_columns_are_matched_by_name_and_kind():
    model = fitted()
    as_written = X.astype(object).map(str, na_action="ignore").iloc[:, ::-1].assign(extra=1)
    assert np.array_equal(model.predict_proba(as_written), model.predict_proba(X))
    assert np.array_equal(model.predict_proba(X.convert_dtypes()), model.predict_proba(X))
    sevens = X[X.branch == "7"]
    assert np.array_equal(model.predict_proba(sevens.assign(branch=7.0)), model.predict_proba(sevens))
    assert model.predict(X[:0]).shape == (0,)


def test_new_rows_that_do_not_fit_are_refused():
    with pytest.raises(InputError, match=r"lacks a column.*'plan'"):
        fitted().predict(X.drop(columns="plan"))
    with pytest.raises(InputError, match=r"'income' must hold numbers.*'lots'"):
        fitted().predict(X.assign(income="lots"))


@pytest.mark.parametrize("convert", [np.ndarray.tolist, sparse.csr_array, pl.DataFrame, pd.DataFrame])
def test_other_tables_train_the_same_model(convert):
    matrix = X[["income", "owner"]].fillna(0).to_numpy(float)
    model = fitted(Y.tolist(), GROUPS.tolist(), convert(matrix))
    assert np.array_equal(model.predict(convert(matrix)), fitted(features=matrix).predict(matrix))
