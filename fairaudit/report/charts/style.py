"""The look that all charts share. A series has a dash or a shape of its own as well as a colour."""

INK = "#1b2430"
MUTED = "#566070"
COLORS = ["#1f5fa8", "#c2500a", "#12785a", "#8a3fa0", "#8a6d00", "#b3265c", "#0f7c95", "#566070"]
DASHES = [[1, 0], [6, 3], [2, 2], [8, 3, 2, 3], [12, 4], [1, 4], [4, 4], [10, 2, 2, 2, 2, 2]]
SHAPES = ["circle", "square", "triangle-up", "diamond", "cross", "triangle-down", "triangle-right", "triangle-left"]

_TEXT = {"labelColor": MUTED, "titleColor": INK, "labelFontSize": 11, "titleFontSize": 12, "titleFontWeight": 500}

CONFIG = {
    "aria": False,
    "background": "white",
    "font": "Helvetica, Arial, sans-serif",
    "view": {"stroke": None, "continuousWidth": 300, "continuousHeight": 240},
    "axis": _TEXT | {"gridColor": "#e8ebef", "domainColor": "#aab2bd", "tickColor": "#aab2bd"},
    "legend": _TEXT | {"labelLimit": 240},
    "header": _TEXT,
    "title": {"color": INK, "fontSize": 13, "anchor": "start"},
    "range": {"category": COLORS, "symbol": SHAPES},
}

#: The colours of the first screen's picture, as in the report's style sheet.
TONES = {"fail": "#a31621", "inconclusive": "#8a5c00", "reference": INK, "unknown": MUTED, "": COLORS[0]}
