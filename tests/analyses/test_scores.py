import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.metrics import roc_auc_score, roc_curve
from statsmodels.stats.nonparametric import rank_compare_2indep

import fairaudit
from fairaudit.analyses.auc import Roc
from fairaudit.core.totals import Totals


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b", "c"], 3000)
    score = rng.beta(2, 3 - (group == "a"))
    return pd.DataFrame({"group": group, "score": score, "y": rng.random(3000) < score, "w": rng.integers(1, 4, 3000)})


def scores(frame, **options):
    options = options if "top" in options else {"threshold": 0.5} | options
    return fairaudit.audit_scores(frame["y"], frame["score"], sensitive_features=frame["group"], **options)


@pytest.mark.parametrize("digits", [1, 9])
def test_auc_and_its_interval_agree_with_statsmodels_and_scikit_learn(people, digits):
    people = people.round(digits)
    found = scores(people).analyses["scores"]
    for name, own in [*people.groupby("group"), (None, people)]:
        row = found.auc.loc["score", "group", name] if name else found.models.loc["score"]
        # Brunner and Munzel's variance of the rank statistic is DeLong's.
        peer = rank_compare_2indep(own["score"][own["y"]], own["score"][~own["y"]], use_t=False)
        assert row["auc"] == pytest.approx(roc_auc_score(own["y"], own["score"]))
        assert (row["low"], row["high"]) == pytest.approx(peer.conf_int())


def test_counts_equal_repeated_rows_and_weights_give_wider_intervals(people):
    repeated = scores(people.loc[people.index.repeat(people["w"])]).analyses["scores"]
    counted = scores(people, count=people["w"]).analyses["scores"]
    for name in ("auc", "roc", "calibration", "distribution", "thresholds"):
        pd.testing.assert_frame_equal(getattr(counted, name), getattr(repeated, name))
    weighted = scores(people, sample_weight=people["w"]).analyses["scores"].models.iloc[0]
    assert weighted["auc"] == pytest.approx(roc_auc_score(people["y"], people["score"], sample_weight=people["w"]))
    assert weighted["standard_error"] > 1.3 * counted.models["standard_error"].item()


@pytest.mark.parametrize(("n", "area"), [(4, 0.8), (15, 0.95), (60, 0.98)])
def test_the_interval_covers_in_small_groups_where_delongs_alone_would_not(n, area):
    rng = np.random.default_rng(n)
    label, covered = np.repeat([0, 1], n), 0
    for _ in range(400):
        score = rng.normal(label * norm.ppf(area) * np.sqrt(2))
        low, high = Roc.of(np.sort(score), label[score.argsort()], Totals.of_rows(2 * n)).limits(0.05)
        covered += low <= area <= high
    assert covered / 400 >= 0.93


def test_the_curve_lies_on_scikit_learns(people):
    own = people[people["group"] == "b"]
    corners = set(zip(*np.round(roc_curve(own["y"], own["score"], drop_intermediate=False)[:2], 9), strict=True))
    curve = scores(people).analyses["scores"].roc.query("group == 'b'").round(9)
    assert set(zip(curve["fpr"], curve["tpr"], strict=True)) <= corners
    assert np.trapezoid(curve["tpr"], curve["fpr"]) == pytest.approx(roc_auc_score(own["y"], own["score"]), abs=0.003)


def test_calibration_and_distribution_agree_with_pandas(people):
    people = people.round(1)
    found = scores(people).analyses["scores"]
    expected = people.groupby(["group", "score"])["y"].agg(["mean", "size"])
    calibration = found.calibration.reset_index().set_index(["group", "start"]).sort_index()
    assert calibration["observed"].tolist() == pytest.approx(expected["mean"].tolist())
    spread = found.distribution.query("people > 0").reset_index().set_index(["group", "start"]).sort_index()
    assert spread["share"].tolist() == pytest.approx(
        (expected["size"] / expected["size"].groupby("group").transform("sum")).tolist()
    )


def test_each_threshold_gives_the_audit_at_that_threshold(people):
    people = people.assign(y=people["y"].astype(float).mask(people.index < 50))
    people = people.assign(score=people["score"].mask(people.index > 2950), group=people["group"].mask(people["w"] > 2))
    sweep = scores(people, threshold=0.437, sample_weight=people["w"]).analyses["scores"].thresholds.droplevel([0, 1])
    assert sweep.index[sweep["chosen"]].tolist() == [0.437]
    for threshold in [0.437, *sweep.index[::30], sweep.index[-1]]:
        decided = (people["score"] >= threshold).astype(float).mask(people["score"].isna())
        plain = fairaudit.audit(people["y"], decided, sensitive_features=people["group"], sample_weight=people["w"])
        expected = plain.gaps["value"].droplevel(0).astype(float)
        assert sweep.loc[threshold, expected.index].tolist() == pytest.approx(expected.tolist(), nan_ok=True)
        assert sweep.loc[threshold, "accuracy"] == pytest.approx(plain.models[0].accuracy[0])


def test_selection_by_rank_says_how_ties_were_treated(people):
    people = people.round(1)
    row = scores(people, top=100).analyses["scores"].models.iloc[0]
    cutoff = people["score"].nlargest(100).min()
    assert (row["cutoff"], row["tied"]) == (cutoff, (people["score"] == cutoff).sum())
    assert row["selected"] == (people["score"] >= cutoff).sum() > 100


def test_a_score_that_runs_against_the_label_is_pointed_out(people):
    assert not scores(people).analyses["scores"].findings
    assert "runs against the label" in scores(people.assign(y=~people["y"])).analyses["scores"].findings[0]
    one_group = people.assign(y=people["y"] ^ (people["group"] == "c"))
    assert "against the label for c" in scores(one_group).analyses["scores"].findings[0]


def test_a_group_with_one_outcome_has_no_auc_and_all_else_is_reported(people):
    found = scores(people.assign(y=people["y"] | (people["group"] == "b"))).analyses["scores"]
    assert found.auc["auc"].isna().tolist() == [False, True, False]
    assert set(found.calibration.index.get_level_values("group")) == {"a", "b", "c"}
