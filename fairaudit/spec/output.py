"""What a command writes, and what makes it exit 1."""

from dataclasses import dataclass
from pathlib import Path

from fairaudit.spec import values
from fairaudit.spec.options import Options, option


@dataclass(frozen=True, kw_only=True)
class Output(Options):
    output: Path | None = option(None, values.path, "The file to write.", "FILE", recorded=False)
    json: Path | None = option(None, values.path, "Also write JSON. - is standard output.", "FILE", recorded=False)
    fail_on: tuple[str, ...] = option(
        (), values.several(values.text), "Exit 1 unless this check passes.", "KEY", repeatable=True
    )
