"""``fairaudit fit``."""

from pathlib import Path
from typing import Any

import click

from fairaudit.cli import DONE, GATE_NOT_MET
from fairaudit.cli.options import Requesting, config_option
from fairaudit.spec.reading import Reading
from fairaudit.spec.training import Training

_SECTIONS = {
    "Columns": ("sensitive", "label", "prediction", "score", "count", "person", "where", "drop", "feature"),
    "What the cells mean": (
        *("positive", "cuts", "missing", "keep_groups", "blank", "punctuation", "decimal", "as_text", "intersection"),
        *("threshold", "top", "lowest"),
    ),
    "Training": (
        *(name for name in Training.declared() if name != "folds"),
        "favorable",
        "confidence",
        "min_group_size",
    ),
    "Output": ("output",),
    "Reading the file": [name for name in Reading.declared() if name != "scheduler"],
}


@click.command(cls=Requesting, sections=_SECTIONS)
@click.argument("data", required=False)
@config_option
def fit(data: str | None, config: Path | None, options: dict[str, Any]) -> int:
    """Train one learner on all the rows of DATA, and save the model as JSON (by default model.json).

    Every column that has no other role is a feature. The default epsilon is 0.05.
    With --confirm it trains on half of the rows, takes several learners, and exits 1 if no model passes.

    \b
    fairaudit fit loans.csv --label repaid --sensitive sex --learner faircg --metric sp --epsilon 0.02
    """
    from fairaudit.cli.progress import tell, working
    from fairaudit.pipeline import fitting, request
    from fairaudit.pipeline.requests import with_plan
    from fairaudit.report.terminal import inert

    where, options = with_plan(data, options, config)
    with working("Training") as progress:
        fitted = fitting.fit(where, request(options), config, progress)
    for line in fitted.lines:
        click.echo(inert(line).plain)
    for note in fitted.notes:
        tell(f"Note: {note}" if fitted.model is not None else note)
    if fitted.model is None:
        return GATE_NOT_MET
    tell(f"Wrote {fitted.path}")
    return DONE
