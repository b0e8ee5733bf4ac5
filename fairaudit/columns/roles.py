"""The parts that columns play in an audit."""

from typing import Literal, NamedTuple

Role = Literal["label", "prediction", "score", "sensitive", "control", "by"]


class Key(NamedTuple):
    """A column and the part it plays. ``cuts`` divide a number into bands, each closed at its top."""

    role: Role
    name: str
    cuts: tuple[float, ...] = ()
