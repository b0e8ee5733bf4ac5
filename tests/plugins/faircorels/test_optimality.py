import numpy as np
import pandas as pd
import pytest

from fairaudit.errors import InfeasibleError
from fairaudit_plugins.faircorels import frontier
from fairaudit_plugins.faircorels.frontier import POLICIES
from fairaudit_plugins.faircorels.learner import FairCorels
from support.rule_lists import conjunctions, is_fair, named, optimum, random_problem, shortest_lists

METRICS = ["sp", "pp", "pe", "eopp", "eodds", "cuae"]
OWN_COLUMNS = {"max_cardinality": 1, "negations": False, "min_support": 0}


def fit(X, y, groups, **params):
    """The fitted model, or None if it finds no fair list. With no annealing, the search does all the work."""
    try:
        model = FairCorels(**{**OWN_COLUMNS, "max_moves": 0, **params}).set_params(
            allow_proxies=True, holds_on="training"
        )
        return model.fit(X, y, sensitive_features=named(groups))
    except InfeasibleError:
        return None


@pytest.mark.parametrize("labels", ["free", "majority"])
@pytest.mark.parametrize("n_groups", [2, 3])
@pytest.mark.parametrize("metric", METRICS)
def test_every_search_order_equals_brute_force_and_never_overstates_its_bound(metric, n_groups, labels):
    for case, (epsilon, penalty, max_rules) in enumerate([(0.05, 0.005, None), (0.12, 0.0, 3), (0.25, 0.02, None)]):
        X, y, groups = random_problem(100 * METRICS.index(metric) + 10 * n_groups + case, n_groups)
        lists = shortest_lists(X.to_numpy(bool).T, y, labels == "majority", max_rules or 4)
        truth = optimum(lists, y, groups, metric, epsilon, penalty)
        params = {
            "metric": metric,
            "epsilon": epsilon,
            "regularization": penalty,
            "labels": labels,
            "max_rules": max_rules,
        }
        for index, policy in enumerate(POLICIES):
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
    lists = shortest_lists(conjunctions(X, 2, min_rows=9), y, labels == "majority", 2)
    truth = optimum(lists, y, groups, metric, 0.1, 0.005)
    params = {"metric": metric, "epsilon": 0.1, "regularization": 0.005, "labels": labels, "max_rules": 2}
    params |= {"max_cardinality": 2, "negations": True, "min_support": 0.15}
    searched = fit(X, y, groups, **params)
    assert searched.n_antecedents_ == len(conjunctions(X, 2, min_rows=9))
    assert searched.all_antecedents_
    assert searched.objective_ == pytest.approx(truth)
    assert fit(X, y, groups, max_moves=3000, max_nodes=0, **params).objective_ == pytest.approx(truth)


@pytest.mark.parametrize("policy", POLICIES)
def test_a_full_queue_and_a_forgetful_map_keep_the_bound_true(policy, monkeypatch):
    monkeypatch.setattr(frontier, "QUEUE_BYTES", 200)
    monkeypatch.setattr(frontier, "MAP_ENTRIES", 4)
    proved = []
    for seed in range(4):
        X, y, groups = random_problem(seed, 2, rows=90, columns=5)
        truth = optimum(shortest_lists(X.to_numpy(bool).T, y, False, 3), y, groups, "sp", 0.02, 0.002)
        model = fit(X, y, groups, metric="sp", epsilon=0.02, regularization=0.002, max_rules=3, policy=policy)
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
def test_the_bounds_of_corels_that_fairness_breaks_are_not_used(trap, policy):
    penalty, truth, *parts = TRAPS[trap]
    rows = [(held, label, group) for group, part in enumerate(parts) for held, label, n in part for _ in range(n)]
    held, y, groups = zip(*rows, strict=True)
    X = pd.DataFrame({name: [int(name in row) for row in held] for name in "abc"})
    params = {"metric": "sp", "epsilon": 0.01, "regularization": penalty, "labels": "majority", "policy": policy}
    model = fit(X, np.array(y), groups, **params)
    assert model.optimal_
    assert model.objective_ == pytest.approx(truth, abs=5e-5)
