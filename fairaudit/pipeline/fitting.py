"""The work of ``fairaudit fit``: train one learner, or confirm one of several, and save it."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fairaudit.errors import FairauditError, InputError, opt
from fairaudit.extensions import Needs, registry
from fairaudit.learning import FairClassifier, fit_checked, make_learner, model_file, unchecked_inputs
from fairaudit.pipeline.binding import bind
from fairaudit.pipeline.checking import check_training
from fairaudit.pipeline.model_files import proved_text
from fairaudit.pipeline.reading import Data, read
from fairaudit.pipeline.running import Progress, study_setup
from fairaudit.results.study import Confirmation
from fairaudit.sources.opening import open_source
from fairaudit.sources.writing import check_outputs, write_whole
from fairaudit.spec import Spec
from fairaudit.spec.values import as_values
from fairaudit.study.rows import one_row_each, require_both_outcomes
from fairaudit.study.running import confirm_only
from fairaudit.study.terms import learner_terms, limited
from fairaudit.wording import counted, quoted

DEFAULT_EPSILON = 0.05


@dataclass(frozen=True)
class Fitted:
    """``model`` is None if none was confirmed. ``lines`` describe it, and ``notes`` what was done to the data."""

    model: FairClassifier | None
    path: Path
    lines: Sequence[str]
    notes: Sequence[str]


def fit(where: str, spec: Spec, config: Path | None, progress: Progress | None) -> Fitted:
    learners = _learners(spec)
    source = open_source(where, spec)
    # A plan that also serves report names the page as its output.
    named = spec.output and not (config and spec.output.suffix in (".html", ".htm"))
    path, inputs = (named and spec.output) or Path("model.json"), [*source.paths, *filter(None, [config])]
    check_outputs([path], inputs)
    spec, keys, _ = bind(source, spec)
    check_training(source, spec)
    # Without a test on held-out rows, the model is the one that Python's fit gives for these rows in this order.
    data = read(source, replace(spec, model=()), keys, Needs(), sort=bool(spec.confirm))
    require_both_outcomes(data.people)
    if data.features is None or data.features.shape[1] == 0:
        raise InputError("No column is left to learn from, besides the label, the groups and those dropped.")
    features, people, _ = one_row_each(pd.concat([data.features, data.identifiers], axis="columns"), data.people, ())
    assert people.label is not None
    known, groups = people.label >= 0, people.attributes[-1] if people.attributes else None
    X, y = features[known].reset_index(drop=True), np.array(data.classes)[people.label[known]]
    notes = [*data.provenance.notes, *_unknown_cells(data)]
    notes += [f"rows with no label ({(~known).sum():,}) were left out."] * (not known.all())
    if spec.confirm:
        found = confirm(data, replace(spec, learners=list(learners)), progress)
        if found.failures and "all" not in as_values(spec.learners):
            raise FairauditError(str(found.failures[0]))
        sentence, *failures = repr(found).splitlines()
        if (model := found.model) is None:
            return Fitted(None, path, [], [*failures, f"{sentence} No file was written."])
        model.notes_.append(sentence)
        notes, lines = [*notes, *failures], str(model).splitlines()
    else:
        [(name, model)] = learners.items()
        model = fit_checked(
            make_learner(model, **learner_terms(spec, X) | _parameters(name, spec), positive=data.classes[1]),
            X,
            y,
            sensitive_features=[one.take(known) for one in people.attributes if not one.parts] or None,
            person=None if people.person is None else people.person[known],
        )
        with unchecked_inputs():
            lines = [*str(model).splitlines(), f"Accuracy on the training rows: {model.score(X, y):.1%}."]
    model.training_ |= {
        "data": data.provenance.name,
        "sha256": data.provenance.sha256,
        "label": spec.label,
        "sensitive": groups and groups.name,
        "unlabelled": int((~known).sum()),
    }
    write_whole({path: proved_text(model, X)}, inputs)
    return Fitted(model, path, lines, notes)


def confirm(data: Data, spec: Spec, progress: Progress | None) -> Confirmation:
    """Test candidates on rows set aside, for the one gap that the request gives."""
    if not spec.sensitive:
        raise InputError(f"{opt('confirm')} tests a gap between groups. Name their column with {opt('sensitive')}.")
    if (
        epsilon := _one(opt("epsilons"), spec.epsilons or [spec.sweep[0] if spec.constraints else DEFAULT_EPSILON])
    ) is None:
        raise InputError("The gap to confirm must be a number, such as 0.05.")
    setup = study_setup(data, replace(spec, confirm=epsilon))
    return Confirmation(*confirm_only(setup, epsilon, progress), setup)


def _unknown_cells(data: Data) -> list[str]:
    return [
        f"In {one.column}, {counted(one.people, 'cell')} of {quoted([one.text])} counted as unknown."
        for one in data.provenance.markers
    ] + [f"{one.condition} removed {counted(one.removed, 'row')}." for one in data.provenance.filters]


def _learners(spec: Spec) -> dict[str, FairClassifier]:
    """The unfitted learners by name. Whatever would stop one from being saved is raised before any training."""
    if not (names := as_values(spec.learners or ())):
        raise InputError(
            f"Name the learner to train with {opt('learners')}. They are {', '.join(registry().learners)}."
        )
    if not spec.confirm:
        if (name := _one(opt("learners"), names)) == "all":
            raise InputError(f"fit trains one learner. To compare them all, use {opt('confirm')} or fairaudit report.")
        models = {name: make_learner(name, **_parameters(name, spec))}
    else:
        models = {name: make_learner(name) for name in names if name != "all"}
        for name in registry().learners if "all" in names else ():
            try:
                model_file.require_savable(model := make_learner(name))
            except FairauditError as error:
                logging.getLogger("fairaudit").warning("Left out: %s", error)
            else:
                models[name] = model
    for model in models.values():
        model.check_params()
        model_file.require_savable(model)
    return models


def _parameters(name: str, spec: Spec) -> dict[str, Any]:
    for other in spec.params.keys() - {name, name.rpartition(":")[2]}:
        raise InputError(f"{opt('params')} names {other!r}, but the learner is {name!r}.")
    params: dict[str, Any] = {"metric": spec.metric} if "metric" in {*spec.given, *spec.changed()} else {}
    if spec.epsilons or spec.constraints:
        params |= limited(spec, _one(opt("epsilons"), spec.epsilons or spec.sweep[:1]))
    own = {key: as_values(values) for named in spec.params.values() for key, values in named.items()}
    return params | {key: _one(f"value of {key}", values) for key, values in own.items()}


def _one(what: str, values: Sequence[Any]) -> Any:
    if len(values) > 1:
        raise InputError(f"fit trains one model, so it takes one {what}. To compare several, use fairaudit report.")
    return values[0]
