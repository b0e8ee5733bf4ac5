"""Every analysis at once, on awkward data, from the call to the page."""

import json
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import fairaudit

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

MARKUP = "<i>a</i> & 'b'"
SECTIONS = ["ll144", "comparison", "scores", "unknowns", "strata", "subgroups", "proxies"]


def people(n, groups=3, strata=3):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"y": rng.integers(2, size=n) * 1.0, "old": rng.random(n), "new": rng.normal(size=n)})
    frame["group"] = rng.choice([MARKUP, *(f"g{i}" for i in range(groups - 1))], n)
    frame["job"] = rng.choice([MARKUP, *(f"j{i}" for i in range(strata - 1))], n)
    frame[MARKUP] = frame["group"].where(rng.random(n) < 0.8, "other")
    for i, name in enumerate(["y", "old", "group", "job"]):
        frame[name] = frame[name].mask(np.arange(n) % 17 == i)
    return frame


def everything(frame, labelled=True, **options):
    return fairaudit.audit_scores(
        frame["y"] if labelled else None,
        frame[["old", "new"]],
        sensitive_features=frame["group"],
        control=frame["job"],
        features=frame[[MARKUP]],
        standard="ll144",
        subgroups=True,
        proxies=True,
        **options,
    )


CASES = {
    "weighted, by rank": lambda: everything(people(600), top=0.2, sample_weight=np.arange(600) % 4 * 0.7),
    "counted, no labels": lambda: everything(people(600), False, count=np.arange(600) % 4, exclude_small=True),
    "eight rows": lambda: everything(people(8), threshold=0.5),
    "one group, one outcome": lambda: everything(people(60, 1, 1).assign(y=1), threshold=9),
    "every group set aside": lambda: everything(people(60), threshold=0.5, min_group_size=99),
    "constant and infinite scores": lambda: everything(people(60).assign(old=3, new=[np.inf, -np.inf, 1] * 20)),
    "200 groups, 150 strata": lambda: everything(people(3000, 200, 150), False),
}


@pytest.mark.parametrize("case", CASES)
def test_every_section_reaches_the_json_and_the_page_and_text_stays_text(case, tmp_path):
    result = CASES[case]()
    assert list(json.loads(json.dumps(result.to_dict(), allow_nan=False))["analyses"]) == SECTIONS
    result.to_html(tmp_path / "audit.html")
    page = (tmp_path / "audit.html").read_text(encoding="utf-8")
    assert all(f'<section id="{name}">' in page for name in SECTIONS)
    assert "<i>a" not in page
    assert not re.search(r"\b(nan|NaN|None)\b(?! shown)", page)
    assert len(page) < 1_500_000


def test_a_plain_audit_has_no_analyses_and_imports_nothing_heavy():
    code = (
        "import sys, fairaudit\n"
        "result = fairaudit.audit([0, 1, 1, 0], [0, 1, 0, 1], sensitive_features=list('aabb'))\n"
        "print(len(result.analyses), *{'numba', 'sklearn', 'altair', 'scipy.stats', 'scipy.sparse'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "0\n"
