"""``fairaudit report``."""

import sys
from pathlib import Path
from typing import Any

import click

from fairaudit.cli import DONE, FAILED, GATE_NOT_MET
from fairaudit.cli.options import Requesting, config_option
from fairaudit.extensions import option_classes
from fairaudit.spec.meaning import Meaning
from fairaudit.spec.output import Output
from fairaudit.spec.reading import Reading
from fairaudit.spec.roles import Roles
from fairaudit.spec.settings import Settings
from fairaudit.spec.training import Training

_SECTIONS = {
    "Columns": Roles.declared(),
    "What the cells mean": Meaning.declared(),
    "The standard to judge by": Settings.declared(),
    "Output": Output.declared(),
    "Further analyses": [name for section in option_classes() for name in section.declared()],
    "Training fairer models": Training.declared(),
    "Reading the file": Reading.declared(),
}


@click.command(cls=Requesting, sections=_SECTIONS)
@click.argument("data", required=False)
@config_option
def report(data: str | None, config: Path | None, options: dict[str, Any]) -> int:
    """Audit decisions, or train fair models, and write an HTML report (by default fairaudit-report.html).

    DATA is a file, a glob, a folder, - for standard input, or a data set's name.

    \b
    fairaudit report hiring.xlsx --prediction hired --sensitive sex --favorable positive
    fairaudit report loans.csv --label repaid --score p --threshold 0.5 --sensitive race
    fairaudit report adult --learner faircg --metric sp --epsilon 0.01
    fairaudit report --config audit.toml

    Exit status: 0 done, 1 a gate was not met, 2 bad input, 3 any other failure.
    """
    from rich.console import Console

    from fairaudit.cli.progress import tell, working
    from fairaudit.pipeline import reporting, request
    from fairaudit.pipeline.requests import with_plan
    from fairaudit.wording import listed

    where, options = with_plan(data, options, config)
    spec = request(options)
    with working("Training and auditing" if spec.learners else "Auditing") as progress:
        audit, written = reporting.report(where, spec, config, progress)

    if to_stdout := spec.json == reporting.STANDARD_OUTPUT:
        sys.stdout.write(audit.to_json())
    Console(stderr=to_stdout).print(audit.terminal(spec))
    for failure in audit.document.plugin_failures:
        tell(str(failure), "yellow")
    tell(f"Wrote {listed(map(str, written))}")
    unmet = audit.unmet(*spec.fail_on) if spec.fail_on else []
    for model, attribute, check, verdict in unmet:
        tell(f"Gate not met: {check} by {attribute} for {model} is {verdict}.", "red")
    if any(failure.asked for failure in audit.failures):
        return FAILED
    return GATE_NOT_MET if unmet else DONE
