"""A Vega line chart with each line's name beside it, in place of a legend."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairaudit.report.charts.specs import Spec
from fairaudit.report.charts.style import COLORS, DASHES, INK, MUTED
from fairaudit.wording import legible

Point = tuple[float, float]

_WIDTH, _HEIGHT, _LABELS = 290, 215, 130
_LINE_HEIGHT = 15


@dataclass(frozen=True)
class Axis:
    title: str
    format: str = "%"
    domain: tuple[float, float] | None = None


def line_chart(
    series: Mapping[str, Sequence[Point]],
    x: Axis,
    y: Axis,
    guides: Sequence[tuple[str, Point | None, Point | None]] = (),
    upright: float | None = None,
    label_at: float = 1.0,
) -> Spec:
    """Lines in the order of ``series``, which sets their styles. An empty one keeps its style for other charts.

    Args:
        guides: Thin named lines between two points. None is the chart's own left or right edge.
        upright: The place of a line that marks the chosen threshold.
        label_at: How far along its points a line's name is attached, for lines that all end in one place.
    """
    drawn = [(i, name, points) for i, (name, points) in enumerate(series.items()) if points]
    xs = [a for _, _, points in drawn for a, _ in points] + ([] if upright is None else [upright])
    ys = [b for _, _, points in drawn for _, b in points] + [end[1] for _, *ends in guides for end in ends if end]
    across = x.domain or (min(xs, default=0), max(xs, default=1))
    top = y.domain[1] if y.domain else max(ys, default=1) * 1.05 or 1
    marks, names = [], []
    for name, start, stop in guides:
        ends = [start or (across[0], stop[1] if stop else 0), stop or (across[1], start[1] if start else 0)]
        marks.append((ends, {"stroke": MUTED, "strokeWidth": 1, "strokeDash": DASHES[2]}))
        names += [(name, ends[1], MUTED)] if name else []
    for i, name, points in drawn:
        color = COLORS[i % len(COLORS)]
        marks.append((list(points), {"stroke": color, "strokeWidth": 2, "strokeDash": DASHES[i % len(DASHES)]}))
        names.append((name, points[round(label_at * (len(points) - 1))], color))
    labels = _spread(sorted(names, key=lambda one: -one[1][1]), top)
    data = [
        {"name": f"line{i}", "values": [{"x": a, "y": b} for a, b in points]} for i, (points, _) in enumerate(marks)
    ]
    place = {"x": {"scale": "x", "field": "x"}, "y": {"scale": "y", "field": "y"}}
    return {
        "width": _WIDTH,
        "height": _HEIGHT,
        "padding": {"left": 50, "right": _LABELS + 14, "top": 18, "bottom": 40},
        "autosize": "none",
        "data": [*data, {"name": "labels", "values": labels}],
        "scales": [
            {"name": "x", "domain": list(across), "range": "width", "zero": False},
            {"name": "y", "domain": [0, top], "range": "height"},
        ],
        "axes": [
            {"scale": scale, "orient": side, "title": axis.title, "tickCount": 5, "grid": True}
            | {"labelOverlap": True}
            | ({"format": axis.format} if axis.format else {})
            for scale, side, axis in (("x", "bottom", x), ("y", "left", y))
        ],
        "marks": [
            *(_mark("line", f"line{i}", place, **style) for i, (_, style) in enumerate(marks)),
            *_upright(upright),
            _mark("symbol", "labels", place | {"fill": {"field": "color"}}, size=22),
            _mark("rule", "labels", place | _to_label("x2", "y2", "stroke", 8), strokeWidth=0.5),
            _mark(
                "text",
                "labels",
                _to_label("x", "y", "fill", 11) | {"text": {"field": "name"}},
                baseline="middle",
                fontSize=12,
            ),
        ],
    }


def _spread(names: Sequence[tuple[str, Point, str]], top: float) -> list[dict[str, Any]]:
    """Each name at the height of its point, moved just enough to clear the others. They come highest first."""
    rows: list[float] = []
    for _, (_, height), _ in names:
        rows.append(max(_HEIGHT * (1 - height / top), rows[-1] + _LINE_HEIGHT if rows else 0))
    rows = [min(row, _HEIGHT - _LINE_HEIGHT * (len(rows) - 1 - i)) for i, row in enumerate(rows)]
    return [
        {"name": legible(name, 21), "x": a, "y": b, "color": color, "row": row}
        for (name, (a, b), color), row in zip(names, rows, strict=True)
    ]


def _to_label(x: str, y: str, color: str, offset: int) -> Spec:
    return {x: {"value": _WIDTH + offset}, y: {"field": "row"}, color: {"field": "color"}}


def _mark(kind: str, data: str | None, encoded: Spec, **values: Any) -> Spec:
    enter = encoded | {name: {"value": value} for name, value in values.items()}
    return {"type": kind, "encode": {"enter": enter}} | ({"from": {"data": data}} if data else {})


def _upright(place: float | None) -> list[Spec]:
    if place is None:
        return []
    at = {"x": {"scale": "x", "value": place}}
    word = _mark("text", None, at, y=-5, text="chosen", align="center", fill=INK, fontSize=11)
    return [_mark("rule", None, at, y=0, y2=_HEIGHT, stroke=INK), word]
