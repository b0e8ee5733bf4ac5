"""Each way to choose a rule set reaches the optimum alone, so that none can hide a fault in another."""

from dataclasses import replace

import numpy as np
import pytest

from fairaudit.metrics import METRICS
from fairaudit.rules import RuleLimits
from fairaudit_plugins.faircg.budget import Budget
from fairaudit_plugins.faircg.enumeration import best_rule_set, list_rules
from fairaudit_plugins.faircg.generation import generate
from fairaudit_plugins.faircg.integer_master import solve_integer_master
from fairaudit_plugins.faircg.polish import HOT, polish, simplify
from fairaudit_plugins.faircg.pricing import price_by_search
from support.constraints import KINDS
from support.rule_problems import Setting
from support.rule_sets import COMPARED, Small

MODELS = pytest.mark.parametrize(("hamming", "label"), [(False, 1), (False, 0), (True, 1)])


@MODELS
@pytest.mark.parametrize("metric", COMPARED)
def test_the_integer_master_matches_brute_force(metric, hamming, label):
    small = Small.draw(5, n_features=3, n_groups=2 + label)
    problem = small.formulation(metric, 0.1, 8, hamming, label, 0.25)
    found = solve_integer_master(problem, small.rules(3), [], Budget(mip_nodes=10**6))
    best = min(map(problem.objective, [[], *found]))
    assert best == small.optimum(metric, 0.1, 8, hamming, [label], 0.25)


@pytest.mark.parametrize("terms", [terms for terms in KINDS if not {"pp", "cuae"} & set(terms.limits)], ids=str)
def test_the_masters_hold_every_linear_kind_of_constraint(terms):
    small, weights = Small.draw(1, n_features=3, n_groups=4, n_rows=200), (0.8, 1.3)
    small.groups[:9] = -1
    objectives, bounds = [], []
    for label in (0, 1):
        problem = small.formulation(None, 1, 8, False, label, 0.25)
        problem = replace(problem, constraint=terms.bind(small.y, small.groups, 4), class_weights=weights)
        found = solve_integer_master(problem, small.rules(4), [], Budget(mip_nodes=10**6, mip_columns=99))
        assert all(problem.score(rules)[1] == 0 for rules in found)
        objectives += map(problem.objective, [[], *found])
        bounds.append(generate(problem, [], [], price_by_search, Budget(rounds=200), generating=False).bound)
    best = small.sensible_optimum(Setting(terms, "free", weights=weights), 8, 0.25)
    assert 0 < min(bounds) <= min(objectives) == pytest.approx(best)


@MODELS
@pytest.mark.parametrize("metric", METRICS)
def test_enumeration_matches_brute_force(metric, hamming, label):
    small = Small.draw(6, n_groups=2 + label)
    problem = small.formulation(metric, 0.12, 8, hamming, label)
    rules, unavoidable = list_rules(problem.coverage, 7), problem.coverage.unavoidable()
    found, finished = best_rule_set(problem, rules, unavoidable, problem.rank([]), 10**9)
    assert finished
    assert problem.objective(found or []) == small.optimum(metric, 0.12, 8, hamming, [label])


def test_a_rule_needs_rows_that_no_other_covers():
    small = Small.draw(0, n_features=3, n_rows=200)
    small.X["x1"] = small.X["x0"] ^ (np.arange(200) < 12)
    small.y[:] = small.X["x0"] | small.X["x1"]
    best = min((small.X[name] != small.y).sum() for name in ("x0", "x1"))
    problem = replace(small.formulation(None, 1, 4), limits=RuleLimits(15))
    listed = best_rule_set(problem, list_rules(problem.coverage, 3), problem.coverage.unavoidable(), np.inf, 10**9)[0]
    walked = polish(problem, [], [], HOT, np.random.default_rng(0), Budget())
    assert problem.objective(listed) == problem.objective(walked) == best > 0


def test_enumeration_says_when_it_was_cut_short():
    problem = Small.draw(6).formulation("sp", 0.01, 12)
    rules, unavoidable = list_rules(problem.coverage, 4), problem.coverage.unavoidable()
    assert not best_rule_set(problem, rules, unavoidable, np.inf, 1000)[1]


@MODELS
@pytest.mark.parametrize("metric", METRICS)
def test_local_search_matches_brute_force(metric, hamming, label):
    small = Small.draw(7, n_rows=300)
    problem = small.formulation(metric, 0.08, 7, hamming, label, 0.5)
    rng = np.random.default_rng(0)
    found = [polish(problem, [], small.rules(2), HOT, rng, Budget()) for _ in range(5)]
    assert min(map(problem.objective, found)) == small.optimum(metric, 0.08, 7, hamming, [label], 0.5)


def test_unavoidable_errors_are_the_minorities_of_equal_rows():
    small = Small.draw(8, n_rows=5000)
    coverage = small.formulation(None, 1, 8).coverage
    by_pattern = small.X.assign(y=small.y).value_counts().unstack(fill_value=0)
    assert coverage.table.count(coverage.unavoidable()).sum() == by_pattern.min(axis=1).sum()


def test_simplifying_removes_a_subsumed_rule_and_an_idle_literal():
    small = Small.draw(9)
    small.X["x3"] = small.X["x0"]
    small.y[:] = small.X["x0"] & small.X["x1"]
    problem = small.formulation(None, 1, 20)
    assert simplify(problem, [(1, 3, 7), (1, 3, 5)]) in ([(1, 3)], [(3, 7)])
