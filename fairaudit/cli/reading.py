"""The options that say how to read a file, shared by every command that reads one."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import click

from fairaudit.sources.options import ReadOptions


def _names(context: click.Context, parameter: click.Parameter, value: str | None) -> tuple[str, ...]:
    return tuple(name.strip() for name in value.split(",")) if value else ()


_OPTIONS = (
    click.option("--missing", metavar="TEXT", multiple=True, help="A marker for unknown, such as ?. Repeatable."),
    click.option("--sheet", metavar="NAME", help="The workbook's sheet, by name or by number from 1."),
    click.option("--encoding", metavar="NAME", default="utf-8", help="Such as cp1252 or utf-16; else UTF-8."),
    click.option("--separator", metavar="CHAR", help="One character, tab or space; else found from the file."),
    click.option("--decimal", metavar=".|,", help="The decimal mark. The other one then groups thousands."),
    click.option("--columns", metavar="A,B,C", callback=_names, help="Column names, if there is no header."),
    click.option("--skip-rows", metavar="N", type=int, help="Lines above the table; else found from the file."),
    click.option("--header-rows", metavar="N", type=int, help="Rows of header: the names, then any units."),
    click.option("--skip-footer", metavar="N", type=int, help="Rows below the table, such as totals."),
    click.option("--pad-rows", is_flag=True, help="Read the absent last cells of a short row as empty."),
    click.option("--as-text", metavar="COL", multiple=True, help="A feature to read as categories. Repeatable."),
)

scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Count and train on the Dask cluster at this address."
)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass them to the command as one argument, `reading`.

    A command that can use a cluster also takes `scheduler_option`, which arrives as `reading.scheduler`.
    """
    fields = [field.name for field in dataclasses.fields(ReadOptions)]

    @functools.wraps(command)
    def gathered(*args: Any, **given: Any) -> Any:
        reading = ReadOptions(**{name: given.pop(name) for name in fields if name in given})
        return command(*args, reading=reading, **given)

    decorated: Callable[..., Any] = gathered
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated
