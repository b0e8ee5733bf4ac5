"""Put a document where a reader wants it: in files, or in a notebook."""

import html
import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from fairaudit.report.schema import Document
from fairaudit.sources.writing import check_outputs, write_whole

StrPath = str | os.PathLike[str]


def framed(page: str, title: str) -> str:
    """A page for a notebook. The frame keeps its style sheet and the notebook's apart."""
    style = "width:100%;height:720px;border:1px solid #ccd;background:#fff"
    # A link within such a frame would otherwise load the notebook itself into it.
    page = page.replace('<a href="#', '<a href="about:srcdoc#')
    return f'<iframe title="{html.escape(title)}" style="{style}" srcdoc="{html.escape(page)}"></iframe>'


def write_forms(
    doc: Document,
    texts: Sequence[tuple[StrPath | None, str]],
    summary: StrPath | None,
    xlsx: StrPath | None,
    inputs: Iterable[Path] = (),
) -> list[Path]:
    """Render everything before writing anything, so that a failure leaves earlier files as they were."""
    from fairaudit.report.html import render_summary
    from fairaudit.report.workbook import workbook

    forms: list[tuple[StrPath | None, str | bytes]] = [*texts]
    forms += [(path, render(doc)) for path, render in ((summary, render_summary), (xlsx, workbook)) if path is not None]
    check_outputs(paths := [Path(path) for path, _ in forms if path is not None])
    write_whole({Path(path): content for path, content in forms if path is not None}, inputs)
    return paths
