"""Files as clients send them: each is audited as it is, or refused with advice that works."""

import json
import re
import shlex
import zipfile
from decimal import Decimal
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import xlsxwriter
from fairlearn.metrics import MetricFrame, false_negative_rate, false_positive_rate, selection_rate
from sklearn.linear_model import LogisticRegression

import fairaudit
from fairaudit import InputError
from fairaudit.sources.files import Files


def table(**groups):
    """``men={"Hired": 40, "Rejected": 60}`` as rows of sex and decision."""
    rows = [(sex, value) for sex, values in groups.items() for value, n in values.items() for _ in range(n)]
    return pd.DataFrame(rows, columns=["sex", "decision"])


HIRING = table(men={1: 40, 0: 10}, women={1: 10, 0: 40})
SELECTED = {"men": (40, 50), "women": (10, 50)}


def audited(rows, tmp_path, **options):
    if isinstance(rows, pd.DataFrame):
        rows.to_csv(tmp_path / "t.csv", index=False)
    path = tmp_path / ("t.csv" if isinstance(rows, pd.DataFrame) else rows)
    decided = {} if "score" in options else {"prediction": "decision"}
    return fairaudit.audit_file(path, **{"sensitive": "sex", **decided, **options})


def selected(audit):
    return {index[-1]: (row.selected, row.n) for index, row in audit.groups.iterrows()}


def test_hmda_is_audited_as_it_is_and_a_bare_code_cannot_erase_a_race(run, shared_data):
    audit = ["report", shared_data / "decisions/hmda_sample.csv.gz", "--prediction", "approved"]
    audit += ["--sensitive", "applicant_race-1", "--sensitive", "applicant_sex", "--favorable", "positive"]
    bare = run(*audit, "--missing", "3")
    assert bare.code == 2 and "matches in applicant_race-1 and applicant_sex" in bare.err

    codes = [
        f"--missing={pair}"
        for pair in ("applicant_race-1=6", "applicant_race-1=7", "applicant_sex=3", "applicant_sex=4")
    ]
    done = run(*audit, *codes, "--reference", "applicant_race-1=5", "--reference", "applicant_sex=1", "--json", "-")
    document = json.loads(done.out)
    black = next(group for group in document["models"][0]["attributes"][0]["groups"] if group["name"] == "3")
    assert (black["n"], round(black["impact_ratio"], 3)) == (4568, 0.853)
    matched = {(one["column"], one["text"]): one["people"] for one in document["data"]["markers"]}
    assert matched["applicant_sex", "3"] == 3535 and matched["applicant_race-1", "6"] == 8943


def test_the_error_for_codes_of_action_shows_how_to_leave_out_withdrawals(run):
    table(men={1: 30, 2: 10, 3: 10, 4: 5}, women={1: 8, 2: 2, 3: 40, 4: 20, 5: 5}).to_csv("t.csv", index=False)
    audit = ["report", "t.csv", "--sensitive", "sex", "--prediction", "decision"]
    advice = " ".join(re.findall(r"--(?:positive|where) \S*\w", run(*audit).err))
    assert advice == "--positive decision=A --positive decision=B --where decision=A,B,C"
    done = run(*audit, *shlex.split(advice.translate(str.maketrans("ABC", "123"))), "--json", "a.json")
    stored = fairaudit.load_audit("a.json")
    assert done.code == 0 and selected(stored) == SELECTED
    data = stored.to_dict()["data"]
    assert data["sides"] == [{"column": "decision", "positive": ["1", "2"], "negative": ["3"]}]
    [applied] = data["filters"]
    assert {one["group"]: (one["removed"], one["people"]) for one in applied["groups"]} == {
        "men": (5, 55),
        "women": (25, 75),
    }


def test_several_kinds_of_rejection_are_all_negative(tmp_path):
    rows = table(men={"Hired": 40, "Declined": 10}, women={"hired": 10, "Declined": 15, "Failed screen": 25})
    with pytest.raises(InputError, match=r"^(?!.*missing).*positive=.*each_class"):
        audited(rows, tmp_path)
    assert selected(audited(rows, tmp_path, positive="Hired")) == SELECTED


@pytest.mark.parametrize("positive", [["Hired", "Ofered"], ["Hired.", "Offered"], {"decison": "Hired"}])
def test_a_slip_in_a_positive_value_is_not_read_as_negative(positive, tmp_path):
    with pytest.raises(InputError, match=r"nearly a value|Did you mean"):
        audited(table(men={"Hired": 4, "Offered": 4}, women={"No": 4}), tmp_path, positive=positive)


def test_each_class_of_a_model_has_fairlearns_figures_against_the_rest():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=900), "b": rng.normal(size=900)})
    sex = np.where(X["a"] + rng.normal(size=900) > 0, "men", "women")
    y = np.array(["low", "mid", "top"])[np.digitize(X["a"] + X["b"] + rng.normal(size=900), [-0.7, 0.7])]
    model = LogisticRegression().fit(X, y)
    result = fairaudit.audit_model(model, X, y, sensitive_features=sex)
    metrics = {"selection_rate": selection_rate, "fpr": false_positive_rate, "fnr": false_negative_rate}
    for name in model.classes_:
        peer = MetricFrame(metrics=metrics, y_true=y == name, y_pred=model.predict(X) == name, sensitive_features=sex)
        ours = result.groups.loc[f"LogisticRegression = {name}"]
        assert ours[list(metrics)].to_numpy() == pytest.approx(peer.by_group.to_numpy())
    top = fairaudit.audit_model(model, X, y, sensitive_features=sex, positive=["mid", "top"], threshold=0.5)
    assert top.groups["selected"].sum() == (model.predict_proba(X)[:, 0] <= 0.5).sum()


def test_tiers_share_a_label_of_zero_and_one(tmp_path):
    rows = table(men={1: 5, 2: 3, 3: 2}, women={1: 1, 2: 3, 3: 6}).assign(y=[1, 0] * 10)
    groups = audited(rows, tmp_path, label="y", each_class=True).groups
    assert groups["selected"].tolist() == [5, 1, 3, 3, 2, 6] and (groups["base_rate"] == 0.5).all()


def test_each_column_can_have_its_own_positive_value_or_mark(tmp_path):
    rows = HIRING.assign(y=HIRING["decision"] + 1, signed=2 * HIRING["decision"] - 1, mark=HIRING["decision"] + 9)
    with pytest.raises(InputError, match=re.escape("positive={'decision': '1'}")):
        audited(rows, tmp_path, label="y", positive=2)
    for options in ({"label": "y", "positive": "y=2"}, {"label": "signed"}, {"label": "mark:9"}):
        assert (audited(rows, tmp_path, **options).groups["accuracy"] == 1).all()
    shared = fairaudit.audit(
        rows["y"].rename("d"), rows["decision"].rename("d"), sensitive_features=rows["sex"], positive={"y_true": 2}
    )
    assert (shared.groups["accuracy"] == 1).all()


def test_each_score_can_have_its_own_threshold_and_low_scores_can_be_positive(tmp_path):
    rows = HIRING.assign(p=HIRING["decision"] * 0.7, points=HIRING["decision"] * 100 + 600, rank=2 - HIRING["decision"])
    both = audited(rows, tmp_path, score=["p", "points"], threshold=["0.7", "points=700"])
    assert both.groups["selected"].tolist() == [40, 10, 40, 10]
    for cut in ({"threshold": 1}, {"top": 50}):
        assert selected(audited(rows, tmp_path, score="rank", lowest=True, **cut)) == SELECTED


def test_lower_scores_that_are_better_give_the_mirrored_ratios_under_the_law(tmp_path):
    rng = np.random.default_rng(0)
    rows = HIRING.assign(merit=rng.integers(0, 5, 100) + HIRING["decision"])
    options = {"score": "merit", "standard": "ll144"}
    mirrored = audited(rows.assign(merit=-rows["merit"]), tmp_path, favorable="negative", **options)
    assert (
        mirrored.groups["impact_ratio"].tolist() == audited(rows, tmp_path, **options).groups["impact_ratio"].tolist()
    )


SPELLINGS = [
    "Decline to state",
    "NULL",
    "(null)",
    "\\N",
    "#N/A",
    "?",
    ".",
    "Unknown",
    "Prefer not to say",
    "Sex Not Available",
    "I don’t wish to answer",
]


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_the_usual_spellings_of_unknown_are_no_group(spelling, tmp_path):
    rows = table(**{"men": {1: 400, 0: 600}, "women": {1: 390, 0: 610}, spelling: {1: 180, 0: 120}})
    audit = audited(rows, tmp_path, favorable="positive")
    assert audit.groups["impact_ratio"].tolist() == pytest.approx([1, 0.975]) and audit.unknown.tolist() == [300]
    assert [(one["text"], one["people"]) for one in audit.to_dict()["data"]["markers"]] == [(spelling, 300)]
    assert len(audited(rows, tmp_path, keep_groups={"sex": spelling}).groups) == 3


def test_na_may_be_a_group_so_it_is_asked_about_and_none_is_one(tmp_path):
    rows = table(**{"EU": {1: 5}, "NA": {0: 6}, "None": {0: 7}})
    with pytest.raises(
        InputError, match=re.escape("missing={'sex': 'NA'} if it is unknown, or keep_groups={'sex': 'NA'}")
    ):
        audited(rows, tmp_path)
    assert list(selected(audited(rows, tmp_path, missing={"sex": "NA"}))) == ["EU", "None"]
    assert list(selected(audited(rows, tmp_path, keep_groups="sex=NA"))) == ["EU", "NA", "None"]


@pytest.mark.parametrize("spelling", ["NA", "NULL", "\\N", "#N/A", "?", "Unknown", "None"])
def test_they_are_unknown_as_a_label_a_decision_or_a_score(spelling, tmp_path):
    rows = pd.concat([HIRING, table(men={spelling: 7})]).assign(y=lambda rows: rows["decision"])
    for options in ({}, {"score": "decision", "threshold": 1}):
        audit = audited(rows, tmp_path, label="y", **options)
        assert selected(audit) == SELECTED and audit.groups["unpredicted"].tolist() == [7, 0]


@pytest.mark.parametrize("no", ["Not given", "Documents missing", "Declined", "Loan not provided"])
def test_a_refusal_that_sounds_like_unknown_is_a_decision(no, tmp_path):
    rows = HIRING.assign(decision=np.where(HIRING["decision"], "Given", no))
    assert selected(audited(rows, tmp_path, positive="Given")) == SELECTED


def test_a_group_that_sounds_like_unknown_is_a_group(tmp_path):
    groups = ["Asian unspecified", "Disclosed", "Not disclosed", "Not Hispanic", "Other/Unknown"]
    assert len(audited(table(**{group: {1: 2} for group in groups}), tmp_path).groups) == len(groups)


def test_letters_that_could_mean_no_stay_apart_among_grades(tmp_path):
    rows = table(F={"F": 1, "N": 2, "P": 4}, N={"F": 8, "N": 16, "P": 32}, M={"P": 1})
    assert selected(audited(rows, tmp_path, positive="F", where="sex!=N")) == {"F": (1, 7), "M": (0, 1)}
    assert audited(rows, tmp_path, each_class=True, where="sex=N").groups["selected"].tolist() == [8, 16, 32]


@pytest.mark.parametrize("blank", ["", "-"])
def test_ticks_and_blanks_are_asked_about(blank, tmp_path):
    rows = table(men={"Y": 40, blank: 10}, women={"Y": 10, blank: 40}).assign(y=[1, 0, None, 1] * 25)
    with pytest.raises(InputError, match="blank='negative'"):
        audited(rows, tmp_path)
    audit = audited(rows, tmp_path, blank="negative", label="y")
    assert selected(audit) == SELECTED and audit.groups["unlabelled"].sum() == 25
    assert not audited(rows, tmp_path, blank="unknown").passes("sp")


@pytest.mark.parametrize(
    ("where", "kept"),
    [
        (["state=ohio,Iowa"], [0, 1, 4]),
        (["state!=Ohio"], [1, 2, 3, 5]),
        (["state=Washington, DC"], [2]),
        (["state="], [3]),
        (["state=x' OR 1=1 --"], [5]),
        (["amount>=0.7", "amount<9"], [1, 2]),
        (["amount>0.7"], [2, 4]),
        (["amount=2.50"], [2]),
        (["day<=2024-01-31"], [0, 1]),
    ],
)
@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_a_filter_keeps_the_rows_that_it_says(where, kept, kind, tmp_path):
    rows = pd.DataFrame(
        {
            "sex": list("abcdef"),
            "decision": 1,
            "state": ["Ohio", "Iowa", "Washington, DC", None, "OHIO ", "x' OR 1=1 --"],
            "amount": np.array([0.1, 0.7, 2.5, np.nan, 9, -1], dtype="float32"),
            "day": pd.to_datetime(["2024-01-01 00:00", "2024-01-31 23:30", "2024-02-01 00:00", None, None, None]),
        }
    )
    getattr(rows, f"to_{kind}")(tmp_path / "t", index=False)
    for options in ({}, {"person": "state"}):
        assert list(selected(audited("t", tmp_path, where=where, **options))) == rows["sex"][kept].tolist()


def test_a_filter_refuses_a_slip_and_spares_the_rows_it_removed_from_checks(tmp_path):
    rows = pd.concat([HIRING.assign(status="Decided"), table(men={"Exempt": 3}).assign(status="Withdrawn")])
    with pytest.raises(InputError, match="Did you mean 'Withdrawn'"):
        audited(rows, tmp_path, where="status!=Withdrwan")
    assert selected(audited(rows, tmp_path, score="decision", threshold=1, where="status!=Withdrawn")) == SELECTED


def test_dates_are_divided_into_periods_and_too_many_parts_are_refused(tmp_path):
    rows = HIRING.assign(day=pd.date_range("2024-03-01 23:00", periods=100).strftime("%d/%m/%Y %H:%M"))
    parts = {
        by: audited(rows, tmp_path, by=by).groups["n"].groupby("model", sort=False).sum()
        for by in ("day", "day:quarter")
    }
    assert parts["day"].to_dict() == {"2024-03": 31, "2024-04": 30, "2024-05": 31, "2024-06": 8}
    assert parts["day:quarter"].to_dict() == {"2024 Q1": 31, "2024 Q2": 69}
    serials = audited(HIRING.assign(day=45351 + np.arange(100) // 50), tmp_path, by="day:month")
    assert serials.groups.index.unique("model").tolist() == ["2024-02", "2024-03"]
    with pytest.raises(InputError, match="2,000 values, and by takes up to 250"):
        fairaudit.audit(None, [0, 1] * 2000, sensitive_features=list("ab") * 2000, by=np.arange(4000) // 2)


def write_zip(rows, path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("export/rows.csv", rows.to_csv(index=False))
        archive.writestr("__MACOSX/export/._rows.csv", "junk")
        archive.writestr("README.txt", "About these rows")


def write_labelled(write):
    codes = {"sex": {1: "men", 2: "women"}, "decision": {0: "No", 1: "Yes"}}
    return lambda rows, path: write(
        rows.assign(sex=(rows["sex"] == "women") + 1), str(path), variable_value_labels=codes
    )


FORMATS = {
    "zip": write_zip,
    "Feather": lambda rows, path: rows.astype({"sex": "category"}).to_feather(path),
    "Stata": write_labelled(pyreadstat.write_dta),
    "old Stata": lambda rows, path: rows.astype({"sex": "category"}).to_stata(path, write_index=False),
    "SPSS": write_labelled(pyreadstat.write_sav),
    "SAS transport": lambda rows, path: pyreadstat.write_xport(rows, str(path)),
}


@pytest.mark.parametrize("kind", FORMATS)
def test_other_formats_are_read_with_their_value_labels(kind, tmp_path):
    FORMATS[kind](HIRING, tmp_path / "t")
    assert selected(audited("t", tmp_path)) == SELECTED
    content = (tmp_path / "t").read_bytes()
    (tmp_path / "t").write_bytes(content[: min(len(content) // 2, 200)])
    with pytest.raises(InputError, match="damaged"):
        audited("t", tmp_path)


def test_an_archive_of_two_tables_is_refused(tmp_path):
    write_zip(HIRING, tmp_path / "t")
    with zipfile.ZipFile(tmp_path / "t", "a") as archive:
        archive.writestr("more.csv", "a,b\n1,2\n")
    with pytest.raises(InputError, match=r"holds 'export/rows\.csv', 'more\.csv'"):
        audited("t", tmp_path)


def test_merged_cells_in_an_open_document_sheet_speak_for_their_rows(tmp_path):
    def cell(text, more=""):
        return f'<table:table-cell office:value-type="string" {more}><text:p>{text}</text:p></table:table-cell>'

    rows = [cell("sex") + cell("decision")]
    for i, (sex, decision) in enumerate(HIRING.to_numpy()):
        first = "<table:covered-table-cell/>" if i % 50 else cell(sex, 'table:number-rows-spanned="50"')
        rows.append(first + cell(decision))
    spaces = " ".join(f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text"))
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "t", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {spaces}><office:body><office:spreadsheet><table:table table:name="S">{body}'
            "</table:table></office:spreadsheet></office:body></office:document-content>",
        )
    assert selected(audited("t", tmp_path)) == SELECTED


@pytest.mark.parametrize("writer", ["xlsxwriter", "openpyxl"])
def test_formulas_that_were_never_calculated_are_refused_where_they_are_used(writer, tmp_path):
    HIRING.assign(hired=[f"=B{i}>0" for i in range(2, 102)]).to_excel(tmp_path / "t.xlsx", index=False, engine=writer)
    with pytest.raises(InputError, match=r"'hired' in t\.xlsx holds formulas that were never calculated"):
        audited("t.xlsx", tmp_path, prediction="hired")
    assert selected(audited("t.xlsx", tmp_path)) == SELECTED


def test_formulas_with_their_results_are_read(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HIRING.columns)
        for i, (sex, decision) in enumerate(HIRING.to_numpy(), 1):
            sheet.write(i, 0, sex)
            sheet.write_formula(i, 1, f"={decision}*1", value=decision)
    assert selected(audited("t.xlsx", tmp_path)) == SELECTED


def test_a_workbooks_errors_are_counted_as_in_csv_and_hidden_rows_are_noted(tmp_path):
    rows = pd.concat([HIRING, table(men={"#DIV/0!": 2})])
    rows.to_excel(tmp_path / "t.xlsx", index=False, engine="openpyxl")
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    book.active.row_dimensions[3].hidden = True
    book.save(tmp_path / "t.xlsx")
    data, as_csv = (audited(one, tmp_path).to_dict()["data"] for one in ("t.xlsx", rows))
    assert (
        data["markers"] == as_csv["markers"] == [{"column": "decision", "text": "#DIV/0!", "people": 2, "named": False}]
    )
    assert data["notes"] == ["t.xlsx: 1 hidden row counted like the others."]


def test_bands_with_an_underscore_are_not_numbers(tmp_path):
    with pytest.raises(InputError, match=r"must hold numbers, but line 2 of t\.csv has '18_24'"):
        audited(HIRING.assign(age=["18_24", "25_34"] * 50), tmp_path, sensitive="age:40")


def test_predict_copies_columns_exactly(run):
    ids = [Decimal(10**17 + i) for i in range(100)]
    HIRING.assign(x=HIRING["decision"] + np.arange(100) % 3).to_csv("t.csv", index=False)
    assert run("fit", "t.csv", "--label", "decision", "--learner", "lr", "--metric", "none").code == 0
    new = pd.read_csv("t.csv").assign(id=ids, big=pd.array([2**60 + 1, None] * 50), price=Decimal("1.10"))
    new.to_parquet("new.parquet")
    lines = run(
        "predict", "model.json", "new.parquet", "--keep", "id", "--keep", "big", "--keep", "price"
    ).out.splitlines()
    assert [line.split(",")[0] for line in lines[1:]] == list(map(str, ids))
    assert lines[1].split(",")[1:3] == [str(2**60 + 1), "1.10"]


def test_a_file_that_is_replaced_during_the_run_is_refused(tmp_path, monkeypatch):
    count = Files.count

    def replaced_first(self, *arguments):
        HIRING.assign(decision=1).to_csv(tmp_path / "new.csv", index=False)
        Path(tmp_path / "new.csv").replace(tmp_path / "t.csv")
        return count(self, *arguments)

    monkeypatch.setattr(Files, "count", replaced_first)
    with pytest.raises(InputError, match="changed while it was being read"):
        audited(HIRING, tmp_path)


def test_repeated_identifiers_and_rows_are_pointed_out(tmp_path):
    people = HIRING.assign(
        applicant_id=range(100), income=np.random.default_rng(0).random(100), age=np.arange(100) % 40
    )
    five = pd.concat([people] * 5)

    def cautions(rows, **options):
        return " ".join(audited(rows, tmp_path, **options).to_dict()["data"]["cautions"])

    assert "applicant_id repeats: 100 values have 500 rows" in cautions(five)
    assert "80% of the rows repeat" in cautions(five.drop(columns="applicant_id"))
    assert not cautions(people) and not cautions(five, person="applicant_id")
    assert not cautions(five.drop(columns=["applicant_id", "income"]).assign(age=np.arange(500) % 7))
    assert not cautions(five.assign(copy=np.arange(500) // 100), where="copy=2")
