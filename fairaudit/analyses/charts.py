"""The charts of a trend and of a gap's drivers, as Vega-Lite specifications."""

from collections.abc import Sequence
from typing import Any

from fairaudit.analyses.result import Row

Chart = dict[str, Any]


def trend(rows: Sequence[Row], groups: Sequence[str], parts: Sequence[str]) -> Chart:
    """Each group's rate from period to period, in the band of its interval."""
    fields = ("group", "part", "value", "low", "high")
    legend = {"title": None, "orient": "bottom", "columns": 3, "symbolType": "stroke", "symbolSize": 500}
    series = {"field": "group", "type": "nominal", "scale": {"domain": list(groups)}, "legend": legend}
    axis = {"labelAngle": 0, "labelOverlap": True, "labelSeparation": 8}
    x = {"field": "part", "type": "ordinal", "sort": list(parts), "title": None, "axis": axis}
    y = {"type": "quantitative", "title": "Selection rate", "axis": {"format": "%"}, "scale": {"zero": False}}
    fill = series | {"legend": None}
    band = {"x": x, "y": y | {"field": "low"}, "y2": {"field": "high"}, "color": fill}
    line = {"x": x, "y": y | {"field": "value"}, "color": series, "strokeDash": series}
    return {
        "data": {"values": [{name: row[name] for name in fields} for row in rows if row["group"] in groups]},
        "layer": [
            {"mark": {"type": "area", "opacity": 0.12}, "encoding": band},
            {"mark": {"type": "line", "strokeWidth": 1.75}, "encoding": line},
        ],
        "resolve": {"scale": {"color": "independent", "strokeDash": "independent"}},
        "width": 520,
        "height": 220,
    }


def contributions(rows: Sequence[Row]) -> Chart:
    """A bar for each part of a gap, in points, with its interval."""
    values = [
        {"name": row["feature"]} | {part: 100 * row[part] for part in ("contribution", "low", "high")} for row in rows
    ]
    y = {"field": "name", "type": "nominal", "sort": None, "title": None, "axis": {"labelLimit": 200, "ticks": False}}
    x = {"type": "quantitative", "title": "Points of the gap"}
    bars = {"mark": {"type": "bar", "color": "#8fb0d4"}, "encoding": {"y": y, "x": x | {"field": "contribution"}}}
    spans = {"mark": "rule", "encoding": {"y": y, "x": x | {"field": "low"}, "x2": {"field": "high"}}}
    # The reader's font may be wider than the one that the labels were measured in.
    size = {"width": 360, "height": {"step": 20}, "padding": {"left": 30, "right": 5, "top": 5, "bottom": 5}}
    return {"data": {"values": values}, "layer": [bars, spans], **size}
