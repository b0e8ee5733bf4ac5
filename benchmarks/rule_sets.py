"""faircg: test accuracy, the authors' Hamming objectives, and one million rows. With --peers, its rivals.

    python benchmarks/rule_sets.py
    python benchmarks/rule_sets.py --peers PYTHON

FAIRAUDIT_DATA names the folder of the outside data. PYTHON is an interpreter that has pystreed 1.4. The authors and
the peers solve the papers' problem, so every fit here does: allow_proxies=True, holds_on="training",
min_rule_rows=1. rule_defaults.py has the default settings.

The comparison is limited so that it ends in about four minutes. It constrains statistical parity alone, and
tests on one fold of five where a table has over 10,000 rows. STreeD gets depth 3, the 40 best of the quintile
and category conditions, and 30 s for each data set.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table, run_process
from rule_lists import PAPERS
from sklearn.model_selection import StratifiedKFold

import fairaudit
from fairaudit.rules import Binarizer

CONSTRAINTS = [(None, 1.0), ("eopp", 0.01), ("eodds", 0.03), ("sp", 0.01)]
#: The Hamming objectives in the authors' log, by epsilon, for C = 10, 20 and 50.
PUBLISHED = {0.01: (1739, 1676, 1654), 0.05: (1713, 1654, 1629), 1: (1601, 1585, 1569)}
PEER_EPSILON = 0.01
STREED_SECONDS, STREED_FEATURES = 30, 40
STREED = """
import sys, time
import numpy as np
from pystreed import STreeDGroupFairnessClassifier

given = np.load(sys.argv[1])
model = STreeDGroupFairnessClassifier(discrimination_limit=float(sys.argv[2]), time_limit=float(sys.argv[3]))
started = time.perf_counter()
model.fit(given["train"], given["y"])
seconds = time.perf_counter() - started
np.savez(sys.argv[1], predicted=model.predict(given["test"]), leaves=model.get_n_leaves(), seconds=seconds)
"""


def authors_table(name):
    rows = pd.read_csv(Path(os.environ["FAIRAUDIT_DATA"]) / "faircg" / f"{name}.csv.gz")
    return rows.drop(columns="Y"), rows["Y"].to_numpy(dtype=int), rows["race"].to_numpy(dtype=int)


def named_table(name, **options):
    data = fairaudit.load_dataset(name, **options)
    return data.X, data.y.to_numpy(), pd.factorize(data.sensitive_features)[0]


def folds(y, groups):
    return list(StratifiedKFold(5, shuffle=True, random_state=0).split(y, 2 * groups + y))


def timed_fit(X, y, groups, prepared=None, **params):
    started = time.perf_counter()
    model = fairaudit.learner("faircg", **PAPERS, **params).fit(X, y, sensitive_features=groups, prepared=prepared)
    return model, time.perf_counter() - started


def thesis_tables():
    return {
        "adult": named_table("adult"),
        "compas": authors_table("compas"),
        "default": named_table("default"),
        "german": named_table("german", sensitive="sex"),
    }


def accuracy():
    titles, rows = {"compas": "the authors' COMPAS", "german": "german, by sex"}, []
    for name, (X, y, groups) in thesis_tables().items():
        row, times = [titles.get(name, name)], []
        for metric, epsilon in CONSTRAINTS:
            right = 0
            for train, test in folds(y, groups):
                model, seconds = timed_fit(X.iloc[train], y[train], groups[train], metric=metric, epsilon=epsilon)
                right += (model.predict(X.iloc[test]) == y[test]).sum()
                times.append(seconds)
            row.append(f"{100 * right / len(y):.2f}")
        rows.append([*row, f"{np.median(times):.2f}", f"{max(times):.2f}"])
    names = [f"`{metric}` {epsilon}" if metric else "none" for metric, epsilon in CONSTRAINTS]
    print("Five-fold test accuracy in percent, in the papers' setting. Every fit met its constraint.\n")
    print_table(["Data", *names, "Median fit (s)", "Slowest (s)"], rows)


def hamming():
    X, y, groups = authors_table("compas_binary_train_0")
    pool = fairaudit.learner("faircg", loss="hamming", **PAPERS).prepare_fit(X, y, sensitive_features=groups)
    rows = []
    for epsilon, objectives in PUBLISHED.items():
        for complexity, theirs in zip((10, 20, 50), objectives, strict=True):
            model, seconds = timed_fit(X, y, groups, pool, loss="hamming", epsilon=epsilon, complexity=complexity)
            bound = "none" if model.lower_bound_ is None else f"{model.lower_bound_:.0f}"
            rows.append([epsilon, complexity, theirs, f"{model.objective_:.0f}", bound, f"{seconds:.2f}"])
    print("Hamming objectives on the authors' first COMPAS fold under `eopp`, from one pool of rules.\n")
    print_table(["epsilon", "C", "Authors", "faircg", "Lower bound", "Time (s)"], rows)


def million_rows():
    """Adult drawn with replacement, with a fifth of each column redrawn so that few rows are equal."""
    X, y, groups = named_table("adult")
    rng = np.random.default_rng(0)
    drawn, columns = rng.integers(len(X), size=10**6), {}
    for name in X:
        rows = np.where(rng.random(len(drawn)) < 0.2, rng.permutation(drawn), drawn)
        columns[name] = X[name].take(rows).reset_index(drop=True)
    timed_fit(pd.DataFrame(columns), y[drawn], groups[drawn], metric="sp", epsilon=0.01)


def scale():
    result = run_process([sys.executable, __file__, "--million-rows"])
    print("One million rows with Adult's columns under `sp` 0.01: the whole process, making the rows too.\n")
    print_table(
        ["Rows", "Time (s)", "Peak memory (MB)"], [["1,000,000", f"{result.seconds:.1f}", f"{result.megabytes:.0f}"]]
    )


def run_faircg(X, y, groups, held_out):
    model, seconds = timed_fit(X, y, groups, metric="sp", epsilon=PEER_EPSILON)
    return model.predict(held_out), model.rules_.complexity, seconds


def run_reduction(X, y, groups, held_out):
    from fairlearn.reductions import DemographicParity, ExponentiatedGradient
    from sklearn.tree import DecisionTreeClassifier

    train = pd.get_dummies(X, dtype=float)
    test = pd.get_dummies(held_out, dtype=float).reindex(columns=train.columns, fill_value=0.0)
    # Its bound is on each group's distance from the overall rate. This one allows the same gap as the others.
    bound = PEER_EPSILON * max(groups.mean(), 1 - groups.mean())
    tree = DecisionTreeClassifier(max_depth=5, random_state=0)
    started = time.perf_counter()
    model = ExponentiatedGradient(tree, DemographicParity(difference_bound=bound))
    model.fit(train, y, sensitive_features=groups)
    seconds = time.perf_counter() - started
    nodes = sum(part.tree_.node_count for part in model.predictors_[model.weights_ > 0] if hasattr(part, "tree_"))
    return model.predict(test, random_state=0), nodes, seconds


def run_streed(python, limit, X, y, groups, held_out):
    binarizer = Binarizer("quantiles", 5, negations=False, max_conditions=2 * STREED_FEATURES).fit(X, y)
    # A tree needs only one side of a cut. The first column is the group, which is withheld when predicting.
    sides = {(c.column, c.value, c.operator == "missing"): i for i, c in enumerate(binarizer.conditions_)}
    features = binarizer.transform(X)[:, list(sides.values())]
    promise = np.abs([np.corrcoef(feature, y)[0, 1] for feature in features.T])
    kept = np.array(list(sides.values()))[np.argsort(-promise)[:STREED_FEATURES]]
    train, test = (
        np.column_stack([first, binarizer.transform(rows)[:, kept]]).astype(np.int32)
        for first, rows in ((groups, X), (np.zeros(len(held_out)), held_out))
    )
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npz"
        np.savez(path, train=train, y=y, test=test)
        subprocess.run([python, "-c", STREED, path, str(PEER_EPSILON), str(limit)], check=True)
        with np.load(path) as result:
            return result["predicted"], 2 * int(result["leaves"]) - 1, float(result["seconds"])


def peers(python, names):
    rows = []
    for name in names:
        X, y, groups = named_table(name)
        splits = folds(y, groups)[: 1 if len(y) > 10_000 else 5]
        tested = np.concatenate([test for _, test in splits])
        limit = STREED_SECONDS / len(splits)
        runs = {"faircg": run_faircg, "STreeD": partial(run_streed, python, limit), "Reduction": run_reduction}
        for method, run in runs.items():
            results = [run(X.iloc[train], y[train], groups[train], X.iloc[test]) for train, test in splits]
            predictions, sizes, seconds = zip(*results, strict=True)
            predicted = np.concatenate(predictions)
            gap = np.ptp(pd.Series(predicted).groupby(groups[tested]).mean())
            stopped = " (limit)" if method == "STreeD" and max(seconds) >= limit else ""
            figures = [f"{100 * (predicted == y[tested]).mean():.1f}", f"{gap:.3f}", f"{np.mean(sizes):.0f}"]
            rows.append([name, len(splits), method, *figures, f"{np.mean(seconds):.2f}{stopped}"])
    print(f"Under `sp` {PEER_EPSILON}, in the papers' setting. Size is rules plus conditions, or all trees' nodes.\n")
    print_table(["Data", "Folds", "Method", "Accuracy (%)", "Held-out gap", "Size", "Fit (s)"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peers", metavar="PYTHON", help="compare with pystreed and fairlearn instead")
    parser.add_argument(
        "--data", nargs="+", default=["adult", "compas", "default", "german", "bank"], help="for --peers"
    )
    parser.add_argument("--million-rows", action="store_true", help="only fit one million rows")
    options = parser.parse_args()
    if options.million_rows:
        return million_rows()
    if "FAIRAUDIT_DATA" not in os.environ:
        parser.error("set FAIRAUDIT_DATA to the folder of the outside data")
    timed_fit(*named_table("german"))  # compiles and loads the kernels
    if options.peers:
        return peers(options.peers, options.data)
    accuracy()
    hamming()
    return scale()


if __name__ == "__main__":
    main()
