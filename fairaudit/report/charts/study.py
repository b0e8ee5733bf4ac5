"""A study's charts: the frontier, and how each learner responds to epsilon and to complexity."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from fairaudit.report.charts.specs import Spec, layer, number, panels, styled
from fairaudit.report.charts.style import COLORS, DASHES, INK, MUTED, SHAPES
from fairaudit.report.study import Part, complexity_sweep, epsilon_sweep

_ROWS = {"held_out": "held out", "training": "training"}


def frontier(data: Part) -> Spec:
    """Error against gap. Each learner's frontier has a line and intervals, and its other models are hollow."""
    models = [_point(one) | {"learner": one["learner"], "frontier": one["frontier"]} for one in data["candidates"]]
    models = [one for one in models if one["gap"] is not None]
    best = [one for one in models if one["frontier"]]
    place = {
        "x": number("gap", f"{data['metric_name']} gap, points", zero=True),
        "y": number("error", "Error, %", zero=False),
    }
    learners = list(dict.fromkeys(one["learner"] for one in data["candidates"]))
    color, shape = (styled("learner", learners, styles) for styles in (COLORS, SHAPES))
    own = [_point(one) for one in data["own"] if one["gap"] is not None and one["accuracy"] is not None]
    constant = _point(data["constant"])
    marked = [*own, *([constant] if constant["gap"] is not None else [])]
    label = {"type": "text", "align": "left", "dx": 8, "dy": -8, "color": INK, "fontSize": 11, "limit": 200}
    layers = [
        layer([constant], {"type": "rule", "color": MUTED, "strokeDash": DASHES[2]}, y=place["y"]),
        layer([constant], label | {"x": 0}, y=place["y"], text={"field": "name"}),
        *_intervals(best, place, {"opacity": 0.3}, color=color | {"legend": None}),
        *_intervals(own, place, {"color": INK}),
        layer(best, {"type": "line", "strokeWidth": 1.5}, color=color | {"legend": None}, **place),
        layer(
            [one for one in models if not one["frontier"]],
            {"type": "point", "size": 30, "strokeWidth": 1, "opacity": 0.7},
            color=color | {"legend": None},
            shape=shape | {"legend": None},
            **place,
        ),
        layer(best, {"type": "point", "filled": True, "size": 60, "opacity": 1}, color=color, shape=shape, **place),
        layer(
            marked, {"type": "point", "shape": "cross", "angle": 45, "filled": True, "size": 110, "color": INK}, **place
        ),
        layer(own, label, text={"field": "name"}, **place),
        *_pick_marks(data, models, place),
    ]
    independent = {"color": "independent", "shape": "independent"}
    return {"layer": layers, "width": 480, "height": 320, "resolve": {"scale": independent}}


def _pick_marks(data: Part, models: Sequence[Spec], place: Spec) -> list[Spec]:
    """A ring round each pick, lettered as in the table of picks."""
    letters: dict[str, list[str]] = defaultdict(list)
    for letter, name in zip("ABC", data["picks"].values(), strict=False):
        letters[name].append(letter)
    picks = [one | {"text": ", ".join(letters[one["name"]])} for one in models if one["name"] in letters]
    picks = picks if len(data["candidates"]) > 1 else []
    text = {"type": "text", "dy": 18, "fontSize": 12, "fontWeight": "bold", "color": INK}
    return [
        layer(picks, {"type": "point", "size": 260, "color": INK, "strokeWidth": 1.2, "opacity": 1}, **place),
        layer(picks, text, text={"field": "text"}, **place),
    ]


def by_epsilon(data: Part, learner: str) -> Spec:
    models = epsilon_sweep(data, learner)
    steps = ["none" if one["epsilon"] is None else f"{one['epsilon']:g}" for one in models]
    return _panels(data, models, steps, _steps("Epsilon", steps))


def by_complexity(data: Part, learner: str) -> Spec:
    models = complexity_sweep(data, learner)
    if not models or not models[0]["params"]:
        return _panels(data, models, [one["size"] for one in models], number("step", "Size of the model", zero=False))
    steps = [", ".join(map(str, one["params"].values())) for one in models]
    return _panels(data, models, steps, _steps(", ".join(models[0]["params"]), steps))


def _panels(data: Part, models: Sequence[Part], steps: Sequence[Any], x: Spec) -> Spec:
    """Accuracy, the gap and each group's rates, with training beside held out."""
    titles = {"accuracy": "Accuracy, %", "gap": "Gap, points"} | {
        key: f"{name}, %" for key, name in data["rates"].items()
    }
    values = [
        {"step": step, "panel": titles[key], "group": group, "rows": _ROWS[rows], "value": 100 * figures[rows]}
        for step, model in zip(steps, models, strict=True)
        for key, group, figures in _series(model)
        for rows in _ROWS
        if figures[rows] is not None
    ]
    groups = list(dict.fromkeys(one["group"] for one in values))
    color = styled("group", groups, [INK, *COLORS], columns=3)
    place = {"x": x, "y": number("value", None, zero=False)}
    dash = styled("rows", list(_ROWS.values()), [DASHES[0], DASHES[2]])
    layers = [
        {"mark": {"type": "line", "strokeWidth": 1.5}, "encoding": place | {"color": color, "strokeDash": dash}},
        {
            "transform": [{"filter": {"field": "rows", "equal": _ROWS["held_out"]}}],
            "mark": {"type": "point", "filled": True, "opacity": 1, "size": 40},
            "encoding": place | {"color": color, "shape": styled("group", groups, SHAPES, columns=3)},
        },
    ]
    header = {"labelColor": INK, "labelFontSize": 12, "labelAnchor": "start", "labelPadding": 4}
    panel = {"layer": layers, "width": 180, "height": 110}
    return panels(values, list(titles.values()), panel, **header) | {"resolve": {"scale": {"y": "independent"}}}


def _series(model: Part) -> Iterator[tuple[str, str, Part]]:
    for key in ("accuracy", "gap"):
        yield key, "(everyone)", {"held_out": model[key], "training": model[f"training_{key}"]}
    for rate in model["rates"]:
        yield rate["rate"], rate["group"], rate


def _point(model: Part) -> Spec:
    gaps = {key: None if model[key] is None else 100 * model[key] for key in ("gap", "gap_low", "gap_high")}
    sides = {"error": "accuracy", "error_low": "accuracy_high", "error_high": "accuracy_low"}
    return {"name": model["name"], **gaps, **{error: 100 - 100 * model[right] for error, right in sides.items()}}


def _intervals(values: Sequence[Spec], place: Spec, style: Spec, **encoding: Any) -> Iterator[Spec]:
    for axis, field in (("x", "gap"), ("y", "error")):
        span = {axis: place[axis] | {"field": f"{field}_low"}, f"{axis}2": {"field": f"{field}_high"}}
        yield layer(values, {"type": "rule", **style}, **(place | span), **encoding)


def _steps(title: str, steps: Sequence[str]) -> Spec:
    axis = {"labelAngle": 0, "labelOverlap": "greedy"}
    return {"field": "step", "type": "ordinal", "title": title, "scale": {"domain": list(steps)}, "axis": axis}
