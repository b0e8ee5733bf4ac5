"""What can be done with an audit's document, whether it was just made or read back from JSON."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd
from msgspec.structs import asdict, replace

from fairaudit.core.plain import copied
from fairaudit.errors import InputError
from fairaudit.report import gate, tables
from fairaudit.report.schema import Document, Finding, Model
from fairaudit.report.stored import read_document
from fairaudit.results.forms import StrPath, framed, write_forms
from fairaudit.sources.writing import write_whole
from fairaudit.wording import suggest


class Report:
    """An audit's results as tables, JSON, HTML and a workbook.

    With several models, each table's index starts with a ``model`` level.

    Args:
        document: What ``to_dict`` gave. It is refused if it has been changed.
        name: What an error calls it.

    >>> import fairaudit
    >>> result = fairaudit.audit(None, [1, 0, 0, 0], sensitive_features=["a", "a", "b", "b"], count=[90, 910, 0, 1000])
    >>> Report(result.to_dict()).unmet()
    [('y_pred', 'sensitive_features', 'sp', 'fail')]
    """

    def __init__(self, document: dict[str, Any], name: object = "The document") -> None:
        self._document, self._stored = read_document(document, name), copied(document)

    @property
    def document(self) -> Document:
        """The typed document. ``to_dict`` gives it in plain values."""
        return self._document

    @property
    def _models(self) -> Sequence[Model]:
        return self.document.models

    @property
    def gaps(self) -> pd.DataFrame:
        """By (attribute, metric): the gap, its interval and verdict, and the pair with the strongest evidence.

        ``basis`` says whether that pair is judged in points or by ratio, and ``why`` what keeps it from passing.
        """
        return tables.frame(self._models, tables.gap_rows, "metric")

    @property
    def groups(self) -> pd.DataFrame:
        """By (attribute, group): counts of people, each rate, the impact ratio, and the group's own verdicts."""
        return tables.frame(self._models, tables.group_rows, "group")

    @property
    def rates(self) -> pd.DataFrame:
        """By (attribute, group, rate): its interval, and its test and verdict against the reference group."""
        return tables.frame(self._models, tables.rate_rows, "group rate")

    @property
    def unknown(self) -> pd.Series:
        """By attribute: how many people are in no known group."""
        return tables.frame(self._models, tables.unknown_rows, "")["unknown"]

    def unmet(self, *checks: str) -> list[tuple[str, str, str, str]]:
        """Return each (model, attribute, check, verdict) that is not a pass. This is the gate of ``--fail-on``.

        A check is a metric's key, "impact", or an analysis's key, such as "worse". With none, those that count in the
        headline are judged. The user's own models are judged, or else a study's picks.
        """
        return [(one.model, one.attribute, one.check, one.verdict) for one in gate.unmet(self.document, checks)]

    def passes(self, *checks: str) -> bool:
        """Return whether these checks, or all that count, pass on every attribute. Inconclusive is not a pass."""
        return not self.unmet(*checks)

    def to_dict(self) -> dict[str, Any]:
        """Return the versioned document, in plain values, with None for what is undefined. It withholds nothing."""
        return copied(self._stored)

    def to_json(self, path: StrPath | None = None) -> str:
        """Return the document as JSON text, and write it to ``path`` if there is one."""
        values = self.to_dict()
        text = json.dumps(values, indent=1, ensure_ascii=False, allow_nan=False)
        # Only an escape can hold a byte of a file's name that is no text.
        text = text.encode(errors="backslashreplace").decode() + "\n"
        write_whole({} if path is None else {Path(path): text})
        return text

    def to_html(
        self,
        path: StrPath | None = None,
        *,
        title: str | None = None,
        client: str | None = None,
        period: str | None = None,
        auditor: str | None = None,
        summary: StrPath | None = None,
        xlsx: StrPath | None = None,
        show_small: bool = False,
    ) -> str:
        """Return the report as one self-contained page, and write it to ``path`` if there is one.

        Args:
            title, client, period, auditor: What its heading says.
            summary: A file for what Local Law 144 has an employer publish. The audit needs ``standard="ll144"``.
            xlsx: A file for every table, as from ``to_excel``.
            show_small: Show the outcomes of groups of under five people.
        """
        from fairaudit.report.html import render_html

        doc = self._shown(show_small, title=title, client=client, period=period, auditor=auditor)
        page = render_html(doc)[0]
        write_forms(doc, [(path, page)], summary, xlsx)
        return page

    def to_excel(
        self,
        path: StrPath | None = None,
        *,
        title: str | None = None,
        client: str | None = None,
        period: str | None = None,
        auditor: str | None = None,
        show_small: bool = False,
    ) -> bytes:
        """Return an .xlsx workbook with a sheet for each table, and write it to ``path`` if there is one.

        The keywords are those of ``to_html``.
        """
        from fairaudit.report.workbook import workbook

        content = workbook(self._shown(show_small, title=title, client=client, period=period, auditor=auditor))
        write_whole({} if path is None else {Path(path): content})
        return content

    def plot(self, attribute: str | None = None, check: str | None = None, model: str | None = None) -> Any:
        """Return an Altair chart of each group's rate with its interval, against the reference and the limit.

        By default it is the first screen's picture. A notebook shows it with no network.
        """
        from fairaudit.report.charts import altair_chart
        from fairaudit.report.opening import opening_of
        from fairaudit.report.picture import picture_of

        doc = self._shown()
        first = opening.model if (opening := opening_of(doc)) else next(iter(doc.featured), None)
        chosen = _named({one.name: one for one in doc.models}, model or (first and first.name), "model")
        findings = [found for said in doc.summary if said.model == chosen.name for found in said.findings]
        findings = [one for one in findings if attribute in (None, one.attribute) and check in (None, *one.metrics)]
        attributes = {one.name: one for one in chosen.attributes}
        own = _named(
            attributes, attribute or (findings[0].attribute if findings else next(iter(attributes))), "attribute"
        )
        key = check or next((one.lead for one in findings if one.lead in own.checks), "sp")
        finding = Finding(_named(own.checks, key, "check").verdict, own.name, (key,), "", "", key, "", (), ())
        if (picture := picture_of(doc, chosen, finding, most=40)) is None:
            raise InputError(f"No group of {own.name} has enough people to draw.")
        return altair_chart("rates.picture", picture)

    def _shown(self, show_small: bool = False, **about: str | None) -> Document:
        """The document as a reader may see it."""
        from fairaudit.report.privacy import withheld

        doc = self.document if show_small else withheld(self.document)
        given = {name: str(text) for name, text in about.items() if text is not None}
        return replace(doc, about=type(doc.about)(**asdict(doc.about) | given))

    def _advice(self) -> list[str]:
        return []

    def _repr_html_(self) -> str:
        return framed(self.to_html(), "Fairness audit")

    def __repr__(self) -> str:
        from rich.console import Console

        from fairaudit.report.terminal import summary

        console = Console(color_system=None, force_jupyter=False, width=80)
        with console.capture() as captured:
            console.print(summary(self._shown(), self._advice()))
        return "\n".join(line.rstrip() for line in captured.get().rstrip().splitlines())


def _named(known: dict[str, Any], name: Any, kind: str) -> Any:
    if name not in known:
        raise InputError(f"This audit has no {kind} {name!r}. {suggest(str(name), known)}")
    return known[name]


def load_audit(path: StrPath) -> Report:
    """Return the Report in the JSON file of an earlier audit, with the verdicts that it was written with.

    A file that is damaged, or has been edited, is refused.

    >>> import fairaudit, pathlib, tempfile
    >>> file = pathlib.Path(tempfile.mkdtemp(), "audit.json")
    >>> _ = fairaudit.audit(None, [1, 0], sensitive_features=["a", "b"]).to_json(file)
    >>> load_audit(file).passes()
    False
    """
    try:
        values = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as an audit: {error}") from error
    return Report(values, path)
