"""A stored audit, and which of its models and attributes are this audit's."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import fairaudit
from fairaudit.analyses.inputs import Inputs
from fairaudit.analyses.result import Row
from fairaudit.analyses.snapshots import Snapshot
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.spelling import as_text, fold
from fairaudit.core.people import Decisions
from fairaudit.core.plain import plain
from fairaudit.errors import InputError, opt
from fairaudit.spec.values import as_values
from fairaudit.wording import exact, quoted

#: The options, by their keys in a plan, that change who is counted or how a verdict is reached. The others that do
#: are read from the audits themselves, since formats record them differently.
_OPTIONS = ["where", "missing", "keep-group", "blank", "lowest", "person"]
_OPTIONS += ["control", "reference", "check", "max-ratio", "min-impact", "unknowns"]
_NONE = "none"
_ANSWERS = ("yes", "no", "true", "false")


class Baseline:
    """``models`` are those that its gate judged: the user's own, or else a study's picks."""

    def __init__(self, given: Any) -> None:
        self.document = (fairaudit.load_audit(given) if isinstance(given, Path) else given).to_dict()
        self.name = given.name if isinstance(given, Path) else None
        every, study = self.document["models"], self.document["study"]
        picks = [model for model in every if study and model["name"] in study["featured"]]
        self.models: list[Row] = [model for model in every if not model["learner"]] or picks

    def counterparts(self, models: Sequence[Decisions]) -> dict[str, Row]:
        """By this audit's model: the one of its name; or else the last period of its decision; or else the only one."""
        by_name = {fold(model["name"]): model for model in self.models}
        parts = [(model.get("part") or {}, model) for model in self.models]
        latest = {fold(part["decision"]): model for part, model in parts if part.get("period") and part["value"]}
        whole = {fold(model["name"]): model for part, model in parts if not part} | latest
        found = {}
        for model in models:
            own = by_name.get(fold(model.name))
            # One job is no sequel to all the jobs together.
            if own is None and (model.part is None or model.part.period):
                own = whole.get(fold(model.part.decision if model.part else model.name))
                own = own or (next(iter(whole.values())) if len(whole) == 1 else None)
            if own is not None:
                found[model.name] = own
        if not found:
            raise InputError(
                f"{opt('baseline')} audits {quoted(model['name'] for model in self.models) or 'no model'}, and this "
                f"audit {quoted(model.name for model in models)}. Audit the same decisions, divided in the same way."
            )
        return found

    def snapshots(self, model: Row) -> list[Snapshot]:
        return [Snapshot.stored(one, self.document["settings"]["confidence"]) for one in model["attributes"]]

    def other_settings(self, inputs: Inputs, pairs: Mapping[str, Row]) -> Iterator[Row]:
        """Each setting that differs, as it was before and as it is now."""
        stored, spec, people = self.document, inputs.spec, inputs.people
        settings = {name: getattr(spec, name) for name in ("favorable", "confidence", "min_group_size")}
        settings["tolerance"] = spec.tolerance_of()
        both = [(name.replace("_", " "), stored["settings"][name], value) for name, value in settings.items()]
        both.append(("weights", stored["data"]["weighted"], people.totals.weighted))
        both.append(("positive outcome", _positive(stored["data"]["label"]), _positive(plain(people.words))))
        for name in _OPTIONS:
            both.append((name.replace("-", " "), stored["options"].get(name), inputs.options.get(name)))
        limits = (
            [one for one in as_values(own.get("tolerance")) if "=" in str(one)]
            for own in (stored["options"], inputs.options)
        )
        both.append(("tolerance by check", *limits))  # type: ignore[arg-type]
        for model in (model for model in inputs.models if model.name in pairs):
            then = pairs[model.name]
            both.append(("cut-off", _cut(then["selection"]), _cut(plain(model.selection))))
            both.append(("positive decision", _positive(then["prediction"]), _positive(plain(model.words))))
        for name, before, after in dict.fromkeys((name, _shown(before), _shown(after)) for name, before, after in both):
            # 1, true and Yes are one answer. Where nobody is positive, there is no word to compare.
            if outcome_of(before) != outcome_of(after) and not (
                name.startswith("positive") and _NONE in (before, after)
            ):
                yield {"setting": name, "before": before, "after": after}


def _positive(words: Row | None) -> str | None:
    return words["positive"] if words else None


def _cut(selection: Row | None) -> str | None:
    if selection is None:
        return None
    if selection["rule"] == "median":
        return "the median"
    return f"top {exact(selection['top'])}" if selection["rule"] == "top" else exact(selection["cutoff"])


def _shown(value: Any) -> str:
    return ", ".join(sorted(map(as_text, as_values(value)))) if value else _NONE


def matching(now: Snapshot, stored: Sequence[Snapshot], current: Sequence[Snapshot]) -> Snapshot | None:
    """The stored attribute of the same name. A column that was renamed is known by having most of the same groups."""

    def key(one: Snapshot) -> frozenset[str]:
        return frozenset(map(fold, one.parts or [one.name]))

    taken = set(map(key, current))
    renamed = (one for one in stored if key(one) not in taken and 2 * len(now.places_in(one)) > len(now.groups))
    # Codes such as 0 and 1 are any attribute's.
    worded = any(len(group) > 1 and not group.isdigit() and fold(group) not in _ANSWERS for group in now.groups)
    alone = len(stored) == len(current) == 1
    return next((one for one in stored if key(one) == key(now)), next(renamed, None) if worded or alone else None)
