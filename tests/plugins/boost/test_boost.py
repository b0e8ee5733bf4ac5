import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import fairaudit
from support.learners import applicants


def test_without_a_constraint_it_is_scikit_learns_booster():
    rng = np.random.default_rng(0)
    X = rng.integers(12, size=(1000, 4)) * [1, 1e4, 1e-3, 1]
    y = X[:, 0] * X[:, 3] / 10 + X[:, 1] / 1e4 + rng.normal(size=1000) > 8
    params = {"max_iter": 12, "learning_rate": 0.3, "max_leaf_nodes": 7, "min_samples_leaf": 9, "l2_regularization": 1}
    model = fairaudit.learner("boost", metric=None, **params).fit(X, y)
    assert model.predict_proba(X) == pytest.approx(HistGradientBoostingClassifier(**params).fit(X, y).predict_proba(X))


def test_one_split_parts_any_set_of_values_and_an_unseen_one_goes_with_the_rare():
    towns = pd.DataFrame({"town": [*(f"t{i % 30}" for i in range(900)), "rare", "rarer", None]})
    y = towns["town"].isin([f"t{i}" for i in range(0, 30, 3)])
    model = fairaudit.learner("boost", metric=None, max_iter=1, max_leaf_nodes=2, learning_rate=1).fit(towns, y)
    assert model.score(towns, y) == 1 and not model.predict(pd.DataFrame({"town": ["new"]})).item()


def test_it_lands_on_the_limit_and_says_which_columns_it_reads():
    X, y, groups = applicants(1500)
    model = fairaudit.learner("boost", metric="sp", epsilon=0.1, max_iter=30, holds_on="training")
    model.fit(X.assign(same=1), y, sensitive_features=groups)
    assert 0.085 < model.gap_ <= 0.1 and model.score(X.assign(same=1), y) > 0.72
    assert {"income", "plan", "branch"} <= {name for name, _ in model.describe().rows} <= set(X.columns)
