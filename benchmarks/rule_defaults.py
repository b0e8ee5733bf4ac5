"""The rule learners with default settings: accuracy on Adult, gaps on new rows, and the time of one fit.

    python benchmarks/rule_defaults.py [adult] [compas] [simulated] [time] [--release PYTHON] [--learner NAME]

FAIRAUDIT_DATA names the folder of the outside data. PYTHON is an interpreter that has another release, whose
default fit is timed beside ours. A signed gap is the gap between the groups' mean rates over the repeats, so
that sampling noise averages out.
"""

import argparse
import sys
import warnings

import numpy as np
import pandas as pd
from measure import print_table, run_process
from sklearn.model_selection import StratifiedKFold, StratifiedShuffleSplit

import fairaudit

LEARNERS = ["faircg", "faircorels"]
#: For each size of the simulated population, how many are drawn. Each model is judged on this many new people.
REPEATS, NEW_PEOPLE = {1000: 20, 10_000: 8, 100_000: 2}, 200_000
ONE_FIT = """
import sys, time, fairaudit
data, times = fairaudit.load_dataset("adult"), []
for _ in range(4):
    start = time.perf_counter()
    fairaudit.learner(sys.argv[1], metric=sys.argv[2]).fit(data.X, data.y, sensitive_features=data.sensitive_features)
    times.append(time.perf_counter() - start)
print(min(times))
"""


def table(name):
    data = fairaudit.load_dataset(name)
    return data.X, data.y.to_numpy(), np.asarray(data.sensitive_features, dtype=str)


def take(rows, which):
    return rows[0].iloc[which], rows[1][which], rows[2][which]


def fit(learner, rows, **params):
    return fairaudit.learner(learner, **params).fit(rows[0], rows[1], sensitive_features=rows[2])


def rates(metric, predicted, y, groups):
    """Each group's selection rate, among the positives under eopp."""
    counted = (y == 1) | (metric == "sp")
    return pd.Series(predicted[counted]).groupby(groups[counted]).mean().to_numpy()


def adult_rows():
    X, y, groups = rows = table("adult")
    exchanged = X.assign(relationship=X["relationship"].astype(str).replace({"Husband": "Wife", "Wife": "Husband"}))
    folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, np.char.add(groups, y.astype(str))))
    for learner in LEARNERS:
        for metric, epsilon in (("sp", 0.02), ("eopp", 0.01)):
            predicted, changed = np.zeros_like(y), 0
            for train, test in folds:
                model = fit(learner, take(rows, train), metric=metric, epsilon=epsilon)
                predicted[test] = model.predict(X.iloc[test])
                changed += (model.predict(exchanged) != model.predict(X)).sum()
            gap = np.ptp(rates(metric, predicted, y, groups))
            yield f"`{learner}`", f"`{metric}` {epsilon}", f"{100 * (predicted == y).mean():.2f}", f"{gap:.3f}", changed


def held_out(learner, pairs, **params):
    """Mean accuracy, the signed gap, the mean gap and the mean of its estimate, over (training, new) rows."""
    accuracies, all_rates, estimates = [], [], []
    for seed, (training, (X, y, groups)) in enumerate(pairs):
        model = fit(learner, training, random_state=seed, **params)
        predicted = model.predict(X)
        accuracies.append((predicted == y).mean())
        all_rates.append(rates(model.metric, predicted, y, groups))
        estimates.append(model.gap_ if model.held_out_gap_ is None else model.held_out_gap_)
    gaps = np.ptp(np.mean(all_rates, axis=0)), np.ptp(all_rates, axis=1).mean(), np.mean(estimates)
    return f"{100 * np.mean(accuracies):.1f}", *(f"{gap:.3f}" for gap in gaps)


def compas_rows():
    rows = table("compas")
    halves = StratifiedShuffleSplit(20, test_size=0.5, random_state=0).split(rows[0], rows[1])
    pairs = [(take(rows, train), take(rows, test)) for train, test in halves]
    for learner in LEARNERS:
        for holds_on in ("new", "training"):
            yield f"`{learner}`", f"`{holds_on}`", *held_out(learner, pairs, holds_on=holds_on)


def population(size, n_groups, seed):
    """People whose three useful numbers and whose outcome shift with their group, beside columns of noise."""
    rng = np.random.default_rng([seed, size, n_groups])
    groups = rng.integers(n_groups, size=size)
    lean = groups / (n_groups - 1) - 0.5
    numbers = rng.normal(size=(size, 8)) + lean[:, None] * [0.9, 0.5, 0, 0, 0, 0, 0, 0]
    kind = rng.integers(6, size=size)
    score = numbers[:, :3] @ [1.0, 0.7, 0.7] + 0.6 * (kind < 2) + 0.4 * lean - 0.4
    X = pd.DataFrame(numbers.round(2)).add_prefix("x").assign(kind=pd.Categorical.from_codes(kind, list("abcdef")))
    return X, (score + rng.logistic(size=size) > 0).astype(int), groups


def simulated_rows():
    for n_groups in (2, 5):
        new = population(NEW_PEOPLE, n_groups, 0)
        for size, repeats in REPEATS.items():
            pairs = [(population(size, n_groups, seed), new) for seed in range(repeats)]
            for learner in LEARNERS:
                yield n_groups, f"{size:,}", f"`{learner}`", *held_out(learner, pairs)


def time_rows(release):
    for learner in LEARNERS:
        for metric in ("eopp", "sp"):
            pythons = filter(None, [sys.executable, release])
            ours, *other = (
                float(run_process([python, "-P", "-c", ONE_FIT, learner, metric]).output) for python in pythons
            )
            beside = [text for seconds in other for text in (f"{seconds:.2f} s", f"{ours / seconds:.2f}×")]
            yield f"`{learner}`", f"`{metric}`", f"{ours:.2f} s", *beside


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", help="adult, compas, simulated or time; all by default")
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter that has another release")
    parser.add_argument("--learner", action="append", help="a learner to measure in place of the rule learners")
    options = parser.parse_args()
    LEARNERS[:] = options.learner or LEARNERS
    warnings.filterwarnings("ignore", ".*unseen or rare in training")
    figures = ["Accuracy", "Signed gap", "Mean gap", "The models' estimate"]
    beside = ["The release", "Ours over its"] if options.release else []
    parts = {
        "adult": (["Adult, five folds", "Limit", "Accuracy", "Gap", "Changed by Husband ↔ Wife"], adult_rows()),
        "compas": (["20 halves of compas, `eopp` 0.05", "`holds_on`", *figures], compas_rows()),
        "simulated": (["Groups, `eopp` 0.05", "Rows", "Learner", *figures], simulated_rows()),
        "time": (["One default fit on Adult", "Metric", "Time", *beside], time_rows(options.release)),
    }
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part named {unknown.pop()}")
    for name in options.parts or parts:
        print_table(*parts[name])


if __name__ == "__main__":
    main()
