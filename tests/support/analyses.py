"""Made-up people for the tests of the analyses."""

import importlib
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import fairaudit


def selections(table, **options):
    """Audit (group, stratum, selected, applicants) rows as counts, within the strata."""
    rows = [
        (group, stratum, decision, n)
        for group, stratum, selected, total in table
        for decision, n in ((1, selected), (0, total - selected))
    ]
    frame = pd.DataFrame(rows, columns=["group", "job", "hired", "n"])
    return fairaudit.audit(
        None, frame["hired"], sensitive_features=frame["group"], control=frame["job"], count=frame["n"], **options
    )


def population(n, seed):
    """Features, groups, and a label that depends on the features."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "age": rng.integers(18, 78, n),
            "income": rng.lognormal(10, 0.6, n).round(),
            "tenure": rng.normal(size=n),
            "region": rng.choice(["north", "south", "east", "west", "centre"], n),
            "plan": rng.choice(["basic", "plus", "team"], n),
            "owner": rng.random(n) < 0.4,
        }
    )
    sex = pd.Series(rng.choice(["female", "male"], n), name="sex")
    y = (rng.random(n) < 1 / (1 + np.exp(-X["tenure"].to_numpy()))).astype(int)
    return X, sex, y


def mistaken(y, error_rate, seed):
    """Predictions that are wrong with the given chance."""
    return y ^ (np.random.default_rng([seed, 1]).random(len(y)) < error_rate)


def simulations():
    """The functions of the benchmark on repeated audits, of which the tests run small seeded versions."""
    folder = str(Path(__file__).parents[2] / "benchmarks")
    sys.path.insert(0, folder)
    try:
        return importlib.import_module("explaining")
    finally:
        sys.path.remove(folder)
