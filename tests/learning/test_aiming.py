"""Epsilon is about new rows, and a study can do that work itself."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.learning import read_training
from support.learners import Sound, applicants

X, Y, GROUPS = applicants()


def population(rows, seed):
    """One useful feature that differs by group, and six of noise in which to hide a gap."""
    rng = np.random.default_rng(seed)
    group, X = rng.integers(2, size=rows), pd.DataFrame(rng.normal(size=(rows, 7)), columns=list("abcdefg"))
    X["a"] += 0.8 * group
    return X, (1.5 * X["a"] + X["b"] + rng.logistic(size=rows) > 0.6).astype(int), group


class Counting(Sound):
    fits = []  # noqa: RUF012

    def learn(self, problem):
        self.fits.append((len(problem.y), problem.start))
        super().learn(problem)


def test_the_gap_on_new_rows_is_near_epsilon_and_near_its_estimate():
    new, _, group = population(20_000, 99)
    figures = {}
    for holds_on in ("training", "new"):
        model, found = fairaudit.learner("cart", metric="sp", epsilon=0.05, holds_on=holds_on), []
        for seed in range(6):
            X, y, groups = population(1000, seed)
            predicted = model.fit(X, y, sensitive_features=groups).predict(new)
            assert model.gap_ <= 0.05 + 1e-12 and not model.constant_
            found.append((predicted[group == 1].mean() - predicted[group == 0].mean(), model.held_out_gap_ or 0))
        figures[holds_on] = np.mean(found, axis=0)
    assert figures["training"][0] > 0.11 and figures["new"][0] < 0.09
    assert figures["new"][1] == pytest.approx(figures["new"][0], abs=0.045) and "Held-out rows put it at" in str(model)


def test_choosing_a_size_leaves_the_parameters_as_they_were():
    X, y, groups = population(1000, 0)
    model = fairaudit.learner("cart", metric="sp", epsilon=0.03, max_leaf_nodes=200, max_depth=None)
    before = model.get_params()
    model.fit(X, y, sensitive_features=groups)
    assert model.get_params() == before and model.describe().size <= model.size_["max_leaf_nodes"] < 200
    assert f"max_leaf_nodes={model.size_['max_leaf_nodes']}" in str(model)


def test_a_caller_with_folds_skips_the_rehearsals_and_the_fits_whose_limit_is_slack():
    rows = read_training(X, Y, sensitive_features=GROUPS)
    prepared = replace(Counting().prepare_fit(rows), rehearse=False)
    Counting.fits.clear()
    loose = Counting(metric="sp", epsilon=1).fit(X, Y, prepared=prepared)
    slack = Counting(metric="sp", epsilon=loose.gap_ + 0.01).fit(X, Y, prepared=prepared.after(loose))
    tight = Counting(metric="sp", epsilon=0.05).fit(X, Y, prepared=prepared.after(slack))
    assert Counting.fits == [(400, None), (400, slack)] and tight.gap_ <= 0.05 < loose.gap_
    assert np.array_equal(slack.predict(X), loose.predict(X)) and slack.epsilon < 1


@pytest.mark.parametrize("name", ["lr", "cart"])
def test_the_order_of_the_rows_does_not_change_the_model(name):
    order = np.random.default_rng(0).permutation(len(Y))
    one, other = (
        fairaudit.learner(name, metric="sp", epsilon=0.1).fit(X.loc[rows], Y[rows], sensitive_features=GROUPS[rows])
        for rows in (Y.index, order)
    )
    assert np.array_equal(one.predict(X), other.predict(X)) and not one.constant_
