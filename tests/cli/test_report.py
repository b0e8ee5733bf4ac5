import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from support.populations import COMPAS, counts_of, rows_of, selected

USUAL = ("--label", "y", "--prediction", "decision", "--sensitive", "group")


@pytest.fixture
def decisions(tmp_path):
    rows_of(COMPAS).to_csv(tmp_path / "decisions.csv", index=False)
    return tmp_path / "decisions.csv"


def test_compas_gives_the_published_figures(run, shared_data):
    done = run(
        *("report", shared_data / "compas-scores-two-years.csv.gz", "--label", "two_year_recid", "--json", "-"),
        *("--score", "decile_score", "--threshold", 5, "--sensitive", "race", "--sensitive", "sex"),
    )
    document = json.loads(done.out)
    race, sex, both = document["models"][0]["attributes"]
    assert (done.code, document["data"]["rows"], both["name"]) == (0, 7214, "race × sex")
    assert {g["name"]: (g["tp"], g["fp"], g["fn"], g["tn"]) for g in race["groups"]} == COMPAS
    by_sex = [0.044809, 0.122673, 0.003131, 0.020698, 0.020698, 0.122673]
    assert [gap["value"] for gap in sex["gaps"].values()] == pytest.approx(by_sex, abs=1e-6)
    assert sex["gaps"]["pe"]["evidence"]["p_value"] == pytest.approx(0.871, abs=1e-3)
    assert "African-American" in race["gaps"]["pe"]["evidence"]["pair"]
    assert min(min(gap["evidence"]["people"]) for gap in both["gaps"].values()) > 4


def test_a_run_writes_html_and_json_and_prints_a_summary(run, decisions):
    done = run("report", decisions, *USUAL, "--json", "audit.json")
    assert done.code == 0
    assert "fail 24.0 pt" in done.out
    assert "44.8%" in Path("fairaudit-report.html").read_text(encoding="utf-8")
    assert str(decisions.parent) not in Path("audit.json").read_text(encoding="utf-8")


def test_a_table_of_counts_gives_the_rows_result(run, decisions):
    counts_of(COMPAS).to_csv("counts.csv", index=False)
    from_counts = json.loads(run("report", "counts.csv", *USUAL, "--count", "n", "--json", "-").out)
    assert from_counts["models"] == json.loads(run("report", decisions, *USUAL, "--json", "-").out)["models"]


@pytest.mark.parametrize(
    ("b", "status"), [((2510, 5000), 0), ((1000, 5000), 1), ((5, 10), 1)], ids=["pass", "fail", "inconclusive"]
)
@pytest.mark.parametrize("gate", ["sp", "impact"])
def test_only_a_pass_meets_the_gate(run, gate, b, status):
    selected(a=(2500, 5000), b=b).to_csv("d.csv", index=False)
    done = run("report", "d.csv", *USUAL, "--favorable", "positive", "--fail-on", gate)
    assert (done.code, "Gate not met" in done.err) == (status, bool(status))
    assert Path("fairaudit-report.html").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("--prediction", "decison", "--sensitive", "group"), "Did you mean 'decision'?"),
        (("--prediction", "decision"), "--sensitive"),
        (("--sensitive", "group"), "--prediction"),
        (("--sensitive", "group", "--score", "decision"), "--threshold"),
        (("--sensitive", "group", "--learner", "lr"), "--label"),
        (("--sensitive", "group", "--prediction", "decision", "--fail-on", "eopp"), "--label"),
        (("--sensitive", "group", "--prediction", "y", "--label", "y"), "both as"),
        (("--sensitive", "group:a,b", "--prediction", "y"), "group:25,60"),
        (("--sensitive", "group:1", "--prediction", "y"), "numbers"),
        ((*USUAL, "--threshold", "1"), "--score"),
        ((*USUAL, "--metric", "sp"), "--fail-on"),
        ((*USUAL, "--fail-on", "eop"), "eopp"),
        ((*USUAL, "--fail-on", "impact"), "--favorable"),
        ((*USUAL, "--tolerance", "10"), "tolerance"),
        ((*USUAL, "--tolerence", "0.1"), "--tolerance"),
        ((*USUAL, "--learner", "lr", "--param", "C"), "NAME.KEY=VALUE"),
        ((*USUAL, "--json", "decisions.csv"), "overwritten"),
        ((*USUAL, "--json", "nowhere/a.json"), "does not exist"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_the_earlier_report(run, decisions, arguments, message):
    Path("fairaudit-report.html").write_text("earlier")
    done = run("report", decisions, *arguments)
    assert (done.code, done.out, len(done.err.splitlines())) == (2, "", 1)
    assert message in done.err
    assert Path("fairaudit-report.html").read_text() == "earlier"


def test_an_unexpected_failure_has_status_three(run, decisions, monkeypatch):
    monkeypatch.delenv("FAIRAUDIT_DEBUG", raising=False)
    monkeypatch.setattr("fairaudit.report.html.render_html", lambda document: 1 / 0)
    done = run("report", decisions, *USUAL, "--json", "audit.json")
    assert (done.code, "Traceback" in done.err, Path("audit.json").exists()) == (3, False, False)


def test_users_text_cannot_drive_the_terminal(run):
    hostile = "[red]x\x1b[2J"
    selected(**{hostile: (90, 100), "b": (10, 100)}).to_csv("d.csv", index=False)
    out = run("report", "d.csv", *USUAL).out
    assert "\x1b" not in out
    assert r"[red]x\x1b[2J" in out


def test_a_number_is_cut_into_bands(run):
    pd.DataFrame({"age": [20, 25, 26, 61], "hired": ["no", "Yes", "no", "yes"]}).to_csv("d.csv", index=False)
    document = json.loads(
        run("report", "d.csv", "--prediction", "HIRED", "--sensitive", "age:25,60", "--json", "-").out
    )
    groups = document["models"][0]["attributes"][0]["groups"]
    assert [(g["name"], g["n"]) for g in groups] == [("age ≤ 25", 2), ("25 < age ≤ 60", 1), ("age > 60", 1)]


@pytest.mark.parametrize("arguments", [("--help",), ("report", "--help"), ("report", "decisions.csv", *USUAL)])
def test_a_plain_audit_imports_nothing_heavy(decisions, arguments):
    heavy = {"sklearn", "numba", "pyscipopt", "altair", "scipy.stats"} | (
        {"pandas"} if "--help" in arguments else set()
    )
    code = f"import sys, fairaudit.cli as c; assert not c.run({arguments}); assert not {heavy} & set(sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], cwd=decisions.parent, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
