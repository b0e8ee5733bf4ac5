"""The shape that every analysis has: findings in words, and tables of figures."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from fairaudit.core.plain import plain, records
from fairaudit.wording import listed

Row = Mapping[str, Any]
#: Some rows of a table: an array for each column, or one value that they all share.
Block = dict[str, Any]


@dataclass(frozen=True, eq=False, repr=False)
class Analysis:
    """A frozen result. In ``to_dict()`` each DataFrame becomes a list of records, with its index."""

    title: ClassVar[str]
    findings: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        parts = {field.name: getattr(self, field.name) for field in fields(self)}
        return {"title": self.title} | {name: _plain(part) for name, part in parts.items()}

    def __repr__(self) -> str:
        tables = [field.name for field in fields(self) if isinstance(getattr(self, field.name), pd.DataFrame)]
        return "\n".join([f"{self.title} (tables: {', '.join(tables)})", *(f"- {f}" for f in self.findings)])


def _plain(part: Any) -> Any:
    if not isinstance(part, pd.DataFrame):
        return plain(part)
    levels = {name: part.index.get_level_values(name).to_numpy() for name in part.index.names}
    return records(levels | {name: column.to_numpy() for name, column in part.items()})


def table(rows: Iterable[Row | pd.DataFrame], index: Sequence[str]) -> pd.DataFrame:
    """Records, or blocks of them, as one indexed table. With none, it is empty but has its index."""
    parts = list(rows)
    if not parts:
        return pd.DataFrame(columns=list(index)).set_index(list(index))
    whole = pd.concat(parts) if isinstance(parts[0], pd.DataFrame) else pd.DataFrame(parts)
    return whole.set_index(list(index))


def stacked(blocks: Sequence[Block], index: Sequence[str]) -> pd.DataFrame:
    """Blocks as one indexed table. A DataFrame for each would cost more than their figures did."""
    if not blocks:
        return table([], index)
    sizes = [next(len(part) for part in block.values() if isinstance(part, np.ndarray)) for block in blocks]
    columns = {}
    for name, first in blocks[0].items():
        parts = [block[name] for block in blocks]
        shared = not isinstance(first, np.ndarray)
        columns[name] = np.array(parts, dtype=object).repeat(sizes) if shared else np.concatenate(parts)
    return pd.DataFrame(columns).set_index(list(index))


def by_model(found: Sequence[tuple[str, Sequence[str]]], most: int = 6) -> tuple[str, ...]:
    """The findings of each named model, most important first. Of several, each sentence names its models."""
    if len(found) == 1:
        return tuple(found[0][1][:most])
    owners: dict[str, list[str]] = {}
    for rank in range(most):
        for name, sentences in found:
            if rank < len(sentences):
                owners.setdefault(sentences[rank], []).append(name)
    named = [text if len(own) == len(found) else f"{listed(own)}: {text}" for text, own in owners.items()]
    return tuple(named[:most])
