import sys

import numpy as np
import pytest
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import fairaudit
from support.learners import applicants, gap_by_hand

X, Y, GROUPS = applicants()


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(),
        RidgeClassifier(),
        DecisionTreeClassifier(max_depth=4),
        RandomForestClassifier(8, max_depth=4),
        GradientBoostingClassifier(n_estimators=8),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_a_saved_classifier_scores_as_scikit_learn_does(estimator, tmp_path):
    model = fairaudit.learner(estimator, metric="sp", holds_on="training").fit(X, Y, sensitive_features=GROUPS)
    fairaudit.save_model(model, tmp_path / "model.json")
    loaded = fairaudit.load_model(tmp_path / "model.json")
    assert np.array_equal(loaded.predict_proba(X), model.predict_proba(X)) and str(loaded) == str(model)

    matrix, peer = model.estimator_input(X), model.estimator_
    assert type(peer) is type(estimator) and model.reweighted_
    scores = (
        peer.predict_proba(matrix)[:, 1] if hasattr(peer, "predict_proba") else expit(peer.decision_function(matrix))
    )
    assert loaded.predict_proba(X)[:, 1] == pytest.approx(scores)


@pytest.mark.parametrize(
    "learner", ["sklearn.naive_bayes:GaussianNB", SVC, NearestCentroid(), make_pipeline(GaussianNB())]
)
def test_any_classifier_meets_the_constraint_but_may_not_be_saved(learner, tmp_path):
    model = fairaudit.learner(learner, metric="eopp", epsilon=0.1).fit(X, Y, sensitive_features=GROUPS)
    assert gap_by_hand("eopp", Y, model.predict(X), GROUPS) <= 0.1 and not model.constant_
    with pytest.raises(fairaudit.InputError, match="cannot be saved as JSON"):
        fairaudit.save_model(model, tmp_path / "model.json")


def test_parameters_reach_the_classifier_and_leave_the_original_alone():
    original = DecisionTreeClassifier()
    model = fairaudit.learner(original, max_depth=2, epsilon=0.2)
    assert (model.estimator.max_depth, model.epsilon, original.max_depth) == (2, 0.2, None)


@pytest.mark.parametrize(
    ("learner", "params", "message"),
    [
        ("crat", {}, "Did you mean 'cart'"),
        ("cart", {"max_dept": 2}, "Did you mean 'max_depth'"),
        ("cart", {"criterion": "best"}, "'criterion' parameter"),
        ("lr", {"solver": "lbfgs", "l1_ratio": 1}, "cannot fit l1_ratio"),
        ("no_such_module:Model", {}, "No module named"),
        ("sklearn.linear_model:Ridge", {}, "not a classifier"),
        ("sklearn.svm:SVC", {"C": -1}, "'C' parameter"),
    ],
)
def test_a_mistaken_learner_or_parameter_is_named(learner, params, message):
    with pytest.raises(fairaudit.InputError, match=message):
        fairaudit.learner(learner, **params).fit(X, Y, sensitive_features=GROUPS)


def test_a_class_in_the_working_folder_needs_no_package(run, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "my_own_model.py").write_text("from support.learners import Sound\nclass Mine(Sound): pass\n")
    assert run("fit", "german", "--learner", "my_own_model:Mine").code == 0
    assert "never imports code" in run("predict", "model.json", "german").err
    assert len(run("predict", "model.json", "german", "--learner", "my_own_model:Mine").out.splitlines()) == 1001


def test_a_pipeline_that_picks_columns_by_name_gets_them_raw():
    X, y, groups = applicants()
    columns = make_column_transformer((OneHotEncoder(), ["branch"]), ("passthrough", ["income"]))
    pipeline = make_pipeline(columns, HistGradientBoostingClassifier(max_iter=5, random_state=0))
    model = fairaudit.learner(pipeline, metric="sp", epsilon=0.1).fit(X, y, sensitive_features=groups)
    assert model.predict_proba(X) == pytest.approx(model.estimator_.predict_proba(X)) and not model.encoder_.features
    assert gap_by_hand("sp", y, model.predict(X), groups) <= 0.1


def test_a_notebook_shows_a_fitted_model_as_text():
    X, y, _ = applicants()
    model = fairaudit.learner("lr", metric=None).fit(X.rename(columns={"income": "<b>income"}), y)
    assert "&lt;b&gt;income" in model._repr_mimebundle_()["text/html"]
