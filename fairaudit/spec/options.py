"""How an option is declared. One declaration gives its default, its check, its flag, its keyword and its help."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any

from fairaudit.errors import InputError, opt

#: Takes a value as the command, a plan or Python gives it, and returns it in its one form. It returns that form
#: unchanged. A ValueError says what is allowed, in words that can follow the option's name: "must be a number".
Reader = Callable[[Any], Any]


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    read: Reader
    help: str
    metavar: str | None
    repeatable: bool
    recorded: bool
    nullable: bool

    def value(self, given: Any) -> Any:
        if self.nullable and (given is None or (isinstance(given, str) and given.lower() == "none")):
            return None
        try:
            return self.default if given is None else self.read(given)
        except InputError:
            raise
        except ValueError as error:
            shown = given[0] if isinstance(given, tuple) and len(given) == 1 else given
            raise InputError(f"{opt(self.name)} {error}, not {shown!r:.80}.") from None

    @property
    def is_switch(self) -> bool:
        return isinstance(self.default, bool)


def option(
    default: Any,
    read: Reader,
    help: str,
    metavar: str | None = None,
    *,
    repeatable: bool = False,
    recorded: bool = True,
    nullable: bool = False,
) -> Any:
    """Declare a field of an ``Options`` class. The field ``min_size`` is ``--min-size`` and ``min_size=``.

    Args:
        default: Its value when it is not given. True or False makes it a switch.
        read: Checks and converts a given value. ``fairaudit.spec.values`` has the usual ones.
        help: One sentence, for ``--help`` and for docstrings.
        metavar: What ``--help`` calls the value, such as COL.
        repeatable: Whether the flag may be given several times, so that ``read`` gets a list.
        recorded: False if it cannot change a result, and so stays out of the provenance.
        nullable: Whether None, or the word ``none``, switches it off. Otherwise None stands for the default.

    Returns:
        A dataclass field.

    >>> from fairaudit.spec import values
    >>> @dataclass(frozen=True, kw_only=True)
    ... class Pay(Options):
    ...     hours: float = option(40.0, values.number(1, 168), "The hours of a full week.")
    >>> Pay(hours="37.5")
    Pay(hours=37.5)
    """
    details = (default, read, help, metavar, repeatable, recorded, nullable)
    return field(default_factory=lambda: default, metadata={Option: details})


@dataclass(frozen=True, kw_only=True)
class Options:
    """A frozen set of options, each read and checked as it is made."""

    def __post_init__(self) -> None:
        for name, declared in self.declared().items():
            if (value := getattr(self, name)) is not declared.default:
                object.__setattr__(self, name, declared.value(value))
        self.check()

    @classmethod
    @cache
    def declared(cls) -> Mapping[str, Option]:
        """The options by name, in the order of their declaration."""
        return {one.name: Option(one.name, *one.metadata[Option]) for one in fields(cls) if Option in one.metadata}

    def check(self) -> None:
        """Raise InputError for options that cannot go together. An override calls this one too."""

    def changed(self) -> dict[str, Any]:
        """The options that are not at their defaults."""
        declared = self.declared().values()
        return {one.name: value for one in declared if (value := getattr(self, one.name)) != one.default}
