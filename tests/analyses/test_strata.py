import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.contingency_tables import StratifiedTable
from statsmodels.stats.proportion import confint_proportions_2indep

import fairaudit
from fairaudit.analyses.mantel_haenszel import Pooled
from fairaudit.core.table import Proportions
from support.analyses import selections


def random_tables(seed, strata, most):
    rng = np.random.default_rng(seed)
    totals = rng.integers(most // 4 + 1, most + 1, (strata, 2))
    return rng.binomial(totals, rng.uniform(0.3, 0.6, (strata, 1)) + np.array([0.1, 0])), totals


def pooled(hits, totals):
    """The first group against the second, which one stratum of its own makes the larger."""
    rows = [(group, s, hits[s, g], totals[s, g]) for s in range(len(hits)) for g, group in enumerate("ab")]
    return selections([*rows, ("b", -1, 0, 10**6)]).analyses["strata"].pooled.iloc[0]


@pytest.mark.parametrize(("strata", "most"), [(2, 200), (12, 80), (150, 6)])
def test_the_pooled_figures_agree_with_statsmodels(strata, most):
    hits, totals = random_tables(strata, strata, most)
    row = pooled(hits, totals)
    peer = StratifiedTable(list(np.stack([hits, totals - hits], axis=2)))
    assert row["odds_ratio"] == pytest.approx(peer.oddsratio_pooled)
    assert (row["odds_ratio_low"], row["odds_ratio_high"]) == pytest.approx(peer.oddsratio_pooled_confint())
    assert row["ratio"] == pytest.approx(peer.riskratio_pooled)
    test = peer.test_null_odds()
    assert (row["statistic"], row["p_value"]) == pytest.approx((test.statistic, test.pvalue), abs=1e-9)
    expected = peer.test_equal_odds().pvalue if most > 20 else np.nan
    assert row["p_homogeneity"] == pytest.approx(expected, nan_ok=True)


def test_with_one_stratum_the_limits_are_the_textbook_ones():
    row = pooled(np.array([[120, 90]]), np.array([[200, 250]]))
    assert (row["low"], row["high"]) == pytest.approx(confint_proportions_2indep(120, 200, 90, 250, method="wald"))
    limits = confint_proportions_2indep(120, 200, 90, 250, method="log", compare="ratio")
    assert (row["ratio_low"], row["ratio_high"]) == pytest.approx(limits)


def test_the_interval_of_the_difference_covers_with_many_tiny_strata():
    rng = np.random.default_rng(0)
    runs, strata = 2000, 100
    totals = rng.integers(1, 5, (2, runs * strata))
    hits = rng.binomial(totals, rng.uniform(0.05, 0.7, runs * strata) + np.array([[0.2], [0]]))
    found = Pooled(*map(Proportions.of, hits, totals), np.arange(runs).repeat(strata), runs)
    low, high = found.difference_limits(0.05)
    assert 0.935 < ((low <= 0.2) & (high >= 0.2)).mean() < 0.965


@pytest.mark.parametrize("scale", [1, 100])
def test_simpsons_paradox_is_named_once_it_is_beyond_chance(scale):
    table = [("men", "easy", 14, 20), ("women", "easy", 4, 5), ("men", "hard", 1, 6), ("women", "hard", 6, 20)]
    found = selections([(group, job, hits * scale, n * scale) for group, job, hits, n in table]).analyses["strata"]
    row = found.pooled.iloc[0]
    assert row["overall"] < 0 < row["difference"]
    assert (row["change"] == "reversed") == ("Simpson's paradox" in " ".join(found.findings)) == (scale > 1)


def test_a_reversal_between_two_smaller_groups_is_caught_too():
    table = [("a", 1, 700, 1000), ("b", 1, 160, 200), ("a", 2, 40, 200), ("b", 2, 300, 1000)]
    found = selections([*table, ("c", 1, 9000, 10000), ("c", 2, 9000, 10000)]).analyses["strata"]
    assert found.pooled.query("change == 'reversed'").index.droplevel([0, 1, 2]).tolist() == [("b", "a")]


def test_a_difference_that_the_strata_do_not_change_raises_no_finding():
    table = [("a", 1, 700, 1000), ("b", 1, 500, 1000), ("a", 2, 400, 1000), ("b", 2, 200, 1000)]
    assert not selections(table).analyses["strata"].findings


def test_opposite_differences_do_not_cancel_into_a_pass_even_among_many_strata():
    fair = [(group, f"job {job}", 250, 500) for job in range(300) for group in "ab"]
    unfair = [("a", "x", 180, 200), ("b", "x", 20, 200), ("a", "y", 20, 200), ("b", "y", 180, 200)]
    assert selections(fair).analyses["strata"].gaps["verdict"].item() == "pass"
    found = selections(fair + unfair).analyses["strata"]
    assert found.gaps.iloc[0][["overall_verdict", "verdict", "failing_strata"]].tolist() == ["pass", "inconclusive", 2]
    assert "where job is x and y" in found.findings[0]


@pytest.mark.parametrize(
    ("table", "verdict"),
    [
        ([("a", 1, 0, 3), ("b", 1, 0, 3), ("a", 2, 4, 4), ("b", 2, 4, 4)], "inconclusive"),
        ([("a", 1, 900, 1000), ("b", 2, 100, 1000)], "undefined"),
        ([("a", 1, 9000, 10000), ("b", 2, 1000, 10000), ("a", 3, 500, 1000), ("b", 3, 500, 1000)], "inconclusive"),
        ([("a", 1, 5000, 10000), ("b", 1, 500, 1000), ("b", 2, 100, 10000)], "inconclusive"),
    ],
    ids=["few people", "no shared stratum", "little overlap", "most of one group apart"],
)
def test_thin_evidence_is_no_pass(table, verdict):
    assert selections(table).analyses["strata"].gaps["verdict"].item() == verdict


def test_each_stratum_has_the_gaps_of_its_own_audit():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({name: rng.integers(k, size=2000) for name, k in {"y": 2, "p": 2, "g": 3, "job": 4}.items()})
    control = frame["job"].mask(frame["job"] == 3)
    found = fairaudit.audit(frame["y"], frame["p"], sensitive_features=frame["g"], control=control).analyses["strata"]
    assert (found.strata, found.unknown) == (3, (frame["job"] == 3).sum())
    for job in range(3):
        own = frame[frame["job"] == job]
        expected = fairaudit.audit(own["y"], own["p"], sensitive_features=own["g"]).gaps["value"]
        assert found.within.xs(str(job), level="stratum")["value"].tolist() == pytest.approx(expected.tolist())


@pytest.mark.parametrize("rates", [(180, 20), (18, 0)], ids=["in points", "by ratio"])
def test_one_failing_stratum_among_many_fails_the_gate_and_is_quoted(rates):
    fair = [(group, f"job {job}", 500 + (group == "a") * (job % 40), 1000) for job in range(110) for group in "ab"]
    result = selections([*fair, ("a", "x", rates[0] * 4, 800), ("b", "x", rates[1] * 4, 800)])
    assert result.unmet() == [("hired", "group", "sp", "fail")]
    assert result.document.summary[0].findings[0].text.startswith(f"Where job is x, {rates[0] / 2:.1f}% of")


def test_many_groups_that_are_each_near_the_largest_may_be_far_from_each_other():
    def pooled_verdict(apart):
        sizes = {"big": (0, 50_000), "low": (-apart, 20_000), "high": (apart, 20_000)}
        sizes |= {f"g{i}": (0, 20_000) for i in range(16)}
        rows = [(name, job, round(n * (0.5 + shift)), n) for name, (shift, n) in sizes.items() for job in "xy"]
        return selections(rows).analyses["strata"].gaps["verdict"].item()

    assert (pooled_verdict(0.03), pooled_verdict(0.05)) == ("pass", "inconclusive")
