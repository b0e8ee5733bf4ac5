"""``fairaudit plugins``, with ``check`` and ``new``."""

from collections.abc import Iterable, Sequence
from pathlib import Path

import click

from fairaudit.cli import DONE, GATE_NOT_MET

_STYLES = {"passed": "green", "failed": "bold red", "skipped": "dim"}


@click.group(invoke_without_command=True)
@click.pass_context
def plugins(context: click.Context) -> None:
    """List what is installed, what each learner can enforce, and what failed to load."""
    if context.invoked_subcommand:
        return
    from fairaudit.api.inventory import take_inventory

    found = take_inventory()
    _table(("Learner", "Enforces", "Saves", "From", "What it is"), found.learners)
    _table(("Metric", "Name", "Rates", "From"), found.metrics)
    _table(("Section", "Title", "From"), found.sections)
    _table(("Analysis", "Options", "Gates", "From", "What it is"), found.analyses)
    for problem in found.problems:
        _say(problem, "yellow")


@plugins.command()
@click.argument("name")
def check(name: str) -> int:
    """Try a plugin against the contract.

    NAME is a plugin, for all that it registers; one learner, analysis, metric or section; or package.module:Class.
    Exit status 1 means that a check failed.
    """
    from fairaudit.testing.kit import run_checks, subjects

    failed = 0
    for label, subject in subjects(name).items():
        _say(f"The {label}", "bold")
        for outcome in run_checks(subject):
            detail = outcome.detail and f": {outcome.detail}"
            _say(f"{outcome.status:8}{outcome.check}{detail}", _STYLES[outcome.status])
            if outcome.status == "failed":
                failed += 1
                _say(f"{'':8}What to change: {outcome.advice}")
    _say(f"{name} fails {failed} of the checks." if failed else f"{name} keeps the contract.", "bold")
    return GATE_NOT_MET if failed else DONE


@plugins.command()
@click.argument("name")
@click.option("-o", "--output", type=click.Path(path_type=Path), help="The folder to write.  [default: NAME]")
def new(name: str, output: Path | None) -> None:
    """Write a package with a working learner called NAME, ready to install and to change."""
    import shlex

    from fairaudit.testing.starter import write_plugin

    folder = output or Path(name)
    for path in write_plugin(name, folder):
        _say(f"Wrote {path}")
    _say("")
    _say("Next:")
    _say(f"  python -m pip install -e {shlex.quote(str(folder.resolve()))}")
    _say(f"  fairaudit plugins check {name}")


def _say(text: str, style: str = "") -> None:
    from rich.console import Console

    from fairaudit.report.terminal import inert

    Console().print(inert(text, style), soft_wrap=True)


def _table(titles: Sequence[str], rows: Sequence[Iterable[str]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    from fairaudit.report.terminal import inert

    if rows:
        table = Table(*(Column(title, overflow="fold") for title in titles), box=None, pad_edge=False)
        for row in rows:
            table.add_row(*(inert(str(cell)) for cell in row))
        # A pipe has no width, and wrapped cells would defeat grep.
        console = Console() if Console().is_terminal else Console(width=1000)
        console.print(table)
        console.print()
