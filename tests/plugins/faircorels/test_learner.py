import signal
import sys

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import check_estimator

import fairaudit
from fairaudit.errors import InfeasibleError, InputError
from fairaudit_plugins.faircorels import tree
from fairaudit_plugins.faircorels.learner import FairCorels
from support.rule_lists import is_fair, named, random_problem
from support.rule_problems import PAPERS

QUICK = {"max_moves": 300, "max_nodes": 2000}


@pytest.fixture(scope="module")
def german():
    data = fairaudit.load_dataset("german")
    return data.X, data.y, data.sensitive_features


def fit(data, **params):
    return FairCorels(**PAPERS | params).fit(data[0], data[1], sensitive_features=data[2])


def test_it_passes_scikit_learns_checks():
    check_estimator(FairCorels(metric=None, max_moves=200, max_nodes=200, max_antecedents=50), on_skip=None)


def test_groups_are_routed_through_a_pipeline_and_a_grid_search(german):
    X, y, groups = german
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(
            FunctionTransformer(), FairCorels(metric="sp", epsilon=0.02, holds_on="training", **QUICK)
        )
        grid = GridSearchCV(pipeline, {"faircorels__max_rules": [1, 3]}, cv=2, error_score="raise")
        grid.fit(X, y, sensitive_features=groups)
    assert is_fair("sp", 0.02, y, pd.factorize(groups)[0], grid.predict(X))


@pytest.mark.filterwarnings("ignore:Of 2 rows")
def test_the_printed_rule_is_in_the_users_words():
    X = pd.DataFrame({"plan": ["plus", "basic", "free", None] * 10, "id": [f"u{i}" for i in range(40)]})
    y = np.where(X["plan"] == "plus", "grant", "deny")
    model = FairCorels(metric=None, negations=False).fit(X, y)
    assert str(model.rules_) == "if plan = plus then grant\nelse deny"
    assert "Proved optimal" in str(model)
    new = pd.DataFrame({"plan": ["plus", "gold"], "id": ["a", "b"]})
    assert model.predict(new).tolist() == ["grant", "deny"]
    assert model.reasons(new).tolist() == ["rule 1: plan = plus", "no rule applies"]


def test_a_seed_gives_one_model_on_any_number_of_threads_and_with_shared_preparation(german, monkeypatch):
    monkeypatch.setattr(tree, "_LEAST_SHARE", 1)
    params = {"metric": "eodds", "max_moves": 3100, "max_nodes": 100_000, "max_antecedents": 200}
    learner = FairCorels(**PAPERS | params | {"epsilon": 0.5})
    prepared = learner.prepare_fit(*german[:2], sensitive_features=german[2])
    shared = FairCorels(**PAPERS | params).fit(*german[:2], sensitive_features=german[2], prepared=prepared)
    assert (
        fit(german, n_jobs=1, **params).get_state() == fit(german, n_jobs=5, **params).get_state() == shared.get_state()
    )


def test_the_search_alone_gives_one_model_on_any_number_of_threads(german, monkeypatch):
    monkeypatch.setattr(tree, "_LEAST_SHARE", 1)
    params = {"metric": "sp", "max_moves": 0, "max_nodes": 100_000, "max_antecedents": 60}
    assert fit(german, n_jobs=1, **params).get_state() == fit(german, n_jobs=3, **params).get_state()


def test_a_search_that_was_cut_short_says_so(german):
    model = fit(german, metric="sp", max_antecedents=300, max_rules=3, **QUICK)
    assert not model.optimal_
    assert 0 < model.lower_bound_ < model.objective_
    assert len(model.rules_) <= 3
    assert "Not proved optimal" in str(model)
    assert f"{model.n_antecedents_} most promising antecedents" in str(model)


def test_rules_keep_to_the_cardinality_support_and_labels_asked_for(german):
    model = fit(german, max_cardinality=3, min_support=0.1, labels="majority", **QUICK)
    assert max(len(rule.conditions) for rule in model.rules_.rules) == 3
    assert min(rule.covers(german[0]).mean() for rule in model.rules_.rules) >= 0.1
    assert not model.rules_.table()["against_majority"].any()


def test_the_default_penalty_grows_as_the_table_shrinks_but_not_in_the_papers_setting():
    def penalty(rows, **params):
        X, y, _ = random_problem(0, 2, rows=rows)
        return FairCorels(metric=None, **QUICK, **params).fit(X, y).regularization_

    assert [penalty(10_000), penalty(2000), penalty(400), penalty(400, **PAPERS)] == [0.001, 0.004, 0.02, 0.001]


def test_with_no_time_it_returns_a_constant_and_calls_it_that(german):
    model = fit(german, time_limit=0, max_moves=1e12, max_nodes=1e12)
    assert model.constant_
    assert not model.optimal_
    assert "constant classifier" in str(model)


def test_no_usable_column_gives_the_optimal_constant():
    model = FairCorels(metric=None).fit(pd.DataFrame({"same": [1, 1, 1]}), [0, 1, 1])
    assert (str(model.rules_), model.optimal_) == ("always 1", True)


def test_an_impossible_constraint_is_proved_so():
    X, y = pd.DataFrame({"x": [0, 1] * 4}), [1, 1, 1, 1, 0, 0, 0, 0]
    with pytest.raises(InfeasibleError, match=r"No rule list .* cuae gap .* raise epsilon"):
        FairCorels(metric="cuae").fit(X, y, sensitive_features=list("AAAABBBB"))


def test_many_groups_are_all_held_to_the_constraint():
    X, y, groups = random_problem(1, 40, rows=4000, columns=8)
    model = fit((X, y, named(groups)), metric="sp", epsilon=0.4, **QUICK)
    assert not model.constant_
    assert is_fair("sp", 0.4, y, groups, model.predict(X))


@pytest.mark.parametrize("n_estimators", [1, 4])
def test_a_saved_model_predicts_and_prints_the_same(german, n_estimators, tmp_path):
    model = fit(german, n_estimators=n_estimators, epsilon=0.2, max_antecedents=200, **QUICK)
    fairaudit.save_model(model, tmp_path / "model.json")
    loaded = fairaudit.load_model(tmp_path / "model.json")
    assert str(loaded) == str(model)
    assert (loaded.predict_proba(german[0]) == model.predict_proba(german[0])).all()
    assert (loaded.predict_proba(german[0]).argmax(axis=1) == model.predict(german[0])).all()


@pytest.mark.parametrize(("metric", "epsilon"), [("sp", 0.01), ("eodds", 0.03), ("pp", 0.02)])
def test_the_bagged_vote_is_a_majority_and_meets_the_constraint(german, metric, epsilon):
    X, y, groups = german
    model = fit(german, metric=metric, epsilon=epsilon, n_estimators=5, max_antecedents=200, **QUICK)
    members = model.rules_.members
    assert len(members) == 5
    assert len(set(map(str, members))) > 2
    assert (model.predict(X) == (sum(member.predict(X) for member in members) >= 3)).all()
    assert is_fair(metric, epsilon, y, pd.factorize(groups)[0], model.predict(X))
    assert (model.optimal_, model.lower_bound_) == (False, None)


@pytest.mark.parametrize(
    "bad",
    [{"policy": "best"}, {"labels": "any"}, {"cuts": 10}, {"min_support": 5}, {"regularization": -1}, {"n_jobs": 0}],
)
def test_a_bad_parameter_is_named(german, bad):
    with pytest.raises(InputError, match=next(iter(bad))):
        fit(german, **bad)


@pytest.mark.skipif(sys.platform == "win32", reason="It needs an interval timer.")
@pytest.mark.parametrize("endless", ["max_moves", "max_nodes"])
def test_an_interrupt_ends_an_endless_search(german, endless):
    fit(german, **QUICK)
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.4)
    try:
        with pytest.raises(KeyboardInterrupt):
            fit(german, n_jobs=2, **QUICK | {endless: 1e15})
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_compas_small_is_proved_optimal_at_no_more_than_the_authors_objective(shared_data):
    rows = pd.read_csv(shared_data / "rule_matrices" / "compas_small.csv.gz")
    data = rows.iloc[:, 2:-1], rows.iloc[:, -1], rows.iloc[:, 0]
    model = fit(
        data,
        metric="sp",
        epsilon=0.02,
        labels="majority",
        max_cardinality=1,
        negations=False,
        min_support=0,
        max_rules=None,
    )
    assert model.optimal_
    assert round(model.objective_, 5) <= 0.44576
