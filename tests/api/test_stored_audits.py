"""An audit's JSON opens whole in every later release."""

import json
from pathlib import Path

import pytest

import fairaudit
from support.populations import COMPAS

#: These files are never regenerated.
FIXTURES = Path(__file__).parents[1] / "fixtures" / "audits"


def test_an_audit_of_format_1_keeps_its_figures_and_its_sections():
    path = FIXTURES / "scores-format1.json"
    stored = fairaudit.load_audit(path)
    assert stored.to_dict() == json.loads(path.read_bytes())
    counts = stored.groups.loc["risk", "race"][["tp", "fp", "fn", "tn"]]
    assert {name: tuple(row) for name, row in counts.iterrows()} == {name: COMPAS[name] for name in counts.index}
    assert stored.gaps.loc[("risk", "race", "pe"), "value"] == pytest.approx(805 / 1795 - 349 / 1488)
    page = stored.to_html()
    assert all(f'id="{name}"' in page for name in ("ll144", "comparison", "scores", "unknowns", "strata"))


def test_a_study_of_format_1_keeps_its_models_and_its_charts():
    stored = fairaudit.load_audit(FIXTURES / "study-format1.json")
    assert stored.groups.loc["cart ε=0.1", "age"]["n"].to_dict() == {"25 or under": 190, "over 25": 810}
    page = stored.to_html()
    assert all(text in page for text in ("<svg", "Fair on new data", "Alternatives to", "Hidden subgroups", "Proxies"))


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:500], "Cannot read"),
        (lambda text: "[]", "not an audit"),
        (lambda text: json.dumps(json.loads(text) | {"format": 99}), "Upgrade"),
        (lambda text: json.dumps(json.loads(text) | {"settings": {}}), "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(damage, message, tmp_path):
    (tmp_path / "audit.json").write_text(damage((FIXTURES / "scores-format1.json").read_text("utf-8")), "utf-8")
    with pytest.raises(fairaudit.InputError, match=message):
        fairaudit.load_audit(tmp_path / "audit.json")
