import json
from itertools import pairwise

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from fairlearn import metrics as peer
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, precision_score
from sklearn.model_selection import KFold, cross_validate

import fairaudit
from fairaudit import InputError
from support.populations import COMPAS, counts_of, rows_of


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    return pd.DataFrame(
        {
            "x": x,
            "y": (x + rng.normal(size=600) > 0).astype(int),
            "decision": (x > 0).astype(int),
            "race": rng.choice(["a", "b", "c"], 600),
            "sex": rng.choice(["f", "m"], 600),
            "age": rng.integers(18, 80, 600),
            "w": rng.uniform(0.2, 3, 600),
        }
    )


@pytest.mark.parametrize("seed", range(6))
def test_rates_and_gaps_agree_with_fairlearn(seed):
    rng = np.random.default_rng(seed)
    y, decided = rng.integers(0, 2, (2, 300))
    groups = pd.Series(rng.integers(0, rng.integers(2, 6), 300), name="g")
    weight = rng.uniform(0.1, 4, 300) if seed % 2 else None
    rates = {
        "selection_rate": peer.selection_rate,
        "fpr": peer.false_positive_rate,
        "fnr": peer.false_negative_rate,
        "ppv": precision_score,
        "npv": lambda y, p, **more: precision_score(y, p, pos_label=0, **more),
    }
    frame = peer.MetricFrame(
        metrics=rates,
        y_true=y,
        y_pred=decided,
        sensitive_features=groups,
        sample_params={key: {"sample_weight": weight} for key in rates},
    )
    result = fairaudit.audit(y, decided, sensitive_features=groups, sample_weight=weight, favorable="positive")
    np.testing.assert_allclose(result.groups[list(rates)], frame.by_group)
    apart = frame.difference()
    expected = [
        *apart[["selection_rate", "ppv", "fpr", "fnr"]],
        apart[["fnr", "fpr"]].max(),
        apart[["ppv", "npv"]].max(),
    ]
    np.testing.assert_allclose(result.gaps.value, expected)
    functions = [getattr(fairaudit, f"{key}_gap") for key in result.gaps.loc["g"].index]
    np.testing.assert_allclose(
        [f(y, decided, sensitive_features=groups, sample_weight=weight) for f in functions], expected
    )
    assert result.groups.impact_ratio.min() == pytest.approx(frame.ratio()["selection_rate"])


def test_the_intersection_is_audited_too(people):
    result = fairaudit.audit(people.y, people.decision, sensitive_features=people[["race", "sex"]])
    expected = people.groupby(["race", "sex"]).decision.mean()
    assert result.groups.selection_rate["race × sex"].to_dict() == {" × ".join(k): v for k, v in expected.items()}


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: {name: list(f[name]) for name in f},
        lambda f: {name: f[name].to_numpy() for name in f},
        lambda f: f.astype("category"),
        lambda f: f.convert_dtypes(),
        pl.from_pandas,
        pa.Table.from_pandas,
    ],
)
def test_every_kind_of_column_gives_one_result(people, convert):
    data = convert(people[["y", "decision", "race"]])
    result = fairaudit.audit(data["y"], data["decision"], sensitive_features={"race": data["race"]})
    expected = fairaudit.audit(people.y, people.decision, sensitive_features=people.race)
    pd.testing.assert_frame_equal(result.gaps, expected.gaps)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.Table.from_pandas])
def test_polars_and_arrow_tables_keep_their_names(people, convert):
    result = fairaudit.audit(people.y, people.decision, sensitive_features=convert(people[["race", "sex"]]))
    assert list(result.unknown.index) == ["race", "sex", "race × sex"]


def test_a_table_of_counts_equals_its_rows():
    counts, rows = counts_of(COMPAS), rows_of(COMPAS)
    ours = fairaudit.audit(counts.y, counts.decision, sensitive_features=counts.group, count=counts.n)
    assert (
        ours.to_dict()["models"]
        == fairaudit.audit(rows.y, rows.decision, sensitive_features=rows.group).to_dict()["models"]
    )


def test_the_scale_of_sampling_weights_does_not_add_confidence(people):
    small, large = (
        fairaudit.audit(people.y, people.decision, sensitive_features=people.race, sample_weight=people.w * scale)
        for scale in (1, 1000)
    )
    np.testing.assert_allclose(small.gaps[["value", "low", "high"]], large.gaps[["value", "low", "high"]])
    assert large.groups.n.sum() == len(people)


@given(st.lists(st.integers(0, 600), max_size=3))
def test_batches_add_up_to_the_whole(people, cuts):
    ordered = people.sort_values(["y", "race"])  # so that a batch lacks some outcomes and groups
    edges = [0, *sorted(cuts), 600]
    batches = [ordered.iloc[a:b] for a, b in pairwise(edges)]
    counts = sum(fairaudit.count(b.y, b.decision, sensitive_features=b[["race"]]) for b in batches)
    whole = fairaudit.audit(people.y, people.decision, sensitive_features=people[["race"]])
    assert fairaudit.audit_counts(counts).to_dict() == whole.to_dict()


def test_cuts_make_bands_that_are_closed_at_the_top(people):
    result = fairaudit.audit(None, people.decision, sensitive_features=people.age, cuts={"age": [60, 25]})
    sizes = pd.cut(people.age, [0, 25, 60, 99]).value_counts(sort=False)
    assert result.groups.n["age"].to_dict() == dict(zip(["age ≤ 25", "25 < age ≤ 60", "age > 60"], sizes, strict=True))


def test_a_model_a_callable_and_predictions_agree(people):
    X, labels = people[["x"]], people.y.map({0: "deny", 1: "grant"})
    model = LogisticRegression().fit(X, labels)
    options = {"sensitive_features": people.race, "positive": "deny"}
    expected = fairaudit.audit(labels, model.predict(X), **options).gaps
    pd.testing.assert_frame_equal(fairaudit.audit_model(model, X, labels, **options).gaps, expected)
    pd.testing.assert_frame_equal(fairaudit.audit_model(model.predict, X, labels, **options).gaps, expected)
    pd.testing.assert_frame_equal(fairaudit.audit_model(model, X, labels, threshold=0.5, **options).gaps, expected)


def test_a_callable_that_reorders_its_rows_is_refused(people):
    with pytest.raises(InputError, match="different indexes"):
        fairaudit.audit_model(lambda X: X.x.sort_values() > 0, people, people.y, sensitive_features=people.race)


def test_several_models_add_an_index_level(people):
    result = fairaudit.audit(people.y, {"old": people.decision, "new": people.y}, sensitive_features=people.race)
    assert result.gaps.value["new", "race", "eopp"] == 0
    assert result.gaps.value["old", "race", "eopp"] > 0


def test_gaps_work_as_scorers(people):
    X = people[["x"]]
    with sklearn.config_context(enable_metadata_routing=True):
        scorer = make_scorer(fairaudit.sp_gap, greater_is_better=False).set_score_request(sensitive_features=True)
        params = {"sensitive_features": people.sex}
        run = cross_validate(
            LogisticRegression(), X, people.y, cv=KFold(2), scoring=scorer, params=params, return_estimator=True
        )
    decided = run["estimator"][0].predict(X[:300])
    expected = peer.demographic_parity_difference(people.y[:300], decided, sensitive_features=people.sex[:300])
    assert run["test_score"][0] == pytest.approx(-expected)


def test_the_document_is_strict_json_with_null_for_what_is_undefined():
    result = fairaudit.audit([1, 0, 0, 0], [0, 0, 0, 0], sensitive_features=list("AABB"))
    document = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert document == result.to_dict()
    assert document["models"][0]["attributes"][0]["gaps"]["pp"]["value"] is None


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"y_true": [0, 1]}, "same number of rows"),
        ({"y_true": [], "y_pred": [], "sensitive_features": []}, "no rows"),
        ({"y_pred": [None] * 4}, "empty in every row"),
        ({"y_true": [0, 1, 2, 1]}, "two outcomes"),
        ({"y_true": list("abab")}, "positive="),
        ({"sensitive_features": None}, "sensitive_features"),
        ({"sensitive_features": "race"}, "column or a table"),
        ({"sample_weight": [1, -1, 1, 1]}, "row 2"),
        ({"sample_weight": [1, 1, "x", 1]}, "row 3 has 'x'"),
        ({"sample_weight": [0] * 4}, "Every weight is 0"),
        ({"count": [1, 1.5, 1, 1]}, "whole numbers"),
        ({"tolerance": 10}, "tolerance"),
        ({"confidence": 95}, "confidence"),
        ({"favorable": "yes"}, "favorable"),
        ({"cuts": {"agee": [1]}}, "agee"),
    ],
)
def test_bad_input_gets_a_clear_error(change, message):
    good = {"y_true": [0, 1, 0, 1], "y_pred": [0, 1, 1, 1], "sensitive_features": list("AABB")}
    with pytest.raises(InputError, match=message):
        fairaudit.audit(**good | change)


def test_a_misspelt_option_gets_the_nearest():
    with pytest.raises(TypeError, match="'favorable'"):
        fairaudit.audit(None, [0, 1], sensitive_features=["A", "B"], favourable="positive")


def test_a_models_groups_may_be_named_as_a_column_of_its_table():
    X = pd.DataFrame({"sex": ["F", "M"] * 4, "years": [0, 1, 0, 1, 1, 1, 0, 1]})
    assert fairaudit.audit_model(lambda X: X["years"], X, sensitive_features="sex").gaps["value"].item() == 0.75
    with pytest.raises(fairaudit.InputError, match="Did you mean 'sex'"):
        fairaudit.audit_model(lambda X: X["years"], X, sensitive_features="Sex")
