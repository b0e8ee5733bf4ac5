"""Find the files that a path, a folder, a glob or standard input stands for, and hash them."""

import glob
import hashlib
import os
import sys
import tempfile
import threading
import weakref
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fairaudit.errors import FairauditError, InputError
from fairaudit.wording import quoted

_TABLE_SUFFIXES = {
    *(".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx", ".xlsm", ".xls", ".ods"),
    *(".feather", ".arrow", ".dta", ".sav", ".zsav", ".sas7bdat", ".xpt"),
}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Scratch:
    """A temporary file that only this user can read, removed when the object goes or Python exits."""

    def __init__(self) -> None:
        handle, name = tempfile.mkstemp(prefix="fairaudit-")
        os.close(handle)
        self.path = Path(name)
        weakref.finalize(self, self.path.unlink, missing_ok=True)

    @classmethod
    def of(cls, blocks: Iterable[bytes], name: str) -> "Scratch":
        """A working copy of something that messages call ``name``."""
        copy = cls()
        with copy.path.open("wb", buffering=0) as file:
            for block in blocks:
                try:
                    while block:
                        block = block[file.write(block) :]
                except OSError as error:
                    raise FairauditError(
                        f"Cannot keep a working copy of {name}: {error.strerror}. Set TMPDIR to another disk."
                    ) from error
        return copy


@dataclass(frozen=True)
class File:
    """One file. `name` is what messages call it, and `constants` are the columns in its folders' names."""

    path: Path
    name: str
    constants: dict[str, str | None] = field(default_factory=dict)
    spool: Scratch | None = None
    stamp: tuple[int, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "stamp", _stamp(self.path))

    def require_unchanged(self) -> None:
        """Otherwise the report would give one version's hash and another's verdict."""
        if _stamp(self.path) != self.stamp:
            raise InputError(f"{self.name} changed while it was being read. Run again once it is complete.")

    def copied_to(self, copy: Scratch) -> "File":
        return replace(self, path=copy.path, spool=copy)


def _stamp(path: Path) -> tuple[int, ...]:
    try:
        status = path.stat()
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def find_files(where: str) -> tuple[list[File], list[str]]:
    """Return the files in order of name, and a note of any in a folder that are not read."""
    if where == "-":
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Pipe a table in, or name a file.")
        return [_spool(sys.stdin.buffer, "standard input")], []
    path = Path(os.path.expanduser(where))
    try:
        if where and path.is_dir():
            return _in_folder(path)
        if path.is_file():
            return [File(path.absolute(), path.name)], []
        if where and path.exists():
            with path.open("rb") as pipe:
                return [_spool(pipe, where)], []
    except OSError as error:
        raise InputError(f"Cannot read {where!r}: {error.strerror}.") from error
    return _matching(path, where), []


def _spool(stream: Any, name: str) -> File:
    """A pipe can be read only once, so it is kept on disk. Reading what has come so far leaves time for a signal."""
    spool = Scratch.of(iter(partial(stream.read1, 1 << 20), b""), name)
    return File(spool.path, name, spool=spool)


def blocks_of(stream: Any, size: int = 1 << 20) -> Iterator[bytes]:
    return iter(partial(stream.read, size), b"")


def is_table(name: str) -> bool:
    return Path(name.lower().removesuffix(".gz")).suffix in _TABLE_SUFFIXES


def is_bookkeeping(name: str) -> bool:
    """Hidden files, Spark's and Arrow's markers, and Excel's lock files."""
    return name.startswith((".", "_", "~$")) and "=" not in name


def _in_folder(folder: Path) -> tuple[list[File], list[str]]:
    def refuse(error: OSError) -> None:
        raise error

    files: list[Path] = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not is_bookkeeping(name)]
        files += [Path(parent, name) for name in names if not is_bookkeeping(name)]
    tables = {file for file in files if is_table(file.name)}
    if not tables:
        raise InputError(
            f"The folder {str(folder)!r} holds no CSV, TSV, Parquet, JSON Lines or workbook file. "
            "For files with other endings, give a glob such as 'folder/*.txt'."
        )
    others = sorted(file.relative_to(folder).as_posix() for file in files if file not in tables)
    notes = [f"These files in the folder were not read: {quoted(others, 12)}."] if others else []
    return [_below(folder, file) for file in sorted(tables)], notes


def _matching(pattern: Path, where: str) -> list[File]:
    if "://" in where:
        raise InputError(f"{where!r} is an address. Download the file, and give its path.")
    fixed = next((i for i, part in enumerate(pattern.parts) if set(part) & set("*?[")), None)
    if fixed is None:
        raise InputError(f"There is no file or folder named {where!r}.")
    files = sorted({Path(match) for match in glob.glob(str(pattern), recursive=True)})
    files = [file for file in files if file.is_file() and not file.name.startswith(("~$", "_SUCCESS"))]
    if not files:
        raise InputError(f"No file matches {where!r}.")
    return [_below(Path(*pattern.parts[:fixed]), file) for file in files]


def _below(root: Path, file: Path) -> File:
    """Spark, Arrow and DuckDB keep a partition's columns in folder names such as `state=Ohio`."""
    relative = file.relative_to(root)
    pairs = (folder.partition("=") for folder in relative.parts[:-1] if "=" in folder)
    constants = {unquote(key): None if value == _HIVE_NULL else unquote(value) for key, _, value in pairs}
    return File(file.absolute(), relative.as_posix(), constants)


class Digest:
    """The files' SHA-256, worked out on another thread while they are counted.

    Several files give the SHA-256 of their hexadecimal digests in order, each followed by a line feed.
    """

    def __init__(self, files: list[File]) -> None:
        self._digests: list[str] = []
        self._failure: InputError | None = None
        self._thread = threading.Thread(target=self._hash, args=(files,), daemon=True)
        self._thread.start()

    def _hash(self, files: list[File]) -> None:
        for one in files:
            try:
                with one.path.open("rb") as file:
                    self._digests.append(hashlib.file_digest(file, "sha256").hexdigest())
            except OSError as error:
                self._failure = InputError(f"Cannot read {one.name}: {error.strerror}.")

    def result(self) -> str:
        self._thread.join()
        if self._failure:
            raise self._failure
        if len(self._digests) == 1:
            return self._digests[0]
        return hashlib.sha256("".join(f"{digest}\n" for digest in self._digests).encode()).hexdigest()
