"""How to read a file, where the file itself cannot say."""

from dataclasses import dataclass
from typing import Any

from fairaudit.errors import InputError, opt
from fairaudit.spec import values
from fairaudit.spec.options import Options, option

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def _separator(given: Any) -> str:
    separator = _SEPARATOR_NAMES.get(str(given).lower(), str(given))
    if len(separator) != 1 or separator in '"\r\n\0':
        raise ValueError("must be one character, tab or space")
    return separator


def _encoding(given: Any) -> str:
    try:
        "a".encode(given)
    except (LookupError, TypeError, ValueError):
        raise ValueError("must be a known encoding, such as utf-8, cp1252 or utf-16") from None
    return str(given)


def _names(given: Any) -> tuple[str, ...]:
    return tuple(
        str(name).strip() for name in (given.split(",") if isinstance(given, str) else values.as_values(given))
    )


@dataclass(frozen=True, kw_only=True)
class Reading(Options):
    """None leaves the matter to the reader."""

    sheet: str | None = option(None, values.text, "The workbook's sheet, by name or by number from 1.", "NAME")
    encoding: str | None = option(None, _encoding, "The text's encoding, if it was not found from the file.", "NAME")
    separator: str | None = option(None, _separator, "One character, tab or space, if it was not found.", "CHAR")
    columns: tuple[str, ...] = option((), _names, "The columns' names, if there is no header.", "A,B,C")
    skip_rows: int | None = option(None, values.whole(0), "Lines above the table, if it was not found.", "N")
    header_rows: int | None = option(None, values.whole(1), "Rows of header: the names, then any units.", "N")
    skip_footer: int | None = option(None, values.whole(0), "Rows below the table, such as totals.", "N")
    pad_rows: bool = option(False, values.switch, "Read the absent last cells of a short row as empty.")
    scheduler: str | None = option(
        None, values.text, "Count and train on the Dask cluster at this address.", "ADDRESS", recorded=False
    )

    def check(self) -> None:
        super().check()
        if self.columns and self.header_rows is not None:
            raise InputError(
                f"{opt('columns')} is for a file without a header. Use {opt('skip_rows')}, not {opt('header_rows')}."
            )
