import json
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import fairaudit

RNG = np.random.default_rng(0)
PEOPLE = pd.DataFrame(
    {
        "ApplicantID": RNG.permutation(600) + 1000,
        "Gender": RNG.choice(["F", "M", "Prefer not to say"], 600, p=[0.45, 0.5, 0.05]),
        "age": np.where(RNG.random(600) < 0.03, 999, RNG.integers(18, 70, 600)),
        "status": RNG.choice(["Hired", "Not hired", "Withdrew"], 600),
        "performed": RNG.choice(["Yes", "No"], 600),
        "test": RNG.random(600).round(2),
        'the "office"\x1b': RNG.choice(["North", "South, East"], 600),
    }
)
FLAGS = [
    *("--sensitive", "gender", "--sensitive", "age:39", "--missing", "age=999", "--label", "performed"),
    *("--prediction", "status", "--positive", "Hired", "--where", "status!=Withdrew", "--favorable", "positive"),
    *("--tolerance", "0.2", "--tolerance", "sp=0.15", "--max-ratio", "none", "--reference", "gender=M"),
    *("--control", 'the "office"\x1b', "--no-intersection"),
]


@pytest.fixture(autouse=True)
def people(tmp_path):
    PEOPLE.to_csv(tmp_path / "people.csv", index=False)


@pytest.mark.parametrize(
    "more",
    [[], ["--learner", "lr", "--param", "lr.C=0.1,1", "--epsilon", "0.2", "--folds", "2", "--no-proxies"]],
    ids=["audit", "study"],
)
def test_the_plan_in_a_report_gives_the_same_json_in_another_folder(more, run, monkeypatch):
    first = run("report", Path("people.csv").absolute(), *FLAGS, *more, "--jobs", "1", "--json", "-")
    assert first.code == 0, first.err
    Path("elsewhere/plans").mkdir(parents=True)
    shutil.move("people.csv", "elsewhere/plans")
    Path("elsewhere/plans/audit.toml").write_text(json.loads(first.out)["plan"], encoding="utf-8")
    monkeypatch.chdir("elsewhere")
    assert run("report", "--config", "plans/audit.toml", "--jobs", "1", "--json", "-").out == first.out


def test_flags_replace_a_plans_options_and_its_paths_are_beside_it(run):
    Path("plans").mkdir()
    Path("plans/a.toml").write_text(
        'data = "../people.csv"\nsensitive = "gender"\nscore = ["test"]\ntop = "10%"\nmin_group_size = 5\n'
        'json = "a.json"\nproxies = true\nfail-on = ["sp"]\n[tolerance]\nsp = 0.001\n'
    )
    assert run("report", "--config", "plans/a.toml", "--threshold", "0.5", "--no-proxies").code == 1
    stored = json.loads(Path("plans/a.json").read_text("utf-8"))
    assert stored["options"] == {
        "sensitive": ["Gender"],
        "score": ["test"],
        "threshold": 0.5,
        "tolerance": ["sp=0.001"],
        "min-group-size": 5,
        "fail-on": ["sp"],
    }
    assert (
        fairaudit.audit_file(config="plans/a.toml", threshold=0.5, proxies=False).to_dict()["models"]
        == stored["models"]
    )


def test_one_plan_serves_report_and_fit(run):
    plan = 'data = "people.csv"\nsensitive = "gender"\nlabel = "performed"\nprediction = "status"\npositive = "Hired"\n'
    Path("a.toml").write_text(f'{plan}output = "report.html"\nfail-on = "sp"\n')
    done = run("fit", "--config", "a.toml", "--learner", "lr", "--epsilon", "0.3")
    assert done.code == 0, done.err
    assert "status" not in fairaudit.load_model("model.json").feature_names_in_ and not Path("report.html").exists()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tolerence = 0.1", "Did you mean 'tolerance'"),
        ("label = repaid", "not a plan in TOML"),
        ("confidence = 'high'", "In a.toml: --confidence must be a number"),
        ("proxies = 'no'", "must be true or false"),
        ("min_group_size = 1\nmin-group-size = 2", "twice"),
        ("label = 'x'", "Name the data"),
        (
            "data = 'people.csv'\nsensitive = 'gender'\nprediction = 'performed'\njson = 'a.toml'",
            "would be overwritten",
        ),
    ],
)
def test_a_mistake_in_a_plan_gets_one_line(text, message, run):
    Path("a.toml").write_text(text)
    done = run("report", "--config", "a.toml")
    assert (done.code, len(done.err.splitlines())) == (2, 1) and message in done.err


def test_a_drafted_plan_has_the_likely_parts_and_runs(run):
    assert run("init", "people.csv").code == 0
    text = Path("audit.toml").read_text("utf-8")
    assert tomllib.loads(text) == {
        "data": "people.csv",
        "sensitive": ["Gender", "age:39"],
        "prediction": ["status"],
        "label": "performed",
        "positive": ["status=Hired"],
        "favorable": "positive",
        "missing": ["age=999"],
        "drop": ["ApplicantID"],
    }
    assert "Gender=Prefer not to say" in text and "\x1b" not in text
    assert run("report", "--config", "audit.toml").code == 0
    assert run("init", "people.csv").code == 2 and Path("audit.toml").read_text("utf-8") == text
