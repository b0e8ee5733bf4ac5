"""Charts with axes: Vega-Lite specifications, drawn to static SVG for the report or given to Altair for a notebook."""

import hashlib
import pkgutil
import re
from collections.abc import Callable
from typing import Any

from markupsafe import Markup

from fairaudit.report.charts.specs import Spec
from fairaudit.report.charts.style import CONFIG

#: A function that returns a specification, or its name: ``package.module:function``, or ours as ``module.function``.
Drawing = Callable[..., Spec] | str


def chart(drawing: Drawing, data: Any, description: str, **options: Any) -> Markup:
    """Inline SVG of ``drawing(data, **options)``, with a description for those who cannot see it."""
    svg = _to_svg(_spec(drawing, data, options))
    hidden = Markup(svg.replace("<svg ", '<svg aria-hidden="true" ', 1))
    return Markup('<div class="chart" role="img" aria-label="{}">{}</div>').format(description, hidden)


def altair_chart(name: str, data: Any, **options: Any) -> Any:
    """The same drawing as an object that a notebook shows, and that its user can change."""
    import altair

    spec = _spec(name, data, options)
    return (altair.FacetChart if "facet" in spec else altair.LayerChart).from_dict(spec, validate=False)


def _spec(drawing: Drawing, data: Any, options: dict[str, Any]) -> Spec:
    draw = (
        drawing if callable(drawing) else pkgutil.resolve_name(drawing if ":" in drawing else f"{__name__}.{drawing}")
    )
    return {**draw(data, **options), "config": CONFIG}


def _to_svg(spec: Spec) -> str:
    """Vega escapes all text in what it draws, and may fetch nothing."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Vega numbers clip paths from 1 in each drawing, and all the drawings share one page.
    mark = hashlib.sha256(svg.encode()).hexdigest()[:8]
    return re.sub(r'( id="|="url\(#)(?=(?:clip|gradient_)\d)', rf"\1c{mark}-", svg)
