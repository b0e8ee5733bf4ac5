"""The example plugin's analysis of an amount, against SciPy."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import fairaudit


@pytest.fixture(autouse=True)
def installed(install_plugins, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "examples" / "fairaudit-reductions")
    install_plugins(amounts="from fairaudit_reductions import fairaudit_analyses")


def loans():
    rng = np.random.default_rng(0)
    race = rng.choice(["Black", "White"], 900, p=[0.3, 0.7])
    price = rng.normal(6 + 0.3 * (race == "Black"), 0.5 + 0.3 * (race == "Black"))
    return pd.DataFrame({"race": race, "approved": rng.random(900) < 0.7, "price": price, "n": rng.integers(1, 4, 900)})


def audit(frame, **options):
    return fairaudit.audit(
        None, frame["approved"], sensitive_features=frame["race"], features=frame[["price"]], amount="price", **options
    )


def test_the_interval_is_welchs_among_the_approved_and_counts_are_people():
    frame = loans()
    each = frame.loc[frame.index.repeat(frame["n"])].query("approved")
    welch = stats.ttest_ind(*(each["price"][each["race"] == race] for race in ("Black", "White")), equal_var=False)
    found = audit(frame, count=frame["n"]).analyses["amounts"]
    row = found.means.droplevel([0, 1]).loc["Black"]
    assert (row["low"], row["high"]) == pytest.approx(welch.confidence_interval())
    assert f"price of Black is {row['difference']:.2f} higher than that of White" in found.findings[0]


@pytest.mark.parametrize(
    ("tolerance", "unmet"), [(None, ["undefined"]), (0.02, ["fail"]), (0.25, ["inconclusive"]), (0.6, [])]
)
def test_its_verdict_reaches_the_gate(tolerance, unmet):
    assert [one[3] for one in audit(loans(), amount_tolerance=tolerance).unmet("amount")] == unmet
