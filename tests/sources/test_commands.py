"""Files as people save them, through `report`, `fit` and `predict`."""

import json
import re
import unicodedata
from pathlib import Path

import pytest

from support.tables import applicants, as_csv, save, save_workbook

ROWS = applicants(200)
AUDIT = ["--label", "label", "--prediction", "pred", "--sensitive", "sex", "--json", "-"]
FIT = ["--label", "label", "--sensitive", "sex", "--drop", "name", "--learner", "cart", "--metric", "none"]
ADULT = (
    "age,workclass,fnlwgt,education,education_num,marital_status,occupation,relationship,race,sex,"
    "capital_gain,capital_loss,hours_per_week,native_country,income"
)


def attribute(run, path, *options):
    done = run("report", path, *options)
    assert done.code == 0, done.err
    return json.loads(done.out)["models"][0]["attributes"][0]


def respelt(column, spellings, every=3):
    """The rows, with the value in every few written another way."""
    rows = [list(row) for row in ROWS]
    for i, row in enumerate(rows[1::every]):
        choices = spellings.get(row[column], [row[column]])
        row[column] = choices[i % len(choices)]
    return rows


def test_spellings_of_an_outcome_are_one_outcome(run, tmp_path):
    rows = respelt(4, {"1": ["1.0", "true", "TRUE", "Yes"], "0": ["0.0", "false", "No"]})
    clean, varied = (save(tmp_path / name, as_csv(table)) for name, table in (("a", ROWS), ("b", rows)))
    assert attribute(run, varied, *AUDIT) == attribute(run, clean, *AUDIT)


def test_spellings_of_a_group_are_one_group_and_are_reported(run, tmp_path):
    decomposed = unicodedata.normalize("NFD", "Não dito")
    rows = respelt(1, {"Male": ["Não dito", "Não dito", "NÃO  DITO", decomposed]}, every=1)
    found = attribute(run, save(tmp_path / "d.csv", as_csv(rows)), *AUDIT)
    males = sum(row[1] == "Male" for row in ROWS)
    assert {group["name"]: group["n"] for group in found["groups"]} == {"Female": 200 - males, "Não dito": males}
    assert "NÃO" in Path("fairaudit-report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("rows", "options", "complaint"),
    [
        (respelt(4, {"1": ["pending"]}), [], "'pending'.*--missing"),
        (respelt(1, {"Male": ["Male."]}), [], "'Male.'.*--punctuation"),
        (ROWS, ["--sensitive", "score"], "continuous.*--sensitive score:"),
        (ROWS, ["--sensitive", "name"], "identifier"),
        (ROWS, ["-o", "d.csv"], "is an input"),
    ],
)
def test_a_doubtful_value_stops_the_audit_with_the_cause(rows, options, complaint, run, tmp_path):
    done = run("report", save(tmp_path / "d.csv", as_csv(rows)), *AUDIT, *options)
    assert done.code == 2
    assert re.search(complaint, done.err)
    assert (tmp_path / "d.csv").read_bytes() == as_csv(rows).encode()


def test_a_model_and_its_decisions_do_not_depend_on_how_the_file_was_saved(run, tmp_path):
    european = [[cell.replace(".", ",") for cell in row] for row in ROWS]
    forms = {
        save(tmp_path / "clean.csv", as_csv(ROWS)): [],
        save(tmp_path / "eu.csv", f"Titel\r\n{as_csv(european, delimiter=';')};;;;;\r\nSumme;;9;;;".encode("cp1252")): [
            *("--encoding", "cp1252", "--decimal", ",", "--skip-footer", "1")
        ],
        save_workbook(tmp_path / "book.xlsx", Data=[["Applicants"], [], *ROWS]): [],
    }
    models, decisions = set(), set()
    for path, options in forms.items():
        models.add(run("fit", path, *FIT, *options, "-o", f"{path.stem}.json").out)
        decisions.add(run("predict", "clean.json", path, *options, "--keep", "name").out)
    assert len(models) == len(decisions) == 1
    assert len(decisions.pop().splitlines()) == len(ROWS)


def test_the_adult_test_file_is_audited_with_options_alone(shared_data, run):
    options = ["--columns", ADULT, "--missing", "?", "--prediction", "income", "--positive", ">50K."]
    found = attribute(run, shared_data / "adult.test.gz", *options, "--sensitive", "sex", "--json", "-")
    assert [(group["name"], group["n"], group["selected"]) for group in found["groups"]] == [
        ("Female", 5_421, 590),
        ("Male", 10_860, 3_256),
    ]
