"""Models that can be asked for decisions: saved ones, and a caller's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fairaudit.columns.cells import Cells, distinct_texts
from fairaudit.columns.numbers import widened
from fairaudit.columns.outcomes import outcome_of
from fairaudit.columns.roles import Key
from fairaudit.core.counts import Counts
from fairaudit.core.filtering import apply_filters
from fairaudit.core.interpret import Interpreted
from fairaudit.core.people import Decisions
from fairaudit.errors import InputError
from fairaudit.sources.source import Columns, Source
from fairaudit.spec import Spec
from fairaudit.spec.values import ByName

if TYPE_CHECKING:
    from fairaudit.learning import FairClassifier


@dataclass(frozen=True, eq=False)
class Askable:
    """``apply`` gives a model's labels or scores for rows like its ``inputs``, which has each row of the source."""

    apply: Callable[[pd.DataFrame], Any]
    inputs: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Predictor:
    """A model's decisions, as 1 or 0, for a table that has its ``columns``."""

    model: Askable
    decide: Callable[[pd.Series], NDArray[np.bool_]]
    columns: list[str]

    def __call__(self, rows: pd.DataFrame) -> NDArray[np.int8]:
        return self.decide(pd.Series(np.asarray(self.model.apply(rows[self.columns])).ravel())).astype(np.int8)


def model_keys(model: "FairClassifier", source: Source) -> dict[str, Key]:
    """The source's column for each of a model's. Only a column that was numbers is read as numbers."""
    keys = {}
    for name, kind in model.schema_.kinds.items():
        try:
            plain = kind == "number" and name not in model.schema_.formats
            keys[name] = Key("number" if plain else "feature" if kind != "text" else "copy", source.resolve(name))
        except InputError as error:
            raise InputError(f"The model needs the column {name!r}. {error}") from error
    return keys


def model_inputs(
    model: "FairClassifier", keys: Mapping[str, Key], raw: Columns, source: Source, spec: Spec
) -> pd.DataFrame:
    """A model's columns, read as they were in training. The request may add markers for unknown."""
    named = {
        name: (*model.schema_.missing.get(name, ()), *spec.missing.named.get(key.name, ()))
        for name, key in keys.items()
    }
    cells = Cells(replace(spec, missing=ByName(spec.missing.everywhere, named)), source.usual_decimal)
    frame = pd.DataFrame({name: raw[key].reset_index(drop=True) for name, key in keys.items()}, copy=False)
    return model.schema_.conform(frame, cells)


def with_saved_models(source: Source, spec: Spec, counts: Counts) -> tuple[Counts, Spec, dict[str, Askable], list[str]]:
    """Add each model's predictions as a column. Also return the request with their positive labels, and notes."""
    from fairaudit.learning import blaming, unchecked_inputs
    from fairaudit.pipeline.model_files import open_model

    kept = apply_filters(counts, spec, source.usual_decimal)[0] if spec.where else np.arange(len(counts))
    columns, models, named, notes = dict(counts.keys), {}, dict(spec.positive.named), list[str]()
    given, positives = set(map(outcome_of, spec.positive.everywhere)), []
    for path in spec.model:
        model = open_model(path)
        name = path.name if sum(other.name == path.name for other in spec.model) == 1 else str(path)
        keys = model_keys(model, source)
        raw = {key: column.iloc[kept] for key, column in source.rows(list(keys.values()), spec).items()}
        inputs = model_inputs(model, keys, raw, source, spec)
        model.check_inputs(counted := model.count_inputs(inputs))
        notes += [f"{name}: {note}" for note in counted.notes]
        with blaming(model, "in predict"), unchecked_inputs():
            columns[Key("prediction", name)] = pd.Series(model.predict(inputs), kept, object).reindex(
                range(len(counts))
            )
        models[name] = Askable(unchecked_inputs()(model.predict), inputs.set_axis(kept))
        positives.append(model.positive_)
        if not given & set(map(outcome_of, model.classes_.tolist())):
            named.setdefault(name, (model.positive_,))
    everywhere = spec.positive.everywhere or tuple(positives)
    return Counts(columns, counts.totals), replace(spec, positive=ByName(everywhere, named)), models, notes


def asking(
    found: Interpreted,
    models: Mapping[str, Askable],
    counts: Counts,
    entries: NDArray[np.int64],
    features: pd.DataFrame,
) -> tuple[Interpreted, dict[str, pd.Series]]:
    """Let analyses ask the models about other rows. Also return the columns that they read and the features lack."""
    decisions, columns = [], dict[str, pd.Series]()
    for one in found.models:
        shown = one.part.decision if one.part else one.name
        name = one.words.column if one.words else shown
        if model := models.get(name):
            outputs = next(column for key, column in counts.of_role("prediction", "score").items() if key.name == name)
            own = entries if one.people.rows is None else entries[one.people.rows]
            one = replace(one, predict=Predictor(model, _decider(one, outputs.iloc[own]), list(model.inputs)))
            absent = [column for column in model.inputs if column not in features]
            columns |= dict(model.inputs.loc[entries, absent].reset_index(drop=True).items())
        decisions.append(one)
    return replace(found, models=decisions), columns


def _decider(decisions: Decisions, outputs: pd.Series) -> Callable[[pd.Series], NDArray[np.bool_]]:
    """Turn a model's output into decisions just as its ``outputs`` for the audited rows were."""
    how = decisions.selection
    positive = set() if how else set(map(outcome_of, distinct_texts(outputs[decisions.predicted == 1])[1]))

    def decide(output: pd.Series) -> NDArray[np.bool_]:
        if how is None:
            codes, texts = distinct_texts(output)
            return np.asarray(np.array([*(outcome_of(text) in positive for text in texts), False])[codes])
        scores = widened(-output if how.lowest else output, [how.cutoff])
        return scores > how.cutoff if how.rule == "median" and how.strict else scores >= how.cutoff

    return decide
