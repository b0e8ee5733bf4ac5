import csv
import gzip
import io
import sys

import pandas as pd
import pytest

from fairaudit.columns.roles import Key
from fairaudit.errors import InputError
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
    uncoded,
)


@pytest.fixture(params=[SHORT, LONG], ids=["short", "long"])
def rows(request):
    return applicants(request.param)


def near_end(rows, line):
    return as_csv(rows[:-5]) + line + as_csv(rows[-5:])


def spaced(rows, gap):
    return "".join(f",{gap}".join(as_csv([[cell]]).strip() for cell in row) + "\n" for row in rows)


def decimal_commas(rows):
    return as_csv([[cell.replace(".", ",") for cell in row] for row in rows], delimiter=";")


CLEAN_FORMS = {
    "plain": as_csv,
    "semicolons": lambda rows: as_csv(rows, delimiter=";"),
    "tabs": lambda rows: as_csv(rows, delimiter="\t"),
    "bars": lambda rows: as_csv(rows, delimiter="|"),
    "all quoted": lambda rows: as_csv(rows, quoting=csv.QUOTE_ALL),
    "byte order mark": lambda rows: "\ufeff" + as_csv(rows, quoting=csv.QUOTE_ALL),
    "windows line ends": lambda rows: as_csv(rows, lineterminator="\r\n"),
    "old mac line ends": lambda rows: as_csv(rows, lineterminator="\r"),
    "mixed line ends": lambda rows: as_csv(rows[:-5]) + as_csv(rows[-5:], lineterminator="\r\n"),
    "no last line end": lambda rows: as_csv(rows).rstrip(),
    "space after separators": lambda rows: spaced(rows, " "),
    "aligned with spaces": lambda rows: spaced(rows, "   "),
    "no-break spaces": lambda rows: as_csv([[f"{cell}\xa0" for cell in row] for row in rows]),
    "empty lines": lambda rows: "\n" + near_end(rows, "\n\n") + "\n\n",
    "a line of spaces": lambda rows: near_end(rows, "   \n"),
    "rows of separators": lambda rows: near_end(rows, ",,,,,\n") + ", , ,,,\n" * 3,
    "trailing separators": lambda rows: as_csv([[*row, ""] for row in rows]),
    "trailing separators below the header": lambda rows: as_csv([rows[0]] + [[*row, ""] for row in rows[1:]]),
    "trailing separator in the header": lambda rows: as_csv([[*rows[0], ""], *rows[1:]]),
    "names in capitals with spaces": lambda rows: as_csv([[f" {n.upper()} " for n in rows[0]], *rows[1:]]),
    "a repeated name with equal columns": lambda rows: as_csv([[*row, row[1]] for row in rows]),
    "an unnamed index": lambda rows: as_csv([[i or "", *row] for i, row in enumerate(rows)]),
    "a title": lambda rows: "Applicants, 2024\n\n" + as_csv(rows),
    "a padded title": lambda rows: "Applicants,,,,,\n,,,,,\n" + as_csv(rows),
    "export details": lambda rows: "Exported by;HR\nDate;2024-01-31\n" + as_csv(rows, delimiter=";"),
    "group names above the header": lambda rows: "Person,,,Model,,\n" + as_csv(rows),
    "a line for Excel": lambda rows: "sep=;\n" + as_csv(rows, delimiter=";"),
    "decimal commas": decimal_commas,
    "Windows text": lambda rows: as_csv(rows, lineterminator="\r\n").encode("cp1252"),
    "Unicode text": lambda rows: as_csv(rows, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "R's row names": lambda rows: as_csv([rows[0], *([i, *row] for i, row in enumerate(rows[1:], 1))]),
    "R's table": lambda rows: as_csv(
        [rows[0], *([i, *row] for i, row in enumerate(rows[1:], 1))], delimiter=" ", quoting=csv.QUOTE_ALL
    ),
    "files joined with their headers": lambda rows: as_csv(rows[:20]) + "\ufeff" + as_csv([rows[0], *rows[20:]]),
    "two spaces before a late quote": lambda rows: (
        as_csv(rows[:-1]) + '"{}",  "{}",{},{},{},{}\n'.format(rows[-1][0].replace('"', '""'), *rows[-1][1:])
    ),
    "gzip": lambda rows: gzip.compress(as_csv(rows).encode()),
}


def assert_clean(path, rows, tmp_path, **options):
    assert counted(path, **options) == by_hand(rows)
    expected = pd.read_csv(save(tmp_path / "clean.csv", as_csv(rows)))
    pd.testing.assert_frame_equal(uncoded(Table(path, **options).frame(HEADER)), expected)


@pytest.mark.parametrize("form", CLEAN_FORMS)
def test_an_ordinary_form_gives_the_clean_result(form, rows, tmp_path):
    assert_clean(save(tmp_path / "data.csv", CLEAN_FORMS[form](rows)), rows, tmp_path)


UNITS = ["", "", "years", "0 to 1", "", ""]
AMBIGUOUS_FORMS = {
    "a units row": (lambda rows: as_csv([rows[0], UNITS, *rows[1:]]), "header_rows=2", {"header_rows": 2}),
    "dashes for units": (
        lambda rows: as_csv([rows[0], ["", "", "-", "-", "", ""], *rows[1:]]),
        "header_rows=2",
        {"header_rows": 2},
    ),
    "two full header rows": (lambda rows: "a,b,c,d,e,f\n" + as_csv(rows), "skip_rows=1", {"skip_rows": 1}),
    "a totals row": (lambda rows: as_csv(rows) + "Total,,,31.5,,\n", "skip_footer=1", {"skip_footer": 1}),
    "a remark below": (lambda rows: as_csv(rows) + "\nSource: HR\n", "skip_footer=1", {"skip_footer": 1}),
    "no header": (lambda rows: as_csv(rows[1:]), "columns", {"columns": tuple(HEADER)}),
    "colons": (lambda rows: as_csv(rows, delimiter=":", quoting=csv.QUOTE_ALL), "separator", {"separator": ":"}),
}


@pytest.mark.parametrize("form", AMBIGUOUS_FORMS)
def test_an_ambiguous_form_names_the_option_that_settles_it(form, rows, tmp_path):
    write, option, settled = AMBIGUOUS_FORMS[form]
    path = save(tmp_path / "data.csv", write(rows))
    with pytest.raises(InputError, match=option):
        counted(path)
    assert_clean(path, rows, tmp_path, **settled)


def test_a_regular_long_file_is_read_in_place(tmp_path, monkeypatch):
    monkeypatch.setattr("fairaudit.sources.formats.delimited.DelimitedReader._table", None)
    rows = applicants(LONG)
    for form in ("plain", "tabs", "windows line ends", "gzip", "all quoted"):
        assert counted(save(tmp_path / "data.csv", CLEAN_FORMS[form](rows))) == by_hand(rows)


def test_a_total_in_any_language_is_known_by_its_sums(tmp_path):
    rows = applicants(SHORT)
    sums = [round(sum(float(row[i]) for row in rows[1:]), 2) for i in (2, 3)]
    with pytest.raises(InputError, match="skip_footer=1"):
        counted(save(tmp_path / "data.csv", as_csv([*rows, ["Yhteensä", "", *sums, "", ""]])))


def test_a_total_above_a_skipped_remark_is_still_found(rows, tmp_path):
    path = save(tmp_path / "data.csv", as_csv(rows) + "Total,,,31.5,,\nSource: HR\n")
    with pytest.raises(InputError, match="skip_footer=2"):
        counted(path, skip_footer=1)


def test_a_last_row_named_total_can_be_kept(rows, tmp_path):
    rows[-1][0] = "Total"
    assert counted(save(tmp_path / "data.csv", as_csv(rows)), skip_footer=0) == by_hand(rows)


def test_skipped_rows_are_noted(rows, tmp_path):
    text = "Title\n" + as_csv([rows[0], UNITS, *rows[1:]]) + ",,,,,\n,,,,,\n"
    table = Table(save(tmp_path / "d.csv", text), header_rows=2)
    table.count(KEYS)
    assert table.source.notes == [
        "d.csv: skipped 1 line above the table.",
        "d.csv: skipped 1 row below the column names.",
        "d.csv: skipped 2 empty rows.",
    ]


def test_a_row_with_only_other_columns_filled_is_counted_as_unknown(rows, tmp_path):
    path = save(tmp_path / "data.csv", near_end(rows, ",,44,,,\n,,,,,\n"))
    assert counted(path) == by_hand(rows) + type(by_hand(rows))({(None,) * 4: 1})


def test_a_line_break_inside_quotes_is_part_of_the_cell(rows, tmp_path):
    name = Key("copy", "name")
    rows[3][0] = rows[-1][0] = "Ann\nTotal"
    path = save(tmp_path / "data.csv", as_csv(rows))
    assert counted(path) == by_hand(rows)
    assert Table(path).source.rows([name], Spec())[name].tolist() == [row[0] for row in rows[1:]]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("Ng, Ann,Female,30,0.5,1,1\n", "has 7 cells, but the header .line 1. has 6"),
        ("Ann,Female,30\n", "has 3 cells.*pad_rows"),
        ('"Ann,Female,30,0.5,1,1\n', "opens a quotation mark"),
    ],
)
def test_a_broken_row_is_an_error_with_its_line(line, complaint, rows, tmp_path):
    with pytest.raises(InputError, match=f"Line {len(rows) - 4:,} of data.csv {complaint}"):
        counted(save(tmp_path / "data.csv", near_end(rows, line)))


def test_short_rows_can_be_padded(rows, tmp_path):
    found = counted(save(tmp_path / "data.csv", near_end(rows, "Ann,Female,30\n")), pad_rows=True)
    assert found.pop(("Female", None, None, None)) == 1
    assert found == by_hand(rows)


def test_a_header_that_lacks_a_name_is_refused(rows, tmp_path):
    path = save(tmp_path / "data.csv", as_csv([rows[0][1:], *rows[1:]]))
    with pytest.raises(InputError, match="has 6 cells, but the header"):
        counted(path)


def test_a_repeated_name_is_an_error_only_if_asked_for(rows, tmp_path):
    path = save(tmp_path / "data.csv", as_csv([[*rows[0], "age"]] + [[*row, "7"] for row in rows[1:]]))
    assert counted(path) == by_hand(rows)
    with pytest.raises(InputError, match=r"Columns 3 and 7 .* named 'age', and they differ"):
        counted(path, [Key("sensitive", "age")])


def test_a_source_keeps_each_cells_spelling(tmp_path):
    path = save(tmp_path / "data.csv", 'g,p\nNA,1\nNone,1\nnull,1\n01,1\n1,1\n,1\n" ",1\n?,1\n')
    keys = [Key("sensitive", "g")]
    groups = {(name,): 1 for name in ("NA", "None", "null", "01", "1")}
    assert counted(path, keys) == {**groups, ("?",): 1, (None,): 2}
    assert counted(path, keys, missing=("?",)) == {**groups, (None,): 3}


def test_standard_input_is_read_gzipped_or_not(rows, monkeypatch):
    for content in (as_csv(rows).encode(), gzip.compress(as_csv(rows).encode())):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
        table = Table("-")
        assert as_counter(table.count(KEYS)) == by_hand(rows)
        assert (table.source.name, table.source.paths) == ("standard input", [])


def test_a_cut_off_gzip_file_is_refused(rows, tmp_path):
    with pytest.raises(InputError, match="incomplete gzip"):
        counted(save(tmp_path / "data.csv.gz", gzip.compress(as_csv(rows).encode())[:-20]))


@pytest.mark.parametrize(("text", "complaint"), [("", "is empty"), (as_csv([HEADER]), "no rows")])
def test_a_file_without_rows_is_refused(text, complaint, tmp_path):
    with pytest.raises(InputError, match=complaint):
        counted(save(tmp_path / "data.csv", text))


def test_a_misspelt_column_gets_the_nearest_name(tmp_path):
    with pytest.raises(InputError, match=r"no column 'scroe'\. Did you mean 'score'"):
        Table(save(tmp_path / "data.csv", as_csv(applicants(5)))).source.resolve("scroe")
