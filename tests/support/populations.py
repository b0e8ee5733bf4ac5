"""Rows made from tables of counts, and the published counts of COMPAS."""

import numpy as np
import pandas as pd

import fairaudit

#: TP, FP, FN and TN by race, with decile_score of 5 or more as positive (ProPublica's two-year file).
COMPAS = {
    "African-American": (1369, 805, 532, 990),
    "Asian": (6, 2, 3, 21),
    "Caucasian": (505, 349, 461, 1139),
    "Hispanic": (103, 87, 129, 318),
    "Native American": (9, 3, 1, 5),
    "Other": (43, 36, 90, 208),
}


def counts_of(cells):
    """Columns y, decision, group and n, from {group: (tp, fp, fn, tn)}."""
    kinds = [(1, 1), (0, 1), (1, 0), (0, 0)]
    rows = [(*kind, group, n) for group, ns in cells.items() for kind, n in zip(kinds, ns, strict=True)]
    return pd.DataFrame(rows, columns=["y", "decision", "group", "n"])


def rows_of(cells):
    counts = counts_of(cells)
    return counts.loc[np.repeat(counts.index, counts.pop("n"))].reset_index(drop=True)


def selected(**groups):
    """Rows from group=(selected, people)."""
    return rows_of({name: (hits, 0, 0, total - hits) for name, (hits, total) in groups.items()})


def hiring(groups, column="hired", **options):
    """The audit of {group: (selected, applicants)}, as counts. The group None is unknown."""
    rows = [(name, side, n) for name, (hits, total) in groups.items() for side, n in ((1, hits), (0, total - hits))]
    frame = pd.DataFrame(rows, columns=["group", column, "n"])
    return fairaudit.audit(None, frame[column], sensitive_features=frame["group"], count=frame["n"], **options)


def counted(rows, columns=("group", "y", "decision", "n"), **options):
    """The audit of (group, label, decision, people) rows, where None is unknown."""
    frame = pd.DataFrame(rows, columns=list(columns))
    group, y, decision, n = (frame[name] for name in columns)
    return fairaudit.audit(y, decision, sensitive_features=group, count=n, **options)


def confusions(cells, **options):
    """The audit of {group: (tp, fp, fn, tn)}."""
    return counted(counts_of(cells)[["group", "y", "decision", "n"]].to_numpy().tolist(), **options)


def said(result):
    """The first model's headline and findings, as one text."""
    summary = result.document.summary[0]
    return " ".join([summary.text, *(found.text for found in summary.findings)])
