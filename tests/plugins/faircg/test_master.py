from dataclasses import replace

import numpy as np
import pytest

import fairaudit
from fairaudit_plugins.faircg import formulation, master
from fairaudit_plugins.faircg.budget import Budget
from fairaudit_plugins.faircg.generation import generate
from fairaudit_plugins.faircg.master import RestrictedMaster
from fairaudit_plugins.faircg.pricing import price_by_search
from fairaudit_plugins.faircg.pricing_program import price_by_program
from support.rule_problems import PAPERS
from support.rule_sets import COMPARED, Small

PATIENT = Budget(rounds=200, lp_work=10**9, width=1)


@pytest.mark.parametrize("n_groups", [2, 3])
@pytest.mark.parametrize("hamming", [True, False])
@pytest.mark.parametrize("metric", COMPARED)
def test_column_generation_reaches_the_value_of_the_full_lp(metric, hamming, n_groups):
    small = Small.draw(n_groups, n_features=5, n_groups=n_groups)
    problem = small.formulation(metric, 0.02, 9, hamming)
    found = generate(problem, [], [], price_by_search, PATIENT, generating=False)
    assert found.bound == pytest.approx(small.full_lp(metric, 0.02, 9, hamming), abs=1e-3)
    assert len(found.pool) < len(small.rules(5))


def test_pricing_on_scip_reaches_the_value_of_the_full_lp():
    small = Small.draw(0)
    problem = small.formulation("eodds", 0.02, 9, hamming=True)
    found = generate(problem, [], [], price_by_program, PATIENT, generating=False)
    assert found.bound == pytest.approx(small.full_lp("eodds", 0.02, 9, hamming=True), abs=1e-3)


@pytest.mark.parametrize("generating", [True, False])
@pytest.mark.parametrize("label", [0, 1])
@pytest.mark.parametrize("hamming", [True, False])
@pytest.mark.parametrize("metric", COMPARED)
def test_reduced_costs_equal_the_solvers(metric, hamming, label, generating):
    small = Small.draw(1, n_groups=3, n_rows=3000)
    small.groups[:50] = -1
    master = RestrictedMaster(small.formulation(metric, 0.01, 6, hamming, label, 0.5), generating, 1000)
    for batch in np.array_split(np.arange(80), 4):
        master.add([small.rules(4)[k] for k in batch])
        master.solve(PATIENT.expired)
        assert master.prices().of(master.rules) == pytest.approx(master.reduced_costs(), abs=1e-6)
    assert master.reduced_costs().max() > 0.1


def test_a_solve_goes_on_from_the_last_basis():
    small = Small.draw(2, n_features=6, n_rows=600)
    problem, rules = small.formulation("sp", 0.01, 20), small.rules(3)
    warm, cold = (RestrictedMaster(problem, True, 1000) for _ in range(2))
    warm.add(rules[:-5])
    warm.solve(PATIENT.expired)
    warm.add(rules)
    cold.add(rules)
    assert warm.solve(PATIENT.expired) == pytest.approx(cold.solve(PATIENT.expired))
    assert warm.lp.getNIterations() < cold.lp.getNIterations() / 4


def test_shedding_unused_rules_keeps_the_value():
    small = Small.draw(3, n_features=6, n_rows=400)
    master = RestrictedMaster(small.formulation("eodds", 0.02, 8), True, 1000)
    master.add(small.rules(2))
    value, parts = master.solve(PATIENT.expired), len(master.partition)
    master.shed()
    assert master.solve(PATIENT.expired) == pytest.approx(value)
    assert len(master.partition) < parts


@pytest.mark.parametrize("rounds", [1, 3, 5, 8])
def test_a_run_cut_short_never_claims_more_than_the_full_lp(rounds):
    small = Small.draw(4, n_features=5)
    budget = replace(PATIENT, rounds=rounds, exact_work=2000, lp_parts=25)
    found = generate(small.formulation("eopp", 0.02, 12, True), [], [], price_by_search, budget, False)
    assert found.bound is None or found.bound <= small.full_lp("eopp", 0.02, 12, True) + 1e-6


def test_counting_in_larger_units_changes_no_value_and_no_price(monkeypatch):
    monkeypatch.setattr(formulation, "_SOLVER_BITS", 3)
    small = Small.draw(2, n_features=5)
    problem = small.formulation("eodds", 0.02, 9, hamming=True)
    found = generate(problem, [], [], price_by_search, PATIENT, generating=False)
    assert problem.unit == 16 and found.bound == pytest.approx(small.full_lp("eodds", 0.02, 9, True), abs=1e-3)


def test_a_solver_that_gives_up_does_not_stop_the_fit(monkeypatch):
    class Stumped(master.LP):
        def solve(self):
            raise Exception("SCIP: error in LP solver!")

    monkeypatch.setattr(master, "LP", Stumped)
    small = Small.draw(1)
    model = fairaudit.learner("faircg", metric="sp", complexity=7, loss="hamming", **PAPERS)
    model.fit(small.X, small.y, sensitive_features=small.groups)
    assert model.objective_ == small.optimum("sp", 0.05, 7, True, [1])
