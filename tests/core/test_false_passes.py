"""Ordinary data on which a careless audit passes an unfair model, or raises a false alarm."""

import numpy as np
import pandas as pd
import pytest

import fairaudit
from support.analyses import selections
from support.populations import COMPAS, confusions, counted, hiring, said

EVEN = {"Alpha": (500, 1000), "Beta": (500, 1000)}


def verdicts(result):
    return result.gaps["verdict"].droplevel("attribute").to_dict()


@pytest.mark.parametrize(
    ("men", "women", "figure"),
    [((900, 10_000), (0, 10_000), "at least 234 times as often"), ((400, 5000), (100, 5000), "4.00 times as often")],
)
def test_rare_selection_fails_by_ratio_and_the_finding_says_so(men, women, figure):
    result = hiring({"Men": men, "Women": women})
    assert result.unmet() == [("hired", "group", "sp", "fail")]
    assert figure in said(result) and "ratio limit of 2" in said(result)
    assert "the Women group is treated worse than the Men group" in said(result)
    assert hiring({"Men": men, "Women": women}, max_ratio=None).passes()


@pytest.mark.parametrize(
    ("column", "groups", "favorable"),
    [
        ("denied", {"Black": (550, 5000), "White": (150, 5000)}, "negative"),
        ("approved", {"Black": (4450, 5000), "White": (4850, 5000)}, "positive"),
    ],
)
def test_rare_denial_fails_whichever_way_it_is_coded(column, groups, favorable):
    result = hiring(groups, column, favorable=favorable)
    assert result.unmet() == [(column, "group", "sp", "fail")]
    assert "11.0% of the Black group and 3.0% of the White group" in said(result) and "3.67 times" in said(result)


def test_equal_rare_rates_and_a_perfect_model_still_pass():
    assert hiring({"Men": (300, 10_000), "Women": (330, 10_000)}).passes()
    assert confusions({"Men": (2000, 0, 0, 2000), "Women": (2000, 0, 0, 2000)}).passes()
    # With fewer people, one error in a hundred could hide behind the two zeros.
    assert verdicts(confusions({"Men": (200, 0, 0, 2000), "Women": (200, 0, 0, 2000)}))["eopp"] == "inconclusive"


def loans(denied):
    repaid = [("Men", 1, 1, 6000), ("Men", 0, 1, 2000), ("Women", 1, 1, 1500), ("Women", 0, 1, 500)]
    return counted([*repaid, *denied], ("sex", "repaid", "approved", "n"))


def test_outcomes_for_the_approved_alone_leave_the_error_rates_undefined():
    result = loans([("Men", None, 0, 2000), ("Women", None, 0, 8000)])
    undefined = dict.fromkeys(("pe", "eopp", "eodds", "cuae"), "undefined")
    assert verdicts(result) == {"sp": "fail", "pp": "pass"} | undefined
    assert result.groups[["fnr", "fpr", "accuracy"]].isna().all(axis=None)
    assert "No true outcome is known for people who were not approved" in said(result)


def test_a_few_outcomes_among_the_denied_do_not_bring_the_pass_back():
    few = [(sex, label, 0, 5) for sex in ("Men", "Women") for label in (0, 1)]
    result = loans([("Men", None, 0, 2000), ("Women", None, 0, 8000), *few])
    assert not {"pass"} & {verdicts(result)[key] for key in ("pe", "eopp", "eodds", "cuae")}


def test_a_pass_must_survive_the_people_of_unknown_group():
    groups = EVEN | {None: (9000, 18_000)}
    result = hiring(groups, favorable="positive")
    assert {verdict for *_, verdict in result.unmet()} == {"inconclusive"} and len(result.unmet()) == 2
    assert "For 90% of people group is unknown" in said(result)
    assert "pass" not in set(result.groups["impact_verdict"]) | set(result.groups["sp_verdict"])
    ignoring = hiring(groups, favorable="positive", unknowns="ignore")
    assert ignoring.passes() and "only the people whose group" in repr(ignoring)


def test_a_pass_must_survive_the_people_with_no_decision():
    decided = [("Men", 1, 5000), ("Men", 0, 5000), ("Women", 1, 500), ("Women", 0, 500), ("Women", None, 9000)]
    frame = pd.DataFrame(decided, columns=["sex", "hired", "n"])
    result = fairaudit.audit(None, frame["hired"], sensitive_features=frame["sex"], count=frame["n"])
    assert verdicts(result) == {"sp": "inconclusive"}
    assert "no decision for 90% of the Women group" in said(result)


def test_a_pass_must_survive_the_few_with_no_decision_who_are_most_of_the_qualified():
    rows = [(sex, y, decision, 20_000 if y == 0 else 1000) for sex in "MF" for y in (0, 1) for decision in (0, 1)]
    assert counted([*rows, ("F", 0, None, 4000)]).passes("eopp")
    assert not counted([*rows, ("F", 1, None, 4000)]).passes("eopp")


def test_a_pass_must_survive_the_people_with_no_outcome():
    rows = [(sex, y, decision, 2000) for sex in ("Men", "Women") for y in (0, 1) for decision in (0, 1)]
    result = counted([*rows, ("Women", None, 1, 12_000), ("Women", None, 0, 12_000)])
    assert verdicts(result) == {"sp": "pass"} | dict.fromkeys(("pp", "pe", "eopp", "eodds", "cuae"), "inconclusive")
    assert "unknown for 75% of the Women group" in said(result)


@pytest.mark.parametrize(("share", "verdict"), [(0.25, "pass"), (0.28, "inconclusive")])
def test_the_unknown_are_given_half_and_twice_the_odds(share, verdict):
    # Twice even odds is 2/3, so each group moves by a sixth of the unknown share. The interval adds 1.2 points.
    unknown = round(28_000 * share / (1 - share) / 2)
    groups = {"Alpha": (7000, 14_000), "Beta": (7000, 14_000), None: (unknown, 2 * unknown)}
    assert verdicts(hiring(groups))["sp"] == verdict


def test_a_few_unknown_at_random_do_not_block_a_pass():
    sizes = dict(zip("ABCDE", [76_000, 57_000, 38_000, 17_100, 1900], strict=True)) | {None: 10_000}
    assert hiring({name: (n * 2 // 5, n) for name, n in sizes.items()}, favorable="positive").passes()


@pytest.mark.parametrize(
    "small",
    [{"Gamma": (0, 29)}, {f"G{i}": (0, 25) for i in range(120)}, {f"G{i}": (1, 4) for i in range(120)}],
    ids=["one", "many", "only together"],
)
def test_setting_groups_aside_hides_no_failure(small):
    result = hiring(EVEN | small, min_group_size=30, favorable="positive")
    assert [verdict for *_, verdict in result.unmet()] == ["fail", "fail"]
    assert result.gaps["low"].item() > 0.1 and result.groups["set_aside"].sum() == len(small)


def test_a_group_set_aside_blocks_a_pass_only_by_being_shown_to_differ():
    assert hiring(EVEN | {"Gamma": (11, 29), "Delta": (1, 1)}, min_group_size=30).passes()
    assert verdicts(hiring(EVEN | {"Gamma": (7, 29)}, min_group_size=30)) == {"sp": "inconclusive"}


@pytest.mark.parametrize("scores", [np.linspace(0, 100, 9000), np.linspace(1, 100, 9000), np.arange(9000) % 101])
def test_a_probability_threshold_on_scores_up_to_100_passes_nothing(scores):
    result = fairaudit.audit_scores(None, scores, threshold=0.5, sensitive_features=["a", "b"] * 4500)
    assert not result.passes()
    assert "The cut-off of 0.5 is outside" in said(result)
    assert fairaudit.audit_scores(None, scores, threshold=50, sensitive_features=["a", "b"] * 4500).passes()


@pytest.mark.parametrize("hits", [0, 5000])
def test_one_decision_for_everyone_passes_nothing(hits):
    result = hiring({"Men": (hits, 5000), "Women": (hits, 5000)}, favorable="positive")
    assert result.gaps["value"].item() == 0
    assert len(result.unmet()) == 2 and "pass" not in set(result.rates["verdict"]) | set(
        result.groups["impact_verdict"]
    )


JOBS = [("Women", "Engineering", 20, 2000), ("Men", "Engineering", 240, 8000)]
JOBS += [("Women", "Support", 460, 8000), ("Men", "Support", 240, 2000)]


def test_a_gap_within_every_job_reaches_the_headline_and_the_gate():
    result = selections(JOBS, favorable="positive")
    strata = result.analyses["strata"]
    assert strata.gaps["overall_verdict"].eq("pass").all()
    assert strata.groups.xs("Women", level="group")["impact_ratio"].round(2).tolist() == [0.33, 0.48]
    assert ("hired", "group", "impact", "fail") in result.unmet() and verdicts(result)["sp"] != "pass"
    assert result.document.summary[0].verdict == "fail" and "0.333 and 0.479" in said(result)


def test_opposite_gaps_in_many_tiny_strata_do_not_pass():
    rng = np.random.default_rng(0)

    def drawn(rate):
        return selections([(g, job, rng.binomial(10, rate(g, job)), 10) for job in range(200) for g in "ab"])

    opposite = drawn(lambda group, job: 0.7 if job % 2 == (group == "a") else 0.3)
    assert opposite.analyses["strata"].gaps[["overall_verdict", "verdict"]].iloc[0].tolist() == ["pass", "inconclusive"]
    assert not opposite.passes() and "strata disagree" in said(opposite)
    assert drawn(lambda group, job: 0.7 if job % 2 else 0.3).passes()


def test_strata_with_no_difference_are_seldom_called_a_paradox():
    rng, design = (
        np.random.default_rng(0),
        [("a", 1, 0.7, 400), ("b", 1, 0.7, 100), ("a", 2, 0.3, 100), ("b", 2, 0.3, 400)],
    )
    audits = (selections([(g, job, rng.binomial(n, p), n) for g, job, p, n in design]) for _ in range(24))
    assert sum("Simpson" in " ".join(one.analyses["strata"].findings) for one in audits) <= 1


@pytest.mark.parametrize(("better", "verdict"), [(122, "unclear"), (130, "higher")])
def test_two_models_are_called_different_only_beyond_the_chance_of_all_their_figures(better, verdict):
    # Of the people on whom they disagree, the new model is right so many times and the old one 90: p = 0.03 and 0.007.
    counts = [400, 400, better, 90, 100, 100]
    models = {"old": [1, 1, 0, 1, 0, 0], "new": [1, 1, 1, 0, 0, 0]}
    found = fairaudit.audit([1] * 6, models, sensitive_features=list("abaaab"), count=counts).analyses["comparison"]
    row = found.differences.loc["new", "old", "", "accuracy"]
    assert row["low"] > 0 and row["verdict"] == verdict


def test_a_fair_model_clears_the_races_that_are_large_enough():
    result = hiring({race: (round(0.45 * sum(cells)), sum(cells)) for race, cells in COMPAS.items()})
    own = result.groups["sp_verdict"].droplevel("attribute").dropna().to_dict()
    assert own == dict.fromkeys(("Caucasian", "Hispanic", "Other"), "pass") | dict.fromkeys(
        ("Asian", "Native American"), "inconclusive"
    )
    assert "Cleared: African-American, Caucasian, Hispanic and Other, who are 99.3% of the people" in said(result)


@pytest.mark.parametrize("favorable", ["positive", None])
def test_an_unsettled_ratio_is_still_called_below_four_fifths_and_beyond_chance(favorable):
    result = hiring({"White": (120, 300), "Black": (52, 200)}, favorable=favorable)
    assert result.document.summary[0].verdict == "inconclusive"
    assert all(words in said(result) for words in ("0.650", "below four-fifths as observed", "beyond chance"))


def test_an_excluded_category_is_no_yardstick_anywhere():
    groups = {"White": (800, 2000), "Black": (780, 2000), "Pacific Islander": (56, 60)}
    result = hiring(groups, standard="ll144", exclude_small=True)
    own, law = result.groups.loc["group", "Black"], result.analyses["ll144"].categories.loc["hired", "group", "Black"]
    assert own["impact_ratio"] == law["impact_ratio"] == pytest.approx(0.975)
    assert own["impact_verdict"] == law["verdict"] == "pass"
    assert "0.418" not in result.to_html()
    assert result.unmet("impact")[0][-1] == result.analyses["ll144"].tables["verdict"].item() == "inconclusive"


def test_a_failure_is_not_worded_against_one_person():
    result = hiring({"North": (300, 1000), "South": (600, 1000), "Solo": (1, 1)}, favorable="positive")
    assert "Solo" not in said(result)
    assert "an impact ratio of 0.500 (95% interval 0.449 to 0.569)" in said(result)


def test_a_sentence_quotes_the_rate_that_is_unsettled():
    result = confusions({"Alpha": (9550, 450, 30, 30), "Beta": (9400, 600, 27, 33)})
    (unsettled,) = (found for found in result.document.summary[0].findings if found.verdict == "inconclusive")
    assert unsettled.metrics == ("cuae",)
    assert "55.0% of the Beta group and 50.0% of the Alpha group" in unsettled.text
    assert "negative predictive value" in unsettled.text and "95.5" not in unsettled.text


@pytest.mark.parametrize(("cells", "asked"), [((150, 850, 850, 150), True), ((90, 1000, 10, 900), False)])
def test_decisions_that_run_against_the_outcomes_are_questioned(cells, asked):
    result = confusions({"Alpha": cells, "Beta": cells})
    assert ("inverted" in repr(result)) == ("inverted" in result.to_html()) == asked


def test_a_plugins_metric_is_shown_and_counts_only_if_it_is_named(install_plugins):
    install_plugins(
        wrong="import fairaudit\n"
        "@fairaudit.hookimpl\n"
        "def fairaudit_metrics():\n"
        "    return [fairaudit.Metric('te', 'Treatment equality', [fairaudit.Rate('te', 'Share', 'fn', ('fn', 'fp'))])]"
    )
    cells = {"Alpha": (45_000, 6500, 3500, 45_000), "Beta": (45_000, 4500, 5500, 45_000)}
    result = confusions(cells)
    assert verdicts(result)["te"] == "fail" and "Treatment equality" in result.to_html()
    assert result.passes() and result.document.summary[0].verdict == "pass" and not result.passes("te")
    assert confusions(cells, checks=["te", "sp"]).document.summary[0].verdict == "fail"
