"""Build a request from options by name, and from a plan."""

import glob
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from fairaudit.errors import InputError, flag
from fairaudit.extensions import all_options, option_classes, registry
from fairaudit.sources.opening import is_dataset
from fairaudit.spec import Spec
from fairaudit.wording import suggest


def request(options: Mapping[str, Any]) -> Spec:
    """Read and check some options, with those of the installed analyses among them."""
    return Spec.of(options, option_classes(), registry().metrics.values())


def with_plan(
    data: str | os.PathLike[str] | None, options: Mapping[str, Any], config: str | os.PathLike[str] | None
) -> tuple[str, dict[str, Any]]:
    """The data and the options of a plan, less those that are given here, which replace them."""
    planned = {} if config is None else read_plan(Path(config))
    where = data if data is not None else planned.get("data")
    if where is None:
        raise InputError("Name the data: a file, a folder, a glob or a data set. A plan names it with the key data.")
    # A threshold and a rank are two answers to one question.
    replaced = {"data", *(("threshold", "top") if options.keys() & {"threshold", "top"} else ())}
    return os.fspath(where), {name: value for name, value in planned.items() if name not in replaced} | dict(options)


def read_plan(path: Path) -> dict[str, Any]:
    """A plan's options under their own names, with its paths made relative to its folder."""
    try:
        written = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"Cannot read the plan {path}: {error.strerror}.") from error
    except ValueError as error:
        raise InputError(f"{path} is not a plan in TOML: {error}. Text goes in quotes: label = 'repaid'.") from error
    declared = all_options()
    names = {"data": "data"} | {spelt: name for name in declared for spelt in (name.replace("_", "-"), flag(name)[2:])}
    options: dict[str, Any] = {}
    for key, value in written.items():
        if (name := names.get(key.replace("_", "-"))) is None:
            keys = ["data", *(flag(name)[2:] for name in declared)]
            raise InputError(
                f"{path} has the key {key!r}, which is not an option. {suggest(key.replace('_', '-'), keys)}"
            )
        if name in options:
            raise InputError(f"{path} gives {key} twice, in two spellings.")
        try:
            options[name] = (
                _data(value, path.parent) if name == "data" else _moved(declared[name].value(value), path.parent)
            )
        except InputError as error:
            raise InputError(f"In {path}: {error}") from error
    return options


def _data(where: object, folder: Path) -> str:
    if not isinstance(where, str):
        raise InputError("data must name one file, folder, glob or data set.")
    beside = folder / os.path.expanduser(where)
    if beside.exists():
        return str(beside.absolute() if is_dataset(str(beside)) else beside)
    if where == "-" or is_dataset(where):
        return where
    return str(Path(glob.escape(str(folder)), os.path.expanduser(where)) if glob.has_magic(where) else beside)


def _moved(value: Any, folder: Path) -> Any:
    if isinstance(value, tuple):
        return tuple(_moved(one, folder) for one in value)
    return folder / value.expanduser() if isinstance(value, Path) and value != Path("-") else value
