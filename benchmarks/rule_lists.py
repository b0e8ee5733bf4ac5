"""faircorels: the authors' matrices, the search orders, raw Adult, and compiling. With --peer, their C++ beside it.

    python benchmarks/rule_lists.py
    python benchmarks/rule_lists.py --proofs
    python benchmarks/rule_lists.py --peer PYTHON [--matrix NAME ...]

FAIRAUDIT_DATA names the folder of the outside data. PYTHON is an interpreter that has faircorelsv2 1.1, which
takes up to a few minutes for each matrix. With --peer or --matrix, only the matrices are run.

On the matrices, both programs get all rows, the columns as the only antecedents, statistical parity with a gap of
at most 0.02, and a penalty of 0.001. Every fit is in the paper's setting: allow_proxies=True, holds_on="training",
min_rule_rows=1. Times are of one whole fit, after the file is read and the kernels are loaded.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from measure import best_of, print_table, run_process
from sklearn.model_selection import StratifiedKFold

import fairaudit
from fairaudit_plugins.faircorels.frontier import POLICIES

#: The best objective that a release of the authors' program reaches on each matrix.
AUTHORS = {"compas": 0.42856, "adult": 0.20685, "default": 0.19546, "bank": 0.10768, "compas_small": 0.44576}
#: The parameters that pose the papers' problems.
PAPERS = {"allow_proxies": True, "holds_on": "training", "min_rule_rows": 1}
SETTINGS = {"metric": "sp", "epsilon": 0.02, "max_cardinality": 1, "negations": False, "min_support": 0, **PAPERS}
PEER = """
import json, sys, time
import numpy as np
from faircorelsv2 import FairCorelsClassifierV2

rows = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1, dtype=np.uint8)
X, y = rows[:, 2:-1], rows[:, -1]
model = FairCorelsClassifierV2(
    mode=3, fairness=1, epsilon=0.98, c=1e-3, max_card=1, min_support=0.0, policy="bfs", bfs_mode=2,
    n_iter=2500000, filteringMode=0, min_vect=rows[:, 0].copy(), maj_vect=rows[:, 1].copy(), verbosity=[],
)
start = time.perf_counter()
model.fit(X, y)
seconds = time.perf_counter() - start
objective = (model.predict(X) != y).mean() + 1e-3 * (len(model.rl_.rules) - 1)
print(json.dumps([objective, seconds, model.get_solving_status() == "OPT"]))
"""
FIRST_FIT = """
import time, fairaudit
data = fairaudit.load_dataset("german")
model = fairaudit.learner("faircorels")
start = time.perf_counter()
model.fit(data.X, data.y, sensitive_features=data.sensitive_features)
print(time.perf_counter() - start)
"""


def matrix_path(name):
    return Path(os.environ["FAIRAUDIT_DATA"]) / "rule_matrices" / f"{name}.csv.gz"


def matrix(name):
    """X, y and the groups. A matrix's first two columns mark the groups, and its last is the label."""
    rows = pd.read_csv(matrix_path(name), dtype="uint8")
    groups = pd.Categorical.from_codes(rows.iloc[:, 0].astype(int) + 2 * rows.iloc[:, 1] - 1, rows.columns[:2])
    return rows.iloc[:, 2:-1], rows.iloc[:, -1], groups


def fitter(name):
    X, y, groups = matrix(name)
    return lambda **params: fairaudit.learner("faircorels", **SETTINGS | params).fit(X, y, sensitive_features=groups)


def fit_here(name):
    """Print the figures of the default search with majority labels, and no limit on the number of rules."""
    fit = partial(fitter(name), labels="majority", max_rules=None)
    model = fit()
    print(json.dumps([model.objective_, best_of(fit), model.optimal_, model.proved_rules_]))


def majority_row(name, peer):
    run = run_process([sys.executable, __file__, "--fit", name])
    objective, seconds, proved, rules = json.loads(run.output)
    row = [name, AUTHORS[name], f"{objective:.5f}", "optimal" if proved else f"up to {rules} rules"]
    row += [f"{seconds:.3f} s", f"{run.megabytes:.0f} MB"]
    if peer:
        run = run_process([peer, "-c", PEER, matrix_path(name)])
        objective, slow, claimed = json.loads(run.output.splitlines()[-1])
        row += [f"{objective:.5f}" + " (claimed optimal)" * claimed, f"{slow:.1f} s", f"{run.megabytes:.0f} MB"]
        row.append(f"{slow / seconds:.0f}×")
    return row


def free_row(name):
    fit = partial(fitter(name), labels="free")
    by_default, for_two_seconds = fit(), fit(max_moves=1e8, time_limit=2)
    return name, f"{by_default.objective_:.5f}", f"{best_of(fit):.2f} s", f"{for_two_seconds.objective_:.5f}"


def proof_row(name):
    fit, row = fitter(name), [name]
    for rules in (3, 4, 5):
        start = time.perf_counter()
        model = fit(max_rules=rules, max_nodes=1e9)
        row.append(f"{model.objective_:.5f} in {time.perf_counter() - start:.1f} s" if model.optimal_ else "not proved")
    return row


def policy_rows():
    small, large = (partial(fitter(name), labels="free") for name in ("compas_small", "compas"))
    for policy in POLICIES:
        nodes = [f"{small(policy=policy, metric=key, max_nodes=1e7).n_nodes_:,}" for key in ("sp", "eodds")]
        seeded, alone = (large(policy=policy, max_nodes=1e6, max_moves=moves) for moves in (None, 0))
        yield policy, *nodes, f"{seeded.objective_ - seeded.lower_bound_:.5f}", f"{alone.objective_:.5f}"


def adult_row(n_jobs):
    data = fairaudit.load_dataset("adult")
    X, y, groups = data.X, data.y, data.sensitive_features
    figures = []
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y.astype(str) + groups.astype(str)):
        model = fairaudit.learner("faircorels", metric="sp", epsilon=0.016, n_jobs=n_jobs, **PAPERS)
        start = time.perf_counter()
        model.fit(X.iloc[train], y.iloc[train], sensitive_features=groups.iloc[train])
        seconds = time.perf_counter() - start
        figures.append([model.score(X.iloc[test], y.iloc[test]), model.gap_, len(model.rules_), seconds])
    (accuracy, _, rules, _), (_, gap, _, seconds) = np.mean(figures, axis=0), np.max(figures, axis=0)
    return "all" if n_jobs < 0 else n_jobs, f"{accuracy:.2%}", f"{gap:.4f}", f"{rules:.1f}", f"{seconds:.2f} s"


def first_fits():
    with tempfile.TemporaryDirectory() as cache:
        runs = [run_process([sys.executable, "-c", FIRST_FIT], env={"NUMBA_CACHE_DIR": cache}) for _ in range(2)]
    return [f"{float(run.output):.1f} s" for run in runs]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--peer", metavar="PYTHON", help="an interpreter that has faircorelsv2")
    parser.add_argument("--matrix", action="append", choices=AUTHORS, help="repeatable; all by default")
    parser.add_argument("--proofs", action="store_true", help="only prove the best lists of up to five rules")
    parser.add_argument("--fit", help=argparse.SUPPRESS)
    options = parser.parse_args()
    only_matrices = options.peer or options.matrix or options.proofs
    if options.fit:
        fit_here(options.fit)
        return
    if "FAIRAUDIT_DATA" in os.environ:
        names = options.matrix or list(AUTHORS)
        fitter("compas_small")()  # so that no measured process has to compile
        print(f"In the paper's setting: {PAPERS}.\n")
        if options.proofs:
            header = ["Proved best, majority labels", *(f"Up to {rules} rules" for rules in (3, 4, 5))]
            print_table(header, map(proof_row, options.matrix or ["compas", "adult"]))
            return
        header = ["Majority labels", "Authors' best", "Objective", "Proved", "Time", "Peak memory"]
        header += ["Peer's objective", "Its time", "Its memory", "Speed-up"] if options.peer else []
        print_table(header, (majority_row(name, options.peer) for name in names))
        print_table(["Free labels", "Objective by default", "Time", "Objective given 2 s"], map(free_row, names))
        if not only_matrices:
            header = ["Search order", "compas_small: nodes to a proof, `sp`", "The same, `eodds`"]
            header += ["compas, a million nodes: objective less bound", "Objective with no annealing"]
            print_table(header, policy_rows())
    elif only_matrices:
        parser.error("the matrices need FAIRAUDIT_DATA")
    else:
        print("FAIRAUDIT_DATA is not set, so the authors' matrices are left out.\n")
    if not only_matrices:
        header = ["Raw Adult, `sp` 0.016: cores", "Five-fold accuracy", "Largest training gap", "Rules", "Slowest fit"]
        print_table(header, map(adult_row, (-1, 1)))
        print_table(["First fit on German, compiling", "First fit in the next process"], [first_fits()])


if __name__ == "__main__":
    main()
