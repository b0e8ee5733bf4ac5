"""A line chart with each line's name beside it, in place of a legend.

It is written as SVG here. Starting Vega takes as long as all the rest of a report on scores.
"""

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from fairaudit.report.charts.style import COLORS, DASHES, INK, MUTED
from fairaudit.wording import exact, legible

Point = tuple[float, float]

_WIDTH, _HEIGHT = 290, 215
_LEFT, _TOP, _RIGHT, _BOTTOM = 54, 18, 150, 40
_LINE_HEIGHT = 15


@dataclass(frozen=True)
class Axis:
    """Without a ``domain``, it spans what is drawn, and an upright one starts at 0."""

    title: str
    percent: bool = True
    domain: tuple[float, float] | None = None

    def label(self, value: float) -> str:
        return f"{exact(round(100 * value, 9))}%" if self.percent else f"{value:z,.6g}".replace("-", "−")


def ticks(start: float, stop: float) -> list[float]:
    """Up to six round numbers between two others."""
    fifth = stop / 5 - start / 5
    unit = 10.0 ** math.floor(math.log10(fifth))
    step = next(unit * times for times in (1, 2, 5, 10) if fifth <= unit * times * 1.001)
    return [step * i for i in range(math.ceil(start / step - 1e-9), math.floor(stop / step + 1e-9) + 1)]


def line_chart(
    series: Mapping[str, Sequence[Point]],
    x: Axis,
    y: Axis,
    diagonal: bool = False,
    level: tuple[str, float] | None = None,
    upright: float | None = None,
    label_at: float = 1.0,
) -> Markup:
    """Lines in the order of ``series``, which sets their styles. An empty one keeps its style for other charts.

    Args:
        level: The name and the height of a dotted line across.
        upright: The place of a line that marks the chosen threshold.
        label_at: How far along its points a line's name is attached, for lines that all end in one place.
    """
    points = [point for own in series.values() for point in own]
    xs = [a for a, _ in points] + ([] if upright is None else [upright])
    left, right = x.domain or (min(xs, default=0), max(xs, default=1))
    # Scores that are all alike still need a width.
    spare = max(abs(left) / 100, 1) * (right - left <= max(abs(left) * 1e-9, 1e-300))
    left, right = max(left - spare, -sys.float_info.max), min(right + spare, sys.float_info.max)
    top = y.domain[1] if y.domain else 1.05 * max([0, *(b for _, b in points), level[1] if level else 0]) or 1

    def place(a: float, b: float) -> Point:
        across = (a / 2 - left / 2) / (right / 2 - left / 2)  # Halves cannot overflow.
        return round(_WIDTH * across, 1), round(_HEIGHT * (1 - b / top), 1)

    parts = _axes(x, y, {a: place(a, 0)[0] for a in ticks(left, right)}, {b: place(0, b)[1] for b in ticks(0, top)})
    names = []
    if diagonal:
        parts.append(_line([place(left, 0), place(right, top)], MUTED, 1, DASHES[2]))
    if level:
        parts.append(_line([place(left, level[1]), end := place(right, level[1])], MUTED, 1, DASHES[2]))
        names.append((level[0], end, MUTED))
    if upright is not None:
        at = place(upright, 0)[0]
        parts += [_line([(at, 0), (at, _HEIGHT)], INK), _text("chosen", (at, -8), INK)]
    for i, (name, own) in enumerate(series.items()):
        if line := [place(*point) for point in own]:
            parts.append(_line(line, color := COLORS[i % len(COLORS)], 2, DASHES[i % len(DASHES)]))
            names.append((name, line[round(label_at * (len(line) - 1))], color))
    size = _LEFT + _WIDTH + _RIGHT, _TOP + _HEIGHT + _BOTTOM
    svg = Markup(
        '<svg viewBox="{} {} {} {}" width="{}" height="{}" font-family="Helvetica, Arial, sans-serif">{}</svg>'
    )
    return svg.format(-_LEFT, -_TOP, *size, *size, Markup().join([*parts, *_labels(names)]))


def _axes(x: Axis, y: Axis, across: Mapping[float, float], down: Mapping[float, float]) -> list[Markup]:
    """``across`` and ``down`` give the place of each tick."""
    parts = [_line([(0, 0), (0, _HEIGHT), (_WIDTH, _HEIGHT)], "#aab2bd")]
    for value, at in across.items():
        parts += [_line([(at, 0), (at, _HEIGHT)], "#e8ebef"), _text(x.label(value), (at, _HEIGHT + 12), MUTED)]
    for value, at in down.items():
        parts += [_line([(0, at), (_WIDTH, at)], "#e8ebef"), _text(y.label(value), (-5, at), MUTED, "end")]
    upright = Markup('<g transform="rotate(-90)">{}</g>').format(_text(y.title, (-_HEIGHT / 2, 8 - _LEFT), INK))
    return [*parts[::-1], _text(x.title, (_WIDTH / 2, _HEIGHT + 31), INK), upright]


def _labels(names: Sequence[tuple[str, Point, str]]) -> list[Markup]:
    """Each name at the height of its point, moved just enough to clear the others."""
    ordered, parts, row = sorted(names, key=lambda one: one[1][1]), [], -math.inf
    for i, (name, point, color) in enumerate(ordered):
        row = min(max(point[1], row + _LINE_HEIGHT), _HEIGHT - _LINE_HEIGHT * (len(ordered) - 1 - i))
        parts.append(Markup('<circle cx="{}" cy="{}" r="2.5" fill="{}"/>').format(*point, color))
        parts += [
            _line([point, (_WIDTH + 8, row)], color, 0.5),
            _text(legible(name, 22), (_WIDTH + 11, row), color, "start"),
        ]
    return parts


def _line(points: Sequence[Point], color: str, width: float = 1, dash: Sequence[int] = (1, 0)) -> Markup:
    line = Markup('<polyline points="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{} {}"/>')
    return line.format(" ".join(f"{a:g},{b:g}" for a, b in points), color, width, dash[0], " ".join(map(str, dash[1:])))


def _text(text: str, at: Point, color: str, anchor: str = "middle") -> Markup:
    element = Markup('<text x="{:g}" y="{:g}" dy=".35em" font-size="12" fill="{}" text-anchor="{}">{}</text>')
    return element.format(*at, color, anchor, text)
