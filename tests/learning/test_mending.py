"""The user's own classifier, trained under a constraint."""

import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import recall_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

import fairaudit
from fairaudit.learning import model_file
from support.learners import applicants, gap_by_hand

X, Y, GROUPS = applicants(1000)
SMALL = {"n_estimators": 15, "max_depth": 3, "learning_rate": 0.3, "n_jobs": 1}


def numbers(rows, seed):
    """Income says more of the group than of the outcome, so a fair model leans on skill."""
    rng = np.random.default_rng(seed)
    group = rng.integers(2, size=rows)
    X = pd.DataFrame({"skill": rng.normal(size=rows), "income": rng.normal(4e4 + 1e4 * group, 8e3)})
    return X, (1.5 * X["skill"] + (X["income"] - 45e3) / 8e3 + rng.logistic(size=rows) > 0).astype(int), group


@pytest.mark.parametrize(
    "estimator",
    [
        LGBMClassifier(**SMALL),
        XGBClassifier(**SMALL),
        make_pipeline(StandardScaler(), LogisticRegression()),
        RandomForestClassifier(8),
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
    ],
    ids=["LightGBM", "XGBoost", "pipeline", "memorises", "takes no weights"],
)
def test_one_plain_model_of_the_class_is_fair_and_accurate_on_new_rows(estimator):
    (X, y, group), (new, truth, new_group) = numbers(2000, 0), numbers(10_000, 1)
    model = fairaudit.learner(estimator, metric="sp", epsilon=0.05).fit(X, y, sensitive_features=group)
    assert type(model.estimator_) is type(estimator) and model.reweighted_
    predicted = model.estimator_.predict_proba(new)[:, 1] >= model.threshold_
    assert np.array_equal(predicted, model.predict(new))
    assert gap_by_hand("sp", truth, predicted, new_group) < 0.1 and (predicted == truth).mean() > 0.67
    moved = fairaudit.learner(estimator, metric="sp", epsilon=0.05, reweight=False).fit(X, y, sensitive_features=group)
    assert moved.score(new, truth) < 0.62


@pytest.mark.parametrize(
    "estimator",
    [
        LogisticRegression(class_weight="balanced"),
        LogisticRegression(class_weight={0: 1, 1: 9}),
        LGBMClassifier(is_unbalance=True, verbose=-1, **SMALL),
        XGBClassifier(scale_pos_weight=9, **SMALL),
    ],
    ids=["balanced", "by label", "is_unbalance", "scale_pos_weight"],
)
def test_its_own_class_weights_stand_under_a_slack_limit_and_a_tight_one(estimator):
    X, y, group = numbers(2000, 0)
    X, y = X / X.std(), y & (np.arange(2000) % 5 == 0)
    slack, tight = (
        fairaudit.learner(estimator, metric="sp", epsilon=epsilon, holds_on="training").fit(
            X, y, sensitive_features=group
        )
        for epsilon in (1, 0.05)
    )
    assert np.array_equal(slack.predict(X), clone(estimator).fit(X, y).predict(X))
    assert recall_score(y, tight.predict(X)) > 0.6


@pytest.mark.parametrize(
    "estimator",
    [
        LGBMClassifier(monotone_constraints=[0, 0, -1], **SMALL),
        XGBClassifier(monotone_constraints={"income": -1}, **SMALL),
        HistGradientBoostingClassifier(max_iter=10, monotonic_cst={"income": -1}),
        RandomForestClassifier(5, max_depth=3, monotonic_cst=[0, 0, -1]),
    ],
    ids=lambda estimator: type(estimator).__name__,
)
def test_its_own_monotone_settings_follow_their_columns_past_a_withheld_one(estimator, capfd):
    rows = pd.DataFrame({"group": GROUPS, "plan": X["plan"], "income": X["income"]})
    model = fairaudit.learner(estimator, metric="sp", holds_on="training").fit(rows, Y, sensitive_features=GROUPS)
    scores = np.array([model.predict_proba(rows.assign(income=income))[:, 1] for income in range(30, 80, 5)])
    assert (np.diff(scores, axis=0) <= 0).all() and np.ptp(scores) > 0 and capfd.readouterr().out == ""


def test_a_librarys_further_keywords_reach_it():
    model = fairaudit.learner("lightgbm:LGBMClassifier", verbose=-1, monotone_constraints=[1], epsilon=0.1)
    assert model.estimator.get_params()["monotone_constraints"] == [1] and model.epsilon == 0.1


def encoding_pipeline():
    columns = make_column_transformer((OneHotEncoder(), ["answer", "group"]), (StandardScaler(), ["income"]))
    return make_pipeline(columns, LogisticRegression())


RAW = pd.DataFrame(
    {"income": X["income"].fillna(50), "answer": np.where(X["plan"] == "plus", "Yes", "No"), "group": GROUPS}
)


def test_a_pipeline_that_names_the_sensitive_column_runs_without_reading_it():
    model = fairaudit.learner(encoding_pipeline(), metric="sp", epsilon=0.1).fit(RAW, Y, sensitive_features=GROUPS)
    assert model.estimator_[0].named_transformers_["onehotencoder"].categories_[0].tolist() == ["No", "Yes"]
    assert np.array_equal(model.predict(RAW.drop(columns="group")), model.predict(RAW)) and model.score(RAW, Y) > 0.6


@pytest.mark.parametrize("positive", ["grant", "refuse"])
def test_a_fitted_model_is_left_as_it_is_and_what_it_reads_is_named(positive):
    words = Y.map({1: "grant", 0: "refuse"})
    own = encoding_pipeline().fit(RAW, words)
    before = pickle.dumps(own)
    model = fairaudit.learner(FrozenEstimator(own), metric="sp", epsilon=0.2, positive=positive)
    model.fit(RAW.assign(extra=1), words, sensitive_features=GROUPS)
    assert model.predict_proba(RAW.assign(extra=1)) == pytest.approx(own.predict_proba(RAW))
    assert pickle.dumps(own) == before and "It reads group, which is a sensitive column" in str(model)
    assert gap_by_hand("sp", Y, model.predict(RAW.assign(extra=1)) == "grant", GROUPS) <= 0.2


@pytest.mark.parametrize(("kind", "library"), [(LGBMClassifier, "lightgbm"), (XGBClassifier, "xgboost")])
def test_boosters_are_saved_as_their_own_text(kind, library, monkeypatch):
    rows = X.assign(group=GROUPS, **{"rate [%]": X["income"] / 7})
    model = fairaudit.learner(kind(**SMALL), metric="sp", epsilon=0.1, holds_on="training")
    text = model_file.dumps(model.fit(rows, Y, sensitive_features=GROUPS))
    loaded = model_file.loads(text, "it")
    assert np.array_equal(loaded.predict_proba(rows), model.predict_proba(rows)) and str(loaded) == str(model)
    assert model_file.loads(model_file.dumps(loaded), "it").threshold_ == model.threshold_
    assert f'"kind": "{library}"' in text and not model.constant_
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(fairaudit.InputError, match=f"{library}, which is not installed"):
        model_file.loads(text, "it")
