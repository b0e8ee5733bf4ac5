"""``fairaudit predict``."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from fairaudit.cli.reading import reading_options


@click.command()
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("source", metavar="DATA")
@click.option("-o", "--output", metavar="FILE", default="-", help="The CSV to write.  [default: standard output]")
@click.option("--keep", metavar="COL", multiple=True, help="Copy only this column of DATA; repeatable.")
@click.option("--learner", metavar="MODULE:CLASS", help="The model's class, if it is not an installed plugin.")
@reading_options
def predict(
    model_file: Path, source: str, output: str, keep: tuple[str, ...], learner: str | None, reading: Any
) -> None:
    """Apply a saved model to DATA, and write each row with its prediction and the rule that decided it.

    \b
    fairaudit predict model.json applicants.csv --keep id -o decisions.csv
    """
    from fairaudit.api.files import Data, Roles
    from fairaudit.api.models import decisions_table, load_model, missing_markers
    from fairaudit.cli.progress import tell
    from fairaudit.sources.csv_output import write_csv
    from fairaudit.sources.writing import check_outputs

    model = load_model(model_file, learner=learner)
    reading = replace(reading, missing=(*reading.missing, *missing_markers(model)))
    table = Data(source, reading, Roles()).table
    inputs = [model_file, *table.paths]
    if output != "-":
        check_outputs([output], inputs)
    decisions = decisions_table(model, table, keep)
    write_csv(decisions, output, inputs)

    for note in table.notes:
        tell(f"Note: {note}")
    if model.constant_:
        tell("Note: this model is a constant classifier.")
    if output != "-":
        tell(f"Wrote {len(decisions):,} decisions to {output}")
