"""A fitted learner as JSON text, and back. The text is data only: it names no code to import or to run."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from fairaudit._version import __version__
from fairaudit.columns.schema import Schema
from fairaudit.core.plain import plain
from fairaudit.errors import InputError, PluginError
from fairaudit.extensions import PLUGIN_FAULTS, explain, registry
from fairaudit.learning.base import FairClassifier
from fairaudit.learning.checked import blaming
from fairaudit.learning.contract import SHARED
from fairaudit.learning.factory import learner_name, make_learner
from fairaudit.learning.feeding import Uninstalled
from fairaudit.learning.inputs import Seen, unchecked_inputs
from fairaudit.learning.labels import Labels, label_array
from fairaudit.learning.withholding import Finding
from fairaudit.learning.wrapper import SklearnLearner
from fairaudit.metrics import Metric, Rate

#: The newest format that this release reads, and the one that it writes.
FORMAT = 2

_KIND = "fairaudit model"
#: What format 1 lacks. Its models withheld nothing, and made no estimate for new rows.
_FORMAT_1: dict[str, Any] = {"withheld": [], "proxies": [], "held_out_gap": None, "size": {}}
#: The parameters whose keys need not be text. They are written as lists of pairs.
_KEYED = {"constraints", "monotone", "class_weight"}
_SCALARS = (str, int, float)
_EXAMPLES = {"number": 0.0, "boolean": True, "date": pd.Timestamp(0), "text": "text"}


def require_savable(model: Any) -> None:
    """Raise InputError unless this learner's models can be saved. It need not be fitted yet."""
    if not isinstance(model, FairClassifier):
        raise InputError(f"Only fairaudit's learners can be saved, not a {type(model).__name__}.")
    if model.offers("get_state") and model.offers("set_state"):
        return
    reason = (
        "LightGBM, XGBoost and scikit-learn's linear models, trees, forests and GradientBoostingClassifier can be."
        if isinstance(model, SklearnLearner)
        else "It needs get_state and set_state methods."
    )
    raise InputError(f"{learner_name(model)} cannot be saved as JSON. {reason}")


def dumps(model: FairClassifier) -> str:
    require_savable(model)
    if not model.__sklearn_is_fitted__():
        raise InputError("The model is not fitted. Call fit before saving it.")
    if not all(isinstance(label, _SCALARS) for label in model.classes_.tolist()):
        raise InputError(f"Labels must be text, numbers or booleans to be saved, not {model.positive_!r}.")
    name = learner_name(model)
    origin = registry().origin("learner", name)
    with blaming(model, "in get_state or describe"):
        description, state = str(model).splitlines(), plain(model.get_state())
    document = {
        "kind": _KIND,
        "format": FORMAT,
        "written_by": f"fairaudit {__version__}",
        "learner": name,
        "distribution": origin.distribution if origin else None,
        "wrapped": type(model) is SklearnLearner,
        "description": description,
        "parameters": _parameters(model),
        "labels": plain([model.negative_, model.positive_]),
        "positive_sorts_last": model._positive_is_last,
        "columns": [_column(model, name) for name in model._all_columns.kinds],
        "columns_named": model.schema_.named,
        "withheld": plain(model.withheld_),
        "proxies": plain(model.proxies_),
        "gap": plain(model.gap_),
        "held_out_gap": plain(model.held_out_gap_),
        "size": plain(model.size_),
        "constant": model.constant_,
        "notes": list(model.notes_),
        "training": plain(model.training_),
        "state": state,
    }
    return _layout({**document, "checksum": checksum(document)}) + "\n"


def loads(text: str | bytes, source: str, learner: object = None) -> FairClassifier:
    """Read a model. ``source`` names the text in messages, and ``learner`` stands in for an uninstalled one."""
    document = _parse(text, source)
    model = _blank(document, source, learner)
    try:
        _restore(model, _FORMAT_1 | document if document["format"] == 1 else document)
        _exercise(model)
    except Uninstalled as error:
        raise InputError(f"Cannot use {source}. {error}") from error
    except PLUGIN_FAULTS as error:
        detail = f"{error} is missing" if isinstance(error, KeyError) else explain(error)
        raise _damaged(source, detail) from error
    return model


def checksum(document: Mapping[str, Any]) -> str:
    """A hash of the content, whatever its spacing or order of keys. It detects accidents, not forgery."""
    content = json.dumps({key: value for key, value in document.items() if key != "checksum"})
    # Some JSON tools write 1.0 as 1.
    canonical = json.dumps(json.loads(content, parse_int=float), sort_keys=True)
    return hashlib.sha256(canonical.encode()).hexdigest()


def _parse(text: str | bytes, source: str) -> dict[str, Any]:
    try:
        document = json.loads(text)
        digest = checksum(document) if isinstance(document, dict) else None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source} is damaged or is not a model file: it is not valid JSON ({error}).") from error
    if not isinstance(document, dict) or document.get("kind") != _KIND:
        raise InputError(f"{source} is not a model file. Write one with 'fairaudit fit' or fairaudit.save_model.")
    version = document.get("format")
    if type(version) is not int or version < 1:
        raise _damaged(source, "it has no format number")
    if version > FORMAT:
        raise InputError(
            f"{source} is in model format {version}, which is newer than this release reads ({FORMAT}). "
            "Upgrade fairaudit."
        )
    if document.get("checksum") != digest:
        raise _damaged(source, "its content does not match its checksum")
    return document


def _blank(document: Mapping[str, Any], source: str, learner: object) -> FairClassifier:
    """An unfitted learner. The file can choose only among those that are installed."""
    name = document.get("learner")
    if not isinstance(name, str):
        raise _damaged(source, "it names no learner")
    if document.get("wrapped") is True:
        return SklearnLearner(name=name)
    if learner is not None:
        return make_learner(learner)
    if ":" in name:
        raise InputError(
            f"{source} was written by {name!r}, which is not an installed plugin, and a model file never "
            "imports code. If you trust that class, name it yourself with 'fairaudit predict --learner' (learner=)."
        )
    try:
        registry().learner(name)
    except (InputError, PluginError) as error:
        raise type(error)(
            f"{source} needs the learner {name!r}, of {document.get('distribution')!r}. {error}"
        ) from error
    return make_learner(name)


def _restore(model: FairClassifier, document: Mapping[str, Any]) -> None:
    parameters = dict(document["parameters"])
    if unknown := parameters.keys() - model.get_params(deep=False).keys() - SHARED.keys():
        raise InputError(f"its learner has no parameter {min(unknown)!r}")
    parameters["metric"] = _metric(parameters.get("metric"))
    for name in _KEYED.intersection(parameters):
        if isinstance(parameters[name], list):
            parameters[name] = {_metric(key): value for key, value in parameters[name]}
    parameters["keep_features"] = parameters.get("keep_features") or ()
    if document["format"] == 1:
        parameters |= {"allow_proxies": True, "holds_on": "training"}
    model.set_params(**parameters)

    kinds = {_typed(column["name"], str): column["kind"] for column in document["columns"]}
    negative, positive = (_typed(label, _SCALARS) for label in _typed(document["labels"], list))
    if not kinds or negative == positive:
        raise InputError("it lacks columns or labels")
    positive_last = _typed(document["positive_sorts_last"], bool)
    classes = label_array([negative, positive] if positive_last else [positive, negative])
    seen = {column["name"]: Seen.from_state(column["seen"]) for column in document["columns"] if "seen" in column}
    withheld, allowed = ([*map(Finding.from_state, _typed(document[key], list))] for key in ("withheld", "proxies"))
    formats = {column["name"]: _typed(column["format"], str) for column in document["columns"] if "format" in column}
    # Format 1 has one list of markers for every column.
    everywhere = _typed(document["training"], dict).get("missing", []) if document["format"] == 1 else []
    markers = {column["name"]: list(map(str, column.get("missing", everywhere))) for column in document["columns"]}
    schema = Schema(kinds, _typed(document["columns_named"], bool), formats, {k: v for k, v in markers.items() if v})
    model._remember(schema, Labels(classes, int(positive_last)), seen, withheld, allowed)
    model.gap_, model.held_out_gap_ = (
        None if document[key] is None else float(document[key]) for key in ("gap", "held_out_gap")
    )
    model.size_ = _typed(document["size"], dict)
    model.constant_ = _typed(document["constant"], bool)
    model.notes_ = [_typed(note, str) for note in _typed(document["notes"], list)]
    model.training_ = _typed(document["training"], dict)
    model.set_state(document["state"])
    model._fitted = True


def _exercise(model: FairClassifier) -> None:
    """Use the model once, so that a state that does not fit its columns fails now and not on real rows."""
    rows = pd.DataFrame({name: [_EXAMPLES[kind], None] for name, kind in model._all_columns.kinds.items()})
    with np.errstate(all="ignore"), unchecked_inputs():
        str(model)
        for method in ("predict", "predict_proba", "reasons"):
            if hasattr(model, method):
                getattr(model, method)(rows)


def _parameters(model: FairClassifier) -> dict[str, Any]:
    """The parameters that JSON can hold. The others only steered training, which is over."""
    held = {}
    for name, value in model.get_params(deep=False).items():
        with suppress(TypeError):
            held[name] = plain(list(value.items()) if name in _KEYED and isinstance(value, Mapping) else value)
    return held


def _column(model: FairClassifier, name: str) -> dict[str, Any]:
    seen = {"seen": plain(model._seen[name])} if name in model._seen else {}
    read = {"format": model._all_columns.formats.get(name), "missing": model._all_columns.missing.get(name)}
    return {"name": name, "kind": model._all_columns.kinds[name], **{k: v for k, v in read.items() if v}, **seen}


def _metric(held: Any) -> Any:
    return Metric(**{**held, "rates": [Rate(**rate) for rate in held["rates"]]}) if isinstance(held, dict) else held


def _typed(value: Any, kind: Any) -> Any:
    if not isinstance(value, kind):
        raise InputError(f"it holds a {type(value).__name__} where none belongs")
    return value


def _damaged(source: str, detail: str) -> InputError:
    return InputError(f"{source} is damaged: {detail.rstrip('.')}. Restore it from a copy, or fit the model again.")


def _layout(value: Any, indent: str = "") -> str:
    """Indented JSON, but with each list of numbers and each short object on one line."""
    if not isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=not str(value).isprintable())
    inner = indent + "  "
    if isinstance(value, dict):
        items, brackets = [f"{_layout(key)}: {_layout(item, inner)}" for key, item in value.items()], "{}"
    else:
        items, brackets = [_layout(item, inner) for item in value], "[]"
    line = ", ".join(items)
    numbers = isinstance(value, list) and all(isinstance(item, int | float) for item in value)
    if numbers or (len(line) <= 100 and "\n" not in line):
        return brackets[0] + line + brackets[1]
    return f"{brackets[0]}\n{inner}" + f",\n{inner}".join(items) + f"\n{indent}{brackets[1]}"
