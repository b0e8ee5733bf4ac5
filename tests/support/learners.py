"""Rows to train on, gaps worked out by hand, and learners that are broken on purpose."""

import os

import numpy as np
import pandas as pd

from fairaudit.learning import Description, Encoder, FairClassifier, Linear, ThresholdClassifier

SHIPPED = ("boost", "cart", "lr", "faircorels", "faircg")


def applicants(rows=400, seed=0, groups="ab"):
    """Every kind of column, with holes, and an outcome that favours the first group."""
    rng = np.random.default_rng(seed)
    group = rng.choice(list(groups), rows)
    X = pd.DataFrame(
        {
            "income": (rng.normal(50, 10, rows) + 8 * (group == "a")).round(1),
            "plan": rng.choice(["basic", "plus", "pro"], rows),
            "branch": rng.choice(["07", "7", "7b"], rows),
            "owner": rng.random(rows) < 0.4,
            "joined": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, rows), unit="D"),
        }
    )
    merit = (X.income - 54) / 5 + 2 * (X.plan == "plus") - 2 * (X.branch == "07") + (X.joined.dt.year == 2021)
    y = (merit + rng.logistic(size=rows) > 0).astype(int).rename("repaid")
    X = X.assign(income=X.income.mask(rng.random(rows) < 0.05), plan=X.plan.mask(rng.random(rows) < 0.05))
    return X, y, pd.Series(group, name="group")


def gap_by_hand(metric, y, predicted, groups):
    """The largest difference between groups in a mean. Infinite where only some groups have one."""
    y, predicted, groups = (np.asarray(values) for values in (y, predicted, groups))
    y, predicted = y == 1, predicted == 1
    rates = {
        "sp": [(predicted, y | ~y)],
        "pp": [(y, predicted)],
        "pe": [(predicted, ~y)],
        "eopp": [(predicted, y)],
        "eodds": [(predicted, y), (predicted, ~y)],
        "cuae": [(y, predicted), (y, ~predicted)],
        "te": [(y, y != predicted)],
    }
    gap = 0.0
    for event, among in rates[metric]:
        means = [event[rows].mean() for group in set(groups) if (rows := among & (groups == group)).any()]
        if means:
            gap = max(gap, np.ptp(means) if len(means) == len(set(groups)) else np.inf)
    return gap


class Sound(ThresholdClassifier):
    """Least squares with one threshold: quick, and it keeps the whole contract."""

    def fit_scorer(self, encoder: Encoder, problem):
        matrix = encoder.transform(problem.X)
        weights = np.linalg.lstsq(np.c_[matrix, np.ones(len(matrix))], 2.0 * problem.y - 1, rcond=1e-9)[0]
        return Linear(weights[:-1], weights[-1])


class LearnsNothing(Sound):
    def decide(self, X):
        return np.zeros(len(X), bool)


class AssumesZeroOne(Sound):
    def predict(self, X):
        return self.decide(self._features(X)).astype(int)


class TripsOnMissing(Sound):
    def decide(self, X):
        X["income"].astype(int)
        return super().decide(X)


class TripsOnUnseen(Sound):
    def learn(self, problem):
        super().learn(problem)
        self.plans_ = dict.fromkeys(problem.X["plan"].dropna())

    def decide(self, X):
        for plan in X["plan"].dropna():
            getattr(self, "plans_", {plan: None})[plan]
        return super().decide(X)


class IgnoresTheConstraint(Sound):
    def learn(self, problem):
        super().learn(problem)
        self.threshold_ = 0.5


class ClaimsToBeFair(Sound):
    """Fits with no constraint, behind the base class's back."""

    def fit(self, X, y, *, sensitive_features=None, prepared=None):
        asked, self.metric = self.metric, None
        super().fit(X, y)
        self.metric, self.gap_ = asked, 0.0
        return self


class SeesTwoGroups(Sound):
    def learn(self, problem):
        problem.groups[problem.groups > 1] = -1
        problem.constraint.active[:, 2:] = False
        super().learn(problem)


class IgnoresMonotone(Sound):
    supports = ("monotone",)


class WritesOtherSql(Sound):
    def sql(self, columns):
        return columns.compare("income", ">", 48)


class DropsAParameter(Sound):
    def __init__(self, *, metric="eopp", epsilon=0.05, positive=None, time_limit=None, random_state=0):
        super().__init__(metric=metric, epsilon=epsilon, positive=positive, random_state=random_state)


class Unseeded(Sound):
    def fit_scorer(self, encoder, problem):
        linear = super().fit_scorer(encoder, problem)
        return Linear(linear.weights, linear.intercept + np.random.default_rng().normal(0, 0.01))


class BoundToItsProcess(Sound):
    def learn(self, problem):
        super().learn(problem)
        self.process_ = os.getpid()

    def decide(self, X):
        return super().decide(X) & (self.process_ == os.getpid())


class PreparesForOneEpsilon(Sound):
    def fit_scorer(self, encoder, problem):
        linear = super().fit_scorer(encoder, problem)
        return Linear(linear.weights * (1 + self.epsilon), linear.intercept)


class NamesEncodedColumns(Sound):
    def describe(self):
        return Description("x0 matters", ("Term",), [("x0",)], features_per_row=[("x0",)])


class ForgetsItsThreshold(Sound):
    def set_state(self, state):
        super().set_state({**state, "threshold": 0.9})


class CannotBeSaved(FairClassifier):
    def learn(self, problem):
        pass

    def decide(self, X):
        return np.ones(len(X), bool)
