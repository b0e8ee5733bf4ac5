"""Time an audit beside fairlearn and Aequitas, and the command beside a bare import.

    python benchmarks/audit.py [--aequitas PYTHON] [--release PYTHON] [--fairlearn]

Aequitas needs pandas 2, so it runs in an interpreter of its own. fairlearn takes about a minute.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from measure import best_of, print_table, run_process

ROWS = 1_000_000


def decisions(rows: int, groups: int = 6) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    race = rng.choice(groups, rows, p=(shares := 1 / np.arange(1, groups + 1)) / shares.sum())
    label = rng.random(rows) < 0.3 + 0.02 * (race % 6)
    return pd.DataFrame(
        {
            "label_value": label.astype(int),
            "score": (rng.random(rows) < np.where(label, 0.7, 0.2)).astype(int),
            "race": np.array([f"Group {i}" for i in range(groups)], dtype=object)[race],
            "sex": np.array(["Female", "Male"], dtype=object)[rng.integers(0, 2, rows)],
        }
    )


def with_fairaudit(frame: pd.DataFrame) -> object:
    import fairaudit

    result = fairaudit.audit(frame.label_value, frame.score, sensitive_features=frame[["race", "sex"]])
    return result.gaps, result.groups


def with_fairlearn(frame: pd.DataFrame) -> object:
    from fairlearn import metrics
    from sklearn.metrics import precision_score

    rates = {
        "selection": metrics.selection_rate,
        "fpr": metrics.false_positive_rate,
        "fnr": metrics.false_negative_rate,
        "ppv": precision_score,
        "npv": lambda y, predicted: precision_score(y, predicted, pos_label=0),
    }
    return [
        metrics.MetricFrame(
            metrics=rates, y_true=frame.label_value, y_pred=frame.score, sensitive_features=frame[columns]
        ).difference()
        for columns in (["race"], ["sex"], ["race", "sex"])
    ]


def with_aequitas(frame: pd.DataFrame) -> object:
    from aequitas.bias import Bias
    from aequitas.group import Group

    table, _ = Group().get_crosstabs(frame)
    return Bias().get_disparity_major_group(table, original_df=frame)


def time_aequitas(python: str, rows: int, groups: int = 6) -> tuple[float, float]:
    """Seconds and peak megabytes. Its intersection column is made beforehand, outside the timing."""
    run = run_process([python, __file__, "--as-aequitas", rows, groups])
    return float(run.output.split()[-1]), run.megabytes


def command_rows() -> list[list[str]]:
    with tempfile.TemporaryDirectory() as folder:
        decisions(1000).to_csv(Path(folder, "small.csv"), index=False)
        options = ["--label", "label_value", "--prediction", "score", "--sensitive", "race", "--sensitive", "sex"]
        commands = {
            'python -c "import pandas, scipy.stats"': [sys.executable, "-c", "import pandas, scipy.stats"],
            "fairaudit report": [sys.executable, "-m", "fairaudit", "report", "small.csv", *options],
        }
        times = [min(run_process(command, folder).seconds for _ in range(7)) for command in commands.values()]
    return [[f"`{name}`", f"{t:.2f}", f"{t / times[0]:.2f}"] for name, t in zip(commands, times, strict=True)]


def score_rows(other: str) -> list[list[str]]:
    """Reports on scores by command, here and under another interpreter's fairaudit."""
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for rows, attributes in ((2000, ["sex"]), (10_000, ["race", "sex"]), (300_000, ["race", "sex"])):
            frame = decisions(rows)
            frame["score"] = (frame.score + np.random.default_rng(1).normal(0, 0.5, rows)).round(4)
            frame.to_csv(Path(folder, "scores.csv"), index=False)
            options = ["report", "scores.csv", "--label", "label_value", "--score", "score", "--threshold", "0.5"]
            options += [part for name in attributes for part in ("--sensitive", name)]
            ours, theirs = (
                min(run_process([python, "-m", "fairaudit", *options], folder).seconds for _ in range(4))
                for python in (sys.executable, other)
            )
            found.append(
                [f"{rows:,} rows by {' and '.join(attributes)}", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.2f}"]
            )
    return found


def _objects(column: pd.Series) -> pd.Series:
    return pd.Series(column.cat.categories.to_numpy(dtype=object)[column.cat.codes], dtype=object)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--aequitas", metavar="PYTHON", help="an interpreter that has Aequitas")
    parser.add_argument("--release", metavar="PYTHON", help="an interpreter that has an earlier fairaudit")
    parser.add_argument("--fairlearn", action="store_true")
    parser.add_argument("--as-aequitas", nargs=2, type=int, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.as_aequitas:
        frame = decisions(*given.as_aequitas)
        frame["both"] = frame.race + " × " + frame.sex
        print(best_of(lambda: with_aequitas(frame), 5))
        return

    frame = decisions(ROWS)
    # As pandas 2 reads text, and as Aequitas gets it: one object for each distinct value.
    objects = frame.astype({"race": "category", "sex": "category"})
    objects = objects.assign(**{name: _objects(objects[name]) for name in ("race", "sex")})
    times = {
        "fairaudit": best_of(lambda: with_fairaudit(frame), 7),
        "fairaudit, text as Python objects": best_of(lambda: with_fairaudit(objects), 7),
    }
    if given.aequitas:
        times["Aequitas"] = time_aequitas(given.aequitas, ROWS)[0]
    if given.fairlearn:
        times["fairlearn `MetricFrame`"] = best_of(lambda: with_fairlearn(frame), 1)
    rows = [[name, f"{t:.3f}", f"{t / times['fairaudit']:,.1f}"] for name, t in times.items()]
    print_table([f"{ROWS:,} rows", "Seconds", "× fairaudit"], rows)
    print_table(["1,000 rows, as a command", "Seconds", "× the import"], command_rows())
    if given.release:
        print_table(["A report on scores", "Seconds", "The release's", "Speed-up"], score_rows(given.release))


if __name__ == "__main__":
    main()
