"""The charts of a score: ROC curves, calibration, distributions, and what each threshold would do."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from markupsafe import Markup

from fairaudit.report.charts.lines import Axis, Point, line_chart

Row = Mapping[str, Any]
Rows = Sequence[Row]

_WHOLE = (0.0, 1.0)


def _by_group(rows: Rows, groups: Sequence[str], point: Callable[[Row], Point]) -> dict[str, list[Point]]:
    return {
        group: [one for row in rows if row["group"] == group and None not in (one := point(row))] for group in groups
    }


def roc(rows: Rows, groups: Sequence[str]) -> Markup:
    series = _by_group(rows, groups, lambda row: (row["fpr"], row["tpr"]))
    axes = Axis("False positive rate", domain=_WHOLE), Axis("True positive rate", domain=_WHOLE)
    return line_chart(series, *axes, diagonal=True, label_at=0.5)


def calibration(rows: Rows, groups: Sequence[str], probability: bool) -> Markup:
    """With scores from 0 to 1, the diagonal is where they are true probabilities."""
    series = _by_group(rows, groups, lambda row: (row["mean_score"], row["observed"]))
    x = Axis("Score", False, _WHOLE if probability else None)
    return line_chart(series, x, Axis("Positive outcomes", domain=_WHOLE), diagonal=probability)


def distribution(rows: Rows, groups: Sequence[str], cutoff: float | None) -> Markup:
    known = [row for row in rows if None not in (row["start"], row["end"])]
    series = _by_group(known, groups, lambda row: (row["start"] / 2 + row["end"] / 2, row["share"]))
    return line_chart(series, Axis("Score", False), Axis("Share of the group"), upright=cutoff)


def gaps(rows: Rows, lines: Mapping[str, str], tolerance: float | None) -> Markup:
    """``lines`` gives the name of each column to draw."""
    series = {
        name: [(row["threshold"], 100 * row[key]) for row in rows if row[key] is not None]
        for key, name in lines.items()
    }
    level = None if tolerance is None else ("Tolerance", 100 * tolerance)
    chosen = next((row["threshold"] for row in rows if row["chosen"]), None)
    return line_chart(series, Axis("Threshold", False), Axis("Gap, points", False), level=level, upright=chosen)
