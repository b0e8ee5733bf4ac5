"""What can be done with an audit's document, whether it was just made or read back from JSON."""

import html
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from fairaudit.core.plain import copied
from fairaudit.errors import InputError
from fairaudit.report.document import FORMAT
from fairaudit.report.findings import featured, verdicts
from fairaudit.report.html import render_html
from fairaudit.sources.writing import write_whole
from fairaudit.wording import suggest

StrPath = str | os.PathLike[str]
_Row = tuple[tuple[str, ...], dict[str, Any]]
_FLOATS = ("value", "low", "high", "p_value", "p_adjusted")


class Report:
    """An audit's results as tables, JSON and HTML.

    With several models, each table's index starts with a ``model`` level.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self._stored = document

    @property
    def document(self) -> dict[str, Any]:
        """The document itself. ``to_dict`` gives a copy that is safe to change."""
        return self._stored

    @property
    def _models(self) -> Sequence[Mapping[str, Any]]:
        return list(self.document["models"])

    @property
    def gaps(self) -> pd.DataFrame:
        """By (attribute, metric): the gap, its interval and verdict, and the pair with the strongest evidence."""
        return self._frame("metric", (row for at, attribute in self._attributes() for row in _gaps(at, attribute)))

    @property
    def groups(self) -> pd.DataFrame:
        """By (attribute, group): counts of people, each rate, and the impact ratio if it applies."""
        rows = (
            ((*at, g["name"]), _group(g, attribute))
            for at, attribute in self._attributes()
            for g in attribute["groups"]
        )
        return self._frame("group", rows)

    @property
    def rates(self) -> pd.DataFrame:
        """By (attribute, group, rate): its interval, and its test and verdict against the largest group."""
        rows = (
            ((*at, group["name"], key), rate | _floats(rate, _FLOATS))
            for at, attribute in self._attributes()
            for group in attribute["groups"]
            for key, rate in group["rates"].items()
        )
        return self._frame("group rate", rows)

    @property
    def unknown(self) -> pd.Series:
        """By attribute: how many people are in no known group."""
        return self._frame("", ((at, {"unknown": one["unknown"]}) for at, one in self._attributes()))["unknown"]

    def unmet(self, *checks: str) -> list[tuple[str, str, str, str]]:
        """Each (model, attribute, check, verdict) that is not a pass. This is the gate of ``--fail-on``.

        A check is a metric's key, "impact" for the four-fifths rule, or an analysis's key, such as "worse". None means
        the first two kinds. The user's own models are judged, or else a study's picks.
        """
        shown = featured(self.document)
        judged = [model for model in shown if not model["learner"]] or shown
        if not judged:
            return [("the study", "any attribute", check, "undefined") for check in checks or ("any check",)]
        added = [one for analysis in self.document["analyses"].values() for one in analysis.get("checks", ())]
        found = []
        for model in judged:
            for attribute in model["attributes"]:
                known, at = verdicts(attribute), (model["name"], attribute["name"])
                for check in checks or known:
                    given = [one for one in added if one["key"] == check]
                    if check not in known and not given:
                        keys = [*known, *(one["key"] for one in added)]
                        raise InputError(f"This audit has no check {check!r}. {suggest(check, keys)}")
                    own = [one for one in given if one["model"] in ("", at[0])]
                    every = [one["verdict"] for one in own if one["attribute"] in ("", at[1])]
                    every += [known[check]] if check in known else [] if own else ["undefined"]
                    found += [(*at, check, one) for one in ("fail", "inconclusive", "undefined") if one in every][:1]
        return found

    def passes(self, *checks: str) -> bool:
        """Whether these checks, or all, pass on every attribute. An inconclusive verdict is not a pass."""
        return not self.unmet(*checks)

    def to_dict(self) -> dict[str, Any]:
        """The versioned document, in plain values, with None for what is undefined."""
        return copied(self.document)

    def to_json(self, path: StrPath | None = None) -> str:
        """The document as JSON text, also written to ``path`` if there is one."""
        return _written(json.dumps(self.document, indent=1, ensure_ascii=False, allow_nan=False) + "\n", path)

    def to_html(self, path: StrPath | None = None) -> str:
        """The report as one self-contained page, also written to ``path`` if there is one."""
        return _written(render_html(self.document)[0], path)

    def _repr_html_(self) -> str:
        # A frame keeps the report's style sheet and the notebook's apart.
        style = "width:100%;height:720px;border:1px solid #ccd;background:#fff"
        return f'<iframe title="Fairness audit" style="{style}" srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        from rich.console import Console

        from fairaudit.report.terminal import summary

        console = Console(color_system=None, force_jupyter=False, width=100)
        with console.capture() as captured:
            console.print(summary(self.document))
        return captured.get().rstrip()

    def _attributes(self) -> Iterator[tuple[tuple[str, str], Mapping[str, Any]]]:
        return (((model["name"], one["name"]), one) for model in self._models for one in model["attributes"])

    def _frame(self, levels: str, rows: Iterable[_Row]) -> pd.DataFrame:
        listed, first = list(rows), int(len(self._models) == 1)
        names = ["model", "attribute", *levels.split()][first:]
        return pd.DataFrame([values for _, values in listed], index=_index([at[first:] for at, _ in listed], names))


def _index(keys: list[tuple[str, ...]], names: list[str]) -> pd.Index:
    """Levels in order of appearance count as sorted, so that ``.loc`` gives no warning of speed."""
    if len(names) == 1:
        return pd.Index([key for (key,) in keys], name=names[0])
    levels = [list(dict.fromkeys(key[depth] for key in keys)) for depth in range(len(names))]
    places = [{name: i for i, name in enumerate(level)} for level in levels]
    codes = [[place[key[depth]] for key in keys] for depth, place in enumerate(places)]
    return pd.MultiIndex(levels, codes, names=names, verify_integrity=False)


def _floats(values: Mapping[str, Any], names: Iterable[str]) -> dict[str, float]:
    return {name: float("nan") if values.get(name) is None else values[name] for name in names}


def _gaps(at: tuple[str, str], attribute: Mapping[str, Any]) -> Iterator[_Row]:
    for key, gap in attribute["gaps"].items():
        evidence = gap["evidence"] or {}
        yield (
            (*at, key),
            _floats(gap, _FLOATS[:3])
            | {"verdict": gap["verdict"], "rate": gap["rate"], "pair": gap["pair"] and tuple(gap["pair"])}
            | {"strongest": tuple(evidence["pair"]) if evidence else None}
            | _floats(evidence, _FLOATS[3:])
            | {name: tuple(gap[name]) for name in ("undefined", "too_small")},
        )


def _group(group: Mapping[str, Any], attribute: Mapping[str, Any]) -> dict[str, Any]:
    row = {name: group[name] for name in ("n", "selected")} | _floats(group, ("tp", "fp", "fn", "tn"))
    row |= _floats({key: rate["value"] for key, rate in group["rates"].items()}, group["rates"])
    if attribute["impact"]:
        impact = group["impact"] or {}
        row |= _floats(group, ["impact_ratio"])
        row |= {"below_four_fifths": impact.get("below_four_fifths"), "impact_verdict": impact.get("verdict")}
    return row | {name: group[name] for name in ("unlabelled", "unpredicted", "set_aside")}


def _written(text: str, path: StrPath | None) -> str:
    if path is not None:
        write_whole({Path(path): text})
    return text


def load_audit(path: StrPath) -> Report:
    """Open the JSON of an earlier audit, to query it or to render it again."""
    try:
        document = json.loads(Path(path).read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise InputError(f"Cannot read {path} as an audit: {error}") from error
    if not isinstance(document, dict) or not isinstance(document.get("format"), int) or "models" not in document:
        raise InputError(f"{path} is not an audit that fairaudit wrote.")
    if document["format"] > FORMAT:
        raise InputError(f"{path} has format {document['format']}, and this release reads up to {FORMAT}. Upgrade it.")
    report = Report(document)
    try:
        report.to_html()
    except Exception as error:
        raise InputError(f"{path} is damaged: {type(error).__name__}: {error}") from error
    return report
