import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

import fairaudit
from fairaudit_plugins.cart.growing import roundest
from support.learners import applicants, gap_by_hand


def holds(rule, X):
    """Apply a printed rule, knowing nothing but its words."""
    rows = np.ones(len(X), bool)
    for condition in rule.split(" and "):
        low, column, operator, value = re.fullmatch(r"(?:(.+) < )?(\w+) (≤|>|=|≠|is not|is) (.+)", condition).groups()
        cells = X[column]
        if operator in "≤>":
            read = pd.Timestamp if cells.dtype.kind == "M" else float
            cells = cells.fillna(cells.median())
            rows &= (cells <= read(value)) == (operator == "≤")
            rows &= True if low is None else cells > read(low)
        else:
            match = cells.isna() if value == "missing" else cells == (True if value == "true" else value)
            rows &= match == (operator in ("=", "is"))
    return np.asarray(rows)


def test_without_a_constraint_it_is_scikit_learns_tree():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4)) * [1, 1e4, 1e-3, 1]
    y = X[:, 0] * X[:, 3] + X[:, 1] / 1e4 + rng.normal(size=500) > 0
    params = {"max_depth": 4, "min_samples_leaf": 10, "criterion": "entropy", "random_state": 0}
    model, peer = fairaudit.learner("cart", metric=None, **params).fit(X, y), DecisionTreeClassifier(**params).fit(X, y)
    assert model.predict_proba(X) == pytest.approx(peer.predict_proba(X))
    assert np.array_equal(model.predict(X), peer.predict(X))


@pytest.mark.filterwarnings("ignore::fairaudit.learning.InputWarning")
@pytest.mark.parametrize("metric", [None, "sp"])
def test_the_printed_rules_are_the_model(metric):
    X, y, groups = applicants(1000)
    model = fairaudit.learner("cart", metric=metric, max_depth=6, holds_on="training").fit(
        X, y, sensitive_features=groups
    )
    table = model.describe().rows
    covered = np.array([holds(rule, X) for rule, *_ in table])
    assert len(table) > 5 and (covered.sum(axis=0) == 1).all()
    for rows, (rule, count, share, _, prediction) in zip(covered, table, strict=True):
        assert (rows.sum(), y[rows].mean()) == (count, pytest.approx(share))
        assert set(model.predict(X[rows])) == {int(prediction)} and set(model.reasons(X[rows])) == {rule}


def test_reweighing_finds_a_useful_tree_where_a_plain_one_is_constant():
    data = fairaudit.load_dataset("adult")
    X, y, sex = (part[:16_000] for part in (data.X, data.y, data.sensitive_features))
    plain, reweighted = (
        fairaudit.learner("cart", metric="sp", epsilon=0.01, reweight=reweight, allow_proxies=True).fit(
            X, y, sensitive_features=sex
        )
        for reweight in (False, True)
    )
    assert plain.constant_ and not plain.reweighted_
    assert gap_by_hand("sp", y, reweighted.predict(X), sex) <= 0.01 and "weighed by group" in str(reweighted)
    assert reweighted.score(data.X[16_000:], data.y[16_000:]) > plain.score(data.X[16_000:], data.y[16_000:]) + 0.04


@given(st.lists(st.floats(-1e150, 1e150), min_size=2, max_size=2, unique=True).map(sorted))
def test_a_rounded_cut_still_parts_its_neighbours(pair):
    assert pair[0] <= roundest(*pair) < pair[1]


def test_a_cut_has_few_digits():
    assert [roundest(*pair) for pair in [(29, 30), (5013, 5178), (0, 114), (0.123, 0.18)]] == [29, 5100, 0, 0.15]
