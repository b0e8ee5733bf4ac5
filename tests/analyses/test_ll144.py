import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import fisher_exact

import fairaudit
from fairaudit.errors import InputError

# The selection example of rule 6 RCNY 5-301: selected, applicants and impact ratio, for men and then women.
EXAMPLE = {
    "Hispanic or Latino": [(90, 205, 0.841), (82, 190, 0.827)],
    "White": [(215, 412, 1.000), (197, 385, 0.981)],
    "Black or African American": [(95, 226, 0.806), (75, 164, 0.876)],
    "Native Hawaiian or Pacific Islander": [(37, 87, 0.815), (15, 32, 0.898)],
    "Asian": [(167, 321, 0.997), (135, 295, 0.877)],
    "Native American or Alaska Native": [(11, 24, 0.878), (7, 17, 0.789)],
    "Two or More Races": [(52, 115, 0.866), (44, 98, 0.860)],
}
CELLS = {
    (sex, race): cell for race, cells in EXAMPLE.items() for sex, cell in zip(("Male", "Female"), cells, strict=True)
}
COUNTS = pd.DataFrame(
    [(*key, hired, n) for key, (hits, total, _) in CELLS.items() for hired, n in ((1, hits), (0, total - hits))],
    columns=["sex", "race", "hired", "n"],
)


def bias_audit(frame, sensitive, **options):
    result = fairaudit.audit(
        None, frame["hired"], sensitive_features=frame[sensitive], count=frame["n"], standard="ll144", **options
    )
    return result.analyses["ll144"]


def counts(**groups):
    rows = [(name, hired, n) for name, (hits, total) in groups.items() for hired, n in ((1, hits), (0, total - hits))]
    return pd.DataFrame(rows, columns=["sex", "hired", "n"])


@pytest.mark.parametrize("layout", ["rows", "counts"])
def test_the_rules_example_is_reproduced_from_a_file(run, layout):
    frame = COUNTS if layout == "counts" else COUNTS.loc[COUNTS.index.repeat(COUNTS["n"])].drop(columns="n")
    frame.to_csv("hiring.csv", index=False)
    options = [
        "--prediction",
        "hired",
        "--sensitive",
        "sex",
        "--sensitive",
        "race",
        "--standard",
        "ll144",
        "--json",
        "-",
        "--auditor",
    ]
    done = run("report", "hiring.csv", *options, "A <b>firm</b>", *(["--count", "n"] if layout == "counts" else []))
    section = json.loads(done.out)["analyses"]["ll144"]
    assert [part["attribute"] for part in section["tables"]] == ["sex", "race", "sex × race"]
    found = {row["category"]: row for row in section["categories"]}
    for (sex, race), expected in CELLS.items():
        row = found[f"{sex} × {race}"]
        assert (row["selected"], row["people"], round(row["impact_ratio"], 3)) == expected
        assert row["below_four_fifths"] == (expected[2] < 0.8)
    page = Path("fairaudit-report.html").read_text(encoding="utf-8")
    assert "0.789" in page
    assert "A &lt;b&gt;firm" in page


def test_the_example_by_sex_and_a_missing_attribute():
    found = bias_audit(counts(Male=(667, 1390), Female=(555, 1181)), ["sex"])
    assert found.categories["impact_ratio"].round(3).tolist() == [0.979, 1]
    assert "only sex was given" in found.findings[0]


def test_each_ratio_has_fishers_test_and_the_shortfall():
    row = bias_audit(counts(a=(48, 80), b=(12, 40)), ["sex"]).categories.loc["hired", "sex", "b"]
    assert row["p_value"] == pytest.approx(fisher_exact([[48, 32], [12, 28]]).pvalue)
    assert row["low"] < row["impact_ratio"] == 0.5 < row["high"]
    # At 60%, 24 of the 40 would be selected. Four-fifths of that is 19.2, so it takes 20.
    assert (row["shortfall"], row["shortfall_to_four_fifths"]) == (12, 8)


def test_a_small_category_keeps_its_rate_when_excluded_and_can_still_fail():
    frame = counts(a=(2500, 5000), b=(2450, 4900), c=(10, 100))
    assert bias_audit(frame, ["sex"]).tables["verdict"].item() == "fail"
    found = bias_audit(frame, ["sex"], exclude_small=True)
    row = found.categories.loc["hired", "sex", "c"]
    assert (row["excluded"], row["people"], row["rate"]) == (True, 100, 0.1)
    assert np.isnan(row["impact_ratio"])
    assert found.tables["verdict"].item() == "fail"
    assert "hides a ratio below four-fifths for c" in " ".join(found.findings)
    assert "reason" in found.findings[-1]


def test_exactly_two_percent_is_not_excluded():
    found = bias_audit(counts(a=(40, 98), b=(1, 2)), ["sex"], exclude_small=True)
    assert not found.categories["excluded"].any()


def test_scoring_rates_are_strictly_above_the_median_of_everyone():
    groups = ["a", "a", "a", "b", "b", "b", None]
    result = fairaudit.audit_scores(None, [4, 5, 6, 1, 4, 7, 2], sensitive_features=groups, standard="ll144")
    found = result.analyses["ll144"]
    assert found.tables.iloc[0][["measure", "median", "unknown"]].tolist() == ["scoring", 4, 1]
    assert found.categories["selected"].tolist() == [2, 1]


def test_a_third_attribute_does_not_displace_sex_by_race():
    found = bias_audit(COUNTS.assign(veteran=np.arange(len(COUNTS)) % 3 == 0), ["sex", "race", "veteran"])
    assert found.categories.loc["hired", "sex × race", "Male × White"]["selected"] == 215


def test_the_rules_options_need_the_standard():
    with pytest.raises(InputError, match="standard='ll144'"):
        fairaudit.audit(None, [0, 1], sensitive_features=["a", "b"], exclude_small=True)
