"""What a command writes, and what makes it exit 1."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fairaudit.spec import values
from fairaudit.spec.options import Options, option


def _file(help: str) -> Any:
    return option(None, values.path, help, "FILE", recorded=False)


def _text(help: str) -> Any:
    return option(None, values.text, help, "TEXT", recorded=False)


@dataclass(frozen=True, kw_only=True)
class Output(Options):
    output: Path | None = _file("The file to write.")
    json: Path | None = _file("Also write JSON. - is standard output.")
    xlsx: Path | None = _file("Also write every table to a workbook.")
    summary: Path | None = _file("For ll144: also write the summary that an employer must publish.")
    title: str | None = _text("The report's title.")
    client: str | None = _text("Whom the audit is for.")
    period: str | None = _text("The time that the data covers.")
    show_small: bool = option(False, values.switch, "Show the outcomes of groups of under five people.", recorded=False)
    fail_on: tuple[str, ...] = option(
        (), values.several(values.text), "Exit 1 unless this check passes.", "KEY", repeatable=True
    )

    @property
    def gates(self) -> tuple[str, ...]:
        return self.fail_on
