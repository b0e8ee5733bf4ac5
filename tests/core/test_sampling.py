"""Weights, and people with several rows."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from statsmodels.stats.proportion import proportion_confint

import fairaudit
from fairaudit.core.holdout import halves
from fairaudit.core.intervals import wilson
from fairaudit.core.people import Decisions, People
from fairaudit.core.table import count_cells, shares_of
from fairaudit.core.totals import Totals
from fairaudit.metrics import SELECTION


def limits(result, group="a"):
    return result.rates.loc["g", group, "selection_rate"][["low", "high"]].tolist()


def wilson_from(fit):
    """Wilson's limits at the size that a sandwich estimate of the mean's variance implies."""
    share, size = fit.params[0], fit.params[0] * (1 - fit.params[0]) / fit.bse[0] ** 2
    return proportion_confint(share * size, size, method="wilson")


def test_weights_get_the_size_of_the_sandwich_estimator():
    rng = np.random.default_rng(0)
    hit = rng.random(800) < 0.03
    weight = np.where(hit, 10, 1) * rng.uniform(0.5, 2, 800)
    result = fairaudit.audit(None, hit, sensitive_features={"g": ["a"] * 800}, sample_weight=weight)
    assert limits(result) == pytest.approx(wilson_from(sm.WLS(hit, np.ones(800), weight).fit(cov_type="HC0")))


def test_a_share_of_nought_gets_kishs_size():
    weight = np.linspace(1, 5, 100)
    result = fairaudit.audit(None, [0] * 100, sensitive_features={"g": ["a"] * 100}, sample_weight=weight)
    assert limits(result) == pytest.approx(
        proportion_confint(0, weight.sum() ** 2 / (weight**2).sum(), method="wilson")
    )


def test_a_group_with_none_of_the_heavy_people_is_not_taken_to_have_none():
    rows = pd.DataFrame({"g": ["a"] * 300 + ["b"] * 300, "hit": [0] * 597 + [1] * 3})
    result = fairaudit.audit(None, rows.hit, sensitive_features=rows.g, sample_weight=1 + 9 * rows.hit)
    assert limits(result)[1] == pytest.approx(proportion_confint(0, 30, method="wilson")[1])


def test_persons_get_the_size_of_the_cluster_estimator():
    rng = np.random.default_rng(0)
    person = np.arange(3000).repeat(rng.integers(1, 8, 3000))
    hit = rng.random(len(person)) < rng.beta(2, 3, 3000)[person]
    result = fairaudit.audit(None, hit, sensitive_features={"g": ["a"] * len(hit)}, person=person)
    fit = sm.OLS(hit, np.ones(len(hit))).fit(cov_type="cluster", cov_kwds={"groups": person, "use_correction": False})
    assert np.ptp(limits(result)) == pytest.approx(np.ptp(wilson_from(fit)), rel=0.002)


def test_five_equal_rows_for_each_person_are_as_one():
    rng = np.random.default_rng(0)
    once = pd.DataFrame({"id": range(400), "g": rng.choice(["a", "b"], 400), "job": rng.choice(["x", "y"], 400)})
    once = once.assign(y=rng.integers(2, size=400), old=rng.random(400))
    once = once.assign(new=once.old + rng.normal(0, 0.2, 400))
    once.loc[:2, "g"] = "tiny"
    five = once.loc[once.index.repeat(5)].reset_index(drop=True)

    def audited(rows, **options):
        options |= {"sensitive_features": rows.g, "control": rows.job, "threshold": 0.5, "min_group_size": 4}
        result = fairaudit.audit_scores(rows.y, rows[["old", "new"]], **options)
        analyses, figures = result.analyses, ["low", "high"]
        pooled = analyses["strata"].pooled.drop("tiny", level="group")
        tables = result.gaps, result.rates, analyses["scores"].auc, analyses["comparison"].differences, pooled
        return [*(table[figures] for table in tables), result.rates["p_adjusted"], result.groups["set_aside"]]

    for ours, expected in zip(audited(five, person=five.id), audited(once), strict=True):
        np.testing.assert_allclose(ours.astype(float), expected.astype(float), atol=1e-7)


def test_a_person_in_several_strata_counts_once_when_they_are_pooled():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"id": range(600), "g": ["a", "b"] * 300, "hit": rng.integers(2, size=600)})
    rows = rows.merge(pd.DataFrame({"job": list("vwxyz")}), how="cross")
    result = fairaudit.audit(None, rows.hit, sensitive_features=rows.g, control=rows.job, person=rows.id)
    pooled = result.analyses["strata"].pooled.iloc[0]
    assert pooled["high"] - pooled["low"] == pytest.approx(2 * 1.96 * np.sqrt(0.5 / 300), rel=0.01)


def test_a_persons_rows_go_to_one_half():
    person = np.arange(200).repeat(5)
    first, second = halves(Totals.of_rows(1000), np.random.default_rng(0), person)
    assert (first.people + second.people == 1).all() and 400 < first.people.sum() < 600
    assert set(np.bincount(person, first.people)) == {0, 5}


@pytest.fixture
def simulation(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return import_module("verdicts")


@pytest.mark.parametrize("sample", ["plain", "weighted", "persons"])
def test_at_a_limit_few_pass_and_few_fail_and_the_intervals_cover(simulation, sample):
    found = [simulation.errors(sample, truth, 60, most_groups=12) for truth in simulation.BOUNDARIES]
    assert np.mean([one.covered for one in found]) >= 0.94
    assert max(one.passed for one in found) <= 0.05 and max(one.failed for one in found) <= 0.05


def test_ten_fair_groups_of_1100_pass_four_times_in_five(simulation):
    assert simulation.passing(10, 1100, 300) >= 0.8


def test_a_few_events_do_not_show_that_a_persons_rows_are_independent():
    rng, draws, people = np.random.default_rng(0), 600, 100
    person = np.arange(draws * people).repeat(rng.integers(1, 21, draws * people))
    own = (rng.random(draws * people) < 0.02)[person]
    hit = np.where(rng.random(len(person)) < 0.6, own, rng.random(len(person)) < 0.02)
    everyone = People(None, (), None, Totals.of_rows(len(hit)), None, person=person)
    shares = shares_of(count_cells(Decisions("", everyone, np.int8(hit)), person // people, draws), SELECTION)
    low, high = wilson(shares.value, shares.size, 0.05)
    assert ((low <= 0.02) & (high >= 0.02)).mean() >= 0.94
