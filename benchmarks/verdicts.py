"""Simulate how often verdicts err, and intervals miss, where the truth is known.

    python benchmarks/verdicts.py [--draws N] [--seed N]

Each draw has 2 to 50 groups of 30 to 20,000 people, and rates from 0.5% to 99%. Every group sits at one end of the
gap or the other, which is the hardest case. People are sampled plainly, or with weights that follow the decision, or
have 1 to 20 rows each. Two groups alone leave a verdict the least slack, so they also get columns
of their own. The full run takes about five minutes.
"""

import argparse
from dataclasses import dataclass
from itertools import product

import numpy as np
from measure import print_table

import fairaudit
from fairaudit.columns.groups import Attribute
from fairaudit.core.gaps import Gap, measure_gaps
from fairaudit.core.judging import Criterion
from fairaudit.core.people import Decisions, People
from fairaudit.core.roster import Roster
from fairaudit.core.table import tabulate
from fairaudit.core.totals import Totals
from fairaudit.metrics import METRICS
from fairaudit.spec.settings import Settings

SETTINGS = Settings(favorable="positive")
SAMPLES = ("plain", "weighted", "persons")
#: Where the truth lies, and the check that is judged there.
TRUTHS = {
    "equal rates": "sp",
    "10 points": "sp",
    "10 points, two rates": "eodds",
    "ratio 2": "sp",
    "impact 0.8": "impact",
}

BOUNDARIES = list(TRUTHS)[1:]


@dataclass(frozen=True)
class Errors:
    """Shares of the draws."""

    passed: float
    failed: float
    covered: float


def two_rates(rng: np.random.Generator, truth: str) -> np.ndarray:
    """A lower and a higher rate that are exactly on one limit, and within the other."""
    if truth.startswith("10 points"):
        return rng.uniform(0.1, 0.8) + np.array([0, 0.1])
    if truth == "impact 0.8":
        return np.exp(rng.uniform(np.log(0.00625), np.log(0.99))) * np.array([0.8, 1])
    rare = np.exp(rng.uniform(np.log(0.01), np.log(0.1 if truth == "ratio 2" else 0.5))) * np.ones(2)
    if truth == "equal rates":
        return rare / 2 if rng.random() < 0.5 else 1 - rare
    # Under 1%, a doubling is within a tenth of the tolerance, and may pass.
    return rare * [1, 2] if rng.random() < 0.5 else 1 - rare * [2, 1]


def sampled(rng: np.random.Generator, sample: str, sizes: np.ndarray, rates: np.ndarray) -> Decisions:
    """People of each group and label, selected at ``rates``, which is (groups, labels)."""
    group, label = np.indices(rates.shape).reshape(2, -1)
    chance, people = rates.ravel(), sizes[group] // rates.shape[1]
    person = None
    if sample == "persons":
        cell = np.arange(len(chance)).repeat(people)
        person = np.arange(len(cell)).repeat(rng.integers(1, rng.integers(2, 22), len(cell)))
        # A row repeats its person's own decision, or else is decided afresh.
        own = (rng.random(len(cell)) < chance[cell])[person]
        cell = cell[person]
        decided = np.where(
            rng.random(len(cell)) < rng.choice([0, 0.5, 0.8, 1]), own, rng.random(len(cell)) < chance[cell]
        )
        totals = Totals.of_rows(len(cell))
    else:
        heavier = np.exp(rng.uniform(-np.log(10), np.log(10))) if sample == "weighted" else 1.0
        hits = rng.binomial(people, chance / (chance + (1 - chance) * heavier))
        cell, decided = np.tile(np.arange(len(chance)), 2), np.repeat([True, False], len(chance))
        counts, weight = np.append(hits, people - hits), np.where(decided, heavier, 1.0)
        totals = Totals(counts, counts, counts * weight, counts * weight**2)
    attribute = Attribute("group", tuple(map(str, range(len(sizes)))), group[cell])
    everyone = People(label[cell].astype(np.int8), (attribute,), None, totals, None, person=person)
    return Decisions("model", everyone, decided.astype(np.int8))


def judged(model: Decisions, check: str) -> Gap:
    criteria = Criterion.of([METRICS[check]] if check in METRICS else [], SETTINGS, impact=check == "impact")
    return measure_gaps(Roster.of_all(tabulate(model, model.people.attributes[0])), criteria, SETTINGS)[check]


def errors(sample: str, truth: str, draws: int, seed: int = 0, most_groups: int = 50) -> Errors:
    rng, found = np.random.default_rng(seed), []
    for _ in range(draws):
        groups = int(np.exp(rng.uniform(np.log(2), np.log(most_groups + 1))))
        # A group of persons has ten times the rows, so there are fewer.
        most = 20_000 if sample != "persons" else 6_000 // groups
        sizes = np.exp(
            rng.uniform(np.log(rng.uniform(30, most)) if rng.random() < 0.5 else np.log(30), np.log(most), groups)
        )
        side = rng.permutation(np.r_[0, 1, rng.integers(0, 2, groups - 2)])
        ends = np.array([two_rates(rng, truth) for _ in range(2 if TRUTHS[truth] == "eodds" else 1)]).T
        gap = judged(sampled(rng, sample, sizes.astype(int), ends[side]), TRUTHS[truth])
        true = 0.2 if truth == "impact 0.8" else np.ptp(ends, axis=0).max()
        covered = gap.value is None or gap.low - 1e-12 <= true <= gap.high + 1e-12
        found.append((gap.verdict == "pass", gap.verdict == "fail", covered))
    return Errors(*np.mean(found, axis=0))


def passing(groups: int, people: int, draws: int, seed: int = 0) -> float:
    """How often equal groups, each selected at 50%, pass."""
    rng, sizes, rates = np.random.default_rng(seed), np.full(groups, people), np.full((groups, 1), 0.5)
    return float(np.mean([judged(sampled(rng, "plain", sizes, rates), "sp").verdict == "pass" for _ in range(draws)]))


def false_alarms(draws: int, seed: int = 0) -> list[list[str]]:
    """How often an analysis finds something where there is nothing."""
    rng, called, paradoxes = np.random.default_rng(seed), 0, 0
    for _ in range(draws):
        y, job = rng.random((2, 2000)) < 0.5
        groups = {"sex": rng.random(2000) < np.where(job, 0.2, 0.8), "race": rng.integers(3, size=2000)}
        models = {name: y ^ (rng.random(2000) < 0.2) for name in ("old", "new")}
        compared = fairaudit.audit(y, models, sensitive_features=groups).analyses["comparison"]
        called += compared.differences["verdict"].isin(["higher", "lower"]).any()
        decided = rng.random(2000) < np.where(job, 0.3, 0.7)
        strata = fairaudit.audit(y, decided, sensitive_features=groups, control=job).analyses["strata"]
        paradoxes += any("Simpson" in text for text in strata.findings)
    names = ("Two equal models are called different", "Strata with no difference are called Simpson's paradox")
    return [[name, f"{count / draws:.1%}"] for name, count in zip(names, (called, paradoxes), strict=True)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=4000, help="for each row")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    rows = []
    for sample, truth in product(SAMPLES, TRUTHS):
        found = (errors(sample, truth, given.draws, given.seed, most) for most in (50, 2))
        rows.append([sample, truth, *(f"{share:.1%}" for one in found for share in vars(one).values())])
    print_table(["Sample", "Truth", "Pass", "Fail", "Covered", "Two groups: pass", "Fail", "Covered"], rows)
    cases = [(2, 550), (10, 1000), (10, 1100), (50, 1600)]
    rows = [[str(groups), f"{n:,}", f"{passing(groups, n, given.draws, given.seed):.1%}"] for groups, n in cases]
    print_table(["Fair groups at 50%", "People in each", "Pass"], rows)
    print_table(["False alarm", "Share of audits"], false_alarms(given.draws // 4, given.seed))


if __name__ == "__main__":
    main()
