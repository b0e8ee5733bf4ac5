"""The charts of a score: ROC curves, calibration, distributions, and what each threshold would do."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from fairaudit.report.charts.lines import Axis, Point, line_chart
from fairaudit.report.charts.specs import Spec

Row = Mapping[str, Any]
Rows = Sequence[Row]

_WHOLE = (0.0, 1.0)
_DIAGONAL = ("", (0.0, 0.0), (1.0, 1.0))
_SCORE = Axis("Score", "")


def _by_group(rows: Rows, groups: Sequence[str], point: Callable[[Row], Point]) -> dict[str, list[Point]]:
    return {
        group: [one for row in rows if row["group"] == group and None not in (one := point(row))] for group in groups
    }


def roc(rows: Rows, groups: Sequence[str]) -> Spec:
    series = _by_group(rows, groups, lambda row: (row["fpr"], row["tpr"]))
    axes = Axis("False positive rate", domain=_WHOLE), Axis("True positive rate", domain=_WHOLE)
    return line_chart(series, *axes, [_DIAGONAL], label_at=0.4)


def calibration(rows: Rows, groups: Sequence[str], probability: bool) -> Spec:
    """With scores from 0 to 1, the diagonal is where they are true probabilities."""
    series = _by_group(rows, groups, lambda row: (row["mean_score"], row["observed"]))
    x = Axis("Score", "", _WHOLE if probability else None)
    return line_chart(series, x, Axis("Positive outcomes", domain=_WHOLE), [_DIAGONAL] * probability)


def distribution(rows: Rows, groups: Sequence[str], cutoff: float | None) -> Spec:
    series = _by_group(rows, groups, lambda row: ((row["start"] + row["end"]) / 2, row["share"]))
    return line_chart(series, _SCORE, Axis("Share of the group"), upright=cutoff)


def gaps(rows: Rows, lines: Mapping[str, str], tolerance: float | None) -> Spec:
    """``lines`` gives the name of each column to draw."""
    known = [row for row in rows if row["threshold"] is not None]
    series = {
        name: [(row["threshold"], 100 * row[key]) for row in known if row[key] is not None]
        for key, name in lines.items()
    }
    limit = (
        [] if tolerance is None else [("Tolerance", None, (max(row["threshold"] for row in known), 100 * tolerance))]
    )
    chosen = next((row["threshold"] for row in known if row["chosen"]), None)
    return line_chart(series, Axis("Threshold", ""), Axis("Gap, points", ""), limit, chosen)
