from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest

from fairaudit.core.gaps import measure_gap
from fairaudit.core.impact import measure_impact
from fairaudit.core.intervals import Interval, difference, ratio, wilson
from fairaudit.core.significance import fisher, holm, p_value, pooled_z
from fairaudit.core.table import CountTable, Proportions
from fairaudit.core.totals import Totals
from fairaudit.metrics import METRICS
from fairaudit.spec.settings import Settings

any_share = st.integers(1, 3000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
ample_share = st.integers(10, 3000).flatmap(lambda n: st.tuples(st.integers(5, n - 5), st.just(n)))


def table_of(cells):
    people = np.pad(np.asarray(cells), ((0, 0), (0, 3)))
    totals = Totals(people, people, people.astype(float), people.astype(float))
    return CountTable("g", tuple(map(str, range(len(people)))), totals, totals.take(0))


def limits_of(*shares, alpha=0.05):
    return Interval.of(Proportions.of(*zip(*shares, strict=True)), alpha)


@given(any_share, st.sampled_from([0.2, 0.05, 0.001]))
def test_wilson_agrees_with_statsmodels(share, alpha):
    hits, total = share
    expected = proportion_confint(hits, total, alpha, "wilson")
    assert wilson(np.float64(hits / total), np.float64(total), alpha) == pytest.approx(expected, abs=1e-9)


@given(ample_share, ample_share)
def test_newcombe_agrees_with_statsmodels(a, b):
    expected = confint_proportions_2indep(*a, *b, method="newcomb")
    assert np.concatenate(difference(limits_of(a), limits_of(b))) == pytest.approx(expected, abs=1e-9)


@given(st.integers(0, 4), st.integers(5, 500))
def test_sparse_limits_take_in_the_exact_ones(hits, total):
    both = np.array([proportion_confint(hits, total, 0.01, method) for method in ("beta", "wilson")])
    limits = limits_of((hits, total), alpha=0.01)
    assert (limits.low[0], limits.high[0]) == pytest.approx((both[:, 0].min(), both[:, 1].max()), abs=1e-9)


@given(ample_share, ample_share)
def test_ratio_limits_are_where_the_difference_touches_zero(a, b):
    a, b = limits_of(a), limits_of(b)
    for side, r in enumerate(ratio(a, b)):
        assert difference(a, Interval(b.value * r, b.low * r, b.high * r))[side] == pytest.approx(0, abs=1e-9)


@given(any_share, any_share)
def test_fisher_agrees_with_scipy(a, b):
    expected = fisher_exact([[a[0], a[1] - a[0]], [b[0], b[1] - b[0]]]).pvalue
    assert fisher(*a, *b) == pytest.approx(expected, rel=1e-6, abs=1e-280)


def test_pooled_z_agrees_with_statsmodels():
    assert pooled_z(48 / 80, 80, 12 / 40, 40) == pytest.approx(3.098, abs=1e-3)
    hits, totals = [50_000, 50_900], [200_000, 201_000]
    assert p_value(Proportions.of(hits, totals), 0, 1) == pytest.approx(proportions_ztest(hits, totals)[1])


@pytest.mark.parametrize("p", [[0.2], [0.04, 0.001, 0.03, 0.5, 0.03], [0.9, 0, 1, 0.011, 0.01]])
def test_holm_agrees_with_statsmodels(p):
    np.testing.assert_allclose(holm([*p, np.nan]), [*multipletests(p, method="holm")[1], np.nan])


@pytest.mark.parametrize("seed", range(30))
def test_the_search_for_extreme_pairs_equals_trying_all(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, 40)
    totals = np.exp(rng.uniform(0, 7, groups)).astype(int)
    hits = rng.binomial(totals, rng.uniform(0.1, 0.6, groups))
    limits = limits_of(*zip(hits, totals, strict=True), alpha=0.05 / (groups * (groups - 1) / 2))
    a, b = (limits.take(list(side)) for side in zip(*permutations(range(groups), 2), strict=True))
    lows, highs = difference(a, b)
    found = measure_gap(table_of(np.c_[hits, 0 * hits, 0 * hits, totals - hits]), METRICS["sp"], Settings())
    assert (found.low, found.high) == pytest.approx((max(lows.max(), 0), min(highs.max(), 1)))
    impact = measure_impact(Proportions.of(hits, totals), 0.05)
    for ours, every in zip((impact.low, impact.high), ratio(a, b), strict=True):
        np.testing.assert_allclose(ours, np.minimum(every.reshape(groups, -1).min(axis=1), 1))


def simulate(rng, metric, apart):
    """Audit a draw from 2 to 12 groups of 5 to 5,000 people, whose true gap in every rate is ``apart``."""
    groups = rng.integers(2, 13)
    sizes = np.exp(rng.uniform(np.log(5), np.log(5000), groups)).round().astype(int)
    # Every group sits at one extreme or the other: the hardest case for an interval around a maximum.
    side = rng.permutation(np.r_[0, 1, rng.integers(0, 2, groups - 2)])
    fpr, tpr = (rng.uniform(0.01, 0.99 - apart) + apart * side for _ in range(2))
    base = rng.uniform(0.2, 0.8)
    chances = np.c_[base * tpr, (1 - base) * fpr, base * (1 - tpr), (1 - base) * (1 - fpr)]
    return measure_gap(table_of(rng.multinomial(sizes, chances)), METRICS[metric], Settings())


@pytest.mark.parametrize("metric", ["sp", "eopp", "eodds"])
@pytest.mark.parametrize("apart", [0, 0.1, 0.3])
def test_intervals_cover_the_truth_and_a_model_at_the_tolerance_seldom_fails(metric, apart):
    rng = np.random.default_rng(0)
    gaps = [gap for gap in (simulate(rng, metric, apart) for _ in range(500)) if gap.value is not None]
    # A group with an undefined rate is outside the gap, which may then truly be smaller.
    complete = [gap for gap in gaps if not gap.undefined]
    assert np.mean([gap.low <= apart <= gap.high for gap in complete]) >= 0.94
    if apart == 0.1:
        assert np.mean([gap.verdict == "fail" for gap in gaps]) <= 0.05
        assert np.mean([gap.verdict == "pass" for gap in gaps]) <= 0.05
