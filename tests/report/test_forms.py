"""The heading, the summary for publication, the workbook, the terminal and notebooks."""

import re
from pathlib import Path
from xml.etree import ElementTree

import nbformat
import numpy as np
import openpyxl
import pandas as pd
import pytest
from nbclient import NotebookClient

import fairaudit
from fairaudit.report.charts.lines import Axis, line_chart
from support.populations import COMPAS, confusions, hiring

ROOT = Path(__file__).parents[2]


def text_of(page):
    return " ".join(re.sub(r"<style>.*?</style>|<[^>]*>", " ", page, flags=re.DOTALL).split())


def applicants(n=3000):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"sex": rng.choice(["Female", "Male"], n), "race": rng.choice(["Asian", "Black", "White"], n)})
    rows["minutes"] = rng.normal(60, 10, n).round() + 6 * (rows["race"] == "Black")
    return rows.assign(tier=pd.cut(rows["minutes"], [0, 55, 65, 999], labels=list("ABC")).astype(str))


def test_the_heading_is_the_users_and_a_stored_audit_keeps_it(run):
    applicants().to_csv("in.csv", index=False)
    about = ["--title", "Screening <2025>", "--client", "Acme", "--period", "First quarter", "--auditor", "A firm"]
    run("report", "in.csv", "--prediction", "tier", "--positive", "A", "--sensitive", "sex", *about, "--json", "a.json")
    page, stored = Path("fairaudit-report.html").read_text("utf-8"), fairaudit.load_audit("a.json")
    assert "<h1>Screening &lt;2025&gt;</h1>" in page and "For Acme · First quarter · Audited by A firm" in page
    assert stored.to_html() == page
    assert "<h1>Other</h1>" in stored.to_html(title="Other")


def test_flags_appear_only_in_the_part_for_the_analyst(run):
    rows = applicants(400).assign(age=np.arange(400) % 40 + 20, applicant_id=np.arange(400) // 2)
    rows.to_csv("in.csv", index=False)
    run("report", "in.csv", "--prediction", "tier", "--positive", "A", "--sensitive", "age", "--sensitive", "sex")
    before, after = map(text_of, Path("fairaudit-report.html").read_text("utf-8").split('<section id="provenance">'))
    assert not re.search(r"--[a-z]", before)
    assert all(flag in after for flag in ("--sensitive age:", "--person", "--min-group-size", "--favorable"))
    assert "applicant_id" in before.split("How sure")[0]


def test_the_summary_of_three_tiers_has_the_rules_tables_and_no_verdict(run):
    rows = applicants()
    rows.assign(sex=rows["sex"].mask(rows.index < 7)).to_csv("in.csv", index=False)
    law = ["--standard", "ll144", "--audit-date", "2026-06-30", "--distribution-date", "2025-01-15"]
    law += ["--data-source", "Our records", "--data-explanation", "All who applied.", "--summary", "summary.html"]
    run("report", "in.csv", "--prediction", "tier", "--each-class", "--sensitive", "sex", "--sensitive", "race", *law)
    page = Path("summary.html").read_text("utf-8")
    text = text_of(page)
    assert all(given in text for given in ("2026-06-30", "2025-01-15", "Our records", "All who applied."))
    assert text.count("Selection rates by") == 9 and text.count("Unknown category: 7 people") == 6
    for tier in "ABC":
        rates = rows["tier"].eq(tier).groupby(rows["race"]).mean()
        assert f"{rates['Black']:.1%} {rates['Black'] / rates.max():.3f}" in text
    assert not re.search(r"pass|fail|inconclusive|four-fifths|interval", page, re.IGNORECASE)


def test_where_lower_scores_are_better_the_scoring_rate_is_below_the_median(tmp_path):
    rows = applicants()
    options = {"sensitive_features": rows["race"], "standard": "ll144", "favorable": "negative"}
    result = fairaudit.audit_scores(None, rows["minutes"], **options)
    rates = (rows["minutes"] < rows["minutes"].median()).groupby(rows["race"]).mean()
    found = result.analyses["ll144"].categories
    assert found["rate"].tolist() == pytest.approx(rates.tolist())
    assert (
        found["impact_ratio"].tolist()
        == result.groups["impact_ratio"].tolist()
        == pytest.approx(list(rates / rates.max()))
    )
    result.to_html(summary=tmp_path / "summary.html")
    assert "Scored below the median" in (tmp_path / "summary.html").read_text("utf-8")


def test_a_summary_needs_the_standard_and_then_nothing_is_written(tmp_path):
    with pytest.raises(fairaudit.InputError, match="standard='ll144'"):
        hiring({"a": (1, 9), "b": (2, 9)}).to_html(tmp_path / "report.html", summary=tmp_path / "summary.html")
    assert not list(tmp_path.iterdir())


def test_the_workbook_has_every_table_and_its_text_stays_text(run):
    names = {"Asian": "=1+1", "Black": "007", "White": "http://example.org \x07"}
    applicants().replace({"race": names}).to_csv("in.csv", index=False)
    usual = ["--score", "minutes", "--threshold", "60", "--sensitive", "race", "--control", "sex", "--json", "a.json"]
    assert run("report", "in.csv", *usual, "--xlsx", "a.xlsx").code == 0
    book, stored = openpyxl.load_workbook("a.xlsx"), fairaudit.load_audit("a.json")
    analyses = stored.to_dict()["analyses"]
    tables = {
        f"{name} {key}"
        for name in analyses
        for key in ("auc", "thresholds", "pooled", "within")
        if key in analyses[name]
    }
    assert {"Findings", "Verdicts", "Gaps", "Groups", "Rates", "About", *tables} <= set(book.sheetnames) and len(
        tables
    ) == 4
    assert not [one for sheet in book for row in sheet for one in row if one.data_type == "f" or one.hyperlink]
    head, *rows = book["Groups"].values
    assert [row[2] for row in rows][:2] == ["007", "=1+1"]
    assert [row[head.index("selection_rate")] for row in rows] == pytest.approx(
        stored.groups["selection_rate"].tolist()
    )
    assert stored.to_excel() == Path("a.xlsx").read_bytes()


def test_ten_attributes_fit_80_columns_with_no_word_broken():
    rng = np.random.default_rng(0)
    groups = {f"attribute_number_{i}": rng.integers(20 if i == 0 else 2, size=4000) for i in range(10)}
    y, decided = rng.integers(2, size=(2, 4000))
    lines = repr(
        fairaudit.audit(y, decided, sensitive_features=groups, intersection=False, favorable="positive")
    ).splitlines()
    assert max(map(len, lines)) <= 80
    assert sum(bool(re.fullmatch(r"attribute_number_\d( +(pass|fail|\?)){7}", line)) for line in lines) == 10


def test_a_plot_shows_any_attribute_and_check_with_no_network():
    result = confusions(COMPAS, favorable="negative")
    drawn = result.plot(check="pe")
    svg = drawn.properties(width=300)._repr_mimebundle_()["image/svg+xml"]
    assert "44.8%" in svg and "African-American" in svg and "<script" not in svg
    assert "41.2%" in result.plot("group", "impact").to_json(validate=True)
    with pytest.raises(fairaudit.InputError, match="Did you mean 'group'"):
        result.plot("groups")


def test_control_characters_and_very_long_names_reach_a_chart_and_stay_apart():
    names = ["bell\x07 and \x00", "x" * 30_000, "x" * 15_000 + "y" + "x" * 15_000, "\u202eturned"]
    scores = np.random.default_rng(0).random(800)
    result = fairaudit.audit_scores(scores > 0.3, scores, threshold=0.5, sensitive_features=names * 200)
    page = result.to_html()
    assert "<svg" in page and len(page) < 250_000 and not re.search("[\x00\x07\u202e]", page + repr(result))
    assert result.plot()._repr_mimebundle_()["image/svg+xml"].count("mark-symbol") >= 1


def test_the_example_notebook_runs_and_shows_everything_with_no_network(tmp_path):
    notebook = nbformat.read(ROOT / "examples" / "audit.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    shown = [output["data"] for output in outputs if "data" in output]
    assert not [output for output in outputs if output.get("name") == "stderr"]
    assert sum("image/svg+xml" in data for data in shown) == 2
    pages = [data["text/html"] for data in shown if "<iframe" in data.get("text/html", "")]
    assert len(pages) == 2 and "is treated worse than" in pages[0] and 'title="Like with like"' in pages[1]
    assert not re.search(r"<script|(src|href)=\S*http", str(shown))


@pytest.mark.parametrize("scale", [1e-200, 1e-6, 1, 850, 1e308])
def test_a_line_is_drawn_where_its_axes_say(scale):
    drawn = line_chart({"A & <b>": [(-scale, 0.1), (scale, 0.4)]}, Axis("Score", False), Axis("Share"))
    svg = ElementTree.fromstring(drawn)
    texts = {text.text: (float(text.get("x")), float(text.get("y"))) for text in svg.iter("text")}
    (line,) = (one.get("points") for one in svg.iter("polyline") if one.get("stroke-width") == "2")
    (start, low), (stop, high) = (map(float, point.split(",")) for point in line.split())
    assert (low, high) == (texts["10%"][1], texts["40%"][1]) and high == texts["A & <b>"][1]
    assert (start + stop) / 2 == pytest.approx(texts["0"][0], abs=0.1)
