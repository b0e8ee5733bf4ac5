"""The ``fairaudit`` command. Each subcommand is a module that reads options and calls ``fairaudit.api``."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from contextvars import copy_context
from importlib import import_module
from typing import Any, NoReturn

import click

from fairaudit._version import __version__
from fairaudit.errors import IN_COMMAND, FairauditError, InputError

DONE, GATE_NOT_MET, BAD_INPUT, FAILED, INTERRUPTED = 0, 1, 2, 3, 130

_COMMANDS = {
    "report": "Audit decisions, or train fair models, and write an HTML report.",
    "init": "Draft a plan for auditing a file.",
    "fit": "Train one learner and save the model.",
    "predict": "Apply a saved model to a file.",
    "export": "Write a saved model as SQL.",
    "plugins": "List, check or start plugins.",
    "datasets": "List the named data sets.",
}


class _Commands(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in _COMMANDS:
            raise click.UsageError(f"There is no command {name!r}. Choose from {', '.join(_COMMANDS)}.", ctx)
        command: click.Command = getattr(import_module(f"{__name__}.{name}"), name)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))


@click.group(
    "fairaudit", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110}
)
@click.version_option(__version__, prog_name="fairaudit")
def command() -> None:
    """Audit a binary classifier for group fairness. Try: fairaudit report german"""


def run(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status. FAIRAUDIT_DEBUG=1 shows the traceback of a failure."""
    return copy_context().run(_run, arguments)


def _run(arguments: Sequence[str] | None) -> int:
    IN_COMMAND.set(True)
    try:
        return int(command.main(arguments, "fairaudit", standalone_mode=False, windows_expand_args=False) or DONE)
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _fail(error.format_message(), BAD_INPUT)
    except (click.Abort, KeyboardInterrupt):
        return _fail("Interrupted.", INTERRUPTED)
    except Exception as error:
        if os.environ.get("FAIRAUDIT_DEBUG"):
            raise
        if isinstance(error, FairauditError):
            return _fail(str(error), BAD_INPUT if isinstance(error, InputError) else FAILED)
        return _fail(f"{type(error).__name__}: {error} (FAIRAUDIT_DEBUG=1 shows where)", FAILED)


def _fail(message: str, status: int) -> int:
    from fairaudit.report.terminal import inert

    print(f"Error: {inert(' '.join(message.splitlines())).plain}", file=sys.stderr)
    return status


class _Pipe(io.FileIO):
    """Output whose reader may leave, as ``head`` does. The command goes on, and its status is still its own."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except BrokenPipeError:
            return len(data)


def main() -> NoReturn:
    # A polite kill, or a closed terminal, unwinds like Ctrl-C, so that workers stop and no copy of the data is left.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            raw = stream.buffer if stream.isatty() else io.BufferedWriter(_Pipe(stream.fileno(), "w", closefd=False))
            by_line = name == "stderr" or stream.isatty()
            setattr(sys, name, io.TextIOWrapper(raw, "utf-8", "replace", line_buffering=by_line))
    sys.exit(run())
