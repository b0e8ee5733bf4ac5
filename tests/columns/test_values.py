"""What raw values mean: outcomes, groups and scores."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairaudit import InputError
from fairaudit.columns.cells import Cells
from fairaudit.columns.groups import MAX_GROUPS, encode_attribute
from fairaudit.columns.outcomes import encode_outcomes
from fairaudit.columns.roles import Key
from fairaudit.core.selection import select
from fairaudit.core.totals import Totals
from fairaudit.spec import Spec


def outcomes(label, prediction, positive=None):
    columns = {Key("label", "y"): pd.Series(label, dtype=object), Key("prediction", "p"): pd.Series(prediction)}
    return [list(values) for values, _ in encode_outcomes(columns, positive).values()]


def groups(values, **options):
    return encode_attribute("g", pd.Series(values, dtype=object), Cells(Spec(**options)))


def test_spellings_of_an_outcome_are_one():
    label = ["1", "1.0", "true", "TRUE", " Yes", 1, True, "0", 0.0, "No", False, "", None]
    assert outcomes(label, [1] * 13)[0] == [1] * 7 + [0] * 4 + [-1] * 2


@pytest.mark.parametrize(
    ("label", "prediction", "positive"),
    [
        (["good", "bad"], ["Good", "bad"], "GOOD"),
        (["good", "bad"], [1, 0], "good"),
        (["repaid", "defaulted"], ["approve", "deny"], ["repaid", "approve"]),
        ([2, 1], [2.0, 1.0], "2"),
        ([0, 1], ["no", "yes"], 0),
        ([1, -1], [1, -1], 1),
    ],
)
def test_the_positive_value_is_found_in_each_column(label, prediction, positive):
    assert outcomes(label, prediction, positive) == [[1, 0], [1, 0]]


def test_a_column_of_only_the_negative_value_is_negative():
    assert outcomes([2, 1], [1, 1], 2) == [[1, 0], [0, 0]]


@pytest.mark.parametrize(
    ("label", "prediction", "positive"),
    [
        ([2, 1], [1, 0], 2),  # 1 is negative in one column, and may be positive in the other
        (["good", "bad"], ["approve", "deny"], "good"),
        (["good", "bad"], ["approve", "approve"], "good"),
        (["good", "bad"], [1, 0], "goood"),
        ([1, 0], [1, 0], "good"),
        (["good", "bad"], ["good", "bad"], ["good", "bad"]),
    ],
)
def test_an_ambiguous_outcome_is_refused(label, prediction, positive):
    with pytest.raises(InputError, match="positive"):
        outcomes(label, prediction, positive)


def test_spellings_of_a_group_are_merged_under_the_commonest():
    found = groups(["Métis", "Métis", "Me\u0301tis", "MÉTIS ", "New  York", "new\xa0york", "New  York"])
    assert found.groups == ("Métis", "New York")
    assert list(found.codes) == [0, 0, 0, 0, 1, 1, 1]
    assert set(found.merged) == {"Métis", "New York"}


def test_names_that_only_look_alike_stay_apart():
    names = ["None", "01", "1", "-1", "1.5", "15", "<25", ">25", "A+", "A"]
    assert sorted(groups(names).groups) == sorted(names)


def test_punctuation_twins_need_a_decision():
    values = ["Male", "Male", "Male.", "Female"]
    with pytest.raises(InputError, match=r"'Male', 'Male\.'.*punctuation="):
        groups(values)
    assert groups(values, punctuation="merge").groups == ("Female", "Male")
    assert groups(values, punctuation="keep").groups == ("Female", "Male", "Male.")


def test_missing_markers_are_unknown():
    assert list(groups(["a", " ?", "b"], missing=["?"]).codes) == [0, -1, 1]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (np.linspace(0, 1, 30).repeat(10), "continuous"),
        (range(100), "identifier"),
        ([f"id{i}" for i in range(100)], "identifier"),
        ([f"g{i}" for i in range(MAX_GROUPS + 1)] * 3, "limit"),
    ],
)
def test_what_is_not_a_set_of_groups_is_refused(values, message):
    with pytest.raises(InputError, match=message):
        groups(values)


scored = st.lists(st.tuples(st.integers(0, 6), st.integers(1, 4)), min_size=1, max_size=12)


def selecting(entries, **how):
    scores, people = (pd.Series(part, dtype=float) for part in zip(*entries, strict=True))
    totals = Totals.of_rows(len(scores), count=people)
    _, selection = select("s", scores.to_numpy(), totals, Spec(median=True, **how))
    return np.repeat(scores, people.astype(int)).to_numpy(), selection


@given(scored)
def test_above_the_median_is_strict(entries):
    everyone, selection = selecting(entries)
    assert (selection.cutoff, selection.selected) == (np.median(everyone), (everyone > np.median(everyone)).sum())


@given(scored, st.data())
def test_the_top_takes_in_all_who_tie(entries, data):
    k = data.draw(st.integers(1, sum(n for _, n in entries)))
    everyone, selection = selecting(entries, top=k)
    kth = np.sort(everyone)[-k]
    assert (selection.selected, selection.tied) == ((everyone >= kth).sum(), (everyone == kth).sum())


def test_the_top_as_a_share_is_not_upset_by_rounding():
    assert selecting([(score, 1) for score in range(100)], top=0.07)[1].selected == 7
