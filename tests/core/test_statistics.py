import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import fisher_exact
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint, proportions_ztest

from fairaudit.core.intervals import Interval, difference, ratio, wilson
from fairaudit.core.significance import fisher, holm, p_value, pooled_z
from fairaudit.core.table import CountTable, Proportions
from fairaudit.core.totals import Totals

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
