"""Redo the experiments of the Fair CG thesis and of the FairCORELS paper, and print ours beside theirs.

    python benchmarks/replicate.py [--chart docs/images/frontiers.svg]

FAIRAUDIT_DATA names the folder of the outside data. Figures are accuracy / gap in percent, pooled over five folds.
Every model is fitted in the papers' setting: allow_proxies=True, holds_on="training", and min_rule_rows=1 for rules.
"""

import argparse

import altair as alt
import pandas as pd
from measure import print_table
from rule_lists import PAPERS, SETTINGS, matrix
from rule_sets import named_table, thesis_tables

import fairaudit

#: The thesis's epsilons. Its 0.5 and 1 bind nothing, and are one unconstrained model here.
THESIS_EPSILONS = [0, 0.01, 0.03, 0.05, 0.1, 0.2, None]
PAPER_EPSILONS = [0.005, 0.016, 0.03, 0.05, 0.1, None]
ROLES = ("most accurate", "fairest")

#: (accuracy, gap) tuned for accuracy, then for fairness: Tables 2 to 7. Under eodds, the larger of the two gaps.
THESIS = {
    ("eopp", "adult", "faircg"): ((82.8, 7.0), (82.3, 1.3)),
    ("eopp", "compas", "faircg"): ((68.2, 22.2), (53.0, 0.0)),
    ("eopp", "default", "faircg"): ((82.1, 0.2), (77.9, 0.0)),
    ("eopp", "german", "faircg"): ((73.2, 2.4), (70.0, 0.0)),
    ("eopp", "german", "cart"): ((71.3, 13.3), (70.0, 0.0)),
    ("eopp", "german", "lr"): ((74.4, 15.1), (71.8, 9.3)),
    ("eodds", "adult", "faircg"): ((80.7, 12.5), (75.9, 0.0)),
    ("eodds", "compas", "faircg"): ((67.1, 21.1), (53.0, 0.0)),
    ("eodds", "default", "faircg"): ((82.0, 1.2), (82.0, 0.0)),
    ("eodds", "german", "faircg"): ((72.4, 9.5), (70.0, 0.0)),
    ("eodds", "german", "cart"): ((71.3, 13.3), (70.0, 0.0)),
    ("eodds", "german", "lr"): ((74.4, 15.1), (71.8, 9.3)),
    ("sp", "adult", "faircg"): ((24.1, 19.6), (24.1, 19.6)),
    ("sp", "adult", "cart"): ((85.4, 18.0), (85.4, 18.0)),
    ("sp", "adult", "lr"): ((79.9, 6.7), (79.9, 4.5)),
    ("sp", "compas", "faircg"): ((47.0, 13.3), (47.0, 13.2)),
    ("sp", "compas", "cart"): ((68.1, 27.5), (65.9, 23.8)),
    ("sp", "compas", "lr"): ((68.1, 27.7), (67.5, 26.9)),
    ("sp", "default", "faircg"): ((78.0, 0.0), (78.0, 0.0)),
    ("sp", "default", "cart"): ((82.1, 2.4), (82.0, 1.8)),
    ("sp", "default", "lr"): ((78.0, 0.0), (78.0, 0.0)),
    ("sp", "german", "faircg"): ((70.0, 0.0), (70.0, 0.0)),
    ("sp", "german", "cart"): ((71.3, 3.5), (70.0, 0.0)),
    ("sp", "german", "lr"): ((74.4, 11.5), (71.8, 2.3)),
}
#: The gaps in eopp, in the Hamming proxy for pe, and in sp, for the same two tunings: Tables 8 to 10.
THESIS_CROSS = {
    ("eopp", "adult"): ((7.0, 6.3, 9.2), (1.3, 4.9, 9.4)),
    ("eopp", "compas"): ((22.2, 16.9, 16.9), (0.0, 0.0, 0.0)),
    ("eopp", "default"): ((0.2, 1.0, 1.3), (0.0, 0.2, 0.0)),
    ("eopp", "german"): ((2.4, 0.5, 1.8), (0.0, 0.0, 0.0)),
    ("eodds", "adult"): ((2.1, 12.5, 7.2), (0.0, 0.0, 0.0)),
    ("eodds", "compas"): ((21.1, 12.2, 15.1), (0.0, 0.0, 0.0)),
    ("eodds", "default"): ((0.0, 1.2, 1.1), (0.0, 0.0, 0.0)),
    ("eodds", "german"): ((5.9, 9.5, 1.7), (0.0, 0.0, 0.0)),
    ("sp", "adult"): ((0.0, 13.0, 19.6),) * 2,
    ("sp", "compas"): ((0.0, 16.6, 13.2),) * 2,
    ("sp", "default"): ((0.0, 0.0, 0.0),) * 2,
    ("sp", "german"): ((0.0, 0.0, 0.0),) * 2,
}


def study(table, learner, metric, epsilons, **params):
    X, y, groups = table
    takes = fairaudit.learner(learner).get_params()
    params |= {name: value for name, value in PAPERS.items() if name in takes}
    options = {"metric": metric, "epsilons": epsilons, "subgroups": False, "proxies": False}
    return fairaudit.compare(X, y, sensitive_features=groups, learners=[learner], params={learner: params}, **options)


def shown(figures, scale=1):
    return " / ".join(f"{scale * figure:.1f}" for figure in figures)


def thesis():
    tables = thesis_tables()
    crossed = []
    for metric in ("eopp", "eodds", "sp"):
        rows = []
        for name, table in tables.items():
            for learner in ("faircg", "cart", "lr"):
                result = study(table, learner, metric, THESIS_EPSILONS)
                picks = result.picks.loc[list(ROLES)]
                ours = [shown(pick, 100) for pick in picks[["accuracy", "gap"]].to_numpy()]
                theirs = list(map(shown, THESIS.get((metric, name, learner), ((), ()))))
                rows.append([name, learner, ours[0], theirs[0], ours[1], theirs[1]])
                if learner == "faircg":
                    gaps = result.cross_metric.loc[picks["name"], ["eopp", "pe", "sp"]].to_numpy()
                    pairs = zip(gaps, THESIS_CROSS[metric, name], strict=True)
                    crossed.append([f"`{metric}`", name, *(t for a, b in pairs for t in (shown(a, 100), shown(b)))])
        print_table([f"`{metric}`", "Learner", "Most accurate", "Thesis", "Fairest", "Thesis"], rows)
    print("The gaps in `eopp` / `pe` / `sp` of the same faircg models.\n")
    print_table(["Constraint", "Data", "Most accurate", "Thesis", "Fairest", "Thesis"], crossed)


def frontiers():
    as_published = {key: value for key, value in SETTINGS.items() if key not in ("metric", "epsilon")}
    points, rows = [], []
    for name in ("adult", "compas", "default", "bank"):
        runs = {
            "the authors' antecedents": (matrix(name), as_published),
            "raw columns": (named_table(name), {}),
        }
        for source, (table, params) in runs.items():
            models = study(table, "faircorels", "sp", PAPER_EPSILONS, **params).candidates
            rows.append([name, source, *(shown(model, 100) for model in models[["accuracy", "gap"]].to_numpy())])
            points.append(models[["accuracy", "gap"]].assign(data=name, source=source))
    print_table(["Data", "From", *(f"ε {e}" if e else "None" for e in PAPER_EPSILONS)], rows)
    return pd.concat(points).assign(error=lambda rows: 1 - rows["accuracy"])


def draw(points, path):
    share = alt.Axis(format=".0%", tickMinStep=0.01, tickCount=4)
    lines = alt.Chart(points, width=170, height=170).mark_line(point=True)
    lines.encode(
        alt.X("gap", title="Statistical parity gap", axis=share),
        alt.Y("error", title="Error", scale=alt.Scale(zero=False), axis=alt.Axis(format=".1%", tickCount=4)),
        alt.Color("source", title=None, legend=alt.Legend(orient="bottom")),
        alt.StrokeDash("source", legend=None),
        alt.Facet("data", title=None, sort=None),
    ).resolve_scale(x="independent", y="independent").save(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--chart", metavar="FILE", help="also draw the frontiers, as SVG or PNG")
    options = parser.parse_args()
    thesis()
    points = frontiers()
    if options.chart:
        draw(points, options.chart)


if __name__ == "__main__":
    main()
