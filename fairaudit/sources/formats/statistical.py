"""Feather, Stata, SPSS and SAS files. Each is read whole, with its value labels, and handed on as Parquet."""

import re
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from fairaudit.columns.cells import distinct_texts
from fairaudit.columns.codes import categorical
from fairaudit.errors import InputError
from fairaudit.sources.engine import database
from fairaudit.sources.paths import File, Scratch
from fairaudit.spec import Spec

_SIGNATURES = {
    "Feather": rb"ARROW1|FEA1",
    "Stata": rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00",
    "SPSS": rb"\$FL[23]",
    "SAS": rb"\x00{12}\xc2\xea\x81\x60",
    "SAS transport": rb"HEADER RECORD\*{7}LIB",
}


def statistical_format(start: bytes) -> str | None:
    return next((kind for kind, signature in _SIGNATURES.items() if re.match(signature, start)), None)


def as_parquet(file: File, kind: str, spec: Spec) -> File:
    try:
        frame = _READERS[kind](file.path, spec.encoding)
    except ImportError as error:
        raise InputError(
            f"{file.name} is a {kind} file, which needs the formats extra. Install fairaudit again with it, as in "
            "pip install '.[formats]' in its folder."
        ) from error
    except MemoryError:
        raise
    except Exception as error:  # each library has errors of its own for a damaged file
        raise InputError(f"{file.name} is damaged, or cannot be read as {kind}: {str(error)[:200]!r}.") from error
    columns = {str(name): _storable(column) for name, column in frame.items()}
    copy = Scratch()
    with database() as connection:
        connection.from_df(pd.DataFrame(columns)).write_parquet(str(copy.path), use_tmp_file=False)
    return file.copied_to(copy)


def _storable(column: pd.Series) -> pd.Series:
    """A column with labels for only some of its values mixes text with numbers."""
    if column.dtype.kind in "biufM" and column.dtype != "float16":
        return column.reset_index(drop=True)
    codes, texts = distinct_texts(column)
    return pd.Series(categorical([*texts, ""], codes))


def _feather(path: Path, encoding: str | None) -> pd.DataFrame:
    from pyarrow import feather

    return feather.read_table(path).to_pandas(integer_object_nulls=True, ignore_metadata=True)


def _with_labels(function: str) -> Callable[[Path, str | None], pd.DataFrame]:
    def read(path: Path, encoding: str | None) -> pd.DataFrame:
        import pyreadstat

        options = {"apply_value_formats": True} if function in ("read_dta", "read_sav") else {}
        # SAS keeps value labels in a catalogue beside the table.
        catalogs = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")] * (function == "read_sas7bdat")
        catalog = next(({"catalog_file": str(one)} for one in catalogs if one.is_file()), {})
        return getattr(pyreadstat, function)(str(path), encoding=encoding, **options, **catalog)[0]

    return read


_READERS: dict[str, Callable[[Path, str | None], pd.DataFrame]] = {
    "Feather": _feather,
    "Stata": _with_labels("read_dta"),
    "SPSS": _with_labels("read_sav"),
    "SAS": _with_labels("read_sas7bdat"),
    "SAS transport": _with_labels("read_xport"),
}
