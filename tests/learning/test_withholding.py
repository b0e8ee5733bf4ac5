"""What a model may not read: the groups, values that give them away, identifiers and leaks."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import fairaudit
from fairaudit.columns.identifiers import is_identifier
from fairaudit.learning import read_training
from support.learners import SHIPPED, Sound, applicants

X, Y, GROUPS = applicants(1200)
RNG = np.random.default_rng(0)


def fitted(features, y=Y, **params):
    return Sound(metric="sp", epsilon=0.3, **params).fit(features, y, sensitive_features=GROUPS)


def found(**columns):
    return {one.column: one for one in read_training(X.assign(**columns), Y, sensitive_features=GROUPS).findings}


@pytest.fixture(scope="module")
def adult():
    data = fairaudit.load_dataset("adult")
    return data.X[:4000], data.y[:4000], data.sensitive_features[:4000]


@pytest.mark.parametrize("learner", [*SHIPPED, Sound, HistGradientBoostingClassifier(max_iter=15)])
def test_exchanging_husband_and_wife_changes_no_decision(adult, learner):
    X, y, sex = adult
    model = fairaudit.learner(learner, metric="sp", epsilon=0.05, holds_on="training")
    model.fit(X.assign(sex=sex), y, sensitive_features=sex)
    exchanged = X.assign(relationship=X["relationship"].replace({"Husband": "Wife", "Wife": "husband "}))
    assert np.array_equal(model.predict(exchanged), model.predict(X)) and not model.constant_
    assert "Husband and Wife in relationship as one value, since the difference gives away sex" in str(model)
    assert "sex, which is a sensitive column" in str(model)


def test_allowed_proxies_are_read_and_marked(adult):
    X, y, sex = adult
    model = fairaudit.learner("lr", metric="sp", epsilon=0.05, allow_proxies=True).fit(X, y, sensitive_features=sex)
    wives = X[X["relationship"] == "Wife"]
    assert (model.predict(wives) != model.predict(wives.assign(relationship="Husband"))).mean() > 0.3
    assert "relationship = Wife  [relationship gives away sex]" in str(model)
    assert "It reads relationship, which gives away sex." in model.notes_ and not model.withheld_


@pytest.mark.parametrize("rows", [30, 1200])
@pytest.mark.parametrize("copy", [GROUPS, GROUPS.map({"a": 1, "b": 2}), (GROUPS == "a") * 30 + RNG.random(1200)])
def test_the_group_is_left_out_under_any_name_and_is_not_needed_to_predict(copy, rows):
    model = Sound(metric="sp").fit(X.assign(other=copy)[:rows], Y[:rows], sensitive_features=GROUPS[:rows].to_numpy())
    assert [(one.column, one.kind, one.whole) for one in model.withheld_] == [("other", "sensitive", True)]
    assert np.array_equal(model.predict(X[:rows]), model.predict(X.assign(other=copy)[:rows]))


def test_columns_without_names_keep_their_places():
    matrix = np.c_[GROUPS == "a", X["income"].fillna(50)]
    model, alone = fitted(matrix), fitted(matrix[:, 1:])
    assert model.n_features_in_ == 2 and np.array_equal(model.predict(matrix), alone.predict(matrix[:, 1:]))


def test_your_own_prediction_is_left_out_but_not_the_feature_that_it_rests_on():
    decided = X["income"] > 55
    rows = X.assign(old=decided.map({True: "hire", False: "reject"}))
    model = Sound(metric="sp").fit(rows, Y, sensitive_features=GROUPS, y_pred=decided.to_numpy())
    assert list(map(str, model.withheld_)) == ["old, which is your own prediction"]


def test_one_telling_value_is_pooled_with_another_and_no_absence_betrays_it():
    college = np.where((GROUPS == "a") & (RNG.random(1200) < 0.3), "Vassar", RNG.choice(list("pqr"), 1200))
    pool = found(college=college)["college"].values
    assert pool[0] == "Vassar" and len(pool) == 2
    model = fitted(X.assign(college=college), Y | (college == "Vassar"))
    assert np.array_equal(*(model.predict_proba(X.assign(college=value)) for value in pool))


def test_a_telling_tail_of_a_number_is_capped_and_two_tails_leave_it_out():
    spread = RNG.normal(size=1200)
    tenure = np.where(GROUPS == "a", RNG.uniform(0, 40, 1200), RNG.uniform(0, 20, 1200))
    findings = found(tenure=tenure, height=spread + 3 * (GROUPS == "a"))
    low, high = findings["tenure"].span
    assert findings["height"].whole and 10 < low < 20 and high is None
    model = fitted(X.assign(tenure=tenure), tenure > 15)
    assert np.array_equal(*(model.predict_proba(X.assign(tenure=years)) for years in (20, 39)))


def test_noise_and_ordinary_differences_are_left_alone():
    noise = {f"code{k}": RNG.integers(k, size=1200).astype(str) + "x" for k in (2, 10, 40, 90)}
    assert found(shifted=RNG.normal(size=1200) + (GROUPS == "a"), **noise) == {}


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("id", [*range(399), 7], True),
        ("ssn", RNG.integers(10**7, 10**9, 400), True),
        ("phone", RNG.integers(10**9, 10**10, 400).astype(float), True),
        ("patient_nbr", RNG.integers(10**6, size=150).repeat(RNG.integers(1, 6, 150)), True),
        ("CustomerID", np.arange(30).repeat(3), True),
        ("applicant", RNG.permutation(500)[:400], True),
        ("token", [f"k{i}" for i in range(150)] * 3, True),
        ("anything", RNG.integers(10**9, 10**10, 400), True),
        ("branch_id", RNG.integers(25, size=400), False),
        ("income", RNG.integers(20_000, 90_000, 400), False),
        ("credit_score", RNG.integers(300, 850, 400), False),
        ("created_at", RNG.integers(1_600_000_000, 1_700_000_000, 400), False),
        ("phone_calls", RNG.integers(300, size=400), False),
        ("paid", RNG.random(400), False),
        ("remark", [f"the {i}th of many long remarks" for i in range(400)], False),
    ],
)
def test_identifiers_are_told_from_measurements(name, values, expected):
    assert is_identifier(pd.Series(values, name=name)) is expected


def test_a_label_is_not_learnt_from_an_identifier_unless_it_is_asked_for():
    rows, y = X.assign(id=[*range(1199), 7]), np.arange(1200) > 600
    model = fairaudit.learner("cart", metric=None, max_depth=2).fit(rows, y)
    assert model.score(X, y) < 0.6 and "id, which is an identifier. To train on it, give keep_features=['id']" in str(
        model
    )
    assert model.set_params(keep_features=["id"]).fit(rows, y).score(rows, y) > 0.99
    assert "[id is an identifier]" in str(model)


def test_a_persons_rows_share_a_fold_in_any_order_of_the_rows():
    copies = X.assign(id=np.arange(1200), y=Y, group=GROUPS).loc[np.arange(300).repeat(3)]
    folds = []
    for rows in (copies, copies.sample(frac=1, random_state=0)):
        read = read_training(rows.drop(columns=["y", "group"]), rows["y"], sensitive_features=rows["group"])
        folds.append(pd.Series(read.folds(5, 0)).groupby(rows["id"].to_numpy()).agg(set))
    assert folds[0].map(len).eq(1).all() and folds[0].equals(folds[1])
    assert folds[0].map(min).value_counts().tolist() == [60] * 5


@pytest.mark.parametrize("leak", [X["joined"].where(Y == 1), Y.map({0: "open", 1: "closed"}), Y + RNG.random(1200)])
def test_a_column_that_restates_the_label_is_found_when_asked(leak):
    findings = read_training(X.assign(ended=leak), Y, leaks=True).findings
    assert list(map(str, findings)) == ["ended, which restates repaid"]
    assert not read_training(X.assign(ended=leak), Y).findings


def test_with_nothing_left_to_read_the_error_says_how_to_have_it_back():
    with pytest.raises(fairaudit.InputError, match=r"No column is left.*allow_proxies=True"):
        fitted(GROUPS.to_frame())
    assert fitted(GROUPS.to_frame(), allow_proxies=True).proxies_
