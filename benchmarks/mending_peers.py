"""One peer's out-of-fold predictions, for mending.py. It imports nothing of ours, so any interpreter can run it.

python benchmarks/mending_peers.py PEER ROWS.npz METRIC EPSILON OUT.npz
"""

import sys
import time
import warnings

import numpy as np


def booster(categorical):
    """LightGBM's defaults on one thread, told which columns are categories."""
    from lightgbm import LGBMClassifier

    class Booster(LGBMClassifier):
        def fit(self, X, y, sample_weight=None):
            return super().fit(X, y, sample_weight=sample_weight, categorical_feature=categorical)

    return Booster(n_jobs=1, verbose=-1, force_col_wise=True)


def fairlearn(X, y, groups, categorical, metric, epsilon):
    from fairlearn import reductions

    # It bounds each group's distance from the whole population. For two groups this makes the gap epsilon.
    bound = epsilon * (np.bincount(groups).max() / len(groups) if groups.max() == 1 else 0.5)
    moment = {"sp": reductions.DemographicParity, "eodds": reductions.EqualizedOdds}[metric](difference_bound=bound)
    model = reductions.ExponentiatedGradient(booster(categorical), moment).fit(X, y, sensitive_features=groups)
    return lambda new: model.predict(new, random_state=0)


def oxonfair(X, y, groups, categorical, metric, epsilon):
    """With inferred groups, so that it too reads none. Its thresholds are set on a quarter of the rows."""
    from oxonfair import DataDict, FairPredictor, group_metrics

    aside = np.random.default_rng(0).random(len(y)) < 0.25
    outcome, group = (booster(categorical).fit(X[~aside], target[~aside]) for target in (y, groups))
    model = FairPredictor(outcome, DataDict(y[aside], X[aside], groups[aside]), inferred_groups=group)
    gap = {"sp": group_metrics.demographic_parity, "eodds": group_metrics.equalized_odds_max}[metric]
    model.fit(group_metrics.accuracy, gap, epsilon)
    return lambda new: model.predict({"data": new})


def fairgbm(X, y, groups, categorical, metric, epsilon):
    from fairgbm import FairGBMClassifier

    tolerances = {"constraint_fpr_tolerance": epsilon, "constraint_fnr_tolerance": epsilon}
    model = FairGBMClassifier(constraint_type="FPR,FNR", n_jobs=1, random_state=0, verbose=-1, **tolerances)
    return model.fit(X, y, constraint_group=groups, categorical_feature=categorical).predict


def main(peer, source, metric, epsilon, target):
    warnings.simplefilter("ignore")
    __import__(peer)
    rows = np.load(source)
    X, y, groups, folds = (rows[name] for name in ("X", "y", "groups", "folds"))
    predicted, times = np.zeros_like(y), []
    for fold in np.unique(folds):
        train, start = folds != fold, time.process_time()
        predict = globals()[peer](
            X[train], y[train], groups[train], rows["categorical"].tolist(), metric, float(epsilon)
        )
        times.append(time.process_time() - start)
        predicted[~train] = predict(X[~train])
    np.savez(target, predicted=predicted, seconds=np.mean(times))


if __name__ == "__main__":
    main(*sys.argv[1:])
