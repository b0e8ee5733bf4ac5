"""``fairaudit export``."""

import sys
from pathlib import Path

import click

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("model_file", metavar="MODEL", type=_FILE)
@click.option("--sql", is_flag=True, required=True, help="As one standard SQL expression that gives the prediction.")
@click.option("-o", "--output", type=_FILE, metavar="FILE", help="The file to write.  [default: standard output]")
@click.option("--learner", metavar="MODULE:CLASS", help="The model's class, if it is not an installed plugin.")
def export(model_file: Path, sql: bool, output: Path | None, learner: str | None) -> None:
    """Write a saved model in another language. Rule lists, rule sets, trees and regressions can be.

    \b
    fairaudit export model.json --sql
    """
    from fairaudit.pipeline.model_files import open_model
    from fairaudit.report.terminal import inert
    from fairaudit.sources.writing import write_whole

    text = open_model(model_file, learner).to_sql()
    if output not in (None, Path("-")):
        write_whole({output: f"{text}\n"}, [model_file])
    elif sys.stdout.isatty():
        click.echo("\n".join(inert(line).plain for line in text.splitlines()))
    else:
        click.echo(text, color=True)
