"""A model's SQL, run in two databases, gives what predict does."""

import sqlite3

import duckdb
import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier

import fairaudit
from fairaudit.learning import model_file, unchecked_inputs
from support.learners import CannotBeSaved, LearnsNothing, applicants

JOBS = ["O'Neil & Co", 'say "when"', "Éclair", "back\\slash", "'); DROP TABLE t; --", "7"]


def awkward(rows, seed):
    """Every kind of column with holes, odd names and values, and values that give the group away."""
    X, y, groups = applicants(rows, seed)
    rng = np.random.default_rng([seed, 1])
    job, answer = rng.choice(JOBS, rows), rng.choice(["Yes", "no", "maybe"], rows)
    X = X.assign(
        role=np.where(rng.random(rows) < 0.4, np.where(groups == "a", "Wife", "Husband"), "Single"),
        years=np.where(groups == "a", rng.uniform(0, 40, rows), rng.uniform(0, 20, rows)),
        joined=X["joined"] + pd.to_timedelta(rng.integers(86_400, size=rows), unit="s"),
        owner=X["owner"].astype("boolean"),
        answer=answer,
        **{'my "job"; --': job},
    )
    merit = 2 * y + np.isin(job, JOBS[::2]) + (answer == "Yes") + (X["role"] == "Single") + X["owner"] + X["years"] / 15
    holes = ["joined", "owner", "answer", 'my "job"; --']
    X[holes] = X[holes].mask(rng.random((rows, 4)) < 0.08)
    return X, np.where(merit > 3.6, "it's a yes", "no"), groups


def run_both(sql, X):
    with duckdb.connect() as connection:
        yield [row[0] for row in connection.execute(f"SELECT {sql} FROM X").fetchall()]
    connection = sqlite3.connect(":memory:")
    X.to_sql("t", connection)
    yield [row[0] for row in connection.execute(f"SELECT {sql} FROM t").fetchall()]
    connection.close()


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize(
    ("learner", "params"),
    [("cart", {}), ("lr", {}), ("boost", {"max_iter": 30}), (RandomForestClassifier(3, max_depth=9), {})],
)
def test_the_sql_equals_predict(learner, params, seed):
    X, y, groups = awkward(900, seed)
    model = fairaudit.learner(learner, metric="sp", epsilon=0.2, positive="it's a yes", holds_on="training", **params)
    model.fit(X, y, sensitive_features=groups)
    assert {one.column for one in model.withheld_} == {"role", "years"}
    new = awkward(500, seed + 10)[0]
    new.loc[::7, "plan"], new.loc[::5, "role"], new.loc[::9, "answer"] = "gold", " WIFE ", "Y"
    new.loc[::11, "branch"], new.loc[::13, 'my "job"; --'], new.loc[::17, "years"] = "  ", "ÉCLAIR", np.nan
    with unchecked_inputs():
        expected = model.predict(new).tolist()
    sql = model_file.loads(model_file.dumps(model), "it").to_sql()
    assert len(set(expected)) == 2 and list(run_both(sql, new)) == [expected] * 2


def test_a_regression_of_very_many_terms_is_not_too_deep():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(40, 1100))).add_prefix("c")
    model = fairaudit.learner("lr", metric=None).fit(X, X["c0"] > 0)
    assert list(run_both(model.to_sql(), X)) == [model.predict(X).tolist()] * 2


def test_a_constant_is_sql_too():
    X = pd.DataFrame({"same": [1] * 5})
    assert list(run_both(fairaudit.learner("cart", metric=None).fit(X, [1, 1, 1, 2, 2]).to_sql(), X)) == [[1] * 5] * 2


@pytest.mark.parametrize("learner", [CannotBeSaved, LearnsNothing, "sklearn.naive_bayes:GaussianNB"])
def test_a_model_whose_decisions_sql_would_not_give_is_refused(learner):
    X, y, _ = applicants()
    with pytest.raises(fairaudit.InputError, match="cannot be written as SQL"):
        fairaudit.learner(learner, metric=None).fit(X, y).to_sql()
