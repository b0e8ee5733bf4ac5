"""What both rule learners promise of the model that a user gets."""

import json
import re
import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.errors import InfeasibleError

QUICK = {"faircg": {"effort": 0.2}, "faircorels": {"max_moves": 1500, "max_antecedents": 200}}
BOTH = pytest.mark.parametrize("name", QUICK)


def loans(seed, rows=900):
    """Middling incomes repay best, and one group has more bankruptcies, so unbridled rules turn both round."""
    rng = np.random.default_rng(seed)
    group = rng.random(rows) < 0.4
    X = pd.DataFrame(
        {
            "income": np.where(rng.random(rows) < 0.1, np.nan, rng.normal(50, 15, rows).round(3)),
            "bankrupt": (rng.random(rows) < 0.1 + 0.3 * group).astype(int),
            "owner": rng.random(rows) < 0.5,
            'job "now"': rng.choice(["O'Neil's", "01", "1", "Clerk", None], rows),
            "insured": rng.choice(["Y", "N"], rows),
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(1500, size=rows), "D"),
        }
    )
    score = 2 - abs(X["income"].fillna(20) - 55) / 8 - 2 * X["bankrupt"] + X["owner"] + (X["insured"] == "Y")
    score += 2 * (X['job "now"'] == ["01", "O'Neil's"][seed % 2]) - 1.5 * (X["since"] > "2023-01-01")
    return X, np.where(score + rng.normal(size=rows) > 1, "yes", "no"), np.where(group, "b", "a")


def fit(name, data, **params):
    model = fairaudit.learner(name, **{"metric": "sp", "holds_on": "training", **QUICK[name], **params})
    return model.fit(data[0], data[1], sensitive_features=data[2])


@BOTH
@pytest.mark.parametrize("seed", range(2))
def test_a_monotone_model_never_moves_the_wrong_way(name, seed):
    data, X = loans(seed), loans(9)[0]
    ways = {"income": 1, "bankrupt": -1, "owner": 1, "since": -1}
    more = {
        "income": X["income"] * 1.5,
        "bankrupt": X["bankrupt"] + 1,
        "owner": True,
        "since": X["since"] + pd.Timedelta(days=400),
    }

    def moves(model):
        before = model.predict(X) == "yes"
        after = {column: model.predict(X.assign(**{column: more[column]})) == "yes" for column in ways}
        return set(np.concatenate([ways[column] * (after[column].astype(int) - before) for column in ways]))

    assert -1 in moves(fit(name, data, labels="free"))
    assert moves(fit(name, data, labels="free", monotone=ways)) == {0, 1}


@pytest.mark.parametrize(("name", "params"), [*((name, {}) for name in QUICK), ("faircorels", {"n_estimators": 4})])
@pytest.mark.parametrize("seed", range(2))
@pytest.mark.filterwarnings("ignore:Of 900 rows")
def test_the_sql_equals_predict_in_duckdb_and_sqlite(name, params, seed):
    model, X = fit(name, loans(seed), epsilon=0.2, **params), loans(7)[0]
    X.loc[:99, "insured"], X.loc[100:149, 'job "now"'] = " yes", "unseen"
    X = X.astype({"owner": "boolean", "bankrupt": "Int64"}).mask(np.random.default_rng(0).random(X.shape) < 0.05)
    query, lite = f"SELECT {model.to_sql()} FROM X", sqlite3.connect(":memory:")
    X.to_sql("X", lite)
    assert len(set(model.predict(X))) == 2
    for rows in (duckdb.sql(query).fetchall(), lite.execute(query).fetchall()):
        assert [row[0] for row in rows] == model.predict(X).tolist()
    lite.close()


@BOTH
def test_by_default_each_rule_decides_enough_rows_and_gives_their_majoritys_label(name):
    data = loans(0)
    model = fit(name, data, epsilon=0.005)
    assert np.bincount(model.rules_.apply(data[0])).min() >= 21
    assert (model.rules_.table()["precision"] >= 0.5).all()
    assert "sp gap ≤ 0.005; majority labels; at least 21 rows to a rule;" in str(model)
    assert np.bincount(fit(name, data, min_rule_rows=150).rules_.apply(data[0])).min() >= 150


@BOTH
def test_the_table_marks_a_condition_that_runs_against_its_features_trend(name, tmp_path):
    X = pd.DataFrame({"income": np.tile(np.arange(10), 100), "region": np.repeat(["north", "south"], [800, 200])})
    y = np.where(X["region"] == "north", X["income"] > 4, X["income"] <= 2)
    model = fairaudit.learner(name, metric=None, **QUICK[name]).fit(X, y)
    fairaudit.save_model(model, tmp_path / "model.json")
    rules = fairaudit.load_model(tmp_path / "model.json").rules_
    assert (rules.predict(X) == y).all()
    for rule, marked in zip(rules.rules, rules.table()["against_trend"], strict=False):
        wrong_way = [c for c in rule.conditions if c.column == "income" and (c.operator == ">") != rule.label]
        assert [words for words in marked.split(", ") if "income" in words] == [str(c) for c in wrong_way]
    assert re.search(r"\(against its trend: .*income", str(model))


@BOTH
def test_the_table_marks_a_proxy_that_was_allowed_and_shows_no_group_of_one(name):
    X, y, groups = loans(0)
    X["role"], y = np.where(groups == "a", "Husband", "Wife"), np.where(groups == "a", y, "no")
    groups[0] = "c"
    model = fit(name, (X, y, groups), epsilon=1, allow_proxies=True)
    table, rows = model.rules_.table(), model.describe().rows
    reads = table["rule"].str.contains("role").tolist()
    assert any(reads) and table["proxies"].str.startswith("role ").tolist() == reads
    assert ["[role " in row[0] for row in rows] == reads
    assert model.rules_.group_names == ("a", "b")


@BOTH
def test_a_rare_label_is_selected_at_the_share_asked_for_or_by_its_weight(name):
    X, y, groups = loans(1, 3000)
    y = (y == "yes") & (np.random.default_rng(0).random(3000) < 0.1)
    assert fit(name, (X, y, groups)).constant_
    picked = fit(name, (X, y, groups), top=0.2, metric="impact", epsilon=0.2).predict(X)
    assert 0.19 <= picked.mean() <= 0.2 and y[picked].mean() > 1.5 * y.mean()
    weighed = fit(name, (X, y, groups), class_weight="balanced")
    assert weighed.predict(X)[y].mean() > 0.6
    assert "against its majority" not in str(weighed)


@BOTH
def test_a_share_that_no_rule_selects_is_refused_with_advice(name):
    X = pd.DataFrame({"flag": [0, 1] * 50})
    with pytest.raises(InfeasibleError, match=r"No rule .* selecting 20%.* change top"):
        fairaudit.learner(name, metric=None, top=0.2).fit(X, np.arange(100) % 3 == 0)


@BOTH
def test_a_model_file_holds_no_one_persons_value(name):
    X = pd.DataFrame({"pay": np.arange(200) * 7 + 30_001, "job": ["mayor", *["a", "b"] * 99, "a"]})
    y = (X["pay"] > 30_680) | (X["job"] == "mayor")
    model = fairaudit.learner(name, metric=None, min_rule_rows=1, keep_features=["pay"], **QUICK[name])
    state = model.fit(X, y).get_state()
    assert model.score(X, y) == 0.995
    assert not any(str(value) in json.dumps(state) for value in [*X["pay"], "mayor"])


@pytest.mark.parametrize(
    ("name", "brief"), [("faircg", {"effort": 0.01}), ("faircorels", {"max_moves": 10, "max_nodes": 0})]
)
def test_a_brief_search_goes_on_from_a_looser_model(name, brief):
    X, y, groups = data = loans(0, 3000)
    loose = fit(name, data, metric="eopp", epsilon=1)
    model = fairaudit.learner(name, epsilon=0.9 * loose.gap_, holds_on="training", **brief)
    prepared = model.prepare_fit(X, y, sensitive_features=groups)
    cold, warm = (
        model.fit(X, y, sensitive_features=groups, prepared=p).objective_ for p in (prepared, prepared.after(loose))
    )
    assert warm < cold
