"""The options by which a user states the standard, and each group's own verdict."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

import fairaudit
from fairaudit import InputError, Metric, Rate
from support.analyses import selections
from support.populations import COMPAS, confusions, hiring, said

SPREAD = {"Low": (4300, 10_000), "Middle": (5000, 10_000), "High": (5700, 10_000)}


def own_verdicts(result, rate="selection_rate"):
    return result.rates.xs(rate, level="rate")["verdict"].droplevel("attribute").dropna().to_dict()


def test_a_reference_is_the_only_group_that_the_others_are_compared_with():
    assert not hiring(SPREAD).passes()
    result = hiring(SPREAD, reference={"group": "middle"}, favorable="positive")
    assert result.passes() and result.gaps["value"].item() == pytest.approx(0.07)
    assert result.groups["impact_ratio"].tolist() == pytest.approx([1.14, 0.86, 1])
    assert result.rates["p_value"].isna().tolist() == [False, False, True]
    assert "against the Middle group" in said(result)


def test_a_reference_holds_in_strata_too():
    rows = [(name, job, hits, n) for name, (hits, n) in SPREAD.items() for job in "xy"]
    result = selections(rows, reference="Middle")
    assert result.passes() and set(result.analyses["strata"].pooled.index.get_level_values("reference")) == {"Middle"}
    assert selections(rows).analyses["strata"].gaps["verdict"].item() == "fail"


def test_an_intersection_has_a_reference_once_each_part_does():
    groups = {"race": list("aabb") * 10, "age": [20, 40] * 20}
    options = {"sensitive_features": groups, "cuts": {"age": [25]}}

    def references(reference):
        attributes = (
            fairaudit.audit(None, [0, 1, 1] * 13 + [0], reference=reference, **options).document.models[0].attributes
        )
        return [one.reference if one.only_reference else None for one in attributes]

    assert references({"race": "b"}) == ["b", None, None]
    assert references(["race=b", "age=<= 25"]) == ["b", "age ≤ 25", "b × age ≤ 25"]


def test_codes_can_be_given_the_readers_names():
    result = hiring(
        {3: (30, 200), 5: (120, 200)}, group_name={"group": {3: "Black", 5: "White"}}, reference={"group": 5}
    )
    assert "the Black group is treated worse than the White group" in said(result)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"reference": {"group": "Midle"}}, "Did you mean 'Middle'"),
        ({"reference": {"race": "Middle"}}, "'race', which is not given"),
        ({"reference": "Nobody"}, "does not name one group"),
        ({"reference": {"group": ["Low", "High"]}}, "one group for each column"),
        ({"group_name": {"group": {"Low": "High"}}}, "the same name"),
        ({"group_name": "race=1:White"}, "'race', which is not given"),
        ({"checks": ["spp"]}, "Did you mean 'sp'"),
        ({"checks": ["eopp"]}, "needs the true outcomes"),
        ({"checks": ["impact"]}, "favorable='positive'"),
        ({"min_impact": 0.9}, "favorable='positive'"),
        ({"tolerance": {"impact": 0.1}}, "min_impact"),
        ({"max_ratio": 1}, "above 1"),
        ({"checks": [Metric("sp", "Mine", [Rate("r", "R", "tp", ("tp", "fp"))])]}, "key of its own"),
    ],
)
def test_a_standard_that_cannot_be_applied_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        hiring(SPREAD, **options)


def test_only_the_named_checks_count_and_any_can_still_be_asked():
    result = confusions({"F": (3000, 3000, 1000, 1000), "M": (6000, 1500, 2000, 500)}, checks=["eodds", "sp"])
    assert result.passes() and result.document.summary[0].verdict == "pass"
    assert [check for _, _, check, _ in result.unmet("sp", "pp")] == ["pp"]


def test_a_metric_can_be_a_check():
    wrong = Metric("wrong", "Equal error", [Rate("error", "Error rate", ("fp", "fn"), ("tp", "fp", "fn", "tn"))])
    result = confusions({"F": (400, 100, 100, 400), "M": (250, 250, 250, 250)}, checks=wrong)
    assert result.unmet() == [("decision", "group", "wrong", "fail")]
    assert "the error rate is 50.0%" in said(result).lower()


def test_each_check_can_have_its_own_tolerance():
    cells = {"F": (4000, 1000, 1000, 4000), "M": (4250, 1250, 750, 3750)}
    assert confusions(cells).passes()
    assert confusions(cells, tolerance={"sp": 0.02}).unmet() == [("decision", "group", "sp", "fail")]
    result = confusions(cells, tolerance=[0.02, "sp=0.1"])
    assert result.passes("sp") and not result.passes("pe")
    assert own_verdicts(confusions(cells, tolerance={"eopp": 0.02}), "tpr") == {"M": "fail"}


def test_the_least_impact_ratio_can_be_set():
    groups = {"F": (8500, 20_000), "M": (10_000, 20_000)}
    assert hiring(groups, favorable="positive").passes("impact")
    result = hiring(groups, favorable="positive", min_impact=0.9)
    assert result.unmet("impact")[0][-1] == "fail" and "below 0.9" in said(result)
    assert not result.groups["below_four_fifths"].any()


def test_the_command_takes_the_standard_and_counts_its_gate(run):
    rows = [(name, side, n) for name, (k, total) in SPREAD.items() for side, n in ((1, k), (0, total - k))]
    pd.DataFrame(rows, columns=["group", "hired", "n"]).to_csv("in.csv", index=False)
    usual = ["report", "in.csv", "--prediction", "hired", "--count", "n", "--sensitive", "group", "--json", "-"]
    usual += ["--favorable", "positive", "--reference", "group=Middle", "--max-ratio", "none", "--check", "sp"]
    assert run(*usual, "--fail-on", "impact").code == 0
    done = run(*usual, "--fail-on", "impact", "--min-impact", "0.9", "--tolerance", "sp=0.09")
    assert (done.code, json.loads(done.out)["summary"][0]["verdict"]) == (1, "fail")


def test_the_gate_reads_every_attribute_and_every_model():
    rng = np.random.default_rng(0)
    groups = {name: rng.integers(2, size=6000) for name in ("first", "last")}
    fair = rng.random(6000) < 0.5
    models = {"fair": fair, "unfair": fair & (groups["last"] == 1)}
    result = fairaudit.audit(None, models, sensitive_features=groups, intersection=False)
    assert result.unmet() == [("unfair", "last", "sp", "fail")]


def test_a_groups_verdict_is_against_the_largest_and_uses_both_limits():
    groups = {"Large": (5000, 10_000), "Near": (2450, 5000), "Vague": (42, 100), "Above": (58, 100), "Far": (10, 90)}
    expected = {"Near": "pass", "Vague": "inconclusive", "Above": "inconclusive", "Far": "fail"}
    assert own_verdicts(hiring(groups)) == expected


def test_a_failure_allows_for_the_number_of_groups_and_a_pass_need_not():
    two = {"Large": (5000, 10_000), "Edge": (365, 1000)}
    assert confint_proportions_2indep(5000, 10_000, 365, 1000, method="newcomb")[0] > 0.1
    assert own_verdicts(hiring(two))["Edge"] == hiring(two).gaps["verdict"].item() == "fail"
    many = hiring(two | {f"G{i}": (225, 450) for i in range(8)})
    assert own_verdicts(many)["Edge"] == many.gaps["verdict"].item() == "inconclusive"
    assert hiring({f"G{i}": (100, 200) for i in range(30)}).passes()


def test_a_failure_allows_for_the_number_of_classes():
    rows = {"F": [365, 318, 317], "M": [5000, 2500, 2500]}
    frame = pd.DataFrame(
        [(g, *pair) for g, ns in rows.items() for pair in zip("ABC", ns, strict=True)], columns=list("gtn")
    )
    result = fairaudit.audit(None, frame["t"], sensitive_features=frame["g"], count=frame["n"], each_class=True)
    assert result.gaps["verdict"].iloc[0] == "inconclusive"


def test_two_groups_that_each_pass_against_the_largest_are_not_cleared_if_far_apart():
    result = hiring(SPREAD | {"Middle": (10_000, 20_000)})
    assert own_verdicts(result) == {"Low": "pass", "High": "pass"}
    assert result.groups["sp_verdict"].dropna().tolist() == ["fail", "fail"]


def test_the_tests_are_adjusted():
    result = confusions(COMPAS)
    rates = result.rates.xs("ppv", level="rate").dropna(subset="p_value")
    assert rates["p_adjusted"].tolist() == pytest.approx(multipletests(rates["p_value"], method="holm")[1])
    gaps = result.gaps.droplevel("attribute")
    assert (gaps["p_adjusted"] / gaps["p_value"])[["pe", "eodds"]].tolist() == pytest.approx([15, 30])


@pytest.mark.parametrize(("least", "aside"), [(30, False), (31, True)])
def test_a_group_of_exactly_the_least_size_is_kept(least, aside):
    result = hiring({"A": (500, 1000), "B": (500, 1000), "C": (15, 30)}, min_group_size=least)
    assert result.groups["set_aside"].tolist() == [False, False, aside] and result.passes() == aside


def test_the_missing_people_of_the_lower_group_could_make_it_the_higher():
    rows = [("Men", 1, 10_010), ("Men", 0, 89_990), ("Women", 1, 10_000), ("Women", 0, 90_000)]
    frame = pd.DataFrame([*rows, ("Women", None, 100_000)], columns=["sex", "hired", "n"])
    # At half the odds women fall 2.4 points below men, but at twice the odds they rise 4.1 above.
    passes = [
        fairaudit.audit(None, frame.hired, sensitive_features=frame.sex, count=frame.n, tolerance=limit).passes()
        for limit in (0.035, 0.05)
    ]
    assert passes == [False, True]


def test_an_analysiss_check_can_be_the_only_one_that_counts():
    before = hiring({"A": (4000, 5000), "B": (3000, 5000)})
    assert hiring({"A": (4000, 5000), "B": (3000, 5000)}, baseline=before, checks="worse").passes()
    result = hiring({"A": (4000, 5000), "B": (2500, 5000)}, baseline=before, checks="worse")
    assert result.unmet() == [("hired", "group", "worse", "fail")] and "fell by 10.0 points" in said(result)
    assert '<p class="headline fail">' in result.to_html()
