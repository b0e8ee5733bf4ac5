"""The one way in which a hot loop is compiled."""

import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from fairaudit.rules.caching import CheckedCache

Function = TypeVar("Function", bound=Callable[..., Any])


class _Announcer(event.Listener):  # type: ignore[misc]
    """Says once that kernels are being compiled. numba sends no event when it loads one from its cache."""

    def __init__(self) -> None:
        self.cached: dict[object, bool] = {}
        self.announced = False

    def on_start(self, started: Any) -> None:
        cached = self.cached.get(started.data["dispatcher"])
        if cached is None or self.announced:
            return
        self.announced = True
        kept = "This happens once." if cached else "Set NUMBA_CACHE_DIR to a writable folder to keep it."
        logging.getLogger("fairaudit").warning("Compiling the rule search for this machine. %s", kept)

    def on_end(self, ended: Any) -> None:
        """The end of a compilation needs no word."""


_announcer = _Announcer()
event.register("numba:compile", _announcer)


def kernel(function: Function) -> Function:
    """Compile a function on its first call, to run without the GIL.

    The machine code is kept on disk where a folder is writable, and compiled again if it is damaged or its
    source has changed. Division follows numpy, so dividing by zero raises nothing. Ctrl-C waits for a kernel to
    return: give each call a fraction of a second's work.
    """
    compiled = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    _announcer.cached[compiled] = False
    with suppress(RuntimeError):  # numba found no folder that it can write to
        compiled._cache = CheckedCache(function)
        _announcer.cached[compiled] = True
    return cast(Function, compiled)
