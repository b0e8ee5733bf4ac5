"""A file's bytes, whether or not it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from fairaudit.errors import InputError
from fairaudit.sources.paths import Source

_BLOCK = 1 << 20


@contextmanager
def open_bytes(source: Source) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        with source.path.open("rb") as file:
            yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{source.name} is a damaged or incomplete gzip file. Get a whole copy.") from error
    except OSError as error:
        raise InputError(f"Cannot read {source.name}: {error.strerror}.") from error


def compression(source: Source) -> str:
    """DuckDB's name for the file's compression."""
    with open_bytes(source) as stream:
        return "gzip" if isinstance(stream, gzip.GzipFile) else "none"


def last_bytes(source: Source) -> bytes:
    """The last megabyte or more."""
    with open_bytes(source) as stream:
        if not isinstance(stream, gzip.GzipFile):
            stream.seek(max(0, source.path.stat().st_size - _BLOCK))
        before = last = b""
        while block := stream.read(_BLOCK):
            before, last = last, block
        return before + last


def estimate_records(source: Source, ends: tuple[bytes, ...]) -> int:
    """Scale up the records in the first megabyte. Each ends with one of `ends`."""
    with open_bytes(source) as stream:
        start = stream.read(_BLOCK)
        records = max(map(start.count, ends)) + 1
        if len(start) < _BLOCK:
            return records
        stored = len(zlib.compress(start)) if isinstance(stream, gzip.GzipFile) else len(start)
        return records * source.path.stat().st_size // stored
