"""Small problems for faircg, and their answers by brute force and by a full LP written from the thesis."""

from dataclasses import dataclass
from itertools import combinations, product

import numpy as np
import pandas as pd
from scipy.optimize import linprog

from fairaudit.core.constraint import Constraint
from fairaudit.metrics import METRICS
from fairaudit.rules import BitTable, Condition
from fairaudit_plugins.faircg.coverage import Coverage
from fairaudit_plugins.faircg.formulation import Formulation

#: The labels over which each linear metric compares the share of rows that are covered.
COMPARED = {None: [], "eopp": [(1,)], "pe": [(0,)], "eodds": [(1,), (0,)], "sp": [(0, 1)]}


@dataclass
class Small:
    """Rows of 0/1 features. Literal ``2 * column + value`` is ``column == value``."""

    X: pd.DataFrame
    y: np.ndarray
    groups: np.ndarray

    @classmethod
    def draw(cls, seed, n_features=4, n_groups=2, n_rows=90):
        rng = np.random.default_rng(seed)
        groups = np.arange(n_rows) % n_groups
        X = rng.random((n_rows, n_features)) < rng.uniform(0.25, 0.75, (n_groups, n_features))[groups]
        signal = (X[:, 0] & X[:, 1]) | (X[:, 2] & ~X[:, -1])
        y = rng.random(n_rows) < np.where(signal, 0.85, 0.15 + 0.1 * groups)
        return cls(pd.DataFrame(X.astype(int)).add_prefix("x"), y.astype(np.uint8), groups)

    def constraint(self, metric, epsilon):
        return Constraint.on(METRICS.get(metric, metric), epsilon, self.y, self.groups, self.groups.max() + 1)

    def formulation(self, metric, epsilon, complexity, hamming=False, label=1, charge=0.0):
        conditions = [Condition(name, "==", value) for name in self.X for value in (0, 1)]
        table = BitTable.of(conditions, self.X, self.y, self.groups, self.groups.max() + 1)
        constraint = self.constraint(metric, epsilon)
        return Formulation(Coverage(table), constraint, label, complexity, complexity, hamming, charge)

    def rules(self, max_literals):
        choices = product(*[(None, 2 * j, 2 * j + 1) for j in range(self.X.shape[1])])
        rules = (tuple(literal for literal in choice if literal is not None) for choice in choices)
        return sorted((rule for rule in rules if 0 < len(rule) <= max_literals), key=len)

    def covers(self, rules):
        """(rules, rows) of zeros and ones."""
        X = self.X.to_numpy()
        covers = [np.all([X[:, j // 2] == j % 2 for j in rule], axis=0) for rule in rules]
        return np.array(covers, dtype=int).reshape(len(rules), len(X))

    def optimum(self, metric, epsilon, complexity, hamming=False, labels=(0, 1), charge=0.0, rules=None):
        """The least objective over every rule set, or infinity if none is fair."""
        rules = self.rules(complexity - 1) if rules is None else rules
        sets = [((), 0)]
        for chosen, size in sets:
            later = range(chosen[-1] + 1 if chosen else 0, len(rules))
            sets += [((*chosen, k), size + 1 + len(rules[k])) for k in later if size + len(rules[k]) < complexity]
        covers = self.covers(rules)
        sums = np.array([covers[list(chosen)].sum(axis=0) for chosen, _ in sets])
        members = np.eye(self.groups.max() + 1)[self.groups]
        best = np.inf
        for label in labels:
            predicted, y = (sums > 0) == label, self.y == 1
            cells = [predicted & y, predicted & ~y, ~predicted & y, ~predicted & ~y]
            fair = self.constraint(metric, epsilon).holds(np.stack([cell @ members for cell in cells], axis=-1))
            loss = (predicted != y).sum(axis=1)
            if hamming:
                loss = (sums[:, y] == 0).sum(axis=1) + sums[:, ~y].sum(axis=1)
                if metric in ("pe", "eodds"):
                    fair &= np.ptp(sums[:, ~y] @ members[~y] / members[~y].sum(axis=0), axis=1) <= epsilon + 1e-12
            objectives = loss + charge * np.array([size for _, size in sets])
            best = min(best, objectives[fair].min(initial=np.inf))
        return best

    def sensible_optimum(self, setting, complexity, charge):
        """The least objective over every rule set that meets a Setting, or None if none does."""
        y, scored = self.y == 1, []
        for label in (0, 1):
            rules = [rule for rule in self.rules(complexity - 1) if setting.points_right(label, rule)]
            covers = zip(rules, self.covers(rules) > 0, strict=True)
            covers = [(1 + len(rule), rows) for rule, rows in covers if setting.admits(label, y, rows)]
            sets = [((), 0)]
            for chosen, size in sets:
                later = range(chosen[-1] + 1 if chosen else 0, len(covers))
                sets += [((*chosen, k), size + covers[k][0]) for k in later if size + covers[k][0] <= complexity]
                met = sum((covers[k][1] for k in chosen), np.zeros(len(y), int))
                alone = all((covers[k][1] & (met == 1)).sum() >= setting.min_rows for k in chosen)
                if not chosen or (alone and setting.admits(1 - label, y, met == 0)):
                    predicted = (met > 0) == label
                    scored.append((setting.loss(y, predicted) + charge * size, predicted))
        scored.sort(key=lambda entry: entry[0])
        return next((value for value, predicted in scored if setting.terms.met(y, self.groups, predicted)), None)

    def full_lp(self, metric, epsilon, complexity, hamming):
        """The LP over every rule for the positive class: a variable for each row, and each pair of groups."""
        rules = self.rules(complexity - 1)
        n, y = len(self.y), self.y[:, None]
        s = np.hstack([self.covers(rules).T, np.zeros((n, n))])
        u = np.hstack([np.zeros((n, len(rules))), np.eye(n)])
        counted = np.where((y == 0) & hamming, s, u)
        rows = [u - s, s - complexity // 2 * u, [[1 + len(rule) for rule in rules] + [0] * n]]
        limits = [0] * 2 * n + [complexity]
        for labels in COMPARED[metric]:
            values = counted if labels == (0,) else u
            rates = [values[np.isin(self.y, labels) & (self.groups == g)].mean(axis=0) for g in set(self.groups)]
            for first, second in combinations(rates, 2):
                rows.append([first - second, second - first])
                limits += [epsilon] * 2
        costs = np.where(y == 1, -counted, counted).sum(axis=0)
        bounds = [(0, None)] * len(rules) + [(0, 1)] * n
        return linprog(costs, np.vstack(rows), limits, bounds=bounds).fun + self.y.sum()
