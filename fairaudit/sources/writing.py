"""Write files whole or not at all, and never over an input."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from fairaudit.errors import FairauditError, InputError

StrPath = str | os.PathLike[str]


def check_outputs(outputs: Iterable[StrPath], inputs: Iterable[StrPath] = ()) -> None:
    """Refuse outputs that cannot be written, or that would replace an input or one another.

    `write_whole` does this too. Call it before long work, so that a mistake costs nothing.
    """
    sources = [Path(source) for source in inputs]
    seen: set[Path] = set()
    for output in map(Path, outputs):
        target = Path(os.path.realpath(output))
        if output.is_dir():
            raise InputError(f"{output} is a folder. Name a file to write.")
        if _is_stream(output):
            continue
        if not target.parent.is_dir():
            raise InputError(f"Cannot write {output}: the folder {output.parent} does not exist.")
        if target.exists() and any(source.exists() and target.samefile(source) for source in sources):
            raise InputError(f"{output} is an input, and would be overwritten. Name another file to write.")
        if target in seen:
            raise InputError(f"Two outputs are both named {output}. Give each its own file.")
        if not os.access(target.parent, os.W_OK) or (target.exists() and not os.access(target, os.W_OK)):
            raise InputError(f"Cannot write {output}: permission denied. Name another file to write.")
        seen.add(target)


def write_whole(texts: Mapping[Any, str | bytes | Iterable[bytes]], inputs: Iterable[StrPath] = ()) -> None:
    """Write each text as UTF-8, or its blocks of bytes. No file is replaced until all are safely on the disk."""
    check_outputs(texts, inputs)
    drafts: dict[Path, Path] = {}
    name: StrPath = ""
    try:
        for name, text in texts.items():
            encoded = text.encode("utf-8", "replace") if isinstance(text, str) else text
            content = [encoded] if isinstance(encoded, bytes) else encoded
            if _is_stream(Path(name)):
                with Path(name).open("wb") as stream:
                    stream.writelines(content)
                continue
            target = Path(os.path.realpath(name))
            drafts[target] = target.with_name(f".{target.name[:40]}.{secrets.token_hex(4)}.part")
            _write_draft(drafts[target], content, target)
        for name, draft in drafts.items():
            draft.replace(name)
    except OSError as error:
        raise FairauditError(f"Cannot write {name}: {error.strerror}. Any earlier file is kept.") from error
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def _is_stream(path: Path) -> bool:
    """A device or a pipe, such as /dev/stdout: it is written to, never replaced."""
    return path.exists() and not path.is_file()


def _write_draft(draft: Path, content: Iterable[bytes], target: Path) -> None:
    with draft.open("xb") as file:
        if target.exists():
            shutil.copymode(target, draft)
        file.writelines(content)
        file.flush()
        os.fsync(file.fileno())
