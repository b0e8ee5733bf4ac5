"""Users' files and the named data sets: reading, counting and writing them.

Names are imported on first use, so that `--help` loads neither pandas nor DuckDB.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fairaudit.sources.datasets import DATASETS, Dataset, load_dataset
    from fairaudit.sources.options import ReadOptions
    from fairaudit.sources.table import Table, open_table

__all__ = ["DATASETS", "Dataset", "ReadOptions", "Table", "load_dataset", "open_table"]

_MODULES = {"ReadOptions": "options", "Table": "table", "open_table": "table"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'datasets')}"), name)
