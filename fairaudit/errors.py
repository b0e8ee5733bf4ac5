"""The errors that fairaudit raises on purpose. Each message names the cause and what to change.

A message names an option once, with ``opt``. The command words it as a flag, and Python as a keyword.
"""

import re
import shlex
from collections.abc import Mapping
from contextvars import ContextVar

#: True while the command runs.
IN_COMMAND: ContextVar[bool] = ContextVar("in_command", default=False)

#: The options whose flag is not their name with hyphens, and those whose keyword is not their name.
FLAGS = {
    "learners": "learner",
    "epsilons": "epsilon",
    "params": "param",
    "checks": "check",
    "keep_groups": "keep-group",
    "keep_features": "feature",
}
KEYWORDS = {
    "label": "y_true",
    "prediction": "y_pred",
    "score": "scores",
    "sensitive": "sensitive_features",
    "weight": "sample_weight",
}

# Noncharacters, which no text may hold, set the two wordings apart.
_EITHER = re.compile("\ufdd0([^\ufdd1]*)\ufdd1([^\ufdd2]*)\ufdd2")


def either(command: str, python: str) -> str:
    """Words that differ between the command and Python. ``worded`` keeps the caller's."""
    return f"\ufdd0{worded(command, True)}\ufdd1{worded(python, False)}\ufdd2"


def flag(name: str) -> str:
    return f"--{FLAGS.get(name, name.replace('_', '-'))}"


def opt(name: str, value: object = None) -> str:
    """An option for a message: ``--top 5`` or ``top=5``, and ``--missing sex=3`` or ``missing={'sex': 3}``."""
    keyword = KEYWORDS.get(name, name)
    if value is None or isinstance(value, bool):
        typed = f"--no-{flag(name)[2:]}" if value is False else flag(name)
        return either(typed, keyword if value is None else f"{keyword}={value}")
    pairs = value.items() if isinstance(value, Mapping) else [(None, value)]
    texts = [
        f"{key}={one}" if key else str(one)
        for key, values in pairs
        for one in (values if isinstance(values, list) else [values])
    ]
    return either(" ".join(f"{flag(name)} {shlex.quote(text)}" for text in texts), f"{keyword}={value!r}")


def worded(message: str, in_command: bool | None = None) -> str:
    """A message with its options in the caller's own terms."""
    return _EITHER.sub(r"\1" if (IN_COMMAND.get() if in_command is None else in_command) else r"\2", message)


class FairauditError(Exception):
    """The base of every error below. The command prints its message, without a traceback."""

    def __str__(self) -> str:
        return worded(super().__str__())

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self)!r})"


class InputError(FairauditError, ValueError):
    """The data or an option cannot be used as given. The command exits with status 2."""


class InfeasibleError(FairauditError, ValueError):
    """A learner found no model that meets its constraint on the training rows."""


class PluginError(FairauditError):
    """A plugin that was asked for failed to load, or broke its contract."""
