"""What cart and lr share: the encoding, and one threshold for everyone."""

import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.learning import Encoder, Linear, ThresholdClassifier
from support.learners import SHIPPED, applicants, gap_by_hand

METRICS = ("sp", "pp", "pe", "eopp", "eodds", "cuae")
both = pytest.mark.parametrize("name", ["cart", "lr"])


class FirstColumn(ThresholdClassifier):
    def fit_scorer(self, encoder, problem):
        return Linear(np.ones(1), 0.0)


@pytest.mark.parametrize("metric", METRICS)
def test_the_threshold_is_the_best_that_brute_force_finds(metric):
    rng = np.random.default_rng(0)
    for _ in range(12):
        groups, x = rng.integers(0, rng.integers(2, 4), 90), rng.integers(0, 12, 90)
        y, epsilon = (x + groups + rng.normal(0, 3, 90) > 6).astype(int), rng.choice([0.02, 0.1, 0.3])
        fair = [t for t in range(13) if gap_by_hand(metric, y, x >= t, groups) <= epsilon + 1e-12]
        model = FirstColumn(metric=metric, epsilon=epsilon, holds_on="training")
        if fair:
            errors = (model.fit(x[:, None], y, sensitive_features=groups).predict(x[:, None]) != y).sum()
            assert errors == min(((x >= t) != y).sum() for t in fair)
        else:
            with pytest.raises(fairaudit.InfeasibleError, match="Raise epsilon to") as raised:
                model.fit(x[:, None], y, sensitive_features=groups)
            advised = float(str(raised.value).split("Raise epsilon to ")[1].split(",")[0])
            assert model.set_params(epsilon=advised).fit(x[:, None], y, sensitive_features=groups).gap_ <= advised


@both
def test_a_gap_equal_to_epsilon_is_allowed(name):
    y = np.array([1] * 8 + [0] * 2 + [1] * 7 + [0] * 3)
    assert 0.8 - 0.7 > 0.1
    model = fairaudit.learner(name, metric="sp", epsilon=0.1).fit(y[:, None], y, sensitive_features=np.arange(20) // 10)
    assert model.score(y[:, None], y) == 1


@both
@pytest.mark.parametrize("metric", METRICS)
def test_one_threshold_meets_each_metric_in_three_groups(name, metric):
    X, y, groups = applicants(900, groups="abc")
    model = fairaudit.learner(name, metric=metric, epsilon=0.15).fit(X, y, sensitive_features=groups)
    predicted = model.predict(X)
    assert np.array_equal(predicted, model.predict_proba(X)[:, 1] >= model.threshold_)
    assert model.gap_ == pytest.approx(gap_by_hand(metric, y, predicted, groups)) and model.gap_ <= 0.15


@pytest.mark.parametrize("name", SHIPPED)
def test_every_shipped_learner_enforces_a_plugins_metric(name):
    X, y, groups = applicants()
    metric = fairaudit.Metric("te", "Treatment equality", [fairaudit.Rate("r", "R", ["fn"], ["fn", "fp"])])
    model = fairaudit.learner(name, metric=metric, epsilon=0.03).fit(X, y, sensitive_features=groups)
    assert gap_by_hand("te", y, model.predict(X), groups) <= 0.03 and not model.constant_


@both
def test_by_the_threshold_alone_a_looser_epsilon_is_never_less_accurate(name):
    X, y, groups = applicants()
    model = fairaudit.learner(name, metric="sp", reweight=False, holds_on="training")
    prepared = model.prepare_fit(X, y, sensitive_features=groups)
    scores = [
        model.set_params(epsilon=epsilon).fit(X, y, sensitive_features=groups, prepared=prepared).score(X, y)
        for epsilon in (0, 0.01, 0.05, 0.1, 0.2)
    ]
    assert scores == sorted(scores) and scores[0] < scores[-1]


@both
def test_missing_is_a_condition_of_its_own(name):
    X = pd.DataFrame({"answer": ["yes", "no", None, "yes"]})
    assert "answer is missing" in str(fairaudit.learner(name, metric=None).fit(X, [0, 0, 1, 0]))


@both
@pytest.mark.parametrize("plans", [["plus", "basic"], ["plus", "plus", "basic"], ["basic", "plus", "pro"]])
def test_the_printed_model_names_the_column_and_the_value(name, plans):
    X = pd.DataFrame({"plan": plans * 20})
    for seed in range(3):
        model = fairaudit.learner(name, metric=None, random_state=seed).fit(X, X.plan == "plus")
        assert "plan = plus" in str(model) and model.score(X, X.plan == "plus") == 1


@both
def test_awkward_columns_train_and_predict(name):
    X, y, groups = applicants()
    X = X.assign(
        empty=np.nan, same="x", ratio=X.income.mask(X.owner, np.inf), huge=X.income * 1e300, wait=X.joined - X.joined[0]
    )
    model = fairaudit.learner(name, epsilon=1).fit(X, y, sensitive_features=groups)
    assert model.score(X, y) > 0.75 and "nearly every row: empty, same" in str(model)
    assert np.isfinite(model.predict_proba(X.assign(income=-np.inf, ratio=1e308))).all()
    nothing = fairaudit.learner(name).fit(X[["empty", "same"]], y, sensitive_features=groups)
    assert nothing.constant_ and len(nothing.reasons(X)) == len(X)


def test_identifiers_add_nothing_and_many_values_only_their_commonest():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"id": [f"p{i}" for i in range(20_000)], "town": rng.zipf(1.2, 20_000).astype(str)})
    assert X.town.nunique() > 3000
    features = Encoder.fit(X).features
    assert {feature.column for feature in features} == {"town"} and len(features) == 50
    assert set(X.town.value_counts().index[:40]) < {feature.value for feature in features}


@both
def test_a_rare_value_that_decides_the_label_is_kept(name):
    X = pd.DataFrame({"town": [f"t{i % 300}" for i in range(9000)]})
    assert "town = t299" in str(fairaudit.learner(name, metric=None, random_state=1).fit(X, X.town == "t299"))


def test_text_matches_whatever_its_case_and_an_unseen_value_sets_nothing():
    encoder = Encoder.fit(pd.DataFrame({"plan": ["Plus", "Plus", "plus ", "basic"]}))
    assert [feature.name for feature in encoder.features] == ["plan = Plus", "plan = basic"]
    new = pd.DataFrame({"plan": ["PLUS", "gold", None, "basic"]})
    assert encoder.transform(new).tolist() == [[1, 0], [0, 0], [0, 0], [0, 1]]
    assert np.array_equal(encoder.transform_sparse(new).toarray(), encoder.transform(new))
