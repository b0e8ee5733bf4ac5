"""Write a new plugin package from the files in ``scaffold/``."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from fairaudit.errors import InputError
from fairaudit.extensions import CONTRACT, registry
from fairaudit.sources.writing import write_whole

_FILES = {
    "pyproject.toml.in": "pyproject.toml",
    "README.md.in": "README.md",
    "entry.py.in": "$package/__init__.py",
    "learner.py.in": "$package/learner.py",
    "test.py.in": "tests/test_learner.py",
}


def write_plugin(name: str, folder: Path) -> list[Path]:
    """Write a package whose learner is called ``name`` into a new or empty folder, and return its files."""
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name):
        raise InputError(f"{name!r} cannot name a plugin. Use lower-case letters, digits, - and _, as in my-model.")
    package = f"fairaudit_{name.replace('-', '_')}"
    if name in ("all", "none", "toolkit", *registry().learners) or find_spec(package):
        raise InputError(f"The name {name!r} is taken. Choose another.")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Choose another name, or another folder with --output.")
    values = {
        "name": name,
        "package": package,
        "distribution": package.replace("_", "-"),
        "Class": "".join(word.capitalize() for word in re.split("[-_]", name)) + "Learner",
        "contract": CONTRACT,
    }
    scaffold = files("fairaudit.testing") / "scaffold"
    texts = {
        folder / Template(target).substitute(values): Template((scaffold / source).read_text("utf-8")).substitute(
            values
        )
        for source, target in _FILES.items()
    }
    try:
        for path in texts:
            path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot create {folder}: {error.strerror}.") from error
    write_whole(texts)
    return list(texts)
