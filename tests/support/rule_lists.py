"""Every rule list of a small 0/1 table, scored row by row with no code from the package."""

from functools import cache
from itertools import combinations, product

import numpy as np
import pandas as pd

from support.constraints import Terms


def is_fair(metric, epsilon, y, groups, predicted):
    return Terms({metric: epsilon}).met(y, groups, predicted)


def conjunctions(X, cardinality, min_rows=1):
    """The distinct sets of rows that up to ``cardinality`` columns or their negations select."""
    literals = [*X.to_numpy(bool).T, *~X.to_numpy(bool).T]
    literals = [mask for mask in literals if (~mask).sum() >= min_rows]
    masks = (np.all(part, axis=0) for size in range(1, cardinality + 1) for part in combinations(literals, size))
    return list({mask.tobytes(): mask for mask in masks if min_rows <= mask.sum() < len(X)}.values())


def optimum(antecedents, y, groups, setting, regularization, max_rules, literals=None):
    """The least objective of a list that meets a Setting, or None if none does.

    ``literals`` has each antecedent's, for where the setting is monotone.
    """
    y = np.asarray(y, bool)

    def rows(bits):
        return np.unpackbits(np.frombuffer(bits.to_bytes(len(y), "little"), np.uint8), bitorder="little")[: len(y)] > 0

    admits = cache(lambda label, bits: setting.admits(label, y, rows(bits)))
    steps = [
        (int.from_bytes(np.packbits(antecedent, bitorder="little"), "little"), label)
        for index, antecedent in enumerate(antecedents)
        for label in (0, 1)
        if setting.points_right(label, literals[index] if literals else ())
    ]
    prefixes, shortest = {(2 ** len(y) - 1, 0)}, {}
    for rules in range(max_rules + 1):
        for (left, positive), default in product(prefixes, (0, 1)):
            if admits(default, left):
                shortest.setdefault(positive | left * default, rules)
        prefixes = {
            (left & ~bits, positive | (left & bits) * label)
            for (left, positive), (bits, label) in product(prefixes, steps * (rules < max_rules))
            if admits(label, left & bits)
        }
    scored = sorted((setting.loss(y, rows(bits)) / len(y) + regularization * n, bits) for bits, n in shortest.items())
    return next((value for value, bits in scored if setting.terms.met(y, groups, rows(bits))), None)


def random_problem(seed, n_groups, rows=48, columns=4):
    """0/1 columns that lean on the group, labels that lean on both, and a few rows in no group (-1)."""
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.arange(rows) % n_groups)
    X = rng.random((rows, columns)) < rng.uniform(0.1, 0.7, (n_groups, columns))[groups]
    score = X @ rng.normal(0, 2, columns) + 0.5 * groups + rng.normal(size=rows)
    groups[: seed % 3 * 2] = -1
    frame = pd.DataFrame(X.astype(int), columns=[f"c{i}" for i in range(columns)])
    return frame, (score > np.quantile(score, rng.uniform(0.35, 0.65))).astype(int), groups


def named(groups):
    """Group codes as a sensitive column, in which -1 is missing."""
    return [None if group < 0 else f"g{group}" for group in groups]
