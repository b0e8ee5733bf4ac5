import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import fairaudit
from fairaudit.analyses.marks import mark_proxies
from support.analyses import population


def proxies(X, groups, **options):
    decided = np.arange(len(X)) % 2
    result = fairaudit.audit(None, decided, sensitive_features=groups, features=X, proxies=True, **options)
    return result.analyses["proxies"]


def test_relationship_is_the_top_proxy_for_sex_in_adult_and_rules_that_read_it_are_marked():
    adult = fairaudit.load_dataset("adult")
    found = proxies(adult.X, adult.sensitive_features)
    ranking = found.features.loc["sex"]
    assert ranking.index[0] == "relationship"
    assert found.together["auc"].item() > ranking["auc"].max() > 0.85
    assert mark_proxies([("age", "relationship"), ("age",), ("sex",)], found, ["sex"]) == [
        "reads relationship, a strong proxy for sex",
        "",
        "reads sex, a sensitive column",
    ]


def test_the_auc_of_a_shifted_normal_is_the_known_one():
    X, sex, _ = population(20_000, 0)
    row = proxies(X.assign(tenure=X["tenure"] + (sex == "male")), sex).features.loc["sex", "tenure"]
    assert row["low"] < norm.cdf(1 / np.sqrt(2)) < row["high"]


def test_noise_identifiers_and_the_attribute_itself_are_no_proxies():
    X, sex, _ = population(4000, 0)
    X = X.assign(sex=sex, id=[f"p{i}" for i in range(4000)], code=np.arange(4000) // 8, empty=np.nan, same="x")
    found = proxies(X, sex)
    assert "sex" not in found.features.loc["sex"].index
    assert set(found.features["strength"]) == {"none"}
    assert found.together["strength"].item() == "none"
    assert not found.findings


def test_features_that_are_a_proxy_only_together_are_found():
    X, _, _ = population(6000, 0)
    found = proxies(X, (X["age"] > 47) ^ (X["tenure"] > 0))
    assert found.features["auc"].max() < 0.56
    assert found.together["auc"].item() > 0.95
    assert "all together" in found.findings[0]


def test_a_postcode_held_as_a_number_is_found_for_a_small_group():
    rng = np.random.default_rng(0)
    postcode = rng.integers(10_000, 10_600, 30_000)
    group = np.where(rng.random(30_000) < np.where(postcode % 29 == 0, 0.7, 0.005), "c", rng.choice(["a", "b"], 30_000))
    row = proxies(pd.DataFrame({"postcode": postcode}), group).features.iloc[0]
    assert (row["group"], row["strength"]) == ("c", "strong")
    assert row["auc"] > 0.85


def test_a_rare_value_that_only_one_group_has_is_a_strong_proxy():
    X, sex, _ = population(20_000, 0)
    X["college"] = np.where((sex == "female") & (X["age"] < 21), "women's", "mixed")
    row = proxies(X, sex).features.loc["sex", "college"]
    assert row["auc"] < 0.55
    assert (row["strength"], row["gives_away"]) == ("strong", pytest.approx(0.05, abs=0.01))


@pytest.mark.parametrize("amount", ["count", "sample_weight"])
def test_counts_and_weights_decide_what_is_a_proxy(amount):
    X, sex, _ = population(4000, 0)
    found = proxies(X[["owner"]], sex, **{amount: np.where(X["owner"] == (sex == "male"), 9, 1)})
    assert found.features["auc"].item() == pytest.approx(0.9, abs=0.02)


def test_too_few_people_are_said_to_be_too_few():
    X, sex, _ = population(12, 0)
    assert "could not be looked for" in proxies(X, sex).findings[0]


def test_a_feature_of_68_and_32_percent_is_reported_with_the_gap_that_it_opens():
    sex = pd.Series(["female", "male"], name="sex").repeat(1000).reset_index(drop=True)
    found = proxies(pd.DataFrame({"part_time": np.repeat([True, False, True, False], [680, 320, 320, 680])}), sex)
    assert found.features["gap"].item() == pytest.approx(0.36)
    assert "Deciding by it alone would open a 36-point gap" in found.findings[0]


def test_a_persons_repeated_rows_make_no_proxy_of_noise():
    X, sex, _ = population(500, 0)
    rows = X.index.repeat(10)
    given = X.loc[rows].reset_index(drop=True), sex.to_numpy()[rows]
    assert proxies(*given).findings and not proxies(*given, person=rows.to_numpy()).findings
