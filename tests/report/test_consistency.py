"""On random tables, no sentence, grid, gate or table contradicts another."""

import re

import numpy as np
import pandas as pd
import pytest

import fairaudit
from fairaudit.core.roster import TOGETHER
from fairaudit.report.grid import cell

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

WORST_FIRST = ["fail", "inconclusive", "undefined", "pass"]
NAMES = ["Ash", "Birch", "Cedar", "Elm", "Fir", "Oak"]
# Each statement's people, among (label, decision).
SAID = {
    "were hired": "hired == 1",
    "were not hired": "hired == 0",
    "passed": "passed == 1",
    "did not pass": "passed == 0",
}
QUOTED = re.compile(
    r"(?:Where job is (?P<job>\w+), )?(?:[Aa]mong people who (?P<among>[a-z ]+), )?"
    r"(?P<a>[\d.]+)% of the (?P<first>[A-Z][\w ×]*) "
    r"group and (?P<b>[\d.]+)% of the (?P<second>[A-Z][\w ×]*) group (?P<counts>[a-z ]+): "
    r"(?:a gap of (?P<gap>[\d.]+) points|(?P<times>[\d.,]+) times as often|an impact ratio of (?P<impact>[\d.]+)) "
    r"\(95% interval (?P<low>[−\d.,]+) (?:to (?P<high>[\d.,]+)|or more)\)(?P<judgement>, beyond|, below|\.)"
)


def random_audit(seed):
    rng = np.random.default_rng(seed)
    levels = {"tree": [*NAMES[: rng.integers(2, 7)], None], "side": ["Left", "Right"], "job": ["x", "y"]}
    rows = pd.MultiIndex.from_product(
        [*levels.values(), [1, 0, None], [1, 0, None]], names=[*levels, "passed", "hired"]
    )
    rows = rows.to_frame(index=False)
    trees = rows["tree"].map(dict(zip(NAMES, range(6), strict=True))).fillna(6).astype(int)
    sizes = np.exp(rng.uniform(rng.choice([-1, 3, 7]), 9, 7)) * [*[1] * 6, rng.choice([0, 0, 0.02, 1])]
    tilt = rng.choice([0, 0, 0.2, 0.8]) * rng.normal(size=(7, 2))[trees, (rows["job"] == "x") * rng.integers(2)]
    chance = 1 / (1 + np.exp(-(rng.uniform(-4, 4) + tilt + rows["passed"].fillna(0).astype(float))))
    share = np.select([rows["hired"] == 1, rows["hired"] == 0], [chance, 1 - chance], rng.choice([0, 0, 0, 0.1]))
    rows["n"] = rng.poisson(sizes[trees] * share * np.where(rows["passed"].isna(), rng.choice([0, 0, 0, 0.3]), 1))
    choices = {
        "favorable": [None, "positive", "negative"],
        "min_group_size": [0, 0, 200],
        "max_ratio": [2, 2, None],
        "reference": [None, None, {"tree": "Ash"}],
        "control": [None, None, rows["job"]],
        "checks": [None, None, ["sp"], ["eodds", "pp"]],
        "standard": [None, None, "ll144"],
    }
    options = {name: own[rng.integers(len(own))] for name, own in choices.items()}
    options |= {"exclude_small": bool(options["standard"] and rng.integers(2))}
    groups = rows[["tree", "side"][: rng.choice([1, 1, 2])]]
    rows["tree × side"] = rows["tree"] + " × " + rows["side"]
    return rows, fairaudit.audit(rows["passed"], rows["hired"], sensitive_features=groups, count=rows["n"], **options)


def rate_in(rows, attribute, group, found):
    """The rate that a sentence says that it quotes, from the rows themselves."""
    own = rows[(rows[attribute] == group) & rows["hired"].notna()]
    own = own[own["job"] == found["job"]] if found["job"] else own
    own = own[own["passed"].notna()].query(SAID[found["among"]]) if found["among"] else own
    return own.query(SAID[found["counts"]])["n"].sum() / own["n"].sum()


def check_sentences(rows, doc, finding):
    for found in QUOTED.finditer(re.sub(r"Comparing people of the same job.*?\)", "", finding.text)):
        a, b = (rate_in(rows, finding.attribute, found[side], found) for side in ("first", "second"))
        assert (float(found["a"]), float(found["b"])) == pytest.approx((100 * a, 100 * b), abs=0.051)
        kind = next(kind for kind in ("gap", "times", "impact") if found[kind])
        texts = (found[part] or "inf" for part in (kind, "low", "high"))
        figure, low, high = (float(text.replace("−", "-").replace(",", "")) for text in texts)
        true = 100 * (a - b) if kind == "gap" else a / b if kind == "times" else b / a
        assert figure == pytest.approx(true, abs=0.051, rel=0.05) and low <= figure <= high
        assert (found["judgement"] != ".") == (finding.verdict == "fail")
        if finding.verdict == "fail":
            assert high <= 0.8 if kind == "impact" else low >= (10 if kind == "gap" else doc.settings.max_ratio)


def check_groups(attribute):
    for key, check in attribute.checks.items():
        own = {group.verdicts[key] for group in attribute.groups} - {None}
        overall = attribute.rulings[key].overall if key in attribute.rulings else check.verdict
        assert "fail" not in own or overall == "fail"
        assert check.verdict != "pass" or own == {"pass"}
        assert key not in attribute.rulings or "pass" not in own
        if overall == "fail" and TOGETHER not in check.evidence.pair:
            failing = [one.verdicts[key] for one in attribute.groups if one.name in check.evidence.pair]
            assert set(failing) != {"pass"}
    for group in attribute.groups:
        if group.impact_ratio is not None:
            assert group.impact.low <= group.impact_ratio + 1e-12 <= (group.impact.high or np.inf) + 2e-12
            assert group.impact.verdict != ("pass" if group.impact.below_four_fifths else "fail")


@pytest.mark.parametrize("seed", [*range(30), 39])
def test_everything_agrees(seed):
    rows, result = random_audit(seed)
    doc = result.document
    (model,), (summary,) = doc.models, doc.summary
    verdicts = {(one.name, key): check.verdict for one in model.attributes for key, check in one.checks.items()}
    counted = {at: verdict for at, verdict in verdicts.items() if at[1] in doc.settings.checks}

    assert summary.verdict == min(counted.values(), key=WORST_FIRST.index)
    assert result.passes() == (summary.verdict == "pass") == summary.text.startswith("The decisions pass")
    assert (summary.verdict == "fail") == summary.text.startswith("The decisions fail")
    assert {(at, key): verdict for _, at, key, verdict in result.unmet()} == {
        at: verdict for at, verdict in counted.items() if verdict != "pass"
    }
    assert result.gaps["verdict"].to_dict().items() <= verdicts.items()
    for attribute in model.attributes:
        check_groups(attribute)
        assert all(
            cell(doc, model, attribute, key).verdict == verdicts[attribute.name, key] for key in attribute.checks
        )
    for finding in summary.findings:
        assert {counted[finding.attribute, key] for key in finding.metrics} == {finding.verdict}
        check_sentences(rows, doc, finding)
    told = {(name, one.verdict) for one in summary.findings for name in (one.attribute, *one.repeated_by)}
    assert told == {(name, verdict) for (name, _), verdict in counted.items()}
    if law := result.analyses.get("ll144"):
        assert all(verdicts[name, "impact"] == verdict for (_, name), verdict in law.tables["verdict"].items())
        rated = law.categories.droplevel("model").query("not excluded")
        np.testing.assert_array_equal(rated["impact_ratio"], result.groups.loc[rated.index, "impact_ratio"])
        assert rated["verdict"].tolist() == result.groups.loc[rated.index, "impact_verdict"].tolist()
    if unknowns := result.analyses.get("unknowns"):
        bounds = unknowns.bounds["verdict"].rename({"impact_ratio": "impact"}).droplevel("model")
        assert bounds.to_dict().items() <= verdicts.items()
    if seed % 4 == 0:
        page = result.to_html()
        assert f'<p class="headline {summary.verdict}">' in page and not re.search(r"\b(nan|inf|None)\b", page)
        assert fairaudit.Report(result.to_dict()).to_html() == page


def test_the_pattern_finds_the_sentences():
    texts = (found.text for seed in range(8) for found in random_audit(seed)[1].document.summary[0].findings)
    assert sum(len(QUOTED.findall(text)) for text in texts) >= 10
