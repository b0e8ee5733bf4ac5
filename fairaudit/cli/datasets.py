"""`fairaudit datasets`."""

import click


@click.command()
def datasets() -> None:
    """List the data sets that can be named in place of a file."""
    from rich.console import Console
    from rich.table import Table

    from fairaudit.sources.datasets import DATASETS
    from fairaudit.sources.datasets.storage import availability

    table = Table("Name", "Subject", "Rows", "Sensitive", "Favourable", "Source", box=None, pad_edge=False)
    table.columns[2].justify = "right"
    for info in DATASETS.values():
        table.add_row(info.name, info.summary, f"{info.rows:,}", info.sensitive[0], info.favorable, availability(info))
    console = Console(highlight=False, markup=False)
    console.print(table)
    console.print()
    for info in DATASETS.values():
        console.print(f"{info.name}: {info.credit}")
