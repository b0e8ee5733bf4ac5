"""The document as plain values and back. Reading checks its types, and that nothing in it has been changed."""

import hashlib
import json
import re
from typing import Any

import msgspec

from fairaudit.core.plain import plain
from fairaudit.errors import InputError
from fairaudit.report.format1 import check_format_1, upgraded
from fairaudit.report.schema import FORMAT, Document


def as_plain(doc: Document) -> dict[str, Any]:
    """A copy in dicts, lists and scalars, with None for what is undefined."""
    try:
        return dict(msgspec.json.decode(msgspec.json.encode(doc)))
    except UnicodeEncodeError:  # A file's name may hold bytes that are no text.
        return dict(plain(msgspec.to_builtins(doc)))


def sealed(values: dict[str, Any]) -> dict[str, Any]:
    """The values with their checksum. It shows an edit, and is no signature: anyone can work out a new one."""
    rest = {key: value for key, value in values.items() if key != "checksum"}
    # Other JSON tools reorder keys, and write 1.0 as 1.
    text = re.sub(r"\.0(?=[,\]}])", "", json.dumps(rest, sort_keys=True, separators=(",", ":")))
    return rest | {"checksum": hashlib.sha256(text.encode()).hexdigest()}


def read_document(values: Any, name: object) -> Document:
    """The typed document of a stored audit of any format. ``name`` is what an error calls it."""
    if not isinstance(values, dict) or type(values.get("format")) is not int or "models" not in values:
        raise InputError(f"{name} is not an audit that fairaudit wrote.")
    if values["format"] > FORMAT:
        raise InputError(f"{name} has format {values['format']}, and this release reads up to {FORMAT}. Upgrade it.")
    try:
        doc = msgspec.convert(upgraded(values) if values["format"] == 1 else values, Document)
        if doc.format == 1:
            check_format_1(doc)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is damaged, or has been edited: {error}") from None
    if doc.format != 1 and values.get("checksum") != sealed(values)["checksum"]:
        raise InputError(f"{name} is damaged, or has been edited: it does not match its checksum. Run the audit again.")
    return doc
