"""An audit's JSON opens whole in every later release."""

import json
from functools import reduce
from operator import getitem
from pathlib import Path

import pytest

import fairaudit
from support.populations import COMPAS, hiring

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
        (lambda text: json.dumps(json.loads(text) | {"format": 0}), "is damaged"),
        (lambda text: json.dumps(json.loads(text) | {"models": [7]}), "is damaged"),
    ],
)
def test_a_damaged_or_newer_file_is_refused(damage, message, tmp_path):
    (tmp_path / "audit.json").write_text(damage((FIXTURES / "scores-format1.json").read_text("utf-8")), "utf-8")
    with pytest.raises(fairaudit.InputError, match=message):
        fairaudit.load_audit(tmp_path / "audit.json")


def test_format_1_keeps_a_verdict_that_would_no_longer_be_given():
    stored = fairaudit.load_audit(FIXTURES / "rare-format1.json")
    assert stored.groups["selected"].tolist() == [900, 0] and stored.passes()
    assert "An earlier audit" in stored.to_html() and "passes its 1 fairness check" in repr(stored)
    assert stored.to_excel()[:2] == b"PK" and "9.0%" in stored.plot().to_json()


def test_an_audit_of_format_2_keeps_its_standard_its_rulings_and_its_sections():
    path = FIXTURES / "strata-format2.json"
    stored = fairaudit.load_audit(path)
    assert stored.to_dict() == json.loads(path.read_bytes())
    assert stored.unmet() == [("score", "sex", "impact", "fail")]
    page = stored.to_html()
    assert all(f'id="{name}"' in page for name in ("ll144", "scores", "unknowns", "strata"))
    assert "<h1>Hiring in 2025</h1>" in page and "comparing people of the same job" in page


def places(values, path=()):
    """The path to every key, through the first entry of each list."""
    entries = values.items() if isinstance(values, dict) else enumerate(values[:1]) if isinstance(values, list) else ()
    for key, value in entries:
        yield from [(*path, key)] * isinstance(key, str)
        yield from places(value, (*path, key))


def changed(text, path, value=None):
    """The document with a key's value replaced, or the key removed."""
    part = values = json.loads(text)
    for key in path[:-1]:
        part = part[key]
    part.pop(path[-1]) if value is None else part.update({path[-1]: value})
    return values


def test_any_key_removed_from_format_2_is_refused():
    text = hiring({"a": (10, 100), "b": (60, 100), None: (5, 9)}, favorable="positive").to_json()
    for path in places(json.loads(text)):
        with pytest.raises(fairaudit.InputError):
            fairaudit.Report(changed(text, path))


def test_a_key_removed_from_format_1_is_refused():
    text = (FIXTURES / "scores-format1.json").read_text("utf-8")
    # An option, a version or a whole analysis may be absent from any audit.
    paths = [path for path in places(json.loads(text)) if path[0] not in ("options", "versions") or not path[1:]]
    paths = [path for path in paths if path[:-1] != ("analyses",) and "metrics" not in path[1:3]]
    for path in paths[::3]:
        with pytest.raises(fairaudit.InputError):
            fairaudit.Report(changed(text, path))


@pytest.mark.parametrize("name", ["scores-format1", "study-format1", "strata-format2"])
def test_an_edited_verdict_is_refused(name):
    text = (FIXTURES / f"{name}.json").read_text("utf-8")
    paths = [path for path in places(json.loads(text)) if path[-1] == "verdict" and path[0] in ("models", "summary")]
    for path in (path for path in paths if "rates" not in path or name.endswith("2")):
        was = reduce(getitem, path, json.loads(text))
        with pytest.raises(fairaudit.InputError, match="has been edited"):
            fairaudit.Report(changed(text, path, "fail" if was == "pass" else "pass"))


def test_another_tools_spelling_of_the_same_json_is_no_edit():
    result = hiring({"é": (0, 100), "b": (100, 100)}, favorable="positive")
    rewritten = json.loads(
        result.to_json(), parse_float=lambda text: int(text[0]) if text in ("0.0", "1.0") else float(text)
    )
    assert fairaudit.Report(json.loads(json.dumps(rewritten, sort_keys=True))).unmet() == result.unmet()
