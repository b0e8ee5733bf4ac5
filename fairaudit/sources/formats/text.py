"""A delimited file's lines, before any cell is parsed.

DuckDB reads UTF-8 with one kind of line end, no rows of mere separators, and at most one space before a quotation
mark. One quick pass tells whether a file is like that. If it is not, DuckDB gets a copy that is.
"""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fairaudit.errors import InputError, opt
from fairaudit.sources.formats.streams import open_bytes
from fairaudit.sources.paths import File

LONGEST_LINE = 4_000_000

# This much stays in the processor's cache while it is looked over.
_BLOCK = 1 << 18
_NEWLINE, _RETURN, _SPACE, _QUOTE = b'\n\r "'


@dataclass(frozen=True)
class Survey:
    """``foreign`` is the first stretch that is not ASCII, and ``tail`` the last of a file that is ``regular``."""

    regular: bool
    foreign: bytes
    tail: bytes


def encoding_of(sample: bytes, name: str) -> str:
    """Excel writes UTF-8, UTF-16 or Windows' Western code page. Other code pages cannot be told apart safely."""
    from charset_normalizer import from_bytes

    whole = sample[: len(sample) // 4 * 4] if b"\0" in sample else sample
    if found := from_bytes(whole, threshold=0.4, cp_isolation=["utf_8", "utf_16", "cp1252"]).best():
        return found.encoding.replace("_", "-")
    raise not_text(name, "UTF-8, UTF-16 or Western Windows")


def not_text(name: str, encoding: str) -> InputError:
    return InputError(f"{name} is not {encoding} text throughout. Name its {opt('encoding')}, or save it as UTF-8.")


def first_block(file: File) -> bytes:
    with open_bytes(file) as stream:
        return stream.read(4 * _BLOCK) + stream.readline(LONGEST_LINE)


def survey(file: File, separator: str) -> Survey:
    """Read the file to its end, which also checks a gzip file's checksum."""
    ends: set[int] = set()
    regular, foreign, before, last = True, b"", b"", b""
    blank = re.compile(rf"^{_blank_row(separator)}\r?$".encode(), re.MULTILINE)
    with open_bytes(file) as stream:
        while (regular or not foreign) and (block := stream.read(_BLOCK) + stream.readline(LONGEST_LINE)):
            foreign = foreign or (b"" if block.isascii() else block)
            regular = regular and _is_regular(block, separator.encode()[0], blank, ends)
            before, last = last, block
    return Survey(regular and len(ends) < 2, foreign, before + last)


def _is_regular(block: bytes, separator: int, blank: re.Pattern[bytes], ends: set[int]) -> bool:
    """Also adds the lengths of the block's line ends to ``ends``."""
    data = np.frombuffer(block, np.uint8)
    newline = data == _NEWLINE
    if b"\r" in block:
        ends.add(2)
        if newline[0] or not np.array_equal(data[:-1] == _RETURN, newline[1:]) or data[-1] == _RETURN:
            return False
    elif newline.any():
        ends.add(1)
    # Only a line that starts like an empty row can be one.
    suspect = (data == separator) | (data <= _SPACE)
    if b'"' in block:
        quote, space = data == _QUOTE, data == _SPACE
        if (space[:-2] & space[1:-1] & quote[2:]).any():
            return False
        suspect[:-1] |= quote[:-1] & quote[1:]
    return not ((suspect[0] or (newline[:-1] & suspect[1:]).any()) and blank.search(block))


def _blank_row(separator: str) -> str:
    return rf'(?:[ \t{re.escape(separator)}]|"")++'


def stretches(file: File, encoding: str, errors: str = "strict") -> Iterator[str]:
    """The text in stretches of whole lines, each of which ends in a line feed."""
    with open_bytes(file) as stream:
        try:
            text, start = io.TextIOWrapper(stream, encoding, errors), "\ufeff"
            while stretch := (text.read(_BLOCK) + text.readline(LONGEST_LINE)).removeprefix(start):
                yield stretch if stretch.endswith("\n") else f"{stretch}\n"
                start = ""
        except UnicodeError as error:
            raise not_text(file.name, encoding) from error


def tidied(text: str, separator: str) -> tuple[str, int]:
    """Whole lines as DuckDB needs them, still on the same lines; and how many were rows of mere separators."""
    if '  "' in text:
        text = re.sub(rf'(^|{re.escape(separator)})  +"', r'\1"', text, flags=re.MULTILINE)
    blank = re.compile(rf"\n{_blank_row(separator)}(?=\n)")
    rows = blank.findall(text := f"\n{text}")
    return (blank.sub("\n", text) if rows else text)[1:], sum(separator in row for row in rows)


def last_record(text: str) -> tuple[str, str]:
    """What comes before the last record, and that record. A quoted cell may run over several lines."""
    text = text.rstrip("\n")
    start = last_line = text.rfind("\n") + 1
    for _ in range(100):
        if not text.count('"', start) % 2:
            return text[:start], text[start:]
        start = text.rfind("\n", 0, max(start - 1, 0)) + 1
    return text[:last_line], text[last_line:]
