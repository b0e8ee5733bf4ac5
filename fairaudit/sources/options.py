"""How to read a file, where the file itself cannot say."""

from dataclasses import dataclass

from fairaudit.errors import InputError

_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


@dataclass(frozen=True)
class ReadOptions:
    """Each field is the option of the same name. None leaves the matter to the reader.

    `columns` names the columns of a file without a header. `skip_rows` counts the lines above the table,
    `header_rows` the header with any units below it, and `skip_footer` the rows below the table that are
    not empty. `missing` lists markers of an unknown value. `as_text` lists features that are not numbers.
    """

    sheet: str | None = None
    skip_rows: int | None = None
    header_rows: int | None = None
    skip_footer: int | None = None
    columns: tuple[str, ...] = ()
    pad_rows: bool = False
    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    as_text: tuple[str, ...] = ()
    scheduler: str | None = None

    def __post_init__(self) -> None:
        for name, least in (("skip_rows", 0), ("header_rows", 1), ("skip_footer", 0)):
            if (value := getattr(self, name)) is not None and value < least:
                raise InputError(f"--{name.replace('_', '-')} must be at least {least}, not {value}.")
        if self.columns and self.header_rows is not None:
            raise InputError("--columns is for a file without a header. Use --skip-rows, not --header-rows.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"--decimal must be '.' or ',', not {self.decimal!r}.")
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator.lower(), self.separator)
            if len(separator) != 1 or separator in '"\r\n\0':
                raise InputError(f"--separator must be one character, tab or space, not {self.separator!r}.")
            object.__setattr__(self, "separator", separator)
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise InputError(
                f"--encoding {self.encoding!r} is not known. Common ones are utf-8, cp1252 and utf-16."
            ) from None
