"""Fetching STRING once into the user's cache."""

import gzip
import os
import sys
import zlib
from pathlib import Path
from typing import Any

import pooch

from netpen.errors import InputError
from netpen.io import limits

VERSION = "v12.0"
URL = "https://stringdb-downloads.org/download"
_TIMEOUT_SECONDS = 60


def fetch_string(species: int = 9606) -> tuple[Path, Path]:
    """The cached links and info files of a species, which are downloaded if they are absent.

    NETPEN_CACHE moves the cache, and NETPEN_STRING_URL names a mirror.
    """
    return _fetch("links", species), _fetch("info", species)


def _fetch(kind: str, species: int) -> Path:
    name = f"{species}.protein.{kind}.{VERSION}.txt.gz"
    cache = Path(os.environ.get("NETPEN_CACHE") or pooch.os_cache("netpen"))
    if (cache / name).is_file():
        return cache / name
    url = f"{os.environ.get('NETPEN_STRING_URL', URL).rstrip('/')}/protein.{kind}.{VERSION}/{name}"
    print(f"Downloading {url} into {cache}, once.", file=sys.stderr)
    logger = pooch.get_logger()
    level = logger.level
    logger.setLevel("WARNING")
    try:
        return Path(pooch.retrieve(url, None, name, cache, downloader=_download_whole))
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise InputError(
            f"STRING could not be downloaded from {url}: {_cause(error)}. Nothing of it was "
            "cached. Try again, or download the links and info files by hand and give the links "
            "file as --network."
        ) from None
    finally:
        logger.setLevel(level)


def _download_whole(url: str, draft: str, owner: Any) -> None:
    """Pooch caches the draft only if this returns. STRING lists no hashes, but gzip has its own."""
    pooch.HTTPDownloader(timeout=_TIMEOUT_SECONDS, chunk_size=2**20)(url, draft, owner)
    with gzip.open(draft) as file:
        if b"protein" not in file.readline(1000):
            raise ValueError("the server sent something other than a STRING table")
        while file.read(2**24):
            limits.refuse_past(limits.MAX_TEXT_BYTES, file.tell(), "bytes once unpacked")


def _cause(error: Exception) -> str:
    from requests import exceptions

    if isinstance(error, exceptions.HTTPError) and error.response is not None:
        status = error.response.status_code
        return f"the server answered HTTP {status}" + " (is --species a taxon id?)" * (
            status == 404
        )
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "there is no connection to the server"
    if isinstance(error, exceptions.ChunkedEncodingError | EOFError):
        return "the transfer broke off"
    if isinstance(error, gzip.BadGzipFile | zlib.error):
        return "what arrived is not a whole gzip file"
    return str(error).rstrip(".")
