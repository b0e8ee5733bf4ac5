"""A baseline, and the parts of one file."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from statsmodels.stats.proportion import confint_proportions_2indep

import fairaudit
from fairaudit.analyses.snapshots import Snapshot
from support.analyses import simulations

FIRST, SECOND = {"White": 80, "Black": 79, "Hispanic": 60}, {"White": 80, "Black": 60, "Hispanic": 79}


def counts(percent, size=5000, **more):
    rows = [
        (race, side, round(size * (p if side else 100 - p) / 100)) for race, p in percent.items() for side in (1, 0)
    ]
    return pd.DataFrame(rows, columns=["race", "approved", "n"]).assign(**more)


def audit(frame, **options):
    frame = counts(frame) if isinstance(frame, dict) else frame
    options.setdefault("sensitive_features", frame["race"])
    return fairaudit.audit(None, frame["approved"], count=frame["n"], **options)


def behind(result):
    return list(result.analyses["change"].rates.query("behind").index.get_level_values("group"))


def test_a_group_that_fell_is_named_though_the_widest_gap_is_the_same(run):
    for name, quarter in (("first", FIRST), ("second", SECOND)):
        counts(quarter).to_csv(f"{name}.csv", index=False)
    options = ("--prediction", "approved", "--sensitive", "race", "--count", "n", "--favorable", "positive")
    assert run("report", "first.csv", *options, "--json", "last.json").code == 0
    gated = (*options, "--baseline", "last.json", "--fail-on", "worse")
    assert run("report", "first.csv", *gated).code == 0
    done = run("report", "second.csv", *gated, "--json", "now.json")
    said = " ".join(done.out.split())
    assert done.code == 1 and "Black fell by 19.0 points" in said and "Hispanic rose by 19.0 points" in said
    assert [one[1:] for one in fairaudit.load_audit("now.json").unmet("worse")] == [("race", "worse", "fail")]
    assert "needs --baseline" in run("report", "second.csv", *options, "--fail-on", "worse").err


def test_the_interval_is_newcombes_at_a_level_for_every_group():
    row = audit(SECOND, baseline=audit(FIRST)).analyses["change"].rates.xs("Black", level="group").iloc[0]
    limits = confint_proportions_2indep(3000, 5000, 3950, 5000, method="newcomb", alpha=0.05 / 3)
    assert (row["low"], row["high"]) == pytest.approx(limits)
    assert (row["ratio_before"], row["ratio_after"]) == pytest.approx((79 / 80, 60 / 80))


@pytest.mark.parametrize(
    ("before", "after", "fallen"),
    [
        pytest.param((80, 60, 60), (80, 60, 79), "", id="one catches up"),
        pytest.param((80, 70), (70, 70), "", id="the leader comes back to the rest"),
        pytest.param((85, 80, 60), (75, 70, 60), "", id="both leaders come back"),
        pytest.param((80, 60), (70, 50), "", id="all fall together"),
        pytest.param((80, 70, 50), (80, 62, 50), "B", id="one in the middle falls"),
        pytest.param((70,) * 6, (76,) + (70,) * 5, "BCDEF", id="one pulls ahead"),
        pytest.param((80, 70), (20, 10), "B", id="the points stay and the ratio halves"),
    ],
)
def test_who_is_behind_whichever_way_is_favourable(before, after, fallen):
    for favorable, turned in (("positive", lambda p: p), ("negative", lambda p: 100 - p)):
        then, now = (dict(zip("ABCDEF", map(turned, one), strict=False)) for one in (before, after))
        result = audit(now, favorable=favorable, baseline=audit(then, favorable=favorable))
        assert behind(result) == list(fallen)


@pytest.mark.parametrize(("favorable", "fallen"), [("positive", "A"), ("negative", "B")])
def test_in_every_rate_it_is_the_group_with_the_harder_way_to_the_favourable_decision(favorable, fallen):
    def quarter(cells, **options):
        given = {"sensitive_features": list("AAAABBBB"), "count": [*cells, 900, 500, 100, 500], "favorable": favorable}
        return fairaudit.audit([1, 0, 1, 0] * 2, [1, 1, 0, 0] * 2, **given, **options)

    result = quarter([500, 100, 500, 900], baseline=quarter([900, 500, 100, 500]))
    assert behind(result) == [fallen] * 5
    assert sum("fallen behind" in text for text in result.analyses["change"].findings) == 1


def test_a_pass_that_becomes_a_failure_is_worse_unless_the_limits_moved():
    crept = audit({"A": 50, "B": 39}, checks=["sp"], baseline=audit({"A": 50, "B": 41}, checks=["sp"]))
    assert crept.analyses["change"].verdicts["worse"].tolist() == [False]
    then, now = (audit(counts({"A": 50, "B": p}, 10**6)) for p in (41, 39))
    turned = audit(counts({"A": 50, "B": 39}, 10**6), baseline=then)
    assert turned.analyses["change"].verdicts["worse"].tolist() == [True] and not now.passes("sp")
    stricter = audit(counts({"A": 50, "B": 41}, 10**6), baseline=then, tolerance=0.05)
    assert stricter.passes("worse") and not stricter.passes("sp")
    assert stricter.analyses["change"].settings.to_dict("index") == {"tolerance": {"before": "0.1", "after": "0.05"}}


def test_a_turned_verdict_fires_the_gate_though_no_common_group_moved():
    result = audit({"A": 50, "B": 50, "C": 20}, baseline=audit({"a ": 50, "B": 50, "D": 50}))
    found = result.analyses["change"]
    assert not result.passes("worse") and not behind(result)
    assert found.groups["status"].droplevel([0, 1]).to_dict() == {"C": "came", "D": "went"}


def test_what_cannot_be_compared_does_not_pass():
    assert [one[3] for one in audit({"C": 50, "D": 50}, baseline=audit(FIRST)).unmet("worse")] == ["undefined"]
    sexes = counts({"Female": 50, "Male": 50})
    with pytest.raises(fairaudit.InputError, match="audits by 'race'"):
        audit(sexes, sensitive_features=sexes["race"].rename("sex"), baseline=audit(FIRST))


def test_attributes_are_matched_in_any_order_and_under_a_new_name():
    frame = pd.concat([counts(FIRST, sex=sex) for sex in ("Female", "Male")], ignore_index=True)
    then = audit(frame, sensitive_features=frame[["race", "sex"]])
    found = audit(frame, sensitive_features=frame[["sex", "race"]], baseline=then).analyses["change"]
    assert len(found.rates) == 2 + 3 + 6 and found.groups.empty and not found.rates["change"].any()
    now = counts(SECOND)
    assert behind(audit(now, sensitive_features=now["race"].rename("ethnicity"), baseline=audit(FIRST))) == ["Black"]


def test_a_stored_rate_keeps_its_effective_size():
    rng = np.random.default_rng(0)
    decided = rng.random(3000) < 0.3
    weighted = fairaudit.audit(
        None, decided, sensitive_features=rng.integers(3, size=3000), sample_weight=1 + 9 * decided
    )
    stored = Snapshot.stored(weighted.to_dict()["models"][0]["attributes"][0], 0.95).shares["selection_rate"]
    assert stored.size == pytest.approx(weighted.models[0].attributes[0].rates["selection_rate"].shares.size)


def test_a_format_1_audit_is_a_baseline():
    path = Path(__file__).parents[1] / "fixtures" / "audits" / "scores-format1.json"
    model = json.loads(path.read_text("utf-8"))["models"][0]
    attribute, cells = model["attributes"][0], {"tp": (1, 1), "fp": (0, 1), "fn": (1, 0), "tn": (0, 0)}
    rows = [(group["name"], *cells[cell], group[cell]) for group in attribute["groups"] for cell in cells]
    frame = pd.DataFrame(rows, columns=[attribute["name"], "y", model["name"], "n"])

    def again(count):
        groups, decided = frame[attribute["name"]], frame[model["name"]]
        return fairaudit.audit(frame["y"], decided, sensitive_features=groups, count=count, baseline=path)

    same = again(frame["n"])
    assert same.passes("worse") and not same.analyses["change"].rates["change"].any()
    assert not again(frame["n"] * ([0, 0, 2, 2] + [1] * (len(frame) - 4))).passes("worse")


@pytest.mark.parametrize("groups", [2, 12])
def test_the_gate_seldom_fires_for_nothing_and_nearly_always_for_a_fall_of_8_points(groups):
    assert simulations().fires(groups, 0, 20) <= 0.05
    assert simulations().fires(groups, 0.08, 20) >= 0.9


def parts(by, *quarters, **options):
    frame = pd.concat([counts(one, by=value) for value, one in zip(by, quarters, strict=True)], ignore_index=True)
    return audit(frame, by=frame["by"].rename(options.pop("name", "when")), **options)


@pytest.mark.parametrize("by", [["Q1", "Q2"], ["Q4 2023", "Q1 2024"], ["Mar", "Apr"], ["2024-01-31", "2024-04-30"]])
def test_periods_are_compared_group_by_group_and_in_order(by):
    result = parts(by[::-1], SECOND, FIRST)
    first, second, assumed = result.analyses["parts"].findings
    assert "neither was named as favourable" in assumed and "apart" not in repr(result)
    assert first.startswith(f"From {by[0]} to {by[1]}, the selection rate of Black fell by 19.0 points")
    assert "Hispanic rose by 19.0" in second


def test_a_slow_drift_is_found_and_drawn():
    months = pd.date_range("2024-01-01", periods=12, freq="MS")
    result = parts(months, *({"White": 60, "Black": 60 - 0.3 * i} for i in range(12)), per="month")
    found = result.analyses["parts"]
    assert found.differences.query("behind").index.get_level_values("against").tolist() == ["2024-01–2024-04"]
    assert found.title == "Change over time" and "<svg" in result.to_html().split('id="parts"')[1].split("</section")[0]


def test_jobs_may_differ_in_their_rates_but_not_in_who_is_behind():
    jobs, rates = ["Legal", "Sales", "Support"], [{"White": 20, "Black": 20}, {"White": 70, "Black": 70}]
    assert parts(jobs[:2], *rates, name="job").analyses["parts"].differences.empty
    (finding,) = (
        parts(jobs, *rates, {"White": 50, "Black": 40}, name="job", favorable="positive").analyses["parts"].findings
    )
    assert finding.startswith("Where job is Support, Black stands further behind") and "model" not in finding


def test_a_new_period_is_compared_with_the_baselines_last():
    earlier = parts(["2024-01-15", "2024-04-15"], SECOND, FIRST, per="quarter")
    assert behind(audit(SECOND, baseline=earlier)) == ["Black"] and audit(FIRST, baseline=earlier).passes("worse")
    later = parts(["2024-04-15", "2024-07-15"], FIRST, SECOND, per="quarter", baseline=earlier)
    assert [one[0] for one in later.unmet("worse")] == ["2024 Q3"]
