import hashlib
import json

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pytest

from fairaudit.columns.roles import Key
from fairaudit.errors import InputError
from fairaudit.sources.formats import base, parquet
from fairaudit.spec import Spec
from support.tables import (
    HEADER,
    KEYS,
    LONG,
    SHORT,
    Table,
    applicants,
    as_counter,
    as_csv,
    by_hand,
    counted,
    save,
    save_workbook,
    uncoded,
)

ROWS = applicants(SHORT)


def typed(rows):
    return pd.DataFrame(rows[1:], columns=rows[0]).astype({"age": int, "score": float, "label": int, "pred": int})


WRITERS = {
    "csv": lambda frame, path: frame.to_csv(path, index=False),
    "tsv.gz": lambda frame, path: frame.to_csv(path, sep="\t", index=False),
    "parquet": lambda frame, path: frame.to_parquet(path),
    "jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "jsonl.gz": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "json": lambda frame, path: frame.to_json(path, orient="records", indent=1),
    "xlsx": lambda frame, path: frame.to_excel(path, index=False),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_every_format_gives_the_same_table(suffix, tmp_path):
    path = tmp_path / f"data.{suffix}"
    WRITERS[suffix](typed(ROWS), path)
    table = Table(path.rename(tmp_path / "no ending"))
    assert as_counter(table.count(KEYS)) == by_hand(ROWS)
    pd.testing.assert_frame_equal(uncoded(table.frame()), typed(ROWS))
    assert table.source.sha256 == hashlib.sha256((tmp_path / "no ending").read_bytes()).hexdigest()


@pytest.mark.parametrize("suffix", ["csv", "parquet", "jsonl", "xlsx"])
def test_names_and_paths_never_reach_sql_as_text(suffix, tmp_path, monkeypatch):
    name = "o'brien\"; DROP/~x -- $p0"
    folder = tmp_path / "it's [1] a=b*?"
    folder.mkdir()
    WRITERS[suffix](typed(applicants(LONG)).rename(columns={"sex": name}), tmp_path / f"d.{suffix}")
    path = (tmp_path / f"d.{suffix}").rename(folder / f"it's.{suffix}")
    statements = []
    execute = duckdb.DuckDBPyConnection.execute

    def spy(connection, sql, *values):
        statements.append(sql)
        return execute(connection, sql, *values)

    monkeypatch.setattr(duckdb.DuckDBPyConnection, "execute", spy)
    table = Table(path, missing=("o'brien",))
    assert as_counter(table.count([Key("sensitive", name), *KEYS[1:]])) == by_hand(applicants(LONG))
    assert list(table.frame()) == [name if own == "sex" else own for own in HEADER]
    assert statements
    assert not [sql for sql in statements if "brien" in sql or tmp_path.name in sql]


def test_a_folder_or_glob_matches_columns_by_name(tmp_path):
    whole = typed(ROWS)
    whole[:20].to_csv(tmp_path / "a.csv", index=False)
    whole[20:40].iloc[:, ::-1].rename(columns=str.upper).to_csv(tmp_path / "b.csv", sep=";", index=False)
    whole[40:].astype({"label": float}).to_parquet(tmp_path / "c.parquet")
    for other in ("_SUCCESS", ".hidden.csv", "notes.md"):
        save(tmp_path / other, "not data")
    table = Table(tmp_path)
    assert as_counter(table.count(KEYS)) == by_hand(ROWS)
    pd.testing.assert_frame_equal(uncoded(table.frame()), whole)
    assert table.source.notes == ["These files in the folder were not read: 'notes.md'."]
    digests = "".join(hashlib.sha256(path.read_bytes()).hexdigest() + "\n" for path in table.source.paths)
    assert table.source.sha256 == hashlib.sha256(digests.encode()).hexdigest()
    assert counted(tmp_path / "*.csv") == by_hand(ROWS[:41])


def test_a_file_that_lacks_a_column_is_named(tmp_path):
    typed(ROWS).to_csv(tmp_path / "a.csv")
    typed(ROWS).drop(columns="sex").to_csv(tmp_path / "b.csv")
    with pytest.raises(InputError, match=r"b\.csv has no column 'sex'"):
        counted(tmp_path)


def test_partition_folders_are_columns(tmp_path):
    typed(ROWS).to_parquet(tmp_path / "sex=Other", partition_cols=["sex", "label"])
    assert counted(tmp_path / "sex=Other") == by_hand(ROWS)
    assert counted(tmp_path / "sex=Other" / "**" / "*.parquet") == by_hand(ROWS)


def test_a_large_parquet_file_is_counted_in_pieces(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "PIECE_ROWS", 7)
    typed(ROWS).to_parquet(tmp_path / "data.parquet", row_group_size=10)
    counts = Table(tmp_path / "data.parquet").count([*KEYS, Key("weight", "age")])
    assert as_counter(counts) == by_hand(ROWS)
    assert counts.totals.weight.sum() == typed(ROWS)["age"].sum()


def test_parquet_types_are_read_as_their_values(tmp_path):
    frame = pd.DataFrame(
        {
            "nested": [{"a": 1, "b": [2]}] * 3,
            "g": pd.Categorical(["x", None, "y"]),
            "G": [1.0, np.nan, 2.0],
            "p": pd.array([True, None, False]),
            "s": np.array([0.7, np.nan, 0.25], dtype="float32"),
        },
        index=[5, 9, 2],
    )
    frame.to_parquet(tmp_path / "data.parquet")
    table = Table(tmp_path / "data.parquet")
    keys = [Key("sensitive", "g"), Key("sensitive", "G"), Key("prediction", "p"), Key("score", "s", marks=(0.7,))]
    assert table.source.columns == list(frame)
    assert as_counter(table.count(keys)) == {
        ("x", "1", "True", 0.7): 1,
        (None, None, None, None): 1,
        ("y", "2", "False", 0.25): 1,
    }


def test_json_values_keep_their_spelling_and_absent_keys_are_unknown(tmp_path):
    records = [{"p": 1}, {"g": "01", "p": 1}, {"g": 1, "p": 1}, {"g": None}, {"g": float("nan")}]
    path = save(tmp_path / "d.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, records)))
    assert counted(path, [Key("sensitive", "g")]) == {("01",): 1, ("1",): 1, (None,): 3}


def test_a_broken_json_line_is_an_error(tmp_path):
    with pytest.raises(InputError, match="damaged"):
        counted(save(tmp_path / "d.jsonl", '{"g": 1}\n{"g": \n{"g": 2}\n'), [Key("sensitive", "g")])


def test_a_workbook_with_several_tables_asks_for_the_sheet(tmp_path):
    path = save_workbook(tmp_path / "d.xlsx", Old=applicants(9, seed=1), New=ROWS)
    with pytest.raises(InputError, match=r"'Old', 'New'.*sheet"):
        counted(path)
    assert counted(path, sheet="new") == counted(path, sheet="2") == by_hand(ROWS)
    with pytest.raises(InputError, match="no sheet 'Newer'"):
        counted(path, sheet="Newer")


def test_the_table_is_found_behind_a_cover_below_a_title_and_beside_a_margin(tmp_path):
    sheet = [[], ["", "Applicants"], [], *(["", *row] for row in ROWS[:9]), [], *(["", *row] for row in ROWS[9:])]
    table = Table(save_workbook(tmp_path / "d.xlsx", Cover=[["Confidential"]], Data=sheet))
    assert as_counter(table.count(KEYS)) == by_hand(ROWS)
    assert "d.xlsx: only the sheet 'Data' was read." in table.source.notes


def test_a_workbook_names_its_own_row_in_an_error(tmp_path):
    rows = [["Title"], [], *ROWS[:4], ["Al", "Male", "30", "high", "1", "1"], *ROWS[4:]]
    with pytest.raises(InputError, match=r"row 7 of d\.xlsx has 'high'"):
        counted(save_workbook(tmp_path / "d.xlsx", Data=rows))


def test_units_and_totals_in_a_workbook_name_their_options(tmp_path):
    rows = [ROWS[0], ["", "", "(years)"], *ROWS[1:], ["Grand Total", "", "", "31"]]
    path = save_workbook(tmp_path / "d.xlsx", Data=rows)
    with pytest.raises(InputError, match="header_rows=2"):
        counted(path)
    with pytest.raises(InputError, match="skip_footer=1"):
        counted(path, header_rows=2)
    assert counted(path, header_rows=2, skip_footer=1, decimal=",") == by_hand(ROWS)


def test_a_cell_merged_down_speaks_for_each_of_its_rows(tmp_path):
    rows = [ROWS[0], *sorted(ROWS[1:], key=lambda row: row[1])]
    book = openpyxl.load_workbook(save_workbook(tmp_path / "d.xlsx", Data=rows))
    book["Data"].merge_cells("B2:B9")
    book.save(tmp_path / "d.xlsx")
    assert counted(tmp_path / "d.xlsx") == by_hand(ROWS)


@pytest.mark.parametrize(
    ("where", "complaint"),
    [("gone.csv", "no file or folder"), ("*.csv", "No file matches"), (".", "holds no CSV")],
)
def test_a_source_without_files_is_refused(where, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        Table(tmp_path / where)


def test_too_many_columns_are_refused_at_once(tmp_path):
    names = [f"c{i}" for i in range(base.MOST_COLUMNS + 1)]
    with pytest.raises(InputError, match="The limit is 20,000"):
        Table(save(tmp_path / "wide.csv", as_csv([names, range(len(names))])))


@pytest.mark.parametrize(
    "options",
    [{"encoding": "klingon"}, {"encoding": "zlib"}, {"separator": "ab"}, {"decimal": ";"}, {"skip_rows": -1}],
)
def test_an_impossible_option_is_named(options):
    with pytest.raises(InputError, match=next(iter(options))):
        Spec(**options)
