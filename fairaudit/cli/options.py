"""The options of a request as a command's flags. They are declared once, in ``fairaudit.spec`` and by the analyses."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import click

from fairaudit.errors import InputError, flag, opt
from fairaudit.extensions import all_options
from fairaudit.spec.options import Option

config_option = click.option(
    "--config", type=click.Path(path_type=Path), metavar="FILE", help="A plan in TOML. Flags replace its options."
)


class Requesting(click.Command):
    """A command whose function gets ``options``: those of the request that were typed, by name, as text.

    ``sections`` lists them under each heading of the help.
    """

    def __init__(self, *args: Any, sections: Mapping[str, Sequence[str]], **more: Any) -> None:
        super().__init__(*args, **more)
        declared = all_options()
        self.own = list(self.params)
        self.sections = {title: [_flag(declared[name]) for name in names] for title, names in sections.items()}
        self.params += [one for flags in self.sections.values() for one in flags]

    def invoke(self, ctx: click.Context) -> Any:
        declared, options = all_options(), {}
        for name in [name for name in ctx.params if any(one.name == name for one in self.params[len(self.own) :])]:
            if (typed := ctx.params.pop(name)) not in (None, ()):
                options[name] = _once(declared[name], typed)
        ctx.params["options"] = options
        return super().invoke(ctx)

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        general = [
            one
            for one in self.get_params(ctx)
            if isinstance(one, click.Option) and one not in self.params[len(self.own) :]
        ]
        sections: dict[str, Sequence[click.Parameter]] = {**self.sections, "General": general}
        for title, flags in sections.items():
            with formatter.section(title):
                formatter.write_dl([record for one in flags if (record := one.get_help_record(ctx))], col_max=34)


def _flag(option: Option) -> click.Option:
    name = flag(option.name)
    if option.is_switch:
        # A plan's switch can be turned off again.
        return _Switch([f"{name}/--no-{name[2:]}", option.name], default=None, help=option.help, on=option.default)
    default = option.default.one("") if hasattr(option.default, "one") else option.default
    notes = ["repeatable"] * option.repeatable + [f"default: {default}"] * (default not in (None, (), {}))
    names = [*["-o"] * (option.name == "output"), name, option.name]
    help = f"{option.help}  [{'; '.join(notes)}]" if notes else option.help
    return click.Option(names, multiple=True, metavar=option.metavar, help=help)


class _Switch(click.Option):
    """Its help shows only the form that changes the default."""

    def __init__(self, *args: Any, on: bool, **more: Any) -> None:
        super().__init__(*args, **more)
        self.on = on

    def get_help_record(self, ctx: click.Context) -> tuple[str, str]:
        return f"{self.opts[0]} / {self.secondary_opts[0]}" if self.on else self.opts[0], self.help or ""


def _once(option: Option, typed: Any) -> Any:
    if option.is_switch or option.repeatable:
        return typed
    if any(option.value(text) != option.value(typed[0]) for text in typed[1:]):
        raise InputError(f"{opt(option.name)} is given more than once, with different values. Give it once.")
    return typed[0]
