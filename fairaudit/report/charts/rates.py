"""The first screen's picture as a chart for a notebook."""

from fairaudit.report.charts.specs import Spec, layer, number
from fairaudit.report.charts.style import INK, TONES
from fairaudit.report.picture import Picture
from fairaudit.wording import fine_pct


def picture(drawn: Picture) -> Spec:
    rows = [vars(row) | {"color": TONES.get(row.tone, TONES[""]), "text": fine_pct(row.value)} for row in drawn.rows]
    x = number("value", None, format="%") | {"scale": {"domain": list(drawn.axis), "nice": False}}
    names = {"labelLimit": 320, "labelFontSize": 12, "labelColor": INK}
    y = {"field": "name", "type": "nominal", "sort": [row.name for row in drawn.rows], "title": None, "axis": names}
    color = {"field": "color", "type": "nominal", "scale": None}
    band = {"low": drawn.band[0], "high": drawn.band[1], "value": drawn.anchor}
    layers = [
        layer([band], {"type": "rect", "color": "#dcefe3"}, x=x | {"field": "low"}, x2={"field": "high"}),
        layer([band], {"type": "rule", "color": INK}, x=x),
        layer(rows, {"type": "rule", "strokeWidth": 3}, x=x | {"field": "low"}, x2={"field": "high"}, y=y, color=color),
        layer(rows, {"type": "circle", "size": 90, "opacity": 1}, x=x, y=y, color=color),
        layer(rows, {"type": "text", "x": 470, "align": "right", "color": INK}, y=y, text={"field": "text"}),
    ]
    return {
        "layer": layers,
        "width": 420,
        "height": 30 * len(rows),
        "title": {"text": drawn.title, "subtitle": drawn.legend},
    }
