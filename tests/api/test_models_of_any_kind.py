import lightgbm
import numpy as np
import pandas as pd
import polars as pl
import pytest
import xgboost
from fairlearn import metrics as peer
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OutputCodeClassifier
from sklearn.svm import LinearSVC

import fairaudit

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(400, 2)), columns=["a", "b"])
Y = (X["a"] + RNG.normal(size=400) > 0).astype(int)
SEX = pd.Series(np.where(X["a"] + RNG.normal(size=400) > 0, "men", "women"), name="sex")


def selected(model, X=X, **options):
    return fairaudit.audit_model(model, X, Y, sensitive_features=SEX, **options).groups["selected"].tolist()


def by_hand(chosen):
    return pd.Series(np.asarray(chosen)).groupby(SEX).sum().tolist()


def test_a_model_without_probabilities_is_ranked_by_its_decision_function():
    model = LinearSVC().fit(X, Y)
    scores = model.decision_function(X)
    assert selected(model, top="10%") == by_hand(scores >= np.sort(scores)[-40])
    assert selected(model, threshold=0) == by_hand(scores >= 0)
    assert selected(model, threshold=0, positive=0) == by_hand(scores <= 0)


@pytest.mark.parametrize("model", [OutputCodeClassifier(DummyClassifier()).fit(X, Y), lambda rows: rows["a"] > 0])
def test_a_model_with_no_score_cannot_be_ranked(model):
    with pytest.raises(fairaudit.InputError, match="no score"):
        selected(model, top=0.1)


@pytest.mark.parametrize("kind", [xgboost.XGBClassifier, lightgbm.LGBMClassifier])
def test_a_booster_is_audited_as_its_wrapper_is(kind):
    wrapper = kind(n_estimators=5, n_jobs=1, verbosity=0).fit(X, Y)
    booster = wrapper.get_booster() if hasattr(wrapper, "get_booster") else wrapper.booster_
    for options in ({}, {"top": 0.2}):
        assert selected(booster, **options) == selected(wrapper, **options)


@pytest.mark.filterwarnings("error")
def test_a_lazy_frame_is_collected():
    model = LogisticRegression().fit(X, Y)
    assert selected(model, pl.from_pandas(X).lazy()) == selected(model)


@pytest.mark.parametrize("method", ["between_groups", "to_overall"])
def test_the_gap_functions_take_fairlearns_arguments(method):
    decided = (X["a"] + X["b"] > 0).astype(int)
    shared = {"sensitive_features": RNG.choice(list("abc"), 400), "method": method, "sample_weight": RNG.random(400)}
    pairs = [
        (fairaudit.sp_gap, peer.demographic_parity_difference, {}),
        (fairaudit.eopp_gap, peer.equal_opportunity_difference, {}),
        (fairaudit.eodds_gap, peer.equalized_odds_difference, {"agg": "worst_case"}),
        (fairaudit.eodds_gap, peer.equalized_odds_difference, {"agg": "mean"}),
    ]
    for ours, theirs, own in pairs:
        assert ours(Y, decided, **shared, **own) == pytest.approx(theirs(Y, decided, **shared, **own))


def test_a_gap_takes_a_metric_of_ones_own():
    metric = fairaudit.Metric(
        "errors", "Errors", fairaudit.Rate("error", "Error", ("fp", "fn"), ("tp", "fp", "fn", "tn"))
    )
    wrong = ((X["a"] > 0) != Y).groupby(SEX).mean()
    assert fairaudit.gap(Y, X["a"] > 0, sensitive_features=SEX, metric=metric) == pytest.approx(np.ptp(wrong))
