import itertools

import numpy as np
import pandas as pd
import pytest

import fairaudit
from support.analyses import simulations


@pytest.fixture(scope="module")
def adult():
    return fairaudit.load_dataset("adult")


def parts(found):
    return found.features.droplevel([0, 1])


def test_a_model_that_reads_only_hours_has_that_one_driver_whatever_the_proxies(adult):
    X, sex = adult.X[:6000], adult.sensitive_features[:6000]
    result = fairaudit.audit_model(
        lambda X: X["hours_per_week"] > 40, X, sensitive_features=sex, drivers=True, proxies=True
    )
    found, gap = result.analyses["drivers"], result.gaps["value"].item()
    assert parts(found)["contribution"].to_dict() == dict.fromkeys(X, 0) | {"hours_per_week": pytest.approx(gap)}
    assert (
        "between Male and Female is hours_per_week" in found.findings[0] and "neither is a cause" in found.findings[1]
    )
    assert "relationship" in result.analyses["proxies"].findings[0]
    assert "need not be what drives" in result.analyses["proxies"].findings[0]

    told = fairaudit.audit(None, X["hours_per_week"] > 40, sensitive_features=sex, features=X, drivers=True)
    found = told.analyses["drivers"]
    assert parts(found)["contribution"].to_dict() == pytest.approx(
        dict.fromkeys(X, 0) | {"hours_per_week": gap}, abs=0.002
    )
    assert found.models["agreement"].item() == 1 and "stand-in, which reproduces 100.0%" in found.findings[1]


def test_the_contributions_are_the_shapley_values_by_brute_force():
    X, group, _ = simulations().additive(3000, np.random.default_rng(0))

    def model(X):
        return X["degree"] & (X["owner"] | X["local"])

    higher, lower = (X[group == name].value_counts(normalize=True) for name in ("First", "Second"))

    def selected(taken):
        pairs = itertools.product(higher.items(), lower.items())
        return sum(
            p * q * model(dict(zip(X, np.where(X.columns.isin(taken), a, b), strict=True))) for (a, p), (b, q) in pairs
        )

    worth = {frozenset(taken): selected(taken) for n in range(5) for taken in itertools.combinations(X, n)}
    exact = dict.fromkeys(X, 0.0)
    for order in itertools.permutations(X):
        for i, name in enumerate(order):
            exact[name] += (worth[frozenset(order[: i + 1])] - worth[frozenset(order[:i])]) / 24
    found = fairaudit.audit_model(model, X, sensitive_features=group, drivers=True).analyses["drivers"]
    assert parts(found)["contribution"].to_dict() == pytest.approx(exact, abs=0.004)
    assert parts(found).loc["proxy", ["contribution", "low", "high"]].tolist() == [0, 0, 0]
    assert parts(found)["contribution"].sum() == pytest.approx(found.gaps["gap"].item())


@pytest.mark.parametrize("counted", [False, True])
def test_a_stand_in_finds_an_additive_model_and_leaves_the_groups_own_effect_unexplained(counted):
    made = simulations()
    X, group, decided = made.additive(60_000, np.random.default_rng(0))
    frame = X.assign(group=group, decided=decided)
    frame = frame.value_counts().reset_index() if counted else frame.assign(count=1)
    found = fairaudit.audit(
        None,
        frame["decided"],
        sensitive_features=frame["group"],
        features=frame[list(X)],
        count=frame["count"],
        drivers=True,
    ).analyses["drivers"]
    assert parts(found)["contribution"].to_dict() == pytest.approx(made.EXACT, abs=0.007)
    gap = found.gaps.iloc[0]
    assert gap["unexplained_low"] < made.DIRECT < gap["unexplained_high"] < 0.075
    assert parts(found)["contribution"].sum() + gap["unexplained"] == pytest.approx(gap["gap"])
    assert "left unexplained" in found.findings[0] and "loose fit" in found.findings[1]


def test_an_error_rates_gap_is_split_among_the_people_that_it_counts():
    X, group, y = simulations().additive(4000, np.random.default_rng(0))
    result = fairaudit.audit_model(lambda X: X["degree"], X, y, sensitive_features=group, drivers_of="eopp")
    found = result.analyses["drivers"]
    assert found.gaps.index[0][2:] == ("Second", "First")
    assert parts(found)["contribution"]["degree"] == pytest.approx(
        result.gaps["value"].xs("eopp", level="metric").item()
    )


def test_a_saved_model_is_asked(run):
    assert run("fit", "german", "--learner", "cart", "--metric", "none", "-o", "model.json").code == 0
    found = fairaudit.audit_file("german", model="model.json", drivers=True).analyses["drivers"]
    assert found.models["asked"].item() and found.gaps["unexplained"].item() == pytest.approx(0)
    assert (parts(found)["contribution"] == 0).sum() > 5


def test_the_order_of_the_rows_changes_nothing():
    X, group, decided = simulations().additive(1500, np.random.default_rng(0))
    frame = X.assign(group=group, decided=decided, years=np.arange(1500) % 37 * 1.5)

    def analyses(rows):
        searches = {"drivers": True, "subgroups": True, "proxies": True, "features": rows[[*X, "years"]]}
        return fairaudit.audit(None, rows["decided"], sensitive_features=rows["group"], **searches).to_dict()[
            "analyses"
        ]

    assert analyses(frame) == analyses(frame.sample(frac=1, random_state=0))


def test_it_says_what_it_lacks():
    with pytest.raises(fairaudit.InputError, match="drivers needs features"):
        fairaudit.audit(None, [0, 1], sensitive_features=["a", "b"], drivers=True)
    few = fairaudit.audit(
        None, [0, 1], sensitive_features=["a", "b"], features=pd.DataFrame({"x": [1, 2]}), drivers=True
    )
    assert "No two groups have the 20 people" in few.analyses["drivers"].findings[0]
