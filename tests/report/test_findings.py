import html

import pandas as pd
import pytest

import fairaudit
from fairaudit.wording import listed, points, ratio
from support.populations import COMPAS, rows_of, selected


def summary(rows, labelled=True, **options):
    result = fairaudit.audit(rows.y if labelled else None, rows.decision, sensitive_features=rows.group, **options)
    return result.to_dict()["summary"][0]


def test_one_disparity_is_one_finding_and_failures_come_first():
    found = summary(rows_of(COMPAS))["findings"]
    assert [one["metrics"] for one in found] == [["sp", "pe", "eopp", "eodds"], ["pp", "cuae"]]
    assert [one["verdict"] for one in found] == ["fail", "inconclusive"]
    assert found[0]["text"].count("44.8%") == 1


def test_sentences_use_the_datas_own_words():
    rows = selected(women=(30, 200), men=(120, 200))
    hired = rows.decision.map({1: "Offer", 0: "Reject"}).rename("outcome")
    found = fairaudit.audit(None, hired, sensitive_features=rows.group, positive="offer").to_dict()["summary"][0]
    expected = "60.0% of the “men” group and 15.0% of the “women” group received an offer: a gap of 45.0 points"
    assert found["findings"][0]["text"].startswith(expected)


def test_a_group_that_is_only_a_code_gets_its_columns_name():
    assert "the group 2 group" in summary(selected(**{"1": (10, 100), "2": (90, 100)}), False)["findings"][0]["text"]


def test_little_data_is_not_called_fair_and_the_small_group_is_named():
    said = summary(selected(many=(500, 1000), few=(5, 10)), False)
    assert (said["verdict"], "passes" in said["text"]) == ("inconclusive", False)
    assert "Too few people to tell in “few”, for the selection rate." in said["findings"][0]["text"]


def test_only_passes_give_a_passing_headline():
    assert summary(selected(a=(500, 1000), b=(505, 1000)), False)["verdict"] == "pass"


@pytest.mark.parametrize(
    ("y", "decided", "groups"),
    [
        ([1], [1], ["a"]),
        ([0, 0], [0, 0], ["a", "b"]),
        ([1, 0], [1, 0], [None, None]),
        ([1, None], [None, 1], ["a", "b"]),
        (None, [1, 0], ["a", None]),
    ],
)
@pytest.mark.parametrize("options", [{}, {"favorable": "positive", "min_group_size": 2}])
def test_degenerate_tables_render_and_never_pass(y, decided, groups, options):
    result = fairaudit.audit(y, decided, sensitive_features={"g": groups, "h": groups}, **options)
    assert "not shown to be fair" in result.to_html()
    assert "not shown to be fair" in repr(result)
    assert isinstance(result.groups, pd.DataFrame)
    assert not result.passes()


def test_very_many_groups_are_all_judged_but_not_all_shown():
    rows = selected(**{f"g{i}": (20, 40) for i in range(400)}, odd=(0, 30))
    page = fairaudit.audit(None, rows.decision, sensitive_features=rows.group).to_html()
    assert "of 401 groups" in page
    assert '<th scope="row">odd' in page


def test_a_notebook_gets_the_report_in_a_frame():
    result = fairaudit.audit(None, [0, 1], sensitive_features=["a", "b"])
    assert result.to_html().replace('href="#', 'href="about:srcdoc#') in html.unescape(result._repr_html_())


def test_figures():
    assert (points(-0.00001), points(-0.25), ratio(0.79996), ratio(0.6 / 0.75)) == ("0.0", "−25.0", "0.799", "0.800")
    assert [listed("abcdefgh"[:n], 3) for n in (1, 2, 3, 8)] == ["a", "a and b", "a, b and c", "a, b and 6 more"]


def test_a_real_difference_of_doubtful_size_is_not_put_down_to_chance():
    rows = selected(White=(405, 1011), Black=(120, 432))
    result = fairaudit.audit(None, rows["decision"], sensitive_features=rows["group"], favorable="positive")
    (said,) = result.to_dict()["summary"]
    text = said["findings"][0]["text"]
    assert said["verdict"] == "inconclusive" and "differ by group, and are not shown to be fair" in said["text"]
    assert text.startswith("40.1% of the White group and 27.8% of the Black group") and "beyond chance" in text
    assert "chance could explain" not in result.to_html()


@pytest.mark.parametrize(("elsewhere", "cautioned"), [(600, True), (250, False)])
def test_a_filter_that_falls_on_one_group_is_on_the_first_screen(tmp_path, elsewhere, cautioned):
    sizes = {(3, "Ohio"): 1000 - elsewhere, (3, "Iowa"): elsewhere, (5, "Ohio"): 800, (5, "Iowa"): 200}
    rows = [(*at, hired, n // 2) for at, n in sizes.items() for hired in (0, 1)]
    pd.DataFrame(rows, columns=["race", "state", "hired", "n"]).to_csv(tmp_path / "in.csv", index=False)
    options = {"prediction": "hired", "sensitive": "race", "count": "n", "group_name": "race=3:Black"}
    opening, rest = fairaudit.audit_file(tmp_path / "in.csv", where="state=Ohio", **options).to_html().split("<nav")
    assert ("removed 60% of the Black group, and 20% of everyone else" in opening) == cautioned
    assert f"removed {elsewhere + 200} of 2,000 people" in rest
