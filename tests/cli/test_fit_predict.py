import io
import json
from pathlib import Path

import pandas as pd
import pytest

import fairaudit
from support.learners import applicants, gap_by_hand

X, Y, GROUPS = applicants()
PEOPLE = X.assign(id=[f"{i:04}" for i in range(len(X))], outcome=Y.map({0: "refer", 1: "approve"}), group=GROUPS)
ROLES = ("--label", "outcome", "--positive", "approve", "--sensitive", "group")
FIT = ("fit", "people.csv", *ROLES, "--drop", "id", "--learner", "cart")


@pytest.fixture(autouse=True)
def people(tmp_path):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)


def decide(run, rows, *options, **writing):
    rows.to_csv("new.csv", index=False, **writing)
    done = run("predict", "model.json", "new.csv", *options)
    assert done.code == 0, done.err
    return pd.read_csv(io.StringIO(done.out), dtype=str)


def test_fit_predict_and_report_agree_with_python(run):
    done = run(*FIT, "--metric", "sp", "--epsilon", "0.03", "--param", "cart.max_depth=4")
    model = fairaudit.learner("cart", metric="sp", epsilon=0.03, max_depth=4, positive="approve")
    model.fit(X, PEOPLE.outcome, sensitive_features=GROUPS)
    assert done.code == 0 and str(model) in done.out

    decisions = decide(run, PEOPLE.drop(columns=["outcome", "group"]))
    assert decisions["id"].tolist() == PEOPLE["id"].tolist()
    assert decisions["prediction"].tolist() == model.predict(X).tolist()
    assert decisions["rule"].tolist() == model.reasons(X).tolist()
    assert (decisions["score"].astype(float) >= model.threshold_).equals(decisions["prediction"] == "approve")

    assert run("report", "people.csv", *ROLES, "--model", "model.json", "--json", "audit.json").code == 0
    gap = json.loads(Path("audit.json").read_text("utf-8"))["models"][0]["attributes"][0]["gaps"]["sp"]["value"]
    assert gap == pytest.approx(gap_by_hand("sp", Y, decisions["prediction"] == "approve", GROUPS)) and gap <= 0.03


def test_a_row_gets_the_same_decision_in_any_file(run):
    run(*FIT[:-1], "lr", "--metric", "none")
    whole = decide(run, PEOPLE)["score"]
    for rows in (X.branch == "7", X.income.isna(), X.plan.isna(), X.index == 0):
        assert (
            decide(run, PEOPLE[rows].rename(columns=str.upper).iloc[:, ::-1])["score"].tolist() == whole[rows].tolist()
        )


@pytest.mark.parametrize("marker", ["?", "-999"])
def test_the_markers_for_missing_are_remembered(run, marker):
    PEOPLE.to_csv("people.csv", index=False, na_rep=marker)
    assert run(*FIT[:-1], "lr", "--missing", marker).code == 0
    assert decide(run, PEOPLE, na_rep=marker)["score"].equals(decide(run, PEOPLE)["score"])


def test_kept_columns_stay_text_and_are_never_replaced(run):
    run(*FIT)
    decisions = decide(run, PEOPLE.assign(prediction="=1+1"), "--keep", "prediction")
    assert list(decisions) == ["prediction", "model_prediction", "score", "rule"]
    assert set(decisions["prediction"]) == {"'=1+1"}


def test_unlabelled_rows_are_counted_and_cuts_make_the_groups(run):
    X.assign(y=Y.mask(Y.index < 7)).to_csv("people.csv", index=False)
    done = run("fit", "people.csv", "--label", "y", "--sensitive", "income:50", "--learner", "lr")
    assert "no label (7)" in done.err
    model = fairaudit.load_model("model.json")
    assert model.classes_.tolist() == [0, 1] and "income" not in model.feature_names_in_
    assert model.training_["groups"] == ["income ≤ 50", "income > 50"]


def test_confirm_saves_only_a_model_that_passed_on_rows_set_aside(run):
    confirm = ("--metric", "sp", "--confirm", "--jobs", "1", "--learner", "lr", "--epsilon")
    assert run(*FIT, *confirm, "0.02").code == 1 and not Path("model.json").exists()

    many, y, groups = applicants(8000, seed=2)
    many.assign(id=0, outcome=y.map({0: "refer", 1: "approve"}), group=groups).to_csv("people.csv", index=False)
    assert run(*FIT, *confirm, "0.1").code == 0
    model = fairaudit.load_model("model.json")
    new, y, groups = applicants(20_000, seed=3)
    assert model.training_["rows"] < 4010 and not model.constant_
    assert gap_by_hand("sp", y, model.predict(new) == "approve", groups) <= 0.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("fit", "people.csv", "--learner", "cart"), "--label"),
        (("fit", "people.csv", *ROLES[:4], "--learner", "cart"), "--sensitive"),
        (("fit", "people.csv", "--label", "outcome", "--sensitive", "group", "--learner", "cart"), "--positive"),
        ((*FIT, "--epsilon", "0.1", "--epsilon", "0.2"), "one --epsilon"),
        ((*FIT, "--param", "cart.max_depth=2,3"), "one value of max_depth"),
        ((*FIT, "--param", "lr.C=2"), "the learner is 'cart'"),
        ((*FIT[:-1], "sklearn.naive_bayes:GaussianNB"), "cannot be saved"),
        ((*FIT, "-o", "people.csv"), "would be overwritten"),
        (("predict", "absent.json", "people.csv"), "Cannot read the model"),
        (("predict", "people.csv", "model.json"), "not a model file"),
        (("predict", "model.json", "german"), "needs the column 'income'"),
        (("predict", "model.json", "people.csv", "-o", "model.json"), "would be overwritten"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_the_model_whole(run, arguments, message):
    before = (Path(__file__).parents[1] / "fixtures" / "models" / "cart-format1.json").read_bytes()
    Path("model.json").write_bytes(before)
    done = run(*arguments)
    assert done.code == 2 and message in done.err and len(done.err.splitlines()) == 1
    assert Path("model.json").read_bytes() == before


def test_predict_reads_markers_and_spellings_as_fit_did(run):
    PEOPLE.to_csv("people.csv", index=False, na_rep="n/a", columns=PEOPLE.columns.drop("plan"))
    assert run(*FIT).code == 0
    assert decide(run, PEOPLE.drop(columns="plan"), na_rep="n/a")["prediction"].equals(
        decide(run, PEOPLE)["prediction"]
    )

    PEOPLE.to_csv("people.csv", index=False)
    assert "plan" in run(*FIT[:-1], "faircg").out
    shouted = PEOPLE.assign(plan=PEOPLE["plan"].str.upper())
    assert decide(run, shouted)["rule"].equals(decide(run, PEOPLE)["rule"])


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y %H:%M", "%Y/%m/%d", "%d %b %Y", "%B %d, %Y"])
def test_dates_whose_order_the_column_settles_give_the_clean_model(run, form):
    clean = run(*FIT[:-1], "lr").out
    PEOPLE.to_csv("people.csv", index=False, date_format=form)
    assert "joined" in clean and run(*FIT[:-1], "lr").out == clean


def test_a_column_that_numbers_the_rows_is_not_learnt_from(run):
    ordered = PEOPLE.sort_values("outcome").assign(row=range(400), personId=range(0, 1200, 3), paid=range(800, 0, -2))
    ordered.to_csv("people.csv", index=False)
    done = run(*FIT)
    assert {"row", "personId"} <= {one.column for one in fairaudit.load_model("model.json").withheld_}
    assert "personId" in done.out
