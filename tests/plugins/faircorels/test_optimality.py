import numpy as np
import pandas as pd
import pytest

from fairaudit.errors import InfeasibleError
from fairaudit_plugins.faircorels import frontier, search
from fairaudit_plugins.faircorels.frontier import POLICIES
from fairaudit_plugins.faircorels.learner import FairCorels
from support.constraints import Terms
from support.rule_lists import conjunctions, is_fair, named, optimum, random_problem
from support.rule_problems import PAPERS, SETTINGS, Setting

METRICS = ["sp", "pp", "pe", "eopp", "eodds", "cuae"]
OWN_COLUMNS = {"max_cardinality": 1, "negations": False, "min_support": 0}


@pytest.fixture
def tree_alone(monkeypatch):
    monkeypatch.setattr(search, "_SHORT", 0)


def fit(X, y, groups, **params):
    """The fitted model, or None if it finds no fair list. With no annealing, the search does all the work."""
    try:
        model = FairCorels(**{**OWN_COLUMNS, **PAPERS, "max_moves": 0, "n_jobs": 1, **params})
        return model.fit(X, y, sensitive_features=named(groups))
    except InfeasibleError:
        return None


@pytest.mark.parametrize("labels", ["free", "majority"])
@pytest.mark.parametrize("n_groups", [2, 3])
@pytest.mark.parametrize("metric", METRICS)
def test_every_search_order_equals_brute_force_and_never_overstates_its_bound(metric, n_groups, labels, tree_alone):
    for case, (epsilon, penalty, max_rules) in enumerate([(0.05, 0.005, None), (0.12, 0.0, 3), (0.25, 0.02, None)]):
        X, y, groups = random_problem(100 * METRICS.index(metric) + 10 * n_groups + case, n_groups)
        truth = optimum(
            X.to_numpy(bool).T, y, groups, Setting(Terms({metric: epsilon}), labels), penalty, max_rules or 4
        )
        params = {
            "metric": metric,
            "epsilon": epsilon,
            "regularization": penalty,
            "labels": labels,
            "max_rules": max_rules,
        }
        for index, policy in list(enumerate(POLICIES))[(case + n_groups) % 3 :: 3]:
            model = fit(X, y, groups, policy=policy, **params)
            if truth is None:
                assert model is None
                continue
            assert model.optimal_
            assert model.objective_ == model.lower_bound_ == pytest.approx(truth)
            assert is_fair(metric, epsilon, y, groups, model.predict(X))
            budget = [0, 4, 8, 16, 32, 64][(index + case) % 6]
            early = fit(X, y, groups, policy=policy, max_nodes=budget, max_moves=5 * (index % 2), **params)
            if early is not None:
                assert early.n_nodes_ <= budget
                assert early.lower_bound_ - 1e-12 <= truth <= early.objective_ + 1e-12
                assert not early.optimal_ or early.objective_ == pytest.approx(truth)


@pytest.mark.parametrize("labels", ["free", "majority"])
@pytest.mark.parametrize("metric", ["sp", "eodds", "pp"])
def test_mined_conjunctions_and_annealing_equal_brute_force(metric, labels):
    X, y, groups = random_problem(7, 2, rows=60, columns=3)
    truth = optimum(conjunctions(X, 2, min_rows=9), y, groups, Setting(Terms({metric: 0.1}), labels), 0.005, 2)
    params = {"metric": metric, "epsilon": 0.1, "regularization": 0.005, "labels": labels, "max_rules": 2}
    params |= {"max_cardinality": 2, "negations": True, "min_support": 0.15}
    searched = fit(X, y, groups, **params)
    assert searched.n_antecedents_ == len(conjunctions(X, 2, min_rows=9))
    assert searched.all_antecedents_
    assert searched.objective_ == pytest.approx(truth)
    assert fit(X, y, groups, max_moves=3000, max_nodes=0, **params).objective_ == pytest.approx(truth)


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_each_stage_alone_equals_brute_force_under_every_kind_of_limit(setting, monkeypatch):
    X, y, groups = random_problem(SETTINGS.index(setting), 4, rows=80, columns=4)
    masks = [X[name].to_numpy() == value for name in X for value in (0, 1)]
    truths = [optimum(masks, y, groups, setting, 0.002, k, [[j] for j in range(8)]) for k in (2, 4)]
    params = {**OWN_COLUMNS, "negations": True, "regularization": 0.002, "max_rules": 4, "max_moves": 0, "n_jobs": 1}

    def objective(**changes):
        model = setting.learn(FairCorels, X, y, groups, **params | changes)
        if model:
            assert setting.terms.met(y, groups, model.decide(X))
            assert model.optimal_ or changes
        return model and pytest.approx(model.objective_)

    assert objective(max_moves=6000, max_nodes=0) == truths[1]
    monkeypatch.setattr(search, "_TURN", 0)
    assert objective() == truths[1]
    assert objective(max_rules=2) == truths[0]
    monkeypatch.setattr(search, "_SHORT", 0)
    assert objective() == truths[1]


@pytest.mark.parametrize("labels", ["free", "majority"])
def test_trying_every_length_equals_the_tree_on_long_lists(labels, monkeypatch):
    for seed in range(3):
        X, y, groups = random_problem(seed, 2, rows=3000, columns=9)
        params = {"metric": "sp", "epsilon": 0.01, "regularization": 1e-4, "labels": labels, "max_rules": 6}
        monkeypatch.setattr(search, "_SHORT", 0)
        tree = fit(X, y, groups, **params)
        monkeypatch.setattr(search, "_SHORT", 6)
        monkeypatch.setattr(search, "_TURN", 0)
        lengths = fit(X, y, groups, **params)
        assert tree.optimal_ and lengths.optimal_
        assert (lengths.objective_, lengths.n_nodes_ < 3000) == (pytest.approx(tree.objective_), True)


def test_a_proof_that_is_cut_short_says_how_many_rules_it_covers():
    X, y, groups = random_problem(5, 2, rows=2000, columns=40)
    params = {"metric": "sp", "epsilon": 0.02, "regularization": 1e-4}
    model = fit(X, y, groups, max_nodes=20_000, max_moves=3000, **params)
    assert (model.optimal_, model.proved_rules_) == (False, 3)
    assert model.objective_ <= fit(X, y, groups, max_rules=3, max_nodes=1e9, **params).objective_
    assert "no list of up to 3 rules does better on this problem: sp gap ≤ 0.02; majority labels;" in str(model)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_full_queue_and_a_forgetful_map_keep_the_bound_true(policy, monkeypatch, tree_alone):
    monkeypatch.setattr(frontier, "QUEUE_BYTES", 200)
    monkeypatch.setattr(frontier, "MAP_ENTRIES", 4)
    proved = []
    for seed in range(4):
        X, y, groups = random_problem(seed, 2, rows=90, columns=5)
        truths = [
            optimum(X.to_numpy(bool).T, y, groups, Setting(Terms({"sp": 0.02}), "free"), 0.002, k) for k in range(4)
        ]
        params = {"metric": "sp", "epsilon": 0.02, "regularization": 0.002, "max_rules": 3, "labels": "free"}
        model, truth = fit(X, y, groups, policy=policy, **params), truths[-1]
        assert model.objective_ <= truths[model.proved_rules_] + 1e-12
        assert model.lower_bound_ - 1e-12 <= truth <= model.objective_ + 1e-12
        proved.append(model.optimal_)
    assert not all(proved)


TRAPS = {
    "support": (0.1, 0.2, [("a", 1, 4), ("", 0, 4)], [("a", 1, 3), ("b", 1, 1), ("", 0, 4)]),
    "accurate support": (0.1, 0.2417, [("a", 1, 7), ("", 0, 5)], [("a", 1, 4), ("b", 1, 2), ("b", 0, 1), ("", 0, 5)]),
    "permutation": (
        0.01,
        0.33,
        [("a", 0, 1), ("a", 1, 1), ("ab", 1, 1), ("c", 0, 1), ("c", 1, 1)],
        [("", 1, 1), ("ac", 1, 1), ("b", 0, 2), ("c", 0, 1)],
    ),
}


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("trap", TRAPS)
def test_the_bounds_of_corels_that_fairness_breaks_are_not_used(trap, policy, tree_alone):
    penalty, truth, *parts = TRAPS[trap]
    rows = [(held, label, group) for group, part in enumerate(parts) for held, label, n in part for _ in range(n)]
    held, y, groups = zip(*rows, strict=True)
    X = pd.DataFrame({name: [int(name in row) for row in held] for name in "abc"})
    params = {"metric": "sp", "epsilon": 0.01, "regularization": penalty, "labels": "majority", "policy": policy}
    model = fit(X, np.array(y), groups, **params)
    assert model.optimal_
    assert model.objective_ == pytest.approx(truth, abs=5e-5)
