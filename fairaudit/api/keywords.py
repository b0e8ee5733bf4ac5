"""The options of a request as the keywords of a function. They are declared once, in ``fairaudit.spec``."""

import functools
import inspect
import textwrap
from collections.abc import Callable, Collection
from typing import Any, ParamSpec, TypeVar

from fairaudit.errors import InputError
from fairaudit.extensions import option_classes
from fairaudit.extensions.builtin import fairaudit_analyses
from fairaudit.spec import Spec
from fairaudit.spec.meaning import Meaning
from fairaudit.spec.options import Option
from fairaudit.spec.settings import Settings
from fairaudit.spec.values import ByName
from fairaudit.wording import suggest

P = ParamSpec("P")
R = TypeVar("R")

#: scikit-learn's names for two options.
ALIASES = {"random_state": "seed", "n_jobs": "jobs"}

_ANALYSES = {name: one for analysis in fairaudit_analyses() for name, one in analysis.options.declared().items()}
_DECLARED = {**Spec.declared(), **_ANALYSES}

#: How scores become decisions.
SCORES = ("threshold", "top", "median", "lowest")
#: How the cells of labels, decisions and groups are read.
CELLS = tuple(name for name in Meaning.declared() if name not in SCORES)
#: The options of any audit, but for the columns themselves.
AUDIT = (*CELLS, *Settings.declared(), "per", *_ANALYSES, "seed")
EVERY = tuple(_DECLARED)


def takes_options(*names: str, without: Collection[str] = ()) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Show these options in the signature and the docstring of a function of ``**options``, and refuse any other.

    A function that takes the analyses' options also takes those of installed plugins.
    """

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        signature = inspect.signature(function)
        own = [one for one in signature.parameters.values() if one.kind is not one.VAR_KEYWORD]
        options = [_DECLARED[name] for name in dict.fromkeys(names) if name not in {*without, *signature.parameters}]
        aliases = {alias: name for alias, name in ALIASES.items() if name in names}
        defaults = {one.name: _shown(one) for one in options} | dict.fromkeys(aliases)
        allowed = {*defaults, *(one.name for one in own)}

        @functools.wraps(function)
        def checked(*args: P.args, **given: P.kwargs) -> R:
            for name in given.keys() - allowed:
                if not (allowed & _ANALYSES.keys() and any(name in one.declared() for one in option_classes())):
                    raise TypeError(f"{function.__name__}() has no option {name!r}. {suggest(name, allowed)}")
            for alias in given.keys() & aliases.keys():
                if (value := given.pop(alias)) is not None and given.setdefault(aliases[alias], value) != value:
                    raise InputError(f"{alias} is another name for {aliases[alias]}. Give one of them.")
            return function(*args, **given)

        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=value) for name, value in defaults.items()
        ]
        checked.__signature__ = signature.replace(parameters=[*own, *added])  # type: ignore[attr-defined]
        lines = [f"{one.name}: {one.help}{_by_name(one)}" for one in options]
        lines += [f"{alias}: The same as {name}." for alias, name in aliases.items()]
        described = "\n".join(
            textwrap.fill(line, 112, initial_indent=" " * 4, subsequent_indent=" " * 8) for line in lines
        )
        checked.__doc__ = inspect.cleandoc(function.__doc__ or "").replace(
            "Returns:", f"Keyword Args:\n{described}\n\nReturns:"
        )
        return checked

    return decorate


def _shown(option: Option) -> Any:
    if isinstance(option.default, ByName):
        return option.default.one("")
    return None if option.default in ((), {}) else option.default


def _by_name(option: Option) -> str:
    return " A dict gives it by name." if isinstance(option.default, ByName) else ""
