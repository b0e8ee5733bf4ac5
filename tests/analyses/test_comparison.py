import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import fairaudit
from fairaudit.analyses import Attribute, Decisions, People
from fairaudit.analyses.comparison import compare_models
from fairaudit.core.results import audit_decisions
from fairaudit.core.totals import Totals
from fairaudit.spec.settings import Settings


def compare(y, predictions, groups, **options):
    return fairaudit.audit(y, predictions, sensitive_features=groups, **options).analyses["comparison"]


def test_the_paired_interval_for_accuracy_is_newcombes():
    both, new_only, old_only, neither = counts = [36, 12, 2, 5]
    n, new, old = sum(counts), both + new_only, both + old_only
    found = compare([1] * 4, {"old": [1, 0, 1, 0], "new": [1, 1, 0, 0]}, list("abab"), count=counts)
    phi = (both * neither - new_only * old_only - n / 2) / np.sqrt(new * (n - new) * old * (n - old))
    (a_low, a_high), (b_low, b_high) = (
        np.abs(np.array(proportion_confint(k, n, method="wilson")) - k / n) for k in (new, old)
    )
    row = found.differences.loc["new", "old", "", "accuracy"]
    assert row["difference"] == pytest.approx(10 / n)
    assert row["low"] == pytest.approx(10 / n - np.sqrt(a_low**2 + b_high**2 - 2 * phi * a_low * b_high))
    assert row["high"] == pytest.approx(10 / n + np.sqrt(a_high**2 + b_low**2 - 2 * phi * a_high * b_low))
    assert found.findings[0].startswith("new is more accurate than old")


def test_pairing_shows_a_small_change_in_a_gap_that_stacking_cannot():
    rng = np.random.default_rng(0)
    group, score = np.repeat(["a", "b"], 2000), rng.random(4000)
    old, new = (score < np.where(group == "a", 0.6, rate) for rate in (0.4, 0.42))
    paired = compare(None, {"old": old, "new": new}, group).differences.query("measure == 'sp'").iloc[0]
    stacked = compare(None, np.append(old, new), np.tile(group, 2), by=np.repeat([1, 2], 4000))
    unpaired = stacked.differences.query("measure == 'sp'").iloc[0]
    assert paired["difference"] == pytest.approx(unpaired["difference"])
    assert (paired["paired"], paired["verdict"]) == (True, "lower")
    assert (unpaired["paired"], unpaired["verdict"]) == (False, "unclear")
    expected = confint_proportions_2indep(new.sum(), 4000, old.sum(), 4000, method="newcomb")
    assert stacked.differences.iloc[0][["low", "high"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new"),
    [([0.5, 0.5], [0.5, 0.5]), ([0.6, 0.4], [0.4, 0.6]), ([0.6, 0.4], [0.5, 0.5]), ([0.3, 0.5, 0.5], [0.45, 0.5, 0.4])],
    ids=["both fair", "equal and opposite", "one fair", "three groups"],
)
def test_the_interval_for_a_difference_in_gaps_covers(old, new):
    rng = np.random.default_rng(0)
    group = np.arange(len(old)).repeat(200)
    attribute = Attribute("group", tuple("abc"[: len(old)]), group)
    people, settings = People(None, (attribute,), None, Totals.of_rows(len(group)), None), Settings()
    covered = 0
    for _ in range(100):
        score = rng.normal(size=len(group))
        ranks = [ndtr((score + rng.normal(0, 0.3, len(group))) / np.hypot(1, 0.3)) for _ in range(2)]
        decided = (np.int8(rank < np.take(rates, group)) for rank, rates in zip(ranks, (old, new), strict=True))
        models = list(map(Decisions, ("old", "new"), (people, people), decided))
        audits = [audit_decisions(model, settings) for model in models]
        row = compare_models(models, audits, settings).differences.iloc[-1]
        covered += row["low"] <= np.ptp(new) - np.ptp(old) <= row["high"]
    assert covered >= 91


def test_models_that_agree_on_a_small_sample_are_not_called_equal():
    decided = [1, 0] * 20
    row = compare([1, 0, 0, 0] * 10, {"a": decided, "b": decided}, ["x", "y"] * 20).differences.iloc[0]
    assert row["low"] < -0.03
    assert row["high"] > 0.03


def test_a_model_is_not_fairer_for_selecting_nobody_from_a_group():
    frame = pd.DataFrame({"g": list("aabbcc"), "y": [1, 0] * 3, "n": [800, 200, 800, 200, 200, 800]})
    found = compare(frame["y"], {"old": [1] * 6, "new": [1, 1, 1, 1, 0, 0]}, frame["g"], count=frame["n"])
    assert found.differences.loc["new", "old", "g", "pp"]["verdict"] == "unclear"


def test_many_models_are_each_compared_with_the_first():
    rng = np.random.default_rng(0)
    predictions = {f"m{i}": rng.integers(2, size=200) for i in range(7)}
    found = compare(predictions["m3"], predictions, rng.choice(["a", "b"], 200))
    assert set(found.differences.index.get_level_values("baseline")) == {"m0"}
    assert found.models["accuracy"].idxmax() == "m3"


def test_four_stacked_models_of_stop_and_frisk_give_one_comparison(run, shared_data):
    path = shared_data / "decisions" / "stop_and_frisk_4_models.csv.gz"
    options = [
        "--label",
        "label_value",
        "--prediction",
        "score",
        "--sensitive",
        "sex",
        "--by",
        "model_id",
        "--json",
        "-",
    ]
    found = json.loads(run("report", path, *options).out)["analyses"]["comparison"]
    frame = pd.read_csv(path).dropna(subset="label_value")
    expected = (frame["score"] == frame["label_value"]).groupby(frame["model_id"]).mean()
    assert [model["accuracy"] for model in found["models"]] == pytest.approx(expected.tolist())


@pytest.mark.parametrize(("rate", "verdict"), [(445, "unclear"), (480, "lower")])
def test_a_gap_is_called_different_only_beyond_the_chance_of_all_the_figures(rate, verdict):
    counts = [1200, 800, 800, 1200, 1200, 800, 2 * rate + 8, 1992 - 2 * rate]
    found = compare(None, [1, 0] * 4, list("aabb") * 2, count=counts, by=[1] * 4 + [2] * 4)
    row = found.differences.query("measure == 'sp'").iloc[0]
    assert row["high"] < 0 and row["verdict"] == verdict
