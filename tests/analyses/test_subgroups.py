import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.rules import Condition, Rule
from support.analyses import mistaken, population, simulations


def search(y, predicted, sex, X, **options):
    result = fairaudit.audit(y, predicted, sensitive_features=sex, features=X, subgroups=True, **options)
    return result.analyses["subgroups"]


def chosen(chance, seed=0):
    return np.random.default_rng([seed, 2]).random(len(chance)) < np.asarray(chance)


def overlap(rows, X, planted):
    """How nearly the best of some subgroups is the planted one: those in both, over those in either."""
    covers = [Rule([Condition(*parts) for parts in one]).covers(X) for one in rows.get("conditions", ())]
    return max(((cover & planted).sum() / (cover | planted).sum() for cover in covers), default=0)


def test_a_gap_planted_in_a_table_with_none_overall_is_found():
    assert simulations().subgroups_found(40_000, 0.25, 4) == 1


def test_people_who_are_only_hard_to_predict_or_seldom_selected_are_no_subgroup():
    assert simulations().subgroups_found(3000, 0, 20) <= 0.05
    X, sex, y = population(30_000, 0)
    assert search(y, mistaken(y, np.where(X["age"] < 30, 0.45, 0.05), 0), sex, X).confirmed.empty


def test_a_gap_in_errors_is_found_with_the_group_that_bears_it():
    X, sex, y = population(40_000, 0)
    planted = (X["age"] <= 30).to_numpy()
    found = search(y, mistaken(y, np.where(planted & (sex == "female"), 0.4, 0.1), 0), sex, X)
    rows = found.confirmed.xs(("female", "fnr"), level=("group", "rate"))
    assert overlap(rows, X, planted) > 0.85 and rows["low"].iloc[0] < 0.3 < rows["high"].iloc[0]


def test_a_strong_subgroup_does_not_hide_a_weaker_one():
    X, sex, _ = population(60_000, 0)
    strong, weak = (X["age"] <= 30).to_numpy(), ((X["plan"] == "team") & (X["region"] == "west")).to_numpy()
    found = search(None, chosen(0.7 - (sex == "female") * (0.4 * strong + 0.2 * weak)), sex, X)
    assert overlap(found.confirmed, X, strong) > 0.85 and overlap(found.confirmed, X, weak) > 0.7


def test_a_subgroup_with_no_trace_in_any_one_condition_is_found():
    X, sex, _ = population(20_000, 0)
    X["married"] = X.index % 2 == 0
    unlucky = (X["married"] == (X["age"] > 47)).to_numpy()
    found = search(None, chosen(0.5 + 0.15 * (sex == "female") * (1 - 2 * unlucky)), sex, X)
    assert overlap(found.confirmed.xs("female", level="group"), X, unlucky) > 0.4


def test_under_an_even_gap_there_is_no_widest_but_there_is_a_worst_part():
    X, sex, _ = population(30_000, 0)
    found = search(None, chosen(0.7 - 0.15 * (sex == "female") - 0.4 * (X["region"] == "east")), sex, X)
    assert found.confirmed["kind"].tolist() == ["part"]
    assert found.findings[0].startswith("Where region = east, the selection rate of “female” is 1")


def test_counts_without_labels_or_features_are_searched_by_their_other_groups():
    frame = pd.MultiIndex.from_product([["f", "m"], [20, 50], [1, 0]], names=["sex", "age", "hired"]).to_frame()
    found = search(None, frame["hired"], frame[["sex", "age"]], None, count=[200, 800, *[500] * 6], cuts={"age": [25]})
    row = found.confirmed.xs("sex", level="attribute").reset_index().iloc[0]
    assert (row["subgroup"], row["group"], row["sensitive"]) == ("age ≤ 25", "f", True)
    assert row["low"] < -0.3 < row["high"]
    assert found.searches.iloc[0][["searched", "held_out"]].sum() == 4000


def test_weights_set_the_rates():
    X, sex, _ = population(20_000, 0)
    decided = chosen(np.full(20_000, 0.5))
    weight = np.where((X["plan"] == "plus") & (sex == "male") & ~decided, 3.0, 1.0)
    row = search(None, decided, sex, X, sample_weight=weight).confirmed.iloc[0]
    assert (row.name[2], row.name[4], row["value"]) == ("male", "plan = plus", pytest.approx(0.25, abs=0.03))


def test_each_part_is_searched_on_its_own_rows():
    X, sex, _ = population(20_000, 0)
    stack = pd.Series(np.arange(20_000) % 2, name="v")
    found = search(None, chosen(0.6 - 0.3 * (X["owner"] & (stack == 1) & (sex == "male"))), sex, X, by=stack)
    assert {(model, subgroup) for model, *_, subgroup in found.confirmed.index} == {("v 1", "owner = True")}


def test_a_persons_rows_stay_in_one_half():
    X, sex, _ = population(1000, 0)
    rows, decided = X.index.repeat(20), chosen(np.full(1000, 0.5))
    given = None, decided[rows], sex.to_numpy()[rows], X.loc[rows].reset_index(drop=True)
    assert len(search(*given).confirmed) and search(*given, person=rows.to_numpy()).confirmed.empty
