"""The first rows of a long file choose how its columns are fetched, and never what they hold."""

import pandas as pd
import pytest

from fairaudit import InputError
from fairaudit.sources import fetching
from support.tables import Table, save, uncoded

STARTS = {"whole": ["1", "20"], "decimal": ["0.5", "-1.25"], "comma": ["0,5", "12"], "words": ["a", "B"], "none": [""]}
ENDS = ["3", " 4 ", "", "007", "n/a", "nan", "inf", "1e400", "-99", "1,5", "1.000", "b", "new", "9007199254740993"]


def read(where, options):
    try:
        table = Table(where, **options)
        return uncoded(table.frame()), table.cells.unknown
    except InputError as error:
        return pd.DataFrame(), str(error)


@pytest.mark.parametrize("options", [{}, {"decimal": ","}, {"missing": ("-99", "b")}, {"as_text": ("x",)}], ids=str)
@pytest.mark.parametrize("start", STARTS)
def test_a_late_surprise_is_read_as_in_a_short_file(start, options, tmp_path, monkeypatch):
    monkeypatch.setattr(fetching, "_FEW_TEXTS", 1 if start != "words" else 9)
    for number, end in enumerate(ENDS):
        folder = tmp_path / str(number)
        for name, cells in {"a.csv": STARTS[start] * 12, "b.csv": [*STARTS[start] * 12, end]}.items():
            save(folder / name, "x;n\n" + "".join(f"{cell};{i % 2}\n" for i, cell in enumerate(cells)))
        monkeypatch.setattr(fetching, "FIRST_ROWS", 10**6)
        expected, said = read(folder, options)
        monkeypatch.setattr(fetching, "FIRST_ROWS", 8)
        found, told = read(folder, options)
        pd.testing.assert_frame_equal(found, expected, obj=end)
        assert told == said
