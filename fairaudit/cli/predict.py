"""``fairaudit predict``."""

from pathlib import Path
from typing import Any

import click

from fairaudit.cli.options import Requesting
from fairaudit.spec.reading import Reading

_SECTIONS = {
    "Output": ("output",),
    "Reading the file": (
        "missing",
        "decimal",
        "as_text",
        *(name for name in Reading.declared() if name != "scheduler"),
    ),
}


@click.command(cls=Requesting, sections=_SECTIONS)
@click.argument("model_file", metavar="MODEL", type=click.Path(path_type=Path))
@click.argument("data")
@click.option("--keep", metavar="COL", multiple=True, help="Copy only this column of DATA.  [repeatable]")
@click.option("--learner", metavar="MODULE:CLASS", help="The model's class, if it is not an installed plugin.")
def predict(model_file: Path, data: str, keep: tuple[str, ...], learner: str | None, options: dict[str, Any]) -> None:
    """Apply a saved model to DATA, and write each row with its prediction and the rule that decided it.

    The CSV goes to standard output, unless -o names a file.

    \b
    fairaudit predict model.json applicants.csv --keep id -o decisions.csv
    """
    from fairaudit.cli.progress import tell
    from fairaudit.pipeline import predicting, request

    spec = request(options)
    rows, notes = predicting.predict(model_file, data, spec, keep, learner)
    for note in notes:
        tell(f"Note: {note}")
    if str(spec.output or "-") != "-":
        tell(f"Wrote {rows:,} decisions to {spec.output}")
