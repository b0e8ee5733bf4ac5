"""The shape that every analysis's result has: findings in words, tables of figures, and any verdicts."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any, get_args

import numpy as np
import pandas as pd

from fairaudit.core.evidence import Evidence
from fairaudit.core.plain import plain, records
from fairaudit.core.verdicts import Verdict
from fairaudit.wording import listed

Row = Mapping[str, Any]
#: Some rows of a table: an array for each column, or one value that they all share.
Block = dict[str, Any]


@dataclass(frozen=True)
class Check:
    """A verdict for the gate, on one model and one attribute, or with ``""`` on all.

    ``key`` is one that the analysis declared. Or it is a metric's, or ``impact``: that check then passes only if
    this passes too. ``text`` gives the reason in a sentence. With ``evidence``, the report writes that sentence itself,
    and begins it with ``scope``, such as "Where job is Sales".

    >>> Check("price", "fail", "offered", "race", "Black borrowers pay more.").verdict
    'fail'
    """

    key: str
    verdict: Verdict
    model: str = ""
    attribute: str = ""
    text: str = ""
    evidence: Evidence | None = None
    scope: str = ""

    def __post_init__(self) -> None:
        if self.verdict not in get_args(Verdict):
            raise ValueError(f"A verdict is one of {get_args(Verdict)}, not {self.verdict!r}.")


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What an analysis found. A subclass, a frozen dataclass, adds a field for each table or plain value.

    Attributes:
        findings: Sentences for a lay reader, the most important first. The first few reach the report's first screen
            and the terminal.
        checks: Its verdicts.
        title: Its heading, which by default is the analysis's title.

    >>> @dataclass(frozen=True)
    ... class Sizes(Result):
    ...     groups: pd.DataFrame
    >>> Sizes(("All is well.",), table([{"group": "a", "people": 3}], ["group"])).to_dict()["groups"]
    [{'group': 'a', 'people': 3}]
    """

    title: str = field(default="", kw_only=True)
    findings: tuple[str, ...]
    checks: tuple[Check, ...] = field(default=(), kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.findings, tuple | list) or not all(isinstance(text, str) for text in self.findings):
            raise TypeError("findings must be a tuple of sentences.")

    def to_dict(self) -> dict[str, Any]:
        """The result in plain values. Each DataFrame becomes a list of records, with its index if that is named."""
        return {one.name: _plain(getattr(self, one.name)) for one in fields(self)}

    def overruled(self, verdicts: Mapping[tuple[str, str, str], Verdict]) -> "Result":
        """This result, once other analyses have changed some verdicts, given by (model, attribute, check).

        A subclass whose tables repeat the audit's verdicts overrides it, so that they cannot disagree with the gate.
        """
        return self

    def displayed_by(self, section: Callable[[], str]) -> None:
        """Give a notebook this analysis's section of the report. Its audit calls this."""
        vars(self)["_repr_html_"] = section

    def __repr__(self) -> str:
        tables = [one.name for one in fields(self) if isinstance(getattr(self, one.name), pd.DataFrame)]
        return "\n".join([f"{self.title} (tables: {', '.join(tables)})", *(f"- {f}" for f in self.findings)])


def _plain(part: Any) -> Any:
    if not isinstance(part, pd.DataFrame):
        return plain(part)
    levels = {name: part.index.get_level_values(name).to_numpy() for name in part.index.names if name is not None}
    return records(levels | {str(name): column.to_numpy() for name, column in part.items()})


def with_verdicts(frame: pd.DataFrame, places: Iterable[Any], verdicts: Mapping[Any, Any]) -> pd.DataFrame:
    """The table with a new ``verdict`` in each row whose place is among ``verdicts``."""
    return frame.assign(verdict=list(map(verdicts.get, places, frame["verdict"]))) if len(frame) else frame


def table(blocks: Iterable[Row], index: Sequence[str]) -> pd.DataFrame:
    """Return records as one indexed DataFrame. With none, it is empty but has its index.

    A record that holds NumPy arrays stands for a row for each of their entries, and those share its other values.

    >>> table([{"model": "m", "group": np.array(["a", "b"]), "n": np.array([3, 4])}], ["model", "group"])["n"].to_dict()
    {('m', 'a'): 3, ('m', 'b'): 4}
    """
    parts = list(blocks)
    sizes = [next((len(cell) for cell in part.values() if isinstance(cell, np.ndarray)), 1) for part in parts]
    columns = {}
    for name in dict.fromkeys([*index, *(name for part in parts for name in part)]):
        cells = [part.get(name, np.nan) for part in parts]
        if any(isinstance(cell, np.ndarray) for cell in cells):
            columns[name] = np.concatenate(list(map(np.broadcast_to, cells, sizes)))
        else:
            columns[name] = pd.Series(cells).array.repeat(sizes)
    return pd.DataFrame(columns).set_index(list(index))


def rows_of(block: Row, places: Iterable[int] | None = None) -> list[Row]:
    """A block's rows as records: all of them, or those at some places."""
    size = next(len(cell) for cell in block.values() if isinstance(cell, np.ndarray))
    return [
        {name: cell[i] if isinstance(cell, np.ndarray) else cell for name, cell in block.items()}
        for i in (range(size) if places is None else places)
    ]


def as_block(frame: pd.DataFrame) -> Block:
    return {name: column.to_numpy() for name, column in frame.items()}


def by_model(found: Sequence[tuple[str, Sequence[str]]], most: int = 6) -> tuple[str, ...]:
    """Return each named model's findings, the most important first. Of several, a sentence names its models.

    >>> by_model([("old", ["It is close."]), ("new", [])])
    ('old: It is close.',)
    """
    if len(found) == 1:
        return tuple(found[0][1][:most])
    owners: dict[str, list[str]] = {}
    for rank in range(most):
        for name, sentences in found:
            if rank < len(sentences):
                owners.setdefault(sentences[rank], []).append(name)
    named = [text if len(own) == len(found) else f"{listed(own)}: {text}" for text, own in owners.items()]
    return tuple(named[:most])
