"""One reader for each file format. A file's first bytes say which, so its name does not matter."""

import re

from fairaudit.errors import InputError
from fairaudit.sources.formats.base import Piece, Reader
from fairaudit.sources.formats.delimited import DelimitedReader
from fairaudit.sources.formats.jsonl import JsonReader
from fairaudit.sources.formats.parquet import ParquetReader
from fairaudit.sources.formats.streams import open_bytes
from fairaudit.sources.formats.workbook import WorkbookReader
from fairaudit.sources.options import ReadOptions
from fairaudit.sources.paths import Source

__all__ = ["Piece", "Reader", "open_reader"]

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*["}]')
_NOT_READ = {
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard",
    b"ARROW1": "an Arrow file",
    b"SQLite format": "a SQLite database",
    b"%PDF": "a PDF",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"<!doctype": "a web page",
    b"<html": "a web page",
}


def open_reader(source: Source, options: ReadOptions) -> Reader:
    with open_bytes(source) as stream:
        start = stream.read(1024)
    if start.startswith(_WORKBOOKS):
        return WorkbookReader(source, options)
    if options.sheet is not None:
        raise InputError(f"--sheet is for workbooks, and {source.name} is not one.")
    if re.match(rb"PAR1[\x00-\x1f]", start):
        return ParquetReader(source, options)
    if _JSON.match(start):
        return JsonReader(source, options)
    for signature, kind in _NOT_READ.items():
        if start.startswith(signature):
            raise InputError(f"{source.name} is {kind}. Save it as CSV, Parquet, JSON Lines or a workbook.")
    return DelimitedReader(source, options)
