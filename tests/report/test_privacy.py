"""The page, the workbook and the terminal withhold the outcomes and scores of a group of under five people."""

import io
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest

import fairaudit
from support.populations import hiring

# Two of three is 66.7%. It is the highest rate, 36.7 points above the lowest, and their ratio is 0.450.
GROUPS = {"North": (300, 1000), "South": (600, 1000), "Trio": (2, 3), None: (100, 200)}
TELLING = r"66\.7|36\.7|0\.450|0\.900"


def cells_of(content):
    book = openpyxl.load_workbook(io.BytesIO(content))
    return [value for sheet in book for row in sheet.values for value in row]


def test_a_small_groups_rate_cannot_be_read_or_worked_out_from_a_gap_or_a_ratio():
    result = hiring(GROUPS, favorable="positive")
    assert not re.search(TELLING, result.to_html() + repr(result))
    assert "Withheld: fewer than five people" in result.to_html() and "1,002" not in result.to_html()
    assert re.search(TELLING, result.to_html(show_small=True))
    assert result.groups.loc[("group", "Trio"), "selected"] == 2


def test_the_workbook_withholds_it_too():
    result = hiring(GROUPS, favorable="positive")

    def telling(content):
        numbers = [value for value in cells_of(content) if isinstance(value, float)]
        return [value for value in numbers if np.isclose(value, [2 / 3, 2 / 3 - 0.3, 0.45, 0.9], atol=1e-6).any()]

    assert not telling(result.to_excel()) and telling(result.to_excel(show_small=True))


def test_the_command_shows_it_only_when_asked(run):
    rows = [(name, side, n) for name, (k, total) in GROUPS.items() for side, n in ((1, k), (0, total - k))]
    pd.DataFrame(rows, columns=["group", "hired", "n"]).to_csv("in.csv", index=False)
    usual = ["report", "in.csv", "--prediction", "hired", "--count", "n", "--sensitive", "group", "-o", "out.html"]
    for flags in ([], ["--show-small"]):
        done = run(*usual, *flags)
        with open("out.html", encoding="utf-8") as page:
            assert ("66.7" in page.read() + done.out) == bool(flags)


@pytest.mark.parametrize(("people", "shown"), [(4, False), (5, True)])
def test_scores_and_strata_are_withheld_below_five_people(people, shown):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"g": ["a", "b"] * 200 + ["few"] * people, "score": [*rng.random(400) * 100, *[87.65] * people]}
    )
    job = ["x"] * (400 - 2 * people) + ["y"] * 2 * people + ["x"] * people
    result = fairaudit.audit_scores(None, rows.score, sensitive_features=rows.g, threshold=50, control=job)
    page = result.to_html()
    assert ("87.65" in page) == shown
    assert bool(re.search(rf"<small>\d of {people}</small>", page)) == shown


def test_many_rows_of_a_few_people_are_a_small_group():
    rows = pd.DataFrame({"g": ["a"] * 100 + ["b"] * 30, "id": [*range(100), *[100, 101, 102] * 10]})
    decided = [0, 1] * 50 + [1] * 20 + [0] * 10
    result = fairaudit.audit(None, decided, sensitive_features=rows.g, person=rows.id)
    assert "66.7" not in re.sub(r'style="[^"]*"', "", result.to_html()) + repr(result)


def test_the_tables_of_local_law_144_keep_every_category():
    assert "66.7%" in hiring(GROUPS, standard="ll144").to_html()


def test_a_plugins_section_is_built_without_it(install_plugins):
    install_plugins(
        every="import fairaudit\n"
        "def build(doc):\n"
        "    groups = doc['models'][0]['attributes'][0]['groups']\n"
        "    return {'rates': [group['selected'] / group['n'] for group in groups]}\n"
        "@fairaudit.hookimpl\n"
        "def fairaudit_sections():\n"
        "    return [fairaudit.Section('every', 'Every', build, \"Rates: {{ data.rates | map('pct') | join(' ') }}.\")]"
    )
    result = hiring(GROUPS)
    assert (
        "Rates: 30.0% 60.0%." in result.to_html() and len(result.to_dict()["sections"]["every"]["data"]["rates"]) == 3
    )
