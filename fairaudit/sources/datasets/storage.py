"""Find a data set's file: in the package, in FAIRAUDIT_DATA, or in the cache after one checked download."""

import gzip
import logging
import os
import zipfile
import zlib
from importlib import resources
from pathlib import Path

from fairaudit.errors import FairauditError, InputError
from fairaudit.sources.datasets.catalog import DatasetInfo, Download

_RETRIES = 3


def availability(info: DatasetInfo) -> str:
    """Say in a word or two where the data would come from now."""
    if info.download is None:
        return "included"
    if _local_copy(info):
        return "FAIRAUDIT_DATA"
    return "cached" if _cached_path(info.download).is_file() else "download"


def read_published(info: DatasetInfo) -> bytes:
    """Return the uncompressed bytes of the data set's table."""
    if info.download is None:
        return gzip.decompress(resources.files("fairaudit_data").joinpath(f"{info.file}.gz").read_bytes())
    if copy := _local_copy(info):
        try:
            return gzip.decompress(copy.read_bytes()) if copy.suffix == ".gz" else copy.read_bytes()
        except (OSError, EOFError, zlib.error) as error:
            raise InputError(f"Cannot read {copy}: {error}. Replace it, or unset FAIRAUDIT_DATA.") from error
    path = _fetch(info, info.download)
    if info.download.member is None:
        return path.read_bytes()
    with zipfile.ZipFile(path) as archive:
        return archive.read(info.download.member)


def _local_copy(info: DatasetInfo) -> Path | None:
    folder = os.environ.get("FAIRAUDIT_DATA")
    if not folder:
        return None
    copies = (Path(folder).expanduser() / name for name in (info.file, f"{info.file}.gz"))
    return next((copy for copy in copies if copy.is_file()), None)


def _cached_path(download: Download) -> Path:
    import pooch

    folder = Path(os.environ.get("FAIRAUDIT_CACHE") or pooch.os_cache("fairaudit")).expanduser()
    return folder / f"{download.sha256[:12]}-{download.url.rpartition('/')[2]}"


def _fetch(info: DatasetInfo, download: Download) -> Path:
    """Download unless the cache holds a file with the right hash. pooch keeps only a file that matches."""
    import pooch

    path = _cached_path(download)
    if not path.is_file():
        logging.getLogger("fairaudit").info("Downloading %s from %s", info.name, download.url)
    pooch.get_logger().setLevel(logging.WARNING)
    way_out = f"Put {info.file} in a folder, and set FAIRAUDIT_DATA to that folder."
    try:
        known, urls = {path.name: f"sha256:{download.sha256}"}, {path.name: download.url}
        pooch.Pooch(path.parent, "", known, urls, retry_if_failed=_RETRIES).fetch(path.name)
    except OSError as error:
        raise FairauditError(
            f"Cannot download {download.url} into {path.parent} ({type(error).__name__}). {way_out}"
        ) from error
    except ValueError as error:
        raise FairauditError(
            f"The file at {download.url} does not have the published SHA-256, so it was not kept. {way_out}"
        ) from error
    return path
