"""Confirmation on samples of a population whose true gaps can be worked out exactly."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import fairaudit
from support.learners import LearnsNothing

# Every kind of person. Skill is shared evenly; wealth and the outcome favour one group.
KINDS = pd.DataFrame(product(range(8), range(6), "ab", (0, 1)), columns=["skill", "wealth", "group", "y"])
_wealth = np.exp(0.33 * KINDS["wealth"] * np.where(KINDS["group"] == "a", 1, -1))
_positive = 1 / (1 + np.exp(5.4 - 0.9 * KINDS["skill"] - 0.9 * KINDS["wealth"]))
_mass = _wealth * np.where(KINDS["y"], _positive, 1 - _positive)
SHARES = _mass / _mass.groupby(KINDS["group"]).transform("sum") / 2
FEATURES = ["skill", "wealth"]


def confirm(rows, seed, learners, metric, epsilon):
    people = KINDS.sample(rows, replace=True, weights=SHARES, random_state=seed, ignore_index=True)
    options = {"learners": learners, "metric": metric, "epsilon": epsilon, "jobs": 1, "seed": seed}
    return fairaudit.confirm(people[FEATURES], people["y"], sensitive_features=people["group"], **options)


def true_gap(model, metric):
    counted = SHARES * (KINDS["y"] if metric == "eopp" else 1)
    selected = (counted * model.predict(KINDS[FEATURES])).groupby(KINDS["group"]).sum()
    return np.ptp(selected / counted.groupby(KINDS["group"]).sum())


@pytest.mark.parametrize(("metric", "rows", "epsilon"), [("sp", 2000, 0.12), ("eopp", 6000, 0.07)])
def test_a_confirmed_model_seldom_exceeds_epsilon_though_a_plainly_fitted_one_often_does(metric, rows, epsilon):
    found = [confirm(rows, seed, ["cart"], metric, epsilon) for seed in range(40)]
    gaps = [true_gap(one.model, metric) for one in found if one]
    assert len(gaps) >= 15 and sum(gap > epsilon for gap in gaps) <= 0.05 * len(found)

    samples = (KINDS.sample(rows // 2, replace=True, weights=SHARES, random_state=seed) for seed in range(40))
    model = fairaudit.learner("cart", metric=metric, epsilon=epsilon, reweight=False, holds_on="training")
    fitted = (model.fit(rows[FEATURES], rows["y"], sensitive_features=rows["group"]) for rows in samples)
    assert sum(true_gap(one, metric) > epsilon for one in fitted) > 0.15 * 40


def test_with_ample_data_a_useful_model_is_confirmed():
    found = [confirm(30_000, seed, ["cart", "lr"], "sp", 0.05) for seed in range(8)]
    assert sum(map(bool, found)) >= 7
    for one in filter(None, found):
        assert true_gap(one.model, "sp") <= 0.05 and not one.model.constant_
        assert (
            SHARES[one.model.predict(KINDS[FEATURES]) == KINDS["y"]].sum()
            > SHARES.groupby(KINDS["y"]).sum().max() + 0.1
        )
        confirmed = one.candidates.query("outcome == 'confirmed'")
        assert one.name == confirmed["accuracy"].idxmax()


def test_too_few_rows_give_no_model_and_a_number_that_would_do():
    few = confirm(400, 0, ["cart"], "sp", 0.05)
    assert not few and few.model is None and f"About {few.rows_needed:,} rows" in repr(few)
    assert sum(bool(confirm(few.rows_needed, seed, ["cart"], "sp", 0.05)) for seed in range(5)) >= 3


def test_a_constant_classifier_is_never_confirmed():
    found = confirm(5000, 0, {"idle": LearnsNothing}, "sp", 0.1)
    assert not found and set(found.candidates["outcome"]) == {"constant"}


def test_the_command_confirms_and_shows_the_model(run):
    KINDS.sample(8000, replace=True, weights=SHARES, random_state=0).to_csv("people.csv", index=False)
    options = "--label y --sensitive group --learner cart --metric sp --epsilon 0.1 --folds 2 --jobs 1 --confirm"
    done = run("report", "people.csv", *options.split(), "--json", "audit.json")
    found = fairaudit.load_audit("audit.json")
    assert done.code == 0 and "Confirmed with 95% confidence" in done.out
    assert found.document.study["confirmation"]["confirmed"]["gap_high"] <= 0.1
    assert "The confirmed model, cart" in found.to_html()
