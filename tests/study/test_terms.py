"""The learners' parameters, as flags, keywords and keys of a plan."""

from pathlib import Path

import numpy as np
import pytest

import fairaudit
from support.learners import Sound, applicants

X, Y, GROUPS = applicants(600)
ROLES = ("people.csv", "--label", "y", "--sensitive", "group")
TERMS = {
    "constraints": {"impact": 0.4, "eopp": 0.3},
    "holds_on": "training",
    "allow_proxies": True,
    "monotone": {"income": 1},
    "class_weight": {"1": 2.0},
    "top": 0.4,
    "favorable": "negative",
    "intersection": False,
}
FLAGS = (
    "--constraints impact=0.4,eopp=0.3 --holds-on training --allow-proxies --monotone Income=up --class-weight 1=2 "
    "--top 40% --favorable negative --no-intersection"
)


class Told(Sound):
    supports = ("monotone", "class_weight")
    heard = []  # noqa: RUF012

    def learn(self, problem):
        self.heard.append({name: getattr(self, name) for name in TERMS})
        super().learn(problem)


@pytest.fixture(autouse=True)
def people(tmp_path):
    X.assign(y=Y, group=GROUPS).to_csv(tmp_path / "people.csv", index=False)


def test_fit_gives_the_model_that_python_gives_on_the_same_terms(run):
    done = run("fit", *ROLES, "--learner", "faircg", "--min-rule-rows", "40", *FLAGS.split())
    model = fairaudit.learner("faircg", min_rule_rows=40, **TERMS).fit(X, Y, sensitive_features=GROUPS)
    saved = fairaudit.load_model("model.json")
    assert done.code == 0 and np.array_equal(saved.predict(X), model.predict(X))
    assert {name: getattr(saved, name) for name in TERMS} == TERMS and saved.min_rule_rows == 40


def test_a_study_tells_every_learner_and_its_plan_repeats_it(run):
    Told.heard.clear()
    study = fairaudit.compare(X, Y, sensitive_features=GROUPS, learners=[Told], folds=2, jobs=1, **TERMS)
    assert TERMS in Told.heard and all(one | {"constraints": TERMS["constraints"]} == TERMS for one in Told.heard)
    assert study.predictions.mean().between(0.33, 0.45).all()

    Path("plan.toml").write_text("top = 240\nconstraints = {impact = 0.3}\nholds-on = 'training'\nlearner = 'faircg'")
    planned = fairaudit.audit_file("people.csv", config="plan.toml", label="y", sensitive="group", folds=2, jobs=1)
    chosen = planned.model("faircg ε=0.3").predict(X)
    rates = [chosen[group == GROUPS].mean() for group in "ab"]
    assert 0.38 <= chosen.mean() <= 0.4 and min(rates) >= 0.7 * max(rates)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--constraints sp=0.1 --epsilon 0.1", "takes the place of --metric and --epsilon"),
        ("--constraints sp", "KEY=EPSILON"),
        ("--constraints spp=0.1", "Did you mean 'sp'"),
        ("--monotone income=2", "COL=1 or COL=-1"),
        ("--monotone incme=1", "Did you mean 'income'"),
        ("--class-weight 1=2 --class-weight 1=3", "once for each name"),
        ("--class-weight maybe=2", "the labels are"),
        ("--top 600", "Ask for fewer"),
    ],
)
@pytest.mark.parametrize("command", ["fit", "report"])
def test_a_mistake_in_them_gets_one_line(run, command, flags, message):
    done = run(command, *ROLES, "--learner", "faircg", "--jobs", "1", *flags.split())
    assert done.code == 2 and message in done.err.splitlines()[-1]
