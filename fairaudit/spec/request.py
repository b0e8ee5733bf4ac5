"""The whole request. The command, a plan and Python all build it with ``Spec.of``."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Self, TypeVar

from fairaudit.metrics import METRICS, Metric
from fairaudit.spec.meaning import Meaning
from fairaudit.spec.options import Options
from fairaudit.spec.output import Output
from fairaudit.spec.reading import Reading
from fairaudit.spec.roles import Roles
from fairaudit.spec.settings import Settings
from fairaudit.spec.training import Training

Section = TypeVar("Section", bound=Options)


@dataclass(frozen=True, kw_only=True)
class Spec(Output, Reading, Training, Settings, Meaning, Roles):
    """Each layer takes the part of this that it reads, such as ``Settings``. Nothing is copied from it.

    Attributes:
        given: The names of the options that the caller gave, even at their defaults.
        analyses: The options that the analyses declare for themselves.
    """

    given: frozenset[str] = field(default=frozenset(), compare=False)
    analyses: tuple[Options, ...] = ()

    @classmethod
    def of(
        cls,
        given: Mapping[str, Any],
        analyses: Iterable[type[Options]] = (),
        metrics: Iterable[Metric] = METRICS.values(),
    ) -> Self:
        """Read and check some options by name. ``analyses`` and ``metrics`` are what the plugins add."""

        def own(section: type[Options]) -> dict[str, Any]:
            return {name: given[name] for name in section.declared() if name in given}

        sections = tuple(section(**own(section)) for section in dict.fromkeys(analyses))
        named = frozenset(name for name, value in given.items() if value is not None)
        return cls(**own(cls), given=named, analyses=sections, metrics=tuple(metrics))

    def section(self, kind: type[Section]) -> Section:
        """An analysis's own options."""
        return next((one for one in self.analyses if type(one) is kind), None) or kind()
