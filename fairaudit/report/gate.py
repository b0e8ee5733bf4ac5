"""Where each model stands on each check. The headline, the grid, ``passes`` and the exit status all read this."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from fairaudit.core.verdicts import Verdict, worst
from fairaudit.errors import InputError, opt
from fairaudit.metrics import IMPACT, METRICS
from fairaudit.report.schema import Document, Model
from fairaudit.wording import suggest


class Standing(NamedTuple):
    model: str
    attribute: str
    check: str
    verdict: Verdict


def added_checks(doc: Document, model: Model, key: str) -> list[dict[str, Any]]:
    """The analyses' verdicts under one key that bear on a model."""
    every = (one for analysis in doc.analyses.values() for one in analysis.get("checks", ()))
    return [one for one in every if one["key"] == key and one["model"] in ("", model.name)]


def standings(doc: Document, model: Model, checks: Sequence[str] = ()) -> Iterator[Standing]:
    """A model's verdict on each attribute, for these checks or for those that count."""
    for attribute in model.attributes:
        own = attribute.checks
        for key in checks or doc.settings.checks:
            if key in own:
                yield Standing(model.name, attribute.name, key, own[key].verdict)
                continue
            # An analysis may judge some attributes only, but a model that it does not judge at all has not passed.
            added = added_checks(doc, model, key)
            verdicts = [one["verdict"] for one in added if one["attribute"] in ("", attribute.name)]
            if verdicts or not added:
                yield Standing(model.name, attribute.name, key, worst(verdicts))


def unmet(doc: Document, checks: Sequence[str]) -> list[Standing]:
    """Whatever is not a pass, for the user's own models, or else for a study's picks."""
    added = (one["key"] for analysis in doc.analyses.values() for one in analysis.get("checks", ()))
    known = [*doc.metrics, *[IMPACT] * bool(doc.settings.favorable), *added]
    for key in checks:
        if key not in known:
            needs = opt("favorable") if key == IMPACT else opt("label") if key in METRICS else None
            raise InputError(
                f"This audit has no check {key!r}. {f'It needs {needs}.' if needs else suggest(key, known)}"
            )
    if not (judged := doc.own or doc.featured):
        return [Standing("the study", "any attribute", key, "undefined") for key in checks or ("any check",)]
    return [one for model in judged for one in standings(doc, model, checks) if one.verdict != "pass"]
