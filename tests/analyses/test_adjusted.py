import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import expit

import fairaudit
from support.analyses import simulations


def loans(n, seed=0, bias=0.0, apart=0.8):
    """Approval depends on two numbers, which differ by race, and by ``bias`` on race itself."""
    rng = np.random.default_rng(seed)
    black = rng.random(n) < 0.3
    frame = pd.DataFrame({"race": np.where(black, "Black", "White"), "branch": rng.choice(list("abcd"), n)})
    frame["fico"] = rng.normal(700 - 50 * apart * black, 50).round()
    frame["debt"] = rng.normal(35 + 4 * black, 8).round(1)
    odds = 1 + (frame["fico"] - 700) / 35 - (frame["debt"] - 35) / 10 + 0.5 * (frame["branch"] == "a") + bias * black
    return frame.assign(approved=(rng.random(n) < expit(odds)).astype(int))


def audit(frame, control=("fico", "debt"), **options):
    return fairaudit.audit(
        None, frame["approved"], sensitive_features=frame["race"], control=frame[list(control)], **options
    )


def black(result):
    return result.analyses["adjusted"].groups.xs("Black", level="group").iloc[0]


def test_bands_leave_a_difference_that_the_numbers_explain():
    frame = loans(40_000)
    banded = audit(frame, cuts={"fico": [640, 720], "debt": [40]})
    pooled = banded.analyses["strata"].pooled.iloc[0]
    assert pooled["p_value"] < 0.001 and max(pooled["odds_ratio"], 1 / pooled["odds_ratio"]) > 1.2
    said = banded.analyses["adjusted"]
    assert said.findings[0].startswith("The bands leave a difference in") and not said.checks
    strata = frame.groupby([pd.cut(frame["fico"], [0, 640, 720, 999]), frame["debt"] > 40, "race"])["fico"]
    means, sizes = strata.mean().unstack(), strata.size().unstack()
    within = np.average(means["Black"] - means["White"], weights=sizes.prod(axis=1) / sizes.sum(axis=1))
    assert said.bands.xs("fico", level="number")["within"].item() == pytest.approx(within)
    for result in (banded, audit(frame)):
        assert black(result)["odds_ratio_low"] < 1 < black(result)["odds_ratio_high"] < 1.12
    assert result.analyses["adjusted"].gaps["verdict"].item() == "pass" and not result.passes()


def test_with_a_linear_relation_it_agrees_with_statsmodels_beside_strata():
    frame = loans(20_000, bias=-0.5)
    fit = smf.logit("approved ~ C(race, Treatment('White')) + fico + debt + branch", frame).fit(disp=0)
    row = black(audit(frame, ("fico", "debt", "branch")))
    expected = np.exp([fit.params.iloc[1], *fit.conf_int().iloc[1]])
    assert row[["odds_ratio", "odds_ratio_low", "odds_ratio_high"]].tolist() == pytest.approx(expected, rel=0.015)
    rates = [fit.predict(frame.assign(race=race)).mean() for race in ("Black", "White")]
    assert row["difference"] == pytest.approx(rates[0] - rates[1], abs=0.005)


def test_the_intervals_cover_a_curved_truth():
    assert simulations().coverage("curved", 1500, 40).min() >= 0.9


def test_a_failure_that_the_overall_figures_hide_reaches_the_gate():
    frame = loans(20_000, bias=-1.2, apart=-1.05)
    assert fairaudit.audit(None, frame["approved"], sensitive_features=frame["race"]).passes()
    result = audit(frame)
    assert [one[2:] for one in result.unmet()] == [("sp", "fail")]
    assert "White and Black differ" in result.analyses["adjusted"].checks[0].text


@pytest.mark.parametrize(("apart", "bias"), [(2.5, 0), (3.6, -4)])
def test_groups_that_do_not_overlap_get_no_verdict(apart, bias):
    found = audit(loans(60_000, apart=apart, bias=bias)).analyses["adjusted"]
    assert found.gaps["verdict"].item() == "inconclusive" and "do not overlap" in found.findings[-1]


def test_counts_are_people_and_a_persons_rows_are_one_person():
    frame = loans(1500, bias=-0.5)
    copies, limits = frame.loc[frame.index.repeat(4)], ["difference", "difference_low", "difference_high"]
    counted, repeated = black(audit(frame, count=[4] * 1500)), black(audit(copies))
    assert counted[limits].tolist() == pytest.approx(repeated[limits].tolist())
    once, by_person = black(audit(frame)), black(audit(copies, person=copies.index.to_numpy()))
    assert by_person[limits].tolist() == pytest.approx(once[limits].tolist(), abs=0.01)
    assert repeated["difference_high"] < once["difference_high"] - 0.02


def test_weights_undo_a_sample_that_was_drawn_by_the_decision():
    frame = loans(20_000, bias=-0.5)
    sample = frame[(frame["approved"] == 0) | (frame.index % 10 == 0)]
    row, truth = black(audit(sample, sample_weight=1 + 9 * sample["approved"])), black(audit(frame))
    assert row["difference_low"] < truth["difference"] < row["difference_high"]
    assert row["adjusted"] == pytest.approx(truth["adjusted"], abs=0.02)


def test_many_rows_take_shortcuts_that_change_nothing(monkeypatch):
    frame = loans(30_000, bias=-0.5).assign(fico=lambda one: one["fico"].mask(one.index % 9 == 0))
    plain = audit(frame, ("fico", "debt", "branch")).analyses["adjusted"].groups.select_dtypes(float)
    monkeypatch.setattr("fairaudit.analyses.regression._START", 3000)
    monkeypatch.setattr("fairaudit.analyses.splines._MANY", 0)
    quick = audit(frame, ("fico", "debt", "branch")).analyses["adjusted"].groups.select_dtypes(float)
    pd.testing.assert_frame_equal(quick, plain, atol=5e-4)


def test_the_hmda_sample_is_adjusted_for_income_amount_and_loan_to_value(shared_data):
    """A logistic regression on twenty bands of each gives −11.1 points and an odds ratio of 0.52."""
    result = fairaudit.audit_file(
        shared_data / "decisions" / "hmda_sample.csv.gz",
        prediction="approved",
        sensitive="applicant_race-1",
        where="applicant_race-1=3,5",
        control=["income", "loan_amount", "loan_to_value_ratio"],
        missing="Exempt",
    )
    row = result.analyses["adjusted"].groups.iloc[0]
    assert (row["people"], row["difference"], row["odds_ratio"]) == (
        4568,
        pytest.approx(-0.111, abs=0.01),
        pytest.approx(0.52, abs=0.03),
    )


def test_no_sentence_or_table_of_the_page_gives_the_figures_of_three_people():
    frame = loans(3000).assign(race=["Rare"] * 3 + ["White"] * 2997)
    result = audit(frame, baseline=audit(frame))
    assert not result.analyses["adjusted"].findings and result.analyses["change"].rates.empty
    assert result.analyses["adjusted"].overlap.xs("Rare", level="group")["low"].isna().all()
    assert "Rare" not in result.to_html().split('id="adjusted"')[1].split("</section")[0]
