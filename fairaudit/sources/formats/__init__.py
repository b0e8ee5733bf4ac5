"""One reader for each file format. A file's first bytes say which, so its name does not matter."""

import re
import zipfile
import zlib
from dataclasses import replace
from pathlib import PurePosixPath

from fairaudit.errors import InputError, opt
from fairaudit.sources.formats.base import Reader
from fairaudit.sources.formats.delimited import DelimitedReader
from fairaudit.sources.formats.jsonl import JsonReader
from fairaudit.sources.formats.parquet import ParquetReader
from fairaudit.sources.formats.statistical import as_parquet, statistical_format
from fairaudit.sources.formats.streams import open_bytes
from fairaudit.sources.formats.workbook import WorkbookReader
from fairaudit.sources.paths import File, Scratch, blocks_of, is_bookkeeping, is_table
from fairaudit.spec import Spec
from fairaudit.wording import quoted

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"[Content_Types].xml", "content.xml"}
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]')
_NOT_READ = {
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"SQLite format": "a SQLite database",
    b"%PDF": "a PDF",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}


def open_reader(file: File, spec: Spec) -> Reader:
    start, notes = _start(file), []
    if start.startswith(_ZIP) and (member := _unpacked(file)):
        notes.append(f"{file.name}: the table {quoted([member.name])} was read.")
        file, start = member, _start(member)
    reader = _reader(file, start, spec)
    reader.notes[:0] = notes
    return reader


def _start(file: File) -> bytes:
    with open_bytes(file) as stream:
        return stream.read(1024)


def _reader(file: File, start: bytes, spec: Spec) -> Reader:
    if start.startswith((_ZIP, _OLD_EXCEL)):
        return WorkbookReader(file, spec)
    if spec.sheet is not None:
        raise InputError(f"{opt('sheet')} is for workbooks, and {file.name} is not one.")
    if re.match(rb"PAR1[\x00-\x1f]", start):
        return ParquetReader(file, spec, "Parquet")
    if kind := statistical_format(start):
        return ParquetReader(as_parquet(file, kind, spec), spec, kind)
    if _JSON.match(start):
        return JsonReader(file, spec)
    for signature, kind in _NOT_READ.items():
        if start.startswith(signature):
            raise InputError(f"{file.name} is {kind}. Save it as CSV, Parquet, JSON Lines or a workbook.")
    return DelimitedReader(file, spec)


def _unpacked(file: File) -> File | None:
    """The one table in a zip archive. None for a workbook, which is an archive too."""
    try:
        with zipfile.ZipFile(file.path) as archive:
            if _WORKBOOK_PARTS & set(archive.namelist()):
                return None
            members = [one.filename for one in archive.infolist() if not one.is_dir()]
            members = [name for name in members if not any(map(is_bookkeeping, PurePosixPath(name).parts))]
            tables = list(filter(is_table, members)) or members
            if len(tables) != 1:
                raise InputError(f"{file.name} holds {quoted(tables, 8) or 'no file'}. Unpack it, and name the table.")
            with archive.open(tables[0]) as stream:
                copy = Scratch.of(blocks_of(stream), file.name)
            return replace(file.copied_to(copy), name=PurePosixPath(tables[0]).name)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError) as error:
        raise InputError(f"{file.name} is damaged, or has a password. Get a whole copy, or unpack it.") from error
