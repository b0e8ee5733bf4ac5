import math
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from fairaudit.columns.roles import Key
from fairaudit.errors import InputError
from support.tables import KEYS, LONG, SHORT, Table, applicants, as_counter, as_csv, counted, save, uncoded

GROUP = [Key("sensitive", "g")]


def table_of(cells, tmp_path, **options):
    rows = [["g", "x"], *(["a", cell] for cell in cells)]
    return Table(save(tmp_path / "d.csv", as_csv(rows)), **options)


@pytest.mark.parametrize(
    ("text", "decimal", "number"),
    [
        ("1.5E-3", None, 0.0015),
        ("−2", None, -2),
        ("1.234", None, 1.234),
        ("1,234.5", ".", 1234.5),
        ("1'234", ".", 1234),
        ("1,234", ",", 1.234),
        ("-1.234.567,5", ",", -1234567.5),
        ("1\u202f234,5", ",", 1234.5),
        ("0,73", None, 0.73),
        ("１２．５", None, 12.5),
        ("73%", None, 0.73),
        ("57,1 %", None, 0.571),
        ("$58,064.09", None, 58064.09),
        ("58.064,09 €", None, 58064.09),
        ("($1,200.50)", None, -1200.5),
    ],
)
def test_a_number_is_read_alike_for_audits_and_learners(text, decimal, number, tmp_path):
    table = table_of([text], tmp_path, decimal=decimal)
    assert as_counter(table.count([Key("score", "x")])) == {(number,): 1}
    assert table.frame()["x"].tolist() == [number]


@pytest.mark.parametrize(
    ("text", "decimal", "fix"),
    [
        ("1,234", None, "decimal"),
        ("0,5", ".", "check decimal"),
        ("0.125", ",", "check decimal"),
        ("inf", None, "missing"),
        ("approx. 3", None, "missing"),
    ],
)
def test_what_is_not_plainly_a_number_is_an_error_with_its_line(text, decimal, fix, tmp_path):
    table = table_of(["1", "2", text, "3"], tmp_path, decimal=decimal)
    for read in (lambda: table.count([Key("score", "x")]), table.frame):
        with pytest.raises(InputError, match=f"'x' must .*, but line 4 of d.csv has '{text}'.*{fix}"):
            read()


@pytest.mark.parametrize("size", [SHORT, LONG])
def test_a_word_among_the_scores_is_an_error_until_it_is_named_as_missing(size, tmp_path):
    rows = applicants(size)
    rows[-3][3] = "pending"
    path = save(tmp_path / "d.csv", "Title\n\n" + as_csv(rows))
    with pytest.raises(InputError, match=f"line {size + 1:,} of d.csv has 'pending'.*missing"):
        counted(path)
    assert counted(path, KEYS[1:2], missing=("PENDING",))[None,] == 1


def test_a_word_in_parquet_has_its_row(tmp_path):
    pd.DataFrame({"x": ["1", "2", "high"]}).to_parquet(tmp_path / "d.parquet")
    with pytest.raises(InputError, match=r"row 3 of d\.parquet has 'high'"):
        counted(tmp_path / "d.parquet", [Key("score", "x")])


def test_a_number_can_mark_what_is_missing(tmp_path):
    table = table_of(["1", "-999.0", "NaN", ""], tmp_path, missing=("-999",))
    assert as_counter(table.count([Key("score", "x")])) == {(1,): 1, (None,): 3}
    assert table.frame()["x"].isna().sum() == 3


def test_a_cut_column_is_counted_by_band(tmp_path):
    table = table_of(["18", "25", "25,01", "60", "61", "99", ""], tmp_path, decimal=",")
    bands = as_counter(table.count([Key("sensitive", "x", (25, 60))]))
    assert bands == {(18,): 1, (25,): 1, (25.01,): 1, (60,): 1, (80,): 2, (None,): 1}


@pytest.mark.parametrize(
    ("cell", "role", "complaint"),
    [
        ("-1", "weight", "must be 0 or more in every row, but line 3 of d.csv has '-1'"),
        ("", "weight", "line 3 of d.csv has an empty cell"),
        ("heavy", "weight", "must hold numbers, but line 3"),
        ("nan", "weight", "line 3"),
        ("-1", "count", "must be 0 or more"),
        ("2.5", "count", "whole numbers.*line 3.*weight"),
    ],
)
def test_a_bad_weight_or_count_is_an_error_with_its_line(cell, role, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        table_of(["1", cell, "1"], tmp_path).count([*GROUP, Key(role, "x")])


def test_counts_are_people_and_empty_rows_are_not_missing_counts(tmp_path):
    totals = Table(save(tmp_path / "d.csv", "g,x\n" + "a,3\n" * LONG + ",\n")).count([*GROUP, Key("count", "x")]).totals
    assert [part.tolist() for part in totals.parts] == [[LONG], [3 * LONG], [3 * LONG], [3 * LONG]]


def test_weights_add_exactly_in_any_order_however_far_apart_they_are(tmp_path):
    weights = np.sort(np.random.default_rng(0).lognormal(0, 3, 500)).tolist()
    for order in (weights, weights[::-1]):
        totals = table_of(map(repr, order), tmp_path).count([*GROUP, Key("weight", "x")]).totals
        assert totals.weight[0] == pytest.approx(math.fsum(weights), rel=1e-15)
        assert totals.weight_sq[0] == pytest.approx(float(sum(Fraction(w) ** 2 for w in weights)), rel=1e-12)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "2.0", "3e0"], pd.Series([1, 2, 3])),
        (["1", "NA", "#DIV/0!", ""], pd.Series([1, np.nan, np.nan, np.nan])),
        (["01", "1", "10"], pd.Series(["01", "1", "10"])),
        (["1", "2", "2", "3+", "3+"], pd.Series(["1", "2", "2", "3+", "3+"])),
        (["18_24", "25_34"], pd.Series(["18_24", "25_34"])),
        (["07", *map(str, range(20, 60))], pd.Series([7, *range(20, 60)])),
        (["02134", *map(str, range(10001, 10040))], pd.Series(["02134", *map(str, range(10001, 10040))])),
        (["31/01/2024", "n/a", "01/02/2024"], pd.to_datetime(pd.Series(["2024-01-31", None, "2024-02-01"]))),
        (["2024-01-31", "45323"], pd.to_datetime(pd.Series(["2024-01-31", "2024-02-01"]))),
        (["NA", "EU", "None"], pd.Series(["NA", "EU", "None"])),
        (["Own", "own ", "Own", "Rent"], pd.Series(["Own", "Own", "Own", "Rent"])),
        (["TRUE", "false", "True"], pd.Series([True, False, True])),
        (["2024-01-31", "2024-02-01"], pd.to_datetime(pd.Series(["2024-01-31", "2024-02-01"]))),
    ],
)
def test_a_feature_gets_the_type_that_a_person_would_give_it(cells, expected, tmp_path):
    pd.testing.assert_series_equal(uncoded(table_of(cells, tmp_path).frame())["x"], expected, check_names=False)


def test_markers_in_a_numeric_feature_are_noted(tmp_path):
    table = table_of(["1", "NA", "NA"], tmp_path)
    table.frame()
    assert table.cells.unknown == {("x", "NA"): (2, False)}


def test_a_column_can_be_held_to_text(tmp_path):
    assert table_of(["1", "2", "x3"], tmp_path, as_text=("x",)).frame()["x"].tolist() == ["1", "2", "x3"]


def test_dates_in_a_local_order_are_not_taken_for_categories(tmp_path):
    with pytest.raises(InputError, match=r"order of day.*as_text"):
        table_of(["01.02.2024", "03.02.2024"], tmp_path).frame()


@pytest.mark.parametrize("size", [SHORT, LONG])
@pytest.mark.parametrize(
    ("last", "expected"), [("58.064", None), ("7.5", 58.064), ("7,5", 58064), ("1.058.064", 58064)]
)
def test_between_semicolons_the_whole_column_settles_what_a_point_means(last, expected, size, tmp_path):
    table = Table(
        save(tmp_path / "d.csv", "g;x\n" + "".join(f"a;{i}\n" for i in range(size)) + f"a;58.064\na;{last}\n")
    )
    if expected is None:
        for read in (lambda: table.count([Key("score", "x")]), table.frame):
            with pytest.raises(InputError, match=r"'58\.064'.*decimal"):
                read()
    else:
        assert (expected,) in as_counter(table.count([Key("score", "x")]))
        assert table.frame()["x"].iloc[-2] == expected


def test_a_percentage_that_lost_its_sign_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"percent sign in every row.*line 3"):
        table_of(["73%", "50", "12%"], tmp_path).count([Key("score", "x")])
