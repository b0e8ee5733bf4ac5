"""Repeated audits and explaining a gap: error rates by simulation, and the time that a million rows take.

python benchmarks/explaining.py [change] [adjusted] [drivers] [subgroups] [time] [--draws N]
"""

import argparse
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import best_of, print_table, run_process
from scipy.special import expit

import fairaudit

SIZE = 2_000

#: The chance of a positive decision, from two numbers on the normal scale and the group.
RELATIONS = {
    "linear": lambda a, b, g: expit(0.5 + a - 0.7 * b - 0.4 * g),
    "curved": lambda a, b, g: expit(1.5 - a**2 + np.sin(2 * b) - 0.4 * g),
    "steps": lambda a, b, g: np.where((a > -0.6) & (b < 1), 0.9, 0.2) - 0.05 * g,
    "product": lambda a, b, g: expit(a * b + a - 0.3 * g),
    "own slopes": lambda a, b, g: expit(a - b - g * (0.3 + 0.8 * a)),
    "rare": lambda a, b, g: expit(a - b - 4 - 0.4 * g),
}


def quarter(rates, rng, labelled, **options):
    """An audit of SIZE people in each group. With labels, 80% of decisions are right."""
    cells = np.outer(rates, [0.8, 0.2, 0, 0]) + np.outer(1 - rates, [0, 0, 0.2, 0.8])
    label, decided = np.tile([[1, 0, 1, 0], [1, 1, 0, 0]], len(rates))
    groups = np.repeat([f"Group {i}" for i in range(len(rates))], 4)
    count = rng.multinomial(SIZE, cells).ravel()
    return fairaudit.audit(label if labelled else None, decided, sensitive_features=groups, count=count, **options)


def fires(groups, fall, draws, labelled=False, spread=0.0):
    """How often the gate fires. The first group has a rate of a half, the hardest, and the others up to spread more."""
    rng, rates = np.random.default_rng(groups), 0.5 + np.linspace(0, spread, groups)
    later = rates - fall * (np.arange(groups) == 0)
    audits = (quarter(later, rng, labelled, baseline=quarter(rates, rng, labelled)) for _ in range(draws))
    return np.mean([not audit.passes("worse") for audit in audits])


def applicants(rows, rng):
    group = (rng.random(rows) < 0.3).astype(int)
    return rng.normal(size=rows) - 0.8 * group, rng.normal(size=rows) + 0.5 * group, group


def coverage(relation, rows, draws):
    """How often the adjusted difference's and ratio's intervals hold the truth."""
    rng, chance = np.random.default_rng(rows), RELATIONS[relation]
    everyone = applicants(1_000_000, rng)[:2]
    first, second = (chance(*everyone, group).mean() for group in (1, 0))
    held = []
    for _ in range(draws):
        a, b, group = applicants(rows, rng)
        numbers = pd.DataFrame({"fico": 700 + 50 * a, "debt": np.exp(b)})
        audit = fairaudit.audit(None, rng.random(rows) < chance(a, b, group), sensitive_features=group, control=numbers)
        row = audit.analyses["adjusted"].groups.iloc[1]
        held.append(
            [
                row.difference_low <= first - second <= row.difference_high,
                row.ratio_low <= first / second <= row.ratio_high,
            ]
        )
    return np.mean(held, axis=0)


#: Each feature's mean in two groups, and what it adds to the chance of a positive decision.
ADDITIVE = {"degree": (0.6, 0.3, 0.3), "owner": (0.5, 0.3, 0.2), "local": (0.3, 0.5, 0.1), "proxy": (0.8, 0.2, 0.0)}
DIRECT = 0.05
EXACT = {name: (first - second) * adds for name, (first, second, adds) in ADDITIVE.items()}


def additive(rows, rng):
    first = rng.random(rows) < 0.6
    X = pd.DataFrame({name: rng.random(rows) < np.where(first, *means) for name, (*means, _) in ADDITIVE.items()})
    chance = 0.1 + DIRECT * first + X @ [adds for *_, adds in ADDITIVE.values()]
    return X, np.where(first, "First", "Second"), rng.random(rows) < chance.to_numpy(float)


def stand_in_errors(rows, draws):
    """The mean error of a stand-in's contributions and of what it leaves, and how often their intervals hold."""
    rng, errors, held = np.random.default_rng(rows), [], []
    for _ in range(draws):
        X, group, decided = additive(rows, rng)
        found = fairaudit.audit(None, decided, sensitive_features=group, features=X, drivers=True).analyses["drivers"]
        parts = found.features.droplevel([0, 1]).loc[list(EXACT), ["contribution", "low", "high"]].to_numpy()
        rest = found.gaps[["unexplained", "unexplained_low", "unexplained_high"]].to_numpy()
        value, low, high = np.vstack([parts, rest]).T - [*EXACT.values(), DIRECT]
        errors.append(value)
        held.append((low <= 0) & (high >= 0))
    return np.mean(errors, axis=0), np.mean(held, axis=0)


def workforce(rows, rng):
    return pd.DataFrame(
        {
            "sex": rng.choice(["Female", "Male"], rows),
            "age": rng.integers(18, 78, rows),
            "income": rng.lognormal(10, 0.6, rows).round(),
            "tenure": rng.normal(size=rows),
            "region": rng.choice(["north", "south", "east", "west", "centre"], rows),
            "plan": rng.choice(["basic", "plus", "team"], rows),
        }
    )


def subgroups_found(rows, gap, draws):
    """How often a gap planted in 5% of people, with none overall, is found. With no gap, how often anything is."""
    from fairaudit.rules import Condition, Rule

    rng, found = np.random.default_rng(rows), []
    for _ in range(draws):
        X = workforce(rows, rng)
        planted = ((X["region"] == "east") & (X["age"] > 62)).to_numpy()
        chance = 0.35 + 0.4 * expit(3 * X["tenure"]) - gap * (X["sex"] == "Female") * (planted - planted.mean())
        audit = fairaudit.audit(
            None, rng.random(rows) < chance, sensitive_features=X.pop("sex"), features=X, subgroups=True
        )
        conditions = audit.analyses["subgroups"].confirmed.get("conditions", ())
        covers = [Rule([Condition(*parts) for parts in one]).covers(X) for one in conditions]
        found.append(any(not gap or (cover & planted).sum() > 0.6 * (cover | planted).sum() for cover in covers))
    return np.mean(found)


def timings(folder, rows=1_000_000):
    rng = np.random.default_rng(0)
    X = workforce(rows, rng).assign(race=rng.choice(list("ABCDE"), rows, p=[0.6, 0.2, 0.1, 0.07, 0.03]))
    X = X.assign(fico=rng.normal(700, 50, rows).round() - 20 * (X["race"] == "B"), debt=rng.gamma(4, 0.1, rows))
    merit = (X["fico"] - 690) / 40 - 3 * (X["debt"] - 0.4) + 0.3 * X["tenure"] + 0.3 * (X["sex"] == "Male")
    X = X.assign(approved=merit + rng.logistic(size=rows) > 0, repaid=merit + rng.logistic(size=rows) > 0)
    X["day"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 730, rows), "D")
    X.to_parquet(folder / "loans.parquet")
    plain = {"prediction": "approved", "sensitive": ["race"]}
    fairaudit.audit_file(folder / "loans.parquet", **plain).to_json(folder / "last.json")
    numbers = {"control": ["fico", "debt", "income"]}
    wide = {"label": "repaid", "sensitive": ["race", "sex"]}
    cases = {
        "No analysis": {},
        "A baseline": {"baseline": folder / "last.json"},
        "24 months": {"by": "day:month"},
        "Three numbers": numbers,
        "Three numbers, labels, two attributes": numbers | wide,
        "Drivers": {"drivers": True},
        "Subgroups": {"subgroups": True},
        "Subgroups, labels, two attributes": {"subgroups": True} | wide,
        "Proxies": {"proxies": True},
    }
    for name, options in cases.items():
        given = plain | options
        each = ((key, one) for key, value in given.items() for one in (value if isinstance(value, list) else [value]))
        flags = [f"--{key}" if one is True else f"--{key}={one}" for key, one in each]
        command = run_process([sys.executable, "-m", "fairaudit", "report", "loans.parquet", *flags], folder)
        call = best_of(partial(fairaudit.audit_file, folder / "loans.parquet", **given), 1)
        yield name, f"{call:.1f} s", f"{command.seconds:.1f} s", f"{command.megabytes:,.0f} MB"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["change", "adjusted", "drivers", "subgroups", "time"])
    parser.add_argument("--draws", type=int, default=400)
    given = parser.parse_args()
    draws, share = given.draws, "{:.1%}".format
    if "change" in given.parts:
        settings = [
            (fall, draws, labelled, spread) for labelled, spread in ((False, 0), (True, 0.2)) for fall in (0, 0.08)
        ]
        print_table(
            ["Groups", "Equal rates, unchanged", "One falls 8 points", "Unequal, with labels, unchanged", "One falls"],
            ([groups, *(share(fires(groups, *one)) for one in settings)] for groups in (2, 3, 5, 10, 20)),
        )
    if "adjusted" in given.parts:
        print_table(
            ["Relation", "Difference, 500 rows", "Ratio", "Difference, 5,000 rows", "Ratio"],
            (
                [name, *(share(one) for rows in (500, 5000) for one in coverage(name, rows, draws))]
                for name in RELATIONS
            ),
        )
    if "drivers" in given.parts:
        results = ((rows, *stand_in_errors(rows, draws // 4)) for rows in (2000, 20_000))
        print_table(
            ["Rows: mean error in points, and coverage", *EXACT, "unexplained"],
            ([rows, *(f"{100 * e:+.2f}, {h:.0%}" for e, h in zip(*parts, strict=True))] for rows, *parts in results),
        )
    if "subgroups" in given.parts:
        print_table(
            ["Rows", "Nothing planted", "15 points", "25 points"],
            ([n, *(share(subgroups_found(n, gap, draws // 4)) for gap in (0, 0.15, 0.25))] for n in (20_000, 100_000)),
        )
    if "time" in given.parts:
        with tempfile.TemporaryDirectory() as folder:
            print_table(["A million rows", "Python", "Command, with its report", "Memory"], timings(Path(folder)))


if __name__ == "__main__":
    main()
