import datetime as dt

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from fairaudit.errors import InputError
from fairaudit.rules import Binarizer


def words(values, y=None, **options):
    return [str(condition) for condition in Binarizer(**options).fit(pd.DataFrame({"x": values}), y).conditions_]


def test_plain_deciles_split_the_rows_into_tenths_in_both_directions():
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=1000)})
    sizes = Binarizer(cuts="quantiles").fit(X).transform(X).sum(axis=0)
    assert sizes[::2].tolist() == list(range(100, 1000, 100))
    assert sizes[1::2].tolist() == list(range(900, 0, -100))


def test_a_dominant_value_does_not_hide_the_others():
    gains = [0] * 920 + list(range(1, 81))
    assert words(gains, cuts="quantiles") == ["x ≤ 0", "x > 0"]
    assert {"x > 0", "x > 8", "x > 40", "x > 72"} <= set(words(gains))


def test_a_supervised_cut_is_the_roundest_number_between_its_neighbours():
    values = np.concatenate([np.linspace(1, 6849, 937), np.linspace(7298, 9000, 63)])
    assert "x > 7000" in words(values, values > 7100)
    assert "x > 7000" not in words(values)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("values", [[-1e30, -0.3, -1e-9, 0.1, 0.2, 1e20], [1.0, 1.0000002, 1.0000004, np.inf]])
def test_a_rounded_cut_parts_the_same_rows(values, dtype):
    X = pd.DataFrame({"x": np.array(values, dtype)})
    assert Binarizer().fit(X).transform(X).sum(axis=0)[::2].tolist() == list(range(1, len(values)))


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        (["yes", "no", None, "yes"], ["x = yes", "x = no", "x ≠ yes", "x ≠ no", "x is missing", "x is not missing"]),
        (["b", "a", "b"], ["x = b", "x = a"]),
        ([True, False], ["x = True", "x = False"]),
        (pd.array([1, None, 0], "Int64"), ["x = 1", "x = 0", "x is missing", "x is not missing"]),
        (pd.Categorical([3, 7, 7]), ["x = 7", "x = 3"]),
        ([dt.date(2020, 1, 1), dt.date(2021, 1, 1)], ["x ≤ 2020-01-01", "x > 2020-01-01"]),
        (
            pd.to_datetime(["2020-01-01 09:30", "2020-01-01 11:00"]),
            ["x ≤ 2020-01-01 09:30:00", "x > 2020-01-01 09:30:00"],
        ),
        (pd.to_timedelta([2, 3], "D"), ["x ≤ 2", "x > 2"]),
        ([5, 5], []),
        (["same", "same"], []),
        ([None, None], []),
    ],
)
def test_each_kind_of_column_gets_its_conditions(values, expected):
    assert words(values) == expected


def test_without_negations_a_flag_is_its_own_only_condition():
    assert words([0, 1, 1], negations=False) == ["x = 1"]


def test_identifiers_and_free_text_give_few_conditions():
    assert words([f"person {i}" for i in range(5000)]) == []
    assert words([f"note {i}" for i in range(5000)] + ["none"] * 100) == ["x = none", "x ≠ none"]
    assert len(words([f"town {i % 3000}" for i in range(30_000)])) == 2 * 50


@pytest.mark.parametrize(
    "codes", [["01", "1"], ["2.1", "2.10"], ["F", "N"], ["1000", "1e3"], ["0", "1", "N"], list("01FNTY")]
)
def test_codes_that_look_alike_stay_distinct(codes):
    X = pd.DataFrame({"x": codes})
    assert (Binarizer(negations=False).fit_transform(X) == np.eye(len(codes))).all()


@pytest.mark.parametrize("trained", [["Yes", "No", "y", "Yes", "No"], ["Y", "N", "Y", "N", "Y", "not asked"]])
@pytest.mark.parametrize("given", [["Y", "N"], ["TRUE", "f"], [1, 0], [True, False], ["yes ", "NO"]])
def test_an_answer_is_the_same_in_any_spelling(trained, given):
    binarizer = Binarizer(negations=False).fit(pd.DataFrame({"x": trained}))
    assert binarizer.get_feature_names_out()[:2].tolist() == [f"x = {answer}" for answer in trained[:2]]
    assert (binarizer.transform(pd.DataFrame({"x": given}))[:, :2] == np.eye(2)).all()


def test_no_condition_holds_one_persons_value():
    days = pd.date_range("2020-01-01", periods=8)
    X = pd.DataFrame({"pay": [6849, 6850, 7000, 7298, 9000, 9000, 9001, 9500], "job": [*"aaabbb", "mayor", "a"]})
    X = X.assign(born=days, rate=X["pay"].astype("float32") / 1000)
    private, plain = Binarizer(min_rows=2).fit(X), Binarizer().fit(X)
    values = {str(condition.value) for condition in private.conditions_}
    assert not values & {"6849", "6850", "7000", "7298", "9001", "6.849", "7", "mayor", *days.astype(str)}
    assert "9000" in values
    cuts = ["pay", "born", "rate"]
    assert (private.fit_transform(X[cuts]) == plain.fit_transform(X[cuts])).all()


def test_it_can_be_cloned():
    assert clone(Binarizer(n_bins=4)).set_params(negations=False).get_params()["n_bins"] == 4


def test_past_the_limit_the_informative_conditions_stay():
    X = pd.DataFrame(np.random.default_rng(0).integers(10, size=(500, 40))).add_prefix("c")
    binarizer = Binarizer(max_conditions=20).fit(X, X["c31"].to_numpy() > 6)
    assert (len(binarizer.conditions_), binarizer.n_found_) == (20, 40 * 18)
    assert "c31 > 6" in map(str, binarizer.conditions_)


@pytest.mark.parametrize("option", [{"cuts": "tenths"}, {"n_bins": 1}, {"max_conditions": 2.5}])
def test_a_bad_option_is_named(option):
    with pytest.raises(InputError, match=next(iter(option))):
        words([1, 2], **option)
