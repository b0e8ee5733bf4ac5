"""Models mended by reweighting: default accuracy on Adult, and beside fairlearn, OxonFair and FairGBM.

    python benchmarks/mending.py adult
    python benchmarks/mending.py peers [--data NAME] [--metric KEY] [--oxonfair PYTHON] [--fairgbm PYTHON]

FAIRAUDIT_DATA names the folder of the outside data. Each PYTHON has that peer: oxonfair with lightgbm, or fairgbm
with scikit-learn 1.3 and numpy 1.26. Gaps are those of the pooled out-of-fold predictions, and times are CPU seconds
for one fit on one thread. Beside the peers every method reads the same columns, so ours have allow_proxies=True.
A peer's gap is seldom the one asked for, so boost is also fitted with that gap as its epsilon.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from measure import print_table
from sklearn.model_selection import StratifiedKFold
from threadpoolctl import threadpool_limits

import fairaudit

DATA = ("adult", "compas", "default", "german", "bank", "adult:race")
LIMITS = {"sp": 0.02, "eodds": 0.03}
#: A peer gets this many seconds for all its folds.
PATIENCE = 240


@dataclass(frozen=True)
class Rows:
    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray
    folds: np.ndarray

    @classmethod
    def of(cls, name, count, seed):
        name, _, sensitive = name.partition(":")
        data = fairaudit.load_dataset(name, sensitive=sensitive or None)
        y, groups = data.y.to_numpy().astype(int), pd.factorize(data.sensitive_features, sort=True)[0]
        folds = np.zeros(len(y), dtype=int)
        for fold, (_, test) in enumerate(
            StratifiedKFold(count, shuffle=True, random_state=seed).split(y, 2 * groups + y)
        ):
            folds[test] = fold
        return cls(data.X, y, groups, folds)

    def predictions(self, learner, **params):
        """Out-of-fold predictions, and the seconds of one fit."""
        predicted, times = np.zeros_like(self.y), []
        for fold in np.unique(self.folds):
            train, model, start = self.folds != fold, fairaudit.learner(learner, **params), time.process_time()
            model.fit(self.X[train], self.y[train], sensitive_features=self.groups[train])
            times.append(time.process_time() - start)
            predicted[~train] = model.predict(self.X[~train])
        return predicted, np.mean(times)

    def rates(self, predicted, among=True):
        among = among & np.ones(len(self.y), dtype=bool)
        return pd.Series(predicted[among]).groupby(self.groups[among]).mean()

    def gap(self, predicted, metric):
        return max(
            np.ptp(self.rates(predicted, among)) for among in ([True] if metric == "sp" else [self.y == 0, self.y == 1])
        )

    def figures(self, predicted, metric):
        return f"{100 * (predicted == self.y).mean():.2f} / {self.gap(predicted, metric):.3f}"


def adult_rows(seed):
    rows = Rows.of("adult", 5, seed)
    for learner, params in (("boost", {}), ("boost", {"allow_proxies": True}), ("lr", {}), ("cart", {})):
        sp, eodds = (rows.predictions(learner, metric=key, epsilon=limit, **params)[0] for key, limit in LIMITS.items())
        top, seconds = rows.predictions(learner, metric="impact", epsilon=0.2, top=0.2, **params)
        rates = rows.rates(top)
        yield (
            ", ".join([f"`{learner}`", *(f"`{name}={value}`" for name, value in params.items())]),
            f"{rows.figures(sp, 'sp')}, recall {sp[rows.y == 1].mean():.2f}",
            rows.figures(eodds, "eodds"),
            f"{100 * rows.y[top == 1].mean():.2f} / {rates.min() / rates.max():.3f} / {top.mean():.3f}",
            f"{seconds:.1f}",
        )


def peer_predictions(python, peer, rows, metric):
    """The same as Rows.predictions, or None if the peer runs out of time."""
    texts = [dtype.kind not in "biuf" for dtype in rows.X.dtypes]
    X = [
        pd.factorize(cells, sort=True)[0] if text else cells
        for text, (_, cells) in zip(texts, rows.X.items(), strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "rows.npz"), Path(folder, "out.npz")
        np.savez(source, **vars(rows) | {"X": np.column_stack(X).astype(float), "categorical": np.flatnonzero(texts)})
        command = [
            python,
            Path(__file__).with_name("mending_peers.py"),
            peer,
            source,
            metric,
            str(LIMITS[metric]),
            target,
        ]
        try:
            one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
            subprocess.run(command, check=True, stdout=subprocess.DEVNULL, timeout=PATIENCE, env=one_thread)
        except subprocess.TimeoutExpired:
            return None
        with np.load(target) as found:
            return found["predicted"], float(found["seconds"])


def peer_rows(names, metrics, pythons, seed):
    for name in names:
        rows = Rows.of(name, 3, seed)
        for metric in metrics:
            where, terms = (name, f"`{metric}` {LIMITS[metric]}"), {"metric": metric, "allow_proxies": True}
            for ours, learner in (("`boost`", "boost"), ("LightGBM, mended", LGBMClassifier(n_jobs=1))):
                predicted, seconds = rows.predictions(learner, epsilon=LIMITS[metric], **terms)
                yield *where, ours, rows.figures(predicted, metric), f"{seconds:.1f}", "", ""
            for peer, python in pythons.items():
                if python is None or (peer, metric) == ("fairgbm", "sp"):
                    continue
                if (found := peer_predictions(python, peer, rows, metric)) is None:
                    yield *where, peer, f"not done in {PATIENCE} s", "", "", ""
                    continue
                like = rows.predictions("boost", epsilon=max(LIMITS[metric], rows.gap(found[0], metric)), **terms)[0]
                ahead = 100 * ((like == rows.y).astype(int) - (found[0] == rows.y))
                lead = f"{ahead.mean():+.2f} ± {1.96 * ahead.std() / np.sqrt(len(ahead)):.2f}"
                yield *where, peer, rows.figures(found[0], metric), f"{found[1]:.1f}", rows.figures(like, metric), lead


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["adult", "peers"])
    parser.add_argument("--data", action="append", choices=DATA, help="all by default")
    parser.add_argument("--metric", action="append", choices=list(LIMITS), help="both by default")
    parser.add_argument("--seed", type=int, default=0, help="seeds the folds")
    for peer in ("oxonfair", "fairgbm"):
        parser.add_argument(f"--{peer}", metavar="PYTHON", help="an interpreter that has this peer")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", ".*unseen or rare in training")
    threadpool_limits(1)
    if options.part == "adult":
        limits = [f"`{metric}` {limit}: accuracy / gap" for metric, limit in LIMITS.items()]
        top = "Top 20% at a ratio of 0.8: precision / ratio / share"
        print_table(["Adult, five folds", *limits, top, "Seconds"], adult_rows(options.seed))
    else:
        pythons = {"fairlearn": sys.executable, "oxonfair": options.oxonfair, "fairgbm": options.fairgbm}
        header = ["Data", "Limit", "Method", "Accuracy / gap", "Seconds", "`boost` at that gap", "Its lead, 95%"]
        print_table(header, peer_rows(options.data or DATA, options.metric or LIMITS, pythons, options.seed))


if __name__ == "__main__":
    main()
