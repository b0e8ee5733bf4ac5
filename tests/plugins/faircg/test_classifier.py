import os
import pickle
import signal
import threading
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.estimator_checks import check_estimator

import fairaudit
from fairaudit.errors import InfeasibleError, InputError
from fairaudit.learning import Problem
from fairaudit.metrics import ACCURACY, METRICS, Metric
from fairaudit_plugins.faircg import phases, scip
from fairaudit_plugins.faircg.classifier import FairCG
from support.rule_problems import PAPERS, SETTINGS
from support.rule_sets import Small


def fit(small, **params):
    return FairCG(**PAPERS | params).fit(small.X, small.y, sensitive_features=small.groups)


@pytest.fixture(scope="module")
def german():
    data = fairaudit.load_dataset("german")
    return Small(data.X, data.y.to_numpy(), pd.factorize(data.sensitive_features)[0])


@pytest.mark.parametrize("loss", ["zero_one", "hamming"])
@pytest.mark.parametrize("n_groups", [2, 3])
@pytest.mark.parametrize("metric", [None, *METRICS, Metric("ap", "Accuracy parity", ACCURACY)])
def test_the_rule_set_matches_brute_force(metric, n_groups, loss):
    small = Small.draw(10 + n_groups, n_groups=n_groups)
    best = small.optimum(metric, 0.1, 7, loss == "hamming", [1] if loss == "hamming" else [0, 1])
    params = {"metric": metric, "epsilon": 0.1, "complexity": 7, "loss": loss, "effort": 0.01}
    if np.isinf(best):
        with pytest.raises(InfeasibleError):
            fit(small, **params)
        return
    model = fit(small, **params)
    assert model.objective_ == model.lower_bound_ == best
    assert model.rules_.complexity <= 7
    assert "Proved optimal" in str(model)
    if loss == "zero_one":
        assert (model.predict(small.X) != small.y).sum() == best


@pytest.mark.parametrize("setting", SETTINGS, ids=str)
def test_it_matches_brute_force_under_every_kind_of_limit_with_and_without_enumeration(setting, monkeypatch):
    small = Small.draw(SETTINGS.index(setting), n_groups=4, n_rows=120)
    small.groups[:3] = -1
    best = small.sensible_optimum(setting, 8, 0.25)
    params = {"complexity": 8, "complexity_cost": 0.25}
    proved = setting.learn(FairCG, small.X, small.y, small.groups, effort=0.01, **params)
    monkeypatch.setattr(phases, "list_rules", lambda *_: None)
    walked = setting.learn(FairCG, small.X, small.y, small.groups, effort=0.4, **params)
    if best is None:
        assert proved is walked is None
        return
    assert [proved.objective_, proved.lower_bound_, walked.objective_] == pytest.approx([best] * 3)
    assert (walked.lower_bound_ or 0) <= best + 1e-9
    assert setting.terms.met(small.y, small.groups, proved.decide(small.X))


def test_hamming_objectives_match_or_beat_the_authors_from_one_pool(shared_data):
    rows = pd.read_csv(shared_data / "faircg" / "compas_binary_train_0.csv.gz")
    X, y, race = rows.drop(columns="Y"), rows["Y"], rows["race"]
    pool = FairCG(loss="hamming", **PAPERS).prepare_fit(X, y, sensitive_features=race)
    published = {0.01: (1739, 1676, 1654), 0.05: (1713, 1654, 1629), 1: (1601, 1585, 1569)}
    for epsilon, objectives in published.items():
        for complexity, theirs in zip((10, 20, 50), objectives, strict=True):
            model = FairCG(loss="hamming", epsilon=epsilon, complexity=complexity, **PAPERS)
            model.fit(X, y, sensitive_features=race, prepared=pool)
            met = sum(rule.covers(X).astype(int) for rule in model.rules_.rules)
            assert model.objective_ == (met[y] == 0).sum() + met[~y].sum() <= theirs
            assert model.lower_bound_ <= model.objective_
            # The big-M rows, and so the LP's bound, weaken as C grows.
            assert complexity > 20 or model.lower_bound_ > 0.97 * model.objective_


def test_hamming_loss_bounds_and_reports_its_proxy_as_well_as_the_real_gap(german):
    model = fit(german, loss="hamming", metric="eodds", epsilon=0.03, effort=0.3)
    met = pd.Series(sum(rule.covers(german.X).astype(int) for rule in model.rules_.rules))
    negatives = german.y == 0
    assert model.proxy_gap_ == pytest.approx(np.ptp(met[negatives].groupby(german.groups[negatives]).mean()))
    assert max(model.proxy_gap_, model.gap_) <= 0.03
    assert not model.constant_
    assert "proxy" in str(model)


def test_statistical_parity_on_adult_beats_the_target_on_held_out_rows():
    data = fairaudit.load_dataset("adult")
    train, test = next(StratifiedKFold(2, shuffle=True, random_state=0).split(data.X, data.y))
    model = FairCG(metric="sp", epsilon=0.01, **PAPERS)
    model.fit(data.X.iloc[train], data.y.iloc[train], sensitive_features=data.sensitive_features.iloc[train])
    selected = pd.Series(model.predict(data.X)).iloc[train]
    assert np.ptp(selected.groupby(data.sensitive_features.iloc[train]).mean()) <= 0.01
    assert model.score(data.X.iloc[test], data.y.iloc[test]) > 0.835
    assert model.lower_bound_ is None


def test_rules_predict_the_class_that_is_simpler_to_describe():
    small = Small.draw(0, n_features=6, n_rows=300)
    X = small.X
    small.y[:] = 1 - ((X.x0 & X.x1) | (X.x2 & X.x3) | (X.x4 & X.x5))
    model = fit(small, metric=None, complexity=9)
    assert (model.rules_.label, model.loss_, model.rules_.complexity) == (0, 0, 9)
    forced = fit(small, metric=None, complexity=9, rules_for="positive")
    assert forced.rules_.label == 1
    assert forced.loss_ > 0


def test_no_rule_or_condition_can_go_without_changing_a_prediction(german):
    rules = fit(german, metric="sp", complexity=60, complexity_cost=0, effort=0.1).rules_.rules
    covers = [rule.covers(german.X) for rule in rules]
    for index, rule in enumerate(rules):
        rest = np.any(covers[:index] + covers[index + 1 :], axis=0)
        assert (covers[index] & ~rest).any()
        for condition in rule.conditions:
            wider = replace(rule, conditions=[c for c in rule.conditions if c != condition])
            assert (wider.covers(german.X) & ~rest & ~covers[index]).any()


def test_a_shared_pool_gives_the_same_model_as_a_plain_fit(german):
    pool = FairCG(epsilon=0.5, complexity=4, effort=0.2, **PAPERS).prepare_fit(
        german.X, german.y, sensitive_features=german.groups
    )
    stored = pickle.dumps(pool)
    shared = FairCG(effort=0.2, **PAPERS).fit(german.X, german.y, sensitive_features=german.groups, prepared=pool)
    assert shared.rules_ == fit(german, effort=0.2).rules_
    assert pickle.dumps(pool) == stored


@pytest.mark.parametrize("pricing", ["search", "scip"])
@pytest.mark.parametrize("looks", [0, 3, 30, 100, 200])
def test_stopped_at_any_point_it_returns_a_fair_model_and_a_true_bound(looks, pricing, monkeypatch):
    clock = iter(range(10**9))
    monkeypatch.setattr(Problem, "remaining", lambda _: max(0, looks - next(clock)))
    small = Small.draw(1)
    model = fit(small, metric="sp", epsilon=0.05, complexity=7, loss="hamming", pricing=pricing)
    assert model.gap_ <= 0.05 + 1e-12
    assert (model.lower_bound_ or 0) <= small.optimum("sp", 0.05, 7, True, [1]) <= model.objective_
    assert model.timed_out_ or looks > 3


def test_a_short_time_limit_is_not_all_spent_on_columns(german, monkeypatch):
    clock = iter(range(10**9))
    monkeypatch.setattr(Problem, "remaining", lambda _: max(0, 30 - next(clock)))
    model = fit(german)
    assert model.timed_out_
    assert not model.constant_


def test_ctrl_c_stops_scip():
    rng = np.random.default_rng(0)
    model = scip.new_model(10**9, verbose=False)
    x = [model.addVar(vtype="B") for _ in range(60)]
    for row in rng.integers(100, size=(7, 60)).tolist():  # a market split problem, which takes days
        model.addCons(sum(a * v for a, v in zip(row, x, strict=True)) == sum(row) // 2)
    interrupt = threading.Timer(0.1, os.kill, (os.getpid(), signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        scip.optimize(model, lambda: interrupt.ident is None and interrupt.start())
    assert model.getStatus() == "userinterrupt"


def test_scip_prints_only_when_asked(capfd):
    small = Small.draw(2)
    fit(small, pricing="scip", effort=0.2)
    assert capfd.readouterr().out == ""
    fit(small, verbose=True, effort=0.2)
    assert "SCIP Status" in capfd.readouterr().out


def test_a_planted_rule_is_found_among_many_columns_and_few_rows():
    X = pd.DataFrame(np.random.default_rng(0).integers(5, size=(200, 500))).add_prefix("x")
    y = (X.x7 > 1) & (X.x300 <= 2)
    assert [str(rule) for rule in FairCG(metric=None).fit(X, y).rules_.rules] == ["x7 > 1 and x300 ≤ 2"]


def test_a_rare_label_earns_its_rule():
    X = pd.DataFrame(np.random.default_rng(0).integers(10, size=(600, 6))).add_prefix("x")
    y = (X.x1 == 9) & (X.x2 == 0)
    assert 0 < y.sum() < 10
    assert FairCG(metric=None).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("metric", METRICS)
def test_twelve_groups_get_a_useful_fair_model(metric):
    small = Small.draw(3, n_features=8, n_groups=12, n_rows=6000)
    small.y[:] = (small.X.x0 & small.X.x1) ^ (np.random.default_rng(0).random(6000) < 0.1)
    model = fit(small, metric=metric, epsilon=0.25, effort=0.3)
    assert model.gap_ <= 0.25
    assert model.score(small.X, small.y) > 1 - small.y.mean() + 0.05


def test_columns_that_say_nothing_give_the_majority():
    model = FairCG(metric=None).fit(pd.DataFrame({"a": [1] * 5}), [1, 1, 1, 0, 0])
    assert model.constant_
    assert (model.objective_, model.lower_bound_) == (2, 2)


def test_max_cardinality_bounds_each_rule(german):
    model = fit(german, max_cardinality=2, complexity_cost=0, effort=0.1)
    assert max(len(rule.conditions) for rule in model.rules_.rules) == 2


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("complexity", 1),
        ("complexity", 2.5),
        ("complexity", 10**6),
        ("loss", "hinge"),
        ("rules_for", 1),
        ("pricing", "gurobi"),
        ("effort", 0),
        ("complexity_cost", -1),
        ("max_cardinality", 0),
        ("cuts", "deciles"),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(InputError, match=name):
        fit(Small.draw(0), **{name: value})


def test_it_passes_the_estimator_checks():
    check_estimator(FairCG(metric=None, effort=0.05), on_skip=None)


def test_the_report_shows_its_rules(run, tmp_path):
    options = ["--learner", "faircg", "--metric", "sp", "--epsilon", "0.01", "--folds", "2", "--jobs", "1"]
    options += ["--param", "faircg.effort=0.1"]
    assert run("report", "german", *options).code == 0
    data = fairaudit.load_dataset("german")
    page = (tmp_path / "fairaudit-report.html").read_text()
    assert "otherwise" in page
    assert any(f"{column} {sign} " in page for column in data.X for sign in "=≠≤")
