"""``fairaudit init``."""

from typing import Any

import click

from fairaudit.cli.options import Requesting
from fairaudit.spec.reading import Reading

_SECTIONS = {"Output": ("output",), "Reading the file": [name for name in Reading.declared() if name != "scheduler"]}


@click.command(cls=Requesting, sections=_SECTIONS)
@click.argument("data")
def init(data: str, options: dict[str, Any]) -> None:
    """Read DATA, and draft a commented plan for auditing it (by default audit.toml; - is standard output).

    The groups, decisions, labels, markers and identifiers in it are guesses. Check them, then run
    fairaudit report --config audit.toml.
    """
    from fairaudit.cli.progress import tell
    from fairaudit.pipeline import drafting, request

    spec = request({"output": "audit.toml"} | options)
    click.echo(drafting.draft(data, spec), nl=False)
    if str(spec.output) != "-":
        tell(f"Wrote {spec.output}")
