"""Charts with axes: Vega-Lite specifications, drawn to static SVG for the report and for notebooks."""

import hashlib
import pkgutil
import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from markupsafe import Markup

from fairaudit.report.charts.specs import Spec
from fairaudit.report.charts.style import CONFIG
from fairaudit.wording import legible

#: A function that returns a specification or SVG, or its name:
#: ``package.module:function``, or ours as ``module.function``.
Drawing = Callable[..., Spec | Markup] | str

_LONGEST_TEXT = 160
# These hold expressions, which are the drawing's own and may be long.
_EXPRESSIONS = {"filter", "calculate", "expr", "labelExpr", "signal", "test"}


def chart(drawing: Drawing, data: Any, description: str, **options: Any) -> Markup:
    """Inline SVG of ``drawing(data, **options)``, with a description for those who cannot see it."""
    drawn = _resolved(drawing)(data, **options)
    svg = str(drawn) if isinstance(drawn, Markup) else to_svg(_styled(drawn))
    hidden = Markup(svg.replace("<svg ", '<svg aria-hidden="true" ', 1))
    return Markup('<div class="chart" role="img" aria-label="{}">{}</div>').format(legible(description, 600), hidden)


def altair_chart(name: str, data: Any, **options: Any) -> Any:
    """The same Vega-Lite drawing as an Altair chart, which its user can change. A notebook shows it with no network."""
    import altair

    spec = _styled(_resolved(name)(data, **options))
    kinds = {"facet": altair.FacetChart, "hconcat": altair.HConcatChart, "vconcat": altair.VConcatChart}
    kind: Any = next(
        (kind for key, kind in kinds.items() if key in spec), altair.LayerChart if "layer" in spec else altair.Chart
    )
    drawn = kind.from_dict(spec, validate=False)
    object.__setattr__(drawn, "__class__", _offline(kind))
    return drawn


@cache
def _offline(kind: type) -> type:
    """Altair's own display loads its scripts from the internet."""

    def as_svg(self: Any, include: Any = None, exclude: Any = None) -> dict[str, str]:
        return {"image/svg+xml": to_svg(self.to_dict(validate=False)), "text/plain": "<chart>"}

    return type(kind.__name__, (kind,), {"_repr_mimebundle_": as_svg})


def _resolved(drawing: Drawing) -> Any:
    return (
        drawing if callable(drawing) else pkgutil.resolve_name(drawing if ":" in drawing else f"{__name__}.{drawing}")
    )


def _styled(spec: Spec) -> Spec:
    return {**_drawable(spec, {}), "config": CONFIG}


def _drawable(part: Any, shortened: dict[str, str]) -> Any:
    """A control character in a text aborts the renderer, and it measures a long one slowly. Texts stay distinct."""
    if isinstance(part, str):
        if len(part) > _LONGEST_TEXT or not part.isprintable():
            short = legible(part, _LONGEST_TEXT)
            return shortened.setdefault(part, f"{short} ({len(shortened)})" if short in shortened.values() else short)
    elif isinstance(part, Mapping):
        return {key: one if key in _EXPRESSIONS else _drawable(one, shortened) for key, one in part.items()}
    elif isinstance(part, list | tuple):
        return [_drawable(one, shortened) for one in part]
    return part


def to_svg(spec: Spec) -> str:
    """Vega escapes all text in what it draws, and may fetch nothing."""
    import vl_convert

    svg = vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])
    # Vega numbers clip paths from 1 in each drawing, and all the drawings share one page.
    mark = hashlib.sha256(svg.encode()).hexdigest()[:8]
    return re.sub(r'( id="|="url\(#)(?=(?:clip|gradient_)\d)', rf"\1c{mark}-", svg)
