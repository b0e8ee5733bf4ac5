from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest

from fairaudit.core.intervals import Interval, difference, ratio, wilson
from fairaudit.core.significance import fisher, holm, p_value, pooled_z
from fairaudit.core.table import Proportions
from support.populations import hiring

any_share = st.integers(1, 3000).flatmap(lambda n: st.tuples(st.integers(0, n), st.just(n)))
ample_share = st.integers(10, 3000).flatmap(lambda n: st.tuples(st.integers(5, n - 5), st.just(n)))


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


@pytest.mark.parametrize("seed", range(20))
def test_the_search_for_extreme_pairs_equals_trying_all(seed):
    rng = np.random.default_rng(seed)
    groups = rng.integers(2, 70)
    totals = np.exp(rng.uniform(0 if seed % 2 else 6, 9, groups)).astype(int)
    hits = rng.binomial(totals, rng.uniform(1, rng.choice([1, 1.5, 4]), groups) * rng.choice([0.01, 0.2]))
    first, second = (list(side) for side in zip(*permutations(range(groups), 2), strict=True))
    # Only a failure is corrected for the number of pairs.
    strict, plain = (limits_of(*zip(hits, totals, strict=True), alpha=0.05 / n) for n in (len(first) / 2, 1))
    low, high = (difference(one.take(first), one.take(second))[side].max() for side, one in enumerate((strict, plain)))

    def over_twice(limits, side):
        both = ((one.take(first), one.take(second)) for one in (limits, limits.complement))
        return any((difference(a, Interval(2 * b.value, 2 * b.low, 2 * b.high))[side] > 0).any() for a, b in both)

    verdict = "pass" if high <= 0.1 and (high <= 0.01 or not over_twice(plain, 1)) else "inconclusive"
    result = hiring({f"g{i}": pair for i, pair in enumerate(zip(hits, totals, strict=True))}, favorable="positive")
    found = result.gaps.iloc[0]
    assert (found.low, found.high) == pytest.approx((max(low, 0), min(high, 1)))
    assert found.verdict == ("fail" if low > 0.1 or over_twice(strict, 0) else verdict)
    for side, (name, one) in enumerate((("low", plain), ("high", strict))):
        every = ratio(one.take(first), one.take(second))[side].reshape(groups, -1)
        ours = [getattr(group.impact, name) for group in result.document.models[0].attributes[0].groups]
        np.testing.assert_allclose(ours, np.minimum(every.min(axis=1), 1), atol=1e-12)
