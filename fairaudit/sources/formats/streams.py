"""A file's bytes, whether or not it is gzipped."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from fairaudit.errors import InputError
from fairaudit.sources.paths import File

_BLOCK = 1 << 20


@contextmanager
def open_bytes(file: File) -> Iterator[io.BufferedReader | gzip.GzipFile]:
    try:
        with file.path.open("rb") as opened:
            yield gzip.GzipFile(fileobj=opened) if opened.peek(2).startswith(b"\x1f\x8b") else opened
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{file.name} is a damaged or incomplete gzip file. Get a whole copy.") from error
    except OSError as error:
        raise InputError(f"Cannot read {file.name}: {error.strerror}.") from error


def compression(file: File) -> str:
    """DuckDB's name for the file's compression."""
    with open_bytes(file) as stream:
        return "gzip" if isinstance(stream, gzip.GzipFile) else "none"


def estimate_records(file: File, ends: tuple[bytes, ...]) -> int:
    """Scale up the records in the first megabyte. Each ends with one of `ends`."""
    with open_bytes(file) as stream:
        start = stream.read(_BLOCK)
        records = max(map(start.count, ends)) + 1
        if len(start) < _BLOCK:
            return records
        stored = len(zlib.compress(start)) if isinstance(stream, gzip.GzipFile) else len(start)
        return records * file.path.stat().st_size // stored
